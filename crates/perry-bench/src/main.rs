//! Times the programs of `test-files/bench` beside other engines. `scripts/bench` builds and runs it.
//!
//! No time counts unless the output was right. The arms take turns, so that a change in the machine's load hits them all.

mod arm;
mod idioms;
mod table;

use anyhow::{Context, Result, ensure};
use arm::{Arm, Measurement};
use clap::Parser;
use std::fs;
use std::path::{Path, PathBuf};
use table::Table;

/// Time programs under Perry and its peers
#[derive(Parser)]
#[command(name = "scripts/bench")]
struct Options {
    /// Run only the programs whose names contain one of these
    names: Vec<String>,
    /// What to compare: perry, cranelift, node, bun, bun-aot, or the path of another perry. Ratios are to the first
    #[arg(long, value_delimiter = ',', default_value = "perry,node,bun,bun-aot")]
    arms: Vec<Arm>,
    /// Each program's argument, which multiplies its work
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// How many timed runs to take the best of
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Time the small idioms of `test-files/idioms` instead, and list the slowest first
    #[arg(long, value_name = "HEAT")]
    idioms: Option<idioms::Heat>,
    /// Where the programs are
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../../test-files/bench"), hide_default_value = true)]
    directory: PathBuf,
}

fn main() -> Result<()> {
    let options = Options::parse();
    if let Some(heat) = options.idioms {
        return idioms::run(heat, &options);
    }
    let listing =
        fs::read_dir(&options.directory).with_context(|| format!("cannot read {}", options.directory.display()))?;
    let mut programs = listing.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    programs.retain(|path| {
        path.extension().is_some_and(|extension| extension == "ts")
            && (options.names.is_empty() || options.names.iter().any(|part| name(path).contains(part.as_str())))
    });
    programs.sort();
    ensure!(!programs.is_empty(), "no program in {} has such a name", options.directory.display());

    let mut table = Table::start(&options.arms);
    for program in &programs {
        table.row(&name(program), measure(program, &options)?);
    }
    ensure!(table.finish(), "some programs failed");
    Ok(())
}

fn name(program: &Path) -> String {
    program.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Each arm's best time and memory, or nothing if it failed.
fn measure(program: &Path, options: &Options) -> Result<Vec<Option<Measurement>>> {
    let recorded = program.with_extension("out");
    let recorded = fs::read(&recorded).with_context(|| format!("cannot read {}", recorded.display()))?;
    let directory = tempfile::tempdir()?;
    let report = |arm: &Arm, error: anyhow::Error| eprintln!("{} under {arm}: {error:#}", name(program));
    let prepare = |(index, arm): (usize, &Arm)| {
        let checked = arm.prepare(program, &directory.path().join(format!("arm{index}"))).and_then(|command| {
            ensure!(arm::run(&command, 1.0)?.0 == recorded, "the output is not the recorded one");
            Ok((command, Measurement::WORST))
        });
        checked.map_err(|error| report(arm, error)).ok()
    };
    let mut states: Vec<_> = options.arms.iter().enumerate().map(prepare).collect();

    // Only scale 1 is recorded. At any other, the arms must agree with the last of them, which is usually a peer.
    let expected = match states.iter().flatten().last() {
        Some((command, _)) if options.scale != 1.0 => arm::run(command, options.scale)?.0,
        _ => recorded,
    };
    for _ in 0..options.runs {
        for (arm, state) in options.arms.iter().zip(&mut states) {
            let Some((command, best)) = state else { continue };
            let outcome = arm::run(command, options.scale).and_then(|(output, measurement)| {
                ensure!(output == expected, "the output differs at scale {}", options.scale);
                *best = best.min(measurement);
                Ok(())
            });
            if let Err(error) = outcome {
                report(arm, error);
                *state = None;
            }
        }
    }
    Ok(states.into_iter().map(|state| state.map(|(_, best)| best)).collect())
}
