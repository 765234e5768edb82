// Intl's services, and the methods that use them.
const show = (...values) => console.log(JSON.stringify(values));
function attempt(action) {
  try {
    show(action());
  } catch (error) {
    show(error.name, error.message);
  }
}

for (const options of [
  undefined,
  { style: "percent", maximumFractionDigits: 1 },
  { style: "currency", currency: "EUR" },
  { style: "currency", currency: "JPY", currencyDisplay: "code" },
  { style: "currency", currency: "USD", currencySign: "accounting", currencyDisplay: "narrowSymbol" },
  { style: "currency", currency: "USD", currencyDisplay: "name" },
  { style: "unit", unit: "kilometer", unitDisplay: "long" },
  { notation: "compact" },
  { notation: "compact", compactDisplay: "long" },
  { notation: "engineering", maximumSignificantDigits: 2 },
  { signDisplay: "exceptZero", useGrouping: false, minimumIntegerDigits: 2, roundingMode: "floor", maximumFractionDigits: 0 },
  { minimumFractionDigits: 2, maximumFractionDigits: 2, roundingIncrement: 5, trailingZeroDisplay: "stripIfInteger" },
]) {
  for (const locale of ["en-US", "de", "fr", "ja", "ko"]) show(...[1, -1234567.891, 0.256, 999_999].map(new Intl.NumberFormat(locale, options).format));
}
show(new Intl.NumberFormat("en", { style: "currency", currency: "GBP" }).formatToParts(-1234.5), new Intl.NumberFormat("de-x-a", { notation: "compact" }).resolvedOptions());
show((12345678901234567890123n).toLocaleString("es"), (1234.5).toLocaleString("ar-EG"), [NaN, -Infinity, -0, 1e21].toLocaleString("de"), (5).toLocaleString("en-u-nu-thai"));
for (const unit of ["byte", "megabyte", "celsius", "mile-per-hour", "liter", "percent", "day", "kilogram", "megabyte-per-second"]) {
  show(...["short", "long", "narrow"].map((unitDisplay) => (2.5).toLocaleString("en", { style: "unit", unit, unitDisplay })));
}

const date = new Date(Date.UTC(2024, 6, 4, 13, 5, 9, 42));
for (const options of [
  {},
  { dateStyle: "full" },
  { dateStyle: "medium", timeStyle: "short" },
  { dateStyle: "short" },
  { weekday: "short", year: "numeric", month: "short", day: "numeric" },
  { month: "long", year: "numeric" },
  { month: "long", day: "numeric", hour: "numeric", minute: "2-digit" },
  { year: "2-digit", month: "2-digit", day: "2-digit", hour: "2-digit", minute: "2-digit", second: "2-digit", hour12: false },
  { hour: "numeric", minute: "numeric", timeZoneName: "long", hour12: true },
  { minute: "2-digit", second: "2-digit", fractionalSecondDigits: 3 },
  { weekday: "long" },
]) {
  show(...["en-US", "en-GB", "de-DE", "fr", "es", "ru", "ja"].map((locale) => new Intl.DateTimeFormat(locale, { timeZone: "America/New_York", ...options }).format(date)));
}
show(...["Asia/Kolkata", "Australia/Lord_Howe", "utc", "-03:30"].map((timeZone) => date.toLocaleString("en-US", { timeZone, timeZoneName: "short" })));
show(...["en", "de"].map((locale) => date.toLocaleString(locale, { dateStyle: "full", timeStyle: "long", timeZone: "America/New_York" })), (1e7).toLocaleString("en-IN"));
show(date.toLocaleString("sv-SE", { timeZone: "UTC" }), date.toLocaleDateString("zh-CN", { timeZone: "UTC" }), date.toLocaleTimeString("pt-BR", { timeZone: "UTC" }));
const withEra = new Intl.DateTimeFormat("en-US", { timeZone: "europe/paris", hour12: false, era: "short", year: "numeric", month: "2-digit", day: "2-digit", hour: "2-digit" });
show(withEra.formatToParts(new Date("-000100-01-01T00:00Z")), withEra.resolvedOptions());

const words = ["z", "ä", "a", "Z", "a10", "a2", "é", "e", "яблоко", "Ёж"];
for (const [locale, options] of [["de"], ["sv"], ["en", { numeric: true, caseFirst: "upper" }]]) show(words.toSorted(new Intl.Collator(locale, options).compare));
show(words.toSorted((left, right) => left.localeCompare(right)), "a".localeCompare("Á", undefined, { sensitivity: "base" }), "İi".toLocaleLowerCase("tr"), "i".toLocaleUpperCase("tr"));
show(...[["en", { type: "ordinal" }], ["pl"], ["ar"]].map((operands) => [0, 1, 2, 3, 11, 22, 1.5].map((count) => new Intl.PluralRules(...operands).select(count))));
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
show(relative.format(-1, "day"), relative.format(1500, "years"), relative.formatToParts(-2, "hour"), new Intl.RelativeTimeFormat("ru", { style: "short" }).format(5, "month"));
show(new Intl.ListFormat("en").format(["a", "b", "c"]), new Intl.ListFormat("es", { type: "disjunction" }).formatToParts(["siete", "ocho"]));
show(Array.from(new Intl.Segmenter().segment("e\u0301👨‍👩‍👧🇫🇷"), (it) => it.index), [...new Intl.Segmenter("en", { granularity: "word" }).segment("It's 3.5!")]);
show(new Intl.Segmenter("en", { granularity: "sentence" }).segment("One. Two? Three").containing(6));
const locale = new Intl.Locale("zh-tw-u-kn", { hourCycle: "h12" });
show(`${locale}`, locale.region, locale.numeric, `${locale.maximize()}`, new Intl.Locale("he").getTextInfo(), Intl.getCanonicalLocales(["EN-us", "iw", "en-US"]));
show(Intl.NumberFormat.supportedLocalesOf(["tlh", "pt-BR", "en"]), Intl.DateTimeFormat("xx").resolvedOptions().locale, Intl.Collator() instanceof Intl.Collator);
show(...[["language", "en-GB"], ["language", "fr-TN"], ["region", "DE"], ["script", "Cyrl"], ["currency", "eur"], ["region", "QQ"]].map(([type, code]) => new Intl.DisplayNames("en", { type }).of(code)));

attempt(() => new Intl.NumberFormat("en_US"));
attempt(() => new Intl.NumberFormat("en", { style: "currency" }));
attempt(() => new Intl.NumberFormat("en", { style: "loud" }));
attempt(() => date.toLocaleString("en", { timeZone: "Mars/Olympus" }));
attempt(() => new Intl.DateTimeFormat("en", { dateStyle: "long", year: "numeric" }));
attempt(() => new Intl.DateTimeFormat().format(NaN));
