// Writes runtime/node/intl/date_corrections.ts: the date patterns of widely used locales that cannot be derived from
// ICU4X's. Run it as `node scripts/date-corrections.cjs target/release/perry` after updating ICU4X or Node.

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

const LANGUAGES = "af ar bg bn ca cs da de el en es et fa fi fil fr he hi hr hu id is it ja ko lt lv ms nb nl no pl pt ro ru sk sl sr sv sw ta th tr uk ur vi zh";
const REGIONS = "de-AT de-CH en-AU en-CA en-GB en-IE en-IN en-NZ en-SG en-ZA es-419 es-AR es-CL es-CO es-MX es-US fr-BE fr-CA fr-CH it-CH nl-BE pt-PT zh-HK zh-TW";
const COMMON = { timeZone: "UTC", calendar: "gregory", numberingSystem: "latn" };
/** Every number has one digit, which shows its padding. */
const SAMPLE = Date.UTC(2024, 0, 5, 3, 4, 5);

/** The options behind each key that `date_patterns.ts` looks up. */
const REQUESTS = {};
for (const fields of ["YMD", "YMDE", "MD", "MDE", "YM"]) {
  for (const [size, month] of [[1, "numeric"], [3, "short"], [4, "long"]]) {
    const weekday = fields.includes("E") ? (size === 4 ? "long" : "short") : undefined;
    REQUESTS[`${fields}-${size}`] = { year: fields.includes("Y") ? "numeric" : undefined, month, day: fields.includes("D") ? "numeric" : undefined, weekday };
  }
}
for (const dateStyle of ["full", "long", "medium", "short"]) REQUESTS[dateStyle] = { dateStyle };
for (const hourCycle of ["h12", "h23"]) {
  REQUESTS[`${hourCycle}-hour`] = { hourCycle, hour: "numeric" };
  REQUESTS[`${hourCycle}-minute`] = { hourCycle, hour: "numeric", minute: "numeric" };
  REQUESTS[`${hourCycle}-second`] = { hourCycle, hour: "numeric", minute: "numeric", second: "numeric" };
}
for (const timeStyle of ["short", "medium"]) REQUESTS[`time-${timeStyle}`] = { timeStyle };

const format = (locale, options) => new Intl.DateTimeFormat(locale, { ...COMMON, ...options });
const quote = (text) => text.replaceAll("'", "''").replace(/[A-Za-z]+/g, "'$&'");

function patternOf(locale, options) {
  const monthIn = (month, day) => format(locale, { month, day }).formatToParts(SAMPLE).find((part) => part.type === "month").value;
  const letters = {
    literal: quote,
    era: () => "G",
    year: (text) => (text.length === 2 ? "yy" : "y"),
    month(text) {
      if (/^\d+$/.test(text)) return "M".repeat(text.length);
      const names = { MMMM: monthIn("long", "numeric"), MMM: monthIn("short", "numeric"), LLLL: monthIn("long"), LLL: monthIn("short") };
      const order = options.month === "short" || options.dateStyle === "medium" ? ["MMM", "LLL", "MMMM"] : ["MMMM", "LLLL", "MMM"];
      return order.find((letter) => names[letter] === text) ?? order[0];
    },
    weekday: () => (options.weekday === "short" ? "E" : "EEEE"),
    day: (text) => "d".repeat(text.length),
    hour: (text) => "H".repeat(text.length),
    minute: (text) => "m".repeat(text.length),
    second: (text) => "s".repeat(text.length),
    dayPeriod: () => "a",
  };
  return format(locale, options).formatToParts(SAMPLE).map(({ type, value }) => letters[type](value)).join("");
}

/** What Perry gives for each request in each locale, with only these corrections. */
function perryTexts(locales, corrections) {
  const program = `
    const table = require("node:internal/intl/date_corrections");
    for (const key in table) delete table[key];
    Object.assign(table, ${JSON.stringify(corrections)});
    const texts = (locale) => ${JSON.stringify(Object.values(REQUESTS))}.map((options) => new Intl.DateTimeFormat(locale, { ...${JSON.stringify(COMMON)}, ...options }).format(${SAMPLE}));
    console.log(JSON.stringify(${JSON.stringify(locales)}.map(texts)));`;
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "dates-"));
  try {
    fs.writeFileSync(path.join(folder, "probe.cjs"), program);
    return JSON.parse(execFileSync(process.argv[2], ["run", path.join(folder, "probe.cjs")], { encoding: "utf8" }));
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

const corrections = {};
// A region falls back on its language's corrections, so those come first.
for (const locales of [LANGUAGES.split(" "), REGIONS.split(" ")]) {
  perryTexts(locales, corrections).forEach((texts, position) => {
    const locale = locales[position];
    const wrong = Object.entries(REQUESTS).filter(([, options], index) => format(locale, options).format(SAMPLE) !== texts[index]);
    if (wrong.length > 0) corrections[locale] = wrong.map(([key, options]) => `|${key}=${patternOf(locale, options)}`).join("");
  });
}

const rows = Object.entries(corrections).map(([locale, text]) => `  "${locale}": ${JSON.stringify(text)},\n`);
const heading = "// Date patterns of Unicode CLDR that cannot be derived from ICU4X's, as `|key=pattern`. `scripts/date-corrections.cjs` writes this.";
fs.writeFileSync(path.join(__dirname, "../runtime/node/intl/date_corrections.ts"), `${heading}\n\nexport = {\n${rows.join("")}} as Record<string, string | undefined>;\n`);
