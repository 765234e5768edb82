//! Functions of numbers alone.

use crate::prelude::*;

pub use crate::builtins::math::random;
pub use perry_numeric::elementary::{atan, atan2, cos, exp, log, log2, pow, sin, tan};

pub fn double_remainder(left: f64, right: f64) -> f64 {
    let (dividend, divisor) = (left as i64, right as i64);
    // A whole divisor is the usual one, and an integer division is much quicker than `fmod`. Each step is exact.
    if left > 0.0 && divisor > 0 && divisor as f64 == right && dividend.max(divisor) < i64::MAX {
        return (dividend % divisor) as f64 + (left - dividend as f64);
    }
    left % right
}

pub fn double_to_int32(operand: f64) -> i64 {
    number_to_int32(operand) as i64
}
