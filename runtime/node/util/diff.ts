// `util.diff`, by Myers's algorithm.

import validate = require("node:internal/validate");

/** 1 is only in the first list, -1 only in the second, and 0 in both. */
type Edit = [change: number, item: string];

function edits(first: ArrayLike<string>, second: ArrayLike<string>, areSame = (left: string, right: string): boolean => left === right): Edit[] {
  // For each count of changes, how far into `first` each diagonal gets.
  const trace: Int32Array[] = [];
  const reach = (level: number, diagonal: number): number => trace[level]?.[diagonal + level] ?? 0;
  const comesFromAbove = (level: number, diagonal: number): boolean =>
    diagonal === -level || (diagonal !== level && reach(level - 1, diagonal - 1) < reach(level - 1, diagonal + 1));
  for (let level = 0, isDone = false; !isDone; level++) {
    trace.push(new Int32Array(2 * level + 1));
    for (let diagonal = -level; diagonal <= level && !isDone; diagonal += 2) {
      let x = comesFromAbove(level, diagonal) ? reach(level - 1, diagonal + 1) : reach(level - 1, diagonal - 1) + 1;
      while (x < first.length && x - diagonal < second.length && areSame(first[x], second[x - diagonal])) x++;
      trace[level][diagonal + level] = x;
      isDone = x >= first.length && x - diagonal >= second.length;
    }
  }
  const result: Edit[] = [];
  for (let level = trace.length - 1, x = first.length, y = second.length; level >= 0; level--) {
    const diagonal = x - y + (comesFromAbove(level, x - y) ? 1 : -1);
    const earlier = reach(level - 1, diagonal);
    for (; x > earlier && y > earlier - diagonal; x--, y--) result.push([0, first[x - 1].endsWith(",") ? first[x - 1] : second[y - 1]]);
    if (level > 0) result.push(x > earlier ? [1, first[--x]] : [-1, second[--y]]);
  }
  return result.reverse();
}

function diff(actual: string | string[], expected: string | string[]): Edit[] {
  if (actual === expected) return [];
  for (const [name, value] of Object.entries({ actual, expected })) {
    if (Array.isArray(value)) value.forEach((item, index) => validate.string(item, `${name}[${index}]`));
    else validate.string(value, name);
  }
  return edits(actual, expected);
}

export = { diff, edits };
