// A hand-written JSON reader and pretty printer, and a structural patch between two documents.
const scale = Number(process.argv[2] ?? 1);
type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
class Reader {
  private at = 0;
  private readonly text: string;
  constructor(text: string) { this.text = text; }
  private peek(): string { while (" \n\t".includes(this.text.charAt(this.at)) && this.at < this.text.length) this.at++; return this.text.charAt(this.at); }
  private expect(mark: string): void { if (this.peek() !== mark) throw new SyntaxError(`expected ${mark} at ${this.at}`); this.at++; }
  value(): Json {
    switch (this.peek()) {
      case "{": { const object: { [key: string]: Json } = {}; this.items("}", () => { const key = this.string(); this.expect(":"); object[key] = this.value(); }); return object; }
      case "[": { const list: Json[] = []; this.items("]", () => list.push(this.value())); return list; }
      case '"': return this.string();
    }
    for (const [word, value] of [["true", true], ["false", false], ["null", null]] as const) if (this.text.startsWith(word, this.at)) { this.at += word.length; return value; }
    const start = this.at;
    while (/[-+.\de]/.test(this.text[this.at])) this.at++;
    return parseFloat(this.text.substring(start, this.at));
  }
  private items(end: string, item: () => void): void { this.at++; if (this.peek() !== end) do item(); while (this.peek() === "," && ++this.at); this.expect(end); }
  private string(): string { this.expect('"'); let out = ""; for (let char: string; (char = this.text[this.at++]) !== '"'; ) out += char === "\\" ? this.text[this.at++] : char; return out; }
}
function print(value: Json, indent = ""): string {
  if (typeof value === "string") return `"${value.replaceAll('"', '\\"')}"`;
  if (value === null || typeof value !== "object") return String(value);
  const inner = indent + "  ", lines = Array.isArray(value) ? value.map((item) => print(item, inner)) : Object.entries(value).map(([key, item]) => `"${key}": ${print(item, inner)}`);
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  return lines.length ? `${open}\n${inner}${lines.join(",\n" + inner)}\n${indent}${close}` : open + close;
}
function patch(before: any, after: any, path: string[] = [], changes: { op: string; path: string; value?: Json }[] = []) {
  if (before && after && typeof before === "object" && typeof after === "object") for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) patch(before[key], after[key], [...path, key], changes);
  else if (before !== after) changes.push(after === undefined ? { op: "remove", path: path.join("/") } : { op: before === undefined ? "add" : "replace", path: path.join("/"), value: after });
  return changes;
}
const make = (n: number): Json => ({ version: n, users: Array.from({ length: 30 + (n % 3) }, (_, id) => ({ id, name: `user "${id}"`, score: (id * n) / 8, active: (id + n) % 4 === 0, boss: null, roles: ["read", "write"].slice(id % 3) })) });
let total = 0;
for (let round = 0; round < 2200 * scale; round++) { const text = print(make(round)); total += text.length + patch(new Reader(text).value(), make(round + 1)).length; }
console.log(total);
