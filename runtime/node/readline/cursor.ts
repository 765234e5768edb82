// Moves a terminal's cursor, and clears around it.

import errors = require("node:internal/errors");

type Done = (error: null) => void;
type Output = { write(text: string, done?: Done): boolean } | null | undefined;

const codes = {
  cursorTo(x: unknown, y?: unknown): string {
    if (typeof x === "number") return typeof y === "number" ? `\u001b[${y + 1};${x + 1}H` : `\u001b[${x + 1}G`;
    if (typeof y === "number") throw errors.coded(new TypeError("Cannot set cursor row without setting its column"), "ERR_INVALID_CURSOR_POS");
    return "";
  },
  moveCursor(dx: number, dy: number): string {
    const step = (count: number, back: string, on: string): string => (count ? `\u001b[${Math.abs(count)}${count < 0 ? back : on}` : "");
    return step(dx, "D", "C") + step(dy, "A", "B");
  },
  clearLine: (direction: number): string => `\u001b[${direction < 0 ? 1 : direction > 0 ? 0 : 2}K`,
  clearScreenDown: (): string => "\u001b[0J",
};

function writer(code: (...operands: never[]) => string): (stream: Output, ...operands: unknown[]) => boolean {
  return (stream, ...operands) => {
    const [text, done] = [code(...(operands as never[])), operands.find((it) => typeof it === "function") as Done | undefined];
    if (stream && text) return stream.write(text, done);
    if (done) process.nextTick(done, null);
    return true;
  };
}

export = { codes, writers: Object.fromEntries(Object.entries(codes).map(([name, code]) => [name, writer(code)])) };
