//! The functions of `node:ffi` that read and write native memory.

use crate::home::Home;
use crate::signature::Kind;
use crate::values::{self, invalid_type, invalid_value};
use perry_node::throw_coded;
use perry_runtime::builtins::bigint::from_u64;
use perry_runtime::builtins::binary::{buffer, view};
use perry_runtime::error::ErrorKind;
use perry_runtime::prelude::*;
use std::ptr::NonNull;

macro_rules! members {
    ($($kind:ident $bytes:literal),*) => {
        &[
            $(
                Member::method(concat!("get", stringify!($kind)), 0, |cx, _, args| read::<$bytes>(cx, args, Kind::$kind)),
                Member::method(concat!("set", stringify!($kind)), 0, |cx, _, args| write::<$bytes>(cx, args, Kind::$kind)),
            )*
            Member::method("getRawPointer", 0, raw_pointer),
            Member::method("toString", 0, |cx, _, args| {
                pointer(cx, args.get(0), "first argument").and_then(|address| values::read_string(cx, address))
            }),
            Member::method("toArrayBuffer", 0, |cx, _, args| to_array_buffer(cx, args, "an ArrayBuffer")),
            Member::method("toBuffer", 0, |cx, _, args| {
                let whole = to_array_buffer(cx, args, "a buffer")?;
                Ok(perry_node::buffer::over(cx, whole, 0, buffer::length(whole)))
            }),
        ]
    };
}

pub static MEMORY: Intrinsic = Intrinsic::object(members!(
    Int8 1, Uint8 1, Int16 2, Uint16 2, Int32 4, Uint32 4, Int64 8, Uint64 8, Float32 4, Float64 8
));

#[inline(always)]
fn pointer(cx: &mut Scope, value: Handle, name: &str) -> JsResult<u64> {
    values::unsigned(value.get(cx)).ok_or_else(|| match value.is_bigint() {
        true => invalid_value(cx, &format!("The {name} must be a non-negative bigint")),
        false => invalid_type(cx, &format!("The {name} must be a bigint")),
    })
}

#[inline(always)]
fn size(cx: &mut Scope, value: Handle, name: &str) -> JsResult<u64> {
    value.int_value().and_then(|int| int.try_into().ok()).map_or_else(|| unusual_size(cx, value, name), Ok)
}

fn unusual_size(cx: &mut Scope, value: Handle, name: &str) -> JsResult<u64> {
    match value.number_value() {
        None => Err(invalid_type(cx, &format!("The {name} must be a number"))),
        Some(size) if size < 0.0 || size.fract() != 0.0 => {
            Err(invalid_value(cx, &format!("The {name} must be a non-negative integer")))
        }
        Some(size) if size >= u64::MAX as f64 => {
            Err(throw_coded(cx, ErrorKind::Range, "ERR_OUT_OF_RANGE", &format!("The {name} is too large")))
        }
        Some(size) => Ok(size as u64),
    }
}

#[cold]
fn null_pointer(cx: &mut Scope, action: &str) -> Thrown {
    throw_coded(cx, ErrorKind::Plain, "ERR_FFI_INVALID_POINTER", &format!("Cannot {action} a null pointer"))
}

#[inline(always)]
fn locate<const BYTES: usize>(cx: &mut Scope, args: Args) -> JsResult<*mut [u8; BYTES]> {
    let base = pointer(cx, args.get(0), "pointer")?;
    if base == 0 {
        return Err(null_pointer(cx, "dereference"));
    }
    let offset = args.get(1).to_option().map_or(Ok(0), |offset| size(cx, offset, "offset"))?;
    match base.checked_add(offset) {
        None => Err(invalid_value(cx, "The pointer and offset exceed the platform address range")),
        Some(address) if address > u64::MAX - (BYTES as u64 - 1) => {
            Err(invalid_value(cx, "The accessed range exceeds the platform address range"))
        }
        Some(address) => Ok(address as *mut _),
    }
}

#[inline(always)]
fn read<'s, const BYTES: usize>(cx: &mut Scope<'s>, args: Args, kind: Kind) -> JsResult<Handle<'s>> {
    let (source, mut word) = (locate::<BYTES>(cx, args)?, [0; 8]);
    // SAFETY: the program says that the bytes are readable.
    word[..BYTES].copy_from_slice(&unsafe { source.read() });
    values::decode(cx, kind, u64::from_le_bytes(word))
}

