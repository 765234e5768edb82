// Finds the pattern for the fields that `Intl.DateTimeFormat` was asked for. Patterns are those of UTS 35.

import corrections = require("node:internal/intl/date_corrections");
import native = require("node:native/dates");

/** Literal text, or a letter and how often it is repeated. */
type Piece = string | [letter: string, width: number];
type Fields = Record<string, string | undefined>;

const WIDTHS: Record<string, number> = { numeric: 1, "2-digit": 2, short: 3, long: 4, narrow: 5 };
const FIELDS: Record<string, string> = { G: "era", y: "year", M: "month", L: "month", d: "day", E: "weekday", c: "weekday", h: "hour", H: "hour", K: "hour", k: "hour", m: "minute", s: "second" };
const HOURS: Record<string, string> = { h11: "K", h12: "h", h23: "H", h24: "k" };
const [SHORT, MEDIUM, LONG] = [0, 1, 2];

function parse(pattern: string): Piece[] {
  return Array.from(pattern.matchAll(/([A-Za-z])\1*|'((?:[^']|'')*)'|[^A-Za-z']+/g), ([text, letter, quoted]): Piece => {
    if (letter !== undefined) return [letter === "B" || letter === "b" ? "a" : letter, text.length];
    return quoted === undefined ? text.replaceAll("\u202f", " ") : quoted.replaceAll("''", "'") || "'";
  });
}

function localHourCycle(base: string): string {
  const pattern = parse(native.pattern(base, "", SHORT, "hour", undefined));
  return Object.keys(HOURS).find((cycle) => pattern.some((piece) => typeof piece !== "string" && piece[0] === HOURS[cycle])) ?? "h23";
}

/** The correction for a locale, or for its language. */
function corrected(base: string, key: string): string | undefined {
  const [language, ...rest] = base.split("-");
  const rows = [base, `${language}-${rest.at(-1)}`, language].map((tag) => corrections[tag] ?? "");
  return rows.join("").split(`|${key}=`)[1]?.split("|")[0];
}

function timePattern(base: string, cycle: string, last: string, isCorrected = true): string {
  const family = cycle === "h11" || cycle === "h12" ? "h12" : "h23";
  return (isCorrected ? corrected(base, `${family}-${last}`) : undefined) ?? native.pattern(`${base}-u-hc-${family}`, "", SHORT, last, undefined);
}

/** Joins a date and a time as the locale does at that length. */
function glue(base: string, length: number, hasWeekday: boolean, date: string, time: string): string {
  const fields = hasWeekday && length === LONG ? "YMDE" : "YMD";
  const [whole, day, clock] = [[fields, "second"], [fields], ["", "second"]].map(([wanted, last]) => native.pattern(base, wanted, length, last, undefined));
  return whole.replace(day, "{1}").replace(clock, "{0}").replace("{1}", () => date).replace("{0}", () => time);
}

function datePattern(base: string, { era, year, month, day, weekday }: Fields): string {
  const hasMonth = month || (day && year);
  let fields = `${year || era ? "Y" : ""}${hasMonth ? "M" : ""}${day ? "D" : ""}`;
  const size = month === "long" ? 4 : month === "short" || month === "narrow" ? 3 : 1;
  const apart = weekday && !day && fields ? " E" : "";
  if (weekday && !apart) fields += "E";
  const at = (length: number): string => native.pattern(base, fields, length, undefined, era ? "era" : year ? "full" : undefined);
  // A locale's medium date may have no name for the month.
  const found = (era ? undefined : corrected(base, `${fields}-${size}`)) ?? (size === 1 ? at(SHORT) : size === 3 && /MMM|LLL/.test(at(MEDIUM)) ? at(MEDIUM) : at(LONG));
  return found + apart;
}

function forFields(base: string, fields: Fields, cycle: string, fraction: [separator: string, digits: number] | undefined): Piece[] {
  const { month, weekday, hour, minute, second, timeZoneName } = fields;
  const date = ["era", "year", "month", "day", "weekday"].some((name) => fields[name]) ? datePattern(base, fields) : "";
  let time = hour ? timePattern(base, cycle, second ? "second" : minute ? "minute" : "hour") : minute && second ? "mm:ss" : minute ? "m" : second ? "s" : "";
  if (fraction) time = second ? time.replace(/s+/, `$&'${fraction[0]}'${"S".repeat(fraction[1])}`) : `${time && `${time} `}${"S".repeat(fraction[1])}`;
  if (timeZoneName) time = time ? `${time} z` : "z";
  const length = month === "long" ? LONG : month === "short" ? MEDIUM : SHORT;
  const isOnlyWeekday = weekday && !fields.day && !month && !fields.year && hour;
  const whole = !date || !time ? date + time : isOnlyWeekday ? `${date.replace(/c/g, "E")} ${time}` : glue(base, length, Boolean(weekday), date, time);
  return withCycle(parse(whole), cycle).map((piece) => {
    const wanted = typeof piece === "string" ? undefined : WIDTHS[fields[FIELDS[piece[0]]] ?? ""];
    if (typeof piece === "string" || wanted === undefined) return piece;
    const [letter, width] = piece;
    // As in ICU, the locale's padding of the hour holds only if no other field asks for any.
    const isOwnWidth = FIELDS[letter] === "hour" && minute === "2-digit" && second !== "numeric" && cycle === localHourCycle(base);
    if (isOwnWidth || letter === "y" || "GEc".includes(letter)) return [letter, wanted];
    // A number keeps the locale's padding, and a month that the locale writes as a number stays one.
    if (wanted >= 3) return width >= 3 ? [letter, wanted] : piece;
    return !hour && !(minute && second) && "ms".includes(letter) ? piece : [letter, Math.max(wanted, width)];
  });
}

function withCycle(pieces: Piece[], cycle: string): Piece[] {
  return pieces.map((piece) => (typeof piece !== "string" && FIELDS[piece[0]] === "hour" ? [HOURS[cycle], piece[1]] : piece));
}

function forStyles(base: string, dateStyle: string | undefined, timeStyle: string | undefined, cycle: string): Piece[] {
  const length = dateStyle === "short" ? SHORT : dateStyle === "medium" ? MEDIUM : LONG;
  const date = dateStyle && (corrected(base, dateStyle) ?? native.pattern(base, dateStyle === "full" ? "YMDE" : "YMD", length, undefined, undefined));
  const own = cycle === localHourCycle(base) ? corrected(base, timeStyle === "short" ? "time-short" : "time-medium") : undefined;
  const time = timeStyle && (own ?? timePattern(base, cycle, timeStyle === "short" ? "minute" : "second", false)) + (timeStyle === "long" || timeStyle === "full" ? " z" : "");
  return withCycle(parse(date && time ? glue(base, length, dateStyle === "full", date, time) : (date ?? time ?? "")), cycle);
}

/** The options that a pattern amounts to. */
function fieldsOf(pieces: Piece[]): Fields {
  const fields = pieces.filter((piece) => typeof piece !== "string" && piece[0] in FIELDS) as [string, number][];
  const named = fields.map(([letter, width]) => [FIELDS[letter], Object.keys(WIDTHS)["GEc".includes(letter) ? Math.max(width, 3) - 1 : width - 1]]);
  return Object.fromEntries(named);
}

export = { fieldsOf, forFields, forStyles, localHourCycle };
