//! Static data under construction.

use super::Location;
use perry_lir::{Data, Relocation, Symbol};

#[derive(Default)]
pub struct Blob {
    bytes: Vec<u8>,
    relocations: Vec<Relocation>,
}

impl Blob {
    pub fn end(&self) -> u32 {
        self.bytes.len() as u32
    }

    pub fn bytes(&self, range: std::ops::Range<u32>) -> &[u8] {
        &self.bytes[range.start as usize..range.end as usize]
    }

    pub fn append(&mut self, bytes: &[u8]) -> u32 {
        let start = self.end();
        self.bytes.extend_from_slice(bytes);
        start
    }

    pub fn align(&mut self) {
        self.bytes.resize(self.bytes.len().next_multiple_of(8), 0);
    }

    pub fn word(&mut self, word: u64) {
        self.append(&word.to_le_bytes());
    }

    pub fn leb128(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    pub fn address(&mut self, location: Location) {
        let offset = self.reserve::<u64>();
        self.set_address(offset, location);
    }

    /// Adds a zeroed `T`, to be filled in field by field. Every target lays structures out as the host does.
    pub fn reserve<T>(&mut self) -> usize {
        let start = self.bytes.len();
        self.bytes.resize(start + size_of::<T>(), 0);
        start
    }

    pub fn set(&mut self, offset: usize, bytes: &[u8]) {
        self.bytes[offset..offset + bytes.len()].copy_from_slice(bytes);
    }

    pub fn set_address(&mut self, offset: usize, (target, addend): Location) {
        self.relocations.push(Relocation { offset: offset as u32, target, addend });
    }

    /// Fills in a [`perry_abi::program::Table`].
    pub fn set_table(&mut self, offset: usize, start: Location, len: usize) {
        self.set_address(offset, start);
        self.set(offset + 8, &(len as u64).to_le_bytes());
    }

    pub fn into_data(self, symbol: Symbol) -> Data {
        Data { symbol, bytes: self.bytes, relocations: self.relocations }
    }
}
