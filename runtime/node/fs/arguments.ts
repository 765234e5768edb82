// Reads the arguments of `node:fs`.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import validate = require("node:internal/validate");
import native = require("node:native/files");

const constants: Record<string, number> = Object.setPrototypeOf(Object.fromEntries(native.constants()), null);
Object.assign(constants, { COPYFILE_EXCL: 1, COPYFILE_FICLONE: 2, COPYFILE_FICLONE_FORCE: 4, UV_FS_O_FILEMAP: 0 });

const { O_APPEND, O_CREAT, O_EXCL, O_RDWR, O_SYNC, O_TRUNC, O_WRONLY } = constants;
const FLAGS = " r rs sr r+ rs+ sr+ w wx xw w+ wx+ xw+ a ax xa as sa a+ ax+ xa+ as+ sa+ ";

function urlPath({ protocol, hostname, pathname }: Record<string, string>): string {
  if (protocol !== "file:") throw errors.coded(new TypeError("The URL must be of scheme file"), "ERR_INVALID_URL_SCHEME");
  if (hostname !== "") throw errors.coded(new TypeError(`File URL host must be "localhost" or empty on ${process.platform}`), "ERR_INVALID_FILE_URL_HOST");
  if (pathname.toLowerCase().includes("%2f")) throw errors.coded(new TypeError("File URL path must not include encoded / characters"), "ERR_INVALID_FILE_URL_PATH");
  return decodeURIComponent(pathname);
}

function path(given: unknown, name = "path"): FilePath {
  const url = given as Record<string, string> | undefined;
  const value = typeof given === "object" && url?.href && url.protocol ? urlPath(url) : given;
  if (typeof value !== "string" && !(value instanceof Uint8Array)) binding.throwWrongType(name, "of type string or an instance of Buffer or URL", value);
  if (typeof value === "string" ? value.includes("\0") : value.includes(0)) validate.invalid(name, value, "must be a string, Uint8Array, or URL without null bytes");
  return value;
}

function descriptor(given: unknown): number {
  return validate.integer(given, "fd", 0, 2 ** 31 - 1);
}

/** A path, a descriptor or a `FileHandle`. */
function file(given: unknown): FilePath | number {
  const number = typeof given === "object" ? (given as { fd?: number } | null)?.fd : given;
  return typeof number === "number" ? descriptor(number) : path(given);
}

function flags(given: unknown, fallback = "r"): number {
  const text = given ?? fallback;
  if (typeof text === "number") return validate.integer(text, "flags");
  if (typeof text !== "string" || !FLAGS.includes(` ${text} `)) validate.invalid("flags", text);
  const has = (letter: string, bits: number): number => ((text as string).includes(letter) ? bits : 0);
  const access = has("+", O_RDWR) || has("w", O_WRONLY) || has("a", O_WRONLY);
  return access | has("w", O_CREAT | O_TRUNC) | has("a", O_CREAT | O_APPEND) | has("x", O_EXCL) | has("s", O_SYNC);
}

function mode(given: unknown, fallback?: number): number {
  const value = given ?? fallback;
  if (typeof value !== "string") return validate.integer(value, "mode", 0, 2 ** 32 - 1);
  const number = Number(`0o${value}`);
  return Number.isNaN(number) ? validate.invalid("mode", value, "must be a 32-bit unsigned integer or an octal string") : number;
}

/** Options, or just their encoding. */
function options(given: unknown): FileOptions {
  if (given === undefined || given === null || typeof given === "function") return {};
  if (typeof given !== "string" && typeof given !== "object") binding.throwWrongType("options", "one of type string or object", given);
  const read: FileOptions = typeof given === "string" ? { encoding: given } : given;
  if (read.encoding && read.encoding !== "buffer" && !Buffer.isEncoding(read.encoding)) validate.invalid("encoding", read.encoding, "is invalid encoding");
  return read;
}

function bytes(data: unknown, encoding: string | undefined, name: string): string | ArrayBufferView {
  if (typeof data === "string") return isUtf8(encoding) ? data : Buffer.from(data, encoding);
  return ArrayBuffer.isView(data) ? data : binding.throwWrongType(name, "of type string or an instance of Buffer, TypedArray, or DataView", data);
}

function isUtf8(encoding: string | undefined): boolean {
  return !encoding || encoding === "utf8" || encoding === "utf-8";
}

function seconds(time: unknown): number {
  if (time instanceof Date) return time.getTime() / 1000;
  if (typeof time === "string" && !Number.isNaN(Number(time))) return Number(time);
  if (Number.isFinite(time)) return (time as number) < 0 ? Date.now() / 1000 : (time as number);
  return binding.throwWrongType("time", "an instance of Date or an Time in seconds", time);
}

function position(given: unknown): number | undefined {
  if (given === undefined || given === null) return undefined;
  return validate.integer(typeof given === "bigint" ? Number(given) : given, "position", -1);
}

/** The part of a view that a read or a write is about. */
function window(view: ArrayBufferView, offset: unknown, length: unknown): Uint8Array {
  const start = validate.integer(offset ?? 0, "offset", 0);
  if (start > view.byteLength) validate.outOfRange("offset", `<= ${view.byteLength}`, start);
  const count = typeof length === "number" ? length | 0 : view.byteLength - start;
  if (count < 0 || start + count > view.byteLength) validate.outOfRange("length", count < 0 ? ">= 0" : `<= ${view.byteLength - start}`, count);
  return new Uint8Array(view.buffer, view.byteOffset + start, count);
}

export = { bytes, constants, descriptor, file, flags, isUtf8, mode, options, path, position, seconds, window };
