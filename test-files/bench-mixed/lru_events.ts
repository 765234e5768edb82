// apps: an order book with an LRU cache on a linked list, a typed event emitter and static helpers
const scale = Number(process.argv[2] ?? 1);

class Random {
  static #state = 88172645;
  static next(): number {
    let x = Random.#state;
    x ^= x << 13; x ^= x >>> 17; x ^= x << 5;
    return (Random.#state = x) >>> 0;
  }
  static between(low: number, high: number): number { return low + (Random.next() % (high - low + 1)); }
  static pick<T>(options: readonly T[]): T { return options[Random.between(0, options.length - 1)]; }
}

class Link<K, V> {
  previous: Link<K, V> | null = null;
  next: Link<K, V> | null = null;
  key: K;
  value: V;
  constructor(key: K, value: V) { this.key = key; this.value = value; }
}

class Lru<K, V> {
  #links = new Map<K, Link<K, V>>();
  #head: Link<K, V> | null = null;
  #tail: Link<K, V> | null = null;
  #capacity: number;
  evictions = 0;
  constructor(capacity: number) { this.#capacity = capacity; }
  #unlink(link: Link<K, V>): void {
    if (link.previous) link.previous.next = link.next; else this.#head = link.next;
    if (link.next) link.next.previous = link.previous; else this.#tail = link.previous;
  }
  #lead(link: Link<K, V>): void {
    link.previous = null;
    link.next = this.#head;
    if (this.#head) this.#head.previous = link;
    this.#head = link;
    this.#tail ??= link;
  }
  get(key: K, load: (key: K) => V): V {
    let link = this.#links.get(key);
    if (link) this.#unlink(link);
    else this.#links.set(key, (link = new Link(key, load(key))));
    this.#lead(link);
    if (this.#links.size > this.#capacity) {
      this.#links.delete(this.#tail!.key);
      this.#unlink(this.#tail!);
      this.evictions++;
    }
    return link.value;
  }
}

class Emitter<Events extends Record<string, unknown[]>> {
  private listeners: { [K in keyof Events]?: Array<(...args: Events[K]) => void> } = {};
  on<K extends keyof Events>(name: K, listener: (...args: Events[K]) => void): this {
    (this.listeners[name] ??= []).push(listener);
    return this;
  }
  emit<K extends keyof Events>(name: K, ...args: Events[K]): void {
    this.listeners[name]?.forEach((listener) => listener(...args));
  }
}

const Side = Object.freeze({ Buy: 0, Sell: 1 });
interface Order { id: number; side: number; price: number; quantity: number; owner: { name: string; limit: number }; note?: string }

class Book extends Emitter<{ trade: [Order, Order, number]; rest: [Order] }> {
  private sides: [Order[], Order[]] = [[], []];
  submit(order: Order): void {
    const others = this.sides[order.side === Side.Buy ? Side.Sell : Side.Buy];
    while (order.quantity > 0 && others.length > 0) {
      const best = others.at(-1)!;
      if (order.side === Side.Buy ? best.price > order.price : best.price < order.price) break;
      const quantity = Math.min(order.quantity, best.quantity);
      order.quantity -= quantity;
      if ((best.quantity -= quantity) === 0) others.pop();
      this.emit("trade", order, best, quantity);
    }
    if (order.quantity === 0) return;
    const own = this.sides[order.side];
    const at = own.findLastIndex((other) => (order.side === Side.Buy ? other.price < order.price : other.price > order.price));
    own.splice(at + 1, 0, order);
    if (own.length > 60) own.shift();
    this.emit("rest", order);
  }
}

const owners = new Lru<number, Order["owner"]>(500);
let volume = 0, turnover = 0, rested = 0, noted = 0;
const book = new Book()
  .on("trade", (_, maker, quantity) => { volume += quantity; turnover += quantity * maker.price; })
  .on("trade", (taker) => { if (taker.note) noted++; })
  .on("rest", () => rested++);
for (let id = 0; id < 1_500_000 * scale; id++) {
  const owner = owners.get(Random.between(1, 700), (key) => ({ name: `trader-${key}`, limit: 10 + (key % 40) }));
  const order: Order = { id, side: Random.pick([Side.Buy, Side.Sell]), price: Random.between(990, 1010) / 10, quantity: Random.between(1, owner.limit), owner };
  if (id % 9 === 0) order.note = "urgent";
  book.submit(order);
}
console.log(volume, turnover.toFixed(1), rested, noted, owners.evictions);
