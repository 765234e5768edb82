// `Intl.DisplayNames`.

import options = require("node:internal/intl/options");

const CODES: Record<string, RegExp> = { region: /^(?:[a-z]{2}|\d{3})$/i, script: /^[a-z]{4}$/i, currency: /^[a-z]{3}$/i };

class DisplayNames {
  readonly #resolved: Record<string, string>;

  constructor(locales: unknown, given: unknown) {
    const [{ locale }, read] = [options.resolve(options.canonicalLocales(locales)), new options.Reader("DisplayNames", given)];
    const [style, type] = [read.pick("style", "long|short|narrow"), read.choice("type", "language|region|script|currency|calendar|dateTimeField")];
    if (type === undefined) throw new TypeError("invalid_argument");
    if (type !== "language" && !(type in CODES)) options.unimplemented(`Intl.DisplayNames of type ${type}`);
    this.#resolved = { locale, style, type, fallback: read.pick("fallback", "code|none") };
    if (type === "language") this.#resolved.languageDisplay = read.pick("languageDisplay", "dialect|standard");
  }

  #name(type: string, code: string): string | undefined {
    return require("node:native/display_names").name(this.#resolved.locale, type, code, this.#resolved.style !== "long") as string | undefined;
  }

  #language(tag: string): string | undefined {
    const [language, ...rest] = tag.split("-");
    const dialect = this.#resolved.languageDisplay === "dialect" ? rest.find((subtag) => this.#name("dialect", `${language}-${subtag}`)) : undefined;
    const name = dialect === undefined ? this.#name("language", language) : this.#name("dialect", `${language}-${dialect}`);
    const details = rest.filter((subtag) => subtag !== dialect).map((subtag) => this.#name(subtag.length === 4 ? "script" : "region", subtag) ?? subtag);
    return name && details.length > 0 ? `${name} (${details.join(", ")})` : name;
  }

  of(given: unknown): string | undefined {
    const [text, { type, fallback }] = [`${given}`, this.#resolved];
    if (type !== "language" && !CODES[type].test(text)) throw new RangeError("invalid_argument");
    const code = type === "language" ? options.canonicalLocales(text)[0] : type === "currency" ? text.toUpperCase() : text;
    return (type === "language" ? this.#language(code) : this.#name(type, code)) ?? (fallback === "code" ? code : undefined);
  }

  resolvedOptions(): IntlOptions {
    return { ...this.#resolved };
  }
}

export = { DisplayNames: options.service(DisplayNames) };
