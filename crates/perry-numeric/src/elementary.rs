//! Elementary functions, with the very results that V8 gives.
//!
//! V8 follows fdlibm. The `libm` crate descends from it, and supplies the functions that it has left as they were. For
//! the others, the order of operations here is fdlibm's, because any other rounds differently now and then.

pub use libm::{acos, asin, atan, atan2, exp, expm1, log2, scalbn, tan};
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, LN_2, LOG10_E};
use std::sync::LazyLock;

/// Below this, an odd function is its argument.
const TINY: f64 = 1.0 / HUGE;
const HUGE: f64 = (1 << 28) as f64;
const TWO_TO_54: f64 = (1u64 << 54) as f64;
const LN_2_HIGH: f64 = f64::from_bits(0x3FE6_2E42_FEE0_0000);
const LN_2_LOW: f64 = f64::from_bits(0x3DEA_39EF_3579_3C76);
const LOG_SERIES: [f64; 7] = doubles([
    0x3FE5_5555_5555_5593,
    0x3FD9_9999_9997_FA04,
    0x3FD2_4924_9422_9359,
    0x3FCC_71C5_1D8E_78AF,
    0x3FC7_4664_96CB_03DE,
    0x3FC3_9A09_D078_C69F,
    0x3FC2_F112_DF3E_5244,
]);

const fn doubles<const N: usize>(bits: [u64; N]) -> [f64; N] {
    let (mut values, mut index) = ([0.0; N], 0);
    while index < N {
        values[index] = f64::from_bits(bits[index]);
        index += 1;
    }
    values
}

/// The upper half of a double, without its sign.
#[inline]
fn high(x: f64) -> u32 {
    (x.to_bits() >> 32) as u32 & 0x7FFF_FFFF
}

#[inline]
fn with_high(x: f64, high: u32) -> f64 {
    f64::from_bits(u64::from(high) << 32 | x.to_bits() & 0xFFFF_FFFF)
}

#[inline(always)]
fn polynomial(x: f64, coefficients: &[f64]) -> f64 {
    coefficients.iter().copied().rev().reduce(|sum, coefficient| coefficient + x * sum).unwrap_or(0.0)
}

/// <https://tc39.es/ecma262/#sec-numeric-types-number-exponentiate>
pub fn pow(base: f64, exponent: f64) -> f64 {
    type Pow = extern "C" fn(f64, f64) -> f64;
    // V8 calls the C library's. Loading that on first use keeps it out of every program's start-up.
    static SYSTEM: LazyLock<Option<Pow>> = LazyLock::new(|| {
        // SAFETY: both names end in a zero, and `pow` in the C library has this type. A null handle is the default one.
        unsafe {
            std::mem::transmute(libc::dlsym(libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_LAZY), c"pow".as_ptr()))
        }
    });
    if exponent == 2.0 {
        return base * base;
    } else if exponent == 0.5 {
        return if base.is_infinite() { f64::INFINITY } else { (base + 0.0).sqrt() };
    } else if exponent.is_nan() || exponent.is_infinite() && base.abs() == 1.0 {
        return f64::NAN;
    }
    let (whole, count) = (base as i32, exponent as u8);
    if f64::from(whole) == base && f64::from(count) == exponent && whole != 0 {
        let exact = i64::from(whole).checked_pow(count.into()).filter(|power| power.unsigned_abs() <= 1 << 53);
        if let Some(power) = exact {
            return power as f64;
        }
    }
    SYSTEM.map_or_else(|| libm::pow(base, exponent), |pow| pow(base, exponent))
}

/// Ties go up, and a negative number that rounds to zero keeps its sign.
#[inline]
pub fn round(x: f64) -> f64 {
    let above = x.ceil();
    if above - 0.5 > x { above - 1.0 } else { above }
}

/// Scaled, and summed with compensation.
pub fn hypot(values: &[f64]) -> f64 {
    let largest = values.iter().fold(0.0f64, |largest, value| largest.max(value.abs()));
    if largest.is_infinite() || largest == 0.0 && !values.iter().any(|value| value.is_nan()) {
        return largest;
    }
    let (sum, _) = values.iter().fold((0.0, 0.0), |(sum, lost): (f64, f64), value| {
        let term = (value / largest) * (value / largest) - lost;
        (sum + term, (sum + term - sum) - term)
    });
    sum.sqrt() * largest
}

