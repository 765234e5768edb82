//! Static atoms, hashed in advance, and the table that finds them by text.

use super::Blob;
use cranelift_entity::SecondaryMap;
use perry_abi::string::{self, form};
use perry_mir::{Constant, Image, Key, Op, StringId};
use rustc_hash::FxHashMap;

pub struct StringTable {
    pub cells: Blob,
    by_text: FxHashMap<Box<[u16]>, u32>,
    by_id: SecondaryMap<StringId, Option<u32>>,
    /// The hash and offset of each.
    atoms: Vec<(u32, u32)>,
}

impl StringTable {
    /// Holds the strings that the image's code and tables mention.
    pub fn new(image: &Image) -> Self {
        let mut table = Self {
            cells: Blob::default(),
            by_text: FxHashMap::default(),
            by_id: SecondaryMap::new(),
            atoms: Vec::new(),
        };
        for unit in 0..256 {
            table.add(&[unit]);
        }
        assert_eq!(table.add(&[]), string::EMPTY_STRING_OFFSET);

        let in_code = image.units.values().flat_map(|unit| unit.body.nodes.values()).filter_map(|node| match node.op {
            Op::Constant(Constant::String(id)) | Op::Call { text: Some(id) } | Op::CheckInitialized(id) => Some(id),
            _ => None,
        });
        let keys =
            image.layouts.iter().filter_map(|layout| layout.key).chain(image.assumptions.iter().filter_map(|a| a.key));
        let keys = keys.filter_map(|key| if let Key::String(id) = key { Some(id) } else { None });
        let descriptions = image.program.private_names.values().map(|name| name.description);
        for id in in_code.chain(keys).chain(descriptions) {
            if table.by_id[id].is_none() {
                table.by_id[id] = Some(table.add(image.program.strings.units(id)));
            }
        }
        table
    }

    pub fn offset_of(&self, id: StringId) -> u32 {
        self.by_id[id].expect("every string that code mentions was planned")
    }

    /// The bytes of a cell.
    pub fn cell_at(&self, offset: u32) -> &[u8] {
        let next = self.atoms.partition_point(|atom| atom.1 <= offset);
        self.cells.bytes(offset..self.atoms.get(next).map_or(self.cells.end(), |atom| atom.1))
    }

    pub fn add(&mut self, units: &[u16]) -> u32 {
        if let Some(&offset) = self.by_text.get(units) {
            return offset;
        }
        let (bytes, width): (Vec<u8>, _) = match units.iter().map(|&unit| u8::try_from(unit)).collect() {
            Ok(bytes) => (bytes, 0),
            Err(_) => (units.iter().flat_map(|unit| unit.to_le_bytes()).collect(), form::WIDE),
        };
        let (offset, hash) = (self.cells.end(), string::hash(&bytes));
        self.cells.word(string::header(form::ATOM | width).into_static().to_bits());
        self.cells.word(units.len() as u64 | u64::from(hash) << 32);
        self.cells.append(&bytes);
        self.cells.align();
        self.by_text.insert(units.into(), offset);
        self.atoms.push((hash, offset));
        offset
    }

    /// As [`perry_abi::program::Program::atoms`] describes it.
    pub fn hash_table(&self) -> Vec<u32> {
        let mut table = vec![0; (self.atoms.len() * 2).next_power_of_two()];
        let mask = table.len() - 1;
        for &(hash, offset) in &self.atoms {
            let mut index = hash as usize & mask;
            while table[index] != 0 {
                index = (index + 1) & mask;
            }
            table[index] = offset + 1;
        }
        table
    }
}
