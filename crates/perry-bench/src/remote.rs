//! Timing on another machine. All that it needs goes over one ssh connection: this harness, the executables and the peers.

use crate::job::Job;
use crate::{Options, Outcome};
use anyhow::{Context, Result, ensure};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

const JOBS: &str = "jobs.json";

pub fn measure(host: &str, programs: &[PathBuf], options: &Options, mut record: impl FnMut(Outcome)) -> Result<()> {
    let ssh = |script: &str| {
        let mut command = Command::new(env::var_os("PERRY_SSH").unwrap_or("ssh".into()));
        command.args(["--", host, script]).stderr(Stdio::inherit());
        command
    };
    let kind = ssh("uname -sm").output().context("cannot run ssh")?;
    ensure!(kind.status.success(), "cannot reach {host}");
    let (kind, own) = (String::from_utf8_lossy(&kind.stdout), format!("Linux {}", env::consts::ARCH));
    ensure!(kind.trim() == own, "{host} is {}, and what is built here runs on {own}", kind.trim());

    let parcel = pack(programs, options)?;
    let mut tar = Command::new("tar").args(["-chf", "-", "."]).current_dir(&parcel).stdout(Stdio::piped()).spawn()?;
    let script = format!(
        r#"folder=$(mktemp -d) && trap 'rm -rf "$folder"' EXIT && cd "$folder" && tar -xf - && ./harness --serve --scale {} --runs {}"#,
        options.scale, options.runs
    );
    let mut session = ssh(&script).stdin(tar.stdout.take().context("no pipe")?).stdout(Stdio::piped()).spawn()?;
    for line in BufReader::new(session.stdout.take().context("no pipe")?).lines() {
        record(serde_json::from_str(&line?).context("the host printed something other than results")?);
    }
    ensure!(session.wait()?.success() & tar.wait()?.success(), "the run on {host} failed");
    Ok(())
}

/// A folder with the jobs, whose commands name only files in it.
fn pack(programs: &[PathBuf], options: &Options) -> Result<tempfile::TempDir> {
    let parcel = tempfile::tempdir()?;
    let (folder, mut jobs) = (parcel.path(), Vec::new());
    symlink(env::current_exe()?, folder.join("harness"))?;
    symlink(options.directory.canonicalize()?, folder.join("programs"))?;
    for program in programs {
        let mut job = Job::prepare(
            &folder.join("programs").join(program.file_name().unwrap_or_default()),
            &options.arms,
            folder,
        )?;
        for (arm, command) in &mut job.arms {
            for word in command.iter_mut().flatten() {
                if !Path::new(word).starts_with(folder) {
                    let peer = folder.join(&arm);
                    if !peer.exists() {
                        symlink(Path::new(word).canonicalize().with_context(|| format!("cannot find {arm}"))?, &peer)?;
                    }
                    *word = peer.into();
                }
                *word = Path::new(".").join(Path::new(word).strip_prefix(folder)?).into();
            }
        }
        jobs.push(job);
    }
    fs::write(folder.join(JOBS), serde_json::to_vec(&jobs)?)?;
    Ok(parcel)
}

/// The other end: prints each job's outcome on a line.
pub fn serve(options: &Options) -> Result<()> {
    for job in serde_json::from_slice::<Vec<Job>>(&fs::read(JOBS)?)? {
        println!("{}", serde_json::to_string(&job.measure(options)?)?);
    }
    Ok(())
}
