// data: an in-memory query engine with compiled predicates, hash joins, grouping and ordering
const scale = Number(process.argv[2] ?? 1);

type Cell = string | number | boolean | null;
type Row = Record<string, Cell>;
type Expr = { column: string } | { value: Cell } | { op: "+" | "*" | "<" | "=" | "and" | "like"; args: [Expr, Expr] };

function compile(expr: Expr): (row: Row) => Cell {
  if ("column" in expr) return (row) => row[expr.column];
  if ("value" in expr) return () => expr.value;
  const [left, right] = expr.args.map(compile);
  switch (expr.op) {
    case "+": return (row) => (left(row) as number) + (right(row) as number);
    case "*": return (row) => (left(row) as number) * (right(row) as number);
    case "<": return (row) => left(row)! < right(row)!;
    case "=": return (row) => left(row) === right(row);
    case "and": return (row) => left(row) && right(row);
    case "like": return (row) => String(left(row)).toLowerCase().includes(right(row) as string);
  }
}

class Query {
  readonly rows: Row[];
  constructor(rows: Row[]) {
    this.rows = rows;
  }
  where(expr: Expr): Query {
    return new Query(this.rows.filter(compile(expr)));
  }
  join(other: Row[], on: string): Query {
    const index = Map.groupBy(other, (row) => row[on]);
    return new Query(this.rows.flatMap((row) => (index.get(row[on]) ?? []).map((match) => ({ ...row, ...match }))));
  }
  groupBy(keys: string[], sums: Record<string, Expr>): Query {
    const totals = Object.entries(sums).map(([name, expr]) => [name, compile(expr)] as const);
    const groups = new Map<string, Row>();
    for (const row of this.rows) {
      const id = keys.map((key) => row[key]).join("|");
      let group = groups.get(id);
      if (!group) groups.set(id, (group = Object.fromEntries(keys.map((key) => [key, row[key]]))));
      for (const [name, evaluate] of totals) group[name] = ((group[name] as number) ?? 0) + (evaluate(row) as number);
    }
    return new Query([...groups.values()]);
  }
  orderBy(column: string): Query {
    return new Query(this.rows.toSorted((a, b) => (b[column] as number) - (a[column] as number)));
  }
}

const cities = ["Oslo", "Lima", "Cairo", "Perth", "Quito", "Hanoi"];
const customers = Array.from({ length: 800 }, (_, id) => ({ customer: id, name: `Customer ${id}`, city: cities[id % 6], vip: id % 9 === 0 }));
const orders = Array.from({ length: 20000 }, (_, id) => ({ order: id, customer: (id * 37) % 800, quantity: 1 + (id % 7), price: ((id * 13) % 500) / 4, month: id % 12 }));
let best = 0;
for (let round = 0; round < 110 * scale; round++) {
  const amount: Expr = { op: "*", args: [{ column: "quantity" }, { column: "price" }] };
  const result = new Query(orders)
    .where({ op: "<", args: [{ value: round % 100 }, amount] })
    .join(customers, "customer")
    .where({ op: "and", args: [{ op: "<", args: [{ column: "month" }, { value: 9 }] }, { op: "like", args: [{ column: "name" }, { value: String(round % 10) }] }] })
    .groupBy(["city", "month"], { revenue: amount, items: { column: "quantity" } })
    .orderBy("revenue");
  best += result.rows[0].revenue as number;
}
console.log(best);
