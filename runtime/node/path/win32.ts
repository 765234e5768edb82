// `node:path/win32`. A path is a device, such as `C:` or `\\host\share`, and then much what it is on POSIX.

import validate = require("node:internal/validate");
import posix = require("node:path");

type Parts = ReturnType<typeof posix.parse>;

const forward = (path: string): string => path.replaceAll("\\", "/");
const backward = (path: string): string => path.replaceAll("/", "\\");

/** The device as it is spelled, and the rest with forward slashes. */
function split(path: string, name = "path"): [device: string, rest: string] {
  const device = /^(?:[a-z]:|[\\/]{2}[^\\/]+[\\/]+[^\\/]+)/i.exec(validate.string(path, name))?.[0] ?? "";
  return [device, forward(path.slice(device.length))];
}

const isShare = (device: string): boolean => device.length > 2;
const tidy = (device: string): string => backward(device).replace(/(?<=[^\\]\\)\\+/, "");

function isAbsolute(path: string): boolean {
  const [device, rest] = split(path);
  return isShare(device) || rest.startsWith("/");
}

function normalize(path: string): string {
  const [device, rest] = split(path);
  return tidy(device) + backward(posix.normalize(isShare(device) ? `/${rest}` : rest));
}

function join(...paths: string[]): string {
  const given = paths.filter((path) => validate.string(path, "path") !== "");
  const joined = given.join("\\");
  // Two separators make a share only if the first part has them.
  return normalize(/^[\\/]{2}[^\\/]/.test(given[0] ?? "") ? joined : joined.replace(/^[\\/]+/, "\\"));
}

function resolve(...paths: string[]): string {
  let [device, rests]: [string, string[]] = ["", []];
  for (let index = paths.length - 1; index >= 0 && !(device && rests[0]?.startsWith("/")); index--) {
    const [own, rest] = split(paths[index], `paths[${index}]`);
    if (own && device && tidy(own).toLowerCase() !== device.toLowerCase()) continue;
    device ||= tidy(own);
    if (!rests[0]?.startsWith("/")) rests.unshift(isShare(own) ? `/${rest}` : rest);
  }
  return device + backward(posix.resolve(...rests));
}

function relative(from: string, to: string): string {
  const [[start, source], [end, target]] = [split(resolve(validate.string(from, "from"))), split(resolve(validate.string(to, "to")))];
  if (start.toLowerCase() !== end.toLowerCase()) return end + backward(target);
  const steps = posix.relative(source.toLowerCase(), target.toLowerCase()).split("/").filter(Boolean);
  const [ups, names] = [steps.filter((step) => step === ".."), target.split("/")];
  return [...ups, ...names.slice(names.length - (steps.length - ups.length))].join("\\");
}

function parse(path: string): Parts {
  const [device, rest] = split(path);
  const parts = posix.parse(rest);
  return { ...parts, root: path.slice(0, device.length + parts.root.length), dir: path.slice(0, device.length + parts.dir.length) };
}

function format(parts: Partial<Parts>): string {
  const base = posix.format({ ...validate.object(parts, "pathObject"), root: "", dir: "" });
  const dir = parts.dir || parts.root;
  return !dir ? base : dir === parts.root ? dir + base : `${dir}\\${base}`;
}

function toNamespacedPath(path: string): string {
  if (typeof path !== "string" || path === "") return path;
  const resolved = resolve(path);
  if (/^\\\\[^?.]/.test(resolved)) return `\\\\?\\UNC${resolved.slice(1)}`;
  return /^[a-z]:\\/i.test(resolved) ? `\\\\?\\${resolved}` : resolved;
}

const win32 = {
  resolve,
  normalize,
  isAbsolute,
  join,
  relative,
  toNamespacedPath,
  dirname: (path: string): string => parse(path).dir || ".",
  basename: (path: string, suffix?: string): string => posix.basename(forward(validate.string(path, "path").replace(/^[a-z]:/i, "")), suffix),
  extname: (path: string): string => posix.extname(win32.basename(path)),
  format,
  parse,
  matchesGlob: (path: string, pattern: string): boolean => posix.matchesGlob(forward(path), forward(pattern)),
  sep: "\\",
  delimiter: ";",
  posix,
};

export = Object.assign(win32, { win32 });
