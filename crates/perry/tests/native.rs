//! `perry:native` against GObject: the programs in `test-files/native`, in every configuration, under zeal and valgrind.

#[expect(dead_code, reason = "other tests use the rest")]
mod project;
mod stress;

use expect_test::expect;
use project::{Project, succeeded};
use std::fs;
use std::path::Path;
use std::process::Command;

/// Its search for leaks would take minutes over the heap's reserved addresses, so `race.ts` counts bytes instead.
const VALGRIND: [&str; 6] = [
    "valgrind",
    "--quiet",
    "--error-exitcode=99",
    "--fair-sched=yes",
    "--leak-check=no",
    "--suppressions=valgrind.supp",
];

/// A copy of the folder with these settings, and its library built.
fn project(settings: &str) -> Project {
    let manifest = format!(r#"{{ "type": "module", "perry": {{ "wrapperLifetime": {settings} }} }}"#);
    let project = Project::new(&[("package.json", &manifest)]);
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test-files/native").read_dir().unwrap().flatten();
    for source in sources.filter(|source| source.file_name() != "package.json") {
        fs::copy(source.path(), project.0.path().join(source.file_name())).unwrap();
    }
    let build = "cc -O1 -g -shared -fPIC fixture.c -o fixture.so $(pkg-config --cflags --libs gobject-2.0)";
    succeeded(Command::new("sh").args(["-c", build]).current_dir(&project.0).output().unwrap());
    project
}

fn start(project: &Project, command: &[&str]) -> Command {
    let mut limited = Command::new("timeout");
    limited.arg("300").args(command).current_dir(&project.0);
    limited.envs([("FIXTURE", "./fixture.so"), ("NODE_OPTIONS", "--expose-gc")]);
    limited
}

fn run(project: &Project, command: &[&str], variables: &[(&str, &str)]) -> String {
    succeeded(start(project, command).envs(variables.iter().copied()).output().unwrap())
}

fn run_in_valgrind(project: &Project, command: &[&str]) -> String {
    run(project, &[&VALGRIND, command].concat(), &[("G_SLICE", "always-malloc")])
}

fn check_suite(settings: &str, [mode, scope, signal]: [&str; 3]) {
    let (project, command) = (project(settings), ["./program", mode, scope, signal]);
    project.build(&["suite.ts", "-o", "program", "--backend", "cranelift"]);
    let output = run(&project, &command, &[]);
    assert!(output.ends_with(&format!("passed as {mode} {scope} {signal}\n")), "{output}");
    let stressed = stress::apply(&mut start(&project, &command), 1).output().unwrap();
    assert_eq!(succeeded(stressed.clone()), output);
    stress::check_report(&stressed, stress::EVERYTHING).unwrap();
    assert_eq!(run_in_valgrind(&project, &command), output);
}

macro_rules! suites {
    ($($name:ident: $mode:literal $scope:literal $signal:literal,)*) => {$(
        #[test]
        fn $name() {
            let settings = format!(r#"{{ "mode": "{}", "scope": "{}", "deathSignal": "{}" }}"#, $mode, $scope, $signal);
            check_suite(&settings, [$mode, $scope, $signal]);
        }
    )*};
}

suites! {
    rooted_wrappers: "rooted" "extended" "token",
    canary_for_subclasses_by_token: "canary" "extended" "token",
    canary_for_subclasses_by_weak_reference: "canary" "extended" "weak",
    canary_for_all_by_token: "canary" "all" "token",
    canary_for_all_by_weak_reference: "canary" "all" "weak",
}

#[test]
fn wrappers_resurrect_by_default() {
    check_suite("{}", ["resurrecting", "extended", "token"]);
}

#[test]
fn terminations_race_with_foreign_callbacks() {
    let project = project("{}");
    project.build(&["race.ts", "-o", "program", "--backend", "cranelift"]);
    // Without the allocators' caches, the count of bytes is exact.
    let uncached =
        [("G_SLICE", "always-malloc"), ("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1")];
    assert_eq!(run(&project, &["./program", "1000"], &uncached), "1000 terminations\n");
    assert_eq!(run_in_valgrind(&project, &["./program", "20"]), "20 terminations\n");
}

#[test]
fn a_carried_library_is_loaded() {
    let project = project("{}");
    let source = "import { open } from 'perry:native';
        console.log(open(import.meta.dirname + '/fixture.so').function('things_alive', { return: 'int32' })());";
    fs::write(project.0.path().join("carried.ts"), source).unwrap();
    project.build(&["carried.ts", "--backend", "cranelift", "--embed", "*.so"]);
    fs::remove_file(project.0.path().join("fixture.so")).unwrap();
    assert_eq!(project.run("carried"), "0\n");
}

#[test]
fn unknown_settings_stop_the_build() {
    let complaint = |perry: &str| {
        let project = Project::new(&[("package.json", &format!(r#"{{ "perry": {perry} }}"#)), ("app.ts", "")]);
        let folder = project.0.path().canonicalize().unwrap();
        project.failure(&mut project.perry(&["app.ts"])).replace(&format!("{}/", folder.display()), "")
    };
    let settings = [
        r#"{ "wrapperLifetime": { "mode": "forever" } }"#,
        r#"{ "wrapperLifetime": { "signal": "weak" } }"#,
        r#"{ "wrapperLifetime": "canary" }"#,
    ];
    expect![[r#"
        error: package.json is not valid: unknown variant `forever`, expected one of `resurrecting`, `rooted`, `canary`
         --> package.json:1:51
          |
        1 | { "perry": { "wrapperLifetime": { "mode": "forever" } } }
          |                                                   ^

        error: package.json is not valid: unknown field `signal`, expected one of `mode`, `scope`, `deathSignal`
         --> package.json:1:42
          |
        1 | { "perry": { "wrapperLifetime": { "signal": "weak" } } }
          |                                          ^

        error: package.json is not valid: invalid type: string "canary", expected an object
         --> package.json:1:40
          |
        1 | { "perry": { "wrapperLifetime": "canary" } }
          |                                        ^

    "#]]
    .assert_eq(&settings.map(complaint).concat());
}
