// Each function of `node:fs` as a plan, so that its three forms (synchronous, with a callback, with a promise) are written once.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import args = require("node:internal/fs/arguments");
import status = require("node:internal/fs/status");
import validate = require("node:internal/validate");
import native = require("node:native/files");

type Plan = (...operands: never[]) => FileCall | FileJob<unknown>;
type Callback = (error: unknown, result?: unknown) => void;
type Transfer = { offset?: number; length?: number; position?: number };

const { descriptor, flags, mode, path, seconds } = args;
const STATFS = ["type", "bsize", "frsize", "blocks", "bfree", "bavail", "files", "ffree"];

const owner = (uid: unknown, gid: unknown): number[] => [validate.integer(uid, "uid", -1, 2 ** 32 - 1), validate.integer(gid, "gid", -1, 2 ** 32 - 1)];
const length = (given: unknown = 0): number => Math.max(0, validate.integer(given, "len"));

/** Gives a name in the encoding that the options ask for. */
function decoder(options: unknown): (bytes: Buffer) => Buffer | string {
  const { encoding } = args.options(options);
  return (bytes) => (encoding === "buffer" ? bytes : bytes.toString(encoding));
}

function stat(file: unknown, follows: boolean, options?: FileOptions): FileCall {
  return ["stat", [file, follows, options?.throwIfNoEntry === false, options?.bigint === true], status.toStats];
}

function live(given: unknown): FileOptions {
  const options = args.options(given);
  if (options.signal?.aborted) throw errors.aborted(options.signal);
  return options;
}

function writeFile(file: unknown, data: unknown, given: unknown, flag: string): FileCall {
  const options = live(given);
  return ["writeFile", [args.file(file), flags(options.flag, flag), mode(options.mode, 0o666), args.bytes(data, options.encoding, "data"), options.flush === true]];
}

function list(folder: FilePath, { encoding, withFileTypes }: FileOptions, isOpening = false): FileCall {
  const [isText, decode] = [args.isUtf8(encoding), decoder(encoding)];
  const finish = (fields: unknown[]): unknown[] => {
    const entries = [];
    for (let index = 0; index < fields.length; index += 2) {
      const name = isText ? fields[index] : decode(fields[index] as Buffer);
      entries.push(withFileTypes ? new status.Dirent(name, status.typeOf(fields[index + 1] as number), folder) : name);
    }
    return entries;
  };
  return ["readdir", [folder, isText, isOpening], finish];
}

function* listAll(root: string, withFileTypes: boolean | undefined): FileJob<unknown[]> {
  const [all, pending, base]: [unknown[], string[], string] = [[], [""], root.endsWith("/") ? root : `${root}/`];
  for (const inner of pending) {
    for (const entry of (yield list(inner ? base + inner : root, { withFileTypes: true })) as FolderEntry[]) {
      const name = inner ? `${inner}/${entry.name}` : entry.name;
      all.push(withFileTypes ? entry : name);
      if (entry.isDirectory()) pending.push(name);
    }
  }
  return all;
}

function requireViews(buffers: unknown): Uint8Array[] {
  if (!Array.isArray(buffers) || !buffers.every(ArrayBuffer.isView)) binding.throwWrongType("buffers", "an ArrayBufferView[]", buffers);
  return buffers.map((view) => args.window(view, 0, undefined));
}

function read(fd: unknown, targets: Uint8Array[], position: unknown): FileCall {
  const finish = (bytes: Buffer): number => {
    let start = 0;
    for (const target of targets) target.set(bytes.subarray(start, (start += target.length)));
    return bytes.length;
  };
  return ["read", [descriptor(fd), targets.reduce((sum, target) => sum + target.length, 0), args.position(position)], finish];
}

