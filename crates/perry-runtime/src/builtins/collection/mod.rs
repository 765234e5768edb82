//! <https://tc39.es/ecma262/#sec-keyed-collections>: what Map and Set share. A Map's entries are two words wide, and a
//! Set's one. Neither has a table until its first entry.

mod finalization;
mod map;
mod set;
mod weak;

pub use finalization::{FINALIZATION_REGISTRY, WEAK_REF, clear_kept_objects, run_finalizers, weak_ref_target};
pub use map::{MAP, MAP_CLASS};
pub use set::{SET, SET_CLASS};
pub use weak::{WEAK_MAP, WEAK_SET, weak_entries};

pub(crate) use map::group_by;

use super::array_iterator::IterationKind;
use crate::memory::table::{Table, hash_bits, stored_hash};
use crate::object::storage::identity_hash_if_any;
use crate::prelude::*;
use perry_abi::calls::stepper;
use perry_abi::cell::collection as abi;

const SIZE: usize = word_at(abi::SIZE);
const TABLE: usize = SIZE + 1;
const MAX_SIZE: usize = 1 << 26;
const MAX_EXPECTED_SIZE: usize = 2048;

// The words of an iterator.
/// `undefined` once the iterator has finished.
const ITERATED: usize = FIRST_FIELD;
/// The table that the position counts in, which may since have been replaced; or `EMPTY` before the first step.
const SEEN_TABLE: usize = FIRST_FIELD + 1;
const POSITION: usize = FIRST_FIELD + 2;
const KIND: usize = FIRST_FIELD + 3;

/// The number of entries of a Map or a Set.
#[inline]
pub fn size(collection: impl Peek) -> usize {
    collection.word(SIZE) as usize
}

#[inline(always)]
fn is_map(collection: impl Peek) -> bool {
    collection.header().tag == Tag::Map
}

#[inline(always)]
fn table<const WIDTH: usize>(collection: Value<'_>) -> Option<Table<'_, WIDTH>> {
    Some(collection.at(TABLE)).filter(|table| !table.is_empty()).map(Table)
}

/// A key in the one form that equal keys share, but that strings and BigInts must be compared by content.
#[derive(Clone, Copy)]
struct Probe<'h> {
    key: Value<'h>,
    hash: u32,
}

impl<'h> Probe<'h> {
    /// `None` for a rope. An object without an identity hash is in no table, so any hash will do to look for it.
    #[inline(always)]
    fn new(key: Value<'h>) -> Option<Self> {
        if !key.is_cell() {
            let is_double = key.is_number() && key.int_value().is_none();
            let key = if is_double { Value::number(key.number_value()? + 0.0) } else { key };
            return Some(Self { key, hash: hash_bits(key.bits()) });
        }
        let hash = match key.header().tag {
            Tag::String => string::try_hash(key)?,
            tag if tag >= Tag::FIRST_OBJECT => identity_hash_if_any(key).unwrap_or(0),
            _ => stored_hash(key),
        };
        Some(Self { key, hash })
    }

    #[inline(always)]
    fn matches(self, other: Value) -> bool {
        self.key == other || have_same_content(self.key, other)
    }

    #[inline(always)]
    fn find<const WIDTH: usize>(self, collection: Value<'h>) -> Option<(Table<'h, WIDTH>, usize)> {
        let table = table(collection)?;
        Some((table, table.find(self.hash, |other| self.matches(other))?))
    }
}

#[inline(never)]
fn have_same_content(left: Value, right: Value) -> bool {
    if left.is_string() && right.is_string() {
        return string::flat_text(left) == string::flat_text(right);
    }
    left.is_bigint() && is_strictly_equal(left, right)
}

#[inline(always)]
pub(crate) fn try_get<'h>(map: Value<'h>, key: Value<'h>) -> Option<Value<'h>> {
    Some(Probe::new(key)?.find::<2>(map).map_or(Value::UNDEFINED, |(table, entry)| table.0.at(entry + 1)))
}

#[inline(always)]
pub(crate) fn try_has(collection: Value, key: Value) -> Option<bool> {
    let probe = Probe::new(key)?;
    Some(if is_map(collection) { probe.find::<2>(collection).is_some() } else { probe.find::<1>(collection).is_some() })
}

