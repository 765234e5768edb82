// What asymmetric keys do: sign, verify, encrypt, and agree on a secret.

import common = require("node:internal/crypto/common");
import constants = require("node:internal/crypto/constants");
import keys = require("node:internal/crypto/keys");
import errors = require("node:internal/errors");
import validate = require("node:internal/validate");
import hashes = require("node:native/hashes");
import native = require("node:native/keys");

type Options = { padding?: number; saltLength?: number; dsaEncoding?: string; oaepHash?: string; oaepLabel?: unknown; encoding?: string };
type Operands = [key: Opaque, algorithm: string, digest: CryptoData, choice: number | boolean | undefined];
type Callback<Result> = (error: Error | null, result: Result) => void;

/** The operands of `sign`, which are also the first of `verify`. `digest` gives the message itself if it has no algorithm. */
function operands(given: unknown, signs: boolean, named: string | null | undefined, digest: (algorithm?: string) => CryptoData): Operands {
  const [key, kind] = keys.read(given, signs);
  const { padding, saltLength = constants.RSA_PSS_SALTLEN_AUTO, dsaEncoding = "der" } = given as Options;
  if (kind === "ed25519" && named) throw errors.coded(new Error("Unsupported crypto operation"), "ERR_CRYPTO_UNSUPPORTED_OPERATION");
  if (kind === "ed25519") return [key, "", digest(), undefined];
  const salt = padding === constants.RSA_PKCS1_PSS_PADDING ? validate.integer(saltLength, "options.saltLength", -2) : undefined;
  const isDer = validate.oneOf(dsaEncoding, "options.dsaEncoding", ["der", "ieee-p1363"]) === "der";
  return [key, named ?? "sha256", digest(named ?? "sha256"), kind === "rsa" ? salt : isDer];
}

function digester(data: unknown): (algorithm?: string) => CryptoData {
  const bytes = common.toBuffer(data, "data");
  return (algorithm) => (algorithm === undefined ? bytes : hashes.digest(algorithm, bytes));
}

function sign(algorithm: string | null, data: unknown, key: unknown, callback?: Callback<Buffer>): Buffer | void {
  const given = operands(key, true, algorithm, digester(data));
  return callback ? native.sign(...given, callback) : native.sign(...given);
}

function verify(algorithm: string | null, data: unknown, key: unknown, signature: unknown, callback?: Callback<boolean>): boolean | void {
  const [given, bytes] = [operands(key, false, algorithm, digester(data)), common.toBuffer(signature, "signature")];
  return callback ? native.verify(...given, bytes, callback) : native.verify(...given, bytes);
}

const OPERANDS = Symbol("operands");

class Signing {
  readonly #algorithm: string;
  readonly #state: Opaque;

  constructor(algorithm: string) {
    this.#algorithm = validate.string(algorithm, "algorithm");
    try {
      this.#state = hashes.start(algorithm);
    } catch {
      throw errors.coded(new TypeError("Invalid digest"), "ERR_CRYPTO_INVALID_DIGEST");
    }
  }

