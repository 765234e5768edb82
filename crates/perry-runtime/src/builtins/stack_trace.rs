//! The `stack` of errors.

use crate::prelude::*;

/// Gives a new error its `stack`, before it has any other property. `constructor` is the new target, or `undefined`.
pub fn capture(cx: &mut Scope, error: Handle, _constructor: Handle) {
    object::add(cx, error, name!(cx, "stack"), Handle::UNDEFINED, Attributes::HIDDEN);
}
