// `node:internal/net/socket`.

import addresses = require("node:internal/net/address");
import callable = require("node:internal/events/callable");
import channels = require("node:internal/net/channel");
import errors = require("node:internal/errors");
import native = require("node:native/net");
import stream = require("node:stream");
import validate = require("node:internal/validate");

const { EVENT } = channels;
const MAX_DELAY = 2 ** 31 - 1;
// Tests replace the globals with fakes.
const [startTimer, stopTimer] = [setTimeout, clearTimeout];

class NativeTransport implements Transport {
  channel: number;

  constructor(channel: number) {
    this.channel = channel;
  }

  get fd(): number { return native.descriptor(this.channel); }
  read(wanted: boolean): void { native.read(this.channel, wanted); }
  write(pieces: Pieces): number { return native.write(this.channel, pieces); }
  ref(): void { native.ref(this.channel, true); }
  unref(): void { native.ref(this.channel, false); }
  address(ofPeer: boolean): Endpoint | undefined { return native.address(this.channel, ofPeer); }
  configure(option: string, value: number): void { native.configure(this.channel, option, value); }

  shutdown(callback: AnyFunction): void {
    // A peer that has gone needs no telling.
    native.shutdown(this.channel);
    native.afterClose(callback);
  }

  close(callback: () => unknown): void {
    native.close(this.channel);
    this.channel = -1;
    native.afterClose(callback);
  }
}

/** All of a socket that programs do not see, but that the modules built on sockets do. */
class Link {
  socket: Methods;
  /** Takes incoming bytes, in place of the stream's buffer. */
  consumer: ((chunk: Buffer) => void) | undefined = undefined;
  /** Called when the transport has written all that it was given. */
  waiting: AnyFunction[] | undefined = undefined;
  /** Options to set as soon as there is a transport. */
  settings: Settings | undefined = undefined;
  isReferenced = true;
  isReading = false;
  /** Whether the peer's end has come, and ended our side too. */
  wasEndedByPeer = false;
  bytesRead = 0;
  bytesWritten = 0;
  peer: Endpoint | undefined = undefined;
  local: Endpoint | undefined = undefined;
  timeout: number | undefined = undefined;
  /** The timer is not moved at each activity. It finds out when it fires whether it is early. */
  lastActive = 0;
  timer: Timer | undefined = undefined;
  timerDue = 0;

  constructor(socket: Methods) {
    this.socket = socket;
  }

  attach(transport: Transport): void {
    this.socket._handle = transport;
    this.isReading = false;
    for (const option in this.settings) transport.configure(option, this.settings[option]);
    if (!this.isReferenced) transport.unref();
  }

  attachChannel(channel: number): void {
    native.listen(channel, (event, value) => this.report(event, value));
    this.attach(new NativeTransport(channel));
  }

  configure(option: string, value: number): void {
    const settings = (this.settings ??= {});
    if (settings[option] !== value) this.socket._handle?.configure(option, value);
    settings[option] = value;
  }

  setReading(wanted: boolean): void {
    const { _handle: transport, connecting } = this.socket;
    if (transport === null || connecting || this.isReading === wanted) return;
    this.isReading = wanted;
    transport.read(wanted);
  }

  /** Says whether it could be done: bytes that the stream already holds must go the usual way. */
  consume(consumer: (chunk: Buffer) => void): boolean {
    const state = this.socket._readableState;
    if (state.length > 0 || state.decoder !== null) return false;
    this.consumer = consumer;
    if (state.flowing === false) this.socket.resume();
    this.setReading(!state.ended);
    return true;
  }

  report(event: number, value: Untyped): void {
    const { socket } = this;
    if (event === EVENT.data) {
      this.touch();
      this.bytesRead += value.length;
      if (this.consumer !== undefined) this.consumer(value);
      else if (!socket.push(value)) this.setReading(false);
    } else if (event === EVENT.end) {
      socket.push(null);
      socket.read(0);
    } else if (event === EVENT.failure) {
      socket.destroy(typeof value === "number" ? channels.failure(value, "read") : value);
    } else if (event === EVENT.written) {
      this.touch();
      this.release(value < 0 ? channels.failure(value, "write") : null);
    }
  }

