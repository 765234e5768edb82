//! The methods that take either a string or something that knows how to match.

use super::search::find;
use super::{this_string, this_text};
use crate::builtins::regexp::{self, Replacement};
use crate::prelude::*;
use perry_regex::block;
use smallvec::SmallVec;

/// The argument's own method for the job, if it has one. `method` may need a regular expression to be global.
#[inline]
fn own_method<'s>(
    cx: &mut Scope<'s>,
    this: Handle,
    pattern: Handle,
    method: &str,
    key: Key,
) -> JsResult<Option<Handle<'s>>> {
    if this.is_nullish() {
        super::convert_this(cx, this, method)?;
    }
    if !pattern.is_object() {
        return Ok(None);
    }
    if method.ends_with("All") && regexp::is_regexp(cx, pattern)? && !regexp::is_global(cx, pattern)? {
        return Err(type_error!(cx, "String.prototype.{method} called with a non-global RegExp argument"));
    }
    get_method(cx, pattern, key)
}

/// `match`, `matchAll` and `search`, which make a regular expression of anything else.
pub(super) fn delegate<'s>(
    cx: &mut Scope<'s>,
    this: Handle<'s>,
    args: Args,
    method: &str,
    key: Key,
) -> JsResult<Handle<'s>> {
    if let Some(own) = own_method(cx, this, args.get(0), method, key)? {
        return call(cx, own, args.get(0), &[this]);
    }
    let text = this_string(cx, this, method)?;
    let flags = if key == symbol::MATCH_ALL { cx.root(string::character(cx, b'g')) } else { Handle::UNDEFINED };
    let pattern = regexp::create(cx, args.get(0), flags)?;
    invoke(cx, pattern, key, &[text])
}

pub(super) fn replace<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>, all: bool) -> JsResult<Handle<'s>> {
    let method = if all { "replaceAll" } else { "replace" };
    if let Some(own) = own_method(cx, this, args.get(0), method, symbol::REPLACE)? {
        return call(cx, own, args.get(0), &[this, args.get(1)]);
    }
    let (text, needle) = (this_text(cx, this, method)?, to_flat_string(cx, args.get(0))?);
    let replacement = Replacement::new(cx, args.get(1))?;
    let mut next = find(text.text(cx), needle.text(cx), 0);
    if next.is_none() {
        return Ok(text.handle());
    }
    let (mut out, mut copied) = (StringBuilder::recycled(cx), 0);
    let literal = replacement.literal(cx);
    while let Some(start) = next {
        out.push_text(text.text(cx).slice(copied..start));
        copied = start + string::length(needle);
        match literal {
            Some(literal) => out.push_text(literal.text(cx)),
            None => {
                replacement.apply(&mut cx.nested(), &mut out, text, start, &[needle.handle()], Handle::UNDEFINED)?
            }
        }
        next = if all { find(text.text(cx), needle.text(cx), copied.max(start + 1)) } else { None };
    }
    out.push_text(text.text(cx).slice(copied..string::length(text)));
    out.recycle(cx)
}

pub(super) fn split<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if let Some(own) = own_method(cx, this, args.get(0), "split", symbol::SPLIT)? {
        return call(cx, own, args.get(0), &[this, args.get(1)]);
    }
    let text = this_text(cx, this, "split")?;
    let limit = args.get(1).to_option().map_or(Ok(u32::MAX), |limit| to_uint32(cx, limit))? as usize;
    let separator = to_flat_string(cx, args.get(0))?;
    let (length, gap) = (string::length(text), string::length(separator));
    if gap == 0 && !string::is_wide(text) {
        let characters = array::with_length(cx, length.min(limit));
        for (index, unit) in text.text(cx).units().take(limit).enumerate() {
            array::set_element(cx, characters, index, string::character(cx, unit as u8));
        }
        return Ok(characters);
    }
    let mut ends = SmallVec::<[u32; 64]>::new();
    if gap == 0 {
        ends.extend(1..=length.min(limit) as u32);
    } else if let (Text::Latin1(bytes), Text::Latin1(&[mark])) = (text.text(cx), separator.text(cx)) {
        for (start, rest) in (0..).step_by(block::SIZE).zip(bytes.chunks(block::SIZE)) {
            let [read] = block::read(rest);
            let marks = block::equal(read, mark) & block::first(rest.len());
            block::places(marks).for_each(|place| ends.push((start + place) as u32));
            if ends.len() >= limit {
                break;
            }
        }
        ends.push(length as u32);
        ends.truncate(limit);
    } else {
        let (units, separator, mut from) = (text.text(cx), separator.text(cx), 0);
        while from <= length && ends.len() < limit {
            let end = find(units, separator, from).filter(|_| !args.get(0).is_undefined()).unwrap_or(length);
            ends.push(end as u32);
            from = end + gap;
        }
    }
    let (parts, mut start) = (array::with_length(cx, ends.len()), 0);
    for (index, &end) in ends.iter().enumerate() {
        let cx = &mut *cx.nested();
        let part = string::substring(cx, text.handle(), start..end as usize);
        array::set_element(cx, parts, index, part);
        start = end as usize + gap;
    }
    Ok(parts)
}
