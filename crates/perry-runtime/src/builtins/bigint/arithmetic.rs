//! The operators on BigInts. Operands of one digit are worked on in registers, and longer ones in place.

use crate::bigint::{digits, is_negative, new};
use crate::prelude::*;
use perry_abi::cell::{Header, layout, shape};
use perry_numeric::magnitude;

const MAX_BITS: u64 = 1 << 30;
const HEADER: Header = Header::new(Tag::BigInt, layout::NONE, shape::BIGINT);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Exponentiate,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Negate,
    BitNot,
    Increment,
    Decrement,
}

/// Both operands are BigInts.
#[inline(always)]
pub fn binary<'s>(cx: &mut Scope<'s>, operator: Binary, left: Handle, right: Handle) -> JsResult<Handle<'s>> {
    match operator {
        Binary::Add => add(cx, left, right),
        Binary::Subtract => subtract(cx, left, right),
        Binary::Multiply => multiply(cx, left, right),
        Binary::Divide => divide(cx, left, right),
        Binary::Remainder => remainder(cx, left, right),
        Binary::Exponentiate => exponentiate(cx, left, right),
        Binary::BitAnd => bit_and(cx, left, right),
        Binary::BitOr => bit_or(cx, left, right),
        Binary::BitXor => bit_xor(cx, left, right),
        Binary::ShiftLeft => shift_left(cx, left, right),
        Binary::ShiftRight => shift_right(cx, left, right),
        Binary::ShiftRightUnsigned => Err(type_error!(cx, "BigInts have no unsigned right shift, use >> instead")),
    }
}

/// The usual cases of an operator on BigInts of a digit or two that are not negative, if that takes no collection.
#[inline(always)]
pub fn try_binary<'h>(cx: &'h Scope, operator: Binary, left: Value, right: Value) -> Option<Value<'h>> {
    // The word is the number of digits, with the sign above.
    (left.is_bigint() && right.is_bigint() && left.word(1) <= 2 && right.word(1) <= 1).then_some(())?;
    let digit = |bigint: Value, index: usize| digits(bigint).get(index).copied().unwrap_or(0);
    let (low, high, other) = (digit(left, 0), digit(left, 1), digit(right, 0));
    let (whole, wide) = (u128::from(high) << 64 | u128::from(low), u128::from(other));
    let size = match operator {
        Binary::Add => whole.checked_add(wide)?,
        Binary::Subtract => whole.checked_sub(wide)?,
        Binary::Multiply if high == 0 => u128::from(low) * wide,
        Binary::Divide if high == 0 => low.checked_div(other)?.into(),
        Binary::Remainder if other != 0 => magnitude::remainder_of_pair(high, low, other).into(),
        Binary::BitAnd => whole & wide,
        Binary::BitOr => whole | wide,
        Binary::BitXor => whole ^ wide,
        Binary::ShiftLeft if high == 0 && other <= 64 => whole << other,
        Binary::ShiftRight if other < 128 => whole >> other,
        _ => return None,
    };
    try_small(cx, false, size)
}

pub fn unary<'s>(cx: &mut Scope<'s>, operator: Unary, operand: Handle) -> JsResult<Handle<'s>> {
    match operator {
        Unary::Negate => negate(cx, operand),
        Unary::BitNot => bit_not(cx, operand),
        Unary::Increment => add_integer(cx, operand, 1),
        Unary::Decrement => add_integer(cx, operand, -1),
    }
}

/// The size of a BigInt that has at most one digit.
#[inline(always)]
fn only_digit(bigint: impl Peek) -> Option<u64> {
    match bigint.word(1) as u32 {
        0 => Some(0),
        1 => Some(bigint.word(2)),
        _ => None,
    }
}

#[inline(always)]
fn as_i128(bigint: impl Peek) -> Option<i128> {
    only_digit(bigint).map(|size| if is_negative(bigint) { -i128::from(size) } else { size.into() })
}

#[inline(always)]
fn length(bigint: Handle) -> usize {
    bigint.word(1) as u32 as usize
}

#[inline(always)]
pub(super) fn small<'s>(cx: &mut Scope<'s>, negative: bool, size: u128) -> Handle<'s> {
    match try_small(cx, negative, size) {
        Some(cell) => cx.root(cell),
        None => new(cx, negative, &[size as u64, (size >> 64) as u64]),
    }
}

