//! The common cases of the hottest calls, on bare values. `None` sends the call on to its general function.

use crate::builtins::collection;
use crate::builtins::function::is_bound;
use crate::memory::value::move_words;
use crate::object::cache::{self, Store};
use crate::object::{elements, storage};
use crate::ops::{interned_key, number_as_index, try_get_element, try_set_element};
use crate::prelude::*;
use crate::shape;
use perry_abi::Fuse;
use perry_abi::cell::{Header, object as object_abi, shape as shape_abi};

/// Defines `attempt!`, which returns the result of a call's fast path if it has one that succeeds. The first token is a
/// dollar sign, which a macro cannot otherwise write.
macro_rules! fast_paths {
    ($d:tt $($name:ident)*) => {
        macro_rules! attempt {
            $(($name, $d cx:ident = $d scope:expr, $d body:block) => {
                let $d cx = $d scope;
                if let Some(result) = $d body {
                    return result.into_raw();
                }
            };)*
            ($d($d other:tt)*) => {};
        }
        pub(super) use attempt;
    };
}

fast_paths! {
    $ add concatenate concatenate_pair get_named set_named set_named_sloppy define_named reserve_named get_keyed set_keyed
    set_keyed_sloppy define_keyed has_keyed enumerate_keys still_has_key instance_of new_array clone_object map_get map_set set_add
    collection_has collection_delete
}

pub(super) use {set_keyed as set_keyed_sloppy, set_named as set_named_sloppy};

#[inline(always)]
pub(super) fn add<'h>(cx: &'h Scope, left: Value<'h>, right: Value<'h>) -> Option<Value<'h>> {
    match (left.number_value(), right.number_value()) {
        (Some(left), Some(right)) => Some(Value::number(left + right)),
        _ => string::try_concat_pair(cx, left, right),
    }
}

#[inline(always)]
pub(super) fn concatenate_pair<'h>(cx: &'h Scope, left: Value<'h>, right: Value<'h>) -> Option<Value<'h>> {
    string::try_concat_pair(cx, left, right)
}

#[inline(always)]
pub(super) fn concatenate<'h>(cx: &'h Scope, parts: Args) -> Option<Value<'h>> {
    string::try_concat_short(cx, parts.values(cx))
}

#[inline(always)]
pub(super) fn get_named<'h>(cx: &'h Scope, object: Value<'h>, key: Value, site: &Site) -> Option<Value<'h>> {
    object.is_cell().then(|| cache::try_load(cx, object, Key::unrooted(key.bits()), Some(site)))?
}

#[inline(always)]
pub(super) fn set_named(cx: &Scope, object: Value, key: Value, value: Value, site: &Site) -> Option<()> {
    (object.is_cell() && cache::try_store(cx, object, Key::unrooted(key.bits()), value, Store::Assign, Some(site)))
        .then_some(())
}

#[inline(always)]
pub(super) fn define_named(cx: &Scope, object: Value, key: Value, value: Value, site: &Site) -> Option<()> {
    (object.is_cell() && cache::try_store(cx, object, Key::unrooted(key.bits()), value, Store::Define, Some(site)))
        .then_some(())
}

#[inline(always)]
pub(super) fn reserve_named(cx: &Scope, object: Value, key: Value, site: &Site) -> Option<()> {
    define_named(cx, object, key, Value::int(0), site)
}

#[inline(always)]
pub(super) fn get_keyed<'h>(cx: &'h Scope, object: Value<'h>, key: Value) -> Option<Value<'h>> {
    if key.is_number() {
        return try_get_element(cx, object, number_as_index(key)?);
    }
    let key = interned_key(cx, key).filter(|_| object.is_cell())?;
    if cache::is_unwatched_dictionary(cx, object.header().shape) {
        return cache::try_load_from_dictionary(cx, object, key);
    }
    cache::try_load(cx, object, key, None)
}

#[inline(always)]
fn store_keyed(cx: &Scope, object: Value, key: Value, value: Value, kind: Store) -> Option<()> {
    let key = interned_key(cx, key).filter(|_| object.is_cell())?;
    if cache::is_unwatched_dictionary(cx, object.header().shape) {
        return cache::try_store_in_dictionary(cx, object, key, value, kind).then_some(());
    }
    cache::try_store(cx, object, key, value, kind, None).then_some(())
}

#[inline(always)]
pub(super) fn set_keyed(cx: &Scope, object: Value, key: Value, value: Value) -> Option<()> {
    if key.is_number() {
        return try_set_element(cx, object, number_as_index(key)?, value).then_some(());
    }
    store_keyed(cx, object, key, value, Store::Assign)
}

