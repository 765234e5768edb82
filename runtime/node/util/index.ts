// `node:util`. Its larger members load on first use.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import exporting = require("node:internal/exporting");
import validate = require("node:internal/validate");

type AnyFunction = (this: unknown, ...operands: unknown[]) => unknown;

const { inspect, format, formatWithOptions, stripVTControlCharacters } = binding;
const CUSTOM: unique symbol = Symbol.for("nodejs.util.promisify.custom");
/** On a function whose callback gets several results, their names. */
const RESULT_NAMES: unique symbol = Symbol.for("nodejs.util.promisify.names");
const warnedCodes = new Set<string>();

function inherits(constructor: AnyFunction, parent: AnyFunction): void {
  if (constructor === undefined || constructor === null) validate.func(constructor, "ctor");
  if (parent === undefined || parent === null) validate.func(parent, "superCtor");
  if (parent.prototype === undefined) validate.object(parent.prototype, "superCtor.prototype");
  Object.defineProperty(constructor, "super_", { value: parent, writable: true, configurable: true });
  Object.setPrototypeOf(constructor.prototype, parent.prototype);
}

function promisify(original: AnyFunction & { [CUSTOM]?: AnyFunction; [RESULT_NAMES]?: string[] }): AnyFunction {
  const names = validate.func(original, "original")[RESULT_NAMES];
  function promised(this: unknown, ...operands: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      original.call(this, ...operands, (error: unknown, ...values: unknown[]) => {
        if (error) reject(error);
        else resolve(names && values.length > 1 ? Object.fromEntries(names.map((name, index) => [name, values[index]])) : values[0]);
      });
    });
  }
  const result = original[CUSTOM] ?? Object.defineProperties(Object.setPrototypeOf(promised, Object.getPrototypeOf(original)), Object.getOwnPropertyDescriptors(original));
  return Object.defineProperty(validate.func(result, "util.promisify.custom"), CUSTOM, { value: result, configurable: true });
}
promisify.custom = CUSTOM;

// A timer takes its callback first, so it has a promise form of its own.
for (const [name, timer] of Object.entries({ setTimeout, setImmediate })) {
  if (!(CUSTOM in timer)) Object.defineProperty(timer, CUSTOM, { get: () => require("node:timers/promises?promisify")[name], enumerable: true });
}

function callbackify(original: (...operands: unknown[]) => Promise<unknown>): AnyFunction {
  validate.func(original, "original");
  const truthy = (reason: unknown): unknown =>
    reason || Object.assign(new Error("Promise was rejected with falsy value"), { code: "ERR_FALSY_VALUE_REJECTION", reason });
  function callbackified(this: unknown, ...operands: unknown[]): void {
    const callback = validate.func(operands.pop() as AnyFunction, "last argument").bind(this);
    original.apply(this, operands).then(
      (value) => process.nextTick(callback, null, value),
      (reason) => process.nextTick(callback, truthy(reason)),
    );
  }
  return Object.defineProperties(callbackified, { name: { value: `${original.name}Callbackified` }, length: { value: original.length + 1 } });
}

function deprecate(original: AnyFunction, message: string, code?: string): AnyFunction {
  if (code !== undefined) validate.string(code, "code");
  let hasWarned = false;
  function deprecated(this: unknown, ...operands: unknown[]): unknown {
    if (!hasWarned && !process.noDeprecation && (code === undefined || !warnedCodes.has(code))) {
      hasWarned = true;
      if (code !== undefined) warnedCodes.add(code);
      process.emitWarning(message, "DeprecationWarning", code);
    }
    return new.target ? Reflect.construct(original, operands, new.target) : original.apply(this, operands);
  }
  if (original.prototype) deprecated.prototype = original.prototype;
  return Object.setPrototypeOf(Object.defineProperty(deprecated, "length", { value: original.length }), original);
}

function debuglog(section: string, ready?: (log: AnyFunction) => void): AnyFunction {
  const name = section.toUpperCase();
  const matches = (pattern: string): boolean => (pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern);
  const enabled = (process.env.NODE_DEBUG ?? "").toUpperCase().split(",").some(matches);
  const log = (...values: unknown[]): void => {
    const tell = ready;
    ready = undefined;
    tell?.(log);
    if (enabled) console.error("%s %d: %s", name, process.pid, format(...values));
  };
  return Object.assign(log, { enabled });
}

function describeErrno(errno: number): [string, string] | undefined {
  if (!(validate.number(errno, "err") < 0 && Number.isSafeInteger(errno))) validate.outOfRange("err", "a negative integer", errno);
  const words = binding.describeErrno(errno);
  return words[0] === "UNKNOWN" ? undefined : words;
}

function getCallSites(count: number | object = 10): object[] {
  const most = typeof count === "object" ? 10 : validate.integer(count, "frameCount", 1, 200);
  return require("node:internal/util/call_sites?getCallSites").above(getCallSites, most) as object[];
}

async function aborted(signal: AbortSignal): Promise<unknown> {
  if (typeof signal !== "object" || signal === null || !("aborted" in signal)) binding.throwWrongType("signal", "an instance of AbortSignal", signal);
  return signal.aborted ? undefined : new Promise<void>((resolve) => signal.addEventListener("abort", resolve, { once: true }));
}

function markPromiseAsHandled(promise: Promise<unknown>): void {
  if (!(promise instanceof Promise)) throw errors.coded(new TypeError('The "promise" argument must be an instance of Promise'), "ERR_INVALID_ARG_TYPE");
  promise.catch(() => {});
}

const util = {
  /** Node no longer documents it, but old packages call it. */
  _extend: (target: object, source: unknown): object => (typeof source === "object" ? Object.assign(target, source) : target),
  aborted,
  callbackify,
  debug: debuglog,
  debuglog,
  deprecate,
  format,
  formatWithOptions,
  getCallSites,
  getSystemErrorMap: (): Map<number, unknown> =>
    new Map((require("node:native/codes?getSystemErrorMap").errors() as [string, number, string][]).map(([name, number, text]) => [-number, [name, text]])),
  getSystemErrorMessage: (errno: number): string => describeErrno(errno)?.[1] ?? `Unknown system error ${errno}`,
  getSystemErrorName: (errno: number): string => describeErrno(errno)?.[0] ?? `Unknown system error ${errno}`,
  inherits,
  inspect,
  isArray: Array.isArray,
  markPromiseAsHandled,
  promisify,
  stripVTControlCharacters,
  toUSVString: (text: unknown): string => `${text}`.toWellFormed(),
  TextDecoder,
  TextEncoder,
};
exporting.lazy(inspect, "colors styles", () => require("node:internal/util/palette?inspect"));
exporting.lazy(util, "types", () => ({ types: require("node:util/types?types") }));
exporting.lazy(util, "isDeepStrictEqual", () => require("node:internal/util/comparison?isDeepStrictEqual"));
exporting.lazy(util, "parseArgs", () => require("node:internal/util/parse_args?parseArgs"));
exporting.lazy(util, "MIMEType MIMEParams", () => require("node:internal/util/mime?MIME"));
exporting.lazy(util, "parseEnv styleText", () => require("node:internal/util/text?parseEnv,styleText"));
exporting.lazy(util, "diff", () => require("node:internal/util/diff?diff"));

export = util;
