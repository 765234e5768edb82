// `fs.watch`, which the system notifies, and `fs.watchFile`, which polls.

import errors = require("node:internal/errors");
import args = require("node:internal/fs/arguments");
import calls = require("node:internal/fs/calls");
import status = require("node:internal/fs/status");
import validate = require("node:internal/validate");
import native = require("node:native/watch");
import path = require("node:path");

type Listener = (...operands: never[]) => unknown;
type Options = FileOptions & { persistent?: boolean; interval?: number };

const EventEmitter = require("node:events") as unknown as new () => {
  emit(event: string, ...operands: unknown[]): boolean;
  on(event: string, listener: Listener): unknown;
  removeListener(event: string, listener: Listener): unknown;
  listenerCount(event: string): number;
};

const watchers = new Map<number, (kind: string, name: string) => void>();
const pollers = new Map<string, StatWatcher>();
let lastId = 0;

class FSWatcher extends EventEmitter {
  readonly #id = ++lastId;
  readonly #watcher: Opaque;
  #holds = false;

  constructor(file: string, { encoding, recursive, persistent, signal }: Options) {
    super();
    this.#watcher = native.start(file, recursive === true, this.#id, (id, change) => watchers.get(id)?.(...change));
    watchers.set(this.#id, (kind, name) => this.emit("change", kind, encoding === "buffer" ? Buffer.from(name) : name));
    this.#hold(persistent !== false);
    if (signal?.aborted) process.nextTick(() => this.close());
    signal?.addEventListener("abort", () => this.close(), { once: true });
  }

  #hold(holds: boolean): this {
    if (holds !== this.#holds && watchers.has(this.#id)) native.hold((this.#holds = holds));
    return this;
  }

  ref(): this {
    return this.#hold(true);
  }

  unref(): this {
    return this.#hold(false);
  }

  close(): void {
    this.unref();
    if (!watchers.delete(this.#id)) return;
    native.stop(this.#watcher);
    process.nextTick(() => this.emit("close"));
  }
}

class StatWatcher extends EventEmitter {
  readonly #timer: Timer;

  constructor(file: string, { bigint, interval = 5007, persistent }: Options) {
    super();
    const absent = status.toStats(Array.from({ length: 18 }, () => (bigint ? "0" : 0)) as never) as FileStatus;
    let last: FileStatus | undefined;
    const poll = (): void =>
      calls.runLater(calls.plans.stat(file, { bigint }), (_, result = absent) => {
        const [current, previous] = [result as FileStatus, last];
        last = current;
        const differs = previous ? (["mtimeMs", "ctimeMs", "size", "ino"] as const).some((key) => current[key] !== previous[key]) : current === absent;
        if (differs && pollers.get(file) === this) this.emit("change", current, previous ?? absent);
      });
    this.#timer = setInterval(poll, interval);
    if (persistent === false) this.unref();
    poll();
  }

  ref(): this {
    this.#timer.ref();
    return this;
  }

  unref(): this {
    this.#timer.unref();
    return this;
  }

  stop(): void {
    clearInterval(this.#timer);
    process.nextTick(() => this.emit("stop"));
  }
}

function watch(file: unknown, options?: unknown, last?: Listener): FSWatcher {
  const [watcher, listener] = [new FSWatcher(`${args.path(file, "filename")}`, args.options(options)), typeof options === "function" ? options : last];
  if (listener) watcher.on("change", listener as Listener);
  return watcher;
}

function watchFile(file: unknown, options: unknown, last?: Listener): StatWatcher {
  const listener = validate.func(typeof options === "function" ? options : last, "listener") as Listener;
  const absolute = path.resolve(`${args.path(file)}`);
  const poller = pollers.get(absolute) ?? new StatWatcher(absolute, args.options(options));
  pollers.set(absolute, poller);
  poller.on("change", listener);
  return poller;
}

function unwatchFile(file: unknown, listener?: Listener): void {
  const absolute = path.resolve(`${args.path(file)}`);
  const poller = pollers.get(absolute);
  if (listener) poller?.removeListener("change", listener);
  if (poller === undefined || (listener && poller.listenerCount("change") > 0)) return;
  poller.stop();
  pollers.delete(absolute);
}

/** `watch` of `node:fs/promises`. */
async function* changes(file: unknown, given?: unknown): AsyncGenerator<object> {
  const [queue, { signal }]: [object[], Options] = [[], args.options(given)];
  let wake = (): void => {};
  const watcher = watch(file, given, (eventType: string, filename: string) => {
    queue.push({ __proto__: null, eventType, filename });
    wake();
  });
  watcher.on("close", () => wake());
  try {
    while (!signal?.aborted) {
      if (queue.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      yield* queue.splice(0);
    }
    throw errors.aborted(signal);
  } finally {
    watcher.close();
  }
}

export = { changes, unwatchFile, watch, watchFile };
