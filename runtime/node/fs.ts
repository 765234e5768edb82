// `node:fs`, with `node:fs/promises` as its `promises`. There is no thread pool: an asynchronous call does its work on
// the next turn of the event loop.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import system = require("node:internal/system");
import path = require("node:path");

type Location = string | Uint8Array | { href: string };
interface Settings {
  encoding?: string | null;
  flag?: string | number;
  mode?: number;
  recursive?: boolean;
  force?: boolean;
  withFileTypes?: boolean;
  throwIfNoEntry?: boolean;
}
type Options = Settings | string | null | undefined;

const { constants } = system;
const { O_RDONLY, O_WRONLY, O_RDWR, O_CREAT, O_TRUNC, O_APPEND, O_EXCL, O_SYNC } = constants;

const settingsOf = (options: Options): Settings => (typeof options === "string" ? { encoding: options } : (options ?? {}));

function nameOf(location: Location): string {
  let name: string;
  if (typeof location === "string") name = location;
  else if (location instanceof Uint8Array) name = Buffer.from(location).toString();
  else if (location?.href?.startsWith("file://")) name = decodeURIComponent(location.href.slice(7).replace(/[?#].*/, ""));
  else return binding.throwWrongType("path", "of type string or an instance of Buffer or URL", location);
  if (!name.includes("\0")) return name;
  const message = `The argument 'path' must be a string, Uint8Array, or URL without null bytes. Received ${binding.inspect(name)}`;
  throw errors.coded(new TypeError(message), "ERR_INVALID_ARG_VALUE");
}

/** The system gives a negative number for a failure. */
function checked<Result>(result: Result | number, syscall: string, name?: string, destination?: string): Result {
  if (typeof result !== "number" || result >= 0) return result as Result;
  const [code, description] = system.describeError(result);
  const places = (name === undefined ? "" : ` '${name}'`) + (destination === undefined ? "" : ` -> '${destination}'`);
  const error = Object.assign(new Error(`${code}: ${description}, ${syscall}${places}`), { errno: result, code, syscall });
  throw Object.assign(error, name === undefined ? {} : { path: name }, destination === undefined ? {} : { dest: destination });
}

const failedWith = (result: unknown, code: string): boolean => typeof result === "number" && result < 0 && system.describeError(result)[0] === code;

abstract class Entry {
  protected abstract get format(): number;
  isFile(): boolean { return this.format === constants.S_IFREG; }
  isDirectory(): boolean { return this.format === constants.S_IFDIR; }
  isSymbolicLink(): boolean { return this.format === constants.S_IFLNK; }
  isBlockDevice(): boolean { return this.format === constants.S_IFBLK; }
  isCharacterDevice(): boolean { return this.format === constants.S_IFCHR; }
  isFIFO(): boolean { return this.format === constants.S_IFIFO; }
  isSocket(): boolean { return this.format === constants.S_IFSOCK; }
}

/** In the order that the system gives them. */
const STAT_FIELDS = "dev mode nlink uid gid rdev blksize ino size blocks atimeMs mtimeMs ctimeMs birthtimeMs".split(" ");

class Stats extends Entry {
  declare mode: number;
  declare size: number;
  declare atimeMs: number;
  declare mtimeMs: number;
  declare ctimeMs: number;
  declare birthtimeMs: number;

  constructor(values: number[]) {
    super();
    STAT_FIELDS.forEach((field, index) => Reflect.set(this, field, values[index]));
  }

  protected get format(): number { return this.mode & constants.S_IFMT; }
  get atime(): Date { return new Date(Math.round(this.atimeMs)); }
  get mtime(): Date { return new Date(Math.round(this.mtimeMs)); }
  get ctime(): Date { return new Date(Math.round(this.ctimeMs)); }
  get birthtime(): Date { return new Date(Math.round(this.birthtimeMs)); }
}

class Dirent extends Entry {
  name: string;
  parentPath: string;
  #format: number;

  constructor(name: string, parentPath: string, format: number) {
    super();
    [this.name, this.parentPath, this.#format] = [name, parentPath, format];
  }

  protected get format(): number { return this.#format; }
}

function flagsOf(flag: string | number): number {
  if (typeof flag === "number") return flag;
  const basic = flag.includes("r") ? O_RDONLY : O_WRONLY | O_CREAT | (flag.includes("a") ? O_APPEND : O_TRUNC);
  if (!/^[sx]?[rwa][sx]?\+?$/.test(flag)) {
    throw errors.coded(new TypeError(`The argument 'flags' is invalid. Received ${binding.inspect(flag)}`), "ERR_INVALID_ARG_VALUE");
  }
  return (flag.includes("+") ? (basic & ~O_WRONLY) | O_RDWR : basic) | (flag.includes("x") ? O_EXCL : 0) | (flag.includes("s") ? O_SYNC : 0);
}

function open(location: Location, flag?: string | number | null, mode: number = 0o666): number {
  const name = nameOf(location);
  return checked<number>(system.open(name, flagsOf(flag ?? "r"), mode), "open", name);
}

function close(descriptor: number): void {
  checked(system.close(descriptor), "close");
}

function withFile<Result>(file: Location | number, flag: string | number, mode: number | undefined, use: (descriptor: number) => Result): Result {
  if (typeof file === "number") return use(file);
  const descriptor = open(file, flag, mode);
  try {
    return use(descriptor);
  } finally {
    close(descriptor);
  }
}

interface Extent {
  offset?: number;
  length?: number;
  position?: number | bigint | null;
}

function transfer(syscall: "read" | "write", descriptor: number, view: ArrayBufferView, start?: number | Extent | null, length?: number, position?: number | bigint | null): number {
  const extent = typeof start === "object" && start !== null ? start : { offset: start ?? 0, length, position };
  const whole = Buffer.from(view.buffer, view.byteOffset, view.byteLength).subarray(extent.offset ?? 0);
  return checked<number>(system[syscall](descriptor, whole.subarray(0, extent.length ?? undefined), Number(extent.position ?? -1)), syscall);
}

function read(descriptor: number, view: ArrayBufferView, start?: number | Extent, length?: number, position?: number | bigint | null): number {
  return transfer("read", descriptor, view, start, length, position);
}

/** For a string, the operands after it are the position and the encoding. */
function write(descriptor: number, data: string | ArrayBufferView, start?: number | null, length?: number | string, position?: number | null): number {
  if (typeof data !== "string") return transfer("write", descriptor, data, start, length as number, position);
  return transfer("write", descriptor, Buffer.from(data, length as string), 0, undefined, start);
}

function readFile(file: Location | number, options?: Options): Buffer | string {
  const { encoding, flag = "r" } = settingsOf(options);
  const bytes = withFile(file, flag, undefined, (descriptor) => checked<Buffer>(system.readAll(descriptor), "read"));
  return encoding ? bytes.toString(encoding) : bytes;
}

function writeFile(file: Location | number, data: string | ArrayBufferView, options?: Options): void {
  const { encoding, flag = "w", mode } = settingsOf(options);
  const bytes = typeof data === "string" ? Buffer.from(data, encoding ?? undefined) : data;
  if (!ArrayBuffer.isView(bytes)) binding.throwWrongType("data", "of type string or an instance of Buffer, TypedArray, or DataView", data);
  withFile(file, flag, mode, (descriptor) => {
    for (let done = 0; done < bytes.byteLength; ) done += write(descriptor, bytes, done);
  });
}

function status(syscall: "stat" | "lstat", location: Location, options?: Settings): Stats | undefined {
  const name = nameOf(location);
  const result = system.stat(name, syscall === "stat");
  if (options?.throwIfNoEntry === false && (failedWith(result, "ENOENT") || failedWith(result, "ENOTDIR"))) return undefined;
  return new Stats(checked<number[]>(result, syscall, name));
}

function entriesOf(folder: string): Dirent[] {
  return checked<[string, number][]>(system.readdir(folder), "scandir", folder).map(([name, format]) => new Dirent(name, folder, format));
}

function readdir(location: Location, options?: Options): Dirent[] | string[] {
  const [folder, { recursive, withFileTypes }] = [nameOf(location), settingsOf(options)];
  const entries = entriesOf(folder);
  for (const entry of recursive ? entries : []) {
    if (entry.isDirectory()) entriesOf(path.join(entry.parentPath, entry.name)).forEach((inner) => entries.push(inner));
  }
  if (withFileTypes) return entries;
  return entries.map(({ name, parentPath }) => (parentPath === folder ? name : path.join(path.relative(folder, parentPath), name)));
}

/** With `recursive`, gives the first folder that it made. */
function mkdir(location: Location, options?: Settings | number): string | undefined {
  const [name, { recursive, mode = 0o777 }] = [nameOf(location), typeof options === "number" ? ({ mode: options } as Settings) : settingsOf(options)];
  let result = system.change("mkdir", name, mode);
  let first: string | undefined;
  if (recursive && failedWith(result, "EEXIST") && status("stat", name)?.isDirectory()) return undefined;
  if (recursive && failedWith(result, "ENOENT") && path.dirname(name) !== name) {
    first = mkdir(path.dirname(name), options);
    result = system.change("mkdir", name, mode);
  }
  checked(result, "mkdir", name);
  return recursive ? (first ?? path.resolve(name)) : undefined;
}

function change(syscall: Parameters<typeof system.change>[0], location: Location, mode: number = 0): void {
  const name = nameOf(location);
  checked(system.change(syscall, name, mode), syscall, name);
}

function relate(syscall: Parameters<typeof system.relate>[0], from: Location, to: Location): void {
  const names = [nameOf(from), nameOf(to)] as const;
  checked(system.relate(syscall, ...names), syscall, ...names);
}

function rm(location: Location, options?: Settings): void {
  const name = nameOf(location);
  const found = status("lstat", name, { throwIfNoEntry: !options?.force });
  if (!found?.isDirectory()) return found && change("unlink", name);
  if (!options?.recursive) throw errors.coded(new Error(`Path is a directory: rm returned EISDIR (is a directory) ${name}`), "ERR_FS_EISDIR");
  for (const entry of entriesOf(name)) rm(path.join(name, entry.name), options);
  change("rmdir", name);
}

function resolveLink(syscall: "readlink" | "realpath" | "mkdtemp", name: string): string {
  return checked<string>(system.derive(syscall, name), syscall, name);
}

const operations = {
  access: (location: Location, mode?: number): void => change("access", location, mode),
  appendFile: (file: Location | number, data: string | ArrayBufferView, options?: Options): void => writeFile(file, data, { flag: "a", ...settingsOf(options) }),
  chmod: (location: Location, mode: number | string): void => change("chmod", location, typeof mode === "string" ? parseInt(mode, 8) : mode),
  copyFile(from: Location, to: Location, mode: number = 0): void {
    if (mode & constants.COPYFILE_EXCL) close(open(to, "wx"));
    relate("copyfile", from, to);
  },
  link: (existing: Location, added: Location): void => relate("link", existing, added),
  lstat: (location: Location, options?: Settings): Stats | undefined => status("lstat", location, options),
  mkdir,
  mkdtemp: (prefix: Location): string => resolveLink("mkdtemp", `${nameOf(prefix)}XXXXXX`),
  readdir,
  readFile,
  readlink: (location: Location): string => resolveLink("readlink", nameOf(location)),
  realpath: (location: Location): string => resolveLink("realpath", nameOf(location)),
  rename: (from: Location, to: Location): void => relate("rename", from, to),
  rm,
  rmdir: (location: Location): void => change("rmdir", location),
  stat: (location: Location, options?: Settings): Stats | undefined => status("stat", location, options),
  symlink: (target: Location, added: Location): void => relate("symlink", target, added),
  truncate: (location: Location, length?: number): void => change("truncate", location, length),
  unlink: (location: Location): void => change("unlink", location),
  writeFile,
};
const onDescriptors = { close, fstat: (descriptor: number): Stats => new Stats(checked<number[]>(system.stat(descriptor, true), "fstat")), open, read, write };

type Operation = (...operands: unknown[]) => unknown;

function withCallback(name: string, operation: Operation): Operation {
  return (...operands) => {
    const callback = operands.pop();
    if (typeof callback !== "function") return binding.throwWrongType("cb", "of type function", callback);
    setImmediate(() => {
      let result: unknown;
      try {
        result = operation(...operands);
      } catch (error) {
        return callback(error);
      }
      if (name === "read" || name === "write") callback(null, result, operands[1]);
      else if (result === undefined) callback(null);
      else callback(null, result);
    });
  };
}

function existsSync(location: Location): boolean {
  try {
    return system.change("access", nameOf(location), constants.F_OK) === 0;
  } catch {
    return false;
  }
}

const promises: Record<string, unknown> = { constants };
const fs: Record<string, unknown> = { Dirent, Stats, constants, existsSync, promises };
for (const [name, operation] of Object.entries({ ...operations, ...onDescriptors }) as [string, Operation][]) {
  fs[`${name}Sync`] = operation;
  fs[name] = withCallback(name, operation);
  if (name in operations) promises[name] = (...operands: unknown[]) => new Promise<void>((start) => setImmediate(start)).then(() => operation(...operands));
}
for (const name of ["realpath", "realpathSync"]) Reflect.set(fs[name] as object, "native", fs[name]);
// Streams are loaded only if they are used.
for (const name of ["createReadStream", "createWriteStream"]) {
  fs[name] = (location: Location, options?: Options): unknown => require("node:internal/fs_streams")[name](location, settingsOf(options));
}

export = fs;
