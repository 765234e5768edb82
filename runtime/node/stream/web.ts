// `node:stream/web`.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import readers = require("node:internal/web/readers");
import targets = require("node:internal/events/target");
import transforms = require("node:internal/web/transform");
import validate = require("node:internal/validate");
import writing = require("node:internal/web/writable");

type Controller = InstanceType<typeof transforms.TransformStreamDefaultController>;

function strategyClass(size: AnyFunction) {
  return class {
    #mark: number;

    constructor(options: Settings) {
      if (validate.object(options, "init").highWaterMark === undefined) throw errors.coded(new TypeError("init.highWaterMark is required"), "ERR_MISSING_OPTION");
      this.#mark = Number(options.highWaterMark);
    }

    get highWaterMark(): number { return this.#mark; }
    get size(): AnyFunction { return size; }
  };
}

class ByteLengthQueuingStrategy extends strategyClass((chunk) => chunk.byteLength) {}
class CountQueuingStrategy extends strategyClass(() => 1) {}

class Pair {
  #inner: InstanceType<typeof transforms.TransformStream>;

  constructor(transformer: Settings) {
    this.#inner = new transforms.TransformStream(transformer);
  }

  get readable(): unknown { return this.#inner.readable; }
  get writable(): unknown { return this.#inner.writable; }
}

function offer(controller: Controller, chunk: string | Uint8Array): void {
  if (chunk.length > 0) controller.enqueue(chunk);
}

class TextEncoderStream extends Pair {
  constructor() {
    const encoder = new (TextEncoder as Untyped)();
    /** The first half of a surrogate pair, at the end of a chunk. */
    let held = "";
    super({
      transform(chunk: unknown, controller: Controller): void {
        const text = `${held}${chunk}`;
        held = (text.charCodeAt(text.length - 1) & 0xfc00) === 0xd800 ? text.slice(-1) : "";
        offer(controller, encoder.encode(text.slice(0, text.length - held.length)));
      },
      flush: (controller: Controller): void => offer(controller, encoder.encode(held)),
    });
  }

  get encoding(): string {
    return "utf-8";
  }
}

class TextDecoderStream extends Pair {
  #decoder: Settings;

  constructor(encoding = "utf-8", options: Settings = {}) {
    const decoder = new (TextDecoder as Untyped)(encoding, options);
    super({
      transform: (chunk: unknown, controller: Controller): void => offer(controller, decoder.decode(chunk ?? null, { stream: true })),
      flush: (controller: Controller): void => offer(controller, decoder.decode()),
    });
    this.#decoder = decoder;
  }

  get encoding(): string { return this.#decoder.encoding; }
  get fatal(): boolean { return this.#decoder.fatal; }
  get ignoreBOM(): boolean { return this.#decoder.ignoreBOM; }
}

const CODECS: Record<string, string[]> = {
  deflate: ["Deflate", "Inflate"],
  "deflate-raw": ["DeflateRaw", "InflateRaw"],
  gzip: ["Gzip", "Gunzip"],
  brotli: ["BrotliCompress", "BrotliDecompress"],
};

function codec(format: string, direction: number): Settings {
  if (!Object.hasOwn(CODECS, format)) validate.invalid("format", format);
  const engine: Untyped = require("node:internal/zlib/streams?ompressionStream")[`create${CODECS[format][direction]}`]();
  const over = new Promise((resolve, reject) => engine.on("end", resolve).on("error", (cause: Untyped) => reject(errors.coded(new TypeError(cause.message, { cause }), cause.code))));
  return {
    start(controller: Controller): void {
      engine.on("data", (chunk: Buffer) => controller.enqueue(new Uint8Array(chunk)));
      over.catch((error) => controller.error(error));
    },
    transform(chunk: unknown): Promise<unknown> {
      const bytes = chunk instanceof ArrayBuffer ? new Uint8Array(chunk) : chunk;
      if (!ArrayBuffer.isView(bytes) && typeof bytes !== "string") binding.throwWrongType("chunk", "an instance of ArrayBuffer, Buffer, TypedArray, or DataView", chunk);
      return new Promise((resolve) => engine.once("close", resolve).write(bytes, () => resolve(engine.off("close", resolve))));
    },
    flush: (): Promise<unknown> => engine.end() && over,
    cancel: (): unknown => engine.destroy(),
  };
}

class CompressionStream extends Pair {
  constructor(format: string) {
    super(codec(format, 0));
  }
}

class DecompressionStream extends Pair {
  constructor(format: string) {
    super(codec(format, 1));
  }
}

targets.describe({
  ByteLengthQueuingStrategy: [ByteLengthQueuingStrategy, "highWaterMark"],
  CompressionStream: [CompressionStream, "readable writable"],
  CountQueuingStrategy: [CountQueuingStrategy, "highWaterMark"],
  DecompressionStream: [DecompressionStream, "readable writable"],
  TextDecoderStream: [TextDecoderStream, "encoding fatal ignoreBOM readable writable"],
  TextEncoderStream: [TextEncoderStream, "encoding readable writable"],
});

const { ReadableStream, ReadableStreamDefaultReader, ReadableStreamBYOBReader, ReadableStreamBYOBRequest, ReadableByteStreamController, ReadableStreamDefaultController } = readers;
const { WritableStream, WritableStreamDefaultWriter, WritableStreamDefaultController } = writing;

export = {
  ReadableStream, ReadableStreamDefaultReader, ReadableStreamBYOBReader, ReadableStreamBYOBRequest, ReadableByteStreamController, ReadableStreamDefaultController,
  ...transforms,
  WritableStream, WritableStreamDefaultWriter, WritableStreamDefaultController,
  ByteLengthQueuingStrategy, CountQueuingStrategy, TextEncoderStream, TextDecoderStream, CompressionStream, DecompressionStream,
};
