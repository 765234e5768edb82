// `node:internal/stream/readable`.

import callable = require("node:internal/events/callable");
import decoding = require("node:string_decoder");
import lifecycle = require("node:internal/stream/lifecycle");
import status = require("node:internal/stream/status");
import Stream = require("node:internal/stream/base");
import validate = require("node:internal/validate");

const { defaultMarks } = lifecycle;
const MAX_MARK = 2 ** 30;
const NO_PIPES: Untyped[] = [];

class ReadableState implements StreamSide {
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
  /** The chunks that wait start at `bufferIndex`. */
  buffer: Untyped[] = [];
  bufferIndex = 0;
  /** Replaced, never changed. */
  pipes = NO_PIPES;
  /** The targets of pipes that must drain before the flow resumes. */
  awaitDrainWriters: Set<object> | null = null;
  flowing: boolean | null = null;
  /** What the program last asked for, which a listener for `readable` overrides. */
  paused: boolean | null = null;
  endEmitted = false;
  reading = false;
  readingMore = false;
  needReadable = false;
  emittedReadable = false;
  readableListening = false;
  resumeScheduled = false;
  dataEmitted = false;
  decoder: Untyped = null;
  encoding: string | null = null;
  readable: boolean | undefined = undefined;

  get pipesCount(): number {
    return this.pipes.length;
  }

  /** Takes `size` bytes or characters, which must be there, or one object. */
  take(size: number): Untyped {
    const { buffer } = this;
    const first = buffer[this.bufferIndex];
    this.length -= size;
    if (this.objectMode || first.length === size) return this.shift();
    const parts = [];
    for (let left = size; left > 0; left -= parts[parts.length - 1].length) {
      const next = this.buffer[this.bufferIndex];
      if (next.length > left) this.buffer[this.bufferIndex] = next.slice(left);
      parts.push(next.length > left ? next.slice(0, left) : this.shift());
    }
    return parts.length === 1 ? parts[0] : typeof first === "string" ? parts.join("") : Buffer.concat(parts);
  }

  shift(): Untyped {
    const { buffer } = this;
    const chunk = buffer[this.bufferIndex];
    buffer[this.bufferIndex++] = null;
    if (this.bufferIndex === buffer.length || (this.bufferIndex > 1024 && this.bufferIndex * 2 > buffer.length)) {
      this.buffer = this.bufferIndex === buffer.length ? [] : buffer.slice(this.bufferIndex);
      this.bufferIndex = 0;
    }
    return chunk;
  }

  /** How much a call of `read` can have now. */
  available(size: number | undefined): number {
    if (size === 0 || this.length === 0) return 0;
    if (this.objectMode) return 1;
    if (size === undefined) return this.flowing || this.decoder === null ? this.buffer[this.bufferIndex].length : this.length;
    return size <= this.length ? size : this.ended ? this.length : 0;
  }
}

class Methods extends Stream {
  declare _readableState: ReadableState;
  declare _construct?: (callback: AnyFunction) => void;

  _read(_size: number): void {
    throw lifecycle.failure("ERR_METHOD_NOT_IMPLEMENTED", "The _read() method is not implemented");
  }

  _destroy(error: Untyped, callback: AnyFunction): void {
    callback(error);
  }

  destroy(error?: Untyped, callback?: AnyFunction): this {
    lifecycle.destroy(this, error, callback);
    return this;
  }

  _undestroy(): void {
    lifecycle.revive(this);
  }

  push(chunk: Untyped, encoding?: string): boolean {
    const state = this._readableState;
    if (chunk === null) {
      state.reading = false;
      endInput(this, state);
      return false;
    }
    if (!state.objectMode && chunk !== undefined) {
      const isText = typeof chunk === "string" && state.encoding === (encoding ||= state.defaultEncoding);
      if (!isText && (chunk = toBytes(this, chunk, encoding)) === undefined) return false;
      if (chunk.length === 0) chunk = undefined;
      else if (!isText && state.decoder !== null && !state.ended) chunk = state.decoder.write(chunk) || undefined;
    }
    if (chunk === undefined && !state.objectMode) {
      state.reading = false;
      readAhead(this, state);
    } else if (state.ended) {
      lifecycle.fail(this, lifecycle.failure("ERR_STREAM_PUSH_AFTER_EOF", "stream.push() after EOF"));
    } else if (state.destroyed || state.errored) {
      return false;
    } else {
      state.reading = false;
      offer(this, state, chunk, false);
    }
    return !state.ended && (state.length < state.highWaterMark || state.length === 0);
  }

