// `node:stream`, with `node:stream/promises` as its `promises`.
//
// Each class is written as one, for its methods, and exported as a plain function that shares its prototype, because
// old code inherits with `Readable.call(this, options)`.

import EventEmitter = require("node:events");
import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import decoders = require("node:string_decoder");

type Done = (error?: unknown, value?: unknown) => void;
type Listener = (...values: never[]) => unknown;
type Options = Record<string, unknown> & { encoding?: string | null; defaultEncoding?: string; signal?: AbortSignal };
interface Write {
  chunk: unknown;
  encoding: string;
  callback: Done | undefined;
}

const problem = (code: string, message: string): Error => errors.coded(new Error(message), code);
const lacking = (method: string): Error => problem("ERR_METHOD_NOT_IMPLEMENTED", `The ${method}() method is not implemented`);
const afterDestroy = (method: string): Error => problem("ERR_STREAM_DESTROYED", `Cannot call ${method} after a stream was destroyed`);

/** What the two sides of a duplex stream share. */
class Life {
  constructed = true;
  destroyed = false;
  closed = false;
  closeEmitted = false;
  errorEmitted = false;
  errored: unknown = null;
  autoDestroy = true;
  emitClose = true;
  /** What is waiting for `_construct`. */
  afterConstruct: (() => void) | undefined;
}

class Side {
  objectMode: boolean;
  highWaterMark: number;
  length = 0;
  /** A call of `_read` or `_write` has not returned yet. */
  sync = true;
  ended = false;

  constructor(options: Options, side: string) {
    this.objectMode = Boolean(options.objectMode || options[`${side}ObjectMode`]);
    this.highWaterMark = (options.highWaterMark ?? options[`${side}HighWaterMark`] ?? (this.objectMode ? 16 : 65536)) as number;
  }

  sizeOf(chunk: unknown): number {
    return this.objectMode ? 1 : (chunk as string).length;
  }
}

class ReadSide extends Side {
  buffer: unknown[] = [];
  pipes = new Map<Writable, () => void>();
  flowing: boolean | null = null;
  decoder: TextSplicer | undefined;
  encoding: string | null = null;
  reading = false;
  readingMore = false;
  needReadable = false;
  emittedReadable = false;
  readableListening = false;
  resumeScheduled = false;
  endEmitted = false;
  /** The destinations that have asked for a pause. */
  full = new Set<Writable>();
}

class WriteSide extends Side {
  buffered: Write[] = [];
  decodeStrings = true;
  defaultEncoding = "utf8";
  writing = false;
  corked = 0;
  pending = 0;
  needDrain = false;
  finalCalled = false;
  prefinished = false;
  finished = false;
  onFinish: Done[] = [];
}

interface Emitter {
  on(name: string, listener: Listener): this;
  once(name: string, listener: Listener): this;
  prependListener(name: string, listener: Listener): this;
  removeListener(name: string, listener: Listener): this;
  emit(name: string, ...values: unknown[]): boolean;
  listenerCount(name: string): number;
}

class Base extends (EventEmitter as unknown as new () => Emitter) {
  declare _life: Life;
  declare _readableState: ReadSide;
  declare _writableState: WriteSide;
  declare _construct?: (done: Done) => void;
  declare allowHalfOpen?: boolean;

  get destroyed(): boolean { return this._life?.destroyed ?? false; }
  set destroyed(value: boolean) { if (this._life) this._life.destroyed = value; }
  get closed(): boolean { return this._life.closed; }
  get errored(): unknown { return this._life.errored; }

  _destroy(error: unknown, done: Done): void {
    done(error);
  }

  destroy(error?: unknown): this {
    const life = this._life;
    if (life.destroyed) return this;
    life.destroyed = true;
    life.errored ||= error ?? null;
    if (this._writableState) process.nextTick(abandonWrites, this as unknown as Writable);
    const release = (): void => callOnce((done) => this._destroy(error || null, done), (failure) => {
      life.errored ||= failure ?? null;
      life.closed = true;
      process.nextTick(() => {
        if (failure) emitError(this, failure);
        life.closeEmitted = true;
        if (life.emitClose) this.emit("close");
      });
    });
    if (life.constructed) release();
    else life.afterConstruct = release;
    return this;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await new Promise((resolve) => finished(this.destroy(), resolve));
  }
}

