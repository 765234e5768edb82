// Sparse cellular automata and flood fills over sets and maps keyed by text and by packed integers.
const scale = Number(process.argv[2] ?? 1);
type Point = readonly [number, number];
const AROUND: Point[] = [-1, 0, 1].flatMap((x) => [-1, 0, 1].map((y): Point => [x, y])).filter(([x, y]) => x || y);
const key = (x: number, y: number): string => `${x},${y}`;

function step(alive: Set<string>): Set<string> {
  const counts = new Map<string, number>();
  for (const cell of alive) {
    const [x, y] = cell.split(",").map(Number);
    for (const [dx, dy] of AROUND) { const near = key(x + dx, y + dy); counts.set(near, (counts.get(near) || 0) + 1); }
  }
  return new Set([...counts].filter(([cell, count]) => count === 3 || (count === 2 && alive.has(cell))).map(([cell]) => cell));
}
function regions(grid: string[][]): number[] {
  const seen = new Set<number>(), sizes: number[] = [];
  grid.forEach((row, y) => row.forEach((mark, x) => {
    if (seen.has(y * 1000 + x)) return;
    const queue: Point[] = [[x, y]];
    seen.add(y * 1000 + x);
    let size = 0;
    while (queue.length) {
      const [cx, cy] = queue.shift()!;
      size++;
      for (const [nx, ny] of [[cx + 1, cy], [cx - 1, cy], [cx, cy + 1], [cx, cy - 1]]) {
        if (grid[ny]?.[nx] !== mark || seen.has(ny * 1000 + nx)) continue;
        seen.add(ny * 1000 + nx);
        queue.push([nx, ny]);
      }
    }
    sizes.push(size);
  }));
  return sizes.sort((a, b) => b - a).slice(0, 3);
}
let alive = new Set(["1,0", "2,0", "0,1", "1,1", "1,2"]), total = 0;
for (let round = 0; round < 1800 * scale; round++) {
  alive = step(alive);
  if (round % 8 === 0) total += regions(Array.from({ length: 60 }, (_, y) => Array.from({ length: 60 }, (_, x) => (alive.has(key(x - 30, y - 30)) ? "#" : ".")))).reduce((a, b) => a + b);
}
console.log(alive.size, total);
