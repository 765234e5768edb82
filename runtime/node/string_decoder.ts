// `node:string_decoder`: holds back the bytes of a character that a chunk has cut in two.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");

interface Decoder {
  encoding: string;
  held: Buffer;
}

const ALIASES: Record<string, string> = { "utf-8": "utf8", ucs2: "utf16le", "ucs-2": "utf16le", "utf-16le": "utf16le", binary: "latin1" };

// A function, because old code inherits with `StringDecoder.call(this)`.
function StringDecoder(this: Decoder, encoding?: string): void {
  const name = (encoding || "utf8").toLowerCase();
  if (!Buffer.isEncoding(name)) throw errors.coded(new TypeError(`Unknown encoding: ${encoding}`), "ERR_UNKNOWN_ENCODING");
  this.encoding = ALIASES[name] ?? name;
  Object.defineProperty(this, "held", { value: Buffer.alloc(0), writable: true });
}

/** How many of the last bytes are not yet a whole unit. */
function unfinished(bytes: Buffer, encoding: string): number {
  const { length } = bytes;
  if (encoding.startsWith("base64")) return length % 3;
  if (encoding === "utf16le") return (length % 2) + ((bytes[length - (length % 2) - 1] & 0xfc) === 0xd8 ? 2 : 0);
  for (let count = 1; encoding === "utf8" && count <= Math.min(3, length); count++) {
    const leadingOnes = Math.clz32(~bytes[length - count] << 24);
    if (leadingOnes !== 1) return leadingOnes > count && leadingOnes <= 4 ? count : 0;
  }
  return 0;
}

StringDecoder.prototype.write = function (this: Decoder, chunk: string | ArrayBufferView): string {
  if (typeof chunk === "string") return chunk;
  if (!ArrayBuffer.isView(chunk)) binding.throwWrongType("buf", "an instance of Buffer, TypedArray, or DataView", chunk);
  const given = chunk instanceof Buffer ? chunk : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  const bytes = this.held.length === 0 ? given : Buffer.concat([this.held, given]);
  const end = bytes.length - unfinished(bytes, this.encoding);
  if (end < bytes.length || this.held.length > 0) this.held = Buffer.from(bytes.subarray(end));
  return bytes.toString(this.encoding, 0, end);
};

StringDecoder.prototype.end = function (this: Decoder, chunk?: string | ArrayBufferView): string {
  const text: string = chunk === undefined ? "" : StringDecoder.prototype.write.call(this, chunk);
  const rest = this.held.toString(this.encoding);
  this.held = Buffer.alloc(0);
  return text + rest;
};

/** The length of the unit that is unfinished. */
function lastTotal({ held, encoding }: Decoder): number {
  if (held.length === 0) return 0;
  return encoding === "utf8" ? Math.clz32(~held[0] << 24) : encoding === "utf16le" ? (held.length < 2 ? 2 : 4) : 3;
}

for (const [name, read] of Object.entries({ lastTotal, lastNeed: (it: Decoder): number => lastTotal(it) - it.held.length })) {
  function get(this: Decoder): number {
    return read(this);
  }
  Object.defineProperty(StringDecoder.prototype, name, { get, enumerable: true, configurable: true });
}

export = { StringDecoder: StringDecoder as unknown as new (encoding?: string) => TextSplicer };
