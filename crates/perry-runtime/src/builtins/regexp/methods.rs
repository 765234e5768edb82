//! `match`, `matchAll`, `search` and `split`.

use super::exec::{Search, advance, last_index, regexp_exec, set_last_index};
use super::*;
use crate::builtins::iterator::ITERATOR_PROTOTYPE;

/// The text of a match in a series. After an empty one, the next starts further on.
pub(super) fn matched_text<'s>(
    cx: &mut Scope<'s>,
    regexp: Handle,
    result: Handle,
    text: Flat,
    flags: Flags,
) -> JsResult<Handle<'s>> {
    let matched = get_index(cx, result, 0)?;
    let matched = to_string(cx, matched)?;
    if string::length(matched) == 0 {
        let index = last_index(cx, regexp)?;
        set_last_index(cx, regexp, advance(text.text(cx), index, flags))?;
    }
    Ok(matched)
}

pub(super) fn match_<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_object(cx, this, "@@match")?;
    let text = to_flat_string(cx, args.get(0))?;
    let plain = Search::plain(cx, this, text);
    let flags = plain.map_or_else(|| read_flags(cx, this).map(|flags| flags.0), |search| Ok(search.pattern.flags()))?;
    if !flags.has(Flags::GLOBAL) {
        return regexp_exec(cx, this, text);
    }
    match plain {
        Some(_) => this.set_field(cx, LAST_INDEX, Value::int(0)),
        None => set_last_index(cx, this, 0)?,
    }
    let (matches, mut from) = (array::with_capacity(cx, 0), 0);
    loop {
        let cx = &mut *cx.nested();
        let matched = if let Some(search) = plain {
            let Some(found) = search.find(cx, from)? else { break };
            from = search.after(cx, &found);
            string::substring(cx, text.handle(), found)
        } else {
            let Some(result) = Some(regexp_exec(cx, this, text)?).filter(|result| !result.is_null()) else { break };
            matched_text(cx, this, result, text, flags)?
        };
        array::push(cx, matches, matched);
    }
    Ok(if array::length(matches) == 0 { Handle::NULL } else { matches })
}

/// A new object of the same species, with the flags that `regexp` has now, and perhaps `y`.
fn copy<'s>(cx: &mut Scope<'s>, regexp: Handle, sticky: bool) -> JsResult<(Handle<'s>, Flags)> {
    let constructor = species_constructor(cx, regexp)?.unwrap_or_else(|| REGEXP.get(cx));
    let (flags, mut letters) = read_flags(cx, regexp)?;
    if sticky && !flags.has(Flags::STICKY) {
        letters = string::concat(cx, letters, cx.root(string::character(cx, b'y')))?;
    }
    Ok((construct(cx, constructor, &[regexp, letters])?, flags))
}

/// `undefined` once the iterator has finished.
const MATCHER: usize = FIRST_FIELD;
const TEXT: usize = FIRST_FIELD + 1;
/// Raw.
const ITERATOR_FLAGS: usize = FIRST_FIELD + 2;

static ITERATOR: Class = Class::new(Tag::Branded, 3, &MATCHES_PROTOTYPE).with_stepper(next_match);
static MATCHES_PROTOTYPE: Intrinsic =
    Intrinsic::object(&[Member::iterator_next(&ITERATOR), Member::to_string_tag("RegExp String Iterator")])
        .with_parent(&ITERATOR_PROTOTYPE);

pub(super) fn match_all<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_object(cx, this, "@@matchAll")?;
    let text = to_flat_string(cx, args.get(0))?;
    let (matcher, flags) = match Search::plain(cx, this, text) {
        Some(search) => (from_pattern(cx, search.pattern), search.pattern.flags()),
        None => copy(cx, this, false)?,
    };
    let start = last_index(cx, this)?;
    set_last_index(cx, matcher, start)?;
    let iterator = ITERATOR.create(cx);
    iterator.set_field(cx, MATCHER, matcher);
    iterator.set_field(cx, TEXT, text);
    iterator.set_word(ITERATOR_FLAGS, flags.0.into());
    Ok(iterator)
}