  update(data: unknown, encoding?: string): this {
    hashes.update(this.#state, common.toData(data, encoding));
    return this;
  }

  _write(chunk: Buffer, _encoding: string, done: () => void): void {
    this.update(chunk);
    done();
  }

  [OPERANDS](key: unknown, signs: boolean): Operands {
    return operands(key, signs, this.#algorithm, () => hashes.finish(this.#state));
  }
}
common.streamClass(Signing, "Writable");

class Sign extends Signing {
  sign(key: unknown, encoding?: string): Buffer | string {
    if (!key) throw errors.coded(new Error("No key provided to sign"), "ERR_CRYPTO_SIGN_KEY_REQUIRED");
    return common.encode(native.sign(...this[OPERANDS](key, true)), encoding);
  }
}

class Verify extends Signing {
  verify(key: unknown, signature: unknown, encoding?: string): boolean {
    return native.verify(...this[OPERANDS](key, false), common.toBuffer(signature, "signature", encoding));
  }
}

function rsa(call: string): (key: unknown, data: unknown) => Buffer {
  // Decrypting with PKCS #1 padding would tell an attacker, by its errors, what a message holds.
  const { RSA_PKCS1_OAEP_PADDING: OAEP, RSA_PKCS1_PADDING: PKCS1 } = constants;
  const paddings = call === "privateDecrypt" ? [OAEP] : call === "publicEncrypt" ? [OAEP, PKCS1] : [PKCS1];
  return (key, data) => {
    const [[handle], { padding = paddings[0], oaepHash = "sha1", oaepLabel, encoding }] = [keys.read(key, call.startsWith("private")), key as Options];
    return native.crypt(handle, call, common.toBuffer(data, "buffer", encoding), validate.oneOf(padding, "key.padding", paddings) === OAEP ? oaepHash : undefined, oaepLabel);
  };
}

function formatPoint(point: Buffer, format = "uncompressed"): Buffer {
  const parity = point[point.length - 1] & 1;
  if (format === "compressed") return Buffer.concat([Buffer.from([2 + parity]), point.subarray(1, (point.length + 1) / 2)]);
  if (format === "uncompressed") return point;
  throw errors.coded(new TypeError(`Invalid ECDH format: ${format}`), "ERR_CRYPTO_ECDH_INVALID_FORMAT");
}

class ECDH {
  readonly #curve: string;
  #key: Opaque | undefined;

  constructor(curve: string) {
    this.#curve = validate.string(curve, "curve");
    if (!keys.getCurves().includes(curve)) throw errors.coded(new TypeError("Invalid EC curve name"), "ERR_CRYPTO_INVALID_CURVE");
  }

  static convertKey(key: unknown, curve: string, inputEncoding?: string, outputEncoding?: string, format?: string): Buffer | string {
    return common.encode(formatPoint(native.numbers(native.fromNumbers(curve, common.toBuffer(key, "key", inputEncoding))[0])[0], format), outputEncoding);
  }

  #own(): Opaque {
    if (this.#key === undefined) throw errors.coded(new Error("Failed to get ECDH public key"), "ERR_CRYPTO_OPERATION_FAILED");
    return this.#key;
  }

  generateKeys(encoding?: string, format?: string): Buffer | string {
    [this.#key] = native.generate(this.#curve, 0, 0);
    return this.getPublicKey(encoding, format);
  }

  getPublicKey(encoding?: string, format?: string): Buffer | string {
    return common.encode(formatPoint(native.numbers(this.#own())[0], format), encoding);
  }

  getPrivateKey(encoding?: string): Buffer | string {
    return common.encode(native.numbers(this.#own())[1], encoding);
  }

  setPrivateKey(secret: unknown, encoding?: string): this {
    [this.#key] = native.fromNumbers(this.#curve, undefined, common.toBuffer(secret, "key", encoding));
    return this;
  }

  computeSecret(point: unknown, inputEncoding?: string, outputEncoding?: string): Buffer | string {
    const bytes = common.toBuffer(point, "key", inputEncoding);
    let other: Opaque;
    try {
      [other] = native.fromNumbers(this.#curve, bytes);
    } catch {
      throw errors.coded(new Error("Public key is not valid for specified curve"), "ERR_CRYPTO_ECDH_INVALID_PUBLIC_KEY");
    }
    return common.encode(native.agree(this.#own(), other), outputEncoding);
  }
}

export = {
  ECDH,
  Sign,
  Verify,
  createECDH: (curve: string): ECDH => new ECDH(curve),
  createSign: (algorithm: string): Sign => new Sign(algorithm),
  createVerify: (algorithm: string): Verify => new Verify(algorithm),
  diffieHellman: (options: { privateKey: unknown; publicKey: unknown }): Buffer => native.agree(keys.read(options.privateKey, true)[0], keys.read(options.publicKey, false)[0]),
  privateDecrypt: rsa("privateDecrypt"),
  privateEncrypt: rsa("privateEncrypt"),
  publicDecrypt: rsa("publicDecrypt"),
  publicEncrypt: rsa("publicEncrypt"),
  sign,
  verify,
};
