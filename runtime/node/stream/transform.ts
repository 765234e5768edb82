// `node:internal/stream/transform`.

import callable = require("node:internal/events/callable");
import Duplex = require("node:internal/stream/duplex");
import lifecycle = require("node:internal/stream/lifecycle");

/** The callback of a write that waits for the readable side to have room. */
const HELD: unique symbol = Symbol("kCallback");

class Methods extends Duplex {
  declare [HELD]: AnyFunction | null;
  _flush?(callback: AnyFunction): void;

  _transform(_chunk: Untyped, _encoding: string, _callback: AnyFunction): void {
    throw lifecycle.failure("ERR_METHOD_NOT_IMPLEMENTED", "The _transform() method is not implemented");
  }

  override _write(chunk: Untyped, encoding: string, callback: AnyFunction): void {
    const reading = this._readableState;
    const before = reading.length;
    this._transform(chunk, encoding, (error, result) => {
      if (error) return callback(error);
      if (result !== undefined && result !== null) this.push(result);
      // If the transform has ended the output, that must be seen before the next write is.
      if (reading.ended) return process.nextTick(callback);
      if (this._writableState.ended || reading.length === before || reading.length < reading.highWaterMark) return callback();
      this[HELD] = callback;
      return undefined;
    });
  }

  override _read(): void {
    const held = this[HELD];
    this[HELD] = null;
    held?.();
  }

  override _final(callback?: AnyFunction): void {
    endOutput(this, callback);
  }
}

function endOutput(stream: Methods, callback?: AnyFunction): void {
  const done = (error?: unknown, rest?: unknown): unknown => {
    if (error) return callback ? callback(error) : stream.destroy(error);
    if (rest !== undefined && rest !== null) stream.push(rest);
    stream.push(null);
    return callback?.();
  };
  if (typeof stream._flush === "function" && !stream.destroyed) stream._flush(done);
  else done();
}

const ownFinal = Methods.prototype._final;

/** A subclass with its own `_final` still gets its output flushed and ended. */
function onPrefinish(this: Methods): void {
  if (this._final !== ownFinal) endOutput(this);
}

const Transform = callable(Methods, function Transform(this: Methods, options?: Settings): unknown {
  if (!(this instanceof Transform)) return new (Transform as Untyped)(options);
  // With no room on the readable side, the writable side gets none either, so that the stream as a whole buffers nothing.
  const isUnbuffered = (options?.highWaterMark ?? options?.readableHighWaterMark) === 0;
  Duplex.call(this, isUnbuffered ? { ...options, highWaterMark: null, readableHighWaterMark: 0, writableHighWaterMark: options?.writableHighWaterMark || 0 } : options);
  this._readableState.sync = false;
  this[HELD] = null;
  if (typeof options?.transform === "function") this._transform = options.transform;
  if (typeof options?.flush === "function") this._flush = options.flush;
  this.on("prefinish", onPrefinish);
  return undefined;
});

class PassThroughMethods extends Transform {
  override _transform(chunk: Untyped, _encoding: string, callback: AnyFunction): void {
    callback(null, chunk);
  }
}

const PassThrough = callable(PassThroughMethods, function PassThrough(this: PassThroughMethods, options?: Settings): unknown {
  return this instanceof PassThrough ? Transform.call(this, options) : new (PassThrough as Untyped)(options);
});

export = { PassThrough, Transform };
