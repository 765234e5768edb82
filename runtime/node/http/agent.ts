// `node:internal/http/agent`: pools of connections. Packages subclass it, and replace most of its methods.

import callable = require("node:internal/events/callable");
import errors = require("node:internal/errors");
import EventEmitter = require("node:events");
import net = require("node:net");
import validate = require("node:internal/validate");

type Lists = Record<string, Untyped[] | undefined>;

/** The options of a request that waits for a socket. */
const WAITING_OPTIONS = Symbol("requestOptions");

function remove(lists: Lists, name: string, item: unknown): void {
  const list = lists[name];
  const index = list?.lastIndexOf(item) ?? -1;
  if (index >= 0) list?.splice(index, 1);
  if (list?.length === 0) delete lists[name];
}

function onFreeSocketError(this: Untyped): void {
  this.destroy();
  this.emit("agentRemove");
}

class Methods extends EventEmitter {
  declare options: Settings;
  declare defaultPort: number;
  declare protocol: string;
  declare requests: Lists;
  declare sockets: Lists;
  declare freeSockets: Lists;
  declare keepAlive: boolean;
  declare keepAliveMsecs: number;
  declare agentKeepAliveTimeoutBuffer: number;
  declare maxSockets: number;
  declare maxFreeSockets: number;
  declare maxTotalSockets: number;
  declare totalSocketCount: number;
  declare scheduling: string;

  createConnection(...operands: Untyped[]): Untyped {
    return net.createConnection(...operands);
  }

  getName({ host, port, localAddress, family, socketPath }: Settings = {}): string {
    return `${host || "localhost"}:${port || ""}:${localAddress || ""}${family === 4 || family === 6 ? `:${family}` : ""}${socketPath ? `:${socketPath}` : ""}`;
  }

  addRequest(request: Untyped, given: Settings): void {
    const options = optionsFor(this, request, given);
    const name = this.getName(options);
    const active = (this.sockets[name] ??= []);
    const free = this.freeSockets[name] ?? [];
    let socket;
    do socket = this.scheduling === "fifo" ? free.shift() : free.pop();
    while (socket?.destroyed);
    if (free.length === 0) delete this.freeSockets[name];
    if (socket) {
      this.reuseSocket(socket, request);
      active.push(socket);
      give(this, request, socket);
    } else if (active.length < this.maxSockets && this.totalSocketCount < this.maxTotalSockets) {
      this.createSocket(request, options, (error, made) => (error ? request.onSocket(made, error) : give(this, request, made)));
    } else {
      request[WAITING_OPTIONS] = options;
      (this.requests[name] ??= []).push(request);
    }
  }

  createSocket(request: Untyped, given: Settings, callback: AnyFunction): void {
    const options = optionsFor(this, request, given);
    const name = this.getName(options);
    Object.assign(options, { _agentKey: name, encoding: null }, this.keepAlive && { keepAlive: true, keepAliveInitialDelay: this.keepAliveMsecs });
    options.timeout = request.timeout || this.options.timeout || undefined;
    let isDone = false;
    const done = (error: unknown, socket?: Untyped): unknown => {
      if (isDone) return undefined;
      isDone = true;
      if (error) return callback(error);
      (this.sockets[name] ??= []).push(socket);
      this.totalSocketCount++;
      supervise(this, socket, options);
      return callback(null, socket);
    };
    const socket = this.createConnection(options, done);
    if (socket) done(null, socket);
  }

  removeSocket(socket: Untyped, options: Settings): void {
    const name = this.getName(options);
    remove(this.sockets, name, socket);
    if (!socket.writable) remove(this.freeSockets, name, socket);
    // There is room for a request that waits: one for the same origin, or else for an origin with no socket at all.
    const next = this.requests[name] ? name : Object.keys(this.requests).find((other) => !this.sockets[other]?.length);
    const request = next === undefined ? undefined : this.requests[next]?.[0];
    if (request === undefined || this.totalSocketCount >= this.maxTotalSockets) return;
    this.createSocket(request, request[WAITING_OPTIONS] ?? options, (error, made) => {
      if (!error) return made.emit("free");
      remove(this.requests, next as string, request);
      return request.onSocket(made, error);
    });
  }

  keepSocketAlive(socket: Untyped): boolean {
    socket.setKeepAlive?.(true, this.keepAliveMsecs);
    socket.unref?.();
    const hint = /^timeout=(\d+)/.exec(socket._httpMessage?.res?.headers["keep-alive"] ?? "");
    const allowed = hint ? Number(hint[1]) * 1000 - this.agentKeepAliveTimeoutBuffer : Infinity;
    const timeout = Math.min(this.options.timeout || 0, allowed);
    if (allowed > 0 && socket.timeout !== timeout) socket.setTimeout?.(timeout);
    return allowed > 0;
  }