  release(error: unknown): void {
    const callbacks = this.waiting ?? [];
    this.waiting = undefined;
    for (const callback of callbacks) callback(error);
  }

  /** Says whether all has been written. If not, it will call back, perhaps with an error. */
  write(transport: Transport, pieces: Pieces, callback: AnyFunction): boolean {
    const outcome = transport.write(pieces);
    this.touch();
    if (outcome < 0) process.nextTick(callback, channels.failure(outcome, "write"));
    else this.bytesWritten += Math.floor(outcome / 2);
    if (outcome > 0 && outcome % 2 === 1) (this.waiting ??= []).push(callback);
    return outcome >= 0 && outcome % 2 === 0;
  }

  /** Whether a write may skip the stream, which nobody could tell. */
  isIdle(): boolean {
    const { socket } = this;
    const state = socket._writableState;
    return state.length === 0 && state.corked === 0 && !state.ending && !socket.connecting && socket._handle !== null && socket.write === ownWrite;
  }

  setTimeout(timeout: number): void {
    this.timeout = timeout;
    if (timeout !== 0) this.touch();
  }

  touch(): void {
    const { timeout } = this;
    if (timeout === undefined || timeout === 0) return;
    this.lastActive = native.now();
    if (this.timer === undefined || this.timerDue > this.lastActive + timeout) this.#arm(this.lastActive, timeout);
  }

  #arm(now: number, delay: number): void {
    this.stopTimer();
    this.timerDue = now + delay;
    this.timer = startTimer(() => this.#expire(), Math.min(Math.ceil(delay), MAX_DELAY)).unref();
  }

  #expire(): void {
    const { timeout } = this;
    const now = native.now();
    this.timer = undefined;
    if (!timeout) return;
    if (now < this.lastActive + timeout) this.#arm(now, this.lastActive + timeout - now);
    else this.socket._onTimeout();
  }

  stopTimer(): void {
    if (this.timer !== undefined) stopTimer(this.timer);
    this.timer = undefined;
  }

  connected(): void {
    const { socket } = this;
    socket.connecting = false;
    // The system forgets the peer once both sides have ended, which may be before the last data is read.
    socket._getpeername();
    this.touch();
    socket.emit("connect");
    socket.emit("ready");
    if (!socket.isPaused() || socket._readableState.reading) this.setReading(true);
  }
}

function addPiece(pieces: Pieces, chunk: string | Buffer, encoding: string): Pieces {
  const isDirect = typeof chunk !== "string" || encoding === "utf8" || encoding === "latin1";
  pieces.push(isDirect ? chunk : Buffer.from(chunk, encoding), encoding === "latin1");
  return pieces;
}

class Methods extends stream.Duplex {
  declare _link: Link;
  declare _handle: Transport | null;
  declare _host: string | null;
  declare _hadError: boolean;
  declare _httpMessage: Untyped;
  declare _server: Untyped;
  declare server: Untyped;
  declare parser: Untyped;
  declare connecting: boolean;
  declare autoSelectFamilyAttemptedAddresses?: string[];

  connect(...operands: Untyped[]): this {
    const [options, callback] = addresses.normalize(operands);
    if (options.port === undefined && (options.path ?? null) === null) {
      throw errors.coded(new TypeError('The "options" or "port" or "path" argument must be specified'), "ERR_MISSING_ARGS");
    }
    if (callback !== null) this.once("connect", callback);
    if (this.destroyed) this._undestroy();
    Object.assign(this._link, { peer: undefined, local: undefined, wasEndedByPeer: false, bytesRead: 0, bytesWritten: 0 });
    this.connecting = true;
    this._link.touch();
    (require("node:internal/net/connect") as Untyped).connect(this, options);
    return this;
  }

  override _read(): void {
    if (this._link.consumer === undefined || !this.isPaused()) this._link.setReading(true);
  }

