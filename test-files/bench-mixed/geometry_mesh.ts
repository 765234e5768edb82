// geometry: a convex hull, a quadtree with range queries, polygon clipping, and fractions with a gcd
const scale = Number(process.argv[2] ?? 1);

type Point = { readonly x: number; readonly y: number };
type Box = { min: Point; max: Point };
const cross = (o: Point, a: Point, b: Point): number => (a.x - o.x) * (b.y - o.y) - (a.y - o.y) * (b.x - o.x);
const contains = ({ min, max }: Box, { x, y }: Point): boolean => x >= min.x && x < max.x && y >= min.y && y < max.y;
const overlaps = (a: Box, b: Box): boolean => a.min.x < b.max.x && b.min.x < a.max.x && a.min.y < b.max.y && b.min.y < a.max.y;

function hull(points: Point[]): Point[] {
  const sorted = [...points].sort((a, b) => a.x - b.x || a.y - b.y);
  const half = (list: Point[]): Point[] => {
    const chain: Point[] = [];
    for (const point of list) {
      while (chain.length >= 2 && cross(chain[chain.length - 2], chain[chain.length - 1], point) <= 0) chain.pop();
      chain.push(point);
    }
    return chain.slice(0, -1);
  };
  return [...half(sorted), ...half(sorted.toReversed())];
}

class Quadtree {
  points: Point[] = [];
  children: Quadtree[] | null = null;
  readonly box: Box;
  constructor(box: Box) {
    this.box = box;
  }
  insert(point: Point): boolean {
    if (!contains(this.box, point)) return false;
    if (this.points.length < 8) return this.points.push(point) > 0;
    const { min, max } = this.box, x = (min.x + max.x) / 2, y = (min.y + max.y) / 2;
    this.children ??= [{ min, max: { x, y } }, { min: { x, y }, max }, { min: { x, y: min.y }, max: { x: max.x, y } }, { min: { x: min.x, y }, max: { x, y: max.y } }].map((box) => new Quadtree(box));
    return this.children.some((child) => child.insert(point));
  }
  query(box: Box, found: Point[] = []): Point[] {
    if (!overlaps(this.box, box)) return found;
    found.push(...this.points.filter((point) => contains(box, point)));
    this.children?.forEach((child) => child.query(box, found));
    return found;
  }
}

const clip = (subject: Point[], window: Point[]): Point[] =>
  window.reduce((polygon, a, i) => {
    const b = window[(i + 1) % window.length];
    return polygon.flatMap((p, j) => {
      const q = polygon[(j + 1) % polygon.length], s = cross(a, b, p), t = cross(a, b, q);
      const crossing = s * t < 0 ? [{ x: p.x + ((q.x - p.x) * s) / (s - t), y: p.y + ((q.y - p.y) * s) / (s - t) }] : [];
      return s >= 0 ? [p, ...crossing] : crossing;
    });
  }, subject);
const area = (polygon: Point[]): number => polygon.reduce((sum, p, i) => sum + cross({ x: 0, y: 0 }, p, polygon[(i + 1) % polygon.length]), 0) / 2;
const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));

let seed = 9;
const random = (): number => (seed = (seed * 16807) % 2147483647) / 2147483647;
let covered = 0, coprime = 0;
for (let round = 0; round < 25 * scale; round++) {
  const tree = new Quadtree({ min: { x: 0, y: 0 }, max: { x: 100, y: 100 } });
  for (let n = 0; n < 10000; n++) tree.insert({ x: random() * 100, y: random() * 100 });
  for (let n = 0; n < 400; n++) {
    const x = random() * 85, y = random() * 85;
    const [first, second] = [0, 3].map((shift) => tree.query({ min: { x: x + shift, y }, max: { x: x + shift + 8, y: y + 8 } }));
    covered += area(clip(hull(first), hull(second)));
    if (gcd(first.length, second.length) === 1) coprime++;
  }
}
console.log(covered.toFixed(3), coprime);
