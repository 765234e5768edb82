// `node:internal/http/secure_server`.

import callable = require("node:internal/events/callable");
import servers = require("node:internal/http/server");
import tls = require("node:tls");
import validate = require("node:internal/validate");

class Methods extends tls.Server {}

const { close, closeAllConnections, closeIdleConnections, setTimeout } = servers.Server.prototype;
Object.assign(Methods.prototype, { close, closeAllConnections, closeIdleConnections, setTimeout });

const Server = callable(Methods, function Server(this: Methods, given?: Untyped, listener?: AnyFunction): unknown {
  if (!(this instanceof Server)) return new (Server as Untyped)(given, listener);
  const options: Settings = typeof given === "function" ? {} : validate.object(given ?? {}, "options");
  tls.Server.call(this, { noDelay: true, ALPNProtocols: ["http/1.1"], ...options });
  servers.serve(this, "secureConnection", options, typeof given === "function" ? given : listener);
  return void this.on("tlsClientError", (error, socket) => this.emit("clientError", error, socket));
});

export = { Server };
