// strings: Myers' diff over lines, word wrapping, and a template engine
const scale = Number(process.argv[2] ?? 1);

type Edit = readonly [sign: " " | "+" | "-", line: string];

function diff(a: readonly string[], b: readonly string[]): Edit[] {
  const trace: Record<number, number>[] = [];
  let v: Record<number, number> = { 1: 0 };
  search: for (let d = 0; ; d++) {
    trace.push(v);
    v = { ...v };
    for (let k = -d; k <= d; k += 2) {
      let x = k === -d || (k !== d && v[k - 1] < v[k + 1]) ? v[k + 1] : v[k - 1] + 1;
      while (x < a.length && x - k < b.length && a[x] === b[x - k]) x++;
      v[k] = x;
      if (x >= a.length && x - k >= b.length) break search;
    }
  }
  const edits: Edit[] = [];
  for (let d = trace.length - 1, x = a.length, y = b.length; d >= 0; d--) {
    const k = x - y, before = trace[d];
    const from = k === -d || (k !== d && before[k - 1] < before[k + 1]) ? k + 1 : k - 1;
    while (x > before[from] && y > before[from] - from) edits.unshift([" ", a[(y--, --x)]]);
    if (d > 0) edits.unshift(x === before[from] ? ["+", b[--y]] : ["-", a[--x]]);
  }
  return edits;
}

function wrap(text: string, width: number): string[] {
  return text.split("\n").flatMap((paragraph) =>
    paragraph.trim().split(/\s+/).reduce<string[]>((lines, word) => {
      const last = lines.at(-1);
      if (last !== undefined && last.length + word.length < width) lines[lines.length - 1] = `${last} ${word}`;
      else lines.push(word);
      return lines;
    }, []));
}

const lookup = (data: unknown, path: string): unknown => path.split(".").reduce((value: any, key) => value?.[key], data);
const render = (template: string, data: object): string =>
  template.replace(/\{\{(\w[\w.]*)(?:\|(\w+))?\}\}/g, (_, path, filter) => {
    const text = String(lookup(data, path) ?? "");
    return filter === "upper" ? text.toUpperCase() : filter === "title" ? text[0].toUpperCase() + text.slice(1) : text;
  });

const TEMPLATE = "Dear {{user.name|title}}, your order {{order.id}} of {{order.count}} items leaves {{order.city|upper}} today and should arrive within the week, weather permitting.";
const letters = (version: number): string[] =>
  wrap(Array.from({ length: 60 }, (_, n) => render(TEMPLATE, { user: { name: ["ada", "linus", "grace"][n % 3] }, order: { id: n, count: (n + version) % 11 === 0 ? version : n, city: "oslo" } })).join("\n"), 48);

const tally = { " ": 0, "+": 0, "-": 0 };
let previous = letters(0);
for (let version = 1; version <= 1800 * scale; version++) {
  const next = letters(version);
  for (const [sign] of diff(previous, next)) tally[sign]++;
  previous = next;
}
console.log(tally);
