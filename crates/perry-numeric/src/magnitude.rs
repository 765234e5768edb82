//! Natural numbers as 64-bit digits, least significant first.
//!
//! Operands have no leading zeros. Results go in a zeroed slice that the caller provides, and may have some. Schoolbook
//! methods serve the usual sizes without allocating; `num-bigint` has the sub-quadratic ones for the rest.

use crate::format;
use num_bigint::BigUint;
use std::cmp::Ordering;

/// The lengths from which `num-bigint` wins, its conversions included.
const LARGE_FACTOR: usize = 64;
const LARGE_DIVISOR: usize = 400;
const LARGE_TEXT: usize = 200;

#[inline]
pub fn trim(digits: &[u64]) -> &[u64] {
    &digits[..digits.iter().rposition(|&digit| digit != 0).map_or(0, |last| last + 1)]
}

#[inline]
pub fn compare(left: &[u64], right: &[u64]) -> Ordering {
    left.len().cmp(&right.len()).then_with(|| left.iter().rev().cmp(right.iter().rev()))
}

pub fn bit_length(digits: &[u64]) -> u64 {
    digits.last().map_or(0, |top| digits.len() as u64 * 64 - u64::from(top.leading_zeros()))
}

/// A few digits are copied one by one, which beats a call.
#[inline(always)]
pub fn copy(out: &mut [u64], digits: &[u64]) {
    match digits.len() {
        ..=8 => (0..8).filter(|&index| index < digits.len()).for_each(|index| out[index] = digits[index]),
        length => out[..length].copy_from_slice(digits),
    }
}

fn to_library(digits: &[u64]) -> BigUint {
    BigUint::new(digits.iter().flat_map(|&digit| [digit as u32, (digit >> 32) as u32]).collect())
}

fn from_library(out: &mut [u64], number: &BigUint) {
    out.iter_mut().zip(number.iter_u64_digits()).for_each(|(to, from)| *to = from);
}

/// `sum` is at least as long as `addend`. Gives the carry.
#[inline]
pub fn add_to(sum: &mut [u64], addend: &[u64]) -> bool {
    ripple(sum, addend, u64::carrying_add)
}

/// `difference` is at least as long as `subtrahend`. Gives the borrow.
#[inline]
pub fn subtract_from(difference: &mut [u64], subtrahend: &[u64]) -> bool {
    ripple(difference, subtrahend, u64::borrowing_sub)
}

#[inline(always)]
fn ripple(target: &mut [u64], operand: &[u64], step: impl Fn(u64, u64, bool) -> (u64, bool)) -> bool {
    let (low, high) = target.split_at_mut(operand.len());
    let mut carry = false;
    for (digit, &other) in low.iter_mut().zip(operand) {
        (*digit, carry) = step(*digit, other, carry);
    }
    carry
        && high.iter_mut().all(|digit| {
            (*digit, carry) = step(*digit, 0, true);
            carry
        })
}

/// Two's complement, in place.
#[inline]
pub fn negate(digits: &mut [u64]) {
    digits.iter_mut().for_each(|digit| *digit = !*digit);
    if !digits.is_empty() {
        add_to(digits, &[1]);
    }
}

/// `product` is as long as both factors together.
#[inline]
pub fn multiply(product: &mut [u64], left: &[u64], right: &[u64]) {
    let (long, short) = if left.len() >= right.len() { (left, right) } else { (right, left) };
    if short.len() >= LARGE_FACTOR {
        return multiply_large(product, long, short);
    }
    // Short factors get copies of the loop with their digits in registers.
    match *long {
        [a, b] => multiply_rows(product, &[a, b], short),
        [a, b, c] => multiply_rows(product, &[a, b, c], short),
        [a, b, c, d] => multiply_rows(product, &[a, b, c, d], short),
        _ => multiply_rows(product, long, short),
    }
}

#[inline(always)]
fn multiply_rows(product: &mut [u64], long: &[u64], short: &[u64]) {
    for (row, &factor) in short.iter().enumerate() {
        let mut carry = 0;
        for (digit, &other) in product[row..][..long.len()].iter_mut().zip(long) {
            (*digit, carry) = other.carrying_mul_add(factor, *digit, carry);
        }
        product[row + long.len()] = carry;
    }
}

#[inline(never)]
fn multiply_large(product: &mut [u64], left: &[u64], right: &[u64]) {
    from_library(product, &(to_library(left) * to_library(right)));
}

