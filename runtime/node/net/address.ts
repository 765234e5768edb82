// `node:internal/net/address`: IP addresses and ports.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import native = require("node:native/net");

const isIP = (text: unknown): number => native.parseAddress(`${text}`)?.[0] ?? 0;
const isIPv4 = (text: unknown): boolean => isIP(text) === 4;
const isIPv6 = (text: unknown): boolean => isIP(text) === 6;

function checkPort(port: unknown, name: string, least = 0): number {
  const number = typeof port === "number" || (typeof port === "string" && port.trim() !== "") ? Number(port) : NaN;
  if (Number.isInteger(number) && number >= least && number < 65536) return number;
  const received = port === undefined || port === null ? port : `type ${typeof port} (${binding.inspect(port)})`;
  throw errors.coded(new RangeError(`${name} should be ${least === 0 ? ">=" : ">"} 0 and < 65536. Received ${received}.`), "ERR_SOCKET_BAD_PORT");
}

const isPath = (value: unknown): value is string => typeof value === "string" && !(Number(value) >= 0);

/** The options and the callback of `connect` or `listen`, from any of their forms. */
function normalize(operands: Untyped[]): [Settings, AnyFunction | null] {
  const [first, second] = operands;
  if (Array.isArray(first)) return first as [Settings, AnyFunction | null];
  const callback = typeof operands.at(-1) === "function" ? operands.at(-1) : null;
  if (typeof first === "object" && first !== null) return [first, callback];
  if (isPath(first)) return [{ path: first }, callback];
  return [operands.length === 0 ? {} : typeof second === "string" ? { port: first, host: second } : { port: first }, callback];
}

export = { checkPort, isIP, isIPv4, isIPv6, isPath, normalize };
