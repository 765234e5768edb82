//! The methods that change an array in place.

use super::*;
use std::ops::Range;

fn too_long(cx: &mut Scope, length: u64, added: usize) -> Thrown {
    type_error!(
        cx,
        "Pushing {added} elements on an array-like of length {length} is disallowed, as the total surpasses 2**53-1"
    )
}

/// Stores an element, or deletes it for `None`.
fn put(cx: &mut Scope, object: Handle, index: u64, element: Option<Handle>) -> JsResult<()> {
    let key = Key::from_integer(cx, index);
    match element {
        Some(value) => set(cx, object, key, value),
        None => delete_property_or_throw(cx, object, key),
    }
}

/// Moves elements, holes included, in ascending order or descending.
fn move_elements(cx: &mut Scope, object: Handle, from: Range<u64>, to: u64, descending: bool) -> JsResult<()> {
    let count = from.end.saturating_sub(from.start);
    for offset in (0..count).map(|step| if descending { count - 1 - step } else { step }) {
        let cx = &mut *cx.nested();
        let element = present_element(cx, object, from.start + offset)?;
        put(cx, object, to + offset, element)?;
    }
    Ok(())
}

/// Replaces `count` elements from `start` on with `items`, and gives the new length.
fn replace_range(cx: &mut Scope, object: Handle, length: u64, start: u64, count: u64, items: Args) -> JsResult<u64> {
    let added = items.len() as u64;
    let new_length = length - count + added;
    if is_simple(cx, object, length) && new_length <= array::MAX_DENSE_LENGTH as u64 {
        if start == 0 && count > added {
            array::drop_front(cx, object.get(cx), (count - added) as usize);
        } else if count != added {
            array::reserve(cx, object, new_length as usize);
            array::move_elements(cx, object, (start + count) as usize..length as usize, (start + added) as usize);
            array::set_dense_length(cx, object, new_length as usize);
        }
        array::set_elements(cx, object, start as usize, items.values(cx));
        return Ok(new_length);
    }
    if count != added {
        move_elements(cx, object, start + count..length, start + added, added > count)?;
        (new_length..length).rev().try_for_each(|index| put(&mut cx.nested(), object, index, None))?;
    }
    (start..).zip(items.iter()).try_for_each(|(index, item)| set_index(cx, object, index, item))?;
    set_length(cx, object, new_length).map(|()| new_length)
}

#[inline(always)]
pub fn push<'s>(cx: &mut Scope<'s>, object: Handle, length: u64, args: Args) -> JsResult<Handle<'s>> {
    if args.len() == 1 && array::is_simple(cx, object) && (length as usize) < array::MAX_DENSE_LENGTH {
        array::push(cx, object, args.get(0));
        return Ok(cx.int(length as i32 + 1));
    }
    if length + args.len() as u64 > MAX_SAFE_INTEGER {
        return Err(too_long(cx, length, args.len()));
    }
    replace_range(cx, object, length, length, 0, args).map(|length| cx.unsigned(length))
}

pub fn unshift<'s>(cx: &mut Scope<'s>, object: Handle, length: u64, args: Args) -> JsResult<Handle<'s>> {
    if length + args.len() as u64 > MAX_SAFE_INTEGER {
        return Err(type_error!(cx, "Invalid array length"));
    }
    replace_range(cx, object, length, 0, 0, args).map(|length| cx.unsigned(length))
}

fn remove_one<'s>(cx: &mut Scope<'s>, object: Handle, length: u64, index: u64, args: Args) -> JsResult<Handle<'s>> {
    if length == 0 {
        return set_length(cx, object, 0).map(|()| Handle::UNDEFINED);
    }
    let element = get_index(cx, object, index)?;
    replace_range(cx, object, length, index, 1, args.skip(args.len())).map(|_| element)
}

#[inline(always)]
pub fn pop<'s>(cx: &mut Scope<'s>, object: Handle, length: u64, args: Args) -> JsResult<Handle<'s>> {
    if array::is_dense(object)
        && let Some(last) = array::element(object.get(cx), (length as usize).wrapping_sub(1))
    {
        let last = cx.root(last);
        array::set_dense_length(cx, object, length as usize - 1);
        return Ok(last);
    }
    remove_one(cx, object, length, length.saturating_sub(1), args)
}

#[inline(always)]
pub fn shift<'s>(cx: &mut Scope<'s>, object: Handle, length: u64, args: Args) -> JsResult<Handle<'s>> {
    if array::is_simple(cx, object)
        && let Some(first) = array::element(object.get(cx), 0)
    {
        let first = cx.root(first);
        array::drop_front(cx, object.get(cx), 1);
        return Ok(first);
    }
    remove_one(cx, object, length, 0, args)
}

pub fn splice<'s>(cx: &mut Scope<'s>, object: Handle, length: u64, args: Args) -> JsResult<Handle<'s>> {
    let (start, count) = splice_range(cx, length, args)?;
    let removed = copy::extract(cx, object, length, start..start + count)?;
    replace_range(cx, object, length, start, count, args.skip(2)).map(|_| removed)
}

pub fn copy_within<'s>(cx: &mut Scope<'s>, object: Handle<'s>, length: u64, args: Args) -> JsResult<Handle<'s>> {
    let to = to_relative_index(cx, args.get(0), length, 0)?;
    let start = to_relative_index(cx, args.get(1), length, 0)?;
    let end = to_relative_index(cx, args.get(2), length, length)?.clamp(start, start + length - to);
    if is_simple(cx, object, length) {
        array::move_elements(cx, object, start as usize..end as usize, to as usize);
        return Ok(object);
    }
    move_elements(cx, object, start..end, to, start < to && to < end).map(|()| object)
}

pub fn fill<'s>(cx: &mut Scope<'s>, object: Handle<'s>, length: u64, args: Args) -> JsResult<Handle<'s>> {
    let (start, end) =
        (to_relative_index(cx, args.get(1), length, 0)?, to_relative_index(cx, args.get(2), length, length)?);
    if !is_simple(cx, object, length) {
        return (start..end)
            .try_for_each(|index| set_index(&mut cx.nested(), object, index, args.get(0)))
            .map(|()| object);
    }
    let (vector, value, words) =
        (object.field(cx, array::ELEMENTS), args.get(0).get(cx), 1 + start as usize..1 + end as usize);
    words.clone().for_each(|word| vector.set_word(word, value.bits()));
    if value.is_cell() {
        vector.note_stores(cx, words.start, words.len());
    }
    Ok(object)
}

pub fn reverse<'s>(cx: &mut Scope<'s>, object: Handle<'s>, length: u64, _: Args) -> JsResult<Handle<'s>> {
    if is_simple(cx, object, length) {
        let (vector, length) = (object.field(cx, array::ELEMENTS), length as usize);
        for lower in 0..length / 2 {
            let pair = [vector.word(1 + lower), vector.word(length - lower)];
            vector.set_word(1 + lower, pair[1]);
            vector.set_word(length - lower, pair[0]);
        }
        vector.note_stores(cx, 1, length);
        return Ok(object);
    }
    for (lower, upper) in (0..length / 2).map(|lower| (lower, length - 1 - lower)) {
        let cx = &mut *cx.nested();
        let pair = [present_element(cx, object, lower)?, present_element(cx, object, upper)?];
        if pair.iter().any(Option::is_some) {
            put(cx, object, lower, pair[1])?;
            put(cx, object, upper, pair[0])?;
        }
    }
    Ok(object)
}
