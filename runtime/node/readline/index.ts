// `node:readline`, with `node:readline/promises` as its `promises`.

import errors = require("node:internal/errors");
import cursor = require("node:internal/readline/cursor");
import editing = require("node:internal/readline/editor");
import keys = require("node:internal/readline/keys");
import validate = require("node:internal/validate");
import decoders = require("node:string_decoder");

type Answer = (line: string) => void;
type Completer = ConstructorParameters<typeof editing.Editor>[0]["completer"];

interface Options {
  input: LineSource;
  output?: LineSource;
  completer?: Completer;
  terminal?: boolean;
  prompt?: string;
  history?: string[];
  historySize?: number;
  removeHistoryDuplicates?: boolean;
  crlfDelay?: number;
  escapeCodeTimeout?: number;
  signal?: AbortSignal;
}

const EventEmitter = require("node:events") as unknown as new () => Pick<LineSource, "on" | "once" | "emit">;

/** How many lines may wait for an iterator before the input is paused. */
const BACKLOG = 1024;
const LINE_END = /\r\n|[\r\n\u2028\u2029]/;

class Interface extends EventEmitter {
  readonly input: LineSource;
  readonly output: LineSource | undefined;
  terminal: boolean;
  completer: Completer;
  history: string[];
  historySize: number;
  removeHistoryDuplicates: boolean;
  crlfDelay: number;
  escapeCodeTimeout: number;
  line = "";
  cursor = 0;
  paused = false;
  closed: boolean | undefined;
  readonly #editor: InstanceType<typeof editing.Editor>;
  readonly #decoder = new decoders.StringDecoder();
  #prompt: string;
  #lines: AsyncGenerator<string> | undefined;
  /** The question that waits for a line, and the prompt to go back to. */
  #question: [Answer, string] | undefined;
  /** The start of a line, when the input is not a terminal. */
  #unfinished = "";
  /** When a chunk ended with a carriage return. */
  #returnTime = -Infinity;

