// Components, orderings, spanning trees and ranks on a generic graph.
const scale = Number(process.argv[2] ?? 1);
class Graph<T> {
  private readonly edges = new Map<T, Map<T, number>>();
  link(from: T, to: T, weight = 1): this { for (const node of [from, to]) if (!this.edges.has(node)) this.edges.set(node, new Map()); this.edges.get(from)!.set(to, weight); return this; }
  get nodes(): T[] { return [...this.edges.keys()]; }
  neighbours(node: T): Iterable<T> { return this.edges.get(node)?.keys() ?? []; }
  *links(): Generator<[T, T, number]> { for (const [from, out] of this.edges) for (const [to, weight] of out) yield [from, to, weight]; }
}
function components<T>(graph: Graph<T>): T[][] {
  const marks = new Map<T, { index: number; low: number; open: boolean }>(), stack: T[] = [], found: T[][] = [];
  const visit = (node: T) => {
    const mark = { index: marks.size, low: marks.size, open: true };
    marks.set(node, mark); stack.push(node);
    for (const next of graph.neighbours(node)) { const other = marks.get(next); if (!other) mark.low = Math.min(mark.low, visit(next).low); else if (other.open) mark.low = Math.min(mark.low, other.index); }
    if (mark.low === mark.index) { const group = stack.splice(stack.lastIndexOf(node)); group.forEach((member) => (marks.get(member)!.open = false)); found.push(group); }
    return mark;
  };
  for (const node of graph.nodes) marks.has(node) || visit(node);
  return found;
}
function spanning(graph: Graph<number>, size: number): number {
  const parent = Array.from({ length: size }, (_, i) => i), root = (x: number): number => (parent[x] === x ? x : (parent[x] = root(parent[x])));
  let total = 0;
  for (const [a, b, weight] of [...graph.links()].sort((p, q) => p[2] - q[2])) { const [x, y] = [root(a), root(b)]; if (x !== y) { parent[x] = y; total += weight; } }
  return total;
}
function rank(graph: Graph<number>): number {
  let scores: Record<number, number> = {};
  graph.nodes.forEach((node) => (scores[node] = 1));
  for (let i = 0; i < 8; i++) {
    const next: Record<number, number> = {};
    for (const node of graph.nodes) { const out = Array.from(graph.neighbours(node)); for (const to of out) next[to] = (next[to] || 0.15) + (0.85 * (scores[node] || 0.15)) / out.length; }
    scores = next;
  }
  return Math.max(...Object.values(scores));
}
let seed = 9, total = 0;
const random = (bound: number): number => (seed = (seed * 48271) % 2147483647) % bound;
for (let round = 0; round < 250 * scale; round++) {
  const graph = new Graph<number>();
  for (let i = 0; i < 2400; i++) graph.link(random(1000), random(1000), random(100));
  total += components(graph).length + spanning(graph, 1000) + Math.round(rank(graph));
}
console.log(total);
