//! Builds generic MIR from linked HIR. The meaning of each piece of JavaScript syntax is written here, once.
//!
//! The output keeps to the forms that `perry_mir` documents. This crate knows nothing of files or of swc; like all
//! walks of HIR, it needs a thread with [`perry_hir::STACK_SIZE`] bytes of stack.

mod code;
mod coroutine;
mod function;
mod modules;
mod shared;
mod variables;

use perry_abi::LibraryFunction;
use perry_hir as hir;
use perry_mir::{FunctionKind, Program, VariableInfo};

/// One module of a program, with its imports resolved. Units refer to one another by position; the entry is first.
pub struct Unit {
    pub path: String,
    pub text: String,
    pub content: Content,
    /// By [`hir::Module::imports`]. `None` is a TypeScript type.
    pub imports: Vec<Option<Link>>,
    /// What the namespace object holds, sorted by name, if anything asks for it.
    pub exports: Vec<(hir::Text, Link)>,
    /// With `exports`: the units of other formats that it exports everything from, directly or not.
    pub foreign_stars: Vec<usize>,
    /// The units that its `import` and `export` declarations load, in order.
    pub dependencies: Vec<usize>,
    pub requests: Vec<LateRequest>,
    /// It is among its own dependencies, direct or not.
    pub cyclic: bool,
    /// `import()` or `require` can load it.
    pub loads_late: bool,
    /// See [`perry_mir::SourceFile::is_cold`].
    pub is_cold: bool,
}

pub enum Content {
    Code(Box<hir::Module>),
    Json,
    Builtin,
    /// Loading it throws a `SyntaxError` with this message.
    Invalid(String),
    /// Loading it throws this message, about an import that was not found.
    Unresolved(String),
}

/// What an imported name stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    Binding(usize, hir::BindingId),
    /// An export of a unit that is not an ES module.
    Foreign(usize, hir::Text),
    Namespace(usize),
}

/// A specifier that `import()` or `require` may be given.
pub struct LateRequest {
    pub is_require: bool,
    pub specifier: String,
    pub unit: usize,
}

impl Unit {
    pub fn new(path: String, text: String, content: Content) -> Unit {
        Unit {
            path,
            text,
            content,
            imports: Vec::new(),
            exports: Vec::new(),
            foreign_stars: Vec::new(),
            dependencies: Vec::new(),
            requests: Vec::new(),
            cyclic: false,
            loads_late: false,
            is_cold: false,
        }
    }

    pub fn code(&self) -> Option<&hir::Module> {
        match &self.content {
            Content::Code(module) => Some(module),
            _ => None,
        }
    }
}

/// Builds a whole program. The last unit is the library in `runtime/`, which is not one of its modules.
pub fn build_program(units: &[Unit]) -> Program {
    let mut shared = shared::Shared::new(units);
    let count = units.len() - 1;
    shared.library = Some(count);
    shared.program.library =
        LibraryFunction::ALL.iter().map(|&function| library_function(&mut shared, function)).collect();
    for helper in perry_mir::Helper::ALL {
        let function = shared.library_function(&format!("{helper:?}")).expect("the library has each helper");
        shared.program.helpers.push(function);
    }
    shared.program.main = modules::build_main(&mut shared, count);
    shared.program
}

/// Builds code from a string. `main` evaluates it, given the environment of a direct `eval` as its own.
///
/// Module variables below `first_variable` are those of the running program, which the code's surroundings may name.
pub fn build_dynamic(unit: Unit, first_variable: u32) -> Program {
    let units = [unit];
    let mut shared = shared::Shared::new(&units);
    for _ in 0..first_variable {
        shared.program.variables.push(VariableInfo { name: String::new(), open: true, hoisted: false });
    }
    shared.program.main = shared.function(0, hir::Module::TOP);
    shared.build_pending();
    shared.program
}

fn library_function(shared: &mut shared::Shared, wanted: LibraryFunction) -> perry_mir::FunctionId {
    let id = shared.library_function(&format!("{wanted:?}")).unwrap_or_else(|| panic!("the library lacks {wanted:?}"));
    shared.build_pending();
    let key = wanted.builtin().place().map_or("", |(_, key)| key);
    let name = shared.program.strings.intern(key);
    let owners = std::iter::successors(wanted.builtin().place(), |(owner, _)| owner.place());
    let class = owners.last().map_or("", |(_, class)| class);
    let label = shared.program.strings.intern(&format!("{key}{}{class}", perry_abi::program::label::SEPARATOR));
    let info = &mut shared.program.functions[id].info;
    (info.name, info.label, info.kind, info.source) = (name, label, FunctionKind::Method, 0..0);
    id
}
