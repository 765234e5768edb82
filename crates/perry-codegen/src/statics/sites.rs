//! The places in the source that stack traces show.

use super::strings::StringTable;
use perry_abi::program;
use perry_mir::{FunctionId, Program, SourceFile};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site {
    pub function: FunctionId,
    /// A byte offset in the function's file.
    pub position: u32,
    pub inlined_at: u32,
}

/// The table of sites, in which `sites[n]` has the number `n + 1`.
pub fn encode(program: &Program, strings: &mut StringTable, sites: &[Site]) -> Vec<program::Site> {
    let blank = || program::Site { function_name: 0, file: 0, line: 0, column: 0, inlined_at: 0 };
    let mut table: Vec<_> = (0..=sites.len()).map(|_| blank()).collect();
    let file_of = |site: &Site| program.functions[site.function].info.file;
    // In source order, so that each file is read once however long its lines are.
    let mut order: Vec<usize> = (0..sites.len()).collect();
    order.sort_by_key(|&index| (file_of(&sites[index]), sites[index].position));
    for run in order.chunk_by(|&a, &b| file_of(&sites[a]) == file_of(&sites[b])) {
        let source = &program.files[file_of(&sites[run[0]])];
        let file = strings.add(&source.traced_path().encode_utf16().collect::<Vec<_>>());
        let is_library = program.is_library(sites[run[0]].function);
        for (&index, (line, column)) in run.iter().zip(source.locate(run.iter().map(|&index| sites[index].position))) {
            let Site { function, position, inlined_at } = sites[index];
            let label = strings.add(program.strings.units(program.functions[function].info.label));
            let function_name = label + if constructs(source, position) { program::Site::CONSTRUCTS } else { 0 };
            let line = if is_library { 0 } else { line };
            table[index + 1] = program::Site { function_name, file, line, column, inlined_at };
        }
    }
    table
}

/// A construction is the only call whose position is that of its keyword.
pub fn constructs(source: &SourceFile, position: u32) -> bool {
    let text = source.text.get(position as usize..).unwrap_or_default();
    let after_new = text.strip_prefix("new").and_then(|rest| rest.chars().next());
    text.starts_with("super(") || after_new.is_some_and(|next| next.is_whitespace() || next == '(')
}

/// The `source` of the state machine of each async function; see [`program::label`].
pub fn suspensions(program: &Program) -> FxHashMap<FunctionId, String> {
    let points = program.functions.iter().flat_map(|(id, function)| {
        function.info.suspensions.iter().map(move |&position| (function.info.file, position, id))
    });
    let mut points: Vec<_> = points.collect();
    points.sort();
    let mut places = FxHashMap::default();
    for run in points.chunk_by(|a, b| a.0 == b.0) {
        let located = program.files[run[0].0].locate(run.iter().map(|point| point.1));
        places.extend(run.iter().map(|&(file, position, _)| (file, position)).zip(located));
    }
    let machines = program.functions.iter().filter(|(_, function)| !function.info.suspensions.is_empty());
    let describe = |info: &perry_mir::FunctionInfo| {
        let places = info.suspensions.iter().map(|&position| places[&(info.file, position)]);
        places.fold(program.files[info.file].traced_path(), |text, (line, column)| {
            text + &format!("{}{line}:{column}", program::label::SEPARATOR)
        })
    };
    machines.map(|(id, function)| (id, describe(&function.info))).collect()
}
