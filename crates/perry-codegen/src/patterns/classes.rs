//! Tests for sets of code units: a comparison or two, or else a bit in a table.

use crate::lower::builder::{Builder, indexed};
use indexmap::IndexSet;
use perry_lir::{BinaryOp, Block, Condition, Data, Memory, Op, Region, Symbol, Type, Value};
use perry_regex::{UnitSet, Viable};
use rustc_hash::FxBuildHasher;

const NARROW: u32 = 256;
const LAST_UNIT: u32 = 0xFFFF;
/// Up to so many ranges of Latin-1 are compared with.
const MAX_COMPARED: usize = 1;

/// Ascending, inclusive ranges of code units.
pub struct Class(Vec<(u32, u32)>);

impl Class {
    pub fn of_set(set: &UnitSet) -> Self {
        Self(set.set.ranges().to_vec())
    }

    pub fn of_guard(guard: &Viable) -> Self {
        let members: Vec<_> = (0..=Viable::WIDE).filter(|&unit| guard.contains(unit)).collect();
        let widen = |unit| if unit == Viable::WIDE { LAST_UNIT } else { unit };
        Self(members.chunk_by(|a, b| a + 1 == *b).map(|run| (run[0], widen(run[run.len() - 1]))).collect())
    }

    pub fn line_terminators() -> Self {
        Self(vec![(0xA, 0xA), (0xD, 0xD), (0x2028, 0x2029)])
    }

    fn clipped(&self, first: u32, last: u32) -> Vec<(u32, u32)> {
        self.0.iter().map(|range| (range.0.max(first), range.1.min(last))).filter(|range| range.0 <= range.1).collect()
    }

    pub fn wide_ranges(&self) -> Vec<(u32, u32)> {
        self.clipped(NARROW, LAST_UNIT)
    }
}

/// The program's tables of Latin-1, eight sets to each.
pub struct Tables {
    symbol: Symbol,
    sets: IndexSet<Vec<(u32, u32)>, FxBuildHasher>,
}

impl Tables {
    pub fn new(symbol: Symbol) -> Self {
        Self { symbol, sets: IndexSet::default() }
    }

    pub fn into_data(self) -> Data {
        let mut bytes = vec![0; self.sets.len().div_ceil(8).max(1) * NARROW as usize];
        for (index, ranges) in self.sets.iter().enumerate() {
            for unit in ranges.iter().flat_map(|&(first, last)| first..=last) {
                bytes[index / 8 * NARROW as usize + unit as usize] |= 1 << (index % 8);
            }
        }
        Data { symbol: self.symbol, bytes, relocations: Vec::new() }
    }

    /// Carries on if `unit` is in the class.
    pub fn require(&mut self, b: &mut Builder, class: &Class, unit: Value, is_wide: bool, otherwise: Block) {
        let last = if is_wide { LAST_UNIT } else { NARROW - 1 };
        let ranges = class.clipped(0, last);
        let is_member = match ranges[..] {
            [(0, end)] if end == last => return,
            [(0, before), (after, end)] if end == last => {
                let is_excluded = b.within(unit, (before + 1).into(), (after - 1).into());
                return b.leave_if(is_excluded, otherwise);
            }
            _ if ranges.len() <= MAX_COMPARED => any_of(b, &ranges, unit),
            _ if !is_wide => self.look_up(b, class, unit),
            _ => {
                let (wide, member, current) = (b.cold_block(), b.block(), b.current);
                b.current = wide;
                let is_member = any_of(b, &class.wide_ranges(), unit);
                b.branch(is_member, member, otherwise);
                b.current = current;
                let is_narrow = b.compare_with(Condition::UnsignedLess, unit, NARROW.into());
                b.require(is_narrow, wide);
                let is_member = self.look_up(b, class, unit);
                b.branch(is_member, member, otherwise);
                b.current = member;
                return;
            }
        };
        b.require(is_member, otherwise);
    }

    fn look_up(&mut self, b: &mut Builder, class: &Class, unit: Value) -> Value {
        let index = self.sets.insert_full(class.clipped(0, NARROW - 1)).0 as u32;
        let table = b.emit(Type::Pointer, Op::Address(self.symbol, index / 8 * NARROW));
        let bits = b.load_narrow(Type::I32, Memory::U8, indexed(table, 0, unit, 1), Region::ANY);
        b.has_any(bits, 1 << (index % 8))
    }
}

fn any_of(b: &mut Builder, ranges: &[(u32, u32)], unit: Value) -> Value {
    let tests: Vec<_> = ranges.iter().map(|&(first, last)| b.within(unit, first.into(), last.into())).collect();
    tests.into_iter().reduce(|any, test| b.binary(BinaryOp::Or, any, test)).unwrap_or_else(|| b.constant(Type::Bool, 0))
}
