// A trie of words with completions, and suggestions ranked by edit distance.
const scale = Number(process.argv[2] ?? 1);

class TrieNode {
  children = new Map<string, TrieNode>();
  count = 0;
}

class Trie {
  #root = new TrieNode();

  add(word: string): void {
    let node = this.#root;
    for (const letter of word) {
      let next = node.children.get(letter);
      if (next === undefined) node.children.set(letter, (next = new TrieNode()));
      node = next;
    }
    node.count++;
  }

  #find(prefix: string): TrieNode | undefined {
    return [...prefix].reduce<TrieNode | undefined>((node, letter) => node?.children.get(letter), this.#root);
  }

  has(word: string): boolean {
    return (this.#find(word)?.count ?? 0) > 0;
  }

  complete(prefix: string, limit: number): string[] {
    const found: string[] = [];
    const visit = (node: TrieNode, text: string): void => {
      if (found.length >= limit) return;
      if (node.count > 0) found.push(text);
      for (const [letter, child] of node.children) visit(child, text + letter);
    };
    const start = this.#find(prefix);
    if (start) visit(start, prefix);
    return found;
  }
}

function distance(a: string, b: string): number {
  let previous = Array.from({ length: b.length + 1 }, (_, i) => i);
  for (let i = 1; i <= a.length; i++) {
    const current = [i];
    for (let j = 1; j <= b.length; j++) {
      current[j] = Math.min(previous[j] + 1, current[j - 1] + 1, previous[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
    }
    previous = current;
  }
  return previous[b.length];
}

let seed = 7;
const random = (bound: number): number => (seed = (Math.imul(seed, 1103515245) + 12345) >>> 0, (seed >>> 8) % bound);
const syllables = "ba ko ri tan mel su ing er pro con ti on al de ex".split(" ");
const word = (): string => Array.from({ length: 2 + random(3) }, () => syllables[random(syllables.length)]).join("");
const trie = new Trie();
for (let i = 0; i < 30_000; i++) trie.add(word());

let [known, total] = [0, 0];
for (let round = 0; round < 60_000 * scale; round++) {
  const typed = word();
  const at = random(typed.length);
  const text = (round % 3 ? typed.slice(0, at) + "e" + typed.slice(at + 1) : typed).toUpperCase().toLowerCase();
  if (trie.has(text)) {
    known++;
    continue;
  }
  const ranked = trie
    .complete(text.substring(0, 4), 12)
    .filter((candidate) => !candidate.endsWith("ex") && candidate.startsWith(text[0]))
    .map((candidate) => ({ candidate, cost: distance(text, candidate) }))
    .sort((a, b) => a.cost - b.cost || (a.candidate < b.candidate ? -1 : 1));
  total += ranked[0]?.cost ?? 0;
}
console.log(known, total);
