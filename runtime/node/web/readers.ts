// `node:internal/web/readers`: the classes through which programs use a readable web stream.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import targets = require("node:internal/events/target");
import validate = require("node:internal/validate");
import workings = require("node:internal/web/readable");

const { ByteSource, Source, invalidState, markOf } = workings;
type Source = InstanceType<typeof Source>;
type ByteSource = InstanceType<typeof ByteSource>;

const WEB = Symbol.for("perry.webStream");

function internal<Made>(source: Made): Made {
  if (source instanceof Source) return source;
  throw errors.coded(new TypeError("Illegal constructor"), "ERR_ILLEGAL_CONSTRUCTOR");
}

function requireOpen<Made extends Source>(source: Made): Made {
  if (source.isOpen) return source;
  throw invalidState(source instanceof ByteSource && !source.isClosing ? "ReadableStream is already closed" : "Controller is already closed");
}

function checkView(view: Untyped, name: string): Untyped {
  if (!ArrayBuffer.isView(view)) binding.throwWrongType(name, "an instance of Buffer, TypedArray, or DataView", view);
  if (view.byteLength === 0) throw invalidState("View or Viewed ArrayBuffer is zero-length or detached");
  return view;
}

class ReadableStreamDefaultController {
  #source: Source;

  constructor(source: Source) {
    this.#source = internal(source);
  }

