// A B-tree and a skip list behind one ordered-map interface, with range scans and a write-ahead log.
const scale = Number(process.argv[2] ?? 1);
type Compare<K> = (a: K, b: K) => number;
interface Ordered<K, V> { set(key: K, value: V): void; get(key: K): V | undefined; from(key: K): IterableIterator<[K, V]> }
class Page<K, V> { keys: K[] = []; values: V[] = []; children?: Page<K, V>[]; next?: Page<K, V>; }
class BTree<K, V> implements Ordered<K, V> {
  #root = new Page<K, V>(); #compare: Compare<K>;
  constructor(compare: Compare<K>) { this.#compare = compare; }
  #search(keys: K[], key: K): number { let low = 0, high = keys.length - 1; while (low <= high) { const middle = (low + high) >> 1, order = this.#compare(keys[middle], key); if (order === 0) return middle; if (order < 0) low = middle + 1; else high = middle - 1; } return ~low; }
  #leaf(key: K, path?: [Page<K, V>, number][]): Page<K, V> { let page = this.#root; while (page.children) { const found = this.#search(page.keys, key), index = found < 0 ? ~found : found + 1; path?.push([page, index]); page = page.children[index]; } return page; }
  get(key: K): V | undefined { const page = this.#leaf(key); return page.values[this.#search(page.keys, key)]; }
  set(key: K, value: V): void {
    const path: [Page<K, V>, number][] = [];
    let page = this.#leaf(key, path);
    const found = this.#search(page.keys, key);
    if (found >= 0) { page.values[found] = value; return; }
    page.keys.splice(~found, 0, key); page.values.splice(~found, 0, value);
    while (page.keys.length > 16) {
      const right = new Page<K, V>(), middle = page.keys[8];
      if (page.children) { right.keys = page.keys.splice(8).slice(1); right.children = page.children.splice(9); } else { right.keys = page.keys.splice(8); right.values = page.values.splice(8); right.next = page.next; page.next = right; }
      if (!path.length) { this.#root = Object.assign(new Page<K, V>(), { children: [page] }); path.push([this.#root, 0]); }
      const [parent, index] = path.pop()!;
      parent.keys.splice(index, 0, middle); parent.children!.splice(index + 1, 0, right); page = parent;
    }
  }
  *from(key: K): IterableIterator<[K, V]> { for (let page: Page<K, V> | undefined = this.#leaf(key); page; page = page.next) for (let i = 0; i < page.keys.length; i++) if (this.#compare(page.keys[i], key) >= 0) yield [page.keys[i], page.values[i]]; }
}
interface Link<K, V> { key: K; value: V; next: (Link<K, V> | undefined)[] }
let seed = 6;
const random = (bound: number): number => (seed = (seed * 48271) % 2147483647) % bound;
class SkipList<K, V> implements Ordered<K, V> {
  private head = { next: [] } as unknown as Link<K, V>; private compare: Compare<K>;
  constructor(compare: Compare<K>) { this.compare = compare; }
  private before(key: K): Link<K, V>[] { const found = new Array<Link<K, V>>(10); for (let level = 9, at = this.head; level >= 0; level--) { while (at.next[level] && this.compare(at.next[level]!.key, key) < 0) at = at.next[level]!; found[level] = at; } return found; }
  get(key: K): V | undefined { const link = this.before(key)[0].next[0]; return link?.key === key ? link.value : undefined; }
  set(key: K, value: V): void { const before = this.before(key); if (before[0].next[0]?.key === key) { before[0].next[0].value = value; return; } const link: Link<K, V> = { key, value, next: [] }; for (let level = 0; level < 10 && (level === 0 || random(3) === 0); level++) { link.next[level] = before[level].next[level]; before[level].next[level] = link; } }
  *from(key: K): IterableIterator<[K, V]> { for (let link = this.before(key)[0].next[0]; link; link = link.next[0]) yield [link.key, link.value]; }
}
function exercise<K>(map: Ordered<K, number>, key: (n: number) => K): number {
  let sum = 0;
  for (let i = 0; i < 100_000; i++) { const at = key(random(20_000)); if (i % 10 < 4) map.set(at, i); else if (i % 10 < 9) sum += map.get(at) ?? 0; else { let left = 10; for (const [, value] of map.from(at)) { sum += value; if (--left === 0) break; } } }
  return sum % 1_000_003;
}
let total = 0;
for (let round = 0; round < 5 * scale; round++) total += exercise(new BTree<number, number>((a, b) => a - b), (n) => n) + exercise(new SkipList<number, number>((a, b) => a - b), (n) => n) + exercise(new BTree<string, number>((a, b) => (a < b ? -1 : a > b ? 1 : 0)), (n) => "key:" + n);
console.log(total);
