//! <https://tc39.es/ecma262/#sec-testing-and-comparison-operations>

use crate::builtins::{bigint, proxy};
use crate::prelude::*;
use std::cmp::Ordering;

#[inline]
pub fn is_strictly_equal(left: Value, right: Value) -> bool {
    if left.is_number() {
        return left.number_value() == right.number_value();
    }
    left == right
        || match (left.tag(), right.tag()) {
            (Some(Tag::String), Some(Tag::String)) => string::equal(left, right),
            (Some(Tag::BigInt), Some(Tag::BigInt)) => crate::bigint::equal(left, right),
            _ => false,
        }
}

#[inline]
pub fn same_value_zero(left: Value, right: Value) -> bool {
    is_strictly_equal(left, right) || [left, right].iter().all(|value| value.number_value().is_some_and(f64::is_nan))
}

pub fn same_value(left: Value, right: Value) -> bool {
    match (left.number_value(), right.number_value()) {
        (Some(left), Some(right)) => left.to_bits() == right.to_bits() || left.is_nan() && right.is_nan(),
        _ => is_strictly_equal(left, right),
    }
}

pub fn is_loosely_equal(cx: &mut Scope, left: Handle, right: Handle) -> JsResult<bool> {
    if left.is_nullish() || right.is_nullish() {
        return Ok(left.is_nullish() && right.is_nullish());
    }
    if left.is_object() && right.is_object() {
        return Ok(left.is(right));
    }
    let (left, right) = (to_primitive(cx, left, Hint::Default)?, to_primitive(cx, right, Hint::Default)?);
    if left.is_nullish()
        || right.is_nullish()
        || left.is_symbol()
        || right.is_symbol()
        || left.is_string() && right.is_string()
    {
        return Ok(is_strictly_equal(left.get(cx), right.get(cx)));
    }
    Ok(compare_primitives(cx, left, right)? == Some(Ordering::Equal))
}

/// <https://tc39.es/ecma262/#sec-islessthan>, converting from left to right. `None` means unordered.
pub fn compare(cx: &mut Scope, left: Handle, right: Handle) -> JsResult<Option<Ordering>> {
    let (left, right) = (to_primitive(cx, left, Hint::Number)?, to_primitive(cx, right, Hint::Number)?);
    compare_primitives(cx, left, right)
}

fn compare_primitives(cx: &mut Scope, left: Handle, right: Handle) -> JsResult<Option<Ordering>> {
    if left.is_string() && right.is_string() {
        return Ok(Some(string::compare(cx, left, right)));
    }
    if !left.is_bigint() && right.is_bigint() {
        return Ok(compare_primitives(cx, right, left)?.map(Ordering::reverse));
    }
    if left.is_bigint() {
        let right = if right.is_string() { right } else { to_numeric(cx, right)? };
        return Ok(bigint::compare(cx, left, right));
    }
    Ok(to_number(cx, left)?.partial_cmp(&to_number(cx, right)?))
}

/// <https://tc39.es/ecma262/#sec-isarray>
#[inline]
pub fn is_array(cx: &mut Scope, value: Handle) -> JsResult<bool> {
    if value.has_tag(Tag::Proxy) { proxy::is_array(cx, value) } else { Ok(value.has_tag(Tag::Array)) }
}
