//! The `classes_and_literals` calls.

use crate::prelude::*;

pub fn create_class(cx: &mut Scope, _: Handle, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call create_class is not implemented")
}

pub fn define_method(cx: &mut Scope, _: Handle, _: Handle, _: Handle, _: i64) -> Thrown {
    type_error!(cx, "The runtime call define_method is not implemented")
}

pub fn parent_of(cx: &mut Scope, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call parent_of is not implemented")
}

pub fn init_prototype(cx: &mut Scope, _: Handle, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call init_prototype is not implemented")
}

pub fn set_function_name(cx: &mut Scope, _: Handle, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call set_function_name is not implemented")
}

pub fn new_private_name(cx: &mut Scope, _: Handle, _: i64) -> Thrown {
    type_error!(cx, "The runtime call new_private_name is not implemented")
}

pub fn new_template_object(cx: &mut Scope, _: Handle, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call new_template_object is not implemented")
}

pub fn parse_literal(cx: &mut Scope, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call parse_literal is not implemented")
}

pub fn is_constructor(_: &Scope, operand: Value) -> bool {
    function::is_constructor(operand)
}

pub fn throw_about(cx: &mut Scope, _: Handle, _: Handle) -> Thrown {
    type_error!(cx, "The runtime call throw_about is not implemented")
}
