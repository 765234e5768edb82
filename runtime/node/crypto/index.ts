// `node:crypto`: hashes and random numbers. The rest loads on first use.

import binding = require("node:internal/binding");
import common = require("node:internal/crypto/common");
import random = require("node:internal/crypto/random");
import errors = require("node:internal/errors");
import exporting = require("node:internal/exporting");
import validate = require("node:internal/validate");
import hashes = require("node:native/hashes");

type Done = (error?: unknown, chunk?: Buffer) => void;

class Hash {
  readonly #state: Opaque;
  readonly #length: number | undefined;
  #result: Buffer | undefined;

  constructor(algorithm: string | Hash, options?: { outputLength?: number }) {
    this.#state = algorithm instanceof Hash ? hashes.copy(algorithm.#open()) : hashes.start(validate.string(algorithm, "algorithm"));
    this.#length = options?.outputLength === undefined ? undefined : validate.integer(options.outputLength, "options.outputLength", 0, 2 ** 32 - 1);
  }

  #open(): Opaque {
    if (this.#result) throw errors.coded(new Error("Digest already called"), "ERR_CRYPTO_HASH_FINALIZED");
    return this.#state;
  }

  update(data: unknown, encoding?: string): this {
    hashes.update(this.#open(), common.toData(data, encoding));
    return this;
  }

  digest(encoding?: string): Buffer | string {
    return common.encode((this.#result = hashes.finish(this.#open(), this.#length)), encoding);
  }

  copy(options?: object): Hash {
    return new Hash(this, options);
  }

  _transform(chunk: Buffer, _encoding: string, done: Done): void {
    this.update(chunk);
    done();
  }

  /** `digest` still works after a stream has ended. */
  _flush(done: Done): void {
    done(null, hashes.finish(this.#state, this.#length));
  }
}

class Hmac {
  #state: Opaque | undefined;

  constructor(algorithm: string, key: unknown, options?: { encoding?: string }) {
    this.#state = hashes.startMac(validate.string(algorithm, "hmac"), common.toSecret(key, options?.encoding));
  }

  update(data: unknown, encoding?: string): this {
    if (this.#state === undefined) throw errors.coded(new Error("Digest already called"), "ERR_CRYPTO_HASH_FINALIZED");
    hashes.update(this.#state, common.toData(data, encoding));
    return this;
  }

  digest(encoding?: string): Buffer | string {
    const result = this.#state ? hashes.finish(this.#state) : Buffer.alloc(0);
    this.#state = undefined;
    return common.encode(result, encoding);
  }

  _transform(chunk: Buffer, _encoding: string, done: Done): void {
    this.update(chunk);
    done();
  }

  _flush(done: Done): void {
    done(null, this.#state && hashes.finish(this.#state));
  }
}

function hash(algorithm: string, data: unknown, given: string | { outputEncoding?: string; outputLength?: number } = "hex"): Buffer | string {
  if (typeof given === "string") return common.encode(hashes.digest(validate.string(algorithm, "algorithm"), common.toData(data)), given);
  return new Hash(algorithm, given).update(data).digest(given.outputEncoding ?? "hex");
}

function timingSafeEqual(left: unknown, right: unknown): boolean {
  if (!common.isBytes(left)) binding.throwWrongType("buf1", `an instance of ${common.BYTES}`, left);
  if (!common.isBytes(right)) binding.throwWrongType("buf2", `an instance of ${common.BYTES}`, right);
  if (left.byteLength !== right.byteLength) {
    throw errors.coded(new RangeError("Input buffers must have the same byte length"), "ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH");
  }
  return hashes.equal(left, right);
}

function generateKeySync(type: string, options: { length: number }): object {
  const length = validate.integer(validate.object(options, "options").length, "options.length", 8, 2 ** 31 - 1);
  if (validate.oneOf(type, "type", ["hmac", "aes"]) === "aes") validate.oneOf(length, "options.length", [128, 192, 256]);
  return new common.SecretKeyObject(hashes.random(length >> 3));
}

const crypto = {
  ...random,
  pseudoRandomBytes: random.randomBytes,
  Hash: common.streamClass(Hash, "Transform"),
  Hmac: common.streamClass(Hmac, "Transform"),
  KeyObject: common.KeyObject,
  createHash: (algorithm: string, options?: object): Hash => new Hash(algorithm, options),
  createHmac: (algorithm: string, key: unknown, options?: object): Hmac => new Hmac(algorithm, key, options),
  createSecretKey: (key: unknown, encoding?: string): object => new common.SecretKeyObject(common.toBuffer(key, "key", encoding)),
  generateKey(type: string, options: { length: number }, callback: (error: null, key: object) => void): void {
    process.nextTick(validate.func(callback, "callback"), null, generateKeySync(type, options));
  },
  generateKeySync,
  getFips: (): number => 0,
  getHashes: (): string[] => hashes.algorithms().flatMap((name) => (/^(?:blake|shake)/.test(name) ? [name] : [name, `RSA-${name.toUpperCase().replace("512-", "512/")}`])).sort(),
  hash,
  timingSafeEqual,
};
exporting.lazy(crypto, "constants", () => ({ constants: require("node:internal/crypto/constants") }));
exporting.lazy(crypto, "webcrypto subtle getRandomValues", () => require("node:internal/crypto/web"));
exporting.lazy(crypto, "pbkdf2 pbkdf2Sync scrypt scryptSync hkdf hkdfSync", () => require("node:internal/crypto/derivation?pbkdf2,scrypt,hkdf"));
exporting.lazy(crypto, "Cipheriv Decipheriv createCipheriv createDecipheriv getCiphers getCipherInfo", () => require("node:internal/crypto/ciphers?ipheriv,getCipher"));
exporting.lazy(crypto, "createPrivateKey createPublicKey generateKeyPair generateKeyPairSync getCurves", () =>
  require("node:internal/crypto/keys?createPrivateKey,createPublicKey,generateKeyPair,getCurves"),
);
exporting.lazy(crypto, "Sign Verify createSign createVerify sign verify ECDH createECDH diffieHellman publicEncrypt publicDecrypt privateEncrypt privateDecrypt", () =>
  require("node:internal/crypto/signatures?createSign,createVerify,.sign(, sign(,=sign(,(sign,verify,rivateKey,ublicKey,KeyPair,ECDH,diffieHellman,Encrypt,Decrypt"),
);

export = crypto;
