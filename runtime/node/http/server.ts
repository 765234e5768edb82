// `node:internal/http/server`: what a server does with each connection, over TCP or TLS alike.

import callable = require("node:internal/events/callable");
import diagnostics = require("node:diagnostics_channel");
import errors = require("node:internal/errors");
import incoming = require("node:internal/http/incoming");
import native = require("node:native/http");
import net = require("node:native/net");
import NetServer = require("node:internal/net/server");
import Parser = require("node:internal/http/parser");
import responses = require("node:internal/http/response");
import STATUS_CODES = require("node:internal/http/status_codes");
import validate = require("node:internal/validate");

type ServerResponse = ReturnType<typeof responses.create>;
type IncomingMessage = ReturnType<typeof incoming.create>;

const { FLAG } = Parser;
const { methods } = native;
const FAULT_STATUSES: Settings = { HPE_HEADER_OVERFLOW: 431, HPE_CHUNK_EXTENSIONS_OVERFLOW: 413, ERR_HTTP_REQUEST_TIMEOUT: 408 };
/** A client that sends requests without reading the responses is no longer read from, once this many wait. */
const MAX_PIPELINED = 64;

const requestStarts = diagnostics.channel("http.server.request.start");
const responseFinishes = diagnostics.channel("http.server.response.finish");

/** What a server keeps out of sight. */
interface Private {
  /** The program's own classes for messages. */
  Request: (new (socket: unknown) => IncomingMessage) | undefined;
  Response: typeof responses.ServerResponse | undefined;
  responseOptions: Settings | undefined;
  connections: Set<Connection>;
  checker: Timer | undefined;
}
const PRIVATE: unique symbol = Symbol("private");

function ignore(): void {}

