// `node:internal/web/readable`: the workings of a readable web stream, by <https://streams.spec.whatwg.org/#rs-model>.

import errors = require("node:internal/errors");
import validate = require("node:internal/validate");

/** A read that waits. A read into the program's buffer gets that back when the stream closes. */
interface Request {
  chunk(value: Untyped): void;
  close(value?: Untyped): void;
  error(reason: unknown): void;
}

/** A buffer that is being filled: the reader's own, one made for a default reader, or one whose reader has gone. */
interface Target {
  buffer: ArrayBuffer;
  offset: number;
  length: number;
  filled: number;
  least: number;
  unit: number;
  View: Untyped;
  owner: "byob" | "default" | "none";
}

const invalidState = (message: string): Error => errors.coded(new TypeError(`Invalid state: ${message}`), "ERR_INVALID_STATE");

/** A promise whose rejection need not be handled. */
function quietly(): PromiseWithResolvers<void> {
  const made = Promise.withResolvers<void>();
  made.promise.catch(() => {});
  return made;
}

function markOf(strategy: Settings | undefined, usual: number): number {
  const mark = strategy?.highWaterMark === undefined ? usual : Number(strategy.highWaterMark);
  if (mark >= 0) return mark;
  throw errors.coded(new RangeError(`The property 'strategy.highWaterMark' is invalid. Received ${mark}`), "ERR_INVALID_ARG_VALUE");
}

/** A method of the program's source, sink or transformer, as a function that always gives a promise. */
function hook(owner: Settings, kind: string, name: string): (...operands: Untyped[]) => Promise<unknown> {
  const method = owner[name] === undefined ? undefined : validate.func(owner[name], `${kind}.${name}`);
  return async (...operands) => void (await method?.apply(owner, operands));
}

class Queue {
  total = 0;
  #entries: { value: Untyped; size: number }[] = [];

