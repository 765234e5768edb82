// `crypto.subtle`, on top of `node:crypto`'s parts. Each part is compiled in if the program names one of its algorithms.

import binding = require("node:internal/binding");
import common = require("node:internal/crypto/common");
import web = require("node:internal/crypto/web");
import errors = require("node:internal/errors");
import hashes = require("node:native/hashes");

type Material = InstanceType<typeof common.SecretKeyObject> & { asymmetricKeyType?: string; asymmetricKeyDetails: Record<string, unknown> };
type Jwk = Record<string, unknown>;
type Ciphers = typeof import("node:internal/crypto/ciphers");
type Keys = typeof import("node:internal/crypto/keys");
type Signatures = typeof import("node:internal/crypto/signatures");

interface Algorithm {
  name: string;
  hash?: Algorithm;
  length?: number;
  namedCurve?: string;
  [parameter: string]: unknown;
}

const [SIGNS, CRYPTS, DERIVES] = [["sign", "verify"], ["encrypt", "decrypt", "wrapKey", "unwrapKey"], ["deriveKey", "deriveBits"]];
const USAGES: Record<string, string[]> = {
  "SHA-1": [], "SHA-256": [], "SHA-384": [], "SHA-512": [], "SHA3-256": [], "SHA3-384": [], "SHA3-512": [],
  HMAC: SIGNS, "RSASSA-PKCS1-v1_5": SIGNS, "RSA-PSS": SIGNS, ECDSA: SIGNS, Ed25519: SIGNS,
  "AES-CBC": CRYPTS, "AES-CTR": CRYPTS, "AES-GCM": CRYPTS, "AES-KW": ["wrapKey", "unwrapKey"], "RSA-OAEP": CRYPTS,
  PBKDF2: DERIVES, HKDF: DERIVES, ECDH: DERIVES, X25519: DERIVES,
};
const PUBLIC_USAGES = ["verify", "encrypt", "wrapKey"];
const PSS_PADDING = 6;
const KEY_WRAP_CHECK = Buffer.from("a6a6a6a6a6a6a6a6", "hex");

const failure = web.failure as (message: string, name: string) => Error;
const isSecret = (name: string): boolean => name.startsWith("AES") || ["HMAC", "PBKDF2", "HKDF"].includes(name);
const keyType = (name: string): string => (name.startsWith("RSA") ? "rsa" : name.startsWith("EC") ? "ec" : name.toLowerCase());
const toArrayBuffer = (bytes: Uint8Array): ArrayBuffer => new Uint8Array(bytes).buffer;

function present<Module>(module: object): Module {
  if (Object.keys(module).length === 0) throw new Error("This algorithm was left out of this executable; compile with --whole-library to keep it");
  return module as Module;
}

const ciphers = (): Ciphers => present(require("node:internal/crypto/ciphers?AES-,aes-"));
const keys = (): Keys => present(require("node:internal/crypto/keys?RSA,ECDSA,ECDH,25519"));
const signatures = (): Signatures => present(require("node:internal/crypto/signatures?RSA,ECDSA,ECDH,25519"));
const derivation = (): ReturnType<typeof require> => present(require("node:internal/crypto/derivation?PBKDF2,HKDF,pbkdf2,hkdf"));

/** A promise of what a function gives its callback. */
function viaCallback<Result>(start: (callback: (error: unknown, result: Result) => void) => unknown): Promise<Result> {
  return new Promise((resolve, reject) => void start((error, result) => (error ? reject(error) : resolve(result))));
}

function bytesOf(data: unknown): Buffer {
  if (common.isBytes(data)) return common.toBuffer(data, "data");
  throw errors.coded(new TypeError("The argument is not instance of ArrayBuffer, Buffer, TypedArray, or DataView."), "ERR_INVALID_ARG_TYPE");
}

/** `usage` is what the algorithm must be able to do, or nothing for a digest. */
function normalize(given: unknown, usage: string | undefined): Algorithm {
  const algorithm = (typeof given === "object" ? given : { name: given }) as Algorithm;
  const name = Object.keys(USAGES).find((known) => known.toUpperCase() === `${algorithm.name}`.toUpperCase()) ?? "";
  const fits = usage === undefined ? name.startsWith("SHA") : usage === "key" ? USAGES[name]?.length > 0 : USAGES[name]?.includes(usage);
  if (!fits) throw failure("Unrecognized algorithm name", "NotSupportedError");
  return algorithm.hash === undefined ? { ...algorithm, name } : { ...algorithm, name, hash: { name: normalize(algorithm.hash, undefined).name } };
}

