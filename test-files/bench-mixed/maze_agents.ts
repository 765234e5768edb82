// Carves mazes, solves them by A*, and scores walks by dynamic programming over bit masks.
const scale = Number(process.argv[2] ?? 1);
const STEPS = { north: [0, -1], south: [0, 1], east: [1, 0], west: [-1, 0] } as const;
type Heading = keyof typeof STEPS;
const OPPOSITE: Record<Heading, Heading> = { north: "south", south: "north", east: "west", west: "east" };
interface Room { x: number; y: number; open: Set<Heading>; cost: number; estimate: number; from: Room | null; closed: boolean }
let seed = 14;
const random = (bound: number): number => (seed = (seed * 48271) % 2147483647) % bound;
function carve(size: number): Room[][] {
  const rooms = [...Array(size)].map((_, y) => [...Array(size)].map((_, x): Room => ({ x, y, open: new Set(), cost: Infinity, estimate: 0, from: null, closed: false }))), stack = [rooms[0][0]];
  while (stack.length > 0) {
    const room = stack.at(-1)!, options = (Object.keys(STEPS) as Heading[]).filter((heading) => { const [dx, dy] = STEPS[heading]; return rooms[room.y + dy]?.[room.x + dx]?.open.size === 0; });
    if (options.length === 0) { stack.pop(); continue; }
    const heading = options[random(options.length)], next = rooms[room.y + STEPS[heading][1]][room.x + STEPS[heading][0]];
    room.open.add(heading); next.open.add(OPPOSITE[heading]); stack.push(next);
  }
  return rooms;
}
function route(rooms: Room[][], start: Room, goal: Room): number {
  for (const room of rooms.flat()) Object.assign(room, { cost: Infinity, from: null, closed: false });
  start.cost = 0;
  const frontier = [start];
  search: while (frontier.length) {
    const room = frontier.splice(frontier.reduce((best, other, i) => (other.estimate < frontier[best].estimate ? i : best), 0), 1)[0];
    room.closed = true;
    for (const heading of room.open) {
      const next = rooms[room.y + STEPS[heading][1]][room.x + STEPS[heading][0]];
      if (next.closed || room.cost + 1 >= next.cost) continue;
      next.cost = room.cost + 1; next.from = room; next.estimate = next.cost + Math.abs(goal.x - next.x) + Math.abs(goal.y - next.y);
      if (next === goal) break search;
      frontier.push(next);
    }
  }
  return goal.cost;
}
let total = 0;
for (let round = 0; round < 160 * scale; round++) {
  const rooms = carve(30), stops = Array.from({ length: 9 }, (_, i) => rooms[i * 3][random(30)]), costs = stops.map((a, i) => stops.map((b, j) => (j < i ? route(rooms, a, b) : 0)));
  const best = Array.from({ length: 1 << 9 }, () => new Array<number>(9).fill(Number.MAX_SAFE_INTEGER));
  best[1][0] = 0;
  for (let mask = 1; mask < 1 << 9; mask += 2) for (let at = 0; at < 9; at++) for (let to = 0; to < 9; to++) if (mask & (1 << at) && !(mask & (1 << to))) best[mask | (1 << to)][to] = Math.min(best[mask | (1 << to)][to], best[mask][at] + costs[at][to] + costs[to][at]);
  total += Math.min(...best[511]);
}
console.log(total);
