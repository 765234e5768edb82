//! The wide benchmark. A family in `test-files/idioms` has an idiom on each line that starts with `idiom(`; the lines
//! before the first are shared. `driver.js` times them, and prints a name, a checksum and nanoseconds for each.

use crate::Options;
use crate::arm::{self, Arm};
use crate::table::geomean;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

const DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../test-files/idioms");
const DRIVER: &str = "driver.js";
const MARK: &str = "idiom(\"";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Heat {
    /// Each is a program of its own, timed once it has warmed up
    Hot,
    /// Each family is one program, and its idioms are timed once they have warmed up
    Warm,
    /// All are one program, and each is timed over its first turns
    Cold,
}

/// By name: for each arm that ran it, the checksum and the nanoseconds of a turn.
type Results = BTreeMap<String, Vec<Option<(String, f64)>>>;

pub fn run(heat: Heat, options: &Options) -> Result<()> {
    let driver = fs::read_to_string(Path::new(DIRECTORY).join(DRIVER))?;
    let (directory, mut results) = (tempfile::tempdir()?, Results::new());
    let source = directory.path().join("idioms.cjs");
    for (names, text) in programs(heat, &options.names)? {
        results.extend(names.iter().map(|name| (name.clone(), vec![None; options.arms.len()])));
        fs::write(&source, format!("{driver}\n{text}\ntimeAll({});\n", heat == Heat::Cold))?;
        for (index, arm) in options.arms.iter().enumerate() {
            match measure(arm, &source, options.scale) {
                Ok(lines) => {
                    for (name, checksum, time) in lines {
                        results.get_mut(&name).context("an unknown idiom was timed")?[index] = Some((checksum, time));
                    }
                }
                Err(error) => eprintln!("{} under {arm}: {error:#}", names[0]),
            }
        }
    }
    ensure!(!results.is_empty(), "no idiom has such a name");
    ensure!(print(&options.arms, results), "some idioms failed");
    Ok(())
}

/// The names and the text of each program.
fn programs(heat: Heat, wanted: &[String]) -> Result<Vec<(Vec<String>, String)>> {
    let mut programs: Vec<(Vec<String>, String)> = Vec::new();
    for entry in fs::read_dir(DIRECTORY)? {
        let path = entry?.path();
        let (family, text) = (crate::name(&path), fs::read_to_string(&path)?);
        let Some(start) = text.find(&format!("\n{MARK}")).filter(|_| !path.ends_with(DRIVER)) else { continue };
        let named = text[start..]
            .lines()
            .filter_map(|line| Some((format!("{family}: {}", line.strip_prefix(MARK)?.split('"').next()?), line)));
        let chosen: Vec<_> =
            named.filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|part| name.contains(part))).collect();
        for group in chosen.chunks(if heat == Heat::Hot { 1 } else { usize::MAX }) {
            let (names, lines): (Vec<_>, Vec<_>) = group.iter().cloned().unzip();
            let text = format!("family = {family:?};\n{{\n{}\n{}\n}}\n", &text[..start], lines.join("\n"));
            match programs.last_mut().filter(|_| heat == Heat::Cold) {
                Some(all) => (all.0.extend(names), all.1.push_str(&text)).0,
                None => programs.push((names, text)),
            }
        }
    }
    Ok(programs)
}

fn measure(arm: &Arm, source: &Path, scale: f64) -> Result<Vec<(String, String, f64)>> {
    let command = arm.prepare(source, &source.with_extension("exe"))?;
    let output = String::from_utf8(arm::run(&command, scale)?.0)?;
    let parse = |line: &str| {
        let [name, checksum, time] = line.split('\t').collect::<Vec<_>>()[..] else { return None };
        Some((name.to_owned(), checksum.to_owned(), time.parse().ok()?))
    };
    Ok(output.lines().filter_map(parse).collect())
}

/// Says whether the first arm ran every idiom, with the checksum of the second.
fn print(arms: &[Arm], results: Results) -> bool {
    let ratios = |timings: &[Option<(String, f64)>]| -> Vec<Option<f64>> {
        let ratio = |other: &Option<(String, f64)>| {
            let ((checksum, time), (first_checksum, first)) = other.as_ref().zip(timings[0].as_ref())?;
            (checksum == first_checksum).then_some(time / first)
        };
        timings[1..].iter().map(ratio).collect()
    };
    let mut rows: Vec<_> = results.into_iter().map(|(name, timings)| (ratios(&timings), name, timings)).collect();
    let worst = |ratios: &[Option<f64>]| ratios.iter().flatten().copied().reduce(f64::min).unwrap_or(0.0);
    rows.sort_by(|left, right| worst(&left.0).total_cmp(&worst(&right.0)));

    let line = |name: &str, cells: Vec<String>| {
        println!("| {name:42} |{}", cells.iter().map(|cell| format!(" {cell:>21} |")).collect::<String>());
    };
    println!("Nanoseconds a turn. A ratio above 1 means that {} is faster.\n", arms[0]);
    line("idiom", arms.iter().map(Arm::to_string).collect());
    line("---", vec!["--:".to_owned(); arms.len()]);
    for (ratios, name, timings) in &rows {
        let cell = |(index, timing): (usize, &Option<(String, f64)>)| match (timing, index.checked_sub(1)) {
            (None, _) => "failed".to_owned(),
            (Some((_, time)), None) => format!("{time:.1}"),
            (Some((_, time)), Some(other)) => {
                format!("{time:.1} {}", ratios[other].map_or("differs".to_owned(), |ratio| format!("{ratio:6.2}x")))
            }
        };
        line(name, timings.iter().enumerate().map(cell).collect());
    }
    let means = (1..arms.len()).map(|arm| geomean(&rows.iter().filter_map(|row| row.0[arm - 1]).collect::<Vec<_>>()));
    line(&format!("geomean of {}", rows.len()), [String::new()].into_iter().chain(means).collect());
    rows.iter().all(|(ratios, _, timings)| timings[0].is_some() && ratios.first().is_none_or(Option::is_some))
}
