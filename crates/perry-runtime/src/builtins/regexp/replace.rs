//! Replacing matches, by a function or by a template with `$` in it.

use super::exec::{Search, regexp_exec, set_last_index};
use super::methods::matched_text;
use super::*;
use smallvec::SmallVec;
use std::ops::Range;

#[derive(Clone, Copy)]
pub(crate) enum Replacement<'s> {
    Function(Handle<'s>),
    Template(Flat<'s>),
}

/// A piece of a template. Ranges are of the template's own text.
enum Piece {
    Text(Range<usize>),
    Group(usize),
    Before,
    After,
    Named(Range<usize>),
}

/// <https://tc39.es/ecma262/#sec-getsubstitution>. `groups` counts the whole match too.
fn pieces(template: Text, groups: usize, has_names: bool) -> SmallVec<[Piece; 8]> {
    let byte = |at: usize| if at < template.len() { template.unit(at).min(0x80) as u8 } else { 0 };
    let (mut pieces, mut start, mut at) = (SmallVec::new(), 0, 0);
    while at + 1 < template.len() {
        let group = |digits: &[u8]| digits.iter().fold(0, |index, digit| index * 10 + usize::from(digit - b'0'));
        let special = match [byte(at), byte(at + 1), byte(at + 2)] {
            [b'$', b'$', _] => Some((Piece::Text(at..at + 1), 2)),
            [b'$', b'&', _] => Some((Piece::Group(0), 2)),
            [b'$', b'`', _] => Some((Piece::Before, 2)),
            [b'$', b'\'', _] => Some((Piece::After, 2)),
            [b'$', first @ b'0'..=b'9', second] => {
                let both =
                    second.is_ascii_digit().then(|| (group(&[first, second]), 3)).filter(|&(index, _)| index < groups);
                let (index, length) = both.unwrap_or((group(&[first]), 2));
                (1..groups).contains(&index).then_some((Piece::Group(index), length))
            }
            [b'$', b'<', _] if has_names => {
                (at..template.len()).find(|&end| byte(end) == b'>').map(|end| (Piece::Named(at + 2..end), end + 1 - at))
            }
            _ => None,
        };
        let Some((piece, length)) = special else {
            at += 1;
            continue;
        };
        pieces.extend((start < at).then_some(Piece::Text(start..at)));
        pieces.push(piece);
        at += length;
        start = at;
    }
    pieces.extend((start < template.len()).then_some(Piece::Text(start..template.len())));
    pieces
}

impl<'s> Replacement<'s> {
    pub fn new(cx: &mut Scope<'s>, value: Handle<'s>) -> JsResult<Self> {
        if value.is_callable() { Ok(Self::Function(value)) } else { to_flat_string(cx, value).map(Self::Template) }
    }

    /// The template, if it stands for itself.
    pub fn literal(self, cx: &Scope) -> Option<Flat<'s>> {
        let Self::Template(template) = self else { return None };
        template.text(cx).units().all(|unit| unit != u16::from(b'$')).then_some(template)
    }

    /// Appends what replaces a match at `position`. Each group is a string or `undefined`, and the first is the match.
    pub fn apply(
        self,
        cx: &mut Scope,
        out: &mut StringBuilder,
        text: Flat,
        position: usize,
        groups: &[Handle],
        named: Handle,
    ) -> JsResult<()> {
        let template = match self {
            Self::Template(template) => template,
            Self::Function(function) => {
                let rest = [cx.unsigned(position as u64), text.handle(), named];
                let result = call_with(
                    cx,
                    function,
                    Handle::UNDEFINED,
                    (groups, &rest[..3 - usize::from(named.is_undefined())]),
                )?;
                return to_string(cx, result).map(|result| out.push_string(result.get(cx)));
            }
        };
        let (length, named) = (string::length(text), named.to_option().map(|named| to_object(cx, named)).transpose()?);
        for piece in pieces(template.text(cx), groups.len(), named.is_some()) {
            match piece {
                Piece::Text(range) => out.push_text(template.text(cx).slice(range)),
                Piece::Group(index) => {
                    groups[index].to_option().into_iter().for_each(|group| out.push_string(group.get(cx)))
                }
                Piece::Before => out.push_text(text.text(cx).slice(0..position)),
                Piece::After => {
                    out.push_text(text.text(cx).slice(length.min(position + string::length(groups[0]))..length))
                }
                Piece::Named(range) => {
                    let name = string::substring(cx, template.handle(), range);
                    let key = Key::from_string(cx, name);
                    if let Some(group) = get(cx, named.unwrap_or(Handle::UNDEFINED), key)?.to_option() {
                        out.push_string(to_string(cx, group)?.get(cx));
                    }
                }
            }
        }
        Ok(())
    }
}

