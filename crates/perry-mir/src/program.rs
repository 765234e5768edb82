//! A whole program in generic form.

use crate::{Body, Type};
use cranelift_entity::{PrimaryMap, entity_impl};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use std::ops::Range;

macro_rules! ids {
    ($($name:ident $prefix:literal),*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}
pub(crate) use ids;

ids!(FunctionId "f", StringId "str", VariableId "var", ScopeId "scope", PrivateId "private", FileId "file");

pub struct Program {
    pub functions: PrimaryMap<FunctionId, Function>,
    pub strings: Strings,
    pub variables: PrimaryMap<VariableId, VariableInfo>,
    pub scopes: PrimaryMap<ScopeId, ScopeInfo>,
    pub private_names: PrimaryMap<PrivateId, PrivateName>,
    pub files: PrimaryMap<FileId, SourceFile>,
    /// A module has the id of its file. There are none if the program has no use for a loader.
    pub modules: PrimaryMap<FileId, ModuleInfo>,
    /// Evaluates the entry module, and returns a promise if that awaits. Its environment is `undefined`.
    pub main: FunctionId,
    /// By [`perry_abi::LibraryFunction`].
    pub library: Vec<FunctionId>,
    /// By [`Helper`].
    pub helpers: Vec<FunctionId>,
}

/// A function of the library that specialised code inlines in place of a call into the runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Helper {
    StepGenerator,
    AdvanceGenerator,
    StepIterator,
}

impl Helper {
    pub const ALL: [Self; 3] = [Self::StepGenerator, Self::AdvanceGenerator, Self::StepIterator];
}

impl Program {
    /// Whether a string is surely no array index.
    pub fn is_name(&self, text: StringId) -> bool {
        self.strings.units(text).first().is_some_and(|&first| first > u16::from(b'9') || first == u16::from(b'$'))
    }

    /// Whether a function is one of the library's, or a helper of theirs.
    pub fn is_library(&self, function: FunctionId) -> bool {
        self.library.first().is_some_and(|&first| self.functions[first].info.file == self.functions[function].info.file)
    }
}

pub struct Function {
    pub info: FunctionInfo,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub struct FunctionInfo {
    pub name: StringId,
    /// As [`perry_abi::program::label`] describes it.
    pub label: StringId,
    /// For the state machine of an async function, the position of each suspension.
    pub suspensions: Vec<u32>,
    pub kind: FunctionKind,
    pub strict: bool,
    /// Its `length` property.
    pub length: u16,
    /// What each formal parameter's annotation claims, or `Type::ANY`. A claim is never a fact.
    pub parameters: Vec<Type>,
    /// If set, one more parameter is an array of the arguments from this position on.
    pub collects_from: Option<u32>,
    /// It is the top level of a module, or otherwise known to be called once at most in the usual course.
    pub runs_once: bool,
    pub file: FileId,
    /// The bytes of the file that `toString` gives; empty for the library.
    pub source: Range<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// An arrow function, a method, an accessor, or a function that programs never see.
    Method,
    /// A plain `function`.
    Constructor,
    BaseClass,
    DerivedClass,
    Async,
    Generator,
    AsyncGenerator,
    CoroutineBody,
}

pub struct VariableInfo {
    pub name: String,
    /// Code that is not in this program, or the runtime, may store to it.
    pub open: bool,
    /// Nothing can read it before its first store, as with a hoisted function.
    pub hoisted: bool,
}

/// The layout of an environment. A link to an outer environment is a slot like any other.
pub struct ScopeInfo {
    pub slot_count: u32,
    /// Code that is not in this program, or the runtime, may store to its slots.
    pub open: bool,
}

/// How values are likely to pass through the loader. It is no basis for a fact, since programs can change the loader.
pub struct ModuleInfo {
    pub kind: ModuleKind,
    /// The specifiers that its `require` resolves.
    pub requires: Vec<(StringId, FileId)>,
    /// The modules that its `import()` can load.
    pub imports: Vec<FileId>,
}

#[derive(PartialEq)]
pub enum ModuleKind {
    CommonJs(FunctionId),
    /// With the variable of each export that has one, if `require` can load it.
    Module(Vec<(StringId, Option<VariableId>)>),
    Other,
}

pub struct PrivateName {
    pub description: StringId,
    /// From [`perry_abi::cell::symbol`].
    pub flags: u32,
}

pub struct SourceFile {
    pub path: String,
    /// It is an ES module.
    pub is_module: bool,
    /// Its code is not expected to take much of the time, whatever its loops suggest.
    pub is_cold: bool,
    pub text: String,
}

impl SourceFile {
    /// It is one of Node's modules.
    pub fn is_built_in(&self) -> bool {
        self.path.starts_with("node:")
    }

    /// As stack traces show it, but for percent-encoding.
    pub fn traced_path(&self) -> String {
        format!("{}{}", if self.is_module && self.path.starts_with('/') { "file://" } else { "" }, self.path)
    }

    /// The line and column of each byte offset, counted from 1 as stack traces count them. The offsets must ascend, so
    /// that the text is read once however long its lines are.
    pub fn locate(&self, positions: impl Iterator<Item = u32>) -> impl Iterator<Item = (u32, u32)> {
        let mut characters = self.text.char_indices().peekable();
        let (mut line, mut column) = (1, 1);
        positions.map(move |position| {
            while let Some((_, character)) = characters.next_if(|&(offset, _)| offset < position as usize) {
                match character {
                    '\r' if characters.peek().is_some_and(|&(_, next)| next == '\n') => {}
                    '\n' | '\r' | '\u{2028}' | '\u{2029}' => (line, column) = (line + 1, 1),
                    _ => column += character.len_utf16() as u32,
                }
            }
            (line, column)
        })
    }
}

/// The program's constant strings, each once.
#[derive(Default)]
pub struct Strings(IndexSet<Box<[u16]>, FxBuildHasher>);

impl Strings {
    pub fn intern_units(&mut self, units: &[u16]) -> StringId {
        let index = self.0.get_index_of(units).unwrap_or_else(|| self.0.insert_full(units.into()).0);
        StringId(index as u32)
    }

    pub fn intern(&mut self, text: &str) -> StringId {
        self.intern_units(&text.encode_utf16().collect::<Vec<_>>())
    }

    pub fn find(&self, text: &str) -> Option<StringId> {
        self.0.get_index_of(&*text.encode_utf16().collect::<Vec<_>>()).map(|index| StringId(index as u32))
    }

    pub fn units(&self, id: StringId) -> &[u16] {
        &self.0[id.0 as usize]
    }

    /// With lone surrogates replaced.
    pub fn text(&self, id: StringId) -> String {
        String::from_utf16_lossy(self.units(id))
    }

    pub fn iter(&self) -> impl Iterator<Item = (StringId, &[u16])> {
        self.0.iter().enumerate().map(|(index, units)| (StringId(index as u32), &**units))
    }
}
