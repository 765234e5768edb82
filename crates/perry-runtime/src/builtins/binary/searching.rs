//! The methods of typed arrays that look at each element.

use super::typed_array::{get_element, set_element, species_create, validate};
use super::{element, view};
use crate::prelude::*;
use std::ops::ControlFlow;

fn indices(length: usize, backwards: bool) -> impl Iterator<Item = usize> {
    (0..length).map(move |step| if backwards { length - 1 - step } else { step })
}

/// Gives `visit` each index, its element and what the callback returned for it, until that breaks.
#[inline(always)]
fn walk<T>(
    cx: &mut Scope,
    this: Handle,
    args: Args,
    steps: impl Iterator<Item = usize>,
    mut visit: impl FnMut(&mut Scope, usize, Handle, Handle) -> JsResult<ControlFlow<T>>,
) -> JsResult<Option<T>> {
    for index in steps {
        let cx = &mut *cx.nested();
        let value = get_element(cx, this, index);
        let result = call(cx, args.get(0), args.get(1), &[value, cx.unsigned(index as u64), this])?;
        if let ControlFlow::Break(answer) = visit(cx, index, value, result)? {
            return Ok(Some(answer));
        }
    }
    Ok(None)
}

fn validate_with_callback(cx: &mut Scope, this: Handle, args: Args, method: &str) -> JsResult<usize> {
    let length = validate(cx, this, method)?;
    require_callable(cx, args.get(0)).map(|()| length)
}

/// The first index for which the callback's result has this truth, and its element. With `None`, it visits all.
fn first_where<'s>(
    cx: &mut Scope<'s>,
    this: Handle,
    args: Args,
    method: &str,
    truth: Option<bool>,
) -> JsResult<Option<(usize, Handle<'s>)>> {
    let (length, found) = (validate_with_callback(cx, this, args, method)?, cx.variable(Value::UNDEFINED));
    let index = walk(cx, this, args, indices(length, method.contains("Last")), |_, index, value, result| {
        found.set(value);
        Ok(if truth == Some(result.is_truthy()) { ControlFlow::Break(index) } else { ControlFlow::Continue(()) })
    })?;
    Ok(index.map(|index| (index, found.handle())))
}

pub(super) fn find<'s>(cx: &mut Scope<'s>, this: Handle, args: Args, method: &str) -> JsResult<Handle<'s>> {
    let found = first_where(cx, this, args, method, Some(true))?;
    Ok(match found {
        _ if method.ends_with("Index") => cx.number(found.map_or(-1.0, |(index, _)| index as f64)),
        Some((_, value)) => value,
        None => Handle::UNDEFINED,
    })
}

pub(super) fn every<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    Ok(Handle::boolean(first_where(cx, this, args, "every", Some(false))?.is_none()))
}

pub(super) fn some<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    Ok(Handle::boolean(first_where(cx, this, args, "some", Some(true))?.is_some()))
}

pub(super) fn for_each<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    first_where(cx, this, args, "forEach", None).map(|_| Handle::UNDEFINED)
}

pub(super) fn map<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let length = validate_with_callback(cx, this, args, "map")?;
    let mapped = species_create(cx, this, &[cx.unsigned(length as u64)], "map")?;
    walk::<()>(cx, this, args, 0..length, |cx, index, _, result| {
        set_element(cx, mapped, index, result).map(ControlFlow::Continue)
    })?;
    Ok(mapped)
}

pub(super) fn filter<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (length, kept) = (validate_with_callback(cx, this, args, "filter")?, array::with_capacity(cx, 0));
    walk::<()>(cx, this, args, 0..length, |cx, _, value, result| {
        if result.is_truthy() {
            array::push(cx, kept, value);
        }
        Ok(ControlFlow::Continue(()))
    })?;
    let filtered = species_create(cx, this, &[cx.unsigned(array::length(kept))], "filter")?;
    super::typed_array::copy_values(cx, filtered, 0, kept, array::length(kept)).map(|()| filtered)
}

