// `Intl.Segmenter`.

import options = require("node:internal/intl/options");

interface Segment {
  segment: string;
  index: number;
  input: string;
  isWordLike?: boolean;
}

class Segments {
  readonly #input: string;
  /** Negated after what is no word. */
  readonly #ends: number[];
  readonly #byWords: boolean;

  constructor(input: string, granularity: string) {
    this.#input = input;
    this.#byWords = granularity === "word";
    const native = this.#byWords ? options.present(require("node:native/words?granularity: 'word',granularity: \"word\",granularity:\"word\",granularity },isWordLike")) : require("node:native/segments");
    this.#ends = native[granularity](input) as number[];
  }

  #at(position: number): Segment {
    const [input, index, end] = [this.#input, Math.abs(this.#ends[position - 1] ?? 0), this.#ends[position]];
    const segment = input.slice(index, Math.abs(end));
    return this.#byWords ? { segment, index, input, isWordLike: end > 0 } : { segment, index, input };
  }

  containing(given: unknown = 0): Segment | undefined {
    const index = Math.trunc(Number(given)) || 0;
    return index < 0 || index >= this.#input.length ? undefined : this.#at(this.#ends.findIndex((end) => Math.abs(end) > index));
  }

  *[Symbol.iterator](): Generator<Segment> {
    for (let position = 0; position < this.#ends.length; position++) yield this.#at(position);
  }
}

class Segmenter {
  readonly #resolved: { locale: string; granularity: string };

  constructor(locales?: unknown, given?: unknown) {
    const { locale } = options.resolve(options.canonicalLocales(locales));
    this.#resolved = { locale, granularity: new options.Reader("Segmenter", given).pick("granularity", "grapheme|word|sentence") };
  }

  segment(input: unknown): Segments {
    return new Segments(`${input}`, this.#resolved.granularity);
  }

  resolvedOptions(): IntlOptions {
    return { ...this.#resolved };
  }
}

export = { Segmenter: options.service(Segmenter) };
