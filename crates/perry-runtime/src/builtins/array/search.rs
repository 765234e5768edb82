//! The methods that only read an array.

use super::*;
use crate::object::elements::{self, Elements};
use std::cell::RefCell;

pub fn absolute_index(relative: f64, length: u64) -> Option<u64> {
    let index = if relative < 0.0 { relative + length as f64 } else { relative };
    (0.0..length as f64).contains(&index).then_some(index as u64)
}

pub fn at<'s>(cx: &mut Scope<'s>, object: Handle, length: u64, args: Args) -> JsResult<Handle<'s>> {
    absolute_index(to_integer_or_infinity(cx, args.get(0))?, length)
        .map_or(Ok(Handle::UNDEFINED), |index| get_index(cx, object, index))
}

/// Tests several elements at once, with one branch.
#[inline(always)]
fn first_where(elements: &[Value], test: impl Fn(Value) -> bool) -> Option<usize> {
    const GROUP: usize = 8;
    let is_barren = |group: &&[Value; GROUP]| group.iter().fold(0, |any, &element| any | u64::from(test(element))) == 0;
    let skipped = elements.as_chunks().0.iter().take_while(is_barren).count() * GROUP;
    elements[skipped..].iter().position(|&element| test(element)).map(|distance| skipped + distance)
}

/// The elements of an array, frozen or not, that has `length` of them, if reading them runs no user code.
#[inline(always)]
fn plain_elements<'h>(cx: &'h Scope, object: Handle, length: u64) -> Option<&'h [Value<'h>]> {
    if is_simple(cx, object, length) {
        return Some(array::elements(object.get(cx)));
    }
    let Elements::Vector(vector) = elements::of(object.has_tag(Tag::Array).then(|| object.get(cx))?) else {
        return None;
    };
    vector.slots().get(..length as usize).filter(|slots| slots.iter().all(|slot| !slot.is_empty()))
}

/// The position of the first element that is strictly equal to `wanted`.
#[inline]
fn position(elements: &[Value], wanted: Value) -> Option<usize> {
    match wanted.number_value() {
        // Other than zero, a number has at most two encodings.
        Some(number) if number != 0.0 && !number.is_nan() => {
            let encodings = (Value::number(number).bits(), perry_abi::value::box_double(number));
            first_where(elements, |element| (element.bits() == encodings.0) | (element.bits() == encodings.1))
        }
        None if !wanted.is_string() && !wanted.is_bigint() => first_where(elements, |element| element == wanted),
        None if wanted.is_string() => elements.iter().position(|&element| {
            element == wanted
                || element.is_string()
                    && string::length(element) == string::length(wanted)
                    && string::equal(wanted, element)
        }),
        _ => elements.iter().position(|&element| is_strictly_equal(wanted, element)),
    }
}

fn find<'s>(
    cx: &mut Scope<'s>,
    object: Handle,
    indices: impl Iterator<Item = u64>,
    wanted: Handle,
) -> JsResult<Handle<'s>> {
    for index in indices {
        let mut round = cx.nested();
        if present_element(&mut round, object, index)?
            .is_some_and(|element| is_strictly_equal(element.get(&round), wanted.get(&round)))
        {
            return Ok(cx.unsigned(index));
        }
    }
    Ok(cx.int(-1))
}

pub fn index_of<'s>(cx: &mut Scope<'s>, object: Handle, length: u64, args: Args) -> JsResult<Handle<'s>> {
    let start = if length == 0 { 0 } else { to_relative_index(cx, args.get(1), length, 0)? };
    if let Some(elements) = plain_elements(cx, object, length) {
        let found = position(&elements[start as usize..], args.get(0).get(cx));
        return Ok(cx.int(found.map_or(-1, |offset| start as i32 + offset as i32)));
    }
    find(cx, object, start..length, args.get(0))
}

pub fn last_index_of<'s>(cx: &mut Scope<'s>, object: Handle, length: u64, args: Args) -> JsResult<Handle<'s>> {
    let last = if length == 0 || args.len() < 2 { -1.0 } else { to_integer_or_infinity(cx, args.get(1))? };
    let end = (if last < 0.0 { length as f64 + last } else { last } + 1.0) as u64;
    find(cx, object, (0..end.min(length)).rev(), args.get(0))
}

