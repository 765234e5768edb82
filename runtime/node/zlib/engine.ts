// What the functions and the streams of `node:zlib` share: the options of each format, and starting a codec.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import validate = require("node:internal/validate");
import deflate = require("node:native/deflate");

type Options = Record<string, unknown>;
type Family = Record<"compressor" | "expander", ((parameters: ZlibParameters, dictionary: unknown) => Opaque) | undefined>;

const FORMATS = ["Deflate", "Inflate", "Gzip", "Gunzip", "DeflateRaw", "InflateRaw", "Unzip", "BrotliCompress", "BrotliDecompress", "ZstdCompress", "ZstdDecompress"];
const LAST_BROTLI_PARAMETER = 8;

function ranged(options: Options, name: string, least: number, most: number, fallback: number): number {
  const value = options[name];
  if (value === undefined || Number.isNaN(value)) return fallback;
  if (!Number.isFinite(validate.number(value, `options.${name}`))) validate.outOfRange(`options.${name}`, "a finite number", value);
  if ((value as number) >= least && (value as number) <= most) return value as number;
  return validate.outOfRange(`options.${name}`, most === Infinity ? `>= ${least}` : `>= ${least} and <= ${most}`, value);
}

function startDeflate(format: string, isCompressor: boolean, options: Options): Opaque {
  const [isRaw, isGzip] = [format.endsWith("Raw"), format.endsWith("zip")];
  const given = !isCompressor && options.windowBits === 0 ? 15 : ranged(options, "windowBits", format === "Gzip" ? 9 : 8, 15, 15);
  const bits = isCompressor ? Math.max(given, 9) : given;
  const windowBits = isRaw ? -bits : bits + (format === "Unzip" ? 32 : isGzip ? 16 : 0);
  const settings = [ranged(options, "level", -1, 9, -1), ranged(options, "memLevel", 1, 9, 8), ranged(options, "strategy", 0, 4, 0)] as const;
  return isCompressor ? deflate.compressor(windowBits, options.dictionary, ...settings) : deflate.expander(windowBits, options.dictionary);
}

function startOther(format: string, isCompressor: boolean, options: Options): Opaque {
  const isBrotli = format.startsWith("Brotli");
  const parameters: ZlibParameters = Object.entries(options.params ?? {}).map(([key, value]) => {
    if (!(Number(key) >= 0) || (isBrotli && Number(key) > LAST_BROTLI_PARAMETER)) {
      throw errors.coded(new RangeError(`${key} is not a valid ${isBrotli ? "Brotli" : "zstd"} parameter`), isBrotli ? "ERR_BROTLI_INVALID_PARAM" : "ERR_ZSTD_INVALID_PARAM");
    }
    return [Number(key), typeof value === "boolean" ? Number(value) : validate.number(value, "options.params[key]")];
  });
  const brotli = isCompressor ? require("node:native/brotli_compressor?rotli+Compress") : require("node:native/brotli_expander?rotli,fetch");
  const zstd = isCompressor ? require("node:native/zstd_compressor?Zstd+Compress,zstd+Compress") : require("node:native/zstd_expander?Zstd,zstd");
  const family = isBrotli ? brotli : zstd;
  const start = (family as unknown as Family)[isCompressor ? "compressor" : "expander"];
  if (start === undefined) throw new Error(`${format} was left out of this executable; compile with --whole-library to keep it`);
  return start(parameters, options.dictionary);
}

class Engine {
  stream: Opaque;
  readonly restart: () => Opaque;
  readonly isCompressor: boolean;
  /** The flush modes: of a write, of the end, and of `flush()`. */
  readonly writeFlush: number;
  readonly endFlush: number;
  readonly fullFlush: number;
  readonly finish: number;
  readonly chunkSize: number;
  readonly maxOutputLength: number;

  constructor(format: string, options: Options) {
    const isDeflate = !format.endsWith("ompress");
    const { dictionary } = options;
    if (dictionary !== undefined && !isBytes(dictionary)) {
      binding.throwWrongType("options.dictionary", "an instance of Buffer, TypedArray, DataView, or ArrayBuffer", dictionary);
    }
    this.isCompressor = format.startsWith("Deflate") || format === "Gzip" || format.endsWith("Compress");
    [this.finish, this.fullFlush] = isDeflate ? [4, 3] : [2, 1];
    this.chunkSize = ranged(options, "chunkSize", 64, Infinity, 16384);
    this.writeFlush = ranged(options, "flush", 0, this.finish + 1, 0);
    this.endFlush = ranged(options, "finishFlush", 0, this.finish + 1, this.finish);
    this.maxOutputLength = ranged(options, "maxOutputLength", 1, Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
    this.restart = () => (isDeflate ? startDeflate : startOther)(format, this.isCompressor, options);
    this.stream = this.restart();
  }

  /** The error, if the data is cut short. */
  truncation(flush: number, hasEnded: boolean): Error | undefined {
    if (hasEnded || flush !== this.finish) return undefined;
    return Object.assign(new Error("unexpected end of file"), { errno: -5, code: "Z_BUF_ERROR" });
  }
}

function isBytes(value: unknown): boolean {
  return ArrayBuffer.isView(value) || binding.kindOf(value)?.endsWith("ArrayBuffer") === true;
}

export = { Engine, FORMATS, isBytes };
