// `node:perf_hooks`.

import timeline = require("node:internal/perf_hooks/timeline");
import validate = require("node:internal/validate");

/** Keeps each value to three significant digits, and counts them. */
class Histogram {
  #counts = new Map<number, number>();
  readonly exceeds = 0;
  #last: number | undefined;

  #sum(term: (value: number) => number): number {
    return this.#counts.entries().reduce((sum, [value, count]) => sum + term(value) * count, 0);
  }

  get count(): number {
    return this.#sum(() => 1);
  }

  get min(): number {
    return Math.min(2 ** 63, ...this.#counts.keys());
  }

  get max(): number {
    return Math.max(0, ...this.#counts.keys());
  }

  get mean(): number {
    return this.#sum((value) => value) / this.count;
  }

  get stddev(): number {
    const { mean } = this;
    return Math.sqrt(this.#sum((value) => (value - mean) ** 2) / this.count);
  }

  percentile(percent: number): number {
    if (!(validate.number(percent, "percentile") > 0 && percent <= 100)) validate.outOfRange("percentile", "> 0 && <= 100", percent);
    let rank = Math.max(1, Math.round((this.count * percent) / 100));
    return [...this.#counts].sort((left, right) => left[0] - right[0]).find(([, count]) => (rank -= count) <= 0)?.[0] ?? 0;
  }

  record(value: number | bigint): void {
    const exact = validate.integer(typeof value === "bigint" ? Number(value) : value, "val", 1);
    const step = 2 ** Math.max(0, Math.floor(Math.log2(exact)) - 10);
    const kept = exact - (exact % step);
    this.#counts.set(kept, (this.#counts.get(kept) ?? 0) + 1);
  }

  recordDelta(): void {
    const now = performance.now();
    if (this.#last !== undefined) this.record(Math.max(1, Math.round((now - this.#last) * 1e6)));
    this.#last = now;
  }

  reset(): void {
    this.#counts.clear();
    this.#last = undefined;
  }
}

/** Records the nanoseconds between the turns of a timer. */
class DelayHistogram extends Histogram {
  readonly #resolution: number;
  #timer: Timer | undefined;

  constructor(resolution: number) {
    super();
    this.#resolution = resolution;
  }

  enable(): boolean {
    if (this.#timer !== undefined) return false;
    this.#timer = setInterval(() => this.recordDelta(), this.#resolution).unref();
    return true;
  }

  disable(): boolean {
    if (this.#timer === undefined) return false;
    clearInterval(this.#timer);
    this.#timer = undefined;
    return true;
  }
}

export = {
  ...timeline.classes,
  monitorEventLoopDelay: (options?: { resolution?: number }): Histogram => new DelayHistogram(validate.integer(options?.resolution ?? 10, "options.resolution", 1)),
  eventLoopUtilization: (performance as Untyped).eventLoopUtilization,
  timerify: timeline.timerify,
  createHistogram: (): Histogram => new Histogram(),
  performance,
  constants: { NODE_PERFORMANCE_GC_MAJOR: 4, NODE_PERFORMANCE_GC_MINOR: 1, NODE_PERFORMANCE_GC_INCREMENTAL: 8, NODE_PERFORMANCE_GC_WEAKCB: 16 },
};
