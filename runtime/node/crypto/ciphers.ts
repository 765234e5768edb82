// `Cipheriv` and `Decipheriv`: AES in six modes, and ChaCha20-Poly1305.

import common = require("node:internal/crypto/common");
import errors = require("node:internal/errors");
import validate = require("node:internal/validate");
import native = require("node:native/ciphers");
import hashes = require("node:native/hashes");
import decoders = require("node:string_decoder");

type Done = (error?: unknown, chunk?: unknown) => void;
type Options = { authTagLength?: number; encoding?: string };

interface Info {
  mode: string;
  name: string;
  blockSize: number;
  ivLength: number;
  keyLength: number;
}

const CIPHERS = new Map<string, Info>([["chacha20-poly1305", { mode: "stream", name: "chacha20-poly1305", blockSize: 1, ivLength: 12, keyLength: 32 }]]);
for (const bits of [128, 192, 256]) {
  for (const [mode, ivLength] of Object.entries({ cbc: 16, cfb: 16, ctr: 16, ecb: 0, gcm: 12, ofb: 16 })) {
    const info = { mode, name: `aes-${bits}-${mode}`, blockSize: mode === "cbc" || mode === "ecb" ? 16 : 1, ivLength, keyLength: bits / 8 };
    CIPHERS.set(info.name, info);
    if (mode === "cbc") CIPHERS.set(`aes${bits}`, info);
  }
}

function wrongState(operation: string): Error {
  return errors.coded(new Error(`Invalid state for operation ${operation}`), "ERR_CRYPTO_INVALID_STATE");
}

function wrongTag(length: number): Error {
  return errors.coded(new TypeError(`Invalid authentication tag length: ${length}`), "ERR_CRYPTO_INVALID_AUTH_TAG");
}

class Cipher {
  readonly #state: Opaque;
  readonly #encrypts: boolean;
  /** Zero for a cipher that does not authenticate. */
  readonly #tagLength: number;
  #stage: "fresh" | "begun" | "finished" = "fresh";
  #isPadded = true;
  #tag: Buffer | undefined;
  #decoder: TextSplicer | undefined;

  constructor(encrypts: boolean, name: string, key: unknown, iv: unknown, options?: Options) {
    const info = CIPHERS.get(validate.string(name, "cipher").toLowerCase());
    const [secret, nonce] = [common.toSecret(key, options?.encoding), common.toBuffer(iv === null ? "" : iv, "iv")];
    if (info === undefined) throw errors.coded(new Error("Unknown cipher"), "ERR_CRYPTO_UNKNOWN_CIPHER");
    if (info.mode === "gcm" ? nonce.length === 0 : nonce.length !== info.ivLength) throw errors.coded(new TypeError("Invalid initialization vector"), "ERR_CRYPTO_INVALID_IV");
    if (secret.length !== info.keyLength) throw errors.coded(new RangeError("Invalid key length"), "ERR_CRYPTO_INVALID_KEYLEN");
    const tagLength = options?.authTagLength ?? 16;
    if (![4, 8, 12, 13, 14, 15, 16].includes(tagLength)) throw wrongTag(tagLength);
    this.#tagLength = info.ivLength === 12 ? tagLength : 0;
    this.#encrypts = encrypts;
    this.#state = native.start(info.mode === "stream" ? info.name : info.mode, secret, nonce, encrypts);
  }

  /** Text keeps back the bytes of a character that a block has cut in two. */
  #output(bytes: Buffer, encoding: string | undefined): Buffer | string {
    if (!encoding || encoding === "buffer") return bytes;
    this.#decoder ??= new decoders.StringDecoder(encoding);
    return this.#decoder.write(bytes) + (this.#stage === "finished" ? this.#decoder.end() : "");
  }

  update(data: unknown, inputEncoding?: string, outputEncoding?: string): Buffer | string {
    if (this.#stage === "finished") throw new Error("Trying to add data in unsupported state");
    const bytes = native.update(this.#state, common.toData(data, inputEncoding), this.#isPadded);
    if (bytes.length > 0) this.#stage = "begun";
    return this.#output(bytes, outputEncoding);
  }

  final(encoding?: string): Buffer | string {
    if (this.#stage === "finished") throw errors.coded(new Error("Invalid state"), "ERR_CRYPTO_INVALID_STATE");
    this.#stage = "finished";
    const [bytes, tag] = [native.finish(this.#state, this.#isPadded), native.tag(this.#state)?.subarray(0, this.#tagLength)];
    if (this.#encrypts) this.#tag = tag;
    else if (tag && !(this.#tag && hashes.equal(tag, this.#tag))) throw new Error("Unsupported state or unable to authenticate data");
    return this.#output(bytes, encoding);
  }

  setAutoPadding(isPadded: unknown = true): this {
    if (this.#stage === "finished") throw wrongState("setAutoPadding");
    this.#isPadded = Boolean(isPadded);
    return this;
  }

  setAAD(data: unknown, options?: Options): this {
    if (this.#tagLength === 0 || this.#stage !== "fresh") throw wrongState("setAAD");
    native.associate(this.#state, common.toBuffer(data, "aadbuf", options?.encoding));
    return this;
  }

  getAuthTag(): Buffer {
    if (!this.#encrypts || this.#tag === undefined) throw wrongState("getAuthTag");
    return Buffer.from(this.#tag);
  }

  setAuthTag(given: unknown, encoding?: string): this {
    const tag = Buffer.from(common.toBuffer(given, "buffer", encoding));
    if (this.#encrypts || this.#tagLength === 0 || this.#tag || this.#stage === "finished") throw wrongState("setAuthTag");
    if (tag.length !== this.#tagLength) throw wrongTag(tag.length);
    this.#tag = tag;
    return this;
  }

  _transform(chunk: Buffer, _encoding: string, done: Done): void {
    done(null, this.update(chunk));
  }

  _flush(done: Done): void {
    let last: unknown;
    try {
      last = this.final();
    } catch (error) {
      return done(error);
    }
    done(null, last);
  }
}
common.streamClass(Cipher, "Transform");

class Cipheriv extends Cipher {
  constructor(name: string, key: unknown, iv: unknown, options?: Options) {
    super(true, name, key, iv, options);
  }
}

class Decipheriv extends Cipher {
  constructor(name: string, key: unknown, iv: unknown, options?: Options) {
    super(false, name, key, iv, options);
  }
}

export = {
  Cipheriv,
  Decipheriv,
  createCipheriv: (name: string, key: unknown, iv: unknown, options?: Options): Cipheriv => new Cipheriv(name, key, iv, options),
  createDecipheriv: (name: string, key: unknown, iv: unknown, options?: Options): Decipheriv => new Decipheriv(name, key, iv, options),
  getCipherInfo: (name: string): Info | undefined => CIPHERS.get(name) && { ...(CIPHERS.get(name) as Info) },
  getCiphers: (): string[] => [...CIPHERS.keys()].sort(),
};
