// `Stats` and `Dirent`.

import args = require("node:internal/fs/arguments");

type Fields = Record<string, unknown>;

const { constants } = args;
/** In the order of a `Dirent`'s types, which count from 1. */
const TESTS = ["isFile", "isDirectory", "isSymbolicLink", "isFIFO", "isSocket", "isCharacterDevice", "isBlockDevice"];
const FORMATS = ["S_IFREG", "S_IFDIR", "S_IFLNK", "S_IFIFO", "S_IFSOCK", "S_IFCHR", "S_IFBLK"].map((name) => constants[name]);
const COUNTS = ["dev", "mode", "nlink", "uid", "gid", "rdev", "blksize", "ino", "size", "blocks"];
const TIMES = ["atime", "mtime", "ctime", "birthtime"];
const FORMAT = Symbol("type");

/** Takes the counts, and then seconds and nanoseconds for each time. A function, because graceful-fs wraps it. */
function Stats(this: Fields, fields: number[] = []): void {
  this.dev = fields[0];
  this.mode = fields[1];
  this.nlink = fields[2];
  this.uid = fields[3];
  this.gid = fields[4];
  this.rdev = fields[5];
  this.blksize = fields[6];
  this.ino = fields[7];
  this.size = fields[8];
  this.blocks = fields[9];
  this.atimeMs = fields[10] * 1e3 + fields[11] / 1e6;
  this.mtimeMs = fields[12] * 1e3 + fields[13] / 1e6;
  this.ctimeMs = fields[14] * 1e3 + fields[15] / 1e6;
  this.birthtimeMs = fields[16] * 1e3 + fields[17] / 1e6;
}

function BigIntStats(this: Fields, texts: string[]): void {
  const fields = texts.map(BigInt);
  const nanoseconds = TIMES.map((_, index) => fields[10 + 2 * index] * 1_000_000_000n + fields[11 + 2 * index]);
  COUNTS.forEach((name, index) => (this[name] = fields[index]));
  TIMES.forEach((name, index) => (this[`${name}Ms`] = nanoseconds[index] / 1_000_000n));
  TIMES.forEach((name, index) => (this[`${name}Ns`] = nanoseconds[index]));
}

class Dirent {
  declare name: unknown;
  declare parentPath: unknown;
  declare [FORMAT]: number;

  constructor(name: unknown, format: number, parentPath: unknown) {
    this.name = name;
    this.parentPath = parentPath;
    this[FORMAT] = format;
  }
}

for (const [index, name] of TESTS.entries()) {
  const format = FORMATS[index];
  Stats.prototype[name] = BigIntStats.prototype[name] = function (this: Fields): boolean {
    return (Number(this.mode) & constants.S_IFMT) === format;
  };
  function value(this: Dirent): boolean {
    return this[FORMAT] === index + 1;
  }
  Object.defineProperty(Dirent.prototype, name, { value, writable: true, configurable: true });
}

for (const name of TIMES) {
  function set(this: Fields, value: unknown): void {
    Object.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true });
  }
  function get(this: Fields): unknown {
    set.call(this, new Date(Math.round(Number(this[`${name}Ms`]))));
    return this[name];
  }
  for (const { prototype } of [Stats, BigIntStats]) Object.defineProperty(prototype, name, { get, set, enumerable: true, configurable: true });
}

function toStats(fields: number[] | string[] | undefined): FileStatus | undefined {
  return fields && Reflect.construct(typeof fields[0] === "string" ? BigIntStats : Stats, [fields]);
}

export = { Dirent, Stats, toStats, typeOf: (mode: number): number => FORMATS.indexOf(mode & constants.S_IFMT) + 1 };
