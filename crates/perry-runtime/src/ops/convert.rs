//! <https://tc39.es/ecma262/#sec-type-conversion>

use crate::builtins::{bigint, primitive};
use crate::prelude::*;
use crate::string::atoms;

pub const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    Default,
    Number,
    String,
}

#[inline]
pub fn to_primitive<'s>(cx: &mut Scope<'s>, value: Handle, hint: Hint) -> JsResult<Handle<'s>> {
    if value.is_object() { object_to_primitive(cx, value, hint) } else { Ok(cx.root(value)) }
}

fn object_to_primitive<'s>(cx: &mut Scope<'s>, object: Handle, hint: Hint) -> JsResult<Handle<'s>> {
    let Some(method) = get_method(cx, object, symbol::TO_PRIMITIVE)? else {
        return ordinary_to_primitive(cx, object, hint);
    };
    let hint = match hint {
        Hint::Default => name!(cx, "default"),
        Hint::Number => name!(cx, "number"),
        Hint::String => name!(cx, "string"),
    };
    let result = call(cx, method, object, &[cx.root(hint)])?;
    if result.is_object() { Err(type_error!(cx, "Cannot convert object to primitive value")) } else { Ok(result) }
}

pub fn ordinary_to_primitive<'s>(cx: &mut Scope<'s>, object: Handle, hint: Hint) -> JsResult<Handle<'s>> {
    let (value_of, to_string) = (name!(cx, "valueOf"), name!(cx, "toString"));
    for key in if hint == Hint::String { [to_string, value_of] } else { [value_of, to_string] } {
        let method = get(cx, object, key)?;
        if method.is_callable() {
            let result = call(cx, method, object, &[])?;
            if !result.is_object() {
                return Ok(result);
            }
        }
    }
    Err(type_error!(cx, "Cannot convert object to primitive value"))
}

/// A number or a BigInt.
#[inline]
pub fn to_numeric<'s>(cx: &mut Scope<'s>, value: Handle) -> JsResult<Handle<'s>> {
    let primitive = to_primitive(cx, value, Hint::Number)?;
    if primitive.is_number() || primitive.is_bigint() {
        return Ok(primitive);
    }
    let number = to_number(cx, primitive)?;
    Ok(cx.number(number))
}

#[inline]
pub fn to_number(cx: &mut Scope, value: Handle) -> JsResult<f64> {
    value.number_value().map_or_else(|| other_to_number(&mut cx.nested(), value), Ok)
}

fn other_to_number(cx: &mut Scope, value: Handle) -> JsResult<f64> {
    match value.tag() {
        None if value.is_undefined() => Ok(f64::NAN),
        None => Ok(value.is_truthy() as u8 as f64),
        Some(Tag::String) => Ok(string::parse_number(string::flatten(cx, value).text(cx))),
        Some(Tag::Symbol) => Err(type_error!(cx, "Cannot convert a Symbol value to a number")),
        Some(Tag::BigInt) => Err(type_error!(cx, "Cannot convert a BigInt value to a number")),
        Some(_) => {
            let primitive = object_to_primitive(cx, value, Hint::Number)?;
            to_number(cx, primitive)
        }
    }
}

#[inline]
pub fn to_integer_or_infinity(cx: &mut Scope, value: Handle) -> JsResult<f64> {
    match value.int_value() {
        Some(int) => Ok(int as f64),
        // Adding zero turns negative zero into zero.
        None => to_number(cx, value).map(|number| if number.is_nan() { 0.0 } else { number.trunc() + 0.0 }),
    }
}

/// An index that counts from the end if it is negative, clamped to `0..=length`; `default` for `undefined`.
#[inline]
pub fn to_relative_index(cx: &mut Scope, value: Handle, length: u64, default: u64) -> JsResult<u64> {
    let relative = match value.int_value() {
        Some(int) => int as i64,
        None if value.is_undefined() => return Ok(default),
        None => to_number(cx, value)? as i64,
    };
    Ok(if relative < 0 { length.saturating_add_signed(relative) } else { length.min(relative as u64) })
}

/// The number modulo 2^32.
#[inline]
pub fn number_to_int32(number: f64) -> i32 {
    if number.abs() < i64::MAX as f64 {
        return number as i64 as i32;
    }
    let bits = number.to_bits();
    let magnitude = (bits as u32).checked_shl((bits >> 52 & 0x7FF) as u32 - 1075).unwrap_or(0) as i32;
    if number < 0.0 { magnitude.wrapping_neg() } else { magnitude }
}

#[inline]
pub fn to_int32(cx: &mut Scope, value: Handle) -> JsResult<i32> {
    value.int_value().map_or_else(|| to_number(cx, value).map(number_to_int32), Ok)
}

