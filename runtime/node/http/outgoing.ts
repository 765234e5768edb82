// `node:internal/http/outgoing`: a server's response, or a client's request.
//
// Middleware replaces `writeHead`, `write` and `end`, and reads `_header` and its like, so these have Node's names.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import fields = require("node:internal/http/fields");
import flat = require("node:internal/http/flat");
import stream = require("node:stream");
import validate = require("node:internal/validate");

const { byteLength } = Buffer as Untyped;
const { nextTick } = process;

/** Which of the headers that the message would supply by itself have been given. */
const [CONNECTION, LENGTH, CODING, DATE, EXPECT, TRAILER] = [1, 2, 4, 8, 16, 32];

const failure = (code: string, message: string): Error => errors.coded(new Error(message), code);
const alreadySent = (verb: string): Error => failure("ERR_HTTP_HEADERS_SENT", `Cannot ${verb} headers after they are sent to the client`);

let dateSecond = 0;
let dateLine = "";

function currentDateLine(): string {
  const second = Math.floor(Date.now() / 1000);
  if (second !== dateSecond) dateLine = `Date: ${new Date(second * 1000).toUTCString()}\r\n`;
  dateSecond = second;
  return dateLine;
}

let keepAliveTimeout = -1;
let keepAliveLines = "";

function linesToKeepAlive(timeout: number, maxRequests: number): string {
  if (maxRequests > 0) return `Connection: keep-alive\r\nKeep-Alive: timeout=${Math.floor(timeout / 1000)}, max=${maxRequests}\r\n`;
  if (timeout !== keepAliveTimeout) keepAliveLines = `Connection: keep-alive\r\nKeep-Alive: timeout=${Math.floor(timeout / 1000)}\r\n`;
  keepAliveTimeout = timeout;
  return keepAliveLines;
}

/** What few messages have. */
class Rare {
  /** Writes that wait for a socket. */
  output: [data: string | Uint8Array, encoding: string | undefined, callback: AnyFunction | undefined][] = [];
  outputSize = 0;
  corked = 0;
  trailer = "";
  needsDrain = false;
  errored: unknown = null;
  bodyBytes = 0;
  highWaterMark = stream.getDefaultHighWaterMark(false);
  uniqueHeaders: Set<string> | undefined = undefined;
  rejectsBody = false;
}

/** The listeners of a message, with a place for each of its usual events. */
class MessageEvents {
  close = undefined;
  error = undefined;
  finish = undefined;
  drain = undefined;
}
Reflect.deleteProperty(Object.setPrototypeOf(MessageEvents.prototype, null), "constructor");

class Blank {}

class Methods extends (Blank as unknown as typeof stream.Stream) {
  override _events: Untyped = new MessageEvents();
  override _eventsCount = 0;
  socket: Untyped = null;
  writable = true;
  destroyed = false;
  finished = false;
  chunkedEncoding = false;
  shouldKeepAlive = true;
  useChunkedEncodingByDefault = true;
  sendDate = false;
  strictContentLength = false;
  maxRequestsOnConnectionReached = false;
  /** Whether the connection ends with this message. */
  _last = false;
  _defaultKeepAlive = true;
  _keepAliveTimeout = 0;
  _maxRequestsPerSocket = 0;
  _contentLength: number | null = null;
  _hasBody = true;
  _header: string | null = null;
  _headerSent = false;
  _closed = false;
  /** For each header, its lower-case name, its name and its value. */
  _fields: Untyped[] | null = null;
  _extras: Rare | null = null;
  _given = 0;
  _removed = 0;
  _isFlushed = false;
  declare statusCode: number;

  constructor(options: Settings | undefined) {
    super();
    if (options !== undefined) configure(this, options);
  }

  get _rare(): Rare { return (this._extras ??= new Rare()); }
  get connection(): Untyped { return this.socket; }
  set connection(socket: Untyped) { this.socket = socket; }
  get headersSent(): boolean { return Boolean(this._header); }
  get errored(): unknown { return this._extras?.errored ?? null; }
  get closed(): boolean { return this._closed; }
  get outputSize(): number { return this._extras?.outputSize ?? 0; }
  get writableEnded(): boolean { return this.finished; }
  get writableFinished(): boolean { return this._isFlushed || (this.finished && this.writableLength === 0 && this.socket?._link?.waiting === undefined && !this.socket?.destroyed); }
  get writableObjectMode(): boolean { return false; }
  get writableLength(): number { return this.outputSize + (this.socket?.writableLength ?? 0); }
  get writableHighWaterMark(): number { return this.socket?.writableHighWaterMark ?? this._rare.highWaterMark; }
  get writableCorked(): number { return this._extras?.corked ?? 0; }
  get writableNeedDrain(): boolean { return !this.destroyed && !this.finished && this._extras?.needsDrain === true; }

