//! From JavaScript's values to the words of C, and back.

use crate::convention::Returned;
use crate::home::Home;
use crate::objects::{self, Transfer};
use crate::signature::Kind;
use perry_abi::value::{MAX_EXACT_INTEGER, exact_integer};
use perry_runtime::bigint;
use perry_runtime::builtins::bigint::{from_i64, from_u64, to_bits};
use perry_runtime::builtins::binary::{buffer, view};
use perry_runtime::error::ErrorKind;
use perry_runtime::prelude::*;
use std::ffi::CStr;

pub fn invalid_value(cx: &mut Scope, message: &str) -> Thrown {
    perry_node::throw_coded(cx, ErrorKind::Type, "ERR_INVALID_ARG_VALUE", message)
}

pub fn invalid_type(cx: &mut Scope, message: &str) -> Thrown {
    perry_node::throw_coded(cx, ErrorKind::Type, "ERR_INVALID_ARG_TYPE", message)
}

/// A BigInt that fits in 64 unsigned bits.
#[inline(always)]
pub fn unsigned(value: Value) -> Option<u64> {
    (value.is_bigint() && !bigint::is_negative(value) && bigint::digits(value).len() <= 1).then(|| to_bits(value))
}

#[inline(always)]
fn signed(value: Value) -> Option<u64> {
    let bits = (value.is_bigint() && bigint::digits(value).len() <= 1).then(|| to_bits(value))?;
    (((bits as i64) < 0) == bigint::is_negative(value)).then_some(bits)
}

/// A safe integer. It may be -0.
pub fn whole(value: impl Peek) -> Option<i64> {
    exact_integer(value.number_value()? + 0.0).filter(|int| int.abs() < MAX_EXACT_INTEGER)
}

/// An address that one of our own modules has checked, or zero.
pub fn address(cx: &Scope, value: Handle) -> usize {
    unsigned(value.get(cx)).unwrap_or(0) as usize
}

/// The address of the bytes of a buffer or a view, unless it is detached.
#[inline(always)]
pub fn bytes_address(value: Value) -> Option<u64> {
    let (owner, bytes) = match value.tag()? {
        Tag::TypedArray | Tag::DataView => (value.at(view::BUFFER), view::bytes(value)),
        Tag::ArrayBuffer => (value, buffer::bytes(value)),
        _ => return None,
    };
    if !bytes.is_empty() || buffer::length(owner) != 0 {
        return Some(bytes.as_ptr() as u64);
    }
    (!buffer::is_detached(owner)).then_some(0)
}

/// The word for a value, if the kind takes it as it is. A string must be copied first, and an owned object retained.
#[inline(always)]
pub fn encode(cx: &Scope, home: &Home, kind: Kind, value: Value) -> Option<u64> {
    match kind {
        Kind::Void => Some(0),
        Kind::Int64 => signed(value),
        Kind::Uint64 => unsigned(value),
        Kind::Float32 => value.number_value().map(|number| (number as f32).to_bits().into()),
        Kind::Float64 => value.number_value().map(f64::to_bits),
        Kind::Boolean => value.boolean_value().map(u64::from),
        Kind::Pointer | Kind::Text | Kind::Borrowed(_) | Kind::Owned(_) if value.is_nullish() => Some(0),
        Kind::Pointer | Kind::Text if value.has_tag(Tag::ArrayBuffer) && buffer::is_shared(value) => None,
        Kind::Pointer | Kind::Text => unsigned(value).or_else(|| bytes_address(value)),
        Kind::Borrowed(id) | Kind::Owned(id) => objects::unwrap(cx, home, id, value),
        _ => {
            // Node takes -0 for a narrower integer, but not for one of 32 bits.
            let zero = if matches!(kind, Kind::Int32 | Kind::Uint32) { -0.0 } else { 0.0 };
            let (int, (least, most)) = (exact_integer(value.number_value()? + zero)?, kind.range()?);
            (least..=most).contains(&int).then_some(int as u64)
        }
    }
}

/// Why [`encode`] gave nothing, as the rest of a sentence about the value.
pub fn complaint(home: &Home, kind: Kind, value: Value) -> String {
    match value.tag().filter(|_| matches!(kind, Kind::Pointer | Kind::Text)) {
        Some(Tag::BigInt) => "must be a non-negative pointer bigint".into(),
        Some(Tag::String) => "must not contain null bytes".into(),
        Some(Tag::ArrayBuffer) if buffer::is_detached(value) => "is a detached ArrayBuffer".into(),
        Some(Tag::TypedArray | Tag::DataView) => "is an ArrayBufferView backed by a detached ArrayBuffer".into(),
        _ => format!("must be {}", kind.expectation(home)),
    }
}

#[inline(always)]
pub fn result_word(kind: Kind, returned: Returned) -> u64 {
    if kind.is_float() { returned.float.to_bits() } else { returned.integer }
}

/// The value of a word, if it takes no allocation. Bits beyond the kind's size are ignored.
#[inline(always)]
pub fn decode_immediate(kind: Kind, word: u64) -> Option<Value<'static>> {
    Some(match kind {
        Kind::Void => Value::UNDEFINED,
        Kind::Int8 => Value::int((word as i8).into()),
        Kind::Uint8 => Value::int((word as u8).into()),
        Kind::Int16 => Value::int((word as i16).into()),
        Kind::Uint16 => Value::int((word as u16).into()),
        Kind::Int32 => Value::int(word as i32),
        Kind::Uint32 => Value::unsigned((word as u32).into()),
        Kind::Float32 => Value::number(f32::from_bits(word as u32).into()),
        Kind::Float64 => Value::number(f64::from_bits(word)),
        Kind::Boolean => Value::boolean(word as u8 != 0),
        _ => return None,
    })
}

#[inline]
pub fn decode<'s>(cx: &mut Scope<'s>, kind: Kind, word: u64) -> JsResult<Handle<'s>> {
    if let Some(value) = decode_immediate(kind, word) {
        return Ok(cx.root(value));
    }
    Ok(match kind {
        Kind::Int64 => from_i64(cx, word as i64),
        Kind::Text => read_string(cx, word)?,
        Kind::Borrowed(id) => objects::wrap(cx, id, word as usize, Transfer::Borrowed, None)?,
        Kind::Owned(id) => objects::wrap(cx, id, word as usize, Transfer::Owned, None)?,
        _ => from_u64(cx, word),
    })
}

pub fn read_string<'s>(cx: &mut Scope<'s>, address: u64) -> JsResult<Handle<'s>> {
    if address == 0 {
        return Ok(Handle::NULL);
    }
    // SAFETY: the program says that a C string is there.
    let text = unsafe { CStr::from_ptr(address as *const _) }.to_string_lossy();
    string::check_length(cx, text.len())?;
    Ok(string::from_str(cx, &text))
}
