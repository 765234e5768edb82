//! From an entry module to an executable: the module graph, the order of the stages, and linking.
//!
//! It knows nothing of how objects are laid out.

mod backends;
mod failure;

mod link;
mod output;
mod pipeline;
mod static_data;

pub use failure::Failure;
pub use perry_graph as graph;
pub use pipeline::{compile, write_executable};
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub entry: PathBuf,
    /// By default, the entry's stem in the current directory.
    pub output: Option<PathBuf>,
    pub backend: Backend,
    pub cpu: Option<String>,
    pub keep_symbols: bool,
    /// The stage to print on standard output.
    pub trace: Option<Stage>,
    /// The name of the only functions to print.
    pub focus: Option<String>,
    /// Print which hot code stayed generic, and why.
    pub explain: bool,
    pub verify: bool,
    pub specialize: bool,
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
