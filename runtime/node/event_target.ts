// `node:internal/event_target`: the globals of events and of aborting. There is no tree, so events do not bubble.

import binding = require("node:internal/binding");

type Handler = ((event: Event) => unknown) | { handleEvent(event: Event): unknown };
interface Registration {
  handler: Handler;
  capture: boolean;
  once: boolean;
  removed: boolean;
}
interface EventOptions {
  bubbles?: boolean;
  cancelable?: boolean;
  composed?: boolean;
  detail?: unknown;
}
type ListenerOptions = boolean | { capture?: boolean; once?: boolean; signal?: AbortSignal };

/** The names that have a legacy code, each at that position. */
const LEGACY_NAMES = (
  " IndexSize DOMStringSize HierarchyRequest WrongDocument InvalidCharacter NoDataAllowed NoModificationAllowed NotFound " +
  "NotSupported InUseAttribute InvalidState Syntax InvalidModification Namespace InvalidAccess Validation TypeMismatch " +
  "Security Network Abort URLMismatch QuotaExceeded Timeout InvalidNodeType DataClone"
).split(" ");

class DOMException extends Error {
  #name: string;

  constructor(message: string = "", options: string | { name?: string; cause?: unknown } = "Error") {
    super(`${message}`, typeof options === "object" && "cause" in options ? { cause: options.cause } : undefined);
    this.#name = `${typeof options === "object" ? (options.name ?? "Error") : options}`;
  }

  override get name(): string {
    return this.#name;
  }

  get code(): number {
    return Math.max(0, LEGACY_NAMES.findIndex((name) => `${name}Error` === this.#name));
  }
}

let dispatch: (event: Event, target: EventTarget, registrations: Registration[]) => void;

class Event {
  #type: string;
  #options: EventOptions;
  #time = performance.now();
  #target: EventTarget | null = null;
  #dispatching = false;
  #prevented = false;
  #stopped = false;

  constructor(type: string, options: EventOptions = {}) {
    this.#type = `${type}`;
    this.#options = { ...options };
  }

  static {
    dispatch = (event, target, registrations) => {
      [event.#target, event.#dispatching] = [target, true];
      for (const { handler, capture, once, removed } of registrations) {
        if (event.#stopped) break;
        if (removed) continue;
        if (once) target.removeEventListener(event.#type, handler, capture);
        try {
          if (typeof handler === "function") handler.call(target, event);
          else handler.handleEvent(event);
        } catch (error) {
          process.nextTick(() => {
            throw error;
          });
        }
      }
      [event.#stopped, event.#dispatching] = [false, false];
    };
  }

  get type(): string { return this.#type; }
  get target(): EventTarget | null { return this.#target; }
  get currentTarget(): EventTarget | null { return this.#dispatching ? this.#target : null; }
  get eventPhase(): number { return this.#dispatching ? 2 : 0; }
  get timeStamp(): number { return this.#time; }
  get bubbles(): boolean { return Boolean(this.#options.bubbles); }
  get cancelable(): boolean { return Boolean(this.#options.cancelable); }
  get composed(): boolean { return Boolean(this.#options.composed); }
  get defaultPrevented(): boolean { return this.#prevented; }

  preventDefault(): void {
    this.#prevented = this.cancelable;
  }

  stopImmediatePropagation(): void {
    this.#stopped = true;
  }

  /** There is nowhere further for it to go. */
  stopPropagation(): void {}
}

class CustomEvent extends Event {
  #detail: unknown;

  constructor(type: string, options: EventOptions = {}) {
    super(type, options);
    this.#detail = options.detail ?? null;
  }

  get detail(): unknown {
    return this.#detail;
  }
}

class EventTarget {
  /** Each list is replaced, never changed, so that a dispatch in progress is not disturbed. */
  #lists = new Map<string, Registration[]>();

  #find(type: string, handler: Handler, options: ListenerOptions): [Registration[], boolean, Registration | undefined] {
    const list = this.#lists.get(`${type}`) ?? [];
    const capture = Boolean(typeof options === "object" ? options?.capture : options);
    return [list, capture, list.find((other) => other.handler === handler && other.capture === capture)];
  }

  addEventListener(type: string, handler: Handler | null, options: ListenerOptions = {}): void {
    const { once = false, signal } = typeof options === "object" ? (options ?? {}) : {};
    if (handler === null || handler === undefined || signal?.aborted) return;
    const [list, capture, existing] = this.#find(type, handler, options);
    if (existing !== undefined) return;
    this.#lists.set(`${type}`, [...list, { handler, capture, once, removed: false }]);
    signal?.addEventListener("abort", () => this.removeEventListener(type, handler, capture), { once: true });
  }

  removeEventListener(type: string, handler: Handler, options: ListenerOptions = {}): void {
    const [list, , existing] = this.#find(type, handler, options);
    if (existing === undefined) return;
    existing.removed = true;
    this.#lists.set(`${type}`, list.filter((other) => other !== existing));
  }

  dispatchEvent(event: Event): boolean {
    if (!(event instanceof Event)) binding.throwWrongType("event", "an instance of Event", event);
    dispatch(event, this, this.#lists.get(event.type) ?? []);
    return !event.defaultPrevented;
  }
}

let abort: (signal: AbortSignal, reason: unknown) => AbortSignal;

class AbortSignal extends EventTarget {
  #outcome: { reason: unknown } | undefined;
  #handler: ((event: Event) => unknown) | null = null;
  #callHandler = (event: Event): unknown => this.#handler?.(event);

  static {
    abort = (signal, reason = new DOMException("This operation was aborted", "AbortError")) => {
      if (signal.#outcome === undefined) {
        signal.#outcome = { reason };
        signal.dispatchEvent(new Event("abort"));
      }
      return signal;
    };
  }

  static abort(reason?: unknown): AbortSignal {
    return abort(new AbortSignal(), reason);
  }

  static timeout(delay: number): AbortSignal {
    const signal = new AbortSignal();
    setTimeout(() => abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError")), delay).unref();
    return signal;
  }

  static any(sources: Iterable<AbortSignal>): AbortSignal {
    const signal = new AbortSignal();
    for (const source of sources) {
      if (source.aborted) return abort(signal, source.reason);
      source.addEventListener("abort", () => abort(signal, source.reason), { signal });
    }
    return signal;
  }

  get aborted(): boolean { return this.#outcome !== undefined; }
  get reason(): unknown { return this.#outcome?.reason; }
  get onabort(): unknown { return this.#handler; }

  set onabort(handler: unknown) {
    this.#handler = typeof handler === "function" ? (handler as (event: Event) => unknown) : null;
    this.addEventListener("abort", this.#callHandler);
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }

  [binding.inspect.custom](): string {
    return `AbortSignal { aborted: ${this.aborted} }`;
  }
}

class AbortController {
  #signal = new AbortSignal();

  get signal(): AbortSignal {
    return this.#signal;
  }

  abort(reason?: unknown): void {
    abort(this.#signal, reason);
  }
}

const classes = { AbortController, AbortSignal, CustomEvent, DOMException, Event, EventTarget };
for (const [value, { prototype }] of Object.entries(classes)) {
  Object.defineProperty(prototype, Symbol.toStringTag, { value, configurable: true });
}

export = classes;
