// `node:internal/events/target`: the globals of events and of aborting. There is no tree, so events do not bubble.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import validate = require("node:internal/validate");

type Handler = ((event: Untyped) => unknown) | { handleEvent(event: Event): unknown };
interface Registration {
  handler: Handler;
  capture: boolean;
  once: boolean;
  passive: boolean;
  removed: boolean;
}
type ListenerOptions = boolean | { capture?: boolean; once?: boolean; passive?: boolean; signal?: AbortSignal };

/** Passed by this module to constructors that programs may not call. */
const INTERNAL = Symbol("internal");
/** The method by which a target hears that it has gained or lost a listener. */
const LISTENERS_CHANGED: unique symbol = Symbol("listenersChanged");

/** Gives classes their tags, and has `inspect` show the getters that are named for each, or what a function gives. */
function describe(classes: Record<string, [{ prototype: object }, shown?: string | ((instance: Untyped) => object)]>): void {
  for (const [name, [{ prototype }, shown]] of Object.entries(classes)) {
    Object.defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
    if (shown === undefined) continue;
    function value(this: Settings, depth: number, options: Settings): unknown {
      if (depth < 0) return `[${name}]`;
      const members = typeof shown === "function" ? shown(this) : Object.fromEntries((shown as string).split(" ").filter(Boolean).map((key) => [key, this[key]]));
      return `${this.constructor.name} ${binding.inspect(members, { ...options, depth: depth ?? null })}`;
    }
    Object.defineProperty(prototype, binding.inspect.custom, { value, writable: true, configurable: true });
  }
}

let dispatch: (event: Event, target: EventTarget, registrations: Registration[]) => void;
let trust: (event: Event) => Event;

class Event {
  static readonly NONE = 0;
  static readonly CAPTURING_PHASE = 1;
  static readonly AT_TARGET = 2;
  static readonly BUBBLING_PHASE = 3;
  #type: string;
  #bubbles: boolean;
  #cancelable: boolean;
  #composed: boolean;
  #time = performance.now();
  #target: EventTarget | null = null;
  #current: Registration | undefined;
  #prevented = false;
  #stopped = false;
  #propagates = true;
  #trusted = false;

  constructor(type: string, options?: Settings) {
    if (arguments.length === 0) throw errors.coded(new TypeError('The "type" argument must be specified'), "ERR_MISSING_ARGS");
    if (options !== undefined && options !== null) validate.object(options, "options");
    this.#type = `${type}`;
    this.#bubbles = Boolean(options?.bubbles);
    this.#cancelable = Boolean(options?.cancelable);
    this.#composed = Boolean(options?.composed);
  }

