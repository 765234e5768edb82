//! Numbers as text, and text as numbers.

use super::Text;

/// What `String(number)` gives, on the stack.
pub struct NumberText {
    /// With room to write a whole word at the end of the longest text.
    buffer: [u8; 39],
    length: u8,
}

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
const WORD_LIMIT: u64 = 100_000_000;

/// The eight decimal digits of a number below [`WORD_LIMIT`], the first in the lowest byte. Each step divides all the
/// lanes of the word at once.
#[inline(always)]
fn digit_word(number: u64) -> u64 {
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7F_0000_007F;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = (twos * 103) >> 10 & 0xF_000F_000F_000F;
    tens | (twos - tens * 10) << 8
}

impl NumberText {
    #[inline]
    pub fn new(number: f64) -> Self {
        let whole = number as i64;
        if whole as f64 == number && whole.unsigned_abs() <= 1 << 53 {
            Self::integer(whole)
        } else {
            Self::double(number)
        }
    }

    #[inline(always)]
    fn signed(negative: bool) -> Self {
        Self { buffer: [b'-'; 39], length: negative.into() }
    }

    #[inline(always)]
    pub fn integer(number: i64) -> Self {
        let Some((word, length)) = Self::short(number) else { return Self::long_integer(number) };
        let mut buffer = [0; 39];
        buffer[..8].copy_from_slice(&word);
        Self { buffer, length: length as u8 }
    }

    /// The text of a number of at most eight digits and no sign, at the start of a word, and its length.
    #[inline(always)]
    pub fn short(number: i64) -> Option<([u8; 8], usize)> {
        let word = digit_word(Some(number as u64).filter(|&number| number < WORD_LIMIT)?);
        let skipped = (word | 1 << 56).trailing_zeros() as usize / 8;
        Some((((word >> (skipped * 8)) + ZEROS).to_le_bytes(), 8 - skipped))
    }

    #[inline(never)]
    fn long_integer(number: i64) -> Self {
        let mut text = Self::signed(number < 0);
        text.push_whole(number.unsigned_abs());
        text
    }

    #[inline(always)]
    fn push_whole(&mut self, number: u64) {
        let Some((word, length)) = Self::short(number as i64) else { return self.push_long(number) };
        self.push_word(u64::from_le_bytes(word) - ZEROS, length as u32);
    }

    #[inline(never)]
    fn push_long(&mut self, number: u64) {
        self.push_whole(number / WORD_LIMIT);
        self.push_word(digit_word(number % WORD_LIMIT), 8);
    }

    #[inline(always)]
    fn push_word(&mut self, digits: u64, count: u32) {
        self.buffer[usize::from(self.length)..][..8].copy_from_slice(&(digits + ZEROS).to_le_bytes());
        self.length += count as u8;
    }

    fn push(&mut self, bytes: &[u8]) {
        self.buffer[usize::from(self.length)..][..bytes.len()].copy_from_slice(bytes);
        self.length += bytes.len() as u8;
    }

    fn double(number: f64) -> Self {
        const PLACES: u64 = 1_000_000;
        let (mut text, size) = (Self::signed(number < 0.0), number.abs());
        let scaled = (size * PLACES as f64 + 0.5) as i64;
        if size < 1e9 && scaled as f64 / PLACES as f64 == size {
            // No two decimals of at most 15 digits give the same double, so this one is the shortest.
            let fraction = digit_word(scaled as u64 % PLACES) >> 16;
            text.push_whole(scaled as u64 / PLACES);
            text.push(b".");
            text.push_word(fraction, 8 - fraction.leading_zeros() / 8);
        } else if (1e-4..1e15).contains(&size) {
            text.push(zmij::Buffer::new().format_finite(size).as_bytes());
        } else if size.is_finite() {
            text.push_rearranged(zmij::Buffer::new().format_finite(size));
        } else {
            text.push(if size.is_nan() { b"NaN" } else { b"Infinity" });
        }
        text
    }

    /// Outside the usual range, the library and the language differ on when to write an exponent.
    #[cold]
    fn push_rearranged(&mut self, shortest: &str) {
        let (mantissa, exponent) = shortest.split_once('e').unwrap_or((shortest, "0"));
        let all = mantissa.replace('.', "");
        let digits = all.trim_matches('0');
        let leading = all.len() - all.trim_start_matches('0').len();
        let point =
            mantissa.find('.').unwrap_or(mantissa.len()) as i32 - leading as i32 + exponent.parse().unwrap_or(0);
        let text = match point {
            1..=21 if digits.len() <= point as usize => format!("{digits:0<0$}", point as usize),
            1..=21 => format!("{}.{}", &digits[..point as usize], &digits[point as usize..]),
            -5..=0 => format!("0.{}{digits}", "0".repeat(-point as usize)),
            _ => format!("{}{}{}e{:+}", &digits[..1], if digits.len() > 1 { "." } else { "" }, &digits[1..], point - 1),
        };
        self.push(text.as_bytes());
    }

    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        &self.buffer[..usize::from(self.length)]
    }

    pub fn as_str(&self) -> &str {
        // SAFETY: a number's text is ASCII.
        unsafe { std::str::from_utf8_unchecked(self.as_bytes()) }
    }
}

/// <https://tc39.es/ecma262/#sec-stringtonumber>
pub fn parse_number(text: Text) -> f64 {
    if let Text::Latin1(bytes) = text
        && let Some(number) = parse_short_decimal(bytes)
    {
        return number;
    }
    match text.trim() {
        Text::Latin1(bytes) => parse_trimmed(bytes),
        wide => parse_trimmed(wide.to_string().as_bytes()),
    }
}

/// Digits with at most one point, so few that both they and the scale are exact, and their quotient correctly rounded.
#[inline(always)]
pub fn parse_short_decimal(bytes: &[u8]) -> Option<f64> {
    const POWERS: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    (bytes.len() < POWERS.len() && bytes.first()?.is_ascii_digit()).then_some(())?;
    let (mut sum, mut places) = (0, None);
    for (index, &byte) in bytes.iter().enumerate() {
        match byte {
            b'0'..=b'9' => sum = sum * 10 + i64::from(byte - b'0'),
            b'.' if places.is_none() => places = Some(bytes.len() - 1 - index),
            _ => return None,
        }
    }
    Some(places.map_or(sum as f64, |places| sum as f64 / POWERS[places]))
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