#[inline]
pub fn to_uint32(cx: &mut Scope, value: Handle) -> JsResult<u32> {
    to_int32(cx, value).map(|int| int as u32)
}

#[inline]
pub fn to_length(cx: &mut Scope, value: Handle) -> JsResult<u64> {
    to_number(cx, value).map(|number| (number as u64).min(MAX_SAFE_INTEGER))
}

/// ToIndex, but for the `RangeError`, whose words the caller has.
pub fn to_index(cx: &mut Scope, value: Handle) -> JsResult<Option<u64>> {
    to_integer_or_infinity(cx, value)
        .map(|integer| (0.0..=MAX_SAFE_INTEGER as f64).contains(&integer).then_some(integer as u64))
}

/// The result may be a rope.
#[inline]
pub fn to_string<'s>(cx: &mut Scope<'s>, value: Handle) -> JsResult<Handle<'s>> {
    if value.is_string() { Ok(cx.root(value)) } else { other_to_string(cx, value) }
}

#[inline]
pub fn to_flat_string<'s>(cx: &mut Scope<'s>, value: Handle) -> JsResult<Flat<'s>> {
    to_string(cx, value).map(|string| string::flatten(cx, string))
}

fn other_to_string<'s>(cx: &mut Scope<'s>, value: Handle) -> JsResult<Handle<'s>> {
    if let Some(number) = value.number_value() {
        return Ok(string::from_number(cx, number));
    }
    match value.tag() {
        None if value.is_undefined() => Ok(cx.root(name!(cx, "undefined"))),
        None if value.is_null() => Ok(cx.root(name!(cx, "null"))),
        None => Ok(cx.root(if value.is_truthy() { name!(cx, "true") } else { name!(cx, "false") })),
        Some(Tag::Symbol) => Err(type_error!(cx, "Cannot convert a Symbol value to a string")),
        Some(Tag::BigInt) => bigint::to_string(cx, value, 10),
        Some(_) => {
            let primitive = object_to_primitive(cx, value, Hint::String)?;
            to_string(cx, primitive)
        }
    }
}

#[inline]
pub fn to_object<'s>(cx: &mut Scope<'s>, value: Handle) -> JsResult<Handle<'s>> {
    if value.is_object() {
        Ok(cx.root(value))
    } else if value.is_nullish() {
        Err(type_error!(cx, "Cannot convert undefined or null to object"))
    } else {
        Ok(primitive::wrap(cx, value))
    }
}

/// Throws V8's error for a `method`, such as `String.prototype.at`, whose `this` is `null` or `undefined`.
#[inline]
pub fn require_object_coercible(cx: &mut Scope, this: Handle, method: &str) -> JsResult<()> {
    if this.is_nullish() { Err(type_error!(cx, "{method} called on null or undefined")) } else { Ok(()) }
}

/// The array index that a number is.
#[inline(always)]
pub(crate) fn number_as_index(value: impl Peek) -> Option<u32> {
    match value.int_value() {
        Some(int) => u32::try_from(int).ok(),
        None => value
            .number_value()
            .filter(|&number| number as u32 as f64 == number && number < u32::MAX as f64)
            .map(|number| number as u32),
    }
}

/// The key for a symbol, or for a string whose atom exists. It may be the text of an index, which no shape or dictionary
/// has, so it is good only for finding named properties. Nothing may be borrowing the string's text.
#[inline(always)]
pub(crate) fn interned_key<'h>(cx: &'h Scope, value: Value<'h>) -> Option<Key<'h>> {
    let interned = match value.tag()? {
        Tag::String => atoms::known(value).or_else(|| atoms::find_and_thin(cx, value))?,
        Tag::Symbol => value,
        _ => return None,
    };
    Some(Key::unrooted(interned.bits()))
}

pub fn to_property_key<'s>(cx: &mut Scope<'s>, value: Handle) -> JsResult<Key<'s>> {
    if let Some(index) = number_as_index(value) {
        return Ok(Key::index(index));
    }
    let primitive = to_primitive(cx, value, Hint::String)?;
    if primitive.is_symbol() {
        return Ok(Key::from_interned(primitive));
    }
    let string = to_string(cx, primitive)?;
    Ok(Key::from_string(cx, string))
}

/// What `typeof` gives.
pub fn type_name(value: impl Peek) -> &'static str {
    match value.tag() {
        None if value.is_number() => "number",
        None if value.is_undefined() => "undefined",
        None if value.is_null() => "object",
        None => "boolean",
        Some(Tag::String) => "string",
        Some(Tag::Symbol) => "symbol",
        Some(Tag::BigInt) => "bigint",
        Some(tag) if tag >= Tag::FIRST_CALLABLE => "function",
        Some(_) => "object",
    }
}
