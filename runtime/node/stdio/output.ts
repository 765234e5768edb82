// `node:internal/stdio/output`: streams that write to a descriptor at once, as Node's do for files and terminals.

import callable = require("node:internal/events/callable");
import channels = require("node:internal/net/channel");
import terminal = require("node:native/terminal");
import Writable = require("node:internal/stream/writable");

const TRUE_COLOR = 24;

function colorDepth(env: Settings): number {
  if (env.FORCE_COLOR !== undefined) return ({ "": 4, 1: 4, true: 4, 2: 8, 3: TRUE_COLOR } as Settings)[env.FORCE_COLOR] ?? 1;
  if (env.NODE_DISABLE_COLORS || env.NO_COLOR || env.TERM === "dumb") return 1;
  if (env.TMUX || env.COLORTERM === "truecolor" || env.COLORTERM === "24bit" || env.TERM?.includes("truecolor")) return TRUE_COLOR;
  if (env.CI !== undefined) return env.GITHUB_ACTIONS || env.CIRCLECI ? TRUE_COLOR : env.GITLAB_CI || env.TRAVIS || env.BUILDKITE ? 8 : 1;
  if (env.TERM_PROGRAM === "iTerm.app") return TRUE_COLOR;
  if (env.TERM_PROGRAM === "Apple_Terminal" || env.TERM?.startsWith("xterm-256")) return 8;
  return env.COLORTERM || /ansi|color|linux|^con|^rxvt|^screen|^xterm|^vt[12]/i.test(env.TERM ?? "") ? 4 : 1;
}

class TerminalMethods extends Writable {
  declare fd: number;
  declare isTTY: boolean;
  declare columns: number | undefined;
  declare rows: number | undefined;

  override _write(chunk: Buffer, _encoding: string, callback: AnyFunction): void {
    const failure = terminal.write(this.fd, chunk);
    callback(failure < 0 ? channels.failure(failure, "write") : null);
  }

  _refreshSize(): void {
    const [columns, rows] = terminal.size(this.fd) ?? [];
    if (columns === this.columns && rows === this.rows) return;
    Object.assign(this, { columns, rows }).emit("resize");
  }

  getWindowSize(): unknown[] {
    return [this.columns, this.rows];
  }

  getColorDepth(env: Settings = process.env): number {
    return colorDepth(env);
  }

  hasColors(count: Untyped = 16, env: Settings = process.env): boolean {
    return typeof count === "object" ? 16 <= 2 ** colorDepth(count) : count <= 2 ** colorDepth(env);
  }

  cursorTo(x: number, y?: number | AnyFunction, callback?: AnyFunction): boolean {
    return typeof y === "number" ? this.write(`\x1b[${y + 1};${x + 1}H`, callback) : this.write(`\x1b[${x + 1}G`, y ?? callback);
  }

  moveCursor(right: number, down: number, callback?: AnyFunction): boolean {
    const move = (distance: number, back: string, forth: string): string => (distance ? `\x1b[${Math.abs(distance)}${distance < 0 ? back : forth}` : "");
    return this.write(move(right, "D", "C") + move(down, "A", "B"), callback);
  }

  clearLine(direction: number, callback?: AnyFunction): boolean {
    return this.write(`\x1b[${direction < 0 ? 1 : direction > 0 ? 0 : 2}K`, callback);
  }

  clearScreenDown(callback?: AnyFunction): boolean {
    return this.write("\x1b[0J", callback);
  }
}

const WriteStream = callable(TerminalMethods, function WriteStream(this: TerminalMethods, descriptor: number): unknown {
  if (!(this instanceof WriteStream)) return new (WriteStream as Untyped)(descriptor);
  if (!terminal.isTerminal(descriptor)) {
    throw Object.assign(new Error("TTY initialization failed: uv_tty_init returned EINVAL (invalid argument)"), { code: "ERR_TTY_INIT_FAILED" });
  }
  Writable.call(this);
  this.fd = descriptor;
  return this._refreshSize();
});
TerminalMethods.prototype.isTTY = true;

/** Makes `process.stdout` or `process.stderr` a real stream. Its native `write` goes on doing the writing. */
function adopt(stream: Untyped): void {
  const writeNow = stream.write;
  const base = stream.isTTY ? WriteStream.prototype : Writable.prototype;
  const methods = {
    _isStdio: true,
    write(this: Writable, chunk: unknown, encoding: unknown, callback: unknown): boolean {
      const state = this._writableState;
      const isPlain = state.corked === 0 && !state.ending && state.defaultEncoding === "utf8" && chunk !== null;
      return isPlain ? writeNow(chunk, encoding, callback) : base.write.call(this, chunk, encoding, callback);
    },
    _write(chunk: Buffer, _encoding: string, callback: AnyFunction): void {
      writeNow(chunk);
      callback();
    },
    // The descriptor stays open, and the stream usable.
    _destroy(this: Writable, error: unknown, callback: AnyFunction): void {
      callback(error);
      this._undestroy();
    },
  };
  delete stream.write;
  delete stream.writable;
  Writable.call(Object.setPrototypeOf(stream, Object.setPrototypeOf(methods, base)));
  if (stream.isTTY) process.on("SIGWINCH", () => stream._refreshSize());
}

export = { adopt, WriteStream };
