// `node:internal/tls/socket`: a socket whose transport is TLS over another stream.

import callable = require("node:internal/events/callable");
import channels = require("node:internal/net/channel");
import contexts = require("node:internal/tls/context");
import errors = require("node:internal/errors");
import native = require("node:native/tls");
import net = require("node:native/net");
import Socket = require("node:internal/net/socket");

const { EVENT } = channels;
type SecureContext = InstanceType<typeof contexts.SecureContext>;

/** Nothing passes in either direction until the peer has been judged. */
class SecureTransport implements Transport {
  socket: Methods;
  inner: Untyped;
  options: Settings;
  context: SecureContext;
  session: object | undefined;
  isSecure = false;
  #isChoosing = false;
  #hasEnded = false;
  #isClosed = false;
  #held: Pieces = [];
  #afterHandshake: (() => void) | undefined;
  #writesInFlight = 0;

  constructor(socket: Methods, inner: Untyped, options: Settings) {
    this.socket = socket;
    this.inner = inner;
    this.options = options;
    this.context = options.secureContext ?? new contexts.SecureContext(options);
    const receive = (chunk: Buffer): void => this.#receive(chunk);
    if (!inner._link?.consume(receive)) inner.on("data", receive).resume();
    // Our own end must go out after the peer's has come.
    inner.allowHalfOpen = true;
    inner.on("end", () => this.#onEnd()).on("error", (error: unknown) => socket.destroy(error));
    inner.on("close", () => (this.#hasEnded && this.isSecure && socket.readableLength > 0 ? socket.once("end", () => socket.destroy()) : socket.destroy()));
    for (const name of ["lookup", "connectionAttempt"]) inner.on(name, (...values: unknown[]) => socket.emit(name, ...values));
    if (options.isServer) this.session = native.listen();
  }

  get fd(): number { return this.inner._handle?.fd ?? -1; }
  ref(): void { this.inner.ref?.(); }
  unref(): void { this.inner.unref?.(); }
  address(ofPeer: boolean): Endpoint | undefined { return this.inner._handle?.address?.(ofPeer); }
  configure(option: string, value: number): void { this.inner._link?.configure(option, value); }

  /** A client says hello. */
  start(): void {
    if (this.session !== undefined || this.#isClosed) return;
    this.session = native.connect(this.context.context, this.socket.servername || "", contexts.toProtocols(this.options.ALPNProtocols));
    this.#send([], false);
  }

  read(wanted: boolean): void {
    if (this.isSecure) this.inner[wanted ? "resume" : "pause"]();
  }

  write(pieces: Pieces): number {
    if (!this.isSecure) {
      this.#held.push(...pieces);
      return 1;
    }
    const count = this.#send(pieces, false);
    return 2 * count + Math.sign(this.#writesInFlight);
  }

  #send(pieces: Pieces, isLast: boolean): number {
    const [bytes, count] = native.send(this.session as object, pieces, isLast);
    const { inner } = this;
    if (bytes.length === 0 || !inner.writable) return count;
    const done = (error: unknown): void => {
      if (error) this.socket.destroy(error);
      else if (--this.#writesInFlight === 0 && this.isSecure) this.socket._link.report(EVENT.written, 0);
    };
    if (!inner._link?.isIdle()) inner.write(bytes, done);
    else if (inner._link.write(inner._handle, [bytes, false], done)) return count;
    this.#writesInFlight++;
    return count;
  }

  shutdown(callback: AnyFunction): void {
    if (!this.isSecure) return void (this.#afterHandshake = () => this.shutdown(callback));
    this.#send([], true);
    this.inner.end(() => callback());
  }

  close(callback: () => unknown): void {
    this.#isClosed = true;
    this.inner.destroy();
    net.afterClose(callback);
  }

  #receive(chunk?: Buffer): void {
    const { session, socket } = this;
    if (session === undefined || this.#isClosed) return;
    const plain = native.receive(session, chunk);
    const status = native.status(session);
    socket._link.touch();
    this.#send([], false);
    if (status === "choosing") return this.#choose(session);
    if (status === "open" || status === "closed") this.#establish();
    if (plain.length > 0 && this.isSecure && !this.#isClosed) socket._link.report(EVENT.data, plain);
    if (Array.isArray(status)) socket.destroy(Object.assign(contexts.failure(status), { library: "SSL routines" }));
    else if (status === "closed") this.#onEnd();
  }

  #choose(session: object): void {
    if (this.#isChoosing) return;
    this.#isChoosing = true;
    const { socket, options } = this;
    const accept = (error: unknown, chosen?: Untyped): void => {
      if (error || this.#isClosed) return void socket.destroy(error);
      if (chosen) this.context = chosen.context instanceof contexts.SecureContext ? chosen.context : chosen;
      native.accept(session, this.context.context, contexts.toProtocols(options.ALPNProtocols), Boolean(options.requestCert), options.rejectUnauthorized !== false);
      this.#receive();
    };
    socket.servername = native.details(session)[0] || false;
    if (socket.servername && options.SNICallback) options.SNICallback.call(socket, socket.servername, accept);
    else accept(null);
  }

  #establish(): void {
    if (this.isSecure) return;
    const { socket, options } = this;
    socket.alpnProtocol = native.details(this.session as object)[3] || false;
    const objection = options.isServer && !options.requestCert ? undefined : this.#judge();
    socket.authorized = objection === undefined && (!options.isServer || Boolean(options.requestCert));
    socket.authorizationError = objection ? objection.code || objection.message : null;
    if (objection && options.rejectUnauthorized !== false) return void socket.destroy(objection);
    this.isSecure = true;
    socket.secureConnecting = false;
    if (!options.isServer) socket.emit("secureConnect");
    socket.emit("secure");
    if (this.#isClosed) return;
    socket._link.bytesWritten += this.#send(this.#held.splice(0), false);
    if (this.#writesInFlight === 0) socket._link.report(EVENT.written, 0);
    this.#afterHandshake?.();
  }

  #judge(): Settings | undefined {
    const { socket, options } = this;
    const verdict = native.judge(this.session as object, this.context.context);
    if (verdict || options.isServer) return verdict && contexts.failure(verdict);
    const name = socket.servername || options.host || this.inner._host || "localhost";
    return (options.checkServerIdentity ?? contexts.checkServerIdentity)(name, socket.getPeerCertificate(true)) || undefined;
  }

  #onEnd(): void {
    if (this.#hasEnded || this.#isClosed) return;
    this.#hasEnded = true;
    if (this.isSecure) return this.socket._link.report(EVENT.end, 0);
    const { isServer, path, host, port, localAddress } = this.options;
    const error = new Error(isServer ? "socket hang up" : "Client network socket disconnected before secure TLS connection was established");
    this.socket.destroy(Object.assign(errors.coded(error, "ECONNRESET"), isServer ? {} : { path, host, port, localAddress }));
  }
}

const TRANSPORT: unique symbol = Symbol("transport");

class Methods extends Socket {
  declare [TRANSPORT]: SecureTransport;
  declare _parent: Untyped;
  declare encrypted: boolean;
  declare authorized: boolean;
  declare authorizationError: string | null;
  declare secureConnecting: boolean;
  declare servername: string | false | null;
  declare alpnProtocol: string | false | null;

  override connect(...operands: Untyped[]): this {
    const transport = this[TRANSPORT];
    const [options, callback] = (require("node:internal/net/address") as Untyped).normalize(operands);
    if (callback) this.once("connect", callback);
    transport.options = { host: options.host, ...transport.options };
    transport.inner.connect(options);
    this.connecting = true;
    return this;
  }

  setServername(name: string): void {
    this.servername = name;
  }

  getProtocol(): string | null {
    return details(this)[1] || null;
  }

  getCipher(): object | undefined {
    const [, version, standardName] = details(this);
    if (!standardName) return undefined;
    const name = standardName.includes("_WITH_") ? standardName.replace(/^TLS_|WITH_|(?<=POLY1305)_SHA256|(?<=AES)_/g, "").replaceAll("_", "-") : standardName;
    return { name, standardName, version };
  }

  getPeerCertificate(detailed?: boolean): Settings {
    const chain = (details(this)[4] ?? []).slice(0, detailed ? undefined : 1).map(contexts.describeCertificate);
    const isSelfSigned = (certificate: Settings): boolean => certificate.issuer && JSON.stringify(certificate.issuer) === JSON.stringify(certificate.subject);
    if (detailed) chain.forEach((certificate, index) => (certificate.issuerCertificate = chain[index + 1] ?? (isSelfSigned(certificate) ? certificate : undefined)));
    return chain[0] ?? {};
  }

  /** Sessions are never resumed, nor renegotiated. */
  getSession(): undefined { return undefined; }
  isSessionReused(): boolean { return false; }
  disableRenegotiation(): void {}
}

function details(socket: Methods): ReturnType<typeof native.details> {
  const { session } = socket[TRANSPORT];
  return session ? native.details(session) : [];
}

const TLSSocket = callable(Methods, function TLSSocket(this: Methods, given?: Untyped, options: Settings = {}): unknown {
  if (!(this instanceof TLSSocket)) return new (TLSSocket as Untyped)(given, options);
  const inner = given ?? new Socket();
  const { highWaterMark, signal, noDelay, keepAlive, keepAliveInitialDelay, onread } = options;
  Socket.call(this, { allowHalfOpen: given ? given.allowHalfOpen : options.allowHalfOpen, highWaterMark, signal, noDelay, keepAlive, keepAliveInitialDelay, onread });
  Object.assign(this, { _parent: given ?? null, server: options.server ?? null, encrypted: true, authorized: false, authorizationError: null, secureConnecting: true, alpnProtocol: null });
  this.servername = options.servername ?? null;
  // Unlike `tls.connect`, the constructor leaves the verdict to the program unless it is asked not to.
  const transport = new SecureTransport(this, inner, { ...options, rejectUnauthorized: Boolean(options.rejectUnauthorized) });
  Object.defineProperty(this, TRANSPORT, { value: transport });
  this._link.attach(transport);
  const begin = (): void => {
    transport.start();
    inner._link?.setReading(true);
    if (this.connecting) this._link.connected();
  };
  this.connecting = Boolean(inner.connecting);
  if (given && !inner.connecting) process.nextTick(begin);
  else inner.once("connect", begin);
  return undefined;
});
type TLSSocket = Methods;

export = TLSSocket;
