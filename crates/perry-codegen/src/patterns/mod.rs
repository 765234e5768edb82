//! Regular expression literals, as machine code. Any that is left out runs on the runtime's own matcher.

mod classes;
mod matcher;

use crate::statics::{Blob, Location, Statics};
use perry_abi::RuntimeCall;
use perry_abi::program::{CompiledPattern, PROGRAM_SYMBOL, Program};
use perry_lir::{Linkage, Module, Relocation, SymbolInfo, SymbolKind};
use perry_mir::{Constant, Image, Op};
use perry_regex::{Flags, Regex, Unit};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::mem::offset_of;

/// How many instructions of the matcher a program gets code for. Short patterns come first, and Latin-1 before UTF-16.
const BUDGET: usize = 8000;
const LONGEST_SOURCE: usize = 2000;

/// The source of each literal, by its place among the static strings and its flags.
pub type Literals = BTreeMap<(Location, u8), Vec<u16>>;

/// Those of the program's own modules.
pub fn literals(image: &Image, statics: &Statics) -> Literals {
    let (program, mut literals) = (&image.program, Literals::new());
    for unit in image.units.values() {
        if program.files[program.functions[unit.function].info.file].path.starts_with("node:") {
            continue;
        }
        for node in unit.body.nodes.values().filter(|node| node.op == Op::Runtime(RuntimeCall::NewRegExp)) {
            let constant = |index: usize| unit.body.as_constant(*node.operands.get(index)?);
            if let (Some(Constant::String(source)), Some(Constant::String(letters))) = (constant(0), constant(1))
                && let Some(flags) = Flags::parse(program.strings.units(letters).iter().copied())
                && program.strings.units(source).len() <= LONGEST_SOURCE
            {
                literals.insert((statics.string(source), flags.0), program.strings.units(source).to_vec());
            }
        }
    }
    literals
}

/// Adds their code to a finished module, and fills in [`Program::patterns`].
pub fn add(module: &mut Module, literals: Literals, verify: bool) -> Result<(), String> {
    let compile = |((source, flags), text): ((Location, u8), Vec<u16>)| {
        let regex = Regex::new(&text, Flags(flags)).ok()?;
        Some((source, flags, regex.program::<u8>(), regex.program::<u16>()))
    };
    let programs: Vec<_> = literals.into_par_iter().filter_map(compile).collect();
    if programs.is_empty() {
        return Ok(());
    }
    let mut table = Blob::default();
    for &(source, flags, ref narrow, ref wide) in &programs {
        let start = table.reserve::<CompiledPattern>();
        let registers = matcher::register_count(narrow).max(matcher::register_count(wide));
        table.set_address(start + offset_of!(CompiledPattern, source), source);
        table.set(start + offset_of!(CompiledPattern, flags), &[flags]);
        table.set(start + offset_of!(CompiledPattern, register_count), &registers.to_le_bytes());
    }
    let [table_symbol, classes] =
        ["js.patterns", "js.classes"].map(|name| declare(module, name.into(), SymbolKind::Data));
    let mut adder = Adder { module, table, classes: classes::Tables::new(classes), budget: BUDGET, verify };
    let mut order: Vec<_> = (0..programs.len()).collect();
    order.sort_by_key(|&index| programs[index].2.ops.len());
    order.iter().try_for_each(|&index| adder.add(index, &programs[index].2, offset_of!(CompiledPattern, narrow)))?;
    order.iter().try_for_each(|&index| adder.add(index, &programs[index].3, offset_of!(CompiledPattern, wide)))?;

    let Adder { table, classes, .. } = adder;
    module.data.extend([table.into_data(table_symbol), classes.into_data()]);
    let program = module.data.iter_mut().find(|data| module.symbols[data.symbol].name == PROGRAM_SYMBOL);
    let (program, field) = (program.ok_or("the module has no program")?, offset_of!(Program, patterns));
    program.relocations.push(Relocation { offset: field as u32, target: table_symbol, addend: 0 });
    program.bytes[field + 8..field + 16].copy_from_slice(&(programs.len() as u64).to_le_bytes());
    Ok(())
}

fn declare(module: &mut Module, name: String, kind: SymbolKind) -> perry_lir::Symbol {
    module.symbols.push(SymbolInfo { name, kind, linkage: Linkage::Export })
}

struct Adder<'m> {
    module: &'m mut Module,
    table: Blob,
    classes: classes::Tables,
    budget: usize,
    verify: bool,
}

impl Adder<'_> {
    /// Compiles one width of the pattern at `index`, for that `field` of its entry.
    fn add<U: Unit>(&mut self, index: usize, program: &perry_regex::Program<U>, field: usize) -> Result<(), String> {
        let rest = self.budget.checked_sub(program.ops.len() + matcher::FIXED_COST);
        let Some(rest) = rest.filter(|_| matcher::supports(program)) else { return Ok(()) };
        self.budget = rest;
        let name = format!("js.pattern.{index}.{}", size_of::<U>() * 8);
        let symbol = declare(self.module, name, SymbolKind::Function(matcher::signature()));
        let function = matcher::compile(program, symbol, &mut self.classes);
        if self.verify {
            perry_lir::verify(&function, &self.module.symbols)?;
        }
        self.module.functions.push(function);
        self.table.set_address(index * size_of::<CompiledPattern>() + field, (symbol, 0));
        Ok(())
    }
}