  unshift(chunk: Untyped, encoding?: string): boolean {
    const state = this._readableState;
    if (chunk === null) return this.push(null);
    if (!state.objectMode) {
      const isText = typeof chunk === "string" && state.encoding === (encoding ||= state.defaultEncoding);
      if (!isText && chunk !== undefined) chunk = toBytes(this, chunk, encoding);
      if (state.encoding !== null && !isText) chunk = chunk?.toString(state.encoding);
    }
    if (state.objectMode || chunk?.length > 0) {
      if (state.endEmitted) lifecycle.fail(this, lifecycle.failure("ERR_STREAM_UNSHIFT_AFTER_END_EVENT", "stream.unshift() after end event"));
      else if (state.destroyed || state.errored) return false;
      else offer(this, state, chunk, true);
    }
    return !state.ended && (state.length < state.highWaterMark || state.length === 0);
  }

  setEncoding(encoding: string): this {
    const state = this._readableState;
    const decoder = new (decoding.StringDecoder as Untyped)(encoding);
    const text = state.buffer.slice(state.bufferIndex).map((chunk) => decoder.write(chunk)).join("");
    Object.assign(state, { decoder, encoding: decoder.encoding, buffer: text === "" ? [] : [text], bufferIndex: 0, length: text.length });
    return this;
  }

  read(asked?: number): Untyped {
    const state = this._readableState;
    const size = asked === undefined || Number.isInteger(asked) ? asked : toSize(asked);
    if (size !== undefined && size > state.highWaterMark) {
      state.highWaterMark = size > MAX_MARK ? validate.outOfRange("size", "<= 1GiB", size) : 2 ** Math.ceil(Math.log2(size));
    }
    if (size !== 0) state.emittedReadable = false;
    if (size === 0 && state.needReadable && (state.ended || state.length >= (state.highWaterMark || 1))) {
      if (state.length === 0 && state.ended) scheduleEnd(this, state);
      else announce(this, state);
      return null;
    }
    let count = state.available(size);
    if (count <= 0 && state.ended) {
      if (state.length === 0) scheduleEnd(this, state);
      return null;
    }
    const wantsMore = state.needReadable || state.length === 0 || state.length - count < state.highWaterMark;
    if (wantsMore && !state.ended && !state.reading && !state.destroyed && !state.errored && state.constructed) {
      state.reading = state.sync = true;
      if (state.length === 0) state.needReadable = true;
      try {
        this._read(state.highWaterMark);
      } catch (error) {
        lifecycle.fail(this, error);
      }
      state.sync = false;
      if (!state.reading) count = state.available(size);
    }
    const chunk = count > 0 ? state.take(count) : null;
    if (chunk === null) state.needReadable ||= state.length <= state.highWaterMark;
    else state.awaitDrainWriters?.clear();
    if (state.length === 0) {
      if (!state.ended) state.needReadable = true;
      else if (size !== count) scheduleEnd(this, state);
    }
    if (chunk !== null && !state.errorEmitted && !state.closeEmitted) {
      state.dataEmitted = true;
      this.emit("data", chunk);
    }
    return chunk;
  }

  override pipe<Target>(target: Target, options?: Settings): Target {
    connect(this, target, options?.end !== false && !(target as Untyped)._isStdio);
    return target;
  }

  unpipe(target?: Untyped): this {
    const state = this._readableState;
    const dropped = state.pipes.filter((other) => target === undefined || other === target);
    if (dropped.length === 0) return this;
    state.pipes = target === undefined ? NO_PIPES : state.pipes.toSpliced(state.pipes.indexOf(target), 1);
    if (state.pipes.length === 0) this.pause();
    for (const other of target === undefined ? dropped : [target]) other.emit("unpipe", this, { hasUnpiped: false });
    return this;
  }

  override on(name: string | symbol, listener: AnyFunction): this {
    super.on(name, listener);
    const state = this._readableState;
    if (name === "data") {
      state.readableListening = this._events.readable !== undefined;
      if (state.flowing !== false) this.resume();
    } else if (name === "readable" && !state.endEmitted && !state.readableListening) {
      state.readableListening = state.needReadable = true;
      state.flowing = state.emittedReadable = false;
      if (state.length > 0) announce(this, state);
      else if (!state.reading) process.nextTick(() => this.read(0));
    }
    return this;
  }

