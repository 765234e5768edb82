// `node:internal/stream/lifecycle`: construction, failure and destruction, which both sides of a stream share.
//
// Packages read and write `_readableState` and `_writableState`, so their fields have the names that Node gives them.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import validate = require("node:internal/validate");

const CONSTRUCTED = Symbol("constructed");
const defaultMarks = { bytes: 65536, objects: 16 };

function configure(side: StreamSide, options: Settings, objectModeName: string | undefined, markName: string | undefined): void {
  side.objectMode = Boolean(options.objectMode || (objectModeName !== undefined && options[objectModeName]));
  const name = markName === undefined || (options.highWaterMark ?? null) !== null ? "highWaterMark" : markName;
  const mark = options[name] ?? getDefaultHighWaterMark(side.objectMode);
  side.highWaterMark = Number.isInteger(mark) && mark >= 0 ? mark : validate.invalid(`options.${name}`, mark);
  side.emitClose = options.emitClose !== false;
  side.autoDestroy = options.autoDestroy !== false;
  if (options.defaultEncoding) side.defaultEncoding = checkEncoding(options.defaultEncoding);
}

interface Sided {
  _readableState?: StreamSide & Settings;
  _writableState?: StreamSide & Settings;
  [member: string]: Untyped;
}

function getDefaultHighWaterMark(objectMode: boolean): number {
  return objectMode ? defaultMarks.objects : defaultMarks.bytes;
}

function setDefaultHighWaterMark(objectMode: boolean, mark: number): void {
  defaultMarks[objectMode ? "objects" : "bytes"] = validate.integer(mark, "value", 0);
}

function failure(code: string, message: string): Error {
  return errors.coded(new Error(message), code);
}

function checkEncoding(encoding: string): string {
  if (Buffer.isEncoding(encoding)) return encoding;
  throw errors.coded(new TypeError(`Unknown encoding: ${encoding}`), "ERR_UNKNOWN_ENCODING");
}

/** A `Buffer` over the same bytes. */
function toBuffer(chunk: unknown): Buffer {
  if (ArrayBuffer.isView(chunk)) return Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  return binding.throwWrongType("chunk", "of type string or an instance of Buffer, TypedArray, or DataView", chunk);
}

function recordError({ _readableState: reading, _writableState: writing }: Sided, error: unknown): void {
  if (!error) return;
  if (reading) reading.errored ||= error;
  if (writing) writing.errored ||= error;
}

function emitError(stream: Sided, error: unknown): void {
  const { _readableState: reading, _writableState: writing } = stream;
  if (reading?.errorEmitted || writing?.errorEmitted) return;
  if (reading) reading.errorEmitted = true;
  if (writing) writing.errorEmitted = true;
  stream.emit("error", error);
}

function emitClose(stream: Sided, error: unknown): void {
  if (error) emitError(stream, error);
  const { _readableState: reading, _writableState: writing } = stream;
  if (reading) reading.closeEmitted = true;
  if (writing) writing.closeEmitted = true;
  if (reading?.emitClose || writing?.emitClose) stream.emit("close");
}

function destroy(stream: Sided, error: unknown, callback: unknown): void {
  const { _readableState: reading, _writableState: writing } = stream;
  if (reading?.destroyed || writing?.destroyed) {
    if (typeof callback === "function") callback();
    return;
  }
  recordError(stream, error);
  if (reading) reading.destroyed = true;
  if (writing) writing.destroyed = true;
  if ((writing ?? reading)?.constructed !== false) release(stream, error, callback);
  else stream.once(CONSTRUCTED, (early: unknown) => release(stream, error || early, callback));
}

function release(stream: Sided, reason: unknown, callback: unknown): void {
  let isDone = false;
  const done = (error: unknown): void => {
    if (isDone) return;
    isDone = true;
    recordError(stream, error);
    if (stream._readableState) stream._readableState.closed = true;
    if (stream._writableState) stream._writableState.closed = true;
    if (typeof callback === "function") callback(error);
    process.nextTick(emitClose, stream, error);
  };
  try {
    stream._destroy(reason || null, done);
  } catch (error) {
    done(error);
  }
}

/** Destroys a stream, or merely reports the error if it does not destroy itself. */
function fail(stream: Sided, error: unknown, later = false): void {
  const { _readableState: reading, _writableState: writing } = stream;
  if (reading?.destroyed || writing?.destroyed) return;
  if (reading?.autoDestroy || writing?.autoDestroy) return stream.destroy(error);
  if (!error) return;
  recordError(stream, error);
  if (later) process.nextTick(emitError, stream, error);
  else emitError(stream, error);
}

/** Makes a stream usable again, as a socket is when it connects anew. */
function revive({ _readableState: reading, _writableState: writing }: Sided): void {
  const fresh = { constructed: true, closed: false, closeEmitted: false, destroyed: false, errored: null, errorEmitted: false };
  if (reading) Object.assign(reading, fresh, { reading: false, ended: reading.readable === false, endEmitted: reading.readable === false });
  const isOff = writing?.writable === false;
  if (writing) Object.assign(writing, fresh, { finalCalled: false, prefinished: false, ended: isOff, ending: isOff, finished: isOff });
}

/** Runs `_construct` on the next tick, and holds the stream's work back until it has called back. */
function construct(stream: Sided, proceed: (stream: Untyped) => void): void {
  const sides = [stream._readableState, stream._writableState].filter((side) => side !== undefined);
  for (const side of sides) side.constructed = false;
  let isDone = false;
  const done = (error: unknown): void => {
    if (isDone) return fail(stream, error ?? failure("ERR_MULTIPLE_CALLBACK", "Callback called multiple times"));
    isDone = true;
    for (const side of sides) side.constructed = true;
    if (sides[0].destroyed) stream.emit(CONSTRUCTED, error);
    else if (error) fail(stream, error, true);
    else proceed(stream);
  };
  process.nextTick(() => {
    try {
      stream._construct((error: unknown) => process.nextTick(done, error));
    } catch (error) {
      process.nextTick(done, error);
    }
  });
}

/** Destroys anything that passes for a stream. */
function dispose(stream: Untyped, reason?: unknown): void {
  if (!stream || stream.destroyed || stream._readableState?.destroyed || stream._writableState?.destroyed) return;
  const isFinished = !stream.readable && (!stream.writable || stream.writableEnded);
  const error = reason || (isFinished ? undefined : errors.aborted());
  if (typeof stream._consuming === "boolean" && typeof stream._dumped === "boolean" && stream.req?.upgradeOrConnect === undefined) {
    // A server's request: its socket must stay, for the response.
    stream.socket = null;
    stream.destroy(error);
  } else if (stream.setHeader && typeof stream.abort === "function") {
    stream.abort();
  } else if (stream.req?.setHeader && typeof stream.req.abort === "function") {
    stream.req.abort();
  } else if (typeof stream.destroy === "function") {
    stream.destroy(error);
  } else if (typeof stream.close === "function") {
    stream.close();
  } else {
    process.nextTick(() => (error ? stream.emit("error", error) : stream.emit("close")));
  }
}

/** The listeners of a stream, with a place for each of its usual events. */
class StreamEvents {
  close = undefined;
  error = undefined;
  prefinish = undefined;
  finish = undefined;
  drain = undefined;
  data = undefined;
  end = undefined;
  readable = undefined;
}
Reflect.deleteProperty(Object.setPrototypeOf(StreamEvents.prototype, null), "constructor");

export = {
  StreamEvents, checkEncoding, configure, defaultMarks, construct, destroy, dispose, fail, failure, getDefaultHighWaterMark, recordError, revive, setDefaultHighWaterMark, toBuffer,
};
