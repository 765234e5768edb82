//! <https://tc39.es/ecma262/#sec-string-iterator-objects>

use super::{code_point, this_text};
use crate::builtins::iterator::ITERATOR_PROTOTYPE;
use crate::prelude::*;
use perry_abi::cell::{layout, shape, string_iterator};

const TEXT: usize = word_at(string_iterator::TEXT);
const POSITION: usize = word_at(string_iterator::POSITION);

pub(crate) static CLASS: Class = Class::new(Tag::StringIterator, 2, &PROTOTYPE)
    .with_fixed_shape(shape::word(42, 4), layout::NONE)
    .with_stepper(step);
static PROTOTYPE: Intrinsic =
    Intrinsic::object(&[Member::iterator_next(&CLASS), Member::to_string_tag("String Iterator")])
        .with_parent(&ITERATOR_PROTOTYPE)
        .on_change(iterator::on_prototype_change);

pub(super) fn create<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    let (text, iterator) = (this_text(cx, this, "[Symbol.iterator]")?, CLASS.create(cx));
    iterator.set_field(cx, TEXT, text);
    Ok(iterator)
}

#[inline(always)]
pub(crate) fn try_create<'h>(cx: &'h Scope, string: Value) -> Option<Value<'h>> {
    string::try_text(string)
        .and_then(|_| CLASS.try_create(cx))
        .inspect(|iterator| iterator.set_word(TEXT, string.bits()))
}

/// The next character, if it is Latin-1.
#[inline(always)]
pub(crate) fn try_step(cx: &Scope, iterator: Value) -> Option<Value<'static>> {
    let (text, position) = (string::flat_text(iterator.at(TEXT)), iterator.word(POSITION) as usize);
    let byte = u8::try_from((position < text.len()).then(|| text.unit(position))?).ok()?;
    iterator.set_word(POSITION, position as u64 + 1);
    Some(string::character(cx, byte))
}

/// Appends to a dense array the Latin-1 characters that come next.
pub(crate) fn drain_narrow_into(cx: &mut Scope, iterator: Handle, list: Handle) {
    let needed =
        array::length(list) as usize + string::length(iterator.field(cx, TEXT)) - iterator.word(POSITION) as usize;
    if needed <= array::MAX_DENSE_LENGTH {
        array::reserve(cx, list, needed);
        std::iter::from_fn(|| try_step(cx, iterator.get(cx)))
            .for_each(|character| array::push_within_capacity(cx, list, character));
    }
}

fn step<'s>(cx: &mut Scope<'s>, iterator: Handle) -> JsResult<Option<Handle<'s>>> {
    let (text, position) = (string::flat_text(iterator.field(cx, TEXT)), iterator.word(POSITION) as usize);
    if position == text.len() {
        return Ok(None);
    }
    let (point, length) = code_point(text, position);
    iterator.set_word(POSITION, (position + length) as u64);
    Ok(Some(match u8::try_from(point) {
        Ok(byte) => cx.root(string::character(cx, byte)),
        Err(_) => string::substring(cx, cx.load(iterator, TEXT), position..position + length),
    }))
}