  constructor(first: Options | LineSource, ...rest: [LineSource?, Completer?, boolean?]) {
    super();
    const options: Options = (first as Options)?.input ? (first as Options) : { input: first as LineSource, output: rest[0], completer: rest[1], terminal: rest[2] };
    const { input, output, completer, signal } = options;
    if (completer !== undefined && typeof completer !== "function") validate.invalid("completer", completer);
    [this.input, this.output, this.completer] = [input, output, completer];
    this.terminal = Boolean(options.terminal ?? output?.isTTY);
    this.history = options.history ?? [];
    this.historySize = options.historySize ?? 30;
    this.removeHistoryDuplicates = options.removeHistoryDuplicates === true;
    this.crlfDelay = Math.max(100, options.crlfDelay ?? 0);
    this.escapeCodeTimeout = options.escapeCodeTimeout ?? 500;
    this.#prompt = options.prompt ?? "> ";
    this.#editor = new editing.Editor(this, (line) => this.#deliver(line));
    this.#listen(input, "error", (error: unknown) => this.emit("error", error));
    if (this.terminal) {
      keys.emitKeypressEvents(input, this);
      this.#listen(input, "keypress", (text: string | undefined, key: Keystroke) => this._ttyWrite(text, key));
      if (output) this.#listen(output, "resize", () => this._refreshLine());
      input.setRawMode?.(true);
    } else {
      this.#listen(input, "data", (chunk: Buffer) => this.#split(chunk));
    }
    this.#listen(input, "end", () => {
      const last = this.terminal ? this.line : this.#unfinished;
      if (last !== "") this.emit("line", last);
      this.close();
    });
    if (signal?.aborted) process.nextTick(() => this.close());
    signal?.addEventListener("abort", () => this.close(), { once: true });
    input.resume();
  }

  #listen(source: LineSource, event: string, listener: (...operands: never[]) => unknown): void {
    source.on(event, listener);
    this.once("close", () => source.removeListener(event, listener));
  }

  #split(chunk: Buffer): void {
    let text = this.#decoder.write(chunk);
    if (text.startsWith("\n") && this.#returnTime > -Infinity && performance.now() - this.#returnTime <= this.crlfDelay) text = text.slice(1);
    this.#returnTime = text.endsWith("\r") ? performance.now() : -Infinity;
    const lines = text.split(LINE_END);
    lines[0] = this.#unfinished + lines[0];
    this.#unfinished = lines.pop() ?? "";
    for (const line of lines) this.#deliver(line);
  }

  #deliver(line: string): void {
    const answer = this.#takeQuestion();
    if (answer) answer(line);
    else this.emit("line", line);
  }

  #takeQuestion(): Answer | undefined {
    if (this.#question === undefined) return undefined;
    const [answer, prompt] = this.#question;
    [this.#question, this.#prompt] = [undefined, prompt];
    return answer;
  }

  #requireOpen(): void {
    if (this.closed) throw errors.coded(new Error("readline was closed"), "ERR_USE_AFTER_CLOSE");
  }

  get columns(): number {
    return this.output?.columns || Infinity;
  }

  getPrompt(): string {
    return this.#prompt;
  }

  setPrompt(prompt: string): void {
    this.#prompt = prompt;
  }

  prompt(preservesCursor?: boolean): void {
    if (this.paused) this.resume();
    if (!this.terminal || process.env.TERM === "dumb") return this._writeToOutput(this.#prompt);
    if (!preservesCursor) this.cursor = 0;
    this._refreshLine();
  }

  question(query: string, given?: unknown, last?: Answer): unknown {
    const [answer, signal] = typeof given === "function" ? [given as Answer] : [last, (given as Options | undefined)?.signal];
    if (signal?.aborted || answer === undefined) return undefined;
    this.#requireOpen();
    const cancel = (): void => void (this.#takeQuestion() && this.clearLine());
    signal?.addEventListener("abort", cancel, { once: true });
    const finish = (line: string): void => {
      signal?.removeEventListener("abort", cancel);
      answer(line);
    };
    if (this.#question === undefined) [this.#question, this.#prompt] = [[finish, this.#prompt], query];
    return this.prompt();
  }

  write(text: string, key?: Keystroke): void {
    this.#requireOpen();
    if (this.paused) this.resume();
    if (this.terminal) this._ttyWrite(text, key);
    else if (text !== undefined) this.#split(text as never);
  }

  pause(): this | undefined {
    this.#requireOpen();
    if (this.paused) return undefined;
    this.input.pause();
    this.paused = true;
    this.emit("pause");
    return this;
  }

  resume(): this | undefined {
    this.#requireOpen();
    if (!this.paused) return undefined;
    this.input.resume();
    this.paused = false;
    this.emit("resume");
    return this;
  }

  close(): void {
    if (this.closed) return;
    this.pause();
    if (this.terminal) this.input.setRawMode?.(false);
    this.closed = true;
    this.emit("close");
  }

  clearLine(): void {
    this.#editor.clear();
  }

  getCursorPos(): object {
    return this.#editor.cursorPosition();
  }

  // Packages replace or call these three.

  _writeToOutput(text: string): void {
    this.output?.write(text);
  }

  _refreshLine(): void {
    this.#editor.refresh();
  }

  _ttyWrite(text: string | undefined, key?: Keystroke): void {
    this.#editor.press(text, key);
  }

  [Symbol.asyncIterator](): AsyncGenerator<string> {
    if (this.#lines) return this.#lines;
    const lines: string[] = [];
    let [wake, failure, isHeld]: [() => void, unknown, boolean] = [(): void => {}, undefined, false];
    this.on("line", (line: string) => {
      if (lines.push(line) > BACKLOG && !this.closed && this.pause()) isHeld = true;
      wake();
    });
    this.once("close", () => wake());
    this.once("error", (error: unknown) => {
      failure = error;
      wake();
    });
    async function* drain(source: Interface): AsyncGenerator<string> {
      try {
        for (;;) {
          while (lines.length > 0) for (const line of lines.splice(0)) yield line;
          if (failure) throw failure;
          if (source.closed) return;
          if (isHeld) source.resume();
          isHeld = false;
          await new Promise<void>((resolve) => (wake = resolve));
        }
      } finally {
        source.close();
      }
    }
    return (this.#lines = drain(this));
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

function ask(this: Interface, query: string, options?: { signal?: AbortSignal }): Promise<string> {
  return new Promise((resolve, reject) => {
    const signal = options?.signal;
    if (signal?.aborted) return reject(errors.aborted(signal));
    signal?.addEventListener("abort", () => reject(errors.aborted(signal)), { once: true });
    Interface.prototype.question.call(this, query, options, resolve);
  });
}
Object.defineProperty(Interface.prototype.question, Symbol.for("nodejs.util.promisify.custom"), { value: ask });

class PromisingInterface extends Interface {
  override question(query: string, options?: { signal?: AbortSignal }): Promise<string> {
    return ask.call(this, query, options);
  }
}

/** Gathers moves of the cursor, to write them together. */
class Readline {
  readonly #stream: LineSource;
  readonly #commitsAtOnce: boolean;
  #pending = "";

  constructor(stream: LineSource, options?: { autoCommit?: boolean }) {
    this.#stream = stream;
    this.#commitsAtOnce = options?.autoCommit === true;
  }

  static {
    for (const [name, code] of Object.entries(cursor.codes) as [string, (...operands: unknown[]) => string][]) {
      function value(this: Readline, ...operands: unknown[]): Readline {
        this.#pending += code(...operands);
        if (this.#commitsAtOnce) process.nextTick(() => this.commit());
        return this;
      }
      Object.defineProperty(this.prototype, name, { value, writable: true, configurable: true });
    }
  }

  commit(): Promise<void> {
    const text = this.#pending;
    this.rollback();
    return new Promise((resolve) => void this.#stream.write(text, resolve));
  }

  rollback(): this {
    this.#pending = "";
    return this;
  }
}

type Operands = ConstructorParameters<typeof Interface>;

export = {
  ...cursor.writers,
  Interface,
  createInterface: (...operands: Operands): Interface => new Interface(...operands),
  emitKeypressEvents: keys.emitKeypressEvents,
  promises: { Interface: PromisingInterface, Readline, createInterface: (...operands: Operands): Interface => new PromisingInterface(...operands) },
};
