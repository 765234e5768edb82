//! Runs test262, and compares what fails with the list in `test-parity/`. A new failure and an unexpected pass both
//! fail the run.

mod case;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use rayon::prelude::*;

use case::Case;

const FOLDERS: [&str; 3] = ["annexB", "built-ins", "language"];
const KNOWN_FAILURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../test-parity/test262-failures.txt");
/// Besides the proposals in `features.txt`.
const LEFT_OUT: [&str; 3] = ["Temporal", "tail-call-optimization", "cross-realm"];

#[derive(Parser)]
struct Options {
    /// The folder that has `test`, `harness` and `features.txt`
    checkout: PathBuf,
    /// Run only the tests whose path under `test` starts with one of these
    filters: Vec<String>,
    /// Go through optimised executables, not `perry run`
    #[arg(long)]
    compile: bool,
    /// Run only this many tests, chosen by the seed
    #[arg(long, value_name = "COUNT")]
    sample: Option<usize>,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Skip the strict run of a test that also runs as sloppy code
    #[arg(long)]
    one_mode: bool,
    /// Run each test again with a moving collection at every allocation
    #[arg(long)]
    zeal: bool,
    /// Record the results of the tests that ran in the list of known failures
    #[arg(long)]
    update: bool,
    /// Say why known failures fail too
    #[arg(long)]
    verbose: bool,
    /// The compiler [default: the one beside this program]
    #[arg(long, value_name = "PATH")]
    perry: Option<PathBuf>,
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let perry = options.perry.clone().unwrap_or(std::env::current_exe()?.with_file_name("perry"));
    let runner = case::Runner {
        perry,
        checkout: &options.checkout,
        compile: options.compile,
        one_mode: options.one_mode,
        zeal: options.zeal,
    };
    let cases = select(&options)?;
    let list = fs::read_to_string(KNOWN_FAILURES).context("cannot read the list of known failures")?;
    let mut known: BTreeSet<_> = list.lines().collect();
    let run = |case: &Case| {
        let failure = runner.run(case).err();
        match (&failure, known.contains(&*case.name)) {
            (Some(reason), is_known) if !is_known || options.verbose => println!("FAIL {}: {reason:#}", case.name),
            (None, true) => println!("PASS {}: it is listed as a known failure", case.name),
            _ => {}
        }
        failure.is_none()
    };
    let passed: Vec<_> = cases.par_iter().with_max_len(1).map(run).collect();

    let (mut counts, mut surprises) = (BTreeMap::<_, (usize, usize)>::new(), 0);
    for (case, passed) in cases.iter().zip(passed) {
        surprises += usize::from(if passed { known.remove(&*case.name) } else { known.insert(&case.name) });
        for folder in [case.name.split('/').next().unwrap_or_default(), "total"] {
            let (passes, total) = counts.entry(folder).or_default();
            (*passes, *total) = (*passes + usize::from(passed), *total + 1);
        }
    }
    for (folder, (passes, total)) in counts {
        println!("{folder:10} {passes:6} of {total:6}  {:6.2}%", 100.0 * passes as f64 / total as f64);
    }
    if options.update {
        fs::write(KNOWN_FAILURES, known.iter().map(|name| format!("{name}\n")).collect::<String>())?;
    }
    Ok(if surprises == 0 || options.update { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn select(options: &Options) -> Result<Vec<Case>> {
    let features = options.checkout.join("features.txt");
    let features = fs::read_to_string(&features).with_context(|| format!("cannot read {}", features.display()))?;
    let proposals = features.lines().take_while(|line| !line.starts_with("## Standard"));
    let left_out: Vec<_> = proposals.filter_map(|line| line.split('#').next()).map(str::trim).chain(LEFT_OUT).collect();
    let (root, mut names) = (options.checkout.join("test"), Vec::new());
    FOLDERS.iter().try_for_each(|folder| find_tests(&root, folder, &mut names))?;
    names.retain(|name| options.filters.is_empty() || options.filters.iter().any(|filter| name.starts_with(filter)));
    names.sort_by_cached_key(|name| rustc_hash::FxBuildHasher.hash_one((options.seed, name)));
    let in_scope = |case: &Case| !case.needs_another_host() && !case.list("features").any(|it| left_out.contains(&it));
    let cases =
        names.into_iter().map(|name| Case::read(&root, name)).filter(|case| case.as_ref().map_or(true, in_scope));
    let mut cases = cases.take(options.sample.unwrap_or(usize::MAX)).collect::<Result<Vec<_>>>()?;
    ensure!(!cases.is_empty(), "no test matches");
    cases.sort_by(|left, right| left.name.cmp(&right.name));
    Ok(cases)
}

fn find_tests(root: &Path, folder: &str, names: &mut Vec<String>) -> Result<()> {
    for entry in fs::read_dir(root.join(folder)).with_context(|| format!("cannot read test/{folder}"))? {
        let entry = entry?;
        let name = format!("{folder}/{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            find_tests(root, &name, names)?;
        } else if name.ends_with(".js") && !name.contains("_FIXTURE") {
            names.push(name);
        }
    }
    Ok(())
}
