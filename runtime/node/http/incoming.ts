// `node:internal/http/incoming`: a server's request, or a client's response.

import flat = require("node:internal/http/flat");
import lifecycle = require("node:internal/stream/lifecycle");
import native = require("node:native/http");
import stream = require("node:stream");

const { ReadableState } = stream.Readable;
const { StreamEvents } = lifecycle;

function distinct(raw: string[]): Settings {
  const lists: Settings = Object.create(null);
  for (let index = 0; index < raw.length; index += 2) (lists[raw[index].toLowerCase()] ??= []).push(raw[index + 1]);
  return lists;
}

class Blank {}

class Methods extends (Blank as unknown as typeof stream.Readable) {
  override _events: Untyped = new StreamEvents();
  override _eventsCount = 0;
  override _readableState = new ReadableState();
  socket: Untyped;
  client: Untyped;
  declare req: Untyped;
  httpVersionMajor: number | null = null;
  httpVersionMinor: number | null = null;
  httpVersion: string | null = null;
  complete = false;
  aborted = false;
  upgrade: boolean | null = null;
  rawHeaders: string[] = [];
  rawTrailers: string[] = [];
  joinDuplicateHeaders: boolean | undefined = false;
  url = "";
  method: string | null = null;
  statusCode: number | null = null;
  statusMessage: string | null = null;
  _consuming = false;
  /** Whether the rest of the body is thrown away. */
  _dumped = false;
  _combined: Settings | null = null;
  /** What few programs ask for is made when they do. */
  _extras: Settings | null = null;

  constructor(socket: Untyped) {
    super();
    const state = this._readableState;
    this.socket = this.client = socket;
    state.highWaterMark = socket?._readableState?.highWaterMark ?? state.highWaterMark;
    // Nothing is read ahead until the program shows an interest.
    state.readingMore = true;
  }

  get headers(): Settings { return (this._combined ??= native.combine(this.rawHeaders, this.rawHeaders.length, this.joinDuplicateHeaders === true)); }
  set headers(value: Settings) { this._combined = value; }
  get headersDistinct(): Settings { return ((this._extras ??= {}).headersDistinct ??= distinct(this.rawHeaders)); }
  set headersDistinct(value: Settings) { (this._extras ??= {}).headersDistinct = value; }
  get trailersDistinct(): Settings { return this._extras?.trailersDistinct ?? distinct(this.rawTrailers); }
  set trailersDistinct(value: Settings) { (this._extras ??= {}).trailersDistinct = value; }
  get trailers(): Settings { return this._extras?.trailers ?? native.combine(this.rawTrailers, this.rawTrailers.length, this.joinDuplicateHeaders === true); }
  set trailers(value: Settings) { (this._extras ??= {}).trailers = value; }
  get connection(): Untyped { return this.socket; }
  set connection(value: Untyped) { this.socket = value; }

  /** Aborted if the connection closes before the exchange is over. */
  get signal(): AbortSignal {
    const rare = (this._extras ??= {});
    rare.controller ??= new (require("node:internal/events/target") as Untyped).AbortController();
    if (this.aborted) rare.controller.abort();
    return rare.controller.signal;
  }

  _abortSignal(): void {
    this._extras?.controller?.abort();
  }

  setTimeout(timeout: number, callback?: AnyFunction): this {
    if (callback) this.on("timeout", callback);
    this.socket.setTimeout(timeout);
    return this;
  }

  override _read(): void {
    if (!this._consuming) this._readableState.readingMore = false;
    this._consuming = true;
    const { socket } = this;
    if (socket?.readable && !socket._paused && socket.readableFlowing === false) socket.resume();
  }

  override _destroy(reason: unknown, callback: AnyFunction): void {
    const { socket } = this;
    if (!this.readableEnded || !this.complete) {
      this.aborted = true;
      this.emit("aborted");
      this._abortSignal();
    }
    // Old programs do not listen for errors on messages, and must not be ended by one.
    const done = (error: unknown): unknown => callback(this.listenerCount("error") > 0 ? error : null);
    if (!this.aborted || !socket || socket.destroyed) return process.nextTick(done, reason);
    socket.destroy(reason);
    const stopWatching = stream.finished(socket, (error: Untyped) => {
      stopWatching();
      process.nextTick(done, (error?.code !== "ERR_STREAM_PREMATURE_CLOSE" && error) || reason);
    });
  }

  _dump(): void {
    if (this._dumped) return;
    this._dumped = true;
    this.removeAllListeners("data");
    this.resume();
  }
}

const create = (socket?: Untyped): Methods => new Methods(socket);
const IncomingMessage = flat("IncomingMessage", Methods, stream.Readable, create);

export = { IncomingMessage, create };
