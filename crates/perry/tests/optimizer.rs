//! What the optimiser makes of small programs, and where it must hold back. Each test gives a function `f` and counts
//! operations on the paths of its specialised body that are not cold.

use std::process::Command;

/// The operations of `f`, with those inside loops marked by a leading `*`.
fn operations(declarations: &str, call: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("case.ts");
    // A loop in `f`'s caller makes it hot, and the filler keeps it from being inlined there.
    let filler = "if (n < 0) { sink = ".to_owned() + &["String(n)"; 60].join(" + ") + "; }";
    let program = format!(
        "let sink;\n{}\nfor (let n = 0; n < 9; n++) for (let k = 0; k < 9; k++) sink = {call};",
        declarations.replace("/**/", &filler)
    );
    std::fs::write(&source, program).unwrap();
    let mut perry = Command::new(env!("CARGO_BIN_EXE_perry"));
    perry.args(["compile", "--verify", "--backend", "cranelift", "--trace", "mir", "--focus", "f", "-o"]);
    let output = perry.args([source.with_extension(""), source]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let unit = text.split("\n\n").find(|unit| unit.contains("= direct of")).expect("`f` has a direct entry");
    let (mut found, mut mark) = (Vec::new(), Some(""));
    for line in unit.lines().skip(1) {
        match line.split_once(" = ").filter(|_| line.starts_with(' ')) {
            Some((_, operation)) => found.extend(mark.map(|mark| format!("{mark}{operation}"))),
            None if line.starts_with('b') => {
                mark = (!line.ends_with("cold")).then(|| if line.ends_with("loop") { "*" } else { "" })
            }
            None => {}
        }
    }
    found
}

#[track_caller]
fn check(declarations: &str, call: &str, expected: &[(&str, usize)]) {
    let operations = operations(declarations, call);
    for &(pattern, count) in expected {
        let matches = |operation: &&String| {
            operation.starts_with(pattern) || operation.trim_start_matches('*').starts_with(pattern)
        };
        assert_eq!(operations.iter().filter(matches).count(), count, "{pattern} in\n{}", operations.join("\n"));
    }
}

const POINT: &str = "class P { x: number; y: number; constructor(x: number, y: number) { this.x = x; this.y = y; } }
    const shared = new P(0.5, 1.5);";

#[test]
fn one_guard_serves_every_field() {
    let f = format!("{POINT} function f(p: P, n: number) {{ /**/ return p.x * p.y + p.x; }}");
    check(&f, "f(shared, n)", &[("Guard[Layout", 1), ("Load[.x", 1), ("Double[Multiply", 1), ("GetNamed", 0)]);
}

#[test]
fn a_call_unsettles_the_layout() {
    let f = format!("{POINT} function f(p: P, n: number) {{ /**/ const x = p.x; console.log(n); return x + p.x; }}");
    check(&f, "f(shared, n)", &[("Guard[Layout", 2), ("Load[.x", 2)]);
}

#[test]
fn a_store_through_another_name_unsettles_the_field() {
    let f = format!(
        "{POINT} function f(p: P, q: P, n: number) {{ /**/ const x = p.x + p.y; q.x = 2.5; return x + p.x + p.y; }}"
    );
    check(&f, "f(shared, shared, n)", &[("Load[.x", 2), ("Load[.y", 1)]);
}

#[test]
fn objects_closures_and_iterators_that_stay_are_never_made() {
    let f = format!(
        "{POINT} function f(list: number[], n: number) {{
            /**/ let sum = 0.5;
            list.forEach((k) => {{ const [a, b] = [k, n]; sum += new P(a, b).x; }});
            for (const k of list) sum += {{ k }}.k;
            return sum;
        }} const numbers = [1.5, 2];"
    );
    check(&f, "f(numbers, n)", &[("Allocate", 0), ("Iterator", 0), ("CreateThis", 0)]);
}

#[test]
fn an_object_that_escapes_is_made_whole_in_one_step() {
    let f = format!("{POINT} function f(n: number) {{ /**/ return new P(n / 2, 1.5); }}");
    check(&f, "f(n)", &[("Allocate", 1), ("Store[", 0), ("SetShape", 0)]);
}

#[test]
fn invariant_guards_and_loads_leave_the_loop() {
    let f = "function f(list: number[], n: number) { /**/ let sum = 0; for (let i = 0; i < list.length; i++) sum ^= list[i]; return sum; }
        const numbers = [1, 2];";
    check(f, "f(numbers, n)", &[("*Guard[Layout", 0), ("*Load[", 0), ("*LoadElement", 1)]);
}

#[test]
fn a_length_that_the_loop_changes_stays_in_it() {
    let f = "function f(list: number[], n: number) { /**/ while (list.length > n) list.pop(); return n; } const numbers = [1, 2];";
    check(f, "f(numbers, n)", &[("*Load[ArrayLength", 1)]);
}

#[test]
fn ranges_remove_overflow_checks_only_where_they_prove_it() {
    let f = "function f(n: number) { /**/ const small = n & 0xffff; return [small * 31 + 7, n * n]; }";
    check(f, "f(n)", &[("IntMultiply[]", 1), ("IntAdd[]", 1), ("IntMultiply[^", 1)]);
}