function hashOf(algorithm: Algorithm): string {
  if (algorithm.hash === undefined) throw errors.coded(new TypeError(`'hash' is required in the parameters of ${algorithm.name}.`), "ERR_MISSING_OPTION");
  return algorithm.hash.name;
}

class CryptoKey {
  readonly #fields: { type: string; extractable: boolean; algorithm: Algorithm; usages: string[] };

  constructor(material: Material, algorithm: Algorithm, extractable: boolean, usages: string[]) {
    if (!(material instanceof common.KeyObject)) throw errors.coded(new TypeError("Illegal constructor"), "ERR_ILLEGAL_CONSTRUCTOR");
    const { type } = material;
    if (!usages.every((usage) => USAGES[algorithm.name].includes(usage) && (type === "secret" || PUBLIC_USAGES.includes(usage) === (type === "public")))) {
      throw failure(`Unsupported key usage for ${algorithm.name} key`, "SyntaxError");
    }
    if (type !== "public" && usages.length === 0) throw failure("Usages cannot be empty when creating a key.", "SyntaxError");
    Object.defineProperty(this, common.MATERIAL, { value: material });
    this.#fields = { type, extractable: Boolean(extractable), algorithm: describe(material, algorithm), usages: USAGES[algorithm.name].filter((it) => usages.includes(it)) };
  }

  get type(): string {
    return this.#fields.type;
  }

  get extractable(): boolean {
    return this.#fields.extractable;
  }

  get algorithm(): Algorithm {
    return this.#fields.algorithm;
  }

  get usages(): string[] {
    return this.#fields.usages;
  }

  get [Symbol.toStringTag](): string {
    return "CryptoKey";
  }

  [binding.inspect.custom](_depth: number, options: object): string {
    return `CryptoKey ${binding.inspect(this.#fields, options)}`;
  }
}

/** A key's `algorithm`. It throws if the material is not of that kind. */
function describe(material: Material, algorithm: Algorithm): Algorithm {
  const { name, namedCurve } = algorithm;
  const length = material.symmetricKeySize * 8;
  if (name === "HMAC" && length === 0) throw failure("Zero-length key is not supported", "DataError");
  if (name === "HMAC") return { name, length, hash: { name: hashOf(algorithm) } };
  if (name.startsWith("AES") && ![128, 192, 256].includes(length)) throw failure("Invalid key length", "DataError");
  if (isSecret(name)) return name.startsWith("AES") ? { name, length } : { name };
  if (material.asymmetricKeyType !== keyType(name)) throw failure("Invalid key type", "DataError");
  const details = material.asymmetricKeyDetails;
  if (name.startsWith("EC") && details.namedCurve !== keys().curveName(namedCurve ?? "")) throw failure("Named curve mismatch", "DataError");
  if (!name.startsWith("RSA")) return name.startsWith("EC") ? { name, namedCurve } : { name };
  const publicExponent = new Uint8Array(Buffer.from((material.export({ format: "jwk" }) as Jwk).e, "base64url"));
  return { name, modulusLength: details.modulusLength, publicExponent, hash: { name: hashOf(algorithm) } };
}

function usable(key: CryptoKey, algorithm: Algorithm, usage: string): Material {
  if (!(key instanceof CryptoKey)) throw errors.coded(new TypeError("The key is not of type CryptoKey."), "ERR_INVALID_ARG_TYPE");
  if (key.algorithm.name !== algorithm.name) throw failure("Key algorithm mismatch", "InvalidAccessError");
  if (!key.usages.includes(usage)) throw failure(`Unable to use this key to ${usage}`, "InvalidAccessError");
  return common.KeyObject.from(key) as Material;
}

function secretBits(algorithm: Algorithm): number | undefined {
  if (algorithm.name === "HMAC") return algorithm.length ?? (["SHA-384", "SHA-512"].includes(hashOf(algorithm)) ? 1024 : 512);
  if (!algorithm.name.startsWith("AES") || [128, 192, 256].includes(algorithm.length ?? 0)) return algorithm.length;
  throw failure("AES key length must be 128, 192, or 256 bits", "OperationError");
}

