// `node:buffer`. The runtime has `Buffer` itself.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import exporting = require("node:internal/exporting");

const LAST_CHARACTERS: Record<string, number> = { ascii: 0x7f, latin1: 0xff, binary: 0xff };

/** A character that the target cannot hold becomes `?`. */
function transcode(source: Uint8Array, from: string, to: string): Buffer {
  if (!(source instanceof Uint8Array)) binding.throwWrongType("source", "an instance of Buffer or Uint8Array", source);
  if (![from, to].every((name) => Buffer.isEncoding(name) && !name.startsWith("base64") && name !== "hex")) {
    throw errors.coded(new Error("Unable to transcode Buffer [U_ILLEGAL_ARGUMENT_ERROR]"), "U_ILLEGAL_ARGUMENT_ERROR");
  }
  const last = LAST_CHARACTERS[to.toLowerCase()] ?? Infinity;
  return Buffer.from(Array.from(Buffer.from(source).toString(from), (it) => ((it.codePointAt(0) ?? 0) > last ? "?" : it)).join(""), to);
}

const buffer = { ...require("node:internal/bytes"), transcode, INSPECT_MAX_BYTES: 50 };
exporting.lazy(buffer, "Blob File", () => require("node:internal/web/blob?Blob,File"));

export = buffer;
