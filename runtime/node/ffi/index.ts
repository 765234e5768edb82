// `node:ffi`: shared libraries, callbacks and native memory.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import native = require("node:native/ffi");
import signatures = require("node:internal/ffi/signatures");
import validate = require("node:internal/validate");

const { isRecord, text, wrongType, wrongValue } = signatures;

interface Bound {
  signature: string;
  call: AnyFunction;
}

function table<Value>(entries: Iterable<readonly [string, Value]>): Record<string, Value> {
  return Object.setPrototypeOf(Object.fromEntries(entries), null);
}

class DynamicLibrary {
  #handle: bigint | undefined;
  #symbols = new Map<string, bigint>();
  #functions = new Map<string, Bound>();
  /** The id of each callback, by its address. */
  #callbacks = new Map<bigint, number>();

  constructor(path: string | null) {
    this.#handle = signatures.open(path);
    Object.defineProperties(this, { path: { get: () => path ?? "", enumerable: true }, symbols: { get: () => this.getSymbols(), enumerable: true } });
  }

  #open(): bigint {
    if (this.#handle === undefined) throw errors.coded(new Error("Library is closed"), "ERR_FFI_LIBRARY_CLOSED");
    return this.#handle;
  }

  /** It records nothing, so that a list with one faulty definition has no effect. */
  #prepare(name: string, definition: Settings): Bound {
    const kinds = signatures.kindsOf(name, definition);
    const [known, signature] = [this.#functions.get(name), kinds.join()];
    if (known) return known.signature === signature ? known : wrongValue(`Function ${name} was already requested with a different signature`);
    const pointer = native.find(this.#open(), name);
    return { signature, call: Object.assign(signatures.bind(name, pointer, kinds), { pointer }) };
  }

  #record(name: string, bound: Bound): AnyFunction {
    this.getSymbol(name);
    this.#functions.set(name, bound);
    return bound.call;
  }

