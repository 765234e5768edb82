// `node:module`. Every module is found when the program is built, so nothing here can change what a name leads to.

import validate = require("node:internal/validate");

const NAMES =
  "assert assert/strict async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns dns/promises domain events fs " +
  "fs/promises http http2 https inspector inspector/promises module net os path path/posix path/win32 perf_hooks process punycode querystring readline " +
  "readline/promises repl stream stream/consumers stream/promises stream/web string_decoder sys timers timers/promises tls trace_events tty url util " +
  "util/types v8 vm wasi worker_threads zlib node:ffi node:sea node:sqlite node:test node:test/reporters";
const builtinModules = Object.freeze(NAMES.split(" "));
const compileCacheStatus = { FAILED: 0, ENABLED: 1, ALREADY_ENABLED: 2, DISABLED: 3 };

function createRequire(location: unknown): unknown {
  const text = typeof location === "object" ? `${location}` : location;
  if (typeof text !== "string" || !(text.startsWith("/") || text.startsWith("file://"))) {
    validate.invalid("filename", location, "must be a file URL object, file URL string, or absolute path string");
  }
  return require("node:native/loader").createRequire(text);
}

function nodeModulePaths(folder: string): string[] {
  const names = folder.split("/").filter(Boolean);
  const holders = names.map((_, index) => `/${names.slice(0, names.length - index).join("/")}`);
  return [...holders.filter((holder) => !holder.endsWith("/node_modules")), ""].map((holder) => `${holder}/node_modules`);
}

function Module(this: object, id = "", parent?: object): void {
  Object.assign(this, { id, path: id.slice(0, Math.max(0, id.lastIndexOf("/"))) || ".", exports: {}, filename: null, loaded: false, children: [], parent });
}

export = Object.assign(Module, {
  Module,
  builtinModules,
  constants: { compileCacheStatus },
  createRequire,
  /** A compiled program has nothing to cache. */
  enableCompileCache: (): object => ({ status: compileCacheStatus.DISABLED }),
  findSourceMap: (): undefined => undefined,
  flushCompileCache: (): void => {},
  getCompileCacheDir: (): undefined => undefined,
  globalPaths: [],
  isBuiltin: (name: string): boolean => builtinModules.includes(name) || (`${name}`.startsWith("node:") && builtinModules.includes(name.slice(5))),
  wrap: (source: string): string => `(function (exports, require, module, __filename, __dirname) { ${source}\n});`,
  _nodeModulePaths: nodeModulePaths,
});