#[inline(always)]
fn try_small<'h>(cx: &'h Scope, negative: bool, size: u128) -> Option<Value<'h>> {
    let (low, high) = (size as u64, (size >> 64) as u64);
    // SAFETY: every word is written below.
    let cell = unsafe { cx.try_allocate_unfilled(HEADER, 4) }?;
    let used = if high != 0 { 2 } else { usize::from(low != 0) };
    cell.set_word(1, used as u64 | u64::from(negative && used != 0) << 32);
    cell.set_word(2, low);
    cell.set_word(3, high);
    cx.isolate().unbump((2 - used) * 8);
    Some(cell)
}

#[inline(always)]
fn from_i128<'s>(cx: &mut Scope<'s>, value: i128) -> Handle<'s> {
    small(cx, value < 0, value.unsigned_abs())
}

fn too_big(cx: &mut Scope) -> Thrown {
    range_error!(cx, "Maximum BigInt size exceeded")
}

/// A BigInt of at most `length` digits, which `fill` writes over zeros. It says whether the result is negative.
#[inline(always)]
fn compute<'s>(
    cx: &mut Scope<'s>,
    length: usize,
    fill: impl FnOnce(&Scope, &mut [u64]) -> bool,
) -> JsResult<Handle<'s>> {
    compute_start(cx, length, length, fill)
}

/// The same, of which only the first `kept` count. The work is done in the nursery if there is room.
#[inline(always)]
fn compute_start<'s>(
    cx: &mut Scope<'s>,
    length: usize,
    kept: usize,
    fill: impl FnOnce(&Scope, &mut [u64]) -> bool,
) -> JsResult<Handle<'s>> {
    let (cell, mut spare) = (cx.try_allocate(HEADER, 2 + length), Vec::new());
    let out = match cell {
        // SAFETY: the digits are the new cell's own, and `fill` cannot collect.
        Some(cell) => unsafe { std::slice::from_raw_parts_mut(cell.word_address(2), length) },
        None if length as u64 > MAX_BITS / 64 + 1 => return Err(too_big(cx)),
        None => {
            spare.resize(length, 0);
            &mut spare[..]
        }
    };
    let (negative, used) = (fill(cx, out), magnitude::trim(&out[..kept]).len());
    let Some(cell) = cell else { return Ok(new(cx, negative, &out[..used])) };
    cell.set_word(1, used as u64 | u64::from(negative && used != 0) << 32);
    cx.isolate().unbump((length - used) * 8);
    Ok(cx.root(cell))
}

#[inline]
fn add<'s>(cx: &mut Scope<'s>, left: Handle, right: Handle) -> JsResult<Handle<'s>> {
    match as_i128(left).zip(as_i128(right)) {
        Some((left, right)) => Ok(from_i128(cx, left + right)),
        None => add_signed(cx, left, right, is_negative(right)),
    }
}

#[inline]
fn subtract<'s>(cx: &mut Scope<'s>, left: Handle, right: Handle) -> JsResult<Handle<'s>> {
    match as_i128(left).zip(as_i128(right)) {
        Some((left, right)) => Ok(from_i128(cx, left - right)),
        None => add_signed(cx, left, right, !is_negative(right)),
    }
}

fn add_signed<'s>(cx: &mut Scope<'s>, left: Handle, right: Handle, right_is_negative: bool) -> JsResult<Handle<'s>> {
    compute(cx, length(left).max(length(right)) + 1, |cx, out| {
        let (left, right) = ((is_negative(left), digits(left.get(cx))), (right_is_negative, digits(right.get(cx))));
        let (larger, smaller) = if magnitude::compare(left.1, right.1).is_lt() { (right, left) } else { (left, right) };
        magnitude::copy(out, larger.1);
        _ = if left.0 == right.0 {
            magnitude::add_to(out, smaller.1)
        } else {
            magnitude::subtract_from(out, smaller.1)
        };
        larger.0
    })
}

fn add_integer<'s>(cx: &mut Scope<'s>, bigint: Handle, amount: i64) -> JsResult<Handle<'s>> {
    match as_i128(bigint) {
        Some(value) => Ok(from_i128(cx, value + i128::from(amount))),
        None => {
            let amount = super::from_i64(cx, amount);
            add(cx, bigint, amount)
        }
    }
}

