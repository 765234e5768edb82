// `node:internal/web/transform`: transform web streams, by <https://streams.spec.whatwg.org/#ts-model>.

import errors = require("node:internal/errors");
import readers = require("node:internal/web/readers");
import targets = require("node:internal/events/target");
import validate = require("node:internal/validate");
import workings = require("node:internal/web/readable");
import writing = require("node:internal/web/writable");

const { hook, invalidState, markOf } = workings;
type Readable = InstanceType<typeof readers.ReadableStream>;
type Writable = InstanceType<typeof writing.WritableStream>;

class Coupling {
  readable: Readable;
  writable: Writable;
  source: ReturnType<typeof readers.sourceOf>;
  sink: ReturnType<typeof writing.sinkOf>;
  /** While the readable side wants no more, what a write waits for. */
  pressure: PromiseWithResolvers<void> | undefined = Promise.withResolvers();
  /** The transformer is flushed or cancelled only once, whichever side ends first. */
  #ending: Promise<void> | undefined;

  constructor(transformer: Settings, writableStrategy: Settings, readableStrategy: Settings) {
    const controller = new TransformStreamDefaultController(this);
    const [flush, cancel] = [hook(transformer, "transformer", "flush"), hook(transformer, "transformer", "cancel")];
    const transform = hook(transformer.transform === undefined ? { transform: (chunk: unknown) => this.enqueue(chunk) } : transformer, "transformer", "transform");
    const started = Promise.withResolvers<unknown>();
    const start = (): Promise<unknown> => started.promise;
    const write = async (chunk: unknown): Promise<void> => {
      if (this.pressure) await this.pressure.promise;
      if (this.sink.state === "erroring") throw this.sink.error;
      await transform(chunk, controller).catch((error) => this.#rethrow(error));
    };
    const close = (): Promise<void> => this.#end(() => flush(controller), this.source, () => this.source.close());
    const abort = (reason: unknown): Promise<void> => this.#end(() => cancel(reason), this.source, () => this.source.fail(reason));
    const onCancel = (reason: unknown): Promise<void> => this.#end(() => cancel(reason), this.sink, () => this.failWrites(reason));
    this.writable = new writing.WritableStream({ start, write, close, abort }, writableStrategy);
    this.readable = new readers.ReadableStream({ start, pull: () => this.#relieve(), cancel: onCancel }, { size: readableStrategy?.size, highWaterMark: markOf(readableStrategy, 0) });
    this.sink = writing.sinkOf(this.writable, "writable");
    this.source = readers.sourceOf(this.readable, "readable");
    started.resolve(transformer.start === undefined ? undefined : validate.func(transformer.start, "transformer.start").call(transformer, controller));
  }

  #end(task: () => Promise<unknown>, other: { state: string; error: unknown }, after: () => void): Promise<void> {
    const onDone = (): void => {
      if (other.state === "errored") throw other.error;
      after();
    };
    return (this.#ending ??= task().then(onDone, (error) => this.#rethrow(error)));
  }

  #rethrow(error: unknown): never {
    this.fail(error);
    throw error;
  }

  #relieve(): void {
    this.pressure?.resolve();
    this.pressure = undefined;
  }

  enqueue(chunk: unknown): void {
    if (!this.source.isOpen) throw invalidState("Unable to enqueue");
    try {
      this.source.enqueue(chunk);
    } catch (error) {
      this.#rethrow(error);
    }
    if (!this.source.wantsMore) this.pressure ??= Promise.withResolvers();
  }

  fail(error: unknown): void {
    this.source.fail(error);
    this.failWrites(error);
  }

  failWrites(error: unknown): void {
    this.sink.fail(error);
    this.#relieve();
  }
}

class TransformStreamDefaultController {
  #coupling: Coupling;

  constructor(coupling: Coupling) {
    if (!(coupling instanceof Coupling)) throw errors.coded(new TypeError("Illegal constructor"), "ERR_ILLEGAL_CONSTRUCTOR");
    this.#coupling = coupling;
  }

  get desiredSize(): number | null { return this.#coupling.source.desiredSize; }
  enqueue(chunk?: unknown): void { this.#coupling.enqueue(chunk); }
  error(reason?: unknown): void { this.#coupling.fail(reason); }

  terminate(): void {
    this.#coupling.source.close();
    this.#coupling.failWrites(invalidState("TransformStream has been terminated"));
  }
}

class TransformStream {
  #coupling: Coupling;

  constructor(transformer: Settings = {}, writableStrategy: Settings = {}, readableStrategy: Settings = {}) {
    for (const name of ["readableType", "writableType"]) {
      if (transformer?.[name] !== undefined) throw errors.coded(new RangeError(`The property 'transformer.${name}' is invalid`), "ERR_INVALID_ARG_VALUE");
    }
    this.#coupling = new Coupling(transformer ?? {}, writableStrategy, readableStrategy);
  }

  get readable(): Readable { return this.#coupling.readable; }
  get writable(): Writable { return this.#coupling.writable; }

  static {
    const show = (stream: TransformStream): object => ({ readable: stream.readable, writable: stream.writable, backpressure: stream.#coupling.pressure !== undefined });
    targets.describe({ TransformStream: [this, show], TransformStreamDefaultController: [TransformStreamDefaultController] });
  }
}

export = { TransformStream, TransformStreamDefaultController };
