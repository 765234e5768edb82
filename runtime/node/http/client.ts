// `node:internal/http/client`.

import Agent = require("node:internal/http/agent");
import binding = require("node:internal/binding");
import callable = require("node:internal/events/callable");
import diagnostics = require("node:diagnostics_channel");
import errors = require("node:internal/errors");
import fields = require("node:internal/http/fields");
import incoming = require("node:internal/http/incoming");
import native = require("node:native/http");
import net = require("node:net");
import outgoing = require("node:internal/http/outgoing");
import Parser = require("node:internal/http/parser");
import stream = require("node:stream");
import validate = require("node:internal/validate");

type IncomingMessage = ReturnType<typeof incoming.create>;

const { FLAG } = Parser;
const { OutgoingMessage } = outgoing;
const WITHOUT_BODY = ["GET", "HEAD", "DELETE", "OPTIONS", "TRACE", "CONNECT"];
const [requestCreations, requestErrors, responseFinishes] = ["request.created", "request.error", "response.finish"].map((name) => diagnostics.channel(`http.client.${name}`));

const defaults = { agent: new Agent({ keepAlive: true, scheduling: "lifo", timeout: 5000 }) };
const reset = (message: string): Error => errors.coded(new Error(message), "ECONNRESET");

/** One request's use of a socket. */
class Exchange extends Parser {
  request: Methods;
  /** A pooled socket reports in the context of whichever request opened it. */
  #context: unknown;
  #listeners: [string, AnyFunction][] = [
    ["error", (error) => this.#fail(error)],
    ["end", () => this.#onEnd()],
    ["close", () => this.#onClose()],
    ["drain", () => this.request._drained()],
    ["timeout", () => this.#onTimeout()],
  ];

  constructor(request: Methods, socket: Untyped, context: unknown) {
    super(socket, false, request as Settings);
    this.request = socket._httpMessage = request;
    this.#context = context;
    request.socket = socket;
    request.parser = this;
    for (const [name, listener] of this.#listeners) socket.on(name, listener);
    this.start();
  }

  #enterContext(): void {
    if (binding.context() !== this.#context) binding.setContext(this.#context);
  }

  override feed(chunk: Buffer): void {
    this.#enterContext();
    super.feed(chunk);
  }

  override onHead(raw: string[], reason: string, status: number, flags: number, chunk: Buffer, rest: number): void {
    const { request, socket } = this;
    if (request.res !== null) return void socket.destroy();
    const response = incoming.create(socket);
    this.begin(response, raw, flags);
    response.statusCode = status;
    response.statusMessage = reason;
    response.upgrade = (flags & FLAG.upgrade) !== 0 || request.method === "CONNECT";
    if (response.upgrade) return this.#handOver(response, chunk.subarray(rest));
    if (status >= 100 && status < 200 && status !== 101) {
      this.incoming = null;
      if (status === 100) request.emit("continue");
      const { statusCode, statusMessage, httpVersion, httpVersionMajor, httpVersionMinor, headers, rawHeaders } = response;
      return void request.emit("information", { statusCode, statusMessage, httpVersion, httpVersionMajor, httpVersionMinor, headers, rawHeaders });
    }
    request.res = response;
    response.req = request;
    if ((flags & FLAG.keepAlive) === 0) request.shouldKeepAlive = false;
    if (request.method === "HEAD") native.skipBody(this.state);
    if (responseFinishes.hasSubscribers) responseFinishes.publish({ request, response });
    response.on("end", () => this.#afterResponse());
    try {
      if (request.aborted || !request.emit("response", response)) response._dump();
    } finally {
      if ((flags & FLAG.hasBody) === 0 || request.method === "HEAD") this.complete();
    }
  }

  override onComplete(): void {
    if (this.socket.readableFlowing === false) this.socket.resume();
  }

  #leave(): void {
    this.stop();
    this.request.parser = null;
    for (const [name, listener] of this.#listeners) this.socket.removeListener(name, listener);
  }

  #handOver(response: IncomingMessage, head: Buffer): void {
    const { request, socket } = this;
    const event = request.method === "CONNECT" ? "connect" : "upgrade";
    request.res = response;
    this.complete();
    if (request.listenerCount(event) === 0) {
      this.stop();
      return void socket.destroy();
    }
    request.upgradeOrConnect = true;
    this.#leave();
    socket.emit("agentRemove");
    socket._httpMessage = socket.readableFlowing = null;
    request.emit(event, response, socket, head);
    request._emitClose();
  }

  #afterResponse(): void {
    const { request, socket } = this;
    if (!request.shouldKeepAlive) {
      if (socket.writable) socket[socket.destroySoon ? "destroySoon" : "end"]();
    } else if (request.writableFinished) {
      this.#release();
    } else {
      request.once("finish", () => this.#release());
    }
  }

  #release(): void {
    const { request, socket } = this;
    if (socket.destroyed) return;
    const ignore = (): void => {};
    this.#leave();
    request.destroyed = true;
    (request.res as IncomingMessage).socket = null;
    socket.on("error", ignore);
    process.nextTick(() => {
      request._emitClose();
      socket.removeListener("error", ignore).emit("free");
    });
  }

  override onFault(error: Error): void {
    this.stop();
    this.socket.destroy();
    this.#fail(error);
  }

  #fail(error: unknown): void {
    this.#enterContext();
    this.socket._hadError = true;
    emitError(this.request, error);
  }

  #onEnd(): void {
    if (this.request.res === null && !this.socket._hadError) this.#fail(reset("socket hang up"));
    else if (!this.isStopped) this.finish();
    this.socket.destroy();
  }

  #onClose(): void {
    const { request, socket } = this;
    const response = request.res;
    this.#enterContext();
    request.destroyed = true;
    if (response === null && !socket._hadError) this.#fail(reset("socket hang up"));
    else if (response !== null && !response.complete) response.destroy(reset("aborted"));
    this.stop();
    request._emitClose();
  }

