// Checks util.inspect and console on the rarer kinds of object, and each option.
import { format, inspect } from "node:util";

const quiet = <E extends Error>(error: E): E => Object.defineProperty(error, "stack", { value: String(error), enumerable: false });
class Tagged { get [Symbol.toStringTag]() { return "Label"; } }
class List extends Array {}
class Table extends Map {}
class Failure extends Error {}
const revocable = Proxy.revocable({}, {});
revocable.revoke();
const detached = new ArrayBuffer(2);
detached.transfer();
const sparse: number[] = [];
sparse[5] = 1;
sparse[1e8] = 2;

const values: unknown[] = [
  new Tagged(), List.of(1, 2), new Table([[1, 2]]), Object.setPrototypeOf([1], null), Object.setPrototypeOf(new Set([1]), null),
  Object.create(Object.create(null)), Object.create({ inherited: 1 }), { [Symbol.toStringTag]: "own" }, Math, JSON, globalThis.Reflect,
  new Proxy({ a: 1 }, {}), new Proxy([new Proxy(() => {}, {})], {}), revocable.proxy, sparse,
  new ArrayBuffer(3), new SharedArrayBuffer(1), detached, new DataView(new ArrayBuffer(4), 1), new BigInt64Array([1n, -2n]), new Uint16Array(130),
  new Map([[1, 2]]).entries(), new Map([[1, 2]]).keys(), new Set(["a"]).values(), new Set().entries(), [1][Symbol.iterator](), (function* () {})(),
  new WeakSet(), new WeakRef(Tagged), (function (..._: unknown[]) { return arguments; })(1, "b"),
  Object.assign(() => {}, { a: 1 }), Object.assign(class A extends Map {}, { b: 2 }), async function* () {}, Object.setPrototypeOf(function f() {}, null),
  Object.assign(/x/, { a: 1 }), Object.assign(new Date(0), { a: 1 }), Object.assign(new String("ab"), { c: 1 }), Object(Symbol("s")), new Boolean(false),
  quiet(new RangeError("plain")), quiet(new Failure("subclass")), quiet(Object.assign(new Error("coded"), { code: "E_X" })),
  { nested: quiet(new Error("outer", { cause: quiet(new TypeError("inner")) })) }, quiet(new AggregateError([1], "many")),
  { ["__proto__"]: 1, "a-b": 2, é: 3, [Symbol("it's")]: 4 }, ["\ud800", "\x7f\x00", "'\"`"], { text: "a long first line\n".repeat(6) },
  ["漢字", "a", "漢", "bb", "字字字", "c", "dd"], [[1, 2, [3, [4]]], { a: { b: { c: {} } } }], Buffer.alloc(52, "ab"), Buffer.alloc(0),
];
for (const value of values) console.log(value);

const sample = { z: 1234567.1234, y: [1, "two", { x: null, w: 10000n }], get v() { return 5; }, u: new Map([["k", { deep: [true] }]]) };
for (const options of [
  { depth: 0 }, { depth: null, breakLength: 30 }, { compact: false }, { compact: true, breakLength: 40 }, { compact: 1 }, { sorted: true, getters: true },
  { colors: true }, { maxArrayLength: 1, maxStringLength: 1 }, { numericSeparator: true }, { breakLength: Infinity },
]) console.log(inspect(sample, options));
console.log(inspect([1, 2], { showHidden: true }), inspect(new Proxy({}, { a: 1 } as object), { showProxy: true }));
console.log({ inner: { [inspect.custom]: (depth: number, options: any) => `depth ${depth}\n${options.stylize("next", "special")}` } });

console.log(format("%s %s %s %s %s", -0, 1n, [1, [2]], { toString: () => "mine" }, new Date(0)), format("%d %i %f %j", {}, "0x1f", Symbol(), undefined));
console.log(format("%s", class Named {}), format("100%", 1), format("%x %%", 1), format("%%"), format("%s", Symbol("s")), format("%s", null));
console.table([{ a: 1, b: "x" }, { b: [1, 2], 0: true }, 3]);
console.table(new Map([["k", { a: 1 }]]));
console.count();
console.count();
console.dir({ a: { b: { c: 1 } } }, { depth: 0 });
