// `node:internal/web/ports`: message channels, within a thread or between two.

import errors = require("node:internal/errors");
import native = require("node:native/ports");
import targets = require("node:internal/events/target");

const INTERNAL = Symbol("internal");
const untransferable = new WeakSet<object>();

class MessageEvent extends targets.Event {
  #options: Settings;

  constructor(type: string, options: Settings = {}) {
    super(type, options);
    this.#options = { ...options, ports: Object.freeze([...(options?.ports ?? [])]) };
  }

  get data(): unknown { return "data" in this.#options ? this.#options.data : null; }
  get origin(): string { return `${this.#options.origin ?? ""}`; }
  get lastEventId(): string { return `${this.#options.lastEventId ?? ""}`; }
  get source(): unknown { return this.#options.source ?? null; }
  get ports(): unknown { return this.#options.ports; }
}

const adopt = (id: number): MessagePort => new MessagePort(INTERNAL, id);

let idOf: (port: MessagePort) => number;
/** Delivers at once all that has come. */
let drain: (port: MessagePort) => void;

/** Both an event target and, as in Node, something of an emitter, whose listeners get the data without an event. */
class MessagePort extends targets.EventTarget {
  #id: number;
  #isStarted = false;
  #isReferenced = false;
  #isClosed = false;
  #wrappers = new Map<string, Map<AnyFunction, AnyFunction>>();

  constructor(key: symbol, id: number) {
    if (key !== INTERNAL) throw errors.coded(new TypeError("Illegal constructor"), "ERR_CONSTRUCT_CALL_INVALID");
    super();
    this.#id = id;
  }

  static {
    idOf = (port) => port.#id;
    drain = (port) => {
      while (port.#step());
    };
  }

  /** Says whether there may be more. */
  #step(): boolean {
    const received = native.receive(this.#id, this.#isStarted ? adopt : undefined);
    if (typeof received !== "boolean") this.dispatchEvent(new MessageEvent("message", { data: received[0], ports: received[1] }));
    else if (!received) this.close();
    return typeof received !== "boolean";
  }

  [targets.LISTENERS_CHANGED](type: string, count: number): void {
    if (type === "close") native.listen(this.#id, () => this.#step());
    if (type !== "message") return;
    this.#isStarted = false;
    if (count > 0) this.start();
    this.#setReferenced(count > 0);
  }

  #setReferenced(isReferenced: boolean): void {
    this.#isReferenced = isReferenced;
    native.ref(this.#id, isReferenced);
  }

  start(): void {
    if (!this.#isStarted) native.listen(this.#id, () => this.#step());
    this.#isStarted = true;
  }

  postMessage(value: unknown, given: Untyped = []): void {
    const moved: Untyped[] = [...((given?.[Symbol.iterator] ? given : given?.transfer) ?? [])];
    const ports = moved.filter((each) => each instanceof MessagePort);
    const problem = moved.includes(this) ? "Transfer list contains source port" : moved.some((each) => untransferable.has(each)) ? "Cannot transfer object of unsupported type." : undefined;
    if (problem) throw new DOMException(problem, "DataCloneError");
    native.post(this.#id, value, moved.filter((each) => !ports.includes(each)), ports, ports.map(idOf));
    for (const port of ports) port.close();
  }

  close(callback?: AnyFunction): void {
    if (typeof callback === "function") this.once("close", callback);
    if (this.#isClosed) return;
    this.#isClosed = true;
    native.close(this.#id);
    setImmediate(() => this.dispatchEvent(new targets.Event("close")));
  }

  ref(): void { this.#setReferenced(true); }
  unref(): void { this.#setReferenced(false); }
  hasRef(): boolean { return this.#isReferenced && !this.#isClosed; }

  #add(type: string, listener: AnyFunction, once: boolean): this {
    const wrappers = this.#wrappers.get(type) ?? new Map();
    if (wrappers.has(listener)) return this;
    const wrapper = (event: Untyped): unknown => {
      if (once) wrappers.delete(listener);
      return listener.call(this, event instanceof MessageEvent ? event.data : (event.detail ?? event));
    };
    this.#wrappers.set(type, wrappers.set(listener, wrapper));
    this.addEventListener(type, wrapper, { once });
    return this;
  }

  on(type: string, listener: AnyFunction): this { return this.#add(type, listener, false); }
  addListener(type: string, listener: AnyFunction): this { return this.#add(type, listener, false); }
  once(type: string, listener: AnyFunction): this { return this.#add(type, listener, true); }
  off(type: string, listener: AnyFunction): this { return this.removeListener(type, listener); }
  listenerCount(type: string): number { return (this as Untyped)[Symbol.for("perry.listeners")](type).length; }

  removeListener(type: string, listener: AnyFunction): this {
    this.removeEventListener(type, this.#wrappers.get(type)?.get(listener) ?? listener);
    this.#wrappers.get(type)?.delete(listener);
    return this;
  }

  removeAllListeners(only?: string): this {
    for (const [type, wrappers] of this.#wrappers) if ((only ?? type) === type) for (const listener of wrappers.keys()) this.removeListener(type, listener);
    return this;
  }

  emit(type: string, data: unknown): boolean {
    const isHeard = this.listenerCount(type) > 0;
    this.dispatchEvent(type === "message" ? new MessageEvent(type, { data }) : new targets.CustomEvent(type, { detail: data }));
    return isHeard;
  }
}

class MessageChannel {
  port1: MessagePort;
  port2: MessagePort;

  constructor() {
    [this.port1, this.port2] = native.pair().map(adopt);
  }
}

class BroadcastChannel extends targets.EventTarget {
  #name: string;
  #port: MessagePort | undefined;

  constructor(name: string) {
    super();
    this.#name = `${name}`;
    this.#port = adopt(native.join(this.#name)).on("message", (data) => this.dispatchEvent(new MessageEvent("message", { data })));
  }

  get name(): string {
    return this.#name;
  }

  postMessage(value: unknown): void {
    if (this.#port === undefined) throw new DOMException("BroadcastChannel is closed.", "InvalidStateError");
    this.#port.postMessage(value);
  }

  close(): void {
    this.#port?.close();
    this.#port = undefined;
  }

  ref(): this { return this.#port?.ref() ?? this; }
  unref(): this { return this.#port?.unref() ?? this; }
}

for (const kind of [MessagePort, BroadcastChannel]) targets.defineHandlers(kind, "message", "messageerror");
targets.describe({ BroadcastChannel: [BroadcastChannel, "name"], MessageEvent: [MessageEvent], MessagePort: [MessagePort] });

function receiveMessageOnPort(port: MessagePort): { message: unknown } | undefined {
  const received = native.receive(idOf(port), adopt);
  return typeof received === "boolean" ? undefined : { message: received[0] };
}

export = {
  BroadcastChannel, MessageChannel, MessageEvent, MessagePort, adopt, receiveMessageOnPort, untransferable,
  drain: (port: MessagePort): void => drain(port),
  idOf: (port: MessagePort): number => idOf(port),
};
