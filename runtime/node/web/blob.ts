// `node:internal/web/blob`.

import errors = require("node:internal/errors");
import targets = require("node:internal/events/target");

/** For our own modules, which must not change what it gives. */
let bytesOf: (blob: Blob) => Buffer;

function toBytes(part: unknown, endings: unknown): Uint8Array {
  if (part instanceof Blob) return bytesOf(part);
  if (ArrayBuffer.isView(part)) return new Uint8Array(part.buffer, part.byteOffset, part.byteLength);
  if (part instanceof ArrayBuffer || part instanceof SharedArrayBuffer) return new Uint8Array(part);
  return Buffer.from(endings === "native" ? `${part}`.replaceAll("\r\n", "\n") : `${part}`);
}

const toType = (type: unknown): string => (/^[ -~]*$/.test(`${type}`) ? `${type}`.toLowerCase() : "");

class Blob {
  #bytes: Buffer;
  #type: string;

  constructor(parts: Iterable<unknown> = [], options: Settings = {}) {
    if (typeof parts !== "object" || typeof parts?.[Symbol.iterator] !== "function") {
      throw errors.coded(new TypeError("Failed to construct 'Blob': 1st argument cannot be converted to sequence."), "ERR_INVALID_ARG_TYPE");
    }
    this.#bytes = Buffer.concat(Array.from(parts, (part) => toBytes(part, options?.endings)));
    this.#type = toType(options?.type ?? "");
  }

  static {
    bytesOf = (blob) => blob.#bytes;
  }

  get size(): number { return this.#bytes.length; }
  get type(): string { return this.#type; }

  slice(start?: number, end?: number, type = ""): Blob {
    const part = new Blob([], { type });
    part.#bytes = this.#bytes.subarray(start, end);
    return part;
  }

  async arrayBuffer(): Promise<ArrayBuffer> { return new Uint8Array(this.#bytes).buffer; }
  async bytes(): Promise<Uint8Array> { return new Uint8Array(this.#bytes); }
  async text(): Promise<string> { return this.#bytes.toString().replace(/^\ufeff/, ""); }

  stream(): Untyped {
    return (require("node:internal/web/readers") as Untyped).streamOf(new Uint8Array(this.#bytes));
  }
}

class File extends Blob {
  #name: string;
  #lastModified: number;

  constructor(parts: Iterable<unknown>, name: string, options: Settings = {}) {
    if (arguments.length < 2) throw errors.coded(new TypeError('The "fileBits" and "fileName" arguments must be specified'), "ERR_MISSING_ARGS");
    super(parts, options);
    this.#name = `${name}`.toWellFormed();
    this.#lastModified = options?.lastModified === undefined ? Date.now() : Number(options.lastModified) || 0;
  }

  get name(): string { return this.#name; }
  get lastModified(): number { return this.#lastModified; }
}

targets.describe({ Blob: [Blob, "size type"], File: [File, "size type name lastModified"] });

export = { Blob, File, bytesOf: (blob: Blob): Buffer => bytesOf(blob) };
