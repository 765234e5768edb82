//! Constructing, and calls whose arguments are in an array.

use super::errors::{as_written, throw_not_callable};
use crate::prelude::*;
use perry_abi::program::function_flags::MAKES_THIS;

fn require_constructor(cx: &mut Scope, callee: Handle, text: Handle) -> JsResult<()> {
    if function::is_constructor(callee) {
        Ok(())
    } else {
        Err(type_error!(cx, "{} is not a constructor", as_written(cx, callee, text)))
    }
}

pub fn create_this<'s>(cx: &mut Scope<'s>, callee: Handle, new_target: Handle, text: Handle) -> JsResult<Handle<'s>> {
    require_constructor(cx, callee, text)?;
    if function::has_flag(callee, MAKES_THIS) { Ok(Handle::UNDEFINED) } else { function::create_this(cx, new_target) }
}

pub fn call_with_array<'s>(
    cx: &mut Scope<'s>,
    callee: Handle,
    this: Handle,
    new_target: Handle,
    arguments: Handle,
    text: Handle,
) -> JsResult<Handle<'s>> {
    if !callee.is_callable() {
        return Err(throw_not_callable(cx, callee, text));
    }
    function::enter_with(cx, callee, this, new_target, Spread(arguments))
}

pub fn collect_arguments<'s>(cx: &mut Scope<'s>, arguments: *mut u64, count: i64) -> Handle<'s> {
    // SAFETY: the slots are below the top, in the frame of the function that is calling.
    array::from_args(cx, unsafe { Args::from_slots(arguments, count.max(0) as usize) })
}
