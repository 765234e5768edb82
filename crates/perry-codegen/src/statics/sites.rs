//! The places in the source that stack traces show.

use super::strings::StringTable;
use perry_abi::program;
use perry_mir::{FunctionId, Program};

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
        let file = strings.add(&source.path.encode_utf16().collect::<Vec<_>>());
        for (&index, (line, column)) in run.iter().zip(source.locate(run.iter().map(|&index| sites[index].position))) {
            let Site { function, inlined_at, .. } = sites[index];
            let function_name = strings.add(program.strings.units(program.functions[function].info.name));
            table[index + 1] = program::Site { function_name, file, line, column, inlined_at };
        }
    }
    table
}