const plans = {
  access: (file: unknown, wanted?: number): FileCall => ["access", [path(file), validate.integer(wanted ?? 0, "mode", 0, 7)]],
  appendFile: (file: unknown, data: unknown, options?: unknown): FileCall => writeFile(file, data, options, "a"),
  chmod: (file: unknown, bits: unknown): FileCall => ["chmod", [path(file), mode(bits)]],
  chown: (file: unknown, uid: unknown, gid: unknown): FileCall => ["chown", [path(file), ...owner(uid, gid)]],
  close: (fd: unknown): FileCall => ["close", [descriptor(fd)]],
  copyFile: (from: unknown, to: unknown, how?: number): FileCall => ["copyFile", [path(from, "src"), path(to, "dest"), validate.integer(how ?? 0, "mode", 0, 7) % 2 === 1]],
  cp: (from: unknown, to: unknown, options?: object): FileJob<void> =>
    require("node:internal/fs/copy?cp").copy(`${path(from, "src")}`, `${path(to, "dest")}`, options) as FileJob<void>,
  fchmod: (fd: unknown, bits: unknown): FileCall => ["fchmod", [descriptor(fd), mode(bits)]],
  fchown: (fd: unknown, uid: unknown, gid: unknown): FileCall => ["fchown", [descriptor(fd), ...owner(uid, gid)]],
  fdatasync: (fd: unknown): FileCall => ["fdatasync", [descriptor(fd)]],
  fstat: (fd: unknown, options?: FileOptions): FileCall => stat(descriptor(fd), true, options),
  fsync: (fd: unknown): FileCall => ["fsync", [descriptor(fd)]],
  ftruncate: (fd: unknown, size?: unknown): FileCall => ["ftruncate", [descriptor(fd), length(size)]],
  futimes: (fd: unknown, accessed: unknown, modified: unknown): FileCall => ["futimes", [descriptor(fd), seconds(accessed), seconds(modified)]],
  glob: (patterns: unknown, options?: object): FileJob<unknown[]> => require("node:internal/fs/glob?glob(,globSync,{ glob,(fs.glob").glob(patterns, options) as FileJob<unknown[]>,
  lchown: (file: unknown, uid: unknown, gid: unknown): FileCall => ["lchown", [path(file), ...owner(uid, gid)]],
  link: (from: unknown, to: unknown): FileCall => ["link", [path(from, "existingPath"), path(to, "newPath")]],
  lstat: (file: unknown, options?: FileOptions): FileCall => stat(path(file), false, options),
  lutimes: (file: unknown, accessed: unknown, modified: unknown): FileCall => ["lutimes", [path(file), seconds(accessed), seconds(modified)]],
  mkdir(folder: unknown, given?: FileOptions | number | string): FileCall {
    const options = typeof given === "object" ? given : { mode: given };
    return ["mkdir", [path(folder), mode(options?.mode, 0o777), validate.boolean(options?.recursive ?? false, "options.recursive")]];
  },
  mkdtemp: (prefix: unknown, options?: unknown): FileCall => ["mkdtemp", [`${path(prefix, "prefix")}XXXXXX`], decoder(options)],
  open: (file: unknown, how?: unknown, bits?: unknown): FileCall => ["open", [path(file), flags(how), mode(bits, 0o666)]],
  *opendir(folder: unknown, given?: unknown): FileJob<unknown> {
    const [root, options] = [path(folder), args.options(given)];
    const entries = options.recursive ? yield* listAll(`${root}`, true) : yield list(root, { ...options, withFileTypes: true }, true);
    return Reflect.construct(require("node:internal/fs/dir?opendir").Dir, [root, entries]);
  },
  read(fd: unknown, view: unknown, offset?: number | Transfer, count?: number, position?: unknown): FileCall {
    if (!ArrayBuffer.isView(view)) binding.throwWrongType("buffer", "an instance of Buffer, TypedArray, or DataView", view);
    const given = typeof offset === "object" && offset !== null ? offset : { offset, length: count, position };
    return read(fd, [args.window(view, given.offset, given.length)], given.position);
  },
  readdir(folder: unknown, given?: unknown): FileCall | FileJob<unknown[]> {
    const options = args.options(given);
    return options.recursive ? listAll(`${path(folder)}`, options.withFileTypes) : list(path(folder), options);
  },
  readFile(file: unknown, given?: unknown): FileCall {
    const { encoding, flag } = live(given);
    const isText = Boolean(encoding) && args.isUtf8(encoding);
    return ["readFile", [args.file(file), flags(flag), 0o666, isText], encoding && !isText ? decoder(encoding) : undefined];
  },
  readlink: (file: unknown, options?: unknown): FileCall => ["readlink", [path(file)], decoder(options)],
  readv: (fd: unknown, buffers: unknown, position?: unknown): FileCall => read(fd, requireViews(buffers), position),
  realpath: (file: unknown, options?: unknown, isNative?: boolean): FileCall => ["realpath", [path(file) || ".", isNative], decoder(options)],
  rename: (from: unknown, to: unknown): FileCall => ["rename", [path(from, "oldPath"), path(to, "newPath")]],
  rm: (file: unknown, options?: FileOptions): FileCall => ["rm", [path(file), options?.recursive === true, options?.force === true]],
  rmdir(folder: unknown, options?: FileOptions): FileCall {
    if (options?.recursive !== undefined) validate.invalid("options.recursive", options.recursive, "is no longer supported");
    return ["rmdir", [path(folder)]];
  },
  stat: (file: unknown, options?: FileOptions): FileCall => stat(path(file), true, options),
  statfs: (file: unknown, options?: FileOptions): FileCall => [
    "statfs",
    [path(file)],
    (fields: number[]) => Object.fromEntries(STATFS.map((name, index) => [name, options?.bigint ? BigInt(fields[index]) : fields[index]])),
  ],
  symlink: (target: unknown, file: unknown): FileCall => ["symlink", [path(target, "target"), path(file)]],
  truncate: (file: unknown, size?: unknown): FileCall => ["truncate", [path(file), length(size)]],
  unlink: (file: unknown): FileCall => ["unlink", [path(file)]],
  utimes: (file: unknown, accessed: unknown, modified: unknown): FileCall => ["utimes", [path(file), seconds(accessed), seconds(modified)]],
  write(fd: unknown, data: unknown, third?: number | Transfer, fourth?: unknown, fifth?: unknown): FileCall {
    const bytes = args.bytes(data, typeof fourth === "string" ? fourth : undefined, "buffer");
    if (typeof data === "string") return ["write", [descriptor(fd), bytes, typeof third === "number" ? third : undefined]];
    const given = typeof third === "object" && third !== null ? third : { offset: third, length: fourth, position: fifth };
    return ["write", [descriptor(fd), args.window(bytes as ArrayBufferView, given.offset, given.length), args.position(given.position)]];
  },
  writeFile: (file: unknown, data: unknown, options?: unknown): FileCall => writeFile(file, data, options, "w"),
  writev: (fd: unknown, buffers: unknown, position?: unknown): FileCall => ["write", [descriptor(fd), Buffer.concat(requireViews(buffers)), args.position(position)]],
} satisfies Record<string, Plan>;