pub fn includes<'s>(cx: &mut Scope<'s>, object: Handle, length: u64, args: Args) -> JsResult<Handle<'s>> {
    let (start, wanted) = (if length == 0 { 0 } else { to_relative_index(cx, args.get(1), length, 0)? }, args.get(0));
    if !wanted.is_undefined()
        && !wanted.number_value().is_some_and(f64::is_nan)
        && let Some(elements) = plain_elements(cx, object, length)
    {
        return Ok(Handle::boolean(position(&elements[start as usize..], wanted.get(cx)).is_some()));
    }
    for index in start..length {
        let cx = &mut *cx.nested();
        if same_value_zero(get_index(cx, object, index)?.get(cx), wanted.get(cx)) {
            return Ok(Handle::TRUE);
        }
    }
    Ok(Handle::FALSE)
}

/// The objects that are being joined. One that contains itself joins as the empty string there, as in every engine.
#[derive(Default)]
struct Joining(RefCell<Vec<Persistent>>);

pub fn join<'s>(cx: &mut Scope<'s>, object: Handle, length: u64, args: Args) -> JsResult<Handle<'s>> {
    let separator = args.get(0).to_option().unwrap_or(cx.root(string::character(cx, b',')));
    let separator = to_flat_string(cx, separator)?;
    if is_simple(cx, object, length) {
        let elements = array::elements(object.get(cx));
        let size = |element: &Value| {
            element.is_string().then(|| string::length(*element)).or(element.is_number().then_some(4))
        };
        if let Some(total) = elements.iter().map(size).sum::<Option<usize>>() {
            let total = total + string::length(separator) * elements.len().saturating_sub(1);
            if elements.iter().all(|&element| element.is_string() && !string::is_wide(element))
                && !string::is_wide(separator)
            {
                return string::join_latin1(cx, object, separator, total);
            }
            let mut builder = StringBuilder::recycled(cx);
            for (index, &element) in elements.iter().enumerate() {
                builder.push_text(separator.text(cx).slice(0..if index == 0 { 0 } else { string::length(separator) }));
                match element.number_value() {
                    Some(number) => builder.push_number(number),
                    None => builder.push_string(element),
                }
            }
            return builder.recycle(cx);
        }
    }
    join_with(cx, object, length, separator, &|cx, element| to_string(cx, element))
}

pub fn to_locale_string<'s>(cx: &mut Scope<'s>, object: Handle, length: u64, args: Args) -> JsResult<Handle<'s>> {
    let separator = string::flatten(cx, cx.root(string::character(cx, b',')));
    join_with(cx, object, length, separator, &|cx, element| {
        let text = invoke(cx, element, name!(cx, "toLocaleString"), &[args.get(0), args.get(1)])?;
        to_string(cx, text)
    })
}

type Convert<'c> = &'c dyn for<'n> Fn(&mut Scope<'n>, Handle) -> JsResult<Handle<'n>>;

fn join_with<'s>(
    cx: &mut Scope<'s>,
    object: Handle,
    length: u64,
    separator: Flat,
    convert: Convert,
) -> JsResult<Handle<'s>> {
    let joining = &cx.isolate().state::<Joining>().0;
    if joining.borrow().iter().any(|outer| outer.handle().is(object)) {
        return Ok(cx.root(string::empty(cx)));
    }
    string::check_length(cx, string::length(separator).saturating_mul(length.saturating_sub(1) as usize))?;
    joining.borrow_mut().push(Persistent::new(cx, object));
    let mut builder = StringBuilder::default();
    let outcome = (0..length).try_for_each(|index| {
        let cx = &mut *cx.nested();
        if index != 0 {
            builder.push_text(separator.text(cx));
        }
        let element = get_index(cx, object, index)?;
        if !element.is_nullish() {
            builder.push_string(convert(cx, element)?.get(cx));
        }
        Ok(())
    });
    joining.borrow_mut().pop().expect("the object is being joined").discard(cx);
    outcome.and_then(|()| builder.finish(cx))
}
