//! One program, ready to be timed under each arm.

use crate::arm::{self, Arm, Measurement};
use crate::{Options, Outcome, name};
use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::fs;
use std::path::Path;

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Job {
    name: String,
    recorded: Vec<u8>,
    /// Each arm's name, and its command unless the build failed.
    pub arms: Vec<(String, Option<Vec<OsString>>)>,
}

impl Job {
    /// Executables go in `folder`.
    pub fn prepare(program: &Path, arms: &[Arm], folder: &Path) -> Result<Self> {
        let (name, recorded) = (name(program), program.with_extension("out"));
        let recorded = fs::read(&recorded).with_context(|| format!("cannot read {}", recorded.display()))?;
        let prepare = |(index, arm): (usize, &Arm)| {
            let command = arm.prepare(program, &folder.join(format!("{name}.{index}")));
            (arm.to_string(), command.map_err(|error| eprintln!("{name} under {arm}: {error:#}")).ok())
        };
        let arms = arms.iter().enumerate().map(prepare).collect();
        Ok(Self { name, recorded, arms })
    }

    pub fn measure(self, options: &Options) -> Result<Outcome> {
        let run = |arm: &str, command: &[OsString], scale: f64, expected: &[u8]| {
            let checked = arm::run(command, scale).and_then(|(output, measurement)| {
                ensure!(output == expected, "the output is wrong at scale {scale}");
                Ok(measurement)
            });
            checked.map_err(|error| eprintln!("{} under {arm}: {error:#}", self.name)).ok()
        };
        let mut states = Vec::new();
        for (arm, command) in &self.arms {
            let checked = command.as_ref().filter(|command| run(arm, command, 1.0, &self.recorded).is_some());
            states.push(checked.map(|command| (arm, command, Vec::new())));
        }
        // Only scale 1 is recorded. At any other, the arms must agree with the last of them, which is usually a peer.
        let expected = match states.iter().flatten().last() {
            Some((_, command, _)) if options.scale != 1.0 => arm::run(command, options.scale)?.0,
            _ => self.recorded.clone(),
        };
        for _ in 0..options.runs {
            for state in &mut states {
                let Some((arm, command, runs)) = state else { continue };
                match run(arm, command, options.scale, &expected) {
                    Some(measurement) => runs.push(measurement),
                    None => *state = None,
                }
            }
        }
        let results = states.into_iter().map(|state| Measurement::best(state?.2)).collect();
        Ok(Outcome { name: self.name, results })
    }
}
