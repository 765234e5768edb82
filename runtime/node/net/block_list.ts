// `node:internal/net/block_list`.

import addresses = require("node:internal/net/address");
import errors = require("node:internal/errors");
import native = require("node:native/net");
import targets = require("node:internal/events/target");
import validate = require("node:internal/validate");

class SocketAddress {
  #parts: Settings;

  constructor(options: Settings = {}) {
    const family = `${validate.object(options, "options").family ?? "ipv4"}`.toLowerCase();
    if (family !== "ipv4" && family !== "ipv6") validate.invalid("options.family", options.family);
    const parsed = native.parseAddress(validate.string(options.address ?? (family === "ipv4" ? "127.0.0.1" : "::"), "options.address"));
    if (`ipv${parsed?.[0]}` !== family) throw errors.coded(new Error("Invalid socket address"), "ERR_INVALID_ADDRESS");
    this.#parts = { address: parsed?.[1], port: addresses.checkPort(options.port ?? 0, "options.port"), family, flowlabel: options.flowlabel ?? 0 };
  }

  static isSocketAddress(value: unknown): boolean {
    return value instanceof SocketAddress;
  }

  static parse(text: string): SocketAddress | undefined {
    const [, v6, v4, port = "0"] = /^(?:\[(.*)\]|([^:]*))(?::(\d+))?$/.exec(validate.string(text, "input")) ?? [];
    const isValid = (v6 === undefined ? addresses.isIPv4(v4) : addresses.isIPv6(v6)) && Number(port) < 65536;
    return isValid ? new SocketAddress({ address: v6 ?? v4, port: Number(port), family: v6 === undefined ? "ipv4" : "ipv6" }) : undefined;
  }

  get address(): string { return this.#parts.address; }
  get port(): number { return this.#parts.port; }
  get family(): string { return this.#parts.family; }
  get flowlabel(): number { return this.#parts.flowlabel; }

  toJSON(): object {
    return { ...this.#parts };
  }
}

const toAddress = (given: unknown, family: string): SocketAddress =>
  given instanceof SocketAddress ? given : new SocketAddress({ address: validate.string(given, "address"), family });
/** As a number of 128 bits. */
const toNumber = ({ address }: SocketAddress): bigint => BigInt(`0x${Buffer.from(native.parseAddress(address)?.[2], "latin1").toString("hex")}`);
const show = ({ family, address }: SocketAddress): string => `${family.replace("ip", "IP")} ${address}`;

class BlockList {
  #rules: { text: string; first: bigint; last: bigint }[] = [];

  static isBlockList(value: unknown): boolean {
    return value instanceof BlockList;
  }

  addAddress(given: unknown, family = "ipv4"): void {
    const address = toAddress(given, family);
    this.#rules.push({ text: `Address: ${show(address)}`, first: toNumber(address), last: toNumber(address) });
  }

  addRange(from: unknown, to: unknown, family = "ipv4"): void {
    const [start, end] = [toAddress(from, family), toAddress(to, family)];
    if (toNumber(start) > toNumber(end)) validate.invalid("start", start, "must come before end");
    this.#rules.push({ text: `Range: ${show(start)}-${end.address}`, first: toNumber(start), last: toNumber(end) });
  }

  addSubnet(given: unknown, prefix: number, family = "ipv4"): void {
    const network = toAddress(given, family);
    const bits = network.family === "ipv4" ? 32 : 128;
    const mask = (1n << BigInt(bits - validate.integer(prefix, "prefix", 0, bits))) - 1n;
    this.#rules.push({ text: `Subnet: ${show(network)}/${prefix}`, first: toNumber(network) & ~mask, last: toNumber(network) | mask });
  }

  check(given: unknown, family = "ipv4"): boolean {
    if (!(given instanceof SocketAddress) && `ipv${addresses.isIP(validate.string(given, "address"))}` !== family.toLowerCase()) return false;
    const number = toNumber(toAddress(given, family));
    return this.#rules.some(({ first, last }) => first <= number && number <= last);
  }

  get rules(): string[] {
    return this.#rules.map((rule) => rule.text).reverse();
  }

  toJSON(): string[] {
    return this.rules;
  }
}

targets.describe({ BlockList: [BlockList, "rules"], SocketAddress: [SocketAddress, "address port family flowlabel"] });

export = { BlockList, SocketAddress };
