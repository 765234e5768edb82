// `util.MIMEType`. <https://mimesniff.spec.whatwg.org/#parsing-a-mime-type>

import errors = require("node:internal/errors");

const NOT_TOKEN = /[^!#$%&'*+.^_`|~\dA-Za-z-]/;
const NOT_VALUE = /[^\t -~\u0080-\u00ff]/;

function checked(text: string, production: string, whole = text, forbidden = NOT_TOKEN): string {
  const at = text.search(forbidden);
  if (at < 0 && (text !== "" || forbidden === NOT_VALUE)) return text;
  throw errors.coded(new TypeError(`The MIME syntax for a ${production} in "${whole}" is invalid${at < 0 ? "" : ` at ${at}`}`), "ERR_INVALID_MIME_SYNTAX");
}

class MIMEParams {
  readonly #values = new Map<string, string>();

  delete(name: string): void {
    this.#values.delete(name);
  }

  get(name: string): string | null {
    return this.#values.get(name) ?? null;
  }

  has(name: string): boolean {
    return this.#values.has(name);
  }

  set(name: unknown, value: unknown): void {
    this.#values.set(checked(`${name}`, "parameter name"), checked(`${value}`, "parameter value", `${value}`, NOT_VALUE));
  }

  entries(): MapIterator<[string, string]> {
    return this.#values.entries();
  }

  keys(): MapIterator<string> {
    return this.#values.keys();
  }

  values(): MapIterator<string> {
    return this.#values.values();
  }

  [Symbol.iterator](): MapIterator<[string, string]> {
    return this.entries();
  }

  toString(): string {
    const quoted = (value: string): string => (value === "" || NOT_TOKEN.test(value) ? `"${value.replace(/["\\]/g, "\\$&")}"` : value);
    return Array.from(this.#values, ([name, value]) => `${name}=${quoted(value)}`).join(";");
  }

  toJSON(): string {
    return this.toString();
  }
}

class MIMEType {
  #type: string;
  #subtype: string;
  readonly #params = new MIMEParams();

  constructor(input: unknown) {
    const text = `${input}`;
    const [, type = "", subtype = "", rest = ""] = /^\s*([^/]*)\/([^;]*)(.*)$/s.exec(text) ?? [];
    this.#type = checked(type, "type", text).toLowerCase();
    this.#subtype = checked(subtype.trimEnd(), "subtype", text).toLowerCase();
    for (const [, given, quoted, bare] of rest.matchAll(/;\s*([^;=]*)(?:=(?:"((?:[^"\\]|\\.)*)"?[^;]*|([^;]*)))?/gs)) {
      const [name, value] = [given.toLowerCase(), quoted?.replace(/\\(.)/gs, "$1") ?? (bare?.trimEnd() || undefined)];
      if (name && value !== undefined && !NOT_TOKEN.test(name) && !NOT_VALUE.test(value) && !this.#params.has(name)) this.#params.set(name, value);
    }
  }

  get type(): string {
    return this.#type;
  }

  set type(value: unknown) {
    this.#type = checked(`${value}`, "type").toLowerCase();
  }

  get subtype(): string {
    return this.#subtype;
  }

  set subtype(value: unknown) {
    this.#subtype = checked(`${value}`, "subtype").toLowerCase();
  }

  get essence(): string {
    return `${this.#type}/${this.#subtype}`;
  }

  get params(): MIMEParams {
    return this.#params;
  }

  toString(): string {
    return [this.essence, `${this.#params}`].filter(Boolean).join(";");
  }

  toJSON(): string {
    return this.toString();
  }
}

export = { MIMEParams, MIMEType };