/// Two digits by one, where `high < divisor`. Gives the quotient and the remainder.
#[inline(always)]
fn divide_wide(high: u64, low: u64, divisor: u64) -> (u64, u64) {
    assert!(high < divisor);
    #[cfg(target_arch = "x86_64")]
    {
        let (quotient, remainder);
        // SAFETY: the quotient fits, by the assertion, so the instruction cannot fault; it touches no memory.
        unsafe {
            std::arch::asm!("div {}", in(reg) divisor, inout("rax") low => quotient, inout("rdx") high => remainder,
                options(pure, nomem, nostack));
        }
        (quotient, remainder)
    }
    #[cfg(not(target_arch = "x86_64"))]
    {
        let dividend = u128::from(high) << 64 | u128::from(low);
        ((dividend / u128::from(divisor)) as u64, (dividend % u128::from(divisor)) as u64)
    }
}

/// Leaves the quotient in place, and gives the remainder.
#[inline]
pub fn divide_by_digit(digits: &mut [u64], divisor: u64) -> u64 {
    let mut remainder = 0;
    for digit in digits.iter_mut().rev() {
        (*digit, remainder) = divide_wide(remainder, *digit, divisor);
    }
    remainder
}

#[inline]
pub fn remainder_by_digit(digits: &[u64], divisor: u64) -> u64 {
    digits.iter().rev().fold(0, |remainder, &digit| divide_wide(remainder, digit, divisor).1)
}

#[inline(always)]
pub fn remainder_of_pair(high: u64, low: u64, divisor: u64) -> u64 {
    divide_wide(if high < divisor { high } else { high % divisor }, low, divisor).1
}

/// Knuth's algorithm D. `out` has one more digit than the dividend, which has no fewer than the divisor, which has at
/// least two. It gets the remainder in as many digits as the divisor has, and then the quotient.
pub fn divide(out: &mut [u64], dividend: &[u64], divisor: &[u64]) {
    // Short divisors get copies of the loop with their digits in registers.
    match *divisor {
        [a, b] => divide_by(out, dividend, &[a, b]),
        [a, b, c] => divide_by(out, dividend, &[a, b, c]),
        [a, b, c, d] => divide_by(out, dividend, &[a, b, c, d]),
        _ => divide_by(out, dividend, divisor),
    }
}

#[inline(always)]
fn divide_by(out: &mut [u64], dividend: &[u64], divisor: &[u64]) {
    let length = divisor.len();
    if length.min(dividend.len() - length) >= LARGE_DIVISOR {
        let (dividend, divisor) = (to_library(dividend), to_library(divisor));
        let quotient = &dividend / &divisor;
        from_library(&mut out[length..], &quotient);
        return from_library(out, &(dividend - quotient * divisor));
    }
    copy(out, dividend);
    // Only the estimate needs the divisor's top bit set, so only the digits that it reads are shifted.
    let shift = divisor[length - 1].leading_zeros();
    let shifted = |digits: &[u64], index: usize| {
        let below = index.checked_sub(1).map_or(0, |below| digits[below]);
        digits[index] << shift | below >> 1 >> (63 - shift)
    };
    let (first, second) = (shifted(divisor, length - 1), shifted(divisor, length - 2));
    for place in (0..=dividend.len() - length).rev() {
        let window = &mut out[place..=place + length];
        let (top, next, third) = (shifted(window, length), shifted(window, length - 1), shifted(window, length - 2));
        if top == 0 && next < first {
            continue;
        }
        let (mut estimate, mut rest) = if top < first {
            let (estimate, rest) = divide_wide(top, next, first);
            (estimate, Some(rest))
        } else {
            (u64::MAX, next.checked_add(first))
        };
        while let Some(low) = rest
            && u128::from(estimate) * u128::from(second) > u128::from(low) << 64 | u128::from(third)
        {
            (estimate, rest) = (estimate - 1, low.checked_add(first));
        }
        let (window, top) = window.split_at_mut(length);
        if estimate != 0 && subtract_multiple(window, divisor, estimate) > top[0] {
            estimate -= 1;
            add_to(window, divisor);
        }
        top[0] = estimate;
    }
}

/// Gives what is still to be taken from the next digit.
#[inline(always)]
fn subtract_multiple(digits: &mut [u64], operand: &[u64], factor: u64) -> u64 {
    let mut owed = 0;
    for (digit, &other) in digits.iter_mut().zip(operand) {
        // Taking the product first keeps all but one subtraction off the chain of carries.
        let (low, high) = other.carrying_mul(factor, 0);
        let (partial, first) = digit.overflowing_sub(low);
        let (result, second) = partial.overflowing_sub(owed);
        (*digit, owed) = (result, high + u64::from(first) + u64::from(second));
    }
    owed
}