/** Runs a hook, and passes on its first answer, or what it throws. */
function callOnce(hook: (done: Done) => void, then: Done): void {
  let called = false;
  const done: Done = (error) => {
    if (called) return;
    called = true;
    then(error);
  };
  try {
    hook(done);
  } catch (error) {
    if (called) throw error;
    done(error);
  }
}

function emitError(stream: Base, error: unknown): void {
  if (stream._life.errorEmitted) return;
  stream._life.errorEmitted = true;
  stream.emit("error", error);
}

function fail(stream: Base, error: unknown): void {
  if (stream._life.autoDestroy) return void stream.destroy(error);
  stream._life.errored ||= error;
  process.nextTick(emitError, stream, error);
}

const isHealthy = ({ _life }: Base): boolean => !_life.destroyed && !_life.errored;

function initialise(stream: Base, options: Options, hooks: string[]): void {
  for (const hook of [...hooks, "destroy", "construct"]) {
    if (typeof options[hook] === "function") Reflect.set(stream, `_${hook}`, options[hook]);
  }
  if (stream._life !== undefined) return;
  const life = Object.assign(new Life(), { autoDestroy: options.autoDestroy !== false, emitClose: options.emitClose !== false });
  Object.defineProperty(stream, "_life", { value: life, writable: true });
  Reflect.apply(EventEmitter, stream, [options]);
  if (options.signal) addAbortSignal(options.signal, stream);
  if (stream._construct === undefined) return;
  life.constructed = false;
  const started: Done = (error) => {
    life.constructed = true;
    if (life.afterConstruct) life.afterConstruct();
    else if (error) fail(stream, error);
    else process.nextTick(() => {
      if (stream._readableState?.needReadable) readAhead(stream as Readable);
      if (stream._writableState) advance(stream as Writable);
    });
  };
  process.nextTick(() => callOnce((done) => stream._construct?.(done), started));
}

function bytesOf(chunk: unknown, encoding: string | undefined): Buffer {
  if (typeof chunk === "string") return Buffer.from(chunk, encoding);
  if (ArrayBuffer.isView(chunk)) return chunk instanceof Buffer ? chunk : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  return binding.throwWrongType("chunk", "of type string or an instance of Buffer, TypedArray, or DataView", chunk);
}

class Readable extends Base {
  get readable(): boolean { return isHealthy(this) && !this._readableState.endEmitted; }
  set readable(_: boolean) {}
  get readableEnded(): boolean { return this._readableState.endEmitted; }
  get readableFlowing(): boolean | null { return this._readableState.flowing; }
  get readableLength(): number { return this._readableState.length; }
  get readableEncoding(): string | null { return this._readableState.encoding; }
  get readableObjectMode(): boolean { return this._readableState.objectMode; }
  get readableHighWaterMark(): number { return this._readableState.highWaterMark; }

  _read(_size: number): void {
    throw lacking("_read");
  }

  push(chunk: unknown, encoding?: string): boolean {
    return receive(this, chunk, encoding, false);
  }

  unshift(chunk: unknown, encoding?: string): boolean {
    return receive(this, chunk, encoding, true);
  }

  setEncoding(encoding: string): this {
    const state = this._readableState;
    const decoder = (state.decoder = new decoders.StringDecoder(encoding));
    const text = state.buffer.map((chunk) => decoder.write(chunk as Buffer)).join("");
    [state.encoding, state.buffer, state.length] = [decoder.encoding, text === "" ? [] : [text], text.length];
    return this;
  }

