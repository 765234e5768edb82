//! A seeded generator of small programs that try to make a collector lose an object. They hold fresh cells of every kind
//! in locals, temporaries, captures and suspended frames while more are made, and store them in old ones.

use crate::dice::Dice;

/// Building costs far more than running, so this many share an executable. Each prints a line of its own.
pub const PROGRAMS_PER_BATCH: u64 = 50;

const PRELUDE: &str = r#"
class Pair { #right; constructor(left, right) { this.left = left; this.#right = right; } get right() { return this.#right; } }
const kept = new Array(8).fill(0), holder = { left: 0, right: 0 }, queue = [], table = new Map(), weak = new WeakMap(), words = {};
function children(value) {
  if (typeof value === "function") return [value()];
  if (value instanceof Map || value instanceof Set || ArrayBuffer.isView(value)) return [...value];
  return value instanceof Pair ? [value.left, value.right] : Object.values(value);
}
function digest(value, depth) {
  let sum = 7;
  if (Object(value) !== value) for (let text = String(value), k = 0; k < text.length; k++) sum = (sum * 31 + text.charCodeAt(k)) | 0;
  else if (depth > 0) for (const child of children(value)) sum = (sum * 33 + digest(child, depth - 1)) | 0;
  return sum;
}
const first = (value) => (Object(value) === value ? children(value)[0] : value);
const either = (left, right = [left]) => (Array.isArray(left) ? left : right);
const rest = (...all) => all;
function gather() { return Array.from(arguments); }
function* each(left, right) { const held = [left]; yield right; yield held; }
function caught(run) { try { run(); } catch (thrown) { return thrown; } }
const programs = [];
"#;

const RUN_ALL: &str = r#"
for (const [seed, program] of programs) {
  console.log(seed, digest(await program(), 4), digest([kept, holder, queue, table, weak.get(holder), words], 4));
}
export {};
"#;

#[rustfmt::skip]
const LEAVES: &[&str] = &["a", "b", "c", "a", "b", "c", "i", "i / 3", "`n${i}`", "kept[i]", "holder.left", "table.get(i)", "[i]", "{ left: i }"];

#[rustfmt::skip]
const VALUES: &[&str] = &[
    "{ left: #, right: # }", "[#, #]", "new Pair(#, #)", "new Map([[#, #]])", "new Set([#, #])", "((held) => () => held)(#)",
    "\"a text that is long enough to be a rope: \" + digest(#, 1)", "BigInt(i) << 70n", "new Float64Array([i, 0.5])",
    "[...each(#, #)]", "either(#)", "either(#, #)", "[#, 1].map((item) => [item, #])", "{ ...{ left: # }, right: # }", "first(#)",
    "/(\\d)(.)/.exec(`a${i}b`)", "Symbol(`s${i}`)", "caught(() => { throw #; })", "rest(#, #)", "gather(#, #)",
    "JSON.parse(`{\"k${i}\":[1.5,\"text\"]}`)", "Object.entries({ left: # })", "[[#], [#, 1]].sort((x, y) => rest(...y).length - x.length)",
    "(i & 1 ? # : #)", "[#].concat([#], 1)", "`${i} and enough more text to be sliced, not copied`.slice(1, 44)", "new Pair(#, #).right",
];

#[rustfmt::skip]
const STATEMENTS: &[&str] = &[
    "a = #;", "b = #;", "c = #;", "[a, b] = [#, a];", "kept[i] = #;", "holder.left = #;", "holder.right = #;", "table.set(i, #);",
    "table.delete(i ^ 1);", "if (queue.push(#) > 20) c = queue.shift();", "weak.set(holder, #);", "words[`k${i}`] = #;",
    "try { if (i & 1) throw #; a = #; } catch (error) { b = error; } finally { c = [c]; }", "for (const item of [#, #]) a = [item, b];",
    "[#].forEach((item) => { c = { left: item, right: a }; });", "for (const item of each(#, #)) b = new Pair(item, c);",
];

pub fn generate(batch: u64) -> String {
    let programs = (batch * PROGRAMS_PER_BATCH..).take(PROGRAMS_PER_BATCH as usize).map(program);
    [PRELUDE.to_owned()].into_iter().chain(programs).chain([RUN_ALL.to_owned()]).collect()
}

fn program(seed: u64) -> String {
    let dice = &mut Dice(seed);
    let (prefix, pause) = if seed.is_multiple_of(4) { ("async ", "b = [await b, a];") } else { ("", "") };
    let [first, second, third] = [2, 1, 1].map(|depth| fill(dice, STATEMENTS, depth));
    format!(
        "programs.push([{seed}, {prefix}function (a = [0], b = {{ left: 1 }}, c = \"c\") {{\n\
         for (let i = 0; i < 5; i++) {{\n{first}\n{pause}{second}\n{third}\n}}\nreturn [a, b, c];\n}}]);\n"
    )
}

/// One of the templates, with a value in place of each `#`.
fn fill(dice: &mut Dice, templates: &[&str], depth: u32) -> String {
    let mut parts = dice.pick(templates).split('#');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        let value = if depth == 0 { fill(dice, LEAVES, 0) } else { fill(dice, VALUES, depth - 1) };
        format!("{text}({value}){part}")
    })
}