  get isEmpty(): boolean { return this.#entries.length === 0; }
  get first(): Untyped { return this.#entries[0].value; }

  push(value: unknown, given: unknown): void {
    const size = Number(given);
    if (!(size >= 0 && size < Infinity)) throw errors.coded(new RangeError(`The argument 'size' is invalid. Received ${size}`), "ERR_INVALID_ARG_VALUE");
    this.#entries.push({ value, size });
    this.total += size;
  }

  shift(): Untyped {
    const { value, size } = this.#entries.shift() as Settings;
    this.total = Math.max(0, this.total - size);
    return value;
  }

  /** Takes up to so many bytes from the first chunk. */
  take(count: number): Uint8Array {
    const [entry] = this.#entries;
    if (entry.size <= count) return this.shift();
    const taken = entry.value.subarray(0, count);
    Object.assign(entry, { value: entry.value.subarray(count), size: entry.size - count });
    this.total -= count;
    return taken;
  }

  clear(): void {
    this.#entries = [];
    this.total = 0;
  }
}

/** A stream and its controller. */
class Source {
  state: "readable" | "closed" | "errored" = "readable";
  error: unknown;
  disturbed = false;
  /** What holds the lock, and is told when the stream ends. */
  reader: { isByob: boolean; closed: PromiseWithResolvers<void> } | undefined;
  requests: Request[] = [];
  queue = new Queue();
  isClosing = false;
  mark: number;
  size: AnyFunction | undefined;
  #pull: () => Promise<unknown> = async () => {};
  #cancel: (reason: unknown) => Promise<unknown> = async () => {};
  #progress: "starting" | "idle" | "pulling" | "wanted" = "starting";
  #ended: PromiseWithResolvers<void> | undefined;

  constructor(mark: number, size?: AnyFunction) {
    this.mark = mark;
    this.size = size;
  }

  start(underlying: Settings, controller: unknown): void {
    const pull = hook(underlying, "source", "pull");
    this.#pull = () => pull(controller);
    this.#cancel = hook(underlying, "source", "cancel");
    const started = underlying.start === undefined ? undefined : validate.func(underlying.start, "source.start").call(underlying, controller);
    Promise.resolve(started).then(() => this.#rest(true), (error) => this.fail(error));
  }

  #rest(isWanted: boolean): void {
    this.#progress = "idle";
    if (isWanted) this.pullIfNeeded();
  }

  get isOpen(): boolean { return this.state === "readable" && !this.isClosing; }
  get desiredSize(): number | null { return this.state === "readable" ? this.mark - this.queue.total : this.state === "closed" ? 0 : null; }
  get wantsMore(): boolean { return this.isOpen && this.#progress !== "starting" && (this.requests.length > 0 || this.queue.total < this.mark); }

  get closed(): Promise<void> {
    return this.settled((this.#ended ??= quietly())).promise;
  }

  settled(outcome: PromiseWithResolvers<void>): PromiseWithResolvers<void> {
    if (this.state === "closed") outcome.resolve();
    else if (this.state === "errored") outcome.reject(this.error);
    return outcome;
  }

  pullIfNeeded(): void {
    if (!this.wantsMore) return;
    const isIdle = this.#progress === "idle";
    this.#progress = isIdle ? "pulling" : "wanted";
    if (isIdle) this.#pull().then(() => this.#rest(this.#progress === "wanted"), (error) => this.fail(error));
  }

  enqueue(chunk: Untyped): void {
    if (!this.isOpen) return;
    try {
      if (this.requests.length > 0) this.requests.shift()?.chunk(chunk);
      else this.queue.push(chunk, this.size ? this.size.call(undefined, chunk) : 1);
    } catch (error) {
      this.fail(error);
      throw error;
    }
    this.pullIfNeeded();
  }

  close(): void {
    if (!this.isOpen) return;
    this.isClosing = true;
    if (this.queue.isEmpty) this.end();
  }

  #announce(): void {
    for (const outcome of [this.#ended, this.reader?.closed]) if (outcome) this.settled(outcome);
  }

  end(): void {
    this.state = "closed";
    this.#announce();
    if (!this.reader?.isByob) for (const request of this.requests.splice(0)) request.close();
  }

  fail(error: unknown): void {
    if (this.state !== "readable") return;
    this.state = "errored";
    this.error = error;
    this.forget();
    this.#announce();
    for (const request of this.requests.splice(0)) request.error(error);
  }

  forget(): void {
    this.queue.clear();
  }

  cancel(reason: unknown): Promise<unknown> {
    this.disturbed = true;
    if (this.state !== "readable") return this.state === "closed" ? Promise.resolve() : Promise.reject(this.error);
    this.end();
    for (const request of this.requests.splice(0)) request.close();
    this.forget();
    return this.#cancel(reason);
  }

  read(request: Request): void {
    this.disturbed = true;
    if (this.state !== "readable") return this.state === "closed" ? request.close() : request.error(this.error);
    if (this.queue.isEmpty) return this.wait(request);
    const chunk = this.queue.shift();
    this.afterTaking();
    request.chunk(chunk);
  }

  wait(request: Request): void {
    this.requests.push(request);
    this.pullIfNeeded();
  }

  afterTaking(): void {
    if (this.isClosing && this.queue.isEmpty) this.end();
    else this.pullIfNeeded();
  }

  lock(isByob: boolean): NonNullable<Source["reader"]> {
    if (this.reader) throw invalidState("ReadableStream is locked");
    return (this.reader = { isByob, closed: this.settled(quietly()) });
  }

  release(): void {
    const { reader } = this;
    if (!reader) return;
    if (this.state !== "readable") reader.closed = quietly();
    const error = (): Error => invalidState("Releasing reader");
    reader.closed.reject(invalidState("Reader released"));
    this.reader = undefined;
    for (const request of this.requests.splice(0)) request.error(error());
  }

  next(): Promise<IteratorResult<Untyped>> {
    return new Promise((resolve, error) => this.read({ chunk: (value) => resolve({ done: false, value }), close: () => resolve({ done: true, value: undefined }), error }));
  }
}

/** A stream of bytes, which a reader may have written straight into its own buffer. */
class ByteSource extends Source {
  targets: Target[] = [];
  chunkSize: number | undefined;
  /** The program's view of the first target. */
  offer: { view: Uint8Array | null } | undefined;

  override forget(): void {
    super.forget();
    this.#withdraw();
    this.targets = [];
  }

  #withdraw(): void {
    if (this.offer) this.offer.view = null;
    this.offer = undefined;
  }

  override close(): void {
    const [target] = this.targets;
    if (this.isOpen && this.queue.isEmpty && target && target.filled % target.unit !== 0) {
      this.fail(invalidState("Partial read"));
      throw this.error;
    }
    super.close();
  }

  override release(): void {
    this.targets = this.targets.slice(0, 1).map((target) => Object.assign(target, { owner: "none" }));
    super.release();
  }

  override wait(request: Request): void {
    const length = this.chunkSize;
    if (length !== undefined) this.targets.push({ buffer: new ArrayBuffer(length), offset: 0, length, filled: 0, least: 1, unit: 1, View: Uint8Array, owner: "default" });
    super.wait(request);
  }

  /** The stream must be the only user of the chunk's buffer. */
  override enqueue(chunk: Uint8Array): void {
    if (!this.isOpen) return;
    const [target] = this.targets;
    this.#withdraw();
    if (target) target.buffer = target.buffer.transfer();
    if (target?.owner === "none") this.#salvage();
    this.queue.push(chunk, chunk.length);
    this.#serve();
    this.pullIfNeeded();
  }

  /** Keeps what was written for a reader that has gone. */
  #salvage(): void {
    const { buffer, offset, filled } = this.targets.shift() as Target;
    if (filled > 0) this.queue.push(new Uint8Array(buffer.slice(offset, offset + filled)), filled);
  }

  #serve(): void {
    while (this.requests.length > 0 && !this.queue.isEmpty) {
      if (this.reader?.isByob && !this.#fill(this.targets[0])) return;
      const target = this.targets.shift();
      this.requests.shift()?.chunk(this.reader?.isByob ? viewOf(target as Target) : this.queue.shift());
    }
  }

  /** Says whether the target now has enough. */
  #fill(target: Target): boolean {
    const most = target.filled + Math.min(this.queue.total, target.length - target.filled);
    const whole = most - (most % target.unit);
    for (const end = whole >= target.least ? whole : most; target.filled < end; ) {
      const bytes = this.queue.take(end - target.filled);
      new Uint8Array(target.buffer).set(bytes, target.offset + target.filled);
      target.filled += bytes.length;
    }
    return whole >= target.least;
  }

  readInto(view: Untyped, least: number, request: Request): void {
    this.disturbed = true;
    if (this.state === "errored") return request.error(this.error);
    const { byteOffset: offset, byteLength: length, BYTES_PER_ELEMENT: unit = 1 } = view;
    const View = view instanceof Buffer ? Uint8Array : view.constructor;
    const target: Target = { buffer: view.buffer.transfer(), offset, length, filled: 0, least: least * unit, unit, View, owner: "byob" };
    if (this.targets.length === 0) {
      if (this.state === "closed") return request.close(viewOf(target));
      if (this.#fill(target)) {
        this.afterTaking();
        return request.chunk(viewOf(target));
      }
      if (this.isClosing) {
        this.fail(invalidState("Partial read"));
        return request.error(this.error);
      }
    }
    this.targets.push(target);
    super.wait(request);
  }

  /** The program has written so many bytes to the first target, whose buffer is now `buffer`. */
  respond(count: number, buffer: ArrayBuffer): void {
    const [target] = this.targets;
    if ((count === 0) !== (this.state === "closed")) validate.invalid("bytesWritten", count);
    if (target.filled + count > target.length) throw errors.coded(new RangeError(`The argument 'bytesWritten' is invalid. Received ${count}`), "ERR_INVALID_ARG_VALUE");
    this.#withdraw();
    target.buffer = buffer.transfer();
    target.filled += count;
    if (target.owner === "none") this.#salvage();
    if (this.state === "closed") {
      for (const request of this.requests.splice(0)) request.close(viewOf(this.targets.shift() as Target));
      return;
    }
    if (target.owner !== "none" && target.filled >= target.least) {
      const [end, spare] = [target.offset + target.filled, target.filled % target.unit];
      if (spare > 0) this.queue.push(new Uint8Array(target.buffer.slice(end - spare, end)), spare);
      this.requests.shift()?.chunk(viewOf(this.targets.shift() as Target));
    }
    this.#serve();
    this.pullIfNeeded();
  }
}

const viewOf = ({ View, buffer, offset, filled, unit }: Target): unknown => new View(buffer, offset, Math.floor(filled / unit));

export = { ByteSource, Queue, Source, hook, invalidState, markOf, quietly };
