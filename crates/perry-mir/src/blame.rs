//! Names the function that the compiler was working on when it panicked.

use crate::{FunctionId, Program};
use std::sync::OnceLock;

static CULPRIT: OnceLock<String> = OnceLock::new();

/// Blames what its function describes, if a panic drops it before any other.
pub struct Suspect<F: Fn() -> String>(pub F);

impl<F: Fn() -> String> Drop for Suspect<F> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            CULPRIT.get_or_init(&self.0);
        }
    }
}

pub fn suspect(program: &Program, function: FunctionId) -> Suspect<impl Fn() -> String> {
    Suspect(move || {
        let info = &program.functions[function].info;
        let file = &program.files[info.file];
        let (line, column) = file.locate([info.source.start].into_iter()).next().unwrap_or_default();
        format!("the function \"{}\" at {}:{line}:{column}", program.name_of(function), file.path)
    })
}

pub fn culprit() -> Option<&'static str> {
    CULPRIT.get().map(String::as_str)
}
