// `node:internal/tls/context`: certificates, keys and names.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import native = require("node:native/tls");
import net = require("node:native/net");

const VERSIONS = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"];
const defaults: Settings = { minVersion: "TLSv1.2", maxVersion: "TLSv1.3", authorities: undefined };

const failure = ([code, message]: string[]): Error => errors.coded(new Error(message), code);

function toPem(given: Untyped, name: string): string | undefined {
  if (!given) return undefined;
  if (Array.isArray(given)) return given.map((each) => toPem(each?.pem ?? each, name)).join("\n");
  if (ArrayBuffer.isView(given)) return Buffer.from(given.buffer, given.byteOffset, given.byteLength).toString();
  return typeof given === "string" ? given : binding.throwWrongType(`options.${name}`, "of type string or an instance of Buffer, TypedArray, or DataView", given);
}

function rank(version: string, bound: string): number {
  if (VERSIONS.includes(version)) return VERSIONS.indexOf(version);
  throw errors.coded(new TypeError(`${JSON.stringify(version)} is not a valid ${bound} TLS protocol version`), "ERR_TLS_INVALID_PROTOCOL_VERSION");
}

function decrypted(key: string | undefined, passphrase: unknown): string | undefined {
  if (!key?.includes("ENCRYPTED")) return key;
  return (require("node:crypto?passphrase") as Untyped).createPrivateKey({ key, passphrase }).export({ type: "pkcs8", format: "pem" });
}

class SecureContext {
  context: object;

  constructor(options: Settings = {}) {
    // Leaving these out quietly would make a connection other than the program meant.
    for (const name of ["pfx", "crl", "pskCallback"]) if (options[name]) throw new Error(`The ${name} option of node:tls is not implemented`);
    const [least, most] = [rank(options.minVersion ?? defaults.minVersion, "minimum"), rank(options.maxVersion ?? defaults.maxVersion, "maximum")];
    const only12 = options.secureProtocol?.startsWith("TLSv1_2");
    const key = decrypted(toPem(options.key, "key"), options.key?.[0]?.passphrase ?? options.passphrase);
    const made = native.context(toPem(options.ca, "ca") ?? defaults.authorities, toPem(options.cert, "cert"), key, least <= 2 && most >= 2, most === 3 && !only12);
    if (Array.isArray(made)) throw failure(made);
    this.context = made;
  }
}

/** A wildcard stands for part of the first label, or all of it, below a name of at least two labels. */
function matchesName(host: string, pattern: string): boolean {
  const labelsOf = (name: string): string[] => name.replace(/\.$/, "").replace(/[A-Z]/g, (letter) => letter.toLowerCase()).split(".");
  const [[first, ...rest], [wanted, ...wantedRest]] = [labelsOf(host), labelsOf(pattern)];
  if (!/^[!-~]+$/.test(pattern) || [wanted, ...wantedRest].includes("") || rest.join(".") !== wantedRest.join(".")) return false;
  const parts = wanted.split("*");
  if (parts.length !== 2 || wanted.includes("xn--")) return first === wanted;
  return rest.length >= 2 && first.length >= wanted.length - 1 && first.startsWith(parts[0]) && first.endsWith(parts[1]);
}

function checkServerIdentity(given: string, cert: Settings): Error | undefined {
  const host = `${given}`.replace(/\.$/, "");
  // A quoted name has characters that no host's name has, perhaps to pass for several.
  const names: string[] = cert.subjectaltname?.replace(/"(?:[^"\\]|\\.)*"/g, '"').split(", ") ?? [];
  const ofKind = (prefix: string): string[] => names.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
  const [hosts, addresses, common] = [ofKind("DNS:"), ofKind("IP Address:").map((text) => net.parseAddress(text)?.[1]), [cert.subject?.CN ?? []].flat()];
  const address = net.parseAddress(host)?.[1];
  if (address === undefined ? (hosts.length > 0 ? hosts : common).some((pattern) => matchesName(host, pattern)) : addresses.includes(address)) return undefined;
  const reason =
    address !== undefined ? `IP: ${host} is not in the cert's list: ${addresses.join(", ")}`
    : hosts.length > 0 ? `Host: ${host}. is not in the cert's altnames: ${cert.subjectaltname}`
    : common.length > 0 ? `Host: ${host}. is not cert's CN: ${common}`
    : "Cert does not contain a DNS name";
  return Object.assign(failure(["ERR_TLS_CERT_ALTNAME_INVALID", `Hostname/IP does not match certificate's altnames: ${reason}`]), { reason, host, cert });
}

function toName(attributes: string[]): Settings {
  const name: Settings = Object.create(null);
  for (let index = 0; index < attributes.length; index += 2) {
    const [label, value] = attributes.slice(index);
    name[label] = label in name ? [name[label], value].flat() : value;
  }
  return name;
}

/** As OpenSSL writes it: `Jan  2 03:04:05 2030 GMT`. */
const toDate = (time: number): string => new Date(time).toUTCString().replace(/^\w+, (\d+) (\w+) (\d+) (\S+)/, (_, day, month, year, clock) => `${month} ${day.replace(/^0/, " ")} ${clock} ${year}`);

function describeCertificate(raw: Buffer): Settings {
  const described = native.describe(raw);
  if (described === undefined) return { raw };
  const [subject, issuer, subjectaltname, from, to, ca, serial, pubkey] = described;
  // Only a program that asks for certificates has the hashes linked in.
  const { digest } = require("node:native/hashes?getPeer,checkServerIdentity") as Untyped;
  const [fingerprint, fingerprint256, fingerprint512] = ["sha1", "sha256", "sha512"].map((name) => digest?.(name, raw).toString("hex").toUpperCase().replace(/..(?=.)/g, "$&:"));
  return {
    subject: toName(subject), issuer: toName(issuer), ...(subjectaltname && { subjectaltname }), ca, pubkey, valid_from: toDate(from), valid_to: toDate(to),
    fingerprint, fingerprint256, fingerprint512, serialNumber: serial.toString("hex").toUpperCase().replace(/^00(?=.)/, ""), raw,
  };
}

/** From a list of names, or from the form that they have on the wire. */
function toProtocols(given: Untyped): string[] {
  if (!ArrayBuffer.isView(given)) return Array.from(given ?? [], String);
  const names = [];
  for (let rest = Buffer.from(given); rest.length > 0; rest = rest.subarray(1 + rest[0])) names.push(rest.toString("utf8", 1, 1 + rest[0]));
  return names;
}

export = { SecureContext, checkServerIdentity, defaults, describeCertificate, failure, toPem, toProtocols };
