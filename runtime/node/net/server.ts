// `node:internal/net/server`.

import addresses = require("node:internal/net/address");
import binding = require("node:internal/binding");
import callable = require("node:internal/events/callable");
import channels = require("node:internal/net/channel");
import errors = require("node:internal/errors");
import EventEmitter = require("node:events");
import native = require("node:native/net");
import Socket = require("node:internal/net/socket");
import validate = require("node:internal/validate");

const DEFAULT_BACKLOG = 511;

class Methods extends EventEmitter {
  declare _handle: { channel: number; fd: number; path: string | undefined } | null;
  declare _connections: number;
  declare _unref: boolean;
  /** Changes with each `listen` and `close`, so that a lookup which ends late is ignored. */
  declare _listeningId: number;
  declare allowHalfOpen: boolean;
  declare pauseOnConnect: boolean;
  declare noDelay: boolean;
  declare keepAlive: boolean;
  declare keepAliveInitialDelay: number;
  declare highWaterMark: number | undefined;
  declare maxConnections: number | undefined;
  declare blockList: Untyped;

  listen(...operands: Untyped[]): this {
    const [given, callback] = addresses.normalize(operands);
    if (this._handle) throw errors.coded(new Error("Listen method has been called more than once without closing."), "ERR_SERVER_ALREADY_LISTEN");
    if (callback !== null) this.once("listening", callback);
    const options = given._handle ?? given;
    const backlog = options.backlog || operands.slice(1, 3).find((operand) => typeof operand === "number") || DEFAULT_BACKLOG;
    const id = ++this._listeningId;
    if (options.signal?.aborted) process.nextTick(() => this.close());
    else options.signal?.addEventListener("abort", () => this.close(), { once: true });
    if (options.fd >= 0) return start(this, native.open(options.fd, "listener"));

    const isAnyPort = operands.length === 0 || typeof operands[0] === "function" || ("port" in options && (options.port ?? null) === null && !options.path);
    if (isAnyPort || typeof options.port === "number" || typeof options.port === "string") {
      const port = isAnyPort ? 0 : addresses.checkPort(options.port, "options.port");
      const bind = (address: string): number => native.bind(address, port, backlog, Boolean(options.ipv6Only), true, Boolean(options.reusePort));
      if (!options.host) {
        const channel = bind("::");
        const lacksV6 = channel < 0 && ["EAFNOSUPPORT", "EADDRNOTAVAIL"].includes(errors.errnoName(channel));
        return lacksV6 ? start(this, bind("0.0.0.0"), "0.0.0.0", port) : start(this, channel, "::", port);
      }
      (require("node:dns") as Untyped).lookup(options.host, (error: unknown, address: string) => {
        if (id === this._listeningId) return error ? this.emit("error", error) : start(this, bind(address), address, port);
        return undefined;
      });
      return this;
    }
    if (!addresses.isPath(options.path)) validate.invalid("options", options, "port" in options || "path" in options ? "is invalid" : 'must have the property "port" or "path"');
    start(this, native.bind(options.path, -1, backlog, false, false, false), options.path, -1);
    if (this._handle && (options.readableAll || options.writableAll)) native.permit(options.path, (options.readableAll ? 0o444 : 0) | (options.writableAll ? 0o222 : 0));
    return this;
  }

  get listening(): boolean {
    return Boolean(this._handle);
  }

  address(): Endpoint | string | null {
    return this._handle && (this._handle.path ?? native.address(this._handle.channel, false) ?? null);
  }

  getConnections(callback: AnyFunction): this {
    process.nextTick(callback, null, this._connections);
    return this;
  }

  close(callback?: AnyFunction): this {
    const handle = this._handle;
    this._listeningId++;
    if (typeof callback === "function") this.once("close", handle ? callback : () => callback(errors.coded(new Error("Server is not running."), "ERR_SERVER_NOT_RUNNING")));
    if (handle?.path !== undefined) native.unlink(handle.path);
    if (handle) native.close(handle.channel);
    this._handle = null;
    this._emitCloseIfDrained();
    return this;
  }

  _emitCloseIfDrained(): void {
    if (!this._handle && this._connections === 0) process.nextTick(() => this.emit("close"));
  }

  ref(): this {
    this._unref = false;
    if (this._handle) native.ref(this._handle.channel, true);
    return this;
  }

  unref(): this {
    this._unref = true;
    if (this._handle) native.ref(this._handle.channel, false);
    return this;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this._handle) await new Promise((resolve) => this.close(resolve));
  }

  [Symbol.for("nodejs.rejection")](error: unknown, event: string, socket: Socket): void {
    if (event === "connection") socket.destroy(error);
    else this.emit("error", error);
  }
}

function start<Made extends Methods>(server: Made, channel: number, address?: string, port?: number): Made {
  if (channel < 0) {
    const [code, description] = binding.describeErrno(channel);
    const where = address === undefined ? "" : ` ${address}${port !== undefined && port > 0 ? `:${port}` : ""}`;
    const error = Object.assign(new Error(`listen ${code}: ${description}${where}`), { code, errno: channel, syscall: "listen", address }, port ? { port } : {});
    process.nextTick(() => server.emit("error", error));
    return server;
  }
  server._handle = { channel, fd: native.descriptor(channel), path: port === -1 ? address : undefined };
  native.listen(channel, (event, value) => (event === channels.EVENT.accepted ? admit(server, value) : server.emit("error", channels.failure(value, "accept"))));
  native.read(channel, true);
  native.ref(channel, !server._unref);
  process.nextTick(() => server._handle && server.emit("listening"));
  return server;
}

function admit(server: Methods, channel: number): void {
  const isFull = server._connections >= (server.maxConnections ?? Infinity);
  if (isFull || server.blockList) {
    const [local, remote] = [native.address(channel, false), native.address(channel, true)];
    const isBlocked = remote !== undefined && server.blockList?.check(remote.address, remote.family);
    if (isFull || isBlocked) native.close(channel);
    if (isFull) {
      const details = { localAddress: local?.address, localPort: local?.port, localFamily: local?.family, remoteAddress: remote?.address, remotePort: remote?.port, remoteFamily: remote?.family };
      server.emit("drop", local && details);
    }
    if (isFull || isBlocked) return;
  }
  const { allowHalfOpen, highWaterMark, noDelay, keepAlive, keepAliveInitialDelay } = server;
  const socket = new Socket({ channel, allowHalfOpen, highWaterMark, noDelay, keepAlive, keepAliveInitialDelay, pauseOnCreate: server.pauseOnConnect });
  server._connections++;
  socket.server = socket._server = server;
  server.emit("connection", socket);
}

const Server = callable(Methods, function Server(this: Methods, given?: Untyped, listener?: AnyFunction): unknown {
  if (!(this instanceof Server)) return new (Server as Untyped)(given, listener);
  const [options, onConnection] = typeof given === "function" ? [{}, given] : [validate.object(given ?? {}, "options"), listener];
  EventEmitter.call(this, options);
  if (typeof onConnection === "function") this.on("connection", onConnection);
  this._connections = this._listeningId = 0;
  this._handle = null;
  this._unref = false;
  this.allowHalfOpen = Boolean(options.allowHalfOpen);
  this.pauseOnConnect = Boolean(options.pauseOnConnect);
  this.noDelay = Boolean(options.noDelay);
  this.keepAlive = Boolean(options.keepAlive);
  this.keepAliveInitialDelay = options.keepAliveInitialDelay ?? 0;
  this.highWaterMark = options.highWaterMark;
  if (options.blockList) this.blockList = options.blockList;
  return undefined;
});
type Server = Methods;

export = Server;
