// `node:internal/stream/operators`: the methods of `Readable` that are named after those of arrays.

import errors = require("node:internal/errors");
import pipelines = require("node:internal/stream/pipeline");
import Readable = require("node:internal/stream/readable");
import status = require("node:internal/stream/status");
import targets = require("node:internal/events/target");
import validate = require("node:internal/validate");

const SKIPPED = Symbol("skipped");

function signalOf(options: Settings | undefined): AbortSignal | undefined {
  if (options === undefined || options === null) return undefined;
  if (validate.object(options, "options").signal !== undefined) status.checkSignal(options.signal, "options.signal");
  return options.signal;
}

function checkAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw errors.aborted(signal);
}

/** The results of `task`, in order, with up to `concurrency` calls in progress. */
function mapped(source: Readable, task: AnyFunction, options: Settings | undefined): AsyncGenerator<Untyped> {
  validate.func(task, "fn");
  const signal = targets.AbortSignal.any([signalOf(options) as Untyped].filter(Boolean));
  const concurrency = validate.integer(Math.floor(options?.concurrency ?? 1), "options.concurrency", 1);
  const room = concurrency + validate.integer(Math.floor(options?.highWaterMark ?? concurrency - 1), "options.highWaterMark", 0);
  const results: Promise<unknown>[] = [];
  let [running, isOver] = [0, false];
  let change = Promise.withResolvers<void>();
  const notify = (): void => {
    change.resolve();
    change = Promise.withResolvers();
  };
  const enqueue = (result: Promise<unknown>): void => {
    const settled = (): void => {
      running--;
      notify();
    };
    running++;
    results.push(result);
    result.then(settled, settled);
    notify();
  };

  async function feed(): Promise<void> {
    try {
      for await (const chunk of source) {
        if (isOver) return;
        checkAborted(signal);
        enqueue(Promise.try(task, chunk, { signal }));
        while (!isOver && (running >= concurrency || results.length >= room)) await change.promise;
      }
    } catch (error) {
      enqueue(Promise.reject(error));
    } finally {
      isOver = true;
      notify();
    }
  }

  return (async function* () {
    void feed();
    try {
      while (results.length > 0 || !isOver) {
        const result = await (results[0] ?? change.promise.then(() => results));
        if (result === results) continue;
        checkAborted(signal);
        if (result !== SKIPPED) yield result;
        results.shift();
        notify();
      }
    } finally {
      isOver = true;
      notify();
    }
  })();
}

function filtered(source: Readable, test: AnyFunction, options: Settings | undefined): AsyncGenerator<Untyped> {
  validate.func(test, "fn");
  return mapped(source, async (chunk, context) => ((await test(chunk, context)) ? chunk : SKIPPED), options);
}

function toCount(given: unknown): number {
  const count = Number(given) || 0;
  return count < 0 ? validate.outOfRange("number", ">= 0", count) : count;
}

async function* slice(source: Readable, start: number, end: number, signal: AbortSignal | undefined): AsyncGenerator<Untyped> {
  checkAborted(signal);
  let index = 0;
  for await (const chunk of source) {
    checkAborted(signal);
    if (index >= start && index < end) yield chunk;
    if (++index >= end) return;
  }
}

export = {
  map: (source: Readable, task: AnyFunction, options?: Settings): Readable => pipelines.from(mapped(source, task, options)),
  filter: (source: Readable, test: AnyFunction, options?: Settings): Readable => pipelines.from(filtered(source, test, options)),
  drop: (source: Readable, count: number, options?: Settings): Readable => pipelines.from(slice(source, toCount(count), Infinity, signalOf(options))),
  take: (source: Readable, count: number, options?: Settings): Readable => pipelines.from(slice(source, 0, toCount(count), signalOf(options))),

  flatMap(source: Readable, task: AnyFunction, options?: Settings): Readable {
    const groups = mapped(source, task, options);
    return pipelines.from((async function* () {
      for await (const group of groups) yield* group;
    })());
  },

  async forEach(source: Readable, task: AnyFunction, options?: Settings): Promise<void> {
    validate.func(task, "fn");
    await mapped(source, async (chunk, context) => (await task(chunk, context), SKIPPED), options).next();
  },

  async find(source: Readable, test: AnyFunction, options?: Settings): Promise<unknown> {
    for await (const chunk of filtered(source, test, options)) return chunk;
    return undefined;
  },

  async some(source: Readable, test: AnyFunction, options?: Settings): Promise<boolean> {
    for await (const _ of filtered(source, test, options)) return true;
    return false;
  },

  async every(source: Readable, test: AnyFunction, options?: Settings): Promise<boolean> {
    validate.func(test, "fn");
    for await (const _ of filtered(source, async (chunk, context) => !(await test(chunk, context)), options)) return false;
    return true;
  },

  toArray: async (source: Readable, options?: Settings): Promise<unknown[]> => Array.fromAsync(slice(source, 0, Infinity, signalOf(options))),

  async reduce(source: Readable, combine: AnyFunction, ...rest: [initial?: unknown, options?: Settings]): Promise<unknown> {
    validate.func(combine, "reducer");
    const signal = signalOf(rest[1]);
    const context = { signal: signal ?? new targets.AbortController().signal };
    let sum = rest.length > 0 ? rest[0] : SKIPPED;
    for await (const chunk of slice(source, 0, Infinity, signal)) sum = sum === SKIPPED ? chunk : await combine(sum, chunk, context);
    if (sum === SKIPPED) throw errors.coded(new TypeError("Reduce of an empty stream requires an initial value"), "ERR_MISSING_ARGS");
    return sum;
  },
};
