//! What is in an executable, and what is not.

#[expect(dead_code, reason = "other tests use the rest")]
mod project;

use project::{Project, succeeded};
use std::fs;
use std::path::Path;
use std::process::Command;

fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

fn tool(project: &Project, name: &str, arguments: &[&str]) -> String {
    succeeded(Command::new(name).args(arguments).current_dir(&project.0).output().unwrap())
}

#[test]
fn builds_in_different_folders_are_identical_and_name_no_folder_of_this_machine() {
    let sources = [
        ("package.json", "{}"),
        ("src/app.ts", "import 'dep'; for (let i = 0; i < 3; i++) eval(`${i}`);"),
        ("node_modules/dep/index.js", ""),
    ];
    let [first, second] = [(); 2].map(|()| {
        let project = Project::new(&sources);
        project.build(&["src/app.ts", "--debug-symbols"]);
        fs::read(project.0.path().join("app")).unwrap()
    });
    assert!(first == second);
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    for folder in [Path::new(".cargo/registry").to_owned(), checkout.join("target"), checkout.join("crates")] {
        assert!(!contains(&first, folder.to_str().unwrap()), "{}", folder.display());
    }
}

#[test]
fn a_static_executable_needs_no_library_even_to_run_code_from_strings() {
    // A long text is compiled on the evaluator's own threads.
    const MAIN: &str = "console.log(new Function('a', 'return a * 2')(21), eval('1 + '.repeat(2000) + '1'));
        for (let i = 0; i < 999; i++) console.log((i / 7) ** 1.7);";
    let project = Project::new(&[("app.js", MAIN)]);
    project.build(&["app.js", "--static"]);
    project.build(&["app.js", "-o", "dynamic"]);
    assert!(project.run("app").starts_with("42 2001\n") && project.run("app") == project.run("dynamic"));
    assert!(!tool(&project, "readelf", &["--program-headers", "app"]).contains("INTERP"));
}

#[test]
fn a_large_source_is_compressed_and_still_exact() {
    let padding = format!("/* {} */", "padding é ".repeat(30_000));
    let functions = [
        "function short() { return 1; }".to_owned(),
        format!("function long() {{ {padding} }}"),
        "class Last {}".to_owned(),
    ];
    let project =
        Project::new(&[("app.js", &format!("{}\nconsole.log([short, long, Last].join('|'));", functions.join("\n")))]);
    project.build(&["app.js"]);
    assert!(project.run("app") == functions.join("|") + "\n");
    assert!(!contains(&fs::read(project.0.path().join("app")).unwrap(), "padding é padding é padding"));
}

#[test]
fn no_source_leaves_the_text_out_and_stack_traces_in() {
    const MAIN: &str = "function named() { /* a secret */\n  return new Error().stack; }
        console.log(`${named}, ${class {}}`, named().split('\\n')[1].trim());";
    let project = Project::new(&[("app.js", MAIN)]);
    project.build(&["app.js", "--no-source"]);
    assert_eq!(
        project.run("app"),
        "function () { [native code] }, class { [native code] } at named (/__perry__/app.js:2:10)\n"
    );
    assert!(!contains(&fs::read(project.0.path().join("app")).unwrap(), "a secret"));
}

#[test]
fn a_debugger_stops_at_a_line_of_typescript() {
    const LIBRARY: &str = "export function collatz(n: number, steps: number): number {
        if (n === 1) return steps;
        if (n % 2 === 0) return collatz(n / 2, steps + 1);
        const next = n * 3 + 1;
        return collatz(next, steps + 1);
    }";
    const MAIN: &str =
        "import { collatz } from './lib.ts';\nfor (let n = 1; n < 99; n++)\n  console.log(collatz(n, 0));";
    let project = Project::new(&[("package.json", "{}"), ("src/app.ts", MAIN), ("src/lib.ts", LIBRARY)]);
    for backend in ["llvm", "cranelift"] {
        project.build(&["src/app.ts", "--debug-symbols", "--backend", backend]);
        let session =
            tool(&project, "gdb", &["-nx", "-batch", "-ex", "break lib.ts:4", "-ex", "run", "-ex", "bt", "app"]);
        assert!(session.contains(" () at src/lib.ts:4\n4\t        const next = n * 3 + 1;"), "{session}");
    }
}

#[test]
fn a_target_is_refused_if_it_is_unknown_or_has_no_kit() {
    let project = Project::new(&[("app.js", "")]);
    let foreign = if cfg!(target_arch = "x86_64") { "arm64-linux" } else { "x86_64-linux" };
    for (target, cause) in
        [("z80-cpm", "is not a target"), ("aarch64-apple-darwin", "is not a target"), (foreign, "no kit")]
    {
        assert!(project.failure(&mut project.perry(&["app.js", "--target", target])).contains(cause));
    }
}

#[test]
fn an_interrupted_build_leaves_the_old_executable_and_no_other_file() {
    // This stands for a linker that succeeds just after the compiler was told to stop.
    const LINKER: &str = "#!/bin/sh\nkill -TERM $PPID; echo new > executable";
    let project = Project::new(&[("app.js", ""), ("app", "old"), ("bin/script", LINKER)]);
    tool(&project, "install", &["bin/script", "bin/cc"]);
    let (before, mut perry) = (project.files(), project.perry(&["app.js"]));
    let status = perry.env("PATH", project.0.path().join("bin")).env("TMPDIR", project.0.path()).status().unwrap();
    assert_eq!(std::os::unix::process::ExitStatusExt::signal(&status), Some(15));
    assert!(project.files() == before);
}

#[test]
fn an_export_that_nothing_reaches_is_dropped() {
    const LIBRARY: &str = "function helper() { return 'only for the unused'; }
        export function unused() { return helper() + unused(); }
        const inner = () => 'kept';
        export const used = () => inner();";
    const EVALUATED: &str = "function hidden() { return 'by name'; }\nconsole.log(eval('hid' + 'den')());";
    let main = "import { used } from './lib.mjs'; import './evaluated.cjs'; console.log(used());";
    let project = Project::new(&[("app.mjs", main), ("lib.mjs", LIBRARY), ("evaluated.cjs", EVALUATED)]);
    project.build(&["app.mjs", "--no-source", "--verify"]);
    assert_eq!(project.run("app"), "by name\nkept\n");
    assert!(!contains(&fs::read(project.0.path().join("app")).unwrap(), "only for the unused"));
}