  get desiredSize(): number | null { return this.#source.desiredSize; }
  close(): void { requireOpen(this.#source).close(); }
  enqueue(chunk?: unknown): void { requireOpen(this.#source).enqueue(chunk); }
  error(reason?: unknown): void { this.#source.fail(reason); }
}

class ReadableStreamBYOBRequest {
  #source: ByteSource;
  #offer: { view: Uint8Array | null };

  constructor(source: ByteSource) {
    this.#source = internal(source);
    const [{ buffer, offset, length, filled }] = source.targets;
    this.#offer = source.offer = Object.assign({ view: new Uint8Array(buffer, offset + filled, length - filled) }, { request: this });
  }

  get view(): Uint8Array | null {
    return this.#offer.view;
  }

  #requireValid(): void {
    if (this.view === null) throw invalidState("This BYOB request has been invalidated");
  }

  respond(count: number): void {
    this.#requireValid();
    this.#source.respond(count, this.#source.targets[0].buffer);
  }

  respondWithNewView(view: Untyped): void {
    this.#requireValid();
    const [{ offset, filled }] = this.#source.targets;
    if (view.byteOffset !== offset + filled) throw errors.coded(new RangeError(`The argument 'view' is invalid. Received ${binding.inspect(view)}`), "ERR_INVALID_ARG_VALUE");
    this.#source.respond(view.byteLength, view.buffer);
  }
}

class ReadableByteStreamController {
  #source: ByteSource;

  constructor(source: ByteSource) {
    this.#source = internal(source);
  }

  get byobRequest(): ReadableStreamBYOBRequest | null {
    const source = this.#source;
    return source.targets.length === 0 ? null : ((source.offer as Untyped)?.request ?? new ReadableStreamBYOBRequest(source));
  }

  get desiredSize(): number | null { return this.#source.desiredSize; }
  close(): void { requireOpen(this.#source).close(); }
  error(reason?: unknown): void { this.#source.fail(reason); }

  enqueue(chunk: Untyped): void {
    const { buffer, byteOffset, byteLength } = checkView(chunk, "buffer");
    requireOpen(this.#source).enqueue(new Uint8Array(buffer.transfer(), byteOffset, byteLength));
  }
}

const sourceOf = (stream: Untyped, name: string): Source => (stream?.[WEB] instanceof Source ? stream[WEB] : binding.throwWrongType(name, "an instance of ReadableStream", stream));
const unattached = (): Promise<never> => Promise.reject(invalidState("The reader is not attached to a stream"));

/** A class for readers that adds `read`. */
function readerClass(isByob: boolean, read: (source: Untyped, ...operands: Untyped[]) => Promise<IteratorResult<Untyped>>) {
  return class {
    #source: Source | undefined;
    #lock: NonNullable<Source["reader"]>;

    constructor(stream: unknown) {
      this.#source = sourceOf(stream, "stream");
      if (isByob && !(this.#source instanceof ByteSource)) validate.invalid("stream", stream, "must be a byte stream");
      this.#lock = this.#source.lock(isByob);
    }

    get closed(): Promise<void> { return this.#lock.closed.promise; }
    read(view?: unknown, options?: Settings): Promise<IteratorResult<Untyped>> { return this.#source ? read(this.#source, view, options) : unattached(); }
    cancel(reason?: unknown): Promise<unknown> { return this.#source?.cancel(reason) ?? unattached(); }

    releaseLock(): void {
      this.#source?.release();
      this.#source = undefined;
    }
  };
}

function readInto(source: ByteSource, view: Untyped, options: Settings | undefined): Promise<IteratorResult<Untyped>> {
  return new Promise((resolve, error) => {
    const least = validate.integer(options?.min ?? 1, "options.min", 1, checkView(view, "view").length ?? view.byteLength);
    source.readInto(view, least, { chunk: (value) => resolve({ done: false, value }), close: (value) => resolve({ done: true, value }), error });
  });
}

class ReadableStreamDefaultReader extends readerClass(false, (source: Source) => source.next()) {}
class ReadableStreamBYOBReader extends readerClass(true, readInto) {}

class ReadableStream {
  #source: Source;

  constructor(given: Settings = {}, strategy: Settings = {}) {
    const underlying: Settings = validate.object(given, "source");
    if (underlying.type !== undefined && `${underlying.type}` !== "bytes") validate.invalid("source.type", underlying.type);
    if (underlying.type === undefined) {
      this.#source = new Source(markOf(strategy, 1), strategy?.size === undefined ? undefined : validate.func(strategy.size, "strategy.size"));
      this.#source.start(underlying, new ReadableStreamDefaultController(this.#source));
      return;
    }
    if (strategy?.size !== undefined) throw errors.coded(new RangeError("The property 'strategy.size' is invalid"), "ERR_INVALID_ARG_VALUE");
    if (underlying.autoAllocateChunkSize === 0) validate.invalid("source.autoAllocateChunkSize", 0);
    const source = (this.#source = Object.assign(new ByteSource(markOf(strategy, 0)), { chunkSize: underlying.autoAllocateChunkSize }));
    source.start(underlying, new ReadableByteStreamController(source));
  }

  static from(iterable: Untyped): ReadableStream {
    const iterator = (iterable?.[Symbol.asyncIterator] ?? iterable?.[Symbol.iterator])?.call(iterable);
    if (iterator === undefined) throw errors.coded(new TypeError(`${binding.inspect(iterable)} must be iterable`), "ERR_ARG_NOT_ITERABLE");
    async function pull(controller: ReadableStreamDefaultController): Promise<void> {
      const { done, value } = await iterator.next();
      if (done) controller.close();
      else controller.enqueue(await value);
    }
    return new ReadableStream({ pull, cancel: (reason: unknown) => iterator.return?.(reason) }, { highWaterMark: 0 });
  }

  get [WEB](): Source { return this.#source; }
  get locked(): boolean { return this.#source.reader !== undefined; }

  cancel(reason?: unknown): Promise<unknown> {
    return this.locked ? Promise.reject(invalidState("ReadableStream is locked")) : this.#source.cancel(reason);
  }

  getReader(options: Settings = {}): ReadableStreamDefaultReader {
    const mode = options?.mode;
    if (mode !== undefined && `${mode}` !== "byob") validate.invalid("options.mode", mode);
    return new (mode === undefined ? ReadableStreamDefaultReader : ReadableStreamBYOBReader)(this);
  }

  pipeThrough(pair: Settings, options: Settings = {}): ReadableStream {
    const { readable, writable } = pair ?? {};
    sourceOf(readable, "transform.readable");
    pipe(this.#source, writable, "transform.writable", options).catch(() => {});
    return readable;
  }

  pipeTo(destination: unknown, options: Settings = {}): Promise<void> {
    return Promise.try(pipe, this.#source, destination, "destination", options);
  }

  tee(): ReadableStream[] {
    return tee(this.#source);
  }

  values(options: Settings = {}): AsyncIterableIterator<Untyped> {
    const source = this.#source;
    let isOver = false;
    /** Calls take their turns. */
    let last: Promise<unknown> | undefined;
    const inTurn = (step: () => Promise<IteratorResult<Untyped>>): Promise<IteratorResult<Untyped>> => (last = last ? last.then(step, step) : step());
    const finish = (): void => {
      isOver = true;
      source.release();
    };
    const next = (): Promise<IteratorResult<Untyped>> =>
      new Promise((resolve, reject) => {
        if (isOver) return resolve({ done: true, value: undefined });
        return source.read({
          chunk: (value) => resolve({ done: false, value }),
          close: () => resolve({ done: true, value: finish() }),
          error: (reason) => reject((finish(), reason)),
        });
      });
    const leave = async (value: unknown): Promise<IteratorResult<Untyped>> => {
      const cancelled = isOver || options?.preventCancel ? undefined : source.cancel(value);
      if (!isOver) finish();
      await cancelled;
      return { done: true, value };
    };
    source.lock(false);
    return {
      next: () => inTurn(next),
      return: (value) => inTurn(() => leave(value)),
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }

  [Symbol.asyncIterator](options?: Settings): AsyncIterableIterator<Untyped> {
    return this.values(options);
  }
}

function pipe(source: Source, destination: unknown, name: string, options: Settings): Promise<void> {
  const sink = (require("node:internal/web/writable") as Untyped).sinkOf(destination, name);
  const { preventAbort, preventCancel, preventClose, signal } = options ?? {};
  if (signal !== undefined && !(signal instanceof targets.AbortSignal)) binding.throwWrongType("options.signal", "an instance of AbortSignal", signal);
  if (source.reader || sink.writer) throw invalidState(`The ${source.reader ? "Readable" : "Writable"}Stream is locked`);
  const [reader, writer] = [source.lock(false), sink.lock()];
  const outcome = Promise.withResolvers<void>();
  let lastWrite: Promise<unknown> | undefined;
  let isEnding = false;
  source.disturbed = true;

  /** Lets the writes in progress finish, takes a last action, and lets both streams go. */
  async function shutDown(action: () => unknown, ...failure: [unknown?]): Promise<void> {
    if (isEnding) return;
    isEnding = true;
    // The write that ends the pipe may not have returned yet.
    await Promise.resolve();
    for (let awaited; awaited !== lastWrite && sink.state === "writable" && !sink.isClosing; ) await (awaited = lastWrite);
    try {
      await action();
    } catch (error) {
      failure = [error];
    }
    source.release();
    sink.release();
    signal?.removeEventListener("abort", onAbort);
    if (failure.length > 0) outcome.reject(failure[0]);
    else outcome.resolve();
  }

  function onAbort(): void {
    const { reason } = signal;
    const both = (): unknown => Promise.all([!preventAbort && sink.state === "writable" && sink.abort(reason), !preventCancel && source.state === "readable" && source.cancel(reason)]);
    void shutDown(both, reason);
  }

  const closeSink = (): unknown => preventClose || sink.isClosing || (sink.state === "errored" ? Promise.reject(sink.error) : sink.close());
  const cancelSource = (error: unknown): Promise<void> => shutDown(() => preventCancel || source.cancel(error), error);
  const ignore = (): void => {};
  const forward = (chunk: unknown): void => {
    if (sink.writer === writer) lastWrite = sink.write(chunk).catch(ignore);
    step();
  };
  const read = (): unknown => isEnding || source.read({ chunk: (chunk) => queueMicrotask(() => forward(chunk)), close: ignore, error: ignore });
  const step = (): unknown => isEnding || writer.ready.promise.then(read, ignore);

  if (signal?.aborted) onAbort();
  else signal?.addEventListener("abort", onAbort, { once: true });
  if (sink.isClosing && source.state === "readable") void cancelSource(invalidState("Destination WritableStream is closed"));
  // A microtask later than the last chunk, which `forward` has yet to write.
  reader.closed.promise.then().then(() => shutDown(closeSink), (error: unknown) => shutDown(() => preventAbort || sink.abort(error), error));
  writer.closed.promise.catch(cancelSource);
  step();
  return outcome.promise;
}

function tee(source: Source): ReadableStream[] {
  const { closed } = source.lock(false);
  const isBytes = source instanceof ByteSource;
  const cancelled = Promise.withResolvers<unknown>();
  const reasons: unknown[] = [];
  let [isReading, isWanted] = [false, false];
  const deliver = (chunk: Untyped): void => {
    isWanted = false;
    branches.forEach((branch, index) => branch.enqueue(isBytes && index === 0 ? chunk.slice() : chunk));
    isReading = false;
    if (isWanted) pull();
  };
  const close = (): void => {
    for (const branch of branches) closeBytes(branch);
    cancelled.resolve(undefined);
  };
  const pull = (): void => {
    isWanted = isReading;
    if (isReading) return;
    isReading = true;
    source.read({ chunk: (chunk) => queueMicrotask(() => deliver(chunk)), close, error(): void {} });
  };
  const cancel = (index: number, reason: unknown): Promise<unknown> => {
    reasons[index] = reason;
    if (0 in reasons && 1 in reasons) cancelled.resolve(source.cancel(reasons));
    return cancelled.promise;
  };
  const streams = [0, 1].map((index) => new ReadableStream({ type: isBytes ? "bytes" : undefined, pull, cancel: (reason: unknown) => cancel(index, reason) }));
  const branches = streams.map((stream) => sourceOf(stream, "stream"));
  closed.promise.catch((error) => {
    for (const branch of branches) branch.fail(error);
    cancelled.resolve(undefined);
  });
  return streams;
}

/** Closes a stream, and gives a reader that waits its buffer back. */
function closeBytes(source: Source): void {
  source.close();
  if (source instanceof ByteSource && source.state === "closed" && source.reader?.isByob && source.targets.length > 0) source.respond(0, source.targets[0].buffer);
}

/** A stream of bytes for our own use, with the workings through which to feed it. */
function byteStream(underlying: Settings, highWaterMark = 0): [ReadableStream, Source] {
  const stream = new ReadableStream({ type: "bytes", ...underlying }, { highWaterMark });
  return [stream, sourceOf(stream, "stream")];
}

/** A stream of some bytes, which become its own. */
function streamOf(bytes: Uint8Array): ReadableStream {
  const [stream, source] = byteStream({});
  if (bytes.length > 0) source.enqueue(bytes);
  source.close();
  return stream;
}

targets.describe({
  ReadableByteStreamController: [ReadableByteStreamController, ""],
  ReadableStream: [ReadableStream, ({ locked, [WEB]: source }) => ({ locked, state: source.state, supportsBYOB: source instanceof ByteSource })],
  ReadableStreamBYOBReader: [ReadableStreamBYOBReader],
  ReadableStreamBYOBRequest: [ReadableStreamBYOBRequest, "view"],
  ReadableStreamDefaultController: [ReadableStreamDefaultController, ""],
  ReadableStreamDefaultReader: [ReadableStreamDefaultReader],
});

export = {
  ReadableByteStreamController, ReadableStream, ReadableStreamBYOBReader, ReadableStreamBYOBRequest, ReadableStreamDefaultController,
  ReadableStreamDefaultReader, byteStream, closeBytes, sourceOf, streamOf,
};
