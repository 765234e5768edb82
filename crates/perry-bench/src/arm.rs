//! The ways of running a program, and the measuring of one run.

use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::fmt::{self, Display, Formatter};
use std::io::{self, Read};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;
use std::{env, mem};

#[derive(Clone)]
pub enum Arm {
    Perry,
    Cranelift,
    OtherPerry(PathBuf),
    Node,
    Bun,
    BunAot,
}

impl std::str::FromStr for Arm {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named = [Self::Perry, Self::Cranelift, Self::Node, Self::Bun, Self::BunAot];
        let other = || Path::new(text).is_file().then(|| Self::OtherPerry(Path::new(".").join(text)));
        named.into_iter().find(|arm| arm.to_string() == text).or_else(other).ok_or("it is neither an arm nor a file")
    }
}

impl Display for Arm {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.pad(match self {
            Self::Perry => "perry",
            Self::Cranelift => "cranelift",
            Self::OtherPerry(_) => "other perry",
            Self::Node => "node",
            Self::Bun => "bun",
            Self::BunAot => "bun-aot",
        })
    }
}

impl Arm {
    /// Builds `executable` if this arm compiles, and gives the command that runs the program.
    pub fn prepare(&self, program: &Path, executable: &Path) -> Result<Vec<OsString>> {
        let tool = |variable, default: &str| env::var_os(variable).unwrap_or_else(|| default.into());
        let (node, bun, perry) = (tool("PERRY_NODE", "node"), tool("PERRY_BUN", "bun"), env::current_exe()?);
        let (compiler, arguments): (OsString, &[&str]) = match self {
            Self::Node => return Ok(vec![node, program.into()]),
            Self::Bun => return Ok(vec![bun, program.into()]),
            Self::BunAot => (bun, &["build", "--compile", "--aot", "--outfile"]),
            Self::Perry => (perry.with_file_name("perry").into(), &["compile", "-o"]),
            Self::Cranelift => (perry.with_file_name("perry").into(), &["compile", "--backend", "cranelift", "-o"]),
            Self::OtherPerry(path) => (path.into(), &["compile", "-o"]),
        };
        let build = Command::new(&compiler).args(arguments).args([executable, program]).output();
        let build = build.with_context(|| format!("cannot run {}", compiler.display()))?;
        ensure!(build.status.success(), "the build failed:\n{}", String::from_utf8_lossy(&build.stderr));
        Ok(vec![executable.into()])
    }
}

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Measurement {
    pub milliseconds: f64,
    /// Peak resident memory.
    pub megabytes: f64,
    /// Over several runs, by what share the median time exceeds the best.
    #[serde(default)]
    pub noise: f64,
}

impl Measurement {
    /// The best time and the least memory.
    pub fn best(mut runs: Vec<Self>) -> Option<Self> {
        runs.sort_by(|left, right| left.milliseconds.total_cmp(&right.milliseconds));
        let (milliseconds, megabytes) =
            (runs.first()?.milliseconds, runs.iter().map(|it| it.megabytes).reduce(f64::min)?);
        Some(Self { milliseconds, megabytes, noise: runs[runs.len() / 2].milliseconds / milliseconds - 1.0 })
    }
}

/// Gives the standard output too.
pub fn run(command: &[OsString], scale: f64) -> Result<(Vec<u8>, Measurement)> {
    let start = Instant::now();
    let child = Command::new(&command[0]).args(&command[1..]).arg(scale.to_string()).stdout(Stdio::piped()).spawn();
    let mut child = child.with_context(|| format!("cannot run {}", command[0].display()))?;
    let mut output = Vec::new();
    child.stdout.take().context("no pipe")?.read_to_end(&mut output)?;
    // SAFETY: `rusage` is integers alone, so zero is a value of it.
    let (mut status, mut usage) = (0, unsafe { mem::zeroed::<libc::rusage>() });
    // SAFETY: both pointers are to live locals, and nothing else waits for this child.
    let waited = unsafe { libc::wait4(child.id() as libc::pid_t, &raw mut status, 0, &raw mut usage) };
    let milliseconds = start.elapsed().as_secs_f64() * 1000.0;
    ensure!(waited > 0, io::Error::last_os_error());
    ensure!(status == 0, "it ended with {}", ExitStatus::from_raw(status));
    Ok((output, Measurement { milliseconds, megabytes: usage.ru_maxrss as f64 / 1024.0, noise: 0.0 }))
}
