//! A program's static data: where each thing will be, so that functions can be lowered in parallel, and then its bytes.

mod blob;
mod names;
mod sites;
mod strings;
mod tables;

pub use blob::Blob;
pub use sites::{Site, constructs};

use crate::lower::{Lowered, signature_of, uses_cache};
use crate::{Options, Source};
use cranelift_entity::{EntityRef, SecondaryMap};
use perry_abi::calls::Kind;
use perry_abi::cell::{WORD, symbol};
use perry_abi::program::{FunctionRecord, PROGRAM_SYMBOL};
use perry_abi::{RuntimeCall, isolate};
use perry_lir::{Line, Linkage, Module, Signature, Symbol, SymbolInfo, SymbolKind, Symbols, Type};
use perry_mir::{Body, Convention, FunctionId, Image, Key, StringId, Terminator, UnitId};
use std::cmp::Reverse;
use strings::StringTable;

pub const STRINGS_SYMBOL: &str = "js.strings";
pub const SOURCE_SYMBOL: &str = "js.source";

/// Less text saves too little to be worth the code that expands it.
const MIN_PACKED_SOURCE: usize = 100_000;

/// Each file's caches take a multiple of this, so that a small edit seldom moves those of the next.
const CACHES_PER_STEP: u32 = 64;

/// A symbol and an offset from it.
pub type Location = (Symbol, u32);

pub struct Statics {
    pub options: Options,
    pub symbols: Symbols,
    /// Some unit reads floats from a typed array, so a double may be a NaN that cannot be boxed as it is.
    pub has_impure_nans: bool,
    strings: StringTable,
    runtime_calls: Vec<Symbol>,
    units: Vec<UnitStatics>,
    record_index: SecondaryMap<FunctionId, u32>,
    cache_count: u32,
    string_symbol: Symbol,
    private_symbol: Symbol,
    record_symbol: Symbol,
}

pub struct UnitStatics {
    pub code: Symbol,
    /// The descriptors of its exits.
    pub exits: Symbol,
    pub first_cache: u32,
}

impl Statics {
    pub fn plan(image: &Image, options: &Options) -> Result<Self, String> {
        let first_cache = options.first_cache;
        let mut symbols = Symbols::new();
        let runtime_calls = RuntimeCall::ALL.iter().map(|&call| symbols.push(import(call))).collect();
        let mut cache_count = first_cache;
        let mut first_caches = SecondaryMap::new();
        // Modules are numbered from the entry on, and an edit most often changes the early ones, or specialised code.
        let mut order: Vec<_> = image.units.iter().collect();
        order.sort_by_key(|(_, unit)| {
            let is_specialized = matches!(unit.body.blocks[Body::ENTRY].terminator, Terminator::Entries { .. });
            let is_plain = !is_specialized && matches!(unit.convention, Convention::Generic);
            (!is_plain, Reverse(image.program.functions[unit.function].info.file))
        });
        for group in order.chunk_by(|a, b| {
            image.program.functions[a.1.function].info.file == image.program.functions[b.1.function].info.file
        }) {
            for &(id, unit) in group {
                first_caches[id] = cache_count;
                cache_count += unit.body.nodes.values().filter(|node| uses_cache(&node.op)).count() as u32;
            }
            if first_cache == 0 {
                cache_count = cache_count.next_multiple_of(CACHES_PER_STEP);
            }
        }
        let (names, mut units) = (names::of_functions(&image.program), Vec::new());
        for (id, unit) in &image.units {
            let role = match unit.convention {
                Convention::Generic => "",
                Convention::Direct => ".direct",
                Convention::Resume { .. } => ".resume",
            };
            let kind = SymbolKind::Function(signature_of(unit));
            let name = format!("{}{role}", names[unit.function]);
            let exits = declare_data(&mut symbols, &format!("{name}.exits"));
            let code = symbols.push(SymbolInfo { name, kind, linkage: Linkage::Export });
            units.push(UnitStatics { code, exits, first_cache: first_caches[id] });
        }
        if cache_count > isolate::MAX_CACHES || image.program.variables.len() > isolate::MAX_VARIABLES as usize {
            return Err(format!(
                "the program has more than {} property accesses or {} module variables",
                isolate::MAX_CACHES,
                isolate::MAX_VARIABLES
            ));
        }
        let mut record_index = SecondaryMap::new();
        for (index, function) in functions_with_records(image).enumerate() {
            record_index[function] = index as u32;
        }
        let mut nodes = image.units.values().flat_map(|unit| unit.body.nodes.values());
        Ok(Self {
            options: *options,
            has_impure_nans: nodes.any(|node| {
                matches!(node.op, perry_mir::Op::LoadTyped(_) | perry_mir::Op::LoadBytes(..))
                    && !node.ty.is(perry_mir::Type::INT)
            }),
            strings: StringTable::new(image),
            string_symbol: declare_data(&mut symbols, STRINGS_SYMBOL),
            private_symbol: declare_data(&mut symbols, "js.private_names"),
            record_symbol: declare_data(&mut symbols, "js.records"),
            symbols,
            runtime_calls,
            units,
            record_index,
            cache_count,
        })
    }

