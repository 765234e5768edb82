//! The commands other than `compile`, and what all of them say to people and to tools.

#[expect(dead_code, reason = "other tests use the rest")]
mod project;

use expect_test::expect;
use project::{Project, succeeded};
use serde_json::{Value, json};
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

const HELLO: &str = "console.log('hello');\n";

#[test]
fn check_lists_what_is_lacking_and_nothing_else() {
    const MAIN: &str = r#"import { createServer, constants } from "node:http2";
import * as vm from "node:vm";
const own = { measureMemory() {} };
own.measureMemory(constants, vm.Script);
export const later = () => [createServer, vm.measureMemory(), import("./lazy.cjs"), import("./broken.js")];
"#;
    const LAZY: &str = "const { createHook } = require('async_hooks');\nnew WebAssembly.Module();\n";
    let project = Project::new(&[("app.js", MAIN), ("lazy.cjs", LAZY), ("broken.js", "let ;;("), ("fine.js", HELLO)]);
    let message = project.failure(&mut project.command(&["check", "app.js"]));
    let headings: Vec<_> = message.lines().filter(|line| line.starts_with("warning") || line.contains("-->")).collect();
    expect![[r#"
        warning: SyntaxError: Expression expected
         --> broken.js:1:8
        warning: `createServer` of node:http2 is not implemented
         --> app.js:1:10
        warning: `measureMemory` of node:vm is not implemented
         --> app.js:5:43
        warning: `createHook` of node:async_hooks is not implemented
         --> lazy.cjs:1:7
        warning: the global `WebAssembly` is not implemented
         --> lazy.cjs:2:5"#]]
    .assert_eq(&headings.join("\n"));
    assert_eq!(
        project.command(&["check", "fine.js"]).output().map(|it| (it.status.code(), it.stderr)).unwrap(),
        (Some(0), vec![])
    );
}

#[test]
fn json_has_the_place_of_an_error_and_the_shares_of_an_executable() {
    let project = Project::new(&[
        ("bad.ts", "\u{feff}let a;\r\nlet é = '😀'; import './absent.ts';\r\n"),
        ("app.js", "require('greeting')();"),
        ("node_modules/greeting/index.js", "module.exports = () => console.log('hello');"),
    ]);
    let output = project.perry(&["bad.ts", "--format", "json"]).output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(1), &b""[..]));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        [&report["type"], &report["severity"], &report["file"], &report["start"]],
        [&json!("diagnostic"), &json!("error"), &json!("bad.ts"), &json!({ "line": 2, "column": 22 })]
    );

    let built: Value = serde_json::from_str(&project.build(&["app.js", "--format", "json", "--size-report"])).unwrap();
    let shares = built["shares"].as_array().unwrap();
    assert_eq!(built["bytes"], fs::metadata(project.0.path().join("app")).unwrap().len());
    assert_eq!(built["bytes"], shares.iter().map(|share| share["bytes"].as_u64().unwrap()).sum::<u64>());
    assert!(["greeting", "perry_gc"].iter().all(|name| shares.iter().any(|share| share["name"] == *name)));
}

#[test]
fn colour_is_for_terminals_and_no_color_forbids_it() {
    let project = Project::new(&[("app.ts", "let b = ;")]);
    let has_colour = |variables: &[&str]| {
        let mut command = project.perry(&["app.ts"]);
        command.env_clear().envs(variables.iter().map(|name| (name, "1")));
        project.failure(&mut command).contains('\x1b')
    };
    assert_eq!([&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]].map(has_colour), [false, true, false]);
}

