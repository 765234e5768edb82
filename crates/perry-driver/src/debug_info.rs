//! DWARF for compiled code: each function's name, and the source line of each instruction.
//!
//! Paths start from the project's root, so that the executable is the same wherever it was built.

use crate::graph::VIRTUAL_ROOT;
use crate::pipeline::Lowered;
use crate::static_data::{relocation_flags, symbol};
use anyhow::Result;
use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString, Range, RangeList, RelocateWriter,
    Relocation, RelocationTarget, Sections,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian};
use object::{Object as _, ObjectSymbol, RelocationKind, SectionKind, write};
use perry_lir::{Object, SiteRange};
use rustc_hash::FxHashMap;

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };

/// Adds the sections to `file`.
pub(crate) fn add(file: &mut write::Object, lowered: &Lowered, code: &[Object]) -> Result<()> {
    let (mut dwarf, targets) = describe(lowered, code)?;
    let mut sections = Sections::new(Section { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() });
    dwarf.write(&mut sections)?;
    let mut ids = FxHashMap::default();
    sections.for_each(|name, section| {
        let id = file.add_section(Vec::new(), name.name().into(), SectionKind::Debug);
        file.append_section_data(id, section.bytes.slice(), 1);
        ids.insert(name, id);
        anyhow::Ok(())
    })?;
    sections.for_each(|name, section| {
        for &Relocation { offset, size, target, addend, .. } in &section.relocations {
            let symbol = match target {
                RelocationTarget::Symbol(index) => symbol(file, targets[index]),
                RelocationTarget::Section(name) => file.section_symbol(ids[&name]),
            };
            let flags = relocation_flags(RelocationKind::Absolute, size * 8);
            file.add_relocation(ids[&name], write::Relocation { offset: offset as u64, symbol, addend, flags })?;
        }
        Ok(())
    })
}

/// Also gives the name of each symbol that its addresses are numbered by.
fn describe<'a>(lowered: &'a Lowered, code: &[Object]) -> Result<(DwarfUnit, Vec<&'a str>)> {
    let (module, text) = (&lowered.module, |text: &str| LineString::String(text.into()));
    let paths = lowered.files.iter().map(|path| match path.strip_prefix(VIRTUAL_ROOT) {
        Some(rest) => rest.trim_start_matches('/'),
        None if path.is_empty() => "built-ins",
        None => path,
    });
    let paths: Vec<_> = paths.collect();
    let mut lines = LineProgram::new(ENCODING, LineEncoding::default(), text("."), None, text(paths[0]), None);
    let files: Vec<_> = paths.iter().map(|path| lines.add_file(text(path), lines.default_directory(), None)).collect();
    // Patterns come after the functions, and have no lines.
    let functions: FxHashMap<_, _> =
        module.functions[..lowered.function_files.len()].iter().map(|function| (function.symbol, function)).collect();

    let (mut dwarf, mut targets, mut ranges) = (DwarfUnit::new(ENCODING), Vec::new(), Vec::new());
    let root = dwarf.unit.root();
    for object in code {
        let parsed = object::File::parse(&*object.bytes)?;
        let sizes: FxHashMap<_, _> = parsed.symbols().filter_map(|it| Some((it.name().ok()?, it.size()))).collect();
        for (code, function) in object.functions.iter().filter_map(|code| Some((code, functions.get(&code.symbol)?))) {
            let name = module.symbols[code.symbol].name.as_str();
            let (start, size) = (Address::Symbol { symbol: targets.len(), addend: 0 }, sizes[name]);
            targets.push(name);
            ranges.push(Range::StartLength { begin: start, length: size });

            lines.begin_sequence(Some(start));
            // A function's first site is where it is declared.
            for range in [&SiteRange { offset: 0, site: 1 }].into_iter().chain(&code.ranges).filter(|it| it.site != 0) {
                let line = module.lines[(function.earlier_sites + range.site - 1) as usize];
                let row = lines.row();
                if range.offset == 0 || (row.file, row.line) != (files[line.file as usize], line.number.into()) {
                    (row.address_offset, row.file) = (range.offset.into(), files[line.file as usize]);
                    row.line = line.number.into();
                    lines.generate_row();
                }
            }
            lines.end_sequence(size);

            let entry = dwarf.unit.add(root, gimli::DW_TAG_subprogram);
            let entry = dwarf.unit.get_mut(entry);
            let name = Some(function.source_name.replace('\0', "")).filter(|name| !name.is_empty());
            entry.set(gimli::DW_AT_name, AttributeValue::String(name.unwrap_or("<anonymous>".into()).into()));
            entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(start));
            entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(size));
        }
    }
    dwarf.unit.line_program = lines;
    let ranges = dwarf.unit.ranges.add(RangeList(ranges));
    let unit = dwarf.unit.get_mut(root);
    unit.set(gimli::DW_AT_producer, AttributeValue::String("Perry".into()));
    // Debuggers know no JavaScript, and in C they take names as they are.
    unit.set(gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C99));
    unit.set(gimli::DW_AT_name, AttributeValue::String(paths[0].into()));
    unit.set(gimli::DW_AT_comp_dir, AttributeValue::String(".".into()));
    unit.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
    unit.set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
    Ok((dwarf, targets))
}

#[derive(Clone)]
struct Section {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}
