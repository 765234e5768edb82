//! A folder of sources, and the `perry` command run in it.

use expect_test::Expect;
use std::fs;
use std::process::{Command, Output};
use tempfile::TempDir;

pub struct Project(pub TempDir);

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::with_prefix("a projèct ").unwrap());
        for (name, text) in files {
            let path = project.0.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
        }
        project
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_perry"));
        command.args(arguments).current_dir(&self.0);
        command
    }

    pub fn perry(&self, arguments: &[&str]) -> Command {
        self.command(&[&["compile"], arguments].concat())
    }

    pub fn build(&self, arguments: &[&str]) -> String {
        succeeded(self.perry(arguments).output().unwrap())
    }

    pub fn run(&self, name: &str) -> String {
        succeeded(Command::new(self.0.path().join(name)).output().unwrap())
    }

    pub fn files(&self) -> Vec<(std::ffi::OsString, Vec<u8>)> {
        let entries = fs::read_dir(&self.0).unwrap().map(Result::unwrap);
        let mut files: Vec<_> = entries.map(|at| (at.file_name(), fs::read(at.path()).unwrap_or_default())).collect();
        files.sort();
        files
    }

    /// The command exits with 1 and changes no file. Gives its message.
    #[track_caller]
    pub fn failure(&self, command: &mut Command) -> String {
        let (before, output) = (self.files(), command.output().unwrap());
        assert_eq!(output.status.code(), Some(1));
        assert!(self.files() == before, "a failed build changed the directory");
        String::from_utf8(output.stderr).unwrap()
    }

    #[track_caller]
    pub fn refuses(&self, arguments: &[&str], expected: Expect) {
        expected.assert_eq(&self.failure(&mut self.perry(arguments)));
    }
}

#[track_caller]
pub fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
