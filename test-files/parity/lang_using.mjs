// Checks the order of disposal, suppressed errors, and iterators that are closed on the way out.
const resource = (name, fails = false) => ({
  [Symbol.dispose]() { console.log("dispose", name); if (fails) throw new Error(name); },
});
{ using a = resource("a"), nothing = null, b = resource("b"); console.log("body"); }
try {
  using a = resource("first", true), b = resource("second", true);
  throw new Error("body");
} catch (error) {
  console.log(error.name, error.error.message, error.suppressed.error.message, error.suppressed.suppressed.message);
}
for (using each of [resource("x"), resource("y")]) console.log("turn");
for (using whole = resource("loop"); ; ) break;
async function* numbers() {
  await using a = { async [Symbol.asyncDispose]() { await 0; console.log("async dispose"); } }, b = resource("sync fallback");
  yield* [1, Promise.resolve(2), 3];
}
for await (const number of numbers()) { console.log(number); if (number === 2) break; }
const queued = numbers();
console.log(await Promise.all([queued.next(), queued.return("early"), queued.next()]));
