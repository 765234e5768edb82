// `node:dns`, with `node:dns/promises` as its `promises`. `lookup` asks the system; the rest ask name servers.

import addresses = require("node:internal/net/address");
import errors = require("node:internal/errors");
import exporting = require("node:internal/exporting");
import native = require("node:native/net");
import validate = require("node:internal/validate");

interface Found {
  address: string;
  family: number;
}

const ORDERS = ["verbatim", "ipv4first", "ipv6first"];
let defaultOrder = "verbatim";

const failure = (errno: number, code: string, syscall: string, hostname: string): Error =>
  Object.assign(new Error(`${syscall} ${code} ${hostname}`), { errno, code, syscall, hostname });

function lookup(hostname: string, given: Untyped, last?: AnyFunction): void {
  const callback: AnyFunction = validate.func(typeof given === "function" ? given : last, "callback");
  const options: Settings = typeof given === "number" ? { family: given } : typeof given === "function" ? {} : validate.object(given ?? {}, "options");
  const family = ({ IPv4: 4, IPv6: 6 } as Settings)[options.family] ?? validate.oneOf(options.family ?? 0, "options.family", [0, 4, 6]);
  const order = validate.oneOf(options.order ?? (options.verbatim === false ? "ipv4first" : defaultOrder), "options.order", ORDERS);
  if (!hostname) validate.invalid("hostname", hostname, "must be a non-empty string");
  const answer = (found: string[]): unknown => {
    const all: Found[] = found.map((address) => ({ address, family: addresses.isIP(address) }));
    if (order !== "verbatim") all.sort((one, other) => (one.family - other.family) * (order === "ipv4first" ? 1 : -1));
    return options.all ? callback(null, all) : callback(null, all[0].address, all[0].family);
  };
  if (addresses.isIP(validate.string(hostname, "hostname"))) return process.nextTick(answer, [hostname]);
  native.lookup(hostname, family, options.hints ?? 0, (found, errno, code) => (found ? answer(found) : callback(failure(errno, code, "getaddrinfo", hostname))));
}

function lookupService(address: string, port: number, callback: AnyFunction): void {
  if (!addresses.isIP(address)) validate.invalid("address", address);
  const checkedPort = addresses.checkPort(port, "Port");
  validate.func(callback, "callback");
  native.lookupService(address, checkedPort, (found, errno, code) => (found ? callback(null, ...found) : callback(failure(errno, code, "getnameinfo", address))));
}

const CODES = "NODATA FORMERR SERVFAIL NOTFOUND NOTIMP REFUSED BADQUERY BADNAME BADFAMILY BADRESP CONNREFUSED TIMEOUT FILE NOMEM DESTRUCTION BADSTR BADFLAGS NONAME BADHINTS NOTINITIALIZED LOADIPHLPAPI ADDRGETNETWORKPARAMS CANCELLED";

const common = {
  getDefaultResultOrder: (): string => defaultOrder,
  setDefaultResultOrder: (order: string): void => void (defaultOrder = validate.oneOf(order, "dnsOrder", ORDERS)),
  ...Object.fromEntries(CODES.split(" ").map((name) => [name, `E${name}`])),
  EOF: "EOF",
};

const promises = {
  lookup(hostname: string, options?: Untyped): Promise<Found | Found[]> {
    const { promise, resolve, reject } = Promise.withResolvers<Found | Found[]>();
    lookup(hostname, options, (error, address, family) => (error ? reject(error) : resolve(options?.all ? address : { address, family })));
    return promise;
  },
  lookupService(address: string, port: number): Promise<object> {
    if (port === undefined) throw errors.coded(new TypeError('The "address" and "port" arguments must be specified'), "ERR_MISSING_ARGS");
    const { promise, resolve, reject } = Promise.withResolvers<object>();
    lookupService(address, port, (error, hostname, service) => (error ? reject(error) : resolve({ hostname, service })));
    return promise;
  },
  ...common,
};

const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");
const dns = {
  lookup: Object.assign(lookup, { [PROMISIFIED]: promises.lookup }),
  lookupService: Object.assign(lookupService, { [PROMISIFIED]: promises.lookupService }),
  ADDRCONFIG: 32, ALL: 16, V4MAPPED: 8,
  ...common,
  promises,
};

const QUERIES = "Resolver getServers setServers resolve resolve4 resolve6 resolveAny resolveCaa resolveCname resolveMx resolveNaptr resolveNs resolvePtr resolveSoa resolveSrv resolveTxt reverse";
const resolvers = (): Untyped => require("node:internal/dns/resolver?dns");
exporting.lazy(dns, QUERIES, () => resolvers().withCallbacks ?? {});
exporting.lazy(promises, QUERIES, () => resolvers().withPromises ?? {});

export = dns;