  setHeader(name: string, value: unknown): this {
    if (this._header) throw alreadySent("set");
    const key = fields.checkedKey(name);
    fields.validateHeaderValue(name, value);
    const list = (this._fields ??= []);
    const index = indexOf(list, key);
    if (index < 0) {
      list.push(key, name, value);
    } else {
      list[index + 1] = name;
      list[index + 2] = value;
    }
    return this;
  }

  setHeaders(headers: Untyped): this {
    if (this._header) throw alreadySent("set");
    if (typeof headers?.keys !== "function" || typeof headers.get !== "function") binding.throwWrongType("headers", "an instance of Headers or Map", headers);
    const cookies = [];
    for (const [name, value] of headers) {
      if (name === "set-cookie") cookies.push(value);
      else this.setHeader(name, value);
    }
    return cookies.length > 0 ? this.setHeader("set-cookie", cookies.flat()) : this;
  }

  appendHeader(name: string, value: unknown): this {
    if (this._header) throw alreadySent("append");
    const list = this._fields ?? [];
    const index = indexOf(list, fields.checkedKey(name));
    if (index < 0) return this.setHeader(name, value);
    fields.validateHeaderValue(name, value);
    list[index + 2] = [list[index + 2], value].flat();
    return this;
  }

  getHeader(name: string): Untyped {
    if (typeof name !== "string") validate.string(name, "name");
    const list = this._fields;
    const index = list === null ? -1 : indexOf(list, fields.keyOf(name));
    return index < 0 ? undefined : list?.[index + 2];
  }

  hasHeader(name: string): boolean {
    return Methods.prototype.getHeader.call(this, name) !== undefined;
  }

  getHeaderNames(): string[] {
    return this._fields?.filter((_, index) => index % 3 === 0) ?? [];
  }

  getRawHeaderNames(): string[] {
    return this._fields?.filter((_, index) => index % 3 === 1) ?? [];
  }

  getHeaders(): Settings {
    const [headers, list] = [Object.create(null), this._fields ?? []];
    for (let index = 0; index < list.length; index += 3) headers[list[index]] = list[index + 2];
    return headers;
  }

  removeHeader(name: string): void {
    const key = fields.keyOf(validate.string(name, "name"));
    if (this._header) throw alreadySent("remove");
    if (key === "date") this.sendDate = false;
    this._removed |= key === "connection" ? CONNECTION : key === "content-length" ? LENGTH : key === "transfer-encoding" ? CODING : 0;
    const index = indexOf(this._fields ?? [], key);
    if (index >= 0) this._fields?.splice(index, 3);
  }

  addTrailers(trailers: Untyped): void {
    const entries: [string, Untyped][] = Array.isArray(trailers) ? trailers : Object.entries(trailers);
    const lines = entries.flatMap(([name, value]) => {
      fields.validateHeaderName(name, "Trailer name");
      return [value].flat().map((each) => (fields.validateHeaderValue(name, each), `${name}: ${each}\r\n`));
    });
    this._rare.trailer = lines.join("");
  }

  _implicitHeader(): void {
    throw failure("ERR_METHOD_NOT_IMPLEMENTED", "The _implicitHeader() method is not implemented");
  }

  /** Makes the head, from `given` if no header has been set, and otherwise from both. */
  _storeHeader(firstLine: string, given?: Untyped): void {
    let head = firstLine;
    this._given = 0;
    if (given && this._fields !== null) merge(this, given);
    const list = this._fields;
    if (list !== null) {
      for (let index = 0; index < list.length; index += 3) head += render(this, list[index], list[index + 1], list[index + 2]);
    } else if (Array.isArray(given)) {
      for (const [name, value] of pairs(given)) head += checkAndRender(this, name, value);
    } else if (given) {
      for (const name of Object.keys(given)) head += checkAndRender(this, name, given[name]);
    }
    this._header = head + ownHeaders(this, this._given);
    this._headerSent = false;
    // The server waits for the head before it lets the body come.
    if ((this._given & EXPECT) !== 0) this._send("");
  }

  flushHeaders(): void {
    if (!this._header) this._implicitHeader();
    this._send("", "latin1");
  }

  /** Writes data that has been framed, after the head if that has yet to go. */
  _send(data: string | Uint8Array, encoding?: string, callback?: AnyFunction): boolean {
    if (this._headerSent || this._header === null) return this._writeRaw(data, encoding, callback);
    this._headerSent = true;
    if (typeof data === "string" && (!encoding || encoding === "utf8" || encoding === "latin1")) return this._writeRaw(this._header + data, encoding, callback);
    this._writeRaw(this._header, "latin1");
    return this._writeRaw(data, encoding, callback);
  }