/// The first word of the entry for an int32, an object or a string that has its hash, or that there is none, unless it
/// takes a comparison of texts to tell.
#[inline(always)]
fn find_identical<const WIDTH: usize>(collection: Value, key: Value) -> Option<Option<usize>> {
    let hash = match key.tag() {
        None => key.int_value().map(|_| hash_bits(key.bits()))?,
        Some(Tag::String) => Some(stored_hash(key)).filter(|&hash| hash != 0)?,
        Some(tag) => identity_hash_if_any(Some(key).filter(|_| tag >= Tag::FIRST_OBJECT)?)?,
    };
    let table = table::<WIDTH>(collection)?;
    let found = table.find(hash, |_| true);
    found.is_none_or(|entry| table.0.at(entry) == key).then_some(found)
}

#[inline(always)]
pub(crate) fn try_get_identical<'h>(map: Value<'h>, key: Value<'h>) -> Option<Value<'h>> {
    Some(find_identical::<2>(map, key)?.map_or(Value::UNDEFINED, |entry| map.at(TABLE).at(entry + 1)))
}

#[inline(always)]
pub(crate) fn try_has_identical(collection: Value, key: Value) -> Option<bool> {
    let found =
        if is_map(collection) { find_identical::<2>(collection, key) } else { find_identical::<1>(collection, key) };
    found.map(|entry| entry.is_some())
}

/// Adds or replaces an entry, if its key is no rope and there is room.
#[inline(always)]
pub(crate) fn try_insert<'h, const WIDTH: usize>(
    cx: &'h Scope,
    collection: Value<'h>,
    mut entry: [Value<'h>; WIDTH],
) -> Option<()> {
    let mut probe = Probe::new(entry[0])?;
    if let Some((table, found)) = probe.find::<WIDTH>(collection) {
        entry.get(1).inspect(|&&value| table.0.set_field(cx, found + 1, value));
        return Some(());
    }
    let first_table =
        || Table::try_allocate_least(cx).inspect(|table: &Table<WIDTH>| collection.set_field(cx, TABLE, table.0));
    let table = table::<WIDTH>(collection).or_else(first_table).filter(|table| !table.is_full())?;
    if probe.hash == 0 && probe.key.is_object() {
        probe.hash = object::identity_hash(cx, probe.key);
    }
    entry[0] = probe.key;
    table.append(cx, probe.hash, entry);
    collection.set_word(SIZE, table.len() as u64);
    Some(())
}

#[inline(always)]
pub(crate) fn try_delete(collection: Value, key: Value) -> Option<bool> {
    #[inline(always)]
    fn remove<const WIDTH: usize>(collection: Value, probe: Probe) -> Option<bool> {
        let Some(table) = table::<WIDTH>(collection) else { return Some(false) };
        let was_present = (!table.is_wasteful()).then(|| table.remove(probe.hash, |other| probe.matches(other)))?;
        collection.set_word(SIZE, table.len() as u64);
        Some(was_present)
    }
    let probe = Probe::new(key)?;
    if is_map(collection) { remove::<2>(collection, probe) } else { remove::<1>(collection, probe) }
}

#[inline]
fn flatten_key(cx: &mut Scope, key: Handle) {
    if key.is_string() {
        string::flatten(cx, key);
    }
}

/// Replaces the table with one that has room, and none to waste.
fn rebuild<const WIDTH: usize>(cx: &mut Scope, collection: Handle) {
    if table::<WIDTH>(collection.get(cx)).is_some_and(|table| table.try_compact(cx)) {
        return;
    }
    let cx = &mut *cx.nested();
    let old = cx.load(collection, TABLE);
    let new = if old.is_empty() { Table::<WIDTH>::allocate(cx, 0) } else { Table::<WIDTH>::rebuild(cx, old) };
    table::<WIDTH>(collection.get(cx)).inspect(|table| table.retire(cx, new, false));
    collection.set_field(cx, TABLE, new);
}

fn insert<const WIDTH: usize>(cx: &mut Scope, collection: Handle, entry: [Handle; WIDTH]) -> JsResult<()> {
    flatten_key(cx, entry[0]);
    while try_insert(cx, collection.get(cx), entry.map(|part| part.get(cx))).is_none() {
        if size(collection) >= MAX_SIZE {
            return Err(range_error!(cx, "{} maximum size exceeded", if WIDTH == 2 { "Map" } else { "Set" }));
        }
        rebuild::<WIDTH>(cx, collection);
    }
    Ok(())
}

pub fn new_collection<'s>(cx: &mut Scope<'s>, is_map: i64) -> Handle<'s> {
    if is_map != 0 { MAP_CLASS.create(cx) } else { SET_CLASS.create(cx) }
}

