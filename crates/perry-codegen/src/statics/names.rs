//! Names for symbols that stay the same when another part of the program is edited, so that its code can be reused.

use super::Statics;
use cranelift_entity::SecondaryMap;
use perry_lir::{Label, Linkage, Module, Op, SymbolInfo, SymbolKind};
use perry_mir::{FunctionId, Image, Program};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

pub fn of_functions(program: &Program) -> SecondaryMap<FunctionId, String> {
    let files: Vec<_> = program.files.values().map(|file| xxh3_128(file.path.as_bytes()) as u16).collect();
    let (mut names, mut namesakes) = (SecondaryMap::new(), FxHashMap::<String, u32>::default());
    for (id, function) in &program.functions {
        let name: String =
            program.name_of(id).chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').take(64).collect();
        let name = format!("js.{name}.{:x}", files[function.info.file.as_u32() as usize]);
        let count = namesakes.entry(name.clone()).or_default();
        names[id] = format!("{name}.{count}");
        *count += 1;
    }
    names
}

impl Statics {
    /// Makes code refer to each string and function record by a symbol of its own, instead of by its place in a table.
    pub(super) fn label_addresses(&mut self, image: &Image, module: &mut Module) {
        let entries =
            super::functions_with_records(image).map(|function| (self.record(function).1, image.entries[function]));
        let entries: FxHashMap<_, _> =
            entries.filter_map(|(offset, unit)| Some((offset, self.unit(unit?).code))).collect();
        let mut labels = FxHashMap::default();
        for inst in module
            .functions
            .iter_mut()
            .flat_map(|function| function.blocks.values_mut())
            .flat_map(|block| &mut block.insts)
        {
            let Op::Address(within, offset) = inst.op else { continue };
            if within != self.string_symbol && within != self.record_symbol {
                continue;
            }
            let symbol = *labels.entry((within, offset)).or_insert_with(|| {
                let name = match within == self.string_symbol {
                    true => format!("js.string.{:x}", xxh3_128(self.strings.cell_at(offset))),
                    false => format!("{}.record", self.symbols[entries[&offset]].name),
                };
                let symbol = self.symbols.push(SymbolInfo { name, kind: SymbolKind::Data, linkage: Linkage::Export });
                module.labels.push(Label { symbol, within, offset });
                symbol
            });
            inst.op = Op::Address(symbol, 0);
        }
    }
}
