//! A seeded generator of programs that try to fool an optimiser. They mix types, lie in annotations, overflow integers,
//! make -0 and NaN, and change shapes and built-ins in the middle of loops. Every one ends, and keeps its data small.

use crate::dice::Dice;

const PRELUDE: &str = r#"
let tick = 0, shared: number = 3, trace = "";
function show(value: any, depth = 0): string {
  if (Object.is(value, -0)) return "-0";
  if (typeof value === "function") return "fn";
  if (typeof value !== "object" || value === null) return typeof value === "string" ? JSON.stringify(value) : String(value);
  if (depth > 1) return "..";
  let text = "{";
  for (const key of Object.keys(value).slice(0, 12)) text += key + ":" + show(value[key], depth + 1) + " ";
  return text + "}";
}
function note(value: any): void { trace = (trace + show(value) + ",").slice(-160); }
const ODD: any[] = [0.5, -0, NaN, 2147483647, -2147483648, 4294967296, 9007199254740991, -1e21, Infinity, "7", true,
  null, undefined, { valueOf() { shared++; return 2; } }, 0, -1];
// A value that is usually the given one. Nothing that the compiler can follow says what else it may be.
const hidden: any = Reflect.get({ pick: (k: number) => ODD[k % ODD.length] }, "pick");
function mostly(value: number, period: number): number { return ++tick % period === 0 ? hidden(tick / period) : value; }
class Base {
  x: number; y: number; #z = 1;
  constructor(x: number, y: number) { this.x = x; this.y = y; }
  get z(): number { return this.#z; }
  set z(value: number) { this.#z = value; }
  size(k: number): number { return this.x * k - this.y; }
  plus(other: Base): Base { return new Base(this.x - -other.x, this.y * 0.5); }
  static make(k: number): Base { return new this(k, 2); }
}
class Derived extends Base {
  w: number;
  constructor(x: number, y: number) { super(y, x); this.w = x; }
  size(k: number): number { return super.size(k) - this.w; }
  get z(): number { return super.z - 1; }
  set z(value: number) { super.z = value; }
}
class Tally { static sum = 0; static #odd = 1; static flip(k: number): number { return Tally.#odd = k - Tally.#odd; } }
function* both(k: number): any { yield* [k, 1]; return yield* count(k, 2); }
function upTo(end: number): any { let k = 0; return { [Symbol.iterator]() { return this; }, next: () => ({ done: k > 2, value: end - k++ }) }; }
const view = new DataView(new ArrayBuffer(12));
function Old(this: any, x: number) { this.x = x; this.y = 4; }
Old.prototype.size = function (k: number) { return arguments.length - this.x * k; };
function total(...parts: number[]): number { let sum = 0; for (const part of parts) sum -= part; return sum; }
function spread(this: any): number { "use strict"; return total.apply(this, arguments as any) - arguments[0]; }
function* count(from: number, by: number) { try { for (let k = 0; k < 3; k++) from -= (yield from) ?? by; } finally { shared--; } }
"#;

const FUNCTIONS: u64 = 5;
const MAX_LOOP_DEPTH: usize = 2;

struct Generator {
    dice: Dice,
    /// The function being written, which may call those before it.
    function: u64,
    loop_depth: usize,
    /// How often an expression goes out of its way to be odd, in a hundred.
    oddness: u64,
}

pub fn generate(seed: u64) -> String {
    let mut generator =
        Generator { dice: Dice(seed), function: 0, loop_depth: 0, oddness: [0, 2, 8][seed as usize % 3] };
    let mut text = PRELUDE.to_owned();
    for function in 0..FUNCTIONS {
        generator.function = function;
        text += &generator.function();
    }
    text += "for (let round = 0; round < 12; round++) {\n";
    for function in 0..FUNCTIONS {
        let argument =
            generator.dice.pick(&["round", "round - 5", "round * 0.5", "mostly(round, 5)", "round * 715827882"]);
        text +=
            &format!("  try {{ console.log(round, {function}, show(f{function}({argument}, {function})), trace); }}\n");
        text += "  catch (error) { console.log(error instanceof Error ? error.name : show(error)); }\n";
    }
    text += &format!("  if (round === 6) {{ {} }}\n}}\nconsole.log(show(shared));\n", generator.change_the_world());
    text
}

impl Generator {
    fn is_odd(&mut self) -> bool {
        self.dice.below(100) < self.oddness
    }

    /// Fills in `N` with a number, `V` with a numeric variable, `O` with an object, `F` with a field, `A` with an array,
    /// `I` with an index, `C` with a condition and `S` with statements, each after a `$`.
    fn fill(&mut self, template: &str, depth: u32) -> String {
        let mut parts = template.split('$');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            text += &match &part[..1] {
                "N" => self.number(depth),
                "V" => self.dice.pick(&["a", "b", "n", "m", "captured", "shared"]).to_owned(),
                "O" => self.dice.pick(&["p", "q"]).to_owned(),
                "F" => self.dice.pick(&["x", "x", "y", "y", "z"]).to_owned(),
                "A" => self.dice.pick(&["list", "list", "bytes", "floats"]).to_owned(),
                "I" => self.choose(&["$V & 3", "1", "i", "$V % 5", "i - 1", "list.length - 1"], 0),
                "C" => self.condition(depth),
                "S" => self.statements(depth),
                other => format!("${other}"),
            };
            text += &part[1..];
        }
        text
    }

    fn choose(&mut self, templates: &[&str], depth: u32) -> String {
        let template = self.dice.pick(templates);
        self.fill(template, depth)
    }

    fn number(&mut self, depth: u32) -> String {
        if self.is_odd() {
            return self
                .choose(&["mostly($V, 7)", "mostly(1, 3)", "2147483647", "4503599627370497", "(-0)", "$O.missing"], 0);
        }
        let Some(depth) = depth.checked_sub(1) else {
            return self.choose(
                &["$V", "$V", "$V", "i", "i", "0", "1", "3", "(-2)", "255", "48271", "$O.$F", "$A[$I]", "0.25"],
                0,
            );
        };
        #[rustfmt::skip]
        const FORMS: &[&str] = &[
            "$N", "$N", "(+($N + $N))", "(+($N + $N))", "($N - $N)", "($N - $N)", "($N * $N)", "($N * $N)", "($N / $N)",
            "($N % $N)", "($N % 7)", "(- $N)", "($N | 0)", "($N & $N)", "($N ^ $N)", "($N << $N)", "($N >> 3)",
            "($N >>> $N)", "(~$N)", "($N / 4 | 0)", "Math.floor($N / 3)", "Math.round($N)", "Math.trunc($N)",
            "Math.abs($N)", "Math.min($N, $N)", "Math.max($N, $N)", "Math.imul($N, $N)", "($C ? $N : $N)",
            "($A[$I] ?? $N)", "($N || $N)", "$A.length", "$O.size($N)", "total($N, $N)", "spread($N, $N)",
            "new Base($N, $N).plus($O).$F", "({ x: $N, y: $N, z: 1 }).$F", "({ ...$O, y: $N }).x", "Base.make($N).x",
            "((k: number) => k - $N)($N)", "list.reduce((sum, k) => sum - k * $N, 0)", "bump($N)",
            "list.map((k) => k - $N).filter((k) => k > 0).length", "\"héllo\".charCodeAt($I)", "(+$C)",
            "`${$N}:${$N}`.length", "(table.get($I) ?? 1)", "\"abcdef\".slice($I, $N).length", "Tally.sum", "Tally.flip($N)",
            "$O[$C ? \"x\" : \"y\"]", "view.getInt16(i & 7, $C)", "view.getUint32(3)", "steps.next($N).value",
            "(+(\"abca\"[$I] === \"ab\"[$I]))", "(+(\"abc\"[$I] <= \"b\"))", "\"abcab\".indexOf(\"b\", $N)", "total.bind(null, $N)($N)",
        ];
        self.choose(FORMS, depth)
    }

    fn condition(&mut self, depth: u32) -> String {
        #[rustfmt::skip]
        const FORMS: &[&str] = &[
            "($N < $N)", "($N >= $N)", "($N === $N)", "($N != $N)", "!$N", "($V > 0 && $N < 9)", "(i % 2 === 0)",
            "($O instanceof Base)", "(typeof $N === \"number\")", "($A[$I] === undefined)", "Object.is($N, -0)",
            "(\"w\" in $O)", "($O instanceof Derived)", "Number.isInteger($N)", "list.some((k) => k > $N)",
        ];
        self.choose(FORMS, depth.saturating_sub(1))
    }

    fn statements(&mut self, depth: u32) -> String {
        (0..=self.dice.below(3)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        #[rustfmt::skip]
        const SIMPLE: &[&str] = &[
            "$V = $N;", "$V = $N;", "$V -= $N;", "$V *= $N;", "$V++;", "$V = (+($V * 31 + $N)) % 1000003;", "$O.$F = $N;",
            "$O.$F -= $N;", "$A[$I] = $N;", "if (list.length < 9) list.push($N);", "$V = list.pop() ?? 2;", "note($N);",
            "Tally.sum -= $N;", "view.setInt32(i & 7, $N, $C);", "$O[$C ? \"y\" : \"z\"] = $N;",
            "[$V, $V] = [$N, $N];", "({ x: $V, y: $V = 5 } = $O);", "table.set($I, $N);", "$O = $O.size ? new Base($N, $N) : $O;",
            "{ const t = { x: $N, y: $N, z: 0, size: total }; t.x -= $N; if ($C) $O = t; $V = t.y; }",
        ];
        #[rustfmt::skip]
        const ODD: &[&str] = &[
            "if ($C) delete $O.$F;", "if ($C) $O.extra = $N;", "if ($C) Object.freeze($O);", "if ($C) list.length = 1;",
            "if ($C) Object.defineProperty($O, \"x\", { get: () => shared, configurable: true });", "if ($C) list[6] = 1;",
            "if ($C) $O = new (Old as any)($N);", "if ($C) throw $N;", "if ($C) Reflect.set($O, \"y\", hidden(i));",
            "if ($C) Reflect.set($O, \"size\", total);", "if ($C) steps.return(1);",
            "if ($C) Reflect.set(list, 0, hidden(tick++));", "if ($C) Object.setPrototypeOf($O, Derived.prototype);",
        ];
        #[rustfmt::skip]
        const NESTED: &[&str] = &[
            "if ($C) {\n$S} else {\n$S}", "if ($C) {\n$S}", "try {\n$S} catch (error) { $V = 1; }",
            "try {\n$Sif ($C) return $N; } finally { $V = $N; }", "switch ($N) { case 0: $S case 1: $S break; default: $S}",
        ];
        #[rustfmt::skip]
        const LOOPS: &[&str] = &[
            "for (let i = 0; i < 4; i++) {\n$S}", "for (let i = 3; i >= 0; i--) {\n$Sif ($C) continue;\n$S}",
            "for (const i of list.slice(0, 3)) {\n$Sif ($C) break;\n}", "for (const i of count($V, 1)) {\n$S}",
            "[$N, $N].forEach((k, i) => { $V = k; $S});", "for (const [i, k] of new Map(table)) { $V = k; if (i > 1) break; }",
            "for (const i of bytes) {\n$S}", "for (const i of both($V)) {\n$Sif ($C) break;\n}", "for (const i of upTo($V)) {\n$S}",
            "new Map(table).forEach((k, i) => { $V = k; $S});",
        ];
        match self.dice.below(10) {
            _ if self.is_odd() => self.choose(ODD, 1),
            0 if self.function > 0 && self.loop_depth < MAX_LOOP_DEPTH => {
                let callee = self.dice.below(self.function.min(2));
                self.fill(&format!("$V = f{callee}($N, $N)[0] ?? 0;"), 1)
            }
            1 | 2 if depth > 0 => self.choose(NESTED, depth - 1),
            3..=5 if depth > 0 && self.loop_depth < MAX_LOOP_DEPTH => {
                self.loop_depth += 1;
                let text = self.choose(LOOPS, depth - 1);
                self.loop_depth -= 1;
                text
            }
            _ => self.choose(SIMPLE, 2),
        }
    }

    fn function(&mut self) -> String {
        let objects = ["new Base(a, 1)", "new Derived(b, 0.5)", "{ x: a, y: 2, z: 3, size: total }", "Derived.make(b)"];
        let [p, q] = [(); 2].map(|()| self.dice.pick(&objects));
        // The first two are called by the others, and so stay small.
        let body = self.statements(if self.function < 2 { 1 } else { 3 })
            + &self.statements(2 * u32::from(self.function >= 2));
        format!(
            "function f{}(a: number, b: number): any {{\n\
             let n = 1, m = 0.5, captured = 2, p: any = {p}, q: any = {q};\n\
             const i = 1, list = [a, 2, 3], bytes = new Int8Array(3), floats = new Float64Array(4), table = new Map<number, number>();\n\
             const bump = (k: number) => (captured -= k), steps = count(b, 1);\n\
             {body}return [n, a, b, m, captured, p, q, list, bytes, floats];\n}}\n",
            self.function
        )
    }

    fn change_the_world(&mut self) -> &'static str {
        self.dice.pick(&[
            "",
            "(Math as any)[\"fl\" + \"oor\"] = (k: number) => k - 1;",
            "Reflect.set(Base.prototype, \"size\", () => 11);",
            "Reflect.defineProperty(Base.prototype, \"y\", { set(k) { shared = k; }, get: () => 6 });",
            "Reflect.set(Array.prototype, 4, 44);",
            "Reflect.set(Object.prototype, \"missing\", 8);",
            "Reflect.set(Array.prototype, \"pop\", () => 0.5);",
            "Reflect.setPrototypeOf(Derived.prototype, { size: () => 13, z: 2 });",
            "Reflect.setPrototypeOf(Derived, class { x = 1; static make = Base.make; });",
            "Reflect.set(Base, \"make\", () => new Derived(1, 1));",
            "Reflect.set(Array.prototype, Symbol.iterator, function* () { yield 1; yield 2; });",
            "Reflect.defineProperty(Tally, \"sum\", { get: () => 3, set(k) { shared = k; } });",
            "Reflect.set(DataView.prototype, \"getUint32\", () => 0.5);",
            "Reflect.set(Object.getPrototypeOf(count).prototype, \"next\", () => ({ done: true, value: 4 }));",
            "Reflect.set(Old, \"prototype\", { size: () => 12 });",
        ])
    }
}