  #onTimeout(): void {
    this.request.emit("timeout");
    this.request.res?.emit("timeout");
  }
}

function emitError(request: Methods, error: unknown): void {
  if (requestErrors.hasSubscribers) requestErrors.publish({ request, error });
  request.emit("error", error);
}

const CONTEXT: unique symbol = Symbol("context");

class Methods extends OutgoingMessage {
  declare [CONTEXT]: unknown;
  declare agent: Untyped;
  declare method: string;
  declare path: string;
  declare host: string;
  declare protocol: string;
  declare timeout: number | undefined;
  declare res: IncomingMessage | null;
  declare parser: Exchange | null;
  declare aborted: boolean;
  declare upgradeOrConnect: boolean;
  declare reusedSocket: boolean;

  override _implicitHeader(): void {
    if (this._header) throw errors.coded(new Error("Cannot render headers after they are sent to the client"), "ERR_HTTP_HEADERS_SENT");
    this._storeHeader(requestLine(this));
  }

  onSocket(socket: Untyped, error?: unknown): void {
    // An error in the meantime must find a listener.
    const onEarlyError = (early: unknown): void => void (error ??= early);
    socket?.on("error", onEarlyError);
    process.nextTick(() => {
      if (binding.context() !== this[CONTEXT]) binding.setContext(this[CONTEXT]);
      if (error || this.destroyed) return abandon(this, socket, error, onEarlyError);
      socket.removeListener("error", onEarlyError);
      void new Exchange(this, socket, this[CONTEXT]);
      this.emit("socket", socket);
      return this._flush();
    });
  }

  abort(): void {
    if (!this.aborted) process.nextTick(() => this.emit("abort"));
    this.aborted = true;
    this.destroy();
  }

  override destroy(error?: unknown): this {
    if (this.destroyed) return this;
    this.destroyed = true;
    this._rare.errored = error ?? null;
    this.res?._dump();
    this.socket?.destroy(error);
    return this;
  }

  override setTimeout(timeout: number, callback?: AnyFunction): this {
    if (this.res?.readableEnded) return this;
    checkTimeout(timeout, "msecs");
    if (callback) this.once("timeout", callback);
    whenConnected(this, (socket) => socket.setTimeout(timeout));
    return this;
  }

  clearTimeout(callback?: AnyFunction): void {
    this.setTimeout(0, callback);
  }

  setNoDelay(noDelay?: boolean): void {
    whenConnected(this, (socket) => socket.setNoDelay(noDelay));
  }

  setSocketKeepAlive(enable?: boolean, delay?: number): void {
    whenConnected(this, (socket) => socket.setKeepAlive(enable, delay));
  }
}

function checkTarget(path: string): string {
  if (native.isTarget(path)) return path;
  throw errors.coded(new TypeError("Request path contains unescaped characters"), "ERR_UNESCAPED_CHARACTERS");
}

/** The method and the path are checked again, since a program may have assigned to them. */
function requestLine({ method, path }: Methods): string {
  fields.validateHeaderName(method, "Method");
  return `${method} ${checkTarget(`${path}`)} HTTP/1.1\r\n`;
}

function checkTimeout(timeout: number, name: string): number {
  return validate.number(timeout, name) >= 0 && timeout < Infinity ? timeout : validate.outOfRange(name, "a non-negative finite number", timeout);
}

function whenConnected(request: Methods, action: AnyFunction): void {
  const onSocket = (socket: Untyped): unknown => (socket.connecting ? socket.once("connect", () => action(socket)) : action(socket));
  if (request.socket) onSocket(request.socket);
  else request.once("socket", onSocket);
}

/** Ends a request that never got to use its socket. */
function abandon(request: Methods, socket: Untyped, failure: unknown, guard: AnyFunction): void {
  const error = failure ?? request.errored ?? (request.aborted ? null : reset("socket hang up"));
  request.destroyed = true;
  if (socket && !failure && request.agent && !socket.destroyed) socket.removeListener("error", guard).emit("free");
  else socket?.destroy();
  if (error) emitError(request, error);
  request._emitClose();
}

const isURL = (value: Untyped): boolean => Boolean(value?.href && value.protocol) && value.auth === undefined && value.path === undefined;

