//! What the `perry` command does with good and bad input.

use expect_test::{Expect, expect};
use std::fs;
use std::process::{Command, Output};
use tempfile::TempDir;

const HELLO: &str = "console.log('hello');\n";

struct Project(TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::with_prefix("a projèct ").unwrap());
        files.iter().for_each(|(name, text)| fs::write(project.0.path().join(name), text).unwrap());
        project
    }

    fn perry(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_perry"));
        command.arg("compile").args(arguments).current_dir(&self.0);
        command
    }

    fn build(&self, arguments: &[&str]) -> String {
        succeeded(self.perry(arguments).output().unwrap())
    }

    fn run(&self, name: &str) -> String {
        succeeded(Command::new(self.0.path().join(name)).output().unwrap())
    }

    fn files(&self) -> Vec<(std::ffi::OsString, Vec<u8>)> {
        let entries = fs::read_dir(&self.0).unwrap().map(Result::unwrap);
        let mut files: Vec<_> = entries.map(|at| (at.file_name(), fs::read(at.path()).unwrap_or_default())).collect();
        files.sort();
        files
    }

    /// The command exits with 1 and changes no file. Gives its message.
    #[track_caller]
    fn failure(&self, command: &mut Command) -> String {
        let (before, output) = (self.files(), command.output().unwrap());
        assert_eq!(output.status.code(), Some(1));
        assert!(self.files() == before, "a failed build changed the directory");
        String::from_utf8(output.stderr).unwrap()
    }

    #[track_caller]
    fn refuses(&self, arguments: &[&str], expected: Expect) {
        expected.assert_eq(&self.failure(&mut self.perry(arguments)));
    }
}

#[track_caller]
fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_executable_is_named_after_the_entry_and_replaces_an_old_one() {
    let project = Project::new(&[("app.ts", HELLO), ("app", "old")]);
    project.build(&["app.ts"]);
    assert_eq!(project.run("app"), "hello\n");
    assert_eq!(project.files().len(), 2);
}

#[test]
fn an_output_name_is_only_a_name() {
    let project = Project::new(&[("app.ts", HELLO)]);
    project.build(&["app.ts", "--output=-o $(x) @é", "--cpu", "native"]);
    assert_eq!(project.run("-o $(x) @é"), "hello\n");
}

#[test]
fn a_stage_is_printed_for_the_function_in_focus() {
    let source = "function wanted(n) { return n < 2 ? n : wanted(n - 1) + wanted(n - 2); }
        function other(n) { return n ? other(n - 1) : 0; }
        for (let i = 0; i < 9; i++) console.log(wanted(i), other(i), wanted, other);";
    let project = Project::new(&[("app.js", source)]);
    for stage in ["hir", "mir", "lir", "llvm"] {
        let all = project.build(&["app.js", "--trace", stage]);
        let one = project.build(&["app.js", "--trace", stage, "--focus", "wanted"]);
        assert!(one.contains("wanted") && one.len() < all.len(), "{stage}");
    }
}

#[test]
fn a_syntax_error_shows_its_line_and_leaves_the_old_executable() {
    let project = Project::new(&[("app.ts", "let a = 1;\nlet b = ;\n"), ("app", "old")]);
    let message = project.failure(&mut project.perry(&["app.ts"]));
    assert!(["SyntaxError", "app.ts:2:9", "let b = ;"].iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn a_missing_entry_or_import_is_named() {
    let project = Project::new(&[("app.ts", "import { a } from './absent.ts';\nconsole.log(a);\n")]);
    assert!(project.failure(&mut project.perry(&["nowhere.ts"])).contains("nowhere.ts"));
    let message = project.failure(&mut project.perry(&["app.ts"]));
    assert!(message.contains("app.ts:1:") && message.contains("import { a } from './absent.ts';"), "{message}");
}

#[test]
fn a_missing_linker_comes_with_its_remedy() {
    let project = Project::new(&[("app.ts", HELLO), ("app", "old")]);
    expect![[r#"
        error: cannot run the linker, `cc`: it is not on the PATH
          = help: install a C compiler and the C library's development files (on Debian or Ubuntu: `apt install gcc libc6-dev`)
    "#]]
    .assert_eq(&project.failure(project.perry(&["app.ts"]).env("PATH", project.0.path())));
}

#[test]
fn an_unwritable_output_is_refused() {
    let project = Project::new(&[("app.ts", HELLO)]);
    fs::create_dir(project.0.path().join("app")).unwrap();
    project.refuses(
        &["app.ts"],
        expect![[r#"
            error: cannot write app: it is a directory
              = help: name another path with `-o`
        "#]],
    );
    project.refuses(
        &["app.ts", "-o", "absent/app"],
        expect![[r#"
            error: cannot write absent/app: its directory does not exist
              = help: name another path with `-o`
        "#]],
    );
}

#[test]
fn a_source_is_never_overwritten() {
    let project = Project::new(&[("script", HELLO), ("app.ts", "import './lib.ts';"), ("lib.ts", HELLO)]);
    for arguments in [&["script"][..], &["app.ts", "-o", "./app.ts"], &["app.ts", "-o", "lib.ts"]] {
        assert!(project.failure(&mut project.perry(arguments)).contains("that would overwrite a source file"));
    }
}

#[test]
fn an_unknown_processor_is_refused() {
    let project = Project::new(&[("app.ts", HELLO)]);
    assert!(
        project.failure(&mut project.perry(&["app.ts", "--cpu", "z80"])).contains("\"z80\" is not a known processor")
    );
}

#[test]
fn a_built_in_that_is_left_out_names_the_flag_that_keeps_it() {
    let source = "try { console.log('e\\u0301'['normal' + 'ize']().length); } catch (e) { console.log(e.message); }";
    let project = Project::new(&[("app.js", source)]);
    project.build(&["app.js"]);
    assert_eq!(
        project.run("app"),
        "normalize was left out of this executable; compile with --whole-library to keep it\n"
    );
    project.build(&["app.js", "--whole-library"]);
    assert_eq!(project.run("app"), "1\n");
}

#[test]
fn hello_world_is_small_and_needs_only_the_c_library() {
    let project = Project::new(&[("app.ts", HELLO)]);
    project.build(&["app.ts"]);
    let path = project.0.path().join("app");
    // Without link-time optimisation, the runtime is much larger.
    let limit = if option_env!("PERRY_RUNTIME_PROFILE") == Some("quick") { 2_500_000 } else { 1_500_000 };
    let size = fs::metadata(&path).unwrap().len();
    assert!(size <= limit, "it has {size} bytes");
    let dynamic = succeeded(Command::new("readelf").arg("--dynamic").arg(&path).output().unwrap());
    let needed: Vec<_> =
        dynamic.lines().filter(|line| line.contains("(NEEDED)") && !line.contains("[ld-linux")).collect();
    assert!(matches!(needed[..], [only] if only.ends_with("[libc.so.6]")), "{needed:?}");
}