pub fn map_get<'s>(cx: &mut Scope<'s>, map: Handle, key: Handle) -> Handle<'s> {
    flatten_key(cx, key);
    cx.root(try_get(map.get(cx), key.get(cx)).expect("the key is flat"))
}

pub fn map_set(cx: &mut Scope, map: Handle, key: Handle, value: Handle) -> JsResult<()> {
    insert(cx, map, [key, value])
}

pub fn set_add(cx: &mut Scope, set: Handle, key: Handle) -> JsResult<()> {
    insert(cx, set, [key])
}

pub fn has(cx: &mut Scope, collection: Handle, key: Handle) -> bool {
    flatten_key(cx, key);
    try_has(collection.get(cx), key.get(cx)).expect("the key is flat")
}

pub fn delete(cx: &mut Scope, collection: Handle, key: Handle) -> bool {
    flatten_key(cx, key);
    loop {
        match try_delete(collection.get(cx), key.get(cx)) {
            Some(was_present) => return was_present,
            None if is_map(collection) => rebuild::<2>(cx, collection),
            None => rebuild::<1>(cx, collection),
        }
    }
}

fn clear<const WIDTH: usize>(cx: &mut Scope, collection: Handle) {
    if size(collection) != 0 {
        let empty = Table::<WIDTH>::allocate(cx, 0);
        Table::<WIDTH>(collection.field(cx, TABLE)).retire(cx, empty, true);
        collection.set_field(cx, TABLE, empty);
        collection.set_word(SIZE, 0);
    }
}

/// The key and value of the entry after an iterator's position, which moves on. A Set's value is its key.
#[inline(always)]
fn advance<'h, const WIDTH: usize>(cx: &'h Scope, iterator: Value<'h>) -> Option<[Value<'h>; 2]> {
    let (collection, seen) = (iterator.at(ITERATED).to_option()?, iterator.at(SEEN_TABLE));
    let start = if seen.is_empty() { table::<WIDTH>(collection) } else { Some(Table(seen)) };
    let found = start.and_then(|table| {
        let (table, position) = table.follow(iterator.word(POSITION) as usize);
        Some((table, table.next_entry(position)?))
    });
    let Some((table, (entry, position))) = found else {
        iterator.set_word(ITERATED, Value::UNDEFINED.bits());
        iterator.set_word(SEEN_TABLE, 0);
        return None;
    };
    if table.0 != seen {
        table.note_iterator();
        iterator.set_field(cx, SEEN_TABLE, table.0);
    }
    iterator.set_word(POSITION, position as u64);
    Some([table.0.at(entry), table.0.at(entry + WIDTH - 1)])
}

fn step<'s, const WIDTH: usize>(cx: &mut Scope<'s>, iterator: Handle) -> JsResult<Option<Handle<'s>>> {
    let Some(entry) = advance::<WIDTH>(cx, iterator.get(cx)) else { return Ok(None) };
    Ok(Some(match IterationKind::from_word(iterator.word(KIND)) {
        IterationKind::Keys => cx.root(entry[0]),
        IterationKind::Values => cx.root(entry[1]),
        IterationKind::Entries => match array::try_from_values(cx, &entry) {
            Some(pair) => cx.root(pair),
            None => array::from_handles(cx, &entry.map(|part| cx.root(part))),
        },
    }))
}

pub(crate) fn stepper_of(iterator: impl Peek) -> i32 {
    match (IterationKind::from_word(iterator.word(KIND)), iterator.header().tag) {
        (IterationKind::Entries, Tag::MapIterator) => stepper::MAP_ENTRIES,
        (IterationKind::Entries, _) => stepper::OTHER,
        _ => stepper::COLLECTION,
    }
}

#[inline(always)]
pub(crate) fn step_collection<'h>(cx: &'h Scope, iterator: Value<'h>) -> Value<'h> {
    let (seen, position) = (iterator.at(SEEN_TABLE), iterator.word(POSITION) as usize);
    let word = match iterator.header().tag {
        _ if seen.is_empty() => None,
        Tag::MapIterator => {
            let gives_values = iterator.word(KIND) == IterationKind::Values as u64;
            Table::<2>(seen).current_entry(position).map(|entry| entry + usize::from(gives_values))
        }
        _ => Table::<1>(seen).current_entry(position),
    };
    let Some(word) = word else { return step_carefully(cx, iterator) };
    iterator.set_word(POSITION, position as u64 + 1);
    seen.at(word)
}

