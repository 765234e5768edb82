//! <https://tc39.es/ecma262/#sec-uri-handling-functions>, with `escape` and `unescape`.

use crate::prelude::*;

const RESERVED: &[u8] = b";/?:@&=+$,#";

pub fn encode_uri<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    encode(cx, args.get(0), RESERVED)
}

pub fn encode_uri_component<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    encode(cx, args.get(0), b"")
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

fn push_hexadecimal(out: &mut StringBuilder, prefix: &str, value: u16, digits: u32) {
    out.push_str(prefix);
    (0..digits)
        .rev()
        .for_each(|place| out.push_unit(b"0123456789ABCDEF"[usize::from(value >> (place * 4) & 15)].into()));
}

/// The value of `prefix` and some hexadecimal digits, if they are at `start`.
fn read_hexadecimal(text: Text, start: usize, prefix: &str, digits: usize) -> Option<u16> {
    let (first, end) = (start + prefix.len(), start + prefix.len() + digits);
    (end <= text.len() && text.slice(start..first).is(prefix)).then_some(())?;
    text.slice(first..end)
        .units()
        .try_fold(0, |value, unit| Some(value << 4 | char::from_u32(unit.into())?.to_digit(16)? as u16))
}

fn encode<'s>(cx: &mut Scope<'s>, argument: Handle, also_kept: &[u8]) -> JsResult<Handle<'s>> {
    let text = to_flat_string(cx, argument)?.text(cx);
    let mut out = StringBuilder::with_capacity(text.len());
    if char::decode_utf16(text.units()).any(|decoded| decoded.is_err()) {
        return Err(malformed(cx));
    }
    for character in text.chars() {
        for byte in character.encode_utf8(&mut [0; 4]).bytes() {
            if byte.is_ascii_alphanumeric() || b"-_.!~*'()".contains(&byte) || also_kept.contains(&byte) {
                out.push_unit(byte.into());
            } else {
                push_hexadecimal(&mut out, "%", byte.into(), 2);
            }
        }
    }
    out.finish(cx)
}

fn decode<'s>(cx: &mut Scope<'s>, argument: Handle, left_encoded: &[u8]) -> JsResult<Handle<'s>> {
    let text = to_flat_string(cx, argument)?.text(cx);
    let (mut out, mut at) = (StringBuilder::with_capacity(text.len()), 0);
    let character_at = |at: usize| {
        let byte = |index: usize| read_hexadecimal(text, at + index * 3, "%", 2).map(|byte| byte as u8);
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
    out.finish(cx)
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
