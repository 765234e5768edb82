use expect_test::{Expect, expect};
use perry_hir::{MAX_NESTING, Options, STACK_SIZE, SourceKind};

fn check(kind: SourceKind, source: &str, expected: Expect) {
    let lower = || match perry_hir::lower(
        source,
        &Options { kind, typescript: kind == SourceKind::Module, ..Options::default() },
    ) {
        Ok(module) => module.verify().map(|()| module.print(None)).unwrap(),
        Err(errors) => errors.iter().map(|error| format!("error: {}\n", error.message)).collect(),
    };
    let text = std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, lower).unwrap().join().unwrap()
    });
    expected.assert_eq(&text);
}

#[test]
fn storage_follows_capture_and_repetition() {
    let source = "let local = 1, shared = 2; for (let turn = local; ;) keep(() => turn + shared);";
    check(
        SourceKind::Module,
        source,
        expect![[r#"
        f0 "" TopLevel strict {local shared@module[0]}
          (= (init local) 1)
          (= (init shared@module[0]) 2)
          (block {turn@scope1[0]}
            (= (init turn@scope1[0]) local)
            (while L0
              (call keep@global f1)))
        f1 "" Arrow strict {}
          (return (+ turn@scope1[0] shared@module[0]))
    "#]],
    );
}

#[test]
fn commonjs_may_run_again_but_an_immediate_function_of_a_module_may_not() {
    check(
        SourceKind::CommonJs,
        "let a; keep(() => a)",
        expect![[r#"
        f0 "" TopLevel {a@scope0[0]} (element (init exports)) (element (init require)) (element (init module)) (element (init __filename)) (element (init __dirname))
          (= (init a@scope0[0]) undefined)
          (call keep@global f1)
        f1 "" Arrow {}
          (return a@scope0[0])
    "#]],
    );
    check(
        SourceKind::Module,
        "(() => { let a; keep(() => a) })()",
        expect![[r#"
        f0 "" TopLevel strict {}
          (call f1)
        f1 "" Arrow strict {a@module[0]}
          (= (init a@module[0]) undefined)
          (call keep@global f2)
        f2 "" Arrow strict {}
          (return a@module[0])
    "#]],
    );
}

#[test]
fn only_a_function_that_can_be_called_early_checks() {
    let source = "function early() { return n } function late() { return n } keep(early); const n = 1; late();";
    check(
        SourceKind::Module,
        source,
        expect![[r#"
        f0 "" TopLevel strict {early late n@module[0]}
          (call keep@global early)
          (= (init n@module[0]) 1)
          (call late)
        f1 "early" Normal strict {}
          (return n@module[0]!)
        f2 "late" Normal strict {}
          (return n@module[0])
    "#]],
    );
}

#[test]
fn a_later_case_checks_what_an_earlier_one_declared() {
    check(
        SourceKind::Module,
        "switch (x) { case 0: let a = 1; a; case 1: a }",
        expect![[r#"
        f0 "" TopLevel strict {}
          (switch L0 x@global {a}
            (case 0
              (= (init a) 1) a)
            (case 1 a!))
    "#]],
    );
}

#[test]
fn a_function_in_a_block_is_a_var_unless_that_would_clash() {
    check(
        SourceKind::CommonJs,
        "{ function a() {} } let b; { function b() {} }",
        expect![[r#"
        f0 "" TopLevel {a} (element (init exports)) (element (init require)) (element (init module)) (element (init __filename)) (element (init __dirname))
          (block {a}
            (copy-to-var a a))
          (= (init b) undefined)
          (block {b}
            (copy-to-var b nowhere))
        f1 "a" Normal {}
        f2 "b" Normal {}
    "#]],
    );
}

#[test]
fn arguments_is_mapped_only_where_that_could_show() {
    let source = "function reads(a) { return arguments[0] + a } function leaks(a) { return keep(arguments) + a }";
    check(
        SourceKind::CommonJs,
        source,
        expect![[r#"
        f0 "" TopLevel {} (element (init exports)) (element (init require)) (element (init module)) (element (init __filename)) (element (init __dirname))
        f1 "reads" Normal {a arguments} (element (init a))
          (return (+ (member arguments (computed 0)) a))
        f2 "leaks" Normal {a@scope2[0] arguments} (element (init a@scope2[0]))
          (return (+ (call keep@global arguments) a@scope2[0]))
    "#]],
    );
}

#[test]
fn with_and_eval_are_searched_first() {
    check(
        SourceKind::Script,
        "function f() { eval(s); with (o) x }",
        expect![[r#"
        f0 "" TopLevel {f@property}
        f1 "f" Normal {this@scope1[0] new.target@scope1[1] %variables@scope1[2] arguments@scope1[3]}
          (eval scope1?eval@global scope1?s@global)
          (with scope1?o@global {%with} scope2?scope1?x@global)
    "#]],
    );
}

#[test]
fn namespaces_see_the_members_of_their_other_blocks() {
    check(
        SourceKind::Module,
        "namespace N { export let a = 1 } namespace N { a++ }",
        expect![[r#"
        f0 "" TopLevel strict {N}
          (block {N}
            (= (init N) (||= N object))
            (= a@alias 1))
          (block {N}
            (= (init N) (||= N object))
            (post++ a@alias))
    "#]],
    );
}

#[test]
fn early_errors() {
    let source = r"let a; { var a } class C { m() { this.#x } } /(/; 'use strict'; function f() { super.x }";
    check(
        SourceKind::Script,
        source,
        expect![[r#"
            error: Identifier 'a' has already been declared
            error: Private field '#x' must be declared in an enclosing class
            error: Invalid regular expression: /(/: Unterminated group
            error: 'super' keyword unexpected here
        "#]],
    );
}

#[test]
fn nesting_has_a_limit() {
    let depth = MAX_NESTING as usize;
    for source in ["[".repeat(depth) + &"]".repeat(depth), "(".repeat(100 * depth), "!".repeat(100 * depth)] {
        check(
            SourceKind::Script,
            &source,
            expect![[r#"
            error: the code is nested more than 25000 levels deep
        "#]],
        );
    }
}
