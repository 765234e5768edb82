// `node:internal/events/emitter`. Packages read and write an emitter's `_events`, so it is laid out as Node's is: for
// each event, one listener or an array of them.

import binding = require("node:internal/binding");
import callable = require("node:internal/events/callable");
import errors = require("node:internal/errors");
import keys = require("node:internal/events/keys");
import validate = require("node:internal/validate");

type Name = string | symbol;
interface Listener extends AnyFunction {
  /** What a listener for one use stands for. */
  listener?: Listener;
}
type Listeners = Listener[] & { warned?: boolean };
type Events = Record<Name, Listener | Listeners | undefined>;

const SHAPED: unique symbol = keys.SHAPED as never;
const CAPTURES: unique symbol = keys.CAPTURES as never;
const MONITOR: unique symbol = Symbol("events.errorMonitor");
const COMMON = new Set<Name>(["close", "data", "drain", "end", "error", "finish", "prefinish", "readable", "timeout"]);
const REJECTION = Symbol.for("nodejs.rejection");

class Methods {
  declare _events: Events;
  declare _eventsCount: number;
  declare _maxListeners: number | undefined;
  declare [SHAPED]: boolean;
  declare [CAPTURES]: boolean;

  setMaxListeners(limit: number): this {
    if (!(validate.number(limit, "setMaxListeners") >= 0)) validate.outOfRange("setMaxListeners", ">= 0", limit);
    this._maxListeners = limit;
    return this;
  }

  getMaxListeners(): number {
    return this._maxListeners ?? EventEmitter.defaultMaxListeners;
  }

  emit(name: Name, ...values: Untyped[]): boolean {
    const events = this._events;
    if (name === "error" && events?.[MONITOR] !== undefined) this.emit(MONITOR, ...values);
    const known = events?.[name];
    if (known === undefined) {
      if (name === "error") throw unhandled(values[0]);
      return false;
    }
    if (typeof known === "function") {
      const result = known.apply(this, values);
      if (result !== undefined && this[CAPTURES]) watchRejection(this, result, name, values);
      return true;
    }
    for (const listener of known.slice()) {
      const result = listener.apply(this, values);
      if (result !== undefined && this[CAPTURES]) watchRejection(this, result, name, values);
    }
    return true;
  }

  addListener(name: Name, listener: AnyFunction): this {
    add(this, name, listener, false);
    return this;
  }

  on(name: Name, listener: AnyFunction): this {
    return this.addListener(name, listener);
  }

  prependListener(name: Name, listener: AnyFunction): this {
    add(this, name, listener, true);
    return this;
  }

  once(name: Name, listener: AnyFunction): this {
    this.on(name, forOneUse(this, name, listener));
    return this;
  }

  prependOnceListener(name: Name, listener: AnyFunction): this {
    this.prependListener(name, forOneUse(this, name, listener));
    return this;
  }

  removeListener(name: Name, listener: AnyFunction): this {
    if (typeof listener !== "function") validate.func(listener, "listener");
    const events = this._events;
    const known = events?.[name];
    if (known === undefined) return this;
    if (typeof known === "function") {
      if (known !== listener && known.listener !== listener) return this;
      forget(this, name);
    } else {
      let index = known.length - 1;
      while (index >= 0 && known[index] !== listener && known[index].listener !== listener) index--;
      if (index < 0) return this;
      known.splice(index, 1);
      if (known.length === 1) events[name] = known[0];
    }
    if (events.removeListener !== undefined) this.emit("removeListener", name, (listener as Listener).listener ?? listener);
    return this;
  }

  off(name: Name, listener: AnyFunction): this {
    return this.removeListener(name, listener);
  }

  removeAllListeners(...only: [Name?]): this {
    const events = this._events;
    if (events === undefined) return this;
    const name = only[0] as Name;
    if (only.length === 0) {
      if (events.removeListener !== undefined) {
        for (const key of Reflect.ownKeys(events)) if (key !== "removeListener") this.removeAllListeners(key);
        this.removeAllListeners("removeListener");
      }
      this._events = Object.create(null);
      this._eventsCount = 0;
    } else if (events.removeListener !== undefined) {
      for (const listener of registered(this, name).reverse()) this.removeListener(name, listener);
    } else if (events[name] !== undefined) {
      forget(this, name);
    }
    return this;
  }

  listeners(name: Name): AnyFunction[] {
    return registered(this, name).map((listener) => listener.listener ?? listener);
  }

  rawListeners(name: Name): AnyFunction[] {
    return registered(this, name);
  }

