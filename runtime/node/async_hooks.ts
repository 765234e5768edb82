// `node:async_hooks`. The runtime carries one value, the context, from wherever work is scheduled to where it runs.

import binding = require("node:internal/binding");

type Context = Map<object, unknown> | undefined;
type Task = (this: unknown, ...operands: unknown[]) => unknown;

const current = (): Context => binding.context() as Context;

function within(context: Context, task: Task, receiver: unknown, operands: unknown[]): unknown {
  const outer = current();
  if (outer !== context) binding.setContext(context);
  try {
    return Reflect.apply(task, receiver, operands);
  } finally {
    if (current() !== outer) binding.setContext(outer);
  }
}

let resources = 0;

class AsyncResource {
  #context = current();
  #id = ++resources;

  constructor(type: string) {
    if (typeof type !== "string") binding.throwWrongType("type", "of type string", type);
  }

  static bind(task: Task, _type?: string, receiver?: unknown): Task {
    return new AsyncResource("bound-anonymous-fn").bind(task, receiver);
  }

  runInAsyncScope(task: Task, receiver?: unknown, ...operands: unknown[]): unknown {
    return within(this.#context, task, receiver, operands);
  }

  bind(task: Task, receiver?: unknown): Task {
    if (typeof task !== "function") binding.throwWrongType("fn", "of type function", task);
    const context = this.#context;
    const bound: Task = function (...operands) {
      return within(context, task, receiver ?? this, operands);
    };
    return Object.defineProperty(bound, "length", { value: task.length });
  }

  asyncId(): number {
    return this.#id;
  }

  triggerAsyncId(): number {
    return 0;
  }

  /** Only hooks are told, and there is no way to make one. */
  emitDestroy(): this {
    return this;
  }
}

class AsyncLocalStorage {
  #fallback: unknown;
  #name: string;

  constructor(options?: { defaultValue?: unknown; name?: string }) {
    this.#name = `${options?.name ?? ""}`;
    this.#fallback = options?.defaultValue;
  }

  static bind(task: Task): Task {
    return AsyncResource.bind(task);
  }

  static snapshot(): (task: Task, ...operands: unknown[]) => unknown {
    const context = current();
    return (task, ...operands) => within(context, task, undefined, operands);
  }

  get name(): string {
    return this.#name;
  }

  getStore(): unknown {
    const context = current();
    return context?.has(this) ? context.get(this) : this.#fallback;
  }

  run(store: unknown, task: Task, ...operands: unknown[]): unknown {
    return within(new Map(current()).set(this, store), task, null, operands);
  }

  exit(task: Task, ...operands: unknown[]): unknown {
    return this.run(undefined, task, ...operands);
  }

  enterWith(store: unknown): void {
    binding.setContext(new Map(current()).set(this, store));
  }

  disable(): void {
    current()?.delete(this);
  }
}

/** As in Node while no hook is enabled, work has no id of its own. */
const noId = (): number => 0;

export = { AsyncLocalStorage, AsyncResource, executionAsyncId: noId, triggerAsyncId: noId };
