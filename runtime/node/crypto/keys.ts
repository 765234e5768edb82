// Public and private keys: making them, and reading and writing PEM, DER and JWK.

import binding = require("node:internal/binding");
import common = require("node:internal/crypto/common");
import errors = require("node:internal/errors");
import validate = require("node:internal/validate");
import native = require("node:native/keys");

type Jwk = Record<string, string | undefined>;
type Encoding = { format?: string; type?: string; cipher?: string; passphrase?: unknown };
type Source = Encoding & { key?: unknown; encoding?: string };
type PairOptions = { modulusLength?: number; publicExponent?: number; namedCurve?: string; publicKeyEncoding?: Encoding; privateKeyEncoding?: Encoding };

/** OpenSSL's name for each of a JWK's. */
const CURVES: Record<string, string> = { "P-256": "prime256v1", "P-384": "secp384r1", "P-521": "secp521r1", secp256k1: "secp256k1", Ed25519: "ed25519", X25519: "x25519" };
const RSA_MEMBERS = ["n", "e", "d", "p", "q", "dp", "dq", "qi"];
const LABELS: Record<string, string> = {
  "PRIVATE KEY": "pkcs8", "RSA PRIVATE KEY": "pkcs1", "EC PRIVATE KEY": "sec1", "ENCRYPTED PRIVATE KEY": "pkcs8",
  "PUBLIC KEY": "spki", "RSA PUBLIC KEY": "pkcs1", CERTIFICATE: "certificate",
};
const NATIVE = Symbol("native");

const curveName = (name: string): string => CURVES[name] ?? name;

abstract class AsymmetricKeyObject extends common.KeyObject {
  declare readonly [NATIVE]: NativeKey;

  constructor(key: NativeKey) {
    super();
    Object.defineProperty(this, NATIVE, { value: key });
  }

  get asymmetricKeyType(): string {
    const kind = this[NATIVE][1];
    return kind === "rsa" || kind.endsWith("25519") ? kind : "ec";
  }

  get asymmetricKeyDetails(): object {
    const [key, kind] = this[NATIVE];
    if (kind !== "rsa") return this.asymmetricKeyType === "ec" ? { namedCurve: kind } : {};
    const [modulus, exponent] = native.numbers(key);
    return { modulusLength: modulus.length * 8 - (Math.clz32(modulus[0]) - 24), publicExponent: BigInt(`0x${exponent.toString("hex")}`) };
  }

  #jwk(): Jwk {
    const [[key, kind], isPrivate] = [this[NATIVE], this.type === "private"];
    const [numbers, text] = [native.numbers(key), (bytes: Buffer): string => bytes.toString("base64url")];
    if (kind === "rsa") return { kty: "RSA", ...Object.fromEntries(RSA_MEMBERS.slice(0, isPrivate ? 8 : 2).map((name, index) => [name, text(numbers[index])])) };
    const [[point, secret], crv] = [numbers, Object.keys(CURVES).find((name) => CURVES[name] === kind)];
    const [d, middle] = [isPrivate ? { d: text(secret) } : {}, (point.length + 1) / 2];
    if (this.asymmetricKeyType !== "ec") return { kty: "OKP", crv, x: text(point), ...d };
    return { kty: "EC", x: text(point.subarray(1, middle)), y: text(point.subarray(middle)), crv, ...d };
  }

  export(options: Encoding): unknown {
    const { format, type, cipher, passphrase } = validate.object(options, "options");
    const isPrivate = this.type === "private";
    if (format === "jwk") return this.#jwk();
    if (format !== "pem" && format !== "der") validate.invalid("options.format", format);
    if (!(isPrivate ? ["pkcs1", "pkcs8", "sec1"] : ["pkcs1", "spki"]).includes(type ?? "")) validate.invalid("options.type", type);
    if (cipher !== undefined) validate.oneOf(cipher.toLowerCase(), "options.cipher", ["aes-256-cbc"]);
    const der = native.encode(this[NATIVE][0], type ?? "", isPrivate, cipher && common.toBuffer(passphrase, "options.passphrase"));
    if (format === "der") return der;
    const label = cipher ? "ENCRYPTED PRIVATE KEY" : Object.keys(LABELS).find((it) => LABELS[it] === type && it.includes("PRIVATE") === isPrivate);
    return `-----BEGIN ${label}-----\n${der.toString("base64").replace(/.{1,64}/g, "$&\n")}-----END ${label}-----\n`;
  }
}

class PublicKeyObject extends AsymmetricKeyObject {
  get type(): string {
    return "public";
  }
}

class PrivateKeyObject extends AsymmetricKeyObject {
  get type(): string {
    return "private";
  }
}

function unreadable(): never {
  throw errors.coded(new Error("error:1E08010C:DECODER routines::unsupported"), "ERR_OSSL_UNSUPPORTED");
}

