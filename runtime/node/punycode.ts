// `node:punycode`.

import parser = require("node:native/url");

function convert(text: string, encode: boolean): string {
  const converted = parser.punycode(text, encode);
  if (converted === undefined) throw new RangeError(encode ? "Overflow: input needs wider integers to process" : "Invalid input");
  return converted;
}

/** The part of an e-mail address before `@` stays as it is. */
function mapLabels(domain: string, change: (label: string) => string): string {
  const start = domain.indexOf("@") + 1;
  return domain.slice(0, start) + domain.slice(start).split(/[.\u3002\uff0e\uff61]/).map(change).join(".");
}

export = {
  version: "2.1.0",
  ucs2: {
    decode: (text: string): number[] => Array.from(text, (character) => character.codePointAt(0) ?? 0),
    encode: (codePoints: number[]): string => String.fromCodePoint(...codePoints),
  },
  decode: (text: string): string => convert(text, false),
  encode: (text: string): string => convert(text, true),
  toASCII: (domain: string): string => mapLabels(domain, (label) => (/[\u0080-\uffff]/.test(label) ? `xn--${convert(label, true)}` : label)),
  toUnicode: (domain: string): string => mapLabels(domain, (label) => (label.startsWith("xn--") ? convert(label.slice(4).toLowerCase(), false) : label)),
};
