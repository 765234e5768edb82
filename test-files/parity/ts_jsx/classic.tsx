/** @jsxRuntime classic */
/** @jsx h */
const h = (...parts: unknown[]) => parts;
export default <p hidden>a {1}<br /></p>;