  override removeListener(name: string | symbol, listener: AnyFunction): this {
    super.removeListener(name, listener);
    // Later, so that a listener which is replaced at once does not let the data flow.
    if (name === "readable") process.nextTick(reviewMode, this);
    return this;
  }

  override removeAllListeners(...only: [(string | symbol)?]): this {
    super.removeAllListeners(...only);
    if (only[0] === "readable" || only[0] === undefined) process.nextTick(reviewMode, this);
    return this;
  }

  resume(): this {
    const state = this._readableState;
    if (!state.flowing) {
      state.flowing = !state.readableListening;
      if (!state.resumeScheduled) process.nextTick(startFlow, this, state);
      state.resumeScheduled = true;
    }
    state.paused = false;
    return this;
  }

  pause(): this {
    const state = this._readableState;
    if (state.flowing !== false) {
      state.flowing = false;
      this.emit("pause");
    }
    state.paused = true;
    return this;
  }

  isPaused(): boolean {
    return this._readableState.paused === true || this._readableState.flowing === false;
  }

  /** Takes its data from a stream of the oldest kind. */
  wrap(source: Untyped): this {
    let isPaused = false;
    source.on("data", (chunk: unknown) => {
      if (this.push(chunk) || !source.pause) return;
      isPaused = true;
      source.pause();
    });
    source.on("end", () => this.push(null));
    source.on("error", (error: unknown) => lifecycle.fail(this, error));
    for (const name of ["close", "destroy"]) source.on(name, () => this.destroy());
    this._read = () => {
      if (!isPaused) return;
      isPaused = false;
      source.resume?.();
    };
    for (const name of Object.keys(source)) if (typeof source[name] === "function") (this as Untyped)[name] ??= source[name].bind(source);
    return this;
  }

  iterator(options?: Settings): AsyncGenerator<Untyped> {
    if (options !== undefined) validate.object(options, "options");
    const stream = typeof this.read === "function" ? this : new Readable({ objectMode: true }).wrap(this);
    return Object.assign(iterate(stream, options?.destroyOnReturn !== false), { stream });
  }

  [Symbol.asyncIterator](): AsyncGenerator<Untyped> {
    return Methods.prototype.iterator.call(this);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return status.disposeAsync(this, this.readableEnded);
  }

  [Symbol.for("nodejs.rejection")](error: unknown): void {
    this.destroy(error);
  }

  get readable(): boolean {
    const state = this._readableState;
    return Boolean(state) && state.readable !== false && !state.destroyed && !state.errorEmitted && !state.endEmitted;
  }

  set readable(value: boolean) {
    if (this._readableState) this._readableState.readable = Boolean(value);
  }

  get readableAborted(): boolean {
    const state = this._readableState;
    return state.readable !== false && Boolean(state.destroyed || state.errored) && !state.endEmitted;
  }

  get destroyed(): boolean { return this._readableState?.destroyed ?? false; }
  set destroyed(value: boolean) { if (this._readableState) this._readableState.destroyed = value; }
  get readableFlowing(): boolean | null { return this._readableState.flowing; }
  set readableFlowing(value: boolean | null) { if (this._readableState) this._readableState.flowing = value; }
  get readableDidRead(): boolean { return this._readableState.dataEmitted; }
  get readableHighWaterMark(): number { return this._readableState.highWaterMark; }
  get readableBuffer(): Untyped[] { return this._readableState?.buffer; }
  get readableLength(): number { return this._readableState.length; }
  get readableObjectMode(): boolean { return this._readableState?.objectMode ?? false; }
  get readableEncoding(): string | null { return this._readableState?.encoding ?? null; }
  get readableEnded(): boolean { return this._readableState?.endEmitted ?? false; }
  get errored(): Untyped { return this._readableState?.errored ?? null; }
  get closed(): boolean { return this._readableState?.closed ?? false; }
}

Object.assign(Methods.prototype, { addListener: Methods.prototype.on, off: Methods.prototype.removeListener });

