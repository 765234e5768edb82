//! From an entry module to an executable: the module graph, the order of the stages, and linking.
//!
//! It knows nothing of how objects are laid out.

mod backends;
pub mod cache;
mod debug_info;
mod evaluator;
mod failure;
mod interruption;
mod kit;
mod link;
mod output;
mod parts;
mod pipeline;
mod runner;
mod sections;
mod size_report;
mod source;
mod static_data;
mod tables;

pub use failure::Failure;
pub use kit::{installed_targets, linker_name};
pub use perry_graph as graph;
pub use pipeline::{check, compile, sources, write_executable};
pub use runner::runner;
pub use size_report::{Group, Share};
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub entry: PathBuf,
    /// By default, the entry's stem in the current directory.
    pub output: Option<PathBuf>,
    pub input_type: Option<graph::SourceKind>,
    pub evaluator: Evaluator,
    /// Keep every part of the runtime, whatever the source mentions.
    pub whole_library: bool,
    pub embed: Vec<graph::Embed>,
    pub defines: Vec<graph::Define>,
    pub backend: Backend,
    /// By default, the machine that the compiler runs on.
    pub target: Option<String>,
    pub cpu: Option<String>,
    /// Link the C library in too.
    pub is_static: bool,
    pub symbols: Symbols,
    /// Leave out the text that `Function.prototype.toString` gives.
    pub omit_source: bool,
    pub size_report: bool,
    /// The stage to print on standard output.
    pub trace: Option<Stage>,
    /// The name of the only functions to print.
    pub focus: Option<String>,
    /// Print which hot code stayed generic, and why.
    pub explain: bool,
    /// Make the executable record a profile in this file.
    pub profile_generate: Option<PathBuf>,
    pub profile_use: Option<PathBuf>,
    pub verify: bool,
    pub specialize: bool,
    /// For tests: a seed for making the optimiser's predictions wrong.
    pub mislead: Option<u64>,
}

/// What the compiler carries, to put in executables for its own machine.
#[derive(Default)]
pub struct Libraries<'a> {
    /// A static library.
    pub runtime: &'a [u8],
    /// Shared libraries, for code from strings and for `perry run`; see [`perry_abi::evaluator`].
    pub evaluator: &'a [u8],
    pub runner: &'a [u8],
    /// Folders that their messages may name, of the machine that built them, with a line break between each two.
    pub build_folders: &'a str,
}

/// Follows a build. `()` ignores it.
pub trait Observer: Sync {
    /// A stage starts, with this many steps if they can be counted.
    fn stage(&self, _name: &'static str, _steps: Option<usize>) {}
    fn advance(&self, _steps: usize) {}
    /// Something to tell that does not stop the build.
    fn report(&self, _report: &graph::Report) {}
}

impl Observer for () {}

/// A finished executable.
pub struct Built {
    pub path: PathBuf,
    pub bytes: u64,
    /// If asked for, what all of the bytes are, by group and largest first.
    pub shares: Vec<Share>,
}

/// When an executable can run code from strings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Evaluator {
    /// If its source spells a way to.
    #[default]
    IfReached,
    Always,
    /// Always, and it runs the program that its arguments name in place of its own.
    Runner,
}

/// The back end for hot functions. Cranelift compiles the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    #[default]
    Llvm,
    Cranelift,
}

/// What an executable tells profilers and debuggers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Symbols {
    #[default]
    None,
    Names,
    NamesAndLines,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Hir,
    Mir,
    Lir,
    Llvm,
}
