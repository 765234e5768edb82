// `node:path`, which is `node:path/posix`.

import binding = require("node:internal/binding");
import exporting = require("node:internal/exporting");

interface Parts {
  root: string;
  dir: string;
  base: string;
  ext: string;
  name: string;
}

function text(value: string, name = "path"): string {
  return typeof value === "string" ? value : binding.throwWrongType(name, "of type string", value);
}

/** The names in a path once `.` and `..` are applied. Only a relative path can start with `..`. */
function segments(path: string): string[] {
  const kept: string[] = [];
  for (const segment of path.split("/")) {
    if (segment === ".." && kept.length > 0 && kept.at(-1) !== "..") kept.pop();
    else if (segment === ".." ? !isAbsolute(path) : segment !== "" && segment !== ".") kept.push(segment);
  }
  return kept;
}

/** Where the last name starts and ends. Slashes after it do not count. */
function lastName(path: string): [number, number] {
  let end = text(path).length;
  while (end > 0 && path[end - 1] === "/") end--;
  return [end === 0 ? 0 : path.lastIndexOf("/", end - 1) + 1, end];
}

function isAbsolute(path: string): boolean {
  return text(path).startsWith("/");
}

function normalize(path: string): string {
  // Most paths have nothing to take out.
  if (text(path) !== "" && path[0] !== "." && !path.includes("/.") && !path.includes("//")) return path;
  const root = isAbsolute(path) ? "/" : "";
  const rest = segments(path).join("/") || (root ? "" : ".");
  return root + rest + (rest && path.endsWith("/") ? "/" : "");
}

function join(...paths: string[]): string {
  return normalize(paths.filter((path) => text(path) !== "").join("/"));
}

function resolve(...paths: string[]): string {
  const start = paths.findLastIndex((path, index) => isAbsolute(text(path, `paths[${index}]`)));
  return "/" + segments((start < 0 ? [process.cwd(), ...paths] : paths.slice(start)).join("/")).join("/");
}

function relative(from: string, to: string): string {
  const [source, target] = [segments(resolve(text(from, "from"))), segments(resolve(text(to, "to")))];
  let shared = 0;
  while (shared < source.length && source[shared] === target[shared]) shared++;
  return [...source.slice(shared).fill(".."), ...target.slice(shared)].join("/");
}

function dirname(path: string): string {
  const [start] = lastName(path);
  if (start <= 1) return isAbsolute(path) ? "/" : ".";
  return start === 2 && isAbsolute(path) ? "//" : path.slice(0, start - 1);
}

function basename(path: string, suffix = ""): string {
  const name = path === text(suffix, "suffix") ? "" : text(path).slice(...lastName(path));
  return name !== suffix && name.endsWith(suffix) ? name.slice(0, name.length - suffix.length) : name;
}

function extname(path: string): string {
  const name = basename(path);
  const dot = name.lastIndexOf(".");
  return dot <= 0 || name === ".." ? "" : name.slice(dot);
}

function parse(path: string): Parts {
  const [root, base, ext] = [isAbsolute(path) ? "/" : "", basename(path), extname(path)];
  const [start] = lastName(path);
  return { root, dir: start > 1 ? path.slice(0, start - 1) : root, base, ext, name: base.slice(0, base.length - ext.length) };
}

function format(parts: Partial<Parts>): string {
  if (typeof parts !== "object" || parts === null) binding.throwWrongType("pathObject", "of type object", parts);
  const { root, ext } = parts;
  const dir = parts.dir || root;
  const base = parts.base || (parts.name || "") + (ext && !ext.startsWith(".") ? "." : "") + (ext || "");
  return !dir ? base : dir === root ? dir + base : `${dir}/${base}`;
}

function matchesGlob(path: string, pattern: string): boolean {
  return require("node:internal/path/glob?matchesGlob").matches(text(path), text(pattern, "pattern")) as boolean;
}

const toNamespacedPath = (unchanged: string): string => unchanged;
const path = { resolve, normalize, isAbsolute, join, relative, toNamespacedPath, dirname, basename, extname, format, parse, matchesGlob, sep: "/", delimiter: ":" };
exporting.lazy(path, "win32", () => require("node:path/win32?.win32,{ win32,win32 },{win32,win32},win32:,win32 as,win32."));

export = Object.assign(path, { posix: path });
