// What `assert` accepts, and its messages.
import assert from "node:assert";
import strict from "node:assert/strict";

const raise = (error) => () => {
  throw error;
};
const long = (middle) => Array.from({ length: 24 }, (_, index) => (index === 12 ? middle : index));
const cycle = () => {
  const self = { list: [] };
  self.list.push(self);
  return self;
};

for (const check of [
  () => assert.deepEqual({ a: 1, b: [new Date(0)] }, { a: "1", b: [new Date(0)] }),
  () => strict.deepEqual([cycle(), new Set([{}, 1]), new Map([[{}, NaN]])], [cycle(), new Set([1, {}]), new Map([[{}, NaN]])]),
  () => assert.partialDeepStrictEqual({ a: [1, 2, 3], b: { c: 1, d: 2 } }, { a: [1, 3], b: { d: 2 } }),
  () => assert.notDeepStrictEqual(Object.create(null), {}),
  () => assert.notDeepStrictEqual(new Float64Array([0]), new Float64Array([-0])),
  () => assert.throws(raise(new TypeError("bad thing")), { name: "TypeError", message: /bad/ }),
  () => assert.rejects(Promise.reject(new RangeError()), RangeError),
  () => assert(0, "given"),
  () => assert(),
  () => [assert(1), assert.ok(1 > 2)],
  () => assert.fail(),
  () => assert.equal(1, 2),
  () => assert.strictEqual(1, 2),
  () => assert.strictEqual(1, 2, "custom"),
  () => assert.strictEqual("a long enough text", "a long enough test"),
  () => assert.strictEqual("a\nb", "a\nc"),
  () => assert.strictEqual({}, {}),
  () => assert.strictEqual({ a: 1 }, { a: 2 }),
  () => assert.notStrictEqual(1, 1),
  () => assert.deepStrictEqual({ a: 1, b: [1, 2] }, { b: [1, 2, 3], a: "1" }),
  () => assert.deepStrictEqual(long("x"), long("y")),
  () => assert.deepEqual([1], [2]),
  () => assert.notDeepStrictEqual({ a: 1 }, { a: 1 }),
  () => assert.notDeepEqual([1], ["1"]),
  () => assert.match("abc", /z/),
  () => assert.ifError(new Error("oops")),
  () => assert.throws(() => {}, TypeError, "why"),
  () => assert.throws(raise(new Error("one")), TypeError),
  () => assert.throws(raise(new Error("one")), /two/),
  () => assert.throws(raise(new Error("one")), { message: "two" }),
  () => assert.throws(raise(1), () => false),
  () => assert.doesNotThrow(raise(new Error("one"))),
  () => assert.rejects(async () => {}),
  () => assert.strictEqual(1),
]) {
  try {
    console.log(await check());
  } catch (error) {
    console.log(error instanceof assert.AssertionError, error.code, error.operator, error.generatedMessage, JSON.stringify(error.message));
  }
}
