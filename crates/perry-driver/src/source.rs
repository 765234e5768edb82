//! Compresses a large program's source text, as [`PackedSource`] describes.

use crate::tables;
use perry_abi::program::PackedSource;
use perry_codegen::SOURCE_SYMBOL;
use perry_lir::Module;
use rayon::prelude::*;
use std::mem::offset_of;

pub(crate) fn pack(module: &mut Module) {
    let expand = tables::import(module, PackedSource::EXPAND_SYMBOL);
    let Some(data) = tables::find(module, SOURCE_SYMBOL) else { return };
    let text = std::mem::replace(&mut data.bytes, vec![0; size_of::<PackedSource>()]);
    let blocks: Vec<_> = text.par_chunks(PackedSource::BLOCK).map(crate::graph::deflate).collect();
    tables::set_address(data, offset_of!(PackedSource, expand), expand, 0);
    tables::append_pieces(data, offset_of!(PackedSource, blocks), &blocks);
}
