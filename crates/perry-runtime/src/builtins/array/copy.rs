//! The methods that make a new array.

use super::*;
use std::ops::Range;

/// Copies elements, leaving holes as they are.
fn copy_elements(cx: &mut Scope, source: Handle, range: Range<u64>, target: Handle, start: u64) -> JsResult<()> {
    for (from, to) in range.zip(start..) {
        let cx = &mut *cx.nested();
        if let Some(element) = present_element(cx, source, from)? {
            create_index(cx, target, to, element)?;
        }
    }
    Ok(())
}

/// Some elements, in an array of the object's species.
#[inline]
pub fn extract<'s>(cx: &mut Scope<'s>, object: Handle, length: u64, range: Range<u64>) -> JsResult<Handle<'s>> {
    if has_default_species(cx, object) && is_simple(cx, object, length) {
        return Ok(array::copy_range(cx, object, range.start as usize..range.end as usize));
    }
    let count = range.end - range.start;
    let result = species_create(cx, object, count)?;
    copy_elements(cx, object, range, result, 0)?;
    set_length(cx, result, count).map(|()| result)
}

pub fn slice<'s>(cx: &mut Scope<'s>, object: Handle, length: u64, args: Args) -> JsResult<Handle<'s>> {
    let (start, end) =
        (to_relative_index(cx, args.get(0), length, 0)?, to_relative_index(cx, args.get(1), length, length)?);
    extract(cx, object, length, start..end.max(start))
}

fn is_concat_spreadable(cx: &mut Scope, item: Handle) -> JsResult<bool> {
    if !item.is_object() {
        return Ok(false);
    }
    get(cx, item, symbol::IS_CONCAT_SPREADABLE)?
        .to_option()
        .map_or_else(|| is_array(cx, item), |flag| Ok(flag.is_truthy()))
}

pub fn concat<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_object_coercible(cx, this, "Array.prototype.concat")?;
    let object = to_object(cx, this)?;
    let items = std::iter::once(object).chain(args.iter());
    // No user code can see an array of the default species before it is returned.
    let is_private = has_default_species(cx, object);
    let expected: usize =
        items.clone().map(|item| if array::is_dense(item) { array::length(item) as usize } else { 1 }).sum();
    let result = if is_private {
        array::with_capacity(cx, expected.min(array::MAX_DENSE_LENGTH))
    } else {
        species_create(cx, object, 0)?
    };
    let mut length = 0;
    for item in items {
        let cx = &mut *cx.nested();
        let count = if is_concat_spreadable(cx, item)? { Some(length_of_array_like(cx, item)?) } else { None };
        let end = length + count.unwrap_or(1);
        if end > MAX_SAFE_INTEGER {
            return Err(type_error!(cx, "Invalid array length"));
        }
        match count {
            None => create_index(cx, result, length, item)?,
            Some(count)
                if is_private
                    && is_simple(cx, item, count)
                    && array::is_dense(result)
                    && end as usize <= array::capacity(cx, result) =>
            {
                array::set_elements(cx, result, length as usize, array::elements(item.get(cx)));
                array::set_dense_length(cx, result, end as usize);
            }
            Some(count) => copy_elements(cx, item, 0..count, result, length)?,
        }
        length = end;
    }
    if !is_private || array::length(result) != length {
        set_length(cx, result, length)?;
    }
    Ok(result)
}

pub fn flat<'s>(cx: &mut Scope<'s>, object: Handle, length: u64, args: Args) -> JsResult<Handle<'s>> {
    let depth = args.get(0).to_option().map_or(Ok(1.0), |depth| to_integer_or_infinity(cx, depth))?;
    let is_private = has_default_species(cx, object);
    let result = species_create(cx, object, 0)?;
    if is_private
        && depth == 1.0
        && let Some(count) = plain_flat_length(cx, object, length)
    {
        array::reserve(cx, result, count);
        for item in array::elements(object.get(cx)) {
            let items = if item.has_tag(Tag::Array) { array::elements(*item) } else { std::slice::from_ref(item) };
            items
                .iter()
                .filter(|item| !item.is_empty())
                .for_each(|&item| array::push_within_capacity(cx, result, item));
        }
        return Ok(result);
    }
    flatten_into(cx, result, 0, object, length, depth).map(|_| result)
}

