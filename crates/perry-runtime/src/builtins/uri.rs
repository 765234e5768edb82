//! <https://tc39.es/ecma262/#sec-uri-handling-functions>, with `escape` and `unescape`.

use crate::prelude::*;

const RESERVED: &[u8] = b";/?:@&=+$,#";

pub fn encode_uri<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    encode(cx, args.get(0), &const { kept_bytes(RESERVED) })
}

pub fn encode_uri_component<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    encode(cx, args.get(0), &const { kept_bytes(b"") })
}

pub fn decode_uri<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    decode(cx, args.get(0), RESERVED)
}

pub fn decode_uri_component<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    decode(cx, args.get(0), b"")
}

fn malformed(cx: &mut Scope) -> Thrown {
    throw_error!(cx, Uri, "URI malformed")
}

#[inline(always)]
fn push_hexadecimal(out: &mut StringBuilder, prefix: &str, value: u16, digits: u32) {
    prefix.bytes().for_each(|byte| out.push_unit(byte.into()));
    (0..digits)
        .rev()
        .for_each(|place| out.push_unit(b"0123456789ABCDEF"[usize::from(value >> (place * 4) & 15)].into()));
}

/// The value of `prefix` and some hexadecimal digits, if they are at `start`.
#[inline(always)]
fn read_hexadecimal(text: Text, start: usize, prefix: &str, digits: usize) -> Option<u16> {
    let (first, end) = (start + prefix.len(), start + prefix.len() + digits);
    (end <= text.len() && text.slice(start..first).is(prefix)).then_some(())?;
    text.slice(first..end)
        .units()
        .try_fold(0, |value, unit| Some(value << 4 | char::from_u32(unit.into())?.to_digit(16)? as u16))
}

fn encode<'s>(cx: &mut Scope<'s>, argument: Handle, kept: &[bool; 256]) -> JsResult<Handle<'s>> {
    let text = to_flat_string(cx, argument)?.text(cx);
    let (mut out, mut bytes) = (StringBuilder::recycled(cx), Vec::new());
    let bytes = match text {
        Text::Utf16(units) if char::decode_utf16(units.iter().copied()).any(|decoded| decoded.is_err()) => {
            return Err(malformed(cx));
        }
        Text::Latin1(ascii) if ascii.is_ascii() => ascii,
        _ => {
            text.write_utf8(&mut bytes);
            &bytes
        }
    };
    let is_kept = |byte: &u8| kept[usize::from(*byte)];
    for piece in bytes.split_inclusive(|byte| !is_kept(byte)) {
        match piece.split_last().filter(|(last, _)| !is_kept(last)) {
            Some((&last, plain)) => {
                out.push_text(Text::Latin1(plain));
                push_hexadecimal(&mut out, "%", last.into(), 2);
            }
            None => out.push_text(Text::Latin1(piece)),
        }
    }
    out.recycle(cx)
}

/// Which bytes stand for themselves: the unreserved ones, and these.
const fn kept_bytes(others: &[u8]) -> [bool; 256] {
    let (mut kept, mut index) = ([false; 256], 0);
    while index < kept.len() {
        kept[index] = matches!(index as u8, b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'\''..=b'*' | b'-' | b'_' | b'.' | b'!' | b'~');
        index += 1;
    }
    index = 0;
    while index < others.len() {
        kept[others[index] as usize] = true;
        index += 1;
    }
    kept
}

fn decode<'s>(cx: &mut Scope<'s>, argument: Handle, left_encoded: &[u8]) -> JsResult<Handle<'s>> {
    let text = to_flat_string(cx, argument)?.text(cx);
    let (mut out, mut at) = (StringBuilder::recycled(cx), 0);
    let character_at = |at: usize| {
        let byte = |index: usize| read_hexadecimal(text, at + index * 3, "%", 2).map(|byte| byte as u8);
        if let ascii @ ..0x80 = byte(0)? {
            return Some(char::from(ascii));
        }
        let mut bytes = [0; 4];
        let bytes = bytes.get_mut(..byte(0)?.leading_ones().max(1) as usize)?;
        for (index, slot) in bytes.iter_mut().enumerate() {
            *slot = byte(index)?;
        }
        str::from_utf8(bytes).ok()?.chars().next()
    };
    while let Some(escape) = super::string::search::find(text, Text::Latin1(b"%"), at) {
        out.push_text(text.slice(at..escape));
        at = escape;
        let Some(character) = character_at(at) else { return Err(malformed(cx)) };
        if character.is_ascii() && left_encoded.contains(&(character as u8)) {
            out.push_text(text.slice(at..at + 3));
        } else {
            out.push_code_point(character.into());
        }
        at += character.len_utf8() * 3;
    }
    out.push_text(text.slice(at..text.len()));
    out.recycle(cx)
}

pub fn escape<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let mut out = StringBuilder::default();
    for unit in to_flat_string(cx, args.get(0))?.text(cx).units() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_alphanumeric() || b"@*_+-./".contains(&byte) => out.push_unit(unit),
            Ok(_) => push_hexadecimal(&mut out, "%", unit, 2),
            Err(_) => push_hexadecimal(&mut out, "%u", unit, 4),
        }
    }
    out.finish(cx)
}

pub fn unescape<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let text = to_flat_string(cx, args.get(0))?.text(cx);
    let (mut out, mut at) = (StringBuilder::with_capacity(text.len()), 0);
    while at < text.len() {
        let escaped = |prefix: &str, digits| Some((read_hexadecimal(text, at, prefix, digits)?, prefix.len() + digits));
        let (unit, length) = escaped("%u", 4).or_else(|| escaped("%", 2)).unwrap_or((text.unit(at), 1));
        out.push_unit(unit);
        at += length;
    }
    out.finish(cx)
}
