// `node:events`: the emitter, with the functions that work on emitters and on event targets alike.

import binding = require("node:internal/binding");
import Emitter = require("node:internal/events/emitter");
import errors = require("node:internal/errors");
import exporting = require("node:internal/exporting");
import validate = require("node:internal/validate");

type Name = string | symbol;

/** How an `EventTarget` lists its listeners, and where it keeps its limit. */
const TARGET_LISTENERS = Symbol.for("perry.listeners");
const TARGET_LIMIT = Symbol("events.maxEventTargetListeners");

function checkSignal(signal: Untyped, name = "options.signal"): AbortSignal | undefined {
  const isValid = signal === undefined || (typeof signal === "object" && signal !== null && "aborted" in signal);
  return isValid ? signal : binding.throwWrongType(name, "an instance of AbortSignal", signal);
}

/** Listens until the function that it returns is called. */
function subscribe(source: Untyped, name: Name, listener: AnyFunction): () => void {
  if (typeof source?.on === "function") {
    source.on(name, listener);
    return () => source.removeListener(name, listener);
  }
  if (typeof source?.addEventListener !== "function") binding.throwWrongType("emitter", "an instance of EventEmitter", source);
  source.addEventListener(name, listener);
  return () => source.removeEventListener(name, listener);
}

/** Listens for an event, for errors, and for the abort of a signal. Gives a function to stop each. */
function subscribeAll(source: Untyped, name: Name, options: Settings, onEvent: AnyFunction, onError: AnyFunction): (() => void)[] {
  const signal = checkSignal(validate.object(options, "options").signal);
  if (signal?.aborted) throw errors.aborted(signal);
  const stops = [subscribe(source, name, onEvent)];
  if (name !== "error" && typeof source.on === "function") stops.push(subscribe(source, "error", onError));
  if (signal) stops.push(subscribe(signal, "abort", () => onError(errors.aborted(signal))));
  return stops;
}

async function once(source: unknown, name: Name, options: Settings = {}): Promise<Untyped[]> {
  return new Promise((resolve, reject) => {
    const settle = (how: AnyFunction, outcome: unknown): void => {
      for (const stop of stops.reverse()) stop();
      how(outcome);
    };
    const stops = subscribeAll(source, name, options, (...values) => settle(resolve, values), (error) => settle(reject, error));
  });
}

function on(source: Untyped, name: Name, options: Settings = {}): AsyncIterableIterator<Untyped[]> {
  const high = validate.integer(options?.highWaterMark ?? options?.highWatermark ?? Number.MAX_SAFE_INTEGER, "options.highWaterMark", 1);
  const low = validate.integer(options?.lowWaterMark ?? options?.lowWatermark ?? 1, "options.lowWaterMark", 1);
  const arrived: unknown[][] = [];
  const waiting: PromiseWithResolvers<IteratorResult<unknown[]>>[] = [];
  let failure: unknown[] = [];
  let isOver = false;
  let isPaused = false;
  const finish = (): Promise<IteratorResult<unknown[]>> => {
    for (const stop of stops.splice(0).reverse()) stop();
    isOver = true;
    for (const waiter of waiting.splice(0)) waiter.resolve({ value: undefined, done: true });
    return Promise.resolve({ value: undefined, done: true });
  };
  const onEvent: AnyFunction = (...value) => {
    if (waiting.length > 0) return waiting.shift()?.resolve({ value, done: false });
    if (arrived.push(value) <= high || isPaused) return undefined;
    isPaused = true;
    return source.pause();
  };
  const onError: AnyFunction = (error) => {
    if (waiting.length > 0) waiting.shift()?.reject(error);
    else failure = [error];
    return finish();
  };
  const stops = subscribeAll(source, name, options, onEvent, onError);
  for (const closing of options.close ?? []) stops.push(subscribe(source, closing, finish));
  return {
    next(): Promise<IteratorResult<unknown[]>> {
      const value = arrived.shift();
      if (isPaused && arrived.length < low) {
        isPaused = false;
        source.resume();
      }
      if (value !== undefined) return Promise.resolve({ value, done: false });
      if (failure.length > 0) return Promise.reject(failure.pop());
      if (isOver) return finish();
      const waiter = Promise.withResolvers<IteratorResult<unknown[]>>();
      waiting.push(waiter);
      return waiter.promise;
    },
    return: finish,
    throw(error: unknown): Untyped {
      onError(error instanceof Error ? error : binding.throwWrongType("EventEmitter.AsyncIterator", "an instance of Error", error));
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

function addAbortListener(signal: AbortSignal, listener: () => unknown): Disposable {
  checkSignal(signal ?? null, "signal");
  validate.func(listener, "listener");
  if (signal.aborted) queueMicrotask(() => listener());
  else signal.addEventListener("abort", listener, { once: true });
  return { [Symbol.dispose]: () => signal.removeEventListener("abort", listener) };
}

function requireTarget(target: Untyped, name: string): Untyped {
  return target?.[TARGET_LISTENERS] ? target : binding.throwWrongType(name, "an instance of EventEmitter or EventTarget", target);
}

function getEventListeners(source: Untyped, name: Name): AnyFunction[] {
  return typeof source?.listeners === "function" ? source.listeners(name) : requireTarget(source, "emitter")[TARGET_LISTENERS](name);
}

function listenerCount(source: Untyped, name: Name): number {
  return typeof source?.listenerCount === "function" ? source.listenerCount(name) : getEventListeners(source, name).length;
}

function getMaxListeners(source: Untyped): number {
  if (typeof source?.getMaxListeners === "function") return source.getMaxListeners();
  return requireTarget(source, "emitter")[TARGET_LIMIT] ?? ("aborted" in source ? 0 : Emitter.defaultMaxListeners);
}

function setMaxListeners(limit: number = Emitter.defaultMaxListeners, ...sources: Untyped[]): void {
  if (!(validate.number(limit, "setMaxListeners") >= 0)) validate.outOfRange("setMaxListeners", ">= 0", limit);
  if (sources.length === 0) Emitter.defaultMaxListeners = limit;
  for (const source of sources) {
    if (typeof source?.setMaxListeners === "function") source.setMaxListeners(limit);
    else requireTarget(source, "eventTargets")[TARGET_LIMIT] = limit;
  }
}

const EventEmitter = Object.assign(Emitter, {
  addAbortListener, once, on, getEventListeners, getMaxListeners, listenerCount, EventEmitter: Emitter, usingDomains: false, setMaxListeners,
});
type EventEmitter = Emitter;

exporting.lazy(EventEmitter, "EventEmitterAsyncResource", () => require("node:internal/events/async_resource?EventEmitterAsyncResource"));

// `process` has methods of its own, so that a program without this module can listen to it.
Object.setPrototypeOf(Object.getPrototypeOf(process), Emitter.prototype);

export = EventEmitter;
