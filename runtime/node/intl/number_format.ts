// `Intl.NumberFormat` and `Intl.PluralRules`, which round alike.

import options = require("node:internal/intl/options");
import native = require("node:native/numbers");

type Reader = InstanceType<typeof options.Reader>;

const INCREMENTS = [1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000];
/** The languages whose accountants write a minus, not brackets. */
const WITHOUT_BRACKETS = /^(?:bs|da|de|el|es|hr|hu|it|mk|pt(?!-PT)|ro(?=-MD)|ru|sq|sv|uk|vi|cs|fi|lt|lv|be|az)\b/;
/** The locales that put the sign between a currency and its amount. */
const WITH_INNER_SIGN = /^(?:nl|de-CH|it-CH|es-CL|es-PY|es-VE|es-EC)\b/;

/** <https://tc39.es/ecma402/#sec-setnfdigitoptions> */
function readDigits(read: Reader, least: number, most: number, notation: string): [digits: IntlOptions, rounding: IntlOptions] {
  const minimumIntegerDigits = read.count("minimumIntegerDigits", 1, 21) ?? 1;
  let [fewest, greatest] = [read.count("minimumFractionDigits", 0, 100), read.count("maximumFractionDigits", 0, 100)];
  let significant = [read.count("minimumSignificantDigits", 1, 21), read.count("maximumSignificantDigits", 1, 21)];
  const roundingIncrement = read.count("roundingIncrement", 1, 5000) ?? 1;
  const roundingMode = read.pick("roundingMode", "halfExpand|ceil|floor|expand|trunc|halfCeil|halfFloor|halfTrunc|halfEven");
  let roundingPriority = read.pick("roundingPriority", "auto|morePrecision|lessPrecision");
  const [hasFraction, hasSignificant] = [[fewest, greatest], significant].map((pair) => pair.some((it) => it !== undefined));
  if (!INCREMENTS.includes(roundingIncrement)) throw new RangeError("roundingIncrement value is out of range.");
  if (roundingPriority === "auto" && notation === "compact" && !hasFraction && !hasSignificant) {
    [fewest, greatest, significant, roundingPriority] = [0, 0, [1, 2], "morePrecision"];
  } else {
    if (hasSignificant || roundingPriority !== "auto") significant = [significant[0] ?? 1, significant[1] ?? 21];
    fewest ??= Math.min(least, greatest ?? least);
    greatest ??= Math.max(roundingIncrement === 1 ? most : least, fewest);
    if (fewest > greatest) throw new RangeError("maximumFractionDigits value is out of range.");
    if ((significant[0] ?? 0) > (significant[1] ?? 0)) throw new RangeError("maximumSignificantDigits value is out of range.");
    if (hasSignificant && roundingPriority === "auto") fewest = greatest = undefined;
  }
  if (roundingIncrement !== 1 && significant[0] !== undefined) throw new TypeError("RoundingType is not fractionDigits");
  if (roundingIncrement !== 1 && fewest !== greatest) throw new RangeError("maximumFractionDigits value is out of range.");
  return [
    { minimumIntegerDigits, minimumFractionDigits: fewest, maximumFractionDigits: greatest, minimumSignificantDigits: significant[0], maximumSignificantDigits: significant[1] },
    { roundingIncrement, roundingMode, roundingPriority, trailingZeroDisplay: read.pick("trailingZeroDisplay", "auto|stripIfInteger") },
  ];
}

function digitOperands(digits: IntlOptions, rounding: IntlOptions): [...unknown[], boolean] {
  return [...Object.values(digits), rounding.roundingPriority, rounding.roundingIncrement, rounding.roundingMode, rounding.trailingZeroDisplay !== "auto"];
}

/** A number, a BigInt, or a string with all of its digits. */
function decimal(value: unknown): string {
  if (typeof value === "bigint" || (typeof value === "string" && /^-?\d{1,999}(?:\.\d{1,999})?$/.test(value))) return `${value}`;
  const number = Number(value);
  return Object.is(number, -0) ? "-0" : `${number}`.replace("e+", "e");
}

function unitPatterns(locale: string, unit: string, width: string): string[] {
  const units = options.present(require("node:native/units?unitDisplay,unit:,'unit',\"unit\""));
  const simple = (name = "", size = width): string[] | undefined => units.patterns(locale, `${size}-${name}`) as string[] | undefined;
  if (unit === "percent" && width !== "long") return [native.percentPattern(locale)];
  const [numerator, denominator] = unit.split("-per-");
  const [above, below] = [simple(numerator), simple(denominator, width === "long" ? width : "narrow")];
  const divisor = below?.[1].replace("{0}", "").trim();
  const patterns = simple(unit) ?? (divisor === undefined ? undefined : above?.map((it) => `${units.per(locale, width)}`.replace("{0}", it).replace("{1}", divisor)));
  if (patterns === undefined) throw new RangeError(`Invalid unit argument for Intl.NumberFormat() '${unit}'`);
  return patterns;
}

class NumberFormat {
  readonly #native: Opaque;
  readonly #resolved: IntlOptions;
  #format: ((value: unknown) => string) | undefined;