  read(size?: number): unknown {
    const state = this._readableState;
    if (size !== undefined && size > state.highWaterMark) state.highWaterMark = size;
    if (size !== 0) state.emittedReadable = false;
    if (size === 0 && state.needReadable && (state.ended || state.length >= Math.max(1, state.highWaterMark))) {
      if (state.length === 0) endSoon(this);
      else announce(this);
      return null;
    }
    const wantsMore = state.needReadable || state.length === 0 || state.length - available(state, size) < state.highWaterMark;
    if (wantsMore && !state.ended && !state.reading && isHealthy(this) && this._life.constructed) {
      state.reading = state.sync = true;
      state.needReadable ||= state.length === 0;
      try {
        this._read(state.highWaterMark);
      } catch (error) {
        fail(this, error);
      }
      state.sync = false;
    }
    const count = available(state, size);
    const chunk = count > 0 ? take(state, count) : null;
    if (count === 0) state.needReadable = state.length <= state.highWaterMark;
    if (state.length === 0 && state.ended) endSoon(this);
    else state.needReadable ||= state.length === 0;
    if (count > 0 && !this._life.errorEmitted && !this._life.closeEmitted) this.emit("data", chunk);
    return chunk;
  }

  override on(name: string, listener: Listener): this {
    super.on(name, listener);
    const state = this._readableState;
    if (name === "data" && state.flowing !== false) this.resume();
    if (name === "readable" && !state.endEmitted && !state.readableListening) {
      [state.readableListening, state.needReadable, state.flowing, state.emittedReadable] = [true, true, false, false];
      if (state.length > 0) announce(this);
      else if (!state.reading) process.nextTick(() => this.read(0));
    }
    return this;
  }

  override removeListener(name: string, listener: Listener): this {
    super.removeListener(name, listener);
    if (name !== "readable") return this;
    process.nextTick(() => {
      const state = this._readableState;
      state.readableListening = this.listenerCount("readable") > 0;
      if (this.listenerCount("data") > 0) this.resume();
      else if (!state.readableListening) state.flowing = null;
    });
    return this;
  }

  isPaused(): boolean {
    return this._readableState.flowing === false;
  }

  pause(): this {
    if (this.isPaused()) return this;
    this._readableState.flowing = false;
    this.emit("pause");
    return this;
  }

  resume(): this {
    const state = this._readableState;
    if (state.flowing) return this;
    state.flowing = !state.readableListening;
    if (state.resumeScheduled) return this;
    state.resumeScheduled = true;
    process.nextTick(() => {
      if (!state.reading) this.read(0);
      state.resumeScheduled = false;
      this.emit("resume");
      flow(this);
      if (state.flowing && !state.reading) this.read(0);
    });
    return this;
  }

  pipe<Destination extends Writable>(destination: Destination, options?: { end?: boolean }): Destination {
    const state = this._readableState;
    const detach = (): unknown => this.unpipe(destination);
    const drained = (): void => {
      if (state.full.delete(destination) && state.full.size === 0 && this.listenerCount("data") > 0) this.resume();
    };
    const forward = (chunk: unknown): void => {
      if (destination.write(chunk) !== false || !state.pipes.has(destination)) return;
      state.full.add(destination);
      this.pause();
    };
    const failed = (error: unknown): void => {
      detach();
      if (destination.listenerCount("error") === 0) destination.emit("error", error);
    };
    const ended = options?.end === false || isStandard(destination) ? detach : (): unknown => destination.end();
    const watched = Object.entries({ error: failed, drain: drained, close: detach, finish: detach });
    for (const [name, listener] of watched) destination.prependListener(name, listener);
    state.pipes.set(destination, () => {
      for (const [name, listener] of watched) destination.removeListener(name, listener);
      this.removeListener("data", forward).removeListener("end", ended);
      if (state.pipes.size === 0) this.pause();
      else drained();
      state.full.delete(destination);
    });
    if (state.endEmitted) process.nextTick(ended);
    else this.once("end", ended);
    this.on("data", forward);
    destination.emit("pipe", this);
    this.resume();
    return destination;
  }