fn negate<'s>(cx: &mut Scope<'s>, bigint: Handle) -> JsResult<Handle<'s>> {
    compute(cx, length(bigint), |cx, out| {
        out.copy_from_slice(digits(bigint.get(cx)));
        !is_negative(bigint)
    })
}

fn bit_not<'s>(cx: &mut Scope<'s>, bigint: Handle) -> JsResult<Handle<'s>> {
    let minus_one = super::from_i64(cx, -1);
    subtract(cx, minus_one, bigint)
}

#[inline]
fn multiply<'s>(cx: &mut Scope<'s>, left: Handle, right: Handle) -> JsResult<Handle<'s>> {
    let negative = is_negative(left) != is_negative(right);
    if let Some((left, right)) = only_digit(left).zip(only_digit(right)) {
        return Ok(small(cx, negative, u128::from(left) * u128::from(right)));
    }
    compute(cx, length(left) + length(right), |cx, out| {
        magnitude::multiply(out, digits(left.get(cx)), digits(right.get(cx)));
        negative
    })
}

fn divide<'s>(cx: &mut Scope<'s>, left: Handle, right: Handle) -> JsResult<Handle<'s>> {
    let negative = is_negative(left) != is_negative(right);
    match (only_digit(left), only_digit(right)) {
        (_, Some(0)) => Err(range_error!(cx, "Division by zero")),
        (Some(dividend), Some(divisor)) => Ok(small(cx, negative, (dividend / divisor).into())),
        (None, Some(divisor)) => compute(cx, length(left), |cx, out| {
            out.copy_from_slice(digits(left.get(cx)));
            magnitude::divide_by_digit(out, divisor);
            negative
        }),
        _ if length(left) < length(right) => Ok(small(cx, false, 0)),
        _ => compute_start(cx, length(left) + 1, length(left) + 1 - length(right), |cx, out| {
            magnitude::divide(out, digits(left.get(cx)), digits(right.get(cx)));
            out.copy_within(length(right).., 0);
            negative
        }),
    }
}

fn remainder<'s>(cx: &mut Scope<'s>, left: Handle, right: Handle) -> JsResult<Handle<'s>> {
    match only_digit(right) {
        Some(0) => Err(range_error!(cx, "Division by zero")),
        Some(divisor) => {
            Ok(small(cx, is_negative(left), magnitude::remainder_by_digit(digits(left.get(cx)), divisor).into()))
        }
        None if length(left) < length(right) => Ok(cx.root(left)),
        None => compute_start(cx, length(left) + 1, length(right), |cx, out| {
            magnitude::divide(out, digits(left.get(cx)), digits(right.get(cx)));
            is_negative(left)
        }),
    }
}

fn exponentiate<'s>(cx: &mut Scope<'s>, base: Handle, exponent: Handle) -> JsResult<Handle<'s>> {
    if is_negative(exponent) {
        return Err(range_error!(cx, "Exponent must be positive"));
    }
    let (bits, low) = (magnitude::bit_length(digits(base.get(cx))), super::to_bits(exponent.get(cx)));
    let count = match only_digit(exponent) {
        Some(0) => 0,
        // Only the parity matters for the powers of 0, 1 and -1.
        _ if bits <= 1 => 2 - low % 2,
        Some(count) if count.saturating_mul(bits - 1) < MAX_BITS => count,
        _ => return Err(too_big(cx)),
    };
    let one = super::from_i64(cx, 1);
    if as_i128(base) == Some(2) {
        return shift_left(cx, one, exponent);
    }
    (0..u64::BITS - count.leading_zeros()).rev().try_fold(one, |power, bit| {
        let square = multiply(cx, power, power)?;
        if count >> bit & 1 == 1 { multiply(cx, square, base) } else { Ok(square) }
    })
}

/// As many of the low digits as `out` holds, in two's complement.
#[inline]
fn write_twos_complement(out: &mut [u64], bigint: Value) {
    magnitude::copy(out, &digits(bigint)[..digits(bigint).len().min(out.len())]);
    if is_negative(bigint) {
        magnitude::negate(out);
    }
}