/** The options and the callback, from any of the forms of `request`. */
function normalize(operands: Untyped[]): [Settings, AnyFunction | undefined] {
  const url = typeof operands[0] === "string" ? new (require("node:internal/url/whatwg") as Untyped).URL(operands[0]) : isURL(operands[0]) ? operands[0] : undefined;
  const rest = operands.slice(url === undefined ? 0 : 1);
  const given = typeof rest[0] === "function" ? undefined : rest[0];
  const callback = rest.find((operand) => typeof operand === "function");
  if (url === undefined) return [{ ...given }, callback];
  const options: Settings = { ...url, protocol: url.protocol, hostname: url.hostname.replace(/^\[(.*)\]$/, "$1"), path: url.pathname + url.search, href: url.href };
  if (url.port !== "") options.port = Number(url.port);
  if (url.username || url.password) options.auth = `${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}`;
  return [Object.assign(options, given), callback];
}

function chooseAgent({ agent, createConnection }: Settings, usual: Untyped): Untyped {
  if (agent === false) return new usual.constructor();
  if (agent === undefined || agent === null) return typeof createConnection === "function" ? undefined : usual;
  return typeof agent.addRequest === "function" ? agent : binding.throwWrongType("options.agent", "one of Agent-like Object, undefined, or false", agent);
}

function checkHost(host: unknown, name: string): string {
  return host === undefined || host === null || typeof host === "string" ? (host as string) : binding.throwWrongType(`options.${name}`, "of type string or one of undefined or null", host);
}

function setHeaders(request: Methods, options: Settings, defaultPort: unknown): void {
  const { headers, host, port, auth } = options;
  if (Array.isArray(headers)) return request._storeHeader(requestLine(request), headers);
  for (const name of Object.keys(headers ?? {})) request.setHeader(name, headers[name]);
  if (!request.getHeader("host") && (options.setHost ?? options.setDefaultHeaders !== false)) {
    request.setHeader("Host", (net.isIPv6(host) ? `[${host}]` : host) + (Number(port) === defaultPort ? "" : `:${port}`));
  }
  if (auth && !request.getHeader("authorization")) request.setHeader("Authorization", `Basic ${Buffer.from(auth).toString("base64")}`);
  if (options.setDefaultHeaders === false) for (const name of ["connection", "content-length", "transfer-encoding"]) if (!request.hasHeader(name)) request.removeHeader(name);
  if (request.getHeader("expect")) request._implicitHeader();
}

function connectDirectly(request: Methods, options: Settings): void {
  let isDone = false;
  const done = (error: unknown, socket?: unknown): void => {
    if (!isDone) request.onSocket(socket, error ?? undefined);
    isDone = true;
  };
  try {
    const socket = options.createConnection({ ...options, path: options.socketPath }, done);
    if (socket) done(null, socket);
  } catch (error) {
    done(error);
  }
}

const ClientRequest = callable(Methods, function ClientRequest(this: Methods, ...operands: Untyped[]): void {
  const [{ signal, ...options }, callback] = normalize(operands);
  OutgoingMessage.call(this, options);
  const usualAgent = options._defaultAgent ?? defaults.agent;
  const agent = (this.agent = chooseAgent(options, usualAgent));
  const [protocol, expected] = [options.protocol || usualAgent.protocol, agent?.protocol || usualAgent.protocol];
  if (options.path) checkTarget(`${options.path}`);
  if (protocol !== expected) throw errors.coded(new TypeError(`Protocol "${protocol}" not supported. Expected "${expected}"`), "ERR_INVALID_PROTOCOL");
  const defaultPort = options.defaultPort || agent?.defaultPort;
  options.port ||= defaultPort || 80;
  options.host = checkHost(options.hostname, "hostname") || checkHost(options.host, "host") || "localhost";
  if (validate.string(options.method ?? "", "options.method")) fields.validateHeaderName(options.method, "Method");
  const method = options.method?.toUpperCase() || "GET";
  const persists = agent !== undefined && Boolean(agent.keepAlive || Number.isFinite(agent.maxSockets));
  Object.assign(this, {
    [CONTEXT]: binding.context(),
    socketPath: options.socketPath,
    method,
    path: options.path || "/",
    host: options.host,
    protocol,
    timeout: options.timeout === undefined ? undefined : checkTimeout(options.timeout, "timeout"),
    maxHeaderSize: options.maxHeaderSize,
    insecureHTTPParser: options.insecureHTTPParser,
    joinDuplicateHeaders: options.joinDuplicateHeaders,
    maxHeadersCount: null,
    res: null,
    parser: null,
    aborted: false,
    upgradeOrConnect: false,
    reusedSocket: false,
    useChunkedEncodingByDefault: !WITHOUT_BODY.includes(method),
    shouldKeepAlive: persists,
    _last: !persists,
  });
  if (callback) this.once("response", callback);
  if (signal) stream.addAbortSignal(signal, this);
  setHeaders(this, options, defaultPort);
  if (agent) agent.addRequest(this, options);
  else connectDirectly(this, options);
  if (requestCreations.hasSubscribers) requestCreations.publish({ request: this });
});

export = { ClientRequest, defaults, normalize };
