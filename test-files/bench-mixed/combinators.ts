// Parser combinators for a configuration language, and a printer that lays its values out again.
const scale = Number(process.argv[2] ?? 1);

type Result<T> = { ok: true; value: T; at: number } | { ok: false; expected: string; at: number };
type Value = null | boolean | number | string | Value[] | { [key: string]: Value };

class Parser<T> {
  readonly run: (text: string, at: number) => Result<T>;
  constructor(run: (text: string, at: number) => Result<T>) { this.run = run; }

  map<U>(change: (value: T) => U): Parser<U> {
    return new Parser((text, at) => {
      const result = this.run(text, at);
      return result.ok ? { ...result, value: change(result.value) } : result;
    });
  }

  separated(separator: Parser<unknown>): Parser<T[]> {
    return new Parser((text, at) => {
      const values: T[] = [];
      for (let result = this.run(text, at); result.ok; result = this.run(text, at)) {
        values.push(result.value);
        const next = separator.run(text, (at = result.at));
        if (!next.ok) break;
        at = next.at;
      }
      return { ok: true, value: values, at };
    });
  }
}

const skip = (text: string, at: number): number => {
  while (at < text.length && " \n\t".includes(text[at])) at++;
  return at;
};
const token = (word: string): Parser<string> =>
  new Parser((text, at) => (text.startsWith(word, at) ? { ok: true, value: word, at: skip(text, at + word.length) } : { ok: false, expected: word, at }));
const span = (expected: string, accepts: (character: string) => boolean): Parser<string> =>
  new Parser((text, at) => {
    let end = at;
    while (end < text.length && accepts(text.charAt(end))) end++;
    return end > at ? { ok: true, value: text.slice(at, end), at: skip(text, end) } : { ok: false, expected, at };
  });
const sequence = <T extends unknown[]>(...parsers: { [K in keyof T]: Parser<T[K]> }): Parser<T> =>
  new Parser((text, at) => {
    const values = [];
    for (const parser of parsers) {
      const result = parser.run(text, at);
      if (!result.ok) return result;
      values.push(result.value);
      at = result.at;
    }
    return { ok: true, value: values as T, at };
  });
const either = <T>(...parsers: Parser<T>[]): Parser<T> =>
  new Parser((text, at) => {
    let farthest: Result<T> | undefined;
    for (const parser of parsers) {
      const result = parser.run(text, at);
      if (result.ok) return result;
      if (!farthest || result.at > farthest.at) farthest = result;
    }
    return farthest!;
  });

const name = span("a name", (c) => (c >= "a" && c <= "z") || c === "_");
const value: Parser<Value> = new Parser((text, at) => anyValue.run(text, at));
const entry = sequence(name, token("="), value).map(([key, , item]) => [key, item] as const);
const anyValue: Parser<Value> = either<Value>(
  token("none").map(() => null),
  either(token("yes"), token("no")).map((word) => word === "yes"),
  span("a number", (c) => "0123456789.-".indexOf(c) >= 0).map(parseFloat),
  sequence(token("'"), span("text", (c) => c !== "'"), token("'")).map(([, text]) => text),
  sequence(token("["), value.separated(token(",")), token("]")).map(([, items]) => items),
  sequence(token("{"), entry.separated(token(";")), token("}")).map(([, entries]) => Object.fromEntries(entries)),
);

function print(item: Value, indent = ""): string {
  if (item === null) return "none";
  if (Array.isArray(item)) return `[${item.map((it) => print(it, indent)).join(", ")}]`;
  switch (typeof item) {
    case "boolean": return item ? "yes" : "no";
    case "number": return String(item);
    case "string": return `'${item}'`;
    default: return `{\n${Object.entries(item).map(([key, it]) => `${indent}  ${key} = ${print(it, indent + "  ")}`).join(";\n")}\n${indent}}`;
  }
}

let text = print(Array.from({ length: 60 }, (_, i) => ({ id: i, label: `item ${i}`, ratio: i / 8, on: i % 2 === 0, parent: null, box: { sizes: [i, 2, 3], unit_name: "px" } })));
let size = 0;
for (let round = 0; round < 650 * scale; round++) {
  const result = value.run(text, 0);
  if (!result.ok) throw new Error(`expected ${result.expected} at ${result.at}`);
  size += (text = print(result.value)).length;
}
console.log(size);