  static {
    trust = (event) => {
      event.#trusted = true;
      return event;
    };
    dispatch = (event, target, registrations) => {
      if (event.#current) throw errors.coded(new Error(`The event "${event.#type}" is already being dispatched`), "ERR_EVENT_RECURSION");
      const rethrow = (error: unknown): void => process.nextTick(() => { throw error; });
      event.#target = target;
      for (const registration of registrations) {
        const { handler, capture, once, removed } = registration;
        if (event.#stopped) break;
        if (removed) continue;
        if (once) target.removeEventListener(event.#type, handler, capture);
        event.#current = registration;
        try {
          const result: Untyped = typeof handler === "function" ? handler.call(target, event) : handler.handleEvent?.(event);
          if (typeof result?.then === "function") result.then(undefined, rethrow);
        } catch (error) {
          rethrow(error);
        }
      }
      event.#current = undefined;
      event.#stopped = false;
    };
  }

  get type(): string { return this.#type; }
  get target(): EventTarget | null { return this.#target; }
  get srcElement(): EventTarget | null { return this.#target; }
  get currentTarget(): EventTarget | null { return this.#current ? this.#target : null; }
  get eventPhase(): number { return this.#current ? Event.AT_TARGET : Event.NONE; }
  get timeStamp(): number { return this.#time; }
  get bubbles(): boolean { return this.#bubbles; }
  get cancelable(): boolean { return this.#cancelable; }
  get composed(): boolean { return this.#composed; }
  get isTrusted(): boolean { return this.#trusted; }
  get defaultPrevented(): boolean { return this.#prevented; }
  get returnValue(): boolean { return !this.#prevented; }
  get cancelBubble(): boolean { return !this.#propagates; }
  set cancelBubble(value: boolean) { this.#propagates &&= !value; }

  composedPath(): unknown[] {
    return this.#current ? [this.#target] : [];
  }

  preventDefault(): void {
    this.#prevented ||= this.#cancelable && !this.#current?.passive;
  }

  stopImmediatePropagation(): void {
    this.#stopped = true;
    this.#propagates = false;
  }

  stopPropagation(): void {
    this.#propagates = false;
  }
}

class CustomEvent extends Event {
  #detail: unknown;

  constructor(type: string, options?: Settings) {
    super(type, options);
    this.#detail = options?.detail ?? null;
  }

  get detail(): unknown {
    return this.#detail;
  }
}

class EventTarget {
  /** A list is replaced when it loses an entry, so that a dispatch in progress is not disturbed. */
  #lists: Map<string, Registration[]> | undefined;
  [LISTENERS_CHANGED]?(type: string, count: number): void;

  #find(type: string, handler: Handler, options: ListenerOptions): [Registration[], boolean, Registration | undefined] {
    const list = this.#lists?.get(`${type}`) ?? [];
    const capture = Boolean(typeof options === "object" ? options?.capture : options);
    return [list, capture, list.find((other) => other.handler === handler && other.capture === capture)];
  }

  #replace(type: string, list: Registration[]): void {
    (this.#lists ??= new Map()).set(`${type}`, list);
    this[LISTENERS_CHANGED]?.(type, list.length);
  }

  addEventListener(type: string, handler: Handler | null, options: ListenerOptions = false): void {
    const { once, passive, signal } = typeof options === "object" ? (options ?? {}) : ({} as Settings);
    if (handler === null || handler === undefined || signal?.aborted) return;
    if (typeof handler !== "function" && typeof handler !== "object") binding.throwWrongType("listener", "an instance of EventListener", handler);
    const [list, capture, existing] = this.#find(type, handler, options);
    if (existing !== undefined) return;
    list.push({ handler, capture, once: Boolean(once), passive: Boolean(passive), removed: false });
    this.#replace(type, list);
    signal?.addEventListener("abort", () => this.removeEventListener(type, handler, capture), { once: true });
  }

  removeEventListener(type: string, handler: Handler, options: ListenerOptions = false): void {
    const [list, , existing] = this.#find(type, handler, options);
    if (existing === undefined) return;
    existing.removed = true;
    this.#replace(type, list.filter((other) => other !== existing));
  }

  dispatchEvent(event: Event): boolean {
    if (!(event instanceof Event)) binding.throwWrongType("event", "an instance of Event", event);
    dispatch(event, this, this.#lists?.get(event.type)?.slice() ?? []);
    return !event.defaultPrevented;
  }

  [Symbol.for("perry.listeners")](type: string): Handler[] {
    return this.#lists?.get(type)?.map((registration) => registration.handler) ?? [];
  }
}

/** Defines `onabort` and the like. Such a handler keeps the place among the listeners that it was first given. */
function defineHandlers({ prototype }: { prototype: EventTarget }, ...types: string[]): void {
  for (const type of types) {
    const slots = new WeakMap<EventTarget, { handler: AnyFunction | null; handleEvent(event: Event): unknown }>();
    Object.defineProperty(prototype, `on${type}`, {
      get(this: EventTarget): unknown {
        return slots.get(this)?.handler ?? null;
      },
      set(this: EventTarget, handler: unknown): void {
        const slot = slots.get(this) ?? { handler: null, handleEvent: (event: Event): unknown => slots.get(this)?.handler?.call(this, event) };
        slots.set(this, slot);
        slot.handler = typeof handler === "function" ? (handler as AnyFunction) : null;
        if (slot.handler) this.addEventListener(type, slot);
        else this.removeEventListener(type, slot);
      },
      enumerable: true,
      configurable: true,
    });
  }
}

let abort: (signal: AbortSignal, reason: unknown) => AbortSignal;

class AbortSignal extends EventTarget {
  #outcome: { reason: unknown } | undefined;
  /** The signals from `any` that follow this one: weakly, unless they have listeners. */
  #followers: Set<WeakRef<AbortSignal>> | undefined;
  #heardFollowers: Set<AbortSignal> | undefined;
  #sweepAt = 16;
  #sources: AbortSignal[] | undefined;

  constructor(key?: symbol) {
    if (key !== INTERNAL) throw errors.coded(new TypeError("Illegal constructor"), "ERR_ILLEGAL_CONSTRUCTOR");
    super();
  }

  static {
    abort = (signal, reason = new DOMException("This operation was aborted", "AbortError")) => {
      const followers = [...(signal.#followers ?? [])].map((follower) => follower.deref());
      const affected = [signal, ...followers].filter((it): it is AbortSignal => it !== undefined && it.#outcome === undefined);
      signal.#followers = signal.#heardFollowers = undefined;
      for (const it of affected) it.#outcome = { reason };
      for (const it of affected) it.dispatchEvent(trust(new Event("abort")));
      for (const it of affected) it[LISTENERS_CHANGED]("abort", 0);
      return signal;
    };
  }

  static abort(reason?: unknown): AbortSignal {
    return abort(new AbortSignal(INTERNAL), reason);
  }

  static timeout(delay: number): AbortSignal {
    const signal = new AbortSignal(INTERNAL);
    validate.integer(delay, "delay", 0, 2 ** 32 - 1);
    setTimeout(() => abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError")), delay).unref();
    return signal;
  }

  static any(given: Iterable<AbortSignal>): AbortSignal {
    const signals = [...given];
    signals.forEach((it, index) => it instanceof AbortSignal || binding.throwWrongType(`signals[${index}]`, "an instance of AbortSignal", it));
    const signal = new AbortSignal(INTERNAL);
    const aborted = signals.find((source) => source.aborted);
    if (aborted) return abort(signal, aborted.reason);
    const reference = new WeakRef(signal);
    signal.#sources = signals.flatMap((source) => source.#sources ?? source);
    for (const source of signal.#sources) {
      const followers = (source.#followers ??= new Set()).add(reference);
      if (followers.size < source.#sweepAt) continue;
      for (const follower of followers) if (follower.deref()?.aborted !== false) followers.delete(follower);
      source.#sweepAt = 2 * followers.size + 16;
    }
    return signal;
  }

  override [LISTENERS_CHANGED](_type: string, count: number): void {
    for (const source of this.#sources ?? []) {
      if (count > 0 && !this.aborted) (source.#heardFollowers ??= new Set()).add(this);
      else source.#heardFollowers?.delete(this);
    }
  }

  get aborted(): boolean { return this.#outcome !== undefined; }
  get reason(): unknown { return this.#outcome?.reason; }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }
}

defineHandlers(AbortSignal, "abort");

class AbortController {
  #signal = new AbortSignal(INTERNAL);

  get signal(): AbortSignal {
    return this.#signal;
  }

  abort(reason?: unknown): void {
    abort(this.#signal, reason);
  }
}

describe({
  AbortController: [AbortController, "signal"],
  AbortSignal: [AbortSignal, "aborted"],
  CustomEvent: [CustomEvent],
  Event: [Event, "type defaultPrevented cancelable timeStamp"],
  EventTarget: [EventTarget, ""],
});

export = { AbortController, AbortSignal, CustomEvent, Event, EventTarget, defineHandlers, describe, LISTENERS_CHANGED };
