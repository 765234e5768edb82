use expect_test::{Expect, expect};
use perry_hir::{MAX_NESTING, Options, STACK_SIZE, SourceKind};

fn check(kind: SourceKind, source: &str, expected: Expect) {
    let lower = || match perry_hir::lower(source, &Options { kind, typescript: kind == SourceKind::Module, ..Options::default() }) {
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
    check(SourceKind::Module, source, expect![[]]);
}

#[test]
fn commonjs_may_run_again_but_an_immediate_function_of_a_module_may_not() {
    check(SourceKind::CommonJs, "let a; keep(() => a)", expect![[]]);
    check(SourceKind::Module, "(() => { let a; keep(() => a) })()", expect![[]]);
}

#[test]
fn only_a_function_that_can_be_called_early_checks() {
    let source = "function early() { return n } function late() { return n } keep(early); const n = 1; late();";
    check(SourceKind::Module, source, expect![[]]);
}

#[test]
fn a_later_case_checks_what_an_earlier_one_declared() {
    check(SourceKind::Module, "switch (x) { case 0: let a = 1; a; case 1: a }", expect![[]]);
}

#[test]
fn a_function_in_a_block_is_a_var_unless_that_would_clash() {
    check(SourceKind::CommonJs, "{ function a() {} } let b; { function b() {} }", expect![[]]);
}

#[test]
fn arguments_is_mapped_only_where_that_could_show() {
    let source = "function reads(a) { return arguments[0] + a } function leaks(a) { return keep(arguments) + a }";
    check(SourceKind::CommonJs, source, expect![[]]);
}

#[test]
fn with_and_eval_are_searched_first() {
    check(SourceKind::Script, "function f() { eval(s); with (o) x }", expect![[]]);
}

#[test]
fn namespaces_see_the_members_of_their_other_blocks() {
    check(SourceKind::Module, "namespace N { export let a = 1 } namespace N { a++ }", expect![[]]);
}

#[test]
fn early_errors() {
    let source = r"let a; { var a } class C { m() { this.#x } } l: l: ; /(/; 'use strict'; function f() { super.x }";
    check(SourceKind::Script, source, expect![[]]);
}

#[test]
fn nesting_has_a_limit() {
    let depth = MAX_NESTING as usize;
    for source in ["[".repeat(depth) + &"]".repeat(depth), "(".repeat(100 * depth), "!".repeat(100 * depth)] {
        check(SourceKind::Script, &source, expect![[r#"
            error: the code is nested more than 25000 levels deep
        "#]]);
    }
}
