// Checks DOMException, a timed Atomics.waitAsync, and the rarer options of util.inspect.
import { inspect } from "node:util";

for (const fail of [() => atob("*"), () => btoa("\u0100"), () => structuredClone(() => {})]) {
  try { fail(); } catch (error) { console.log(error instanceof DOMException, error instanceof Error, error.name, error.code, Object.keys(error)); }
}
const copy = structuredClone(new DOMException("gone", { name: "AbortError", cause: 1 }));
console.log(copy instanceof DOMException, `${copy}`, copy.code, DOMException.DATA_CLONE_ERR, inspect(copy).split("\n")[0]);

console.log(inspect({ a: 1, c: new Map([[1, 2], [2, 1]]), b: 2 }, { sorted: (a, b) => (a < b ? 1 : -1) }));
class Base { get size() { return 1; } method() {} }
Base.prototype.shared = [1];
const key = { a: 1 };
console.log(inspect([new (class Derived extends Base {})(), new WeakMap([[key, 1]]), new WeakSet([key])], { showHidden: true }));
const traced = (name, frames, options) => Object.assign(new Error(name, options), { stack: [`Error: ${name}`, ...frames].join("\n    at ") });
console.log(traced("outer", "xabcdey", { cause: traced("inner", "zabcde") }));

const cells = new Int32Array(new SharedArrayBuffer(8));
const [expiring, woken] = [Atomics.waitAsync(cells, 0, 0, 5), Atomics.waitAsync(cells, 1, 0, 60000)];
const alive = setInterval(() => {}, 1000);
console.log(Atomics.notify(cells, 1), await woken.value, await expiring.value, Atomics.notify(cells, 0));
clearInterval(alive);
