// Actors with mailboxes, a semaphore, retries and asynchronous iteration.
const scale = Number(process.argv[2] ?? 1);
class Channel<T> implements AsyncIterable<T> {
  #items: T[] = [];
  #waiting: ((result: IteratorResult<T>) => void)[] = [];
  #closed = false;
  send(value: T): void { const wake = this.#waiting.shift(); if (wake) wake({ value, done: false }); else this.#items.push(value); }
  close(): void { this.#closed = true; for (const wake of this.#waiting.splice(0)) wake({ value: undefined, done: true }); }
  [Symbol.asyncIterator](): AsyncIterator<T> {
    return { next: () => this.#items.length ? Promise.resolve({ value: this.#items.shift()!, done: false }) : this.#closed ? Promise.resolve({ value: undefined, done: true }) : new Promise((resolve) => this.#waiting.push(resolve)) };
  }
}
class Semaphore {
  private queue: (() => void)[] = [];
  private free: number;
  constructor(free: number) { this.free = free; }
  async run<T>(task: () => Promise<T>): Promise<T> {
    if (this.free === 0) await new Promise<void>((resolve) => this.queue.push(resolve)); else this.free--;
    try { return await task(); } finally { const next = this.queue.shift(); if (next) next(); else this.free++; }
  }
}
type Message = { op: "deposit" | "withdraw"; amount: number; reply: (ok: boolean) => void };
async function account(inbox: Channel<Message>): Promise<number> {
  let balance = 0;
  for await (const { op, amount, reply } of inbox) { const ok = op === "deposit" || balance >= amount; if (ok) balance += op === "deposit" ? amount : -amount; reply(ok); }
  return balance;
}
const ask = (inbox: Channel<Message>, op: Message["op"], amount: number) => new Promise<void>((resolve, reject) => inbox.send({ op, amount, reply: (ok) => (ok ? resolve() : reject("refused")) }));
async function retry(times: number, attempt: (n: number) => Promise<void>): Promise<number> {
  for (let n = 0; ; n++) { try { await attempt(n); return n; } catch (error) { if (n === times) throw error; } }
}
async function main(): Promise<void> {
  const inboxes = Array.from({ length: 16 }, () => new Channel<Message>()), balances = inboxes.map(account), gate = new Semaphore(8);
  let failures = 0, retries = 0;
  for (let batch = 0; batch < 2500 * scale; batch++) {
    const results = await Promise.allSettled(Array.from({ length: 64 }, (_, i) => gate.run(async () => {
      await ask(inboxes[(batch + i) % 16], "deposit", i);
      return retry(2, (n) => ask(inboxes[(batch * 7 + i) % 16], "withdraw", (90 >> n) + (i % 5)));
    })));
    for (const result of results) result.status === "rejected" ? failures++ : (retries += result.value);
  }
  inboxes.forEach((inbox) => inbox.close());
  console.log(failures, retries, (await Promise.all(balances)).reduce((a, b) => a + b));
}
main();
