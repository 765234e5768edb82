// What the parts of `node:crypto` share: bytes in and out, and secret keys.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import validate = require("node:internal/validate");
import hashes = require("node:native/hashes");

const BYTES = "ArrayBuffer, Buffer, TypedArray, or DataView";

abstract class KeyObject {
  abstract readonly type: string;

  static from(key: unknown): KeyObject {
    return (key as { [MATERIAL]?: KeyObject } | undefined)?.[MATERIAL] ?? binding.throwWrongType("key", "an instance of CryptoKey", key);
  }

  abstract export(options?: object): unknown;

  equals(other: KeyObject): boolean {
    if (!(other instanceof KeyObject)) binding.throwWrongType("otherKeyObject", "an instance of KeyObject", other);
    const [own, theirs] = [this, other].map((key) => JSON.stringify(key.export({ format: "jwk" })));
    return this.type === other.type && hashes.equal(own, theirs);
  }
}
Object.defineProperty(KeyObject.prototype, Symbol.toStringTag, { value: "KeyObject", configurable: true });

/** The key that a `CryptoKey` holds. */
const MATERIAL: unique symbol = Symbol("material");

class SecretKeyObject extends KeyObject {
  readonly #bytes: Buffer;

  constructor(bytes: Buffer) {
    super();
    this.#bytes = Buffer.from(new Uint8Array(bytes).buffer);
  }

  get type(): string {
    return "secret";
  }

  get symmetricKeySize(): number {
    return this.#bytes.length;
  }

  export(options?: { format?: string }): unknown {
    const format = validate.oneOf(options?.format, "options.format", [undefined, "buffer", "jwk"]);
    return format === "jwk" ? { kty: "oct", k: this.#bytes.toString("base64url") } : Buffer.from(new Uint8Array(this.#bytes).buffer);
  }
}

function isBytes(data: unknown): data is ArrayBufferView | ArrayBuffer {
  return ArrayBuffer.isView(data) || binding.kindOf(data)?.endsWith("ArrayBuffer") === true;
}

/** A view of the same memory, unless it is text. */
function toBuffer(data: unknown, name: string, encoding?: string): Buffer {
  if (typeof data === "string") return Buffer.from(data, encoding === "buffer" ? undefined : encoding);
  if (!isBytes(data)) binding.throwWrongType(name, `of type string or an instance of ${BYTES}`, data);
  return ArrayBuffer.isView(data) ? Buffer.from(data.buffer, data.byteOffset, data.byteLength) : Buffer.from(data);
}

/** What `update` takes, as a native module reads it. */
function toData(data: unknown, encoding?: string): CryptoData {
  if (typeof data === "string") return encoding === undefined || encoding === "utf8" || !Buffer.isEncoding(encoding) ? data : Buffer.from(data, encoding);
  return ArrayBuffer.isView(data) ? data : binding.throwWrongType("data", "of type string or an instance of Buffer, TypedArray, or DataView", data);
}

function toSecret(given: unknown, encoding?: string): Buffer {
  const key = (given as { [MATERIAL]?: KeyObject } | undefined)?.[MATERIAL] ?? given;
  if (key instanceof KeyObject) return key.type === "secret" ? (key.export() as Buffer) : wrongKeyType(key.type, "secret");
  if (typeof key === "string" || isBytes(key)) return toBuffer(key, "key", encoding);
  return binding.throwWrongType("key", "of type string or an instance of ArrayBuffer, Buffer, TypedArray, DataView, KeyObject, or CryptoKey", key);
}

function wrongKeyType(actual: string, expected: string): never {
  throw errors.coded(new TypeError(`Invalid key object type ${actual}, expected ${expected}.`), "ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE");
}

function encode(bytes: Buffer, encoding?: string): Buffer | string {
  return encoding && Buffer.isEncoding(encoding) ? bytes.toString(encoding) : bytes;
}

/**
 * Makes a class a `Transform` or a `Writable`, if the program has streams.
 * Few programs use it as one, so the stream is set up when its state is first read.
 */
function streamClass<Class extends abstract new (...operands: never[]) => object>(Made: Class, parent: "Transform" | "Writable"): Class {
  const Parent = require("node:stream?stream,Stream,pipe,.end(),.end(")[parent];
  if (Parent === undefined) return Made;
  Object.setPrototypeOf(Made.prototype, Parent.prototype);
  for (const name of ["_readableState", "_writableState", "_events"]) {
    const own = (value: unknown): PropertyDescriptor => ({ value, writable: true, enumerable: true, configurable: true });
    function get(this: Record<string, unknown>): unknown {
      Object.defineProperties(this, { _readableState: own(undefined), _writableState: own(undefined), _events: own(undefined) });
      Parent.call(this);
      return this[name];
    }
    Object.defineProperty(Made.prototype, name, { get, configurable: true });
  }
  return Made;
}

export = { BYTES, KeyObject, MATERIAL, SecretKeyObject, encode, isBytes, streamClass, toBuffer, toData, toSecret, wrongKeyType };
