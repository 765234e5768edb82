type CryptoData = string | ArrayBufferView | ArrayBuffer;
/** A key, `rsa` or the name of its curve, and whether it is private. */
type NativeKey = [key: Opaque, kind: string, isPrivate: boolean];

declare module "node:native/hashes" {
  const hashes: {
    algorithms(): string[];
    start(algorithm: string): Opaque;
    startMac(algorithm: string, key: CryptoData): Opaque;
    copy(state: Opaque): Opaque;
    update(state: Opaque, data: CryptoData): void;
    finish(state: Opaque, length?: number): Buffer;
    digest: Operation<[algorithm: string, data: CryptoData], Buffer>;
    random: Operation<[count: number], Buffer>;
    /** In a time that does not depend on the contents. */
    equal(left: CryptoData, right: CryptoData): boolean;
  };
  export = hashes;
}

declare module "node:native/derivation" {
  const derivation: Record<"pbkdf2" | "hkdf" | "scrypt", Operation<unknown[], Buffer>>;
  export = derivation;
}

declare module "node:native/ciphers" {
  const ciphers: {
    start(mode: string, key: CryptoData, iv: CryptoData, encrypts: boolean): Opaque;
    associate(state: Opaque, data: CryptoData): void;
    update(state: Opaque, data: CryptoData, isPadded: boolean): Buffer;
    finish(state: Opaque, isPadded: boolean): Buffer;
    tag(state: Opaque): Buffer | undefined;
  };
  export = ciphers;
}

declare module "node:native/keys" {
  /** For RSA, the length of a PSS salt if there is one; for ECDSA, whether the signature is DER. */
  type Choice = number | boolean | undefined;
  const keys: {
    parse(format: string, der: CryptoData, passphrase: unknown): NativeKey;
    encode(key: Opaque, format: string, isPrivate: boolean, passphrase: unknown): Buffer;
    /** For RSA, the members of a JWK; for a curve, the point and the secret. */
    numbers(key: Opaque): Buffer[];
    fromNumbers(kind: string, ...numbers: (CryptoData | undefined)[]): NativeKey;
    generate: Operation<[kind: string, bits: number, exponent: number], NativeKey>;
    sign: Operation<[key: Opaque, algorithm: string, digest: CryptoData, choice: Choice], Buffer>;
    verify: Operation<[key: Opaque, algorithm: string, digest: CryptoData, choice: Choice, signature: CryptoData], boolean>;
    agree(own: Opaque, other: Opaque): Buffer;
    crypt(key: Opaque, call: string, data: CryptoData, oaepHash: string | undefined, label: unknown): Buffer;
  };
  export = keys;
}
