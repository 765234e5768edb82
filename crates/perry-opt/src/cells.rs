//! The cells that compiled code makes and reads, in terms of MIR.

use perry_abi::cell::{
    Header, Tag, array, collection, function, generator, layout, object, shape, string_iterator, typed_array, vector,
};
use perry_mir::{
    Allocation, Body, Constant, Field, FunctionId, FunctionKind, Op, Place, Program, ScopeId, Storage, Type, Value,
};
use std::sync::Arc;

const fn field(offset: u32, storage: Storage, place: Place) -> Field {
    Field { offset, storage, place }
}

pub const EXTENSION: Field = field(object::EXTENSION, Storage::Tagged, Place::World);
pub const ARRAY_LENGTH: Field = field(array::LENGTH, Storage::Integer, Place::ArrayLength);
pub const ARRAY_ELEMENTS: Field = field(array::ELEMENTS, Storage::Tagged, Place::ArrayElements);
pub const TYPED_LENGTH: Field = field(typed_array::LENGTH, Storage::Integer, Place::World);
pub const TYPED_DATA: Field = field(typed_array::DATA, Storage::Address, Place::TypedData);
pub const COLLECTION_SIZE: Field = field(collection::SIZE, Storage::Integer, Place::CollectionSize);
pub const INSTANCE_SHAPE: Field = field(function::INSTANCE_SHAPE, Storage::Integer, Place::World);

pub const GENERATOR_STATE: Field = field(generator::STATE, Storage::Integer, Place::Generator(generator::STATE));
pub const GENERATOR_BODY: Field = field(generator::BODY, Storage::Tagged, Place::Generator(generator::BODY));
pub const ITERATED_STRING: Field = field(string_iterator::TEXT, Storage::Tagged, Place::Fixed);
pub const STRING_POSITION: Field = field(string_iterator::POSITION, Storage::Integer, Place::StringPosition);
pub const COROUTINE_POINT: Field = field(vector::SLOTS, Storage::Int32, Place::CoroutinePoint);

/// An allocation that has yet to be emitted.
pub struct Cell {
    header: Header,
    words: Vec<(Storage, Value)>,
}

impl Cell {
    pub fn into_parts(self) -> (Op, Vec<Value>, Type) {
        let (words, operands) = self.words.into_iter().unzip();
        (Op::Allocate(Arc::new(Allocation { header: self.header, words })), operands, type_of(self.header))
    }

    /// An object whose first inline slots are these.
    pub fn object(body: &mut Body, layout: u16, shape: u32, slots: impl IntoIterator<Item = (Storage, Value)>) -> Self {
        let empty = (Storage::Tagged, body.constant(Constant::Empty));
        let mut words: Vec<_> = [empty].into_iter().chain(slots).collect();
        words.resize(shape::words(shape) as usize - 1, empty);
        Self { header: Header::new(Tag::Object, layout, shape), words }
    }

    pub fn closure(body: &mut Body, program: &Program, function: FunctionId, environment: Value) -> Self {
        let shape = closure_shape(program.functions[function].info.kind);
        let mut words = vec![
            (Storage::Tagged, body.constant(Constant::Empty)),
            (Storage::Address, body.constant(Constant::Record(function))),
            (Storage::Tagged, environment),
        ];
        words.resize(shape::words(shape) as usize - 1, (Storage::Integer, body.constant(Constant::Int(0))));
        Self { header: Header::new(Tag::Function, layout::NONE, shape), words }
    }

    pub fn environment(body: &mut Body, program: &Program, scope: ScopeId, values: &[Value]) -> Self {
        Self::vector(body, Tag::Environment, program.scopes[scope].slot_count, values)
    }

    pub fn vector(body: &mut Body, tag: Tag, capacity: u32, values: &[Value]) -> Self {
        let mut words: Vec<_> = values.iter().map(|&value| (Storage::Tagged, value)).collect();
        words.resize(capacity.max(1) as usize, (Storage::Tagged, body.constant(Constant::Empty)));
        Self { header: Header::new(tag, layout::NONE, words.len() as u32), words }
    }

    pub fn array(body: &mut Body, elements: Value, length: usize) -> Self {
        let words = vec![
            (Storage::Tagged, body.constant(Constant::Empty)),
            (Storage::Tagged, elements),
            (Storage::Integer, body.constant(Constant::Int(length as i64))),
        ];
        Self { header: Header::new(Tag::Array, layout::DENSE_ARRAY, shape::ARRAY), words }
    }
}

pub fn type_of(header: Header) -> Type {
    match header.tag {
        Tag::Function => Type::CALLABLE,
        tag if tag >= Tag::FIRST_OBJECT => Type::PLAIN_OBJECT,
        _ => Type::INTERNAL,
    }
}

pub fn closure_shape(kind: FunctionKind) -> u32 {
    match kind {
        FunctionKind::Method | FunctionKind::CoroutineBody => shape::FUNCTION,
        FunctionKind::Constructor => shape::CONSTRUCTOR,
        FunctionKind::BaseClass | FunctionKind::DerivedClass => shape::CLASS,
        FunctionKind::Async => shape::ASYNC_FUNCTION,
        FunctionKind::Generator => shape::GENERATOR_FUNCTION,
        FunctionKind::AsyncGenerator => shape::ASYNC_GENERATOR_FUNCTION,
    }
}

/// The function of a closure that this value allocates.
pub fn allocated_function(body: &Body, value: Value) -> Option<FunctionId> {
    let node = &body.nodes[value];
    match (&node.op, node.operands.get(1).and_then(|&record| body.as_constant(record))) {
        (Op::Allocate(_), Some(Constant::Record(function))) => Some(function),
        _ => None,
    }
}
