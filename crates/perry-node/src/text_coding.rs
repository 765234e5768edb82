//! `TextEncoder`, `TextDecoder`, `btoa` and `atob`.

use crate::buffer::{Encoding, bytes_of};
use crate::dom_exception;
use crate::errors::{invalid_argument_type, throw_coded};
use perry_abi::cell::ElementType;
use perry_runtime::builtins::binary::{typed_array, view};
use perry_runtime::error::ErrorKind;
use perry_runtime::object::Template;
use perry_runtime::prelude::*;
use std::cell::{Cell, RefCell};

pub fn btoa<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let text = to_flat_string(cx, args.get(0))?.text(cx);
    if !text.fits_latin1() {
        return Err(dom_exception::throw(cx, "InvalidCharacterError", "Invalid character"));
    }
    Encoding::Base64.to_text(&Encoding::Latin1.to_bytes(text)).finish(cx)
}

pub fn atob<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let text = to_flat_string(cx, args.get(0))?.text(cx);
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() | (byte == b'+') | (byte == b'/');
    let count_others = |bytes: &[u8]| bytes.iter().filter(|&&byte| !is_digit(byte)).count();
    let (is_narrow, mut units) = (text.fits_latin1(), Encoding::Latin1.to_bytes(text));
    if units.iter().fold(false, |found, byte| found | (*byte <= b' ')) {
        units.retain(|byte| !byte.is_ascii_whitespace());
    }
    let padding = units.iter().rev().take(2).take_while(|&&unit| unit == b'=' && units.len() % 4 == 0).count();
    let digits = &units[..units.len() - padding];
    if !is_narrow || count_others(digits) > 0 {
        return Err(dom_exception::throw(cx, "InvalidCharacterError", "Invalid character"));
    } else if digits.len() % 4 == 1 {
        return Err(dom_exception::throw(
            cx,
            "InvalidCharacterError",
            "The string to be decoded is not correctly encoded.",
        ));
    }
    Encoding::Latin1.to_text(&Encoding::Base64.to_bytes(Text::Latin1(digits))).finish(cx)
}

static ENCODER_CLASS: Class = Class::new(Tag::Branded, 0, &ENCODER_PROTOTYPE);

pub static TEXT_ENCODER: Intrinsic = Intrinsic::constructor(
    &Native::constructor("TextEncoder", 0, |cx, _, args| {
        function::require_new(cx, args, "TextEncoder").and_then(|()| ENCODER_CLASS.construct(cx, args))
    }),
    &ENCODER_PROTOTYPE,
    &[],
);

static ENCODER_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &TEXT_ENCODER,
    &[
        Member::getter("encoding", |cx, _, _| Ok(cx.root(name!(cx, "utf-8")))).enumerable(),
        Member::method("encode", 0, encode).enumerable(),
        Member::method("encodeInto", 2, encode_into).enumerable(),
        Member::to_string_tag("TextEncoder"),
    ],
);

fn encode<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let bytes = Encoding::Utf8
        .to_bytes(to_flat_string(cx, args.get(0).to_option().unwrap_or(cx.root(string::empty(cx))))?.text(cx));
    typed_array::new(cx, ElementType::Uint8, bytes.len() as u64)
        .inspect(|&array| view::bytes_mut(cx, array).copy_from_slice(&bytes))
}

fn encode_into<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    static REPORT: Template<2> = Template(["read", "written"]);
    let (bytes, target) = (Encoding::Utf8.to_bytes(to_flat_string(cx, args.get(0))?.text(cx)), args.get(1));
    if !target.has_tag(Tag::TypedArray) || view::element_type(target) != ElementType::Uint8 {
        return Err(invalid_argument_type(cx, "dest", "an instance of Uint8Array", target));
    }
    let bytes = &bytes[..Encoding::Utf8.fitting(&bytes, view::length(target))];
    view::bytes_mut(cx, target)[..bytes.len()].copy_from_slice(bytes);
    let read = String::from_utf8_lossy(bytes).encode_utf16().count();
    Ok(REPORT.create(cx, [read, bytes.len()].map(|count| cx.unsigned(count as u64))))
}

/// Attached to a `TextDecoder`.
struct Decoder {
    /// `None` for one that `node:native/charsets` decodes.
    encoding: Option<Encoding>,
    name: String,
    is_fatal: bool,
    keeps_mark: bool,
    /// The start of a character that the last piece of a stream cut short.
    pending: RefCell<Vec<u8>>,
    has_begun: Cell<bool>,
}

/// The state of `node:native/charsets`, in the middle of a stream.
const LEGACY_STATE: usize = FIRST_FIELD + 1;

static DECODER_CLASS: Class = Class::new(Tag::Branded, 2, &DECODER_PROTOTYPE);
pub static TEXT_DECODER: Intrinsic =
    Intrinsic::constructor(&Native::constructor("TextDecoder", 0, new_decoder), &DECODER_PROTOTYPE, &[]);

static DECODER_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &TEXT_DECODER,
    &[
        Member::method("decode", 0, decode).enumerable(),
        Member::getter("encoding", |cx, this, _| {
            this_decoder(cx, this).map(|decoder| string::from_str(cx, &decoder.name))
        })
        .enumerable(),
        Member::getter("fatal", |cx, this, _| this_decoder(cx, this).map(|decoder| Handle::boolean(decoder.is_fatal)))
            .enumerable(),
        Member::getter("ignoreBOM", |cx, this, _| {
            this_decoder(cx, this).map(|decoder| Handle::boolean(decoder.keeps_mark))
        })
        .enumerable(),
        Member::to_string_tag("TextDecoder"),
    ],
);

