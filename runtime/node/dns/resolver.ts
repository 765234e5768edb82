// `node:internal/dns/resolver`: questions to name servers.

import addresses = require("node:internal/net/address");
import errors = require("node:internal/errors");
import native = require("node:native/dns");
import net = require("node:native/net");
import validate = require("node:internal/validate");

type Shape = (fields: Untyped[], ttl: number) => Untyped;

const first: Shape = ([value]) => value;
/** For each type of record, its number and what Node makes of its fields. */
const TYPES: Record<string, [number, Shape]> = {
  A: [1, ([address], ttl) => ({ address, ttl })],
  AAAA: [28, ([address], ttl) => ({ address, ttl })],
  CNAME: [5, first],
  MX: [15, ([priority, exchange]) => ({ exchange, priority, type: "MX" })],
  NS: [2, first],
  TXT: [16, (entries) => entries],
  SRV: [33, ([priority, weight, port, name]) => ({ name, port, priority, weight, type: "SRV" })],
  NAPTR: [35, ([order, preference, flags, service, regexp, replacement]) => ({ flags, service, regexp, replacement, order, preference })],
  PTR: [12, first],
  SOA: [6, ([nsname, hostmaster, serial, refresh, retry, expire, minttl]) => ({ nsname, hostmaster, serial, refresh, retry, expire, minttl })],
  CAA: [257, ([critical, tag, value]) => ({ critical, [tag]: value, type: "CAA" })],
  ANY: [255, first],
};

function shapeAnswer(type: string, records: [type: number, ttl: number, ...fields: Untyped[]][], wantsTtl: boolean): unknown[] {
  return Object.entries(TYPES).flatMap(([name, [number, shape]]) => {
    const values = records.filter((record) => record[0] === number && (type === name || type === "ANY")).map(([, ttl, ...fields]) => shape(fields, ttl));
    if (type === "ANY") return values.map((value) => ({ ...(typeof value === "string" ? { value } : Array.isArray(value) ? { entries: value } : value), type: name }));
    return wantsTtl ? values : values.map((value) => value.address ?? value);
  });
}

function parseServer(text: string): [string, number] {
  const [, v6, v4, port = "53"] = addresses.isIP(validate.string(text, "servers")) ? [text, text] : (/^(?:\[(.*)\]|([^:]*))(?::(\d+))?$/.exec(text) ?? []);
  if (!addresses.isIP(v6 ?? v4)) throw errors.coded(new TypeError(`Invalid IP address: ${text}`), "ERR_INVALID_IP_ADDRESS");
  return [v6 ?? v4, addresses.checkPort(port, "Port")];
}

class Base {
  #servers = native.systemServers().map(parseServer);
  #timeout: number;
  #tries: number;
  #pending = new Set<(code: string) => void>();

  constructor(options?: Settings) {
    this.#timeout = validate.integer(options?.timeout ?? -1, "options.timeout", -1);
    this.#tries = validate.integer(options?.tries ?? 4, "options.tries", 1);
  }

  getServers(): string[] {
    return this.#servers.map(([address, port]) => (port === 53 ? address : addresses.isIPv6(address) ? `[${address}]:${port}` : `${address}:${port}`));
  }

  setServers(servers: string[]): void {
    this.#servers = validate.array(servers, "servers").map(parseServer);
  }

  cancel(): void {
    for (const fail of this.#pending) process.nextTick(fail, "ECANCELLED");
  }

  _query(type: string, hostname: string, options: Settings | undefined, callback: AnyFunction, asked = hostname): void {
    const syscall = asked === hostname ? `query${type[0]}${type.slice(1).toLowerCase()}` : "getHostByAddr";
    const fail = (code: string): unknown =>
      this.#pending.delete(fail) && callback(Object.assign(new Error(`${syscall} ${code} ${hostname}`), { errno: undefined, code, syscall, hostname }));
    this.#pending.add(fail);
    native.query(asked, TYPES[type][0], this.#servers.flat(), this.#timeout < 0 ? 2000 : this.#timeout, this.#tries, (records) => {
      const values = typeof records === "string" ? [] : shapeAnswer(type, records, Boolean(options?.ttl));
      if (values.length === 0) fail(typeof records === "string" ? records : "ENODATA");
      else if (this.#pending.delete(fail)) callback(null, type === "SOA" ? values[0] : values);
    });
  }
}

function reversed(address: string): string {
  const [family, , text] = net.parseAddress(address) ?? [];
  if (text === undefined) throw Object.assign(new Error(`getHostByAddr EINVAL ${address}`), { errno: -22, code: "EINVAL", syscall: "getHostByAddr", hostname: address });
  const bytes = Buffer.from(text, "latin1");
  return family === 4 ? `${[...bytes.subarray(12)].reverse().join(".")}.in-addr.arpa` : `${bytes.toString("hex").split("").reverse().join(".")}.ip6.arpa`;
}

/** A module's worth of functions. `adapt` makes a method of one that takes a name, perhaps options, and a callback. */
function offer(adapt: (query: (resolver: Base, name: string, options: Untyped, callback: AnyFunction) => void) => AnyFunction): Settings {
  class Resolver extends Base {}
  const methods: Settings = {
    resolve: adapt((resolver, name, type = "A", callback) => resolver._query(Object.hasOwn(TYPES, type) ? type : validate.invalid("rrtype", type), name, undefined, callback)),
    reverse: adapt((resolver, address, _, callback) => resolver._query("PTR", address, undefined, callback, reversed(address))),
  };
  for (const type of Object.keys(TYPES)) {
    const suffix = ({ A: "4", AAAA: "6" } as Settings)[type] ?? type[0] + type.slice(1).toLowerCase();
    methods[`resolve${suffix}`] = adapt((resolver, name, options, callback) => resolver._query(type, name, options, callback));
  }
  Object.assign(Resolver.prototype, methods);
  const bound = Object.entries({ ...methods, getServers: shared.getServers, setServers: shared.setServers }).map(([name, method]) => [name, method.bind(shared)]);
  return { Resolver, ...Object.fromEntries(bound) };
}

const shared = new Base();

export = {
  withCallbacks: offer((query) => function (this: Base, name: string, ...rest: Untyped[]): void {
    query(this, validate.string(name, "name"), rest.length > 1 ? rest[0] : undefined, validate.func(rest.at(-1), "callback"));
  }),
  withPromises: offer((query) => function (this: Base, name: string, options: unknown): Promise<unknown> {
    const { promise, resolve, reject } = Promise.withResolvers();
    query(this, validate.string(name, "name"), options, (error, values) => (error ? reject(error) : resolve(values)));
    return promise;
  }),
};
