//! Numbers as text, and text as numbers.

use super::Text;

/// What `String(number)` gives, on the stack.
pub struct NumberText {
    /// The text is at the end.
    buffer: [u8; Self::CAPACITY],
    start: usize,
}

const DIGIT_PAIRS: [[u8; 2]; 100] = {
    let mut pairs = [[0; 2]; 100];
    let mut pair = 0;
    while pair < 100 {
        pairs[pair] = [b'0' + pair as u8 / 10, b'0' + pair as u8 % 10];
        pair += 1;
    }
    pairs
};

impl NumberText {
    const CAPACITY: usize = 32;

    #[inline]
    pub fn new(number: f64) -> Self {
        let whole = number as i64;
        if whole as f64 == number && whole.unsigned_abs() <= 1 << 53 {
            Self::integer(whole)
        } else {
            Self::double(number)
        }
    }

    #[inline]
    pub fn integer(number: i64) -> Self {
        let mut text = Self { buffer: [0; Self::CAPACITY], start: Self::CAPACITY };
        let mut rest = number.unsigned_abs();
        while rest >= 10 {
            text.prepend(&DIGIT_PAIRS[(rest % 100) as usize]);
            rest /= 100;
        }
        if rest != 0 || number == 0 {
            text.prepend(&[b'0' + rest as u8]);
        }
        if number < 0 {
            text.prepend(b"-");
        }
        text
    }

    fn double(number: f64) -> Self {
        let mut text = Self { buffer: [0; Self::CAPACITY], start: Self::CAPACITY };
        text.prepend(ryu_js::Buffer::new().format(number).as_bytes());
        text
    }

    #[inline(always)]
    fn prepend(&mut self, bytes: &[u8]) {
        self.start -= bytes.len();
        self.buffer[self.start..][..bytes.len()].copy_from_slice(bytes);
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    pub fn as_str(&self) -> &str {
        // SAFETY: a number's text is ASCII.
        unsafe { std::str::from_utf8_unchecked(self.as_bytes()) }
    }
}

/// <https://tc39.es/ecma262/#sec-stringtonumber>
pub fn parse_number(text: Text) -> f64 {
    if let Some(index) = text.array_index() {
        return index as f64;
    }
    match text.trim() {
        Text::Latin1(bytes) => parse_trimmed(bytes),
        wide => parse_trimmed(wide.to_string().as_bytes()),
    }
}

fn parse_trimmed(bytes: &[u8]) -> f64 {
    match bytes {
        [] => 0.0,
        [b'0', b'x' | b'X', digits @ ..] => parse_binary_radix(digits, 4),
        [b'0', b'o' | b'O', digits @ ..] => parse_binary_radix(digits, 3),
        [b'0', b'b' | b'B', digits @ ..] => parse_binary_radix(digits, 1),
        b"Infinity" | b"+Infinity" => f64::INFINITY,
        b"-Infinity" => f64::NEG_INFINITY,
        // Rust's grammar is the same, but for the words that it has for infinity and NaN.
        [.., b'0'..=b'9' | b'.'] => str::from_utf8(bytes).ok().and_then(|text| text.parse().ok()).unwrap_or(f64::NAN),
        _ => f64::NAN,
    }
}

/// Digits of `bits` bits each, correctly rounded; NaN if there are none, or anything else.
pub fn parse_binary_radix(digits: &[u8], bits: u32) -> f64 {
    let (mut mantissa, mut exponent) = (0u64, 0i32);
    for &byte in digits {
        let Some(digit) = (byte as char).to_digit(1 << bits) else { return f64::NAN };
        if mantissa.leading_zeros() >= bits {
            mantissa = mantissa << bits | digit as u64;
        } else {
            // Any later bit matters only for breaking a tie.
            mantissa |= (digit != 0) as u64;
            exponent = (exponent + bits as i32).min(1023);
        }
    }
    if digits.is_empty() { f64::NAN } else { mantissa as f64 * f64::from_bits((1023 + exponent as u64) << 52) }
}