#[inline(never)]
fn step_carefully<'h>(cx: &'h Scope, iterator: Value<'h>) -> Value<'h> {
    let entry =
        if iterator.header().tag == Tag::MapIterator { advance::<2>(cx, iterator) } else { advance::<1>(cx, iterator) };
    let gives_values = matches!(IterationKind::from_word(iterator.word(KIND)), IterationKind::Values);
    entry.map_or(Value::EMPTY, |[key, value]| if gives_values { value } else { key })
}

#[inline(always)]
pub(crate) fn entry_value<'h>(_: &'h Scope, iterator: Value<'h>) -> Value<'h> {
    let table = Table::<2>(iterator.at(SEEN_TABLE));
    table.0.at(table.entry_at(iterator.word(POSITION) as usize - 1) + 1)
}

fn new_iterator<'s>(cx: &mut Scope<'s>, collection: Handle, kind: IterationKind) -> Handle<'s> {
    let iterator = if is_map(collection) { &map::MAP_ITERATOR } else { &set::SET_ITERATOR }.create(cx);
    iterator.set_field(cx, ITERATED, collection);
    iterator.set_word(KIND, kind as u64);
    iterator
}

/// What the original `Symbol.iterator` gives for a Map or a Set that has no properties, if that takes no collection.
#[inline(always)]
pub(crate) fn try_iterate<'h>(cx: &'h Scope, collection: Value) -> Option<Value<'h>> {
    let (iterator, kind) = match MAP_CLASS.is_newborn(collection) {
        true => (map::MAP_ITERATOR.try_create(cx)?, IterationKind::Entries),
        false => (SET_CLASS.is_newborn(collection).then(|| set::SET_ITERATOR.try_create(cx))??, IterationKind::Values),
    };
    iterator.set_word(ITERATED, collection.bits());
    if let Some(table) = table::<1>(collection) {
        table.note_iterator();
        iterator.set_word(SEEN_TABLE, table.0.bits());
    }
    iterator.set_word(KIND, kind as u64);
    Some(iterator)
}

#[inline(always)]
pub(crate) fn is_newborn_iterator(value: Value) -> bool {
    map::MAP_ITERATOR.is_newborn(value) || set::SET_ITERATOR.is_newborn(value)
}

/// Calls `visit` with each key and value of a Map or a Set, which may change meanwhile, for as long as it gives `true`.
/// Says whether it always did.
pub fn all_entries(
    cx: &mut Scope,
    collection: Handle,
    visit: &mut (impl for<'n> FnMut(&mut Scope<'n>, [Handle<'n>; 2]) -> JsResult<bool> + ?Sized),
) -> JsResult<bool> {
    let iterator = new_iterator(cx, collection, IterationKind::Entries);
    loop {
        let cx = &mut *cx.nested();
        let entry =
            if is_map(collection) { advance::<2>(cx, iterator.get(cx)) } else { advance::<1>(cx, iterator.get(cx)) };
        let Some(entry) = entry.map(|entry| entry.map(|part| cx.root(part))) else { return Ok(true) };
        if !visit(cx, entry)? {
            return Ok(false);
        }
    }
}

/// A new array of the keys and values of a Map in turn, or of the keys of a Set.
pub fn entries<'s>(cx: &mut Scope<'s>, collection: Handle) -> Handle<'s> {
    let iterator =
        new_iterator(cx, collection, if is_map(collection) { IterationKind::Entries } else { IterationKind::Keys });
    remaining(cx, iterator).0
}

/// What a Map or Set iterator has yet to give, without moving it, and whether that is keys and values in turn.
pub fn remaining<'s>(cx: &mut Scope<'s>, iterator: Handle) -> (Handle<'s>, bool) {
    let kind = IterationKind::from_word(iterator.word(KIND));
    let parts = [0..1, 1..2, 0..2][kind as usize].clone();
    let count = iterator.field(cx, ITERATED).to_option().map_or(0, size);
    let (list, copy) = (array::with_capacity(cx, count * parts.len()), cx.new_vector(KIND));
    (ITERATED..=KIND).for_each(|word| copy.set_field(cx, word, iterator.field(cx, word)));
    let next = if iterator.has_tag(Tag::MapIterator) { advance::<2> } else { advance::<1> };
    while let Some(entry) = next(cx, copy.get(cx)) {
        entry[parts.clone()].iter().for_each(|&part| array::push_within_capacity(cx, list, part));
    }
    (list, kind == IterationKind::Entries)
}