class Connection extends Parser {
  server: Methods;
  hidden: Private;
  /** The response that has the socket, and those of pipelined requests that wait for it. */
  response: ServerResponse | null = null;
  queued: ServerResponse[] = [];
  requestCount = 0;
  /** When the request that is being read began, or zero. */
  startedAt = net.now();
  /** Whether the socket's timeout is that for the wait between requests. */
  isKeptAlive = false;
  #listeners: [string, AnyFunction][] = [
    ["error", (error) => this.onFault(error)],
    ["end", () => this.#onEnd()],
    ["close", () => this.#onClose()],
    ["drain", () => this.response?._drained()],
    ["timeout", () => this.#onTimeout()],
  ];

  constructor(server: Methods, socket: Untyped) {
    super(socket, true, server as Settings);
    this.server = socket.server = server;
    this.hidden = server[PRIVATE];
    this.hidden.connections.add(this);
    if (server.timeout) socket.setTimeout?.(server.timeout);
    for (const [name, listener] of this.#listeners) socket.on(name, listener);
    this.start();
  }

  override feed(chunk: Buffer): void {
    super.feed(chunk);
    if (this.isAtRest || this.startedAt !== 0) return;
    // Blank lines between requests begin nothing.
    this.isAtRest = native.isBetweenMessages(this.state) && this.incoming === null;
    if (!this.isAtRest) this.startedAt = net.now();
  }

  override onHead(raw: string[], url: string, method: number, flags: number, chunk: Buffer, rest: number): void {
    const { server, socket, hidden } = this;
    const request = hidden.Request === undefined ? incoming.create(socket) : new hidden.Request(socket);
    this.begin(request, raw, flags);
    request.url = url;
    request.method = methods[method];
    if (this.isKeptAlive) this.limitSilence(server.timeout || 0);
    this.isKeptAlive = false;
    request.upgrade = (flags & FLAG.upgrade) !== 0 && (request.method === "CONNECT" || Boolean(server.shouldUpgradeCallback(request)));
    if (request.upgrade) return this.#handOver(request, chunk.subarray(rest));

    const response = hidden.Response === undefined ? responses.create(request, hidden.responseOptions) : new hidden.Response(request, hidden.responseOptions);
    response._connection = this;
    response._keepAliveTimeout = server.keepAliveTimeout;
    response._maxRequestsPerSocket = server.maxRequestsPerSocket;
    response.shouldKeepAlive = (flags & FLAG.keepAlive) !== 0;
    if (requestStarts._isHeard) requestStarts.publish({ request, response, socket, server });
    if (this.response === null) this.assign(response);
    else if (this.queued.push(response) >= MAX_PIPELINED) Object.assign(socket, { _paused: true }).pause();
    try {
      if ((flags & (FLAG.hasHost | FLAG.hasExpect)) === FLAG.hasHost && !server.maxRequestsPerSocket) server.emit("request", request, response);
      else this.#dispatchUnusual(request, response, flags);
    } finally {
      if ((flags & FLAG.hasBody) === 0) this.complete();
    }
  }

  #dispatchUnusual(request: IncomingMessage, response: ServerResponse, flags: number): unknown {
    const { server } = this;
    if (request.httpVersionMinor === 0) return server.emit("request", request, response);
    if ((flags & FLAG.hasHost) === 0 && server.requireHostHeader) return response.writeHead(400, ["Connection", "close"]).end();
    if (server.maxRequestsPerSocket > 0) {
      response.maxRequestsOnConnectionReached = ++this.requestCount >= server.maxRequestsPerSocket;
      if (this.requestCount > server.maxRequestsPerSocket) {
        server.emit("dropRequest", request, this.socket);
        return response.writeHead(503).end();
      }
    }
    if ((flags & FLAG.hasExpect) === 0) return server.emit("request", request, response);
    if (!/\b100-continue\b/i.test(request.headers.expect)) return server.emit("checkExpectation", request, response) || response.writeHead(417).end();
    response._expect_continue = true;
    if (server.emit("checkContinue", request, response)) return undefined;
    response.writeContinue();
    return server.emit("request", request, response);
  }

  limitSilence(timeout: number): void {
    const link = this.socket._link;
    if (link === undefined) this.socket.setTimeout(timeout);
    else link.setTimeout(timeout);
  }

  assign(response: ServerResponse): void {
    this.socket._httpMessage = this.response = response;
    response.socket = this.socket;
    if (response._eventsCount > 0) response.emit("socket", this.socket);
    response._flush();
  }

  #handOver(request: IncomingMessage, head: Buffer): void {
    const { server, socket } = this;
    this.complete();
    this.stop();
    this.hidden.connections.delete(this);
    for (const [name, listener] of this.#listeners) socket.removeListener(name, listener);
    socket.readableFlowing = null;
    if (!server.emit(request.method === "CONNECT" ? "connect" : "upgrade", request, socket, head)) socket.destroy();
  }

  override onComplete(): void {
    this.startedAt = 0;
  }

  /** Before the response emits `finish`. */
  afterResponse(response: ServerResponse): void {
    const { server, socket } = this;
    if (this.response !== response) return;
    if (responseFinishes._isHeard) responseFinishes.publish({ request: response.req, response, socket, server });
    this.response = socket._httpMessage = response.socket = null;
    if (response._last) {
      if (socket.destroySoon) socket.destroySoon();
      else socket.end();
    } else if (this.queued.length > 0) {
      this.assign(this.queued.shift() as ServerResponse);
      if (socket._paused && this.queued.length === 0) Object.assign(socket, { _paused: false }).resume();
    } else if (server.keepAliveTimeout && typeof socket.setTimeout === "function") {
      // Longer than the client was told, so that it is the client which closes.
      this.limitSilence(server.keepAliveTimeout + server.keepAliveTimeoutBuffer);
      this.isKeptAlive = true;
    }
  }

  /** After it has: the request is read to its end, and both close. What nobody listens to skips the ticks. */
  settle(response: ServerResponse): void {
    const request = response.req;
    const state = request._readableState;
    if (request._eventsCount === 0 && state.ended && state.length === 0 && state.flowing === null) {
      request._dumped = state.flowing = state.endEmitted = state.destroyed = state.closed = state.closeEmitted = true;
    } else if (!request._consuming) {
      request._dump();
    }
    if (response._events.close === undefined) response.destroyed = response._closed = true;
    else process.nextTick(() => response._emitClose());
  }

  override onFault(error: Untyped): void {
    const { server, socket } = this;
    socket.removeListener("error", this.#listeners[0][1]).on("error", ignore);
    if (server.emit("clientError", error, socket)) return;
    const status = FAULT_STATUSES[error.code] ?? 400;
    if (socket.writable && !this.response?._headerSent) socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`);
    socket.destroy(error);
  }

  #onEnd(): void {
    const last = this.queued.at(-1) ?? this.response;
    if (!this.finish()) this.onFault(Object.assign(Parser.parseError("INVALID_EOF_STATE", "Invalid EOF state"), { message: "Parse Error" }));
    else if (this.server.httpAllowHalfOpen && last !== null) last._last = true;
    else this.socket.end();
  }

  #onClose(): void {
    this.stop();
    this.hidden.connections.delete(this);
    const responses = this.response === null ? [] : [this.response, ...this.queued.splice(0)];
    for (const request of new Set([...responses.map((response) => response.req), this.incoming])) {
      request?.destroy(errors.coded(new Error("aborted"), "ECONNRESET"));
      request?._abortSignal();
    }
    for (const response of responses) response._emitClose();
  }

  #onTimeout(): void {
    const { socket } = this;
    const heard = [this.incoming?.emit("timeout", socket), this.response?.emit("timeout", socket), this.server.emit("timeout", socket)];
    if (!heard.includes(true)) socket.destroy();
  }

  /** Refuses a request that has taken too long to arrive. */
  check(now: number): void {
    const { headersTimeout, requestTimeout } = this.server;
    const isOver = (limit: number): boolean => limit > 0 && this.startedAt !== 0 && now - this.startedAt > limit;
    if (!isOver(requestTimeout) && !(this.incoming === null && isOver(headersTimeout))) return;
    this.startedAt = 0;
    this.onFault(errors.coded(new Error("Request timeout"), "ERR_HTTP_REQUEST_TIMEOUT"));
  }
}

class Methods extends NetServer {
  declare [PRIVATE]: Private;
  declare timeout: number;
  declare requestTimeout: number;
  declare headersTimeout: number;
  declare keepAliveTimeout: number;
  declare keepAliveTimeoutBuffer: number;
  declare connectionsCheckingInterval: number;
  declare maxRequestsPerSocket: number;
  declare requireHostHeader: boolean;
  declare httpAllowHalfOpen: boolean;
  declare shouldUpgradeCallback: (request: IncomingMessage) => unknown;

  override close(callback?: AnyFunction): this {
    const { checker } = this[PRIVATE];
    if (checker) clearInterval(checker);
    this.closeIdleConnections();
    NetServer.prototype.close.call(this, callback);
    return this;
  }

  closeAllConnections(): void {
    for (const { socket } of this[PRIVATE].connections) socket.destroy();
  }

  closeIdleConnections(): void {
    for (const { socket, isAtRest, response } of this[PRIVATE].connections) if (isAtRest && (response?.finished ?? true)) socket.destroy();
  }

  setTimeout(timeout: number, callback?: AnyFunction): this {
    this.timeout = timeout;
    return callback ? this.on("timeout", callback) : this;
  }

  [Symbol.for("nodejs.rejection")](error: unknown, event: string, _request: unknown, response: ServerResponse): void {
    if (event !== "request") return void this.emit("error", error);
    if (response.headersSent) return void response.destroy();
    for (const name of response.getHeaderNames()) response.removeHeader(name);
    response.statusCode = 500;
    response.end(STATUS_CODES[500]);
  }
}

function connectionListener(this: Methods, socket: Untyped): void {
  void new Connection(this, socket);
}

function startChecking(this: Methods): void {
  const hidden = this[PRIVATE];
  if (hidden.checker) clearInterval(hidden.checker);
  const check = (): void => {
    const now = net.now();
    for (const connection of hidden.connections) connection.check(now);
  };
  hidden.checker = setInterval(check, this.connectionsCheckingInterval).unref();
}

/** Makes a server speak HTTP on the sockets that it gives with `event`. */
function serve(server: Untyped, event: string, options: Settings, listener: AnyFunction | undefined): void {
  const count = (name: string, usual: number): number => validate.integer(options[name] ?? usual, name, 0);
  const requestTimeout = count("requestTimeout", 300_000);
  const headersTimeout = count("headersTimeout", Math.min(60_000, requestTimeout));
  if (requestTimeout > 0 && headersTimeout > requestTimeout) validate.outOfRange("headersTimeout", "<= requestTimeout", headersTimeout);
  const { highWaterMark, rejectNonStandardBodyWrites, uniqueHeaders } = options;
  const hidden: Private = {
    Request: options.IncomingMessage,
    Response: options.ServerResponse,
    responseOptions: (highWaterMark ?? rejectNonStandardBodyWrites ?? uniqueHeaders) === undefined ? undefined : { highWaterMark, rejectNonStandardBodyWrites, uniqueHeaders },
    connections: new Set(),
    checker: undefined,
  };
  Object.assign(server, {
    [PRIVATE]: hidden,
    maxHeaderSize: options.maxHeaderSize === undefined ? undefined : count("maxHeaderSize", 0),
    insecureHTTPParser: options.insecureHTTPParser,
    requestTimeout,
    headersTimeout,
    keepAliveTimeout: count("keepAliveTimeout", 5000),
    keepAliveTimeoutBuffer: count("keepAliveTimeoutBuffer", 1000),
    connectionsCheckingInterval: count("connectionsCheckingInterval", 30_000),
    requireHostHeader: options.requireHostHeader ?? true,
    joinDuplicateHeaders: options.joinDuplicateHeaders,
    shouldUpgradeCallback: options.shouldUpgradeCallback ?? ((): boolean => server.listenerCount("upgrade") > 0),
    httpAllowHalfOpen: false,
    timeout: 0,
    maxHeadersCount: null,
    maxRequestsPerSocket: 0,
  });
  if (listener) server.on("request", listener);
  server.on(event, connectionListener).on("listening", startChecking);
}

const Server = callable(Methods, function Server(this: Methods, given?: Untyped, listener?: AnyFunction): unknown {
  if (!(this instanceof Server)) return new (Server as Untyped)(given, listener);
  const options: Settings = typeof given === "function" ? {} : validate.object(given ?? {}, "options");
  const { noDelay = true, keepAlive, keepAliveInitialDelay, highWaterMark } = options;
  NetServer.call(this, { allowHalfOpen: true, noDelay, keepAlive, keepAliveInitialDelay, highWaterMark });
  return serve(this, "connection", options, typeof given === "function" ? given : listener);
});

export = { connectionListener, serve, Server };
