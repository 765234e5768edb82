//! Literals, spreads and the operations that the library's array methods start with.

use crate::ops;
use crate::prelude::*;
use crate::shape;
use smallvec::SmallVec;

pub fn new_object<'s>(cx: &mut Scope<'s>, shape: i64, values: Args) -> Handle<'s> {
    let shape = shape::from_word(cx, shape as u32);
    let fits = shape
        .with_fields(|fields| fields.iter().zip(values.iter()).all(|(field, value)| shape::fits(field.kind, value)));
    if fits {
        return object::build(cx, |_| shape, |cx, index| values.get(index).get(cx));
    }
    let properties: SmallVec<[_; 16]> =
        values.iter().enumerate().map(|(index, value)| (shape.field(index).key, value)).collect();
    object::from_properties(cx, &properties)
}

pub use array::from_args as new_array;

pub fn grow_array(cx: &mut Scope, array: Handle) -> JsResult<()> {
    make_room(cx, array, array::capacity(cx, array) + 1)
}

fn make_room(cx: &mut Scope, array: Handle, needed: usize) -> JsResult<()> {
    if needed > array::MAX_DENSE_LENGTH {
        return Err(array::invalid_length(cx));
    }
    array::reserve(cx, array, needed);
    Ok(())
}

pub fn append_element(cx: &mut Scope, array: Handle, value: Handle) -> JsResult<()> {
    make_room(cx, array, array::length(array) as usize + 1).map(|()| array::push_within_capacity(cx, array, value))
}

pub use array::append as append_array;
pub use iterator::append_all as append_spread;
pub(super) use object::clone as clone_object;
pub use ops::is_array;

pub fn copy_properties(cx: &mut Scope, target: Handle, source: Handle, _: &Site) -> JsResult<()> {
    object::copy_data_properties(cx, target, source, &[])
}

pub fn rest_properties<'s>(cx: &mut Scope<'s>, site: &Site, operands: Args) -> JsResult<Handle<'s>> {
    let mut excluded = SmallVec::<[Key; 8]>::new();
    for key in operands.skip(1).iter() {
        excluded.push(to_property_key(cx, key)?);
    }
    object::clone_without(cx, operands.get(0), &excluded, site)
}

pub fn array_species_create<'s>(cx: &mut Scope<'s>, original: Handle, length: Handle) -> JsResult<Handle<'s>> {
    let length = to_length(cx, length)?;
    crate::builtins::array::species_create(cx, original, length)
}

pub fn length_of(cx: &mut Scope, object: Handle) -> JsResult<Value<'static>> {
    length_of_array_like(cx, object).map(Value::unsigned)
}