#[inline(always)]
fn write<'s, const BYTES: usize>(cx: &mut Scope<'s>, args: Args, kind: Kind) -> JsResult<Handle<'s>> {
    let (target, value, home) = (locate::<BYTES>(cx, args)?, args.get(2), Home::of(cx));
    if args.get(1).is_undefined() {
        return Err(invalid_value(cx, "Expected an offset argument"));
    }
    // Unlike an argument, any integer may be given as a number, and as -0.
    let loosely = || {
        let (least, most) = kind.range().unwrap_or((if kind == Kind::Int64 { i64::MIN } else { 0 }, i64::MAX));
        values::whole(value).filter(|int| (least..=most).contains(int)).map(|int| int as u64)
    };
    let Some(word) = values::encode(cx, home, kind, value.get(cx)).or_else(loosely) else {
        return Err(wrong_value(cx, kind, value));
    };
    // SAFETY: the program says that the bytes are writable.
    unsafe { target.cast::<u8>().copy_from_nonoverlapping(word.to_le_bytes().as_ptr(), BYTES) };
    Ok(Handle::UNDEFINED)
}

#[cold]
fn wrong_value(cx: &mut Scope, kind: Kind, value: Handle) -> Thrown {
    let message = match kind {
        _ if value.is_undefined() => "Expected a value argument".into(),
        Kind::Int64 | Kind::Uint64 if !value.is_number() && !value.is_bigint() => {
            "Value must be a bigint or a number".into()
        }
        _ => format!("Value must be {}", kind.expectation(Home::of(cx))),
    };
    invalid_value(cx, &message)
}

fn raw_pointer<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let source = args.get(0);
    match values::bytes_address(source.get(cx)) {
        Some(address) => Ok(from_u64(cx, address)),
        None if source.has_tag(Tag::ArrayBuffer) => Err(invalid_value(cx, "ArrayBuffer is detached")),
        None if view::is_view(source) => Err(invalid_value(cx, "ArrayBufferView is backed by a detached ArrayBuffer")),
        None => Err(invalid_type(
            cx,
            "The first argument must be a Buffer, ArrayBuffer, SharedArrayBuffer, or ArrayBufferView",
        )),
    }
}

/// The start of `length` bytes, which are to become `made`.
fn extent(cx: &mut Scope, address: u64, length: u64, made: &str) -> JsResult<NonNull<u8>> {
    if length > buffer::MAX_BYTES {
        return Err(throw_coded(cx, ErrorKind::Plain, "ERR_BUFFER_TOO_LARGE", "Buffer is too large"));
    } else if address.checked_add(length.saturating_sub(1)).is_none() {
        return Err(invalid_value(cx, "The pointer and length exceed the platform address range"));
    }
    let start = NonNull::new(address as *mut u8).or((length == 0).then(|| NonNull::<u64>::dangling().cast()));
    start.ok_or_else(|| null_pointer(cx, &format!("create {made} from")))
}

fn to_array_buffer<'s>(cx: &mut Scope<'s>, args: Args, made: &str) -> JsResult<Handle<'s>> {
    let (address, length) = (pointer(cx, args.get(0), "first argument")?, size(cx, args.get(1), "length")?);
    let start = extent(cx, address, length, made)?;
    // SAFETY: the program says that the memory is there, and stays for as long as it uses a buffer that is no copy.
    let foreign = unsafe { buffer::over_foreign(cx, start, length) };
    if !args.get(2).is_undefined() && !args.get(2).is_truthy() {
        return Ok(foreign);
    }
    buffer::new(cx, length, None).inspect(|&copy| buffer::copy(cx, copy, foreign, 0, usize::MAX))
}

/// Takes a buffer or a view, and the address to copy its bytes to.
pub fn copy_out<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let address = pointer(cx, args.get(1), "pointer")?;
    raw_pointer(cx, this, args)?;
    let bytes = std::ptr::from_ref(perry_node::buffer::bytes_of(args.get(0).get(cx)).unwrap_or_default());
    let target = extent(cx, address, bytes.len() as u64, "a buffer")?;
    // SAFETY: a buffer's bytes do not move, and the program says that the target has room for them.
    unsafe { target.as_ptr().copy_from(bytes.cast(), bytes.len()) };
    Ok(Handle::UNDEFINED)
}
