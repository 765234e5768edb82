//! Elements, between values and their bits in memory.

use crate::builtins::bigint;
use crate::prelude::*;
use perry_abi::cell::ElementType::{self, *};
use perry_numeric::half;

pub(super) const ALL: [ElementType; 12] =
    [Int8, Uint8, Uint8Clamped, Int16, Uint16, Int32, Uint32, Float32, Float64, Float16, BigInt64, BigUint64];

#[inline(always)]
pub(super) fn is_bigint(element: ElementType) -> bool {
    matches!(element, BigInt64 | BigUint64)
}

pub(super) fn is_float(element: ElementType) -> bool {
    matches!(element, Float16 | Float32 | Float64)
}

/// For any type but the BigInt ones. Bits past the element's size mean nothing.
#[inline(always)]
pub(super) fn encode_number(element: ElementType, number: f64) -> u64 {
    match element {
        Float64 => number.to_bits(),
        Float32 => (number as f32).to_bits().into(),
        Float16 => half::from_double(number).into(),
        Uint8Clamped => (number.round_ties_even() as u8).into(),
        _ => number_to_int32(number) as u64,
    }
}

#[inline(always)]
pub(super) fn decode_number(element: ElementType, bits: u64) -> f64 {
    match element {
        Int8 => (bits as i8).into(),
        Uint8 | Uint8Clamped => (bits as u8).into(),
        Int16 => (bits as i16).into(),
        Uint16 => (bits as u16).into(),
        Int32 => (bits as i32).into(),
        Uint32 => (bits as u32).into(),
        Float16 => half::to_double(bits as u16),
        Float32 => f32::from_bits(bits as u32).into(),
        Float64 | BigInt64 | BigUint64 => f64::from_bits(bits),
    }
}

/// Converts any value, which may run user code.
#[inline]
pub(super) fn encode(cx: &mut Scope, element: ElementType, value: Handle) -> JsResult<u64> {
    if is_bigint(element) {
        bigint::to_bigint(cx, value).map(|value| bigint::to_bits(value.get(cx)))
    } else {
        to_number(cx, value).map(|number| encode_number(element, number))
    }
}

#[inline]
pub(super) fn decode<'s>(cx: &mut Scope<'s>, element: ElementType, bits: u64) -> Handle<'s> {
    match element {
        BigInt64 => bigint::from_i64(cx, bits as i64),
        BigUint64 => bigint::from_u64(cx, bits),
        _ => cx.number(decode_number(element, bits)),
    }
}

/// An element of 1, 2, 4 or 8 bytes, least significant first.
#[inline(always)]
pub(super) fn load(bytes: &[u8]) -> u64 {
    match *bytes {
        [a] => a.into(),
        [a, b] => u16::from_le_bytes([a, b]).into(),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.first_chunk().map_or(0, |word| u64::from_le_bytes(*word)),
    }
}

#[inline(always)]
pub(super) fn store(bytes: &mut [u8], bits: u64) {
    let source = bits.to_le_bytes();
    match bytes.len() {
        1 => bytes[0] = source[0],
        2 => bytes.copy_from_slice(&source[..2]),
        4 => bytes.copy_from_slice(&source[..4]),
        _ => bytes.copy_from_slice(&source),
    }
}
