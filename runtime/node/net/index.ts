// `node:net`.

import addresses = require("node:internal/net/address");
import connecting = require("node:internal/net/connect");
import exporting = require("node:internal/exporting");
import Server = require("node:internal/net/server");
import Socket = require("node:internal/net/socket");
import validate = require("node:internal/validate");

function connect(...operands: unknown[]): Socket {
  const normalized = addresses.normalize(operands);
  const [options] = normalized;
  const socket = new Socket(options);
  if (options.timeout) socket.setTimeout(options.timeout);
  return socket.connect(normalized);
}

const { defaults } = connecting;
const { isIP, isIPv4, isIPv6 } = addresses;

const net = {
  _normalizeArgs: addresses.normalize,
  connect,
  createConnection: connect,
  createServer: (options?: unknown, listener?: AnyFunction): Server => new Server(options, listener),
  isIP, isIPv4, isIPv6, Server, Socket,
  Stream: Socket,
  getDefaultAutoSelectFamily: (): boolean => defaults.autoSelectFamily,
  setDefaultAutoSelectFamily: (value: boolean): void => void (defaults.autoSelectFamily = validate.boolean(value, "value")),
  getDefaultAutoSelectFamilyAttemptTimeout: (): number => defaults.attemptTimeout,
  setDefaultAutoSelectFamilyAttemptTimeout: (value: number): void => void (defaults.attemptTimeout = Math.max(10, validate.integer(value, "value", 1))),
};

exporting.lazy(net, "BlockList SocketAddress", () => require("node:internal/net/block_list?BlockList,SocketAddress"));

export = net;
