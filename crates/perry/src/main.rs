//! The `perry` command.

mod arguments;
mod defaults;
mod doctor;
mod terminal;
mod watch;

use arguments::{CacheAction, Command, CommandLine, Run};
use clap::{CommandFactory, Parser};
use perry_driver::graph::Severity;
use perry_driver::{Failure, Libraries, Options, cache};
use std::os::unix::process::CommandExt;
use std::process::{self, ExitCode};
use terminal::{Terminal, print};

/// A sixth of a large build goes to the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

static LIBRARIES: Libraries = Libraries {
    runtime: include_bytes!(env!("PERRY_RUNTIME_LIBRARY")),
    evaluator: include_bytes!(env!("PERRY_EVAL_LIBRARY")),
    runner: include_bytes!(env!("PERRY_RUNNER_LIBRARY")),
    build_folders: include_str!(concat!(env!("OUT_DIR"), "/folders")),
};

fn main() -> ExitCode {
    let command = CommandLine::parse().command;
    let terminal = Terminal::new(command.format());
    execute(command, &terminal).unwrap_or_else(|Failure(reports)| {
        reports.iter().for_each(|report| terminal.show(report));
        ExitCode::FAILURE
    })
}

fn execute(command: Command, terminal: &Terminal) -> Result<ExitCode, Failure> {
    match command {
        Command::Compile(arguments) => {
            let built = perry_driver::compile(&arguments.into_options()?, &LIBRARIES, terminal);
            terminal.end_progress();
            terminal.announce(&built?);
        }
        Command::Check(arguments) => {
            let reports = perry_driver::check(&arguments.program.into_options()?.0)?;
            reports.iter().for_each(|report| terminal.show(report));
            if reports.iter().any(|report| report.severity != Severity::Note) {
                return Ok(ExitCode::FAILURE);
            }
        }
        Command::Run(arguments) => return Err(run(arguments, terminal)),
        Command::Doctor => return Ok(doctor::examine(&LIBRARIES)),
        Command::Cache { action: None } => {
            let (root, size) = (cache::root().map_err(cache::unusable)?, cache::size().map_err(cache::unusable)?);
            print(&format!("{} holds {}\n", root.display(), terminal::size(size)));
        }
        Command::Cache { action: Some(CacheAction::Path) } => {
            print(&format!("{}\n", cache::root().map_err(cache::unusable)?.display()));
        }
        Command::Cache { action: Some(CacheAction::Clean) } => cache::clear().map_err(cache::unusable)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "perry", &mut script);
            print(&String::from_utf8_lossy(&script));
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Returns only if the program cannot be started.
fn run(Run { input_type, watch, command }: Run, terminal: &Terminal) -> Failure {
    let start = || {
        let entry = command.first().map_or_else(defaults::entry, |entry| Ok(entry.into()))?;
        let mut runner = process::Command::new(perry_driver::runner(&LIBRARIES)?);
        runner.arg(input_type.as_deref().unwrap_or_default()).arg(&entry).args(command.iter().skip(1));
        if !watch {
            return Err(cache::unusable(runner.exec()));
        }
        let input_type = input_type.as_deref().and_then(perry_driver::graph::input_type);
        watch::watch(runner, &Options { entry, input_type, ..Options::default() }, terminal)
    };
    let Err(failure) = start();
    failure
}
