// What the services of `Intl` share: choosing a locale, and reading options.

import locales = require("node:native/locales");

const DEFAULT_LOCALE = "en-US";

function canonicalLocales(given: unknown): string[] {
  if (given === undefined) return [];
  if (given === null) throw new TypeError("Cannot convert undefined or null to object");
  const isOne = typeof given === "string" || (given as Record<symbol, unknown>)[Symbol.toStringTag] === "Intl.Locale";
  const tags = (isOne ? [given] : Array.prototype.filter.call(Object(given), () => true)).map((tag: unknown) => {
    if (typeof tag !== "string" && (typeof tag !== "object" || tag === null)) throw new TypeError("Language ID should be string or object.");
    return locales.canonicalize(`${tag}`);
  });
  return [...new Set<string>(tags)];
}

/** The keywords of a tag's `-u-` extension. */
function keywordsOf(tag: string): Map<string, string> {
  const extension = /-u((?:-\w{2,})+)/.exec(tag.split("-x-")[0])?.[1] ?? "";
  return new Map(Array.from(extension.matchAll(/-(\w\w)\b((?:-\w{3,})*)/g), ([, key, value]) => [key, value.slice(1)]));
}

const baseOf = (tag: string): string => tag.replace(/-\w-.*/, "");

function withKeywords(base: string, keywords: Iterable<[string, string | undefined]>): string {
  const spelled = [...keywords].filter(([, value]) => value !== undefined).map(([key, value]) => (value && value !== "true" ? `-${key}-${value}` : `-${key}`));
  return spelled.length === 0 ? base : `${base}-u${spelled.sort().join("")}`;
}

/** The locale without extensions, the one to report, and the value of each keyword, from the options or else from the tag. */
function resolve(requested: string[], overrides: Record<string, string | undefined> = {}): { base: string; locale: string; values: Record<string, string | undefined> } {
  const tag = requested.find((it) => locales.isSupported(it)) ?? DEFAULT_LOCALE;
  const [base, keywords] = [baseOf(tag), keywordsOf(tag)];
  const own = (key: string): string | undefined => (keywords.get(key) === "" ? "true" : keywords.get(key));
  const values = Object.fromEntries(Object.entries(overrides).map(([key, value]) => [key, value ?? own(key)]));
  return { base, locale: withKeywords(base, Object.entries(values).filter(([key, value]) => value === own(key))), values };
}

class Reader {
  readonly #options: IntlOptions;
  readonly #service: string;

  constructor(service: string, options: unknown) {
    if (options === null) throw new TypeError(`Intl.${service} called on null or undefined`);
    this.#options = options === undefined ? Object.create(null) : Object(options);
    this.#service = service;
    this.choice("localeMatcher", "lookup|best fit");
  }

  raw(name: string): unknown {
    return this.#options[name];
  }

  text(name: string): string | undefined {
    const value = this.#options[name];
    return value === undefined ? undefined : `${value}`;
  }

  flag(name: string): boolean | undefined {
    const value = this.#options[name];
    return value === undefined ? undefined : Boolean(value);
  }

  /** One of the `|`-separated words. */
  choice(name: string, allowed: string): string | undefined {
    const value = this.text(name);
    if (value === undefined || allowed.split("|").includes(value)) return value;
    throw new RangeError(`Value ${value} out of range for Intl.${this.#service} options property ${name}`);
  }

  /** One of the words, of which the first is the default. */
  pick(name: string, allowed: string): string {
    return this.choice(name, allowed) ?? allowed.split("|")[0];
  }

  count(name: string, least: number, most: number): number | undefined {
    const value = this.#options[name];
    if (value === undefined) return undefined;
    if (!(Number(value) >= least && Number(value) <= most)) throw new RangeError(`${name} value is out of range.`);
    return Math.floor(Number(value));
  }

  /** The value of a keyword, such as a calendar. */
  keyword(name: string): string | undefined {
    const value = this.text(name);
    if (value === undefined || /^[a-z\d]{3,8}(?:-[a-z\d]{3,8})*$/i.test(value)) return value?.toLowerCase();
    throw new RangeError(`Invalid ${name} : ${value}`);
  }
}

const defined = (options: IntlOptions): IntlOptions => Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
const toParts = (flat: FlatParts): IntlPart[] => flat.flatMap((type, index) => (index % 2 === 0 ? [{ type, value: flat[index + 1] }] : []));

function supportedLocalesOf(given: unknown): string[] {
  return canonicalLocales(given).filter((tag) => locales.isSupported(tag));
}

/** Gives a class what every service has. The oldest three can also be called without `new`. */
function service<Class extends new (...operands: never[]) => object>(Made: Class, isCallable = false): Class {
  Object.defineProperty(Made.prototype, Symbol.toStringTag, { value: `Intl.${Made.name}`, configurable: true });
  function callable(...operands: unknown[]): object {
    return Reflect.construct(Made, operands, new.target ?? Made);
  }
  const exposed = isCallable ? (Object.defineProperties(callable, { name: { value: Made.name }, prototype: { value: Made.prototype, writable: false } }) as unknown as Class) : Made;
  Made.prototype.constructor = exposed;
  return Object.defineProperty(exposed, "supportedLocalesOf", { value: supportedLocalesOf, writable: true, configurable: true });
}

/** Remembers what `make` gave for the last few arguments, since a `toLocale...` method is often called in a loop. */
function remembering<Made>(make: (locales: unknown, options: unknown) => Made): (locales: unknown, options: unknown) => Made {
  const known = new Map<string, Made>();
  return (given, options) => {
    const isPlain = options === undefined || (typeof options === "object" && options !== null && Object.getPrototypeOf(options) === Object.prototype);
    if (!isPlain || (typeof given !== "string" && given !== undefined)) return make(given, options);
    const key = `${JSON.stringify(options)}${given}`;
    if (known.size > 64) known.clear();
    if (!known.has(key)) known.set(key, make(given, options));
    return known.get(key) as Made;
  };
}

function present<Module extends object>(module: Module): Module {
  if (Object.keys(module).length > 0) return module;
  throw new TypeError("This part of Intl was left out of this executable; compile with --whole-library to keep it");
}

function unimplemented(what: string): never {
  throw new RangeError(`${what} is not implemented`);
}

export = { Reader, baseOf, canonicalLocales, defined, keywordsOf, present, remembering, resolve, service, toParts, unimplemented, withKeywords };
