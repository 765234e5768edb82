//! Symbols, static data, and the module that holds them.

use crate::{Function, Type};
use cranelift_entity::{PrimaryMap, entity_impl};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);
entity_impl!(Symbol, "sym");

pub type Symbols = PrimaryMap<Symbol, SymbolInfo>;

#[derive(Clone, Debug, Hash)]
pub struct SymbolInfo {
    /// Unique in the module.
    pub name: String,
    pub kind: SymbolKind,
    pub linkage: Linkage,
}

#[derive(Clone, Debug, Hash)]
pub enum SymbolKind {
    Function(Signature),
    Data,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Linkage {
    /// Defined by the runtime, in the same executable.
    Import,
    /// Defined by the module. Any of its object files, or the runtime, may refer to it.
    Export,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<Type>,
    pub result: Type,
}

/// Read-only bytes, aligned to 8.
#[derive(Clone, Debug)]
pub struct Data {
    pub symbol: Symbol,
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

/// The 8 bytes at `offset` hold the address of `target`, plus `addend`.
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u32,
    pub target: Symbol,
    pub addend: u32,
}

/// A symbol for a place inside another's data.
#[derive(Clone)]
pub struct Label {
    pub symbol: Symbol,
    pub within: Symbol,
    pub offset: u32,
}

#[derive(Clone, Default)]
pub struct Module {
    pub symbols: Symbols,
    pub functions: Vec<Function>,
    pub data: Vec<Data>,
    pub labels: Vec<Label>,
    /// For a debugger: the line of each site, from site 1 on. Otherwise it is empty.
    pub lines: Vec<Line>,
}

#[derive(Clone, Copy)]
pub struct Line {
    /// In the order of the program's files.
    pub file: u32,
    pub number: u32,
}
