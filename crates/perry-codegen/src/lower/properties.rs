//! Inline fast paths for property access on values of unknown shape: the first entries of an inline cache, and the
//! elements of a dense array.

use super::Lowerer;
use super::builder::{at, indexed};
use perry_abi::RuntimeCall as Call;
use perry_abi::cell::{WORD, array, layout, object, shape, vector};
use perry_abi::isolate::InlineCache;
use perry_abi::value;
use perry_lir::{Address, BinaryOp, Block, Condition, Region, Type, Value};
use perry_mir::{self as mir, Constant, Place};

/// Inclusive ranges of the layouts of arrays.
const WRITABLE: [u16; 2] = [layout::DENSE_ARRAY; 2];
const READABLE: [u16; 2] = [layout::DENSE_ARRAY, layout::FROZEN_ARRAY];

pub fn has_fast_path(call: Call) -> bool {
    matches!(call, Call::GetNamed | Call::SetNamed | Call::SetNamedSloppy | Call::DefineNamed | Call::GetGlobal)
        || matches!(call, Call::GetKeyed | Call::SetKeyed | Call::SetKeyedSloppy | Call::HasKeyed | Call::IteratorStep)
        || call == Call::InstanceOf
}

impl Lowerer<'_> {
    /// Ends in `done` with the result, or in `slow`. `cache` is an offset into the isolate.
    pub(super) fn property_fast_path(&mut self, call: Call, inst: mir::Value, cache: u32, done: Block, slow: Block) {
        let operands = &self.body.nodes[inst].operands[..];
        let result = match call {
            Call::GetNamed => return self.get_named(inst, cache, done, slow),
            Call::GetKeyed if self.has_cached_symbol(operands[1], cache, slow) => {
                return self.get_named(inst, cache, done, slow);
            }
            Call::SetKeyed | Call::SetKeyedSloppy if self.has_cached_symbol(operands[1], cache, slow) => {
                self.set_named(call, operands, cache, done, slow);
                self.b.word(value::UNDEFINED)
            }
            Call::InstanceOf => self.instance_of(operands, cache, done, slow),
            Call::GetGlobal => {
                let global = self.b.load(Type::Tagged, at(self.isolate, cache + InlineCache::PAYLOAD), Region::ANY);
                self.require_present(global, slow)
            }
            Call::GetKeyed => self.element(operands, READABLE, slow).1,
            Call::IteratorStep => {
                let next = self.tagged(operands[1]);
                let by_index = self.b.equals(next, value::EMPTY);
                self.b.require(by_index, slow);
                self.element(&[operands[0], operands[2]], WRITABLE, slow).1
            }
            Call::HasKeyed => {
                self.element(operands, READABLE, slow);
                self.b.constant(Type::Bool, 1)
            }
            Call::SetKeyed | Call::SetKeyedSloppy => {
                let boxed = self.tagged(operands[2]);
                let (address, _) = self.element(operands, WRITABLE, slow);
                let region = self.region(Place::Element);
                self.store_with_barrier(address, region, operands[2], boxed);
                self.b.word(value::UNDEFINED)
            }
            _ => {
                self.set_named(call, operands, cache, done, slow);
                self.b.word(value::UNDEFINED)
            }
        };
        self.b.jump(done, &[result]);
    }

    /// Carries on if a value that the program holds, which is never `EMPTY`, is a cell.
    fn require_receiver(&mut self, operand: mir::Value, otherwise: Block) -> Value {
        let boxed = self.tagged(operand);
        self.require_cell_of(boxed, self.body.ty(operand) - mir::Type::EMPTY, otherwise);
        boxed
    }

    /// If a key is known to be a symbol, carries on where it is the one that the cache is about.
    fn has_cached_symbol(&mut self, key: mir::Value, cache: u32, otherwise: Block) -> bool {
        let is_symbol = self.body.ty(key).is(mir::Type::SYMBOL);
        if is_symbol {
            let key = self.tagged(key);
            let cached = self.b.load(Type::I64, at(self.isolate, cache + InlineCache::SYMBOL), Region::ANY);
            let same = self.b.compare(Condition::Equal, key, cached);
            self.b.require(same, otherwise);
        }
        is_symbol
    }

    fn require_present(&mut self, boxed: Value, otherwise: Block) -> Value {
        let empty = self.b.equals(boxed, value::EMPTY);
        self.b.leave_if(empty, otherwise);
        boxed
    }

    /// Carries on if the cache has this shape at `field`, and gives the offset that follows it.
    fn require_cached(&mut self, shape: Value, field: u32, otherwise: Block) -> Value {
        let pair = self.b.load(Type::I64, at(self.isolate, field), Region::ANY);
        let expected = self.b.low_half(pair);
        let same = self.b.compare(Condition::Equal, shape, expected);
        self.b.require(same, otherwise);
        self.b.binary_with(BinaryOp::ShiftRightUnsigned, pair, 32)
    }

    fn get_named(&mut self, inst: mir::Value, cache: u32, done: Block, slow: Block) {
        let operands = &self.body.nodes[inst].operands;
        let receiver = self.require_receiver(operands[0], slow);
        let shape = self.shape_of(receiver);
        let length = self.image.program.strings.find("length").map(Constant::String);
        if length.is_some() && self.body.as_constant(operands[1]) == length {
            self.length_fast_path(receiver, shape, done);
        }
        let ways: &[u32] = match self.is_called[inst] {
            true => &[InlineCache::OTHER_SHAPE, InlineCache::OWN_SHAPE, InlineCache::OVERFLOW_SHAPE],
            false => &[InlineCache::OWN_SHAPE, InlineCache::OVERFLOW_SHAPE, InlineCache::OTHER_SHAPE],
        };
        for (index, &way) in ways.iter().enumerate() {
            let next = if index + 1 == ways.len() { slow } else { self.b.side_block() };
            let offset = self.require_cached(shape, cache + way, next);
            let address = match way {
                InlineCache::OWN_SHAPE => indexed(receiver, 0, offset, 1),
                InlineCache::OVERFLOW_SHAPE => self.overflow_slot(receiver, offset),
                _ => at(self.isolate, cache + InlineCache::PAYLOAD),
            };
            let found = self.b.load(Type::Tagged, address, Region::ANY);
            self.b.jump(done, &[found]);
            self.b.current = next;
        }
    }

    fn overflow_slot(&mut self, receiver: Value, offset: Value) -> Address {
        indexed(self.b.load(Type::Tagged, at(receiver, object::EXTENSION), Region::ANY), 0, offset, 1)
    }

    fn instance_of(&mut self, operands: &[mir::Value], cache: u32, done: Block, slow: Block) -> Value {
        let (class, primitive) = (self.require_receiver(operands[1], slow), self.b.block());
        let class_shape = self.shape_of(class);
        self.require_cached(class_shape, cache + InlineCache::OTHER_SHAPE, slow);
        self.in_block(primitive, |this| {
            let no = this.b.constant(Type::Bool, 0);
            this.b.jump(done, &[no]);
        });
        let operand = self.require_receiver(operands[0], primitive);
        let shape = self.shape_of(operand);
        let second = self.b.side_block();
        self.in_block(second, |this| {
            let answer = this.require_cached(shape, cache + InlineCache::OVERFLOW_SHAPE, slow);
            let answer = this.b.compare_with(Condition::NotEqual, answer, 0);
            this.b.jump(done, &[answer]);
        });
        let answer = self.require_cached(shape, cache + InlineCache::OWN_SHAPE, second);
        self.b.compare_with(Condition::NotEqual, answer, 0)
    }

    /// Carries on for anything but an array or a string.
    fn length_fast_path(&mut self, receiver: Value, shape: Value, done: Block) {
        let (dense, string) = (self.b.block(), self.b.block());
        let layout = self.layout_of(receiver);
        let is_dense = self.b.within(layout, READABLE[0].into(), READABLE[1].into());
        self.b.leave_if(is_dense, dense);
        let is_string = self.b.equals(shape, shape::STRING.into());
        self.b.leave_if(is_string, string);
        self.in_block(dense, |this| {
            let region = this.region(Place::ArrayLength);
            let length = this.b.load(Type::I64, at(receiver, array::LENGTH), region);
            let boxed = this.box_int(length);
            this.b.jump(done, &[boxed]);
        });
        self.in_block(string, |this| {
            let length = this.string_length(receiver);
            let boxed = this.box_int32(length);
            this.b.jump(done, &[boxed]);
        });
    }

    fn set_named(&mut self, call: Call, operands: &[mir::Value], cache: u32, done: Block, slow: Block) {
        let boxed = self.tagged(operands[2]);
        let receiver = self.require_receiver(operands[0], slow);
        let (shape, store) = (self.shape_of(receiver), self.b.join(Type::I64));
        let mut not_added = slow;
        if call != Call::DefineNamed {
            not_added = self.b.side_block();
            self.in_block(not_added, |this| {
                let offset = this.require_cached(shape, cache + InlineCache::OVERFLOW_SHAPE, slow);
                let slot = this.overflow_slot(receiver, offset);
                this.store_with_barrier(slot, Region::ANY, operands[2], boxed);
                let undefined = this.b.word(value::UNDEFINED);
                this.b.jump(done, &[undefined]);
            });
            let not_own = self.b.block();
            let offset = self.require_cached(shape, cache + InlineCache::OWN_SHAPE, not_own);
            self.b.jump(store, &[offset]);
            self.b.current = not_own;
        }
        let offset = self.require_cached(shape, cache + InlineCache::OTHER_SHAPE, not_added);
        let header = self.b.load(Type::I64, at(self.isolate, cache + InlineCache::PAYLOAD), Region::ANY);
        let [layout, shape] = [16, 32].map(|bits| self.b.binary_with(BinaryOp::ShiftRightUnsigned, header, bits));
        self.set_shape(receiver, layout, shape);
        self.b.jump(store, &[offset]);
        let offset = self.b.enter_join(store);
        self.store_with_barrier(indexed(receiver, 0, offset, 1), Region::ANY, operands[2], boxed);
    }

    /// The address and value of an element that is there. The first operands are the array and the index.
    fn element(&mut self, operands: &[mir::Value], layouts: [u16; 2], other: Block) -> (Address, Value) {
        let index = self.require_int32(operands[1], other);
        let array = self.require_receiver(operands[0], other);
        let layout = self.layout_of(array);
        let is_dense = self.b.within(layout, layouts[0].into(), layouts[1].into());
        self.b.require(is_dense, other);
        let [length, elements, element] =
            [Place::ArrayLength, Place::ArrayElements, Place::Element].map(|p| self.region(p));
        let length = self.b.load(Type::I64, at(array, array::LENGTH), length);
        let in_bounds = self.b.compare(Condition::UnsignedLess, index, length);
        self.b.require(in_bounds, other);
        let elements = self.b.load(Type::Tagged, at(array, array::ELEMENTS), elements);
        let address = indexed(elements, vector::SLOTS, index, WORD);
        let element = self.b.load(Type::Tagged, address, element);
        (address, self.require_present(element, other))
    }
}