  listenerCount(name: Name, only?: AnyFunction): number {
    const known = this._events?.[name];
    if (known === undefined) return 0;
    if (only) return registered(this, name).filter((listener) => listener === only || listener.listener === only).length;
    return typeof known === "function" ? 1 : known.length;
  }

  eventNames(): Name[] {
    return Reflect.ownKeys(this._events ?? {}).filter((name) => this._events[name] !== undefined);
  }
}

// An override of one name of each pair may call the other.
const { prototype } = Methods;
Object.assign(prototype, { on: prototype.addListener, off: prototype.removeListener, _events: undefined, _eventsCount: 0, _maxListeners: undefined });

const EventEmitter = Object.assign(
  callable(Methods, function EventEmitter(this: Methods, options?: Settings): void {
    initialise(this, options);
  }),
  {
    captureRejectionSymbol: REJECTION,
    captureRejections: false as boolean,
    errorMonitor: MONITOR,
    defaultMaxListeners: 10,
    init(this: Methods, options?: Settings): void {
      initialise(this, options);
    },
  },
);
type EventEmitter = Methods;

function initialise(emitter: Methods, options: Settings | undefined): void {
  const isShaped = emitter._events !== undefined && emitter._events !== Object.getPrototypeOf(emitter)._events;
  if (!isShaped) {
    emitter._events = Object.create(null);
    emitter._eventsCount = 0;
  }
  emitter._maxListeners = emitter._maxListeners || undefined;
  emitter[SHAPED] = isShaped;
  emitter[CAPTURES] = options?.captureRejections ? validate.boolean(options.captureRejections, "options.captureRejections") : EventEmitter.captureRejections;
}

/** A copy, which later changes leave alone. */
function registered(emitter: Methods, name: Name): Listener[] {
  const known = emitter._events?.[name];
  return typeof known === "function" ? [known] : (known?.slice() ?? []);
}

function add(emitter: Methods, name: Name, listener: Listener, first: boolean): void {
  if (typeof listener !== "function") validate.func(listener, "listener");
  if (emitter._events?.newListener !== undefined) emitter.emit("newListener", name, listener.listener ?? listener);
  const events: Events = (emitter._events ??= Object.create(null));
  const known = events[name];
  if (known === undefined) {
    events[name] = listener;
    emitter._eventsCount = (emitter._eventsCount ?? 0) + 1;
    return;
  }
  const listeners: Listeners = typeof known === "function" ? (events[name] = [known]) : known;
  if (first) listeners.unshift(listener);
  else listeners.push(listener);
  const limit = emitter._maxListeners ?? EventEmitter.defaultMaxListeners;
  if (limit > 0 && listeners.length > limit && !listeners.warned) {
    listeners.warned = true;
    const message =
      `Possible EventEmitter memory leak detected. ${listeners.length} ${String(name)} listeners added to ` +
      `${binding.inspect(emitter, { depth: -1 })}. MaxListeners is ${limit}. Use emitter.setMaxListeners() to increase limit`;
    process.emitWarning(Object.assign(new Error(message), { name: "MaxListenersExceededWarning", emitter, type: name, count: listeners.length }));
  }
}

function forOneUse(emitter: Methods, name: Name, listener: Listener): Listener {
  if (typeof listener !== "function") validate.func(listener, "listener");
  let used = false;
  const wrapper: Listener = (...values) => {
    if (used) return undefined;
    used = true;
    emitter.removeListener(name, wrapper);
    return listener.apply(emitter, values);
  };
  wrapper.listener = listener;
  return wrapper;
}

function forget(emitter: Methods, name: Name): void {
  emitter._eventsCount--;
  if (emitter[SHAPED] && COMMON.has(name)) emitter._events[name] = undefined;
  else if (emitter._eventsCount === 0) emitter._events = Object.create(null);
  else delete emitter._events[name];
}

function watchRejection(emitter: Methods, result: Untyped, name: Name, values: unknown[]): void {
  if (typeof result?.then !== "function") return;
  result.then(undefined, (error: unknown) => process.nextTick(reportRejection, emitter, error, name, values));
}

function reportRejection(emitter: Methods, error: unknown, name: Name, values: unknown[]): void {
  const handler = (emitter as Untyped)[REJECTION];
  if (typeof handler === "function") return handler.call(emitter, error, name, ...values);
  // A listener for errors that itself rejects must not come back here.
  emitter[CAPTURES] = false;
  try {
    emitter.emit("error", error);
  } finally {
    emitter[CAPTURES] = true;
  }
}

function unhandled(error: unknown): Error {
  if (error instanceof Error) return error;
  return Object.assign(errors.coded(new Error(`Unhandled error. (${binding.inspect(error)})`), "ERR_UNHANDLED_ERROR"), { context: error });
}

export = EventEmitter;