/// `out` has `count / 64 + 1` more digits.
#[inline]
pub fn shift_left(out: &mut [u64], digits: &[u64], count: u64) {
    let (out, bits, mut carry) = (&mut out[(count / 64) as usize..], count % 64, 0);
    for (to, &digit) in out.iter_mut().zip(digits) {
        (*to, carry) = (digit << bits | carry, digit >> 1 >> (63 - bits));
    }
    out[digits.len()] = carry;
}

/// `out` has room for what is left. Says whether any bit that fell off was set.
#[inline]
pub fn shift_right(out: &mut [u64], digits: &[u64], count: u64) -> bool {
    let ((dropped, kept), bits) = (digits.split_at((count / 64).min(digits.len() as u64) as usize), count % 64);
    for (index, (to, &digit)) in out.iter_mut().zip(kept).enumerate() {
        *to = digit >> bits | kept.get(index + 1).map_or(0, |above| above << 1 << (63 - bits));
    }
    kept.first().is_some_and(|lowest| lowest & ((1 << bits) - 1) != 0) || dropped.iter().any(|&digit| digit != 0)
}

/// Rounded to nearest, with ties to even.
pub fn to_double(digits: &[u64]) -> f64 {
    match bit_length(digits) {
        ..=64 => digits.first().map_or(0.0, |&only| only as f64),
        1025.. => f64::INFINITY,
        length => {
            let mut top = [0];
            let inexact = shift_right(&mut top, digits, length - 64);
            (top[0] | u64::from(inexact)) as f64 * f64::from_bits((1023 + length - 64) << 52)
        }
    }
}

/// The whole part of a finite double's size.
pub fn from_double(value: f64) -> [u64; 17] {
    let (mut digits, (mantissa, exponent)) = ([0; 17], format::decompose(value));
    match u64::try_from(exponent) {
        Ok(count) => shift_left(&mut digits, &[mantissa], count),
        Err(_) => digits[0] = mantissa.unbounded_shr(exponent.unsigned_abs()),
    }
    digits
}

/// How many characters of a radix always fit in a digit, and the radix to that power.
fn chunk(radix: u32) -> (usize, u64) {
    let count = u64::MAX.ilog(radix.into());
    (count as usize, u64::from(radix).pow(count))
}

pub fn push_text(out: &mut Vec<u8>, digits: &[u64], radix: u32) {
    if digits.len() <= 1 {
        return format::push_integer(out, digits.first().copied().unwrap_or(0), radix, 1);
    } else if radix.is_power_of_two() {
        let bits = u64::from(radix.ilog2());
        let character = |index: u64| {
            let mut low = [0];
            shift_right(&mut low, &digits[(index * bits / 64) as usize..], index * bits % 64);
            format::digit(low[0] as u32 % radix)
        };
        return out.extend((0..bit_length(digits).div_ceil(bits)).rev().map(character));
    } else if digits.len() >= LARGE_TEXT {
        return out.extend(to_library(digits).to_str_radix(radix).bytes());
    }
    let ((width, unit), mut rest, mut chunks) = (chunk(radix), digits.to_vec(), Vec::new());
    while !rest.is_empty() {
        chunks.push(divide_by_digit(&mut rest, unit));
        rest.pop_if(|top| *top == 0);
    }
    for (index, &chunk) in chunks.iter().rev().enumerate() {
        format::push_integer(out, chunk, radix, if index == 0 { 1 } else { width });
    }
}

/// Nothing, unless the text is one or more digits of the radix.
pub fn parse(text: &[u8], radix: u32) -> Option<Vec<u64>> {
    let (width, unit) = chunk(radix);
    if text.len() > width * LARGE_FACTOR * 2 {
        let (high, low) = text.split_at(text.len() / 2);
        let scale = BigUint::from(radix).pow(low.len() as u32);
        return Some((to_library(&parse(high, radix)?) * scale + to_library(&parse(low, radix)?)).to_u64_digits());
    }
    let mut digits: Vec<u64> = Vec::new();
    for characters in text.rchunks(width).rev() {
        let step =
            |value: u64, &byte: &u8| Some(value * u64::from(radix) + u64::from(char::from(byte).to_digit(radix)?));
        let mut carry = characters.iter().try_fold(0, step)?;
        digits.iter_mut().for_each(|digit| (*digit, carry) = digit.carrying_mul(unit, carry));
        digits.extend((carry != 0).then_some(carry));
    }
    (!text.is_empty()).then_some(digits)
}
