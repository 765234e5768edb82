// `util.inspect.colors` and `util.inspect.styles`.

/** The codes that start and end each style. */
const colors: Record<string, [number, number]> = Object.create(null);
const HUES = ["Black", "Red", "Green", "Yellow", "Blue", "Magenta", "Cyan", "White"];

Object.assign(colors, { reset: [0, 0], bold: [1, 22], dim: [2, 22], italic: [3, 23], underline: [4, 24], blink: [5, 25], inverse: [7, 27], hidden: [8, 28] });
Object.assign(colors, { strikethrough: [9, 29], doubleunderline: [21, 24] });
HUES.forEach((hue, index) => (colors[hue.toLowerCase()] = [30 + index, 39]));
HUES.forEach((hue, index) => (colors[`bg${hue}`] = [40 + index, 49]));
Object.assign(colors, { framed: [51, 54], overlined: [53, 55] });
HUES.forEach((hue, index) => (colors[index === 0 ? "gray" : `${hue.toLowerCase()}Bright`] = [90 + index, 39]));
HUES.forEach((hue, index) => (colors[index === 0 ? "bgGray" : `bg${hue}Bright`] = [100 + index, 49]));
const ALIASES = {
  grey: "gray", blackBright: "gray", bgGrey: "bgGray", bgBlackBright: "bgGray", faint: "dim", crossedout: "strikethrough", strikeThrough: "strikethrough",
  crossedOut: "strikethrough", conceal: "hidden", swapColors: "inverse", swapcolors: "inverse", doubleUnderline: "doubleunderline",
};
for (const [alias, name] of Object.entries(ALIASES)) Object.defineProperty(colors, alias, { value: colors[name], writable: true, configurable: true });

const styles = {
  __proto__: null, special: "cyan", number: "yellow", bigint: "yellow", boolean: "yellow", undefined: "grey", null: "bold", string: "green", symbol: "green",
  date: "magenta", regexp: "red", module: "underline",
};

export = { colors, styles };
