// `Intl.DateTimeFormat`, and the `toLocale...String` methods of dates.

import patterns = require("node:internal/intl/date_patterns");
import options = require("node:internal/intl/options");
import native = require("node:native/dates");
import numbers = require("node:native/numbers");
import zones = require("node:native/zones");

const [NAMES, DIGITS, STYLES] = ["narrow|short|long", "2-digit|numeric", "full|long|medium|short"];
const COMPONENTS: Record<string, string> = {
  weekday: NAMES, era: NAMES, year: DIGITS, month: `${DIGITS}|${NAMES}`, day: DIGITS, dayPeriod: NAMES, hour: DIGITS, minute: DIGITS, second: DIGITS,
  timeZoneName: "short|long|shortOffset|longOffset|shortGeneric|longGeneric",
};
const [DATE, TIME] = [["year", "month", "day"], ["hour", "minute", "second"]];
/** Passed after the options by the methods of dates, with which fields they show by default. */
const DEFAULTS = Symbol("defaults");

function findZone(given: string | undefined): [Opaque, string] {
  const [, sign, hours, minutes = "00"] = /^([+-])([01]\d|2[0-3]):?([0-5]\d)?$/.exec(given ?? "") ?? [];
  const found = zones.find(sign ? Number(`${sign}1`) * (Number(hours) * 3600 + Number(minutes) * 60) : given);
  if (found === undefined) throw new RangeError(`Invalid time zone specified: ${given}`);
  const [zone, name = "UTC"] = found;
  if (/^(?:Etc\/)?(?:UTC|UCT|GMT|Zulu|Universal)$/.test(name) && !sign) return [(zones.find("Etc/UTC") ?? found)[0], "UTC"];
  return [zone, sign ? `${sign}${hours}:${minutes}` : name];
}

class DateTimeFormat {
  readonly #native: Opaque;
  readonly #resolved: IntlOptions;
  readonly #nameZone: ((time: number) => string) | undefined;
  #format: ((date?: unknown) => string) | undefined;

  constructor(locales?: unknown, given?: unknown, ...hidden: unknown[]) {
    const [requested, read] = [options.canonicalLocales(locales), new options.Reader("DateTimeFormat", given)];
    const [ca, nu, hour12, hc] = [read.keyword("calendar"), read.keyword("numberingSystem"), read.flag("hour12"), read.choice("hourCycle", "h11|h12|h23|h24")];
    const { base, locale, values } = options.resolve(requested, { ca, nu, hc: hour12 === undefined ? hc : hour12 ? "h12" : "h23" });
    const [zone, timeZone] = findZone(read.text("timeZone"));
    const fields = Object.fromEntries(Object.entries(COMPONENTS).map(([name, allowed]) => [name, read.choice(name, allowed)]));
    const [fractionalSecondDigits, dateStyle, timeStyle] = [read.count("fractionalSecondDigits", 1, 3), read.choice("dateStyle", STYLES), read.choice("timeStyle", STYLES)];
    const wanted = hidden[0] === DEFAULTS ? hidden[1] : undefined;
    if (values.ca !== undefined && values.ca !== "gregory" && values.ca !== "iso8601") options.unimplemented(`The ${values.ca} calendar`);
    if (fields.dayPeriod) options.unimplemented("The option dayPeriod of Intl.DateTimeFormat");
    const [tag, cycle] = [options.withKeywords(base, [["nu", values.nu]]), values.hc ?? patterns.localHourCycle(base)];
    let pieces: ReturnType<typeof patterns.forFields>;
    if (dateStyle || timeStyle) {
      if (fractionalSecondDigits || Object.values(fields).some(Boolean)) throw new TypeError("Invalid option : option");
      if (wanted === "date" ? timeStyle : wanted === "time" && dateStyle) throw new TypeError(`Invalid option : ${wanted === "date" ? "timeStyle" : "dateStyle"}`);
      pieces = patterns.forStyles(base, dateStyle, timeStyle, cycle);
    } else {
      const hasDate = wanted !== "time" && ["weekday", ...DATE].some((name) => fields[name]);
      const hasTime = wanted !== "date" && (fractionalSecondDigits || TIME.some((name) => fields[name]));
      if (!hasDate && !hasTime) for (const name of wanted === "time" ? TIME : wanted === "all" ? [...DATE, ...TIME] : DATE) fields[name] = "numeric";
      const point = (): string => numbers.format(numbers.create(tag, false, "standard", "decimal", [], false, false, "auto", 1, 1, 1, false, false), "1", true)[3];
      pieces = patterns.forFields(base, fields, cycle, fractionalSecondDigits ? [point(), fractionalSecondDigits] : undefined);
    }
    const zoneStyle = fields.timeZoneName ?? (timeStyle === "full" ? "long" : timeStyle === "long" ? "short" : undefined);
    const names = zoneStyle && options.present(require("node:native/zone_names?timeZoneName,timeStyle"));
    this.#nameZone = names ? (time): string => names.name(tag, zone, time, zoneStyle) as string : undefined;
    this.#native = native.create(tag, zone, pieces);
    const shown = patterns.fieldsOf(pieces);
    const clock = shown.hour ? { hourCycle: cycle, hour12: cycle === "h11" || cycle === "h12" } : {};
    const details = dateStyle || timeStyle ? { dateStyle, timeStyle } : { ...fields, ...shown, timeZoneName: undefined };
    const rest = { ...options.defined(details), fractionalSecondDigits, timeZoneName: fields.timeZoneName };
    this.#resolved = { locale, calendar: values.ca ?? "gregory", numberingSystem: values.nu ?? numbers.numberingSystem(base), timeZone, ...clock, ...rest };
  }

  #spell(date: unknown, asParts: boolean): string | FlatParts {
    const time = new Date(date === undefined ? Date.now() : Number(date)).getTime();
    if (Number.isNaN(time)) throw new RangeError("Invalid time value");
    return native.format(this.#native, time, asParts, this.#nameZone?.(time));
  }

  get format(): (date?: unknown) => string {
    return (this.#format ??= (date) => this.#spell(date, false) as string);
  }

  formatToParts(date?: unknown): IntlPart[] {
    return options.toParts(this.#spell(date, true) as FlatParts);
  }

  formatRange(): never {
    return options.unimplemented("Intl.DateTimeFormat.prototype.formatRange");
  }

  resolvedOptions(): IntlOptions {
    return options.defined(this.#resolved);
  }
}

const formats = Object.fromEntries(["date", "time", "all"].map((wanted) => [wanted, options.remembering((locales, given) => new DateTimeFormat(locales, given, DEFAULTS, wanted))]));

export = {
  DateTimeFormat: options.service(DateTimeFormat, true),
  toLocaleString: (time: number, wanted: string, locales: unknown, given: unknown): string => formats[wanted](locales, given).format(time),
};
