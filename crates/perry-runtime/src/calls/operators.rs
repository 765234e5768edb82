//! Operators and conversions, on operands of any type.

use super::math;
use crate::builtins::bigint::{self, Binary, Unary};
use crate::builtins::{GLOBAL, function as function_builtins};
use crate::object::{cache, storage, watch};
use crate::ops;
use crate::prelude::*;
use std::cmp::Ordering;

pub fn add<'s>(cx: &mut Scope<'s>, left: Handle, right: Handle) -> JsResult<Handle<'s>> {
    let (left, right) = (to_primitive(cx, left, Hint::Default)?, to_primitive(cx, right, Hint::Default)?);
    if !left.is_string() && !right.is_string() {
        return arithmetic(cx, Binary::Add, left, right, |left, right| left + right);
    }
    let (left, right) = (ops::to_string(cx, left)?, ops::to_string(cx, right)?);
    string::concat(cx, left, right)
}

#[inline(always)]
fn arithmetic<'s>(
    cx: &mut Scope<'s>,
    operator: Binary,
    left: Handle,
    right: Handle,
    on_numbers: fn(f64, f64) -> f64,
) -> JsResult<Handle<'s>> {
    match (left.number_value(), right.number_value()) {
        (Some(left), Some(right)) => Ok(cx.number(on_numbers(left, right))),
        _ if left.is_bigint() && right.is_bigint() => bigint::binary(cx, operator, left, right),
        _ => convert_and_apply(cx, operator, left, right, on_numbers),
    }
}

#[inline(never)]
fn convert_and_apply<'s>(
    cx: &mut Scope<'s>,
    operator: Binary,
    left: Handle,
    right: Handle,
    on_numbers: fn(f64, f64) -> f64,
) -> JsResult<Handle<'s>> {
    let (left, right) = (ops::to_numeric(cx, left)?, ops::to_numeric(cx, right)?);
    match (left.number_value(), right.number_value()) {
        (Some(left), Some(right)) => Ok(cx.number(on_numbers(left, right))),
        (None, None) => bigint::binary(cx, operator, left, right),
        _ => Err(type_error!(cx, "Cannot mix BigInt and other types, use explicit conversions")),
    }
}

macro_rules! arithmetic_operators {
    ($($name:ident $operator:ident $on_numbers:expr;)*) => {$(
        pub fn $name<'s>(cx: &mut Scope<'s>, left: Handle, right: Handle) -> JsResult<Handle<'s>> {
            arithmetic(cx, Binary::$operator, left, right, $on_numbers)
        }
    )*};
}

arithmetic_operators! {
    subtract Subtract |left, right| left - right;
    multiply Multiply |left, right| left * right;
    divide Divide |left, right| left / right;
    remainder Remainder math::double_remainder;
    exponentiate Exponentiate math::pow;
    bit_and BitAnd |left, right| (number_to_int32(left) & number_to_int32(right)) as f64;
    bit_or BitOr |left, right| (number_to_int32(left) | number_to_int32(right)) as f64;
    bit_xor BitXor |left, right| (number_to_int32(left) ^ number_to_int32(right)) as f64;
    shift_left ShiftLeft |left, right| number_to_int32(left).wrapping_shl(number_to_int32(right) as u32) as f64;
    shift_right ShiftRight |left, right| number_to_int32(left).wrapping_shr(number_to_int32(right) as u32) as f64;
    shift_right_unsigned ShiftRightUnsigned |left, right| (number_to_int32(left) as u32).wrapping_shr(number_to_int32(right) as u32) as f64;
}

macro_rules! relational_operators {
    ($($name:ident $holds:ident;)*) => {$(
        pub fn $name(cx: &mut Scope, left: Handle, right: Handle) -> JsResult<bool> {
            let order = match (left.number_value(), right.number_value()) {
                (Some(left), Some(right)) => left.partial_cmp(&right),
                _ if left.is_bigint() && right.is_bigint() => Some(bigint::compare_bigints(left.get(cx), right.get(cx))),
                _ => compare(cx, left, right)?,
            };
            Ok(order.is_some_and(Ordering::$holds))
        }
    )*};
}

relational_operators! {
    less is_lt;
    less_or_equal is_le;
    greater is_gt;
    greater_or_equal is_ge;
}

macro_rules! unary_operators {
    ($($name:ident $operator:ident |$number:ident| $result:expr;)*) => {$(
        pub fn $name<'s>(cx: &mut Scope<'s>, operand: Handle) -> JsResult<Handle<'s>> {
            let operand = ops::to_numeric(cx, operand)?;
            match operand.number_value() {
                Some($number) => Ok(cx.number($result)),
                None => bigint::unary(cx, Unary::$operator, operand),
            }
        }
    )*};
}

unary_operators! {
    negate Negate |number| -number;
    bit_not BitNot |number| !number_to_int32(number) as f64;
    increment Increment |number| number + 1.0;
    decrement Decrement |number| number - 1.0;
}

pub use ops::{is_loosely_equal as loose_equal, to_numeric, to_string};

