//! `Buffer`: a `Uint8Array` that knows about encodings.

mod encoding;
mod methods;
mod numbers;

pub use encoding::Encoding;

use crate::errors::{invalid_argument_type, out_of_range};
use perry_abi::cell::ElementType;
use perry_runtime::builtins::binary::{buffer, typed_array, view};
use perry_runtime::prelude::*;
use std::cell::{Cell, OnceCell};

/// Small buffers share `ArrayBuffer`s of this size.
const POOL_BYTES: usize = 8192;

pub static BUFFER: Intrinsic = Intrinsic::constructor(
    &Native::constructor("Buffer", 3, construct_buffer),
    &methods::PROTOTYPE,
    &[
        Member::number("poolSize", POOL_BYTES as f64).with_attributes(Attributes::DEFAULT),
        Member::method("from", 3, from).enumerable(),
        Member::method("copyBytesFrom", 3, copy_bytes_from).enumerable(),
        Member::method("of", 0, |cx, _, args| {
            let list = array::from_args(cx, args);
            from_object(cx, list, Handle::UNDEFINED)
        })
        .enumerable(),
        Member::method("alloc", 3, alloc).enumerable(),
        Member::method("allocUnsafe", 1, |cx, _, args| to_size(cx, args.get(0)).and_then(|size| pooled(cx, size)))
            .enumerable(),
        Member::method("allocUnsafeSlow", 1, |cx, _, args| to_size(cx, args.get(0)).and_then(|size| zeroed(cx, size)))
            .enumerable(),
        Member::method("isBuffer", 1, |cx, _, args| ordinary_instance(cx, args.get(0))).enumerable(),
        Member::method("compare", 2, compare).enumerable(),
        Member::method("isEncoding", 1, is_encoding).enumerable(),
        Member::method("concat", 2, concat).enumerable(),
        Member::method("byteLength", 2, byte_length).enumerable(),
    ],
)
.with_parent(&typed_array::UINT8_ARRAY);

static CONSTANTS: Intrinsic = Intrinsic::object(&[
    Member::number("MAX_LENGTH", MAX_SAFE_INTEGER as f64).enumerable(),
    Member::number("MAX_STRING_LENGTH", perry_abi::string::MAX_LENGTH as f64).enumerable(),
]);

/// `node:internal/bytes`, which is most of `node:buffer`.
pub static MODULE: Intrinsic = Intrinsic::object(&[
    Member::intrinsic("Buffer", &BUFFER).enumerable(),
    Member::method("isUtf8", 1, |cx, _, args| test_bytes(cx, args.get(0), |bytes| str::from_utf8(bytes).is_ok()))
        .enumerable(),
    Member::method("isAscii", 1, |cx, _, args| test_bytes(cx, args.get(0), <[u8]>::is_ascii)).enumerable(),
    Member::number("kMaxLength", MAX_SAFE_INTEGER as f64).enumerable(),
    Member::number("kStringMaxLength", perry_abi::string::MAX_LENGTH as f64).enumerable(),
    Member::method("btoa", 1, crate::text_coding::btoa).enumerable(),
    Member::method("atob", 1, crate::text_coding::atob).enumerable(),
    Member::intrinsic("constants", &CONSTANTS).enumerable(),
]);

#[derive(Default)]
struct Pool {
    current: OnceCell<Persistent>,
    free: Cell<usize>,
}

fn blank<'s>(cx: &mut Scope<'s>) -> Handle<'s> {
    let prototype = methods::PROTOTYPE.get(cx);
    typed_array::class(ElementType::Uint8).create_with_prototype(cx, prototype)
}

/// A `Buffer` over part of an `ArrayBuffer`.
pub fn over<'s>(cx: &mut Scope<'s>, source: Handle, offset: usize, length: usize) -> Handle<'s> {
    let result = blank(cx);
    view::attach(cx, result, source, offset, Some(length));
    result
}

fn zeroed<'s>(cx: &mut Scope<'s>, size: usize) -> JsResult<Handle<'s>> {
    buffer::new(cx, size as u64, None).map(|source| over(cx, source, 0, size))
}

