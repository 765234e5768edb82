// search: sudoku, n-queens with Sets, permutations and a negamax player
const scale = Number(process.argv[2] ?? 1);

function solve(grid: number[][]): boolean {
  for (let row = 0; row < 9; row++) {
    for (let col = 0; col < 9; col++) {
      if (grid[row][col] !== 0) continue;
      for (let digit = 1; digit <= 9; digit++) {
        if (!fits(grid, row, col, digit)) continue;
        grid[row][col] = digit;
        if (solve(grid)) return true;
        grid[row][col] = 0;
      }
      return false;
    }
  }
  return true;
}

function fits(grid: number[][], row: number, col: number, digit: number): boolean {
  if (grid[row].includes(digit) || grid.some((line) => line[col] === digit)) return false;
  const top = Math.floor(row / 3) * 3, left = col - (col % 3);
  for (let i = 0; i < 9; i++) if (grid[top + Math.trunc(i / 3)][left + (i % 3)] === digit) return false;
  return true;
}

function queens(size: number, row = 0, columns = new Set<number>(), rising = new Set<number>(), falling = new Set<number>()): number {
  if (row === size) return 1;
  let found = 0;
  for (let col = 0; col < size; col++) {
    if (columns.has(col) || rising.has(row + col) || falling.has(row - col)) continue;
    columns.add(col); rising.add(row + col); falling.add(row - col);
    found += queens(size, row + 1, columns, rising, falling);
    columns.delete(col); rising.delete(row + col); falling.delete(row - col);
  }
  return found;
}

const permutations = <T>(items: T[]): T[][] =>
  items.length <= 1 ? [items] : items.flatMap((item, i) => permutations([...items.slice(0, i), ...items.slice(i + 1)]).map((rest) => [item, ...rest]));

type Cell = "x" | "o" | null;
const LINES = [[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8], [0, 4, 8], [2, 4, 6]];
let positions = 0;
function negamax(board: Cell[], player: "x" | "o"): number {
  positions++;
  const other = player === "x" ? "o" : "x";
  if (LINES.some((line) => line.every((at) => board[at] === other))) return -1;
  let best = -Infinity;
  board.forEach((cell, at) => {
    if (cell) return;
    board[at] = player;
    best = Math.max(best, -negamax(board, other));
    board[at] = null;
  });
  return best === -Infinity ? 0 : best;
}

const PUZZLE = "..9748...7.........2.1.9.....7...24..64.1.59..98...3.....8.3.2.........6...2759..";
let digits = 0, boards = 0, orders = 0, score = 0;
for (let round = 0; round < Math.max(1, 12 * scale); round++) {
  for (let turn = 0; turn < 6; turn++) {
    const grid = PUZZLE.match(/.{9}/g)!.map((line) => line.split("").map((c) => (c === "." ? 0 : ((+c + turn) % 9) + 1)));
    if (solve(grid)) digits += grid[0][0] * 10 + grid[8][8];
  }
  boards += queens(9);
  orders += permutations([1, 2, 3, 4, 5, 6, 7]).filter((p) => p[0] < p[6]).length;
  const board: Cell[] = Array(9).fill(null);
  board[round % 9] = "x";
  score += negamax(board, "o");
}
console.log(digits, boards, orders, score, positions);
