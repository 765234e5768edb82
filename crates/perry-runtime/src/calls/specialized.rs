//! What specialised code calls in place of a built-in that it has recognised.

use crate::prelude::*;

pub(super) use crate::builtins::collection::{collection_iterator, entry_value, step_collection};
pub(super) use crate::builtins::generator::{can_resume, enter_generator, leave_generator, yielded};

pub fn new_array_of_length<'s>(cx: &mut Scope<'s>, length: i64) -> Handle<'s> {
    array::with_length(cx, length as usize)
}

pub fn find_atom<'s>(cx: &mut Scope<'s>, operand: Handle) -> Handle<'s> {
    if operand.is_string() {
        string::flatten(cx, operand);
    }
    cx.root(super::fast::find_atom(cx, operand.get(cx)).expect("it is no rope"))
}

pub fn apply_array<'s>(cx: &mut Scope<'s>, callee: Handle, this: Handle, arguments: Handle) -> JsResult<Handle<'s>> {
    call_with(cx, callee, this, Spread(arguments))
}

pub fn get_argument<'s>(cx: &mut Scope<'s>, values: Handle, key: Handle, callee: Handle) -> JsResult<Handle<'s>> {
    if let Some(argument) = number_as_index(key).and_then(|index| array::element(values.get(cx), index as usize)) {
        return Ok(cx.root(argument));
    }
    let copy = array::copy_range(cx, values, 0..array::length(values) as usize);
    let arguments = super::scopes::new_arguments(cx, copy, callee);
    let key = to_property_key(cx, key)?;
    get(cx, arguments, key)
}
