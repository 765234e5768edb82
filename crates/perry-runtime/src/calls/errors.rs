//! The errors that generated code throws by itself.

use crate::error::ErrorKind;
use crate::prelude::*;

pub fn throw_error(cx: &mut Scope, kind: i64, message: Handle) -> Thrown {
    // In the order of `perry_abi::calls::ErrorKind`.
    let kind = [ErrorKind::Type, ErrorKind::Reference, ErrorKind::Range, ErrorKind::Syntax][kind as usize];
    let error = error::new(cx, kind, message);
    cx.throw(error)
}

pub fn throw_uninitialized(cx: &mut Scope, name: Handle) -> Thrown {
    throw_error!(cx, Reference, "Cannot access '{}' before initialization", describe(cx, name))
}

pub fn throw_not_callable(cx: &mut Scope, callee: Handle, text: Handle) -> Thrown {
    type_error!(cx, "{} is not a function", as_written(cx, callee, text))
}

/// An operand's source text, or failing that its value.
pub(super) fn as_written(cx: &mut Scope, operand: Handle, text: Handle) -> String {
    if text.is_undefined() { error::describe_with_type(cx, operand) } else { describe(cx, text) }
}
