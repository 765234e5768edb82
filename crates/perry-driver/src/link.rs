//! Links objects with the runtime, through the system's C compiler, which knows where the C library is.

use crate::output::Output;
use crate::{Failure, Options};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// Where Debian's package keeps lld, off the `PATH`.
const LLD_DIRECTORY: &str = "/usr/lib/llvm-22/bin";
/// Nothing unwinds, so only debuggers would read these.
const NO_UNWIND_TABLES: &str = "SECTIONS { /DISCARD/ : { *(.eh_frame .gcc_except_table*) } } INSERT AFTER .text;";
const INSTALL_LINKER: &str =
    "install a C compiler and the C library's development files (on Debian or Ubuntu: `apt install gcc libc6-dev`)";

/// The code of `objects` keeps their order, which the code map relies on.
pub(crate) fn link(objects: &[Vec<u8>], runtime: &[u8], output: &Output, options: &Options) -> Result<(), Failure> {
    let workshop = output.workshop()?;
    let mut command = Command::new("cc");
    command.current_dir(workshop.path()).args(["-o", "executable"]);
    let inputs = objects.iter().enumerate().map(|(index, bytes)| (format!("{index}.o"), bytes.as_slice()));
    for (name, bytes) in inputs.chain([("runtime.a".to_owned(), runtime)]) {
        fs::write(workshop.path().join(&name), bytes).map_err(|error| output.failure(&error))?;
        command.arg(name);
    }
    command.args(["-no-pie", "-static-libgcc", "-Wl,--gc-sections,--as-needed,-z,noexecstack"]);
    command.args(["-lm", "-lpthread", "-ldl"]);
    command.arg(if options.keep_symbols { "-Wl,--strip-debug" } else { "-Wl,--strip-all" });
    if !options.keep_symbols {
        fs::write(workshop.path().join("script"), NO_UNWIND_TABLES).map_err(|error| output.failure(&error))?;
        command.arg("-Wl,-T,script");
    }
    if let Some(directory) = lld_directory() {
        command.arg("-B").arg(directory).arg("-fuse-ld=lld");
    }
    let result = command.output().map_err(|error| {
        let cause =
            if error.kind() == io::ErrorKind::NotFound { "it is not on the PATH".into() } else { error.to_string() };
        Failure::environment(format!("cannot run the linker, `cc`: {cause}"), INSTALL_LINKER)
    })?;
    if !result.status.success() {
        let problem = format!("the linker failed:\n{}", String::from_utf8_lossy(&result.stderr).trim_end());
        return Err(Failure::environment(problem, INSTALL_LINKER));
    }
    output.replace_with(&workshop.path().join("executable"))
}

fn lld_directory() -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut candidates = [Path::new(LLD_DIRECTORY).to_owned()].into_iter().chain(env::split_paths(&path));
    candidates.find(|directory| directory.is_absolute() && directory.join("ld.lld").is_file())
}
