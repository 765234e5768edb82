// The stream classes of `node:zlib`.

import engines = require("node:internal/zlib/engine");
import validate = require("node:internal/validate");
import compression = require("node:native/compression");

type Done = (error?: unknown) => void;
type Engine = InstanceType<typeof engines.Engine>;

interface Zlib {
  bytesWritten: number;
  destroyed: boolean;
  writableEnded: boolean;
  writableFinished: boolean;
  /** Null once it is closed. Packages test for that. */
  _handle: Handle | null;
  engine: Engine;
  hasEnded: boolean;
  /** Goes on with a write, when the reader wants more. */
  resumeWrite: (() => void) | undefined;
  push(chunk: Buffer | null): boolean;
  write(chunk: Buffer, encoding: string, done?: Done): boolean;
  once(event: string, listener: Done): void;
  flush(kind: number, done: Done): void;
  destroy(): void;
}

const { Transform, finished } = require("node:stream") as unknown as {
  Transform: { prototype: { _read(this: unknown, size: number): void }; call(receiver: unknown, options: object): void };
  finished(stream: unknown, done: Done): void;
};

/** The most that one trip to the thread pool makes, so that a small input cannot fill memory. */
const TRIP = 1 << 18;
/** The mode that each empty chunk from `flush()` stands for. */
const flushes = new WeakMap<Buffer, number>();

function feed(zlib: Zlib, input: Buffer | undefined, pending: number, flush: number, done: Done): void {
  const { engine } = zlib;
  compression.process(engine.stream, input, flush, TRIP, (error, result) => {
    if (error || zlib.destroyed) return done(error);
    const [output, unread, hasEnded] = result;
    let wantsMore = true;
    zlib.bytesWritten += pending - unread;
    zlib.hasEnded = hasEnded;
    for (let start = 0; start < output.length && !zlib.destroyed; start += engine.chunkSize) {
      wantsMore = zlib.push(output.subarray(start, start + engine.chunkSize));
    }
    if (output.length === TRIP && !hasEnded) {
      const next = (): void => feed(zlib, undefined, unread, flush, done);
      if (wantsMore) next();
      else zlib.resumeWrite = next;
      return;
    }
    // What follows the compressed data is not this stream's.
    if (hasEnded && unread > 0) zlib.push(null);
    done(engine.truncation(flush, hasEnded));
  });
}

/** What Node calls the handle. pngjs and its kind drive the codec through it, into a buffer of their own. */
class Handle {
  readonly #engine: Engine;
  /** After a write, the room that is left in the output, and the input that is left. */
  readonly state = new Uint32Array(2);

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  writeSync(flush: number, input: Buffer, start: number, count: number, output: Buffer, offset: number, room: number): void {
    const [bytes, unread] = compression.process(this.#engine.stream, input.subarray(start, start + count), flush, room);
    output.set(bytes, offset);
    this.state.set([room - bytes.length, unread]);
  }

  /** The collector frees the codec. */
  close(): void {}
}

const methods: ThisType<Zlib> & Record<string, unknown> = {
  _transform(chunk: Buffer, _encoding: string, done: Done): void {
    feed(this, chunk, chunk.length, flushes.get(chunk) ?? this.engine.writeFlush, done);
  },
  _flush(done: Done): void {
    if (this.hasEnded) done();
    else feed(this, Buffer.alloc(0), 0, this.engine.endFlush, done);
  },
  _read(size: number): void {
    const { resumeWrite } = this;
    this.resumeWrite = undefined;
    if (resumeWrite) resumeWrite();
    else Transform.prototype._read.call(this, size);
  },
  _destroy(error: unknown, done: Done): void {
    this._handle = null;
    done(error);
  },
  /** Packages such as minizlib drive the codec through this. */
  _processChunk(chunk: Buffer, flush: number, done?: Done): Buffer | void {
    if (done) return feed(this, chunk, chunk.length, flush, done);
    const [output, unread, hasEnded] = compression.process(this.engine.stream, chunk, flush, Number.MAX_SAFE_INTEGER);
    this.bytesWritten += chunk.length - unread;
    const error = this.engine.truncation(flush, hasEnded);
    if (error) throw error;
    return Buffer.concat([output]);
  },
  flush(kind?: number | Done, last?: Done): void {
    const done = typeof kind === "function" ? kind : last;
    if (this.writableFinished) {
      if (done) process.nextTick(done);
    } else if (this.writableEnded) {
      if (done) this.once("end", done);
    } else {
      const marker = Buffer.alloc(0);
      flushes.set(marker, typeof kind === "number" ? kind : this.engine.fullFlush);
      this.write(marker, "", done);
    }
  },
  params(level: number, strategy: number, done?: Done): void {
    validate.integer(level, "level", -1, 9);
    validate.integer(strategy, "strategy", 0, 4);
    this.flush(2, () => {
      if (!this.destroyed) compression.setLevel(this.engine.stream, level);
      done?.();
    });
  },
  reset(): void {
    this.engine.stream = this.engine.restart();
    this.hasEnded = false;
  },
  close(done?: Done): void {
    if (done) finished(this, done);
    this.destroy();
  },
};
Object.setPrototypeOf(methods, Transform.prototype);
Object.defineProperty(methods, "_closed", {
  get(this: Zlib): boolean {
    return this._handle === null;
  },
});

const classes: Record<string, unknown> = {};
for (const format of engines.FORMATS) {
  // A function, because old code calls it without `new`, and inherits with `zlib.Inflate.call(this)`.
  const Stream = function (this: Zlib, options?: Record<string, unknown>): Zlib {
    if (!(this instanceof Stream)) return Reflect.construct(Stream, [options]);
    const engine = new engines.Engine(format, options ?? {});
    Transform.call(this, { autoDestroy: true, ...options, encoding: null, objectMode: false, writableObjectMode: false, flush: undefined });
    const handle = new Handle(engine);
    Object.assign(this, { _writeState: handle.state, _chunkSize: engine.chunkSize, _finishFlushFlag: engine.endFlush, _outBuffer: Buffer.alloc(engine.chunkSize), _outOffset: 0 });
    return Object.assign(this, { bytesWritten: 0, _handle: handle, engine, hasEnded: false, resumeWrite: undefined });
  };
  Object.setPrototypeOf(Stream.prototype, methods);
  classes[format] = Object.setPrototypeOf(Object.defineProperty(Stream, "name", { value: format }), Transform);
  classes[`create${format}`] = (options?: object): Zlib => Reflect.construct(Stream, [options]);
}

export = classes;
