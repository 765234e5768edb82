// graphs: Dijkstra with a generic binary heap, breadth-first search on a grid, and union-find
const scale = Number(process.argv[2] ?? 1);

class Heap<T> {
  private items: T[] = [];
  private readonly before: (a: T, b: T) => boolean;
  constructor(before: (a: T, b: T) => boolean) { this.before = before; }
  get size(): number { return this.items.length; }
  push(item: T): void {
    const { items } = this;
    let at = items.length;
    items.push(item);
    while (at > 0) {
      const parent = (at - 1) >> 1;
      if (!this.before(items[at], items[parent])) break;
      [items[at], items[parent]] = [items[parent], items[at]];
      at = parent;
    }
  }
  pop(): T | undefined {
    const { items } = this;
    const top = items[0];
    const last = items.pop();
    if (items.length > 0 && last !== undefined) {
      items[0] = last;
      for (let at = 0; ; ) {
        let best = at;
        for (const child of [2 * at + 1, 2 * at + 2]) if (child < items.length && this.before(items[child], items[best])) best = child;
        if (best === at) break;
        [items[at], items[best]] = [items[best], items[at]];
        at = best;
      }
    }
    return top;
  }
}

let state = 12345;
const next = (): number => (state = (state * 1103515245 + 12345) & 0x7fffffff);

type Edge = { to: number; cost: number };
const count = 20000;
const graph: Edge[][] = Array.from({ length: count }, () => []);
for (let from = 0; from < count; from++) for (let k = 0; k < 6; k++) graph[from].push({ to: (next() >> 8) % count, cost: 1 + ((next() >> 8) % 50) });

function distances(source: number): number[] {
  const best = new Array<number>(count).fill(Infinity);
  const open = new Heap<[number, number]>((a, b) => a[0] < b[0]);
  best[source] = 0;
  open.push([0, source]);
  while (open.size > 0) {
    const [distance, node] = open.pop()!;
    if (distance > best[node]) continue;
    for (const { to, cost } of graph[node]) {
      if (distance + cost < best[to]) open.push([(best[to] = distance + cost), to]);
    }
  }
  return best;
}

const STEPS = [[0, 1], [1, 0], [0, -1], [-1, 0]] as const;
function flood(rows: string[]): number {
  const seen = rows.map((row) => [...row].map(() => false));
  const queue = [{ x: 0, y: 0, depth: 0 }];
  let deepest = 0;
  while (queue.length) {
    const { x, y, depth } = queue.shift()!;
    deepest = Math.max(deepest, depth);
    for (const [dx, dy] of STEPS) {
      const nx = x + dx, ny = y + dy;
      if (rows[ny]?.[nx] !== "." || seen[ny][nx]) continue;
      seen[ny][nx] = true;
      queue.push({ x: nx, y: ny, depth: depth + 1 });
    }
  }
  return deepest;
}

function components(limit: number): number {
  const parent = Array.from({ length: count }, (_, i) => i);
  const find = (x: number): number => (parent[x] === x ? x : (parent[x] = find(parent[x])));
  graph.forEach((edges, from) => edges.filter((edge) => edge.cost < limit).forEach((edge) => (parent[find(from)] = find(edge.to))));
  return new Set(parent.map(find)).size;
}

let far = 0, deep = 0, parts = 0;
for (let round = 0; round < Math.max(1, 30 * scale); round++) {
  far += distances(round).reduce((sum, d) => (d === Infinity ? sum : sum + d), 0);
  deep += flood(Array.from({ length: 150 }, (_, y) => Array.from({ length: 150 }, (_, x) => (x + y > 3 && (next() >> 9) % 4 === 0 ? "#" : ".")).join("")));
  parts += components(3 + (round % 4));
}
console.log(far, deep, parts);
