//! Where the executable goes. It appears there whole or not at all, and never in place of a source file.

use crate::{Failure, Options};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{self, PathBuf};
use std::{fs, io};
use tempfile::NamedTempFile;

const SOURCE_EXTENSIONS: &[&str] = &["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs", "json"];
const CHOOSE_ANOTHER: &str = "name another path with `-o`";

pub(crate) struct Output {
    pub path: PathBuf,
    directory: PathBuf,
}

impl Output {
    /// Fails now, before any time is spent, if the output cannot be written.
    pub fn new(options: &Options) -> Result<Self, Failure> {
        let default = || PathBuf::from(options.entry.file_stem().unwrap_or("a.out".as_ref()));
        let path = options.output.clone().unwrap_or_else(default);
        let refuse =
            |why: &str| Failure::environment(format!("cannot write {}: {why}", path.display()), CHOOSE_ANOTHER);
        if let Ok(existing) = fs::metadata(&path) {
            let identity = |file: &fs::Metadata| (file.dev(), file.ino());
            let is_entry = fs::metadata(&options.entry).is_ok_and(|entry| identity(&entry) == identity(&existing));
            let extension = path.extension().and_then(|extension| extension.to_str());
            if existing.is_dir() {
                return Err(refuse("it is a directory"));
            } else if !existing.is_file() {
                return Err(refuse("it is not an ordinary file"));
            } else if is_entry || extension.is_some_and(|extension| SOURCE_EXTENSIONS.contains(&extension)) {
                return Err(refuse("that would overwrite a source file"));
            }
        }
        let mut directory = path::absolute(&path).map_err(|error| refuse(&error.to_string()))?;
        directory.pop();
        let output = Self { path, directory };
        output.draft().map_err(|error| output.failure(&error))?;
        Ok(output)
    }

    /// A file on the output's file system, so that the last step is a rename.
    fn draft(&self) -> io::Result<NamedTempFile> {
        tempfile::Builder::new()
            .prefix(".perry-")
            .permissions(fs::Permissions::from_mode(0o777))
            .tempfile_in(&self.directory)
    }

    pub fn replace_with(&self, executable: &[u8]) -> Result<(), Failure> {
        let written = self.draft().and_then(|mut draft| {
            draft.write_all(executable)?;
            // It is closed before it has its name, since a file that is open for writing cannot be run.
            Ok(draft.into_temp_path().persist(&self.path)?)
        });
        written.map_err(|error| self.failure(&error))
    }

    fn failure(&self, error: &io::Error) -> Failure {
        let cause = match error.kind() {
            io::ErrorKind::NotFound => "its directory does not exist".to_owned(),
            kind => kind.to_string(),
        };
        Failure::environment(format!("cannot write {}: {cause}", self.path.display()), CHOOSE_ANOTHER)
    }
}
