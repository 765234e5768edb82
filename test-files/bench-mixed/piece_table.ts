// A text editor's buffer: a piece table with undo, edited by a stream of commands.
const scale = Number(process.argv[2] ?? 1);

interface Piece { readonly source: "original" | "added"; readonly start: number; readonly length: number }
const Kind = { Insert: 0, Delete: 1, Undo: 2, Search: 3 } as const;
type Command = { kind: typeof Kind.Insert; at: number; text: string } | { kind: typeof Kind.Delete; at: number; count: number } | { kind: typeof Kind.Undo } | { kind: typeof Kind.Search; word: string };

class Document {
  private buffers = { original: "", added: "" };
  private pieces: readonly Piece[];
  private history: (readonly Piece[])[] = [];

  constructor(text: string) {
    this.buffers.original = text;
    this.pieces = [{ source: "original", start: 0, length: text.length }];
  }
  get length(): number { return this.pieces.reduce((sum, { length }) => sum + length, 0); }
  private split(at: number): [Piece[], Piece[]] {
    const before: Piece[] = [], after: Piece[] = [];
    for (const piece of this.pieces) {
      if (at >= piece.length) before.push(piece);
      else if (at <= 0) after.push(piece);
      else {
        before.push({ ...piece, length: at });
        after.push({ ...piece, start: piece.start + at, length: piece.length - at });
      }
      at -= piece.length;
    }
    return [before, after];
  }
  apply(command: Command): number {
    switch (command.kind) {
      case Kind.Insert: {
        const [before, after] = this.split(command.at);
        this.history.push(this.pieces);
        this.pieces = [...before, { source: "added", start: this.buffers.added.length, length: command.text.length }, ...after];
        this.buffers.added += command.text;
        return 0;
      }
      case Kind.Delete:
        this.history.push(this.pieces);
        this.pieces = this.split(command.at)[0].concat(this.split(command.at + command.count)[1]);
        return 0;
      case Kind.Undo:
        this.pieces = this.history.pop() ?? this.pieces;
        return 0;
      case Kind.Search:
        return this.toString().split("\n").filter((line) => line.includes(command.word)).length;
    }
  }
  toString(): string { return this.pieces.map((piece) => this.buffers[piece.source].substr(piece.start, piece.length)).join(""); }
}

let seed = 5;
const random = (bound: number): number => (seed = (seed * 48271) % 2147483647) % bound;
const words = ["alpha ", "beta ", "gamma\n", "delta, ", "x"];
let total = 0;
for (let round = 0; round < 1500 * scale; round++) {
  const document = new Document("the quick brown fox\n".repeat(40));
  for (let step = 0; step < 200; step++) {
    const roll = random(20), at = random(document.length + 1);
    total += document.apply(roll < 12 ? { kind: Kind.Insert, at, text: words[random(5)] } : roll < 16 ? { kind: Kind.Delete, at, count: random(9) } : roll < 19 ? { kind: Kind.Undo } : { kind: Kind.Search, word: "beta" });
  }
  total += `${document}`.length;
}
console.log(total);