  _writeRaw(data: string | Uint8Array, encoding?: string, callback?: AnyFunction): boolean {
    const { socket } = this;
    if (socket?.destroyed) return false;
    if (socket?._httpMessage === this && socket.writable) {
      this._flushOutput(socket);
      return socket.write(data, encoding, callback);
    }
    const rare = this._rare;
    rare.output.push([data, encoding, callback]);
    rare.outputSize += data.length;
    return rare.outputSize < rare.highWaterMark;
  }

  _flushOutput(socket: Untyped): void {
    const rare = this._extras;
    if (rare === null || rare.output.length === 0) return;
    socket.cork();
    for (const [data, encoding, callback] of rare.output.splice(0)) socket.write(data, encoding, callback);
    rare.outputSize = 0;
    socket.uncork();
  }

  /** Called when the message is given its socket. */
  _flush(): void {
    const { socket } = this;
    if (this._extras === null || !socket.writable) return;
    for (let count = this._extras.corked; count > 0; count--) socket.cork();
    this._flushOutput(socket);
    if (this.finished) this.emit("prefinish");
    else if (!socket.writableNeedDrain) this._drained();
  }

  _drained(): void {
    if (!this.writableNeedDrain) return;
    this._rare.needsDrain = false;
    this.emit("drain");
  }

  write(chunk: Untyped, encoding?: Untyped, callback?: Untyped): boolean {
    const hasRoom = typeof encoding === "function" ? writeBody(this, chunk, undefined, encoding) : writeBody(this, chunk, encoding, callback);
    if (!hasRoom) this._rare.needsDrain = true;
    return hasRoom;
  }

  end(chunk?: Untyped, encoding?: Untyped, callback?: Untyped): this {
    if (typeof chunk === "function") return Methods.prototype.end.call(this, null, null, chunk) as this;
    if (typeof encoding === "function") return Methods.prototype.end.call(this, chunk, null, encoding) as this;
    if (this.finished) {
      if (chunk) refuse(this, failure("ERR_STREAM_WRITE_AFTER_END", "write after end"), callback);
      else if (typeof callback === "function" && !this.writableFinished) this.on("finish", callback);
      else if (typeof callback === "function") callback(failure("ERR_STREAM_ALREADY_FINISHED", "Cannot call end after a stream was finished"));
      return this;
    }
    if (chunk && typeof chunk !== "string") checkChunk(chunk);
    if (!this._header) {
      this._contentLength = !chunk ? 0 : typeof chunk === "string" ? byteLength(chunk, encoding) : chunk.byteLength;
      this._implicitHeader();
    }
    if (typeof callback === "function") this.once("finish", callback);
    if (!endAtOnce(this, chunk || "", encoding)) endThroughStream(this, chunk, encoding);
    return this;
  }

  /** All has been handed to the system. */
  _onFlushed(): void {
    this._isFlushed = true;
    this.emit("finish");
  }

  cork(): void {
    this._rare.corked++;
    this.socket?.cork();
  }

  uncork(): void {
    if (this.writableCorked === 0) return;
    this._rare.corked--;
    this.socket?.uncork();
  }

  setTimeout(timeout: number, callback?: AnyFunction): this {
    if (callback) this.on("timeout", callback);
    if (this.socket) this.socket.setTimeout(timeout);
    else this.once("socket", (socket) => socket.setTimeout(timeout));
    return this;
  }

  destroy(error?: unknown): this {
    if (this.destroyed) return this;
    this.destroyed = true;
    this._rare.errored = error ?? null;
    if (this.socket) this.socket.destroy(error);
    else this.once("socket", (socket) => socket.destroy(error));
    return this;
  }

  _emitClose(): void {
    if (this._closed) return;
    this.destroyed = this._closed = true;
    this.emit("close");
  }

  override pipe(): void {
    this.emit("error", failure("ERR_STREAM_CANNOT_PIPE", "Cannot pipe, not readable"));
  }

  [Symbol.for("nodejs.rejection")](error: unknown): void {
    this.destroy(error);
  }
}

function indexOf(list: Untyped[], key: string): number {
  for (let index = 0; index < list.length; index += 3) if (list[index] === key) return index;
  return -1;
}