/** Gives a stream its readable side. */
function addSide(stream: Methods, options: Settings | undefined, isDuplex: boolean): void {
  stream._events ??= new lifecycle.StreamEvents() as Untyped;
  const state = (stream._readableState = new ReadableState());
  if (!options) return;
  lifecycle.configure(state, options, isDuplex ? "readableObjectMode" : undefined, isDuplex ? "readableHighWaterMark" : undefined);
  if (options.encoding) Methods.prototype.setEncoding.call(stream, options.encoding);
  if (typeof options.read === "function") stream._read = options.read;
  if (typeof options.destroy === "function") stream._destroy = options.destroy;
  if (typeof options.construct === "function") stream._construct = options.construct;
}

function afterConstruction(stream: Methods): void {
  if (stream._readableState.needReadable) readAhead(stream, stream._readableState);
}

const Readable = Object.assign(
  callable(Methods, function Readable(this: Methods, options?: Settings): unknown {
    if (!(this instanceof Readable)) return new (Readable as Untyped)(options);
    // A duplex stream of the old kind calls both constructors.
    addSide(this, options, options !== undefined && typeof (this as Untyped).cork === "function");
    Stream.call(this, options);
    if (options?.signal) status.addAbortSignal(options.signal, this);
    if (typeof this._construct === "function") lifecycle.construct(this, afterConstruction);
    return undefined;
  }),
  { ReadableState: Object.assign(ReadableState, { addSide, afterConstruction }) },
);
type Readable = Methods;

function toSize(asked: unknown): number | undefined {
  const size = Number.parseInt(asked as string, 10);
  return Number.isNaN(size) ? undefined : size;
}

/** Fails the stream if the chunk is of no use. */
function toBytes(stream: Methods, chunk: unknown, encoding: string | undefined): Buffer | undefined {
  if (typeof chunk === "string") return Buffer.from(chunk, encoding);
  try {
    return chunk instanceof Buffer ? chunk : lifecycle.toBuffer(chunk);
  } catch (error) {
    return void lifecycle.fail(stream, error);
  }
}

function offer(stream: Methods, state: ReadableState, chunk: Untyped, atFront: boolean): void {
  if (state.flowing && state.length === 0 && !state.sync && stream._events.data !== undefined) {
    state.awaitDrainWriters?.clear();
    state.dataEmitted = true;
    stream.emit("data", chunk);
  } else {
    state.length += state.objectMode ? 1 : chunk.length;
    if (!atFront) state.buffer.push(chunk);
    else if (state.bufferIndex > 0) state.buffer[--state.bufferIndex] = chunk;
    else state.buffer.unshift(chunk);
    if (state.needReadable) announce(stream, state);
  }
  readAhead(stream, state);
}

function endInput(stream: Methods, state: ReadableState): void {
  if (state.ended) return;
  const rest = state.decoder?.end();
  if (rest) {
    state.buffer.push(rest);
    state.length += state.objectMode ? 1 : rest.length;
  }
  state.ended = true;
  if (state.sync) return announce(stream, state);
  state.needReadable = false;
  state.emittedReadable = true;
  emitReadable(stream, state);
}

/** Emits `readable` on the next tick, once for any number of calls. */
function announce(stream: Methods, state: ReadableState): void {
  state.needReadable = false;
  if (!state.emittedReadable) process.nextTick(emitReadable, stream, state);
  state.emittedReadable = true;
}

function emitReadable(stream: Methods, state: ReadableState): void {
  if (!state.destroyed && !state.errored && (state.length > 0 || state.ended)) {
    stream.emit("readable");
    state.emittedReadable = false;
  }
  state.needReadable ||= !state.flowing && !state.ended && state.length <= state.highWaterMark;
  flow(stream, state);
}

function flow(stream: Methods, state: ReadableState): void {
  while (state.flowing && stream.read() !== null);
}

/** Fills the buffer up to its mark, on the next tick. */
function readAhead(stream: Methods, state: ReadableState): void {
  if (state.readingMore || state.reading || !state.constructed) return;
  state.readingMore = true;
  process.nextTick(fill, stream, state);
}

function fill(stream: Methods, state: ReadableState): void {
  while (!state.ended && !state.reading && (state.length < state.highWaterMark || (state.flowing && state.length === 0))) {
    const before = state.length;
    stream.read(0);
    if (state.length === before) break;
  }
  state.readingMore = false;
}

function startFlow(stream: Methods, state: ReadableState): void {
  if (!state.reading) stream.read(0);
  state.resumeScheduled = false;
  stream.emit("resume");
  flow(stream, state);
  if (state.flowing && !state.reading) stream.read(0);
}

