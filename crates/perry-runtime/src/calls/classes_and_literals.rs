//! The `classes_and_literals` calls.

use crate::builtins::json;
use crate::object::{ordinary, watch};
use crate::prelude::*;
use perry_abi::calls::method_flags;

/// <https://tc39.es/ecma262/#sec-runtime-semantics-classdefinitionevaluation>
pub fn create_class<'s>(cx: &mut Scope<'s>, constructor: Handle, parent: Handle) -> JsResult<Handle<'s>> {
    let prototype = if parent.is_empty() {
        object::new(cx)
    } else if parent.is_null() {
        object::create(cx, parent)
    } else if !function::is_constructor(parent) {
        return Err(type_error!(cx, "Class extends value {} is not a constructor or null", describe(cx, parent)));
    } else {
        let inherited = get(cx, parent, name!(cx, "prototype"))?;
        if !inherited.is_object() && !inherited.is_null() {
            return Err(type_error!(
                cx,
                "Class extends value does not have valid prototype property {}",
                describe(cx, inherited)
            ));
        }
        ordinary::set_prototype_of(cx, constructor, parent);
        object::create(cx, inherited)
    };
    object::add(cx, prototype, name!(cx, "constructor"), constructor, Attributes::HIDDEN);
    object::add(cx, constructor, name!(cx, "prototype"), prototype, Attributes::NONE);
    watch::class_created(cx, constructor)?;
    Ok(prototype)
}

pub fn define_method(cx: &mut Scope, target: Handle, key: Handle, function: Handle, flags: i64) -> JsResult<()> {
    let (key, has) = (to_property_key(cx, key)?, |flag| flags & flag != 0);
    let attributes = if has(method_flags::ENUMERABLE) { Attributes::DEFAULT } else { Attributes::HIDDEN };
    let (prefix, descriptor) = match (has(method_flags::GETTER), has(method_flags::SETTER)) {
        (true, _) => ("get ", Descriptor::accessor(Some(function), None, attributes)),
        (_, true) => ("set ", Descriptor::accessor(None, Some(function), attributes)),
        _ => ("", Descriptor::data(function, attributes)),
    };
    if has(method_flags::SET_NAME) {
        function::set_name(cx, function, key, prefix);
    }
    define_property_or_throw(cx, target, key, &descriptor)
}

pub fn parent_of<'s>(cx: &mut Scope<'s>, object: Handle) -> Handle<'s> {
    ordinary::get_prototype_of(cx, object)
}

pub fn init_prototype(cx: &mut Scope, object: Handle, prototype: Handle) {
    if prototype.is_object() || prototype.is_null() {
        ordinary::set_prototype_of(cx, object, prototype);
    }
}

pub fn set_function_name(cx: &mut Scope, function: Handle, key: Handle) -> JsResult<()> {
    to_property_key(cx, key).map(|key| function::set_name(cx, function, key, ""))
}

pub fn new_private_name<'s>(cx: &mut Scope<'s>, description: Handle, flags: i64) -> Handle<'s> {
    symbol::new(cx, description, flags as u32)
}

/// <https://tc39.es/ecma262/#sec-gettemplateobject>
pub fn new_template_object<'s>(cx: &mut Scope<'s>, cooked: Handle<'s>, raw: Handle) -> JsResult<Handle<'s>> {
    set_integrity_level(cx, raw, IntegrityLevel::Frozen)?;
    object::add(cx, cooked, name!(cx, "raw"), raw, Attributes::NONE);
    set_integrity_level(cx, cooked, IntegrityLevel::Frozen).map(|_| cooked)
}

pub fn parse_literal<'s>(cx: &mut Scope<'s>, text: Handle) -> JsResult<Handle<'s>> {
    json::parse(cx, text)
}

pub fn is_constructor(_: &Scope, operand: Value) -> bool {
    function::is_constructor(operand)
}

pub fn throw_about(cx: &mut Scope, message: Handle, subject: Handle) -> Thrown {
    let message = string::to_rust(message, cx);
    // Source text that the message quotes comes first, and may have a `%` of its own.
    match message.rsplit_once('%') {
        Some((before, after)) => type_error!(cx, "{before}{}{after}", describe(cx, subject)),
        None => type_error!(cx, "{message}"),
    }
}