#[test]
fn the_sign_of_zero_is_checked_only_where_it_can_be_seen() {
    let declare =
        |result: &str| format!("function f(n: number) {{ /**/ const a = n << 1, b = n >> 1; return {result}; }}");
    check(&declare("(a >> 16) * (b >> 16)"), "f(n)", &[("IntMultiply[z]", 1)]);
    check(&declare("((a >> 16) * (b >> 16)) | 0"), "f(n)", &[("IntMultiply[]", 1)]);
}

#[test]
fn an_annotation_is_guarded() {
    let f =
        "function f(text: string, n: number) { /**/ const parsed: number = JSON.parse(text); return parsed * 0.5; }";
    check(f, "f('1', n)", &[("Guard[Type[number]]", 1), ("Double[Multiply", 1)]);
}

#[test]
fn a_generator_is_inlined_into_the_loop_that_consumes_it() {
    let f = "function* upTo(end: number) { for (let i = 0; i < end; i++) yield i; }
        function f(n: number) { /**/ let sum = 0; const g = upTo(n); for (const i of g) sum ^= i; return sum; }";
    check(f, "f(n)", &[("*Iterator", 0), ("*Allocate", 0), ("*Call", 0)]);
}

#[test]
fn a_key_from_a_small_set_becomes_a_switch_over_fields() {
    let declare = |key: &str| format!("{POINT} function f(p: P, n: number) {{ /**/ return p[{key}]; }}");
    check(&declare("n & 1 ? 'x' : 'y'"), "f(shared, n)", &[("GetKeyed", 0), ("Load[.x", 1), ("Load[.y", 1)]);
    check(&declare("'xy'.slice(n & 1)"), "f(shared, n)", &[("GetKeyed", 1)]);
}

#[test]
fn a_data_view_is_read_without_a_call() {
    let f = "function f(view: DataView, n: number) { /**/ return view.getUint16(n, true) + view.getInt8(n); }
        const bytes = new DataView(new ArrayBuffer(16));";
    check(f, "f(bytes, n)", &[("Call", 0), ("GetNamed", 0)]);
}

#[test]
fn a_default_for_a_missing_argument_leaves_a_field_unboxed() {
    let f = "function V(x?: number) { this.x = x || 0.5; } const all = [new V(), new V(1.5)];
        function f(v, n: number) { /**/ return v.x * v.x; }";
    check(f, "f(all[k & 1], n)", &[("Load[.x", 1), ("Guard[Type[number", 0)]);
}

#[test]
fn keys_that_a_constructor_assigns_from_literals_are_fields() {
    let f = "function B(options) { Object.assign(this, { a: 1 }, options); this.c = 3; } const made = new B({ b: 2 });
        function f(it, n: number) { /**/ return it.a + it.b + it.c; }";
    check(f, "f(made, n)", &[("Load[.", 3), ("GetNamed", 0)]);
}

#[test]
fn keys_after_unknown_ones_are_not_fields() {
    let f = "function B(key) { this.a = 1; this[key] = 2; this.c = 3; } const made = new B(process.argv[0]);
        function f(it, n: number) { /**/ return [it.a, it.c]; }";
    check(f, "f(made, n)", &[("Load[.a", 1), ("Load[.c", 0), ("GetNamed", 1)]);
}

#[test]
fn a_class_that_is_defined_twice_has_both_paths() {
    let f = "const define = () => class { x = 1; }; const classes = [define(), define()];
        function f(Class, n: number) { /**/ return new Class(); }";
    check(f, "f(classes[k & 1], n)", &[("Allocate", 1), ("CreateThis", 1)]);
}

#[test]
fn a_weak_map_is_not_taken_for_a_map() {
    let f = "const weak = new WeakMap([[Object, 1]]); function f(key, n: number) { /**/ return weak.get(key); }";
    check(f, "f(Object, n)", &[("Guard[Builtin", 0), ("MapGet", 0)]);
}

#[test]
fn a_loop_that_ends_on_a_missing_number_does_not_exit_there() {
    let f = "function f(list: number[], n: number) {
        /**/ let sum = 0; for (let item = list.pop(); item !== undefined; item = list.pop()) sum ^= item; return sum; }";
    check(f, "f([1, 2, k], n)", &[("*Test[Type[undefined", 1)]);
}

#[test]
fn characters_are_compared_as_numbers() {
    let f = "function f(text: string, n: number) { /**/ return text[n] === text[1] || text[n + 1] >= 'a'; }";
    check(f, "f('ab' + k, n)", &[("StrictEqual", 0), ("CompareStrings", 0), ("StringFromCodeUnit", 0)]);
}

#[test]
fn a_negation_that_is_passed_on_may_be_negative_zero_without_an_exit() {
    check(
        "function f(a: number, n: number) { /**/ return -a; }",
        "f(k, n)",
        &[("Double[Negate", 1), ("IntMultiply", 0)],
    );
    check("function f(a: number, n: number) { /**/ return n + -a; }", "f(k, n)", &[("Double[", 0)]);
}

#[test]
fn a_swap_by_destructuring_allocates_nothing() {
    let f = "function f(list: number[], n: number) { /**/ [list[0], list[n]] = [list[n], list[0]]; } const all = new Array(9).fill(1);";
    check(f, "f(all, n)", &[("Allocate", 0)]);
}
