//! `RegExp.$1` and its kind. A match only notes where it was, and is run again if a program asks.

use super::{Pattern, state};
use crate::prelude::*;
use perry_regex::Captures;
use std::ops::Range;

/// The pattern, the text, and what has been assigned to `input` since, or else `EMPTY`.
fn last_values<'s>(cx: &Scope<'s>) -> [Handle<'s>; 3] {
    cx.isolate().last_match.each_ref().map(|root| cx.root(root.get(cx)))
}

#[inline(always)]
pub(super) fn note_match(cx: &Scope, pattern: Pattern, text: Flat) {
    let [last_pattern, last_text, assigned] = &cx.isolate().last_match;
    last_pattern.set(pattern.0);
    last_text.set(text);
    assigned.set(Value::EMPTY);
}

macro_rules! part {
    ($name:literal, $choose:expr) => {
        Member::accessor($name, |cx, _, _| read(cx, $choose), |_, _, _| Ok(Handle::UNDEFINED))
    };
}

pub(super) const CONSTRUCTOR_MEMBERS: &[Member] = &[
    Member::accessor("input", get_input, set_input),
    Member::accessor("$_", get_input, set_input),
    part!("lastMatch", Part::Group(0)),
    part!("$&", Part::Group(0)),
    part!("lastParen", Part::LastGroup),
    part!("$+", Part::LastGroup),
    part!("leftContext", Part::Before),
    part!("$`", Part::Before),
    part!("rightContext", Part::After),
    part!("$'", Part::After),
    part!("$1", Part::Group(1)),
    part!("$2", Part::Group(2)),
    part!("$3", Part::Group(3)),
    part!("$4", Part::Group(4)),
    part!("$5", Part::Group(5)),
    part!("$6", Part::Group(6)),
    part!("$7", Part::Group(7)),
    part!("$8", Part::Group(8)),
    part!("$9", Part::Group(9)),
    Member::method("escape", 1, super::escape),
    Member::species(),
];

enum Part {
    Group(usize),
    LastGroup,
    Before,
    After,
}

fn read<'s>(cx: &mut Scope<'s>, part: Part) -> JsResult<Handle<'s>> {
    let [pattern, text, _] = last_values(cx);
    if pattern.is_empty() {
        return Ok(cx.root(string::empty(cx)));
    }
    let (regex, text, mut captures) = (Pattern(pattern).regex(cx), string::flatten(cx, text), Captures::default());
    super::exec::run(cx, regex, text, state(cx).last_start.get(), true, &mut captures)?;
    let group = |index: usize| (index < regex.group_count()).then(|| captures.group(index)).flatten();
    let range: Option<Range<usize>> = match part {
        Part::Group(index) => group(index),
        Part::LastGroup => group((regex.group_count() - 1).max(1)),
        Part::Before => Some(0..captures.range().start),
        Part::After => Some(captures.range().end..string::length(text)),
    };
    Ok(string::substring(cx, text.handle(), range.unwrap_or(0..0)))
}

fn get_input<'s>(cx: &mut Scope<'s>, _: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    let [_, text, assigned] = last_values(cx);
    Ok([assigned, text].into_iter().find(|value| !value.is_empty()).unwrap_or(cx.root(string::empty(cx))))
}

fn set_input<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let input = to_string(cx, args.get(0))?;
    cx.isolate().last_match[2].set(input);
    Ok(Handle::UNDEFINED)
}
