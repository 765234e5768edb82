//! The BigInt cell: a sign, and a magnitude in 64-bit digits, least significant first, with no leading zero.
//!
//! Arithmetic is in [`crate::builtins::bigint`].

use crate::prelude::*;
use perry_abi::cell::{Header, layout, shape};

/// Zero has no digits, and is not negative.
pub fn new<'s>(cx: &mut Scope<'s>, negative: bool, digits: &[u64]) -> Handle<'s> {
    let digits = &digits[..digits.iter().rposition(|&digit| digit != 0).map_or(0, |last| last + 1)];
    // SAFETY: the count is stored at once, the collector does not read the digits, and the cell has room for them.
    unsafe {
        let bigint = cx.allocate_unfilled(Header::new(Tag::BigInt, layout::NONE, shape::BIGINT), 2 + digits.len());
        bigint.set_word(1, digits.len() as u64 | ((negative && !digits.is_empty()) as u64) << 32);
        bigint.word_address(2).copy_from_nonoverlapping(digits.as_ptr(), digits.len());
        bigint
    }
}

#[inline]
pub fn is_negative(bigint: impl Peek) -> bool {
    bigint.word(1) >> 32 != 0
}

#[inline]
pub fn digits(bigint: Value<'_>) -> &[u64] {
    // SAFETY: the first word counts the digits after it, which stay put while the value is borrowed.
    unsafe { std::slice::from_raw_parts(bigint.word_address(2), bigint.word(1) as u32 as usize) }
}

pub fn equal(left: Value, right: Value) -> bool {
    is_negative(left) == is_negative(right) && digits(left) == digits(right)
}
