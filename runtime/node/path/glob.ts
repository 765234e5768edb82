// Matches paths against patterns, for `path.matchesGlob` and `fs.glob`.

const native = require("node:native/glob");

/** Expands each `{a,b}`. */
function alternatives(pattern: string): string[] {
  const found = /\{([^{}]*,[^{}]*)\}/.exec(pattern);
  if (found === null) return [pattern];
  return found[1].split(",").flatMap((choice) => alternatives(pattern.slice(0, found.index) + choice + pattern.slice(found.index + found[0].length)));
}

/** Only a dot matches the dot of a hidden name. */
function matchesName(name: string, pattern: string): boolean {
  return (!name.startsWith(".") || pattern.startsWith(".")) && native.matches(pattern.startsWith("!") ? `\\${pattern}` : pattern, name) === true;
}

function matchesNames(names: string[], patterns: string[]): boolean {
  // Whether the patterns so far can match each count of names.
  let reached = [true, ...names.map(() => false)];
  for (const pattern of patterns) {
    const next = [pattern === "**" && reached[0]];
    names.forEach((name, index) => next.push(pattern === "**" ? reached[index + 1] || (next[index] && !name.startsWith(".")) : reached[index] && matchesName(name, pattern)));
    reached = next;
  }
  return reached[names.length];
}

function matches(path: string, pattern: string): boolean {
  const names = path.split(/\/+/);
  // A final `**` needs something below its folder.
  const split = (choice: string): string[] => choice.replace(/\/\*\*$/, "/**/*").split(/\/+/);
  return alternatives(pattern).some((choice) => matchesNames(names, split(choice)));
}

export = { alternatives, matches, matchesName };
