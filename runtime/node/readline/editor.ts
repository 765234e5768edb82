// Edits a line on a terminal: its keys, its history and its completion.

import binding = require("node:internal/binding");
import cursor = require("node:internal/readline/cursor");

type Completion = [candidates: string[], stem: string];

/** The part of an `Interface` that editing uses. Packages read and set `line` and `cursor`. */
interface Owner {
  line: string;
  cursor: number;
  history: string[];
  historySize: number;
  removeHistoryDuplicates: boolean;
  completer?: (line: string, done?: (error: unknown, result: Completion) => void) => Completion | Promise<Completion>;
  output?: LineSource;
  getPrompt(): string;
  emit(event: string, ...operands: unknown[]): boolean;
  close(): void;
  _writeToOutput(text: string): void;
}

const { codes } = cursor;
/** Keys with Control that mean what another key does. */
const CONTROL: Record<string, string> = { a: "home", e: "end", b: "left", f: "right", h: "backspace", d: "delete", p: "up", n: "down" };

class Editor {
  readonly #owner: Owner;
  readonly #submit: (line: string) => void;
  /** How many rows the cursor is below the prompt's first. */
  #row = 0;
  #historyIndex = -1;
  /** What was typed before the history was entered, which entries must start with. */
  #typed = "";
  #killed = "";
  #lastKey: string | undefined;

  constructor(owner: Owner, submit: (line: string) => void) {
    this.#owner = owner;
    this.#submit = submit;
  }

