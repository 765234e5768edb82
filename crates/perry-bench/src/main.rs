//! Times the programs of `test-files/bench` beside other engines. `scripts/bench` builds and runs it.
//!
//! No time counts unless the output was right. The arms take turns, so that a change in the machine's load hits them all.

mod arm;
mod chart;
mod floors;
mod idioms;
mod job;
mod remote;
mod table;

use anyhow::{Context, Result, ensure};
use arm::{Arm, Measurement};
use clap::Parser;
use job::Job;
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
    /// Build here, time on this machine over ssh, and fail if the first arm is slower than its floors there
    #[arg(long, value_name = "USER@NAME", conflicts_with = "idioms")]
    host: Option<String>,
    /// Make these results the host's floors
    #[arg(long, requires = "host")]
    update_floors: bool,
    /// Where the floors of each host are
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../../test-parity/floors"), hide_default_value = true)]
    floors: PathBuf,
    /// Also write the results to this file, as JSON
    #[arg(long, value_name = "FILE", conflicts_with = "idioms")]
    json: Option<PathBuf>,
    /// Also draw them in this file, as SVG
    #[arg(long, value_name = "FILE", conflicts_with = "idioms")]
    chart: Option<PathBuf>,
    /// On the host: time the jobs that were sent
    #[arg(long, hide = true)]
    serve: bool,
}

/// One program's best run under each arm, or nothing where that failed.
#[derive(serde::Serialize, serde::Deserialize)]
struct Outcome {
    name: String,
    results: Vec<Option<Measurement>>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    if options.serve {
        return remote::serve(&options);
    }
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

    let (mut table, mut outcomes) = (Table::start(&options.arms), Vec::new());
    let mut record = |outcome: Outcome| {
        table.row(&outcome.name, &outcome.results);
        outcomes.push(outcome);
    };
    match &options.host {
        Some(host) => remote::measure(host, &programs, &options, record)?,
        None => {
            for program in &programs {
                let folder = tempfile::tempdir()?;
                record(Job::prepare(program, &options.arms, folder.path())?.measure(&options)?);
            }
        }
    }
    let is_complete = table.finish();
    let write =
        |path: &Path, text: String| fs::write(path, text).with_context(|| format!("cannot write {}", path.display()));
    if let Some(path) = &options.json {
        let (arms, Options { host, scale, runs, .. }) =
            (Vec::from_iter(options.arms.iter().map(Arm::to_string)), &options);
        let json =
            serde_json::json!({ "host": host, "scale": scale, "runs": runs, "arms": arms, "programs": outcomes });
        write(path, format!("{json:#}\n"))?;
    }
    if let Some(path) = &options.chart {
        write(path, chart::draw(&options.arms, &outcomes))?;
    }
    ensure!(is_complete, "some programs failed");
    options.host.as_ref().map_or(Ok(()), |host| floors::hold(host, &outcomes, &options))
}

fn name(program: &Path) -> String {
    program.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
