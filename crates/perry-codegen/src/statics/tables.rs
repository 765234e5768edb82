//! The structures of [`perry_abi::program`], as bytes.

use super::{Blob, Statics, functions_with_records};
use cranelift_entity::{EntityRef, SecondaryMap};
use perry_abi::cell::{Header, Tag, layout, shape};
use perry_abi::program::{Assumption, FunctionRecord, LayoutInfo, Program, ShapeInfo, Site, function_flags};
use perry_lir::Symbol;
use perry_mir::{FileId, FunctionInfo, FunctionKind, Image};
use std::mem::offset_of;

/// Appends a `$type` with these integer fields, and gives its offset.
macro_rules! append {
    ($blob:expr, $type:ty { $($field:ident: $value:expr),* $(,)? }) => {{
        let start = $blob.reserve::<$type>();
        $($blob.set(start + offset_of!($type, $field), &$value.to_le_bytes());)*
        start
    }};
}

/// The `Program`, followed by its tables.
pub fn program(image: &Image, statics: &Statics, own_symbol: Symbol, sites: Vec<Site>) -> Blob {
    let mut blob = Blob::default();
    append!(
        blob,
        Program { variable_count: image.program.variables.len() as u64, cache_count: u64::from(statics.cache_count) }
    );
    blob.set_address(offset_of!(Program, main), statics.record(image.program.main));
    blob.set_address(offset_of!(Program, strings), statics.characters());
    let start_table = |blob: &mut Blob, field: usize, len: usize| {
        blob.align();
        blob.set_table(field, (own_symbol, blob.end()), len);
    };

    let entry_path = image.program.files.values().next().map_or("", |file| &file.path);
    start_table(&mut blob, offset_of!(Program, entry_path), entry_path.len());
    blob.append(entry_path.as_bytes());

    let atoms = statics.strings.hash_table();
    start_table(&mut blob, offset_of!(Program, atoms), atoms.len());
    atoms.iter().for_each(|entry| _ = blob.append(&entry.to_le_bytes()));

    start_table(&mut blob, offset_of!(Program, layouts), image.layouts.len());
    for layout in &image.layouts {
        let start = append!(
            blob,
            LayoutInfo {
                raw_words: layout.raw_words,
                parent: layout.parent,
                last_descendant: layout.last_descendant,
                key_count: layout.key_count,
                kind: layout.kind as u8,
            }
        );
        if let Some(key) = layout.key {
            blob.set_address(start + offset_of!(LayoutInfo, key), statics.key(key));
        }
    }

    start_table(&mut blob, offset_of!(Program, shapes), image.shapes.len());
    for shape in &image.shapes {
        append!(
            blob,
            ShapeInfo {
                root: shape.root,
                layout: shape.layout,
                words: shape.words,
                is_spare: u8::from(shape.is_spare)
            }
        );
    }

    start_table(&mut blob, offset_of!(Program, assumptions), image.assumptions.len());
    for assumption in &image.assumptions {
        let start = append!(
            blob,
            Assumption {
                root: assumption.root,
                variable: assumption.variable.index() as u32,
                kind: assumption.kind as u8,
                subject: assumption.subject as u8,
            }
        );
        if let Some(key) = assumption.key {
            blob.set_address(start + offset_of!(Assumption, key), statics.key(key));
        }
        if let Some(function) = assumption.function {
            blob.set_address(start + offset_of!(Assumption, record), statics.record(function));
        }
    }

    start_table(&mut blob, offset_of!(Program, library), image.program.library.len());
    image.program.library.iter().for_each(|&function| blob.address(statics.record(function)));

    start_table(&mut blob, offset_of!(Program, sites), sites.len());
    for Site { function_name, file, line, column, inlined_at } in sites {
        append!(
            blob,
            Site { function_name: function_name, file: file, line: line, column: column, inlined_at: inlined_at }
        );
    }
    blob
}

pub fn private_names(image: &Image, statics: &Statics) -> Blob {
    let mut blob = Blob::default();
    for (id, name) in &image.program.private_names {
        let hash = perry_abi::string::hash(&id.index().to_le_bytes());
        blob.word(Header::new(Tag::Symbol, layout::NONE, shape::SYMBOL).into_static().to_bits());
        blob.word(u64::from(name.flags) | u64::from(hash) << 32);
        blob.address(statics.string(name.description));
    }
    blob
}

