//! Chooses the heavy parts of the runtime that an executable needs. The linker drops those that nothing refers to.

use crate::graph::Graph;
use perry_abi::parts::{Part, TABLE_SYMBOL, WORDS_FOR_ALL};
use perry_lir::{Data, Linkage, Module, Relocation, SymbolInfo, SymbolKind};

/// The table has a word for each part, then one for each native module, and then zero. The length of
/// the archive of carried files and its bytes follow.
pub(crate) fn add_table(module: &mut Module, graph: &Graph, keep_all: bool, natives: &[&str]) {
    let mentions = |words: &[&str]| words.iter().any(|word| graph.mentions(word));
    let keep_all = keep_all || mentions(WORDS_FOR_ALL);
    let mut symbol =
        |name: &str, linkage| module.symbols.push(SymbolInfo { name: name.into(), kind: SymbolKind::Data, linkage });
    let kept = Part::ALL.iter().filter(|part| keep_all || mentions(part.words()));
    let kept = kept.map(|&part| (part as usize, part.symbol().to_owned()));
    let relocations = kept
        .chain((Part::ALL.len()..).zip(natives.iter().map(|name| format!("perry_native_{name}"))))
        .map(|(word, name)| Relocation { offset: word as u32 * 8, target: symbol(&name, Linkage::Import), addend: 0 })
        .collect();
    let symbol = symbol(TABLE_SYMBOL, Linkage::Export);
    let (addresses, archive) = (vec![0; (Part::ALL.len() + natives.len() + 1) * 8], &graph.cargo.archive[..]);
    let bytes = [&addresses[..], &archive.len().to_le_bytes(), archive].concat();
    module.data.push(Data { symbol, bytes, relocations });
}
