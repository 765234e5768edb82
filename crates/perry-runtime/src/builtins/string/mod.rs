//! <https://tc39.es/ecma262/#sec-string-objects>: the constructor, and the methods that take strings apart.

pub(crate) mod iterator;
mod pattern;
pub mod search;
mod transform;

use super::primitive;
use crate::prelude::*;
use crate::string::is_white_space;
use smallvec::SmallVec;
use transform::html;

pub static STRING: Intrinsic = Intrinsic::constructor(
    &Native::constructor("String", 1, construct),
    &STRING_PROTOTYPE,
    &[
        Member::method("fromCharCode", 1, from_char_code),
        Member::method("fromCodePoint", 1, from_code_point),
        Member::method("raw", 1, raw),
    ],
);

static TRIM_START: Intrinsic =
    Intrinsic::function(&Native::new("trimStart", 0, |cx, this, _| trim(cx, this, "trimStart", true, false)), &[]);
static TRIM_END: Intrinsic =
    Intrinsic::function(&Native::new("trimEnd", 0, |cx, this, _| trim(cx, this, "trimEnd", false, true)), &[]);

pub static STRING_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &STRING,
    &[
        Member::method("anchor", 1, |cx, this, args| html(cx, this, args, "a", "name")),
        Member::method("at", 1, at),
        Member::method("big", 0, |cx, this, args| html(cx, this, args, "big", "")),
        Member::method("blink", 0, |cx, this, args| html(cx, this, args, "blink", "")),
        Member::method("bold", 0, |cx, this, args| html(cx, this, args, "b", "")),
        Member::method("charAt", 1, char_at),
        Member::method("charCodeAt", 1, char_code_at),
        Member::method("codePointAt", 1, code_point_at),
        Member::method("concat", 1, concat),
        Member::method("endsWith", 1, search::ends_with),
        Member::method("fontcolor", 1, |cx, this, args| html(cx, this, args, "font", "color")),
        Member::method("fontsize", 1, |cx, this, args| html(cx, this, args, "font", "size")),
        Member::method("fixed", 0, |cx, this, args| html(cx, this, args, "tt", "")),
        Member::method("includes", 1, search::includes),
        Member::method("indexOf", 1, search::index_of),
        Member::method("isWellFormed", 0, transform::is_well_formed),
        Member::method("italics", 0, |cx, this, args| html(cx, this, args, "i", "")),
        Member::method("lastIndexOf", 1, search::last_index_of),
        Member::method("link", 1, |cx, this, args| html(cx, this, args, "a", "href")),
        Member::optional("localeCompare", Part::Unicode),
        Member::optional("match", Part::RegExp),
        Member::optional("matchAll", Part::RegExp),
        Member::optional("normalize", Part::Unicode),
        Member::method("padEnd", 1, |cx, this, args| transform::pad(cx, this, args, false)),
        Member::method("padStart", 1, |cx, this, args| transform::pad(cx, this, args, true)),
        Member::method("repeat", 1, transform::repeat),
        Member::method("replace", 2, |cx, this, args| pattern::replace(cx, this, args, false)),
        Member::method("replaceAll", 2, |cx, this, args| pattern::replace(cx, this, args, true)),
        Member::optional("search", Part::RegExp),
        Member::method("slice", 2, slice),
        Member::method("small", 0, |cx, this, args| html(cx, this, args, "small", "")),
        Member::method("split", 2, pattern::split),
        Member::method("strike", 0, |cx, this, args| html(cx, this, args, "strike", "")),
        Member::method("sub", 0, |cx, this, args| html(cx, this, args, "sub", "")),
        Member::method("substr", 2, substr),
        Member::method("substring", 2, substring),
        Member::method("sup", 0, |cx, this, args| html(cx, this, args, "sup", "")),
        Member::method("startsWith", 1, search::starts_with),
        Member::method("toString", 0, |cx, this, _| value_of(cx, this, "toString")),
        Member::method("toWellFormed", 0, transform::to_well_formed),
        Member::method("trim", 0, |cx, this, _| trim(cx, this, "trim", true, true)),
        Member::intrinsic("trimStart", &TRIM_START),
        Member::intrinsic("trimLeft", &TRIM_START),
        Member::intrinsic("trimEnd", &TRIM_END),
        Member::intrinsic("trimRight", &TRIM_END),
        Member::method("toLocaleLowerCase", 0, |cx, this, args| {
            transform::change_case_in_locale(cx, this, args, false)
        }),
        Member::method("toLocaleUpperCase", 0, |cx, this, args| transform::change_case_in_locale(cx, this, args, true)),
        Member::method("toLowerCase", 0, |cx, this, _| transform::change_case(cx, this, false)),
        Member::method("toUpperCase", 0, |cx, this, _| transform::change_case(cx, this, true)),
        Member::method("valueOf", 0, |cx, this, _| value_of(cx, this, "valueOf")),
        Member::method("@@iterator", 0, iterator::create),
    ],
)
.on_change(crate::iterator::on_prototype_change)
.with_class(&primitive::STRING_OBJECT, |cx, prototype| prototype.set_field(cx, primitive::WRAPPED, string::empty(cx)));

