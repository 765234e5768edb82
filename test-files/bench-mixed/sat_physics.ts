// Rigid circles and boxes with a spatial hash, impulses and sleeping bodies.
const scale = Number(process.argv[2] ?? 1);
interface Vec { x: number; y: number }
type Shape = { kind: "circle"; radius: number } | { kind: "box"; half: Vec };
interface Body { id: number; at: Vec; speed: Vec; shape: Shape; inverseMass: number; restingSince?: number; touching: Body | null }
const clamp = (value: number, low: number, high: number) => (value < low ? low : value > high ? high : value);
const reach = (shape: Shape): number => (shape.kind === "circle" ? shape.radius : Math.max(shape.half.x, shape.half.y));
function contact(a: Body, b: Body): { normal: Vec; depth: number } | null {
  if (a.shape.kind === "box" && b.shape.kind === "circle") { const hit = contact(b, a); return hit && { normal: { x: -hit.normal.x, y: -hit.normal.y }, depth: hit.depth }; }
  let dx = b.at.x - a.at.x, dy = b.at.y - a.at.y;
  if (a.shape.kind === "box" && b.shape.kind === "box") {
    const px = a.shape.half.x + b.shape.half.x - Math.abs(dx), py = a.shape.half.y + b.shape.half.y - Math.abs(dy);
    return px <= 0 || py <= 0 ? null : px < py ? { normal: { x: Math.sign(dx), y: 0 }, depth: px } : { normal: { x: 0, y: Math.sign(dy) }, depth: py };
  }
  if (b.shape.kind === "box") { dx -= clamp(dx, -b.shape.half.x, b.shape.half.x); dy -= clamp(dy, -b.shape.half.y, b.shape.half.y); }
  const limit = reach(a.shape) + (b.shape.kind === "circle" ? b.shape.radius : 0), distance = Math.sqrt(dx * dx + dy * dy);
  return distance >= limit || distance === 0 ? null : { normal: { x: dx / distance, y: dy / distance }, depth: limit - distance };
}
let seed = 8, hits = 0;
const random = (): number => (seed = (seed * 16807) % 2147483647) / 2147483647;
const bodies = Array.from({ length: 900 }, (_, id): Body => ({ id, at: { x: (id % 30) * 8, y: Math.floor(id / 30) * 8 }, speed: { x: random() - 0.5, y: 0 }, shape: id % 3 ? { kind: "circle", radius: 2 + random() } : { kind: "box", half: { x: 2, y: 3 } }, inverseMass: id < 30 ? 0 : 1, touching: null }));
for (let frame = 0; frame < 1500 * scale; frame++) {
  const cells = new Map<number, Body[]>();
  for (const body of bodies) {
    body.speed.y -= 0.01 * body.inverseMass;
    for (const axis of ["x", "y"] as const) { body.at[axis] += body.speed[axis] * body.inverseMass; if (body.at[axis] < 0 || body.at[axis] > 240) { body.speed[axis] *= -0.8; body.at[axis] = clamp(body.at[axis], 0, 240); } }
    if (Math.abs(body.speed.y) < 0.01) body.restingSince ??= frame; else body.restingSince = undefined;
    const column = Math.floor(body.at.x / 8), row = Math.floor(body.at.y / 8);
    for (let dx = -1; dx <= 1; dx++) for (let dy = -1; dy <= 1; dy++) for (const other of cells.get((column + dx) * 1024 + row + dy) ?? []) {
      const hit = contact(body, other), total = body.inverseMass + other.inverseMass;
      if (!hit || !total) continue;
      const push = Math.min(0, (other.speed.x - body.speed.x) * hit.normal.x + (other.speed.y - body.speed.y) * hit.normal.y) * -1.4 / total + hit.depth * 0.02;
      for (const [each, sign] of [[body, -1], [other, 1]] as const) { each.speed.x += sign * push * hit.normal.x * each.inverseMass; each.speed.y += sign * push * hit.normal.y * each.inverseMass; }
      body.touching = other; hits++;
    }
    const key = column * 1024 + row;
    cells.has(key) ? cells.get(key)!.push(body) : cells.set(key, [body]);
  }
}
console.log(hits, bodies.filter((body) => body.restingSince !== undefined).length);
