//! <https://tc39.es/ecma262/#sec-dataview-objects>

use super::{buffer, element, view};
use crate::prelude::*;
use perry_abi::cell::ElementType::{self, *};

pub static CLASS: Class = Class::new(Tag::DataView, view::FIELDS, &PROTOTYPE)
    .with_fixed_shape(perry_abi::cell::shape::DATA_VIEW, perry_abi::cell::layout::NONE);
pub static DATA_VIEW: Intrinsic =
    Intrinsic::constructor(&Native::constructor("DataView", 1, construct_view), &PROTOTYPE, &[]);

macro_rules! prototype {
    ($($element:ident)*) => {
        Intrinsic::prototype(&DATA_VIEW, &[
            Member::getter("buffer", |cx, this, _| require(cx, this, "buffer").map(|()| cx.load(this, view::BUFFER))),
            Member::getter("byteLength", |cx, this, _| measure(cx, this, "byteLength", view::length)),
            Member::getter("byteOffset", |cx, this, _| measure(cx, this, "byteOffset", view::byte_offset)),
            $(
                Member::method(concat!("get", stringify!($element)), 1, |cx, this, args| read(cx, this, args, $element, concat!("get", stringify!($element)))),
                Member::method(concat!("set", stringify!($element)), 2, |cx, this, args| write(cx, this, args, $element, concat!("set", stringify!($element)))),
            )*
            Member::to_string_tag("DataView"),
        ])
    };
}

static PROTOTYPE: Intrinsic =
    prototype!(Int8 Uint8 Int16 Uint16 Int32 Uint32 Float16 Float32 Float64 BigInt64 BigUint64);

fn construct_view<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    function::require_new(cx, args, "DataView")?;
    let source = args.get(0);
    if !source.has_tag(Tag::ArrayBuffer) {
        return Err(type_error!(cx, "First argument to DataView constructor must be an ArrayBuffer"));
    }
    // Converting an argument, or finding the prototype, may resize or detach the buffer.
    let room_after = |cx: &mut Scope, offset: Option<u64>| match offset
        .and_then(|offset| (buffer::length(source) as u64).checked_sub(offset))
    {
        _ if offset.is_some() && buffer::is_detached(source) => Err(buffer::detached(cx, &"DataView")),
        None => Err(range_error!(cx, "Start offset {} is outside the bounds of the buffer", describe(cx, args.get(1)))),
        Some(room) => Ok(room),
    };
    let within = |cx: &mut Scope, length: Option<u64>, room: u64| {
        length
            .filter(|&length| length <= room)
            .ok_or_else(|| range_error!(cx, "Invalid DataView length {}", describe(cx, args.get(2))))
    };
    let offset = to_index(cx, args.get(1))?;
    let room = room_after(cx, offset)?;
    let length = match args.get(2).to_option() {
        Some(length) => Some(to_index(cx, length).and_then(|length| within(cx, length, room))?),
        None => buffer::max_length(source).is_none().then_some(room),
    };
    let (data_view, room) = (CLASS.construct(cx, args)?, room_after(cx, offset)?);
    within(cx, length.or(Some(0)), room)?;
    view::attach(cx, data_view, source, offset.unwrap_or(0) as usize, length.map(|length| length as usize));
    Ok(data_view)
}

#[inline(always)]
fn require(cx: &mut Scope, this: Handle, method: &str) -> JsResult<()> {
    if this.has_tag(Tag::DataView) { Ok(()) } else { Err(incompatible(cx, this, method)) }
}

#[cold]
fn incompatible(cx: &mut Scope, this: Handle, method: &str) -> Thrown {
    error::incompatible_receiver(cx, &format!("DataView.prototype.{method}"), this)
}

fn measure<'s>(
    cx: &mut Scope<'s>,
    this: Handle<'s>,
    getter: &str,
    read: fn(Handle<'s>) -> usize,
) -> JsResult<Handle<'s>> {
    require(cx, this, getter)?;
    view::require_in_bounds(cx, this, format_args!("get DataView.prototype.{getter}"))?;
    Ok(cx.unsigned(read(this) as u64))
}

#[cold]
fn outside(cx: &mut Scope, this: Handle, method: &str) -> Thrown {
    let in_bounds = view::require_in_bounds(cx, this, format_args!("DataView.prototype.{method}"));
    in_bounds.err().unwrap_or_else(|| range_error!(cx, "Offset is outside the bounds of the DataView"))
}

#[inline(always)]
fn to_offset(cx: &mut Scope, this: Handle, offset: Handle, method: &str) -> JsResult<usize> {
    require(cx, this, method)?;
    let offset = match offset.int_value() {
        Some(int @ 0..) => Some(int as u64),
        _ => to_index(cx, offset)?,
    };
    offset.map(|offset| offset as usize).ok_or_else(|| range_error!(cx, "Offset is outside the bounds of the DataView"))
}

#[inline(always)]
fn in_order(bits: u64, size: usize, little_endian: Handle) -> u64 {
    if little_endian.is_truthy() { bits } else { bits.swap_bytes() >> (64 - size * 8) }
}

#[inline(always)]
fn read<'s>(cx: &mut Scope<'s>, this: Handle, args: Args, element: ElementType, method: &str) -> JsResult<Handle<'s>> {
    let (offset, size) = (to_offset(cx, this, args.get(0), method)?, element.bytes() as usize);
    match view::bytes(this.get(cx)).get(offset..offset + size).map(element::load) {
        Some(bits) => Ok(element::decode(cx, element, in_order(bits, size, args.get(1)))),
        None => Err(outside(cx, this, method)),
    }
}

#[inline(always)]
fn write<'s>(cx: &mut Scope<'s>, this: Handle, args: Args, element: ElementType, method: &str) -> JsResult<Handle<'s>> {
    let (offset, size) = (to_offset(cx, this, args.get(0), method)?, element.bytes() as usize);
    let bits = in_order(element::encode(cx, element, args.get(1))?, size, args.get(2));
    match view::bytes_mut(cx, this).get_mut(offset..offset + size) {
        Some(bytes) => element::store(bytes, bits),
        None => return Err(outside(cx, this, method)),
    }
    Ok(Handle::UNDEFINED)
}