#[inline(always)]
pub(super) fn define_keyed(cx: &Scope, object: Value, key: Value, value: Value) -> Option<()> {
    store_keyed(cx, object, key, value, Store::Define)
}

#[inline(always)]
pub(super) fn has_keyed(cx: &Scope, object: Value, key: Value) -> Option<bool> {
    if key.is_number() {
        // An element that is `undefined` cannot be told from a hole here.
        let element = try_get_element(cx, object, number_as_index(key).filter(|_| object.is_object())?)?;
        return element.to_option().map(|_| true);
    }
    cache::try_has(cx, object, interned_key(cx, key).filter(|_| object.is_object())?)
}

#[inline(always)]
pub(super) fn enumerate_keys<'h>(cx: &'h Scope, object: Value) -> Option<Value<'h>> {
    let shape = object.has_tag(Tag::Object).then(|| shape::of(cx, object))?;
    let inherits_nothing =
        shape.prototype_id.get() <= shape::prototype_id::DEFAULT && cx.isolate().is_intact(Fuse::ObjectPrototype);
    shape.key_array(cx).filter(|_| inherits_nothing && elements::are_absent(object))
}

#[inline(always)]
pub(super) fn still_has_key(cx: &Scope, object: Value, key: Value) -> Option<bool> {
    let key = interned_key(cx, key).filter(|_| object.is_object())?;
    let is_own = || storage::find(shape::of(cx, object), object, key).is_some();
    cache::try_has(cx, object, key).or_else(|| is_own().then_some(true))
}

/// The site holds the class's shape once `Symbol.hasInstance` is known to be the original.
#[inline(always)]
pub(super) fn instance_of(cx: &Scope, operand: Value, class: Value, site: &Site) -> Option<bool> {
    if !class.has_tag(Tag::Function) || class.header().shape != site.other_shape.get() || is_bound(class) {
        return None;
    }
    let prototype = cache::try_load(cx, class, Key::unrooted(site.private.get()), None)
        .filter(|prototype| prototype.is_object())?;
    let mut ancestor = operand;
    while ancestor.is_object() && !crate::builtins::proxy::is_proxy(ancestor) {
        ancestor = cx.isolate().shapes.existing(shape_abi::index(ancestor.header().shape))?.known_prototype(cx);
        if ancestor == prototype {
            return Some(true);
        }
    }
    (!ancestor.is_object() && !ancestor.is_empty()).then_some(false)
}

#[inline(always)]
pub(super) fn new_array<'h>(cx: &'h Scope, elements: Args) -> Option<Value<'h>> {
    array::try_from_values(cx, elements.values(cx))
}

#[inline(always)]
pub(super) fn clone_object<'h>(cx: &'h Scope, source: Value, _: &Site) -> Option<Value<'h>> {
    let header = source.is_cell().then(|| source.header())?;
    if !cx.isolate().shapes.word_has(header.shape, shape::flags::COPIED_WHOLE)
        || source.at(storage::EXTENSION).is_cell()
    {
        return None;
    }
    let (first, words) = (object_abi::FIXED_WORDS as usize, shape_abi::words(header.shape) as usize);
    // SAFETY: the copy is as long as the source, and every word of it is written.
    unsafe {
        let copy = cx.try_allocate_unfilled(Header { gc: 0, ..header }, words)?;
        copy.set_word(storage::EXTENSION, 0);
        move_words(source.word_address(first), copy.word_address(first), words - first);
        Some(copy)
    }
}

#[inline(always)]
pub(super) fn map_get<'h>(_: &'h Scope, map: Value<'h>, key: Value<'h>) -> Option<Value<'h>> {
    collection::try_get(map, key)
}

#[inline(always)]
pub(super) fn map_set(cx: &Scope, map: Value, key: Value, value: Value) -> Option<()> {
    collection::try_insert(cx, map, [key, value])
}

#[inline(always)]
pub(super) fn set_add(cx: &Scope, set: Value, key: Value) -> Option<()> {
    collection::try_insert(cx, set, [key])
}

#[inline(always)]
pub(super) fn collection_has(_: &Scope, collection: Value, key: Value) -> Option<bool> {
    collection::try_has(collection, key)
}

#[inline(always)]
pub(super) fn collection_delete(_: &Scope, collection: Value, key: Value) -> Option<bool> {
    collection::try_delete(collection, key)
}
