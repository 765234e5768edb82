//! Puts a program's static data in memory, and makes its code refer to that and to the running isolate's atoms.

use perry_abi::evaluator::{Goal, Request};
use perry_abi::program::{PROGRAM_SYMBOL, Table};
use perry_abi::string::{EMPTY_STRING_OFFSET, form};
use perry_codegen::{Piecewise, STRINGS_SYMBOL, Sites};
use perry_lir::{Data, Function, Op, Symbol};
use perry_mir::UnitId;
use rustc_hash::FxHashMap;

/// A program whose data is in memory, and whose code is yet to be made.
pub struct Placed {
    pub pieces: Piecewise,
    /// The address of its `Program`.
    pub program: usize,
    addresses: FxHashMap<Symbol, usize>,
    strings: Symbol,
    /// For code that joins a running program: the isolate's atom for the string at each offset.
    atoms: FxHashMap<u32, u64>,
}

/// Also gives the unit of the record at each address.
///
/// # Safety
/// The request must be as [`Request`] describes it.
pub unsafe fn place(mut pieces: Piecewise, data: &[Data], request: &Request) -> (Placed, Vec<(usize, UnitId)>) {
    let allocate = |data: &Data| (data.symbol, vec![0u64; data.bytes.len().div_ceil(8)].leak().as_mut_ptr() as usize);
    let addresses: FxHashMap<_, _> = data.iter().map(allocate).collect();
    let (units, mut records) = (pieces.units().collect::<FxHashMap<_, _>>(), Vec::new());
    for data in data {
        let start = addresses[&data.symbol];
        // SAFETY: the bytes were just allocated, and nothing else refers to them yet.
        let bytes = unsafe { std::slice::from_raw_parts_mut(start as *mut u8, data.bytes.len()) };
        bytes.copy_from_slice(&data.bytes);
        for relocation in &data.relocations {
            let offset = relocation.offset as usize;
            let value = match units.get(&relocation.target) {
                // Only a record points at a function, with its first field.
                Some(&unit) => {
                    records.push((start + offset, unit));
                    request.lazy_entry as usize
                }
                None => addresses[&relocation.target] + relocation.addend as usize,
            };
            bytes[offset..offset + 8].copy_from_slice(&value.to_le_bytes());
        }
    }
    let symbols = pieces.symbols();
    let named = |name: &str| data.iter().find(|data| symbols[data.symbol].name == name).expect("every program has it");
    let (strings, program) = (named(STRINGS_SYMBOL), addresses[&named(PROGRAM_SYMBOL).symbol]);
    // SAFETY: the caller vouches for `intern` and its context, and the units outlive the call.
    let intern =
        |(offset, units): (u32, Vec<u16>)| (offset, unsafe { (request.intern)(request.context, Table::new(&units)) });
    let atoms = if request.goal == Goal::Program {
        FxHashMap::default()
    } else {
        texts(&strings.bytes).filter(|&(offset, _)| offset == 0 || offset > EMPTY_STRING_OFFSET).map(intern).collect()
    };
    for &code in units.keys() {
        symbols[code].name += &format!("@{program:x}");
    }
    (Placed { strings: strings.symbol, pieces, program, addresses, atoms }, records)
}

impl Placed {
    /// As [`Piecewise::lower`], with every address filled in.
    pub fn lower(&self, unit: UnitId) -> (Function, Sites, bool) {
        let mut lowered = self.pieces.lower(unit);
        for inst in lowered.0.blocks.values_mut().flat_map(|block| &mut block.insts) {
            if let Op::Address(symbol, offset) = inst.op {
                // The shortest strings are laid out alike in every program.
                let among_shortest = if offset <= EMPTY_STRING_OFFSET { offset } else { 0 };
                let atom = self
                    .atoms
                    .get(&(offset - among_shortest))
                    .filter(|_| symbol == self.strings)
                    .map(|base| base + u64::from(among_shortest));
                inst.op = Op::Constant(atom.unwrap_or_else(|| (self.addresses[&symbol] + offset as usize) as u64));
            }
        }
        lowered
    }
}

/// The offset and the text of each static atom.
fn texts(cells: &[u8]) -> impl Iterator<Item = (u32, Vec<u16>)> {
    let wide = perry_abi::string::header(form::ATOM | form::WIDE).into_static().to_bits().to_le_bytes();
    let mut offset = 0;
    std::iter::from_fn(move || {
        let (header, rest) = cells.get(offset..)?.split_first_chunk()?;
        let (length, text) = (u32::from_le_bytes(*rest.first_chunk()?) as usize, &rest[8..]);
        let units = match *header == wide {
            true => text.as_chunks().0[..length].iter().map(|&unit| u16::from_le_bytes(unit)).collect(),
            false => text[..length].iter().map(|&byte| byte.into()).collect(),
        };
        let size = 16 + (length << usize::from(*header == wide)).next_multiple_of(8);
        offset += size;
        Some(((offset - size) as u32, units))
    })
}
