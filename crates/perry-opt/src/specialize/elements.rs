//! Arrays, typed arrays and strings by index, and iteration over arrays.

use super::{Outcomes, Specializer};
use crate::cells::{self, Cell};
use crate::predict::{Guess, Numeric, Object, Slot, kind};
use perry_abi::cell::{ElementType, Tag, layout, shape};
use perry_abi::{Fuse, RuntimeCall as Call};
use perry_mir::{Comparison, Constant, IntChecks, IntOp, Op, Test, Type, Value};

pub const DENSE: Test = Test::Layout(layout::DENSE_ARRAY, layout::DENSE_ARRAY);
/// Dense, with the original prototype and no named properties.
pub const PLAIN_ARRAY: Test = Test::Shape(shape::ARRAY, shape::ARRAY);

const MAX_INLINE_LITERAL: usize = 64;
/// Room in an empty array, which is nearly always about to be filled.
const FIRST_CAPACITY: u32 = 4;
const MAX_PRESIZED_LENGTH: i64 = 1 << 24;
const MAX_CONTAINER_ARMS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Container {
    Array,
    Typed(ElementType),
    String,
}

impl Container {
    fn test(self) -> Test {
        match self {
            Self::Array => DENSE,
            Self::Typed(element) => Test::Layout(element.layout(), element.layout()),
            Self::String => Test::Type(Type::STRING),
        }
    }
}

