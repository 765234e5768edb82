// `node:internal/stream/status`: what state a stream is in, and when it is over. Anything that quacks like a stream will
// do: those of packages, HTTP messages, web streams. `null` means that the stream does not say.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import lifecycle = require("node:internal/stream/lifecycle");
import validate = require("node:internal/validate");

/** What a web stream has under this key: `closed`, `state`, `disturbed`, and `fail` to make it errored. */
const WEB = Symbol.for("perry.webStream");

const isNodeStream = (it: Untyped): boolean =>
  Boolean(it && (it._readableState || it._writableState || (typeof it.on === "function" && (typeof it.write === "function" || typeof it.pipe === "function"))));
const canRead = (it: Untyped): boolean =>
  typeof it?.pipe === "function" && typeof it.on === "function" && (it._writableState ? Boolean(it._readableState) && it._readableState.readable !== false : true);
const canWrite = (it: Untyped): boolean =>
  typeof it?.write === "function" && typeof it.on === "function" && (!it._readableState || it._writableState?.writable !== false);
const isWebReadable = (it: Untyped): boolean => typeof it?.getReader === "function" && typeof it.pipeThrough === "function";
const isWebWritable = (it: Untyped): boolean => typeof it?.getWriter === "function" && typeof it.abort === "function";
const isWebPair = (it: Untyped): boolean => Boolean(it) && !isNodeStream(it) && typeof it.readable === "object" && typeof it.writable === "object";
const isIterable = (it: Untyped): boolean => typeof (it?.[Symbol.asyncIterator] ?? it?.[Symbol.iterator]) === "function";
const isRequest = (it: Untyped): boolean => Boolean(it.setHeader) && typeof it.abort === "function";
const isResponse = (it: Untyped): boolean => typeof it._closed === "boolean" && typeof it._sent100 === "boolean";
const errorOf = (stream: Untyped): Untyped => stream._writableState?.errored ?? stream._readableState?.errored ?? stream.errored ?? null;

function isDestroyed(stream: Untyped): boolean | null {
  return isNodeStream(stream) ? Boolean(stream.destroyed || (stream._writableState ?? stream._readableState)?.destroyed) : null;
}

/** With `strictly`, the event must have been emitted too. */
function isReadToEnd(stream: Untyped, strictly: boolean): boolean | null {
  const state = stream._readableState;
  if (!canRead(stream) || state?.errored) return state?.errored ? false : null;
  return typeof state?.endEmitted === "boolean" ? state.endEmitted || (!strictly && state.ended === true && state.length === 0) : null;
}

function isWrittenOut(stream: Untyped, strictly: boolean): boolean | null {
  if (!canWrite(stream)) return null;
  const state = stream._writableState;
  if (stream.writableFinished === true || state?.errored) return stream.writableFinished === true;
  return typeof state?.finished === "boolean" ? state.finished || (!strictly && state.ended === true && state.length === 0) : null;
}

function isReadable(stream: Untyped): boolean | null {
  if (stream?.[WEB]) return stream[WEB].state === "readable";
  return typeof stream?.readable === "boolean" ? !isDestroyed(stream) && canRead(stream) && stream.readable && !isReadToEnd(stream, true) : null;
}

function isWritable(stream: Untyped): boolean | null {
  if (stream?.[WEB]) return stream[WEB].state === "writable";
  return typeof stream?.writable === "boolean" ? !isDestroyed(stream) && canWrite(stream) && stream.writable && !stream.writableEnded : null;
}

const isDisturbed = (stream: Untyped): boolean => Boolean(stream && (stream[WEB]?.disturbed ?? (stream.readableDidRead || stream.readableAborted)));
const isErrored = (stream: Untyped): boolean => Boolean(stream && (stream[WEB] ? stream[WEB].state === "errored" : errorOf(stream)));

function willEmitClose(stream: Untyped): boolean {
  const state = stream._writableState ?? stream._readableState;
  return state ? Boolean(state.autoDestroy && state.emitClose && state.closed === false) : isResponse(stream);
}

const prematureClose = (): Error => lifecycle.failure("ERR_STREAM_PREMATURE_CLOSE", "Premature close");

function checkSignal(signal: Untyped, name: string): void {
  if (typeof signal !== "object" || signal === null || !("aborted" in signal)) binding.throwWrongType(name, "an instance of AbortSignal", signal);
}

