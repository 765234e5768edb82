//! The `library_literals` calls.

use crate::prelude::*;

pub fn new_regexp(cx: &mut Scope, _: Handle, _: Handle, _: &Site) -> Thrown {
    type_error!(cx, "The runtime call new_regexp is not implemented")
}

pub fn parse_bigint(cx: &mut Scope, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call parse_bigint is not implemented")
}
