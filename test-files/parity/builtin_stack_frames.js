// Checks how stack traces name constructors, methods and earlier awaits, and what call sites say of them.
const frames = (count) =>
  new Error().stack
    .split("\n")
    .slice(2)
    .filter((line) => !line.includes("node:"))
    .slice(0, count)
    .map((line) => line.trim().replace(/\/.*\/builtin_stack_frames.js/, ""))
    .join(" | ");
const show = (count = 1) => console.log(frames(count + 1).replace(/^at show \S+ \| /, ""));

class Shape {
  handler = () => show();
  constructor() { show(2); }
  area() { show(2); }
  static of() { show(); }
  get size() { return show(); }
  #hidden() { show(2); }
  reveal() { this.#hidden(); }
  async load() { await inner(); }
}
const shape = new Shape();
shape.area(), Shape.of(), void shape.size, shape.reveal(), shape.handler();
function Point() { show(); }
Point.prototype.move = function () { show(); };
Point.prototype.turn = function rotate() { show(); };
const point = new Point();
Point(), point.move(), point.turn();
const tools = { cut() { show(); }, glue: () => show() };
tools.cut(), tools.glue();
[1].map(function double() { show(2); });
new Promise(function start() { show(); });

async function inner() { await null; show(5); }
async function both() { await Promise.all([1, shape.load()]); }
async function main() {
  await both();
  Error.prepareStackTrace = (_, sites) =>
    sites.filter((site) => !site.getFileName()?.startsWith("node:")).slice(0, 3).map((site) =>
      [site.getFunctionName(), site.getTypeName(), site.getMethodName(), site.isConstructor(), site.isAsync(), site.isToplevel(), site.getThis(), site.getFunction()].join());
  class Probe {
    constructor() { console.log(new Error().stack); }
    async run() { await null; return new Probe(); }
  }
  await (async function strict() { "use strict"; await Probe.prototype.run.call(Object.create(Probe.prototype)); })();
}
main();

for (const name of ["forEach", "reduce", "sort"]) {
  try { Array.prototype[name].call(null); } catch (error) { console.log(error.message); }
}
let chain = function (...parts) { return new.target ? { parts } : `${this}:${parts}`; };
chain = chain.bind("first", 1).bind("second", 2, 3);
for (let index = 0; index < 300000; index++) chain = chain.bind(null);
console.log(chain(4), new chain(5));
