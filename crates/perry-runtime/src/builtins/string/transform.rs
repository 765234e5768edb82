//! The methods that make one string from another.

use super::{this_string, this_text, to_integer};
use crate::builtins::locale;
use crate::prelude::*;
use perry_regex::block;
use unicode_normalization::UnicodeNormalization;

/// Fills `out` with copies of `pattern`, doubling what is there each time.
fn tile<U: Copy>(out: &mut [U], pattern: impl ExactSizeIterator<Item = U>) {
    let mut filled = pattern.len().min(out.len());
    out.iter_mut().zip(pattern).for_each(|(to, from)| *to = from);
    if let ([first, rest @ ..], 1) = (&mut *out, filled) {
        return rest.fill(*first);
    }
    while filled < out.len() {
        let count = filled.min(out.len() - filled);
        out.copy_within(..count, filled);
        filled += count;
    }
}

/// `length` units of `pattern`, over and over.
fn tiled<'s>(cx: &mut Scope<'s>, pattern: Flat, length: usize) -> JsResult<Handle<'s>> {
    if string::is_wide(pattern) {
        string::new_utf16(cx, length, |cx, out| tile(out, pattern.text(cx).units()))
    } else {
        string::new_latin1(cx, length, |cx, out| tile(out, pattern.text(cx).units().map(|unit| unit as u8)))
    }
}

pub(super) fn repeat<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (text, count) = (this_text(cx, this, "repeat")?, to_integer_or_infinity(cx, args.get(0))?);
    if count < 0.0 || count.is_infinite() {
        return Err(range_error!(cx, "Invalid count value: {}", describe(cx, args.get(0))));
    }
    match string::length(text).saturating_mul(count as usize) {
        0 => Ok(cx.root(string::empty(cx))),
        length if length == string::length(text) => Ok(text.handle()),
        length => string::check_length(cx, length).and_then(|()| repeated(cx, text, count as usize)),
    }
}

/// A long result is a rope of halves, so that it costs nothing until it is read.
fn repeated<'s>(cx: &mut Scope<'s>, text: Flat, count: usize) -> JsResult<Handle<'s>> {
    const LONGEST_FLAT: usize = 4096;
    if count == 1 || string::length(text) * count <= LONGEST_FLAT {
        return tiled(cx, text, string::length(text) * count);
    }
    let half = repeated(cx, text, count / 2)?;
    let even = string::concat(cx, half, half)?;
    if count.is_multiple_of(2) { Ok(even) } else { string::concat(cx, even, text.handle()) }
}

pub(super) fn pad<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args, at_start: bool) -> JsResult<Handle<'s>> {
    let text = this_string(cx, this, if at_start { "padStart" } else { "padEnd" })?;
    let total = to_integer(cx, args.get(0), 0)?.max(0) as usize;
    let missing = total.saturating_sub(string::length(text));
    if missing == 0 {
        return Ok(text);
    }
    let filler = to_flat_string(cx, args.get(1).to_option().unwrap_or(cx.root(string::character(cx, b' '))))?;
    if string::length(filler) == 0 {
        return Ok(text);
    }
    if matches!(string::try_text(text.get(cx)), Some(Text::Latin1(_))) && !string::is_wide(filler) {
        return string::new_latin1(cx, total, |cx, out| {
            let (Text::Latin1(text), Text::Latin1(filler)) = (string::flat_text(text.get(cx)), filler.text(cx)) else {
                return;
            };
            let (first, second) = out.split_at_mut(if at_start { missing } else { text.len() });
            let (padding, kept) = if at_start { (first, second) } else { (second, first) };
            kept.copy_from_slice(text);
            tile(padding, filler.iter().copied());
        });
    }
    let padding = tiled(cx, filler, missing)?;
    if at_start { string::concat(cx, padding, text) } else { string::concat(cx, text, padding) }
}