function reviewMode(stream: Methods): void {
  const state = stream._readableState;
  state.readableListening = stream.listenerCount("readable") > 0;
  if (state.resumeScheduled && state.paused === false) state.flowing = true;
  else if (stream.listenerCount("data") > 0) stream.resume();
  else if (!state.readableListening) state.flowing = null;
}

function scheduleEnd(stream: Methods, state: ReadableState): void {
  if (!state.endEmitted) process.nextTick(emitEnd, stream, state);
}

function emitEnd(stream: Untyped, state: ReadableState): void {
  // Something may have been put back meanwhile.
  if (state.errored || state.closeEmitted || state.endEmitted || state.length > 0) return;
  state.endEmitted = true;
  stream.emit("end");
  const writing = stream._writableState;
  if (stream.allowHalfOpen === false && stream.writable) {
    process.nextTick(() => stream.writable && !stream.writableEnded && !stream.destroyed && stream.end());
  } else if (state.autoDestroy && (!writing || (writing.autoDestroy && (writing.finished || writing.writable === false)))) {
    stream.destroy();
  }
}

function connect(source: Methods, target: Untyped, endsTarget: boolean): void {
  const state = source._readableState;
  state.pipes = [...state.pipes, target];
  let isConnected = true;
  let hearsDrain = false;

  const unpipe = (): unknown => source.unpipe(target);
  const onEnd = endsTarget ? () => target.end() : unpipe;
  const onDrain = (): void => {
    state.awaitDrainWriters?.delete(target);
    if (!state.awaitDrainWriters?.size && source.listenerCount("data") > 0) source.resume();
  };
  const awaitDrain = (): void => {
    if (!isConnected) return;
    (state.awaitDrainWriters ??= new Set()).add(target);
    source.pause();
    if (!hearsDrain) target.on("drain", onDrain);
    hearsDrain = true;
  };
  const onData = (chunk: unknown): void => {
    try {
      if (target.write(chunk) === false) awaitDrain();
    } catch (error) {
      if (typeof target.destroy !== "function") throw error;
      target.destroy(error);
    }
  };
  const onError = (error: unknown): void => {
    unpipe();
    target.removeListener("error", onError);
    if (target.listenerCount("error") > 0) return;
    if ((target._writableState ?? target._readableState)?.errorEmitted === false) lifecycle.fail(target, error);
    else target.emit("error", error);
  };
  const onUnpipe = (from: unknown, claim?: { hasUnpiped: boolean }): void => {
    // The same pair may be piped twice, and each `unpipe` undoes one.
    if (from !== source || claim?.hasUnpiped !== false) return;
    claim.hasUnpiped = true;
    isConnected = false;
    target.removeListener("close", unpipe).removeListener("finish", unpipe).removeListener("drain", onDrain);
    target.removeListener("error", onError).removeListener("unpipe", onUnpipe);
    source.removeListener("end", onEnd);
    source.removeListener("data", onData);
    if (state.awaitDrainWriters?.has(target)) onDrain();
  };

  if (state.endEmitted) process.nextTick(onEnd);
  else source.once("end", onEnd);
  target.on("unpipe", onUnpipe);
  source.on("data", onData);
  target[target.prependListener ? "prependListener" : "on"]("error", onError);
  target.once("close", unpipe);
  target.once("finish", unpipe);
  target.emit("pipe", source);
  if (target.writableNeedDrain === true) awaitDrain();
  else if (!state.flowing) source.resume();
}

async function* iterate(stream: Methods, destroysOnReturn: boolean): AsyncGenerator<Untyped> {
  let wake: (() => void) | undefined;
  /** `null` once the stream has ended well. */
  let outcome: unknown;
  const onReadable = (): void => wake?.();
  stream.on("readable", onReadable);
  const stopWatching = status.finished(stream, { writable: false }, (error) => {
    outcome = error || null;
    wake?.();
  });
  try {
    for (;;) {
      const chunk = stream.destroyed ? null : stream.read();
      if (chunk !== null) yield chunk;
      else if (outcome) throw outcome;
      else if (outcome === null) return;
      else await new Promise<void>((resolve) => (wake = resolve));
    }
  } finally {
    if ((outcome || destroysOnReturn) && (outcome === undefined || stream._readableState.autoDestroy)) {
      lifecycle.dispose(stream);
    } else {
      stream.off("readable", onReadable);
      stopWatching();
    }
  }
}

export = Readable;
