// structures: a generic red-black tree with a comparator, iterators and range queries
const scale = Number(process.argv[2] ?? 1);

type Compare<K> = (a: K, b: K) => number;
class Entry<K, V> {
  left?: Entry<K, V>;
  right?: Entry<K, V>;
  red = true;
  size = 1;
  key: K;
  value: V;
  constructor(key: K, value: V) {
    this.key = key;
    this.value = value;
  }
}

class SortedMap<K, V> {
  private root?: Entry<K, V>;
  private readonly compare: Compare<K>;
  constructor(compare: Compare<K>) {
    this.compare = compare;
  }
  get size(): number {
    return this.root?.size ?? 0;
  }
  get(key: K): V | undefined {
    let node = this.root;
    while (node) {
      const order = this.compare(key, node.key);
      if (order === 0) return node.value;
      node = order < 0 ? node.left : node.right;
    }
    return undefined;
  }
  set(key: K, value: V): this {
    this.root = this.insert(this.root, key, value);
    this.root.red = false;
    return this;
  }
  private insert(node: Entry<K, V> | undefined, key: K, value: V): Entry<K, V> {
    if (!node) return new Entry(key, value);
    const order = this.compare(key, node.key);
    if (order < 0) node.left = this.insert(node.left, key, value);
    else if (order > 0) node.right = this.insert(node.right, key, value);
    else node.value = value;
    if (node.right?.red && !node.left?.red) node = this.rotate(node, "right", "left");
    if (node.left?.red && node.left.left?.red) node = this.rotate(node, "left", "right");
    if (node.left?.red && node.right?.red) [node.red, node.left.red, node.right.red] = [true, false, false];
    node.size = 1 + (node.left?.size ?? 0) + (node.right?.size ?? 0);
    return node;
  }
  private rotate(node: Entry<K, V>, up: "left" | "right", down: "left" | "right"): Entry<K, V> {
    const top = node[up]!;
    node[up] = top[down];
    top[down] = node;
    top.red = node.red;
    node.red = true;
    top.size = node.size;
    node.size = 1 + (node.left?.size ?? 0) + (node.right?.size ?? 0);
    return top;
  }
  *range(low: K, high: K): Generator<[K, V]> {
    const stack: Entry<K, V>[] = [];
    let node = this.root;
    while (node || stack.length) {
      while (node) {
        if (this.compare(node.key, low) < 0) node = node.right;
        else {
          stack.push(node);
          node = node.left;
        }
      }
      const next = stack.pop();
      if (!next || this.compare(next.key, high) > 0) return;
      yield [next.key, next.value];
      node = next.right;
    }
  }
}

let seed = 1;
const next = (): number => (seed = (Math.imul(seed, 1103515245) + 12345) >>> 0) >>> 8;
let total = 0;
for (let round = 0; round < 20 * scale; round++) {
  const numbers = new SortedMap<number, number>((a, b) => a - b);
  const words = new SortedMap<string, number>((a, b) => (a < b ? -1 : a > b ? 1 : 0));
  for (let i = 0; i < 30000; i++) {
    const key = next() % 50000;
    numbers.set(key, (numbers.get(key) ?? 0) + 1);
    if (i % 4 === 0) words.set(key.toString(36), i);
  }
  for (let i = 0; i < 2000; i++) for (const [key, count] of numbers.range(i * 20, i * 20 + 100)) total += (key * count) % 7;
  for (const [word] of words.range("b", "m")) total += word.length;
  total += numbers.size + words.size;
}
console.log(total);
