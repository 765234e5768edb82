// `node:internal/net/connect`: from a name to a connection, trying each of its addresses in turn.

import addresses = require("node:internal/net/address");
import binding = require("node:internal/binding");
import channels = require("node:internal/net/channel");
import errors = require("node:internal/errors");
import native = require("node:native/net");
import Socket = require("node:internal/net/socket");
import validate = require("node:internal/validate");

interface Candidate {
  address: string;
  family: number;
}

const ADDRCONFIG = 32;
const defaults = { autoSelectFamily: true, attemptTimeout: 500 };
/** Each socket's current attempt, so that the late news of an abandoned one is ignored. */
const attempts = new WeakMap<Socket, object>();

function connect(socket: Socket, options: Settings): void {
  const attempt = {};
  attempts.set(socket, attempt);
  const isCurrent = (): boolean => socket.connecting && attempts.get(socket) === attempt;
  if (options.path) return dial(socket, [{ address: validate.string(options.path, "options.path"), family: 0 }], -1, options);

  const { localAddress, localPort, host: givenHost, port: givenPort } = options;
  if (localAddress && !addresses.isIP(localAddress)) throw invalidAddress(localAddress);
  if (localPort) validate.number(localPort, "options.localPort");
  if (typeof givenPort !== "number" && typeof givenPort !== "string") binding.throwWrongType("options.port", "one of type number or string", givenPort);
  const [host, port] = [validate.string(givenHost || "localhost", "options.host"), addresses.checkPort(givenPort, "Port")];
  const family = addresses.isIP(host);
  if (family !== 0) return process.nextTick(() => isCurrent() && dial(socket, [{ address: host, family }], port, options));

  const lookup: AnyFunction = validate.func(options.lookup ?? (require("node:dns") as Untyped).lookup, "options.lookup");
  const isFixed = options.family === 4 || options.family === 6 || options.family === "IPv4" || options.family === "IPv6";
  const all = (options.autoSelectFamily ?? defaults.autoSelectFamily) && !isFixed && !localAddress;
  socket._host = host;
  const request = { family: options.family, hints: options.hints || (isFixed ? 0 : ADDRCONFIG) };
  lookup(host, all ? { ...request, all } : request, (error: unknown, found: Untyped, foundFamily: number) => {
    const candidates: Candidate[] = Array.isArray(found) ? found : [{ address: found, family: foundFamily }];
    if (error) socket.emit("lookup", error, undefined, undefined, host);
    else for (const candidate of candidates) socket.emit("lookup", error, candidate.address, candidate.family, host);
    if (!isCurrent()) return;
    const usable = candidates.filter((candidate) => addresses.isIP(candidate.address) !== 0);
    if (error || usable.length === 0) process.nextTick(() => socket.destroy(error || invalidAddress(candidates[0]?.address)));
    else dial(socket, alternate(usable), port, options);
  });
}

const invalidAddress = (address: unknown): Error => errors.coded(new TypeError(`Invalid IP address: ${address}`), "ERR_INVALID_IP_ADDRESS");

/** Without repeats, and with the two families in turn. */
function alternate(candidates: Candidate[]): Candidate[] {
  const distinct = [...new Map(candidates.map((candidate) => [candidate.address, candidate])).values()];
  const groups = [...Map.groupBy(distinct, (candidate) => candidate.family).values()];
  return distinct.flatMap((_, index) => groups.flatMap((group) => group[index] ?? []));
}

function dial(socket: Socket, candidates: Candidate[], port: number, options: Settings, failures: Settings[] = []): void {
  const { address, family } = candidates[failures.length];
  const isLast = failures.length === candidates.length - 1;
  const fail = (error: Settings): void => {
    if (port >= 0) socket.emit("connectionAttemptFailed", address, port, family, error);
    failures.push(error);
    if (!socket.connecting) return;
    if (isLast) return void socket.destroy(failures.length === 1 ? error : Object.assign(new AggregateError(failures), { code: failures[0].code }));
    socket._handle?.close(() => {});
    socket._handle = null;
    dial(socket, candidates, port, options, failures);
  };
  if (port >= 0 && options.blockList?.check(address, `ipv${family}`)) return fail(errors.coded(new Error(`IP(${address}) is blocked by net.BlockList`), "ERR_IP_BLOCKED"));
  if (candidates.length > 1) (socket.autoSelectFamilyAttemptedAddresses ??= []).push(`${address}:${port}`);
  if (port >= 0) socket.emit("connectionAttempt", address, port, family);
  if (!socket.connecting) return;

  const local = options.localAddress || (options.localPort ? (family === 6 ? "::" : "0.0.0.0") : undefined);
  const channel = native.connect(address, port, local, options.localPort ?? 0);
  if (channel < 0) return native.afterClose(() => fail(channels.failure(channel, "connect", address, port)));
  const link = socket._link;
  link.attachChannel(channel);
  const transport = socket._handle;
  const giveUp = (): void => {
    if (socket._handle !== transport) return;
    socket.emit("connectionAttemptTimeout", address, port, family);
    fail(Object.assign(new Error(`connect ETIMEDOUT ${address}:${port}`), { code: "ETIMEDOUT", syscall: "connect", address, port }));
  };
  const timer = isLast ? undefined : setTimeout(giveUp, options.autoSelectFamilyAttemptTimeout ?? defaults.attemptTimeout).unref();
  native.listen(channel, (event, value) => {
    if (event !== channels.EVENT.connected) return link.report(event, value);
    if (timer) clearTimeout(timer);
    return value < 0 ? fail(channels.failure(value, "connect", address, port)) : link.connected();
  });
}

export = { connect, defaults };
