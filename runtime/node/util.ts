// `node:util`.

import binding = require("node:internal/binding");

type AnyFunction = (this: unknown, ...operands: unknown[]) => unknown;
type Indexed = Record<PropertyKey, unknown>;

const { kindOf, inspect, format, formatWithOptions, stripVTControlCharacters } = binding;
const CUSTOM: unique symbol = Symbol.for("nodejs.util.promisify.custom");
const WRAPPERS = ["number", "string", "boolean", "bigint", "symbol"];
const typedArrayName = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Int8Array.prototype), Symbol.toStringTag)?.get;

function isKind(...kinds: string[]): (value: unknown) => boolean {
  return (value) => kinds.includes(kindOf(value) ?? "");
}

function isFunctionKind(word: string): (value: unknown) => boolean {
  return (value) => typeof value === "function" && Object.prototype.toString.call(value).includes(word);
}

const types: Record<string, (value: unknown) => boolean> = {
  isAnyArrayBuffer: isKind("ArrayBuffer", "SharedArrayBuffer"),
  isArgumentsObject: isKind("Arguments"),
  isArrayBufferView: isKind("TypedArray", "DataView"),
  isAsyncFunction: isFunctionKind("Async"),
  isBigIntObject: isKind("bigint"),
  isBooleanObject: isKind("boolean"),
  isBoxedPrimitive: isKind(...WRAPPERS),
  isGeneratorFunction: isFunctionKind("Generator"),
  isGeneratorObject: isKind("Generator", "AsyncGenerator"),
  isModuleNamespaceObject: isKind("Namespace"),
  isNativeError: isKind("Error"),
  isNumberObject: isKind("number"),
  isProxy: isKind("Proxy", "CallableProxy"),
  isStringObject: isKind("string"),
  isSymbolObject: isKind("symbol"),
};
const KINDS = "ArrayBuffer DataView Date Map MapIterator Promise RegExp Set SetIterator SharedArrayBuffer TypedArray WeakMap WeakSet";
for (const kind of KINDS.split(" ")) types[`is${kind}`] = isKind(kind);
for (const element of "Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float16 Float32 Float64 BigInt64 BigUint64".split(" ")) {
  types[`is${element}Array`] = (value) => typedArrayName?.call(value) === `${element}Array`;
}

function requireFunction(value: unknown, name: string): void {
  if (typeof value !== "function") binding.throwWrongType(name, "of type function", value);
}

function inherits(constructor: AnyFunction, parent: AnyFunction): void {
  if (!constructor) binding.throwWrongType("ctor", "of type function", constructor);
  if (!parent?.prototype) binding.throwWrongType("superCtor", "of type function", parent);
  Object.defineProperty(constructor, "super_", { value: parent, writable: true, configurable: true });
  Object.setPrototypeOf(constructor.prototype, parent.prototype);
}

function promisify(original: AnyFunction & { [CUSTOM]?: AnyFunction }): AnyFunction {
  requireFunction(original, "original");
  function promised(this: unknown, ...operands: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      original.call(this, ...operands, (error: unknown, value: unknown) => (error ? reject(error) : resolve(value)));
    });
  }
  const result = original[CUSTOM] ?? Object.defineProperties(promised, Object.getOwnPropertyDescriptors(original));
  requireFunction(result, "util.promisify.custom");
  return Object.defineProperty(result, CUSTOM, { value: result, configurable: true });
}
promisify.custom = CUSTOM;

function callbackify(original: (...operands: unknown[]) => Promise<unknown>): AnyFunction {
  requireFunction(original, "original");
  const truthy = (reason: unknown): unknown =>
    reason || Object.assign(new Error("Promise was rejected with falsy value"), { code: "ERR_FALSY_VALUE_REJECTION", reason });
  return function (...operands) {
    const last = operands.pop() as AnyFunction;
    requireFunction(last, "last argument");
    const callback = last.bind(this);
    original.apply(this, operands).then(
      (value) => process.nextTick(callback, null, value),
      (reason) => process.nextTick(callback, truthy(reason)),
    );
  };
}

