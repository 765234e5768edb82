// Alpha-beta search with a transposition table, and tile sliding on copied boards.
const scale = Number(process.argv[2] ?? 1);
type Player = "x" | "o";
type Cell = Player | null;
const DIRECTIONS = [{ dr: 0, dc: 1 }, { dr: 1, dc: 0 }, { dr: 1, dc: 1 }, { dr: 1, dc: -1 }];
class Board {
  grid: Cell[][] = Array.from({ length: 6 }, () => new Array<Cell>(7).fill(null));
  moves(): number[] { return [3, 2, 4, 1, 5, 0, 6].filter((column) => this.grid[0][column] === null); }
  drop(column: number, player: Player): number { let row = 5; while (this.grid[row][column]) row--; this.grid[row][column] = player; return row; }
  line(row: number, column: number): number {
    const count = (dr: number, dc: number): number => { let n = 0; while (this.grid[row + dr * (n + 1)]?.[column + dc * (n + 1)] === this.grid[row][column]) n++; return n; };
    return Math.max(...DIRECTIONS.map(({ dr, dc }) => 1 + count(dr, dc) + count(-dr, -dc)));
  }
  key(): string { return this.grid.map((row) => row.map((cell) => cell ?? ".").join("")).join(""); }
}
function search(board: Board, player: Player, depth: number, alpha: number, beta: number, table: Map<string, number>): { score: number; move?: number } {
  const key = depth > 2 ? board.key() : undefined;
  if (key && table.has(key)) return { score: table.get(key)! };
  let best: { score: number; move?: number } = { score: -Infinity };
  for (const move of board.moves()) {
    const row = board.drop(move, player), line = board.line(row, move);
    const score = line >= 4 ? 100 + depth : depth === 0 ? line - 1 : -search(board, player === "x" ? "o" : "x", depth - 1, -beta, -alpha, table).score;
    board.grid[row][move] = null;
    if (score > best.score) best = { score, move };
    if ((alpha = Math.max(alpha, score)) >= beta) break;
  }
  if (key) table.set(key, best.score);
  return best.move === undefined ? { score: 0 } : best;
}
const slide = (row: number[]): number[] => { const tiles = row.filter(Boolean); for (let i = 0; i < tiles.length - 1; i++) if (tiles[i] === tiles[i + 1]) tiles.splice(i, 2, tiles[i] * 2); return tiles.concat(Array(4 - tiles.length).fill(0)); };
const turn = (grid: number[][]): number[][] => grid[0].map((_, c) => grid.map((row) => row[c]).reverse());
let record = "";
for (let game = 0; game < 3 * scale; game++) {
  const board = new Board();
  board.drop(game % 7, "o");
  for (let ply = 0; ply < 16; ply++) { const player = ply % 2 ? "o" : "x", { move } = search(board, player, 6, -Infinity, Infinity, new Map()); if (move === undefined) break; board.drop(move, player); record += move; }
}
let grid = Array.from({ length: 4 }, () => [0, 0, 0, 0]), sum = 0;
for (let step = 0; step < 200_000 * scale; step++) { grid = turn(grid).map(slide); const free = grid.flat().indexOf(0); if (free < 0) grid = grid.map((row) => row.map(() => 0)); else grid[free >> 2][free & 3] = 2 << (step % 3 === 0 ? 1 : 0); sum += grid[0][0]; }
console.log(record.slice(-32), sum);
