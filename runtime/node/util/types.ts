// `node:util/types`.

import binding = require("node:internal/binding");

const { kindOf } = binding;
const WRAPPERS = ["number", "string", "boolean", "bigint", "symbol"];
const typedArrayName = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Int8Array.prototype), Symbol.toStringTag)?.get;

function isKind(...kinds: string[]): (value: unknown) => boolean {
  return (value) => kinds.includes(kindOf(value) ?? "");
}

function isFunctionKind(word: string): (value: unknown) => boolean {
  return (value) => typeof value === "function" && Object.prototype.toString.call(value).includes(word);
}

function hasTag(tag: string): (value: unknown) => boolean {
  return (value) => Object.prototype.toString.call(value) === `[object ${tag}]`;
}

const types: Record<string, (value: unknown) => boolean> = {
  isAnyArrayBuffer: isKind("ArrayBuffer", "SharedArrayBuffer"),
  isArgumentsObject: isKind("Arguments"),
  isArrayBufferView: isKind("TypedArray", "DataView"),
  isAsyncFunction: isFunctionKind("Async"),
  isBigIntObject: isKind("bigint"),
  isBooleanObject: isKind("boolean"),
  isBoxedPrimitive: isKind(...WRAPPERS),
  isCryptoKey: hasTag("CryptoKey"),
  isExternal: () => false,
  isGeneratorFunction: isFunctionKind("Generator"),
  isGeneratorObject: isKind("Generator", "AsyncGenerator"),
  isKeyObject: hasTag("KeyObject"),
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

export = types;
