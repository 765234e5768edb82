//! What specialised code calls in place of a built-in that it has recognised.

use crate::prelude::*;
use crate::string::atoms;
use perry_abi::string::MAX_MATCHED_LENGTH;

pub(super) use crate::builtins::collection::{collection_iterator, entry_value, step_collection};
pub(super) use crate::builtins::generator::{can_resume, enter_generator, leave_generator, yielded};

pub fn new_array_of_length<'s>(cx: &mut Scope<'s>, length: i64) -> Handle<'s> {
    array::with_length(cx, length as usize)
}

pub fn find_atom<'s>(cx: &mut Scope<'s>, operand: Handle) -> Handle<'s> {
    if !operand.is_string() || string::length(operand) > MAX_MATCHED_LENGTH {
        return Handle::UNDEFINED;
    }
    let flat = string::flatten(cx, operand);
    let found = atoms::known(flat.get(cx)).or_else(|| atoms::find_and_thin(cx, flat.get(cx)));
    found.map_or(Handle::UNDEFINED, |atom| cx.root(atom))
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
    super::properties::get_keyed(cx, arguments, key)
}