impl Specializer<'_> {
    /// The kinds of container that a value is predicted to be, if it is nothing else.
    fn containers(&self, value: Value) -> Option<Vec<Container>> {
        let guess = self.guess(value);
        let mut containers = Vec::from_iter(guess.has(kind::STRING).then_some(Container::String));
        for &id in &guess.objects {
            let container = match *self.object(id) {
                Object::Array(..) if !self.world.predictions.heap.traits[id].irregular => Container::Array,
                Object::Foreign("Buffer") => Container::Typed(ElementType::Uint8),
                Object::Typed(element) if element <= ElementType::Float64 => Container::Typed(element),
                _ => return None,
            };
            if !containers.contains(&container) {
                containers.push(container);
            }
        }
        (!guess.is_weak() && (1..=MAX_CONTAINER_ARMS).contains(&containers.len())).then_some(containers)
    }

    /// Whether a value is known or predicted to be an array as it was born.
    pub(super) fn is_plain_array(&self, value: Value) -> bool {
        self.body.nodes[value].op == Op::Refine(PLAIN_ARRAY)
            || self.containers(value).is_some_and(|containers| containers == [Container::Array])
                && self.has_only_pristine_arrays(value)
    }

    fn has_only_pristine_arrays(&self, value: Value) -> bool {
        self.guess(value)
            .objects
            .iter()
            .all(|&id| !matches!(self.object(id), Object::Array(..)) || self.is_pristine(id))
    }

    pub(super) fn new_array(&mut self, values: &[Value]) -> Value {
        let capacity = if values.is_empty() { FIRST_CAPACITY } else { values.len() as u32 };
        let cell = Cell::vector(&mut self.body, Tag::Elements, capacity, values);
        let elements = self.allocate(cell);
        let cell = Cell::array(&mut self.body, elements, values.len());
        self.allocate(cell)
    }

    pub(super) fn new_array_of_length(&mut self, length: Value) -> Value {
        if self.body.as_constant(length) == Some(Constant::Int(0)) {
            return self.new_array(&[]);
        }
        let (length, limit) = (self.as_int(length), self.int(MAX_PRESIZED_LENGTH));
        let length = self.emit_exiting(Op::GuardBounds, &[length, limit], Type::INT);
        self.emit_typed(Op::Runtime(Call::NewArrayOfLength), &[length], Type::PLAIN_OBJECT)
    }

    pub(super) fn specialize_array_call(&mut self, call: Call, operands: &[Value]) -> Option<Value> {
        let empty = self.constant(Constant::Empty);
        Some(match call {
            Call::NewArray if operands.len() <= MAX_INLINE_LITERAL => self.new_array(operands),
            Call::AppendElement if operands[1] != empty => {
                let array = self.guard(operands[0], DENSE);
                self.push(array, operands[1]);
                self.undefined()
            }
            Call::LengthOf if self.containers(operands[0]) == Some(vec![Container::Array]) => {
                let array = self.guard(operands[0], DENSE);
                self.load(array, cells::ARRAY_LENGTH)
            }
            Call::LengthOf => self.length_of_literal(operands[0])?,
            Call::ArraySpeciesCreate
                if self.ty(operands[0]).is(Type::UNDEFINED) && self.numeric(operands[1]).is_some() =>
            {
                self.new_array_of_length(operands[1])
            }
            Call::ArraySpeciesCreate if self.is_plain_array(operands[0]) && self.numeric(operands[1]).is_some() => {
                self.guard(operands[0], PLAIN_ARRAY);
                self.guard_fuse(Fuse::ArraySpecies);
                self.new_array_of_length(operands[1])
            }
            // The library asks this of each index, and a hole is rare.
            Call::HasKeyed if self.is_in_library() && self.containers(operands[0])? == [Container::Array] => {
                let (array, index) = (self.guard(operands[0], DENSE), self.index(operands[1])?);
                self.present_element(array, index);
                self.boolean(true)
            }
            Call::IteratorOpen if self.is_plain_array(operands[0]) => {
                self.guard_fuse(Fuse::ArrayIteration);
                self.guard(operands[0], PLAIN_ARRAY)
            }
            Call::IteratorOpen
                if self.guess(operands[0]).objects.iter().all(|&id| matches!(self.object(id), Object::Typed(_))) =>
            {
                let [Container::Typed(element)] = self.containers(operands[0])?[..] else { return None };
                self.guard_fuse(Fuse::ArrayIteration);
                self.guard_fuse(Fuse::TypedArrays);
                self.guard(operands[0], Test::Shape(shape::typed_array(element), shape::typed_array(element)))
            }
            Call::IteratorMethod if self.opened_as_array(operands[0], operands[1]) => empty,
            Call::IteratorClose if operands[1] == empty => {
                self.guard_fuse(Fuse::ArrayIteration);
                self.undefined()
            }
            _ => return None,
        })
    }

    fn opened_as_array(&self, iterable: Value, iterator: Value) -> bool {
        matches!(self.body.nodes[iterator].op, Op::Guard(Test::Shape(..)))
            && self.body.origin_of(iterator) == self.body.origin_of(iterable)
    }

    pub(super) fn is_in_library(&self) -> bool {
        self.world.program.is_library(self.frame().function)
    }

    /// A key that is predicted to be a number, as an `Int`.
    pub(super) fn index(&mut self, key: Value) -> Option<Value> {
        let guess = self.guess(key);
        // What indexes an array is a whole number, wherever it came from.
        let is_number = self.numeric(key).is_some()
            || guess.has(kind::UNKNOWN | kind::VAGUE) && !guess.has(kind::STRING | kind::SYMBOL);
        (is_number && !self.ty(key).is(Type::BOOLEAN)).then(|| self.as_int(key))
    }

    fn element_guess(&self, array: Value, index: Value) -> Guess {
        let heap = &self.world.predictions.heap;
        let slots = match self.body.as_constant(index) {
            Some(Constant::Int(index)) => [Slot::Index(index as u32), Slot::Changed],
            _ => [Slot::Element; 2],
        };
        let cells = self.guess(array).objects.into_iter().flat_map(|id| slots.map(|slot| heap.get(id, slot)));
        cells.flatten().fold(Guess::default(), Guess::or)
    }

    fn load_element(&mut self, array: Value, index: Value, in_bounds: Value) -> Value {
        let elements = self.load(array, cells::ARRAY_ELEMENTS);
        let element = self.emit(Op::LoadElement, &[elements, in_bounds]);
        self.with_guess(element, self.element_guess(array, index))
    }

    fn guard_bounds(&mut self, index: Value, length: Value) -> Value {
        self.emit_exiting(Op::GuardBounds, &[index, length], Type::INT)
    }

    pub(super) fn present_element(&mut self, array: Value, index: Value) -> Value {
        let length = self.load(array, cells::ARRAY_LENGTH);
        let in_bounds = self.guard_bounds(index, length);
        let element = self.load_element(array, index, in_bounds);
        self.guard_type(element, Type::ANY)
    }

    /// Carries on where the index is in bounds, with a copy of it that cannot be used elsewhere.
    pub(super) fn fork_on_bounds(&mut self, index: Value, length: Value) -> (Value, super::Path) {
        let in_bounds = self.emit_folded(Op::Compare(Comparison::InBounds), &[index, length]);
        let outside = self.fork(in_bounds);
        let pinned =
            if self.body.as_constant(index).is_some() { index } else { self.refine(index, Test::Type(Type::INT)) };
        (pinned, outside)
    }

    /// The element at an index, or `missing` outside the bounds.
    fn read_container(
        &mut self,
        container: Container,
        receiver: Value,
        index: Value,
        missing: Option<Value>,
    ) -> Outcomes {
        let length = match container {
            Container::Array => self.load(receiver, cells::ARRAY_LENGTH),
            Container::Typed(_) => self.load(receiver, cells::TYPED_LENGTH),
            Container::String => self.emit_folded(Op::StringLength, &[receiver]),
        };
        let (in_bounds, outside) = match missing {
            Some(_) => {
                let (in_bounds, outside) = self.fork_on_bounds(index, length);
                (in_bounds, Some(outside))
            }
            None => (self.guard_bounds(index, length), None),
        };
        let value = match container {
            Container::Array => self.load_element(receiver, index, in_bounds),
            Container::Typed(element) => {
                let data = self.load(receiver, cells::TYPED_DATA);
                let number = self.emit(Op::LoadTyped(element), &[data, in_bounds]);
                self.with_guess(number, Guess::element_of(element))
            }
            Container::String => {
                let unit = self.emit(Op::CodeUnit, &[receiver, in_bounds]);
                self.runtime(Call::StringFromCodeUnit, &[unit])
            }
        };
        self.only(value).into_iter().chain(outside.zip(missing)).collect()
    }

    pub(super) fn element_or_undefined(&mut self, array: Value, index: Value) -> Outcomes {
        let undefined = self.undefined();
        self.read_present(Container::Array, array, index, undefined)
    }

    /// The same as [`Self::read_container`], where a hole would be a surprise.
    fn read_present(&mut self, container: Container, receiver: Value, index: Value, missing: Value) -> Outcomes {
        let mut outcomes = self.read_container(container, receiver, index, Some(missing));
        self.path = outcomes[0].0;
        let element = self.guard_type(outcomes[0].1, Type::ANY);
        outcomes[0] = (self.path, element);
        outcomes
    }

    pub(super) fn get_keyed(&mut self, operands: &[Value]) -> Option<Outcomes> {
        let Some(containers) = self.containers(operands[0]) else { return self.element_of_literal(operands) };
        let may_miss = !self.usage().expects_a_value() && !self.is_in_library();
        let (index, undefined) = (self.index(operands[1])?, self.undefined());
        let is_plain = self.is_plain_array(operands[0]);
        let mut outcomes = Outcomes::new();
        for (number, &container) in containers.iter().enumerate() {
            let (receiver, otherwise) = self.arm(operands[0], container.test(), number + 1 == containers.len());
            // An untested element of a typed array is wanted as a number.
            let may_miss = may_miss && (self.usage().tested || !matches!(container, Container::Typed(_)));
            let mut results =
                self.read_container(container, receiver, index, may_miss.then_some(undefined)).into_iter();
            let (found, mut value) = results.next().expect("an index may be in bounds");
            let mut missing: Outcomes = results.collect();
            self.path = found;
            if container == Container::Array && may_miss && self.usage().tested {
                let is_present = self.emit(Op::is(Type::ANY), &[value]);
                missing.push((self.fork(is_present), undefined));
                value = self.refine(value, Test::Type(Type::ANY));
            } else if container == Container::Array {
                value = self.guard_type(value, Type::ANY);
            }
            outcomes.push((self.path, value));
            if !missing.is_empty() {
                self.merge(missing);
                self.body.blocks[self.path.block].cold |= !self.usage().tested;
                self.prove_absent(container, receiver, is_plain);
                outcomes.push((self.path, undefined));
            }
            self.path = otherwise.unwrap_or(self.path);
        }
        Some(if containers == [Container::String] { self.keep_unit(outcomes) } else { outcomes })
    }

    /// Guards that nothing supplies an index that the container itself lacks.
    fn prove_absent(&mut self, container: Container, receiver: Value, is_plain: bool) {
        if container == Container::Array && !is_plain {
            let never = self.boolean(false);
            return self.guard_that(never);
        }
        if container == Container::Array {
            self.guard(receiver, PLAIN_ARRAY);
        }
        self.guard_fuse(Fuse::NoInheritedElements);
    }

    pub(super) fn set_keyed(&mut self, call: Call, operands: &[Value]) -> Option<Outcomes> {
        let containers = self.containers(operands[0]).filter(|containers| !containers.contains(&Container::String))?;
        if containers != [Container::Array] && (call == Call::DefineKeyed || self.numeric(operands[2]).is_none()) {
            return None;
        }
        // An array with properties of its own may have setters where it has no elements.
        if containers.contains(&Container::Array) && !self.has_only_pristine_arrays(operands[0]) {
            return None;
        }
        let (index, undefined) = (self.index(operands[1])?, self.undefined());
        let mut outcomes = Outcomes::new();
        for (number, &container) in containers.iter().enumerate() {
            let test = if container == Container::Array { PLAIN_ARRAY } else { container.test() };
            let (receiver, otherwise) = self.arm(operands[0], test, number + 1 == containers.len());
            match container {
                Container::Typed(element) => self.store_typed(element, receiver, index, operands[2]),
                _ => self.store_element(receiver, index, operands[2], call == Call::DefineKeyed),
            }
            outcomes.push((self.path, undefined));
            self.path = otherwise.unwrap_or(self.path);
        }
        Some(outcomes)
    }

    fn store_typed(&mut self, element: ElementType, array: Value, index: Value, value: Value) {
        let wraps = !matches!(element, ElementType::Float32 | ElementType::Float64 | ElementType::Uint8Clamped);
        let number = if wraps { self.as_bits(value) } else { self.as_double(value) };
        let length = self.load(array, cells::TYPED_LENGTH);
        let in_bounds = self.guard_bounds(index, length);
        let data = self.load(array, cells::TYPED_DATA);
        self.emit(Op::StoreTyped(element), &[data, in_bounds, number]);
    }

    fn store_element(&mut self, array: Value, index: Value, value: Value, is_definition: bool) {
        if !is_definition {
            self.guard_fuse(Fuse::NoInheritedElements);
        }
        let length = self.load(array, cells::ARRAY_LENGTH);
        let traits = &self.world.predictions.heap.traits;
        let in_bounds = if self.guess(array).objects.iter().all(|&id| traits[id].presized) {
            self.guard_bounds(index, length)
        } else {
            let (in_bounds, outside) = self.fork_on_bounds(index, length);
            let mut outcomes = self.only(in_bounds);
            self.path = outside;
            // A gap that reaches past the capacity is for the runtime to weigh.
            let (one, capacity) = (self.int(1), self.capacity_of(array));
            let limit = self.emit(Op::Int(IntOp::Add, IntChecks::default()), &[capacity, one]);
            let index = self.guard_bounds(index, limit);
            self.lengthen(array, index);
            outcomes.push((self.path, index));
            self.merge(outcomes)
        };
        let elements = self.load(array, cells::ARRAY_ELEMENTS);
        self.emit(Op::StoreElement, &[elements, in_bounds, value]);
    }

    fn capacity_of(&mut self, array: Value) -> Value {
        let elements = self.load(array, cells::ARRAY_ELEMENTS);
        self.emit(Op::ShapeWord, &[elements])
    }

    /// Makes `index`, which is at most the capacity, the array's last. Gives the new length.
    fn lengthen(&mut self, array: Value, index: Value) -> Value {
        let (capacity, one, undefined) = (self.capacity_of(array), self.int(1), self.undefined());
        let has_room = self.compare(Comparison::Less, index, capacity);
        let full = self.fork(has_room);
        let mut outcomes = self.only(undefined);
        self.enter_cold(full);
        self.runtime(Call::GrowArray, &[array]);
        outcomes.push((self.path, undefined));
        self.merge(outcomes);
        let length = self.emit(Op::Int(IntOp::Add, IntChecks::default()), &[index, one]);
        self.emit(Op::Store(cells::ARRAY_LENGTH), &[array, length]);
        length
    }

    /// Gives the new length.
    pub(super) fn push(&mut self, array: Value, value: Value) -> Value {
        let index = self.load(array, cells::ARRAY_LENGTH);
        let length = self.lengthen(array, index);
        let elements = self.load(array, cells::ARRAY_ELEMENTS);
        self.emit(Op::StoreElement, &[elements, index, value]);
        length
    }

    pub(super) fn pop(&mut self, array: Value) -> Outcomes {
        let (length, zero, one) = (self.load(array, cells::ARRAY_LENGTH), self.int(0), self.int(1));
        let has_elements = self.compare(Comparison::Less, zero, length);
        let none = self.fork(has_elements);
        let last = self.emit(Op::Int(IntOp::Subtract, IntChecks::default()), &[length, one]);
        let last = self.refine(last, Test::Type(Type::INT));
        let element = self.load_element(array, last, last);
        let (value, elements) = (self.guard_type(element, Type::ANY), self.load(array, cells::ARRAY_ELEMENTS));
        let (empty, undefined) = (self.constant(Constant::Empty), self.undefined());
        self.emit(Op::StoreElement, &[elements, last, empty]);
        self.emit(Op::Store(cells::ARRAY_LENGTH), &[array, last]);
        [(self.path, value), (none, undefined)].into()
    }

    pub(super) fn step_array(&mut self, operands: &[Value]) -> Option<Outcomes> {
        let (iterator, empty) = (operands[0], self.constant(Constant::Empty));
        let container = match self.containers(iterator)?[..] {
            [typed @ Container::Typed(_)] => typed,
            [Container::Array] if operands[1] == empty || self.is_plain_array(iterator) => Container::Array,
            _ => return None,
        };
        if self.numeric(operands[2]) != Some(Numeric::Int)
            || self.body.as_constant(operands[1]).is_some_and(|next| next != Constant::Empty)
        {
            return None;
        }
        // In a coroutine the iterator comes back from the frame, and only its prediction is left.
        self.guard_type(operands[1], Type::EMPTY);
        let (array, index) = (self.guard(iterator, container.test()), self.as_int(operands[2]));
        if container != Container::Array {
            // A step throws once the buffer is detached.
            let length = self.load(array, cells::TYPED_LENGTH);
            self.guard_that(length);
        }
        Some(self.read_present(container, array, index, empty))
    }
}
