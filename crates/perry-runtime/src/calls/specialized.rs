//! The `specialized` calls.

use crate::prelude::*;

pub fn new_array_of_length(cx: &mut Scope, _: i64) -> Thrown {
    type_error!(cx, "The runtime call new_array_of_length is not implemented")
}

pub fn apply_array(cx: &mut Scope, _: Handle, _: Handle, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call apply_array is not implemented")
}

pub fn get_argument(cx: &mut Scope, _: Handle, _: Handle, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call get_argument is not implemented")
}
