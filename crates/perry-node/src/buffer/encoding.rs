//! Node's encodings of text as bytes.

use crate::errors::throw_coded;
use perry_runtime::builtins::binary::encoding::{decode_base64_loosely, decode_hex, encode_base64, encode_hex};
use perry_runtime::error::ErrorKind;
use perry_runtime::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
    Latin1,
    Ascii,
    Base64,
    Base64Url,
    Hex,
}

impl Encoding {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "utf8" | "utf-8" => Self::Utf8,
            "utf16le" | "utf-16le" | "ucs2" | "ucs-2" => Self::Utf16,
            "latin1" | "binary" => Self::Latin1,
            "ascii" => Self::Ascii,
            "base64" => Self::Base64,
            "base64url" => Self::Base64Url,
            "hex" => Self::Hex,
            _ => return None,
        })
    }

    /// UTF-8, unless an argument names another.
    pub fn from_argument(cx: &mut Scope, value: Handle) -> JsResult<Self> {
        if !value.is_truthy() {
            return Ok(Self::Utf8);
        }
        let name = to_flat_string(cx, value)?.text(cx).to_string();
        Self::named(&name).ok_or_else(|| {
            throw_coded(cx, ErrorKind::Type, "ERR_UNKNOWN_ENCODING", &format!("Unknown encoding: {name}"))
        })
    }

    /// Text that the encoding cannot read is skipped, or ends it.
    pub fn to_bytes(self, text: Text) -> Vec<u8> {
        let mut bytes = Vec::new();
        match self {
            Self::Utf8 => text.write_utf8(&mut bytes),
            Self::Utf16 => bytes.extend(text.units().flat_map(u16::to_le_bytes)),
            Self::Latin1 | Self::Ascii => match text {
                Text::Latin1(units) => bytes.extend_from_slice(units),
                Text::Utf16(units) => bytes.extend(units.iter().map(|&unit| unit as u8)),
            },
            Self::Hex => bytes.extend(decode_hex(text)),
            Self::Base64 | Self::Base64Url => return decode_base64_loosely(text),
        }
        bytes
    }

    /// How many of these bytes fit in `room` without splitting a character.
    pub fn fitting(self, bytes: &[u8], room: usize) -> usize {
        match self {
            _ if bytes.len() <= room => bytes.len(),
            Self::Utf8 => (0..=room).rfind(|&end| bytes[end] & 0xC0 != 0x80).unwrap_or(0),
            Self::Utf16 => room & !1,
            _ => room,
        }
    }

    pub fn to_text(self, bytes: &[u8]) -> StringBuilder {
        let mut text = StringBuilder::default();
        match self {
            Self::Utf8 | Self::Ascii if Text::Latin1(bytes).ascii_length() == bytes.len() => {
                text.push_text(Text::Latin1(bytes))
            }
            Self::Utf8 => text.push_str(&String::from_utf8_lossy(bytes)),
            Self::Utf16 => bytes.as_chunks().0.iter().for_each(|&pair| text.push_unit(u16::from_le_bytes(pair))),
            Self::Latin1 => text.push_text(Text::Latin1(bytes)),
            Self::Ascii => bytes.iter().for_each(|byte| text.push_unit((byte & 0x7F).into())),
            Self::Hex => text.push_text(Text::Latin1(&encode_hex(bytes))),
            Self::Base64 | Self::Base64Url => {
                text.push_text(Text::Latin1(&encode_base64(bytes, self == Self::Base64Url, self == Self::Base64)));
            }
        }
        text
    }
}
