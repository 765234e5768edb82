// `node:internal/stream/duplex`: streams with both sides.

import callable = require("node:internal/events/callable");
import lifecycle = require("node:internal/stream/lifecycle");
import Readable = require("node:internal/stream/readable");
import status = require("node:internal/stream/status");
import Stream = require("node:internal/stream/base");
import Writable = require("node:internal/stream/writable");

type WritableSide = Omit<Writable, keyof Readable | "_write" | "_writev" | "_final" | "write" | "end">;

/** What the loop below copies from `Writable`. */
interface BothSides extends Readable, WritableSide {
  _write(chunk: Untyped, encoding: string, callback: AnyFunction): void;
  _writev?(writes: { chunk: Untyped; encoding: string }[], callback: AnyFunction): void;
  _final?(callback: AnyFunction): void;
  write(chunk: Untyped, encoding?: Untyped, callback?: Untyped): boolean;
  end(chunk?: Untyped, encoding?: Untyped, callback?: Untyped): this;
}

class Methods extends (Readable as unknown as new (options?: Settings) => BothSides) {
  declare allowHalfOpen: boolean;

  override get destroyed(): boolean {
    return Boolean(this._readableState?.destroyed && this._writableState?.destroyed);
  }

  override set destroyed(value: boolean) {
    if (this._readableState && this._writableState) this._readableState.destroyed = this._writableState.destroyed = value;
  }
}

for (const [name, descriptor] of Object.entries(Object.getOwnPropertyDescriptors(Writable.prototype))) {
  if (name === "destroy" || !(name in Methods.prototype)) Object.defineProperty(Methods.prototype, name, descriptor);
}

const Duplex = callable(Methods, function Duplex(this: Methods, options?: Settings): unknown {
  if (!(this instanceof Duplex)) return new (Duplex as Untyped)(options);
  const writable = this as unknown as Writable;
  Readable.ReadableState.addSide(this, options, true);
  Writable.WritableState.addSide(writable, options, true);
  this.allowHalfOpen = options?.allowHalfOpen !== false;
  if (options?.readable === false) Object.assign(this._readableState, { readable: false, ended: true, endEmitted: true });
  if (options?.writable === false) Object.assign(this._writableState, { writable: false, ending: true, ended: true, finished: true });
  Stream.call(this, options);
  if (options?.signal) status.addAbortSignal(options.signal, this);
  if (typeof this._construct !== "function") return undefined;
  return lifecycle.construct(this, () => {
    Readable.ReadableState.afterConstruction(this);
    Writable.WritableState.afterConstruction(writable);
  });
});
type Duplex = Methods;

export = Duplex;
