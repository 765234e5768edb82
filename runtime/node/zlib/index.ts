// `node:zlib`. The streams load on first use.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import exporting = require("node:internal/exporting");
import validate = require("node:internal/validate");
import constants = require("node:internal/zlib/constants");
import engines = require("node:internal/zlib/engine");
import compression = require("node:native/compression");
import deflate = require("node:native/deflate");

type Options = Record<string, unknown>;
type Processed = [output: Buffer, unread: number, hasEnded: boolean];

const CODES = { Z_OK: 0, Z_STREAM_END: 1, Z_NEED_DICT: 2, Z_ERRNO: -1, Z_STREAM_ERROR: -2, Z_DATA_ERROR: -3, Z_MEM_ERROR: -4, Z_BUF_ERROR: -5, Z_VERSION_ERROR: -6 };

function requireData(data: unknown, name: string, kinds: string): void {
  if (typeof data !== "string" && !engines.isBytes(data)) binding.throwWrongType(name, `of type string or an instance of ${kinds}`, data);
}

/** The operands that process all of `data`, and what makes the result of their outcome. */
function plan(format: string, data: unknown, options: Options): [[Opaque, unknown, number, number], (processed: Processed) => unknown] {
  const engine = new engines.Engine(format, options);
  const limit = engine.maxOutputLength;
  requireData(data, "buffer", "Buffer, TypedArray, DataView, or ArrayBuffer");
  const finish = ([buffer, unread, hasEnded]: Processed): unknown => {
    if (buffer.length > limit) throw errors.coded(new RangeError(`Cannot create a Buffer larger than ${limit} bytes`), "ERR_BUFFER_TOO_LARGE");
    const error = engine.truncation(engine.endFlush, hasEnded);
    if (error) throw error;
    return options.info ? { buffer, engine: { bytesWritten: Buffer.byteLength(data as string) - unread } } : buffer;
  };
  return [[engine.stream, data, engine.endFlush, limit + 1], finish];
}

const zlib: Record<string, unknown> = {
  crc32(data: unknown, value = 0): number {
    requireData(data, "data", "Buffer, TypedArray, or DataView");
    return deflate.crc32(data, validate.integer(value, "value", 0, 2 ** 32 - 1));
  },
  constants,
  codes: Object.freeze({ ...CODES, ...Object.fromEntries(Object.entries(CODES).map(([name, code]) => [code, name])) }),
};
// Old packages read the constants from the module itself.
Object.setPrototypeOf(zlib, { ...constants });

for (const format of engines.FORMATS) {
  const name = format[0].toLowerCase() + format.slice(1);
  zlib[name] = (data: unknown, options: unknown, last: unknown): void => {
    const callback = validate.func(typeof options === "function" ? options : last, "callback") as (error: unknown, result?: unknown) => void;
    const [operands, finish] = plan(format, data, typeof options === "function" ? {} : ((options ?? {}) as Options));
    compression.process(...operands, (failure, processed) => {
      let result: unknown;
      if (failure) return callback(failure);
      try {
        result = finish(processed);
      } catch (error) {
        return callback(error);
      }
      callback(null, result);
    });
  };
  zlib[`${name}Sync`] = (data: unknown, options?: Options): unknown => {
    const [operands, finish] = plan(format, data, options ?? {});
    return finish(compression.process(...operands));
  };
  exporting.lazy(zlib, `${format} create${format}`, () => require("node:internal/zlib/streams?Deflate,Inflate,Gzip,Gunzip,Unzip,Brotli,Zstd,CompressionStream,fetch"));
}

export = zlib;
