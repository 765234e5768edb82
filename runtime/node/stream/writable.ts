// `node:internal/stream/writable`.

import callable = require("node:internal/events/callable");
import errors = require("node:internal/errors");
import lifecycle = require("node:internal/stream/lifecycle");
import status = require("node:internal/stream/status");
import Stream = require("node:internal/stream/base");

interface Write {
  chunk: Untyped;
  encoding: string;
  callback: AnyFunction;
}

const { defaultMarks } = lifecycle;

function ignore(): void {}

class WritableState implements StreamSide {
  objectMode = false;
  highWaterMark = defaultMarks.bytes;
  length = 0;
  sync = true;
  ended = false;
  constructed = true;
  destroyed = false;
  closed = false;
  closeEmitted = false;
  errored: Untyped = null;
  errorEmitted = false;
  emitClose = true;
  autoDestroy = true;
  defaultEncoding = "utf8";
  /** The writes that wait start at `bufferedIndex`. */
  buffered: Write[] = [];
  bufferedIndex = 0;
  corked = 0;
  /** How many writes, and calls of `_final`, have yet to call back. */
  pendingcb = 0;
  writing = false;
  writelen = 0;
  writecb: AnyFunction = ignore;
  /** The callback for `_write`. */
  onwrite: AnyFunction = ignore;
  /** Writes that completed at once, with the same callback, and share the tick that reports them. */
  completed: { count: number; callback: AnyFunction } | null = null;
  onFinished: AnyFunction[] | null = null;
  bufferProcessing = false;
  decodeStrings = true;
  needDrain = false;
  ending = false;
  finalCalled = false;
  prefinished = false;
  finished = false;
  writable: boolean | undefined = undefined;

  getBuffer(): Write[] {
    return this.buffered.slice(this.bufferedIndex);
  }

  get bufferedRequestCount(): number {
    return this.buffered.length - this.bufferedIndex;
  }

  get isSpent(): boolean {
    return (
      this.ending && this.length === 0 && !this.writing && this.buffered.length === 0 && this.constructed &&
      !this.finished && !this.destroyed && !this.errored && !this.errorEmitted && !this.closeEmitted
    );
  }
}

const destroyedError = (method: string): Error => lifecycle.failure("ERR_STREAM_DESTROYED", `Cannot call ${method} after a stream was destroyed`);

class Methods extends Stream {
  declare _writableState: WritableState;
  declare _construct?: (callback: AnyFunction) => void;
  declare _final?: (callback: AnyFunction) => void;
  declare _writev: ((writes: Write[], callback: AnyFunction) => void) | null;

  _write(chunk: Untyped, encoding: string, callback: AnyFunction): void {
    if (!this._writev) throw lifecycle.failure("ERR_METHOD_NOT_IMPLEMENTED", "The _write() method is not implemented");
    this._writev([{ chunk, encoding } as Write], callback);
  }

  _destroy(error: Untyped, callback: AnyFunction): void {
    callback(error);
  }

  override pipe(): void {
    lifecycle.fail(this, lifecycle.failure("ERR_STREAM_CANNOT_PIPE", "Cannot pipe, not readable"));
  }

  write(chunk: Untyped, encoding?: Untyped, callback?: Untyped): boolean {
    return (typeof encoding === "function" ? submit(this, chunk, undefined, encoding) : submit(this, chunk, encoding, callback)) === true;
  }

  end(chunk?: Untyped, encoding?: Untyped, callback?: Untyped): this {
    const state = this._writableState;
    if (typeof chunk === "function") [chunk, encoding, callback] = [null, null, chunk];
    else if (typeof encoding === "function") [encoding, callback] = [null, encoding];
    const outcome = chunk === null || chunk === undefined || submit(this, chunk, encoding, undefined);
    let error = typeof outcome === "boolean" ? undefined : outcome;
    if (state.corked > 0) {
      state.corked = 1;
      this.uncork();
    }
    if (error === undefined && !state.errored && !state.ending) {
      state.ending = true;
      finishIfSpent(this, state, true);
      state.ended = true;
    } else if (typeof callback === "function") {
      if (state.finished) error ??= lifecycle.failure("ERR_STREAM_ALREADY_FINISHED", "Cannot call end after a stream was finished");
      else if (state.destroyed) error ??= destroyedError("end");
    }
    if (typeof callback !== "function") return this;
    if (error || state.errored || state.finished) process.nextTick(callback, error ?? state.errored);
    else (state.onFinished ??= []).push(callback);
    return this;
  }

