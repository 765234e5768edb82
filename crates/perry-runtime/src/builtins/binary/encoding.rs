//! Bytes as base64 and as hexadecimal text, and the methods of `Uint8Array` for them.

use super::{typed_array, view};
use crate::object::Template;
use crate::prelude::*;
use perry_abi::cell::ElementType;

const NOT_BASE64: &str = "Found a character that cannot be part of a valid base64 string.";
const INCOMPLETE: &str = "The base64 input terminates with a single character, excluding padding (=).";
const NOT_HEX: &str = "Input string must contain hex characters in even length";

pub fn base64_alphabet(url: bool) -> &'static [u8; 64] {
    if url {
        b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
    } else {
        b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
    }
}

/// The value of a character in either alphabet.
#[inline]
pub fn base64_digit(unit: u16) -> Option<u8> {
    const DIGITS: [u8; 128] = {
        let (mut digits, mut byte) = ([u8::MAX; 128], 0u8);
        while byte < 128 {
            digits[byte as usize] = match byte {
                b'A'..=b'Z' => byte - b'A',
                b'a'..=b'z' => byte - b'a' + 26,
                b'0'..=b'9' => byte - b'0' + 52,
                b'+' | b'-' => 62,
                b'/' | b'_' => 63,
                _ => u8::MAX,
            };
            byte += 1;
        }
        digits
    };
    DIGITS.get(usize::from(unit)).copied().filter(|&digit| digit < 64)
}

pub fn encode_base64(bytes: &[u8], url: bool, padded: bool) -> Vec<u8> {
    let alphabet = base64_alphabet(url);
    let quad = |[a, b, c]: [u8; 3]| {
        [18, 12, 6, 0].map(|shift| alphabet[(u32::from_be_bytes([0, a, b, c]) >> shift) as usize & 63])
    };
    let (triples, rest) = bytes.as_chunks();
    let mut text = Vec::with_capacity(bytes.len().div_ceil(3) * 4);
    text.resize(triples.len() * 4, 0);
    text.as_chunks_mut().0.iter_mut().zip(triples).for_each(|(to, &triple)| *to = quad(triple));
    if let Some(&first) = rest.first() {
        text.extend(&quad([first, rest.get(1).copied().unwrap_or(0), 0])[..=rest.len()]);
        text.extend(&b"=="[if padded { rest.len() - 1 } else { 2 }..]);
    }
    text
}

/// Reads either alphabet up to any padding, and skips all else.
pub fn decode_base64_loosely(mut text: Text) -> Vec<u8> {
    let mut bytes = vec![0; text.len() / 4 * 3];
    let triple = |quad: &[u8; 4]| {
        quad.iter().try_fold(0u32, |bits, &byte| Some(bits << 6 | u32::from(base64_digit(byte.into())?)))
    };
    let quads = if let Text::Latin1(units) = text { units.as_chunks().0 } else { &[] };
    let write = |(to, quad): (&mut [u8; 3], _)| triple(quad).map(|bits| to.copy_from_slice(&bits.to_be_bytes()[1..]));
    let whole = bytes.as_chunks_mut().0.iter_mut().zip(quads).map_while(write).count();
    bytes.truncate(whole * 3);
    text = text.slice(whole * 4..text.len());
    let (mut pending, mut bits) = (0u32, 0);
    for digit in text.units().take_while(|&unit| unit != u16::from(b'=')).filter_map(base64_digit) {
        (pending, bits) = (pending << 6 | u32::from(digit), bits + 6);
        if bits >= 8 {
            bits -= 8;
            bytes.push((pending >> bits) as u8);
        }
    }
    bytes
}

#[inline(never)]
pub fn encode_hex(bytes: &[u8]) -> Vec<u8> {
    let digit = |value: u8| value + if value < 10 { b'0' } else { b'a' - 10 };
    let mut text = vec![[0; 2]; bytes.len()];
    text.iter_mut().zip(bytes).for_each(|(pair, byte)| *pair = [digit(byte >> 4), digit(byte & 15)]);
    text.into_flattened()
}