  constructor(locales?: unknown, given?: unknown) {
    const [requested, read] = [options.canonicalLocales(locales), new options.Reader("NumberFormat", given)];
    const { base, locale, values } = options.resolve(requested, { nu: read.keyword("numberingSystem") });
    const [style, code = ""] = [read.pick("style", "decimal|percent|currency|unit"), read.text("currency")?.toUpperCase()];
    if (code !== "" && !/^[A-Z]{3}$/.test(code)) throw new RangeError(`Invalid currency code : ${read.text("currency")}`);
    if (style === "currency" && code === "") throw new TypeError("Currency code is required with currency style.");
    const currency = { currency: code, currencyDisplay: read.pick("currencyDisplay", "symbol|code|narrowSymbol|name"), currencySign: read.pick("currencySign", "standard|accounting") };
    const unit = { unit: read.text("unit") ?? "", unitDisplay: read.pick("unitDisplay", "short|narrow|long") };
    if (style === "unit" && unit.unit === "") throw new TypeError("Unit is required with unit style.");
    const notation = read.pick("notation", "standard|scientific|engineering|compact");
    const cents = style === "currency" && notation === "standard" ? native.currencyDigits(code) : undefined;
    const [digits, rounding] = readDigits(read, cents ?? 0, cents ?? (style === "percent" ? 0 : 3), notation);
    const compactDisplay = notation === "compact" ? read.pick("compactDisplay", "short|long") : undefined;
    const grouping = read.raw("useGrouping");
    const stated = grouping === true ? "always" : grouping === undefined || grouping ? read.choice("useGrouping", "auto|min2|always|true|false") : false;
    const useGrouping = stated === undefined || stated === "true" || stated === "false" ? (notation === "compact" ? "min2" : "auto") : stated;
    const signDisplay = read.pick("signDisplay", "auto|never|always|exceptZero|negative");
    let patterns: string[] = [];
    if (style === "percent") patterns = [native.percentPattern(base)];
    else if (style === "unit") patterns = unitPatterns(base, unit.unit, unit.unitDisplay);
    else if (style === "currency" && currency.currencyDisplay !== "name") patterns = [native.currencyPattern(base, code, currency.currencyDisplay)];
    else if (style === "currency") patterns = options.present(require("node:native/currencies?currencyDisplay")).patterns(base, code) as string[];
    const hasBrackets = style === "currency" && currency.currencySign === "accounting" && !WITHOUT_BRACKETS.test(base);
    const hasOuterSign = patterns.length === 1 && (hasBrackets || style !== "currency" || !WITH_INNER_SIGN.test(base));
    const tag = options.withKeywords(base, [["nu", values.nu]]);
    this.#native = native.create(tag, useGrouping, compactDisplay ?? notation, style, patterns, hasOuterSign, hasBrackets, signDisplay, ...digitOperands(digits, rounding), false);
    const details = style === "currency" ? currency : style === "unit" ? unit : {};
    this.#resolved = { locale, numberingSystem: values.nu ?? native.numberingSystem(base), style, ...details, ...digits, useGrouping, notation, compactDisplay, signDisplay, ...rounding };
  }

  get format(): (value: unknown) => string {
    return (this.#format ??= (value) => native.format(this.#native, decimal(value)));
  }

  formatToParts(value: unknown): IntlPart[] {
    return options.toParts(native.format(this.#native, decimal(value), true));
  }

  formatRange(): never {
    return options.unimplemented("Intl.NumberFormat.prototype.formatRange");
  }

  resolvedOptions(): IntlOptions {
    return options.defined(this.#resolved);
  }
}

class PluralRules {
  readonly #native: Opaque;
  readonly #resolved: IntlOptions;

  constructor(locales?: unknown, given?: unknown) {
    const [{ locale }, read] = [options.resolve(options.canonicalLocales(locales)), new options.Reader("PluralRules", given)];
    const [type, notation] = [read.pick("type", "cardinal|ordinal"), read.pick("notation", "standard|scientific|engineering|compact")];
    const [digits, rounding] = readDigits(read, 0, 3, notation);
    this.#native = native.create(locale, false, "standard", "decimal", [], false, false, "auto", ...digitOperands(digits, rounding), type === "ordinal");
    this.#resolved = { locale, type, notation, ...digits, pluralCategories: [], ...rounding };
  }

  select(value: unknown): string {
    return native.select(this.#native, decimal(Number(value)));
  }

  selectRange(start: unknown, end: unknown): string {
    if (start === undefined || end === undefined) throw new TypeError(`Invalid ${start === undefined ? "startRange" : "endRange"} : undefined`);
    return native.selectRange(this.#native, this.#resolved.locale as string, decimal(Number(start)), decimal(Number(end)));
  }

  resolvedOptions(): IntlOptions {
    return options.defined({ ...this.#resolved, pluralCategories: native.categories(this.#native) });
  }
}

const formatFor = options.remembering((locales, given) => new NumberFormat(locales, given));

export = {
  NumberFormat: options.service(NumberFormat, true),
  PluralRules: options.service(PluralRules),
  toLocaleString: (value: unknown, locales: unknown, given: unknown): string => formatFor(locales, given).format(value),
};
