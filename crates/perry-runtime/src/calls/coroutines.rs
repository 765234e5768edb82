//! The `coroutines` calls.

use crate::builtins::{array_iterator, async_generator, generator};
use crate::prelude::*;

pub fn new_generator<'s>(cx: &mut Scope<'s>, function: Handle, body: Handle) -> Handle<'s> {
    generator::new(cx, &generator::GENERATOR, function, body)
}

pub fn new_async_generator<'s>(cx: &mut Scope<'s>, function: Handle, body: Handle) -> Handle<'s> {
    generator::new(cx, &async_generator::ASYNC_GENERATOR, function, body)
}

pub fn get_iterator<'s>(cx: &mut Scope<'s>, iterable: Handle, is_async: i64, text: Handle) -> JsResult<Handle<'s>> {
    async_generator::get_iterator(cx, iterable, is_async != 0, text)
}

pub(super) use generator::{last_suspension, resume_generator};

pub fn real_iterator<'s>(cx: &mut Scope<'s>, array: Handle, index: Handle) -> Handle<'s> {
    array_iterator::values_from(cx, array, index.number_value().map_or(0, |index| index as u64))
}

pub fn delegate<'s>(
    cx: &mut Scope<'s>,
    iterator: Handle,
    next: Handle,
    mode: Handle,
    sent: Handle,
) -> JsResult<Handle<'s>> {
    Ok(async_generator::delegate(cx, iterator, next, async_generator::resume_mode(mode), sent)?
        .unwrap_or(Handle::EMPTY))
}