/// The bytes of as many pairs of hexadecimal digits as the text starts with.
pub fn decode_hex(text: Text<'_>) -> impl Iterator<Item = u8> {
    let digit = move |index: usize| char::from_u32(text.unit(index).into())?.to_digit(16);
    (0..text.len() / 2).map_while(move |pair| Some((digit(pair * 2)? << 4 | digit(pair * 2 + 1)?) as u8))
}

/// What was decoded before the end, the limit or an error.
#[derive(Default)]
struct Decoded {
    bytes: Vec<u8>,
    read: usize,
    error: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LastChunk {
    Loose,
    Strict,
    StopBeforePartial,
}

/// <https://tc39.es/ecma262/#sec-frombase64>
fn decode_base64(
    text: Text,
    url: bool,
    last_chunk: LastChunk,
    limit: usize,
    out: &mut Decoded,
) -> Result<(), &'static str> {
    let mut units = text.units().enumerate().filter(|(_, unit)| !matches!(unit, 9 | 10 | 12 | 13 | 32)).peekable();
    let (mut chunk, mut count, is_padding) = (0u32, 0, |(_, unit): &(usize, u16)| *unit == u16::from(b'='));
    while out.bytes.len() < limit {
        let Some((index, unit)) = units.next_if(|next| !is_padding(next)) else {
            let padding = std::iter::from_fn(|| units.next_if(is_padding)).count();
            let is_partial = count > 0 && count + padding < 4 && units.peek().is_none() && (padding == 0 || count > 1);
            if is_partial && last_chunk == LastChunk::StopBeforePartial {
                return Ok(());
            } else if units.peek().is_some() || padding > 0 && (count < 2 || count + padding != 4) {
                return Err(NOT_BASE64);
            }
            let bytes = (chunk << (6 * (4 - count))).to_be_bytes();
            if count == 1 || count > 0 && last_chunk == LastChunk::Strict && (padding == 0 || bytes[count] != 0) {
                return Err(INCOMPLETE);
            }
            out.bytes.extend(&bytes[1..count.max(1)]);
            out.read = text.len();
            return Ok(());
        };
        let digit = base64_digit(unit)
            .filter(|&digit| u16::from(base64_alphabet(url)[usize::from(digit)]) == unit)
            .ok_or(NOT_BASE64)?;
        if count > limit - out.bytes.len() {
            return Ok(());
        }
        (chunk, count) = (chunk << 6 | u32::from(digit), count + 1);
        if count == 4 {
            out.bytes.extend(&chunk.to_be_bytes()[1..]);
            (chunk, count, out.read) = (0, 0, index + 1);
        }
    }
    Ok(())
}

fn require_bytes(cx: &mut Scope, this: Handle, method: &str) -> JsResult<()> {
    let is_bytes = this.has_tag(Tag::TypedArray) && view::element_type(this) == ElementType::Uint8;
    if is_bytes {
        Ok(())
    } else {
        Err(error::incompatible_receiver(cx, &format!("Uint8Array.prototype.{method}"), this))
    }
}

fn require_string<'s>(cx: &mut Scope<'s>, value: Handle<'s>) -> JsResult<Flat<'s>> {
    if value.is_string() {
        Ok(string::flatten(cx, value))
    } else {
        Err(type_error!(cx, "input argument must be a string"))
    }
}

fn option<'s>(cx: &mut Scope<'s>, options: Handle, key: Key) -> JsResult<Handle<'s>> {
    match options.to_option() {
        None => Ok(Handle::UNDEFINED),
        Some(options) if options.is_object() => get(cx, options, key),
        Some(_) => Err(type_error!(cx, "options argument must be an object")),
    }
}

/// Which of some words an option is. The first is the default.
fn choice(cx: &mut Scope, options: Handle, key: Key, words: &[&str]) -> JsResult<usize> {
    let Some(value) = option(cx, options, key)?.to_option() else { return Ok(0) };
    let found = value
        .is_string()
        .then(|| string::to_rust(value, cx))
        .and_then(|text| words.iter().position(|&word| word == text));
    found.ok_or_else(|| type_error!(cx, "invalid option {}", describe(cx, value)))
}

