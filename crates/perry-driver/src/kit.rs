//! What it takes to make an executable for one target: the runtime, the C library and a linker.
//!
//! A release has `lib/perry/` beside the folder of `perry`. That holds the linker, `ld`, and a *kit* for each target:
//! a folder with the C library, and for a target other than the compiler's own, the runtime too.

use crate::{Failure, Libraries, Options};
use perry_lir::Target;
use std::borrow::Cow;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};
use target_lexicon::{Architecture, Environment, OperatingSystem, Triple};

/// Where Debian's package keeps lld, off the `PATH`.
const LLD_DIRECTORY: &str = "/usr/lib/llvm-22/bin";

pub(crate) struct Kit<'a> {
    pub target: Target,
    pub linker: Linker,
    libraries: &'a Libraries<'a>,
}

pub(crate) enum Linker {
    /// The system's C compiler, which knows where the C library is, and the folder of an lld for it to use.
    Compiler {
        lld: Option<PathBuf>,
    },
    Direct {
        program: PathBuf,
        kit: PathBuf,
    },
}

impl<'a> Kit<'a> {
    pub fn find(options: &Options, libraries: &'a Libraries) -> Result<Self, Failure> {
        let target = Target::new(options.target.as_deref().map_or(Ok(Triple::host()), parse)?, options.cpu.clone());
        let is_foreign = target.triple != Triple::host();
        if is_foreign && target.cpu == "native" {
            return Err(Failure::environment("`--cpu native` describes this machine, not the target", "leave it out"));
        }
        let help = match target.triple.architecture {
            Architecture::X86_64 => "use x86-64-v2, x86-64-v3, x86-64-v4 or native",
            _ => "use generic or native",
        };
        perry_cranelift::isa(&target, false).map_err(|error| Failure::environment(error.to_string(), help))?;
        let linker = Linker::find(&target.triple);
        if is_foreign && matches!(linker, Linker::Compiler { .. }) {
            let help = format!("`scripts/release {}` builds a release that has it", target.triple.architecture);
            return Err(Failure::environment(format!("this copy of Perry has no kit for {}", target.triple), help));
        }
        Ok(Self { target, linker, libraries })
    }

    pub fn runtime(&self) -> Result<Vec<u8>, Failure> {
        self.library(self.libraries.runtime, "runtime.a")
    }

    pub fn evaluator(&self) -> Result<Vec<u8>, Failure> {
        self.library(self.libraries.evaluator, "evaluator.so")
    }

    fn library(&self, carried: &[u8], name: &str) -> Result<Vec<u8>, Failure> {
        match &self.linker {
            Linker::Direct { kit, .. } if self.target.triple != Triple::host() => {
                fs::read(kit.join(name)).map_err(|error| {
                    Failure::environment(
                        format!("cannot read {}: {error}", kit.join(name).display()),
                        "reinstall Perry",
                    )
                })
            }
            _ => Ok(without_folders(carried, self.libraries.build_folders)),
        }
    }
}

/// Blanks the folders out of the places that panics name. Stable Cargo cannot, for a package that `cargo install` builds.
fn without_folders(library: &[u8], folders: &str) -> Vec<u8> {
    let mut copy = library.to_vec();
    for folder in folders.lines() {
        memchr::memmem::find_iter(library, folder).for_each(|at| copy[at..][..folder.len() - 1].fill(b'_'));
    }
    copy
}

/// Takes a whole triple, or an architecture and a system.
fn parse(name: &str) -> Result<Triple, Failure> {
    let spelled = name.replace("arm64", "aarch64").replace("x86-64", "x86_64").replace("x64", "x86_64");
    let whole =
        spelled.strip_suffix("-linux").map_or(Cow::from(&spelled), |it| format!("{it}-unknown-linux-gnu").into());
    let is_supported = |triple: &Triple| {
        matches!(triple.architecture, Architecture::X86_64 | Architecture::Aarch64(_))
            && (triple.operating_system, triple.environment) == (OperatingSystem::Linux, Environment::Gnu)
    };
    whole.parse().ok().filter(is_supported).ok_or_else(|| {
        let help = "use x86_64-linux or aarch64-linux; with `--static`, the executable runs under any C library";
        Failure::environment(format!("\"{name}\" is not a target that Perry has"), help)
    })
}

/// The compiler's own file, even in a root that has no `/proc`.
pub(crate) fn own_path() -> io::Result<PathBuf> {
    env::current_exe().or_else(|_| {
        // SAFETY: the kernel always supplies this, as a C string that lasts as long as the process.
        let started = unsafe { CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as *const _) };
        fs::canonicalize(OsStr::from_bytes(started.to_bytes()))
    })
}

fn release_folder() -> Option<PathBuf> {
    Some(own_path().ok()?.parent()?.parent()?.join("lib/perry"))
}

impl Linker {
    fn find(triple: &Triple) -> Self {
        let released = release_folder().map(|folder| (folder.join("ld"), folder.join(triple.to_string())));
        if let Some((program, kit)) = released.filter(|(_, kit)| kit.join("crt1.o").is_file()) {
            return Self::Direct { program, kit };
        }
        let path = env::var_os("PATH").unwrap_or_default();
        let mut candidates = [Path::new(LLD_DIRECTORY).to_owned()].into_iter().chain(env::split_paths(&path));
        Self::Compiler { lld: candidates.find(|folder| folder.is_absolute() && folder.join("ld.lld").is_file()) }
    }
}

/// What links executables for this machine.
pub fn linker_name() -> String {
    match Linker::find(&Triple::host()) {
        Linker::Direct { program, .. } => program.display().to_string(),
        Linker::Compiler { lld: Some(folder) } => format!("cc, with {}", folder.join("ld.lld").display()),
        Linker::Compiler { lld: None } => "cc".into(),
    }
}

/// This machine's is first.
pub fn installed_targets() -> Vec<String> {
    let kits = release_folder().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let others = kits.filter_map(|kit| parse(kit.file_name().to_str()?).ok()).filter(|it| *it != Triple::host());
    [Triple::host()].into_iter().chain(others).map(|triple| triple.to_string()).collect()
}
