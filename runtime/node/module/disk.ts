// What `require` falls back on: JSON and CommonJS files that are on the disk when the program runs, such as a user's
// configuration. It is compiled in if the program requires something that the build cannot know.

import errors = require("node:internal/errors");
import files = require("node:native/files");
import path = require("node:path");

type Require = ((specifier: string) => unknown) & { cache: Record<string, { exports: unknown } | undefined> };

const loader = require("node:native/loader");
const SUFFIXES = ["", ".js", ".json", "/index.js", "/index.json"];
const [FORMAT, REGULAR] = [0o170000, 0o100000];

const read = (file: string): string => (files.readFile(file, 0, 0, true) as string).replace("\ufeff", (mark, at: number) => (at === 0 ? "" : mark));

function isFile(file: string): boolean {
  const status = files.stat(file, true, true) as number[] | undefined;
  return status !== undefined && (status[1] & FORMAT) === REGULAR;
}

/** Only paths are looked for. Packages are always those of the build. */
function resolve(from: string, specifier: string): string | undefined {
  if (!["/", "./", "../"].some((start) => `${specifier}/`.startsWith(start)) || specifier.includes("\0")) return undefined;
  const target = path.resolve(path.dirname(from), specifier);
  const found = SUFFIXES.map((suffix) => target + suffix).find(isFile);
  return found && `${files.realpath(found)}`;
}

function compile(file: string): (...operands: unknown[]) => void {
  if (/\.(?:mjs|[cm]?ts|node)$/.test(file)) throw errors.coded(new Error(`Cannot load ${file}: only JSON and CommonJS can be loaded after the build`), "ERR_REQUIRE_ESM");
  // Reached so, the constructor does not by itself put the evaluator in the executable.
  const construct = Reflect.get(compile, "constructor") as (...texts: string[]) => () => void;
  return construct("exports", "require", "module", "__filename", "__dirname", read(file).replace(/^#!/, "//"));
}

function parse(file: string): unknown {
  try {
    return JSON.parse(read(file));
  } catch (error) {
    throw Object.assign(error as Error, { message: `${file}: ${(error as Error).message}`, path: file });
  }
}

function load(filename: string): unknown {
  const own = loader.createRequire(filename) as Require;
  const cached = own.cache[filename];
  if (cached) return cached.exports;
  const module = { id: filename, path: path.dirname(filename), exports: {} as unknown, filename, loaded: false, children: [], paths: [], require: own };
  own.cache[filename] = module;
  try {
    if (filename.endsWith(".json")) module.exports = parse(filename);
    else compile(filename).call(module.exports, module.exports, own, module, filename, module.path);
  } catch (error) {
    delete own.cache[filename];
    throw error;
  }
  module.loaded = true;
  return module.exports;
}

export = { load, resolve };
