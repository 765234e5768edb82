// `node:internal/stream/compose`: duplex streams put together from other streams and functions.

import binding = require("node:internal/binding");
import Duplex = require("node:internal/stream/duplex");
import errors = require("node:internal/errors");
import lifecycle = require("node:internal/stream/lifecycle");
import pipelines = require("node:internal/stream/pipeline");
import status = require("node:internal/stream/status");
import targets = require("node:internal/events/target");
import transforms = require("node:internal/stream/transform");
import validate = require("node:internal/validate");

const adapters = (): Untyped => require("node:internal/web/adapters?ReadableStream,WritableStream,TransformStream,toWeb,fromWeb,fetch,Blob");

/** Writes go to `input`, and reads come from `output`. Either may be missing. `done` is called when both are over. */
function join(input: Untyped, output: Untyped): Duplex {
  const joined = new Duplex({
    readable: output !== undefined,
    writable: input !== undefined,
    readableObjectMode: Boolean(output?.readableObjectMode),
    writableObjectMode: Boolean(input?.writableObjectMode),
    destroy(error: unknown, callback: AnyFunction): void {
      const isCutShort = (input && !joined.writableFinished) || (output && !joined.readableEnded);
      const reason = error ?? (isCutShort ? errors.aborted() : null);
      if (reason) for (const end of [input, output]) lifecycle.dispose(end, reason);
      callback(reason);
    },
  });
  if (input) {
    let held: AnyFunction | undefined;
    const release = (): void => {
      const callback = held;
      held = undefined;
      callback?.();
    };
    joined._write = (chunk, encoding, callback) => (input.write(chunk, encoding) ? callback() : (held = callback));
    joined._final = (callback) => {
      held = callback;
      input.end();
    };
    input.on("drain", release);
    status.finished(input, { readable: false }, (error) => (error ? joined.destroy(error) : release()));
  }
  if (output) {
    let isWanted = false;
    const pull = (): void => {
      for (let chunk; isWanted && (chunk = output.read()) !== null; ) isWanted = joined.push(chunk);
    };
    joined._read = () => {
      isWanted = true;
      pull();
    };
    output.on("readable", pull);
    status.finished(output, { writable: false }, (error) => (error ? joined.destroy(error) : joined.push(null)));
  }
  return joined;
}

function fromFunction(body: AnyFunction, name: string): Duplex {
  const input = new transforms.PassThrough({ objectMode: true, highWaterMark: 1 });
  const controller = new targets.AbortController();
  input.on("error", () => controller.abort());
  const result: Untyped = body(input.iterator({ destroyOnReturn: false }), { signal: controller.signal });
  if (status.isNodeStream(result)) return duplexFrom(result, name);
  if (status.isIterable(result)) return join(input, pipelines.from(result));
  if (typeof result?.then !== "function") throw pipelines.invalidReturn("Iterable, AsyncIterable or AsyncFunction", name, result);
  const joined = join(input, undefined);
  const endInput = joined._final as AnyFunction;
  const settled = result.then((value: unknown) => {
    if (value !== undefined && value !== null) throw pipelines.invalidReturn("nully", name, value);
    input.resume();
  });
  settled.catch((error: unknown) => joined.destroy(error));
  joined._final = (callback) => endInput(() => settled.then(() => process.nextTick(callback), () => {}));
  return joined;
}

function toNode(it: Untyped): Untyped {
  return status.isWebReadable(it) ? adapters().readableFromWeb(it) : status.isWebWritable(it) ? adapters().writableFromWeb(it) : it;
}

/** `Duplex.from`. */
function duplexFrom(given: Untyped, name = "body"): Duplex {
  const body = toNode(given);
  if (status.isNodeStream(body)) {
    const [reads, writes] = [status.canRead(body), status.canWrite(body)];
    return reads && writes ? body : join(writes ? body : undefined, reads ? body : undefined);
  }
  if (typeof body === "function") return fromFunction(body, name);
  if (typeof body?.arrayBuffer === "function" && typeof body.size === "number") return duplexFrom(body.arrayBuffer().then(Buffer.from));
  if (status.isIterable(body)) return pipelines.from(body, { writable: false }, Duplex) as Duplex;
  if (typeof body?.readable === "object" || typeof body?.writable === "object") {
    const [input, output] = [body.writable, body.readable].map((end) => (end ? (status.isNodeStream(end) ? end : duplexFrom(end)) : undefined));
    return join(input, output);
  }
  if (typeof body?.then !== "function") {
    binding.throwWrongType(name, "of type function or an instance of Blob, ReadableStream, WritableStream, Stream, Iterable, AsyncIterable, or Promise or { readable, writable } pair", body);
  }
  const stream = new Duplex({ objectMode: true, writable: false, read(): void {} });
  const onValue = (value: unknown): void => {
    if (value !== undefined && value !== null) stream.push(value);
    stream.push(null);
  };
  body.then(onValue, (error: unknown) => stream.destroy(error));
  return stream;
}

function compose(...given: Untyped[]): Duplex {
  if (given.length === 0) throw errors.coded(new TypeError('The "streams" argument must be specified'), "ERR_MISSING_ARGS");
  if (given.length === 1) return duplexFrom(given[0]);
  const last = given.length - 1;
  const stages = given.map((stage, index) => (status.isNodeStream(stage) || (index > 0 && index < last) ? stage : duplexFrom(stage)));
  stages.forEach((stage, index) => {
    if (!status.isNodeStream(stage)) return;
    if (index < last && !status.isReadable(stage)) validate.invalid(`streams[${index}]`, given[index], "must be readable");
    if (index > 0 && !status.isWritable(stage)) validate.invalid(`streams[${index}]`, given[index], "must be writable");
  });
  const composed = join(status.isWritable(stages[0]) ? stages[0] : undefined, status.isReadable(stages[last]) ? stages[last] : undefined);
  const over = Promise.withResolvers<void>();
  // It has not finished until its last stage has.
  const endInput = composed._final;
  if (endInput) composed._final = (callback) => endInput(() => over.promise.then(() => process.nextTick(callback)));
  pipelines.start(stages, (error) => (error ? composed.destroy(error) : composed.readable || composed._writableState.writable !== false ? over.resolve() : composed.destroy()));
  return composed;
}

/** Two streams, each of which reads what the other is written. */
function duplexPair(options?: Settings): Duplex[] {
  const held: (AnyFunction | undefined)[] = [];
  const sides: Duplex[] = [0, 1].map((side) => {
    const stream = new Duplex(options);
    stream._read = () => {
      const callback = held[side];
      held[side] = undefined;
      callback?.();
    };
    stream._write = (chunk, _encoding, callback) => {
      if (chunk.length === 0) return process.nextTick(callback);
      held[1 - side] = callback;
      return sides[1 - side].push(chunk);
    };
    stream._final = (callback) => sides[1 - side].once("end", callback).push(null);
    return stream;
  });
  return sides;
}

export = { compose, duplexFrom, duplexPair };
