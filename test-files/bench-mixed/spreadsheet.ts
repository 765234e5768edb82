// apps: a spreadsheet that parses formulas, tracks dependencies and recalculates in order
const scale = Number(process.argv[2] ?? 1);

type Formula =
  | { kind: "number"; value: number }
  | { kind: "cell"; name: string }
  | { kind: "binary"; operator: string; left: Formula; right: Formula }
  | { kind: "call"; name: string; cells: string[] };

const FUNCTIONS: Readonly<Record<string, (...values: number[]) => number>> = Object.freeze({
  SUM: (...values) => values.reduce((a, b) => a + b, 0),
  MAX: (...values) => Math.max(...values),
  AVG: (...values) => FUNCTIONS.SUM(...values) / values.length,
});

function parse(text: string): Formula {
  const tokens = text.match(/[A-Z]+\d*|\d+\.?\d*|\S/g)!;
  let position = 0;
  const level = (operators: string, operand: () => Formula) => (): Formula => {
    let left = operand();
    while (position < tokens.length && operators.includes(tokens[position])) left = { kind: "binary", operator: tokens[position++], left, right: operand() };
    return left;
  };
  const atom = (): Formula => {
    const token = tokens[position++];
    if (!Number.isNaN(+token)) return { kind: "number", value: +token };
    if (!(token in FUNCTIONS)) return { kind: "cell", name: token };
    const [, first, , last] = tokens.slice(position, (position += 5));
    const from = parseInt(first.slice(1), 10), to = parseInt(last.slice(1), 10);
    return { kind: "call", name: token, cells: Array.from({ length: to - from + 1 }, (_, n) => first[0] + (from + n)) };
  };
  return level("+-", level("*/", atom))();
}

const inputsOf = (formula: Formula): string[] =>
  formula.kind === "cell" ? [formula.name] : formula.kind === "call" ? formula.cells : formula.kind === "binary" ? inputsOf(formula.left).concat(inputsOf(formula.right)) : [];

class Sheet {
  private cells = new Map<string, { formula: Formula; value: number; readers: Set<string> }>();
  recalculated = 0;
  value = (name: string): number => this.cells.get(name)?.value ?? 0;

  private evaluate(formula: Formula): number {
    switch (formula.kind) {
      case "number": return formula.value;
      case "cell": return this.value(formula.name);
      case "call": return FUNCTIONS[formula.name](...formula.cells.map(this.value));
      case "binary": {
        const a = this.evaluate(formula.left), b = this.evaluate(formula.right);
        return formula.operator === "+" ? a + b : formula.operator === "-" ? a - b : formula.operator === "*" ? a * b : a / b;
      }
    }
  }

  set(name: string, text: string): void {
    const formula = parse(text);
    this.cells.set(name, { formula, value: 0, readers: this.cells.get(name)?.readers ?? new Set() });
    for (const input of inputsOf(formula)) this.cells.get(input)?.readers.add(name);
    const order: string[] = [], seen = new Set<string>();
    const visit = (next: string): void => {
      if (seen.has(next)) return;
      seen.add(next);
      this.cells.get(next)!.readers.forEach(visit);
      order.push(next);
    };
    visit(name);
    for (const next of order.reverse()) {
      const cell = this.cells.get(next)!;
      cell.value = this.evaluate(cell.formula);
      this.recalculated++;
    }
  }
}

const sheet = new Sheet();
for (let row = 1; row <= 100; row++) {
  sheet.set(`A${row}`, `${row}`);
  sheet.set(`B${row}`, `A${row} * 1.5 + B${row - 1} / 2`);
  sheet.set(`C${row}`, `AVG(B${Math.max(1, row - 7)}:B${row}) - MAX(A${Math.max(1, row - 3)}:A${row})`);
}
sheet.set("D1", "SUM(C1:C100)");
let total = 0;
for (let edit = 0; edit < 30000 * scale; edit++) {
  sheet.set(`A${1 + ((edit * 31) % 100)}`, `${edit % 89} + 0.25`);
  total += sheet.value("D1");
}
console.log(total.toFixed(2), sheet.recalculated);
