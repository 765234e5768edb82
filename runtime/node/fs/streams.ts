// `fs.ReadStream` and `fs.WriteStream`. They are functions, and call `fs` by name, because graceful-fs and others build on that.

import errors = require("node:internal/errors");
import args = require("node:internal/fs/arguments");
import validate = require("node:internal/validate");

type Done = (error?: unknown, result?: never) => void;
type Base = { prototype: object; call(receiver: unknown, options: object): void };
type Options = FileOptions & { fd?: number | Handle; flags?: string; start?: number; end?: number; autoClose?: boolean; fs?: Calls };
type Calls = Record<string, (...operands: unknown[]) => unknown>;

interface Handle {
  fd: number;
  close(): Promise<void>;
}

interface FileStream {
  fd: number | null;
  path: FilePath | undefined;
  flags: string;
  mode: unknown;
  pos: number | undefined;
  end: unknown;
  bytesRead: number;
  bytesWritten: number;
  destroyed: boolean;
  closed: boolean;
  open?: () => void;
  [STATE]: { fs: Calls; handle: Handle | undefined; flush: boolean; isBusy: boolean; whenIdle: (() => void) | undefined };
  emit(event: string, ...operands: unknown[]): boolean;
  once(event: string, listener: Done): unknown;
  push(chunk: Buffer | null): boolean;
  destroy(error?: unknown): void;
  setDefaultEncoding(encoding: string): void;
}

const STATE = Symbol("state");
const { Readable, Writable, finished } = require("node:stream") as unknown as { Readable: Base; Writable: Base; finished(stream: unknown, done: Done): void };

/** Gives the options for the base class. */
function initialise(stream: FileStream, path: unknown, options: Options, flags: string): object {
  const { fd, start } = options;
  const handle = typeof fd === "object" && fd !== null ? fd : undefined;
  stream.fd = fd === undefined || fd === null ? null : args.descriptor(handle?.fd ?? fd);
  if (stream.fd === null) Object.assign(stream, { path: args.path(path), flags: options.flags ?? flags, mode: options.mode ?? 0o666 });
  Object.assign(stream, { start, pos: start === undefined ? undefined : validate.integer(start, "start", 0) });
  stream[STATE] = { fs: options.fs ?? require("node:fs"), handle, flush: options.flush === true, isBusy: false, whenIdle: undefined };
  return { ...options, autoDestroy: options.autoClose ?? true };
}

/** Calls `fs`. The descriptor is not closed meanwhile. */
function transfer(stream: FileStream, name: string, bytes: Buffer, done: (error: unknown, count: number) => void): void {
  const state = stream[STATE];
  state.isBusy = true;
  state.fs[name](stream.fd, bytes, 0, bytes.length, stream.pos, (error: unknown, count: number) => {
    state.isBusy = false;
    if (!error && stream.pos !== undefined) stream.pos += count;
    done(error, count);
    state.whenIdle?.();
  });
}

const shared: ThisType<FileStream> & Record<string, unknown> = {
  _construct(done: Done): void {
    if (this.fd !== null) return done();
    if (this.open) {
      // A subclass opens the file in its own way, and says so with an event.
      const { emit } = this;
      this.emit = (event, ...operands) => {
        if (event !== "open" && event !== "error") return emit.call(this, event, ...operands);
        this.emit = emit;
        done(event === "error" ? operands[0] : undefined);
        return event === "open" && [emit.call(this, event, ...operands), emit.call(this, "ready")][0];
      };
      return this.open();
    }
    this[STATE].fs.open(this.path, this.flags, this.mode, (error: unknown, fd: number) => {
      if (error) return done(error);
      this.fd = fd;
      done();
      this.emit("open", fd);
      this.emit("ready");
    });
  },
  _destroy(cause: unknown, done: Done): void {
    const state = this[STATE];
    const close = (earlier?: unknown): void => {
      const [{ fd }, finish] = [this, (error?: unknown): void => done(error || earlier || cause)];
      this.fd = null;
      if (state.handle) state.handle.close().then(finish, finish);
      else state.fs.close(fd, finish);
    };
    const flush = (): unknown => (state.flush ? state.fs.fsync(this.fd, close) : close());
    if (this.fd === null) done(cause);
    else if (state.isBusy) state.whenIdle = flush;
    else flush();
  },
};

