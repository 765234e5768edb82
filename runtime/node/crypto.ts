// `node:crypto`: hashes, HMAC and random numbers.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import native = require("node:internal/crypto");

type Data = string | ArrayBufferView | ArrayBuffer;

function bytesOf(data: Data, encoding?: string): Buffer {
  if (typeof data === "string") return Buffer.from(data, encoding);
  if (ArrayBuffer.isView(data)) return Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  if (data instanceof ArrayBuffer) return Buffer.from(data);
  return binding.throwWrongType("data", "of type string or an instance of Buffer, TypedArray, or DataView", data);
}

const encode = (bytes: Buffer, encoding?: string): Buffer | string => (encoding === undefined || encoding === "buffer" ? bytes : bytes.toString(encoding));

class Hash {
  #state: object | undefined;

  constructor(algorithm: string | Hash) {
    if (algorithm instanceof Hash) this.#state = native.copy(algorithm.#open());
    else if (typeof algorithm === "string") this.#state = native.start(algorithm.toLowerCase().replace(/^sha-/, "sha"));
    else binding.throwWrongType("algorithm", "of type string", algorithm);
    if (this.#state === undefined) throw new Error("Digest method not supported");
  }

  static blockSize(hash: Hash): number {
    return native.blockSize(hash.#open());
  }

  #open(): object {
    if (this.#state === undefined) throw errors.coded(new Error("Digest already called"), "ERR_CRYPTO_HASH_FINALIZED");
    return this.#state;
  }

  update(data: Data, encoding?: string): this {
    native.update(this.#open(), bytesOf(data, encoding));
    return this;
  }

  copy(): Hash {
    return new Hash(this);
  }

  digest(encoding?: string): Buffer | string {
    const bytes = native.finish(this.#open());
    this.#state = undefined;
    return encode(bytes, encoding);
  }
}

/** RFC 2104. */
class Hmac {
  #inner: Hash;
  #outer: Hash;

  constructor(algorithm: string, key: Data) {
    [this.#inner, this.#outer] = [new Hash(algorithm), new Hash(algorithm)];
    const block = Buffer.alloc(Hash.blockSize(this.#inner));
    const secret = bytesOf(key);
    block.set(secret.length > block.length ? (new Hash(algorithm).update(secret).digest() as Buffer) : secret);
    this.#inner.update(block.map((byte) => byte ^ 0x36));
    this.#outer.update(block.map((byte) => byte ^ 0x5c));
  }

  update(data: Data, encoding?: string): this {
    this.#inner.update(data, encoding);
    return this;
  }

  digest(encoding?: string): Buffer | string {
    return this.#outer.update(this.#inner.digest()).digest(encoding);
  }
}

function randomFillSync<Target extends ArrayBufferView | ArrayBuffer>(target: Target, offset: number = 0, size?: number): Target {
  const unit = (target as { BYTES_PER_ELEMENT?: number }).BYTES_PER_ELEMENT ?? 1;
  native.randomize(bytesOf(target).subarray(offset * unit, size === undefined ? undefined : (offset + size) * unit));
  return target;
}

function randomBytes(size: number, callback?: (error: null, bytes: Buffer) => void): Buffer | undefined {
  const bytes = randomFillSync(Buffer.alloc(size));
  if (callback === undefined) return bytes;
  setImmediate(() => callback(null, bytes));
  return undefined;
}

function randomInt(first: number, second?: number): number {
  const [least, bound] = second === undefined ? [0, first] : [first, second];
  const range = bound - least;
  if (!Number.isSafeInteger(least) || !Number.isSafeInteger(bound) || range <= 0 || range >= 2 ** 48) {
    throw errors.coded(new RangeError(`The value of "max" is out of range. Received ${bound}`), "ERR_OUT_OF_RANGE");
  }
  // The last, partial run of the range would make small results likelier.
  for (;;) {
    const drawn = randomFillSync(Buffer.alloc(6)).readUIntBE(0, 6);
    if (drawn < 2 ** 48 - (2 ** 48 % range)) return least + (drawn % range);
  }
}

function randomUUID(): string {
  const bytes = randomFillSync(Buffer.alloc(16));
  bytes[6] = 0x40 | (bytes[6] & 0x0f);
  bytes[8] = 0x80 | (bytes[8] & 0x3f);
  return [0, 4, 6, 8, 10].map((start, index, all) => bytes.toString("hex", start, all[index + 1])).join("-");
}

function timingSafeEqual(left: Data, right: Data): boolean {
  const [first, second] = [bytesOf(left), bytesOf(right)];
  if (first.length === second.length) return native.equal(first, second);
  throw errors.coded(new RangeError("Input buffers must have the same byte length"), "ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH");
}

const getRandomValues = <Target extends ArrayBufferView>(target: Target): Target => randomFillSync(target);

export = {
  Hash,
  Hmac,
  createHash: (algorithm: string): Hash => new Hash(algorithm),
  createHmac: (algorithm: string, key: Data): Hmac => new Hmac(algorithm, key),
  getHashes: native.algorithms,
  getRandomValues,
  hash: (algorithm: string, data: Data, encoding: string = "hex"): Buffer | string => new Hash(algorithm).update(data).digest(encoding),
  randomBytes,
  randomFillSync,
  randomInt,
  randomUUID,
  timingSafeEqual,
  webcrypto: { getRandomValues, randomUUID },
};
