//! Fills in the structures of `perry_abi` that the driver adds to a module's data.

use perry_lir::{Data, Linkage, Module, Relocation, Symbol, SymbolInfo, SymbolKind};

/// The size of a [`perry_abi::program::Table`].
const TABLE: usize = 16;

/// A symbol of the runtime or of the C library.
pub(crate) fn import(module: &mut Module, name: &str) -> Symbol {
    module.symbols.push(SymbolInfo { name: name.into(), kind: SymbolKind::Data, linkage: Linkage::Import })
}

/// Zeros, which are yet to be added to the module.
pub(crate) fn new_data(module: &mut Module, name: &str, size: usize) -> Data {
    let symbol =
        module.symbols.push(SymbolInfo { name: name.into(), kind: SymbolKind::Data, linkage: Linkage::Export });
    Data { symbol, bytes: vec![0; size], relocations: Vec::new() }
}

pub(crate) fn find<'a>(module: &'a mut Module, name: &str) -> Option<&'a mut Data> {
    module.data.iter_mut().rfind(|data| module.symbols[data.symbol].name == name)
}

pub(crate) fn set_word(data: &mut Data, offset: usize, value: usize) {
    data.bytes[offset..][..8].copy_from_slice(&value.to_le_bytes());
}

pub(crate) fn set_address(data: &mut Data, offset: usize, target: Symbol, addend: usize) {
    data.relocations.push(Relocation { offset: offset as u32, target, addend: addend as u32 });
}

pub(crate) fn set_table(data: &mut Data, offset: usize, (target, addend): (Symbol, usize), len: usize) {
    set_address(data, offset, target, addend);
    set_word(data, offset + 8, len);
}

/// Appends the pieces, and makes the field at `offset` a table of tables of their bytes.
pub(crate) fn append_pieces(data: &mut Data, offset: usize, pieces: &[Vec<u8>]) {
    let first = data.bytes.len().next_multiple_of(8);
    data.bytes.resize(first + pieces.len() * TABLE, 0);
    set_table(data, offset, (data.symbol, first), pieces.len());
    for (piece, entry) in pieces.iter().zip((first..).step_by(TABLE)) {
        set_table(data, entry, (data.symbol, data.bytes.len()), piece.len());
        data.bytes.extend(piece);
    }
}