pub(super) fn replace<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_object(cx, this, "@@replace")?;
    let (text, replacement) = (to_flat_string(cx, args.get(0))?, Replacement::new(cx, args.get(1))?);
    match Search::plain(cx, this, text) {
        Some(search) => replace_plain(cx, this, search, replacement),
        None => replace_by_protocol(cx, this, text, replacement),
    }
}

/// Matching has no effect that a replacing function could see, so the two can take turns.
fn replace_plain<'s>(
    cx: &mut Scope<'s>,
    regexp: Handle,
    search: Search<'s>,
    replacement: Replacement,
) -> JsResult<Handle<'s>> {
    let (regex, text, global) = (search.pattern.regex(cx), search.text, search.pattern.flags().has(Flags::GLOBAL));
    let mut next = if global {
        regexp.set_field(cx, LAST_INDEX, Value::int(0));
        search.find(cx, 0)?
    } else {
        Search::step(cx, regexp, text)?.map(|search| search.captures().range())
    };
    if next.is_none() {
        return Ok(text.handle());
    }
    let template = match replacement {
        Replacement::Template(template) => {
            Some((template, pieces(template.text(cx), regex.group_count(), !regex.names().is_empty())))
        }
        Replacement::Function(_) => None,
    };
    let (mut out, mut copied) = (StringBuilder::recycled(cx), 0);
    while let Some(found) = next {
        let cx = &mut *cx.nested();
        out.push_text(text.text(cx).slice(copied.min(found.start)..found.start));
        if let Some((template, pieces)) = &template {
            expand(&mut out, search, regex, text.text(cx), template.text(cx), pieces);
        } else {
            let groups: SmallVec<[Handle; 8]> = (0..regex.group_count()).map(|index| search.group(cx, index)).collect();
            let named = search.named_groups(cx, &|cx, index| groups[index].get(cx));
            replacement.apply(cx, &mut out, text, found.start, &groups, named)?;
        }
        copied = found.end;
        next = if global { search.find(cx, search.after(cx, &found))? } else { None };
    }
    out.push_text(text.text(cx).slice(copied..string::length(text)));
    out.recycle(cx)
}

/// Fills in a template straight from the matcher's registers.
#[inline]
fn expand(out: &mut StringBuilder, search: Search, regex: &Regex, text: Text, template: Text, pieces: &[Piece]) {
    let captures = search.captures();
    for piece in pieces {
        let range = match piece {
            Piece::Text(range) => {
                out.push_text(template.slice(range.clone()));
                continue;
            }
            Piece::Group(index) => captures.group(*index),
            Piece::Before => Some(0..captures.range().start),
            Piece::After => Some(captures.range().end..text.len()),
            Piece::Named(range) => {
                let name = regex
                    .names()
                    .iter()
                    .find(|group| template.slice(range.clone()).units().eq(group.name.encode_utf16()));
                name.and_then(|name| name.groups.iter().find_map(|&index| captures.group(index as usize)))
            }
        };
        out.push_text(text.slice(range.unwrap_or(0..0)));
    }
}

fn replace_by_protocol<'s>(
    cx: &mut Scope<'s>,
    regexp: Handle,
    text: Flat<'s>,
    replacement: Replacement,
) -> JsResult<Handle<'s>> {
    let (flags, results) = (read_flags(cx, regexp)?.0, array::with_capacity(cx, 0));
    if flags.has(Flags::GLOBAL) {
        set_last_index(cx, regexp, 0)?;
    }
    loop {
        let cx = &mut *cx.nested();
        let Some(result) = Some(regexp_exec(cx, regexp, text)?).filter(|result| !result.is_null()) else { break };
        array::push(cx, results, result);
        if !flags.has(Flags::GLOBAL) {
            break;
        }
        matched_text(cx, regexp, result, text, flags)?;
    }
    let (mut out, mut copied, length) = (StringBuilder::default(), 0, string::length(text));
    for index in 0..array::length(results) {
        let cx = &mut *cx.nested();
        let result = get_index(cx, results, index)?;
        let count = length_of_array_like(cx, result)?;
        if count > function::MAX_ARGUMENTS as u64 / 2 {
            return Err(error::stack_overflow(cx));
        }
        let matched = get_index(cx, result, 0)?;
        let mut groups = vec![to_string(cx, matched)?];
        let position = get(cx, result, name!(cx, "index"))?;
        let position = (to_integer_or_infinity(cx, position)? as usize).min(length);
        for index in 1..count {
            let group = get_index(cx, result, index)?;
            groups.push(if group.is_undefined() { group } else { to_string(cx, group)? });
        }
        let (named, mut part) = (get(cx, result, name!(cx, "groups"))?, StringBuilder::default());
        replacement.apply(cx, &mut part, text, position, &groups, named)?;
        if position >= copied {
            out.push_text(text.text(cx).slice(copied..position));
            out.push_text(part.text());
            copied = position + string::length(groups[0]);
        }
    }
    out.push_text(text.text(cx).slice(copied.min(length)..length));
    out.finish(cx)
}
