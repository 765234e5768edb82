// `node:internal/http/fields`: the checks that keep a header's name and value from splitting a message.

import errors = require("node:internal/errors");
import native = require("node:native/http");

const MAX_REMEMBERED = 1024;
/** Names that have passed, with their lower case. */
const remembered = new Map<string, string>();

function validateHeaderName(name: unknown, label = "Header name"): void {
  if (!native.isToken(name)) throw errors.coded(new TypeError(`${label} must be a valid HTTP token ["${String(name)}"]`), "ERR_INVALID_HTTP_TOKEN");
}

function validateHeaderValue(name: string, value: unknown): void {
  if (value === undefined) throw errors.coded(new TypeError(`Invalid value "undefined" for header "${name}"`), "ERR_HTTP_INVALID_HEADER_VALUE");
  if (typeof value !== "number" && !native.isFieldText(value)) throw errors.coded(new TypeError(`Invalid character in header content ["${name}"]`), "ERR_INVALID_CHAR");
}

/** Checks a name, and gives its lower case. */
function checkedKey(name: string): string {
  const known = remembered.get(name);
  if (known !== undefined) return known;
  validateHeaderName(name);
  if (remembered.size === MAX_REMEMBERED) remembered.clear();
  const key = native.intern(name.toLowerCase());
  remembered.set(name, key);
  return key;
}

const keyOf = (name: string): string => remembered.get(name) ?? (native.isToken(name) ? checkedKey(name) : name);

export = { checkedKey, keyOf, validateHeaderName, validateHeaderValue };