function ReadStream(this: FileStream, path: unknown, given?: unknown): FileStream {
  if (!(this instanceof ReadStream)) return Reflect.construct(ReadStream, [path, given]);
  const [stream, options]: [FileStream, Options] = [this, args.options(given)];
  const { start = 0, end = Infinity } = options;
  const base = initialise(stream, path, options, "r");
  if (end !== Infinity && start > validate.integer(end, "end", 0)) validate.outOfRange("start", `<= "end" (here: ${end})`, start);
  Readable.call(Object.assign(stream, { end, bytesRead: 0 }), { highWaterMark: 65536, ...base });
  return stream;
}

function WriteStream(this: FileStream, path: unknown, given?: unknown): FileStream {
  if (!(this instanceof WriteStream)) return Reflect.construct(WriteStream, [path, given]);
  const [stream, options]: [FileStream, Options] = [this, args.options(given)];
  Writable.call(Object.assign(stream, { bytesWritten: 0 }), { ...initialise(stream, path, options, "w"), decodeStrings: true });
  if (options.encoding) stream.setDefaultEncoding(options.encoding);
  return stream;
}

function writeAll(stream: FileStream, bytes: Buffer, done: Done): void {
  transfer(stream, "write", bytes, (error, count) => {
    if (error) return done(error);
    stream.bytesWritten += count;
    if (count === bytes.length) done();
    else if (stream.destroyed) done(errors.coded(new Error("Cannot call write after a stream was destroyed"), "ERR_STREAM_DESTROYED"));
    else writeAll(stream, bytes.subarray(count), done);
  });
}

const reading: ThisType<FileStream> & Record<string, unknown> = {
  _read(wanted: number): void {
    const size = Math.min(wanted, (this.end as number) - (this.pos ?? this.bytesRead) + 1);
    if (size <= 0) return void this.push(null);
    const bytes = Buffer.alloc(size);
    transfer(this, "read", bytes, (error, count) => {
      if (this.destroyed) return;
      if (error) return this.destroy(error);
      this.bytesRead += count;
      this.push(count === 0 ? null : count === size ? bytes : Buffer.from(bytes.subarray(0, count)));
    });
  },
  close(done?: Done): void {
    if (typeof done === "function") finished(this, done);
    this.destroy();
  },
};

const writing: ThisType<FileStream> & Record<string, unknown> = {
  _write(chunk: Buffer, _encoding: string, done: Done): void {
    writeAll(this, chunk, done);
  },
  _writev(entries: { chunk: Buffer }[], done: Done): void {
    writeAll(this, Buffer.concat(entries.map(({ chunk }) => chunk)), done);
  },
  close(done?: Done): void {
    if (done && this.closed) return process.nextTick(done);
    if (done) this.once("close", done);
    this.once("finish", () => this.destroy());
    (this.end as () => void)();
  },
};

function pending(this: FileStream): boolean {
  return this.fd === null;
}

for (const [Stream, Parent, methods] of [[ReadStream, Readable, reading], [WriteStream, Writable, writing]] as const) {
  Object.setPrototypeOf(Stream, Parent);
  Object.setPrototypeOf(Object.assign(Stream.prototype, shared, methods), Parent.prototype);
  Object.defineProperty(Stream.prototype, "pending", { get: pending, configurable: true });
}
WriteStream.prototype.destroySoon = WriteStream.prototype.end;

export = {
  ReadStream,
  WriteStream,
  FileReadStream: ReadStream,
  FileWriteStream: WriteStream,
  createReadStream: (path: unknown, options?: unknown): FileStream => Reflect.construct(ReadStream, [path, options]),
  createWriteStream: (path: unknown, options?: unknown): FileStream => Reflect.construct(WriteStream, [path, options]),
};