fn flag(cx: &mut Scope, options: Handle, key: Key) -> JsResult<bool> {
    Ok(options.is_object() && get(cx, options, key)?.is_truthy())
}

/// Calls an operation of `node:native/charsets`, which is linked if the program gives `TextDecoder` an argument.
fn legacy<'s>(cx: &mut Scope<'s>, operation: Key, arguments: &[Handle]) -> JsResult<Handle<'s>> {
    perry_runtime::parts::native(cx, "charsets")
        .map_or(Ok(Handle::UNDEFINED), |it| invoke(cx, it, operation, arguments))
}

fn new_decoder<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    function::require_new(cx, args, "TextDecoder")?;
    let label =
        to_flat_string(cx, args.get(0).to_option().unwrap_or(cx.root(name!(cx, "utf-8"))))?.text(cx).trim().to_string();
    let (encoding, name) = match label.to_ascii_lowercase().as_str() {
        "utf-8" | "utf8" | "unicode-1-1-utf-8" => (Some(Encoding::Utf8), "utf-8".into()),
        "utf-16" | "utf-16le" => (Some(Encoding::Utf16), "utf-16le".into()),
        _ => {
            let text = string::from_str(cx, &label);
            let Some(name) = legacy(cx, name!(cx, "name"), &[text])?.to_option() else {
                let message = format!("The \"{label}\" encoding is not supported");
                return Err(throw_coded(cx, ErrorKind::Range, "ERR_ENCODING_NOT_SUPPORTED", &message));
            };
            (None, string::to_rust(name, cx))
        }
    };
    let (is_fatal, keeps_mark) =
        (flag(cx, args.get(1), name!(cx, "fatal"))?, flag(cx, args.get(1), name!(cx, "ignoreBOM"))?);
    let decoder =
        Decoder { encoding, name, is_fatal, keeps_mark, pending: RefCell::default(), has_begun: Cell::new(false) };
    DECODER_CLASS.construct(cx, args).inspect(|&object| cx.attach(object, FIRST_FIELD, decoder, size_of::<Decoder>()))
}

fn this_decoder<'a>(cx: &mut Scope, this: Handle<'a>) -> JsResult<&'a Decoder> {
    DECODER_CLASS.require(cx, this, "TextDecoder.prototype.decode")?;
    // SAFETY: every object of the class has one attached.
    Ok(unsafe { cx.attached(this, FIRST_FIELD) })
}

impl Decoder {
    /// How many of the bytes can be decoded without knowing what follows.
    fn complete_length(&self, bytes: &[u8]) -> usize {
        if self.encoding == Some(Encoding::Utf16) {
            return (bytes.len() & !1) - if matches!(bytes[..bytes.len() & !1], [.., 0xD8..=0xDB]) { 2 } else { 0 };
        }
        let is_cut = |&start: &usize| {
            str::from_utf8(&bytes[start..]).is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none())
        };
        (bytes.len().saturating_sub(3)..bytes.len()).find(is_cut).unwrap_or(bytes.len())
    }

    /// The text, and whether nothing in it had to be replaced.
    fn read(&self, bytes: &[u8]) -> (String, bool) {
        if self.encoding == Some(Encoding::Utf8) {
            return (String::from_utf8_lossy(bytes).into_owned(), !self.is_fatal || str::from_utf8(bytes).is_ok());
        }
        let units: Vec<_> = bytes.chunks(2).map(|pair| pair.try_into().map_or(0xD800, u16::from_le_bytes)).collect();
        (String::from_utf16_lossy(&units), String::from_utf16(&units).is_ok())
    }
}

fn decode<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (decoder, goes_on, input) = (this_decoder(cx, this)?, flag(cx, args.get(1), name!(cx, "stream"))?, args.get(0));
    let mut bytes = decoder.pending.take();
    match bytes_of(input.get(cx)) {
        Some(more) => bytes.extend(more),
        None if input.is_undefined() => {}
        None => {
            return Err(invalid_argument_type(
                cx,
                "input",
                "an instance of SharedArrayBuffer, ArrayBuffer or ArrayBufferView",
                input,
            ));
        }
    }
    let malformed = |cx: &mut Scope| {
        let message = format!("The encoded data was not valid for encoding {}", decoder.name);
        throw_coded(cx, ErrorKind::Type, "ERR_ENCODING_INVALID_ENCODED_DATA", &message)
    };
    if decoder.encoding.is_none() {
        if !decoder.has_begun.replace(goes_on) {
            let name = string::from_str(cx, &decoder.name);
            let state = legacy(cx, name!(cx, "start"), &[name, Handle::boolean(decoder.keeps_mark)])?;
            this.set_field(cx, LEGACY_STATE, state);
        }
        let [is_last, is_fatal] = [!goes_on, decoder.is_fatal].map(Handle::boolean);
        let text = legacy(cx, name!(cx, "decode"), &[cx.load(this, LEGACY_STATE), input, is_last, is_fatal])?;
        return text.to_option().ok_or_else(|| malformed(cx));
    }
    if goes_on {
        decoder.pending.replace(bytes.split_off(decoder.complete_length(&bytes)));
    }
    let ((text, is_valid), had_begun) = (decoder.read(&bytes), decoder.has_begun.get());
    decoder.has_begun.set(goes_on && (had_begun || !bytes.is_empty()));
    if decoder.is_fatal && !is_valid {
        return Err(malformed(cx));
    }
    let text = text.strip_prefix('\u{FEFF}').filter(|_| !had_begun && !decoder.keeps_mark).unwrap_or(&text);
    string::check_length(cx, text.len()).map(|()| string::from_str(cx, text))
}
