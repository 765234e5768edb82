//! <https://tc39.es/ecma262/#sec-array-iterator-objects>

use super::binary::view;
use super::iterator::ITERATOR_PROTOTYPE;
use crate::prelude::*;
use perry_abi::Fuse;

/// `undefined` once the iterator has finished.
pub const ITERATED: usize = FIRST_FIELD;
const INDEX: usize = FIRST_FIELD + 1;
const KIND: usize = FIRST_FIELD + 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IterationKind {
    Keys,
    Values,
    Entries,
}

impl IterationKind {
    pub fn from_word(word: u64) -> Self {
        [Self::Keys, Self::Values, Self::Entries][word as usize]
    }
}

/// `Array.prototype.values`, which is also the `@@iterator` of arrays and of `arguments`.
pub static VALUES: Intrinsic = Intrinsic::function(
    &Native::new("values", 0, |cx, this, _| to_object(cx, this).map(|object| new(cx, object, IterationKind::Values))),
    &[],
);

pub static ARRAY_ITERATOR: Class = Class::new(Tag::ArrayIterator, 3, &ARRAY_ITERATOR_PROTOTYPE).with_stepper(step);

static ARRAY_ITERATOR_PROTOTYPE: Intrinsic =
    Intrinsic::object(&[Member::iterator_next(&ARRAY_ITERATOR), Member::to_string_tag("Array Iterator")])
        .with_parent(&ITERATOR_PROTOTYPE)
        .on_change(on_prototype_change);

/// For each object on an array iterator's chain.
pub(super) fn on_prototype_change(cx: &Scope, key: Option<Key>) {
    if key.is_none_or(|key| key == name!(cx, "next") || key == name!(cx, "return")) {
        cx.isolate().blow(Fuse::ArrayIteration);
    }
}

/// An iterator over an array, a typed array or any other array-like object.
pub fn new<'s>(cx: &mut Scope<'s>, object: Handle, kind: IterationKind) -> Handle<'s> {
    let iterator = ARRAY_ITERATOR.create(cx);
    iterator.set_field(cx, ITERATED, object);
    iterator.set_word(KIND, kind as u64);
    iterator
}

/// The iterator that a loop has done without until now.
pub(crate) fn values_from<'s>(cx: &mut Scope<'s>, array: Handle, index: u64) -> Handle<'s> {
    let iterator = new(cx, array, IterationKind::Values);
    iterator.set_word(INDEX, index);
    iterator
}

/// The next value, if it comes from an element of a dense array and takes no collection.
#[inline(always)]
pub(crate) fn try_step<'h>(cx: &'h Scope, iterator: Value<'h>) -> Option<Value<'h>> {
    let (list, index) = (Some(iterator.at(ITERATED)).filter(|&list| array::is_dense(list))?, iterator.word(INDEX));
    let element = array::element(list, index as usize)?;
    let value = match IterationKind::from_word(iterator.word(KIND)) {
        IterationKind::Keys => Value::unsigned(index),
        IterationKind::Values => element,
        IterationKind::Entries => array::try_from_values(cx, &[Value::unsigned(index), element])?,
    };
    iterator.set_word(INDEX, index + 1);
    Some(value)
}

fn step<'s>(cx: &mut Scope<'s>, iterator: Handle) -> JsResult<Option<Handle<'s>>> {
    if let Some(value) = try_step(cx, iterator.get(cx)) {
        return Ok(Some(cx.root(value)));
    }
    let Some(object) = cx.load(iterator, ITERATED).to_option() else { return Ok(None) };
    let index = iterator.word(INDEX);
    let length = if object.has_tag(Tag::TypedArray) {
        view::require_in_bounds(cx, object, "Array Iterator.prototype.next")? as u64
    } else {
        length_of_array_like(cx, object)?
    };
    if index >= length {
        iterator.set_field(cx, ITERATED, Value::UNDEFINED);
        return Ok(None);
    }
    iterator.set_word(INDEX, index + 1);
    Ok(Some(match IterationKind::from_word(iterator.word(KIND)) {
        IterationKind::Keys => cx.unsigned(index),
        IterationKind::Values => get_index(cx, object, index)?,
        IterationKind::Entries => {
            let value = get_index(cx, object, index)?;
            array::from_handles(cx, &[cx.unsigned(index), value])
        }
    }))
}
