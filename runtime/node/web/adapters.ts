// `node:internal/web/adapters`: Node's streams as web streams, and the reverse.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import readers = require("node:internal/web/readers");
import stream = require("node:stream");
import writing = require("node:internal/web/writable");

const toReason = (error: Untyped): unknown => (error?.code === "ERR_STREAM_PREMATURE_CLOSE" ? Object.assign(errors.aborted(), { cause: error }) : error);

function readableToWeb(input: Untyped, options: Settings = {}): unknown {
  if (typeof input?._readableState !== "object") binding.throwWrongType("streamReadable", "an stream.Readable", input);
  const { readableObjectMode, readableHighWaterMark: highWaterMark } = input;
  const size = readableObjectMode || options.type === "bytes" ? undefined : (chunk: Untyped): number => chunk.length;
  const underlying = { type: options.type, pull: () => void input.resume(), cancel: (reason: unknown) => stream.destroy(input, reason) };
  const output = new readers.ReadableStream(underlying, options.strategy ?? { highWaterMark, size });
  const source = readers.sourceOf(output, "stream");
  if (!stream.isReadable(input)) {
    void output.cancel();
    return output;
  }
  input.pause().on("data", (chunk: unknown) => {
    source.enqueue(chunk instanceof Buffer && !readableObjectMode ? new Uint8Array(chunk) : chunk);
    if (!source.wantsMore) input.pause();
  });
  stream.finished(input, { writable: false }, (error) => (error ? source.fail(toReason(error)) : readers.closeBytes(source)));
  return output;
}

function writableToWeb(output: Untyped): unknown {
  if (typeof output?.write !== "function" || typeof output.on !== "function") binding.throwWrongType("streamWritable", "an stream.Writable", output);
  let waiting: PromiseWithResolvers<void> | undefined;
  const wait = (): Promise<void> => (waiting = Promise.withResolvers()).promise;
  const underlying = {
    write: (chunk: unknown) => (output.write(chunk instanceof ArrayBuffer && !output.writableObjectMode ? new Uint8Array(chunk) : chunk) ? undefined : wait()),
    abort: (reason: unknown) => stream.destroy(output, reason),
    close: () => (output.writableEnded ? undefined : (output.end(), wait())),
  };
  const input = new writing.WritableStream(underlying, { highWaterMark: output.writableHighWaterMark });
  const sink = writing.sinkOf(input, "stream");
  output.on("drain", () => waiting?.resolve());
  stream.finished(output, { readable: false }, (error) => {
    if (error) waiting?.reject(toReason(error));
    else waiting?.resolve();
    if (error || !sink.isClosing) sink.fail(toReason(error) ?? errors.aborted());
  });
  return input;
}

/** The options for a stream of Node that reads one web stream, or writes another, or both. */
function optionsFor(readable: Untyped, writable: Untyped, options: Settings = {}): Settings {
  const reader = readable && (readers.sourceOf(readable, "readableStream"), readable.getReader());
  const writer = writable && (writing.sinkOf(writable, "writableStream"), writable.getWriter());
  const report = (task: Promise<unknown>, callback: AnyFunction): unknown => task.then(() => process.nextTick(callback), (error) => process.nextTick(callback, error));
  return {
    ...options,
    construct(this: Untyped, callback: AnyFunction): void {
      for (const side of [reader, writer]) side?.closed.catch((error: unknown) => this.destroy(error));
      callback();
    },
    read(this: Untyped): void {
      reader.read().then(({ done, value }: Settings) => this.push(done ? null : value), (error: unknown) => this.destroy(error));
    },
    write: (chunk: unknown, _encoding: string, callback: AnyFunction) => report(writer.ready.then(() => writer.write(chunk)), callback),
    final: (callback: AnyFunction) => report(writer.close(), callback),
    destroy(this: Untyped, error: unknown, callback: AnyFunction): void {
      const ending = this.writableFinished ? undefined : error ? writer?.abort(error) : writer?.close();
      void Promise.allSettled([reader?.cancel(error), ending]).then(() => process.nextTick(callback, error));
    },
  };
}

export = {
  readableToWeb,
  writableToWeb,
  readableFromWeb: (readable: unknown, options?: Settings): unknown => new stream.Readable(optionsFor(readable ?? {}, undefined, options)),
  writableFromWeb: (writable: unknown, options?: Settings): unknown => new stream.Writable(optionsFor(undefined, writable ?? {}, options)),
  duplexFromWeb: (pair: Settings, options?: Settings): unknown => new stream.Duplex(optionsFor(pair?.readable ?? {}, pair?.writable ?? {}, { allowHalfOpen: false, ...options })),
};
