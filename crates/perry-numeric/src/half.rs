//! IEEE 754 half precision, as bits.

const INFINITY: u16 = 0x7C00;

/// Rounds once, with ties to even.
pub fn from_double(value: f64) -> u16 {
    let sign = (value.to_bits() >> 48) as u16 & 0x8000;
    if value.is_nan() {
        return 0x7E00;
    }
    // Subnormal numbers are spaced as the smallest normal ones are. A mantissa that rounds up carries into the exponent.
    let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(-14, 16);
    let units = (value.abs() * power_of_two(10 - exponent)).round_ties_even().min(2048.0);
    sign | ((((exponent + 14) as u16) << 10) + units as u16).min(INFINITY)
}

pub fn to_double(bits: u16) -> f64 {
    let (exponent, mantissa) = (i32::from(bits >> 10 & 31), f64::from(bits & 0x3FF));
    let size = match exponent {
        0 => mantissa * power_of_two(-24),
        31 if mantissa == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (mantissa + 1024.0) * power_of_two(exponent - 25),
    };
    if bits & 0x8000 == 0 { size } else { -size }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}
