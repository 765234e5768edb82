//! <https://tc39.es/ecma262/#sec-number-objects>, with the global functions on numbers.

use super::{bigint, locale, primitive};
use crate::prelude::*;
use crate::string::{NumberText, is_white_space};
use perry_numeric::format;
use smallvec::SmallVec;

type Digits = SmallVec<[u8; 64]>;

pub static PARSE_INT: Intrinsic = Intrinsic::function(&Native::new("parseInt", 2, parse_int), &[]);
pub static PARSE_FLOAT: Intrinsic = Intrinsic::function(&Native::new("parseFloat", 1, parse_float), &[]);

pub static NUMBER: Intrinsic = Intrinsic::constructor(
    &Native::constructor("Number", 1, construct),
    &NUMBER_PROTOTYPE,
    &[
        Member::method("isFinite", 1, |_, _, args| test(args, f64::is_finite)),
        Member::method("isInteger", 1, |_, _, args| test(args, |x| x.is_finite() && x.trunc() == x)),
        Member::method("isNaN", 1, |_, _, args| test(args, f64::is_nan)),
        Member::method("isSafeInteger", 1, |_, _, args| {
            test(args, |x| x.abs() <= MAX_SAFE_INTEGER as f64 && x.trunc() == x)
        }),
        Member::intrinsic("parseFloat", &PARSE_FLOAT),
        Member::intrinsic("parseInt", &PARSE_INT),
        Member::number("MAX_VALUE", f64::MAX),
        Member::number("MIN_VALUE", f64::from_bits(1)),
        Member::number("NaN", f64::NAN),
        Member::number("NEGATIVE_INFINITY", f64::NEG_INFINITY),
        Member::number("POSITIVE_INFINITY", f64::INFINITY),
        Member::number("MAX_SAFE_INTEGER", MAX_SAFE_INTEGER as f64),
        Member::number("MIN_SAFE_INTEGER", -(MAX_SAFE_INTEGER as f64)),
        Member::number("EPSILON", f64::EPSILON),
    ],
);

pub static NUMBER_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &NUMBER,
    &[
        Member::method("toExponential", 1, to_exponential),
        Member::method("toFixed", 1, to_fixed),
        Member::method("toPrecision", 1, to_precision),
        Member::method("toString", 1, to_radix_string),
        Member::method("valueOf", 0, |cx, this, _| this_number(cx, this, "valueOf").map(|number| cx.number(number))),
        Member::method("toLocaleString", 0, to_locale_string),
    ],
)
.with_class(&primitive::NUMBER_OBJECT, |cx, prototype| prototype.set_field(cx, primitive::WRAPPED, Value::int(0)));

fn test<'s>(args: Args, predicate: fn(f64) -> bool) -> JsResult<Handle<'s>> {
    Ok(Handle::boolean(args.get(0).number_value().is_some_and(predicate)))
}

pub fn is_nan<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    Ok(Handle::boolean(to_number(cx, args.get(0))?.is_nan()))
}

pub fn is_finite<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    Ok(Handle::boolean(to_number(cx, args.get(0))?.is_finite()))
}

fn construct<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let numeric = if args.is_empty() { cx.int(0) } else { to_numeric(cx, args.get(0))? };
    let number = if numeric.is_bigint() { cx.number(bigint::to_double(numeric.get(cx))) } else { numeric };
    if args.new_target().is_undefined() {
        return Ok(number);
    }
    let wrapper = primitive::NUMBER_OBJECT.construct(cx, args)?;
    wrapper.set_field(cx, primitive::WRAPPED, number);
    Ok(wrapper)
}

#[inline]
fn this_number(cx: &mut Scope, this: Handle, method: &str) -> JsResult<f64> {
    let number = primitive::unwrap(cx, this).number_value();
    number.ok_or_else(|| type_error!(cx, "Number.prototype.{method} requires that 'this' be a Number"))
}

/// The sign, and what `write` makes of the size; or for a number that is not finite, its name.
#[inline]
fn signed<'s>(cx: &mut Scope<'s>, number: f64, write: impl FnOnce(&mut Digits, f64)) -> JsResult<Handle<'s>> {
    if !number.is_finite() {
        return Ok(string::from_number(cx, number));
    }
    let mut text = Digits::new();
    if number < 0.0 {
        text.push(b'-');
    }
    write(&mut text, number.abs());
    Ok(string::from_text(cx, Text::Latin1(&text)))
}

fn to_exponential<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (number, places) = (this_number(cx, this, "toExponential")?, to_integer_or_infinity(cx, args.get(0))?);
    if number.is_finite() && !(0.0..=100.0).contains(&places) {
        return Err(range_error!(cx, "toExponential() argument must be between 0 and 100"));
    }
    let places = args.get(0).to_option().map(|_| places as usize);
    signed(cx, number, |text, size| text.extend_from_slice(&format::exponential(size, places)))
}

fn to_fixed<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (number, places) = (this_number(cx, this, "toFixed")?, to_integer_or_infinity(cx, args.get(0))?);
    if !(0.0..=100.0).contains(&places) {
        return Err(range_error!(cx, "toFixed() digits argument must be between 0 and 100"));
    } else if number.abs() >= 1e21 {
        return Ok(string::from_number(cx, number));
    }
    signed(cx, number, |text, size| format::fixed(text, size, places as usize))
}