/// The string that a method works on. It may be a rope.
#[inline(always)]
fn this_string<'s>(cx: &mut Scope<'s>, this: Handle<'s>, method: &str) -> JsResult<Handle<'s>> {
    if this.is_string() { Ok(this) } else { convert_this(cx, this, method) }
}

#[cold]
fn convert_this<'s>(cx: &mut Scope<'s>, this: Handle, method: &str) -> JsResult<Handle<'s>> {
    require_object_coercible(cx, this, &format!("String.prototype.{method}"))?;
    to_string(cx, this)
}

#[inline(always)]
fn this_text<'s>(cx: &mut Scope<'s>, this: Handle<'s>, method: &str) -> JsResult<Flat<'s>> {
    this_string(cx, this, method).map(|string| string::flatten(cx, string))
}

/// An integer argument, saturated.
#[inline(always)]
fn to_integer(cx: &mut Scope, value: Handle, default: i64) -> JsResult<i64> {
    match value.int_value() {
        Some(int) => Ok(int.into()),
        None if value.is_undefined() => Ok(default),
        None => to_number(cx, value).map(|number| number as i64),
    }
}

/// An argument that is clamped to the string.
#[inline(always)]
fn to_position(cx: &mut Scope, value: Handle, length: usize, default: usize) -> JsResult<usize> {
    to_integer(cx, value, default as i64).map(|position| (position.max(0) as usize).min(length))
}

/// The code point that starts at an index, and its length.
#[inline]
pub fn code_point(text: Text, index: usize) -> (u32, usize) {
    let pair = match text {
        Text::Utf16(units) if index + 1 < units.len() => perry_regex::join(units[index], units[index + 1]),
        _ => None,
    };
    pair.map_or((text.unit(index).into(), 1), |point| (point, 2))
}

fn construct<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (value, is_call) = (args.get(0), args.new_target().is_undefined());
    if is_call && value.is_symbol() {
        return symbol::descriptive_string(cx, value);
    }
    let text = if args.is_empty() { cx.root(string::empty(cx)) } else { to_string(cx, value)? };
    if is_call {
        return Ok(text);
    }
    let wrapper = primitive::STRING_OBJECT.construct(cx, args)?;
    wrapper.set_field(cx, primitive::WRAPPED, text);
    Ok(wrapper)
}

fn from_char_code<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let mut units = SmallVec::<[u16; 32]>::new();
    for argument in args.iter() {
        units.push(to_int32(cx, argument)? as u16);
    }
    Ok(string::from_text(cx, Text::Utf16(&units)))
}

fn from_code_point<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let mut units = SmallVec::<[u16; 32]>::new();
    for argument in args.iter() {
        let number = to_number(cx, argument)?;
        if f64::from(number as u32) != number || number as u32 > u32::from(char::MAX) {
            return Err(range_error!(cx, "Invalid code point {}", describe(cx, argument)));
        }
        match char::from_u32(number as u32) {
            Some(character) => character.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| units.push(unit)),
            None => units.push(number as u16),
        }
    }
    Ok(string::from_text(cx, Text::Utf16(&units)))
}

fn raw<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let template = to_object(cx, args.get(0))?;
    let literals = get(cx, template, name!(cx, "raw"))?;
    let literals = to_object(cx, literals)?;
    let (count, mut builder) = (length_of_array_like(cx, literals)?, StringBuilder::default());
    for index in 0..count {
        let cx = &mut *cx.nested();
        let substitution = Some(index as usize + 1).filter(|&next| (next as u64) < count && next < args.len());
        for part in [get_index(cx, literals, index)?].into_iter().chain(substitution.map(|next| args.get(next))) {
            builder.push_string(to_string(cx, part)?.get(cx));
        }
    }
    builder.finish(cx)
}

fn value_of<'s>(cx: &mut Scope<'s>, this: Handle, method: &str) -> JsResult<Handle<'s>> {
    let string = Some(primitive::unwrap(cx, this)).filter(|value| value.is_string());
    string.ok_or_else(|| type_error!(cx, "String.prototype.{method} requires that 'this' be a String"))
}

