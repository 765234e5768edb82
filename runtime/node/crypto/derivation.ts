// PBKDF2, scrypt and HKDF.

import common = require("node:internal/crypto/common");
import errors = require("node:internal/errors");
import validate = require("node:internal/validate");
import native = require("node:native/derivation");
import hashes = require("node:native/hashes");

type Plan = (...operands: never[]) => unknown[];

const MOST = 2 ** 31 - 1;

/** An unknown digest throws at once, also where there is a callback. */
function digestName(name: unknown): string {
  hashes.startMac(validate.string(name, "digest"), "");
  return name as string;
}

function pbkdf2(password: unknown, salt: unknown, rounds: unknown, length: unknown, digest: unknown): unknown[] {
  const count = validate.integer(rounds, "iterations", 1, MOST);
  return [common.toBuffer(password, "password"), common.toBuffer(salt, "salt"), validate.integer(length, "keylen", 0, MOST), digestName(digest), count];
}

function hkdf(digest: unknown, key: unknown, salt: unknown, info: unknown, length: unknown): unknown[] {
  return [common.toSecret(key), common.toBuffer(salt, "salt"), validate.integer(length, "length", 0), digestName(digest), common.toBuffer(info, "info")];
}

function scrypt(password: unknown, salt: unknown, length: unknown, options: Record<string, number | undefined> = {}): unknown[] {
  const read = (name: string, alias: string, fallback: number): number => validate.integer(options[name] ?? options[alias] ?? 0, name, 0) || fallback;
  const [cost, blockSize, lanes] = [read("N", "cost", 16384), read("r", "blockSize", 8), read("p", "parallelization", 1)];
  const isTooLarge = 128 * blockSize * (cost + lanes + 2) > read("maxmem", "maxmem", 32 << 20);
  if (isTooLarge || cost < 2 || !Number.isInteger(Math.log2(cost))) {
    const reason = isTooLarge ? ": error:030000AC:digital envelope routines::memory limit exceeded" : "";
    throw errors.coded(new RangeError(`Invalid scrypt params${reason}`), "ERR_CRYPTO_INVALID_SCRYPT_PARAMS");
  }
  return [common.toBuffer(password, "password"), common.toBuffer(salt, "salt"), validate.integer(length, "keylen", 0, MOST), cost, blockSize, lanes];
}

const functions: Record<string, unknown> = {};
for (const [name, plan] of Object.entries({ pbkdf2, hkdf, scrypt }) as [keyof typeof native, Plan][]) {
  const finish = (key: Buffer): unknown => (name === "hkdf" ? key.buffer : key);
  functions[`${name}Sync`] = (...operands: never[]): unknown => finish(native[name](...plan(...operands)));
  functions[name] = (...operands: never[]): void => {
    const callback = validate.func(operands.pop() as unknown, "callback") as (error: unknown, key?: unknown) => void;
    native[name](...plan(...operands), (error: unknown, key: Buffer) => (error ? callback(error) : callback(null, finish(key))));
  };
}

export = functions;
