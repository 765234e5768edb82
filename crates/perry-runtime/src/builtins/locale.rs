//! What the `toLocale...` methods and `localeCompare` can do without `Intl`: American English, with a few options.
//! Anything else throws, and says what is missing.

use crate::prelude::*;
use std::cmp::Ordering;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Throws unless `locales` asks for the default, and `options` has only the given keys. Gives their values.
pub(super) fn options<'s, const N: usize>(
    cx: &mut Scope<'s>,
    args: Args,
    known: [&str; N],
) -> JsResult<[Handle<'s>; N]> {
    if let Some(locales) = args.get(0).to_option() {
        let tags = to_flat_string(cx, locales)?.text(cx).to_string();
        if !["", "en", "en-us"].contains(&tags.split(',').next().unwrap_or("").to_ascii_lowercase().as_str()) {
            return Err(range_error!(cx, "The locale {tags} needs Intl, which is not implemented"));
        }
    }
    let mut values = [Handle::UNDEFINED; N];
    let Some(options) = args.get(1).to_option() else { return Ok(values) };
    let options = to_object(cx, options)?;
    for key in object::own_keys(cx, options)?.iter() {
        let value = get(cx, options, key)?;
        match known.iter().position(|name| key.text().is_some_and(|text| text.is(name))) {
            Some(index) => values[index] = value,
            None if value.is_undefined() => {}
            None => return Err(range_error!(cx, "The option {key} needs Intl, which is not implemented")),
        }
    }
    Ok(values)
}

/// `size` is as `String` gives it.
pub(super) fn format_number<'s>(cx: &mut Scope<'s>, size: &str, negative: bool, args: Args) -> JsResult<Handle<'s>> {
    const NAMES: [&str; 3] = ["minimumFractionDigits", "maximumFractionDigits", "useGrouping"];
    let [fewest, most, grouping] = options(cx, args, NAMES)?;
    let mut places =
        |value: Handle, name: &str| match value.to_option().map(|value| to_number(cx, value)).transpose()? {
            Some(count) if !(0.0..=100.0).contains(&count) => Err(range_error!(cx, "{name} value is out of range.")),
            count => Ok(count.map(|count| count as usize)),
        };
    let fewest = places(fewest, NAMES[0])?.unwrap_or(0);
    let most = places(most, NAMES[1])?.unwrap_or(fewest.max(3));
    if most < fewest {
        return Err(range_error!(cx, "maximumFractionDigits value is out of range."));
    }
    let mut text = String::from(if negative { "-" } else { "" });
    match size {
        "NaN" => text.push_str(size),
        "Infinity" => text.push('∞'),
        _ => {
            let digits = perry_numeric::format::round_decimal(size, most);
            let (whole, fraction) = digits.split_at(digits.len() - most);
            for (index, &digit) in whole.iter().enumerate() {
                let starts_group = index > 0 && (whole.len() - index) % 3 == 0;
                text.extend((starts_group && (grouping.is_undefined() || grouping.is_truthy())).then_some(','));
                text.push(digit.into());
            }
            let kept = fraction.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1).max(fewest);
            text.extend(
                (kept > 0).then_some('.').into_iter().chain(fraction[..kept].iter().map(|&digit| char::from(digit))),
            );
        }
    }
    Ok(string::from_str(cx, &text))
}

/// ASCII as the root collation orders it, but for upper case.
const ASCII_ORDER: &[u8] = b"\t\n\x0B\x0C\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";
/// The commonest accents, likewise. The last stands for a stroke through a letter.
const ACCENT_ORDER: [char; 14] = [
    '\u{301}', '\u{300}', '\u{306}', '\u{302}', '\u{30C}', '\u{30A}', '\u{308}', '\u{30B}', '\u{303}', '\u{307}',
    '\u{327}', '\u{328}', '\u{304}', '\u{338}',
];
const ASCII_WEIGHTS: [u8; 128] = {
    let (mut weights, mut index) = ([0; 128], 0);
    while index < ASCII_ORDER.len() {
        weights[ASCII_ORDER[index] as usize] = index as u8 + 1;
        weights[ASCII_ORDER[index].to_ascii_uppercase() as usize] = index as u8 + 1;
        index += 1;
    }
    weights
};

