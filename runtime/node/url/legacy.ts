// The lenient parser of `node:url`, from before `URL`.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import whatwg = require("node:internal/url/whatwg");
import validate = require("node:internal/validate");
import parser = require("node:native/url");
import querystring = require("node:querystring");

type Part = "protocol" | "auth" | "host" | "port" | "hostname" | "hash" | "search" | "pathname" | "path" | "href";
type Parsed = Record<Part, string | null> & { slashes: boolean | null; query: string | object | null };

const FIELDS = ["protocol", "slashes", "auth", "host", "port", "hostname", "hash", "search", "query", "pathname", "path", "href"];
/** The schemes that always have `//`. */
const isSlashed = (protocol: string | null): boolean => /^(?:https?|ftp|gopher|file|wss?):?$/.test(protocol ?? "");
const percent = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;

// A function, because old code calls it without `new`.
function Url(this: Record<string, unknown>): void {
  for (const field of FIELDS) this[field] = null;
}

function blank(): Parsed {
  return Reflect.construct(Url, []);
}

/** Fills in the user and the host, and gives what follows them. */
function parseAuthority(url: Parsed, text: string, input: string): string {
  const end = text.search(/[/?#]|$/);
  const authority = text.slice(0, end).replace(/[\t\n\r]/g, "");
  const at = authority.lastIndexOf("@");
  if (at >= 0) url.auth = decodeURIComponent(authority.slice(0, at));
  const after = authority.slice(at + 1);
  const hostEnd = after.search(/[ "%';<>\\^`{|}]|$/);
  const [, name, port] = /^(.*?)(?::(\d*))?$/s.exec(after.slice(0, hostEnd)) ?? [];
  const isNumeric = name.startsWith("[") && name.endsWith("]");
  const lower = name.length > 255 ? "" : name.toLowerCase();
  const hostname = /[^ -~]/.test(lower) ? parser.toAscii(lower) : lower;
  if (!isNumeric && name.includes(":")) validate.invalid("url", "Invalid port in url", input);
  if ((lower !== "" && hostname === "") || (!isNumeric && /[[\]@]/.test(hostname))) {
    throw Object.assign(errors.coded(new TypeError("Invalid URL"), "ERR_INVALID_URL"), { input });
  }
  url.port = port || null;
  url.host = port ? `${hostname}:${port}` : hostname;
  url.hostname = isNumeric ? hostname.slice(1, -1) : hostname;
  const rest = after.slice(hostEnd) + text.slice(end);
  return isNumeric && !rest.startsWith("/") ? `/${rest}` : rest;
}

function parseInto(url: Parsed, input: string, parsesQuery?: boolean, slashesDenoteHost?: boolean): Parsed {
  let rest = validate.string(input, "url").trim();
  const queryStart = rest.search(/[?#]|$/);
  rest = rest.slice(0, queryStart).replaceAll("\\", "/") + rest.slice(queryStart);
  const isPlainPath = !slashesDenoteHost && /^\/\/?(?!\/)[^\s#@]*$/.test(rest);
  const scheme = /^[a-z\d.+-]+:/i.exec(rest)?.[0];
  if (scheme !== undefined) [url.protocol, rest] = [scheme.toLowerCase(), rest.slice(scheme.length)];
  if (url.protocol !== "javascript:" && !isPlainPath) {
    if (rest.startsWith("//") && (slashesDenoteHost || scheme !== undefined || /^\/\/[^@/]+@[^@/]/.test(rest))) [url.slashes, rest] = [true, rest.slice(2)];
    if (url.slashes || (scheme !== undefined && !isSlashed(url.protocol))) rest = parseAuthority(url, rest, input);
    rest = rest.replace(/[\t\n\r "'<>\\^`{|}]/g, percent);
  }
  const [, pathname, search, hash] = /^([^?#]*)(\?[^#]*)?(#.*)?$/s.exec(rest) ?? [];
  url.hash = hash ?? null;
  url.search = search ?? null;
  url.query = parsesQuery ? querystring.parse(search?.slice(1)) : (search?.slice(1) ?? null);
  url.pathname = pathname || (isSlashed(url.protocol) && url.hostname ? "/" : null);
  return complete(url);
}

function complete(url: Parsed): Parsed {
  url.path = url.pathname || url.search ? (url.pathname ?? "") + (url.search ?? "") : null;
  url.href = spell(url);
  return url;
}

function spell(url: Partial<Parsed>): string {
  const { hostname, query } = url;
  const protocol = !url.protocol || url.protocol.endsWith(":") ? url.protocol || "" : `${url.protocol}:`;
  const auth = url.auth ? `${encodeURIComponent(url.auth).replaceAll("%3A", ":")}@` : "";
  const named = hostname && (hostname.includes(":") && !hostname.startsWith("[") ? `[${hostname}]` : hostname) + (url.port ? `:${url.port}` : "");
  let host = url.host || named ? auth + (url.host || named) : "";
  let pathname = (url.pathname || "").replace(/[#?]/g, percent);
  if (url.slashes || (isSlashed(protocol) && host)) {
    if (pathname && !pathname.startsWith("/")) pathname = `/${pathname}`;
    host = `//${host}`;
  } else if (protocol === "file:") {
    host = "//";
  }
  const search = (url.search || (typeof query === "object" ? querystring.stringify(query) : "")).replaceAll("#", "%23");
  const marked = (mark: string, text: string): string => (text && !text.startsWith(mark) ? mark + text : text);
  return protocol + host + pathname + marked("?", search) + marked("#", url.hash || "");
}

function parse(input: unknown, parsesQuery?: boolean, slashesDenoteHost?: boolean): Parsed {
  return input instanceof Url ? (input as unknown as Parsed) : parseInto(blank(), input as string, parsesQuery, slashesDenoteHost);
}

function format(url: unknown, options: Record<string, boolean> = {}): string {
  if (typeof url === "string") return spell(parse(url));
  if (typeof url !== "object" || url === null) binding.throwWrongType("urlObject", "one of type object or string", url);
  if (!(url instanceof whatwg.URL)) return spell(url as Parsed);
  const copy = new whatwg.URL(url.href);
  if (options.auth === false) copy.username = copy.password = "";
  if (options.search === false) copy.search = "";
  if (options.fragment === false) copy.hash = "";
  return options.unicode ? copy.href.replace(copy.hostname, () => parser.toUnicode(copy.hostname)) : copy.href;
}

/** Only a path with no root can keep a `..` at its start. */
function withoutDots(path: string): string {
  const [kept, segments, root] = [[] as string[], path.split("/"), path.startsWith("/") ? "/" : ""];
  for (const segment of segments.slice(root.length)) {
    if (segment === ".." && kept.length > 0 && kept.at(-1) !== "..") kept.pop();
    else if (segment === ".." ? !root : segment !== ".") kept.push(segment);
  }
  if (/(?:^|\/)\.\.?$/.test(path)) kept.push("");
  return root + kept.join("/");
}

/** <https://www.rfc-editor.org/rfc/rfc3986#section-5.2.2> */
function resolveObject(source: unknown, reference: unknown): Parsed {
  const [base, relative] = [parse(source, false, true), parse(reference, false, true)];
  if (relative.protocol && (relative.protocol !== base.protocol || !isSlashed(base.protocol))) return complete(Object.assign(blank(), relative));
  const result = Object.assign(blank(), base, { hash: relative.hash });
  if (relative.slashes) {
    const { host, hostname, port } = relative;
    Object.assign(result, { slashes: true, auth: relative.auth ?? (host === base.host ? base.auth : null), host, hostname, port });
    result.pathname = relative.pathname ?? (isSlashed(base.protocol) && host ? "/" : null);
  } else if (relative.pathname) {
    const folder = base.pathname?.slice(0, base.pathname.lastIndexOf("/") + 1) ?? (base.host ? "/" : "");
    result.pathname = relative.pathname.startsWith("/") ? relative.pathname : folder + relative.pathname;
  }
  if (relative.slashes || relative.pathname) result.pathname &&= withoutDots(result.pathname);
  if (relative.slashes || relative.pathname || relative.search !== null) [result.search, result.query] = [relative.search, relative.query];
  return complete(result);
}

const resolve = (source: unknown, reference: unknown): string => spell(resolveObject(source, reference));

Object.assign(Url.prototype, {
  parse(this: Parsed, input: string, parsesQuery?: boolean, slashesDenoteHost?: boolean): Parsed {
    return parseInto(this, input, parsesQuery, slashesDenoteHost);
  },
  format(this: Parsed): string {
    return spell(this);
  },
  resolve(this: Parsed, reference: unknown): string {
    return resolve(this, reference);
  },
  resolveObject(this: Parsed, reference: unknown): Parsed {
    return resolveObject(this, reference);
  },
});

export = { Url, format, parse, resolve, resolveObject };
