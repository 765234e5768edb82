//! `perry run --watch`.
//!
//! It polls, since that sees every way in which editors save, on every kind of file system.

use crate::terminal::Terminal;
use perry_driver::{Failure, Options};
use std::convert::Infallible;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

const INTERVAL: Duration = Duration::from_millis(100);
/// How long a program has to end by itself.
const GRACE: Duration = Duration::from_secs(2);

pub fn watch(mut program: Command, options: &Options, terminal: &Terminal) -> Result<Infallible, Failure> {
    // SAFETY: `prctl` may be called between `fork` and `exec`. The program must not outlive a watcher that is killed.
    unsafe { program.pre_exec(|| Ok(_ = libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM))) };
    loop {
        let files = watched(options)?;
        let stamps: Vec<_> = files.iter().map(|file| stamp(file)).collect();
        let mut child = Some(program.spawn().map_err(perry_driver::cache::unusable)?);
        let changed = loop {
            sleep(INTERVAL);
            if let Some(status) = child.as_mut().and_then(|child| child.try_wait().ok()?) {
                terminal.say(&format!("[perry] The program ended ({status}). Waiting for a change."));
                child = None;
            }
            if let Some((file, _)) = files.iter().zip(&stamps).find(|(file, before)| stamp(file) != **before) {
                break file;
            }
        };
        child.into_iter().for_each(stop);
        terminal
            .say(&format!("[perry] {} changed. Starting again.", changed.file_name().unwrap_or_default().display()));
        // A save may take several steps.
        sleep(INTERVAL / 2);
    }
}

/// The sources, and the files of settings that bear on the project's own, whether or not those exist.
fn watched(options: &Options) -> Result<Vec<PathBuf>, Failure> {
    let mut files = perry_driver::sources(options)?;
    let own = files.iter().filter(|file| !file.iter().any(|name| name == "node_modules"));
    let folders: std::collections::BTreeSet<_> = own.flat_map(|file| file.ancestors().skip(1)).collect();
    let settings = folders.iter().flat_map(|folder| ["package.json", "tsconfig.json"].map(|name| folder.join(name)));
    files.extend(settings.collect::<Vec<_>>());
    Ok(files)
}

fn stamp(file: &Path) -> Option<(SystemTime, u64, u64)> {
    let status = file.metadata().ok()?;
    Some((status.modified().ok()?, status.len(), status.ino()))
}

fn stop(mut child: Child) {
    // SAFETY: it only sends a signal, and the id is still the child's, since nothing has waited for that.
    unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGTERM) };
    let start = Instant::now();
    while start.elapsed() < GRACE && matches!(child.try_wait(), Ok(None)) {
        sleep(Duration::from_millis(5));
    }
    _ = child.kill();
    _ = child.wait();
}
