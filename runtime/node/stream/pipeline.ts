// `node:internal/stream/pipeline`: streams made from other things, and chains of them.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import lifecycle = require("node:internal/stream/lifecycle");
import Readable = require("node:internal/stream/readable");
import status = require("node:internal/stream/status");
import transforms = require("node:internal/stream/transform");
import validate = require("node:internal/validate");

/** `Readable.from`. `Kind` may also be `Duplex`. */
function from(source: Untyped, options?: Settings, Kind: new (options: Settings) => Readable = Readable): Readable {
  const isOneChunk = typeof source === "string" || source instanceof Buffer;
  if (!isOneChunk && !status.isIterable(source)) binding.throwWrongType("iterable", "an instance of Iterable", source);
  const isAsync = !isOneChunk && source[Symbol.asyncIterator] !== undefined;
  const iterator = isAsync ? source[Symbol.asyncIterator]() : (isOneChunk ? [source] : source)[Symbol.iterator]();
  const stream = new Kind({ objectMode: true, highWaterMark: isOneChunk ? undefined : 1, ...options });
  let isPulling = false;

  async function pull(): Promise<void> {
    try {
      for (;;) {
        const { value, done } = isAsync ? await iterator.next() : iterator.next();
        if (done) return void stream.push(null);
        const chunk = typeof value?.then === "function" ? await value : value;
        if (chunk === null) throw errors.coded(new TypeError("May not write null values to stream"), "ERR_STREAM_NULL_VALUES");
        if (!stream.push(chunk)) break;
      }
      isPulling = false;
    } catch (error) {
      stream.destroy(error);
    }
  }

  async function close(error: unknown): Promise<void> {
    if (error && typeof iterator.throw === "function" && (await iterator.throw(error)).done) return;
    await (await iterator.return?.())?.value;
  }

  stream._read = () => {
    if (isPulling) return;
    isPulling = true;
    void pull();
  };
  stream._destroy = (error, callback) => {
    close(error).then(() => process.nextTick(callback, error), (other) => process.nextTick(callback, other || error));
  };
  return stream;
}

function invalidReturn(expected: string, stage: string, actual: Untyped): Error {
  const kind = typeof actual === "object" && actual?.constructor?.name ? `instance of ${actual.constructor.name}` : actual === undefined || actual === null ? String(actual) : `type ${typeof actual} (${binding.inspect(actual)})`;
  return errors.coded(new TypeError(`Expected ${expected} to be returned from the "${stage}" function but got ${kind}.`), "ERR_INVALID_RETURN_VALUE");
}

function toIterable(source: Untyped): Untyped {
  if (status.isWebPair(source)) return source.readable;
  if (status.isIterable(source)) return source;
  if (status.canRead(source)) return Readable.prototype.iterator.call(source);
  return binding.throwWrongType("val", "an instance of Readable, Iterable, or AsyncIterable", source);
}

async function pumpToNode(source: Untyped, target: Untyped, ends: boolean): Promise<void> {
  let wake: (() => void) | undefined;
  let outcome: { error: unknown } | undefined;
  const onDrain = (): void => wake?.();
  const wait = async (): Promise<void> => {
    if (outcome === undefined) await new Promise<void>((resolve) => (wake = resolve));
    if (outcome?.error) throw outcome.error;
  };
  target.on("drain", onDrain);
  const stopWatching = status.finished(target, { readable: false }, (error) => {
    outcome = { error };
    wake?.();
  });
  try {
    if (target.writableNeedDrain) await wait();
    for await (const chunk of source) if (!target.write(chunk)) await wait();
    if (!ends) return;
    target.end();
    await wait();
  } finally {
    stopWatching();
    target.off("drain", onDrain);
  }
}

async function pumpToWeb(source: Untyped, target: Untyped, ends: boolean): Promise<void> {
  const writer = (target.writable ?? target).getWriter();
  try {
    for await (const chunk of source) {
      await writer.ready;
      writer.write(chunk).catch(() => {});
    }
    await writer.ready;
    if (ends) await writer.close();
  } catch (error) {
    await writer.abort(error);
    throw error;
  }
}

const isPremature = (error: Untyped): boolean => error?.code === "ERR_STREAM_PREMATURE_CLOSE";

/** One run of a pipeline. It is over when each link has reported, and keeps the most telling error. */
class Run {
  #links = 0;
  #error: Untyped;
  #teardowns: ((error: unknown) => void)[] = [];
  #controller: { signal: AbortSignal; abort(): void } | undefined;
  #callback: AnyFunction;
  #outerSignal: AbortSignal | undefined;
  #onAbort = (): void => this.#fail(errors.aborted(this.#outerSignal));
  /** For the last stream, which the program may go on to read. */
  cleanUps: (() => void)[] = [];
  value: unknown;

