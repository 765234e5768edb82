//! Reading strings.

use super::Lowerer;
use super::builder::{at, indexed};
use perry_abi::RuntimeCall;
use perry_abi::cell::layout;
use perry_abi::string::{self, form};
use perry_lir::{BinaryOp, Block, Condition, Memory, Type, Value};
use perry_mir::{self as mir, Place};

impl Lowerer<'_> {
    pub(super) fn string_length(&mut self, string: Value) -> Value {
        let region = self.region(Place::Fixed);
        self.b.load_narrow(Type::I64, Memory::U32, at(string, string::LENGTH), region)
    }

    pub(super) fn code_unit(&mut self, string: mir::Value, index: mir::Value) -> Value {
        let (string, index, region) = (self.tagged(string), self.int(index), self.region(Place::Fixed));
        let (indirect, rope, slice) = (self.b.block(), self.b.cold_block(), self.b.block());
        let (flat, wide, done) = (self.b.block(), self.b.block(), self.b.join(Type::I64));
        let (base, position) = (self.b.parameter(flat, Type::Tagged), self.b.parameter(flat, Type::I64));
        let layout = self.layout_of(string);
        let is_indirect = self.b.has_any(layout, (form::SLICE | form::ROPE).into());
        self.b.leave_if(is_indirect, indirect);
        self.b.jump(flat, &[string, index]);

        self.b.current = indirect;
        let is_rope = self.b.has_any(layout, form::ROPE.into());
        self.b.branch(is_rope, rope, slice);
        self.b.current = rope;
        self.call_runtime(RuntimeCall::FlattenString, &[string]);
        self.b.jump(slice, &[]);
        self.b.current = slice;
        let whole = self.b.load(Type::Tagged, at(string, string::SLICE_BASE), region);
        let start = self.b.load_narrow(Type::I64, Memory::U32, at(string, string::SLICE_START), region);
        let shifted = self.b.binary(BinaryOp::AddExact, index, start);
        self.b.jump(flat, &[whole, shifted]);

        self.b.current = flat;
        let layout = self.layout_of(base);
        let is_wide = self.b.has_any(layout, form::WIDE.into());
        self.b.leave_if(is_wide, wide);
        for (block, memory, scale) in [(self.b.current, Memory::U8, 1), (wide, Memory::U16, 2)] {
            self.b.current = block;
            let unit = self.b.load_narrow(Type::I64, memory, indexed(base, string::DATA, position, scale), region);
            self.b.jump(done, &[unit]);
        }
        self.b.enter_join(done)
    }

    /// The static string of a Latin-1 code unit.
    pub(super) fn character(&mut self, unit: Value, otherwise: Block) -> Value {
        let is_latin1 = self.b.compare_with(Condition::UnsignedLess, unit, 256);
        self.b.require(is_latin1, otherwise);
        let first = self.address(Type::I64, self.statics.characters());
        let distance = self.b.binary_with(BinaryOp::MultiplyExact, unit, string::CHARACTER_STRIDE.into());
        self.b.binary(BinaryOp::Add, first, distance)
    }

    /// Goes to `no` if two strings at different addresses are plainly unequal, and otherwise carries on.
    pub(super) fn rule_out_equal_strings(&mut self, left: Value, right: Value, no: Block) {
        let [left_layout, right_layout] = [left, right].map(|string| self.layout_of(string));
        let common = self.b.binary(BinaryOp::And, left_layout, right_layout);
        let both_atoms = self.b.has_any(common, form::ATOM.into());
        self.b.leave_if(both_atoms, no);
        let [left_length, right_length] = [left, right].map(|string| self.string_length(string));
        let same_length = self.b.compare(Condition::Equal, left_length, right_length);
        self.b.require(same_length, no);
    }

    /// Ends in `maybe` if a cell could have the text of an atom that it is not.
    pub(super) fn rule_out_constant(&mut self, cell: Value, atom_length: usize, no: Block, maybe: Block) {
        let layout = self.layout_of(cell);
        let is_loose_string =
            self.b.within(layout, layout::FIRST_STRING.into(), (layout::FIRST_STRING + form::ATOM - 1).into());
        self.b.require(is_loose_string, no);
        let length = self.string_length(cell);
        let same_length = self.b.equals(length, atom_length as u64);
        self.b.branch(same_length, maybe, no);
    }
}
