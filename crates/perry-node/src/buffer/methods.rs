//! `Buffer.prototype`.

use super::numbers::{self, Kind::*};
use super::{BUFFER, Encoding, over, require_bytes};
use crate::errors::{invalid_argument_type, out_of_range, throw_coded};
use crate::inspect::spaced_hex;
use perry_runtime::builtins::binary::{typed_array, view};
use perry_runtime::error::ErrorKind;
use perry_runtime::object::Template;
use perry_runtime::prelude::*;
use std::ops::Range;

/// How many bytes `inspect` shows.
const SHOWN_BYTES: usize = 50;

macro_rules! prototype {
    ([$($member:expr,)*] [$($coding:literal $encoding:ident)*] $($name:literal $kind:ident $size:literal $big_endian:literal,)*) => {
        Intrinsic::prototype(&BUFFER, &[
            $(
                Member::method(concat!("read", $name), 0, |cx, this, args| numbers::read(cx, this, args, $kind, $size, $big_endian)).enumerable(),
                Member::method(concat!("write", $name), 1, |cx, this, args| numbers::write(cx, this, args, $kind, $size, $big_endian)).enumerable(),
            )*
            $(
                Member::method(concat!($coding, "Slice"), 0, |cx, this, args| decode(cx, this, Encoding::$encoding, args)).enumerable(),
                Member::method(concat!($coding, "Write"), 1, |cx, this, args| {
                    encode(cx, this, Encoding::$encoding, args.get(0), [args.get(1), args.get(2)])
                }).enumerable(),
            )*
            $($member.enumerable(),)*
        ])
    };
}

// A size of 0 is given by an argument.
pub(super) static PROTOTYPE: Intrinsic = prototype! {
    [
        Member::getter("parent", |cx, this, _| get(cx, this, name!(cx, "buffer"))),
        Member::getter("offset", |cx, this, _| get(cx, this, name!(cx, "byteOffset"))),
        Member::method("copy", 4, copy),
        Member::method("toString", 3, buffer_to_string),
        Member::method("equals", 1, equals),
        Member::method("inspect", 2, inspect),
        Member::method("compare", 5, compare),
        Member::method("indexOf", 3, |cx, this, args| find(cx, this, args, false).map(|found| cx.number(found))),
        Member::method("lastIndexOf", 3, |cx, this, args| find(cx, this, args, true).map(|found| cx.number(found))),
        Member::method("includes", 3, |cx, this, args| find(cx, this, args, false).map(|found| Handle::boolean(found >= 0.0))),
        Member::method("fill", 4, fill),
        Member::method("write", 4, write),
        Member::method("toJSON", 0, to_json),
        Member::method("subarray", 2, subarray),
        Member::method("slice", 2, subarray),
        Member::method("swap16", 0, |cx, this, _| swap(cx, this, 2)),
        Member::method("swap32", 0, |cx, this, _| swap(cx, this, 4)),
        Member::method("swap64", 0, |cx, this, _| swap(cx, this, 8)),
        Member::method("toLocaleString", 3, buffer_to_string),
        Member::method("@@nodejs.util.inspect.custom", 2, inspect),
    ]
    ["ascii" Ascii "base64" Base64 "base64url" Base64Url "latin1" Latin1 "hex" Hex "ucs2" Utf16 "utf8" Utf8]
    "UInt8" Unsigned 1 false, "Uint8" Unsigned 1 false, "Int8" Signed 1 false,
    "UInt16LE" Unsigned 2 false, "Uint16LE" Unsigned 2 false, "Int16LE" Signed 2 false,
    "UInt16BE" Unsigned 2 true, "Uint16BE" Unsigned 2 true, "Int16BE" Signed 2 true,
    "UInt32LE" Unsigned 4 false, "Uint32LE" Unsigned 4 false, "Int32LE" Signed 4 false,
    "UInt32BE" Unsigned 4 true, "Uint32BE" Unsigned 4 true, "Int32BE" Signed 4 true,
    "BigUInt64LE" Unsigned 8 false, "BigUint64LE" Unsigned 8 false, "BigInt64LE" Signed 8 false,
    "BigUInt64BE" Unsigned 8 true, "BigUint64BE" Unsigned 8 true, "BigInt64BE" Signed 8 true,
    "UIntLE" Unsigned 0 false, "UintLE" Unsigned 0 false, "IntLE" Signed 0 false,
    "UIntBE" Unsigned 0 true, "UintBE" Unsigned 0 true, "IntBE" Signed 0 true,
    "FloatLE" Float 4 false, "FloatBE" Float 4 true, "DoubleLE" Float 8 false, "DoubleBE" Float 8 true,
}
.with_parent(&typed_array::UINT8_PROTOTYPE)
.on_change(typed_array::on_prototype_change);