#[inline(always)]
fn bitwise<'s>(
    cx: &mut Scope<'s>,
    left: Handle,
    right: Handle,
    operate: impl Fn(u64, u64) -> u64,
) -> JsResult<Handle<'s>> {
    if let Some((left, right)) = as_i128(left).zip(as_i128(right)) {
        let high = operate((left >> 64) as u64, (right >> 64) as u64);
        return Ok(from_i128(cx, i128::from(high as i64) << 64 | i128::from(operate(left as u64, right as u64))));
    }
    compute(cx, length(left).max(length(right)) + 1, |cx, out| {
        write_twos_complement(out, left.get(cx));
        // The other operand's two's complement is its size less one, inverted.
        let (others, mut borrow) = (digits(right.get(cx)), is_negative(right));
        let inversion = if borrow { u64::MAX } else { 0 };
        for (index, digit) in out.iter_mut().enumerate() {
            let other;
            (other, borrow) = others.get(index).unwrap_or(&0).borrowing_sub(0, borrow);
            *digit = operate(*digit, other ^ inversion);
        }
        let negative = operate(is_negative(left).into(), is_negative(right).into()) != 0;
        if negative {
            magnitude::negate(out);
        }
        negative
    })
}

fn bit_and<'s>(cx: &mut Scope<'s>, left: Handle, right: Handle) -> JsResult<Handle<'s>> {
    // A mask of one digit needs only one digit of the other operand.
    if let Some(mask) = only_digit(right).filter(|_| !is_negative(right)) {
        return Ok(small(cx, false, (super::to_bits(left.get(cx)) & mask).into()));
    }
    bitwise(cx, left, right, |left, right| left & right)
}

fn bit_or<'s>(cx: &mut Scope<'s>, left: Handle, right: Handle) -> JsResult<Handle<'s>> {
    bitwise(cx, left, right, |left, right| left | right)
}

fn bit_xor<'s>(cx: &mut Scope<'s>, left: Handle, right: Handle) -> JsResult<Handle<'s>> {
    bitwise(cx, left, right, |left, right| left ^ right)
}

#[inline]
fn shift_left<'s>(cx: &mut Scope<'s>, bigint: Handle, count: Handle) -> JsResult<Handle<'s>> {
    shift(cx, bigint, only_digit(count).unwrap_or(u64::MAX), !is_negative(count))
}

#[inline]
fn shift_right<'s>(cx: &mut Scope<'s>, bigint: Handle, count: Handle) -> JsResult<Handle<'s>> {
    shift(cx, bigint, only_digit(count).unwrap_or(u64::MAX), is_negative(count))
}

fn shift<'s>(cx: &mut Scope<'s>, bigint: Handle, count: u64, leftwards: bool) -> JsResult<Handle<'s>> {
    let negative = is_negative(bigint);
    match (as_i128(bigint), leftwards) {
        (Some(value), false) => Ok(from_i128(cx, value >> count.min(64))),
        (Some(value), true) if count <= 64 || value == 0 => {
            Ok(small(cx, negative, value.unsigned_abs() << count.min(64)))
        }
        (_, true) => compute(cx, length(bigint) + (count / 64) as usize + 1, |cx, out| {
            magnitude::shift_left(out, digits(bigint.get(cx)), count);
            negative
        }),
        (_, false) => compute(cx, length(bigint).saturating_sub((count / 64) as usize) + 1, |cx, out| {
            // The result rounds down, which for a negative one is away from zero.
            if magnitude::shift_right(out, digits(bigint.get(cx)), count) && negative {
                magnitude::add_to(out, &[1]);
            }
            negative
        }),
    }
}

/// The lowest `bits` bits, read as a signed or an unsigned number.
pub(super) fn wrap<'s>(cx: &mut Scope<'s>, bigint: Handle, bits: u64, signed: bool) -> JsResult<Handle<'s>> {
    if bits <= 64 {
        let (spare, low) = (64 - bits as u32, super::to_bits(bigint.get(cx)));
        let top = low.unbounded_shl(spare);
        return Ok(from_i128(cx, if signed { i128::from(top as i64) } else { top.into() } >> spare));
    } else if bits > magnitude::bit_length(digits(bigint.get(cx))) && (signed || !is_negative(bigint)) {
        return Ok(cx.root(bigint));
    }
    compute(cx, bits.div_ceil(64) as usize, |cx, out| {
        let (last, mask) = (out.len() - 1, u64::MAX >> (bits.wrapping_neg() % 64));
        write_twos_complement(out, bigint.get(cx));
        let negative = signed && out[last] & mask > mask >> 1;
        if negative {
            magnitude::negate(out);
        }
        out[last] &= mask;
        negative
    })
}
