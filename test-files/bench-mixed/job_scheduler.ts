// async: a worker pool with a semaphore, async iteration over a queue, retries and a ledger of dates
const scale = Number(process.argv[2] ?? 1);

class Semaphore {
  #free: number;
  #waiting: (() => void)[] = [];
  constructor(free: number) {
    this.#free = free;
  }
  async run<T>(task: () => Promise<T>): Promise<T> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return await task();
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#free++;
    }
  }
}

interface Job { id: number; account: string; cents: number; due: Date }
type Outcome = { status: "paid"; cents: number; weekday: number } | { status: "failed"; reason: string };

async function* jobs(first: number, count: number): AsyncGenerator<Job> {
  for (let id = first; id < first + count; id++) {
    yield { id, account: `acct-${(id % 97).toString().padStart(3, "0")}`, cents: (id * 7919) % 10000, due: new Date(Date.UTC(2024, 0, 1 + (id % 366))) };
  }
}

async function* batches<T>(source: AsyncIterable<T>, size: number): AsyncGenerator<T[]> {
  let batch: T[] = [];
  for await (const item of source) {
    if (batch.push(item) === size) {
      yield batch;
      batch = [];
    }
  }
  if (batch.length) yield batch;
}

const charge = async (job: Job, attempt: number): Promise<Outcome> => {
  await null;
  if ((job.id + attempt) % 13 === 0) return { status: "failed", reason: "busy" };
  return { status: "paid", cents: job.cents, weekday: job.due.getUTCDay() };
};

async function withRetry(job: Job, attempts = 3): Promise<Outcome> {
  let outcome: Outcome = { status: "failed", reason: "never tried" };
  for (let attempt = 0; attempt < attempts && outcome.status === "failed"; attempt++) outcome = await charge(job, attempt);
  return outcome;
}

const ledger: Record<string, number> = {};
const byWeekday = new Array<number>(7).fill(0);
const pool = new Semaphore(8);
for await (const batch of batches(jobs(0, 700_000 * scale), 50)) {
  const settled = await Promise.allSettled(batch.map((job) => pool.run(() => withRetry(job))));
  settled.forEach((result, index) => {
    if (result.status !== "fulfilled" || result.value.status !== "paid") return;
    ledger[batch[index].account] = (ledger[batch[index].account] ?? 0) + result.value.cents;
    byWeekday[result.value.weekday]++;
  });
}
console.log(Object.values(ledger).reduce((a, b) => a + b), byWeekday.join());
export {};
