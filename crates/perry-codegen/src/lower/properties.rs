//! Inline fast paths for property access on values of unknown shape: the first entries of an inline cache, and the
//! elements of a dense array.

use super::Lowerer;
use super::builder::{at, indexed};
use perry_abi::RuntimeCall as Call;
use perry_abi::calls::coroutine::{ResumeMode, Suspension};
use perry_abi::cell::generator::{self, State};
use perry_abi::cell::{Header, Tag, WORD, array, function, layout, object, shape, vector};
use perry_abi::isolate::InlineCache;
use perry_abi::value;
use perry_lir::{Address, BinaryOp, Block, Condition, Memory, Region, Type, Value};
use perry_mir::{self as mir, Constant, Place};

pub fn has_fast_path(call: Call) -> bool {
    matches!(call, Call::GetNamed | Call::SetNamed | Call::SetNamedSloppy | Call::DefineNamed | Call::GetGlobal)
        || matches!(call, Call::GetKeyed | Call::SetKeyed | Call::SetKeyedSloppy | Call::HasKeyed | Call::IteratorStep)
}

impl Lowerer<'_> {
    /// Ends in `done` with the result, or in `slow`. `cache` is an offset into the isolate.
    pub(super) fn property_fast_path(
        &mut self,
        call: Call,
        operands: &[mir::Value],
        cache: u32,
        done: Block,
        slow: Block,
    ) {
        let result = match call {
            Call::GetNamed => return self.get_named(operands, cache, done, slow),
            Call::GetGlobal => {
                let global = self.b.load(Type::Tagged, at(self.isolate, cache + InlineCache::PAYLOAD), Region::ANY);
                self.require_present(global, slow)
            }
            Call::GetKeyed => self.dense_element(operands[0], operands[1], slow).1,
            Call::IteratorStep => {
                let (next, not_by_index) = (self.tagged(operands[1]), self.b.block());
                let by_index = self.b.equals(next, value::EMPTY);
                self.b.require(by_index, not_by_index);
                self.in_block(not_by_index, |this| this.step_generator(operands[0], next, done, slow));
                self.dense_element(operands[0], operands[2], slow).1
            }
            Call::HasKeyed => {
                self.dense_element(operands[0], operands[1], slow);
                self.b.constant(Type::Bool, 1)
            }
            Call::SetKeyed | Call::SetKeyedSloppy => {
                let boxed = self.tagged(operands[2]);
                let (address, _) = self.dense_element(operands[0], operands[1], slow);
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

    /// Calls a generator's body, if that is what the iterator is and it is waiting to go on.
    fn step_generator(&mut self, iterator: mir::Value, next: Value, done: Block, slow: Block) {
        let is_original = self.b.equals(next, value::TRUE);
        self.b.require(is_original, slow);
        let iterator = self.tagged(iterator);
        let tag = self.b.load_narrow(Type::I32, Memory::U8, at(iterator, Header::TAG), Region::ANY);
        let is_generator = self.b.equals(tag, Tag::Generator as u64);
        self.b.require(is_generator, slow);
        let state = self.b.load(Type::I64, at(iterator, generator::STATE), Region::ANY);
        let is_waiting = self.b.compare_with(Condition::UnsignedLessOrEqual, state, State::Suspended as u64);
        self.b.require(is_waiting, slow);
        let running = self.b.word(State::Running as u64);
        self.b.store(at(iterator, generator::STATE), Region::ANY, running);

        let body = self.b.load(Type::Tagged, at(iterator, generator::BODY), Region::ANY);
        let [undefined, mode] =
            [value::UNDEFINED, value::box_int(ResumeMode::Next as i32)].map(|bits| self.b.word(bits));
        let entry = self.entry_of(body);
        let status = self.enter(entry, &[body, undefined, mode, undefined], undefined);
        let (other, threw) = (self.b.block(), self.b.equals(status, value::EXCEPTION));
        self.b.leave_if(threw, other);
        let body = self.b.load(Type::Tagged, at(iterator, generator::BODY), Region::ANY);
        let frame = self.b.load(Type::Tagged, at(body, function::ENVIRONMENT), Region::ANY);
        let point = self.b.load(Type::I64, at(frame, vector::SLOTS), Region::ANY);
        let suspension = self.b.binary_with(BinaryOp::And, point, 3);
        let yielded = self.b.equals(suspension, Suspension::Yield as u64);
        self.b.require(yielded, other);
        let suspended = self.b.word(State::Suspended as u64);
        self.b.store(at(iterator, generator::STATE), Region::ANY, suspended);
        self.b.jump(done, &[status]);

        self.b.current = other;
        let value = self.call_runtime(Call::FinishStep, &[iterator, status]);
        self.check_status(value);
        self.b.jump(done, &[value]);
    }

    fn require_present(&mut self, boxed: Value, otherwise: Block) -> Value {
        let empty = self.b.equals(boxed, value::EMPTY);
        self.b.leave_if(empty, otherwise);
        boxed
    }

    fn cached(&mut self, ty: Type, offset: u32) -> Value {
        self.b.load_narrow(ty, Memory::U32, at(self.isolate, offset), Region::ANY)
    }

    fn require_cached_shape(&mut self, shape: Value, offset: u32, otherwise: Block) {
        let expected = self.cached(Type::I32, offset);
        let same = self.b.compare(Condition::Equal, shape, expected);
        self.b.require(same, otherwise);
    }

    fn get_named(&mut self, operands: &[mir::Value], cache: u32, done: Block, slow: Block) {
        let receiver = self.require_cell(operands[0], slow);
        let shape = self.shape_of(receiver);
        let length = self.image.program.strings.find("length").map(Constant::String);
        if self.body.as_constant(operands[1]) == length {
            self.length_fast_path(receiver, shape, done);
        }
        let not_own = self.b.block();
        self.require_cached_shape(shape, cache + InlineCache::OWN_SHAPE, not_own);
        let offset = self.cached(Type::I64, cache + InlineCache::OWN_OFFSET);
        let own = self.b.load(Type::Tagged, indexed(receiver, 0, offset, 1), Region::ANY);
        self.b.jump(done, &[own]);
        self.b.current = not_own;
        let not_inherited = self.b.block();
        self.require_cached_shape(shape, cache + InlineCache::OTHER_SHAPE, not_inherited);
        let inherited = self.b.load(Type::Tagged, at(self.isolate, cache + InlineCache::PAYLOAD), Region::ANY);
        self.b.jump(done, &[inherited]);
        self.b.current = not_inherited;
        let (extension, offset) = self.overflow_slot(receiver, shape, cache, slow);
        let overflowed = self.b.load(Type::Tagged, indexed(extension, 0, offset, 1), Region::ANY);
        self.b.jump(done, &[overflowed]);
    }

    fn overflow_slot(&mut self, receiver: Value, shape: Value, cache: u32, otherwise: Block) -> (Value, Value) {
        self.require_cached_shape(shape, cache + InlineCache::OVERFLOW_SHAPE, otherwise);
        let extension = self.b.load(Type::Tagged, at(receiver, object::EXTENSION), Region::ANY);
        (extension, self.cached(Type::I64, cache + InlineCache::OVERFLOW_OFFSET))
    }

    /// Carries on for anything but an array or a string.
    fn length_fast_path(&mut self, receiver: Value, shape: Value, done: Block) {
        let (dense, string) = (self.b.block(), self.b.block());
        let layout = self.layout_of(receiver);
        let is_dense = self.b.equals(layout, layout::DENSE_ARRAY.into());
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
        let receiver = self.require_cell(operands[0], slow);
        let (shape, store) = (self.shape_of(receiver), self.b.join(Type::I64));
        let mut not_added = slow;
        if call != Call::DefineNamed {
            not_added = self.b.block();
            self.in_block(not_added, |this| {
                let (extension, offset) = this.overflow_slot(receiver, shape, cache, slow);
                this.store_with_barrier(indexed(extension, 0, offset, 1), Region::ANY, operands[2], boxed);
                let undefined = this.b.word(value::UNDEFINED);
                this.b.jump(done, &[undefined]);
            });
            let not_own = self.b.block();
            self.require_cached_shape(shape, cache + InlineCache::OWN_SHAPE, not_own);
            let offset = self.cached(Type::I64, cache + InlineCache::OWN_OFFSET);
            self.b.jump(store, &[offset]);
            self.b.current = not_own;
        }
        self.require_cached_shape(shape, cache + InlineCache::OTHER_SHAPE, not_added);
        let header = self.b.load(Type::I64, at(self.isolate, cache + InlineCache::PAYLOAD), Region::ANY);
        let [layout, shape] = [16, 32].map(|bits| self.b.binary_with(BinaryOp::ShiftRightUnsigned, header, bits));
        self.set_shape(receiver, layout, shape);
        let offset = self.cached(Type::I64, cache + InlineCache::OTHER_OFFSET);
        self.b.jump(store, &[offset]);
        let offset = self.b.enter_join(store);
        self.store_with_barrier(indexed(receiver, 0, offset, 1), Region::ANY, operands[2], boxed);
    }

    /// The address and value of an element that is there.
    fn dense_element(&mut self, array: mir::Value, index: mir::Value, other: Block) -> (Address, Value) {
        let index = self.require_int32(index, other);
        let array = self.require_cell(array, other);
        let layout = self.layout_of(array);
        let is_dense = self.b.equals(layout, layout::DENSE_ARRAY.into());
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