fn is_url_alphabet(cx: &mut Scope, options: Handle) -> JsResult<bool> {
    choice(cx, options, name!(cx, "alphabet"), &["base64", "base64url"]).map(|index| index == 1)
}

/// `target` is the array that limits how much is decoded, if any.
fn read_base64(cx: &mut Scope, args: Args, target: Option<Handle>) -> JsResult<Decoded> {
    let (text, url) = (require_string(cx, cx.root(args.get(0)))?, is_url_alphabet(cx, args.get(1))?);
    let handling =
        choice(cx, args.get(1), name!(cx, "lastChunkHandling"), &["loose", "strict", "stop-before-partial"])?;
    let last_chunk = [LastChunk::Loose, LastChunk::Strict, LastChunk::StopBeforePartial][handling];
    let (limit, mut decoded) = (
        target.map_or(Ok(usize::MAX), |target| typed_array::validate(cx, target, "setFromBase64"))?,
        Decoded::default(),
    );
    decoded.error = decode_base64(text.text(cx), url, last_chunk, limit, &mut decoded).err();
    Ok(decoded)
}

fn read_hex(cx: &mut Scope, args: Args, target: Option<Handle>) -> JsResult<Decoded> {
    let text = require_string(cx, cx.root(args.get(0)))?;
    let limit = target.map_or(Ok(usize::MAX), |target| typed_array::validate(cx, target, "setFromHex"))?;
    let (wanted, is_even) = (limit.min(string::length(text) / 2), string::length(text) % 2 == 0);
    let bytes: Vec<_> = decode_hex(text.text(cx)).take(if is_even { wanted } else { 0 }).collect();
    Ok(Decoded { read: bytes.len() * 2, error: (!is_even || bytes.len() < wanted).then_some(NOT_HEX), bytes })
}

impl Decoded {
    /// Writes the bytes even if there was an error after them.
    fn write(&self, cx: &mut Scope, target: Handle) -> JsResult<()> {
        view::bytes_mut(cx, target)[..self.bytes.len()].copy_from_slice(&self.bytes);
        self.error.map_or(Ok(()), |message| Err(throw_error!(cx, Syntax, "{message}")))
    }

    fn to_array<'s>(&self, cx: &mut Scope<'s>) -> JsResult<Handle<'s>> {
        let array = typed_array::new(cx, ElementType::Uint8, self.bytes.len() as u64)?;
        self.write(cx, array).map(|()| array)
    }

    fn to_report<'s>(&self, cx: &mut Scope<'s>, target: Handle) -> JsResult<Handle<'s>> {
        static REPORT: Template<2> = Template(["read", "written"]);
        self.write(cx, target)?;
        Ok(REPORT.create(cx, [self.read, self.bytes.len()].map(|count| cx.unsigned(count as u64))))
    }
}

pub(super) fn from_base64<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    read_base64(cx, args, None)?.to_array(cx)
}

pub(super) fn from_hex<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    read_hex(cx, args, None)?.to_array(cx)
}

pub(super) fn set_from_base64<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_bytes(cx, this, "setFromBase64")?;
    read_base64(cx, args, Some(this))?.to_report(cx, this)
}

pub(super) fn set_from_hex<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_bytes(cx, this, "setFromHex")?;
    read_hex(cx, args, Some(this))?.to_report(cx, this)
}

fn encoded<'s>(
    cx: &mut Scope<'s>,
    this: Handle,
    method: &str,
    encode: impl Fn(&[u8]) -> Vec<u8>,
) -> JsResult<Handle<'s>> {
    typed_array::validate(cx, this, method)?;
    let text = encode(view::bytes(this.get(cx)));
    string::check_length(cx, text.len()).map(|()| string::from_text(cx, Text::Latin1(&text)))
}

pub(super) fn to_base64<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_bytes(cx, this, "toBase64")?;
    let (url, padded) =
        (is_url_alphabet(cx, args.get(0))?, !option(cx, args.get(0), name!(cx, "omitPadding"))?.is_truthy());
    encoded(cx, this, "toBase64", |bytes| encode_base64(bytes, url, padded))
}

pub(super) fn to_hex<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    require_bytes(cx, this, "toHex")?;
    encoded(cx, this, "toHex", encode_hex)
}
