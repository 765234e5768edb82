// `node:internal/web/writable`: writable web streams, by <https://streams.spec.whatwg.org/#ws-model>.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import targets = require("node:internal/events/target");
import validate = require("node:internal/validate");
import workings = require("node:internal/web/readable");

const { hook, invalidState, markOf, quietly, Queue } = workings;
type Outcome = PromiseWithResolvers<void>;

const WEB = Symbol.for("perry.webStream");
const CLOSE = Symbol("close");

/** Rejects, even if the promise has been settled already. */
function rejected(outcome: Outcome, reason: unknown): Outcome {
  const fresh = quietly();
  for (const each of [outcome, fresh]) each.reject(reason);
  return fresh;
}

/** A stream and its controller. */
class Sink {
  state: "writable" | "erroring" | "errored" | "closed" = "writable";
  error: unknown;
  writer: { ready: Outcome; closed: Outcome } | undefined;
  #aborter: InstanceType<typeof targets.AbortController> | undefined;
  #queue = new Queue();
  #mark: number;
  #size: AnyFunction | undefined;
  #hooks: Record<string, (operand?: unknown) => Promise<unknown>> = {};
  #hasStarted = false;
  /** Whether a write or the close is in progress. */
  #isBusy = false;
  #isFull = false;
  #writes: Outcome[] = [];
  #closing: Outcome | undefined;
  #aborting: { outcome: Outcome; reason: unknown; wasErroring: boolean } | undefined;
  #ended = quietly();

  constructor(mark: number, size: AnyFunction | undefined) {
    this.#mark = mark;
    this.#size = size;
    this.#isFull = mark <= 0;
  }

  start(underlying: Settings, controller: unknown): void {
    const write = hook(underlying, "sink", "write");
    this.#hooks = { write: (chunk) => write(chunk, controller), close: hook(underlying, "sink", "close"), abort: hook(underlying, "sink", "abort") };
    const started = underlying.start === undefined ? undefined : validate.func(underlying.start, "sink.start").call(underlying, controller);
    const proceed = (): void => {
      this.#hasStarted = true;
      this.#advance();
    };
    Promise.resolve(started).then(proceed, (error) => {
      this.fail(error);
      proceed();
    });
  }

