//! Programs that carry the evaluator, and the one among them that serves `perry run`.

use std::ffi::OsString;
use std::mem::offset_of;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use perry_abi::RuntimeCall;
use perry_abi::evaluator::{Carried, EXTENSION};
use perry_abi::program::{PROGRAM_SYMBOL, Program};
use perry_lir::{Data, Linkage, Module, Relocation, SymbolInfo, SymbolKind};

use crate::{Backend, Evaluator, Failure, Libraries, Options};

/// Adds `library` to the module's data, with the table of runtime calls that its code will need.
pub(crate) fn carry(module: &mut Module, library: &[u8], is_runner: bool) {
    let library = if is_runner { &[] } else { library };
    let named =
        |name: &str| module.symbols.iter().find(|(_, info)| info.name == name).expect("every module declares it").0;
    let program = named(PROGRAM_SYMBOL);
    let relocation =
        |(call, offset): (&RuntimeCall, u32)| Relocation { offset, target: named(call.signature().symbol), addend: 0 };
    let calls: Vec<_> = RuntimeCall::ALL.iter().zip((0..).step_by(8)).map(relocation).collect();
    let tables = [
        ("js.evaluator", offset_of!(Carried, library), library.len(), library.to_vec(), Vec::new()),
        ("js.calls", offset_of!(Carried, calls), calls.len(), vec![0; calls.len() * 8], calls),
    ];
    let index = module.data.iter().position(|data| data.symbol == program).expect("every module defines it");
    for (name, field, len, bytes, relocations) in tables {
        let symbol =
            module.symbols.push(SymbolInfo { name: name.into(), kind: SymbolKind::Data, linkage: Linkage::Export });
        module.data.push(Data { symbol, bytes, relocations });
        let (program, offset) = (&mut module.data[index], offset_of!(Program, evaluator) + field);
        program.relocations.push(Relocation { offset: offset as u32, target: symbol, addend: 0 });
        program.bytes[offset + 8..][..8].copy_from_slice(&len.to_le_bytes());
    }
    module.data[index].bytes[offset_of!(Program, evaluator) + offset_of!(Carried, is_runner)] = is_runner.into();
}

/// Replaces this process with one that compiles `entry` in memory and runs it. Returns only if it cannot.
///
/// That process is the *runner*: the runtime and the evaluator, linked the first time that this compiler needs them.
pub fn run(entry: &Path, input_type: &str, arguments: &[OsString], libraries: &Libraries) -> Failure {
    let unusable = |error: io::Error| {
        Failure::environment(
            format!("cannot use the cache folder: {error}"),
            "set XDG_CACHE_HOME to a folder that you can write to",
        )
    };
    let start = || {
        let runner = runner_path().map_err(unusable)?;
        if !runner.exists() {
            let folder = runner.parent().expect("it is in a folder");
            let empty = fs::create_dir_all(folder).and_then(|()| tempfile::tempdir_in(folder)).map_err(unusable)?;
            let entry = empty.path().join("empty.cjs");
            fs::write(&entry, "").map_err(unusable)?;
            let library = empty.path().join(EXTENSION);
            fs::write(&library, libraries.evaluator)
                .and_then(|()| fs::rename(library, runner.with_extension(EXTENSION)))
                .map_err(unusable)?;
            let (output, backend, cpu) = (Some(runner.clone()), Backend::Cranelift, Some("native".into()));
            crate::compile(
                &Options { entry, output, backend, cpu, evaluator: Evaluator::Runner, ..Options::default() },
                libraries,
            )?;
            remove_older(&runner).map_err(unusable)?;
        }
        Err(unusable(std::process::Command::new(runner).arg(input_type).arg(entry).args(arguments).exec()))
    };
    let Err::<std::convert::Infallible, _>(failure) = start();
    failure
}

/// Each copy of the compiler has a folder, and each build of it a name there.
fn runner_path() -> io::Result<PathBuf> {
    let copy = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, env::current_exe()?);
    Ok(crate::cache::root()?.join(format!("{copy:x}/runner-{:x}", crate::cache::compiler_stamp()?)))
}

fn remove_older(runner: &Path) -> io::Result<()> {
    for entry in fs::read_dir(runner.with_file_name("."))? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with("runner-") && entry.path().file_stem() != runner.file_stem()
        {
            // Another process may have removed it first.
            _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}
