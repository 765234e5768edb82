// `node:internal/web/headers`.

import native = require("node:native/http");
import targets = require("node:internal/events/target");

/** By lower-case name. Only cookies to set are kept apart. */
type Fields = Map<string, { name: string; value: string; cookies: string[] | undefined }>;

let fieldsOf: (headers: Headers) => Fields;
let freeze: (headers: Headers) => Headers;

function toKey(method: string, name: string): string {
  if (!native.isToken(name)) throw new TypeError(`Headers.${method}: "${name}" is an invalid header name.`);
  return name.toLowerCase();
}

function toValue(method: string, given: unknown): string {
  const text = `${given}`;
  if (native.isFieldText(text) && text.charCodeAt(0) > 32 && text.charCodeAt(text.length - 1) > 32) return text;
  const wide = text.search(/[\u0100-\uffff]/);
  if (wide >= 0) throw new TypeError(`Cannot convert argument to a ByteString because the character at index ${wide} has a value of ${text.charCodeAt(wide)} which is greater than 255.`);
  let [start, end] = [0, text.length];
  while (start < end && " \t\r\n".includes(text[start])) start++;
  while (start < end && " \t\r\n".includes(text[end - 1])) end--;
  const value = text.slice(start, end);
  if (["\0", "\r", "\n"].some((forbidden) => value.includes(forbidden))) throw new TypeError(`Headers.${method}: "${value}" is an invalid header value.`);
  return value;
}

class Headers {
  #fields: Fields = new Map();
  #sorted: [string, string][] | undefined;
  #isFrozen = false;

  constructor(given?: Untyped) {
    if (given === undefined) return;
    if (typeof given !== "object" || given === null) {
      throw new TypeError("Headers constructor: Argument 1 could not be converted to one of: sequence<sequence<ByteString>>, record<ByteString, ByteString>.");
    }
    if (#fields in given && given.entries === Headers.prototype.entries) {
      for (const [key, field] of given.#fields) this.#fields.set(key, { ...field, cookies: field.cookies?.slice() });
    } else if (given[Symbol.iterator] === undefined) {
      for (const name of Object.keys(given)) this.#append(name, given[name]);
    } else {
      for (const each of given) {
        const pair = [...each];
        if (pair.length !== 2) throw new TypeError(`Headers constructor: expected name/value pair to be length 2, found ${pair.length}.`);
        this.#append(`${pair[0]}`, pair[1]);
      }
    }
  }

  static {
    fieldsOf = (headers) => headers.#fields;
    freeze = (headers) => {
      headers.#isFrozen = true;
      return headers;
    };
  }

  #change(): Fields {
    if (this.#isFrozen) throw new TypeError("immutable");
    this.#sorted = undefined;
    return this.#fields;
  }

  #append(name: string, given: unknown): void {
    const [key, value] = [toKey("append", name), toValue("append", given)];
    const field = this.#change().get(key);
    if (field === undefined) this.#fields.set(key, { name, value, cookies: key === "set-cookie" ? [value] : undefined });
    else field.value += (key === "cookie" ? "; " : ", ") + value;
    field?.cookies?.push(value);
  }

  append(name: string, value: unknown): void {
    this.#append(`${name}`, value);
  }

  set(name: string, given: unknown): void {
    const [key, value] = [toKey("set", `${name}`), toValue("set", given)];
    this.#change().set(key, { name: `${name}`, value, cookies: key === "set-cookie" ? [value] : undefined });
  }

  delete(name: string): void { this.#change().delete(toKey("delete", `${name}`)); }
  get(name: string): string | null { return this.#fields.get(toKey("get", `${name}`))?.value ?? null; }
  has(name: string): boolean { return this.#fields.has(toKey("has", `${name}`)); }
  getSetCookie(): string[] { return this.#fields.get("set-cookie")?.cookies?.slice() ?? []; }

  #list(): [string, string][] {
    if (this.#sorted !== undefined) return this.#sorted;
    const list: [string, string][] = [];
    for (const [key, { value, cookies }] of this.#fields) {
      if (cookies === undefined) list.push([key, value]);
      else for (const cookie of cookies) list.push([key, cookie]);
    }
    return (this.#sorted = list.sort((one, other) => (one[0] < other[0] ? -1 : one[0] === other[0] ? 0 : 1)));
  }

  *entries(): Generator<[string, string]> {
    for (let index = 0; index < this.#list().length; index++) yield [this.#list()[index][0], this.#list()[index][1]];
  }

  keys(): IteratorObject<string> { return Headers.prototype.entries.call(this).map(([key]) => key); }
  values(): IteratorObject<string> { return Headers.prototype.entries.call(this).map(([, value]) => value); }
  declare [Symbol.iterator]: () => Generator<[string, string]>;

  forEach(callback: AnyFunction, receiver?: unknown): void {
    for (const [key, value] of Headers.prototype.entries.call(this)) callback.call(receiver, value, key, this);
  }
}

Object.defineProperty(Headers.prototype, Symbol.iterator, { value: Headers.prototype.entries, writable: true, configurable: true });
targets.describe({ Headers: [Headers, (headers) => Object.fromEntries([...fieldsOf(headers).values()].map(({ name, value }) => [name, value]))] });

export = { Headers, fieldsOf: (headers: Headers): Fields => fieldsOf(headers), freeze: (headers: Headers): Headers => freeze(headers) };
