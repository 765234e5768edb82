//! The prototype that typed arrays share, and its methods that copy or rearrange.

use super::typed_array::{self, TYPED_ARRAY, get_element, species_create, store, validate};
use super::{element, searching, view};
use crate::builtins::array_iterator::{self, IterationKind};
use crate::prelude::*;
use perry_abi::cell::ElementType;

static VALUES: Intrinsic =
    Intrinsic::function(&Native::new("values", 0, |cx, this, _| iterate_over(cx, this, IterationKind::Values)), &[]);

pub(super) static PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &TYPED_ARRAY,
    &[
        Member::getter("buffer", |cx, this, _| require(cx, this, "buffer").map(|()| cx.load(this, view::BUFFER))),
        Member::getter("byteLength", |cx, this, _| {
            require(cx, this, "byteLength").map(|()| cx.unsigned(view::bytes(this.get(cx)).len() as u64))
        }),
        Member::getter("byteOffset", byte_offset),
        Member::getter("length", |cx, this, _| {
            require(cx, this, "length").map(|()| cx.unsigned(view::length(this) as u64))
        }),
        Member::method("entries", 0, |cx, this, _| iterate_over(cx, this, IterationKind::Entries)),
        Member::method("keys", 0, |cx, this, _| iterate_over(cx, this, IterationKind::Keys)),
        Member::intrinsic("values", &VALUES),
        Member::method("at", 1, at),
        Member::method("copyWithin", 2, copy_within),
        Member::method("every", 1, searching::every),
        Member::method("fill", 1, fill),
        Member::method("find", 1, |cx, this, args| searching::find(cx, this, args, "find")),
        Member::method("findIndex", 1, |cx, this, args| searching::find(cx, this, args, "findIndex")),
        Member::method("findLast", 1, |cx, this, args| searching::find(cx, this, args, "findLast")),
        Member::method("findLastIndex", 1, |cx, this, args| searching::find(cx, this, args, "findLastIndex")),
        Member::method("includes", 1, searching::includes),
        Member::method("indexOf", 1, |cx, this, args| searching::index_of(cx, this, args, false)),
        Member::method("join", 1, join),
        Member::method("lastIndexOf", 1, |cx, this, args| searching::index_of(cx, this, args, true)),
        Member::method("reverse", 0, reverse),
        Member::method("set", 1, set_from),
        Member::method("slice", 2, slice),
        Member::method("some", 1, searching::some),
        Member::method("sort", 1, |cx, this, args| sort(cx, this, args.get(0), false)),
        Member::method("subarray", 2, subarray),
        Member::method("toReversed", 0, |cx, this, args| {
            copy(cx, this, "toReversed").and_then(|copy| reverse(cx, copy, args))
        }),
        Member::method("toSorted", 1, |cx, this, args| sort(cx, this, args.get(0), true)),
        Member::method("with", 2, with),
        Member::method("filter", 1, searching::filter),
        Member::method("forEach", 1, searching::for_each),
        Member::method("map", 1, searching::map),
        Member::method("reduce", 1, |cx, this, args| searching::reduce(cx, this, args, false)),
        Member::method("reduceRight", 1, |cx, this, args| searching::reduce(cx, this, args, true)),
        Member::method("toLocaleString", 0, to_locale_string),
        Member::intrinsic("toString", &crate::builtins::array::ARRAY_TO_STRING),
        Member::getter("@@toStringTag", to_string_tag),
        Member::intrinsic("@@iterator", &VALUES),
    ],
)
.on_change(typed_array::on_prototype_change);

#[inline]
fn require(cx: &mut Scope, this: Handle, member: &str) -> JsResult<()> {
    if this.has_tag(Tag::TypedArray) {
        return Ok(());
    }
    Err(type_error!(cx, "Receiver should be a typed array for %TypedArray%.prototype.{member}"))
}

fn byte_offset<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    require(cx, this, "byteOffset")?;
    Ok(cx.unsigned(if view::is_out_of_bounds(this.get(cx)) { 0 } else { view::byte_offset(this) as u64 }))
}

fn to_string_tag<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    Ok(if this.has_tag(Tag::TypedArray) {
        string::from_str(cx, typed_array::name(view::element_type(this)))
    } else {
        Handle::UNDEFINED
    })
}

fn iterate_over<'s>(cx: &mut Scope<'s>, this: Handle, kind: IterationKind) -> JsResult<Handle<'s>> {
    validate(cx, this, ["keys", "values", "entries"][kind as usize]).map(|_| array_iterator::new(cx, this, kind))
}

/// An index that counts from the end if it is negative. One that is out of range is past any length.
fn to_absolute_index(cx: &mut Scope, value: Handle, length: usize) -> JsResult<usize> {
    to_integer_or_infinity(cx, value)
        .map(|relative| if relative < 0.0 { length as f64 + relative } else { relative } as i64 as usize)
}