function mac(key: CryptoKey, data: Buffer): Buffer {
  const state = hashes.startMac(hashOf(key.algorithm), common.toSecret(key));
  hashes.update(state, data);
  return hashes.finish(state);
}

/** The digest and the key, as `sign` and `verify` of `node:crypto` take them. */
function signing(algorithm: Algorithm, key: CryptoKey): [string | null, object] {
  const { name, saltLength } = algorithm;
  if (name === "Ed25519") return [null, key];
  if (name === "ECDSA") return [hashOf(algorithm), { key, dsaEncoding: "ieee-p1363" }];
  return [hashOf(key.algorithm), name === "RSA-PSS" ? { key, padding: PSS_PADDING, saltLength } : key];
}

/** <https://www.rfc-editor.org/rfc/rfc3394> */
function keyWrap(key: Material, data: Buffer, wraps: boolean): Buffer {
  const aes = ciphers()[wraps ? "createCipheriv" : "createDecipheriv"](`aes-${key.symmetricKeySize * 8}-ecb`, key, null).setAutoPadding(false);
  const all = Buffer.concat(wraps ? [KEY_WRAP_CHECK, data] : [data]);
  const count = all.length / 8 - 1;
  if (!Number.isInteger(count) || count < 2) throw new RangeError("The length of the key does not fit");
  const mix = (step: number): void => [4, 5, 6, 7].forEach((at) => (all[at] ^= step >>> (8 * (7 - at))));
  for (let turn = 1; turn <= 6 * count; turn++) {
    const step = wraps ? turn : 6 * count + 1 - turn;
    const part = all.subarray((((step - 1) % count) + 1) * 8).subarray(0, 8);
    if (!wraps) mix(step);
    const block = aes.update(Buffer.concat([all.subarray(0, 8), part])) as Buffer;
    all.set(block.subarray(0, 8));
    part.set(block.subarray(8));
    if (wraps) mix(step);
  }
  if (!wraps && !hashes.equal(all.subarray(0, 8), KEY_WRAP_CHECK)) throw new Error("The key does not unwrap");
  return wraps ? all : all.subarray(8);
}

function runCipher(algorithm: Algorithm, key: Material, data: Buffer, encrypts: boolean): Buffer {
  const { name, iv, counter, additionalData, tagLength = 128 } = algorithm;
  const authTagLength = (tagLength as number) / 8;
  const create = ciphers()[encrypts ? "createCipheriv" : "createDecipheriv"];
  const cipher = create(`aes-${key.symmetricKeySize * 8}-${name.slice(4)}`, key, iv ?? counter, { authTagLength });
  const tagSize = name === "AES-GCM" && !encrypts ? authTagLength : 0;
  if (name === "AES-GCM" && additionalData) cipher.setAAD(additionalData);
  if (tagSize > 0) cipher.setAuthTag(data.subarray(-tagSize));
  const parts = [cipher.update(data.subarray(0, data.length - tagSize)), cipher.final()] as Buffer[];
  return Buffer.concat(name === "AES-GCM" && encrypts ? [...parts, cipher.getAuthTag()] : parts);
}

function crypt(given: unknown, key: CryptoKey, input: unknown, usage: string): ArrayBuffer {
  const algorithm = normalize(given, usage);
  const [material, data, encrypts] = [usable(key, algorithm, usage), bytesOf(input), usage === "encrypt" || usage === "wrapKey"];
  const module = algorithm.name === "RSA-OAEP" ? signatures() : ciphers();
  try {
    if (!("sign" in module)) return toArrayBuffer(algorithm.name === "AES-KW" ? keyWrap(material, data, encrypts) : runCipher(algorithm, material, data, encrypts));
    return toArrayBuffer(module[encrypts ? "publicEncrypt" : "privateDecrypt"]({ key, oaepHash: hashOf(key.algorithm), oaepLabel: algorithm.label }, data));
  } catch {
    throw failure("The operation failed for an operation-specific reason", "OperationError");
  }
}

