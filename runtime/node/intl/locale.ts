// `Intl.Locale`.

import options = require("node:internal/intl/options");

const native = require("node:native/locale_details");
const KEYWORDS = { calendar: "ca", caseFirst: "kf", collation: "co", firstDayOfWeek: "fw", hourCycle: "hc", numberingSystem: "nu" };
const SUBTAGS = ["language", "script", "region", "variants"];

function subtagsOf(tag: string): (string | undefined)[] {
  return /^([a-z]+)(?:-([A-Z][a-z]{3}))?(?:-([A-Z]{2}|\d{3})\b)?(?:-(.+))?/.exec(options.baseOf(tag))?.slice(1) ?? [];
}

class Locale {
  readonly #tag: string;

  constructor(given: unknown, overrides?: unknown) {
    if (!given || (typeof given !== "string" && typeof given !== "object")) throw new TypeError("First argument to Intl.Locale constructor can't be empty or missing");
    const [[tag], read] = [options.canonicalLocales(`${given}`), new options.Reader("Locale", overrides)];
    const [subtags, keywords] = [subtagsOf(tag).map((own, index) => read.text(SUBTAGS[index]) ?? own), options.keywordsOf(tag)];
    const stated = [...Object.entries(KEYWORDS).map(([name, key]) => [key, read.text(name)]), ["kn", read.flag("numeric")?.toString()]];
    for (const [key = "", value] of stated) if (value !== undefined) keywords.set(key, value);
    const others = tag.slice(options.baseOf(tag).length).replace(/^((?:-[^x](?:-\w{2,})+)*?)-u(?:-\w{2,})+/, "$1");
    [this.#tag] = options.canonicalLocales(options.withKeywords(subtags.filter(Boolean).join("-"), keywords) + others);
  }

  static {
    const define = (name: string, read: (tag: string) => unknown): void => {
      function get(this: Locale): unknown {
        return read(this.#tag);
      }
      Object.defineProperty(this.prototype, name, { get, configurable: true });
    };
    SUBTAGS.forEach((name, index) => define(name, (tag) => subtagsOf(tag)[index]));
    for (const [name, key] of Object.entries(KEYWORDS)) define(name, (tag) => options.keywordsOf(tag).get(key));
    define("baseName", options.baseOf);
    define("numeric", (tag) => options.keywordsOf(tag).get("kn") === "");
    Object.defineProperty(this.prototype, Symbol.toStringTag, { value: "Intl.Locale", configurable: true });
  }

  maximize(): Locale {
    return new Locale(native.expand(this.#tag, true));
  }

  minimize(): Locale {
    return new Locale(native.expand(this.#tag, false));
  }

  getTextInfo(): object {
    return { direction: native.isRightToLeft(this.#tag) ? "rtl" : "ltr" };
  }

  getWeekInfo(): object {
    const [firstDay, weekend] = native.week(this.#tag) as unknown[];
    return { firstDay, weekend };
  }

  toString(): string {
    return this.#tag;
  }
}

export = { Locale };