pub(super) fn this_length(cx: &mut Scope, this: Handle) -> JsResult<usize> {
    require_bytes(cx, "this", this).map(|()| view::length(this))
}

/// An argument that must be a whole number from 0 to `max`, if it is there.
pub(super) fn offset(cx: &mut Scope, value: Handle, name: &str, default: usize, max: usize) -> JsResult<usize> {
    match value.number_value() {
        None if value.is_undefined() => Ok(default),
        None => Err(invalid_argument_type(cx, name, "of type number", value)),
        Some(number) if number.fract() != 0.0 => Err(out_of_range(cx, name, "an integer", value)),
        Some(number) if (0.0..=max as f64).contains(&number) => Ok(number as usize),
        Some(_) => Err(out_of_range(cx, name, &format!(">= 0 && <= {max}"), value)),
    }
}

/// An argument that is converted, and kept within the buffer.
fn clamped(cx: &mut Scope, value: Handle, default: usize, length: usize) -> JsResult<usize> {
    value.to_option().map_or(Ok(default), |value| to_number(cx, value).map(|number| length.min(number as usize)))
}

fn part<'h>(cx: &'h Scope, buffer: Handle, range: Range<usize>) -> &'h [u8] {
    let bytes = view::bytes(buffer.get(cx));
    bytes.get(range.start..range.end.min(bytes.len())).unwrap_or_default()
}

fn copy<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (length, target) = (this_length(cx, this)?, args.get(0));
    require_bytes(cx, "target", target)?;
    let (to, start) =
        (clamped(cx, args.get(1), 0, view::length(target))?, offset(cx, args.get(2), "sourceStart", 0, length)?);
    let count =
        clamped(cx, args.get(3), length, length)?.saturating_sub(start).min(view::length(target).saturating_sub(to));
    view::copy_bytes(cx, target, to, this, start, count);
    Ok(cx.unsigned(count as u64))
}

fn buffer_to_string<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    Encoding::from_argument(cx, args.get(0)).and_then(|encoding| decode(cx, this, encoding, args.skip(1)))
}

fn decode<'s>(cx: &mut Scope<'s>, this: Handle<'s>, encoding: Encoding, bounds: Args<'s>) -> JsResult<Handle<'s>> {
    let length = this_length(cx, this)?;
    let range = clamped(cx, bounds.get(0), 0, length)?..clamped(cx, bounds.get(1), length, length)?;
    encoding.to_text(part(cx, this, range)).finish(cx)
}

fn equals<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    this_length(cx, this)?;
    require_bytes(cx, "otherBuffer", args.get(0))?;
    Ok(Handle::boolean(view::bytes(this.get(cx)) == view::bytes(args.get(0).get(cx))))
}

fn inspect<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    this_length(cx, this)?;
    let text = format!("<Buffer {}>", spaced_hex(view::bytes(this.get(cx)), SHOWN_BYTES));
    Ok(string::from_str(cx, &text))
}

fn compare<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (length, target) = (this_length(cx, this)?, args.get(0));
    require_bytes(cx, "target", target)?;
    let (other, any) = (view::length(target), MAX_SAFE_INTEGER as usize);
    let theirs = offset(cx, args.get(1), "targetStart", 0, any)?..offset(cx, args.get(2), "targetEnd", other, other)?;
    let ours = offset(cx, args.get(3), "sourceStart", 0, any)?..offset(cx, args.get(4), "sourceEnd", length, length)?;
    Ok(cx.int(part(cx, this, ours).cmp(part(cx, target, theirs)) as i32))
}

/// The bytes that a string, a view or a number stands for.
fn pattern(cx: &mut Scope, value: Handle, encoding: Handle) -> JsResult<Vec<u8>> {
    if value.is_string() {
        Encoding::from_argument(cx, encoding).map(|encoding| encoding.to_bytes(string::flatten(cx, value).text(cx)))
    } else if view::is_view(value) {
        Ok(view::bytes(value.get(cx)).to_vec())
    } else {
        to_int32(cx, value).map(|byte| vec![byte as u8])
    }
}