fn to_precision<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let number = this_number(cx, this, "toPrecision")?;
    let Some(count) = args.get(0).to_option() else { return Ok(string::from_number(cx, number)) };
    let count = to_integer_or_infinity(cx, count)?;
    if number.is_finite() && !(1.0..=100.0).contains(&count) {
        return Err(range_error!(cx, "toPrecision() argument must be between 1 and 100"));
    }
    signed(cx, number, |text, size| text.extend_from_slice(&format::precision(size, count as usize)))
}

/// The argument of a `toString` method.
pub(super) fn to_radix(cx: &mut Scope, argument: Handle) -> JsResult<u32> {
    match if argument.is_undefined() { 10.0 } else { to_integer_or_infinity(cx, argument)? } {
        radix @ 2.0..=36.0 => Ok(radix as u32),
        _ => Err(range_error!(cx, "toString() radix argument must be between 2 and 36")),
    }
}

fn to_radix_string<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (number, radix) = (this_number(cx, this, "toString")?, to_radix(cx, args.get(0))?);
    if radix == 10 {
        return Ok(string::from_number(cx, number));
    }
    signed(cx, number, |text, size| match size as i64 {
        whole if whole as f64 == size && whole < 1 << 53 => format::push_integer(text, whole as u64, radix, 1),
        _ => text.extend_from_slice(&format::in_radix(size, radix)),
    })
}

fn to_locale_string<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let number = this_number(cx, this, "toLocaleString")?;
    let this = cx.number(number);
    locale::format_number(
        cx,
        this,
        NumberText::new(number.abs()).as_str(),
        number.is_sign_negative() && !number.is_nan(),
        args,
    )
}

/// What `parse` makes of the text after any white space, up to the first unit that is not ASCII.
#[inline]
fn parse_start(cx: &Scope, text: Flat, parse: impl FnOnce(&[u8]) -> f64) -> f64 {
    let text = text.text(cx);
    match text.slice(text.units().take_while(|&unit| is_white_space(unit)).count()..text.len()) {
        Text::Latin1(bytes) => parse(bytes),
        wide => parse(
            &wide.units().map_while(|unit| u8::try_from(unit).ok().filter(u8::is_ascii_graphic)).collect::<Digits>(),
        ),
    }
}

fn split_sign(bytes: &[u8]) -> (f64, &[u8]) {
    match bytes {
        [b'-', rest @ ..] => (-1.0, rest),
        [b'+', rest @ ..] | rest => (1.0, rest),
    }
}

fn parse_int<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if args.get(0).int_value().is_some() && (args.len() == 1 || args.get(1).int_value() == Some(10)) {
        return Ok(args.get(0));
    }
    let (text, radix) = (to_flat_string(cx, args.get(0))?, to_uint32(cx, args.get(1))?);
    if let (Text::Latin1(bytes), 0 | 10) = (text.text(cx), radix)
        && let Some(number) = string::parse_short_decimal(bytes)
    {
        return Ok(cx.unsigned(number as i64 as u64));
    }
    let number = parse_start(cx, text, |bytes| {
        let (sign, bytes) = split_sign(bytes);
        sign * match (bytes, radix) {
            ([b'0', b'x' | b'X', rest @ ..], 0 | 16) => parse_digits(rest, 16),
            (_, 0) => parse_digits(bytes, 10),
            (_, 2..=36) => parse_digits(bytes, radix),
            _ => f64::NAN,
        }
    });
    Ok(cx.number(number))
}

fn parse_digits(bytes: &[u8], radix: u32) -> f64 {
    let values = bytes.iter().map_while(|&byte| char::from(byte).to_digit(radix));
    let step = |(count, value): (usize, u64), digit| {
        (count + 1, value.saturating_mul(radix.into()).saturating_add(u64::from(digit)))
    };
    match values.clone().fold((0, 0), step) {
        (0, _) => f64::NAN,
        (_, value @ ..=MAX_SAFE_INTEGER) => value as i64 as f64,
        (count, _) if radix == 10 => string::parse_number(Text::Latin1(&bytes[..count])),
        (count, _) if radix.is_power_of_two() => string::parse_binary_radix(&bytes[..count], radix.ilog2()),
        _ => {
            // The standard allows an approximation here. This one is V8's: as many digits at once as fit 32 bits.
            let (mut sum, mut part, mut scale) = (0.0, 0, 1);
            for digit in values {
                if scale * radix > u32::MAX / 36 {
                    (sum, part, scale) = (sum * f64::from(scale) + f64::from(part), 0, 1);
                }
                (part, scale) = (part * radix + digit, scale * radix);
            }
            sum * f64::from(scale) + f64::from(part)
        }
    }
}

fn parse_float<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if let Some(number) = args.get(0).number_value() {
        return Ok(cx.number(number + 0.0));
    }
    let text = to_flat_string(cx, args.get(0))?;
    let number = parse_start(cx, text, |bytes| {
        if let Some(number) = string::parse_short_decimal(bytes) {
            return number;
        }
        let (sign, bytes) = split_sign(bytes);
        let digits_end =
            |start: usize| start + bytes.iter().skip(start).take_while(|byte| byte.is_ascii_digit()).count();
        let mut end = digits_end(0);
        if bytes.get(end) == Some(&b'.') {
            end = digits_end(end + 1);
        }
        let exponent = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
        if matches!(bytes.get(end), Some(b'e' | b'E')) && digits_end(exponent) > exponent {
            end = digits_end(exponent);
        }
        sign * match end {
            0 if bytes.starts_with(b"Infinity") => f64::INFINITY,
            0 => f64::NAN,
            _ => string::parse_number(Text::Latin1(&bytes[..end])),
        }
    });
    Ok(cx.number(number))
}
