// `node:querystring`.

import errors = require("node:internal/errors");

type Coder = (text: string) => string;
type Query = Record<string, string | string[]>;

function escape(value: unknown): string {
  const text = typeof value === "object" ? String(value) : `${value}`;
  if (!text.isWellFormed()) throw errors.coded(new URIError("URI malformed"), "ERR_INVALID_URI");
  return encodeURIComponent(text);
}

function unescapeBuffer(text: string, decodeSpaces?: boolean): Buffer {
  const spaced = decodeSpaces ? text.replaceAll("+", " ") : text;
  return Buffer.from(spaced.replace(/%([\da-f]{2})/gi, (_, digits: string) => String.fromCharCode(parseInt(digits, 16))), "latin1");
}

function unescape(text: string, decodeSpaces?: boolean): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return unescapeBuffer(text, decodeSpaces).toString();
  }
}

function spell(value: unknown): string {
  if (typeof value === "number") return Number.isFinite(value) ? `${value}` : "";
  return typeof value === "string" || typeof value === "bigint" || typeof value === "boolean" ? `${value}` : "";
}

function stringify(query: unknown, separator?: string, equals?: string, options?: { encodeURIComponent?: Coder }): string {
  if (typeof query !== "object" || query === null) return "";
  const encode = options?.encodeURIComponent ?? querystring.escape;
  const pairs = Object.entries(query).flatMap(([key, values]) =>
    (Array.isArray(values) ? values : [values]).map((value) => encode(key) + (equals || "=") + encode(spell(value))),
  );
  return pairs.join(separator || "&");
}

function parse(text: unknown, separator?: string, equals?: string, options?: { maxKeys?: number; decodeURIComponent?: Coder }): Query {
  const query: Query = Object.create(null);
  if (typeof text !== "string") return query;
  const [most, sign] = [options?.maxKeys ?? 1000, equals || "="];
  const custom = options?.decodeURIComponent ?? (querystring.unescape === unescape ? undefined : querystring.unescape);
  const decode = (part: string): string => {
    if (custom === undefined) return part.includes("%") ? unescape(part.replaceAll("+", " ")) : part.replaceAll("+", " ");
    try {
      return part && custom(part.replaceAll("+", "%20"));
    } catch {
      return unescape(part.replaceAll("+", " "));
    }
  };
  for (const pair of text.split(separator || "&", most > 0 && most < 2 ** 32 ? most : undefined)) {
    if (pair === "") continue;
    const at = pair.indexOf(sign);
    const [key, value] = at < 0 ? [decode(pair), ""] : [decode(pair.slice(0, at)), decode(pair.slice(at + sign.length))];
    const earlier = query[key];
    if (Array.isArray(earlier)) earlier.push(value);
    else query[key] = earlier === undefined ? value : [earlier, value];
  }
  return query;
}

const querystring = { unescapeBuffer, unescape, escape, stringify, encode: stringify, parse, decode: parse };

export = querystring;
