//! <https://tc39.es/ecma262/#sec-math-object>

use crate::prelude::*;
use perry_numeric::{elementary, half, magnitude};
use smallvec::SmallVec;
use std::f64::consts;
use std::hash::{BuildHasher, RandomState};

macro_rules! unary {
    ($name:literal, $function:expr) => {
        Member::method($name, 1, |cx, _, args| apply(cx, args, $function))
    };
}

pub static MATH: Intrinsic = Intrinsic::namespace(
    "Math",
    &[
        unary!("abs", f64::abs),
        unary!("acos", elementary::acos),
        unary!("acosh", elementary::acosh),
        unary!("asin", elementary::asin),
        unary!("asinh", elementary::asinh),
        unary!("atan", elementary::atan),
        unary!("atanh", elementary::atanh),
        Member::method("atan2", 2, |cx, _, args| apply_to_pair(cx, args, elementary::atan2)),
        unary!("ceil", f64::ceil),
        unary!("cbrt", elementary::cbrt),
        unary!("expm1", elementary::expm1),
        unary!("clz32", |x| number_to_int32(x).leading_zeros().into()),
        unary!("cos", elementary::cos),
        unary!("cosh", elementary::cosh),
        unary!("exp", elementary::exp),
        unary!("floor", f64::floor),
        unary!("fround", |x| (x as f32).into()),
        Member::method("hypot", 2, hypot),
        Member::method("imul", 2, |cx, _, args| {
            apply_to_pair(cx, args, |x, y| number_to_int32(x).wrapping_mul(number_to_int32(y)).into())
        }),
        unary!("log", elementary::log),
        unary!("log1p", elementary::log1p),
        unary!("log2", elementary::log2),
        unary!("log10", elementary::log10),
        Member::method("max", 2, |cx, _, args| extreme(cx, args, 1.0)),
        Member::method("min", 2, |cx, _, args| extreme(cx, args, -1.0)),
        Member::method("pow", 2, |cx, _, args| apply_to_pair(cx, args, elementary::pow)),
        Member::method("random", 0, |cx, _, _| Ok(cx.number(random(cx)))),
        unary!("round", elementary::round),
        unary!("sign", |x| if x == 0.0 { x } else { x.signum() }),
        unary!("sin", elementary::sin),
        unary!("sinh", elementary::sinh),
        unary!("sqrt", f64::sqrt),
        unary!("tan", elementary::tan),
        unary!("tanh", elementary::tanh),
        unary!("trunc", f64::trunc),
        Member::number("E", consts::E),
        Member::number("LN10", consts::LN_10),
        Member::number("LN2", consts::LN_2),
        Member::number("LOG10E", consts::LOG10_E),
        Member::number("LOG2E", consts::LOG2_E),
        Member::number("PI", consts::PI),
        Member::number("SQRT1_2", consts::FRAC_1_SQRT_2),
        Member::number("SQRT2", consts::SQRT_2),
        unary!("f16round", |x| half::to_double(half::from_double(x))),
        Member::method("sumPrecise", 1, sum_precise),
    ],
);

#[inline(never)]
fn apply<'s>(cx: &mut Scope<'s>, args: Args, function: fn(f64) -> f64) -> JsResult<Handle<'s>> {
    let operand = to_number(cx, args.get(0))?;
    Ok(cx.number(function(operand)))
}

fn apply_to_pair<'s>(cx: &mut Scope<'s>, args: Args, function: fn(f64, f64) -> f64) -> JsResult<Handle<'s>> {
    let (left, right) = (to_number(cx, args.get(0))?, to_number(cx, args.get(1))?);
    Ok(cx.number(function(left, right)))
}

/// The greatest argument, once all are multiplied by `sign`.
fn extreme<'s>(cx: &mut Scope<'s>, args: Args, sign: f64) -> JsResult<Handle<'s>> {
    let mut best = f64::NEG_INFINITY;
    for argument in args.iter() {
        let number = to_number(cx, argument)? * sign;
        if number > best || number.is_nan() || number == best && best.is_sign_negative() {
            best = number;
        }
    }
    Ok(cx.number(best * sign))
}

fn hypot<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let mut sides = SmallVec::<[f64; 4]>::new();
    args.iter().try_for_each(|side| to_number(cx, side).map(|side| sides.push(side)))?;
    Ok(cx.number(elementary::hypot(&sides)))
}

/// xorshift128+, seeded by the system on first use.
#[inline]
pub fn random(cx: &Scope) -> f64 {
    let [mut first, second] = match cx.isolate().random.get() {
        [0, 0] => seed(),
        state => state,
    };
    first ^= first << 23;
    first ^= first >> 17 ^ second ^ second >> 26;
    cx.isolate().random.set([second, first]);
    (first.wrapping_add(second) >> 11) as i64 as f64 / (1u64 << 53) as f64
}

#[cold]
fn seed() -> [u64; 2] {
    [0, 1].map(|index| RandomState::new().hash_one(index) | 1)
}

/// Sums in fixed point, with the smallest double as the unit, and rounds once.
fn sum_precise<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    const UNIT_EXPONENT: i32 = -1074;
    const DIGITS: usize = 35;
    require_object_coercible(cx, args.get(0), "Math.sumPrecise")?;
    // Infinities and NaNs decide the result by themselves, and a sum of zeros keeps its sign.
    let (mut sum, mut special) = ([0; DIGITS], -0.0);
    iterator::iterate(cx, args.get(0), |cx, value| {
        let Some(number) = value.number_value() else {
            return Err(type_error!(cx, "{} is not a number", describe(cx, value)));
        };
        if !number.is_finite() || number == 0.0 {
            special += number;
            return Ok(());
        }
        let (mut term, (mantissa, exponent)) = ([0; DIGITS], perry_numeric::format::decompose(number));
        magnitude::shift_left(&mut term, &[mantissa], (exponent - UNIT_EXPONENT) as u64);
        _ = if number > 0.0 { magnitude::add_to(&mut sum, &term) } else { magnitude::subtract_from(&mut sum, &term) };
        special += 0.0;
        Ok(())
    })?;
    let negative = (sum[DIGITS - 1] as i64) < 0;
    if negative {
        magnitude::negate(&mut sum);
    }
    let (mut top, excess) = ([0], magnitude::bit_length(magnitude::trim(&sum)).saturating_sub(64));
    let inexact = magnitude::shift_right(&mut top, &sum, excess);
    let size = elementary::scalbn((top[0] | u64::from(inexact)) as f64, excess as i32 + UNIT_EXPONENT);
    Ok(cx.number(if size == 0.0 { special } else { special + if negative { -size } else { size } }))
}
