//! Generated programs must print the same when they are generic, optimised by either back end, and optimised on wrong
//! predictions; and under Node, if `PERRY_NODE` names it. Those that exercise the heap must do so under stress.
//!
//! `PERRY_SEEDS=FIRST..END` picks other seeds than the usual few, and `PERRY_HEAP_BATCHES` other batches.

mod dice;
mod heap;
mod program;
#[path = "../stress/mod.rs"]
mod stress;

use libtest_mimic::{Arguments, Trial};
use std::ops::Range;
use std::path::Path;
use std::process::{Command, Output};

const GENERIC: &[&str] = &["--no-optimize", "--backend", "cranelift"];

type Check = fn(u64, &Path) -> Result<(), String>;

fn main() {
    let seeds = range("PERRY_SEEDS", 0..24).map(|seed| trial("seed", seed, program::generate, check_optimizer));
    let batches = range("PERRY_HEAP_BATCHES", 0..2).map(|batch| trial("heap", batch, heap::generate, check_collector));
    libtest_mimic::run(&Arguments::from_args(), seeds.chain(batches).collect()).exit();
}

fn range(variable: &str, usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var(variable) else { return usual };
    let ends = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    ends.unwrap_or_else(|| panic!("{variable} is FIRST..END"))
}

fn trial(kind: &str, seed: u64, generate: fn(u64) -> String, check: Check) -> Trial {
    Trial::test(format!("{kind}_{seed}"), move || {
        let folder = tempfile::tempdir()?;
        let source = folder.path().join("program.ts");
        std::fs::write(&source, generate(seed))?;
        let outcome = check(seed, &source);
        outcome
            .map_err(|error| format!("{error}\nthe program is {}", folder.keep().join("program.ts").display()).into())
    })
}

fn check_optimizer(seed: u64, source: &Path) -> Result<(), String> {
    let expected = output_of(&mut compile(source, GENERIC)?)?;
    if let Some(node) = std::env::var_os("PERRY_NODE") {
        agree("Node", Command::new(node).arg(source), &expected)?;
    }
    // The optimising back end is slow, and sees the same input.
    let backend = if seed.is_multiple_of(4) { "llvm" } else { "cranelift" };
    agree("optimised code", compile(source, &["--backend", backend])?.env("PERRY_GC_ZEAL", "17"), &expected)?;
    let mut misled = compile(source, &["--backend", "cranelift", "--mislead", &seed.to_string()])?;
    agree("misled code", misled.env("PERRY_GC_ZEAL", "5"), &expected).map(drop)
}

fn check_collector(batch: u64, source: &Path) -> Result<(), String> {
    let expected = output_of(&mut match std::env::var_os("PERRY_NODE") {
        Some(node) => {
            let mut node = Command::new(node);
            node.arg(source);
            node
        }
        None => compile(source, GENERIC)?,
    })?;
    for backend in ["llvm", "cranelift"] {
        let mut executable = compile(source, &["--backend", backend])?;
        let period = [7, 11, 13][batch as usize % 3];
        stress::check_report(&agree(backend, stress::apply(&mut executable, period), &expected)?, stress::EVERYTHING)?;
    }
    Ok(())
}

fn agree(name: &str, command: &mut Command, expected: &Output) -> Result<Output, String> {
    let output = output_of(command)?;
    let [wanted, got] = [expected, &output].map(|output| String::from_utf8_lossy(&output.stdout).into_owned());
    match wanted.lines().zip(got.lines()).find(|(a, b)| a != b) {
        Some((wanted, got)) => Err(format!("{name} disagrees:\n  {got}\n  {wanted}")),
        None if wanted != got => Err(format!("{name} prints more or less than it should")),
        None => Ok(output),
    }
}

/// The command that runs the executable.
fn compile(source: &Path, flags: &[&str]) -> Result<Command, String> {
    let (executable, mut perry) = (source.with_extension(""), Command::new(env!("CARGO_BIN_EXE_perry")));
    output_of(perry.args(["compile", "--verify", "-o"]).args([&executable, source]).args(flags))?;
    Ok(Command::new(executable))
}

fn output_of(command: &mut Command) -> Result<Output, String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    let errors: String = String::from_utf8_lossy(&output.stderr).chars().take(600).collect();
    match output.status.success() {
        true => Ok(output),
        false => Err(format!("{command:?}: {}\n{errors}", output.status)),
    }
}
