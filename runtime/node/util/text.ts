// `util.styleText` and `util.parseEnv`.

import palette = require("node:internal/util/palette");
import validate = require("node:internal/validate");

const STYLES = palette.colors;

function showsColors(stream: unknown): boolean {
  const { FORCE_COLOR, NO_COLOR, NODE_DISABLE_COLORS, TERM } = process.env;
  if (FORCE_COLOR !== undefined) return ["", "1", "2", "3", "true"].includes(FORCE_COLOR);
  return !NO_COLOR && !NODE_DISABLE_COLORS && TERM !== "dumb" && (stream as { isTTY?: boolean }).isTTY === true;
}

function codesOf(name: string): [open: number | string, close: number] {
  const digits = /^#(?:[\da-f]{3}){1,2}$/i.test(name) ? name.slice(1).replace(/^(.)(.)(.)$/, "$1$1$2$2$3$3") : undefined;
  return digits ? [`38;2;${Buffer.from(digits, "hex").join(";")}`, 39] : STYLES[validate.oneOf(name, "format", Object.getOwnPropertyNames(STYLES))];
}

function styleText(format: string | string[], text: string, options: { validateStream?: boolean; stream?: unknown } = {}): string {
  validate.string(text, "text");
  const styles = [format].flat().filter((name) => name !== "none").map(codesOf);
  if (options.validateStream !== false && !showsColors(options.stream ?? process.stdout)) return text;
  return styles.reduceRight((inner, [start, end]) => {
    const [open, close] = [`\u001b[${start}m`, `\u001b[${end}m`];
    // Where a nested style ends, this one starts again. Bold and dim share their end, so that stays too.
    const resumed = inner.replaceAll(close, (_, at: number) => (at + close.length === inner.length ? close : end === 22 ? close + open : open));
    return open + resumed + close;
  }, text);
}

function parseEnv(content: string): Record<string, string> {
  const assignment = /^[ \t]*(?:export[ \t]+)?([^\s#=][^=\n]*?)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([^#\n]*)).*$/gm;
  const found = validate.string(content, "content").replaceAll("\r", "").matchAll(assignment);
  const pairs = Array.from(found, ([, name, double, single, back, bare]) => [name, double?.replaceAll("\\n", "\n") ?? single ?? back ?? bare.trim()]);
  return Object.fromEntries(pairs.sort(([left], [right]) => (left < right ? -1 : left > right ? 1 : 0)));
}

export = { parseEnv, styleText };