    pub fn runtime_call(&self, call: RuntimeCall) -> Symbol {
        self.runtime_calls[call as usize]
    }

    pub fn unit(&self, unit: UnitId) -> &UnitStatics {
        &self.units[unit.index()]
    }

    /// The first of the one-character strings.
    pub fn characters(&self) -> Location {
        (self.string_symbol, 0)
    }

    pub fn string(&self, id: StringId) -> Location {
        (self.string_symbol, self.strings.offset_of(id))
    }

    pub fn key(&self, key: Key) -> Location {
        match key {
            Key::String(id) => self.string(id),
            Key::Private(id) => (self.private_symbol, id.index() as u32 * symbol::WORDS * WORD),
        }
    }

    pub fn record(&self, function: FunctionId) -> Location {
        (self.record_symbol, self.record_index[function] * size_of::<FunctionRecord>() as u32)
    }

    pub fn finish(mut self, image: &Image, lowered: Vec<Lowered>) -> Module {
        let mut module = Module::default();
        let mut sites = Vec::new();
        for (Lowered { mut function, exits, sites: own_sites }, unit) in lowered.into_iter().zip(&self.units) {
            // Each unit numbered its sites from 1.
            let base = sites.len() as u32;
            let renumber = |site: u32| if site == 0 { 0 } else { site + base };
            function.earlier_sites = base;
            sites.extend(own_sites.into_iter().map(|site| Site { inlined_at: renumber(site.inlined_at), ..site }));
            module.functions.push(function);
            module.data.push(exits.into_data(unit.exits));
        }
        if self.options.lines {
            let file = |site: &Site| image.program.functions[site.function].info.file.as_u32();
            let encoded = self.encode_sites(image, &sites).into_iter().skip(1);
            module.lines =
                sites.iter().zip(encoded).map(|(site, it)| Line { file: file(site), number: it.line }).collect();
        }
        self.label_addresses(image, &mut module);
        module.data.extend(self.data(image, &sites));
        module.symbols = self.symbols;
        module
    }

    /// Everything but the descriptors of exits.
    pub fn data(&mut self, image: &Image, sites: &[Site]) -> Vec<perry_lir::Data> {
        let program_symbol = declare_data(&mut self.symbols, PROGRAM_SYMBOL);
        let text_symbol = declare_data(&mut self.symbols, "js.text");
        let sites = self.encode_sites(image, sites);
        let own_files = image.program.files.values().filter(|file| !file.is_built_in());
        let is_large = own_files.map(|file| file.text.len()).sum::<usize>() >= MIN_PACKED_SOURCE;
        let is_packed = is_large && self.options.source == Source::PackedIfLarge;
        let source_symbol = is_packed.then(|| declare_data(&mut self.symbols, SOURCE_SYMBOL));
        let [records, text, source] = tables::records(image, self, text_symbol, source_symbol);
        let mut data = vec![
            tables::program(image, self, program_symbol, sites).into_data(program_symbol),
            tables::private_names(image, self).into_data(self.private_symbol),
            records.into_data(self.record_symbol),
            text.into_data(text_symbol),
            std::mem::take(&mut self.strings.cells).into_data(self.string_symbol),
        ];
        data.extend(source_symbol.map(|symbol| source.into_data(symbol)));
        data
    }

    pub fn encode_sites(&mut self, image: &Image, sites: &[Site]) -> Vec<perry_abi::program::Site> {
        sites::encode(&image.program, &mut self.strings, sites)
    }

    /// Adds every string that a site could name, so that sites can still be encoded once the data is made.
    pub fn add_site_names(&mut self, image: &Image) {
        for function in image.program.functions.values() {
            self.strings.add(image.program.strings.units(function.info.label));
        }
        for file in image.program.files.values() {
            self.strings.add(&file.traced_path().encode_utf16().collect::<Vec<_>>());
        }
    }
}

fn functions_with_records(image: &Image) -> impl Iterator<Item = FunctionId> {
    image.program.functions.keys().filter(|&function| image.entries[function].is_some())
}

fn declare_data(symbols: &mut Symbols, name: &str) -> Symbol {
    symbols.push(SymbolInfo { name: name.to_owned(), kind: SymbolKind::Data, linkage: Linkage::Export })
}

fn import(call: RuntimeCall) -> SymbolInfo {
    let signature = call.signature();
    let hidden = if signature.takes_isolate() { &[Type::Pointer; 2][..] } else { &[] };
    let parameters = signature.parameters.iter().map(|kind| match kind {
        Kind::Value => Type::Tagged,
        Kind::Double => Type::F64,
        Kind::Cache => Type::Pointer,
        _ => Type::I64,
    });
    let parameters = hidden.iter().copied().chain(parameters).collect();
    let kind = SymbolKind::Function(Signature { parameters, result: result_type(call) });
    SymbolInfo { name: signature.symbol.to_owned(), kind, linkage: Linkage::Import }
}

pub fn result_type(call: RuntimeCall) -> Type {
    match call.signature().result {
        // The only address that a call returns is that of a new cell.
        Kind::Value | Kind::Pointer => Type::Tagged,
        Kind::Double => Type::F64,
        _ => Type::I64,
    }
}