  unpipe(only?: Writable): this {
    const { pipes } = this._readableState;
    for (const [destination, release] of pipes) {
      if (only !== undefined && destination !== only) continue;
      pipes.delete(destination);
      release();
      destination.emit("unpipe", this);
    }
    return this;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<unknown> {
    let wake = (): void => {};
    let outcome: { error: unknown } | undefined;
    this.on("readable", () => wake());
    finished(this, { writable: false }, (error) => {
      outcome = { error };
      wake();
    });
    try {
      for (;;) {
        const chunk = this.destroyed ? null : this.read();
        if (chunk !== null) yield chunk;
        else if (outcome?.error) throw outcome.error;
        else if (outcome !== undefined) return;
        else await new Promise<void>((resolve) => (wake = resolve));
      }
    } finally {
      if (outcome === undefined) this.destroy();
    }
  }

  async toArray(): Promise<unknown[]> {
    return Array.fromAsync(this);
  }
}

const isStandard = (stream: unknown): boolean => stream === process.stdout || stream === process.stderr;

function receive(stream: Readable, given: unknown, encoding: string | undefined, atFront: boolean): boolean {
  const state = stream._readableState;
  if (!atFront) state.reading = false;
  if (given === null) {
    const rest = state.ended ? "" : (state.decoder?.end() ?? "");
    if (rest !== "") store(state, rest, false);
    if (state.ended) return false;
    state.ended = true;
    if (state.sync) announce(stream);
    else announceNow(stream);
    return false;
  }
  if (atFront ? state.endEmitted : state.ended) {
    fail(stream, atFront ? problem("ERR_STREAM_UNSHIFT_AFTER_END_EVENT", "stream.unshift() after end event") : problem("ERR_STREAM_PUSH_AFTER_EOF", "stream.push() after EOF"));
  } else if (isHealthy(stream)) {
    let chunk = state.objectMode || given === undefined ? given : bytesOf(given, encoding);
    if (state.decoder !== undefined && chunk !== undefined) chunk = atFront ? given : state.decoder.write(chunk as Buffer);
    if (state.objectMode || (chunk !== undefined && state.sizeOf(chunk) > 0)) {
      if (state.flowing && state.length === 0 && !state.sync && stream.listenerCount("data") > 0) {
        stream.emit("data", chunk);
      } else {
        store(state, chunk, atFront);
        if (state.needReadable) announce(stream);
      }
    }
    readAhead(stream);
  }
  return !state.ended && isHealthy(stream) && (state.length < state.highWaterMark || state.length === 0);
}

function store(state: ReadSide, chunk: unknown, atFront: boolean): void {
  state.length += state.sizeOf(chunk);
  if (atFront) state.buffer.unshift(chunk);
  else state.buffer.push(chunk);
}

/** How much a read of `size` would get now. */
function available(state: ReadSide, size: number | undefined): number {
  if (state.length === 0 || (size !== undefined && size <= 0)) return 0;
  if (state.objectMode || (size === undefined && state.flowing)) return state.sizeOf(state.buffer[0]);
  if (size !== undefined && size <= state.length) return size;
  return size === undefined || state.ended ? state.length : 0;
}

function take(state: ReadSide, count: number): unknown {
  state.length -= count;
  if (state.sizeOf(state.buffer[0]) === count) return state.buffer.shift();
  const pieces: (Buffer | string)[] = [];
  for (let missing = count; missing > 0; missing -= pieces[pieces.length - 1].length) {
    const first = state.buffer.shift() as Buffer | string;
    if (first.length > missing) state.buffer.unshift(first.slice(missing));
    pieces.push(first.slice(0, missing));
  }
  return state.decoder === undefined ? Buffer.concat(pieces as Buffer[]) : pieces.join("");
}

function flow(stream: Readable): void {
  while (stream._readableState.flowing && stream.read() !== null);
}

function announce(stream: Readable): void {
  const state = stream._readableState;
  state.needReadable = false;
  if (state.emittedReadable) return;
  state.emittedReadable = true;
  process.nextTick(announceNow, stream);
}

function announceNow(stream: Readable): void {
  const state = stream._readableState;
  if (isHealthy(stream) && (state.length > 0 || state.ended)) {
    stream.emit("readable");
    state.emittedReadable = false;
  }
  state.needReadable = !state.flowing && !state.ended && state.length <= state.highWaterMark;
  flow(stream);
}

/** Fills the buffer up to its mark, on the next tick. */
function readAhead(stream: Readable): void {
  const state = stream._readableState;
  if (state.readingMore || state.reading || !stream._life.constructed) return;
  state.readingMore = true;
  process.nextTick(() => {
    const hasRoom = (): boolean => state.length < state.highWaterMark || (state.flowing === true && state.length === 0);
    for (let before = -1; !state.ended && !state.reading && before !== state.length && hasRoom(); stream.read(0)) before = state.length;
    state.readingMore = false;
  });
}

function endSoon(stream: Readable): void {
  process.nextTick(() => {
    const state = stream._readableState;
    if (state.endEmitted || state.length > 0 || stream._life.errored || stream._life.closeEmitted) return;
    state.endEmitted = true;
    stream.emit("end");
    const duplex = stream as unknown as Writable;
    if (stream.allowHalfOpen === false && duplex.writable) process.nextTick(() => duplex.writable && duplex.end());
    else destroyIfSpent(stream);
  });
}

function destroyIfSpent(stream: Base): void {
  if (stream._life.autoDestroy && (stream._readableState?.endEmitted ?? true) && (stream._writableState?.finished ?? true)) stream.destroy();
}

class Writable extends Base {
  declare _final?: (done: Done) => void;
  declare _writev?: (writes: Write[], done: Done) => void;

