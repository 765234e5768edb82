//! The `scopes` calls.

use crate::prelude::*;

pub fn new_arguments<'s>(cx: &mut Scope<'s>, values: Handle, _: Handle) -> Handle<'s> {
    cx.root(values)
}

pub fn new_mapped_arguments(cx: &mut Scope, _: Handle, _: Handle, _: Handle, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call new_mapped_arguments is not implemented")
}

pub fn slice_arguments(cx: &mut Scope, _: Handle, _: i64) -> Thrown {
    type_error!(cx, "The runtime call slice_arguments is not implemented")
}

pub fn with_has(cx: &mut Scope, _: Handle, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call with_has is not implemented")
}

pub fn with_get(cx: &mut Scope, _: Handle, _: Handle, _: i64) -> Thrown {
    type_error!(cx, "The runtime call with_get is not implemented")
}

pub fn with_set(cx: &mut Scope, _: Handle, _: Handle, _: Handle, _: i64) -> Thrown {
    type_error!(cx, "The runtime call with_set is not implemented")
}

pub fn check_global(cx: &mut Scope, _: Handle, _: i64) -> Thrown {
    type_error!(cx, "The runtime call check_global is not implemented")
}

pub fn declare_global(cx: &mut Scope, _: Handle, _: Handle, _: i64) -> Thrown {
    type_error!(cx, "The runtime call declare_global is not implemented")
}

pub fn declare_lexical(cx: &mut Scope, _: Handle, _: i64) -> Thrown {
    type_error!(cx, "The runtime call declare_lexical is not implemented")
}

pub fn initialize_lexical(cx: &mut Scope, _: Handle, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call initialize_lexical is not implemented")
}

pub fn direct_eval(cx: &mut Scope, _: Handle, _: Handle, _: Handle, _: Handle, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call direct_eval is not implemented")
}

pub fn delete_global(cx: &mut Scope, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call delete_global is not implemented")
}

pub fn dispose_method(cx: &mut Scope, _: Handle, _: i64) -> Thrown {
    type_error!(cx, "The runtime call dispose_method is not implemented")
}

pub fn suppress(cx: &mut Scope, _: Handle, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call suppress is not implemented")
}
