// The global `crypto`.

import random = require("node:internal/crypto/random");
import exporting = require("node:internal/exporting");

const MOST_BYTES = 65536;

function failure(message: string, name: string): Error {
  return new DOMException(message, name);
}

function getRandomValues<Target extends ArrayBufferView>(target: Target): Target {
  const name = (target as { [Symbol.toStringTag]?: string } | undefined)?.[Symbol.toStringTag] ?? "";
  if (!ArrayBuffer.isView(target) || !name.toLowerCase().includes("int")) throw failure("The data argument must be an integer-type TypedArray", "TypeMismatchError");
  if (target.byteLength > MOST_BYTES) throw failure("The requested length exceeds 65,536 bytes", "QuotaExceededError");
  return random.randomFillSync(target);
}

const web: Record<string, unknown> = { failure, getRandomValues };
exporting.lazy(web, "subtle CryptoKey SubtleCrypto", () => require("node:internal/crypto/subtle?ubtle,CryptoKey"));

class Crypto {
  get subtle(): unknown {
    return web.subtle;
  }

  getRandomValues<Target extends ArrayBufferView>(target: Target): Target {
    return getRandomValues(target);
  }

  randomUUID(): string {
    return random.randomUUID();
  }

  get [Symbol.toStringTag](): string {
    return "Crypto";
  }
}

export = Object.assign(web, { Crypto, webcrypto: new Crypto() });