/// Maps each well-formed run of a text, and keeps the lone surrogates between them.
fn map_runs<'s>(cx: &mut Scope<'s>, text: Flat, map: &dyn Fn(&str) -> String) -> JsResult<Handle<'s>> {
    let (mut out, mut run) = (StringBuilder::with_capacity(string::length(text)), String::new());
    if !has_lone_surrogate(text.text(cx)) {
        out.push_str(&map(&text.text(cx).to_string()));
        return out.finish(cx);
    }
    for decoded in char::decode_utf16(text.text(cx).units()) {
        match decoded {
            Ok(character) => run.push(character),
            Err(lone) => {
                out.push_str(&map(&std::mem::take(&mut run)));
                out.push_unit(lone.unpaired_surrogate());
            }
        }
    }
    out.push_str(&map(&run));
    out.finish(cx)
}

#[inline(always)]
pub(super) fn change_case<'s>(cx: &mut Scope<'s>, this: Handle<'s>, upper: bool) -> JsResult<Handle<'s>> {
    let text = this_text(cx, this, if upper { "toUpperCase" } else { "toLowerCase" })?;
    // In Latin-1 the cases differ by one bit, but for three small letters whose capitals lie outside it.
    let changes = |byte: u8| {
        let index = byte.wrapping_sub(if upper { b'a' } else { b'A' });
        (index < 26) | (0x7F..0x9E).contains(&index) & (index != 0x96)
    };
    let is_special = |byte: u8| upper & ((byte == 0xB5) | (byte | 0x20 == 0xFF));
    let flip = |byte: u8| byte ^ u8::from(changes(byte)) << 5;
    match text.text(cx) {
        Text::Latin1(bytes) => {
            let (first, last) = if upper { (b'a', b'z') } else { (b'A', b'Z') };
            let first_change =
                block::position(bytes, |bytes| block::within(bytes, first, last) | block::within(bytes, 0x80, 0xFF));
            let rest = &bytes[first_change.unwrap_or(bytes.len())..];
            let specials = |bytes| block::equal(bytes, 0xB5) | block::equal(bytes, 0xDF) | block::equal(bytes, 0xFF);
            let has_special = upper && block::position(rest, specials).is_some();
            match (bytes, (has_special, first_change.is_some())) {
                (_, (true, _)) => {}
                (_, (_, false)) => return Ok(text.handle()),
                (&[only], _) => return Ok(cx.root(string::character(cx, flip(only)))),
                _ if bytes.len() <= block::SIZE => {
                    let [mut flipped] = block::read(bytes);
                    for byte in &mut flipped {
                        *byte = flip(*byte);
                    }
                    return Ok(string::from_text(cx, Text::Latin1(&flipped[..string::length(text)])));
                }
                _ => {
                    return string::new_latin1(cx, bytes.len(), |cx, out| {
                        let Text::Latin1(bytes) = text.text(cx) else { return };
                        out.iter_mut().zip(bytes).for_each(|(to, &from)| *to = flip(from));
                    });
                }
            }
        }
        Text::Utf16(units) => {
            let mut mapped: Vec<_> =
                units.iter().map(|&unit| if unit < 0x100 { flip(unit as u8).into() } else { unit }).collect();
            let mut others =
                mapped.iter_mut().zip(units).filter(|&(_, &unit)| u8::try_from(unit).ok().is_none_or(is_special));
            if others.all(|(to, &unit)| simple_case(unit, upper).map(|mapped| *to = mapped).is_some()) {
                return Ok(string::from_text(cx, Text::Utf16(&mapped)));
            }
        }
    }
    map_runs(cx, text, &|run| if upper { run.to_uppercase() } else { run.to_lowercase() })
}

/// The other case of a unit, if that is one unit whatever is around it.
fn simple_case(unit: u16, upper: bool) -> Option<u16> {
    fn only(mut mapped: impl ExactSizeIterator<Item = char>) -> Option<u16> {
        (mapped.len() == 1).then(|| u16::try_from(mapped.next()?).ok())?
    }
    let character = char::from_u32(unit.into()).filter(|&character| upper || character != 'Σ')?;
    if upper { only(character.to_uppercase()) } else { only(character.to_lowercase()) }
}

