// `Intl.RelativeTimeFormat`.

import numbers = require("node:internal/intl/number_format");
import options = require("node:internal/intl/options");

type Patterns = [past: string[], future: string[], phrases: [offset: number, phrase: string][]];

const CATEGORIES = ["zero", "one", "two", "few", "many", "other"];

class RelativeTimeFormat {
  readonly #resolved: { locale: string; style: string; numeric: string; numberingSystem: unknown };
  readonly #numbers: InstanceType<typeof numbers.NumberFormat>;
  readonly #rules: InstanceType<typeof numbers.PluralRules>;

  constructor(locales?: unknown, given?: unknown) {
    const read = new options.Reader("RelativeTimeFormat", given);
    this.#numbers = new numbers.NumberFormat(locales, { numberingSystem: read.keyword("numberingSystem") });
    this.#rules = new numbers.PluralRules(locales);
    const { locale, numberingSystem } = this.#numbers.resolvedOptions();
    this.#resolved = { locale: locale as string, style: read.pick("style", "long|short|narrow"), numeric: read.pick("numeric", "always|auto"), numberingSystem };
  }

  format(value: unknown, unit: unknown): string {
    return this.#parts(value, unit, "format").map((part) => part.value).join("");
  }

  formatToParts(value: unknown, unit: unknown): IntlPart[] {
    return this.#parts(value, unit, "formatToParts");
  }

  #parts(given: unknown, name: unknown, method: string): IntlPart[] {
    const [value, unit, { locale, style, numeric }] = [Number(given), `${name}`.replace(/s$/, ""), this.#resolved];
    if (!Number.isFinite(value)) throw new RangeError(`Value need to be finite number for Intl.RelativeTimeFormat.prototype.${method}()`);
    const patterns = require("node:native/relative_times").patterns(locale, unit, style) as Patterns | undefined;
    if (patterns === undefined) throw new RangeError(`Invalid unit argument for Intl.RelativeTimeFormat.prototype.${method}() '${name}'`);
    const phrase = numeric === "auto" ? patterns[2].find(([offset]) => offset === value)?.[1] : undefined;
    const [before, after] = (phrase ?? patterns[value < 0 || Object.is(value, -0) ? 0 : 1][CATEGORIES.indexOf(this.#rules.select(value))]).split("{0}");
    const digits = after === undefined ? [] : this.#numbers.formatToParts(Math.abs(value)).map((part) => ({ ...part, unit }));
    return [{ type: "literal", value: before }, ...digits, { type: "literal", value: after }].filter((part) => part.value);
  }

  resolvedOptions(): IntlOptions {
    return { ...this.#resolved };
  }
}

export = { RelativeTimeFormat: options.service(RelativeTimeFormat) };
