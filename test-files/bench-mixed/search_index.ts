// An inverted index with stemming, tf-idf ranking and phrase queries.
const scale = Number(process.argv[2] ?? 1);
let seed = 17;
const random = (bound: number): number => (seed = (seed * 48271) % 2147483647) % bound;
const roots = Array.from({ length: 900 }, () => Array.from({ length: 3 + random(5) }, () => String.fromCharCode(97 + random(26))).join(""));
const word = (): string => roots[Math.min(random(900), random(900))] + ["", "", "s", "ing", "ed"][random(5)];
const sentence = (): string => { const text = Array.from({ length: 6 + random(8) }, word).join(" "); return text[0].toUpperCase() + text.slice(1) + "."; };
const STOP = new Set(roots.slice(0, 10));
const stem = (token: string): string => token.replace(/(ing|ed|s)$/, "");
const tokenize = (text: string): string[] => (text.toLowerCase().match(/[a-z]+/g) ?? []).map(stem).filter((token) => !STOP.has(token));

class Index {
  readonly postings: Record<string, Map<number, number[]>> = Object.create(null);
  readonly lengths: number[] = [];
  add(text: string): void {
    const tokens = tokenize(text), id = this.lengths.push(tokens.length) - 1;
    for (const [position, token] of tokens.entries()) {
      const documents = (this.postings[token] ??= new Map());
      documents.get(id)?.push(position) ?? documents.set(id, [position]);
    }
  }
  search(query: string, limit = 5): { id: number; score: number }[] {
    const scores = new Map<number, number>(), terms = tokenize(query);
    terms.forEach((term, index) => {
      const documents = this.postings[term];
      if (!documents) return;
      const rarity = Math.log(1 + this.lengths.length / documents.size), following = this.postings[terms[index + 1]];
      documents.forEach((positions, id) => {
        const isPhrase = positions.some((position) => following?.get(id)?.includes(position + 1));
        scores.set(id, (scores.get(id) ?? 0) + (positions.length / this.lengths[id]) * rarity * (isPhrase ? 3 : 1));
      });
    });
    return Array.from(scores, ([id, score]) => ({ id, score })).sort((a, b) => b.score - a.score || a.id - b.id).slice(0, limit);
  }
}
let total = 0;
for (let round = 0; round < 5 * scale; round++) {
  const index = new Index();
  for (let i = 0; i < 1500; i++) index.add(Array.from({ length: 6 }, sentence).join(" "));
  for (let i = 0; i < 700; i++) total += index.search(`${word()} ${word()} ${word()}`)[0]?.id ?? 0;
}
console.log(total);