/// The sine of `x + tail`, within a quarter of pi. Without a tail, the argument was not reduced.
#[inline(always)]
fn sine_kernel(x: f64, tail: Option<f64>) -> f64 {
    const SERIES: [f64; 6] = doubles([
        0xBFC5_5555_5555_5549,
        0x3F81_1111_1110_F8A6,
        0xBF2A_01A0_19C1_61D5,
        0x3EC7_1DE3_57B1_FE7D,
        0xBE5A_E5E6_8A2B_9CEB,
        0x3DE5_D93A_5ACF_D57C,
    ]);
    let square = x * x;
    let (cube, rest) = (square * x, polynomial(square, &SERIES[1..]));
    match tail {
        _ if x.abs() < 2.0 * TINY => x,
        None => x + cube * (SERIES[0] + square * rest),
        Some(tail) => x - ((square * (0.5 * tail - cube * rest) - tail) - cube * SERIES[0]),
    }
}

#[inline(always)]
fn cosine_kernel(x: f64, tail: f64) -> f64 {
    const SERIES: [f64; 6] = doubles([
        0x3FA5_5555_5555_554C,
        0xBF56_C16C_16C1_5177,
        0x3EFA_01A0_19CB_1590,
        0xBE92_7E4F_809C_52AD,
        0x3E21_EE9E_BDB4_B1C4,
        0xBDA8_FAE9_BE88_38D4,
    ]);
    let square = x * x;
    let rest = square * (square * polynomial(square, &SERIES)) - x * tail;
    // Taking about x/4 from both terms makes the first subtraction exact.
    let shift = match high(x) {
        ..0x3FD3_3333 => 0.0,
        0x3FE9_0001.. => 0.28125,
        high => with_high(0.0, high - 0x0020_0000),
    };
    (1.0 - shift) - ((0.5 * square - shift) - rest)
}

/// A positive `x` as a number of quarter turns, and a remainder in two parts.
#[inline(always)]
fn reduce(x: f64) -> (u32, f64, f64) {
    // Each pair is 33 more bits of half of pi, and all that is left after them.
    const PARTS: [f64; 6] = doubles([
        0x3FF9_21FB_5440_0000,
        0x3DD0_B461_1A62_6331,
        0x3DD0_B461_1A60_0000,
        0x3BA3_198A_2E03_7073,
        0x3BA3_198A_2E00_0000,
        0x397B_839A_2520_49C1,
    ]);
    if high(x) > 0x4139_21FB {
        return reduce_large(x);
    }
    let turns = (x * FRAC_2_PI + 0.5) as i32;
    let count = f64::from(turns);
    let (mut rest, mut low) = (x - count * PARTS[0], count * PARTS[1]);
    for (part, good_bits) in [(2, 16), (4, 49)] {
        if high(x) >> 20 <= (high(rest - low) >> 20) + good_bits {
            break;
        }
        let (before, step) = (rest, count * PARTS[part]);
        rest = before - step;
        low = count * PARTS[part + 1] - ((before - rest) - step);
    }
    (turns as u32, rest - low, (rest - (rest - low)) - low)
}

/// Multiplies by just those bits of 2/pi that decide the last two bits of the quotient, and its fraction.
#[cold]
fn reduce_large(x: f64) -> (u32, f64, f64) {
    const TWO_OVER_PI: [u64; 20] = [
        0,
        0xA2F9836E4E441529,
        0xFC2757D1F534DDC0,
        0xDB6295993C439041,
        0xFE5163ABDEBBC561,
        0xB7246E3A424DD2E0,
        0x06492EEA09D1921C,
        0xFE1DEB1CB129A73E,
        0xE88235F52EBB4484,
        0xE99C7026B45F7E41,
        0x3991D639835339F4,
        0x9C845F8BBDF9283B,
        0x1FF897FFDE05980F,
        0xEF2F118B5A0A6D1F,
        0x6D367ECF27CB09B7,
        0x4F463F669E5FEA2D,
        0x7527BAC7EBE5F17B,
        0x3D0739F78A5292EA,
        0x6BFB5FB11F8D5D08,
        0x56033046FC7B6BAB,
    ];
    const HALF_PI_LOW: f64 = f64::from_bits(0x3C91_A626_3314_5C07);
    if !x.is_finite() {
        return (0, f64::NAN, f64::NAN);
    }
    let mantissa = u128::from(x.to_bits() & ((1 << 52) - 1) | 1 << 52);
    let first = (x.to_bits() >> 52) as usize + 62 - 1075;
    let window = |index: usize| {
        let pair = u128::from(TWO_OVER_PI[first / 64 + index]) << 64 | u128::from(TWO_OVER_PI[first / 64 + index + 1]);
        u128::from((pair << (first % 64) >> 64) as u64)
    };
    let product =
        ((mantissa * window(0)) << 64).wrapping_add(mantissa * window(1)).wrapping_add((mantissa * window(2)) >> 64);
    let (turns, fraction) = (product.wrapping_add(1 << 125) >> 126, (product << 2) as i128 >> 2);
    let scale = f64::from_bits((1023 - 126) << 52);
    let (upper, lower) = (fraction as f64 * scale, (fraction - fraction as f64 as i128) as f64 * scale);
    let head = upper * FRAC_PI_2;
    let tail = libm::fma(upper, FRAC_PI_2, -head) + (upper * HALF_PI_LOW + lower * FRAC_PI_2);
    (turns as u32, head + tail, (head - (head + tail)) + tail)
}

