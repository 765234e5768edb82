export * from "./named.cjs";
export const own = 1;
