// `node:internal/perf_hooks/timeline`: the marks and measures of `performance`, and their observers.

import binding = require("node:internal/binding");
import validate = require("node:internal/validate");

type Moment = string | number | undefined;
type Timed = (this: unknown, ...operands: unknown[]) => unknown;

class PerformanceEntry {
  readonly #fields: { name: string; entryType: string; startTime: number; duration: number; detail: unknown };

  constructor(name: string, entryType: string, startTime: number, duration: number, detail: unknown = null) {
    this.#fields = { name, entryType, startTime, duration, detail };
  }

  get name(): string {
    return this.#fields.name;
  }

  get entryType(): string {
    return this.#fields.entryType;
  }

  get startTime(): number {
    return this.#fields.startTime;
  }

  get duration(): number {
    return this.#fields.duration;
  }

  get detail(): unknown {
    return this.#fields.detail;
  }

  toJSON(): object {
    return { ...this.#fields };
  }

  [binding.inspect.custom](_depth: number, options: object): string {
    return `${this.constructor.name} ${binding.inspect(this.#fields, options)}`;
  }
}

class PerformanceMark extends PerformanceEntry {
  constructor(name: unknown, options?: { startTime?: number; detail?: unknown }) {
    super(`${name}`, "mark", validate.number(options?.startTime ?? performance.now(), "startTime"), 0, options?.detail);
  }
}

class PerformanceMeasure extends PerformanceEntry {}

class PerformanceObserverEntryList {
  readonly #entries: PerformanceEntry[];

  constructor(entries: PerformanceEntry[]) {
    this.#entries = entries;
  }

  getEntries(): PerformanceEntry[] {
    return this.#entries.toSorted((left, right) => left.startTime - right.startTime);
  }

  getEntriesByType(type: string): PerformanceEntry[] {
    return this.getEntries().filter((entry) => entry.entryType === type);
  }

  getEntriesByName(name: string, type?: string): PerformanceEntry[] {
    return this.getEntries().filter((entry) => entry.name === name && (type === undefined || entry.entryType === type));
  }
}

let entries: PerformanceEntry[] = [];
/** The latest time of each mark. */
const marks = new Map<string, number>();
const observers = new Map<PerformanceObserver, (entry: PerformanceEntry) => void>();

class PerformanceObserver {
  static readonly supportedEntryTypes = Object.freeze(["function", "mark", "measure"]);
  readonly #callback: (list: PerformanceObserverEntryList, observer: PerformanceObserver) => void;
  #types: string[] = [];
  #queue: PerformanceEntry[] = [];

  constructor(callback: (list: PerformanceObserverEntryList, observer: PerformanceObserver) => void) {
    this.#callback = validate.func(callback, "callback");
  }

  observe(options: { entryTypes?: string[]; type?: string; buffered?: boolean }): void {
    const { entryTypes, type, buffered } = validate.object(options, "options");
    this.#types = entryTypes ?? [...this.#types, validate.string(type, "options.type")];
    const hear = (entry: PerformanceEntry): void => {
      if (this.#types.includes(entry.entryType) && this.#queue.push(entry) === 1) setImmediate(() => this.#deliver());
    };
    observers.set(this, hear);
    if (buffered) entries.filter((entry) => entry.entryType === type).forEach(hear);
  }

  #deliver(): void {
    if (this.#queue.length > 0) this.#callback(new PerformanceObserverEntryList(this.takeRecords()), this);
  }

  takeRecords(): PerformanceEntry[] {
    return this.#queue.splice(0);
  }

  disconnect(): void {
    observers.delete(this);
    [this.#types, this.#queue] = [[], []];
  }
}

function record<Entry extends PerformanceEntry>(entry: Entry): Entry {
  if (entry.entryType === "mark") marks.set(entry.name, entry.startTime);
  if (entry.entryType !== "function") entries.push(entry);
  for (const hear of observers.values()) hear(entry);
  return entry;
}

function timeOf(moment: Moment): number | undefined {
  if (typeof moment !== "string" || marks.has(moment)) return typeof moment === "string" ? marks.get(moment) : moment;
  throw new DOMException(`The "${moment}" performance mark has not been set`, "SyntaxError");
}

function measure(name: string, from?: Moment | { start?: Moment; end?: Moment; duration?: number; detail?: unknown }, to?: Moment): PerformanceMeasure {
  const options = typeof from === "object" && from !== null ? from : { start: from };
  const [start, { duration }] = [timeOf(options.start), options];
  const end = timeOf(to ?? options.end) ?? (start !== undefined && duration !== undefined ? start + duration : performance.now());
  const startTime = start ?? (duration === undefined ? 0 : end - duration);
  return record(new PerformanceMeasure(validate.string(name, "name"), "measure", startTime, end - startTime, options.detail));
}

function clear(type: string, name?: string): void {
  const isCleared = (entry: PerformanceEntry): boolean => entry.entryType === type && (name === undefined || entry.name === name);
  if (type === "mark") for (const entry of entries.filter(isCleared)) marks.delete(entry.name);
  entries = entries.filter((entry) => !isCleared(entry));
}

function timerify(original: Timed): Timed {
  validate.func(original, "fn");
  return function timerified(...operands) {
    const start = performance.now();
    const finish = (): unknown => record(new PerformanceEntry(original.name, "function", start, performance.now() - start, operands));
    const result = new.target ? Reflect.construct(original, operands) : original.apply(this, operands);
    if (result instanceof Promise) return result.finally(finish);
    finish();
    return result;
  };
}

const all = (): PerformanceObserverEntryList => new PerformanceObserverEntryList(entries);

export = {
  classes: { PerformanceEntry, PerformanceMark, PerformanceMeasure, PerformanceObserver, PerformanceObserverEntryList },
  PerformanceObserver,
  mark: (name: unknown, options?: object): PerformanceMark => record(new PerformanceMark(name, options)),
  measure,
  clearMarks: (name?: string): void => clear("mark", name),
  clearMeasures: (name?: string): void => clear("measure", name),
  getEntries: (): PerformanceEntry[] => all().getEntries(),
  getEntriesByName: (name: string, type?: string): PerformanceEntry[] => all().getEntriesByName(name, type),
  getEntriesByType: (type: string): PerformanceEntry[] => all().getEntriesByType(type),
  timerify,
};
