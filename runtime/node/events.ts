// `node:events`. Packages read and write an emitter's `_events`, so it is laid out as Node's is: for each event, one
// listener or an array of them.

import binding = require("node:internal/binding");

type Name = string | symbol;
interface Listener {
  (...values: unknown[]): unknown;
  /** What a listener for one use stands for. */
  listener?: Listener;
}
type Events = Record<Name, Listener | Listener[] | undefined>;
interface Options {
  captureRejections?: boolean;
}
interface Emitter {
  _events?: Events;
  _eventsCount: number;
  _maxListeners?: number;
  [CAPTURES]?: boolean;
  [REJECTION]?(error: unknown, name: Name, ...values: unknown[]): void;
  emit(name: Name, ...values: unknown[]): boolean;
  on(name: Name, listener: Listener): Emitter;
  once(name: Name, listener: Listener): Emitter;
  prependListener(name: Name, listener: Listener): Emitter;
  removeListener(name: Name, listener: Listener): Emitter;
  removeAllListeners(name?: Name): Emitter;
}

const CAPTURES: unique symbol = Symbol("kCapture");
const REJECTION: unique symbol = Symbol.for("nodejs.rejection");
const MONITOR: unique symbol = Symbol("events.errorMonitor");
const warned = new WeakSet<Listener[]>();

// A function, because old code inherits with `EventEmitter.call(this)`.
function EventEmitter(this: Emitter, options?: Options): void {
  EventEmitter.init.call(this, options);
}

EventEmitter.init = function (this: Emitter, options?: Options): void {
  if (this._events === undefined || this._events === Object.getPrototypeOf(this)._events) {
    this._events = Object.create(null);
    this._eventsCount = 0;
  }
  this._maxListeners = this._maxListeners || undefined;
  this[CAPTURES] = options?.captureRejections ?? EventEmitter.captureRejections;
};

function requireListener(listener: unknown): void {
  if (typeof listener !== "function") binding.throwWrongType("listener", "of type function", listener);
}

/** A copy, which later changes leave alone. */
function registered(emitter: Emitter, name: Name): Listener[] {
  const listeners = emitter._events?.[name];
  return typeof listeners === "function" ? [listeners] : [...(listeners ?? [])];
}

function limitOf(emitter: Emitter): number {
  return emitter._maxListeners ?? EventEmitter.defaultMaxListeners;
}

function add(emitter: Emitter, name: Name, listener: Listener, first: boolean): Emitter {
  requireListener(listener);
  if (emitter._events?.newListener !== undefined) emitter.emit("newListener", name, listener.listener ?? listener);
  const events: Events = (emitter._events ??= Object.create(null));
  const known = events[name];
  if (known === undefined) {
    events[name] = listener;
    emitter._eventsCount++;
    return emitter;
  }
  const listeners = typeof known === "function" ? (events[name] = [known]) : known;
  if (first) listeners.unshift(listener);
  else listeners.push(listener);
  const limit = limitOf(emitter);
  if (limit > 0 && listeners.length > limit && !warned.has(listeners)) {
    warned.add(listeners);
    process.stderr.write(
      `(node:${process.pid}) MaxListenersExceededWarning: Possible EventEmitter memory leak detected. ` +
        `${listeners.length} ${String(name)} listeners added to ${binding.inspect(emitter, { depth: -1 })}. ` +
        `MaxListeners is ${limit}. Use emitter.setMaxListeners() to increase limit\n`,
    );
  }
  return emitter;
}