#[test]
fn package_json_supplies_defaults_from_any_folder_of_the_project() {
    const MANIFEST: &str = r#"{ "perry": {
        "entry": "src/app.js", "output": "tool", "backend": "cranelift", "define": { "LEVEL": 1, "NAME": "2" }
    } }"#;
    const MAIN: &str = "console.log([LEVEL, NAME]);";
    let project = Project::new(&[("package.json", MANIFEST), ("src/app.js", MAIN), ("src/other.js", MAIN)]);
    succeeded(project.perry(&["--define", "LEVEL=3"]).current_dir(project.0.path().join("src")).output().unwrap());
    project.build(&["src/other.js"]);
    assert_eq!([project.run("tool"), project.run("other")], ["[ 3, '2' ]\n", "[ 1, '2' ]\n"]);
}

#[test]
fn broken_settings_are_reported_by_line() {
    for (file, text, place) in [
        ("package.json", "{\n  \"name\": \"a\"\n  \"type\": \"module\"\n}", "package.json:3:3"),
        ("package.json", "{\n  \"perry\": {\n    \"ouptut\": \"a\"\n  }\n}", "package.json:3:12"),
        ("tsconfig.json", "{\n  // A comment.\n  \"compilerOptions\": [}\n}", "tsconfig.json:3:"),
        ("lib/tsconfig.json", "{\n  oops\n}", "lib/tsconfig.json:2:3"),
        ("node_modules/dep/package.json", "{\n\n  oops\n}", "dep/package.json:3:3"),
    ] {
        let sources =
            [("app.ts", "import './lib/a.ts'; import 'dep';"), ("lib/a.ts", ""), ("node_modules/dep/index.js", "")];
        let project = Project::new(&[&sources[..], &[(file, text)]].concat());
        let message = project.failure(&mut project.perry(&["app.ts"]));
        assert!(message.contains(place) && message.contains("is not valid"), "{message}");
    }
}

#[test]
fn the_doctor_tries_the_machine_and_the_cache_can_be_emptied() {
    let project = Project::new(&[("cache/perry/mine", "")]);
    let cache = project.0.path().join("cache");
    let run =
        |arguments: &[&str]| succeeded(project.command(arguments).env("XDG_CACHE_HOME", &cache).output().unwrap());
    assert_eq!(run(&["doctor"]).lines().filter(|line| line.starts_with("ok ")).count(), 3);
    assert_eq!(run(&["cache", "path"]), format!("{}/perry\n", cache.display()));
    assert!(run(&["cache"]).ends_with(" MB\n"));
    run(&["cache", "clean"]);
    assert!(run(&["cache"]).ends_with(" 0 B\n") && cache.join("perry/mine").exists());

    let sick = project.command(&["doctor"]).env("XDG_CACHE_HOME", &cache).env("PATH", &cache).output().unwrap();
    assert!(sick.status.code() == Some(1) && String::from_utf8_lossy(&sick.stdout).contains("apt install gcc"));
}

#[test]
fn completions_know_the_options() {
    let project = Project::new(&[]);
    for shell in ["bash", "zsh", "fish"] {
        assert!(succeeded(project.command(&["completions", shell]).output().unwrap()).contains("size-report"));
    }
}

#[test]
fn a_watched_program_starts_again_after_each_change() {
    const MAIN: &str =
        "import { word } from './lib.ts'; console.log(word, process.argv[2]); setTimeout(() => {}, 60_000);";
    let project = Project::new(&[("app.ts", MAIN), ("lib.ts", "export const word = 'one';")]);
    let (reader, writer) = std::io::pipe().unwrap();
    let mut command = project.command(&["run", "--watch", "app.ts", "--watch"]);
    let mut watcher = command.stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
    drop(command);
    let mut lines = BufReader::new(reader).lines().map(Result::unwrap);
    for (expected, file, text) in [
        ("one --watch", "lib.ts", "export { word } from './new.ts';"),
        ("error: Cannot find module './new.ts'", "new.ts", "export const word = 'two';"),
        ("two --watch", "unrelated", ""),
    ] {
        assert!(lines.any(|line| line == expected));
        fs::write(project.0.path().join(file), text).unwrap();
    }
    watcher.kill().and_then(|()| watcher.wait()).unwrap();
    // The pipe ends only when the program has too.
    assert_eq!(lines.count(), 0);
}
