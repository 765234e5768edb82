//! The object file that holds a module's data and its code map.

use crate::debug_info;
use crate::pipeline::Lowered;
use anyhow::{Result, bail};
use object::write::{self, Relocation, StandardSection, SymbolId, SymbolSection};
use object::{BinaryFormat, Endianness, RelocationEncoding, RelocationFlags, RelocationKind};
use object::{SymbolFlags, SymbolKind, SymbolScope};
use perry_abi::program::{CODE_MAP_SYMBOL, CodeRange};
use perry_lir::{Linkage, Object, Target};
use rustc_hash::FxHashMap;
use target_lexicon::Architecture;

/// `code` is in the order in which it will be linked, so the map is sorted by address.
pub(crate) fn object(lowered: &Lowered, code: &[Object], target: &Target) -> Result<Vec<u8>> {
    let module = &lowered.module;
    let architecture = match target.triple.architecture {
        Architecture::X86_64 => object::Architecture::X86_64,
        Architecture::Aarch64(_) => object::Architecture::Aarch64,
        other => bail!("no object format for {other}"),
    };
    let mut file = write::Object::new(BinaryFormat::Elf, architecture, Endianness::Little);
    let section = file.section_id(StandardSection::ReadOnlyData);

    for data in &module.data {
        // Only the dynamic linker knows where a function of the C library is.
        let imports = data.relocations.iter().any(|it| module.symbols[it.target].linkage == Linkage::Import);
        let section = if imports { file.section_id(StandardSection::ReadOnlyDataWithRel) } else { section };
        let defined = symbol(&mut file, &module.symbols[data.symbol].name);
        let start = file.add_symbol_data(defined, section, &data.bytes, 8);
        for relocation in &data.relocations {
            let symbol = symbol(&mut file, &module.symbols[relocation.target].name);
            let (offset, addend) = (start + u64::from(relocation.offset), relocation.addend.into());
            let flags = relocation_flags(RelocationKind::Absolute, 64);
            file.add_relocation(section, Relocation { offset, symbol, addend, flags })?;
        }
    }

    for label in &module.labels {
        let [within, defined] = [label.within, label.symbol].map(|it| symbol(&mut file, &module.symbols[it].name));
        let section = file.symbol(within).section.id().expect("a label is in data");
        file.set_symbol_data(defined, section, file.symbol(within).value + u64::from(label.offset), 0);
    }

    let earlier_sites: FxHashMap<_, _> = module.functions.iter().map(|it| (it.symbol, it.earlier_sites)).collect();
    let numbered = |function, site: u32| if site == 0 { 0 } else { site + earlier_sites[function] };
    let functions = code.iter().flat_map(|object| &object.functions);
    let ranges: Vec<_> = functions.flat_map(|code| code.ranges.iter().map(|range| (code.symbol, range))).collect();
    let mut map = (ranges.len() as u64).to_le_bytes().to_vec();
    map.extend(
        ranges.iter().flat_map(|(function, range)| [0, numbered(function, range.site)]).flat_map(u32::to_le_bytes),
    );
    let defined = symbol(&mut file, CODE_MAP_SYMBOL);
    let start = file.add_symbol_data(defined, section, &map, 8);
    for (place, (function, range)) in (8..).step_by(size_of::<CodeRange>()).zip(ranges) {
        let symbol = symbol(&mut file, &module.symbols[function].name);
        // The relocation counts from its own place, and the entry from the start of the map.
        let addend = i64::from(range.offset) + place as i64;
        let flags = relocation_flags(RelocationKind::Relative, 32);
        file.add_relocation(section, Relocation { offset: start + place, symbol, addend, flags })?;
    }
    if !module.lines.is_empty() {
        debug_info::add(&mut file, lowered, code)?;
    }
    Ok(file.write()?)
}

pub(crate) fn relocation_flags(kind: RelocationKind, size: u8) -> RelocationFlags {
    RelocationFlags::Generic { kind, encoding: RelocationEncoding::Generic, size }
}

/// The symbol with a name, which is undefined until it is given data.
pub(crate) fn symbol(file: &mut write::Object, name: &str) -> SymbolId {
    file.symbol_id(name.as_bytes()).unwrap_or_else(|| {
        file.add_symbol(write::Symbol {
            name: name.into(),
            value: 0,
            size: 0,
            kind: SymbolKind::Data,
            scope: SymbolScope::Dynamic,
            weak: false,
            section: SymbolSection::Undefined,
            flags: SymbolFlags::None,
        })
    })
}
