//! The schoolbook methods agree with `num-bigint`, on digits chosen to reach the rare corrections.

use num_bigint::BigUint;
use perry_numeric::magnitude::*;

fn big(digits: &[u64]) -> BigUint {
    digits.iter().rev().fold(BigUint::ZERO, |sum, &digit| (sum << 64) + digit)
}

fn numbers() -> impl Iterator<Item = Vec<u64>> {
    let mut state = 1u64;
    let mut random = move || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        state ^ state >> 32
    };
    std::iter::repeat_with(move || {
        let length = 2 + random() % 5;
        let digit = |_| [0, 1, u64::MAX, u64::MAX - 1, 1 << 63, random(), random() >> 40][random() as usize % 7];
        trim(&(0..length).map(digit).collect::<Vec<_>>()).to_vec()
    })
    .filter(|digits| digits.len() > 1)
}

#[test]
fn products_and_quotients_are_exact() {
    for (left, right) in numbers().zip(numbers().skip(1)).take(50_000) {
        let mut product = vec![0; left.len() + right.len()];
        multiply(&mut product, &left, &right);
        assert_eq!(big(&product), big(&left) * big(&right));
        if left.len() >= right.len() {
            let mut out = vec![0; left.len() + 1];
            divide(&mut out, &left, &right);
            let (remainder, quotient) = out.split_at(right.len());
            assert_eq!((big(quotient), big(remainder)), (big(&left) / big(&right), big(&left) % big(&right)));
        }
    }
}

#[test]
fn text_goes_there_and_back() {
    for (digits, radix) in numbers().zip((2..=36).cycle()).take(2000).chain([(vec![u64::MAX; 300], 10)]) {
        let mut text = Vec::new();
        push_text(&mut text, &digits, radix);
        assert_eq!(text, big(&digits).to_str_radix(radix).as_bytes());
        assert_eq!(parse(&text, radix), Some(digits));
    }
}