  cork(): void {
    this._writableState.corked++;
  }

  uncork(): void {
    const state = this._writableState;
    if (state.corked > 0 && --state.corked === 0 && !state.writing) flush(this, state);
  }

  setDefaultEncoding(encoding: string): this {
    this._writableState.defaultEncoding = lifecycle.checkEncoding(typeof encoding === "string" ? encoding.toLowerCase() : encoding);
    return this;
  }

  destroy(error?: Untyped, callback?: AnyFunction): this {
    const state = this._writableState;
    if (!state.destroyed && (state.buffered.length > 0 || state.onFinished !== null)) process.nextTick(abandon, state);
    lifecycle.destroy(this, error, callback);
    return this;
  }

  _undestroy(): void {
    lifecycle.revive(this);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return status.disposeAsync(this, this.writableFinished);
  }

  [Symbol.for("nodejs.rejection")](error: unknown): void {
    this.destroy(error);
  }

  get writable(): boolean {
    const state = this._writableState;
    return Boolean(state) && state.writable !== false && !state.destroyed && !state.errored && !state.ending && !state.ended;
  }

  set writable(value: boolean) {
    if (this._writableState) this._writableState.writable = Boolean(value);
  }

  get writableAborted(): boolean {
    const state = this._writableState;
    return state.writable !== false && Boolean(state.destroyed || state.errored) && !state.finished;
  }

  get writableNeedDrain(): boolean {
    const state = this._writableState;
    return Boolean(state) && state.needDrain && !state.destroyed && !state.ending;
  }

  get destroyed(): boolean { return this._writableState?.destroyed ?? false; }
  set destroyed(value: boolean) { if (this._writableState) this._writableState.destroyed = value; }
  get closed(): boolean { return this._writableState?.closed ?? false; }
  get errored(): Untyped { return this._writableState?.errored ?? null; }
  get writableFinished(): boolean { return this._writableState?.finished ?? false; }
  get writableEnded(): boolean { return this._writableState?.ending ?? false; }
  get writableObjectMode(): boolean { return this._writableState?.objectMode ?? false; }
  get writableBuffer(): Write[] { return this._writableState?.getBuffer(); }
  get writableHighWaterMark(): number { return this._writableState?.highWaterMark; }
  get writableCorked(): number { return this._writableState?.corked ?? 0; }
  get writableLength(): number { return this._writableState?.length; }
}

Methods.prototype._writev = null;

/** Gives a stream its writable side. */
function addSide(stream: Methods, options: Settings | undefined, isDuplex: boolean): void {
  stream._events ??= new lifecycle.StreamEvents() as Untyped;
  const state = (stream._writableState = new WritableState());
  state.onwrite = (error) => afterWrite(stream, state, error);
  if (!options) return;
  lifecycle.configure(state, options, isDuplex ? "writableObjectMode" : undefined, isDuplex ? "writableHighWaterMark" : undefined);
  state.decodeStrings = options.decodeStrings !== false;
  if (typeof options.write === "function") stream._write = options.write;
  if (typeof options.writev === "function") stream._writev = options.writev;
  if (typeof options.destroy === "function") stream._destroy = options.destroy;
  if (typeof options.final === "function") stream._final = options.final;
  if (typeof options.construct === "function") stream._construct = options.construct;
}

function afterConstruction(stream: Methods): void {
  const state = stream._writableState;
  if (!state.writing) flush(stream, state);
  finishIfSpent(stream, state, false);
}

const Writable = Object.assign(
  callable(Methods, function Writable(this: Methods, options?: Settings): unknown {
    // A duplex stream of the old kind calls both constructors.
    const isDuplex = (this as Untyped)?._readableState !== undefined;
    if (!isDuplex && !(this instanceof Writable)) return new (Writable as Untyped)(options);
    addSide(this, options, isDuplex);
    Stream.call(this, options);
    if (options?.signal) status.addAbortSignal(options.signal, this);
    if (typeof this._construct === "function") lifecycle.construct(this, afterConstruction);
    return undefined;
  }),
  { WritableState: Object.assign(WritableState, { addSide, afterConstruction }) },
);
type Writable = Methods;

