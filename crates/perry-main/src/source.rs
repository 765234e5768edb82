//! Reads a large program's source text, which is compressed. An executable has this only if its text refers to it.

use perry_abi::program::PackedSource;
use std::sync::OnceLock;

/// An executable has one text. Each block is expanded when it is first read.
static EXPANDED: OnceLock<Vec<OnceLock<Vec<u8>>>> = OnceLock::new();

/// # Safety
/// `source` must be the executable's own, and `index` that of one of its blocks.
#[unsafe(export_name = "perry_expand_source")]
unsafe extern "C" fn expand(source: &PackedSource, index: usize) -> &'static [u8; PackedSource::BLOCK] {
    // SAFETY: the caller's promise; the compiler made the tables.
    let stored = unsafe { source.blocks.as_slice()[index].as_slice() };
    let block = EXPANDED.get_or_init(|| vec![OnceLock::new(); source.blocks.len])[index].get_or_init(|| {
        let mut block = vec![0; PackedSource::BLOCK];
        _ = zlib_rs::decompress_slice(&mut block, stored, Default::default());
        block
    });
    block.first_chunk().expect("it has that size")
}