pub(super) fn reduce<'s>(cx: &mut Scope<'s>, this: Handle, args: Args, backwards: bool) -> JsResult<Handle<'s>> {
    let mut steps =
        indices(validate_with_callback(cx, this, args, if backwards { "reduceRight" } else { "reduce" })?, backwards);
    let first = if args.len() > 1 { Some(args.get(1)) } else { steps.next().map(|index| get_element(cx, this, index)) };
    let Some(total) = first.map(|first| cx.variable(first)) else {
        return Err(type_error!(cx, "Reduce of empty array with no initial value"));
    };
    for index in steps {
        let cx = &mut *cx.nested();
        let value = get_element(cx, this, index);
        total.set(call(cx, args.get(0), Handle::UNDEFINED, &[total.handle(), value, cx.unsigned(index as u64), this])?);
    }
    Ok(total.handle())
}

/// The first or last index in a range whose element equals `wanted`.
fn position(
    cx: &mut Scope,
    this: Handle,
    wanted: Handle,
    range: std::ops::Range<usize>,
    backwards: bool,
    finds_nan: bool,
) -> Option<usize> {
    let (element, size) = (view::element_type(this), view::element_size(this));
    let is_comparable = if element::is_bigint(element) { wanted.is_bigint() } else { wanted.is_number() };
    let bits = element::encode(cx, element, Some(wanted).filter(|_| is_comparable)?).ok()?;
    let stored = element::decode(cx, element, bits);
    let is_nan = wanted.number_value().is_some_and(f64::is_nan);
    (same_value_zero(stored.get(cx), wanted.get(cx)) && (finds_nan || !is_nan)).then_some(())?;
    let bytes = view::bytes(this.get(cx)).get(range.start * size..range.end.min(view::length(this)) * size)?;
    let (number, bits) =
        (stored.number_value().filter(|_| element::is_float(element)), bits & u64::MAX >> (64 - size * 8));
    let matches = |bytes: &[u8]| match number {
        Some(_) if is_nan => element::decode_number(element, element::load(bytes)).is_nan(),
        Some(number) => element::decode_number(element, element::load(bytes)) == number,
        None => element::load(bytes) == bits,
    };
    let distance = match (size, backwards) {
        (1, false) => memchr::memchr(bits as u8, bytes),
        (8, false) if let Some(number) = number.filter(|_| !is_nan) => {
            bytes.as_chunks().0.iter().position(|&bytes| f64::from_le_bytes(bytes) == number)
        }
        (4, false) if number.is_none() => {
            bytes.as_chunks().0.iter().position(|&bytes| u32::from_le_bytes(bytes) == bits as u32)
        }
        (_, false) => bytes.chunks_exact(size).position(matches),
        (_, true) => bytes.chunks_exact(size).rposition(matches),
    };
    distance.map(|distance| range.start + distance)
}

pub(super) fn includes<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let length = validate(cx, this, "includes")?;
    let start = if length == 0 { 0 } else { to_relative_index(cx, args.get(1), length as u64, 0)? as usize };
    // Converting the index may have cut off elements, which now read as `undefined`.
    let finds_hole = args.get(0).is_undefined() && start.max(view::length(this)) < length;
    Ok(Handle::boolean(finds_hole || position(cx, this, args.get(0), start..length, false, true).is_some()))
}

pub(super) fn index_of<'s>(cx: &mut Scope<'s>, this: Handle, args: Args, backwards: bool) -> JsResult<Handle<'s>> {
    let length = validate(cx, this, if backwards { "lastIndexOf" } else { "indexOf" })?;
    let range = match backwards {
        _ if length == 0 || args.len() < 2 => 0..length,
        false => to_relative_index(cx, args.get(1), length as u64, 0)? as usize..length,
        true => match to_integer_or_infinity(cx, args.get(1))? {
            last @ 0.0.. => 0..length.min((last + 1.0) as usize),
            relative => 0..(length as f64 + relative + 1.0) as usize,
        },
    };
    let found = position(cx, this, args.get(0), range, backwards, false);
    Ok(cx.number(found.map_or(-1.0, |index| index as f64)))
}