/** From a list of pairs, or of names and values in turn. */
function pairs(given: Untyped[]): [string, unknown][] {
  if (Array.isArray(given[0])) return given;
  if (given.length % 2 !== 0) validate.invalid("headers", given);
  return Array.from({ length: given.length / 2 }, (_, index) => [given[2 * index], given[2 * index + 1]]);
}

function merge(message: Methods, given: Untyped): void {
  if (!Array.isArray(given)) {
    for (const name of Object.keys(given)) if (name) message.setHeader(name, given[name]);
    return;
  }
  const entries = pairs(given).filter(([name]) => name);
  for (const [name] of entries) message.removeHeader(name);
  for (const [name, value] of entries) message.appendHeader(name, value);
}

function checkAndRender(message: Methods, name: string, value: unknown): string {
  const key = fields.checkedKey(name);
  if (typeof value !== "object") fields.validateHeaderValue(name, value);
  return render(message, key, name, value);
}

function render(message: Methods, key: string, name: string, value: Untyped): string {
  if (Array.isArray(value)) {
    const isJoined = (key === "cookie" && value.length > 1) || message._extras?.uniqueHeaders?.has(key);
    return (isJoined ? [value.join("; ")] : value).map((each) => checkAndRender(message, name, each === undefined ? each : `${each}`)).join("");
  }
  // An object may show another text now than when it was checked.
  if (typeof value === "object" || typeof value === "function") return checkAndRender(message, name, `${value}`);
  if (key === "content-length") {
    message._given |= LENGTH;
    message._contentLength = Number(value);
  } else if (key === "date") {
    message._given |= DATE;
  } else if (key === "connection") {
    message._given |= CONNECTION;
    if (/\bclose\b/i.test(value)) message._last = true;
    else message.shouldKeepAlive = true;
  } else if (key === "transfer-encoding") {
    message._given |= CODING;
    if (/\bchunked\b/i.test(value)) message.chunkedEncoding = true;
  } else if (key === "expect" || key === "trailer") {
    message._given |= key === "expect" ? EXPECT : TRAILER;
  } else if (key === "keep-alive") {
    message._defaultKeepAlive = false;
  }
  return name + ": " + value + "\r\n";
}

/** The headers that the program has left to us, and the end of the head. */
function ownHeaders(message: Methods, given: number): string {
  const removed = message._removed & ~given;
  let lines = message.sendDate && (given & DATE) === 0 ? currentDateLine() : "";
  // Some proxies would wait for the last chunk of such a response, and others would take it for the next response.
  if (message.chunkedEncoding && (message.statusCode === 204 || message.statusCode === 304)) message.chunkedEncoding = message.shouldKeepAlive = false;

  if ((removed & CONNECTION) !== 0) {
    message._last = !message.shouldKeepAlive;
  } else if ((given & CONNECTION) === 0) {
    const persists = message.shouldKeepAlive && ((given & LENGTH) !== 0 || message.useChunkedEncodingByDefault || Boolean((message as Untyped).agent));
    message._last ||= !persists;
    if (!persists || message.maxRequestsOnConnectionReached) lines += "Connection: close\r\n";
    else if (message._keepAliveTimeout && message._defaultKeepAlive) lines += linesToKeepAlive(message._keepAliveTimeout, message._maxRequestsPerSocket);
    else lines += "Connection: keep-alive\r\n";
  }

  if ((given & (LENGTH | CODING)) === 0) {
    if (!message._hasBody) {
      message.chunkedEncoding = false;
    } else if (!message.useChunkedEncodingByDefault) {
      message._last = true;
    } else if (typeof message._contentLength === "number" && (given & TRAILER) === 0 && (removed & LENGTH) === 0) {
      lines += "Content-Length: " + message._contentLength + "\r\n";
    } else if ((removed & CODING) === 0) {
      lines += "Transfer-Encoding: chunked\r\n";
      message.chunkedEncoding = true;
    } else {
      message._last = true;
    }
  }
  if (!message.chunkedEncoding && (given & TRAILER) !== 0) throw failure("ERR_HTTP_TRAILER_INVALID", "Trailers are invalid with this transfer encoding");
  return lines + "\r\n";
}

function checkChunk(chunk: unknown): void {
  if (chunk === null) throw errors.coded(new TypeError("May not write null values to stream"), "ERR_STREAM_NULL_VALUES");
  if (typeof chunk !== "string" && !(chunk instanceof Uint8Array)) binding.throwWrongType("chunk", "of type string or an instance of Buffer or Uint8Array", chunk);
}

function refuse(message: Methods, error: Error, callback: unknown): void {
  const isReported = !message.destroyed;
  process.nextTick(() => {
    if (typeof callback === "function") callback(error);
    if (isReported && !message._closed) message.emit("error", error);
  });
}

