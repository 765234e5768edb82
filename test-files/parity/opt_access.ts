// Views, static fields and keys from a small set, each in a loop that is specialised and then surprised.
const buffer = new ArrayBuffer(24, { maxByteLength: 32 });
const view = new DataView(buffer, 1);
function exercise(at: number, value: number, little: boolean): string {
  const seen = [];
  view.setInt16(at, value), seen.push(view.getInt16(at), view.getUint16(at, true), view.getInt8(at), view.getUint8(at + 1));
  view.setUint32(at, value, little), seen.push(view.getInt32(at), view.getUint32(at), view.getInt32(at, true));
  view.setFloat32(at, value), seen.push(view.getFloat32(at), view.getFloat32(at, little));
  view.setFloat64(at, value, little), seen.push(view.getFloat64(at), view.getFloat64(at, true));
  return seen.join(" ");
}
for (const [at, value] of [[0, 1], [3, -2.5], [15, 2 ** 31 + 5], [16, 7], [1.5, -1], [-1, 0], [12, 300], [12, 300]]) {
  for (const little of [false, true]) {
    try {
      console.log(exercise(at, value, little));
    } catch (error) {
      console.log((error as Error).message);
    }
  }
  if (value === 300) buffer.resize(16);
}

class Counter {
  static total = 0;
  static #next = 10;
  static take(): number {
    return Counter.#next++;
  }
  static takeFromThis(): number {
    return this.#next++;
  }
}
class Child extends Counter {}
const readTotal = new Function("counter", "return counter.total");
for (let turn = 0; turn < 40; turn++) {
  (Counter as any)[`extra${turn}`] = turn;
  if (turn === 20) Object.defineProperty(Counter, "total", { get: () => -1, set() {}, configurable: true });
  if (turn === 25) Object.defineProperty(Counter, "total", { value: 5, writable: true });
  if (turn === 35) Object.freeze(Counter);
  try {
    Counter.total += Counter.take();
    (turn % 9 ? Counter : Child).takeFromThis();
  } catch (error) {
    console.log((error as Error).message);
  }
  if (turn % 4 === 0) console.log(Counter.total, Child.total, readTotal(Counter));
}

function swap(node: any, from: string, to: string): boolean {
  [node[from], node[to]] = [node[to], node[from]];
  return "left" in node;
}
const nodes: any[] = [{ left: 1, right: 2 }, { right: 3 }, { left: "a", right: "b" }, Object.create({ left: 9 })];
for (let turn = 0; turn < 8; turn++) {
  const found = swap(nodes[turn % 4], turn % 2 ? "left" : "right", turn === 6 ? (globalThis as any).absent ?? ["up"].join() : "right");
  console.log(found, nodes[turn % 4]);
}

const sums: string[] = [];
for (let turn = 0; turn < 2; turn++) {
  const map = new Map([[1, "a"], [2, "b"]]);
  map.forEach(function (this: any, value, key, self) {
    if (key === 1) self.set(3, "c").delete(2);
    sums.push(`${this.tag}${key}${value}`);
  }, { tag: turn });
  new Set([4, 5]).forEach((value, key) => sums.push(`${value}${key}`));
}
console.log(sums.join(), Map.prototype.forEach.length, Set.prototype.forEach.name);
try {
  Map.prototype.forEach.call(new Set(), () => {});
} catch (error) {
  console.log((error as Error).message);
}
