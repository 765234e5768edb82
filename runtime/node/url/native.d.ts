declare module "node:native/url" {
  const parser: {
    parse(input: string, base: string | undefined): string[] | undefined;
    update(href: string, part: string, value: string): string[] | undefined;
    parseQuery(query: string): [string, string][];
    escapeQuery(text: string): string;
    /** Empty for a domain that is not valid. */
    toAscii(domain: string): string;
    toUnicode(domain: string): string;
    punycode(text: string, encode: boolean): string | undefined;
    fileUrl(path: string): string;
  };
  export = parser;
}
