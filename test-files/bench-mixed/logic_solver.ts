// Unification and lazy search over terms, and a DPLL solver over clauses.
const scale = Number(process.argv[2] ?? 1);
type Term = symbol | number | null | [Term, Term];
type Bindings = { variable: symbol; value: Term; rest: Bindings } | undefined;
type Goal = (bindings: Bindings) => Iterable<Bindings>;
function walk(term: Term, bindings: Bindings): Term {
  if (typeof term !== "symbol") return term;
  for (let at = bindings; at; at = at.rest) if (at.variable === term) return walk(at.value, bindings);
  return term;
}
function unify(left: Term, right: Term, bindings: Bindings): Bindings | false {
  [left, right] = [walk(left, bindings), walk(right, bindings)];
  if (left === right) return bindings;
  if (typeof left === "symbol") return { variable: left, value: right, rest: bindings };
  if (typeof right === "symbol") return unify(right, left, bindings);
  if (!Array.isArray(left) || !Array.isArray(right)) return false;
  const first = unify(left[0], right[0], bindings);
  return first !== false && unify(left[1], right[1], first);
}
const same = (a: Term, b: Term): Goal => function* (bindings) { const next = unify(a, b, bindings); if (next !== false) yield next; };
const any = (...goals: Goal[]): Goal => function* (bindings) { for (const goal of goals) yield* goal(bindings); };
const all = (...goals: Goal[]): Goal => goals.reduce((first, second) => function* (bindings) { for (const next of first(bindings)) yield* second(next); });
const fresh = (make: (...variables: symbol[]) => Goal): Goal => (bindings) => make(...Array.from({ length: make.length }, () => Symbol()))(bindings);
const append = (a: Term, b: Term, whole: Term): Goal => any(all(same(a, null), same(b, whole)), fresh((head, tail, rest) => all(same(a, [head, tail]), same(whole, [head, rest]), append(tail, b, rest))));
const list = (items: number[]): Term => items.reduceRight<Term>((rest, item) => [item, rest], null);

function satisfiable(clauses: number[][]): boolean {
  if (clauses.length === 0) return true;
  if (clauses.some((clause) => clause.length === 0)) return false;
  const unit = clauses.find((clause) => clause.length === 1), literal = (unit ?? clauses[0])[0];
  const assume = (truth: number) => clauses.filter((clause) => !clause.includes(truth)).map((clause) => (clause.includes(-truth) ? clause.filter((other) => other !== -truth) : clause));
  return satisfiable(assume(literal)) || (!unit && satisfiable(assume(-literal)));
}
let seed = 23, answers = 0, solved = 0;
const random = (bound: number): number => (seed = (seed * 16807) % 2147483647) % bound;
for (let round = 0; round < 4000 * scale; round++) answers += [...fresh((a, b) => append(a, b, list([1, 2, 3, 4, 5, 6, 7, 8, 9, round])))(undefined)].length;
for (let round = 0; round < 150 * scale; round++) solved += +satisfiable(Array.from({ length: 128 }, () => [0, 1, 2].map(() => (1 + random(30)) * (random(2) ? 1 : -1))));
console.log(answers, solved);
