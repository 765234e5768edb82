//! Looking for one string in another.

use super::{this_text, to_position};
use crate::builtins::regexp;
use crate::prelude::*;
use perry_regex::Unit;
use smallvec::SmallVec;

/// The first place at or after `from` where `needle` occurs.
#[inline]
pub fn find(text: Text, needle: Text, from: usize) -> Option<usize> {
    let distance = match (text, needle) {
        (Text::Latin1(text), Text::Latin1(needle)) => u8::find(text.get(from..)?, needle),
        _ => find_mixed(text, needle, from),
    };
    distance.map(|distance| from + distance)
}

fn find_mixed(text: Text, needle: Text, from: usize) -> Option<usize> {
    match (text, needle) {
        (Text::Utf16(text), Text::Utf16(needle)) => u16::find(text.get(from..)?, needle),
        (Text::Utf16(text), _) => u16::find(text.get(from..)?, &needle.units().collect::<SmallVec<[_; 32]>>()),
        (Text::Latin1(text), _) => {
            let needle: Option<SmallVec<[_; 32]>> = needle.units().map(|unit| u8::try_from(unit).ok()).collect();
            u8::find(text.get(from..)?, &needle?)
        }
    }
}

#[inline]
pub fn occurs_at(text: Text, needle: Text, at: usize) -> bool {
    // Most tries fail at once, and need no call.
    let starts_alike = || needle.is_empty() || text.unit(at) == needle.unit(0);
    at + needle.len() <= text.len() && starts_alike() && text.slice(at..at + needle.len()) == needle
}

/// The text, and a first argument that must not be a regular expression.
#[inline(always)]
fn text_and_needle<'s>(
    cx: &mut Scope<'s>,
    this: Handle<'s>,
    args: Args,
    method: &str,
) -> JsResult<(Flat<'s>, Flat<'s>)> {
    let text = this_text(cx, this, method)?;
    if args.get(0).is_object() && regexp::is_regexp(cx, args.get(0))? {
        return Err(type_error!(cx, "First argument to String.prototype.{method} must not be a regular expression"));
    }
    Ok((text, to_flat_string(cx, args.get(0))?))
}

pub(super) fn includes<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (text, needle) = text_and_needle(cx, this, args, "includes")?;
    let from = to_position(cx, args.get(1), string::length(text), 0)?;
    Ok(Handle::boolean(find(text.text(cx), needle.text(cx), from).is_some()))
}

pub(super) fn starts_with<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (text, needle) = text_and_needle(cx, this, args, "startsWith")?;
    let start = to_position(cx, args.get(1), string::length(text), 0)?;
    Ok(Handle::boolean(occurs_at(text.text(cx), needle.text(cx), start)))
}

pub(super) fn ends_with<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (text, needle) = text_and_needle(cx, this, args, "endsWith")?;
    let start =
        to_position(cx, args.get(1), string::length(text), string::length(text))?.checked_sub(string::length(needle));
    Ok(Handle::boolean(start.is_some_and(|start| occurs_at(text.text(cx), needle.text(cx), start))))
}

pub(super) fn index_of<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (text, needle) = (this_text(cx, this, "indexOf")?, to_flat_string(cx, args.get(0))?);
    let from = to_position(cx, args.get(1), string::length(text), 0)?;
    Ok(cx.int(find(text.text(cx), needle.text(cx), from).map_or(-1, |index| index as i32)))
}

pub(super) fn last_index_of<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (text, needle) = (this_text(cx, this, "lastIndexOf")?, to_flat_string(cx, args.get(0))?);
    let position = to_number(cx, args.get(1))?;
    let (text, needle) = (text.text(cx), needle.text(cx));
    let found = text.len().checked_sub(needle.len()).and_then(|last| {
        let last = if position.is_nan() { last } else { last.min(position as usize) };
        match (text, needle) {
            (Text::Latin1(units), Text::Latin1(&[first, ..])) => {
                memchr::memrchr_iter(first, &units[..=last]).find(|&at| occurs_at(text, needle, at))
            }
            (Text::Utf16(units), _) if !needle.is_empty() => {
                let first = needle.unit(0);
                (0..=last).rfind(|&at| units[at] == first && occurs_at(text, needle, at))
            }
            _ => (0..=last).rfind(|&at| occurs_at(text, needle, at)),
        }
    });
    Ok(cx.int(found.map_or(-1, |index| index as i32)))
}