pub fn to_object<'s>(cx: &mut Scope<'s>, operand: Handle) -> JsResult<Handle<'s>> {
    if operand.is_nullish()
        && let Some(method) = crate::builtins::stack_trace::calling_built_in(cx)
        && !["flatMap", "from", "sort", "toSorted"].contains(&&*method)
    {
        require_object_coercible(cx, operand, &format!("Array.prototype.{method}"))?;
    }
    ops::to_object(cx, operand)
}

pub fn strict_equal(_: &Scope, left: Value, right: Value) -> bool {
    is_strictly_equal(left, right)
}

pub fn to_number(cx: &mut Scope, operand: Handle) -> JsResult<Value<'static>> {
    ops::to_number(cx, operand).map(Value::number)
}

pub fn to_property_key<'s>(cx: &mut Scope<'s>, operand: Handle) -> JsResult<Handle<'s>> {
    let primitive = to_primitive(cx, operand, Hint::String)?;
    if primitive.is_symbol() || operand.is_number() { Ok(primitive) } else { to_string(cx, primitive) }
}

pub fn to_receiver<'s>(cx: &mut Scope<'s>, operand: Handle) -> JsResult<Handle<'s>> {
    if operand.is_nullish() { Ok(GLOBAL.get(cx)) } else { to_object(cx, operand) }
}

pub fn to_boolean(_: &Scope, operand: Value) -> bool {
    operand.is_truthy()
}

pub fn type_of<'s>(cx: &mut Scope<'s>, operand: Handle) -> Handle<'s> {
    cx.root(match operand.tag() {
        Some(Tag::String) => name!(cx, "string"),
        Some(Tag::Symbol) => name!(cx, "symbol"),
        Some(Tag::BigInt) => name!(cx, "bigint"),
        Some(tag) if tag >= Tag::FIRST_CALLABLE => name!(cx, "function"),
        None if operand.is_number() => name!(cx, "number"),
        None if operand.is_undefined() => name!(cx, "undefined"),
        None if !operand.is_null() => name!(cx, "boolean"),
        _ => name!(cx, "object"),
    })
}

/// A watched class has a shape to itself, so the site can keep its prototype until that or `Symbol.hasInstance` changes.
pub fn instance_of(cx: &mut Scope, operand: Handle, class: Handle, site: &Site) -> JsResult<bool> {
    let is_constructor =
        class.is_object() && function::has_instance_shape(class) && !function_builtins::is_bound(class);
    if is_constructor {
        watch::as_prototype(cx, class);
    }
    let result = ops::instance_of(cx, operand, class)?;
    let is_original = |method: Value| function_builtins::HAS_INSTANCE.is(method);
    if is_constructor && cache::is_inherited(cx, class.get(cx), symbol::HAS_INSTANCE, is_original) {
        let key = name!(cx, "prototype");
        let found = storage::find(crate::shape::of(cx, class), class.get(cx), key);
        let data = found.filter(|(_, attributes)| !attributes.has(Attributes::ACCESSOR.with(Attributes::UNBORN)));
        if let Some(prototype) = data.map(|(place, _)| place.read(class.get(cx))).filter(|value| value.is_object()) {
            if site.other_shape.get() == 0 {
                cx.isolate().caches.depend(key, site.other_shape.as_ptr().cast());
            }
            site.forget_answers();
            site.set_other(cx, class.header().shape, symbol::HAS_INSTANCE, prototype);
        }
    }
    Ok(result)
}

pub use string::concat_all as concatenate;

pub fn concatenate_pair<'s>(cx: &mut Scope<'s>, left: Handle, right: Handle) -> JsResult<Handle<'s>> {
    let (left, right) = (to_string(cx, left)?, to_string(cx, right)?);
    string::concat(cx, left, right)
}

pub fn compare_strings(cx: &mut Scope, left: Handle, right: Handle) -> i64 {
    string::compare(cx, left, right) as i64
}

pub fn find_string(cx: &mut Scope, string: Handle, needle: Handle, from: i64) -> i64 {
    let [string, needle] = [string, needle].map(|text| string::flatten(cx, text));
    super::fast::find_string(cx, string.get(cx), needle.get(cx), from).expect("both are flat")
}

pub fn has_string_at(cx: &mut Scope, string: Handle, needle: Handle, at: i64) -> bool {
    let [string, needle] = [string, needle].map(|text| string::flatten(cx, text));
    super::fast::has_string_at(cx, string.get(cx), needle.get(cx), at).expect("both are flat")
}

pub fn flatten_string(cx: &mut Scope, string: Handle) {
    string::flatten(cx, string);
}

pub fn string_from_code_unit<'s>(cx: &mut Scope<'s>, unit: i64) -> Handle<'s> {
    string::from_code_unit(cx, unit as u16)
}

pub fn substring<'s>(cx: &mut Scope<'s>, string: Handle, start: i64, end: i64) -> Handle<'s> {
    string::substring(cx, string, start as usize..end as usize)
}