  override pause(): this {
    if (this._link.consumer !== undefined) this._link.setReading(false);
    return super.pause();
  }

  override resume(): this {
    if (!this._readableState.ended && this._readableState.length < this.readableHighWaterMark) this._link.setReading(true);
    return super.resume();
  }

  override write(chunk: Untyped, encoding?: Untyped, callback?: Untyped): boolean {
    if (!this._link.wasEndedByPeer || !this.writableEnded) return super.write(chunk, encoding, callback);
    const error = errors.coded(new Error("This socket has been ended by the other party"), "EPIPE");
    const done = typeof encoding === "function" ? encoding : callback;
    if (typeof done === "function") process.nextTick(done, error);
    this.destroy(error);
    return false;
  }

  override _write(chunk: Buffer, encoding: string, callback: AnyFunction): void {
    send(this, addPiece([], chunk, encoding), callback);
  }

  override _writev(writes: { chunk: Buffer; encoding: string }[], callback: AnyFunction): void {
    const pieces: Pieces = [];
    for (const { chunk, encoding } of writes) addPiece(pieces, chunk, encoding);
    send(this, pieces, callback);
  }

  override _final(callback: AnyFunction): void {
    const { waiting } = this._link;
    if (this.connecting) this.once("connect", () => this._final(callback));
    else if (waiting !== undefined) waiting.push(() => this._final(callback));
    else if (this._handle === null) callback();
    else this._handle.shutdown(() => callback());
  }

  override _destroy(error: unknown, callback: AnyFunction): void {
    const { _handle: transport, _server: server, _link: link } = this;
    const emitClose = (): unknown => this.emit("close", Boolean(error));
    this.connecting = false;
    this._handle = this._server = null;
    link.stopTimer();
    if (link.waiting !== undefined) process.nextTick(() => link.release(error ?? errors.coded(new Error("write ECANCELED"), "ECANCELED")));
    transport?.close(emitClose);
    callback(error);
    if (transport === null) native.afterClose(emitClose);
    if (!server) return;
    server._connections--;
    server._emitCloseIfDrained();
  }

  destroySoon(): void {
    if (this.writable) this.end();
    if (this.writableFinished) this.destroy();
    else this.once("finish", () => this.destroy());
  }

  resetAndDestroy(): this {
    if (this.connecting) return this.once("connect", () => this.resetAndDestroy());
    this._handle?.configure("reset", 1);
    return this.destroy(this._handle === null ? closedError() : undefined);
  }

  setTimeout(timeout: number, callback?: AnyFunction): this {
    if (this.destroyed) return this;
    if (!(validate.number(timeout, "msecs") >= 0 && timeout < Infinity)) validate.outOfRange("msecs", "a non-negative finite number", timeout);
    this._link.setTimeout(timeout);
    if (callback === undefined) return this;
    return this[timeout === 0 ? "removeListener" : "once"]("timeout", validate.func(callback, "callback"));
  }

  _onTimeout(): void {
    this.emit("timeout");
  }

  _unrefTimer(): void {
    this._link.touch();
  }

  setNoDelay(enable: unknown = true): this {
    this._link.configure("noDelay", enable ? 1 : 0);
    return this;
  }

  setKeepAlive(enable?: unknown, delay = 0): this {
    this._link.configure("keepAlive", enable ? 1 : 0);
    if (enable && delay >= 1000) this._link.configure("keepAliveDelay", Math.floor(delay / 1000));
    return this;
  }

  ref(): this {
    this._link.isReferenced = true;
    this._handle?.ref();
    return this;
  }

  unref(): this {
    this._link.isReferenced = false;
    this._handle?.unref();
    return this;
  }

  address(): Partial<Endpoint> {
    return (this._link.local ??= this._handle?.address(false)) ?? {};
  }

  _getpeername(): Partial<Endpoint> {
    return (this._link.peer ??= this.connecting ? undefined : this._handle?.address(true)) ?? {};
  }

