//! The text of a finite, non-negative number, in every form but the shortest decimal one. Ties round up.

/// No double has more digits than this, before or after its point.
const ALL_DIGITS: usize = 1080;

/// Appends the digits of a whole number, padded with zeros to `width`.
#[inline]
pub fn push_integer(out: &mut impl Extend<u8>, mut value: u64, radix: u32, width: usize) {
    let (mut buffer, mut start) = ([b'0'; 64], 64);
    while value != 0 {
        // Dividing by a constant is several times quicker.
        let (quotient, remainder) = match u64::from(radix) {
            10 => (value / 10, value % 10),
            16 => (value / 16, value % 16),
            radix => (value / radix, value % radix),
        };
        start -= 1;
        (buffer[start], value) = (digit(remainder as u32), quotient);
    }
    out.extend(buffer[start.min(64 - width)..].iter().copied());
}

#[inline]
pub fn digit(value: u32) -> u8 {
    b"0123456789abcdefghijklmnopqrstuvwxyz"[value as usize]
}

/// The mantissa and the power of two that it is multiplied by.
pub fn decompose(value: f64) -> (u64, i32) {
    let (fraction, exponent) = (value.to_bits() & ((1 << 52) - 1), (value.to_bits() >> 52) as i32 & 0x7FF);
    if exponent == 0 { (fraction, -1074) } else { (fraction | 1 << 52, exponent - 1075) }
}

/// Drops the last digit, and rounds the others by it. Says whether that carried out of the first.
fn round_off(digits: &mut Vec<u8>) -> bool {
    if digits.pop() < Some(b'5') {
        return false;
    }
    for digit in digits.iter_mut().rev().filter(|digit| **digit != b'.') {
        *digit = if *digit == b'9' { b'0' } else { *digit + 1 };
        if *digit != b'0' {
            return false;
        }
    }
    true
}

/// For `toFixed`.
#[inline]
pub fn fixed(out: &mut impl Extend<u8>, value: f64, places: usize) {
    let (mantissa, exponent) = decompose(value);
    if let (Some(unit), -127..0) = (10u64.checked_pow(places as u32), exponent)
        && let Ok(scaled) = u64::try_from((((u128::from(mantissa) * u128::from(unit)) >> (-exponent - 1)) + 1) >> 1)
    {
        push_integer(out, scaled / unit, 10, 1);
        out.extend((places > 0).then_some(b'.'));
        return push_integer(out, scaled % unit, 10, places);
    }
    out.extend(fixed_slowly(value, places));
}

fn fixed_slowly(value: f64, places: usize) -> Vec<u8> {
    // Only a last digit of 5 leaves in doubt which way the exact value rounds.
    let mut digits = format!("{value:.*}", places + 1).into_bytes();
    if digits.ends_with(b"5") {
        let length = digits.len();
        digits = format!("{value:.ALL_DIGITS$}").into_bytes();
        digits.truncate(length);
    }
    if round_off(&mut digits) {
        digits.insert(0, b'1');
    }
    digits.pop_if(|last| *last == b'.');
    digits
}

/// `count` significant digits, or as few as identify the number, and the power of ten of the first.
fn significant(value: f64, count: Option<usize>) -> (Vec<u8>, i32) {
    let parse = |text: String| {
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        (mantissa.bytes().filter(u8::is_ascii_digit).collect::<Vec<_>>(), exponent.parse().unwrap_or(0))
    };
    let Some(count) = count else { return parse(format!("{value:e}")) };
    let (mut digits, mut exponent) = parse(format!("{value:.count$e}"));
    if digits.ends_with(b"5") {
        (digits, exponent) = parse(format!("{value:.ALL_DIGITS$e}"));
        digits.truncate(count + 1);
    }
    if round_off(&mut digits) {
        (digits[0], exponent) = (b'1', exponent + 1);
    }
    (digits, exponent)
}

fn scientific(mut digits: Vec<u8>, exponent: i32) -> Vec<u8> {
    if digits.len() > 1 {
        digits.insert(1, b'.');
    }
    digits.extend(format!("e{exponent:+}").bytes());
    digits
}

/// For `toExponential`.
pub fn exponential(value: f64, places: Option<usize>) -> Vec<u8> {
    let (digits, exponent) = significant(value, places.map(|places| places + 1));
    scientific(digits, exponent)
}

/// For `toPrecision`.
pub fn precision(value: f64, count: usize) -> Vec<u8> {
    let (mut digits, exponent) = significant(value, Some(count));
    if exponent < -6 || exponent >= count as i32 {
        return scientific(digits, exponent);
    } else if exponent < 0 {
        return [&b"0.00000"[..exponent.unsigned_abs() as usize + 1], &digits].concat();
    }
    digits.insert(exponent as usize + 1, b'.');
    digits.pop_if(|last| *last == b'.');
    digits
}

/// For `toString(radix)`: as V8 does, digits until the rest is less than half the gap to the next double.
pub fn in_radix(value: f64, radix: u32) -> Vec<u8> {
    let base = f64::from(radix);
    let (mut whole, mut fraction) = (value.floor(), value - value.floor());
    let mut doubt = (0.5 * (value.next_up() - value)).max(0f64.next_up());
    let mut places = Vec::new();
    while fraction >= doubt {
        (fraction, doubt) = (fraction * base, doubt * base);
        let place = fraction as u32;
        places.push(place);
        fraction -= f64::from(place);
        if (fraction > 0.5 || fraction == 0.5 && place % 2 == 1) && fraction + doubt > 1.0 {
            while places.pop_if(|last| *last + 1 == radix).is_some() {}
            match places.last_mut() {
                Some(last) => *last += 1,
                None => whole += 1.0,
            }
            break;
        }
    }
    let mut text = Vec::new();
    while decompose(whole / base).1 > 0 {
        whole /= base;
        text.push(b'0');
    }
    loop {
        let remainder = libm::fmod(whole, base);
        text.push(digit(remainder as u32));
        whole = (whole - remainder) / base;
        if whole <= 0.0 {
            break;
        }
    }
    text.reverse();
    text.extend((!places.is_empty()).then_some(b'.').into_iter().chain(places.into_iter().map(digit)));
    text
}

/// Rounds decimal text, which may have an exponent. Gives digits alone: at least one, and then `places` more.
pub fn round_decimal(text: &str, places: usize) -> Vec<u8> {
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let point = mantissa.find('.').unwrap_or(mantissa.len()) as isize + exponent.parse().unwrap_or(0);
    let mut digits = vec![b'0'; (1 - point).max(0) as usize];
    digits.extend(mantissa.bytes().filter(u8::is_ascii_digit));
    digits.resize(point.max(1) as usize + places + 1, b'0');
    if round_off(&mut digits) {
        digits.insert(0, b'1');
    }
    digits
}