async function derive(given: unknown, key: CryptoKey, bits: number | null | undefined, usage: string): Promise<ArrayBuffer> {
  const algorithm = normalize(given, usage);
  const material = usable(key, algorithm, usage);
  if (!isSecret(algorithm.name)) {
    const secret = signatures().diffieHellman({ privateKey: material, publicKey: algorithm.public });
    const count = bits ?? secret.length * 8;
    if (count > secret.length * 8) throw failure("derived bit length is too small", "OperationError");
    if (count % 8 !== 0) secret[count >> 3] &= 0xff00 >> count % 8;
    return toArrayBuffer(secret.subarray(0, Math.ceil(count / 8)));
  }
  if (typeof bits !== "number" || bits % 8 !== 0) throw failure(typeof bits === "number" ? "length must be a multiple of 8" : "length cannot be null", "OperationError");
  const [secret, salt, hash] = [material.export(), bytesOf(algorithm.salt), hashOf(algorithm)];
  if (algorithm.name === "HKDF") return viaCallback((done) => derivation().hkdf(hash, secret, salt, bytesOf(algorithm.info), bits / 8, done));
  return toArrayBuffer(await viaCallback<Buffer>((done) => derivation().pbkdf2(secret, salt, algorithm.iterations, bits / 8, hash, done)));
}

function readKey(format: string, data: unknown, { name, namedCurve }: Algorithm): unknown {
  const jwk = data as Jwk;
  if (isSecret(name) && format === "jwk" && jwk.kty !== "oct") throw failure('Invalid JWK "kty" Parameter', "DataError");
  if (isSecret(name) && format === "jwk") return new common.SecretKeyObject(Buffer.from(jwk.k, "base64url"));
  if (isSecret(name) && format.startsWith("raw")) return new common.SecretKeyObject(bytesOf(data));
  if (isSecret(name) || !["jwk", "spki", "pkcs8", "raw", "raw-public"].includes(format)) throw failure(`Unable to import ${name} using ${format} format`, "NotSupportedError");
  const { createPrivateKey, createPublicKey, fromPoint } = keys();
  try {
    if (format.startsWith("raw")) return fromPoint(namedCurve ?? name, bytesOf(data));
    const source = format === "jwk" ? { key: data, format } : { key: bytesOf(data), format: "der", type: format };
    return (format === "pkcs8" || jwk.d !== undefined ? createPrivateKey : createPublicKey)(source);
  } catch {
    throw failure("Invalid keyData", "DataError");
  }
}

function importKey(format: string, data: unknown, given: unknown, extractable: boolean, usages: string[]): CryptoKey {
  const algorithm = normalize(given, "key");
  return new CryptoKey(readKey(format, data, algorithm) as Material, algorithm, extractable, usages);
}

/** A JWK's `alg`. */
function joseName({ name, hash, length }: Algorithm): string | undefined {
  const bits = hash?.name.slice(4);
  if (name.startsWith("AES")) return `A${length}${name.slice(4)}`;
  if (name === "RSA-OAEP") return bits === "1" ? name : `${name}-${bits}`;
  return { HMAC: `HS${bits}`, "RSASSA-PKCS1-v1_5": `RS${bits}`, "RSA-PSS": `PS${bits}`, Ed25519: name }[name];
}

function exportKey(format: string, key: CryptoKey): unknown {
  const [material, { type, algorithm }] = [common.KeyObject.from(key) as Material, key];
  if (!key.extractable) throw failure("key is not extractable", "InvalidAccessError");
  if (format === "jwk") {
    const alg = joseName(algorithm);
    return { key_ops: [...key.usages], ext: true, ...(alg && { alg }), ...(material.export({ format }) as Jwk) };
  }
  if (format.startsWith("raw") && type === "secret") return toArrayBuffer(material.export() as Buffer);
  if (format.startsWith("raw") && type === "public" && !algorithm.name.startsWith("RSA")) return toArrayBuffer(keys().pointOf(material));
  if (format === (type === "public" ? "spki" : "pkcs8") && type !== "secret") return toArrayBuffer(material.export({ format: "der", type: format } as object) as Buffer);
  throw failure(`Unable to export ${algorithm.name} ${type} key using ${format} format`, "NotSupportedError");
}

class SubtleCrypto {
  async digest(algorithm: unknown, data: unknown): Promise<ArrayBuffer> {
    const [{ name }, bytes] = [normalize(algorithm, undefined), bytesOf(data)];
    return (await viaCallback<Buffer>((done) => hashes.digest(name, bytes, done))).buffer as ArrayBuffer;
  }