/// The first of the arguments that is a string, and those before it.
fn split_encoding<'s, const N: usize>(args: Args<'s>) -> ([Handle<'s>; N], Handle<'s>) {
    let count = args.iter().take(N).position(Peek::is_string).unwrap_or(N);
    (std::array::from_fn(|index| if index < count { args.get(index) } else { Handle::UNDEFINED }), args.get(count))
}

fn find(cx: &mut Scope, this: Handle, args: Args, backwards: bool) -> JsResult<f64> {
    let (length, value, ([from], encoding)) =
        (this_length(cx, this)? as f64, args.get(0), split_encoding(args.skip(1)));
    if !(value.is_number() || value.is_string() || view::is_view(value)) {
        return Err(invalid_argument_type(
            cx,
            "value",
            "one of type number or string or an instance of Buffer or Uint8Array",
            value,
        ));
    }
    let from = match to_number(cx, from)?.trunc() {
        relative @ ..0.0 => relative + length,
        absolute @ 0.0.. => absolute.min(length),
        _ => length * f64::from(backwards),
    };
    let needle = pattern(cx, value, encoding)?;
    let found = match backwards {
        true if from < 0.0 => None,
        true => memchr::memmem::rfind(part(cx, this, 0..from as usize + needle.len()), &needle),
        false => memchr::memmem::find(part(cx, this, from as usize..usize::MAX), &needle)
            .map(|distance| from as usize + distance),
    };
    Ok(found.map_or(-1.0, |index| index as f64))
}

pub(super) fn fill_range(
    cx: &mut Scope,
    buffer: Handle,
    range: Range<usize>,
    value: Handle,
    encoding: Handle,
) -> JsResult<()> {
    let bytes = match pattern(cx, value, encoding)? {
        bytes if !bytes.is_empty() => bytes,
        _ if !value.is_truthy() => vec![0],
        _ => return Err(throw_coded(cx, ErrorKind::Type, "ERR_INVALID_ARG_VALUE", "The argument 'value' is invalid")),
    };
    let target = view::bytes_mut(cx, buffer).get_mut(range).unwrap_or_default();
    match bytes[..] {
        [only] => target.fill(only),
        _ => target.chunks_mut(bytes.len()).for_each(|chunk| chunk.copy_from_slice(&bytes[..chunk.len()])),
    }
    Ok(())
}

fn fill<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (length, ([start, end], encoding)) = (this_length(cx, this)?, split_encoding(args.skip(1)));
    let range = offset(cx, start, "offset", 0, MAX_SAFE_INTEGER as usize)?..offset(cx, end, "end", length, length)?;
    fill_range(cx, this, range, args.get(0), encoding).map(|()| this)
}

fn write<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (bounds, encoding) = split_encoding(args.skip(1));
    Encoding::from_argument(cx, encoding).and_then(|encoding| encode(cx, this, encoding, args.get(0), bounds))
}

fn encode<'s>(
    cx: &mut Scope<'s>,
    this: Handle<'s>,
    encoding: Encoding,
    text: Handle,
    [start, most]: [Handle; 2],
) -> JsResult<Handle<'s>> {
    let length = this_length(cx, this)?;
    if !text.is_string() {
        return Err(throw_coded(cx, ErrorKind::Type, "ERR_INVALID_ARG_TYPE", "argument must be a string"));
    }
    let (start, most) = (offset(cx, start, "offset", 0, length)?, offset(cx, most, "length", length, length)?);
    let bytes = encoding.to_bytes(string::flatten(cx, text).text(cx));
    let target = view::bytes_mut(cx, this).get_mut(start..).unwrap_or_default();
    let count = encoding.fitting(&bytes, most.min(target.len()));
    target[..count].copy_from_slice(&bytes[..count]);
    Ok(cx.unsigned(count as u64))
}

fn to_json<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    static JSON: Template<2> = Template(["type", "data"]);
    let data = this_length(cx, this).and_then(|length| array::create(cx, length as u64))?;
    (0..view::length(this)).try_for_each(|index| {
        let cx = &mut *cx.nested();
        create_index(cx, data, index as u64, cx.int(view::bytes(this.get(cx))[index].into()))
    })?;
    Ok(JSON.create(cx, [cx.root(name!(cx, "Buffer")), data]))
}

fn subarray<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let length = this_length(cx, this)? as u64;
    let (start, end) =
        (to_relative_index(cx, args.get(0), length, 0)?, to_relative_index(cx, args.get(1), length, length)?);
    Ok(over(
        cx,
        cx.load(this, view::BUFFER),
        view::byte_offset(this) + start as usize,
        end.saturating_sub(start) as usize,
    ))
}

fn swap<'s>(cx: &mut Scope<'s>, this: Handle<'s>, size: usize) -> JsResult<Handle<'s>> {
    if this_length(cx, this)? % size != 0 {
        let message = format!("Buffer size must be a multiple of {}-bits", size * 8);
        return Err(throw_coded(cx, ErrorKind::Range, "ERR_INVALID_BUFFER_SIZE", &message));
    }
    view::bytes_mut(cx, this).chunks_exact_mut(size).for_each(<[u8]>::reverse);
    Ok(this)
}
