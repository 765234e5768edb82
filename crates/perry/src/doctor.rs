//! `perry doctor`: tries each thing that depends on the machine.

use crate::terminal::{print, size};
use perry_driver::{Failure, Libraries, Options, cache};
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

/// It has a loop, so that LLVM has work too.
const PROGRAM: &str = "let sum = 0; for (let i = 0; i < 1000; i++) sum += i; console.log(sum);";
const OUTPUT: &[u8] = b"499500\n";

pub fn examine(libraries: &Libraries) -> ExitCode {
    let (version, targets) = (env!("CARGO_PKG_VERSION"), perry_driver::installed_targets().join(", "));
    print(&format!("Perry {version}\nTargets: {targets}\nLinker: {}\n", perry_driver::linker_name()));
    if let (Ok(root), Ok(bytes)) = (cache::root(), cache::size()) {
        print(&format!("Cache: {} ({})\n", root.display(), size(bytes)));
    }
    let build = |is_static| {
        move |entry: &Path| {
            let output = Some(entry.with_extension(""));
            let options = Options { entry: entry.into(), output, is_static, specialize: true, ..Options::default() };
            let built = perry_driver::compile(&options, libraries, &())?;
            run(Command::new(built.path), "if this processor is older than 2013, compile with `--cpu x86-64-v2`")
        }
    };
    let in_memory = |entry: &Path| {
        let mut runner = Command::new(perry_driver::runner(libraries)?);
        runner.arg("").arg(entry);
        run(runner, "`perry cache clean` has the runner linked again")
    };
    let results = [
        attempt("perry compile", build(false)),
        attempt("perry compile --static", build(true)),
        attempt("perry run", in_memory),
    ];
    if results.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

fn attempt(name: &str, test: impl Fn(&Path) -> Result<(), Failure>) -> bool {
    let folder = tempfile::tempdir().and_then(|it| fs::write(it.path().join("sum.js"), PROGRAM).map(|()| it));
    let help = "set TMPDIR to a folder that you can write to";
    let folder = folder.map_err(|error| Failure::environment(format!("cannot make a temporary file: {error}"), help));
    let result = folder.and_then(|folder| test(&folder.path().join("sum.js")));
    print(&format!("{} {name}\n", if result.is_ok() { "ok    " } else { "FAILED" }));
    for report in result.as_ref().err().into_iter().flat_map(|failure| &failure.0) {
        report.render(false).lines().for_each(|line| print(&format!("       {line}\n")));
    }
    result.is_ok()
}

fn run(mut command: Command, help: &str) -> Result<(), Failure> {
    match command.output() {
        Ok(output) if output.stdout == OUTPUT => Ok(()),
        Ok(output) => {
            let errors = String::from_utf8_lossy(&output.stderr);
            Err(Failure::environment(format!("a test program ended with {}\n{errors}", output.status).trim_end(), help))
        }
        Err(error) => {
            let help = "its folder must allow programs to run; TMPDIR and XDG_CACHE_HOME choose others";
            Err(Failure::environment(format!("cannot run {}: {error}", command.get_program().display()), help))
        }
    }
}