// A duplex stream inherits from `Readable` alone, and yet counts as a `Writable`.
Object.defineProperty(Writable, Symbol.hasInstance, {
  value(this: unknown, candidate: Untyped): boolean {
    return Function.prototype[Symbol.hasInstance].call(this, candidate) || (this === Writable && candidate?._writableState instanceof WritableState);
  },
});

/** Says whether there is room for more, or gives the error that refused the chunk. */
function submit(stream: Methods, chunk: Untyped, given: Untyped, done: unknown): boolean | Error {
  const state = stream._writableState;
  const callback = typeof done === "function" ? (done as AnyFunction) : ignore;
  let encoding: string = given || (state.objectMode ? given : state.defaultEncoding);
  if (chunk === null) throw errors.coded(new TypeError("May not write null values to stream"), "ERR_STREAM_NULL_VALUES");
  if (!state.objectMode) {
    if (given && given !== "buffer") lifecycle.checkEncoding(given);
    if (typeof chunk !== "string" || state.decodeStrings) {
      chunk = typeof chunk === "string" ? Buffer.from(chunk, encoding) : chunk instanceof Buffer ? chunk : lifecycle.toBuffer(chunk);
      encoding = "buffer";
    }
  } else {
    encoding ??= state.defaultEncoding;
  }
  if (state.ending || state.destroyed) {
    const error = state.ending ? lifecycle.failure("ERR_STREAM_WRITE_AFTER_END", "write after end") : destroyedError("write");
    process.nextTick(callback, error);
    lifecycle.fail(stream, error, true);
    return error;
  }
  const size = state.objectMode ? 1 : chunk.length;
  state.pendingcb++;
  state.length += size;
  if (state.writing || state.corked > 0 || state.errored || !state.constructed) {
    state.buffered.push({ chunk, encoding, callback });
  } else {
    begin(state, size, callback);
    stream._write(chunk, encoding, state.onwrite);
    state.sync = false;
  }
  const hasRoom = state.length < state.highWaterMark || state.length === 0;
  if (!hasRoom) state.needDrain = true;
  return hasRoom && !state.errored && !state.destroyed;
}

function begin(state: WritableState, size: number, callback: AnyFunction): void {
  state.writelen = size;
  state.writecb = callback;
  state.writing = state.sync = true;
}

/** Starts the writes that wait. */
function flush(stream: Methods, state: WritableState): void {
  if (state.buffered.length === 0 || state.corked > 0 || state.bufferProcessing || state.destroyed || !state.constructed) return;
  state.bufferProcessing = true;
  if (state.bufferedRequestCount > 1 && stream._writev) {
    const writes = state.bufferedIndex === 0 ? state.buffered : state.getBuffer();
    const callbacks = writes.map((write) => write.callback).filter((callback) => callback !== ignore);
    state.buffered = [];
    state.bufferedIndex = 0;
    state.pendingcb -= writes.length - 1;
    begin(state, state.length, callbacks.length === 0 ? ignore : (error) => callbacks.forEach((callback) => callback(error)));
    stream._writev(writes, state.onwrite);
    state.sync = false;
  } else {
    do {
      const { chunk, encoding, callback } = state.buffered[state.bufferedIndex++];
      begin(state, state.objectMode ? 1 : chunk.length, callback);
      if (state.destroyed) state.onwrite(destroyedError("write"));
      else stream._write(chunk, encoding, state.onwrite);
      state.sync = false;
    } while (state.bufferedIndex < state.buffered.length && !state.writing && !state.errored);
    if (state.bufferedIndex * 2 >= state.buffered.length) {
      state.buffered = state.getBuffer();
      state.bufferedIndex = 0;
    }
  }
  state.bufferProcessing = false;
}

