export const Fragment = "fragment";
export const jsx = (tag: unknown, props: object, key?: string) => ({ tag, props, key });
export const jsxs = (tag: unknown, props: object) => ({ tag, props, many: true });