function deprecate(original: AnyFunction, message: string, code?: string): AnyFunction {
  let hasWarned = false;
  function deprecated(this: unknown, ...operands: unknown[]): unknown {
    if (!hasWarned && !process.noDeprecation) {
      process.stderr.write(`(node:${process.pid}) ${code ? `[${code}] ` : ""}DeprecationWarning: ${message}\n`);
    }
    hasWarned = true;
    return new.target ? Reflect.construct(original, operands, new.target) : original.apply(this, operands);
  }
  if (original.prototype) deprecated.prototype = original.prototype;
  return Object.setPrototypeOf(deprecated, original);
}

function debuglog(section: string): AnyFunction {
  const name = section.toUpperCase();
  const matches = (pattern: string): boolean => (pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern);
  const enabled = (process.env.NODE_DEBUG ?? "").toUpperCase().split(",").some(matches);
  const log = (...values: unknown[]): void => {
    if (enabled) process.stderr.write(`${name} ${process.pid}: ${format(...values)}\n`);
  };
  return Object.assign(log, { enabled });
}

function enumerableKeys(object: object): PropertyKey[] {
  return Reflect.ownKeys(object).filter((key) => Object.prototype.propertyIsEnumerable.call(object, key));
}

/** What an object holds apart from its enumerable properties. */
function contents(object: object, kind: string): unknown[] {
  if (kind === "Date" || WRAPPERS.includes(kind)) return [object.valueOf()];
  if (kind.endsWith("ArrayBuffer")) return [new Uint8Array(object as ArrayBuffer)];
  const pick = (...keys: string[]): unknown[] => keys.map((key) => (object as Indexed)[key]);
  switch (kind) {
    case "Array":
      return pick("length");
    case "RegExp":
      return pick("source", "flags", "lastIndex");
    case "Error":
      return pick("name", "message", "cause", "errors");
    case "DataView": {
      const { buffer, byteOffset, byteLength } = object as DataView;
      return [new Uint8Array(buffer, byteOffset, byteLength)];
    }
    default:
      return [];
  }
}

/** `open` holds the pairs that are being compared already, which count as equal. */
function areEqual(left: unknown, right: unknown, open: [object, object][]): boolean {
  if (Object.is(left, right)) return true;
  if (typeof left !== "object" || typeof right !== "object" || left === null || right === null) return false;
  const kind = kindOf(left) ?? "";
  const isComparable = Object.getPrototypeOf(left) === Object.getPrototypeOf(right) && !/^(Weak|Promise)/.test(kind);
  if (!isComparable || (kind !== kindOf(right) && !types.isProxy(left) && !types.isProxy(right))) return false;
  if (open.some((pair) => pair[0] === left && pair[1] === right)) return true;
  const equal = (first: unknown, second: unknown): boolean => areEqual(first, second, open);
  const [keys, others] = [enumerableKeys(left), contents(right, kind)];
  const hasEqual = (key: PropertyKey): boolean =>
    Object.prototype.propertyIsEnumerable.call(right, key) && equal((left as Indexed)[key], (right as Indexed)[key]);
  open.push([left, right]);
  const result =
    keys.length === enumerableKeys(right).length &&
    contents(left, kind).every((value, index) => equal(value, others[index])) &&
    keys.every(hasEqual) &&
    ((kind !== "Map" && kind !== "Set") || haveEqualEntries(left as Map<unknown, unknown>, right as Map<unknown, unknown>, equal));
  open.pop();
  return result;
}

/** For two Maps or two Sets, in any order. */
function haveEqualEntries(left: Map<unknown, unknown>, right: Map<unknown, unknown>, equal: (first: unknown, second: unknown) => boolean): boolean {
  const unmatched = new Map(right.entries());
  const take = ([key, value]: [unknown, unknown]): boolean => {
    if (unmatched.has(key) && equal(value, unmatched.get(key))) return unmatched.delete(key);
    const match = unmatched.entries().find((other) => equal(key, other[0]) && equal(value, other[1]));
    return match !== undefined && unmatched.delete(match[0]);
  };
  return left.size === right.size && left.entries().every(take);
}

export = {
  callbackify,
  debuglog,
  deprecate,
  format,
  formatWithOptions,
  inherits,
  inspect,
  isDeepStrictEqual: (left: unknown, right: unknown): boolean => areEqual(left, right, []),
  promisify,
  stripVTControlCharacters,
  toUSVString: (text: unknown): string => `${text}`.toWellFormed(),
  TextDecoder,
  TextEncoder,
  types,
};
