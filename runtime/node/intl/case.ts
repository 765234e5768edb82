// `toLocaleUpperCase` and `toLocaleLowerCase`.

import options = require("node:internal/intl/options");

export = { change: (text: string, toUpper: boolean, locales: unknown): unknown => require("node:native/case").change(options.canonicalLocales(locales)[0] ?? "en", text, toUpper) };
