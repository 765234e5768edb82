//! Functions of numbers alone.

use crate::prelude::*;
use std::hash::{BuildHasher, RandomState};

pub fn double_remainder(left: f64, right: f64) -> f64 {
    let (dividend, divisor) = (left as i64, right as i64);
    // Whole numbers are the usual operands, and an integer division is much quicker than `fmod`.
    if dividend > 0 && divisor > 0 && dividend as f64 == left && divisor as f64 == right && dividend.max(divisor) < i64::MAX {
        return (dividend % divisor) as f64;
    }
    left % right
}

pub fn double_to_int32(operand: f64) -> i64 {
    number_to_int32(operand) as i64
}

pub fn pow(base: f64, exponent: f64) -> f64 {
    if exponent.is_nan() || base.abs() == 1.0 && exponent.is_infinite() { f64::NAN } else { base.powf(exponent) }
}

pub fn sin(operand: f64) -> f64 { operand.sin() }

pub fn cos(operand: f64) -> f64 { operand.cos() }

pub fn tan(operand: f64) -> f64 { operand.tan() }

pub fn atan(operand: f64) -> f64 { operand.atan() }

pub fn atan2(y: f64, x: f64) -> f64 { y.atan2(x) }

pub fn exp(operand: f64) -> f64 { operand.exp() }

pub fn log(operand: f64) -> f64 { operand.ln() }

pub fn log2(operand: f64) -> f64 { operand.log2() }

/// Xorshift128+, seeded by the system on first use.
pub fn random(cx: &Scope) -> f64 {
    let [mut first, mut second] = cx.isolate().random.get();
    if first | second == 0 {
        [first, second] = [0, 1].map(|salt| RandomState::new().hash_one(salt) | 1);
    }
    first ^= first << 23;
    first ^= first >> 17 ^ second ^ second >> 26;
    cx.isolate().random.set([second, first]);
    (first.wrapping_add(second) >> 11) as f64 / (1u64 << 53) as f64
}
