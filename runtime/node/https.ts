// `node:https`. TLS is loaded only when a server or a connection is made.

import callable = require("node:internal/events/callable");
import client = require("node:internal/http/client");
import exporting = require("node:internal/exporting");
import HttpAgent = require("node:internal/http/agent");

/** Connections that differ in any of these cannot stand in for each other. */
const SECURITY_OPTIONS = ["ca", "cert", "key", "pfx", "rejectUnauthorized", "servername", "minVersion", "maxVersion", "secureProtocol", "ALPNProtocols"];
const identities = new WeakMap<object, number>();
let lastIdentity = 0;

function identify(value: object | undefined): number | string {
  if (value && !identities.has(value)) identities.set(value, ++lastIdentity);
  return (value && identities.get(value)) ?? "";
}

class AgentMethods extends HttpAgent {
  override createConnection(...operands: Untyped[]): Untyped {
    return require("node:tls").connect(...operands.filter((operand) => typeof operand !== "function"));
  }

  override getName(options: Settings = {}): string {
    const shown = SECURITY_OPTIONS.map((name) => [options[name] ?? ""].flat().map((each) => each?.pem ?? each).join());
    return [super.getName(options), ...shown, identify(options.checkServerIdentity), identify(options.secureContext)].join(":");
  }
}

const Agent = callable(AgentMethods, function Agent(this: AgentMethods, options?: Settings): unknown {
  return this instanceof Agent ? HttpAgent.call(this, { defaultPort: 443, protocol: "https:", ...options }) : new (Agent as Untyped)(options);
});

function request(...operands: unknown[]): InstanceType<typeof client.ClientRequest> {
  const [options, callback] = client.normalize(operands);
  return new client.ClientRequest({ ...options, _defaultAgent: https.globalAgent }, callback);
}

const https = {
  Agent,
  globalAgent: new Agent({ keepAlive: true, scheduling: "lifo", timeout: 5000 }),
  createServer: (options?: unknown, listener?: AnyFunction): unknown => new (https as Untyped).Server(options, listener),
  get: (...operands: unknown[]): unknown => request(...operands).end(),
  request,
};

exporting.lazy(https, "Server", () => require("node:internal/http/secure_server"));

export = https;
