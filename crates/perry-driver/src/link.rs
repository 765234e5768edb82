//! Links objects with the runtime and the C library.

use crate::kit::{Kit, Linker};
use crate::{Failure, Options, Symbols, tables};
use perry_lir::Module;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};
use target_lexicon::Architecture;
use tempfile::TempDir;

const INSTALL_LINKER: &str =
    "install a C compiler and the C library's development files (on Debian or Ubuntu: `apt install gcc libc6-dev`)";
const MAKE_ROOM: &str = "make room there, or set TMPDIR to another folder";
/// For a static executable. The C library's symbols are weak, so their stand-ins must be asked for.
const STAND_INS: [&str; 4] = ["--wrap=dlopen", "--wrap=dlsym", "--undefined=__wrap_dlopen", "--undefined=__wrap_dlsym"];
const EXECUTABLE: &str = "executable";

/// A temporary folder with the linker's inputs in it.
pub(crate) struct Workshop<'a> {
    folder: TempDir,
    inputs: Vec<String>,
    kit: &'a Kit<'a>,
    is_static: bool,
}

/// Gives a static executable what the runtime's stand-in for `dlsym` needs.
pub(crate) fn bind_statically(module: &mut Module) {
    let (mut word, pow) = (tables::new_data(module, "perry_static_pow", 8), tables::import(module, "pow"));
    tables::set_address(&mut word, 0, pow, 0);
    module.data.push(word);
}

fn unwritable(error: io::Error) -> Failure {
    Failure::environment(format!("cannot write in {}: {}", env::temp_dir().display(), error.kind()), MAKE_ROOM)
}

impl<'a> Workshop<'a> {
    /// The code of `objects` keeps their order, which the code map relies on.
    pub fn new(objects: Vec<Vec<u8>>, runtime: Vec<u8>, kit: &'a Kit, options: &Options) -> Result<Self, Failure> {
        let folder = TempDir::with_prefix("perry-").map_err(unwritable)?;
        let files = objects.into_iter().enumerate().map(|(index, bytes)| (format!("{index}.o"), bytes));
        let write = |(name, bytes): (String, _)| fs::write(folder.path().join(&name), bytes).map(|()| name);
        let inputs = files.chain([("runtime.a".to_owned(), runtime)]).map(write).collect::<Result<_, _>>();
        Ok(Self { inputs: inputs.map_err(unwritable)?, folder, kit, is_static: options.is_static })
    }

    /// Gives the executable.
    pub fn link(&self, symbols: Symbols) -> Result<Vec<u8>, Failure> {
        let mut flags = vec!["--gc-sections", "--as-needed", "-z", "noexecstack"];
        flags.extend(STAND_INS.iter().filter(|_| self.is_static));
        flags.extend(match symbols {
            Symbols::None => Some("--strip-all"),
            Symbols::Names => Some("--strip-debug"),
            Symbols::NamesAndLines => None,
        });
        let (mut command, remedy) = match &self.kit.linker {
            Linker::Compiler { lld } => (self.through_compiler(lld.as_deref(), &flags), INSTALL_LINKER),
            Linker::Direct { program, kit } => (self.directly(program, kit, &flags), "reinstall Perry"),
        };
        let result = command.current_dir(&self.folder).args(["-o", EXECUTABLE]).output().map_err(|error| {
            let is_missing = error.kind() == io::ErrorKind::NotFound && command.get_program() == "cc";
            let cause = if is_missing { "it is not on the PATH".into() } else { error.to_string() };
            Failure::environment(
                format!("cannot run the linker, `{}`: {cause}", command.get_program().display()),
                remedy,
            )
        })?;
        if !result.status.success() {
            // Linkers map their output, so a full disk may only kill them.
            fs::write(self.folder.path().join("probe"), vec![0; 1 << 20]).map_err(unwritable)?;
            let problem = format!("the linker failed:\n{}", String::from_utf8_lossy(&result.stderr).trim_end());
            return Err(Failure::environment(problem, remedy));
        }
        fs::read(self.folder.path().join(EXECUTABLE)).map_err(unwritable)
    }

    fn through_compiler(&self, lld: Option<&Path>, flags: &[&str]) -> Command {
        let mut command = Command::new("cc");
        command.args(&self.inputs).args([if self.is_static { "-static" } else { "-no-pie" }, "-static-libgcc"]);
        command.arg(format!("-Wl,{}", flags.join(","))).args(["-lm", "-lpthread", "-ldl"]);
        if let Some(folder) = lld {
            command.arg("-B").arg(folder).arg("-fuse-ld=lld");
        }
        command
    }

    fn directly(&self, program: &Path, kit: &Path, flags: &[&str]) -> Command {
        let mut command = Command::new(program);
        let (machine, folder, loader) = match self.kit.target.triple.architecture {
            Architecture::X86_64 => ("elf_x86_64", "/lib64", "ld-linux-x86-64.so.2"),
            _ => ("aarch64linux", "/lib", "ld-linux-aarch64.so.1"),
        };
        command.args(["-m", machine]);
        let c_library: &[&str] = if self.is_static {
            command.arg("-static");
            &["libm.a", "libc.a"]
        } else {
            command.arg("--dynamic-linker").arg(Path::new(folder).join(loader));
            &["libc.so.6", "libm.so.6", "libc_nonshared.a", loader]
        };
        command.args(flags).args(["crt1.o", "crti.o", "crtbegin.o"].map(|name| kit.join(name))).args(&self.inputs);
        command.args(c_library.iter().chain(&["libgcc.a", "libgcc_eh.a", "crtend.o", "crtn.o"]).map(|it| kit.join(it)));
        command
    }
}
