//! A value is 64 bits, NaN-boxed so that a pointer needs no masking.
//!
//! | Top 16 bits | Meaning |
//! |---|---|
//! | `0000` | A pointer to a cell, or one of the constants below |
//! | `0002` to `FFFC` | A double, plus [`DOUBLE_OFFSET`] |
//! | `FFFE` | An int32, in the low half |
//!
//! A whole number may be boxed either way, so `1` has two encodings.

/// No value: an array hole, an unused slot, a binding before its initialisation. Programs never see it.
pub const EMPTY: u64 = 0;
pub const NULL: u64 = 0x2;
pub const FALSE: u64 = 0x6;
pub const TRUE: u64 = 0x7;
pub const UNDEFINED: u64 = 0xA;
/// The status that a call returns when it has thrown.
pub const EXCEPTION: u64 = 0x12;
/// The status that `exit` returns when the specialised body should carry on at a loop header.
pub const REENTER: u64 = 0x16;
/// Every pointer is above this, and below [`DOUBLE_OFFSET`].
pub const LAST_CONSTANT: u64 = 0x1F;

/// `value & !NULLISH_BIT == NULL` holds for `null` and `undefined` alone.
pub const NULLISH_BIT: u64 = NULL ^ UNDEFINED;
/// An int32 has all these bits, and every number has some.
pub const INT_TAG: u64 = 0xFFFE_0000_0000_0000;
/// A pointer has none of these bits. Nor has [`EMPTY`].
pub const NOT_CELL_MASK: u64 = INT_TAG | 0x2;
pub const DOUBLE_OFFSET: u64 = 1 << 49;
/// Any other NaN could wrap around into a pointer when it is boxed.
pub const CANONICAL_NAN: u64 = 0x7FF8_0000_0000_0000;

/// Doubles hold every integer up to this size exactly.
pub const MAX_EXACT_INTEGER: i64 = 1 << 53;

/// The number as an integer, if it is one of those and not -0.
#[inline]
pub fn exact_integer(number: f64) -> Option<i64> {
    let int = number as i64;
    ((int as f64).to_bits() == number.to_bits() && int.unsigned_abs() <= MAX_EXACT_INTEGER as u64).then_some(int)
}

#[inline]
pub const fn box_int(value: i32) -> u64 {
    INT_TAG | value as u32 as u64
}

#[inline]
pub const fn box_double(value: f64) -> u64 {
    let bits = if value.is_nan() { CANONICAL_NAN } else { value.to_bits() };
    bits + DOUBLE_OFFSET
}

/// Boxes a number, as an int32 where that is exact.
#[inline]
pub const fn box_number(value: f64) -> u64 {
    let int = value as i32;
    if (int as f64).to_bits() == value.to_bits() { box_int(int) } else { box_double(value) }
}