/** Calls back once, when a stream has ended, finished or failed. Gives a function that removes its listeners. */
function finished(stream: Untyped, options: Untyped, callback?: AnyFunction): () => void {
  if (callback === undefined) [options, callback] = [undefined, options];
  const settings: Settings = validate.object(options ?? {}, "options");
  let report: AnyFunction | undefined = validate.func(callback, "callback");
  const { signal } = settings;
  if (signal !== undefined) checkSignal(signal, "options.signal");
  if (!stream?.[WEB] && !isNodeStream(stream)) binding.throwWrongType("stream", "an instance of ReadableStream, WritableStream, or Stream", stream);

  const context = binding.context();
  const links: [emitter: Untyped, name: string, listener: AnyFunction][] = [];
  const settle = (error?: unknown): void => {
    const pending = report;
    if (pending === undefined) return;
    report = undefined;
    signal?.removeEventListener("abort", onAbort);
    const outer = binding.context();
    if (outer !== context) binding.setContext(context);
    try {
      if (error === undefined) pending.call(stream);
      else pending.call(stream, error);
    } finally {
      if (outer !== context) binding.setContext(outer);
    }
  };
  const cleanUp = (): void => {
    report = undefined;
    signal?.removeEventListener("abort", onAbort);
    for (const [emitter, name, listener] of links) emitter.removeListener(name, listener);
  };
  const onAbort = (): void => {
    settle(errors.aborted(signal));
    cleanUp();
  };
  const listen = (emitter: Untyped, name: string, listener: AnyFunction): void => {
    links.push([emitter, name, listener]);
    emitter.on(name, listener);
  };

  if (stream[WEB]) stream[WEB].closed.then(() => process.nextTick(settle), (error: unknown) => process.nextTick(settle, error));
  else watch(stream, settings, listen, settle);
  if (signal?.aborted) process.nextTick(onAbort);
  else signal?.addEventListener("abort", onAbort, { once: true });
  return cleanUp;
}

function watch(stream: Untyped, options: Settings, listen: (emitter: Untyped, name: string, listener: AnyFunction) => void, settle: (error?: unknown) => void): void {
  const reads: boolean = options.readable ?? canRead(stream);
  const writes: boolean = options.writable ?? canWrite(stream);
  const { _readableState: reading, _writableState: writing } = stream;
  // If `close` is sure to come, it is waited for, so that resources have been released by the time of the callback.
  let awaitsClose = willEmitClose(stream) && canRead(stream) === reads && canWrite(stream) === writes;
  let isWritten = isWrittenOut(stream, false);
  let isRead = isReadToEnd(stream, false);

  const onFinish = (): void => {
    isWritten = true;
    if (stream.destroyed) awaitsClose = false;
    if (!(awaitsClose && (!stream.readable || reads)) && (!reads || isRead)) settle();
  };
  const onEnd = (): void => {
    isRead = true;
    if (stream.destroyed) awaitsClose = false;
    if (!(awaitsClose && (!stream.writable || writes)) && (!writes || isWritten)) settle();
  };
  const onFailedOrDone = (): void => settle(typeof errorOf(stream) === "boolean" ? undefined : (errorOf(stream) ?? undefined));
  const onClose = (): void => {
    if (errorOf(stream) && typeof errorOf(stream) !== "boolean") return onFailedOrDone();
    const isCutShort = (reads && !isRead && canRead(stream) && typeof stream.resume === "function" && !isReadToEnd(stream, true)) || (writes && !isWritten && !isWrittenOut(stream, false));
    settle(isCutShort ? prematureClose() : undefined);
  };

  if (isRequest(stream)) {
    listen(stream, "complete", onFinish);
    if (!awaitsClose) listen(stream, "abort", onClose);
  } else if (writes && !writing) {
    for (const name of ["end", "close"]) listen(stream, name, () => stream.writable || onFinish());
  }
  if (!awaitsClose && typeof stream.aborted === "boolean") listen(stream, "aborted", onClose);
  listen(stream, "end", onEnd);
  listen(stream, "finish", onFinish);
  if (options.error !== false) listen(stream, "error", settle);
  listen(stream, "close", onClose);

  const isClosed = typeof stream.closed === "boolean" ? stream.closed : writing?.closed || reading?.closed;
  if (isClosed) {
    process.nextTick(onClose);
  } else if (writing?.errorEmitted || reading?.errorEmitted) {
    if (!awaitsClose) process.nextTick(onFailedOrDone);
  } else if (
    (!reads && (!awaitsClose || isReadable(stream)) && (isWritten || isWritable(stream) === false) && !writing?.pendingcb) ||
    (!writes && (!awaitsClose || isWritable(stream)) && (isRead || isReadable(stream) === false)) ||
    (reading && stream.req && stream.aborted)
  ) {
    process.nextTick(onFailedOrDone);
  }
}

function addAbortSignal<Target>(signal: AbortSignal, target: Target): Target {
  const stream: Untyped = target;
  checkSignal(signal, "signal");
  if (!stream?.[WEB] && !isNodeStream(stream)) binding.throwWrongType("stream", "an instance of ReadableStream, WritableStream, or Stream", stream);
  const onAbort = (): void => (stream[WEB] ? stream[WEB].fail(errors.aborted(signal)) : stream.destroy(errors.aborted(signal)));
  if (signal.aborted) {
    onAbort();
  } else {
    signal.addEventListener("abort", onAbort, { once: true });
    finished(stream, () => signal.removeEventListener("abort", onAbort));
  }
  return target;
}

/** Destroys a stream for `await using`. */
function disposeAsync(stream: Untyped, isComplete: boolean): Promise<void> {
  const reason = stream.destroyed || isComplete ? null : errors.aborted();
  stream.destroy(reason);
  return new Promise((resolve, reject) => finished(stream, (error: Untyped) => (error && error.name !== "AbortError" ? reject(error) : resolve())));
}

export = {
  addAbortSignal, canRead, canWrite, checkSignal, disposeAsync, finished, isDestroyed, isDisturbed, isErrored, isIterable, isNodeStream, isReadable, isReadToEnd,
  isWebPair, isWebReadable, isWebWritable, isWritable, prematureClose,
};
