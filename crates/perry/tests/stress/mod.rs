//! Running an executable with the collector under stress, and making sure that it was.

use std::process::{Command, Output};

/// What a run's report counts. The first is true of any program that allocates.
pub const EVERYTHING: &[&str] = &["moved", "compacted", "incremental", "pretenured_bytes"];

/// A collection at every `period`th allocation, from-space protection, verification, and a report.
pub fn apply(command: &mut Command, period: u32) -> &mut Command {
    let switches = ["PERRY_GC_PROTECT_FROMSPACE", "PERRY_GC_VERIFY_EVACUATION", "PERRY_GC_DIAG"];
    command.env("PERRY_GC_ZEAL", period.to_string()).envs(switches.map(|name| (name, "1")))
}

pub fn check_report(output: &Output, required: &[&str]) -> Result<(), String> {
    let report = String::from_utf8_lossy(&output.stderr);
    let count = |name: &str| {
        report.split_whitespace().find_map(|word| word.strip_prefix(name)?.strip_prefix('=')?.parse::<u64>().ok())
    };
    match required.iter().find(|name| count(name).unwrap_or(0) == 0) {
        Some(name) => Err(format!("under zeal, `{name}` is zero\n{report}")),
        None => Ok(()),
    }
}
