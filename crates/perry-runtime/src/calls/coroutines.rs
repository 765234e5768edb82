//! The `coroutines` calls.

use crate::prelude::*;

pub fn new_generator(cx: &mut Scope, _: Handle, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call new_generator is not implemented")
}

pub fn new_async_generator(cx: &mut Scope, _: Handle, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call new_async_generator is not implemented")
}

pub fn get_iterator(cx: &mut Scope, _: Handle, _: i64, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call get_iterator is not implemented")
}

pub fn delegate(cx: &mut Scope, _: Handle, _: Handle, _: Handle, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call delegate is not implemented")
}
