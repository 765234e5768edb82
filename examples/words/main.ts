// A command-line tool: lists the commonest words in files, or in standard input.
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";

const { values, positionals } = parseArgs({
  options: { top: { type: "string", short: "n", default: "10" } },
  allowPositionals: true,
});

const counts = new Map<string, number>();
for (const file of positionals.length > 0 ? positionals : [0]) {
  for (const [word] of readFileSync(file, "utf8").toLowerCase().matchAll(/\p{L}+/gu)) {
    counts.set(word, (counts.get(word) ?? 0) + 1);
  }
}

const ranked = [...counts].toSorted(([, left], [, right]) => right - left);
for (const [word, count] of ranked.slice(0, Number(values.top))) console.log(`${String(count).padStart(7)} ${word}`);
