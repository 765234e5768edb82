//! <https://tc39.es/ecma262/#sec-weakmap-objects> and <https://tc39.es/ecma262/#sec-weakset-objects>
//!
//! Each is an open-addressed vector of weak pairs, hashed by identity. `null` marks a key that was deleted or has died.

use super::{checked, construct_collection};
use crate::memory::table::stored_hash;
use crate::prelude::*;
use perry_abi::cell::Header;

const PAIRS: usize = FIRST_FIELD;
/// The pairs that have ever had a key.
const USED: usize = FIRST_FIELD + 1;

/// <https://tc39.es/ecma262/#sec-canbeheldweakly>
pub(super) fn can_be_held_weakly(value: Handle) -> bool {
    value.is_object() || value.is_symbol() && !symbol::is_registered(value)
}

pub(super) fn new_pairs<'s>(cx: &mut Scope<'s>, count: usize) -> Handle<'s> {
    cx.allocate(Header::new(Tag::Vector, perry_gc::WEAK_PAIRS, count as u32 * 2), 1 + count * 2)
}

/// The word of the first key, from where `key` belongs, that passes the test.
#[inline]
fn probe(pairs: Value, key: Value, test: impl Fn(Value) -> bool) -> usize {
    let mask = pairs.slots().len() / 2 - 1;
    let words = (stored_hash(key) as usize..).map(|position| 1 + (position & mask) * 2);
    words.into_iter().find(|&word| test(pairs.at(word))).expect("the vector is never full")
}

/// The vector, and the word of the key in it.
#[inline]
fn find<'h>(cx: &'h Scope, collection: Handle, key: Handle) -> Option<(Value<'h>, usize)> {
    let pairs = Some(collection.field(cx, PAIRS)).filter(|pairs| !pairs.is_empty() && can_be_held_weakly(key))?;
    let word = probe(pairs, key.get(cx), |other| other.is(key) || other.is_empty());
    (!pairs.at(word).is_empty()).then_some((pairs, word))
}

fn place(cx: &Scope, collection: Handle, pairs: Value, key: Value, value: Value) {
    let word = probe(pairs, key, |other| !other.is_cell());
    collection.set_word(USED, collection.word(USED) + pairs.at(word).is_empty() as u64);
    pairs.set_fields(cx, word, &[key, value]);
}

fn old_pairs<'h>(cx: &'h Scope, collection: Handle) -> impl Iterator<Item = &'h [Value<'h>]> + use<'h> {
    let pairs = Some(collection.field(cx, PAIRS)).filter(|pairs| !pairs.is_empty());
    pairs.map_or(&[][..], Value::slots).chunks(2).filter(|pair| pair[0].is_cell())
}

/// A new array of the keys and values of a WeakMap in turn, or of the keys of a WeakSet.
pub fn weak_entries<'s>(cx: &mut Scope<'s>, collection: Handle) -> Handle<'s> {
    let width = if collection.has_tag(Tag::WeakMap) { 2 } else { 1 };
    let list = array::with_capacity(cx, old_pairs(cx, collection).count() * width);
    let parts = || old_pairs(cx, collection).flat_map(|pair| &pair[..width]);
    array::set_dense_length(cx, list, parts().count());
    parts().enumerate().for_each(|(index, &part)| array::set_element(cx, list.get(cx), index, part));
    list
}

fn insert(cx: &mut Scope, collection: Handle, key: Handle, value: Handle) -> JsResult<()> {
    require_key(cx, collection, key)?;
    if let Some((pairs, word)) = find(cx, collection, key) {
        pairs.set_field(cx, word + 1, value);
        return Ok(());
    }
    let pairs = collection.field(cx, PAIRS);
    if pairs.is_empty() || (collection.word(USED) as usize + 1) * 3 > pairs.slots().len() {
        let grown = new_pairs(cx, (old_pairs(cx, collection).count() * 2 + 4).next_power_of_two());
        collection.set_word(USED, 0);
        old_pairs(cx, collection).for_each(|pair| place(cx, collection, grown.get(cx), pair[0], pair[1]));
        collection.set_field(cx, PAIRS, grown);
    }
    if key.is_object() {
        object::identity_hash(cx, key.get(cx));
    }
    place(cx, collection, collection.field(cx, PAIRS), key.get(cx), value.get(cx));
    Ok(())
}

fn require_key(cx: &mut Scope, collection: Handle, key: Handle) -> JsResult<()> {
    if can_be_held_weakly(key) {
        return Ok(());
    }
    let place = if collection.has_tag(Tag::WeakMap) { "as weak map key" } else { "in weak set" };
    Err(type_error!(cx, "Invalid value used {place}"))
}

