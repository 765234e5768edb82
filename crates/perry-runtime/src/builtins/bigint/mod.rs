//! <https://tc39.es/ecma262/#sec-bigint-objects>, and conversions to and from BigInts.

mod arithmetic;

pub use arithmetic::{Binary, Unary, binary, try_binary, unary};
use arithmetic::{small, wrap};

use super::{locale, number, primitive};
use crate::bigint::{digits, is_negative, new};
use crate::prelude::*;
use perry_numeric::magnitude;
use std::cmp::Ordering;

pub static BIGINT: Intrinsic = Intrinsic::constructor(
    &Native::constructor("BigInt", 1, construct),
    &BIGINT_PROTOTYPE,
    &[
        Member::method("asUintN", 2, |cx, _, args| wrap_to_width(cx, args, false)),
        Member::method("asIntN", 2, |cx, _, args| wrap_to_width(cx, args, true)),
    ],
);

pub static BIGINT_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &BIGINT,
    &[
        Member::method("toLocaleString", 0, to_locale_string),
        Member::method("toString", 0, to_radix_string),
        Member::method("valueOf", 0, |cx, this, _| this_bigint(cx, this, "valueOf")),
        Member::to_string_tag("BigInt"),
    ],
);

fn construct<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !args.new_target().is_undefined() {
        return Err(type_error!(cx, "BigInt is not a constructor"));
    }
    let primitive = to_primitive(cx, args.get(0), Hint::Number)?;
    match primitive.number_value() {
        None => to_bigint(cx, primitive),
        Some(number) if number as i64 as f64 == number && number < i64::MAX as f64 => Ok(from_i64(cx, number as i64)),
        Some(number) if number.fract() == 0.0 => Ok(new(cx, number < 0.0, &magnitude::from_double(number))),
        Some(_) => Err(range_error!(
            cx,
            "The number {} cannot be converted to a BigInt because it is not an integer",
            describe(cx, primitive)
        )),
    }
}

fn this_bigint<'s>(cx: &mut Scope<'s>, this: Handle, method: &str) -> JsResult<Handle<'s>> {
    let bigint = Some(primitive::unwrap(cx, this)).filter(|value| value.is_bigint());
    bigint.ok_or_else(|| type_error!(cx, "BigInt.prototype.{method} requires that 'this' be a BigInt"))
}

fn to_radix_string<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (bigint, radix) = (this_bigint(cx, this, "toString")?, number::to_radix(cx, args.get(0))?);
    to_string(cx, bigint, radix)
}

fn to_locale_string<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let bigint = this_bigint(cx, this, "toLocaleString")?;
    let text = describe(cx, bigint);
    locale::format_number(cx, bigint, text.trim_start_matches('-'), is_negative(bigint), args)
}

fn wrap_to_width<'s>(cx: &mut Scope<'s>, args: Args, signed: bool) -> JsResult<Handle<'s>> {
    let Some(bits) = to_index(cx, args.get(0))? else {
        return Err(range_error!(cx, "Invalid value: not (convertible to) a safe integer"));
    };
    let bigint = to_bigint(cx, args.get(1))?;
    wrap(cx, bigint, bits, signed)
}

pub fn to_string<'s>(cx: &mut Scope<'s>, bigint: Handle, radix: u32) -> JsResult<Handle<'s>> {
    let mut text = Vec::with_capacity(24);
    text.extend(is_negative(bigint).then_some(b'-'));
    magnitude::push_text(&mut text, digits(bigint.get(cx)), radix);
    string::check_length(cx, text.len())?;
    Ok(string::from_text(cx, Text::Latin1(&text)))
}

pub fn to_double(bigint: Value) -> f64 {
    let size = magnitude::to_double(digits(bigint));
    if is_negative(bigint) { -size } else { size }
}

/// The lowest 64 bits, in two's complement.
#[inline]
pub fn to_bits(bigint: Value) -> u64 {
    let low = digits(bigint).first().copied().unwrap_or(0);
    if is_negative(bigint) { low.wrapping_neg() } else { low }
}

#[inline]
pub fn from_i64<'s>(cx: &mut Scope<'s>, value: i64) -> Handle<'s> {
    small(cx, value < 0, value.unsigned_abs().into())
}

#[inline]
pub fn from_u64<'s>(cx: &mut Scope<'s>, value: u64) -> Handle<'s> {
    small(cx, false, value.into())
}

/// <https://tc39.es/ecma262/#sec-stringtobigint>: whether it is negative, and its digits.
fn parse(text: Text) -> Option<(bool, Vec<u64>)> {
    let text = text.trim().to_string();
    let (negative, radix, characters) = match text.as_bytes() {
        [] => return Some((false, Vec::new())),
        [b'0', b'x' | b'X', rest @ ..] => (false, 16, rest),
        [b'0', b'o' | b'O', rest @ ..] => (false, 8, rest),
        [b'0', b'b' | b'B', rest @ ..] => (false, 2, rest),
        [b'-', rest @ ..] => (true, 10, rest),
        [b'+', rest @ ..] | rest => (false, 10, rest),
    };
    magnitude::parse(characters, radix).map(|digits| (negative && !digits.is_empty(), digits))
}

/// <https://tc39.es/ecma262/#sec-tobigint>
pub fn to_bigint<'s>(cx: &mut Scope<'s>, value: Handle) -> JsResult<Handle<'s>> {
    let primitive = to_primitive(cx, value, Hint::Number)?;
    if primitive.is_bigint() {
        Ok(primitive)
    } else if let Some(boolean) = primitive.boolean_value() {
        Ok(from_u64(cx, boolean.into()))
    } else if !primitive.is_string() {
        Err(type_error!(cx, "Cannot convert {} to a BigInt", describe(cx, primitive)))
    } else if let Some((negative, digits)) = parse(string::flatten(cx, primitive).text(cx)) {
        Ok(new(cx, negative, &digits))
    } else {
        Err(throw_error!(cx, Syntax, "Cannot convert {} to a BigInt", describe(cx, primitive)))
    }
}

#[inline]
fn compare_parts(left: (bool, &[u64]), right: (bool, &[u64])) -> Ordering {
    let by_size = if left.0 { magnitude::compare(right.1, left.1) } else { magnitude::compare(left.1, right.1) };
    right.0.cmp(&left.0).then(by_size)
}

#[inline]
pub fn compare_bigints(left: Value, right: Value) -> Ordering {
    compare_parts((is_negative(left), digits(left)), (is_negative(right), digits(right)))
}

/// Orders a BigInt and a BigInt, number or string, either way round. `None` means unordered.
pub fn compare(cx: &mut Scope, left: Handle, right: Handle) -> Option<Ordering> {
    if !left.is_bigint() {
        return compare(cx, right, left).map(Ordering::reverse);
    } else if right.is_bigint() {
        return Some(compare_bigints(left.get(cx), right.get(cx)));
    }
    let Some(number) = right.number_value() else {
        let (negative, other) = parse(string::flatten(cx, right).text(cx))?;
        return Some(compare_parts((is_negative(left), digits(left.get(cx))), (negative, &other)));
    };
    if !number.is_finite() {
        return 0.0.partial_cmp(&number);
    }
    let whole = magnitude::from_double(number);
    let order = compare_parts((is_negative(left), digits(left.get(cx))), (number <= -1.0, magnitude::trim(&whole)));
    Some(order.then(0.0.partial_cmp(&number.fract())?))
}