  /** Where the prompt and then some text end. */
  position(text: string): { cols: number; rows: number } {
    const columns = this.#owner.output?.columns || Infinity;
    const widths = binding.stripVTControlCharacters(this.#owner.getPrompt() + text).split("\n").map(binding.width);
    const last = widths.pop() ?? 0;
    return { cols: last % columns, rows: widths.reduce((rows, width) => rows + (Math.ceil(width / columns) || 1), Math.floor(last / columns)) };
  }

  cursorPosition(): { cols: number; rows: number } {
    return this.position(this.#owner.line.slice(0, this.#owner.cursor));
  }

  #control(text: string): void {
    if (text !== "") this.#owner.output?.write(text);
  }

  refresh(): void {
    const owner = this.#owner;
    const [end, at] = [this.position(owner.line), this.cursorPosition()];
    [codes.moveCursor(0, -this.#row), codes.cursorTo(0), codes.clearScreenDown()].forEach((code) => this.#control(code));
    owner._writeToOutput(owner.getPrompt() + owner.line);
    // A terminal starts a row only when something is written there.
    if (end.cols === 0) owner._writeToOutput(" ");
    [codes.cursorTo(at.cols), codes.moveCursor(0, at.rows - end.rows)].forEach((code) => this.#control(code));
    this.#row = at.rows;
  }

  #moveTo(target: number): void {
    const before = this.cursorPosition();
    this.#owner.cursor = Math.max(0, Math.min(target, this.#owner.line.length));
    const after = this.cursorPosition();
    if (after.rows === before.rows) this.#control(codes.moveCursor(after.cols - before.cols, 0));
    else this.refresh();
  }

  #replace(start: number, end: number, text = ""): void {
    const owner = this.#owner;
    if (start === end && text === "") return;
    const [isAppended, { rows }] = [start === owner.line.length, this.cursorPosition()];
    owner.line = owner.line.slice(0, start) + text + owner.line.slice(end);
    owner.cursor = start + text.length;
    if (isAppended && this.cursorPosition().rows === rows) owner._writeToOutput(text);
    else this.refresh();
  }

  #kill(start: number, end: number): void {
    this.#killed = this.#owner.line.slice(start, end);
    this.#replace(start, end);
  }

  /** Leaves the line behind, and starts another. */
  clear(): void {
    this.#moveTo(Infinity);
    this.#owner._writeToOutput("\r\n");
    [this.#owner.line, this.#owner.cursor, this.#row] = ["", 0, 0];
  }

  #enter(): void {
    const { line, history, historySize, removeHistoryDuplicates } = this.#owner;
    if (line.trim() !== "" && historySize > 0) {
      if (history[0] !== line) {
        if (removeHistoryDuplicates && history.includes(line)) history.splice(history.indexOf(line), 1);
        if (history.unshift(line) > historySize) history.pop();
      }
      this.#owner.emit("history", history);
    }
    this.clear();
    this.#submit(line);
  }

  #recall(step: number): void {
    const owner = this.#owner;
    const { history, line } = owner;
    if (this.#historyIndex < 0) this.#typed = line.slice(0, owner.cursor);
    let index = this.#historyIndex + step;
    if (history.length === 0 || index < -1 || index > history.length) return;
    while (index in history && (history[index] === line || !history[index].startsWith(this.#typed))) index += step;
    [this.#historyIndex, owner.line] = [index, history[index] ?? this.#typed];
    owner.cursor = owner.line.length;
    this.refresh();
  }

  async #complete(lists: boolean): Promise<void> {
    const owner = this.#owner;
    const [typed, completer] = [owner.line.slice(0, owner.cursor), owner.completer as NonNullable<Owner["completer"]>];
    const viaCallback = (): Promise<Completion> => new Promise((resolve, reject) => void completer(typed, (error, result) => (error ? reject(error) : resolve(result))));
    const [all, stem] = await (completer.length === 2 ? viaCallback() : completer(typed));
    const candidates = all.filter(Boolean);
    let shared = candidates[0] ?? "";
    while (!candidates.every((candidate) => candidate.startsWith(shared))) shared = shared.slice(0, -1);
    if (shared.startsWith(stem) && shared.length > stem.length) return this.#replace(owner.cursor, owner.cursor, shared.slice(stem.length));
    if (!lists || candidates.length === 0) return;
    const width = Math.max(...candidates.map(binding.width)) + 2;
    const across = Math.max(1, Math.floor((owner.output?.columns ?? 0) / width));
    owner._writeToOutput(`\r\n${candidates.map((it, index) => ((index + 1) % across === 0 ? `${it}\r\n` : it.padEnd(width))).join("")}\r\n`);
    this.refresh();
  }

  press(text: string | undefined, key: Keystroke = {}): void {
    const owner = this.#owner;
    const { line, cursor: at } = owner;
    const [before, after, previous] = [line.slice(0, at), line.slice(at), this.#lastKey];
    const name = (key.ctrl && CONTROL[key.name ?? ""]) || `${key.ctrl ? "^" : key.meta ? "meta-" : ""}${key.name}`;
    const [back, on] = [at - (/.$/su.exec(before.slice(-2))?.[0].length ?? 0), at + (/^./su.exec(after)?.[0].length ?? 0)];
    const wordStart = (): number => before.search(/(?:[^\w\s]+|\w+)?\s*$/);
    const wordEnd = (): number => at + (/^(?:\s+|[^\w\s]+|\w+)\s*/.exec(after)?.[0].length ?? 0);
    this.#lastKey = name;
    if (name !== "up" && name !== "down") this.#historyIndex = -1;
    if (key.ctrl && key.name === "d" && line === "") return owner.close();
    switch (name) {
      case "^c": return void (owner.emit("SIGINT") || owner.close());
      case "^z": return void (owner.emit("SIGTSTP") || process.kill(process.pid, "SIGTSTP"));
      case "^l": this.#control(codes.cursorTo(0, 0) + codes.clearScreenDown()); return this.refresh();
      case "^u": return this.#kill(0, at);
      case "^k": return this.#kill(at, line.length);
      case "^y": return this.#replace(at, at, this.#killed);
      case "^w": case "^backspace": case "meta-backspace": return this.#replace(wordStart(), at);
      case "^delete": case "meta-d": case "meta-delete": return this.#replace(at, wordEnd());
      case "^left": case "meta-b": return this.#moveTo(wordStart());
      case "^right": case "meta-f": return this.#moveTo(wordEnd());
      case "backspace": return this.#replace(back, at);
      case "delete": return this.#replace(at, on);
      case "left": return this.#moveTo(back);
      case "right": return this.#moveTo(on);
      case "home": return this.#moveTo(0);
      case "end": return this.#moveTo(Infinity);
      case "up": return this.#recall(1);
      case "down": return this.#recall(-1);
      case "return": return this.#enter();
      case "enter": return previous === "return" ? undefined : this.#enter();
    }
    if (name === "tab" && owner.completer) return void this.#complete(previous === "tab");
    if (key.ctrl || key.meta || typeof text !== "string") return;
    text.split(/\r\n|[\r\n]/).forEach((piece, index) => {
      if (index > 0) this.#enter();
      this.#replace(owner.cursor, owner.cursor, piece);
    });
  }
}

export = { Editor };
