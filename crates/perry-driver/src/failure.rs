//! Why a build stopped, in the words that the user reads.

use crate::graph::{Diagnostics, Report};
use std::any::Any;

/// At least one error.
#[derive(Debug)]
pub struct Failure(pub Vec<Report>);

impl Failure {
    /// Something about the command or the machine, and what to do about it.
    pub fn environment(problem: impl Into<String>, help: impl Into<String>) -> Self {
        Report::error(problem).with_help(help).into()
    }

    /// A stage broke its own rules.
    pub(crate) fn bug(detail: String) -> Self {
        Self::environment(
            format!("a bug in the compiler: {detail}"),
            "this is no fault of the program; please report it",
        )
    }

    pub(crate) fn of_panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        let mut failure = Self::bug(text.unwrap_or("it panicked").to_owned());
        failure.0[0].notes.extend(perry_mir::blame::culprit().map(|function| format!("it was compiling {function}")));
        failure
    }
}

impl From<Report> for Failure {
    fn from(report: Report) -> Self {
        Self(vec![report])
    }
}

impl From<Diagnostics> for Failure {
    fn from(diagnostics: Diagnostics) -> Self {
        Self(diagnostics.0)
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::bug(format!("{error:#}"))
    }
}