  get aborter(): InstanceType<typeof targets.AbortController> { return (this.#aborter ??= new targets.AbortController()); }
  get closed(): Promise<void> { return this.#ended.promise; }
  get isClosing(): boolean { return this.#closing !== undefined || this.state === "closed"; }
  get isOver(): boolean { return this.state === "closed" || this.state === "errored"; }
  get desiredSize(): number | null { return this.state === "writable" ? this.#mark - this.#queue.total : this.state === "closed" ? 0 : null; }

  lock(): NonNullable<Sink["writer"]> {
    if (this.writer) throw invalidState("WritableStream is locked");
    const [ready, closed] = [quietly(), quietly()];
    if (this.state === "erroring" || this.state === "errored") ready.reject(this.error);
    else if (!this.#isFull || this.isClosing) ready.resolve();
    if (this.state === "closed") closed.resolve();
    else if (this.state === "errored") closed.reject(this.error);
    return (this.writer = { ready, closed });
  }

  release(): void {
    const { writer } = this;
    const error = invalidState("Writer has been released");
    if (writer) Object.assign(writer, { ready: rejected(writer.ready, error), closed: rejected(writer.closed, error) });
    this.writer = undefined;
  }

  write(chunk: unknown): Promise<void> {
    if (this.state !== "errored" && this.isClosing) return Promise.reject(invalidState("WritableStream is closed"));
    try {
      if (this.state === "writable") this.#queue.push(chunk, this.#size ? this.#size.call(undefined, chunk) : 1);
    } catch (error) {
      this.fail(error);
    }
    if (this.state !== "writable") return Promise.reject(this.error);
    const outcome = Promise.withResolvers<void>();
    this.#writes.push(outcome);
    this.#reviewPressure();
    this.#advance();
    return outcome.promise;
  }

  close(): Promise<void> {
    if (this.isOver || this.isClosing) return Promise.reject(invalidState("WritableStream is closed"));
    const outcome = (this.#closing = Promise.withResolvers());
    if (this.state === "writable") this.writer?.ready.resolve();
    this.#queue.push(CLOSE, 0);
    this.#advance();
    return outcome.promise;
  }

  abort(reason: unknown): Promise<void> {
    if (!this.isOver) this.aborter.abort(reason);
    if (this.isOver) return Promise.resolve();
    const { outcome } = (this.#aborting ??= { outcome: Promise.withResolvers(), reason, wasErroring: this.state === "erroring" });
    this.fail(reason);
    return outcome.promise;
  }

  /** The stream is errored once the sink has nothing in progress. */
  fail(error: unknown): void {
    if (this.state !== "writable") return;
    this.state = "erroring";
    this.error = error;
    if (this.writer) this.writer.ready = rejected(this.writer.ready, error);
    this.#advance();
  }

  #reviewPressure(): void {
    const isFull = this.#queue.total >= this.#mark;
    if (this.state !== "writable" || this.isClosing || isFull === this.#isFull) return;
    this.#isFull = isFull;
    if (isFull && this.writer) this.writer.ready = quietly();
    else this.writer?.ready.resolve();
  }

  #advance(): void {
    if (!this.#hasStarted || this.#isBusy || this.isOver) return;
    if (this.state === "erroring") return this.#finishErroring();
    if (this.#queue.isEmpty) return;
    const chunk = this.#queue.first;
    const outcome = (chunk === CLOSE ? this.#closing : this.#writes.shift()) as Outcome;
    const onDone = (): void => {
      this.#isBusy = false;
      this.#queue.shift();
      outcome.resolve();
      if (chunk === CLOSE) return this.#finishClosing();
      this.#reviewPressure();
      this.#advance();
    };
    const onError = (error: unknown): void => {
      this.#isBusy = false;
      outcome.reject(error);
      if (chunk === CLOSE) {
        this.#aborting?.outcome.reject(error);
        this.#aborting = undefined;
      }
      this.fail(error);
      this.#advance();
    };
    this.#isBusy = true;
    (chunk === CLOSE ? this.#hooks.close() : this.#hooks.write(chunk)).then(onDone, onError);
  }

  #finishClosing(): void {
    this.state = "closed";
    for (const outcome of [this.#aborting?.outcome, this.writer?.closed, this.#ended]) outcome?.resolve();
  }

  #finishErroring(): void {
    const aborting = this.#aborting;
    const announce = (): void => {
      for (const outcome of [this.#closing, this.writer?.closed, this.#ended]) outcome?.reject(this.error);
    };
    this.state = "errored";
    this.#queue.clear();
    for (const outcome of this.#writes.splice(0)) outcome.reject(this.error);
    if (aborting?.wasErroring) aborting.outcome.reject(this.error);
    if (aborting === undefined || aborting.wasErroring) announce();
    else void this.#hooks.abort(aborting.reason).then(() => aborting.outcome.resolve(), aborting.outcome.reject).then(announce);
  }
}

class WritableStreamDefaultController {
  #sink: Sink;

  constructor(sink: Sink) {
    if (!(sink instanceof Sink)) throw errors.coded(new TypeError("Illegal constructor"), "ERR_ILLEGAL_CONSTRUCTOR");
    this.#sink = sink;
  }

  get signal(): AbortSignal {
    return this.#sink.aborter.signal;
  }

  error(reason?: unknown): void {
    this.#sink.fail(reason);
  }
}

class WritableStream {
  #sink: Sink;

  constructor(underlying: Settings = {}, strategy: Settings = {}) {
    if (validate.object(underlying ?? {}, "sink").type !== undefined) {
      throw errors.coded(new RangeError(`The argument 'type' is invalid. Received ${binding.inspect(underlying.type)}`), "ERR_INVALID_ARG_VALUE");
    }
    const sink = (this.#sink = new Sink(markOf(strategy, 1), strategy?.size === undefined ? undefined : validate.func(strategy.size, "strategy.size")));
    sink.start(underlying ?? {}, new WritableStreamDefaultController(sink));
  }

  get [WEB](): Sink { return this.#sink; }
  get locked(): boolean { return this.#sink.writer !== undefined; }

  abort(reason?: unknown): Promise<void> {
    return this.locked ? Promise.reject(invalidState("WritableStream is locked")) : this.#sink.abort(reason);
  }

  close(): Promise<void> {
    return this.locked ? Promise.reject(invalidState("WritableStream is locked")) : this.#sink.close();
  }

  getWriter(): WritableStreamDefaultWriter {
    return new WritableStreamDefaultWriter(this);
  }
}

const sinkOf = (stream: Untyped, name: string): Sink => (stream?.[WEB] instanceof Sink ? stream[WEB] : binding.throwWrongType(name, "an instance of WritableStream", stream));
const unbound = (): Error => invalidState("Writer is not bound to a WritableStream");

class WritableStreamDefaultWriter {
  #sink: Sink | undefined;
  #promises: NonNullable<Sink["writer"]>;

  constructor(stream: WritableStream) {
    this.#sink = sinkOf(stream, "stream");
    this.#promises = this.#sink.lock();
  }

  get closed(): Promise<void> { return this.#promises.closed.promise; }
  get ready(): Promise<void> { return this.#promises.ready.promise; }

  get desiredSize(): number | null {
    if (!this.#sink) throw unbound();
    return this.#sink.desiredSize;
  }

  write(chunk?: unknown): Promise<void> { return this.#sink?.write(chunk) ?? Promise.reject(unbound()); }
  close(): Promise<void> { return this.#sink?.close() ?? Promise.reject(unbound()); }
  abort(reason?: unknown): Promise<void> { return this.#sink?.abort(reason) ?? Promise.reject(unbound()); }

  releaseLock(): void {
    this.#sink?.release();
    this.#sink = undefined;
  }
}

targets.describe({
  WritableStream: [WritableStream, ({ locked, [WEB]: { state } }) => ({ locked, state })],
  WritableStreamDefaultController: [WritableStreamDefaultController, ""],
  WritableStreamDefaultWriter: [WritableStreamDefaultWriter],
});

export = { WritableStream, WritableStreamDefaultController, WritableStreamDefaultWriter, sinkOf };