/// The function records, and the names and source text that they point into. With a `source_symbol`, the source text is
/// apart, to be packed.
pub fn records(image: &Image, statics: &Statics, text_symbol: Symbol, source_symbol: Option<Symbol>) -> [Blob; 3] {
    let program = &image.program;
    let [mut blob, mut text, mut packed] = <[Blob; 3]>::default();
    let suspensions = super::sites::suspensions(program);
    let mut file_offsets = SecondaryMap::<FileId, Option<u32>>::new();
    let mut stand_ins = rustc_hash::FxHashMap::default();
    for function in functions_with_records(image) {
        let (info, instance) = (&program.functions[function].info, image.instances[function]);
        let start = append!(
            blob,
            FunctionRecord {
                length: info.length,
                flags: flags(info),
                instance_capacity: instance.capacity,
                instance_shape: instance.root_shape,
            }
        );
        let entry = image.entries[function].expect("a function with a record has an entry");
        blob.set_address(start + offset_of!(FunctionRecord, entry), (statics.unit(entry).code, 0));
        let suspensions = suspensions.get(&function);
        let name = wtf8(program.strings.units(if suspensions.is_some() { info.label } else { info.name }));
        blob.set_table(start + offset_of!(FunctionRecord, name), (text_symbol, text.append(&name)), name.len());
        let file = &program.files[info.file];
        let (source, length) = match suspensions {
            Some(places) => (text.append(places.as_bytes()), places.len()),
            None if program.is_library(function) || info.source.is_empty() => (0, 0),
            None if statics.options.source == crate::Source::Omitted || file.is_built_in() => {
                let stand_in = stand_in_for_source(info);
                (*stand_ins.entry(stand_in).or_insert_with(|| text.append(stand_in.as_bytes())), stand_in.len())
            }
            None => {
                let home = if source_symbol.is_some() { &mut packed } else { &mut text };
                let offset = info.source.start
                    + *file_offsets[info.file].get_or_insert_with(|| home.append(file.text.as_bytes()));
                if let Some(symbol) = source_symbol {
                    blob.set(start + offset_of!(FunctionRecord, flags), &[flags(info) | function_flags::PACKED_SOURCE]);
                    blob.set_table(
                        start + offset_of!(FunctionRecord, source),
                        (symbol, 0),
                        (offset as usize) << 32 | info.source.len(),
                    );
                    continue;
                }
                (offset, info.source.len())
            }
        };
        blob.set_table(start + offset_of!(FunctionRecord, source), (text_symbol, source), length);
    }
    [blob, text, packed]
}

/// Programs tell classes from other functions by their text.
fn stand_in_for_source(info: &FunctionInfo) -> &'static str {
    match info.kind {
        FunctionKind::BaseClass | FunctionKind::DerivedClass => "class { [native code] }",
        _ => "function () { [native code] }",
    }
}

fn flags(info: &FunctionInfo) -> u8 {
    use function_flags::{ASYNC, CLASS, CONSTRUCTOR, GENERATOR, MAKES_THIS, STRICT};
    let kind = match info.kind {
        FunctionKind::Method | FunctionKind::CoroutineBody => 0,
        FunctionKind::Constructor => CONSTRUCTOR,
        FunctionKind::BaseClass => CONSTRUCTOR | CLASS,
        FunctionKind::DerivedClass => CONSTRUCTOR | CLASS | MAKES_THIS,
        FunctionKind::Async => ASYNC,
        FunctionKind::Generator => GENERATOR,
        FunctionKind::AsyncGenerator => ASYNC | GENERATOR,
    };
    kind | if info.strict { STRICT } else { 0 }
}

/// UTF-8, with a lone surrogate encoded as if it were a character.
fn wtf8(units: &[u16]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for decoded in char::decode_utf16(units.iter().copied()) {
        match decoded.map_err(|error| error.unpaired_surrogate()) {
            Ok(character) => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            Err(unit) => bytes.extend([0xED, 0x80 | (unit >> 6) as u8 & 0x3F, 0x80 | unit as u8 & 0x3F]),
        }
    }
    bytes
}
