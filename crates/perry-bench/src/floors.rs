//! The results that a host has reached, which later runs there must not fall behind.

use crate::arm::Measurement;
use crate::{Options, Outcome};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::{fs, io};

/// However steady the runs of one sitting are, sittings differ by this share.
const LEAST_NOISE: f64 = 0.05;
/// The heap grows in steps.
const MEMORY_SHARE: f64 = 0.1;
const MEMORY_MEGABYTES: f64 = 1.0;

/// Compares the first arm with the host's floors, or replaces them.
pub fn hold(host: &str, outcomes: &[Outcome], options: &Options) -> Result<()> {
    let path = options.floors.join(format!("{}.json", host.rsplit(['@', '/']).next().unwrap_or(host)));
    let mut floors: BTreeMap<String, Measurement> = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => BTreeMap::new(),
        bytes => serde_json::from_slice(&bytes?).with_context(|| format!("{} is not valid", path.display()))?,
    };
    let key =
        |name: &str| if options.scale == 1.0 { name.to_owned() } else { format!("{name} at scale {}", options.scale) };
    let results = outcomes.iter().filter_map(|outcome| Some((key(&outcome.name), outcome.results[0]?)));
    if options.update_floors {
        floors.extend(results);
        fs::create_dir_all(&options.floors)?;
        return Ok(fs::write(&path, serde_json::to_string_pretty(&floors)? + "\n")?);
    }
    let complaint = |(name, result): (String, Measurement)| match floors.get(&name) {
        Some(floor) => regression(floor, &result).map(|how| format!("{name} {how}")),
        None => Some(format!("{name} has no floor yet; `--update-floors` records one")),
    };
    let complaints: Vec<_> = results.filter_map(complaint).collect();
    ensure!(complaints.is_empty(), "against {}:\n{}", path.display(), complaints.join("\n"));
    Ok(())
}

fn regression(floor: &Measurement, result: &Measurement) -> Option<String> {
    if result.milliseconds > floor.milliseconds * (1.0 + LEAST_NOISE.max(floor.noise).max(result.noise)) {
        return Some(format!("took {:.1} ms, and its floor is {:.1}", result.milliseconds, floor.milliseconds));
    }
    let is_larger = result.megabytes > floor.megabytes * (1.0 + MEMORY_SHARE) + MEMORY_MEGABYTES;
    is_larger.then(|| format!("peaked at {:.0} MB, and its floor is {:.0}", result.megabytes, floor.megabytes))
}

#[test]
fn only_a_change_beyond_the_noise_is_a_regression() {
    let at = |milliseconds, megabytes, noise| Measurement { milliseconds, megabytes, noise };
    let floor = at(100.0, 20.0, 0.01);
    assert_eq!(regression(&floor, &at(104.0, 22.0, 0.0)), None);
    assert_eq!(regression(&floor, &at(110.0, 20.0, 0.2)), None);
    assert_eq!(regression(&floor, &at(110.0, 20.0, 0.02)).unwrap(), "took 110.0 ms, and its floor is 100.0");
    assert_eq!(regression(&floor, &at(90.0, 24.0, 0.0)).unwrap(), "peaked at 24 MB, and its floor is 20");
}
