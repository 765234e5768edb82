//! Compiles every program under `test-files/` on both back ends, and compares what it does with what Node did.
//!
//! A case is `NAME.ts` with `NAME.out` beside it, and `NAME.exit` if its exit code is not 0; in a folder of its own, NAME
//! is `main`. Those in `test-parity/known-gaps.txt` must fail. If `PERRY_NODE` names Node, it checks the recordings.
//! `PERRY_COMPILER`, `PERRY_FLAGS` and `PERRY_EMULATOR` test a release, or other kinds of executable.

mod stress;

use libtest_mimic::{Arguments, Failed, Trial};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};
use std::sync::{Arc, Once};

/// The seconds that a compiler or a program gets before it is taken to have hung.
const TIME_LIMIT: &str = "300";

type Check = Box<dyn FnOnce(&Case) -> Result<(), Failed> + Send>;

struct Case {
    /// Its path under `test-files/`, without `.ts` or `/main.ts`.
    name: String,
    source: PathBuf,
}

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut cases = Vec::new();
    find_cases(&root.join("test-files"), "", &mut cases);
    cases.sort_by(|left, right| left.name.cmp(&right.name));
    let gaps = names(&root.join("test-parity/known-gaps.txt"), &cases);
    let beyond_node = names(&root.join("test-parity/not-for-node.txt"), &cases);
    let run_only = names(&root.join("test-parity/run-only.txt"), &cases);
    let node = std::env::var_os("PERRY_NODE");

    let mut trials = Vec::new();
    for case in cases.into_iter().map(Arc::new) {
        let mut add = |how: &str, check: Check| {
            let case = Arc::clone(&case);
            trials.push(Trial::test(format!("{}::{how}", case.name), move || check(&case)));
        };
        let is_run_only = run_only.contains(&case.name);
        if gaps.contains(&case.name) {
            // The quickest way is enough to show that a gap is still there.
            let attempt = move |case: &Case| {
                if is_run_only { case.check_run() } else { case.check(&["--backend", "cranelift", "--no-optimize"]) }
            };
            let closed = "this passes now: take it out of test-parity/known-gaps.txt";
            add("known_gap", Box::new(move |case| if attempt(case).is_ok() { Err(closed.into()) } else { Ok(()) }));
        } else if is_run_only {
            add("run", Box::new(Case::check_run));
        } else {
            for backend in ["llvm", "cranelift"] {
                add(backend, Box::new(move |case| case.check(&["--backend", backend, "--verify"])));
            }
        }
        if let Some(node) = node.clone().filter(|_| !beyond_node.contains(&case.name)) {
            add("node", Box::new(move |case| case.compare(&run(case.command(&node).arg(&case.source))?)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn find_cases(directory: &Path, prefix: &str, cases: &mut Vec<Case>) {
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        let stem = path.file_stem().unwrap().to_string_lossy();
        if path.is_dir() && stem != "node_modules" {
            find_cases(&path, &format!("{prefix}{stem}/"), cases);
        } else if path.extension().is_some_and(|extension| extension == "out") {
            let sources = ["ts", "tsx", "js", "mjs", "cjs"].map(|extension| path.with_extension(extension));
            let source = sources.into_iter().find(|source| source.exists());
            let source = source.unwrap_or_else(|| panic!("{} has no program beside it", path.display()));
            cases.push(Case { name: format!("{prefix}{stem}").trim_end_matches("/main").to_owned(), source });
        }
    }
}

/// The cases that a list names, one a line. A comment starts with `#`.
fn names(list: &Path, cases: &[Case]) -> Vec<String> {
    let text = fs::read_to_string(list).unwrap();
    let names = text.lines().filter_map(|line| line.split('#').next()).map(str::trim).filter(|name| !name.is_empty());
    let exists = |name: &&str| assert!(cases.iter().any(|case| case.name == *name), "{}: no {name}", list.display());
    names.inspect(exists).map(str::to_owned).collect()
}

fn run(command: &mut Command) -> Result<Output, Failed> {
    command.output().map_err(|error| format!("cannot run {command:?}: {error}").into())
}

impl Case {
    fn directory(&self) -> &Path {
        self.source.parent().unwrap()
    }

    /// A command to run in the case's folder, once any packages that it needs are there.
    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        static INSTALL: Once = Once::new();
        if self.name.starts_with("packages/") {
            INSTALL.call_once(|| {
                if !self.directory().join("node_modules/.package-lock.json").exists() {
                    let mut npm = Command::new("npm");
                    let output = run(npm.args(["ci", "--ignore-scripts"]).current_dir(self.directory())).unwrap();
                    assert!(output.status.success(), "npm ci failed:\n{}", String::from_utf8_lossy(&output.stderr));
                }
            });
        }
        let mut command = Command::new("timeout");
        command.arg(TIME_LIMIT).arg(program).current_dir(self.directory());
        command
    }

    fn check_run(&self) -> Result<(), Failed> {
        self.compare(&run(self.command(env!("CARGO_BIN_EXE_perry")).arg("run").arg(&self.source))?)
    }

    fn check(&self, flags: &[&str]) -> Result<(), Failed> {
        let directory = tempfile::tempdir()?;
        let executable = directory.path().join("case");
        let mut perry = self.command(std::env::var("PERRY_COMPILER").as_deref().unwrap_or(env!("CARGO_BIN_EXE_perry")));
        let more_flags = std::env::var("PERRY_FLAGS").unwrap_or_default();
        let flags: Vec<_> = flags.iter().copied().chain(more_flags.split_whitespace()).collect();
        let build = run(perry.arg("compile").arg(&self.source).arg("-o").arg(&executable).args(flags))?;
        if !build.status.success() {
            return Err(format!("the build ended with {}\n{}", build.status, excerpt(&build.stderr)).into());
        }
        let words = std::env::var_os("PERRY_EMULATOR").into_iter().chain([executable.into()]).collect::<Vec<_>>();
        let start = || {
            let mut command = self.command(&words[0]);
            command.args(&words[1..]);
            command
        };
        self.compare(&run(&mut start())?)?;
        if ["/gc_", "/types_", "/node_ffi", "/node_worker"].iter().any(|family| self.name.contains(family)) {
            let output = run(stress::apply(&mut start(), 1))?;
            self.compare(&output).map_err(|failed| format!("under zeal, {}", failed.message().unwrap_or_default()))?;
            stress::check_report(
                &output,
                if self.name.contains("/gc_") { stress::EVERYTHING } else { &stress::EVERYTHING[..1] },
            )?;
        }
        Ok(())
    }

    fn compare(&self, output: &Output) -> Result<(), Failed> {
        let expected = fs::read(self.source.with_extension("out"))?;
        let code = fs::read_to_string(self.source.with_extension("exit")).map_or(Ok(0), |text| text.trim().parse())?;
        if output.stdout == expected && output.status.code() == Some(code) {
            return Ok(());
        }
        let mut message = format!("it ended with {}, where {code} is recorded\n", output.status);
        let (expected, actual) = (String::from_utf8_lossy(&expected), String::from_utf8_lossy(&output.stdout));
        let (expected, actual): (Vec<_>, Vec<_>) = (expected.split('\n').collect(), actual.split('\n').collect());
        if let Some(index) = (0..expected.len().max(actual.len())).find(|&at| expected.get(at) != actual.get(at)) {
            let [expected, actual] = [&expected, &actual].map(|lines| *lines.get(index).unwrap_or(&"(the end)"));
            message += &format!("line {}\n  recorded: {expected}\n  printed:  {actual}\n", index + 1);
        }
        Err((message + &excerpt(&output.stderr)).into())
    }
}

fn excerpt(errors: &[u8]) -> String {
    String::from_utf8_lossy(errors).lines().take(20).collect::<Vec<_>>().join("\n")
}