pub(super) fn change_case_in_locale<'s>(
    cx: &mut Scope<'s>,
    this: Handle<'s>,
    args: Args,
    upper: bool,
) -> JsResult<Handle<'s>> {
    let text = this_string(cx, this, if upper { "toLocaleUpperCase" } else { "toLocaleLowerCase" })?;
    if locale::simple_options(cx, args, [])?.is_none() {
        return locale::delegate(cx, "case", name!(cx, "change"), &[text, Handle::boolean(upper)], args);
    }
    change_case(cx, text, upper)
}

pub(super) fn normalize<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let text = this_text(cx, this, "normalize")?;
    let form = match args.get(0).to_option() {
        Some(form) => to_flat_string(cx, form)?.text(cx).to_string(),
        None => "NFC".to_owned(),
    };
    let map: fn(&str) -> String = match form.as_str() {
        "NFC" => |run| run.nfc().collect(),
        "NFD" => |run| run.nfd().collect(),
        "NFKC" => |run| run.nfkc().collect(),
        "NFKD" => |run| run.nfkd().collect(),
        _ => return Err(range_error!(cx, "The normalization form should be one of NFC, NFD, NFKC, NFKD.")),
    };
    if matches!(text.text(cx), Text::Latin1(bytes) if form == "NFC" || bytes.is_ascii()) {
        Ok(text.handle())
    } else {
        map_runs(cx, text, &|run| around_ascii(run, map))
    }
}

/// Normalises only the stretches that are not ASCII. Each takes along the letter before it, which may gain an accent.
fn around_ascii(mut text: &str, normalize: fn(&str) -> String) -> String {
    let mut out = String::with_capacity(text.len());
    loop {
        let ascii = Text::Latin1(text.as_bytes()).ascii_length();
        if ascii == text.len() {
            return out + text;
        }
        let end = ascii + text[ascii..].bytes().take_while(|byte| !byte.is_ascii()).count();
        let start = ascii.saturating_sub(1);
        out += &text[..start];
        out += &normalize(&text[start..end]);
        text = &text[end..];
    }
}

pub(super) fn locale_compare<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (left, right) = (this_text(cx, this, "localeCompare")?, to_flat_string(cx, args.get(0))?);
    locale::compare(cx, left, right, args.skip(1))
}

fn has_lone_surrogate(text: Text) -> bool {
    let has_surrogate = |units: &[u16]| units.iter().fold(0, |any, unit| any | u16::from(unit & 0xF800 == 0xD800)) != 0;
    matches!(text, Text::Utf16(units) if has_surrogate(units) && char::decode_utf16(units.iter().copied()).any(|decoded| decoded.is_err()))
}

pub(super) fn is_well_formed<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    Ok(Handle::boolean(!has_lone_surrogate(this_text(cx, this, "isWellFormed")?.text(cx))))
}

pub(super) fn to_well_formed<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    let text = this_text(cx, this, "toWellFormed")?;
    Ok(if has_lone_surrogate(text.text(cx)) { string::from_str(cx, &text.text(cx).to_string()) } else { text.handle() })
}

/// <https://tc39.es/ecma262/#sec-createhtml>
pub(super) fn html<'s>(
    cx: &mut Scope<'s>,
    this: Handle<'s>,
    args: Args,
    tag: &str,
    attribute: &str,
) -> JsResult<Handle<'s>> {
    let (text, mut out) = (this_text(cx, this, tag)?, StringBuilder::default());
    out.push_str(&format!("<{tag}"));
    if !attribute.is_empty() {
        out.push_str(&format!(" {attribute}=\""));
        for unit in to_flat_string(cx, args.get(0))?.text(cx).units() {
            if unit == u16::from(b'"') { out.push_str("&quot;") } else { out.push_unit(unit) }
        }
        out.push_str("\"");
    }
    out.push_str(">");
    out.push_text(text.text(cx));
    out.push_str(&format!("</{tag}>"));
    out.finish(cx)
}
