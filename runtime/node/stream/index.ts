// `node:stream`. What few programs use is loaded when it is first called, and left out if the program has none of its words.

import BaseDuplex = require("node:internal/stream/duplex");
import BaseReadable = require("node:internal/stream/readable");
import BaseWritable = require("node:internal/stream/writable");
import exporting = require("node:internal/exporting");
import lifecycle = require("node:internal/stream/lifecycle");
import pipelines = require("node:internal/stream/pipeline");
import status = require("node:internal/stream/status");
import Stream = require("node:internal/stream/base");
import transforms = require("node:internal/stream/transform");

const composing: Settings = {};
const operators: Settings = {};
const adapters: Settings = {};
const OPERATORS = "drop filter flatMap map take every forEach reduce toArray some find";
exporting.lazy(composing, "compose duplexFrom duplexPair", () => require("node:internal/stream/compose?compose,Duplex,duplexPair"));
exporting.lazy(operators, OPERATORS, () => require("node:internal/stream/operators?Readable,Transform,PassThrough,Stream,toArray,.take,.drop,for await"));
exporting.lazy(adapters, "readableFromWeb readableToWeb writableFromWeb writableToWeb duplexFromWeb", () => require("node:internal/web/adapters?toWeb,fromWeb"));

const { prototype }: Untyped = BaseReadable;
for (const name of OPERATORS.split(" ")) {
  function value(this: BaseReadable, ...operands: unknown[]): unknown {
    return operators[name](this, ...operands);
  }
  Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
}

prototype.compose = function compose(this: BaseReadable, next: unknown, options?: Settings): BaseDuplex {
  const composed = composing.compose(this, next);
  return options?.signal ? status.addAbortSignal(options.signal, composed) : composed;
};

const Readable = Object.assign(BaseReadable, {
  from: (source: unknown, options?: Settings): BaseReadable => pipelines.from(source, options),
  fromWeb: (stream: unknown, options?: Settings): BaseReadable => adapters.readableFromWeb(stream, options),
  toWeb: (stream: unknown, options?: Settings): Untyped => adapters.readableToWeb(stream, options),
  wrap(source: Untyped, options?: Settings): BaseReadable {
    const destroy = (error: unknown, callback: AnyFunction): void => {
      lifecycle.dispose(source, error);
      callback(error);
    };
    return new BaseReadable({ objectMode: source.readableObjectMode ?? source.objectMode ?? true, ...options, destroy }).wrap(source);
  },
});

const Writable = Object.assign(BaseWritable, {
  fromWeb: (stream: unknown, options?: Settings): BaseWritable => adapters.writableFromWeb(stream, options),
  toWeb: (stream: unknown): Untyped => adapters.writableToWeb(stream),
});

const Duplex = Object.assign(BaseDuplex, {
  from: (body: unknown): BaseDuplex => composing.duplexFrom(body),
  fromWeb: (pair: unknown, options?: Settings): BaseDuplex => adapters.duplexFromWeb(pair, options),
  toWeb: (stream: unknown): Untyped => ({ readable: adapters.readableToWeb(stream), writable: adapters.writableToWeb(stream) }),
});

const promises = {
  finished: (stream: unknown, options?: Settings): Promise<void> =>
    new Promise((resolve, reject) => {
      const stopWatching = status.finished(stream, options, (error) => {
        if (options?.cleanup) stopWatching();
        return error ? reject(error) : resolve();
      });
    }),
  pipeline: (...stages: Untyped[]): Promise<unknown> =>
    new Promise((resolve, reject) => {
      const last = stages.at(-1);
      const isStage = typeof last !== "object" || status.isNodeStream(last) || status.isIterable(last) || status.isWebWritable(last) || status.isWebPair(last);
      const options = isStage ? undefined : stages.pop();
      pipelines.start(stages, (error, value) => (error ? reject(error) : resolve(value)), options);
    }),
};

const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");
const { isDestroyed, isDisturbed, isErrored, isReadable, isWritable, addAbortSignal } = status;

// With this module in the program, the standard streams can be real ones. `process` loads that when it needs it.
void (() => require("node:internal/stdio/output"));

export = Object.assign(Stream, {
  isDestroyed, isDisturbed, isErrored, isReadable, isWritable, Readable, Writable, Duplex, ...transforms, addAbortSignal, promises, Stream,
  duplexPair: (options?: Settings): BaseDuplex[] => composing.duplexPair(options),
  compose: (...stages: unknown[]): BaseDuplex => composing.compose(...stages),
  pipeline: Object.assign(pipelines.pipeline, { [PROMISIFIED]: promises.pipeline }),
  finished: Object.assign(status.finished, { [PROMISIFIED]: promises.finished }),
  destroy: lifecycle.dispose,
  getDefaultHighWaterMark: lifecycle.getDefaultHighWaterMark,
  setDefaultHighWaterMark: lifecycle.setDefaultHighWaterMark,
  _isUint8Array: (value: unknown): boolean => value instanceof Uint8Array,
  _uint8ArrayToBuffer: lifecycle.toBuffer,
});
