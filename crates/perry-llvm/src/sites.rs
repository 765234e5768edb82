//! Finds where calls ended up. Each was given its site as a line number, so the line table has the answer.

use anyhow::{Context, Result};
use gimli::{DebugLine, DebugLineOffset, LittleEndian};
use object::{File, Object, ObjectSection, ObjectSymbol, RelocationTarget};
use perry_lir::{Code, Function, SiteRange, Symbols};
use rustc_hash::FxHashMap;

pub(crate) fn recover(bytes: &[u8], functions: &[&Function], symbols: &Symbols) -> Result<Vec<Code>> {
    let file = File::parse(bytes)?;
    let rows = line_rows(&file)?;
    let ours: FxHashMap<&str, _> = functions.iter().map(|at| (symbols[at.symbol].name.as_str(), at.symbol)).collect();
    let mut placed: Vec<_> = file
        .symbols()
        .filter_map(|symbol| Some((symbol.address() as u32, symbol.size() as u32, *ours.get(symbol.name().ok()?)?)))
        .collect();
    placed.sort_unstable();
    let code = |(start, size, symbol)| {
        let rows = rows[rows.partition_point(|row| row.offset < start)..].iter();
        let marks = rows.map(|row| SiteRange { offset: row.offset - start, site: row.site });
        Code::new(symbol, size, marks.take_while(|mark| mark.offset < size))
    };
    Ok(placed.into_iter().map(code).collect())
}

/// The line table, by offset in the text section.
fn line_rows(file: &File) -> Result<Vec<SiteRange>> {
    let Some(section) = file.section_by_name(".debug_line") else { return Ok(Vec::new()) };
    let mut table = section.data()?.to_vec();
    for (offset, relocation) in section.relocations() {
        if let (RelocationTarget::Symbol(symbol), 64) = (relocation.target(), relocation.size()) {
            let address = file.symbol_by_index(symbol)?.address().wrapping_add_signed(relocation.addend());
            let place = table[offset as usize..].first_chunk_mut().context("a relocation outside the line table")?;
            *place = address.to_le_bytes();
        }
    }
    let mut program = DebugLine::new(&table, LittleEndian).program(DebugLineOffset(0), 8, None, None)?.rows();
    let mut rows = Vec::new();
    while let Some((_, row)) = program.next_row()? {
        if !row.end_sequence() {
            rows.push(SiteRange { offset: row.address() as u32, site: row.line().map_or(0, |line| line.get() as u32) });
        }
    }
    rows.sort_by_key(|row| row.offset);
    Ok(rows)
}
