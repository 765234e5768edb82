// A limit order book: sorted price levels, partial fills, cancellations and rejected orders.
const scale = Number(process.argv[2] ?? 1);

type Side = "buy" | "sell";
interface Order { id: number; side: Side; price: number; quantity: number; trader: string }
interface Trade { buyer: string; seller: string; price: number; quantity: number }

class Rejected extends Error {
  readonly reason: string;
  constructor(reason: string) {
    super(`rejected: ${reason}`);
    this.reason = reason;
  }
}

class Level {
  readonly price: number;
  readonly orders: Order[] = [];
  constructor(price: number) { this.price = price; }
  get volume(): number { return this.orders.reduce((sum, order) => sum + order.quantity, 0); }
}

class Book {
  private readonly levels: Record<Side, Level[]> = { buy: [], sell: [] };
  private readonly open = new Map<number, Order>();

  private position(side: Side, price: number): number {
    const levels = this.levels[side];
    let [low, high] = [0, levels.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (side === "buy" ? levels[middle].price > price : levels[middle].price < price) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  submit(order: Order): Trade[] {
    if (order.quantity <= 0) throw new Rejected("quantity");
    const trades: Trade[] = [];
    const opposite = this.levels[order.side === "buy" ? "sell" : "buy"];
    while (order.quantity > 0 && opposite.length > 0) {
      const best = opposite[0];
      if (order.side === "buy" ? best.price > order.price : best.price < order.price) break;
      const resting = best.orders[0];
      const quantity = Math.min(order.quantity, resting.quantity);
      const [buyer, seller] = order.side === "buy" ? [order, resting] : [resting, order];
      trades.push({ buyer: buyer.trader, seller: seller.trader, price: best.price, quantity });
      order.quantity -= quantity;
      resting.quantity -= quantity;
      if (resting.quantity === 0) {
        best.orders.shift();
        this.open.delete(resting.id);
        if (best.orders.length === 0) opposite.shift();
      }
    }
    if (order.quantity > 0) {
      const levels = this.levels[order.side];
      const index = this.position(order.side, order.price);
      if (levels[index]?.price !== order.price) levels.splice(index, 0, new Level(order.price));
      levels[index].orders.push(order);
      this.open.set(order.id, order);
    }
    return trades;
  }

  cancel(id: number): boolean {
    const order = this.open.get(id);
    if (!order) return false;
    const levels = this.levels[order.side];
    const index = this.position(order.side, order.price);
    const { orders } = levels[index];
    orders.splice(orders.indexOf(order), 1);
    if (orders.length === 0) levels.splice(index, 1);
    return this.open.delete(id);
  }

  depth(side: Side, count: number): number[] {
    return this.levels[side].slice(0, count).map((level) => level.volume);
  }
}

let seed = 12345;
const random = (bound: number): number => (seed = (seed * 48271) % 2147483647) % bound;
const traders = Array.from({ length: 50 }, (_, i) => `trader-${i}`);
const balances: Record<string, number> = Object.fromEntries(traders.map((name) => [name, 0]));
const book = new Book();
let [rejected, cancelled, depth] = [0, 0, 0];
for (let id = 1; id <= 1_500_000 * scale; id++) {
  try {
    const order: Order = { id, side: random(2) ? "buy" : "sell", price: (9950 + random(100)) / 100, quantity: random(400), trader: traders[random(50)] };
    for (const { buyer, seller, price, quantity } of book.submit(order)) {
      balances[buyer] -= price * quantity;
      balances[seller] += price * quantity;
    }
  } catch (error) {
    if (!(error instanceof Rejected)) throw error;
    rejected++;
  }
  if (book.cancel(id - 400)) cancelled++;
  if (id % 50 === 0) depth += Math.max(0, ...book.depth("buy", 5));
}
console.log(rejected, cancelled, depth, Math.max(...Object.values(balances)).toFixed(2));
