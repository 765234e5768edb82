//! What the `perry` command does with good and bad input.

mod project;

use expect_test::expect;
use project::{Project, succeeded};
use std::fs;
use std::process::Command;

const HELLO: &str = "console.log('hello');\n";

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

#[test]
fn an_executable_carries_its_data_and_nothing_private() {
    const MAIN: &str = r#"
        const fs = require("fs"), at = (name) => require("path").join(__dirname, name);
        const attempt = (action) => { try { return action(); } catch (error) { return error.code; } };
        console.log(__filename, require("words")(), fs.readdirSync(at("../assets"), { recursive: true }));
        console.log(fs.readFileSync(at("../assets/deep/b.txt"), "utf8"), fs.statSync(at("../assets/a.txt")).size);
        console.log(fs.readFileSync(at("beside.txt"), "utf8"), attempt(() => fs.writeFileSync(at("../assets/a.txt"), "")));
        console.log(["../assets/.env", "../node_modules/words/.env", "private.txt"].map((it) => fs.existsSync(at(it))));
        fs.createReadStream(at("../assets/a.txt"), { start: 1 }).on("data", (bytes) => console.log(`${bytes}`));"#;
    const PACKAGE: &str = "module.exports = () => require('fs').readFileSync(__dirname + '/data/list.txt', 'utf8');";
    let project = Project::new(&[
        ("package.json", "{}"),
        ("src/main.js", MAIN),
        ("src/private.txt", "secret"),
        ("assets/a.txt", "alpha"),
        ("assets/deep/b.txt", "beta"),
        ("assets/.env", "secret"),
        ("node_modules/words/index.js", PACKAGE),
        ("node_modules/words/data/list.txt", "listed"),
        ("node_modules/words/.env", "secret"),
    ]);
    let elsewhere = Project::new(&[("bin/beside.txt", "beside")]);
    let (output, sources) = (elsewhere.0.path().join("bin/tool"), project.0.path().to_str().unwrap().to_owned());
    project.build(&["src/main.js", "--backend", "cranelift", "--embed", "assets/**", "-o", output.to_str().unwrap()]);
    drop(project);
    expect![[r#"
        /__perry__/src/main.js listed [ 'a.txt', 'deep', 'deep/b.txt' ]
        beta 5
        beside EROFS
        [ false, false, false ]
        lpha
    "#]]
    .assert_eq(&elsewhere.run("bin/tool"));
    let folder = sources.rsplit(' ').next().unwrap();
    assert!(!String::from_utf8_lossy(&fs::read(output).unwrap()).contains(&format!("ct {folder}")));
}

#[test]
fn define_replaces_only_the_global_and_forgets_what_it_rules_out() {
    const MAIN: &str = r#"
        if (process.env.MODE === "slow") require("./addon.node");
        const shadowed = (LEVEL) => LEVEL;
        process.env.MODE = "assigned";
        console.log(process.env.MODE, { LEVEL }, LEVEL.toFixed(1), shadowed(1), typeof FLAG);"#;
    let project = Project::new(&[("main.js", MAIN), ("addon.node", "")]);
    let defines = ["--define", "process.env.MODE=fast", "--define", "LEVEL=3", "--define", "FLAG=false"];
    let output = project.perry(&["main.js", "--backend", "cranelift"]).args(defines).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert_eq!(project.run("main"), "fast { LEVEL: 3 } 3.0 1 boolean\n");
}

#[test]
fn a_native_addon_is_reported_with_its_package() {
    let project = Project::new(&[
        ("sure.js", "require('@scope/fast');"),
        ("guarded.js", "try { require('@scope/fast'); } catch { console.log('without'); }"),
        ("node_modules/@scope/fast/index.js", "module.exports = require('./build/fast.node');"),
        ("node_modules/@scope/fast/build/fast.node", ""),
    ]);
    project.refuses(
        &["sure.js"],
        expect![[r#"
        error: the package "@scope/fast" uses a native addon (fast.node), which Perry cannot load
          = help: use a package that is written in JavaScript, or load this one inside `try`
    "#]],
    );
    project.refuses(
        &["guarded.js", "--embed", "*.txt"],
        expect![[r#"
        error: `--embed *.txt` matches no file
    "#]],
    );
    let output = project.perry(&["guarded.js", "--backend", "cranelift"]).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).starts_with("warning: the package \"@scope/fast\""));
    assert_eq!(project.run("guarded"), "without\n");
}
