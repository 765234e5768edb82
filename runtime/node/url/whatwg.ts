// The globals `URL` and `URLSearchParams`. The runtime parses.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import parser = require("node:native/url");

type Pair = [string, string];

/** In the order that the parser gives them. */
const PARTS = ["href", "origin", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"];
const [HREF, SEARCH] = [PARTS.indexOf("href"), PARTS.indexOf("search")];

const text = (value: unknown): string => `${value}`.toWellFormed();

/** Refills parameters from a query, and says whom to tell when they change. */
let follow: (parameters: URLSearchParams, query: string, changed: (query: string) => void) => void;

class URLSearchParams {
  #pairs: Pair[];
  #changed: ((query: string) => void) | undefined;

  constructor(initial: unknown = "") {
    if (typeof initial !== "object" || initial === null) {
      this.#pairs = parser.parseQuery(text(initial).slice(text(initial).startsWith("?") ? 1 : 0));
      return;
    }
    const entries = Symbol.iterator in initial ? [...(initial as Iterable<Iterable<unknown>>)] : Object.entries(initial);
    this.#pairs = entries.map((entry) => {
      const pair = typeof entry === "object" ? [...entry] : [];
      if (pair.length === 2) return [text(pair[0]), text(pair[1])];
      throw errors.coded(new TypeError("Each query pair must be an iterable [name, value] tuple"), "ERR_INVALID_TUPLE");
    });
  }

  static {
    follow = (parameters, query, changed) => {
      parameters.#pairs = parser.parseQuery(query.slice(1));
      parameters.#changed = changed;
    };
  }

  #replace(pairs: Pair[]): void {
    this.#pairs = pairs;
    this.#changed?.(this.toString());
  }

  #matcher(name: unknown, value?: unknown): (pair: Pair) => boolean {
    const wanted = [text(name), value === undefined ? undefined : text(value)];
    return (pair) => pair[0] === wanted[0] && (wanted[1] === undefined || pair[1] === wanted[1]);
  }

  get size(): number {
    return this.#pairs.length;
  }

  append(name: unknown, value: unknown): void {
    this.#pairs.push([text(name), text(value)]);
    this.#replace(this.#pairs);
  }

  delete(name: unknown, value?: unknown): void {
    const matches = this.#matcher(name, value);
    this.#replace(this.#pairs.filter((pair) => !matches(pair)));
  }

  get(name: unknown): string | null {
    return this.#pairs.find(this.#matcher(name))?.[1] ?? null;
  }

  getAll(name: unknown): string[] {
    return this.#pairs.filter(this.#matcher(name)).map((pair) => pair[1]);
  }

  has(name: unknown, value?: unknown): boolean {
    return this.#pairs.some(this.#matcher(name, value));
  }

  set(name: unknown, value: unknown): void {
    const matches = this.#matcher(name);
    const first = this.#pairs.find(matches);
    if (first === undefined) return this.append(name, value);
    first[1] = text(value);
    this.#replace(this.#pairs.filter((pair) => pair === first || !matches(pair)));
  }

  sort(): void {
    this.#replace(this.#pairs.sort((left, right) => (left[0] < right[0] ? -1 : left[0] > right[0] ? 1 : 0)));
  }

  *entries(): Generator<Pair> {
    for (let index = 0; index < this.#pairs.length; index++) yield [...this.#pairs[index]];
  }

  *keys(): Generator<string> {
    for (const [name] of URLSearchParams.prototype.entries.call(this)) yield name;
  }

  *values(): Generator<string> {
    for (const [, value] of URLSearchParams.prototype.entries.call(this)) yield value;
  }

  forEach(visit: (value: string, name: string, all: this) => void, receiver?: unknown): void {
    for (const [name, value] of URLSearchParams.prototype.entries.call(this)) visit.call(receiver, value, name, this);
  }

  [Symbol.iterator](): Generator<Pair> {
    return URLSearchParams.prototype.entries.call(this);
  }

  toString(): string {
    return this.#pairs.map((pair) => `${parser.escapeQuery(pair[0])}=${parser.escapeQuery(pair[1])}`).join("&");
  }

  [binding.inspect.custom](_depth: number, options: object): string {
    const pairs = this.#pairs.map((pair) => pair.map((part) => binding.inspect(part, options)).join(" => "));
    if (pairs.length === 0) return `${this.constructor.name} {}`;
    const line = pairs.join(", ");
    return line.length > 80 ? `${this.constructor.name} {\n  ${pairs.join(",\n  ")} }` : `${this.constructor.name} { ${line} }`;
  }
}

function parse(input: unknown, base: unknown): string[] | undefined {
  return parser.parse(text(input), base === undefined ? undefined : text(base));
}

function invalid(input: unknown, base: unknown): Error {
  const details = base === undefined ? { input: text(input) } : { input: text(input), base: text(base) };
  return Object.assign(errors.coded(new TypeError("Invalid URL"), "ERR_INVALID_URL"), details);
}

class URL {
  declare href: string;
  declare protocol: string;
  declare username: string;
  declare password: string;
  declare host: string;
  declare hostname: string;
  declare port: string;
  declare search: string;
  declare hash: string;
  declare pathname: string;
  #parts: string[];
  #parameters: URLSearchParams | undefined;

  constructor(input: unknown, base?: unknown) {
    if (arguments.length === 0) throw errors.coded(new TypeError('The "url" argument must be specified'), "ERR_MISSING_ARGS");
    const parts = parse(input, base);
    if (parts === undefined) throw invalid(input, base);
    this.#parts = parts;
  }

  static {
    PARTS.forEach((name, index) => {
      function get(this: URL): string {
        return this.#parts[index];
      }
      function set(this: URL, value: unknown): void {
        const parts = parser.update(this.#parts[HREF], name, text(value));
        if (parts === undefined) throw invalid(value, undefined);
        this.#parts = parts;
        if (this.#parameters !== undefined) this.#share(this.#parameters);
      }
      Object.defineProperty(this.prototype, name, { get, set: name === "origin" ? undefined : set, enumerable: true, configurable: true });
    });
  }

  static canParse(input: unknown, base?: unknown): boolean {
    return parse(input, base) !== undefined;
  }

  static parse(input: unknown, base?: unknown): URL | null {
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  #share(parameters: URLSearchParams): URLSearchParams {
    follow(parameters, this.#parts[SEARCH], (query) => {
      this.#parts = parser.update(this.#parts[HREF], "search", query) ?? this.#parts;
    });
    return parameters;
  }

  get searchParams(): URLSearchParams {
    return (this.#parameters ??= this.#share(new URLSearchParams()));
  }

  toString(): string {
    return this.#parts[HREF];
  }

  toJSON(): string {
    return this.#parts[HREF];
  }

  [binding.inspect.custom](_depth: number, options: object): string {
    const entries: [string, unknown][] = PARTS.map((name, index) => [name, this.#parts[index]]);
    entries.splice(SEARCH + 1, 0, ["searchParams", this.searchParams]);
    return `${this.constructor.name} ${binding.inspect(Object.fromEntries(entries), options)}`;
  }
}

for (const { name, prototype } of [URL, URLSearchParams]) {
  for (const key of Object.getOwnPropertyNames(prototype).slice(1)) Object.defineProperty(prototype, key, { enumerable: true });
  Object.defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
}

export = { URL, URLSearchParams };
