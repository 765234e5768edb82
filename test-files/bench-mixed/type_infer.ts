// Hindley-Milner type inference over a small functional language, with classes and `instanceof`.
const scale = Number(process.argv[2] ?? 1);

class Variable {
  static next = 0;
  id = Variable.next++;
  instance: Type | null = null;
}
class Operator {
  name: string;
  parts: Type[];
  constructor(name: string, parts: Type[] = []) {
    this.name = name;
    this.parts = parts;
  }
}
type Type = Variable | Operator;
type Term =
  | { tag: "name"; name: string }
  | { tag: "number" }
  | { tag: "lambda"; parameter: string; body: Term }
  | { tag: "apply"; callee: Term; argument: Term }
  | { tag: "let"; name: string; value: Term; body: Term };

const arrow = (from: Type, to: Type): Type => new Operator("->", [from, to]);
const prune = (type: Type): Type => (type instanceof Variable && type.instance ? (type.instance = prune(type.instance)) : type);
const occurs = (variable: Variable, type: Type): boolean => {
  const pruned = prune(type);
  return pruned === variable || (pruned instanceof Operator && pruned.parts.some((part) => occurs(variable, part)));
};

function unify(left: Type, right: Type): void {
  const [a, b] = [prune(left), prune(right)];
  if (a instanceof Variable) {
    if (a === b) return;
    if (occurs(a, b)) throw new TypeError("recursive type");
    a.instance = b;
  } else if (b instanceof Variable) unify(b, a);
  else if (a.name !== b.name) throw new TypeError(`${a.name} is not ${b.name}`);
  else a.parts.forEach((part, index) => unify(part, b.parts[index]));
}

function fresh(type: Type, fixed: ReadonlySet<Variable>, copies = new Map<Variable, Variable>()): Type {
  const pruned = prune(type);
  if (pruned instanceof Operator) return new Operator(pruned.name, pruned.parts.map((part) => fresh(part, fixed, copies)));
  if ([...fixed].some((other) => occurs(pruned, other))) return pruned;
  if (!copies.has(pruned)) copies.set(pruned, new Variable());
  return copies.get(pruned)!;
}

function infer(term: Term, scope: ReadonlyMap<string, Type>, fixed: ReadonlySet<Variable>): Type {
  switch (term.tag) {
    case "number":
      return new Operator("int");
    case "name":
      return fresh(scope.get(term.name)!, fixed);
    case "lambda": {
      const parameter = new Variable();
      return arrow(parameter, infer(term.body, new Map(scope).set(term.parameter, parameter), new Set([...fixed, parameter])));
    }
    case "apply": {
      const result = new Variable();
      unify(infer(term.callee, scope, fixed), arrow(infer(term.argument, scope, fixed), result));
      return result;
    }
    case "let":
      return infer(term.body, new Map([...scope, [term.name, infer(term.value, scope, fixed)]]), fixed);
  }
}

function show(type: Type): string {
  const pruned = prune(type);
  if (pruned instanceof Variable) return "a";
  return pruned.parts.length === 0 ? pruned.name : `(${pruned.parts.map(show).join(` ${pruned.name} `)})`;
}

let seed = 99;
const random = (bound: number): number => (seed = (seed * 16807) % 2147483647) % bound;
function generate(depth: number, names: string[]): Term {
  const name = `x${names.length}`;
  switch (depth === 0 ? random(2) : 2 + random(3)) {
    case 0: return { tag: "number" };
    case 1: return { tag: "name", name: names[random(names.length)] };
    case 2: return { tag: "lambda", parameter: name, body: generate(depth - 1, [...names, name]) };
    case 3: return { tag: "let", name, value: generate(depth - 1, names), body: generate(depth - 1, names.concat(name)) };
    default: {
      const callee: Term = { tag: "apply", callee: { tag: "name", name: random(40) ? "pair" : "first" }, argument: generate(depth - 1, names) };
      return { tag: "apply", callee, argument: generate(depth - 1, names) };
    }
  }
}

const [a, b] = [new Variable(), new Variable()];
const globals = new Map<string, Type>([["pair", arrow(a, arrow(b, new Operator("*", [a, b])))], ["first", arrow(new Operator("*", [a, b]), a)]]);
let [failed, size] = [0, 0];
for (let round = 0; round < 22_000 * scale; round++) {
  try {
    size += show(infer(generate(5, [...globals.keys()]), globals, new Set())).length;
  } catch {
    failed++;
  }
}
console.log(failed, size);
