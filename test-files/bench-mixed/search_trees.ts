// untyped: an AVL tree with an iterator, a trie of plain objects, and a merge sort, in modern JavaScript
const scale = Number(process.argv[2] ?? 1);

function mulberry(a) {
  return () => {
    a = (a + 0x6d2b79f5) | 0;
    let t = Math.imul(a ^ (a >>> 15), 1 | a);
    t = (t + Math.imul(t ^ (t >>> 7), 61 | t)) ^ t;
    return ((t ^ (t >>> 14)) >>> 0) / 4294967296;
  };
}
const random = mulberry(42);

class Node {
  constructor(key, value) {
    this.key = key;
    this.value = value;
    this.left = this.right = null;
    this.height = 1;
  }
}
const height = (node) => node?.height ?? 0;

class Tree {
  constructor(compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0)) {
    this.compare = compare;
    this.root = null;
    this.size = 0;
  }
  rotate(node, from, to) {
    const pivot = node[from];
    node[from] = pivot[to];
    pivot[to] = node;
    for (const n of [node, pivot]) n.height = 1 + Math.max(height(n.left), height(n.right));
    return pivot;
  }
  balance(node) {
    node.height = 1 + Math.max(height(node.left), height(node.right));
    const lean = height(node.left) - height(node.right);
    if (Math.abs(lean) < 2) return node;
    const [heavy, light] = lean > 0 ? ["left", "right"] : ["right", "left"];
    if (height(node[heavy][heavy]) < height(node[heavy][light])) node[heavy] = this.rotate(node[heavy], light, heavy);
    return this.rotate(node, heavy, light);
  }
  set(key, value) {
    const insert = (node) => {
      if (!node) return this.size++, new Node(key, value);
      const order = this.compare(key, node.key);
      if (order === 0) node.value = value;
      else if (order < 0) node.left = insert(node.left);
      else node.right = insert(node.right);
      return this.balance(node);
    };
    this.root = insert(this.root);
  }
  get(key) {
    let node = this.root;
    while (node) {
      const order = this.compare(key, node.key);
      if (order === 0) return node.value;
      node = order < 0 ? node.left : node.right;
    }
  }
  *[Symbol.iterator]() {
    const path = [];
    for (let node = this.root; node || path.length; node = node.right) {
      for (; node; node = node.left) path.push(node);
      node = path.pop();
      yield [node.key, node.value];
    }
  }
}

function addWord(trie, word) {
  let node = trie;
  for (const letter of word) node = node.children[letter] ??= { children: {}, count: 0 };
  node.count++;
}
const weigh = (node) => Object.values(node.children).reduce((sum, child) => sum + weigh(child), node.count ? 1 : 0);

function mergeSort(items) {
  if (items.length < 2) return items;
  const middle = items.length >> 1;
  const left = mergeSort(items.slice(0, middle)), right = mergeSort(items.slice(middle));
  const merged = [];
  let i = 0, j = 0;
  while (i < left.length && j < right.length) merged.push(left[i] <= right[j] ? left[i++] : right[j++]);
  return merged.concat(left.slice(i), right.slice(j));
}

let found = 0, sum = 0, words = 0, median = 0;
for (let round = 0; round < Math.max(1, 25 * scale); round++) {
  const tree = new Tree();
  for (let i = 0; i < 20000; i++) tree.set(Math.floor(random() * 50000), i);
  for (let i = 0; i < 40000; i++) if (tree.get(i) !== undefined) found++;
  for (const [key, value] of tree) sum = (sum + key * value) % 999983;
  const trie = { children: {}, count: 0 };
  for (let i = 0; i < 5000; i++) addWord(trie, Math.floor(random() * 1e7).toString(36));
  words += weigh(trie);
  median += mergeSort(Array.from({ length: 20000 }, random))[10000];
}
console.log(found, sum, words, median.toFixed(6));
