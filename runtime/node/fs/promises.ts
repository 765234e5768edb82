// `node:fs/promises`, and `FileHandle`.

import errors = require("node:internal/errors");
import exporting = require("node:internal/exporting");
import args = require("node:internal/fs/arguments");
import calls = require("node:internal/fs/calls");

type Plan = (...operands: unknown[]) => FileCall | FileJob<unknown>;
type Chunks = Iterable<unknown> | AsyncIterable<unknown>;

const { promise } = calls;
const plans = calls.plans as unknown as Record<string, Plan>;
const streams = (): ReturnType<typeof require> => require("node:internal/fs/streams?ReadStream,WriteStream,readLines,readableWebStream");

class FileHandle {
  #fd: number;
  /** Closing waits for these. */
  readonly #pending = new Set<Promise<unknown>>();

  constructor(fd: number) {
    this.#fd = fd;
  }

  static {
    const NAMES = { chmod: "fchmod", chown: "fchown", datasync: "fdatasync", sync: "fsync", stat: "fstat", truncate: "ftruncate", utimes: "futimes", readFile: "readFile" };
    for (const [name, plan] of Object.entries(NAMES)) {
      function value(this: FileHandle, ...operands: unknown[]): Promise<unknown> {
        return this.#call(plan, operands);
      }
      Object.defineProperty(this.prototype, name, { value, writable: true, configurable: true });
    }
  }

  get fd(): number {
    return this.#fd;
  }

  async #call(syscall: string, operands: unknown[]): Promise<unknown> {
    if (this.#fd < 0) throw Object.assign(errors.coded(new Error("file closed"), "EBADF"), { syscall });
    const result = promise(plans[syscall](this.#fd, ...operands));
    this.#pending.add(result);
    try {
      return await result;
    } finally {
      this.#pending.delete(result);
    }
  }

  async read(...operands: unknown[]): Promise<object> {
    if (!ArrayBuffer.isView(operands[0])) operands.unshift((operands[0] as { buffer?: unknown } | undefined)?.buffer ?? Buffer.alloc(16384));
    return { __proto__: null, bytesRead: await this.#call("read", operands), buffer: operands[0] };
  }

  async readv(buffers: unknown, position?: number): Promise<object> {
    return { __proto__: null, bytesRead: await this.#call("readv", [buffers, position]), buffers };
  }

  async write(...operands: unknown[]): Promise<object> {
    return { __proto__: null, bytesWritten: await this.#call("write", operands), buffer: operands[0] };
  }

  async writev(buffers: unknown, position?: number): Promise<object> {
    return { __proto__: null, bytesWritten: await this.#call("writev", [buffers, position]), buffers };
  }

  async writeFile(data: unknown, options?: unknown): Promise<void> {
    for await (const chunk of isChunks(data) ? data : [data]) await this.#call("writeFile", [chunk, options]);
  }

  appendFile(data: unknown, options?: unknown): Promise<void> {
    return this.writeFile(data, options);
  }

  createReadStream(options?: object): unknown {
    return streams().createReadStream(undefined, { ...options, fd: this });
  }

  createWriteStream(options?: object): unknown {
    return streams().createWriteStream(undefined, { ...options, fd: this });
  }

  readLines(options?: object): unknown {
    return require("node:readline?readLines").createInterface({ input: this.createReadStream(options), crlfDelay: Infinity });
  }

  readableWebStream(options?: { autoClose?: boolean }): unknown {
    const { Readable } = require("node:stream?readableWebStream") as unknown as { Readable: { toWeb(stream: unknown): unknown } };
    return Readable.toWeb(this.createReadStream({ autoClose: options?.autoClose === true }));
  }

  async close(): Promise<void> {
    const fd = this.#fd;
    if (fd < 0) return;
    this.#fd = -1;
    await Promise.allSettled(this.#pending);
    await promise(plans.close(fd));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

function isChunks(data: unknown): data is Chunks {
  return typeof data === "object" && data !== null && !ArrayBuffer.isView(data) && (Symbol.iterator in data || Symbol.asyncIterator in data);
}

async function open(file: unknown, flags?: unknown, mode?: unknown): Promise<FileHandle> {
  return new FileHandle(await promise(plans.open(file, flags, mode)));
}

async function write(name: string, flag: string, file: unknown, data: unknown, given: unknown): Promise<void> {
  if (file instanceof FileHandle) return file.writeFile(data, given);
  if (!isChunks(data)) return promise(plans[name](file, data, given));
  const options = args.options(given);
  const handle = await open(file, options.flag ?? flag, options.mode);
  return handle.writeFile(data, options).finally(() => handle.close());
}

async function mkdtempDisposable(prefix: unknown, options?: unknown): Promise<object> {
  const path = await promise(plans.mkdtemp(prefix, options));
  const absolute = await promise(plans.realpath(path));
  const remove = (): Promise<void> => promise(plans.rm(absolute, { recursive: true, force: true }));
  return { __proto__: null, path, remove, [Symbol.asyncDispose]: remove };
}

const promises: Record<string, unknown> = {
  open,
  mkdtempDisposable,
  appendFile: (file: unknown, data: unknown, options?: unknown): Promise<void> => write("appendFile", "a", file, data, options),
  writeFile: (file: unknown, data: unknown, options?: unknown): Promise<void> => write("writeFile", "w", file, data, options),
  realpath: async (file: unknown, options?: unknown): Promise<unknown> => promise(plans.realpath(file, options, true)),
  async *glob(patterns: unknown, options?: unknown): AsyncGenerator<unknown> {
    yield* await promise<unknown[]>(plans.glob(patterns, options));
  },
  constants: args.constants,
};
const PLAIN = "access chmod chown copyFile cp lchown link lstat lutimes mkdir mkdtemp opendir readdir readFile readlink rename rm rmdir stat statfs symlink truncate unlink utimes";
for (const name of PLAIN.split(" ")) {
  const plan = plans[name];
  promises[name] = async (...operands: unknown[]): Promise<unknown> => await promise(plan(...operands));
}
exporting.lazy(promises, "watch", () => ({ watch: require("node:internal/fs/watchers?watch").changes }));

export = promises;
