// `node:dgram`.

import addresses = require("node:internal/net/address");
import binding = require("node:internal/binding");
import channels = require("node:internal/net/channel");
import dns = require("node:dns");
import errors = require("node:internal/errors");
import EventEmitter = require("node:events");
import native = require("node:native/net");
import validate = require("node:internal/validate");

const failure = (code: string, message: string): Error => errors.coded(new Error(message), `ERR_SOCKET_${code}`);

function toBytes(given: unknown): Buffer {
  if (Array.isArray(given)) return Buffer.concat(given.map(toBytes));
  if (ArrayBuffer.isView(given)) return Buffer.from(given.buffer, given.byteOffset, given.byteLength);
  return typeof given === "string" ? Buffer.from(given) : binding.throwWrongType("buffer", "of type string or an instance of Buffer, TypedArray, or DataView", given);
}

class Socket extends EventEmitter {
  type: string;
  #options: Settings;
  #state: "unbound" | "binding" | "bound" | "closed" = "unbound";
  #channel = -1;
  #isConnected = false;
  #isReferenced = true;
  /** What waits for the socket to be bound. */
  #waiting: (() => unknown)[] = [];

  constructor(given: Untyped, listener?: AnyFunction) {
    super();
    this.#options = typeof given === "object" && given !== null ? given : { type: given };
    this.type = this.#options.type;
    if (this.type !== "udp4" && this.type !== "udp6") throw errors.coded(new TypeError("Bad socket type specified. Valid types are: udp4, udp6"), "ERR_SOCKET_BAD_TYPE");
    if (typeof listener === "function") this.on("message", listener);
    this.#options.signal?.addEventListener("abort", () => this.#state !== "closed" && this.close(), { once: true });
  }

  #requireRunning(): void {
    if (this.#state === "closed") throw failure("DGRAM_NOT_RUNNING", "Not running");
  }

  #resolve(host: string | undefined, usual: [v4: string, v6: string], callback: AnyFunction): void {
    const family = this.type === "udp4" ? 4 : 6;
    (this.#options.lookup ?? dns.lookup)(host || usual[family === 4 ? 0 : 1], family, (...found: unknown[]) => this.#state !== "closed" && callback(...found));
  }

