//! Reading and writing numbers in a `Buffer`.

use super::methods::this_length;
use crate::errors::{invalid_argument_type, out_of_range, throw_coded};
use perry_runtime::builtins::bigint;
use perry_runtime::builtins::binary::view;
use perry_runtime::error::ErrorKind;
use perry_runtime::prelude::*;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Unsigned,
    Signed,
    Float,
}

fn whole(cx: &mut Scope, value: Handle, name: &str, min: usize, max: usize) -> JsResult<usize> {
    match value.number_value() {
        None => Err(invalid_argument_type(cx, name, "of type number", value)),
        Some(number) if number.floor() != number => Err(out_of_range(cx, name, "an integer", value)),
        Some(number) if (min as f64..=max as f64).contains(&number) => Ok(number as usize),
        Some(_) => Err(out_of_range(cx, name, &format!(">= {min} and <= {max}"), value)),
    }
}

/// `place` is the offset, and then the size unless that is known.
#[inline(always)]
fn range(cx: &mut Scope, this: Handle, place: Args, size: usize) -> JsResult<Range<usize>> {
    if let (Some(start @ 0..), true) = (place.get(0).int_value(), size != 0 && this.has_tag(Tag::TypedArray))
        && start as usize + size <= view::length(this)
    {
        return Ok(start as usize..start as usize + size);
    }
    checked_range(cx, this, place, size)
}

#[cold]
fn checked_range(cx: &mut Scope, this: Handle, place: Args, size: usize) -> JsResult<Range<usize>> {
    let size = if size == 0 { whole(cx, place.get(1), "byteLength", 1, 6)? } else { size };
    let Some(last) = this_length(cx, this)?.checked_sub(size) else {
        return Err(throw_coded(
            cx,
            ErrorKind::Range,
            "ERR_BUFFER_OUT_OF_BOUNDS",
            "Attempt to access memory outside buffer bounds",
        ));
    };
    place
        .get(0)
        .to_option()
        .map_or(Ok(0), |offset| whole(cx, offset, "offset", 0, last))
        .map(|start| start..start + size)
}

#[inline(never)]
pub(super) fn read<'s>(
    cx: &mut Scope<'s>,
    this: Handle,
    args: Args,
    kind: Kind,
    size: usize,
    big_endian: bool,
) -> JsResult<Handle<'s>> {
    let range = range(cx, this, args, size)?;
    let spare = 64 - range.len() * 8;
    let forwards = view::bytes(this.get(cx))[range].iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let bits = if big_endian { forwards } else { forwards.swap_bytes() >> spare };
    Ok(match (kind, size) {
        (Kind::Unsigned, 8) => bigint::from_u64(cx, bits),
        (Kind::Signed, 8) => bigint::from_i64(cx, bits as i64),
        (Kind::Float, 8) => cx.number(f64::from_bits(bits)),
        (Kind::Unsigned, _) => cx.unsigned(bits),
        (Kind::Signed, _) => cx.number(((bits << spare) as i64 >> spare) as f64),
        (Kind::Float, _) => cx.number(f32::from_bits(bits as u32).into()),
    })
}

#[inline(never)]
pub(super) fn write<'s>(
    cx: &mut Scope<'s>,
    this: Handle,
    args: Args,
    kind: Kind,
    size: usize,
    big_endian: bool,
) -> JsResult<Handle<'s>> {
    let value = match size {
        8 if kind != Kind::Float => bigint::to_bigint(cx, args.get(0))?,
        _ => to_number(cx, args.get(0)).map(|number| cx.number(number))?,
    };
    let range = range(cx, this, args.skip(1), size)?;
    let bits = match (kind, value.number_value()) {
        (Kind::Float, Some(number)) if size == 4 => (number as f32).to_bits().into(),
        (Kind::Float, Some(number)) => number.to_bits(),
        _ => integer_bits(cx, value, kind == Kind::Signed, range.len() * 8)?,
    };
    let bits = if big_endian { bits.swap_bytes() >> (64 - range.len() * 8) } else { bits };
    view::bytes_mut(cx, this)[range.clone()].iter_mut().fold(bits, |rest, byte| {
        *byte = rest as u8;
        rest >> 8
    });
    Ok(cx.unsigned(range.end as u64))
}

fn integer_bits(cx: &mut Scope, value: Handle, signed: bool, width: usize) -> JsResult<u64> {
    let exponent = width - usize::from(signed);
    // Only a BigInt is 64 bits wide, and it has no use for these.
    let (min, max) = (if signed { -1i64 << exponent } else { 0 }, (1i64 << exponent.min(48)) - 1);
    let bits = match value.number_value() {
        Some(number) => {
            (number.is_nan() || (min as f64..=max as f64).contains(&number)).then_some(number as i64 as u64)
        }
        None => {
            let bits = bigint::to_bits(value.get(cx));
            let again = if signed { bigint::from_i64(cx, bits as i64) } else { bigint::from_u64(cx, bits) };
            is_strictly_equal(again.get(cx), value.get(cx)).then_some(bits)
        }
    };
    bits.ok_or_else(|| {
        let n = if value.is_bigint() { "n" } else { "" };
        let expected = match (width, signed) {
            (..=32, _) => format!(">= {min} and <= {max}"),
            (_, true) => format!(">= -(2{n} ** {exponent}{n}) and < 2{n} ** {exponent}{n}"),
            (_, false) => format!(">= 0{n} and < 2{n} ** {exponent}{n}"),
        };
        out_of_range(cx, "value", &expected, value)
    })
}
