// `node:internal/http/response`.

import errors = require("node:internal/errors");
import fields = require("node:internal/http/fields");
import flat = require("node:internal/http/flat");
import incoming = require("node:internal/http/incoming");
import native = require("node:native/http");
import outgoing = require("node:internal/http/outgoing");
import STATUS_CODES = require("node:internal/http/status_codes");
import validate = require("node:internal/validate");

type IncomingMessage = ReturnType<typeof incoming.create>;

const failure = (code: string, message: string): Error => errors.coded(new Error(message), code);

function onSocketClose(this: Untyped): void {
  this._httpMessage?._emitClose();
}

const { FlatMessage, OutgoingMessage } = outgoing;

class Methods extends FlatMessage {
  req: IncomingMessage;
  override statusCode = 200;
  statusMessage: string | undefined = undefined;
  _sent100 = false;
  _expect_continue = false;
  /** The connection that is told when the response has gone, unless a program made the response itself. */
  _connection: { afterResponse(response: Methods): void; settle(response: Methods): void } | null = null;

  constructor(request: IncomingMessage, options: Settings | undefined) {
    super(options);
    this.req = request;
    this._hasBody = request.method !== "HEAD";
    this.sendDate = true;
    if (request.httpVersionMajor !== 0 && request.httpVersionMinor !== 0) return;
    this.useChunkedEncodingByDefault = /\bchunked\b/i.test(request.headers?.te);
    this.shouldKeepAlive = false;
  }

  assignSocket(socket: Untyped): void {
    if (socket._httpMessage) throw failure("ERR_HTTP_SOCKET_ASSIGNED", "ServerResponse has an already assigned socket");
    socket._httpMessage = this;
    this.socket = socket.on("close", onSocketClose);
    this.emit("socket", socket);
    this._flush();
  }

  detachSocket(socket: Untyped): void {
    socket.removeListener("close", onSocketClose);
    socket._httpMessage = this.socket = null;
  }

  override _onFlushed(): void {
    const connection = this._connection;
    connection?.afterResponse(this);
    super._onFlushed();
    connection?.settle(this);
  }

  writeInformation(status: number, headers?: Untyped, callback?: AnyFunction): void {
    if (this._header) throw failure("ERR_HTTP_HEADERS_SENT", "Cannot write headers after they are sent to the client");
    if (validate.integer(status, "statusCode", 100, 199) === 101) throw errors.coded(new RangeError("Invalid status code: 101"), "ERR_HTTP_INVALID_STATUS_CODE");
    const flat: Untyped[] = Array.isArray(headers) ? (Array.isArray(headers[0]) ? headers.flat() : headers) : Object.entries(headers ?? {}).flat();
    let head = `HTTP/1.1 ${status} ${STATUS_CODES[status] ?? "unknown"}\r\n`;
    for (let index = 0; index < flat.length; index += 2) {
      const [name, value] = [flat[index], [flat[index + 1]].flat().join(", ")];
      fields.validateHeaderName(name);
      fields.validateHeaderValue(name, value);
      head += `${name}: ${value}\r\n`;
    }
    this._writeRaw(`${head}\r\n`, "latin1", callback);
  }

  writeContinue(callback?: AnyFunction): void {
    this._writeRaw("HTTP/1.1 100 Continue\r\n\r\n", "latin1", callback);
    this._sent100 = true;
  }

  writeProcessing(callback?: AnyFunction): void {
    this.writeInformation(102, undefined, callback);
  }

  writeEarlyHints(hints: Settings, callback?: AnyFunction): void {
    const { link, ...others } = validate.object(hints, "hints");
    if (link?.length > 0) this.writeInformation(103, { Link: link, ...others }, callback);
  }

  override _implicitHeader(): void {
    this.writeHead(this.statusCode);
  }

  writeHead(given: number, reason?: Untyped, headers?: Untyped): this {
    if (this._header) throw failure("ERR_HTTP_HEADERS_SENT", "Cannot write headers after they are sent to the client");
    const status = given | 0;
    if (status < 100 || status > 999) throw errors.coded(new RangeError(`Invalid status code: ${given}`), "ERR_HTTP_INVALID_STATUS_CODE");
    const usual = STATUS_CODES[status] ?? "unknown";
    const message = (this.statusMessage = typeof reason === "string" ? reason : this.statusMessage || usual);
    const text = `${message}`;
    if (text !== usual && !native.isFieldText(text)) throw errors.coded(new TypeError("Invalid character in statusMessage"), "ERR_INVALID_CHAR");
    this.statusCode = status;
    if (status === 204 || status === 304 || status < 200) this._hasBody = false;
    // The client may yet send the body that it was never asked for.
    if (this._expect_continue && !this._sent100) this.shouldKeepAlive = false;
    this._storeHeader(status === 200 && text === "OK" ? "HTTP/1.1 200 OK\r\n" : `HTTP/1.1 ${status} ${text}\r\n`, typeof reason === "string" ? headers : (headers ?? reason));
    return this;
  }
}

Methods.prototype.statusCode = 200;

const create = (request: IncomingMessage, options?: Settings): Methods => new Methods(request, options);
const ServerResponse = flat("ServerResponse", Methods, OutgoingMessage, create);

export = { ServerResponse, create };
