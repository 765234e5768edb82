// `node:diagnostics_channel`.

import binding = require("node:internal/binding");
import validate = require("node:internal/validate");

type Name = string | symbol;
interface Storage {
  run(store: unknown, task: () => unknown): unknown;
}

const PHASES = ["start", "end", "asyncStart", "asyncEnd", "error"] as const;
const channels = new Map<Name, Channel>();

/** A subscriber's fault must not reach the publisher. */
function guarded(task: () => unknown): unknown {
  try {
    return task();
  } catch (error) {
    return process.nextTick(() => { throw error; });
  }
}

class Channel {
  name: Name;
  #subscribers: AnyFunction[] = [];
  #stores = new Map<Storage, AnyFunction | undefined>();
  /** `hasSubscribers`, for our own hot paths. */
  _isHeard = false;

  constructor(name: Name) {
    this.name = name;
    channels.set(name, this);
  }

  get hasSubscribers(): boolean {
    return this._isHeard;
  }

  #review(): void {
    this._isHeard = this.#subscribers.length + this.#stores.size > 0;
  }

  subscribe(subscriber: AnyFunction): void {
    this.#subscribers = [...this.#subscribers, validate.func(subscriber, "subscription")];
    this.#review();
  }

  unsubscribe(subscriber: AnyFunction): boolean {
    const index = this.#subscribers.indexOf(subscriber);
    if (index >= 0) this.#subscribers = this.#subscribers.toSpliced(index, 1);
    this.#review();
    return index >= 0;
  }

  bindStore(storage: Storage, transform?: AnyFunction): void {
    this.#stores.set(storage, transform);
    this.#review();
  }

  unbindStore(storage: Storage): boolean {
    const wasBound = this.#stores.delete(storage);
    this.#review();
    return wasBound;
  }

  publish(message: unknown): void {
    for (const subscriber of this.#subscribers) guarded(() => subscriber(message, this.name));
  }

  runStores(message: unknown, task: AnyFunction, receiver?: unknown, ...operands: unknown[]): Untyped {
    let run = (): unknown => {
      this.publish(message);
      return task.apply(receiver, operands);
    };
    for (const [storage, transform] of this.#stores) {
      const inner = run;
      run = () => storage.run(transform ? guarded(() => transform(message)) : message, inner);
    }
    return run();
  }
}

function channel(name: Name): Channel {
  if (typeof name !== "string" && typeof name !== "symbol") binding.throwWrongType("channel", "one of type string or symbol", name);
  return channels.get(name) ?? new Channel(name);
}

class TracingChannel {
  declare start: Channel;
  declare end: Channel;
  declare asyncStart: Channel;
  declare asyncEnd: Channel;
  declare error: Channel;

  constructor(given: string | Settings) {
    if (typeof given !== "string" && typeof given !== "object") binding.throwWrongType("nameOrChannels", "of type string or an instance of TracingChannel or Object", given);
    for (const phase of PHASES) {
      const value = typeof given === "string" ? channel(`tracing:${given}:${phase}`) : given[phase];
      if (!(value instanceof Channel)) binding.throwWrongType(`nameOrChannels.${phase}`, "an instance of Channel", value);
      Object.defineProperty(this, phase, { value });
    }
  }

  get hasSubscribers(): boolean {
    return this.start.hasSubscribers || this.end.hasSubscribers || this.asyncStart.hasSubscribers || this.asyncEnd.hasSubscribers || this.error.hasSubscribers;
  }

  subscribe(handlers: Settings): void {
    for (const phase of PHASES) if (handlers[phase]) this[phase].subscribe(handlers[phase]);
  }

  unsubscribe(handlers: Settings): boolean {
    return PHASES.map((phase) => !handlers[phase] || this[phase].unsubscribe(handlers[phase])).every(Boolean);
  }

  #fail(context: Settings, error: unknown): void {
    context.error = error;
    this.error.publish(context);
  }

  #trace(context: Settings, task: () => unknown): unknown {
    return this.start.runStores(context, () => {
      try {
        return task();
      } catch (error) {
        this.#fail(context, error);
        throw error;
      } finally {
        this.end.publish(context);
      }
    });
  }

  traceSync(task: AnyFunction, context: Settings = {}, receiver?: unknown, ...operands: unknown[]): unknown {
    if (!this.hasSubscribers) return task.apply(receiver, operands);
    return this.#trace(context, () => (context.result = task.apply(receiver, operands)));
  }

  tracePromise(task: AnyFunction, context: Settings = {}, receiver?: unknown, ...operands: unknown[]): unknown {
    if (!this.hasSubscribers) return task.apply(receiver, operands);
    const settled = (): void => {
      this.asyncStart.publish(context);
      this.asyncEnd.publish(context);
    };
    const onResult = (result: unknown): unknown => {
      context.result = result;
      settled();
      return result;
    };
    const onError = (error: unknown): never => {
      this.#fail(context, error);
      settled();
      throw error;
    };
    return this.#trace(context, () => Promise.resolve(task.apply(receiver, operands)).then(onResult, onError));
  }

  traceCallback(task: AnyFunction, position = -1, context: Settings = {}, receiver?: unknown, ...operands: Untyped[]): unknown {
    if (!this.hasSubscribers) return task.apply(receiver, operands);
    const callback = validate.func(operands.at(position), "callback");
    const channels = { start: this.asyncStart, end: this.asyncEnd, fail: (error: unknown) => this.#fail(context, error) };
    operands.splice(position, 1, function (this: unknown, ...results: unknown[]): unknown {
      if (results[0]) channels.fail(results[0]);
      else context.result = results[1];
      return channels.start.runStores(context, () => {
        try {
          return callback.apply(this, results);
        } finally {
          channels.end.publish(context);
        }
      });
    });
    return this.#trace(context, () => task.apply(receiver, operands));
  }
}

export = {
  channel,
  hasSubscribers: (name: Name): boolean => channels.get(name)?.hasSubscribers ?? false,
  subscribe: (name: Name, subscriber: AnyFunction): void => channel(name).subscribe(subscriber),
  tracingChannel: (given: string | Settings): TracingChannel => new TracingChannel(given),
  unsubscribe: (name: Name, subscriber: AnyFunction): boolean => channel(name).unsubscribe(subscriber),
  Channel,
};