fn primary_weight(character: char) -> u32 {
    let ascii = |byte: u8| u32::from(ASCII_WEIGHTS[byte as usize]) << 21;
    match character {
        '\0'..='\x7F' => ascii(character as u8),
        _ if character.is_alphanumeric() => ascii(b'z') + u32::from(character),
        _ => ascii(b'~') + u32::from(character),
    }
}

/// The weights of letters, of accents, and of case.
fn sort_key(text: Text, numeric: bool) -> [Vec<u32>; 3] {
    let ([mut letters, mut accents, mut cases], mut number): ([Vec<u32>; 3], _) = (Default::default(), None);
    for character in text.to_string().nfkd() {
        if numeric && character.is_ascii_digit() {
            // A number weighs as its count of digits, and then as each.
            let start = *number.get_or_insert_with(|| {
                letters.push(primary_weight('0'));
                letters.len()
            });
            if character != '0' || letters.len() > start {
                letters[start - 1] += 1;
                letters.push(character.into());
            }
            continue;
        }
        number = None;
        let lower = character.to_lowercase().next().unwrap_or(character);
        let mut buffer = [0; 4];
        let spelling = match lower {
            'ß' => "s\u{338}s",
            'æ' => "a\u{338}e",
            'œ' => "o\u{338}e",
            'ø' => "o\u{338}",
            'ł' => "l\u{338}",
            'đ' | 'ð' => "d\u{338}",
            _ => lower.encode_utf8(&mut buffer),
        };
        for part in spelling.chars() {
            if is_combining_mark(part) {
                accents
                    .push(ACCENT_ORDER.iter().position(|&known| known == part).map_or(part.into(), |at| at as u32 + 1));
            } else if primary_weight(part) != 0 {
                letters.push(primary_weight(part));
                accents.push(0);
                cases.push(u32::from(lower != character));
            }
        }
    }
    [letters, accents, cases]
}

/// The order, if printable ASCII settles it.
#[inline]
fn compare_ascii(left: Text, right: Text) -> Option<Ordering> {
    let weight = |unit: u16| ASCII_WEIGHTS.get(usize::from(unit)).filter(|&&weight| weight != 0);
    let mut by_case = Ordering::Equal;
    for (left, right) in left.units().zip(right.units()) {
        match weight(left)?.cmp(weight(right)?) {
            Ordering::Equal => by_case = by_case.then(right.cmp(&left)),
            order => return Some(order),
        }
    }
    let common = left.len().min(right.len());
    [left, right].iter().filter(|text| text.len() > common).try_for_each(|text| weight(text.unit(common)).map(drop))?;
    Some(left.len().cmp(&right.len()).then(by_case))
}

/// Orders by letters, then accents, then case. Scripts other than Latin are in order of code point.
pub(super) fn compare(cx: &mut Scope, left: Flat, right: Flat, args: Args) -> JsResult<Ordering> {
    let [numeric, sensitivity] = options(cx, args, ["numeric", "sensitivity"])?;
    if let Some(order) =
        compare_ascii(left.text(cx), right.text(cx)).filter(|_| !numeric.is_truthy() && sensitivity.is_undefined())
    {
        return Ok(order);
    }
    let sensitivity = if sensitivity.is_undefined() {
        "variant".into()
    } else {
        to_flat_string(cx, sensitivity)?.text(cx).to_string()
    };
    let levels: &[usize] = match sensitivity.as_str() {
        "base" => &[0],
        "accent" => &[0, 1],
        "case" => &[0, 2],
        "variant" => &[0, 1, 2],
        other => {
            return Err(range_error!(cx, "Value {other} out of range for Intl.Collator options property sensitivity"));
        }
    };
    let [left, right] = [left, right].map(|text| sort_key(text.text(cx), numeric.is_truthy()));
    Ok(levels.iter().fold(Ordering::Equal, |order, &level| order.then_with(|| left[level].cmp(&right[level]))))
}