/// The sine of `x` and a number of quarter turns.
#[inline(always)]
fn turned_sine(x: f64, extra_turns: u32) -> f64 {
    let (turns, head, tail) = reduce(x);
    let turns = turns + extra_turns;
    let value = if turns.is_multiple_of(2) { sine_kernel(head, Some(tail)) } else { cosine_kernel(head, tail) };
    if turns & 2 == 0 { value } else { -value }
}

const QUARTER_PI_HIGH: u32 = 0x3FE9_21FB;

pub fn sin(x: f64) -> f64 {
    if high(x) <= QUARTER_PI_HIGH { sine_kernel(x, None) } else { turned_sine(x.abs(), if x < 0.0 { 2 } else { 0 }) }
}

pub fn cos(x: f64) -> f64 {
    if high(x) <= QUARTER_PI_HIGH { cosine_kernel(x, 0.0) } else { turned_sine(x.abs(), 1) }
}

/// A positive, finite number as an exponent and a mantissa from 1 to 2.
#[inline]
fn split(x: f64) -> (i32, f64) {
    let (x, bias) = if x < f64::MIN_POSITIVE { (x * TWO_TO_54, 1023 + 54) } else { (x, 1023) };
    ((high(x) >> 20) as i32 - bias, with_high(x, high(x) & 0xF_FFFF | 0x3FF0_0000))
}

pub fn log(x: f64) -> f64 {
    if !(x > 0.0 && x.is_finite()) {
        return libm::log(x);
    }
    let (exponent, mantissa) = split(x);
    let top = high(mantissa) & 0xF_FFFF;
    let (exponent, mantissa) = if top >= 0x6_A09C { (exponent + 1, mantissa * 0.5) } else { (exponent, mantissa) };
    let (k, f) = (f64::from(exponent), mantissa - 1.0);
    let s = f / (2.0 + f);
    let [l1, l2, l3, l4, l5, l6, l7] = LOG_SERIES;
    let (s2, s4) = (s * s, (s * s) * (s * s));
    let series = s2 * polynomial(s4, &[l1, l3, l5, l7]) + s4 * polynomial(s4, &[l2, l4, l6]);
    let correction = match top {
        0 | 0xF_FFFE.. => f * f * (0.5 - f * (1.0 / 3.0)) - k * LN_2_LOW,
        0x6_147A..=0x6_B851 => 0.5 * f * f - (s * (0.5 * f * f + series) + k * LN_2_LOW),
        _ => s * (f - series) - k * LN_2_LOW,
    };
    k * LN_2_HIGH - (correction - f)
}

pub fn log10(x: f64) -> f64 {
    const LOG10_2: [f64; 2] = doubles([0x3FD3_4413_509F_6000, 0x3D59_FEF3_11F1_2B36]);
    if !(x > 0.0 && x.is_finite()) {
        return libm::log(x);
    }
    let (exponent, mantissa) = split(x);
    let (k, mantissa) =
        if exponent < 0 { (f64::from(exponent + 1), mantissa * 0.5) } else { (exponent.into(), mantissa) };
    (k * LOG10_2[1] + LOG10_E * log(mantissa)) + k * LOG10_2[0]
}