fn pooled<'s>(cx: &mut Scope<'s>, size: usize) -> JsResult<Handle<'s>> {
    if size == 0 || size >= POOL_BYTES / 2 {
        return zeroed(cx, size);
    }
    let pool = cx.isolate().state::<Pool>();
    let current = pool.current.get_or_init(|| Persistent::new(cx, Value::UNDEFINED));
    if pool.free.get() < size {
        let fresh = buffer::new(cx, POOL_BYTES as u64, None)?;
        buffer::make_undetachable(fresh);
        current.set(cx, fresh);
        pool.free.set(POOL_BYTES);
    }
    let offset = POOL_BYTES - pool.free.replace(pool.free.get() - size.next_multiple_of(8));
    Ok(over(cx, current.handle(), offset, size))
}

pub fn from_bytes<'s>(cx: &mut Scope<'s>, bytes: &[u8]) -> JsResult<Handle<'s>> {
    pooled(cx, bytes.len()).inspect(|&result| view::bytes_mut(cx, result).copy_from_slice(bytes))
}

/// With an `ArrayBuffer` of its own, which shows nothing of other buffers.
pub fn unpooled_from_bytes<'s>(cx: &mut Scope<'s>, bytes: &[u8]) -> JsResult<Handle<'s>> {
    zeroed(cx, bytes.len()).inspect(|&result| view::bytes_mut(cx, result).copy_from_slice(bytes))
}

/// The bytes of an `ArrayBuffer`, or of any view of one.
pub fn bytes_of(value: Value<'_>) -> Option<&[u8]> {
    if value.has_tag(Tag::ArrayBuffer) {
        Some(buffer::bytes(value))
    } else {
        view::is_view(value).then(|| view::bytes(value))
    }
}

fn require_bytes(cx: &mut Scope, name: &str, value: Handle) -> JsResult<()> {
    let is_bytes = value.has_tag(Tag::TypedArray) && view::element_type(value) == ElementType::Uint8;
    if is_bytes { Ok(()) } else { Err(invalid_argument_type(cx, name, "an instance of Buffer or Uint8Array", value)) }
}

fn test_bytes<'s>(cx: &mut Scope<'s>, input: Handle, test: fn(&[u8]) -> bool) -> JsResult<Handle<'s>> {
    let answer = bytes_of(input.get(cx)).map(test).map(Handle::boolean);
    answer.ok_or_else(|| invalid_argument_type(cx, "input", "an instance of ArrayBuffer, Buffer, or TypedArray", input))
}

fn to_size(cx: &mut Scope, size: Handle) -> JsResult<usize> {
    match size.number_value() {
        None => Err(invalid_argument_type(cx, "size", "of type number", size)),
        Some(number) if (0.0..=MAX_SAFE_INTEGER as f64).contains(&number) => Ok(number as usize),
        Some(_) => Err(out_of_range(cx, "size", &format!(">= 0 && <= {MAX_SAFE_INTEGER}"), size)),
    }
}

fn ordinary_instance<'s>(cx: &mut Scope<'s>, value: Handle) -> JsResult<Handle<'s>> {
    let constructor = BUFFER.get(cx);
    ordinary_has_instance(cx, constructor, value).map(Handle::boolean)
}

fn construct_buffer<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if args.get(0).is_number() {
        to_size(cx, args.get(0)).and_then(|size| zeroed(cx, size))
    } else {
        from(cx, this, args)
    }
}

fn alloc<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let result = to_size(cx, args.get(0)).and_then(|size| zeroed(cx, size))?;
    args.get(1)
        .to_option()
        .map(|value| methods::fill_range(cx, result, 0..view::length(result), value, args.get(2)))
        .transpose()?;
    Ok(result)
}

fn from_string<'s>(cx: &mut Scope<'s>, text: Handle, encoding: Handle) -> JsResult<Handle<'s>> {
    let encoding = if encoding.is_string() { Encoding::from_argument(cx, encoding)? } else { Encoding::Utf8 };
    let bytes = encoding.to_bytes(string::flatten(cx, text).text(cx));
    from_bytes(cx, &bytes)
}

fn from<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let value = args.get(0);
    if value.is_string() {
        from_string(cx, value, args.get(1))
    } else if value.has_tag(Tag::ArrayBuffer) {
        let result = blank(cx);
        typed_array::view_buffer(cx, result, value, args.get(1), args.get(2)).map(|()| result)
    } else {
        from_object(cx, value, args.get(1))
    }
}

