//! From an entry module to an executable: the module graph, the order of the stages, and linking.
//!
//! It knows nothing of how objects are laid out.

mod backends;
mod cache;
mod evaluator;
mod failure;

mod link;
mod output;
mod parts;
mod pipeline;
mod static_data;

pub use evaluator::run;
pub use failure::Failure;
pub use perry_graph as graph;
pub use pipeline::{compile, write_executable};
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
    /// Patterns of the files to carry.
    pub embed: Vec<String>,
    pub defines: Vec<graph::Define>,
    pub backend: Backend,
    pub cpu: Option<String>,
    pub keep_symbols: bool,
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

/// What the compiler carries, to put in executables.
pub struct Libraries<'a> {
    /// A static library.
    pub runtime: &'a [u8],
    /// A shared library; see [`perry_abi::evaluator`].
    pub evaluator: &'a [u8],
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Hir,
    Mir,
    Lir,
    Llvm,
}