  #callbackAt(pointer: unknown): number {
    this.#open();
    if (typeof pointer !== "bigint") wrongType("The first argument must be a bigint");
    const address = pointer as bigint;
    if (BigInt.asUintN(64, address) !== address) wrongValue("The first argument must be a non-negative bigint");
    return this.#callbacks.get(address) ?? wrongValue("Callback not found");
  }

  get functions(): Record<string, AnyFunction> {
    return this.getFunctions();
  }

  close(): void {
    if (this.#handle === undefined) return;
    for (const { call } of this.#functions.values()) native.revoke(call);
    for (const id of this.#callbacks.values()) native.unregister(id);
    native.close(this.#handle);
    this.#handle = undefined;
    for (const known of [this.#symbols, this.#functions, this.#callbacks]) known.clear();
  }

  getFunction(given: unknown, signature: unknown): AnyFunction {
    const name = text(given, "Function name");
    if (!isRecord(signature)) return wrongType("Function signature must be an object");
    return this.#record(name, this.#prepare(name, signature));
  }

  getFunctions(definitions?: unknown): Record<string, AnyFunction> {
    this.#open();
    if (definitions === undefined) return table(Array.from(this.#functions, ([name, { call }]) => [name, call]));
    if (!isRecord(definitions)) return wrongType("Functions signatures must be an object");
    const prepared = Object.entries(definitions).map(([name, signature]): [string, Bound] => [
      text(name, "Function name"),
      isRecord(signature) ? this.#prepare(name, signature) : wrongType(`Signature of function ${name} must be an object`),
    ]);
    return table(prepared.map(([name, bound]) => [name, this.#record(name, bound)]));
  }

  getSymbol(given: unknown): bigint {
    const name = text(given, "Symbol name");
    const address = this.#symbols.get(name) ?? native.find(this.#open(), name);
    this.#symbols.set(name, address);
    return address;
  }

  getSymbols(): Record<string, bigint> {
    this.#open();
    return table(this.#symbols);
  }

  registerCallback(first: unknown, second?: unknown): bigint {
    this.#open();
    const [signature, callback] = typeof first === "function" ? [{}, first] : [first, second];
    if (!isRecord(signature)) return wrongType("First argument must be a function or a signature object");
    if (typeof callback !== "function") return wrongType("Second argument must be a function");
    const [id, pointer] = native.register(signatures.kindsOf("<callback>", signature).join(), callback as AnyFunction, true);
    this.#callbacks.set(pointer, id);
    return pointer;
  }

  unregisterCallback(pointer: bigint): void {
    native.unregister(this.#callbackAt(pointer));
    this.#callbacks.delete(pointer);
  }

  refCallback(pointer: bigint): void {
    if (!native.setStrong(this.#callbackAt(pointer), true)) wrongValue("Callback not found");
  }

  unrefCallback(pointer: bigint): void {
    if (!native.setStrong(this.#callbackAt(pointer), false)) wrongValue("Callback not found");
  }
}

const { prototype } = DynamicLibrary;
for (const name of Object.getOwnPropertyNames(prototype)) Object.defineProperty(prototype, name, { enumerable: name !== "constructor" });
Object.assign(prototype, { [Symbol.dispose]: prototype.close });

function dlopen(path: string | null, definitions: unknown): object {
  const lib = new DynamicLibrary(path);
  try {
    const functions = definitions === undefined ? Object.freeze(table([])) : lib.getFunctions(definitions);
    return {
      lib,
      functions,
      [Symbol.dispose](): void {
        lib.close();
      },
    };
  } catch (error) {
    lib.close();
    throw error;
  }
}

function dlclose(handle: DynamicLibrary): void {
  handle.close();
}

function dlsym(handle: DynamicLibrary, symbol: string): bigint {
  return handle.getSymbol(symbol);
}

function exportBytes(bytes: { byteLength: number }, pointer: bigint, length: number): void {
  if (validate.integer(length, "len", 0) < bytes.byteLength) validate.outOfRange("len", `>= ${bytes.byteLength}`, length);
  native.copyOut(bytes, pointer);
}

function exportArrayBuffer(source: ArrayBuffer, pointer: bigint, length: number): void {
  if (binding.kindOf(source) !== "ArrayBuffer") binding.throwWrongType("arrayBuffer", "an instance of ArrayBuffer", source);
  exportBytes(source, pointer, length);
}

function exportArrayBufferView(source: ArrayBufferView, pointer: bigint, length: number): void {
  if (!ArrayBuffer.isView(source)) binding.throwWrongType("arrayBufferView", "an instance of ArrayBufferView", source);
  exportBytes(source, pointer, length);
}

function exportBuffer(source: Buffer, pointer: bigint, length: number): void {
  if (!(source instanceof Buffer)) binding.throwWrongType("buffer", "an instance of Buffer", source);
  exportBytes(source, pointer, length);
}

function exportString(source: string, pointer: bigint, length: number, encoding = "utf8"): void {
  const bytes = Buffer.from(validate.string(source, "string"), validate.string(encoding, "encoding"));
  const isWide = ["ucs2", "utf16le"].includes(encoding.toLowerCase().replace("-", ""));
  exportBytes(Buffer.concat([bytes, Buffer.alloc(isWide ? 2 : 1)]), pointer, length);
}

const NUMBERS = ["Int8", "Uint8", "Int16", "Uint16", "Int32", "Uint32", "Int64", "Uint64", "Float32", "Float64"];
const fromMemory = (names: string[]): object => Object.fromEntries(names.map((name) => [name, native.memory[name]]));
const TYPES = "void pointer buffer array_buffer function bool char string float double int_8 uint_8 int_16 uint_16 int_32 uint_32 int_64 uint_64 float_32 float_64";
const types = Object.freeze(table(TYPES.split(" ").map((name) => [name.toUpperCase(), name.replace("_", "")])));

process.emitWarning("FFI is an experimental feature and might change at any time", "ExperimentalWarning");

export = {
  DynamicLibrary, dlopen, dlclose, dlsym, exportArrayBuffer, exportArrayBufferView, exportString, exportBuffer,
  ...fromMemory([...NUMBERS.map((name) => `get${name}`), "getRawPointer", ...NUMBERS.map((name) => `set${name}`)]),
  suffix: "so",
  ...fromMemory(["toString", "toArrayBuffer", "toBuffer"]),
  types,
};
