//! The indexed properties of any object but a dense array.
//!
//! They are in the extension: as a vector with holes, whose header's layout has the attributes that all its elements
//! lack, or as a dictionary once they are sparse or differ in their attributes.

use super::storage::{self, Dictionary, EXTENSION, INDEXED};
use super::watch;
use crate::memory::table::Table;
use crate::memory::value::set_layout_and_shape;
use crate::prelude::*;
use perry_abi::cell::Header;

/// A vector grows to take an index no further than this past twice its length.
const MAX_GAP: usize = 1024;

pub(crate) enum Elements<'h> {
    None,
    Vector(Value<'h>),
    Sparse(Dictionary<'h>),
}

#[inline(always)]
pub(crate) fn of(object: Value<'_>) -> Elements<'_> {
    let extension = object.at(EXTENSION);
    match extension.is_cell().then(|| extension.at(INDEXED)).filter(|store| !store.is_empty()) {
        None => Elements::None,
        Some(store) if store.header().tag == Tag::Table => Elements::Sparse(Table(store)),
        Some(store) => Elements::Vector(store),
    }
}

#[inline(always)]
pub(crate) fn are_absent(object: Value) -> bool {
    matches!(of(object), Elements::None)
}

#[inline(always)]
fn shared_attributes(vector: Value) -> Attributes {
    Attributes::DEFAULT.without(Attributes(vector.header().layout as u8))
}

#[inline(always)]
pub(crate) fn find(object: Value<'_>, index: u32) -> Option<(Value<'_>, Attributes)> {
    match of(object) {
        Elements::None => None,
        Elements::Vector(vector) => {
            Some((*vector.slots().get(index as usize).filter(|value| !value.is_empty())?, shared_attributes(vector)))
        }
        Elements::Sparse(table) => {
            table.lookup(Key::index(index)).map(|entry| (table.0.at(entry + 1), table.attributes(entry)))
        }
    }
}

/// Assigns to a writable element that exists, or with `may_add`, fills a hole. Says whether it did.
#[inline]
pub(crate) fn try_write(cx: &Scope, object: Value, index: u32, value: Value, may_add: impl FnOnce() -> bool) -> bool {
    let (store, word) = match of(object) {
        Elements::Vector(vector) if vector.header().layout == 0 => match vector.slots().get(index as usize) {
            Some(old) if !old.is_empty() || may_add() => (vector, 1 + index as usize),
            _ => return false,
        },
        Elements::Sparse(table) => match table.lookup(Key::index(index)) {
            Some(entry) if table.attributes(entry).writable() => (table.0, entry + 1),
            _ => return false,
        },
        _ => return false,
    };
    store.set_field(cx, word, value);
    true
}

pub(crate) fn install(cx: &mut Scope, object: Handle, store: Handle) {
    storage::extend(cx, object, INDEXED);
    object.field(cx, EXTENSION).set_field(cx, INDEXED, store);
}

/// Adds or replaces an element.
pub(crate) fn define(cx: &mut Scope, object: Handle, index: u32, property: OwnProperty) {
    let (key, position) = (Key::index(index), index as usize);
    let (length, shared) = match of(object.get(cx)) {
        Elements::None => (0, Some(Attributes::DEFAULT)),
        Elements::Vector(vector) => (vector.slots().len(), Some(shared_attributes(vector))),
        Elements::Sparse(_) => (0, None),
    };
    let is_crowded = || indices(object.get(cx)).len() * 8 >= length;
    let fits = position < length || position < length * 2 + MAX_GAP && (length < MAX_GAP || is_crowded());
    if shared == Some(property.attributes) && fits {
        if position >= length {
            let capacity = position + position / 2 + 4;
            let grown = cx.allocate(Header::new(Tag::Elements, 0, capacity as u32), 1 + capacity);
            if let Elements::Vector(vector) = of(object.get(cx)) {
                grown.set_fields(cx, 1, vector.slots());
            }
            install(cx, object, grown);
        }
        object.field(cx, EXTENSION).at(INDEXED).set_field(cx, 1 + position, property.value);
    } else {
        make_sparse(cx, object);
        let table: Dictionary = Table(object.field(cx, EXTENSION).at(INDEXED));
        if let Some(entry) = table.lookup(key) {
            table.0.set_field(cx, entry + 1, property.value);
            table.set_attributes(entry, property.attributes);
        } else {
            storage::insert_entry(cx, cx.load(object, EXTENSION), INDEXED, key, property.value, property.attributes);
        }
    }
    watch::property_changed(cx, object, key);
}

fn make_sparse(cx: &mut Scope, object: Handle) {
    if matches!(of(object.get(cx)), Elements::Sparse(_)) {
        return;
    }
    let present = indices(object.get(cx));
    let table = Dictionary::allocate(cx, present.len() + 1);
    for index in present {
        let (value, attributes) = find(object.get(cx), index).expect("the element is present");
        Table(table.get(cx)).insert(cx, Key::index(index), value, attributes);
    }
    install(cx, object, table);
}

pub(crate) fn remove(object: Value, index: u32) {
    match of(object) {
        Elements::Vector(vector) if (index as usize) < vector.slots().len() => {
            vector.set_word(1 + index as usize, Value::EMPTY.bits())
        }
        Elements::Sparse(table) => {
            let key = Key::index(index);
            table.remove(key.hash(), |other| other.is(key));
        }
        _ => {}
    }
}

/// In ascending order.
pub(crate) fn indices(object: Value) -> Vec<u32> {
    match of(object) {
        Elements::None => Vec::new(),
        Elements::Vector(vector) => {
            (0..).zip(vector.slots()).filter(|(_, value)| !value.is_empty()).map(|(index, _)| index).collect()
        }
        Elements::Sparse(table) => {
            let mut indices: Vec<u32> = table.entries().map(|entry| table.0.word(entry) as u32).collect();
            indices.sort_unstable();
            indices
        }
    }
}

/// Takes attributes away from every element.
pub(crate) fn restrict(object: Value, lost: Attributes) {
    match of(object) {
        Elements::None => {}
        Elements::Vector(vector) => {
            set_layout_and_shape(vector, vector.header().layout | lost.0 as u16, vector.header().shape)
        }
        Elements::Sparse(table) => {
            table.entries().for_each(|entry| table.set_attributes(entry, table.attributes(entry).without(lost)))
        }
    }
}