pub(crate) fn collection_iterator<'s>(cx: &mut Scope<'s>, collection: Handle, is_map: Handle) -> JsResult<Handle<'s>> {
    match is_map.is_truthy() {
        true => MAP_CLASS.require(cx, collection, "Map.prototype.forEach")?,
        false => SET_CLASS.require(cx, collection, "Set.prototype.forEach")?,
    }
    Ok(new_iterator(cx, collection, IterationKind::Keys))
}

/// Appends to a dense array all the keys or all the values that an iterator has yet to give, and finishes it.
pub(crate) fn drain_into(cx: &mut Scope, iterator: Handle, list: Handle) {
    let count = iterator.field(cx, ITERATED).to_option().map_or(0, size);
    array::reserve(cx, list, array::length(list) as usize + count);
    let (vector, start) = (list.field(cx, array::ELEMENTS), array::length(list) as usize);
    let steps = std::iter::repeat_with(|| step_collection(cx, iterator.get(cx))).take_while(|value| !value.is_empty());
    let count = steps.zip(1 + start..).map(|(value, word)| vector.set_word(word, value.bits())).count();
    vector.note_stores(cx, 1 + start, count);
    array::set_dense_length(cx, list, start + count);
}

/// What the constructors of all four collections do. `original` is the prototype's own `set` or `add`, which `insert`
/// stands in for.
fn construct_collection<'s>(
    cx: &mut Scope<'s>,
    args: Args,
    (class, name): (&'static Class, &str),
    original: &'static Native,
    insert: fn(&mut Scope, Handle, Handle, Handle) -> JsResult<()>,
) -> JsResult<Handle<'s>> {
    function::require_new(cx, args, name)?;
    let collection = class.construct(cx, args)?;
    if args.get(0).is_nullish() {
        return Ok(collection);
    }
    let takes_pairs = matches!(class.tag, Tag::Map | Tag::WeakMap);
    let adder_key = if takes_pairs { name!(cx, "set") } else { name!(cx, "add") };
    let adder = get(cx, collection, adder_key)?;
    if !adder.is_callable() {
        return Err(type_error!(
            cx,
            "'{}' returned for property '{adder_key}' of object '{}' is not a function",
            describe(cx, adder),
            describe(cx, collection)
        ));
    }
    let source = args.get(0);
    if original.is(adder) && class.is_newborn(source) && cx.isolate().is_intact(perry_abi::Fuse::OriginalIterators) {
        if size(source) != 0 {
            let table = cx.load(source, TABLE);
            let copy = if takes_pairs { Table::<2>::rebuild(cx, table) } else { Table::<1>::rebuild(cx, table) };
            collection.set_field(cx, TABLE, copy);
            collection.set_word(SIZE, size(source) as u64);
        }
        return Ok(collection);
    }
    if original.is(adder) && matches!(class.tag, Tag::Map | Tag::Set) && array::iterates_simply(cx, source) {
        // Repeated keys may leave most of the room unused, so a long list starts with less.
        let expected = (array::length(source) as usize).min(MAX_EXPECTED_SIZE);
        let table = if takes_pairs { Table::<2>::allocate(cx, expected) } else { Table::<1>::allocate(cx, expected) };
        collection.set_field(cx, TABLE, table);
    }
    iterate(cx, source, |cx, item| {
        let entry = if takes_pairs { read_entry(cx, item)? } else { [item; 2] };
        if original.is(adder) {
            insert(cx, collection, entry[0], entry[1])
        } else {
            call(cx, adder, collection, &entry[..1 + takes_pairs as usize]).map(drop)
        }
    })?;
    Ok(collection)
}

/// The key and the value of an item of an iterable of entries.
#[inline]
pub(crate) fn read_entry<'s>(cx: &mut Scope<'s>, item: Handle) -> JsResult<[Handle<'s>; 2]> {
    if !item.is_object() {
        return Err(type_error!(cx, "Iterator value {} is not an entry object", describe(cx, item)));
    }
    if array::is_dense(item)
        && let &[key, value, ..] = array::elements(item.get(cx))
        && !key.is_empty()
        && !value.is_empty()
    {
        return Ok([cx.root(key), cx.root(value)]);
    }
    Ok([get(cx, item, Key::index(0))?, get(cx, item, Key::index(1))?])
}

/// A native function that checks the class of `this`, and names itself if that is wrong.
macro_rules! checked {
    ($class:ident, $method:expr, |$cx:ident, $this:ident, $args:pat_param| $body:expr) => {
        |$cx, $this, $args| {
            $class.require($cx, $this, $method)?;
            $body
        }
    };
}
pub(crate) use checked;
