// `node:fs`. Promises, streams and watchers load on first use.

import exporting = require("node:internal/exporting");
import args = require("node:internal/fs/arguments");
import calls = require("node:internal/fs/calls");
import status = require("node:internal/fs/status");
import validate = require("node:internal/validate");
import native = require("node:native/files");

type AnyFunction = (...operands: unknown[]) => unknown;
type Plan = (...operands: unknown[]) => FileCall | FileJob<unknown>;

/** The functions whose callback also gets their buffer, and what `util.promisify` calls the two results. */
const TRANSFERS: Record<string, string[] | undefined> = {
  read: ["bytesRead", "buffer"],
  readv: ["bytesRead", "buffers"],
  write: ["bytesWritten", "buffer"],
  writev: ["bytesWritten", "buffers"],
};

function withCallback(name: string, plan: Plan): AnyFunction {
  const results = TRANSFERS[name];
  function call(...operands: unknown[]): void {
    while (operands.length > 0 && operands.at(-1) === undefined) operands.pop();
    const isOptional = name === "close" && operands.length < 2;
    const callback = isOptional ? rethrow : validate.func((operands.length > 1 ? operands.pop() : undefined) as AnyFunction, "cb");
    if (name === "read" && !ArrayBuffer.isView(operands[1])) {
      operands.splice(1, 0, (operands[1] as { buffer?: unknown } | undefined)?.buffer ?? Buffer.alloc(16384));
    }
    let work: FileCall | FileJob<unknown>;
    try {
      work = plan(...operands);
    } catch (error) {
      if ((error as Error).name !== "AbortError") throw error;
      return process.nextTick(callback, error);
    }
    calls.runLater(work, (error, result) => {
      if (results) callback(error, result ?? 0, operands[1]);
      else if (result === undefined) callback(error);
      else callback(null, result);
    });
  }
  if (results) Object.defineProperty(call, Symbol.for("nodejs.util.promisify.names"), { value: results });
  return Object.defineProperty(call, "name", { value: name });
}

function rethrow(error: unknown): void {
  if (error) throw error;
}

function existsSync(file: unknown): boolean {
  try {
    return native.exists(args.path(file)) as boolean;
  } catch {
    return false;
  }
}

function exists(file: unknown, callback: (exists: boolean) => void): void {
  validate.func(callback, "cb");
  try {
    native.exists(args.path(file), (_: unknown, found: boolean) => callback(found));
  } catch {
    callback(false);
  }
}
Object.defineProperty(exists, Symbol.for("nodejs.util.promisify.custom"), { value: (file: unknown) => new Promise((resolve) => exists(file, resolve)) });

function mkdtempDisposableSync(prefix: unknown, options?: unknown): object {
  const path = calls.runNow(calls.plans.mkdtemp(prefix, options));
  const absolute = calls.runNow(calls.plans.realpath(path));
  const remove = (): unknown => calls.runNow(calls.plans.rm(absolute, { recursive: true, force: true }));
  return { path, remove, [Symbol.dispose]: remove };
}

const fs: Record<string, unknown> = { exists, existsSync, mkdtempDisposableSync, Dirent: status.Dirent, Stats: status.Stats, constants: args.constants };
for (const [name, plan] of Object.entries(calls.plans) as [string, Plan][]) {
  fs[name] = withCallback(name, plan);
  fs[`${name}Sync`] = Object.defineProperty((...operands: unknown[]): unknown => calls.runNow(plan(...operands)), "name", { value: `${name}Sync` });
}
const nativeRealpath = (file: unknown, options: unknown): FileCall => calls.plans.realpath(file, options, true);
Object.assign(fs.realpath as object, { native: withCallback("realpath", nativeRealpath) });
Object.assign(fs.realpathSync as object, { native: (file: unknown, options: unknown): unknown => calls.runNow(nativeRealpath(file, options)) });

fs.openAsBlob = async (file: unknown, options?: object): Promise<unknown> =>
  Reflect.construct(require("node:buffer?openAsBlob").Blob, [[await calls.promise(calls.plans.readFile(file))], options]);
exporting.lazy(fs, "promises", () => ({ promises: require("node:fs/promises?promises") }));
exporting.lazy(fs, "Dir", () => require("node:internal/fs/dir?opendir"));
exporting.lazy(fs, "createReadStream createWriteStream ReadStream WriteStream FileReadStream FileWriteStream", () => require("node:internal/fs/streams?ReadStream,WriteStream"));
exporting.lazy(fs, "watch watchFile unwatchFile", () => require("node:internal/fs/watchers?watch"));

export = fs;
