//! Why a build stopped, in the words that the user reads.

use std::fmt::{self, Display, Formatter};

#[derive(Debug)]
pub enum Failure {
    /// Rendered diagnostics about the program's source.
    Source(String),
    /// Something about the command or the machine, and what to do about it.
    Environment { problem: String, help: String },
    /// A stage broke its own rules.
    Bug(String),
}

impl Failure {
    pub(crate) fn environment(problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Environment { problem: problem.into(), help: help.into() }
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::Bug(format!("{error:#}"))
    }
}

impl Display for Failure {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Source(diagnostics) => write!(out, "{}", diagnostics.trim_end()),
            Self::Environment { problem, help } => write!(out, "error: {problem}\n  = help: {help}"),
            Self::Bug(detail) => write!(
                out,
                "error: a bug in the compiler: {detail}\n  = help: this is no fault of the program; please report it"
            ),
        }
    }
}