function forOneUse(emitter: Emitter, name: Name, listener: Listener): Listener {
  requireListener(listener);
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

function forget(emitter: Emitter, events: Events, name: Name): void {
  if (--emitter._eventsCount === 0) emitter._events = Object.create(null);
  else delete events[name];
}

function deliver(emitter: Emitter, listener: Listener, name: Name, values: unknown[]): void {
  const result = listener.apply(emitter, values) as Partial<PromiseLike<unknown>> | undefined;
  if (!emitter[CAPTURES] || typeof result?.then !== "function") return;
  result.then(undefined, (error) => process.nextTick(reportRejection, emitter, error, name, values));
}

function reportRejection(emitter: Emitter, error: unknown, name: Name, values: unknown[]): void {
  if (emitter[REJECTION]) return emitter[REJECTION](error, name, ...values);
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
  const wrapper = new Error(`Unhandled error. (${binding.inspect(error)})`);
  return Object.assign(wrapper, { code: "ERR_UNHANDLED_ERROR", context: error });
}

const methods = {
  _events: undefined,
  _eventsCount: 0,
  _maxListeners: undefined,

  setMaxListeners(this: Emitter, limit: number): Emitter {
    if (typeof limit !== "number") binding.throwWrongType("setMaxListeners", "of type number", limit);
    if (!(limit >= 0)) {
      const message = `The value of "setMaxListeners" is out of range. It must be >= 0. Received ${limit}`;
      throw Object.assign(new RangeError(message), { code: "ERR_OUT_OF_RANGE" });
    }
    this._maxListeners = limit;
    return this;
  },

  getMaxListeners(this: Emitter): number {
    return limitOf(this);
  },

  emit(this: Emitter, name: Name, ...values: unknown[]): boolean {
    if (name === "error" && this._events?.[MONITOR] !== undefined) this.emit(MONITOR, ...values);
    const listeners = this._events?.[name];
    if (listeners === undefined) {
      if (name === "error") throw unhandled(values[0]);
      return false;
    }
    if (typeof listeners === "function") deliver(this, listeners, name, values);
    else for (const listener of listeners.slice()) deliver(this, listener, name, values);
    return true;
  },

  addListener(this: Emitter, name: Name, listener: Listener): Emitter {
    return add(this, name, listener, false);
  },

  prependListener(this: Emitter, name: Name, listener: Listener): Emitter {
    return add(this, name, listener, true);
  },

  once(this: Emitter, name: Name, listener: Listener): Emitter {
    this.on(name, forOneUse(this, name, listener));
    return this;
  },

  prependOnceListener(this: Emitter, name: Name, listener: Listener): Emitter {
    this.prependListener(name, forOneUse(this, name, listener));
    return this;
  },

  removeListener(this: Emitter, name: Name, listener: Listener): Emitter {
    requireListener(listener);
    const events = this._events;
    const known = events?.[name];
    const listeners = typeof known === "function" ? [known] : (known ?? []);
    const index = listeners.findLastIndex((other) => other === listener || other.listener === listener);
    if (events === undefined || index < 0) return this;
    const [removed] = listeners.splice(index, 1);
    if (listeners.length === 0) forget(this, events, name);
    else if (listeners.length === 1) events[name] = listeners[0];
    if (events.removeListener !== undefined) this.emit("removeListener", name, removed.listener ?? listener);
    return this;
  },

  removeAllListeners(this: Emitter, name?: Name): Emitter {
    const events = this._events;
    if (events === undefined) return this;
    if (arguments.length === 0) {
      for (const key of Reflect.ownKeys(events)) if (key !== "removeListener") this.removeAllListeners(key);
      return this.removeAllListeners("removeListener");
    }
    const key = name as Name;
    if (events.removeListener !== undefined) {
      for (const listener of registered(this, key).reverse()) this.removeListener(key, listener);
    } else if (events[key] !== undefined) {
      forget(this, events, key);
    }
    return this;
  },

  listeners(this: Emitter, name: Name): Listener[] {
    return registered(this, name).map((listener) => listener.listener ?? listener);
  },

  rawListeners(this: Emitter, name: Name): Listener[] {
    return registered(this, name);
  },

  listenerCount(this: Emitter, name: Name, only?: Listener): number {
    return registered(this, name).filter((listener) => !only || listener === only || listener.listener === only).length;
  },

  eventNames(this: Emitter): Name[] {
    return Reflect.ownKeys(this._events ?? {});
  },
};

Object.assign(EventEmitter.prototype, methods, { on: methods.addListener, off: methods.removeListener });

/** Listens for an event, and for errors, until the function that it returns is called. */
function subscribe(
  emitter: Emitter,
  name: Name,
  options: { signal?: unknown } | undefined,
  onEvent: Listener,
  onError: Listener,
): () => void {
  if (options?.signal !== undefined) throw new Error("The signal option of node:events is not implemented");
  emitter.on(name, onEvent);
  if (name !== "error") emitter.on("error", onError);
  return () => {
    emitter.removeListener("error", onError);
    emitter.removeListener(name, onEvent);
  };
}

EventEmitter.once = async function once(emitter: Emitter, name: Name, options?: object): Promise<unknown[]> {
  return new Promise((resolve, reject) => {
    const onEvent: Listener = (...values) => {
      stop();
      resolve(values);
    };
    const onError: Listener = (error) => {
      stop();
      reject(error);
    };
    const stop = subscribe(emitter, name, options, onEvent, onError);
  });
};

EventEmitter.on = function on(emitter: Emitter, name: Name, options?: object): AsyncIterableIterator<unknown[]> {
  const arrived: unknown[][] = [];
  const waiting: PromiseWithResolvers<IteratorResult<unknown[]>>[] = [];
  let failure: unknown[] = [];
  let isOver = false;
  const finish = async (): Promise<IteratorResult<unknown[]>> => {
    stop();
    isOver = true;
    for (const waiter of waiting.splice(0)) waiter.resolve({ value: undefined, done: true });
    return { value: undefined, done: true };
  };
  const onEvent: Listener = (...value) => {
    if (waiting.length > 0) waiting.shift()?.resolve({ value, done: false });
    else arrived.push(value);
  };
  const onError: Listener = (error) => {
    if (waiting.length > 0) waiting.shift()?.reject(error);
    else failure = [error];
    return finish();
  };
  const stop = subscribe(emitter, name, options, onEvent, onError);
  return {
    next(): Promise<IteratorResult<unknown[]>> {
      const value = arrived.shift();
      if (value !== undefined) return Promise.resolve({ value, done: false });
      if (failure.length > 0) return Promise.reject(failure.pop());
      if (isOver) return finish();
      const waiter = Promise.withResolvers<IteratorResult<unknown[]>>();
      waiting.push(waiter);
      return waiter.promise;
    },
    return: finish,
    [Symbol.asyncIterator]() {
      return this;
    },
  };
};

EventEmitter.getEventListeners = (emitter: Emitter, name: Name): Listener[] => methods.listeners.call(emitter, name);
EventEmitter.listenerCount = (emitter: Emitter, name: Name): number => registered(emitter, name).length;
EventEmitter.getMaxListeners = limitOf;
EventEmitter.setMaxListeners = (limit: number, ...emitters: Emitter[]): void => {
  if (emitters.length === 0) EventEmitter.defaultMaxListeners = limit;
  for (const emitter of emitters) methods.setMaxListeners.call(emitter, limit);
};
EventEmitter.EventEmitter = EventEmitter;
EventEmitter.captureRejections = false as boolean;
EventEmitter.captureRejectionSymbol = REJECTION;
EventEmitter.errorMonitor = MONITOR;
EventEmitter.defaultMaxListeners = 10;

export = EventEmitter;
