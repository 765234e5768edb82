// `node:tls`.

import addresses = require("node:internal/net/address");
import callable = require("node:internal/events/callable");
import contexts = require("node:internal/tls/context");
import errors = require("node:internal/errors");
import native = require("node:native/tls");
import NetServer = require("node:internal/net/server");
import TLSSocket = require("node:internal/tls/socket");
import validate = require("node:internal/validate");

const { SecureContext, checkServerIdentity, defaults } = contexts;
type SecureContext = InstanceType<typeof SecureContext>;

function connect(...operands: Untyped[]): TLSSocket {
  const [first, callback] = addresses.normalize(operands);
  const options: Settings = { ...first, ...operands.slice(1, 3).find((operand) => typeof operand === "object") };
  options.rejectUnauthorized = (options.rejectUnauthorized ?? process.env.NODE_TLS_REJECT_UNAUTHORIZED !== "0") !== false;
  if (options.servername && addresses.isIP(options.servername)) {
    validate.invalid("options.servername", options.servername, "Setting the TLS ServerName to an IP address is not permitted.");
  }
  const socket = new TLSSocket(options.socket, { ...options, isServer: false });
  if (callback) socket.once("secureConnect", callback);
  if (options.socket) return socket;
  if (options.timeout) socket.setTimeout(options.timeout);
  return socket.connect(options);
}

const SECURITY: unique symbol = Symbol("security");

class Methods extends NetServer {
  declare [SECURITY]: { options: Settings; context: SecureContext; named: [suffix: string, isWild: boolean, context: SecureContext][] };

  setSecureContext(options: Settings): void {
    this[SECURITY].context = new SecureContext(options);
  }

  addContext(name: string, context: Settings): void {
    if (!name) throw errors.coded(new Error('"servername" is required parameter for Server.addContext'), "ERR_TLS_REQUIRED_SERVER_NAME");
    this[SECURITY].named.unshift([name.replace(/^\*/, ""), name.startsWith("*"), context instanceof SecureContext ? context : new SecureContext(context)]);
  }
}

function onConnection(this: Methods, raw: unknown): void {
  const { options, context, named } = this[SECURITY];
  const byName = (name: string, callback: AnyFunction): unknown => callback(null, named.find(([suffix, isWild]) => (isWild ? name.replace(/^[^.]*/, "") : name) === suffix)?.[2]);
  const socket = new TLSSocket(raw, {
    ...options,
    isServer: true,
    server: this,
    secureContext: context,
    rejectUnauthorized: options.rejectUnauthorized !== false,
    SNICallback: options.SNICallback ?? byName,
  });
  const onError = (error: unknown): unknown => this.emit("tlsClientError", error, socket);
  const timer = setTimeout(() => socket.destroy(errors.coded(new Error("TLS handshake timeout"), "ERR_TLS_HANDSHAKE_TIMEOUT")), options.handshakeTimeout || 120_000).unref();
  socket.on("error", onError).once("close", () => clearTimeout(timer));
  socket.once("secure", () => {
    clearTimeout(timer);
    this.emit("secureConnection", socket.removeListener("error", onError));
  });
}

const Server = callable(Methods, function Server(this: Methods, given?: Untyped, listener?: AnyFunction): unknown {
  if (!(this instanceof Server)) return new (Server as Untyped)(given, listener);
  const [options, onSecure] = typeof given === "function" ? [{}, given] : [validate.object(given ?? {}, "options"), listener];
  NetServer.call(this, options, onConnection);
  this[SECURITY] = { options, context: new SecureContext(options), named: [] };
  return void (onSecure && this.on("secureConnection", onSecure));
});

const CIPHERS = [
  "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256", "TLS_AES_128_GCM_SHA256",
  ...["ECDSA", "RSA"].flatMap((signer) => ["AES128-GCM-SHA256", "AES256-GCM-SHA384", "CHACHA20-POLY1305"].map((cipher) => `ECDHE-${signer}-${cipher}`)),
];

let roots: readonly string[] | undefined;
const toPem = (der: Buffer): string => `-----BEGIN CERTIFICATE-----\n${der.toString("base64").replace(/.{1,72}/g, "$&\n")}-----END CERTIFICATE-----`;
const rootCertificates = (): readonly string[] => (roots ??= Object.freeze(native.roots().map(toPem)));

export = {
  DEFAULT_CIPHERS: CIPHERS.join(":"),
  DEFAULT_ECDH_CURVE: "auto",
  get DEFAULT_MIN_VERSION(): string { return defaults.minVersion; },
  set DEFAULT_MIN_VERSION(version: string) { defaults.minVersion = version; },
  get DEFAULT_MAX_VERSION(): string { return defaults.maxVersion; },
  set DEFAULT_MAX_VERSION(version: string) { defaults.maxVersion = version; },
  get rootCertificates(): readonly string[] { return rootCertificates(); },
  getCiphers: (): string[] => CIPHERS.map((name) => name.toLowerCase()).sort(),
  setDefaultCACertificates: (certificates: unknown[]): void => void (defaults.authorities = contexts.toPem(validate.array(certificates, "certs"), "ca")),
  checkServerIdentity,
  createSecureContext: (options?: Settings): SecureContext => new SecureContext(options),
  SecureContext, TLSSocket, Server,
  createServer: (options?: unknown, listener?: AnyFunction): Methods => new Server(options, listener),
  connect,
};
