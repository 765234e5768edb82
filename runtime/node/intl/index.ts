// The global `Intl`. Each service is compiled in if the program names it, and loads on first use.

import exporting = require("node:internal/exporting");
import options = require("node:internal/intl/options");

function supportedValuesOf(key: string): string[] {
  if (key === "calendar") return ["gregory"];
  if (key !== "timeZone") options.unimplemented(`Intl.supportedValuesOf("${key}")`);
  const all = options.present(require("node:native/zones?supportedValuesOf")).all() as string[];
  return all.filter((name) => /^(?:Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Europe|Indian|Pacific)\//.test(name)).sort();
}

const Intl = { getCanonicalLocales: (given: unknown): string[] => options.canonicalLocales(given), supportedValuesOf };
exporting.lazy(Intl, "Collator", () => require("node:internal/intl/collator?Collator"));
exporting.lazy(Intl, "DateTimeFormat", () => require("node:internal/intl/date_time_format?DateTimeFormat"));
exporting.lazy(Intl, "NumberFormat PluralRules", () => require("node:internal/intl/number_format?NumberFormat,PluralRules"));
exporting.lazy(Intl, "RelativeTimeFormat", () => require("node:internal/intl/relative_time_format?RelativeTimeFormat"));
exporting.lazy(Intl, "ListFormat", () => require("node:internal/intl/list_format?ListFormat"));
exporting.lazy(Intl, "Segmenter", () => require("node:internal/intl/segmenter?Segmenter"));
exporting.lazy(Intl, "Locale", () => require("node:internal/intl/locale?Intl.Locale,new Locale"));
exporting.lazy(Intl, "DisplayNames", () => require("node:internal/intl/display_names?Intl.DisplayNames,new DisplayNames"));
for (const name of Object.keys(Intl)) Object.defineProperty(Intl, name, { enumerable: false });

export = { Intl: Object.defineProperty(Intl, Symbol.toStringTag, { value: "Intl", configurable: true }) };