fn to_range(cx: &mut Scope, bounds: Args, length: usize) -> JsResult<std::ops::Range<usize>> {
    let start = to_relative_index(cx, bounds.get(0), length as u64, 0)? as usize;
    Ok(start..start.max(to_relative_index(cx, bounds.get(1), length as u64, length as u64)? as usize))
}

fn at<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let length = validate(cx, this, "at")?;
    let index = to_absolute_index(cx, args.get(0), length)?;
    Ok(if index < length { get_element(cx, this, index) } else { Handle::UNDEFINED })
}

fn copy_within<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (length, size) = (validate(cx, this, "copyWithin")?, view::element_size(this));
    let (to, from) =
        (to_relative_index(cx, args.get(0), length as u64, 0)? as usize, to_range(cx, args.skip(1), length)?);
    let count = from.len().min(length - to);
    if count > 0 {
        validate(cx, this, "copyWithin")?;
        view::copy_bytes(cx, this, to * size, this, from.start * size, count * size);
    }
    Ok(this)
}

/// Calls a function that is generic over the size of an element with some bytes as such elements.
macro_rules! by_size {
    ($size:expr, $bytes:expr, |$elements:ident| $action:expr) => {
        by_size!($size, $bytes, $elements, $action, 1 2 4 8)
    };
    ($size:expr, $bytes:expr, $elements:ident, $action:expr, $($known:literal)*) => {
        match $size {
            $($known => {
                let $elements = $bytes.as_chunks_mut::<$known>().0;
                $action
            })*
            _ => unreachable!("no element has another size"),
        }
    };
}

fn fill<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (length, size) = (validate(cx, this, "fill")?, view::element_size(this));
    let (bits, range) = (
        element::encode(cx, view::element_type(this), args.get(0))?.to_le_bytes(),
        to_range(cx, args.skip(1), length)?,
    );
    let end = range.end.min(validate(cx, this, "fill")?);
    let bytes = &mut view::bytes_mut(cx, this)[range.start.min(end) * size..end * size];
    by_size!(size, bytes, |elements| elements.fill(std::array::from_fn(|index| bits[index])));
    Ok(this)
}

fn reverse<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    validate(cx, this, "reverse")?;
    by_size!(view::element_size(this), view::bytes_mut(cx, this), |elements| elements.reverse());
    Ok(this)
}

fn join_with<'s>(
    cx: &mut Scope<'s>,
    this: Handle,
    length: usize,
    separator: Flat,
    convert: impl Fn(&mut Scope, Handle, &mut StringBuilder) -> JsResult<()>,
) -> JsResult<Handle<'s>> {
    let mut out = StringBuilder::default();
    for index in 0..length {
        let cx = &mut *cx.nested();
        out.push_text(separator.text(cx).slice(0..if index == 0 { 0 } else { string::length(separator) }));
        get_element(cx, this, index).to_option().map(|value| convert(cx, value, &mut out)).transpose()?;
    }
    out.finish(cx)
}

fn join<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let length = validate(cx, this, "join")?;
    let separator = to_flat_string(cx, args.get(0).to_option().unwrap_or(cx.root(string::character(cx, b','))))?;
    join_with(cx, this, length, separator, |cx, value, out| {
        to_string(cx, value).map(|text| out.push_string(text.get(cx)))
    })
}

fn to_locale_string<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (length, comma) =
        (validate(cx, this, "toLocaleString")?, string::flatten(cx, cx.root(string::character(cx, b','))));
    join_with(cx, this, length, comma, |cx, value, out| {
        let text = invoke(cx, value, name!(cx, "toLocaleString"), &[args.get(0), args.get(1)])?;
        to_string(cx, text).map(|text| out.push_string(text.get(cx)))
    })
}

fn set_from<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require(cx, this, "set")?;
    let (source, offset) = (args.get(0), to_integer_or_infinity(cx, args.get(1))?);
    let outside = |cx: &mut Scope| range_error!(cx, "offset is out of bounds");
    if offset < 0.0 {
        return Err(outside(cx));
    }
    let (room, source) = (validate(cx, this, "set")? as f64 - offset, to_object(cx, source)?);
    let count = if source.has_tag(Tag::TypedArray) {
        validate(cx, source, "set")? as u64
    } else {
        length_of_array_like(cx, source)?
    };
    if count as f64 > room {
        return Err(outside(cx));
    } else if source.has_tag(Tag::TypedArray) {
        typed_array::require_same_content(cx, this, source)?;
        typed_array::copy_elements(cx, this, offset as usize, source);
    } else {
        typed_array::copy_values(cx, this, offset as usize, source, count)?;
    }
    Ok(Handle::UNDEFINED)
}