function runNow(work: FileCall | FileJob<unknown>): unknown {
  if (Array.isArray(work)) {
    const result = native[work[0]](...work[1]);
    return work[2] ? work[2](result as never) : result;
  }
  let step = work.next();
  while (!step.done) {
    let result: unknown;
    try {
      if (!Array.isArray(step.value)) throw errors.coded(new TypeError("A synchronous function cannot wait for a promise"), "ERR_INVALID_RETURN_VALUE");
      result = runNow(step.value);
    } catch (error) {
      step = work.throw(error);
      continue;
    }
    step = work.next(result as never);
  }
  return step.value;
}

function runLater(work: FileCall | FileJob<unknown>, callback: Callback): void {
  if (Array.isArray(work)) {
    const finish = work[2];
    native[work[0]](...work[1], (error: unknown, result: never) => (error ? callback(error) : callback(null, finish ? finish(result) : result)));
    return;
  }
  const resume: Callback = (failure, result) => {
    let step: IteratorResult<FileCall | Promise<unknown>>;
    try {
      step = failure ? work.throw(failure) : work.next(result as never);
    } catch (error) {
      return process.nextTick(callback, error);
    }
    if (step.done) process.nextTick(callback, null, step.value);
    else if (Array.isArray(step.value)) runLater(step.value, resume);
    else step.value.then((value) => resume(null, value), resume);
  };
  resume(null);
}

function promise<Result>(work: FileCall | FileJob<unknown>): Promise<Result> {
  return new Promise((resolve, reject) => runLater(work, (error, result) => (error ? reject(error) : resolve(result as Result))));
}

export = { plans, promise, runLater, runNow };
