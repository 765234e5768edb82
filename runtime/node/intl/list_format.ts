// `Intl.ListFormat`.

import options = require("node:internal/intl/options");

/** A noncharacter, which marks the end of each item while parts are found. */
const END = "\ufdd0";

function strings(items: Iterable<unknown> = []): string[] {
  return Array.from(items, (item) => {
    if (typeof item === "string") return item;
    throw new TypeError(`Iterable yielded ${String(item)} which is not a string`);
  });
}

class ListFormat {
  readonly #resolved: { locale: string; type: string; style: string };

  constructor(locales?: unknown, given?: unknown) {
    const [{ locale }, read] = [options.resolve(options.canonicalLocales(locales)), new options.Reader("ListFormat", given)];
    this.#resolved = { locale, type: read.pick("type", "conjunction|disjunction|unit"), style: read.pick("style", "long|short|narrow") };
  }

  format(items?: Iterable<unknown>): string {
    return require("node:native/lists").format(...Object.values(this.#resolved), strings(items)) as string;
  }

  formatToParts(given?: Iterable<unknown>): IntlPart[] {
    const items = strings(given);
    const pieces = this.format(items.map((item) => item + END)).split(END);
    return pieces.flatMap((piece, index) => {
      const literal = piece.slice(0, piece.length - (items[index] ?? "").length);
      return [...(literal ? [{ type: "literal", value: literal }] : []), ...(index < items.length ? [{ type: "element", value: items[index] }] : [])];
    });
  }

  resolvedOptions(): IntlOptions {
    return { ...this.#resolved };
  }
}

export = { ListFormat: options.service(ListFormat) };
