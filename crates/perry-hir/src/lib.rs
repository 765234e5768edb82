//! From source text to HIR: a tree whose every name is resolved to a binding, and whose every binding has a storage.
//!
//! [`lower`] parses with swc, erases or desugars TypeScript, and reports early errors. Lowering only *records*
//! declarations and references; the binder resolves them afterwards, so nothing needs to scan ahead for hoisting.
//!
//! All walks recurse. Call them on a thread with [`STACK_SIZE`] bytes of stack, which [`MAX_NESTING`] cannot exhaust.

mod bind;
mod diagnostic;
mod eval;
mod lower;
mod nesting;
mod parse;
mod print;
mod scope;
mod tree;
mod verify;
mod walk;

pub use diagnostic::{Diagnostic, Span};
pub use eval::{Dynamic, EvalSite, Surroundings};
pub use scope::*;
pub use tree::*;
pub use walk::Node;

/// How deeply expressions, patterns and statements may nest. Each operator of `a + b + c` is one level.
pub const MAX_NESTING: u32 = 25_000;
/// The largest source file, in bytes.
pub const MAX_SOURCE_SIZE: usize = 1 << 28;
/// The stack that a thread needs to lower, walk and drop any accepted program. Untouched pages cost nothing.
pub const STACK_SIZE: usize = 1 << 30;

/// How the top level of a source text behaves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SourceKind {
    Module,
    /// The body of a function of `exports`, `require`, `module`, `__filename` and `__dirname`.
    CommonJs,
    /// Classic global code.
    Script,
    /// Code from a string; see [`Options::dynamic`].
    Eval,
    /// A module if it has module syntax, and CommonJS otherwise. Never the kind of a lowered [`Module`].
    #[default]
    Detect,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub kind: SourceKind,
    pub typescript: bool,
    pub jsx: Option<Jsx>,
    pub decorators: Decorators,
    /// `useDefineForClassFields` is off: a field is an assignment, and one without a value is nothing.
    pub assigns_fields: bool,
    /// TypeScript would turn this file's `import`s into `require`s, so it can expect what CommonJS provides.
    pub targets_commonjs: bool,
    /// The text was given as a string. Its top level then returns the value of its last statement.
    pub dynamic: Option<Dynamic>,
    /// The top level cannot be evaluated twice. That is implied for ES modules.
    pub runs_once: bool,
    /// Calls of undeclared names that start with `$` are intrinsics. For the library in `runtime/` alone.
    pub intrinsics: bool,
}

#[derive(Clone, Debug)]
pub enum Jsx {
    /// Calls a function that is in scope, given by its dotted name.
    Classic { factory: String, fragment: String },
    /// Imports what it calls from `jsx-runtime` in the package `source`.
    Automatic { source: String },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Decorators {
    #[default]
    Standard,
    /// `experimentalDecorators`.
    Legacy,
    /// With `emitDecoratorMetadata` too.
    LegacyWithMetadata,
}

/// Lowers one source text, or returns its syntax errors in source order.
pub fn lower(source: &str, options: &Options) -> Result<Module, Vec<Diagnostic>> {
    let (program, kind) = parse::parse(source, options)?;
    let (mut module, mut errors) = lower::lower_program(source, &program, kind, options);
    bind::bind(&mut module, &mut errors);
    errors.sort_by_key(|error| error.span.start);
    if errors.is_empty() { Ok(module) } else { Err(errors) }
}