fn slice<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (length, size) = (validate(cx, this, "slice")?, view::element_size(this));
    let range = to_range(cx, args, length)?;
    let result = species_create(cx, this, &[cx.unsigned(range.len() as u64)], "slice")?;
    let range = range.start..if range.is_empty() { range.start } else { range.end.min(validate(cx, this, "slice")?) };
    // Within one buffer, the copy must go forwards and see its own writes.
    if view::element_type(result) == view::element_type(this) && result.word(view::BUFFER) != this.word(view::BUFFER) {
        view::copy_bytes(cx, result, 0, this, range.start * size, range.len() * size);
        return Ok(result);
    }
    for (to, from) in range.enumerate() {
        let cx = &mut *cx.nested();
        let value = get_element(cx, this, from);
        typed_array::set_element(cx, result, to, value)?;
    }
    Ok(result)
}

fn subarray<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require(cx, this, "subarray")?;
    let range = to_range(cx, args, view::length(this))?;
    let offset = view::byte_offset(this) + range.start * view::element_size(this);
    let arguments = [cx.load(this, view::BUFFER), cx.unsigned(offset as u64), cx.unsigned(range.len() as u64)];
    species_create(
        cx,
        this,
        &arguments[..if view::is_tracking(this) && args.get(1).is_undefined() { 2 } else { 3 }],
        "subarray",
    )
}

fn copy<'s>(cx: &mut Scope<'s>, this: Handle, method: &str) -> JsResult<Handle<'s>> {
    let length = validate(cx, this, method)?;
    typed_array::new(cx, view::element_type(this), length as u64)
        .inspect(|&copy| view::copy_bytes(cx, copy, 0, this, 0, usize::MAX))
}

fn with<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (length, element) = (validate(cx, this, "with")?, view::element_type(this));
    let (index, bits) = (to_absolute_index(cx, args.get(0), length)?, element::encode(cx, element, args.get(1))?);
    if index >= view::length(this) {
        return Err(range_error!(cx, "Invalid typed array index"));
    }
    let result = typed_array::new(cx, element, length as u64)?;
    view::copy_bytes(cx, result, 0, this, 0, usize::MAX);
    (view::length(this)..length).try_for_each(|lost| typed_array::set_element(cx, result, lost, Handle::UNDEFINED))?;
    store(cx, result, index, bits);
    Ok(result)
}

fn sort<'s>(cx: &mut Scope<'s>, this: Handle<'s>, comparator: Handle, copies: bool) -> JsResult<Handle<'s>> {
    if !comparator.is_undefined() && !comparator.is_callable() {
        return Err(type_error!(cx, "The comparison function must be either a function or undefined"));
    }
    let sorted = if copies { copy(cx, this, "toSorted")? } else { validate(cx, this, "sort").map(|_| this)? };
    let element = view::element_type(sorted);
    let mut all: Vec<u64> =
        view::bytes(sorted.get(cx)).chunks_exact(view::element_size(sorted)).map(element::load).collect();
    if comparator.is_undefined() {
        sort_numerically(&mut all, element);
    } else {
        merge_sort(&mut all, &mut Vec::new(), &mut |left, right| {
            let cx = &mut *cx.nested();
            let pair = [left, right].map(|bits| element::decode(cx, element, bits));
            call(cx, comparator, Handle::UNDEFINED, &pair)
                .and_then(|order| to_number(cx, order))
                .map(|order| order > 0.0)
        })?;
    }
    all.into_iter().enumerate().for_each(|(index, bits)| store(cx, sorted, index, bits));
    Ok(sorted)
}

/// Flips bits so that the order of unsigned integers is the right one, sorts, and flips them back.
fn sort_numerically(all: &mut [u64], element: ElementType) {
    use ElementType::{BigInt64, Int8, Int16, Int32};
    let (top, is_float) = (1u64 << (element.bytes() * 8 - 1), element::is_float(element));
    let sign = if is_float || matches!(element, Int8 | Int16 | Int32 | BigInt64) { top } else { 0 };
    let flipped = |is_negative: bool| if is_float && is_negative { top | (top - 1) } else { sign };
    for bits in all.iter_mut() {
        *bits &= if is_float && element::decode_number(element, *bits).is_nan() { !top } else { u64::MAX };
        *bits ^= flipped(*bits & top != 0);
    }
    all.sort_unstable();
    all.iter_mut().for_each(|bits| *bits ^= flipped(*bits & top == 0));
}

/// Stable, and safe with a comparison that throws or contradicts itself.
fn merge_sort(
    all: &mut [u64],
    spare: &mut Vec<u64>,
    is_greater: &mut dyn FnMut(u64, u64) -> JsResult<bool>,
) -> JsResult<()> {
    let middle = all.len() / 2;
    if middle == 0 {
        return Ok(());
    }
    merge_sort(&mut all[..middle], spare, is_greater)?;
    merge_sort(&mut all[middle..], spare, is_greater)?;
    all[..middle].clone_into(spare);
    let (mut left, mut right) = (0, middle);
    while left < middle {
        let takes_right = right < all.len() && is_greater(spare[left], all[right])?;
        all[left + right - middle] = if takes_right { all[right] } else { spare[left] };
        *if takes_right { &mut right } else { &mut left } += 1;
    }
    Ok(())
}