  reuseSocket(socket: Untyped, request: Untyped): void {
    socket.removeListener("error", onFreeSocketError);
    request.reusedSocket = true;
    socket.ref?.();
  }

  destroy(): void {
    for (const lists of [this.freeSockets, this.sockets]) for (const socket of Object.values(lists).flat()) socket.destroy();
  }
}

function optionsFor(agent: Methods, request: Untyped, given: Settings): Settings {
  const options = { ...given, ...agent.options };
  if (options.socketPath) options.path = options.socketPath;
  if (!options.servername && options.servername !== "") {
    const host = request.getHeader("host");
    const name = typeof host === "string" ? host.replace(/^\[(.*)\].*|:.*/, "$1") : options.host;
    options.servername = net.isIP(name) ? "" : name;
  }
  return options;
}

function give(agent: Methods, request: Untyped, socket: Untyped): void {
  request.onSocket(socket);
  if (request.timeout !== undefined && request.timeout !== (agent.options.timeout || 0)) socket.setTimeout(request.timeout);
}

function supervise(agent: Methods, socket: Untyped, options: Settings): void {
  const onGone = (): void => {
    for (const name in listeners) socket.removeListener(name, listeners[name]);
    agent.totalSocketCount--;
    agent.removeSocket(socket, options);
  };
  const listeners: Record<string, AnyFunction> = {
    free: () => agent.emit("free", socket, options),
    timeout: () => Object.values(agent.freeSockets).some((free) => free?.includes(socket)) && socket.destroy(),
    close: onGone,
    agentRemove: onGone,
  };
  for (const name in listeners) socket.on(name, listeners[name]);
}

function onFree(this: Methods, socket: Untyped, options: Settings): unknown {
  const name = this.getName(options);
  if (!socket.writable) return socket.destroy();
  const waiting = this.requests[name]?.shift();
  if (this.requests[name]?.length === 0) delete this.requests[name];
  if (waiting) return give(this, waiting, socket);
  const free = this.freeSockets[name] ?? [];
  const isCrowded = this.totalSocketCount > this.maxTotalSockets || free.length + (this.sockets[name]?.length ?? 0) > this.maxSockets || free.length >= this.maxFreeSockets;
  const isWanted = Object.keys(this.requests).length > 0 && this.totalSocketCount >= this.maxTotalSockets;
  if (!this.keepAlive || !socket._httpMessage?.shouldKeepAlive || isCrowded || isWanted || !this.keepSocketAlive(socket)) return socket.destroy();
  this.freeSockets[name] = free;
  socket._httpMessage = null;
  this.removeSocket(socket, options);
  socket.once("error", onFreeSocketError);
  // Bytes that no request asked for must not pass for the next one's response.
  socket._link?.consume(() => socket.destroy());
  return free.push(socket);
}

const Agent = Object.assign(
  callable(Methods, function Agent(this: Methods, given?: Settings): unknown {
    if (!(this instanceof Agent)) return new (Agent as Untyped)(given);
    EventEmitter.call(this);
    // A request's `path` must not be taken for that of a local socket.
    const options: Settings = (this.options = { __proto__: null, ...given, noDelay: given?.noDelay ?? true, path: null });
    if (options.maxTotalSockets !== undefined && !(validate.number(options.maxTotalSockets, "maxTotalSockets") >= 1)) {
      throw errors.coded(new RangeError(`The value of "maxTotalSockets" is out of range. It must be >= 1. Received ${options.maxTotalSockets}`), "ERR_OUT_OF_RANGE");
    }
    this.defaultPort = options.defaultPort || 80;
    this.protocol = options.protocol || "http:";
    this.requests = Object.create(null);
    this.sockets = Object.create(null);
    this.freeSockets = Object.create(null);
    this.keepAliveMsecs = options.keepAliveMsecs || 1000;
    this.keepAlive = options.keepAlive || false;
    this.maxSockets = options.maxSockets || (Agent as Untyped).defaultMaxSockets || Infinity;
    this.maxFreeSockets = options.maxFreeSockets || 256;
    this.scheduling = validate.oneOf(options.scheduling || "lifo", "scheduling", ["fifo", "lifo"]);
    this.maxTotalSockets = options.maxTotalSockets ?? Infinity;
    this.totalSocketCount = 0;
    this.agentKeepAliveTimeoutBuffer = options.agentKeepAliveTimeoutBuffer ?? 1000;
    return void this.on("free", onFree);
  }),
  { defaultMaxSockets: Infinity },
);
type Agent = Methods;

export = Agent;
