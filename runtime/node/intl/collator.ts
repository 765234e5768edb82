// `Intl.Collator`, and `localeCompare` with a locale or options.

import options = require("node:internal/intl/options");

const native = require("node:native/collation");

class Collator {
  readonly #resolved: IntlOptions;
  readonly #compare: (left: unknown, right: unknown) => number;

  constructor(locales?: unknown, given?: unknown) {
    const [requested, read] = [options.canonicalLocales(locales), new options.Reader("Collator", given)];
    const usage = read.pick("usage", "sort|search");
    const { base, locale, values } = options.resolve(requested, { co: read.keyword("collation"), kn: read.flag("numeric")?.toString(), kf: read.choice("caseFirst", "upper|lower|false") });
    const [sensitivity, ignorePunctuation, numeric] = [read.pick("sensitivity", "variant|base|accent|case"), read.flag("ignorePunctuation") ?? false, values.kn === "true"];
    const collator = native.create(options.withKeywords(base, [["co", values.co]]), sensitivity, values.kf, ignorePunctuation, numeric);
    this.#resolved = { locale, usage, sensitivity, ignorePunctuation, collation: values.co ?? "default", numeric, caseFirst: values.kf ?? "false" };
    this.#compare = (left, right) => native.compare(collator, `${left}`, `${right}`) as number;
  }

  get compare(): (left: unknown, right: unknown) => number {
    return this.#compare;
  }

  resolvedOptions(): IntlOptions {
    return { ...this.#resolved };
  }
}

const collatorFor = options.remembering((locales, given) => new Collator(locales, given));

export = {
  Collator: options.service(Collator, true),
  localeCompare: (left: string, right: string, locales: unknown, given: unknown): number => collatorFor(locales, given).compare(left, right),
};
