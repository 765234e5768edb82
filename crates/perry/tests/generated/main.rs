//! Generated programs must print the same when they are generic, optimised by either back end, and optimised on wrong
//! predictions; and under Node, if `PERRY_NODE` names it.
//!
//! `PERRY_SEEDS=FIRST..END` picks other seeds than the usual few.

mod program;

use libtest_mimic::{Arguments, Failed, Trial};
use std::path::Path;
use std::process::Command;

const USUAL_SEEDS: &str = "0..24";

fn main() {
    let seeds = std::env::var("PERRY_SEEDS").unwrap_or_else(|_| USUAL_SEEDS.to_owned());
    let (first, end) = seeds.split_once("..").expect("PERRY_SEEDS is FIRST..END");
    let seeds = first.parse::<u64>().expect("a seed is a number")..end.parse().expect("a seed is a number");
    let trials = seeds.map(|seed| Trial::test(format!("seed_{seed}"), move || check(seed))).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn check(seed: u64) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("program.ts");
    std::fs::write(&source, program::generate(seed))?;
    let outcome = compare(seed, &source);
    outcome.map_err(|error| format!("{error}\nthe program is {}", folder.keep().join("program.ts").display()).into())
}

fn compare(seed: u64, source: &Path) -> Result<(), String> {
    let expected = compile_and_run(source, &["--no-optimize", "--backend", "cranelift"], "0")?;
    let agree = |name: &str, output: String| match expected.lines().zip(output.lines()).find(|(a, b)| a != b) {
        Some((generic, other)) => Err(format!("{name} disagrees with generic code:\n  {other}\n  {generic}")),
        None if expected != output => Err(format!("{name} prints more or less than generic code")),
        None => Ok(()),
    };
    if let Some(node) = std::env::var_os("PERRY_NODE") {
        agree("Node", output_of(Command::new(node).arg(source))?)?;
    }
    // The optimising back end is slow, and sees the same input.
    let backend = if seed.is_multiple_of(4) { "llvm" } else { "cranelift" };
    agree("optimised code", compile_and_run(source, &["--backend", backend], "17")?)?;
    let misled = compile_and_run(source, &["--backend", "cranelift", "--mislead", &seed.to_string()], "5")?;
    agree("misled code", misled)
}

fn compile_and_run(source: &Path, flags: &[&str], zeal: &str) -> Result<String, String> {
    let executable = source.with_extension("");
    output_of(
        Command::new(env!("CARGO_BIN_EXE_perry"))
            .args(["compile", "--verify", "-o"])
            .args([&executable, source])
            .args(flags),
    )?;
    output_of(Command::new(&executable).env("PERRY_GC_ZEAL", zeal))
}

fn output_of(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    let errors: String = String::from_utf8_lossy(&output.stderr).chars().take(600).collect();
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(format!("{command:?}: {}\n{errors}", output.status)),
    }
}