  get readyState(): string {
    if (this.connecting) return "opening";
    return this.readable ? (this.writable ? "open" : "readOnly") : this.writable ? "writeOnly" : "closed";
  }

  get bytesWritten(): number {
    const waiting = this._writableState.getBuffer().map(({ chunk, encoding }) => (Buffer as Untyped).byteLength(chunk, encoding));
    return waiting.reduce((sum, size) => sum + size, this._link.bytesWritten + (this.connecting ? this._writableState.writelen : 0));
  }

  get timeout(): number | undefined { return this._link.timeout; }
  set timeout(timeout: number | undefined) { this._link.timeout = timeout; }
  get pending(): boolean { return this._handle === null || this.connecting; }
  get bufferSize(): number | undefined { return this._handle === null ? undefined : this.writableLength; }
  get bytesRead(): number { return this._link.bytesRead; }
  get remoteAddress(): string | undefined { return this._getpeername().address; }
  get remoteFamily(): string | undefined { return this._getpeername().family; }
  get remotePort(): number | undefined { return this._getpeername().port; }
  get localAddress(): string | undefined { return this.address().address; }
  get localFamily(): string | undefined { return this.address().family; }
  get localPort(): number | undefined { return this.address().port; }
}

const ownWrite = Methods.prototype.write;
const closedError = (): Error => errors.coded(new Error("Socket is closed"), "ERR_SOCKET_CLOSED");

function send(socket: Methods, pieces: Pieces, callback: AnyFunction): void {
  if (socket.connecting) {
    const onClose = (): unknown => callback(errors.coded(new Error("Socket closed before the connection was established"), "ERR_SOCKET_CLOSED_BEFORE_CONNECTION"));
    socket.once("close", onClose).once("connect", () => send(socket.off("close", onClose), pieces, callback));
  } else if (socket._handle === null) {
    callback(closedError());
  } else if (socket._link.write(socket._handle, pieces, callback)) {
    callback();
  }
}

function onEnd(this: Methods): void {
  this._link.wasEndedByPeer = !this.allowHalfOpen;
}

/** The option `onread` has bytes copied to the program's own buffer. */
function readInto(socket: Methods, { buffer, callback }: Settings): void {
  socket._link.consumer = (chunk) => {
    for (let rest = chunk; rest.length > 0; ) {
      const target: Uint8Array = typeof buffer === "function" ? buffer() : buffer;
      const count = Math.min(rest.length, target.length);
      target.set(rest.subarray(0, count));
      rest = rest.subarray(count);
      if (callback.call(socket, count, target) === false) socket.pause();
    }
  };
}

const Socket = callable(Methods, function Socket(this: Methods, given?: Settings): unknown {
  if (!(this instanceof Socket)) return new (Socket as Untyped)(given);
  const options: Settings = typeof given === "number" ? { fd: given } : (given ?? {});
  const { highWaterMark, readableHighWaterMark, writableHighWaterMark, readable, writable, signal, fd } = options;
  this.connecting = this._hadError = false;
  this._host = this._handle = this._httpMessage = this._server = this.server = this.parser = null;
  Object.defineProperty(this, "_link", { value: new Link(this) });
  stream.Duplex.call(this, {
    highWaterMark, readableHighWaterMark, writableHighWaterMark, readable, writable, signal,
    allowHalfOpen: Boolean(options.allowHalfOpen), emitClose: false, decodeStrings: false,
  });
  this.on("end", onEnd);
  if (options.noDelay) this.setNoDelay();
  if (options.keepAlive) this.setKeepAlive(true, options.keepAliveInitialDelay);
  if (options.onread) readInto(this, options.onread);
  const channel = fd === undefined ? options.channel : native.open(validate.integer(fd, "fd", 0), "connection");
  if (channel === undefined) return undefined;
  if (channel < 0) throw channels.failure(channel, "open");
  this._link.attachChannel(channel);
  if (options.pauseOnCreate) this.readableFlowing = false;
  else if (readable !== false) this.read(0);
  return undefined;
});
type Socket = Methods;

export = Socket;
