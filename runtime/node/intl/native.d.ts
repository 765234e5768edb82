/** Each type, followed by its text. */
type FlatParts = string[];
type IntlOptions = Record<string, unknown>;

interface IntlPart {
  type: string;
  value: string;
}

declare module "node:native/locales" {
  const locales: { canonicalize(tag: string): string; isSupported(tag: string): boolean };
  export = locales;
}

declare module "node:native/numbers" {
  const numbers: {
    create(
      locale: string,
      grouping: unknown,
      /** For compact notation, its length. */
      notation: unknown,
      style: unknown,
      /** One for each plural category, or one for all. */
      patterns: string[],
      hasOuterSign: boolean,
      hasBrackets: boolean,
      signDisplay: unknown,
      /** The least integer digits, the least and most fraction and significant digits, and the rounding's priority, increment and mode. */
      ...rest: [...digits: unknown[], stripsZeroes: boolean, isOrdinal: boolean]
    ): Opaque;
    format(format: Opaque, decimal: string): string;
    format(format: Opaque, decimal: string, asParts: true): FlatParts;
    select(format: Opaque, decimal: string): string;
    selectRange(format: Opaque, locale: string, start: string, end: string): string;
    categories(format: Opaque): string[];
    numberingSystem(locale: string): string;
    percentPattern(locale: string): string;
    currencyPattern(locale: string, currency: string, display: unknown): string;
    currencyDigits(currency: string): number;
  };
  export = numbers;
}

declare module "node:native/dates" {
  const dates: {
    pattern(locale: string, dateFields: string, length: number, lastTimeField: string | undefined, yearStyle: string | undefined): string;
    create(locale: string, zone: Opaque, pieces: (string | [letter: string, width: number])[]): Opaque;
    format(format: Opaque, time: number, asParts: boolean, zoneName: string | undefined): string | FlatParts;
  };
  export = dates;
}

declare module "node:native/zones" {
  const zones: {
    /** By name or by offset in seconds, or else the machine's. */
    find(zone: string | number | undefined): [zone: Opaque, name: string | undefined] | undefined;
    all(): string[];
  };
  export = zones;
}