pub fn log1p(x: f64) -> f64 {
    if !(x > -1.0 && x.is_finite()) || x.abs() < TINY / 2.0 {
        return if x.abs() < TINY { x - x * x * 0.5 } else { libm::log1p(x) };
    }
    let (mut k, mut f, mut lost, mut near_one) = (0.0, x, 0.0, false);
    if high(x) >= if x > 0.0 { 0x3FDA_827A } else { 0x3FD2_BEC4 } {
        let sum = if x < TWO_TO_54 / 2.0 { 1.0 + x } else { x };
        let (exponent, mantissa) = split(sum);
        if x < TWO_TO_54 / 2.0 {
            lost = if exponent > 0 { 1.0 - (sum - x) } else { x - (sum - 1.0) } / sum;
        }
        let top = high(mantissa) & 0xF_FFFF;
        (k, f) = if top < 0x6_A09E {
            (exponent.into(), mantissa - 1.0)
        } else {
            ((exponent + 1).into(), mantissa * 0.5 - 1.0)
        };
        near_one = matches!(top, 0 | 0xF_FFFD..);
    }
    let (half_square, s, low) = (0.5 * f * f, f / (2.0 + f), k * LN_2_LOW + lost);
    let correction = if near_one {
        half_square * (1.0 - f * (2.0 / 3.0)) - low
    } else {
        half_square - (s * (half_square + s * s * polynomial(s * s, &LOG_SERIES)) + low)
    };
    k * LN_2_HIGH - (correction - f)
}

pub fn cbrt(x: f64) -> f64 {
    const SERIES: [f64; 5] = doubles([
        0x3FFE_03E6_0F61_E692,
        0xBFFE_28E0_92F0_2420,
        0x3FF9_F160_4A49_D6C2,
        0xBFE8_44CB_BEE7_51D9,
        0x3FC2_B000_D4E4_EDD7,
    ]);
    if x == 0.0 || !x.is_finite() {
        return x;
    }
    // A third of the exponent gives 5 bits, a polynomial 23, and a step of Newton's method all.
    let guess = if x.is_normal() { high(x) / 3 + 715_094_163 } else { high(x * TWO_TO_54) / 3 + 696_219_795 };
    let guess = with_high(0.0, guess).copysign(x);
    let r = (guess * guess) * (guess / x);
    let better = guess * (polynomial(r, &SERIES[..3]) + r * r * r * polynomial(r, &SERIES[3..]));
    let short = f64::from_bits((better.to_bits() + 0x8000_0000) & !0x3FFF_FFFF);
    let quotient = x / (short * short);
    short + short * ((quotient - short) / (short + short + quotient))
}

/// Half of `exp(x)` for a large `x`, even where `exp(x)` itself would overflow.
fn half_exp(x: f64) -> f64 {
    if high(x) < 0x4086_2E42 { 0.5 * exp(x) } else { 0.5 * exp(0.5 * x) * exp(0.5 * x) }
}

pub fn sinh(x: f64) -> f64 {
    let (size, t) = (x.abs(), expm1(x.abs()));
    let value = match size {
        ..TINY => size,
        ..1.0 => 0.5 * (2.0 * t - t * t / (t + 1.0)),
        ..22.0 => 0.5 * (t + t / (t + 1.0)),
        _ => half_exp(size),
    };
    value.copysign(x)
}

pub fn cosh(x: f64) -> f64 {
    let size = x.abs();
    if high(x) < 0x3FD6_2E43 {
        let t = expm1(size);
        1.0 + (t * t) / (2.0 * (1.0 + t))
    } else if size < 22.0 {
        0.5 * exp(size) + 0.5 / exp(size)
    } else {
        half_exp(size)
    }
}

pub fn tanh(x: f64) -> f64 {
    let value = match x.abs() {
        size @ ..TINY => size,
        size @ ..1.0 => -expm1(-2.0 * size) / (expm1(-2.0 * size) + 2.0),
        size => 1.0 - 2.0 / (expm1(2.0 * size) + 2.0),
    };
    value.copysign(x)
}

pub fn asinh(x: f64) -> f64 {
    let value = match x.abs() {
        size @ ..TINY => size,
        size if high(x) > high(HUGE) => log(size) + LN_2,
        size if high(x) > high(2.0) => log(2.0 * size + 1.0 / ((x * x + 1.0).sqrt() + size)),
        size => log1p(size + x * x / (1.0 + (1.0 + x * x).sqrt())),
    };
    value.copysign(x)
}

pub fn acosh(x: f64) -> f64 {
    match x {
        ..1.0 => f64::NAN,
        HUGE.. => log(x) + LN_2,
        _ if high(x) > high(2.0) => log(2.0 * x - 1.0 / (x + (x * x - 1.0).sqrt())),
        _ => log1p(x - 1.0 + (2.0 * (x - 1.0) + (x - 1.0) * (x - 1.0)).sqrt()),
    }
}

pub fn atanh(x: f64) -> f64 {
    let value = match x.abs() {
        size @ ..TINY => size,
        size @ ..0.5 => 0.5 * log1p(2.0 * size + 2.0 * size * size / (1.0 - size)),
        size => 0.5 * log1p(2.0 * size / (1.0 - size)),
    };
    value.copysign(x)
}
