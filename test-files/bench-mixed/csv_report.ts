// strings: writing and scanning CSV by hand, grouping and sorting rows, and rendering escaped HTML
const scale = Number(process.argv[2] ?? 1);

let seed = 2024;
const random = (bound: number): number => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) % bound;
const CITIES = ["Oslo", "Lima", "Port Louis", "St. John's", "Washington, D.C.", 'The "Hub"', "R&D <lab>"];
const quote = (cell: string): string => (/[",\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);

function write(rows: number): string {
  const lines = ["id,city,day,amount,paid"];
  for (let id = 0; id < rows; id++) {
    lines.push([id, CITIES[random(7)], `2025-0${1 + random(9)}-1${random(10)}`, random(100000) / 100, random(3) > 0].map((cell) => quote(String(cell))).join(","));
  }
  return lines.join("\n");
}

function scan(text: string): string[][] {
  const rows: string[][] = [[]];
  let cell = "", quoted = false;
  for (let i = 0; i < text.length; i++) {
    const c = text.charAt(i);
    if (quoted) {
      if (c !== '"') cell += c;
      else if (text[i + 1] === '"') cell += text[i++];
      else quoted = false;
    } else if (c === '"') quoted = true;
    else if (c === "," || c === "\n") {
      rows[rows.length - 1].push(cell);
      cell = "";
      if (c === "\n") rows.push([]);
    } else cell += c;
  }
  rows[rows.length - 1].push(cell);
  return rows;
}

interface Sale { id: number; city: string; month: string; amount: number; paid: boolean }
function parse(text: string): Sale[] {
  const [header, ...rows] = scan(text);
  return rows
    .map((row) => Object.fromEntries(header.map((name, i) => [name, row[i]])))
    .map(({ id, city, day, amount, paid }) => ({ id: +id, city, month: day.substring(0, 7), amount: parseFloat(amount), paid: paid === "true" }));
}

function groupBy<T>(items: T[], key: (item: T) => string): Record<string, T[]> {
  return items.reduce<Record<string, T[]>>((groups, item) => ((groups[key(item)] ||= []).push(item), groups), {});
}

const ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };
const html = (parts: TemplateStringsArray, ...values: unknown[]): string =>
  parts.reduce((out, part, i) => out + String(values[i - 1]).replace(/[&<>"']/g, (c) => ESCAPES[c]) + part);

let size = 0, best = "";
for (let round = 0; round < Math.max(1, 60 * scale); round++) {
  const sales = parse(write(4000)).filter((sale) => sale.paid);
  const report = Object.entries(groupBy(sales, (sale) => `${sale.city}|${sale.month}`))
    .map(([key, group]) => ({ key, total: group.reduce((sum, { amount }) => sum + amount, 0), top: group.toSorted((a, b) => b.amount - a.amount || a.id - b.id).slice(0, 10) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1));
  const page = report.map(({ key, total, top }) => html`<h2>${key}: ${total.toFixed(2)}</h2>` + top.map((sale) => html`<li id=${sale.id}>${sale.city} ${sale.amount}</li>`).join("")).join("\n");
  size += page.length;
  best = page.slice(0, 70);
}
console.log(size, best);