  async generateKey(given: unknown, extractable: boolean, usages: string[]): Promise<object> {
    const algorithm = normalize(given, "key");
    const { name, namedCurve, modulusLength } = algorithm;
    if (isSecret(name)) return importKey("raw", hashes.random((secretBits(algorithm) ?? 0) >> 3), algorithm, extractable, usages);
    const publicExponent = (algorithm.publicExponent as Uint8Array | undefined)?.reduce((sum, byte) => sum * 256 + byte, 0);
    const [publicKey, privateKey] = await viaCallback<Material[]>((done) =>
      keys().generateKeyPair(keyType(name), { namedCurve, modulusLength, publicExponent }, (error: unknown, ...pair: Material[]) => done(error, pair)),
    );
    return {
      publicKey: new CryptoKey(publicKey, algorithm, true, usages.filter((usage) => PUBLIC_USAGES.includes(usage))),
      privateKey: new CryptoKey(privateKey, algorithm, extractable, usages.filter((usage) => !PUBLIC_USAGES.includes(usage))),
    };
  }

  async importKey(format: string, data: unknown, algorithm: unknown, extractable: boolean, usages: string[]): Promise<CryptoKey> {
    return importKey(format, data, algorithm, extractable, usages);
  }

  async exportKey(format: string, key: CryptoKey): Promise<unknown> {
    return exportKey(format, key);
  }

  async sign(given: unknown, key: CryptoKey, data: unknown): Promise<ArrayBuffer> {
    const algorithm = normalize(given, "sign");
    usable(key, algorithm, "sign");
    if (algorithm.name === "HMAC") return toArrayBuffer(mac(key, bytesOf(data)));
    const [digest, source] = signing(algorithm, key);
    return toArrayBuffer(await viaCallback<Buffer>((done) => signatures().sign(digest, bytesOf(data), source, done)));
  }

  async verify(given: unknown, key: CryptoKey, signature: unknown, data: unknown): Promise<boolean> {
    const algorithm = normalize(given, "verify");
    usable(key, algorithm, "verify");
    if (algorithm.name === "HMAC") return hashes.equal(mac(key, bytesOf(data)), bytesOf(signature));
    const [digest, source] = signing(algorithm, key);
    return viaCallback((done) => signatures().verify(digest, bytesOf(data), source, bytesOf(signature), done));
  }

  async encrypt(algorithm: unknown, key: CryptoKey, data: unknown): Promise<ArrayBuffer> {
    return crypt(algorithm, key, data, "encrypt");
  }

  async decrypt(algorithm: unknown, key: CryptoKey, data: unknown): Promise<ArrayBuffer> {
    return crypt(algorithm, key, data, "decrypt");
  }

  deriveBits(algorithm: unknown, key: CryptoKey, length?: number | null): Promise<ArrayBuffer> {
    return derive(algorithm, key, length, "deriveBits");
  }

  async deriveKey(algorithm: unknown, key: CryptoKey, wanted: unknown, extractable: boolean, usages: string[]): Promise<CryptoKey> {
    return importKey("raw", await derive(algorithm, key, secretBits(normalize(wanted, "key")), "deriveKey"), wanted, extractable, usages);
  }

  async wrapKey(format: string, key: CryptoKey, wrapper: CryptoKey, algorithm: unknown): Promise<ArrayBuffer> {
    const exported = exportKey(format, key);
    const text = (json: string): Buffer => Buffer.from(wrapper.algorithm.name === "AES-KW" ? json.padEnd(Math.ceil(json.length / 8) * 8) : json);
    return crypt(algorithm, wrapper, format === "jwk" ? text(JSON.stringify(exported)) : exported, "wrapKey");
  }

  async unwrapKey(format: string, data: unknown, wrapper: CryptoKey, algorithm: unknown, wanted: unknown, extractable: boolean, usages: string[]): Promise<CryptoKey> {
    const bytes = crypt(algorithm, wrapper, data, "unwrapKey");
    return importKey(format, format === "jwk" ? JSON.parse(Buffer.from(bytes).toString()) : bytes, wanted, extractable, usages);
  }

  get [Symbol.toStringTag](): string {
    return "SubtleCrypto";
  }
}

export = { CryptoKey, SubtleCrypto, subtle: new SubtleCrypto() };