function fromJwk(jwk: Jwk): NativeKey {
  const optional = (name: string): Buffer | undefined => (jwk[name] === undefined ? undefined : member(name));
  const member = (name: string): Buffer => Buffer.from(validate.string(jwk[name], `key.${name}`), "base64url");
  if (validate.oneOf(jwk.kty, "key.kty", ["RSA", "EC", "OKP"]) === "RSA") return native.fromNumbers("rsa", member("n"), member("e"), ...["d", "p", "q"].map(optional));
  const point = jwk.kty === "EC" ? Buffer.concat([Buffer.from([4]), member("x"), member("y")]) : member("x");
  return native.fromNumbers(CURVES[validate.oneOf(jwk.crv ?? "", "key.crv", Object.keys(CURVES))], point, optional("d"));
}

/** Reads a key in any of the forms that Node's functions take. A private key serves as a public one. */
function read(given: unknown, needsPrivate: boolean): NativeKey {
  const isBare = typeof given !== "object" || given === null || common.isBytes(given) || !("key" in given);
  const { key: inner, format = "pem", type, passphrase, encoding }: Source = isBare ? { key: given } : given;
  const key = (inner as Record<symbol, unknown> | undefined)?.[common.MATERIAL] ?? inner;
  if (key instanceof common.KeyObject) {
    const fits = key instanceof (needsPrivate ? PrivateKeyObject : AsymmetricKeyObject);
    return fits ? (key as AsymmetricKeyObject)[NATIVE] : common.wrongKeyType(key.type, needsPrivate ? "private" : "private or public");
  }
  let parsed: NativeKey;
  if (format === "jwk") {
    parsed = fromJwk(validate.object(key, "key.key") as Jwk);
  } else if (typeof key !== "string" && !common.isBytes(key)) {
    binding.throwWrongType("key", "of type string or an instance of ArrayBuffer, Buffer, TypedArray, DataView, KeyObject, or CryptoKey", key);
  } else if (format === "der") {
    parsed = native.parse(validate.oneOf(type ?? "", "options.type", ["pkcs1", "pkcs8", "sec1", "spki"]), common.toBuffer(key, "key", encoding), passphrase);
  } else {
    const blocks = common.toBuffer(key, "key", encoding).toString("latin1").matchAll(/-----BEGIN ([A-Z ]+)-----([\s\w+/=]+)-----END/g);
    const [, label, body] = blocks.find(([, name]) => name in LABELS && (!needsPrivate || name.includes("PRIVATE"))) ?? unreadable();
    parsed = native.parse(LABELS[label], Buffer.from(body, "base64"), passphrase);
  }
  return needsPrivate && !parsed[2] ? unreadable() : parsed;
}

/** The operands that generate a pair, and what encodes it. */
function planPair(type: string, options: PairOptions = {}): [[string, number, number], (key: NativeKey) => { publicKey: unknown; privateKey: unknown }] {
  if (!["rsa", "ec", "ed25519", "x25519"].includes(validate.string(type, "type"))) validate.invalid("type", type, "must be a supported key type");
  const kind = type === "ec" ? curveName(validate.string(options.namedCurve, "options.namedCurve")) : type;
  const bits = type === "rsa" ? validate.integer(options.modulusLength, "options.modulusLength", 0, 2 ** 32 - 1) : 0;
  const encoded = (key: AsymmetricKeyObject, encoding?: Encoding): unknown => (encoding ? key.export(encoding) : key);
  return [
    [kind, bits, options.publicExponent ?? 65537],
    (key) => ({ publicKey: encoded(new PublicKeyObject(key), options.publicKeyEncoding), privateKey: encoded(new PrivateKeyObject(key), options.privateKeyEncoding) }),
  ];
}

function generateKeyPair(type: string, options: unknown, last?: unknown): void {
  const callback = validate.func(last ?? options, "callback") as (error: unknown, publicKey?: unknown, privateKey?: unknown) => void;
  const [operands, finish] = planPair(type, last ? (options as PairOptions) : undefined);
  native.generate(...operands, (failure, key) => {
    let pair: ReturnType<typeof finish>;
    if (failure) return callback(failure);
    try {
      pair = finish(key);
    } catch (error) {
      return callback(error);
    }
    callback(null, pair.publicKey, pair.privateKey);
  });
}
Object.defineProperty(generateKeyPair, Symbol.for("nodejs.util.promisify.names"), { value: ["publicKey", "privateKey"] });

function generateKeyPairSync(type: string, options?: PairOptions): object {
  const [operands, finish] = planPair(type, options);
  return finish(native.generate(...operands));
}

export = {
  PrivateKeyObject,
  PublicKeyObject,
  createPrivateKey: (key: unknown): PrivateKeyObject => new PrivateKeyObject(read(key, true)),
  createPublicKey: (key: unknown): PublicKeyObject => new PublicKeyObject(read(key, false)),
  curveName,
  fromPoint: (curve: string, point: Buffer): PublicKeyObject => new PublicKeyObject(native.fromNumbers(curveName(curve), point)),
  pointOf: (key: unknown): Buffer => native.numbers(read(key, false)[0])[0],
  generateKeyPair,
  generateKeyPairSync,
  getCurves: (): string[] => ["prime256v1", "secp256k1", "secp384r1", "secp521r1"],
  read,
};