  get writable(): boolean { return isHealthy(this) && !this._writableState.ended; }
  set writable(_: boolean) {}
  get writableEnded(): boolean { return this._writableState.ended; }
  get writableFinished(): boolean { return this._writableState.finished; }
  get writableLength(): number { return this._writableState.length; }
  get writableCorked(): number { return this._writableState.corked; }
  get writableNeedDrain(): boolean { return this.writable && this._writableState.needDrain; }
  get writableObjectMode(): boolean { return this._writableState.objectMode; }
  get writableHighWaterMark(): number { return this._writableState.highWaterMark; }

  _write(chunk: unknown, encoding: string, done: Done): void {
    if (this._writev === undefined) throw lacking("_write");
    this._writev([{ chunk, encoding, callback: undefined }], done);
  }

  write(given: unknown, second?: string | Done, third?: Done): boolean {
    const state = this._writableState;
    const callback = typeof second === "function" ? second : third;
    let [chunk, encoding] = [given, typeof second === "string" ? second : state.defaultEncoding];
    if (chunk === null) throw errors.coded(new TypeError("May not write null values to stream"), "ERR_STREAM_NULL_VALUES");
    if (!state.objectMode && (state.decodeStrings || typeof chunk !== "string")) [chunk, encoding] = [bytesOf(chunk, encoding), "buffer"];
    if (state.ended || this.destroyed) {
      const error = state.ended ? problem("ERR_STREAM_WRITE_AFTER_END", "write after end") : afterDestroy("write");
      if (callback) process.nextTick(callback, error);
      fail(this, error);
      return false;
    }
    state.pending++;
    state.length += state.sizeOf(chunk);
    state.buffered.push({ chunk, encoding, callback });
    advance(this);
    const hasRoom = state.length < state.highWaterMark || state.length === 0;
    state.needDrain ||= !hasRoom;
    return hasRoom && isHealthy(this);
  }

  setDefaultEncoding(encoding: string): this {
    this._writableState.defaultEncoding = encoding;
    return this;
  }

  cork(): void {
    this._writableState.corked++;
  }

  uncork(): void {
    if (this._writableState.corked > 0 && --this._writableState.corked === 0) advance(this);
  }

