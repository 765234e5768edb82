//! <https://tc39.es/ecma262/#sec-boolean-objects>

use super::primitive::{self, WRAPPED};
use crate::prelude::*;

pub static BOOLEAN: Intrinsic =
    Intrinsic::constructor(&Native::constructor("Boolean", 1, boolean), &BOOLEAN_PROTOTYPE, &[]);

pub static BOOLEAN_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &BOOLEAN,
    &[Member::method("toString", 0, boolean_to_string), Member::method("valueOf", 0, value_of)],
)
.with_class(&primitive::BOOLEAN_OBJECT, |cx, prototype| prototype.set_field(cx, WRAPPED, Handle::FALSE));

fn boolean<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let value = Handle::boolean(args.get(0).is_truthy());
    if args.new_target().is_undefined() {
        return Ok(value);
    }
    let wrapper = primitive::BOOLEAN_OBJECT.construct(cx, args)?;
    wrapper.set_field(cx, WRAPPED, value);
    Ok(wrapper)
}

fn this_boolean<'s>(cx: &mut Scope<'s>, this: Handle, method: &str) -> JsResult<Handle<'s>> {
    let value = primitive::unwrap(cx, this);
    if value.boolean_value().is_none() {
        return Err(type_error!(cx, "Boolean.prototype.{method} requires that 'this' be a Boolean"));
    }
    Ok(value)
}

fn boolean_to_string<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    let value = this_boolean(cx, this, "toString")?;
    to_string(cx, value)
}

fn value_of<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    this_boolean(cx, this, "valueOf")
}
