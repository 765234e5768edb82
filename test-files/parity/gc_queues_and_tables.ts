// Checks structures that the collector treats specially: arrays trimmed from the front, large arrays, large Maps and
// Sets whose tables are replaced under live iterators, ropes, slices, and strings that have been used as keys.
const queue: { n: number }[] = [];
let produced = 0, consumed = 0, disorder = 0;
for (const backlog of [20, 300, 3000, 0]) {
  for (let round = 0; round < 2000 || queue.length > backlog; round++) {
    while (queue.length <= backlog && round < 2000) queue.push({ n: produced++ });
    if (queue.shift()!.n !== consumed++) disorder++;
  }
}
console.log("queue", produced, consumed, disorder);

const wide: unknown[] = new Array(40000).fill(null);
for (let i = 0; i < 1500; i++) wide[(i * 7919) % wide.length] = [i];
wide.splice(0, 100);
wide.reverse().copyWithin(0, 20000);
console.log("wide", wide.reduce((sum: number, item: any) => sum + (item?.[0] ?? 0), 0));

const map = new Map<number, unknown>([[-1, "first"]]), set = new Set<number>();
const cursor = map.keys();
cursor.next();
for (let i = 0; i < 70000; i++) { map.set(i, i % 100 === 0 ? [i] : i); set.add(i * 0.5); }
for (let i = 0; i < 69990; i++) { map.delete(i); set.delete(i * 0.5); }
console.log("tables", [...cursor].join(), map.size, set.size, set.has(34999.5), map.get(-1));
const live = set.values();
live.next();
set.clear();
set.add(-0).add(NaN).add(NaN);
console.log("cleared", [...live]);

let rope = "";
for (let i = 0; i < 400; i++) rope = i % 3 ? rope + i + "é" : `${i}→${rope}`;
const table: Record<string, number> = {};
const pieces = Array.from({ length: 200 }, (_, i) => rope.slice(i * 3, i * 3 + 1 + (i % 60)));
const inner = pieces.map((piece) => piece.slice(1));
pieces.forEach((piece, i) => (table[piece] = i));
console.log("strings", rope.length, Object.keys(table).length, pieces.every((piece, i) => piece.slice(1) === inner[i] && piece in table));

const weak = new WeakMap<object, object>();
const head = {};
let link = head;
for (let i = 0; i < 1500; i++) weak.set(link, (link = {}));
let links = 0;
for (let at: object | undefined = head; (at = weak.get(at)); ) links++;
console.log("weak chain", links, new WeakRef(head).deref() === head);

const backwards: number[][] = [];
for (let i = 4999; i >= 0; i--) if (i !== 7) backwards[i] = [i];
let visited = 0;
for (const index in backwards) visited += Number(index) - backwards[index][0] + 1;
console.log("backwards", backwards.length, visited, 7 in backwards, backwards.pop(), backwards.shift());

function three(a: unknown, b: unknown, c: unknown) { return [a, b, c]; }
const bound = three.bind(null, 1), again = bound.bind(null, 2, 3, 4);
Object.defineProperty(three, "name", { value: "renamed" });
console.log("bound", bound.name, bound.length, again.name, again.length, again(), three.bind(null).name);

const decorated: any = async (a: unknown, b: unknown) => [a, b];
decorated.first = 1;
decorated[Symbol.iterator] = null;
const crowded: any = () => 0;
for (let i = 0; i < 200; i++) crowded["key" + i] = i;
console.log("functions", decorated.length, Reflect.ownKeys(decorated), decorated.first, Reflect.ownKeys(crowded).slice(0, 4), crowded.key150);