  end(...operands: unknown[]): this {
    const state = this._writableState;
    const callback = typeof operands.at(-1) === "function" ? (operands.pop() as Done) : undefined;
    if (operands[0] !== undefined && operands[0] !== null) this.write(operands[0], operands[1] as string | undefined);
    if (state.finished || this.destroyed) {
      const error = state.finished ? problem("ERR_STREAM_ALREADY_FINISHED", "Cannot call end after a stream was finished") : afterDestroy("end");
      if (callback) process.nextTick(callback, this.errored ?? error);
      return this;
    }
    if (callback) state.onFinish.push(callback);
    [state.corked, state.ended] = [0, true];
    advance(this);
    return this;
  }
}

/** Starts the buffered writes, and after the last, the end. */
function advance(stream: Writable): void {
  const state = stream._writableState;
  const isIdle = (): boolean => !state.writing && state.corked === 0 && stream._life.constructed && isHealthy(stream);
  while (isIdle() && state.buffered.length > 0) {
    const writes = stream._writev === undefined ? [state.buffered.shift() as Write] : state.buffered.splice(0);
    let called = false;
    const done: Done = (error) => {
      if (called) return fail(stream, problem("ERR_MULTIPLE_CALLBACK", "Callback called multiple times"));
      [called, state.writing] = [true, false];
      for (const { chunk } of writes) state.length -= state.sizeOf(chunk);
      stream._life.errored ||= error ?? null;
      if (state.sync) return process.nextTick(written, stream, writes, error);
      advance(stream);
      written(stream, writes, error);
    };
    state.writing = state.sync = true;
    if (writes.length > 1) stream._writev?.(writes, done);
    else stream._write(writes[0].chunk, writes[0].encoding, done);
    state.sync = false;
  }
  if (!isIdle() || !state.ended || state.finalCalled) return;
  state.finalCalled = true;
  callOnce((done) => (stream._final ? stream._final(done) : done()), (error) => {
    if (error) return fail(stream, error);
    state.prefinished = true;
    stream.emit("prefinish");
    process.nextTick(finishIfDone, stream);
  });
}

function written(stream: Writable, writes: Write[], error: unknown): void {
  const state = stream._writableState;
  if (state.needDrain && state.length === 0 && stream.writable) {
    state.needDrain = false;
    stream.emit("drain");
  }
  state.pending -= writes.length;
  for (const { callback } of writes) callback?.(error ?? null);
  if (error) fail(stream, error);
  if (!isHealthy(stream)) abandonWrites(stream);
}

function finishIfDone(stream: Writable): void {
  const state = stream._writableState;
  if (state.pending > 0) return process.nextTick(finishIfDone, stream);
  state.finished = true;
  for (const callback of state.onFinish.splice(0)) callback(null);
  stream.emit("finish");
  destroyIfSpent(stream);
}

function abandonWrites(stream: Writable): void {
  const state = stream._writableState;
  if (state.writing) return;
  for (const { chunk, callback } of state.buffered.splice(0)) {
    state.length -= state.sizeOf(chunk);
    callback?.(stream.errored ?? afterDestroy("write"));
  }
  for (const callback of state.onFinish.splice(0)) callback(stream.errored ?? afterDestroy("end"));
}

class Duplex extends Readable {}

class Transform extends Duplex {
  /** The callback of a write whose output has filled the readable side. */
  declare _held: Done | undefined;
  declare _flush?: (done: Done) => void;

  _transform(_chunk: unknown, _encoding: string, _done: Done): void {
    throw lacking("_transform");
  }

  _write(chunk: unknown, encoding: string, done: Done): void {
    const state = this._readableState;
    const before = state.length;
    this._transform(chunk, encoding, (error, output) => {
      if (error) return done(error);
      if (output !== undefined && output !== null) this.push(output);
      if (this._writableState.ended || state.length === before || state.length < state.highWaterMark) done();
      else this._held = done;
    });
  }

  override _read(): void {
    const held = this._held;
    this._held = undefined;
    held?.();
  }