fn lookup<'s>(cx: &Scope<'s>, map: Handle, key: Handle) -> Option<Handle<'s>> {
    find(cx, map, key).map(|(pairs, word)| cx.load(pairs, word + 1))
}

fn has<'s>(cx: &Scope<'s>, collection: Handle, key: Handle) -> JsResult<Handle<'s>> {
    Ok(Handle::boolean(find(cx, collection, key).is_some()))
}

fn delete<'s>(cx: &Scope<'s>, collection: Handle, key: Handle) -> JsResult<Handle<'s>> {
    let found =
        find(cx, collection, key).inspect(|(pairs, word)| pairs.set_fields(cx, *word, &[Value::NULL, Value::EMPTY]));
    Ok(Handle::boolean(found.is_some()))
}

fn get_or_insert<'s>(
    cx: &mut Scope<'s>,
    map: Handle,
    key: Handle,
    make: impl FnOnce(&mut Scope<'s>) -> JsResult<Handle<'s>>,
) -> JsResult<Handle<'s>> {
    if let Some(value) = lookup(cx, map, key) {
        return Ok(value);
    }
    require_key(cx, map, key)?;
    let value = make(cx)?;
    insert(cx, map, key, value).map(|()| value)
}

macro_rules! method {
    ($class:ident $owner:literal, $name:literal, $length:literal, $($function:tt)*) => {
        Member::method($name, $length, checked!($class, concat!($owner, ".prototype.", $name), $($function)*))
    };
}

static MAP_CLASS: Class = Class::new(Tag::WeakMap, 2, &WEAK_MAP_PROTOTYPE);

pub static WEAK_MAP: Intrinsic = Intrinsic::constructor(
    &Native::constructor("WeakMap", 0, |cx, _, args| {
        construct_collection(cx, args, (&MAP_CLASS, "WeakMap"), &SET, insert)
    }),
    &WEAK_MAP_PROTOTYPE,
    &[],
);

static SET: Native = Native::new(
    "set",
    2,
    checked!(MAP_CLASS, "WeakMap.prototype.set", |cx, map, args| insert(cx, map, args.get(0), args.get(1))
        .map(|()| map)),
);

static WEAK_MAP_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &WEAK_MAP,
    &[
        method!(MAP_CLASS "WeakMap", "delete", 1, |cx, map, args| delete(cx, map, args.get(0))),
        method!(MAP_CLASS "WeakMap", "get", 1, |cx, map, args| Ok(lookup(cx, map, args.get(0)).unwrap_or(Handle::UNDEFINED))),
        Member::native(&SET, "set"),
        method!(MAP_CLASS "WeakMap", "has", 1, |cx, map, args| has(cx, map, args.get(0))),
        method!(MAP_CLASS "WeakMap", "getOrInsert", 2, |cx, map, args| get_or_insert(cx, map, args.get(0), |_| Ok(args.get(1)))),
        method!(MAP_CLASS "WeakMap", "getOrInsertComputed", 2, |cx, map, args| {
            require_callable(cx, args.get(1))?;
            get_or_insert(cx, map, args.get(0), |cx| call(cx, args.get(1), Handle::UNDEFINED, &[args.get(0)]))
        }),
        Member::to_string_tag("WeakMap"),
    ],
);

static SET_CLASS: Class = Class::new(Tag::WeakSet, 2, &WEAK_SET_PROTOTYPE);

pub static WEAK_SET: Intrinsic = Intrinsic::constructor(
    &Native::constructor("WeakSet", 0, |cx, _, args| {
        construct_collection(cx, args, (&SET_CLASS, "WeakSet"), &ADD, |cx, set, key, _| {
            insert(cx, set, key, Handle::TRUE)
        })
    }),
    &WEAK_SET_PROTOTYPE,
    &[],
);

static ADD: Native = Native::new(
    "add",
    1,
    checked!(SET_CLASS, "WeakSet.prototype.add", |cx, set, args| insert(cx, set, args.get(0), Handle::TRUE)
        .map(|()| set)),
);

static WEAK_SET_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &WEAK_SET,
    &[
        method!(SET_CLASS "WeakSet", "delete", 1, |cx, set, args| delete(cx, set, args.get(0))),
        method!(SET_CLASS "WeakSet", "has", 1, |cx, set, args| has(cx, set, args.get(0))),
        Member::native(&ADD, "add"),
        Member::to_string_tag("WeakSet"),
    ],
);