/// The most elements that flattening an array by one level can give, if that runs no user code.
fn plain_flat_length(cx: &Scope, object: Handle, length: u64) -> Option<usize> {
    let count = |&item: &Value| match item.tag() {
        Some(Tag::Array) => array::is_simple(cx, item).then(|| array::length(item) as usize),
        Some(Tag::Proxy | Tag::CallableProxy) => None,
        _ => Some(1),
    };
    let total: Option<usize> =
        is_simple(cx, object, length).then(|| array::elements(object.get(cx)).iter().map(count).sum())?;
    total.filter(|&total| total <= array::MAX_DENSE_LENGTH)
}

/// <https://tc39.es/ecma262/#sec-flattenintoarray>
fn flatten_into(
    cx: &mut Scope,
    target: Handle,
    mut next: u64,
    source: Handle,
    length: u64,
    depth: f64,
) -> JsResult<u64> {
    cx.check_stack()?;
    for index in 0..length {
        let cx = &mut *cx.nested();
        let Some(element) = present_element(cx, source, index)? else { continue };
        if depth > 0.0 && is_array(cx, element)? {
            let length = length_of_array_like(cx, element)?;
            next = flatten_into(cx, target, next, element, length, depth - 1.0)?;
        } else {
            create_index(cx, target, next, element)?;
            next += 1;
        }
    }
    Ok(next)
}

/// A new array without holes. Each element is one of the object's, by its index, or a given value.
fn gather<'s, 'v>(
    cx: &mut Scope<'s>,
    object: Handle,
    length: u64,
    source: impl Fn(u64) -> Result<u64, Handle<'v>>,
) -> JsResult<Handle<'s>> {
    let result = array::create(cx, length)?;
    if array::is_simple(cx, object) && array::is_dense(result) {
        let (elements, vector) = (array::elements(object.get(cx)), result.field(cx, array::ELEMENTS));
        for index in 0..length {
            let own = |from: u64| elements.get(from as usize).copied().filter(|element| !element.is_empty());
            let element =
                source(index).map_or_else(|given| given.get(cx), |from| own(from).unwrap_or(Value::UNDEFINED));
            vector.set_word(1 + index as usize, element.bits());
        }
        vector.note_stores(cx, 1, length as usize);
        return Ok(result);
    }
    for index in 0..length {
        let cx = &mut *cx.nested();
        let element = source(index).map_or_else(Ok, |from| get_index(cx, object, from))?;
        create_index(cx, result, index, element)?;
    }
    Ok(result)
}

pub fn to_reversed<'s>(cx: &mut Scope<'s>, object: Handle, length: u64, _: Args) -> JsResult<Handle<'s>> {
    gather(cx, object, length, |index| Ok(length - 1 - index))
}

pub fn to_spliced<'s>(cx: &mut Scope<'s>, object: Handle, length: u64, args: Args) -> JsResult<Handle<'s>> {
    let ((start, count), items) = (splice_range(cx, length, args)?, args.skip(2));
    let added = items.len() as u64;
    gather(cx, object, length - count + added, |index| match index.checked_sub(start) {
        None => Ok(index),
        Some(offset) if offset < added => Err(items.get(offset as usize)),
        Some(_) => Ok(index - added + count),
    })
}

pub fn with<'s>(cx: &mut Scope<'s>, object: Handle, length: u64, args: Args) -> JsResult<Handle<'s>> {
    let relative = to_integer_or_infinity(cx, args.get(0))?;
    let Some(replaced) = search::absolute_index(relative, length) else {
        return Err(range_error!(cx, "Invalid index : {}", string::NumberText::new(relative).as_str()));
    };
    gather(cx, object, length, |index| if index == replaced { Err(args.get(1)) } else { Ok(index) })
}
