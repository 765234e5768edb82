// A scanner, a Pratt parser and a visitor-based interpreter for a small scripting language.
const scale = Number(process.argv[2] ?? 1);
type Value = number | string | boolean | null | Callable;
interface Token { type: string; text: string }
interface Visitor<R> {
  literal(node: Literal): R; name(node: Name): R; binary(node: Binary): R; call(node: Call): R; assign(node: Assign): R;
  block(node: Block): R; branch(node: Branch): R; loop(node: Loop): R; lambda(node: Lambda): R;
}
abstract class Node { abstract accept<R>(visitor: Visitor<R>): R; }
class Literal extends Node { value: Value; constructor(value: Value) { super(); this.value = value; } accept<R>(v: Visitor<R>) { return v.literal(this); } }
class Name extends Node { id: string; constructor(id: string) { super(); this.id = id; } accept<R>(v: Visitor<R>) { return v.name(this); } }
class Binary extends Node { op: string; left: Node; right: Node; constructor(op: string, left: Node, right: Node) { super(); this.op = op; this.left = left; this.right = right; } accept<R>(v: Visitor<R>) { return v.binary(this); } }
class Call extends Node { callee: Node; args: Node[]; constructor(callee: Node, args: Node[]) { super(); this.callee = callee; this.args = args; } accept<R>(v: Visitor<R>) { return v.call(this); } }
class Assign extends Node { id: string; value: Node; declares: boolean; constructor(id: string, value: Node, declares: boolean) { super(); this.id = id; this.value = value; this.declares = declares; } accept<R>(v: Visitor<R>) { return v.assign(this); } }
class Block extends Node { body: Node[]; constructor(body: Node[]) { super(); this.body = body; } accept<R>(v: Visitor<R>) { return v.block(this); } }
class Branch extends Node { test: Node; yes: Node; no: Node; constructor(test: Node, yes: Node, no: Node) { super(); this.test = test; this.yes = yes; this.no = no; } accept<R>(v: Visitor<R>) { return v.branch(this); } }
class Loop extends Node { test: Node; body: Node; constructor(test: Node, body: Node) { super(); this.test = test; this.body = body; } accept<R>(v: Visitor<R>) { return v.loop(this); } }
class Lambda extends Node { names: string[]; body: Node; constructor(names: string[], body: Node) { super(); this.names = names; this.body = body; } accept<R>(v: Visitor<R>) { return v.lambda(this); } }

function scan(source: string): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < source.length; ) {
    const char = source[at], start = at++;
    if (char === " " || char === "\n") continue;
    if (char >= "0" && char <= "9") { while (source[at] >= "0" && source[at] <= "9") at++; tokens.push({ type: "number", text: source.slice(start, at) }); }
    else if (/[a-z]/.test(char)) { while (/\w/.test(source[at] ?? "")) at++; tokens.push({ type: "word", text: source.slice(start, at) }); }
    else tokens.push({ type: "mark", text: char });
  }
  return tokens;
}
const POWERS: Record<string, number> = { "<": 1, "+": 2, "-": 2, "*": 3, "%": 3 };
function parse(tokens: Token[]): Node {
  let at = 0;
  const take = (text: string): boolean => tokens[at]?.text === text && ++at > 0;
  const list = <T>(end: string, item: () => T): T[] => { const items: T[] = []; while (!take(end)) { items.push(item()); take(",") || take(";"); } return items; };
  function primary(): Node {
    if (take("{")) return new Block(list("}", () => expression(0)));
    if (take("if")) return new Branch(expression(0), primary(), primary());
    if (take("while")) return new Loop(expression(0), primary());
    if (take("fn") && take("(")) return new Lambda(list(")", () => tokens[at++].text), primary());
    const declares = take("let"), { type, text } = tokens[at++];
    if (type === "number") return new Literal(+text);
    return take("=") ? new Assign(text, expression(0), declares) : take("(") ? new Call(new Name(text), list(")", () => expression(0))) : new Name(text);
  }
  function expression(power: number): Node {
    let left = primary();
    while ((POWERS[tokens[at]?.text] ?? 0) > power) { const op = tokens[at++].text; left = new Binary(op, left, expression(POWERS[op])); }
    return left;
  }
  return primary();
}
class Scope {
  values = new Map<string, Value>();
  parent?: Scope;
  constructor(parent?: Scope) { this.parent = parent; }
  owner(id: string): Scope { if (this.values.has(id)) return this; if (!this.parent) throw new Error(`no ${id}`); return this.parent.owner(id); }
}
class Callable { node: Lambda; scope: Scope; constructor(node: Lambda, scope: Scope) { this.node = node; this.scope = scope; } }
class Interpreter implements Visitor<Value> {
  scope = new Scope();
  literal(node: Literal) { return node.value; }
  name(node: Name) { return this.scope.owner(node.id).values.get(node.id)!; }
  binary(node: Binary): Value {
    const left = node.left.accept(this) as number, right = node.right.accept(this) as number;
    switch (node.op) { case "+": return left + right; case "-": return left - right; case "*": return left * right; case "%": return left % right; default: return left < right; }
  }
  call(node: Call): Value {
    const callee = node.callee.accept(this);
    if (!(callee instanceof Callable)) throw new TypeError("not callable");
    const inner = new Scope(callee.scope), outer = this.scope;
    node.args.forEach((arg, index) => inner.values.set(callee.node.names[index], arg.accept(this)));
    try { this.scope = inner; return callee.node.body.accept(this); } finally { this.scope = outer; }
  }
  assign(node: Assign): Value { const value = node.value.accept(this); (node.declares ? this.scope : this.scope.owner(node.id)).values.set(node.id, value); return value; }
  block(node: Block): Value { let last: Value = null; for (const item of node.body) last = item.accept(this); return last; }
  branch(node: Branch): Value { return (node.test.accept(this) ? node.yes : node.no).accept(this); }
  loop(node: Loop): Value { while (node.test.accept(this)) node.body.accept(this); return null; }
  lambda(node: Lambda): Value { return new Callable(node, this.scope); }
}
let total = 0;
for (let round = 0; round < 900 * scale; round++) {
  const source = `{ let fib = fn(n) { if n < 2 { n } { fib(n - 1) + fib(n - 2) } }; let sum = 0; let i = 0; while i < 500 { sum = sum * 3 % 1009 + i; i = i + 1 }; sum + fib(${11 + (round % 3)}) }`;
  total += parse(scan(source)).accept(new Interpreter()) as number;
}
console.log(total);
