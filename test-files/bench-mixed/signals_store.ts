// ui: reactive signals with automatic dependency tracking, over a reducer with undo and selectors
const scale = Number(process.argv[2] ?? 1);

let running: Computed<unknown> | null = null;
class Source<T> {
  readonly readers = new Set<Computed<unknown>>();
  protected current!: T;
  protected track(): void {
    if (running) {
      this.readers.add(running);
      running.sources.push(this);
    }
  }
}
class Signal<T> extends Source<T> {
  constructor(value: T) {
    super();
    this.current = value;
  }
  get value(): T {
    this.track();
    return this.current;
  }
  set value(next: T) {
    if (Object.is(next, this.current)) return;
    this.current = next;
    for (const reader of this.readers) reader.invalidate();
  }
}
class Computed<T> extends Source<T> {
  sources: Source<unknown>[] = [];
  #stale = true;
  readonly #compute: () => T;
  constructor(compute: () => T) {
    super();
    this.#compute = compute;
  }
  invalidate(): void {
    if (this.#stale) return;
    this.#stale = true;
    this.readers.forEach((reader) => reader.invalidate());
  }
  get value(): T {
    this.track();
    if (this.#stale) {
      for (const source of this.sources.splice(0)) source.readers.delete(this);
      const outer = running;
      running = this;
      try {
        this.current = this.#compute();
      } finally {
        running = outer;
        this.#stale = false;
      }
    }
    return this.current;
  }
}

interface State { cart: Record<string, number>; coupon?: string; history: State[] }
type Action = { type: "add"; sku: string; count?: number } | { type: "drop"; sku: string } | { type: "coupon"; code: string } | { type: "undo" };
const handlers: { [A in Action as A["type"]]: (state: State, action: A) => State } = {
  add: (state, { sku, count = 1 }) => ({ ...state, cart: { ...state.cart, [sku]: (state.cart[sku] ?? 0) + count }, history: [state, ...state.history.slice(0, 3)] }),
  drop: (state, { sku }) => {
    const { [sku]: _, ...cart } = state.cart;
    return { ...state, cart, history: [] };
  },
  coupon: (state, { code }) => ({ ...state, coupon: code }),
  undo: (state) => state.history[0] ?? state,
};

const SKUS = ["apple", "bread", "cheese", "dates", "eggs", "flour"];
const store = new Signal<State>({ cart: {}, history: [] });
const prices = SKUS.map((_, n) => new Signal(100 + n * 35));
const cart = new Computed(() => store.value.cart);
const lines = SKUS.map((sku, n) => new Computed(() => (cart.value[sku] ?? 0) * prices[n].value));
const subtotal = new Computed(() => lines.reduce((sum, line) => sum + line.value, 0));
const total = new Computed(() => Math.round(subtotal.value * (store.value.coupon?.startsWith("HALF") ? 0.5 : 1)));
let sum = 0;
for (let n = 0; n < 400_000 * scale; n++) {
  const sku = SKUS[(n * 7) % 6];
  const action: Action = n % 11 === 0 ? { type: "drop", sku } : n % 29 === 0 ? { type: "coupon", code: n % 2 ? "HALF" : "NONE" } : n % 13 === 0 ? { type: "undo" } : { type: "add", sku };
  if (n % 5 === 0) prices[n % 6].value = 100 + (n % 50);
  else store.value = handlers[action.type](store.value, action as never);
  sum += total.value;
}
console.log(sum);
