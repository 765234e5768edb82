//! The `coroutines` calls.

use crate::builtins::{async_generator, generator};
use crate::prelude::*;
use perry_abi::calls::coroutine::ResumeMode;

pub fn new_generator<'s>(cx: &mut Scope<'s>, function: Handle, body: Handle) -> Handle<'s> {
    generator::new(cx, &generator::GENERATOR, function, body)
}

pub fn new_async_generator<'s>(cx: &mut Scope<'s>, function: Handle, body: Handle) -> Handle<'s> {
    generator::new(cx, &async_generator::ASYNC_GENERATOR, function, body)
}

pub fn get_iterator<'s>(cx: &mut Scope<'s>, iterable: Handle, is_async: i64, text: Handle) -> JsResult<Handle<'s>> {
    async_generator::get_iterator(cx, iterable, is_async != 0, text)
}

pub fn delegate<'s>(
    cx: &mut Scope<'s>,
    iterator: Handle,
    next: Handle,
    mode: Handle,
    sent: Handle,
) -> JsResult<Handle<'s>> {
    let mode = async_generator::resume_mode(mode);
    if mode == ResumeMode::Next && iterator.has_tag(Tag::Generator) && iterator::steps(cx, next, iterator) {
        let sent = cx.root(sent.to_option().unwrap_or(Handle::UNDEFINED));
        return generator::method(cx, iterator, mode, sent);
    }
    Ok(async_generator::delegate(cx, iterator, next, mode, sent)?.unwrap_or(Handle::EMPTY))
}
