// A genetic search for a short tour, and k-means over the same cities.
const scale = Number(process.argv[2] ?? 1);
function mulberry(seed: number): () => number {
  return () => { seed |= 0; seed = (seed + 0x6d2b79f5) | 0; let t = Math.imul(seed ^ (seed >>> 15), 1 | seed); t = (t + Math.imul(t ^ (t >>> 7), 61 | t)) ^ t; return ((t ^ (t >>> 14)) >>> 0) / 4294967296; };
}
const random = mulberry(42), pick = (bound: number) => Math.floor(random() * bound);
const cities = Array.from({ length: 60 }, () => ({ x: random() * 100, y: random() * 100 }));
const distances = cities.map((a) => cities.map((b) => Math.hypot(a.x - b.x, a.y - b.y)));
interface Tour { order: number[]; cost: number }
const tourOf = (order: number[]): Tour => ({ order, cost: order.reduce((sum, city, i) => sum + distances[city][order[(i + 1) % order.length]], 0) });
function shuffled<T>(items: T[]): T[] { const copy = [...items]; for (let i = copy.length - 1; i > 0; i--) { const j = pick(i + 1); [copy[i], copy[j]] = [copy[j], copy[i]]; } return copy; }
function cross(a: Tour, b: Tour): number[] {
  const [from, to] = [pick(60), pick(60)].sort((x, y) => x - y), kept = a.order.slice(from, to), used = new Set(kept);
  const rest = b.order.filter((city) => !used.has(city)), child = [...rest.slice(0, from), ...kept, ...rest.slice(from)];
  if (random() < 0.3) child.splice(from, to - from, ...kept.reverse());
  return child;
}
let population = Array.from({ length: 100 }, () => tourOf(shuffled([...cities.keys()])));
const winner = (): Tour => [0, 1, 2].map(() => population[pick(100)]).reduce((best, tour) => (tour.cost < best.cost ? tour : best));
for (let generation = 0; generation < 1500 * scale; generation++) {
  population.sort((a, b) => a.cost - b.cost);
  population = population.slice(0, 4).concat(Array.from({ length: 96 }, () => tourOf(cross(winner(), winner()))));
}
const points = Array.from({ length: 4000 }, () => [random(), random(), random()]);
let centres = points.slice(0, 8);
const squared = (a: number[], b: number[]) => a.reduce((sum, value, i) => sum + (value - b[i]) ** 2, 0);
for (let round = 0; round < 120 * scale; round++) {
  const groups: number[][][] = centres.map(() => []);
  for (const point of points) { const all = centres.map((centre) => squared(point, centre)); groups[all.indexOf(Math.min(...all))].push(point); }
  centres = groups.map((group) => group[0].map((_, axis) => group.reduce((sum, point) => sum + point[axis], 0) / group.length));
}
console.log(Math.min(...population.map((tour) => tour.cost)).toFixed(3), centres[0].map((value) => value.toFixed(4)).join());
