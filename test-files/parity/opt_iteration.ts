// Delegation, collection steps, instanceof and method guards, each in a loop that is specialised and then surprised.
function* inner(): Generator<number, string, any> {
  try {
    const got = yield 1;
    yield got === undefined ? 2 : got;
    return "inner done";
  } finally {
    log.push("closed");
  }
}
const log: unknown[] = [];
const handWritten = {
  [Symbol.iterator]: () => {
    let count = 0;
    return { next: (sent: unknown) => ({ done: count++ > 1, value: sent ?? count, extra: true }) };
  },
};
function* outer(source: any): Generator<any, any, any> {
  const result = yield* source;
  yield `after ${result}`;
}
for (let round = 0; round < 3; round++) {
  for (const make of [inner, () => [7, , 9], () => new Set([4, 5]), () => "ab", () => handWritten, () => outer(handWritten)]) {
    const steps = outer(make());
    log.push(steps.next("ignored"), steps.next(40), steps.next(), steps.next(), steps.next());
    const returned = outer(make());
    log.push(returned.next(), returned.return(round));
    const thrown = outer(make());
    thrown.next();
    try {
      log.push(thrown.throw(new Error("in")));
    } catch (error) {
      log.push((error as Error).message);
    }
  }
  console.log(JSON.stringify(log.splice(0)));
}

function drain(map: Map<number, number>): string {
  let text = "";
  for (const [key, value] of map) {
    text += `${key}=${value} `;
    if (key === 1) map.delete(2);
    if (key === 3) for (let extra = 10; extra < 20; extra++) map.set(extra, extra * 2);
    if (key === 15) map.clear();
  }
  for (const value of new Map([[1, "one"]]).values()) text += value;
  for (const pair of new Set([8]).entries()) text += pair;
  return text;
}
for (let round = 0; round < 3; round++) {
  if (round === 2) (Map.prototype as any)[Symbol.iterator] = () => [[5, 6]].values();
  console.log(drain(new Map([1, 2, 3].map((key) => [key, key + round]))));
}

function Base() {}
function Other() {}
const things = [new (Base as any)(), new (Other as any)(), 5, "text", null, new Proxy({}, { getPrototypeOf: () => Base.prototype })];
for (let round = 0; round < 12; round++) {
  if (round === 3) Object.setPrototypeOf(Other.prototype, Base.prototype);
  if (round === 6) Base.prototype = {};
  if (round === 9) Object.defineProperty(Base, Symbol.hasInstance, { value: (value: unknown) => value === 5 });
  let bits = "";
  for (const thing of things) for (let twice = 0; twice < 2; twice++) bits += Number(thing instanceof Base);
  console.log(bits);
}

class Parser {
  position = 0;
  step(): number {
    return ++this.position;
  }
}
function run(parser: any, key: string, value: unknown): number {
  let total = 0;
  for (let turn = 0; turn < 6; turn++) {
    if (turn === 3) parser[key] = value;
    total += parser.step();
  }
  return total;
}
const totals = [];
for (let round = 0; round < 40; round++) totals.push(run(new Parser(), round % 5 === 4 ? "step" : `late${round}`, () => 100));
console.log(totals.join());
