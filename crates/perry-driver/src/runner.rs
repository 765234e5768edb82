//! The executable that serves `perry run`: the runtime, with a library beside it that compiles programs in memory.

use std::path::{Path, PathBuf};
use std::{fs, io};

use perry_abi::evaluator::EXTENSION;

use crate::cache::{self, RUNNERS};
use crate::{Backend, Evaluator, Failure, Libraries, Options};

/// Gives its path, and links it the first time that this compiler needs it. Its arguments are an input type or an empty
/// string, an entry module, and then the program's own.
pub fn runner(libraries: &Libraries) -> Result<PathBuf, Failure> {
    let runner = path().map_err(cache::unusable)?;
    if !runner.exists() {
        let folder = runner.parent().expect("it is in a folder");
        let empty = fs::create_dir_all(folder).and_then(|()| tempfile::tempdir_in(folder)).map_err(cache::unusable)?;
        let (entry, library) = (empty.path().join("empty.cjs"), empty.path().join(EXTENSION));
        fs::write(&entry, "")
            .and_then(|()| fs::write(&library, libraries.runner))
            .and_then(|()| fs::rename(library, runner.with_extension(EXTENSION)))
            .map_err(cache::unusable)?;
        let (output, backend, cpu) = (Some(runner.clone()), Backend::Cranelift, Some("native".into()));
        let options = Options { entry, output, backend, cpu, evaluator: Evaluator::Runner, ..Options::default() };
        crate::compile(&options, libraries, &())?;
        remove_older(&runner).map_err(cache::unusable)?;
    }
    Ok(runner)
}

/// Each copy of the compiler has a folder, and each build of it a name there.
fn path() -> io::Result<PathBuf> {
    let copy = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, crate::kit::own_path()?);
    Ok(cache::root()?.join(format!("{RUNNERS}/{copy:x}/runner-{:x}", cache::compiler_stamp()?)))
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
