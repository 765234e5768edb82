// Checks the functions, lines and columns of stack traces, through inlining, and the hooks on Error.
const frames = (error: { stack?: string }, count: number) => error.stack!.split("\n").slice(0, count + 1).map((line) => line.replace(/\(.*\//, "("));
class Failure extends Error {
  constructor(message: string) {
    super(message);
  }
}
function inner(n: number): number {
  if (n === 5000) throw new Failure("at last");
  return n + 1;
}
function outer(n: number): number {
  return inner(n) + 1;
}
function loop(): void {
  for (let i = 0; ; i++) outer(i);
}
try { loop(); } catch (e) { console.log(frames(e as Error, 3)); }

function hidden(): object {
  const target = { name: "Traced", message: "here" };
  Error.captureStackTrace(target, hidden);
  return target;
}
function shown(): object {
  return hidden();
}
console.log(frames(shown(), 1));

Error.stackTraceLimit = 0;
console.log(new TypeError("bare").stack);
Error.stackTraceLimit = 1;
Error.prepareStackTrace = (error, sites) => [error.message, sites.length, sites[0].getFunctionName(), sites[0].getLineNumber()];
console.log((shown() as Error).stack);