function afterWrite(stream: Methods, state: WritableState, error: unknown): void {
  if (!state.writing) return lifecycle.fail(stream, lifecycle.failure("ERR_MULTIPLE_CALLBACK", "Callback called multiple times"));
  const { sync, writecb: callback } = state;
  state.writing = false;
  state.writecb = ignore;
  state.length -= state.writelen;
  state.writelen = 0;
  if (error) {
    lifecycle.recordError(stream, error);
    return sync ? process.nextTick(reportFailure, stream, state, error, callback) : reportFailure(stream, state, error, callback);
  }
  flush(stream, state);
  if (!sync) {
    reportWrites(stream, state, 1, callback);
  } else if (state.completed?.callback === callback) {
    state.completed.count++;
  } else if (callback === ignore && !state.destroyed && !(state.needDrain && state.length === 0)) {
    // Nobody waits to hear of it.
    state.pendingcb--;
    if (state.ending) finishIfSpent(stream, state, true);
  } else {
    const completed = (state.completed = { count: 1, callback });
    process.nextTick(() => {
      state.completed = null;
      reportWrites(stream, state, completed.count, callback);
    });
  }
}

function reportFailure(stream: Methods, state: WritableState, error: unknown, callback: AnyFunction): void {
  state.pendingcb--;
  callback(error);
  abandon(state);
  lifecycle.fail(stream, error);
}

function reportWrites(stream: Methods, state: WritableState, count: number, callback: AnyFunction): void {
  if (state.needDrain && state.length === 0 && !state.ending && !state.destroyed) {
    state.needDrain = false;
    stream.emit("drain");
  }
  for (let left = count; left > 0; left--) {
    state.pendingcb--;
    callback(null);
  }
  if (state.destroyed) abandon(state);
  if (state.ending) finishIfSpent(stream, state, true);
}

/** Fails the writes that wait, and whoever waits for the end. */
function abandon(state: WritableState): void {
  if (state.writing) return;
  const writes = state.getBuffer();
  state.buffered = [];
  state.bufferedIndex = 0;
  for (const { chunk, callback } of writes) {
    state.length -= state.objectMode ? 1 : chunk.length;
    callback(state.errored ?? destroyedError("write"));
  }
  if (state.onFinished !== null) notifyEnders(state, state.errored ?? destroyedError("end"));
}

function notifyEnders(state: WritableState, error: unknown): void {
  const callbacks = state.onFinished ?? [];
  state.onFinished = null;
  for (const callback of callbacks) callback(error);
}

function finishIfSpent(stream: Methods, state: WritableState, later: boolean): void {
  if (!state.isSpent) return;
  if (!state.prefinished && !state.finalCalled) {
    state.finalCalled = true;
    if (typeof stream._final === "function") callFinal(stream, state);
    else prefinish(stream, state);
  }
  if (state.pendingcb !== 0) return;
  state.pendingcb++;
  const finishUnlessRevived = (): unknown => (state.isSpent ? finish(stream, state) : state.pendingcb--);
  if (later) process.nextTick(finishUnlessRevived);
  else finishUnlessRevived();
}

function prefinish(stream: Methods, state: WritableState): void {
  state.prefinished = true;
  stream.emit("prefinish");
}

function callFinal(stream: Methods, state: WritableState): void {
  let isDone = false;
  const done = (error: unknown): void => {
    if (isDone) return lifecycle.fail(stream, error ?? lifecycle.failure("ERR_MULTIPLE_CALLBACK", "Callback called multiple times"));
    isDone = true;
    state.pendingcb--;
    if (error) {
      notifyEnders(state, error);
      lifecycle.fail(stream, error, state.sync);
    } else if (state.isSpent) {
      prefinish(stream, state);
      state.pendingcb++;
      process.nextTick(finish, stream, state);
    }
  };
  state.sync = true;
  state.pendingcb++;
  try {
    stream._final?.(done);
  } catch (error) {
    done(error);
  }
  state.sync = false;
}

function finish(stream: Methods, state: WritableState): void {
  state.pendingcb--;
  state.finished = true;
  notifyEnders(state, null);
  stream.emit("finish");
  const reading = (stream as Untyped)._readableState;
  if (state.autoDestroy && (!reading || (reading.autoDestroy && (reading.endEmitted || reading.readable === false)))) stream.destroy();
}

export = Writable;