fn next_match<'s>(cx: &mut Scope<'s>, iterator: Handle) -> JsResult<Option<Handle<'s>>> {
    let Some(matcher) = cx.load(iterator, MATCHER).to_option() else { return Ok(None) };
    let (text, flags) = (string::flatten(cx, cx.load(iterator, TEXT)), Flags(iterator.word(ITERATOR_FLAGS) as u8));
    let is_plain = Search::plain(cx, matcher, text).is_some();
    let result = regexp_exec(cx, matcher, text)?;
    if result.is_null() || !flags.has(Flags::GLOBAL) {
        iterator.set_field(cx, MATCHER, Value::UNDEFINED);
    } else if !is_plain || state(cx).captures.borrow().range().is_empty() {
        matched_text(cx, matcher, result, text, flags)?;
    }
    Ok((!result.is_null()).then_some(result))
}

pub(super) fn search<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_object(cx, this, "@@search")?;
    let text = to_flat_string(cx, args.get(0))?;
    if let Some(search) = Search::plain(cx, this, text) {
        return search.find(cx, 0).map(|found| cx.int(found.map_or(-1, |range| range.start as i32)));
    }
    let key = name!(cx, "lastIndex");
    let change_to = |cx: &mut Scope<'s>, wanted: Handle| {
        let current = get(cx, this, key)?;
        if same_value(current.get(cx), wanted.get(cx)) {
            Ok(current)
        } else {
            set(cx, this, key, wanted).map(|()| current)
        }
    };
    let zero = cx.int(0);
    let (previous, result) = (change_to(cx, zero)?, regexp_exec(cx, this, text)?);
    change_to(cx, previous)?;
    if result.is_null() { Ok(cx.int(-1)) } else { get(cx, result, name!(cx, "index")) }
}

pub(super) fn split<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_object(cx, this, "@@split")?;
    let text = to_flat_string(cx, args.get(0))?;
    // Converting any other limit could change what makes the object plain.
    let plain = Search::plain(cx, this, text).filter(|_| !args.get(1).is_object());
    let (splitter, flags) = plain.map_or_else(|| copy(cx, this, true), |search| Ok((this, search.pattern.flags())))?;
    let limit = u64::from(args.get(1).to_option().map_or(Ok(u32::MAX), |limit| to_uint32(cx, limit))?);
    let (parts, length) = (array::with_capacity(cx, 0), string::length(text));
    let matches_empty = |cx: &mut Scope<'s>| match plain {
        Some(search) => Ok(search.find(cx, 0)?.is_some()),
        None => Ok(!regexp_exec(cx, splitter, text)?.is_null()),
    };
    if limit == 0 || length == 0 && matches_empty(cx)? {
        return Ok(parts);
    }
    let (mut start, mut at) = (0, 0);
    while at < length {
        let cx = &mut *cx.nested();
        let (found, result) = if let Some(search) = plain {
            let Some(found) = search.find_as(cx, at, false)?.filter(|found| found.start < length) else { break };
            (found, Handle::NULL)
        } else {
            set_last_index(cx, splitter, at as u64)?;
            let result = regexp_exec(cx, splitter, text)?;
            (at..if result.is_null() { start } else { length.min(last_index(cx, splitter)? as usize) }, result)
        };
        if found.end == start {
            at = advance(text.text(cx), at as u64, flags) as usize;
            continue;
        }
        let part = string::substring(cx, text.handle(), start.min(found.start)..found.start);
        array::push(cx, parts, part);
        if array::length(parts) == limit {
            return Ok(parts);
        }
        let groups = match plain {
            Some(search) => search.pattern.regex(cx).group_count() as u64,
            None => length_of_array_like(cx, result)?,
        };
        for index in 1..groups {
            let cx = &mut *cx.nested();
            let group = match plain {
                Some(search) => search.group(cx, index as usize),
                None => get_index(cx, result, index)?,
            };
            array::push(cx, parts, group);
            if array::length(parts) == limit {
                return Ok(parts);
            }
        }
        (start, at) = (found.end, found.end);
    }
    let last = string::substring(cx, text.handle(), start..length);
    array::push(cx, parts, last);
    Ok(parts)
}