/// The text, and the first argument if that is an index into it.
#[inline(always)]
fn text_and_index<'s>(
    cx: &mut Scope<'s>,
    this: Handle<'s>,
    args: Args,
    method: &str,
) -> JsResult<Option<(Flat<'s>, usize)>> {
    let (text, index) = (this_text(cx, this, method)?, to_integer(cx, args.get(0), 0)? as usize);
    Ok((index < string::length(text)).then_some((text, index)))
}

fn at<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (text, relative) = (this_text(cx, this, "at")?, to_integer(cx, args.get(0), 0)?);
    let index = if relative < 0 { relative + string::length(text) as i64 } else { relative } as usize;
    Ok(if index < string::length(text) {
        string::from_code_unit(cx, text.text(cx).unit(index))
    } else {
        Handle::UNDEFINED
    })
}

fn char_at<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    Ok(match text_and_index(cx, this, args, "charAt")? {
        Some((text, index)) => string::from_code_unit(cx, text.text(cx).unit(index)),
        None => cx.root(string::empty(cx)),
    })
}

fn char_code_at<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let found = text_and_index(cx, this, args, "charCodeAt")?;
    Ok(found.map_or_else(|| cx.number(f64::NAN), |(text, index)| cx.int(text.text(cx).unit(index).into())))
}

fn code_point_at<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let found = text_and_index(cx, this, args, "codePointAt")?;
    Ok(found.map_or(Handle::UNDEFINED, |(text, index)| cx.int(code_point(text.text(cx), index).0 as i32)))
}

fn concat<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let joined = this_string(cx, this, "concat")?;
    let joined = cx.variable(joined);
    for argument in args.iter() {
        let cx = &mut *cx.nested();
        let part = to_string(cx, argument)?;
        joined.set(string::concat(cx, joined.handle(), part)?);
    }
    Ok(joined.handle())
}

fn slice<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let text = this_string(cx, this, "slice")?;
    let length = string::length(text) as u64;
    let (start, end) =
        (to_relative_index(cx, args.get(0), length, 0)?, to_relative_index(cx, args.get(1), length, length)?);
    Ok(string::substring(cx, text, start as usize..end.max(start) as usize))
}

fn substring<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let text = this_string(cx, this, "substring")?;
    let length = string::length(text);
    let (start, end) = (to_position(cx, args.get(0), length, 0)?, to_position(cx, args.get(1), length, length)?);
    Ok(string::substring(cx, text, start.min(end)..start.max(end)))
}

fn substr<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let text = this_string(cx, this, "substr")?;
    let start = to_relative_index(cx, args.get(0), string::length(text) as u64, 0)? as usize;
    let rest = string::length(text) - start;
    let count = to_position(cx, args.get(1), rest, rest)?;
    Ok(string::substring(cx, text, start..start + count))
}

#[inline]
fn trim<'s>(cx: &mut Scope<'s>, this: Handle<'s>, method: &str, at_start: bool, at_end: bool) -> JsResult<Handle<'s>> {
    fn kept<U: Copy + Into<u16>>(units: &[U], at_start: bool, at_end: bool) -> std::ops::Range<usize> {
        let is_space = |unit: &&U| !(0x21..0xA0).contains(&(**unit).into()) && is_white_space((**unit).into());
        let start = if at_start { units.iter().take_while(is_space).count() } else { 0 };
        start..units.len() - if at_end { units[start..].iter().rev().take_while(is_space).count() } else { 0 }
    }
    let text = this_text(cx, this, method)?;
    let range = match text.text(cx) {
        Text::Latin1(units) => kept(units, at_start, at_end),
        Text::Utf16(units) => kept(units, at_start, at_end),
    };
    Ok(string::substring(cx, text.handle(), range))
}

crate::define_part!(
    RegExp,
    &[
        Member::intrinsic("RegExp", &super::regexp::REGEXP),
        Member::method("match", 1, |cx, this, args| pattern::delegate(cx, this, args, "match", symbol::MATCH)),
        Member::method("matchAll", 1, |cx, this, args| {
            pattern::delegate(cx, this, args, "matchAll", symbol::MATCH_ALL)
        }),
        Member::method("search", 1, |cx, this, args| pattern::delegate(cx, this, args, "search", symbol::SEARCH)),
    ]
);

crate::define_part!(
    Unicode,
    &[
        Member::method("localeCompare", 1, transform::locale_compare),
        Member::method("normalize", 0, transform::normalize),
    ]
);
