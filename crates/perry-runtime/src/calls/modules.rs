//! The `modules` calls.

use crate::prelude::*;

pub fn run_modules(cx: &mut Scope, _: Handle, _: i64) -> Thrown {
    type_error!(cx, "The runtime call run_modules is not implemented")
}

pub fn import_module(cx: &mut Scope, _: i64, _: Handle, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call import_module is not implemented")
}

pub fn import_meta(cx: &mut Scope, _: i64) -> Thrown {
    type_error!(cx, "The runtime call import_meta is not implemented")
}

pub fn module_namespace(cx: &mut Scope, _: i64) -> Thrown {
    type_error!(cx, "The runtime call module_namespace is not implemented")
}

pub fn foreign_export(cx: &mut Scope, _: i64, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call foreign_export is not implemented")
}

pub fn module_object(cx: &mut Scope, _: i64) -> Thrown {
    type_error!(cx, "The runtime call module_object is not implemented")
}

pub fn new_require(cx: &mut Scope, _: i64) -> Thrown {
    type_error!(cx, "The runtime call new_require is not implemented")
}