  #whenBound(task: () => unknown): void {
    this.#requireRunning();
    if (this.#state === "unbound") this.bind(0);
    if (this.#state === "bound") task();
    else this.#waiting.push(task);
  }

  bind(...operands: Untyped[]): this {
    this.#requireRunning();
    if (this.#state !== "unbound") throw failure("ALREADY_BOUND", "Socket is already bound");
    const [options, callback] = addresses.normalize(operands);
    const port = Number(options.port) || 0;
    const { ipv6Only, reuseAddr, reusePort, recvBufferSize, sendBufferSize } = this.#options;
    if (callback) this.once("listening", callback);
    this.#state = "binding";
    this.#resolve(options.address ?? options.host, ["0.0.0.0", "::"], (error, address) => {
      const channel = error ? -1 : native.bind(address, port, undefined, Boolean(ipv6Only), Boolean(reuseAddr), Boolean(reusePort));
      this.#state = channel < 0 ? "unbound" : "bound";
      if (channel < 0) return this.emit("error", error ?? channels.failure(channel, "bind", address, port));
      this.#channel = channel;
      native.listen(channel, (event, value, sender) =>
        event === channels.EVENT.data ? this.emit("message", value, { ...sender, size: value.length }) : this.emit("error", channels.failure(value, "recvmsg")),
      );
      native.read(channel, true);
      native.ref(channel, this.#isReferenced);
      if (recvBufferSize) this.setRecvBufferSize(recvBufferSize);
      if (sendBufferSize) this.setSendBufferSize(sendBufferSize);
      this.emit("listening");
      return this.#waiting.splice(0).forEach((task) => task());
    });
    return this;
  }

  connect(port: number, ...rest: Untyped[]): void {
    const checked = addresses.checkPort(port, "Port", 1);
    const callback = rest.find((operand) => typeof operand === "function");
    if (this.#isConnected) throw failure("DGRAM_IS_CONNECTED", "Already connected");
    const onAddress = (error: unknown, address: string): unknown => {
      const outcome = error ? -1 : native.configure(this.#channel, "peer", checked, address);
      this.#isConnected = outcome === 0;
      if (outcome < 0) return (callback ?? ((reason: unknown) => this.emit("error", reason)))(error ?? channels.failure(outcome, "connect", address, checked));
      this.emit("connect");
      return callback?.();
    };
    this.#whenBound(() => this.#resolve(typeof rest[0] === "string" ? rest[0] : undefined, ["127.0.0.1", "::1"], onAddress));
  }

  disconnect(): void {
    this.remoteAddress();
    this.#configure("disconnect", "noPeer", 0);
    this.#isConnected = false;
  }

  send(message: unknown, ...operands: Untyped[]): void {
    const callback = typeof operands.at(-1) === "function" ? operands.pop() : undefined;
    const hasRange = typeof operands[0] === "number" && typeof operands[1] === "number";
    const bytes = hasRange ? toBytes(message).subarray(operands[0], operands[0] + operands[1]) : toBytes(message);
    const [givenPort, host] = operands.slice(hasRange ? 2 : 0);
    if (this.#isConnected && givenPort) throw failure("DGRAM_IS_CONNECTED", "Already connected");
    const port = this.#isConnected ? undefined : addresses.checkPort(givenPort, "Port", 1);
    const transmit = (error: unknown, address?: string): void => {
      const outcome = error ? -1 : native.send(this.#channel, bytes, address, port);
      if (callback) process.nextTick(callback, outcome < 0 ? (error ?? channels.failure(outcome, "send", address, port)) : null, bytes.length);
      else if (error) this.emit("error", error);
    };
    this.#whenBound(() => (port === undefined ? transmit(null) : this.#resolve(host, ["127.0.0.1", "::1"], transmit)));
  }

  close(callback?: AnyFunction): this {
    this.#requireRunning();
    if (typeof callback === "function") this.on("close", callback);
    const shut = (): void => {
      if (this.#state === "bound") native.close(this.#channel);
      if (this.#state !== "closed") process.nextTick(() => this.emit("close"));
      this.#state = "closed";
    };
    if (this.#waiting.length > 0) this.#waiting.push(() => process.nextTick(shut));
    else shut();
    return this;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#state !== "closed") await new Promise((resolve) => this.close(resolve));
  }

  #bound(call: string): number {
    this.#requireRunning();
    if (this.#state !== "bound") throw Object.assign(new Error(`${call} EBADF`), { errno: -9, code: "EBADF", syscall: call });
    return this.#channel;
  }

  #configure(call: string, option: string, value: unknown, address?: string, via?: string): number {
    const outcome = native.configure(this.#bound(call), option, Number(value), address, via);
    if (outcome < 0) throw channels.failure(outcome, call);
    return outcome;
  }

  address(): Endpoint | undefined {
    return native.address(this.#bound("getsockname"), false);
  }

  remoteAddress(): Endpoint | undefined {
    if (!this.#isConnected) throw failure("DGRAM_NOT_CONNECTED", "Not connected");
    return native.address(this.#bound("getpeername"), true);
  }

  setBroadcast(enable: unknown): void { this.#configure("setBroadcast", "broadcast", Boolean(enable)); }
  setTTL(hops: number): number { return this.#configure("setTTL", "hops", validate.number(hops, "ttl")) || hops; }
  setMulticastTTL(hops: number): number { return this.#configure("setMulticastTTL", "multicastHops", validate.number(hops, "ttl")) || hops; }
  setMulticastLoopback(enable: unknown): unknown { return this.#configure("setMulticastLoopback", "multicastLoop", Boolean(enable)) || enable; }
  setMulticastInterface(address: string): void { this.#configure("setMulticastInterface", "multicastInterface", 0, address); }
  addMembership(group: string, via?: string): void { this.#configure("addMembership", "join", 0, group, via); }
  dropMembership(group: string, via?: string): void { this.#configure("dropMembership", "leave", 0, group, via); }
  setRecvBufferSize(size: number): void { this.#configure("uv_recv_buffer_size", "receiveBuffer", size); }
  setSendBufferSize(size: number): void { this.#configure("uv_send_buffer_size", "sendBuffer", size); }
  getRecvBufferSize(): number { return this.#configure("uv_recv_buffer_size", "receiveBuffer", 0); }
  getSendBufferSize(): number { return this.#configure("uv_send_buffer_size", "sendBuffer", 0); }
  ref(): this { return this.#setReferenced(true); }
  unref(): this { return this.#setReferenced(false); }

  #setReferenced(isReferenced: boolean): this {
    this.#isReferenced = isReferenced;
    if (this.#state === "bound") native.ref(this.#channel, isReferenced);
    return this;
  }
}

export = { createSocket: (options: unknown, listener?: AnyFunction): Socket => new Socket(options, listener), Socket };