fn copy_bytes_from<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (source, any) = (args.get(0), MAX_SAFE_INTEGER as usize);
    if !source.has_tag(Tag::TypedArray) {
        return Err(invalid_argument_type(cx, "view", "an instance of TypedArray", source));
    }
    let (length, size) = (view::length(source), view::element_type(source).bytes() as usize);
    let start = methods::offset(cx, args.get(1), "offset", 0, any)?.min(length);
    let count = methods::offset(cx, args.get(2), "length", length, any)?.min(length - start);
    pooled(cx, count * size).inspect(|&copy| view::copy_bytes(cx, copy, 0, source, start * size, count * size))
}

fn from_object<'s>(cx: &mut Scope<'s>, mut value: Handle<'s>, encoding: Handle) -> JsResult<Handle<'s>> {
    const EXPECTED: &str = "of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object";
    if value.has_tag(Tag::TypedArray) && view::element_type(value).bytes() == 1 {
        return pooled(cx, view::length(value)).inspect(|&copy| view::copy_bytes(cx, copy, 0, value, 0, usize::MAX));
    } else if !value.is_object() {
        return Err(invalid_argument_type(cx, "first argument", EXPECTED, value));
    }
    if value.has_tag(Tag::PrimitiveWrapper) || get(cx, value, name!(cx, "length"))?.is_undefined() {
        let (data, primitive) =
            (get(cx, value, name!(cx, "data"))?, get_method(cx, value, symbol::TO_PRIMITIVE)?.is_some());
        if data.has_tag(Tag::Array) {
            value = data;
        } else if (primitive || value.has_tag(Tag::PrimitiveWrapper))
            && let Some(text) = Some(to_primitive(cx, value, Hint::String)?).filter(|text| text.is_string())
        {
            return from_string(cx, text, encoding);
        } else {
            return Err(invalid_argument_type(cx, "first argument", EXPECTED, value));
        }
    }
    let result = length_of_array_like(cx, value).and_then(|length| pooled(cx, length as usize))?;
    for index in 0..view::length(result) {
        let cx = &mut *cx.nested();
        get_index(cx, value, index as u64).and_then(|byte| typed_array::set_element(cx, result, index, byte))?;
    }
    Ok(result)
}

fn compare<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_bytes(cx, "buf1", args.get(0))?;
    require_bytes(cx, "buf2", args.get(1))?;
    Ok(cx.int(view::bytes(args.get(0).get(cx)).cmp(view::bytes(args.get(1).get(cx))) as i32))
}

fn is_encoding<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    Ok(Handle::boolean(args.get(0).is_string() && Encoding::named(&string::to_rust(args.get(0), cx)).is_some()))
}

fn concat<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !is_array(cx, args.get(0))? {
        return Err(invalid_argument_type(cx, "list", "an instance of Array", args.get(0)));
    }
    let (list, mut total) = (iterator::to_list(cx, args.get(0))?, 0);
    for index in 0..array::length(list) {
        let cx = &mut *cx.nested();
        let part = get_index(cx, list, index)?;
        require_bytes(cx, &format!("list[{index}]"), part)?;
        total += view::length(part);
    }
    let total = methods::offset(cx, args.get(1), "length", total, MAX_SAFE_INTEGER as usize)?;
    let (result, mut start) = (pooled(cx, if array::length(list) == 0 { 0 } else { total })?, 0);
    for index in 0..array::length(list) {
        let cx = &mut *cx.nested();
        let part = get_index(cx, list, index)?;
        view::copy_bytes(cx, result, start, part, 0, usize::MAX);
        start += view::length(part);
    }
    Ok(result)
}

fn byte_length<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let value = args.get(0);
    let length = match bytes_of(value.get(cx)) {
        Some(bytes) => bytes.len(),
        None if value.is_string() => {
            let named = args.get(1).to_option().and_then(|name| Encoding::named(&describe(cx, name)));
            match (named.unwrap_or(Encoding::Utf8), string::flatten(cx, value).text(cx)) {
                (Encoding::Utf8, Text::Latin1(units)) if units.is_ascii() => units.len(),
                (encoding, text) => encoding.to_bytes(text).len(),
            }
        }
        None => {
            return Err(invalid_argument_type(
                cx,
                "string",
                "of type string or an instance of Buffer or ArrayBuffer",
                value,
            ));
        }
    };
    Ok(cx.unsigned(length as u64))
}