  _final(done: Done): void {
    const flushed: Done = (error, output) => {
      if (error) return done(error);
      if (output !== undefined && output !== null) this.push(output);
      this.push(null);
      done();
    };
    if (this._flush) this._flush(flushed);
    else flushed();
  }
}

class PassThrough extends Transform {
  override _transform(chunk: unknown, _encoding: string, done: Done): void {
    done(null, chunk);
  }
}

function openReadable(stream: Base, options: Options): void {
  stream._readableState = new ReadSide(options, "readable");
  initialise(stream, options, ["read"]);
  if (options.encoding) (stream as Readable).setEncoding(options.encoding);
}

function openWritable(stream: Base, options: Options): void {
  const settings = { decodeStrings: options.decodeStrings !== false, defaultEncoding: options.defaultEncoding ?? "utf8" };
  stream._writableState = Object.assign(new WriteSide(options, "writable"), settings);
  initialise(stream, options, ["write", "writev", "final"]);
}

function openDuplex(stream: Base, options: Options): void {
  openReadable(stream, options);
  openWritable(stream, options);
  stream.allowHalfOpen = options.allowHalfOpen !== false;
  if (options.readable === false) Object.assign(stream._readableState, { ended: true, endEmitted: true });
  if (options.writable === false) Object.assign(stream._writableState, { ended: true, finalCalled: true, finished: true });
}

function openTransform(stream: Base, options: Options): void {
  initialise(stream, options, ["transform", "flush"]);
  openDuplex(stream, options);
  stream._readableState.sync = false;
}

function exported<Instance extends object>(name: string, prototype: Instance, open: (stream: Base, options: Options) => void): new (options?: Options) => Instance {
  function Class(this: Base | undefined, options?: Options): unknown {
    if (!(this instanceof EventEmitter)) return Reflect.construct(Class, [options]);
    return open(this, options ?? {});
  }
  Class.prototype = Object.defineProperty(prototype, "constructor", { value: Class, writable: true, configurable: true });
  return Object.defineProperty(Class, "name", { value: name }) as unknown as new (options?: Options) => Instance;
}

// A bare `Stream` is only an emitter, so what both sides share sits between it and them.
const Stream = exported("Stream", Object.create(EventEmitter.prototype) as Emitter, (stream, options) => Reflect.apply(EventEmitter, stream, [options]));
Object.setPrototypeOf(Base.prototype, Stream.prototype);
Object.defineProperties(Duplex.prototype, Object.getOwnPropertyDescriptors(Writable.prototype));
Object.assign(Readable.prototype, { addListener: Readable.prototype.on, off: Readable.prototype.removeListener });

const classes = {
  Readable: exported("Readable", Readable.prototype, openReadable),
  Writable: exported("Writable", Writable.prototype, openWritable),
  Duplex: exported("Duplex", Duplex.prototype, openDuplex),
  Transform: exported("Transform", Transform.prototype, openTransform),
  PassThrough: exported("PassThrough", PassThrough.prototype, openTransform),
};
Object.defineProperty(classes.Writable, Symbol.hasInstance, {
  value(this: unknown, value: Base | undefined): boolean {
    return this === classes.Writable ? value?._writableState instanceof WriteSide : Function.prototype[Symbol.hasInstance].call(this, value);
  },
});
Object.assign(classes.Readable, { from });

function from(source: Iterable<unknown> | AsyncIterable<unknown>, options?: Options): Readable {
  const items = typeof source === "string" || source instanceof Buffer ? [source] : source;
  const isAsync = Symbol.asyncIterator in Object(items);
  const method: unknown = Object(items)[isAsync ? Symbol.asyncIterator : Symbol.iterator];
  if (typeof method !== "function") return binding.throwWrongType("iterable", "an instance of Iterable", source);
  const iterator: Iterator<unknown> = method.call(items);
  let pulling = false;
  async function read(): Promise<void> {
    if (pulling) return;
    pulling = true;
    try {
      for (let wanted = true; wanted; ) {
        const { done, value } = isAsync ? await iterator.next() : iterator.next();
        wanted = stream.push(done ? null : value instanceof Promise ? await value : value);
      }
    } catch (error) {
      stream.destroy(error);
    }
    pulling = false;
  }
  function destroy(error: unknown, done: Done): void {
    const closed = (async () => iterator.return?.())();
    closed.then(() => process.nextTick(done, error), (failure) => process.nextTick(done, failure ?? error));
  }
  const stream = new classes.Readable({ objectMode: true, highWaterMark: 1, ...options, read, destroy });
  return stream;
}

function addAbortSignal(signal: AbortSignal, stream: Base): Base {
  const abort = (): unknown => stream.destroy(errors.aborted(signal));
  if (signal.aborted) abort();
  else signal.addEventListener("abort", abort, { once: true });
  return stream;
}

/** Calls back once, when the stream has ended and finished, or has failed. Gives a function that stops listening. */
function finished(stream: Base, second: Options | Done, third?: Done): () => void {
  const [options, callback] = typeof second === "function" ? [{} as Options, second] : [second, third as Done];
  const life: Life | undefined = stream._life;
  const isReader = options.readable !== false && (life === undefined ? "pipe" in stream : stream._readableState !== undefined);
  const isWriter = options.writable !== false && (life === undefined ? "write" in stream : stream._writableState !== undefined);
  const awaited = new Set([isReader && !stream._readableState?.endEmitted && "end", isWriter && !stream._writableState?.finished && "finish"]);
  awaited.delete(false);
  const watchesAll = isReader === (stream._readableState !== undefined) && isWriter === (stream._writableState !== undefined);
  const willClose = life?.autoDestroy && life.emitClose && watchesAll;
  let called = false;
  const report: Done = (error) => {
    if (called) return;
    called = true;
    if (error) callback.call(stream, error);
    else callback.call(stream);
  };
  const reached = (name: string) => (): void => {
    awaited.delete(name);
    if (awaited.size === 0 && !willClose) report();
  };
  const close = (): void => report(life?.errored ?? (awaited.size > 0 && problem("ERR_STREAM_PREMATURE_CLOSE", "Premature close")));
  const watched = Object.entries({ end: reached("end"), finish: reached("finish"), error: report, close });
  for (const [name, listener] of watched) stream.on(name, listener);
  if (life?.closeEmitted || life?.errorEmitted || (awaited.size === 0 && !willClose)) process.nextTick(close);
  return () => watched.forEach(([name, listener]) => stream.removeListener(name, listener));
}

/** Each stage is a stream, or an iterable if it is first, or a function of what the stage before it yields. */
function pipeline(...operands: unknown[]): unknown {
  const callback = operands.pop() as Done;
  if (typeof callback !== "function") binding.throwWrongType("streams[stream.length - 1]", "of type function", callback);
  const stages: unknown[] = operands.length === 1 && Array.isArray(operands[0]) ? operands[0] : operands;
  const streams: Base[] = [];
  let [remaining, failure, result]: [number, unknown, unknown] = [0, undefined, undefined];
  const settled: Done = (error) => {
    if (error && (failure === undefined || Object(failure).code === "ERR_STREAM_PREMATURE_CLOSE")) failure = error;
    if (error) for (const stream of streams) stream.destroy?.(error);
    if (--remaining === 0) process.nextTick(callback, failure, result);
  };
  let previous: Readable | undefined;
  stages.forEach((stage, index) => {
    const isLast = index === stages.length - 1;
    const made: unknown = typeof stage === "function" ? stage(previous ?? {}) : stage;
    remaining++;
    if (made instanceof Promise && isLast) return void made.then((value) => settled(undefined, (result = value)), settled);
    const stream = (typeof Object(made).on === "function" ? made : from(made as Iterable<unknown>)) as Readable;
    if (isStandard(stream)) previous?.once("end", () => settled()).once("error", settled);
    else finished(stream, { readable: !isLast || typeof stage === "function", writable: index > 0 }, settled);
    if (typeof stage !== "function") previous?.pipe(stream as unknown as Writable);
    else if (isLast) stream.resume();
    streams.push((previous = stream));
  });
  return previous;
}

const promised = (start: (done: Done) => void): Promise<unknown> =>
  new Promise((resolve, reject) => start((error, value) => (error ? reject(error) : resolve(value))));

export = Object.assign(Stream, classes, {
  Stream,
  addAbortSignal,
  finished,
  pipeline,
  promises: {
    finished: (stream: Base, options: Options = {}): Promise<unknown> => promised((done) => finished(stream, options, done)),
    pipeline: (...stages: unknown[]): Promise<unknown> => promised((done) => pipeline(...stages, done)),
  },
});