  constructor(callback: AnyFunction, signal: AbortSignal | undefined) {
    this.#callback = callback;
    this.#outerSignal = signal;
    if (signal?.aborted) queueMicrotask(this.#onAbort);
    else signal?.addEventListener("abort", this.#onAbort, { once: true });
  }

  get signal(): AbortSignal {
    const { AbortController } = require("node:internal/events/target?pipeline") as Untyped;
    return (this.#controller ??= new AbortController()).signal;
  }

  /** Gives the function by which a new link reports. */
  link(): (error?: unknown) => void {
    this.#links++;
    return (error) => {
      this.#fail(error);
      if (--this.#links > 0) return;
      this.#tearDown();
      if (!this.#error) for (const cleanUp of this.cleanUps) cleanUp();
      process.nextTick(this.#callback, this.#error, this.value);
    };
  }

  follow(pumping: Promise<void>): void {
    const report = this.link();
    pumping.then(() => report(), report);
  }

  /** Has a stream destroyed, if the run fails before the stream is done. */
  own(stream: Untyped, reads: boolean, writes: boolean, isLast: boolean): void {
    let isDone = false;
    const onError = (error: Untyped): unknown => error?.name !== "AbortError" && !isPremature(error) && this.#fail(error);
    const stopWatching = status.finished(stream, { readable: reads, writable: writes }, (error) => (isDone = !error));
    this.#teardowns.push((error) => isDone || (isLast && !error) || lifecycle.dispose(stream, error ?? lifecycle.failure("ERR_STREAM_DESTROYED", "Cannot call pipe after a stream was destroyed")));
    stream.on("error", onError);
    if (isLast && status.isReadable(stream)) this.cleanUps.push(stopWatching, () => stream.removeListener("error", onError));
  }

  #fail(error: Untyped): void {
    if (!error) return;
    if (!this.#error || isPremature(this.#error) || (this.#error.name === "AbortError" && !isPremature(error))) this.#error = error;
    this.#tearDown();
  }

  #tearDown(): void {
    for (const teardown of this.#teardowns.splice(0)) teardown(this.#error);
    this.#outerSignal?.removeEventListener("abort", this.#onAbort);
    this.#controller?.abort();
  }
}

function pipeLink(run: Run, source: Untyped, target: Untyped, ends: boolean): () => void {
  const [sourceDone, targetDone] = [run.link(), run.link()];
  source.pipe(target, { end: false });
  if (!ends) targetDone();
  else if (status.isReadToEnd(source, true)) process.nextTick(() => target.end());
  else source.once("end", () => target.end());
  status.finished(source, { readable: true, writable: false }, (error) => {
    const state = source._readableState;
    // It closed with all its data in the buffer, which can still be read.
    if (isPremature(error) && state?.ended && !state.errored && !state.errorEmitted && !target.destroyed) source.once("end", sourceDone).once("error", sourceDone);
    else sourceDone(error);
  });
  return ends ? status.finished(target, { readable: false, writable: true }, targetDone) : () => {};
}

/** The stream that stands for what the last function of a pipeline returned. */
function drainLast(run: Run, result: Untyped, ends: boolean): Untyped {
  const output = new transforms.PassThrough({ objectMode: true });
  if (typeof result?.then === "function") {
    const report = run.link();
    const onValue = (value: unknown): void => {
      run.value = value;
      if (value !== undefined && value !== null) output.write(value);
      if (ends) output.end();
      report();
    };
    result.then(onValue, (error: unknown) => {
      output.destroy(error);
      report(error);
    });
  } else if (result?.[Symbol.asyncIterator] || status.isWebPair(result)) {
    run.follow(pumpToNode(toIterable(result), output, ends));
  } else {
    throw invalidReturn("AsyncIterable or Promise", "destination", result);
  }
  run.own(output, false, true, true);
  return output;
}

function start(stages: Untyped[], callback: AnyFunction, options?: Settings): Untyped {
  if (stages.length === 1 && Array.isArray(stages[0])) [stages] = stages;
  if (stages.length < 2) throw errors.coded(new TypeError('The "streams" argument must be specified'), "ERR_MISSING_ARGS");
  if (options?.signal !== undefined) status.checkSignal(options.signal, "options.signal");
  const run = new Run(callback, options?.signal);
  let current: Untyped;
  stages.forEach((stage, index) => {
    const isLast = index === stages.length - 1;
    const ends = (!isLast || options?.end !== false) && !stage?._isStdio;
    const isStream = status.isNodeStream(stage);
    if (isStream && index > 0 && (stage.closed || stage.destroyed)) throw lifecycle.failure("ERR_STREAM_UNABLE_TO_PIPE", "Cannot pipe to a closed or destroyed stream");
    if (isStream && (ends || !isLast)) run.own(stage, !isLast, index > 0, isLast);

    if (typeof stage === "function") {
      current = index === 0 ? stage({ signal: run.signal }) : stage(toIterable(current), { signal: run.signal });
      if (isLast) current = drainLast(run, current, ends);
      else if (index === 0 && !status.isIterable(current)) throw invalidReturn("Iterable, AsyncIterable or Stream", "source", current);
      else if (index > 0 && !current?.[Symbol.asyncIterator]) throw invalidReturn("AsyncIterable", `transform[${index - 1}]`, current);
      return;
    }
    if (index === 0) {
      current = status.isIterable(stage) || isStream || status.isWebPair(stage) ? stage : compose().duplexFrom(stage);
      return;
    }
    if (status.isWebWritable(stage) || status.isWebPair(stage)) {
      run.follow(pumpToWeb(toIterable(current), stage, ends));
    } else if (!isStream) {
      binding.throwWrongType("body", "of type function or an instance of Blob, ReadableStream, WritableStream, Stream, Iterable, AsyncIterable, or Promise or { readable, writable } pair", stage);
    } else if (status.canRead(current)) {
      const stopWatching = pipeLink(run, current, stage, ends);
      if (isLast && status.isReadable(stage)) run.cleanUps.push(stopWatching);
    } else {
      run.follow(pumpToNode(toIterable(current), stage, ends));
    }
    current = stage;
  });
  return current;
}

const compose = (): Untyped => require("node:internal/stream/compose?pipeline");

function pipeline(...stages: Untyped[]): Untyped {
  return start(stages.slice(0, -1), validate.func(stages.at(-1), "streams[stream.length - 1]"));
}

export = { from, invalidReturn, pipeline, start };
