//! Chooses the heavy parts of the runtime that an executable needs. The linker drops those that nothing refers to.

use crate::graph::Graph;
use perry_abi::parts::{Part, TABLE_SYMBOL, WORDS_FOR_ALL};
use perry_lir::{Data, Linkage, Module, Relocation, SymbolInfo, SymbolKind};

pub(crate) fn add_table(module: &mut Module, graph: &Graph, keep_all: bool) {
    let mentions = |words: &[&str]| words.iter().any(|word| graph.mentions(word));
    let keep_internal = keep_all;
    let keep_all = keep_all || mentions(WORDS_FOR_ALL);
    let mut symbol =
        |name: &str, linkage| module.symbols.push(SymbolInfo { name: name.into(), kind: SymbolKind::Data, linkage });
    let kept =
        Part::ALL.iter().filter(|part| (keep_all && !part.is_internal()) || keep_internal || mentions(part.words()));
    let relocations = kept
        .map(|&part| Relocation { offset: part as u32 * 8, target: symbol(part.symbol(), Linkage::Import), addend: 0 })
        .collect();
    let symbol = symbol(TABLE_SYMBOL, Linkage::Export);
    module.data.push(Data { symbol, bytes: vec![0; Part::ALL.len() * 8], relocations });
}
