// `node:timers`, with `node:timers/promises` as its `promises`.

import errors = require("node:internal/errors");

interface Options {
  signal?: AbortSignal;
  ref?: boolean;
}

function wait<Result>(start: (done: () => void) => Timer, stop: (timer: Timer) => void, value: Result, options: Options): Promise<Result> {
  const { signal, ref = true } = options;
  if (signal?.aborted) return Promise.reject(errors.aborted(signal));
  return new Promise((resolve, reject) => {
    const abort = (): void => {
      stop(timer);
      reject(errors.aborted(signal));
    };
    const timer = start(() => {
      signal?.removeEventListener("abort", abort);
      resolve(value);
    });
    if (!ref) timer.unref();
    signal?.addEventListener("abort", abort, { once: true });
  });
}

const promises = {
  setTimeout: <Result>(delay?: number, value?: Result, options: Options = {}): Promise<Result | undefined> =>
    wait((done) => setTimeout(done, delay), clearTimeout, value, options),
  setImmediate: <Result>(value?: Result, options: Options = {}): Promise<Result | undefined> =>
    wait(setImmediate, clearImmediate, value, options),
  async *setInterval<Result>(delay?: number, value?: Result, options: Options = {}): AsyncGenerator<Result | undefined> {
    for (;;) yield await promises.setTimeout(delay, value, options);
  },
};

Object.assign(promises, { scheduler: { wait: (delay: number, options?: Options) => promises.setTimeout(delay, undefined, options), yield: () => promises.setImmediate() } });

export = { setTimeout, clearTimeout, setImmediate, clearImmediate, setInterval, clearInterval, promises };
