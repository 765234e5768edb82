// search: counts legal moves on a board of piece objects, with make and unmake and a table of positions
const scale = Number(process.argv[2] ?? 1);

type Colour = "white" | "black";
type Kind = "pawn" | "knight" | "bishop" | "rook" | "queen" | "king";
interface Piece { kind: Kind; colour: Colour }
interface Move { from: [number, number]; to: [number, number]; taken: Piece | null }

const STRAIGHT = [[1, 0], [-1, 0], [0, 1], [0, -1]], DIAGONAL = [[1, 1], [1, -1], [-1, 1], [-1, -1]];
const STEPS: Record<Exclude<Kind, "pawn">, { directions: number[][]; slides: boolean }> = {
  knight: { directions: [[1, 2], [2, 1], [-1, 2], [-2, 1], [1, -2], [2, -1], [-1, -2], [-2, -1]], slides: false },
  bishop: { directions: DIAGONAL, slides: true },
  rook: { directions: STRAIGHT, slides: true },
  queen: { directions: [...STRAIGHT, ...DIAGONAL], slides: true },
  king: { directions: [...STRAIGHT, ...DIAGONAL], slides: false },
};
const LETTERS: Record<string, Kind> = { p: "pawn", n: "knight", b: "bishop", r: "rook", q: "queen", k: "king" };
const other = (colour: Colour): Colour => (colour === "white" ? "black" : "white");

class Board {
  readonly squares: (Piece | null)[][];
  constructor(rows: string[]) {
    this.squares = rows.map((row) => [...row].map((letter) => (letter === "." ? null : { kind: LETTERS[letter.toLowerCase()], colour: letter < "a" ? "white" : "black" })));
  }
  moves(colour: Colour): Move[] {
    const moves: Move[] = [];
    this.squares.forEach((row, y) => row.forEach((piece, x) => {
      if (piece?.colour !== colour) return;
      const add = (toX: number, toY: number): number => moves.push({ from: [x, y], to: [toX, toY], taken: this.squares[toY][toX] });
      if (piece.kind === "pawn") {
        const ahead = y + (colour === "white" ? -1 : 1);
        if (this.squares[ahead]?.[x] === null) add(x, ahead);
        for (const side of [x - 1, x + 1]) if (this.squares[ahead]?.[side]?.colour === other(colour)) add(side, ahead);
        return;
      }
      const { directions, slides } = STEPS[piece.kind];
      for (const [dx, dy] of directions) {
        for (let toX = x + dx, toY = y + dy; toX >= 0 && toX < 8 && toY >= 0 && toY < 8; toX += dx, toY += dy) {
          const target = this.squares[toY][toX];
          if (target?.colour !== colour) add(toX, toY);
          if (target || !slides) break;
        }
      }
    }));
    return moves;
  }
  during<T>({ from: [x, y], to: [toX, toY], taken }: Move, action: () => T): T {
    [this.squares[toY][toX], this.squares[y][x]] = [this.squares[y][x], null];
    const result = action();
    [this.squares[y][x], this.squares[toY][toX]] = [this.squares[toY][toX], taken];
    return result;
  }
  toString(): string {
    return this.squares.map((row) => row.map((piece) => (piece ? piece.kind[1] + piece.colour[0] : "-")).join("")).join("/");
  }
}

function count(board: Board, colour: Colour, depth: number, table: Map<string, number>): number {
  const moves = board.moves(colour);
  if (moves.some((move) => move.taken?.kind === "king")) return 0;
  if (depth === 0) return 1;
  const key = `${board}${depth}`;
  if (!table.has(key)) table.set(key, moves.reduce((sum, move) => sum + board.during(move, () => count(board, other(colour), depth - 1, table)), 0));
  return table.get(key)!;
}

const board = new Board(["r..qk..r", "ppp..ppp", "..n.bn..", "...pp...", "..B.P...", "..N..N..", "PPP..PPP", "R..QK..R"]);
let total = 0;
for (let round = 0; round < 12 * scale; round++) total += count(board, round % 2 ? "black" : "white", 3, new Map());
console.log(total);