function checkLength(message: Methods, added: number, isEnd: boolean): void {
  const [total, promised] = [message._rare.bodyBytes + added, message._contentLength];
  if (promised !== null && message._hasBody && !message.chunkedEncoding && (isEnd ? total !== promised : total > promised)) {
    throw failure("ERR_HTTP_CONTENT_LENGTH_MISMATCH", `Response body's content-length of ${total} byte(s) does not match the content-length of ${promised} byte(s) set in header`);
  }
  message._rare.bodyBytes = total;
}

const uncork = (socket: Untyped): void => socket.uncork();

function writeBody(message: Methods, chunk: Untyped, encoding: string | undefined, done: unknown): boolean {
  const callback = typeof done === "function" ? (done as AnyFunction) : undefined;
  checkChunk(chunk);
  if (message.finished || message.destroyed) {
    refuse(message, message.finished ? failure("ERR_STREAM_WRITE_AFTER_END", "write after end") : failure("ERR_STREAM_DESTROYED", "Cannot call write after a stream was destroyed"), callback);
    return false;
  }
  if (!message._header) message._implicitHeader();
  if (message.strictContentLength) checkLength(message, byteLength(chunk, encoding), false);
  if (!message._hasBody) {
    if (message._extras?.rejectsBody) throw failure("ERR_HTTP_BODY_NOT_ALLOWED", "Adding content for this request method or response status is not allowed.");
    if (callback) process.nextTick(callback);
    return true;
  }
  // The writes of one tick go out together.
  const { socket } = message;
  if (socket && !socket.writableCorked && socket.cork) {
    socket.cork();
    process.nextTick(uncork, socket);
  }
  if (!message.chunkedEncoding || chunk.length === 0) return message._send(chunk, encoding, callback);
  message._send(`${byteLength(chunk, encoding).toString(16)}\r\n`, "latin1");
  message._send(chunk, encoding);
  return message._send("\r\n", "latin1", callback);
}

function afterLastWrite(message: Methods, error: unknown): void {
  if (error) message.socket?.destroy(error);
  else if (!message.socket?._hadError) message._onFlushed();
}

/** The usual case: what is left goes to the system in one call, past the socket's stream. Says whether it could. */
function endAtOnce(message: Methods, body: string | Uint8Array, encoding: string | undefined): boolean {
  const { socket } = message;
  const link = socket?._link;
  if (link === undefined || message._extras !== null || (encoding && encoding !== "utf8") || message.strictContentLength || message.destroyed) return false;
  if (socket._httpMessage !== message || !link.isIdle()) return false;
  const head = message._headerSent ? "" : (message._header as string);
  let pieces: Pieces;
  if (!message._hasBody) pieces = [head, true];
  else if (!message.chunkedEncoding) pieces = [head, typeof body !== "string" || body === "", body, false];
  else if (body.length === 0) pieces = [head, true, "0\r\n\r\n", true];
  else pieces = [head, true, byteLength(body).toString(16), true, "\r\n", true, body, false, "\r\n0\r\n\r\n", true];
  message._headerSent = message.finished = true;
  if (link.write(socket._handle, pieces, (error: unknown) => afterLastWrite(message, error))) nextTick(afterLastWrite, message, null);
  if (message._eventsCount > 0) message.emit("prefinish");
  return true;
}

function endThroughStream(message: Methods, chunk: Untyped, encoding: string | undefined): void {
  const { socket } = message;
  socket?.cork?.();
  if (chunk) writeBody(message, chunk, encoding, undefined);
  if (message.strictContentLength) checkLength(message, 0, true);
  const tail = message._hasBody && message.chunkedEncoding ? `0\r\n${message._extras?.trailer ?? ""}\r\n` : "";
  message._send(tail, "latin1", (error) => error || afterLastWrite(message, null));
  if (message._extras !== null) message._extras.corked = 0;
  while (socket?.writableCorked > 0) socket.uncork();
  message.finished = true;
  if (socket?._httpMessage === message && message.outputSize === 0) message.emit("prefinish");
}

function configure(message: Methods, options: Settings): void {
  if (options.highWaterMark !== undefined) message._rare.highWaterMark = options.highWaterMark;
  if (options.rejectNonStandardBodyWrites) message._rare.rejectsBody = true;
  if (Array.isArray(options.uniqueHeaders)) message._rare.uniqueHeaders = new Set(options.uniqueHeaders.map(fields.keyOf));
}

const OutgoingMessage = flat("OutgoingMessage", Methods, stream.Stream, (options?: Settings): Methods => new Methods(options));

export = { FlatMessage: Methods, OutgoingMessage };
