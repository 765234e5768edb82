//! The `exits` calls.

use crate::prelude::*;

pub fn exit(cx: &mut Scope, _: *mut u64) -> Thrown {
    type_error!(cx, "The runtime call exit is not implemented")
}
