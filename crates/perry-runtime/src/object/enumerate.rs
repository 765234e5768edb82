//! Listing an object's enumerable properties.

use super::elements;
use super::storage::{self, Place};
use crate::prelude::*;
use crate::shape::{self, Shape, flags};
use perry_abi::Fuse;

/// The shape of an object whose own properties are all named and stored in it.
#[inline]
pub(crate) fn simple_shape<'s>(cx: &Scope<'s>, object: impl Peek) -> Option<&'s Shape> {
    let shape = object.is_object().then(|| shape::of(cx, object))?;
    (shape.class.exotic.is_none() && !shape.has(flags::UNBORN_PROPERTIES) && elements::are_absent(object.get(cx)))
        .then_some(shape)
}

/// If every enumerable string-keyed property of an object is a named data property, calls `visit` with each in order
/// and says so. Otherwise it visits nothing.
#[inline]
pub fn for_each_plain_property<'h>(
    cx: &'h Scope,
    object: Value<'h>,
    mut visit: impl FnMut(Key<'h>, Value<'h>),
) -> bool {
    let Some(shape) = simple_shape(cx, object) else { return false };
    let is_listed = |key: Key, attributes: Attributes| attributes.enumerable() && key.is_string();
    let is_computed = |attributes: Attributes| {
        attributes.enumerable() && attributes.has(Attributes::ACCESSOR.with(Attributes::UNBORN))
    };
    if shape.has(flags::DICTIONARY) {
        let table = storage::dictionary(object);
        if table.entries().any(|entry| is_computed(table.attributes(entry))) {
            return false;
        }
        let listed = table.entries().filter(|&entry| is_listed(table.key(entry), table.attributes(entry)));
        listed.for_each(|entry| visit(table.key(entry), table.0.at(entry + 1)));
        return true;
    }
    let is_regular = !shape.has(flags::IRREGULAR);
    if !is_regular && shape.with_fields(|fields| fields.iter().any(|field| is_computed(field.attributes))) {
        return false;
    }
    for index in 0..shape.count as usize {
        let field = shape.field(index);
        if is_regular || is_listed(field.key, field.attributes) {
            visit(field.key, Place::of_field(shape, index, field.kind).read(object));
        }
    }
    true
}

/// The number of named properties that an object stores.
pub(crate) fn named_count(cx: &Scope, object: Handle) -> usize {
    let shape = shape::of(cx, object);
    if shape.has(flags::DICTIONARY) { storage::dictionary(object.get(cx)).len() } else { shape.count as usize }
}

/// The enumerable string keys of a simple object, as an array that others may share.
pub(crate) fn simple_keys<'s>(cx: &mut Scope<'s>, object: Handle, shape: &Shape) -> Handle<'s> {
    if let Some(keys) = shape.key_array(cx) {
        return cx.root(keys);
    }
    let keys = array::with_capacity(cx, named_count(cx, object));
    for_each_enumerable_key(object.get(cx), shape, |key| array::push_within_capacity(cx, keys, key));
    if !shape.has(flags::DICTIONARY) {
        shape.set_key_array(cx, keys);
    }
    keys
}

#[inline(always)]
fn for_each_enumerable_key<'h>(object: Value<'h>, shape: &Shape, mut visit: impl FnMut(Key<'h>)) {
    let mut consider = |key: Key<'h>, attributes: Attributes| {
        if attributes.enumerable() && key.is_string() {
            visit(key);
        }
    };
    if shape.has(flags::DICTIONARY) {
        let table = storage::dictionary(object);
        table.entries().for_each(|entry| consider(table.key(entry), table.attributes(entry)));
    } else {
        shape.with_fields(|fields| fields.iter().for_each(|field| consider(field.key, field.attributes)));
    }
}

/// <https://tc39.es/ecma262/#sec-enumerableownproperties>, for keys: a new array of strings.
pub fn enumerable_own_keys<'s>(cx: &mut Scope<'s>, object: Handle) -> JsResult<Handle<'s>> {
    if let Some(shape) = simple_shape(cx, object) {
        let keys = simple_keys(cx, object, shape);
        return Ok(if shape.has(flags::DICTIONARY) {
            keys
        } else {
            array::copy_range(cx, keys, 0..array::length(keys) as usize)
        });
    }
    if array::ARRAY.is_newborn(object) {
        let result = array::with_capacity(cx, array::length(object) as usize);
        for index in 0..array::length(object) as usize {
            if array::element(object.get(cx), index).is_some() {
                let cx = &mut *cx.nested();
                let text = string::from_number(cx, index as f64);
                array::push_within_capacity(cx, result, text);
            }
        }
        return Ok(result);
    }
    let keys = object::own_keys(cx, object)?;
    let result = array::with_capacity(cx, keys.len());
    for key in keys.iter().filter(|key| !key.is_symbol()) {
        let cx = &mut *cx.nested();
        if object::get_own_property(cx, object, key)?.is_some_and(|property| property.attributes.enumerable()) {
            let text = key.to_value(cx);
            array::push(cx, result, text);
        }
    }
    Ok(result)
}

/// Whether no prototype of an object can have an enumerable property.
fn inherits_nothing(cx: &mut Scope, shape: &Shape) -> bool {
    let is_plain = shape.prototype_id.get() == shape::prototype_id::DEFAULT && shape.class.tag == Tag::Object;
    if is_plain && cx.isolate().is_intact(Fuse::ObjectPrototype) {
        return true;
    }
    let mut holder = shape.prototype(cx).get(cx);
    while !holder.is_null() {
        let (shape, table) = (shape::of(cx, holder), storage::dictionary(holder));
        let stores_its_keys = shape.class.exotic.is_none() || shape.class.tag == Tag::Array;
        if !stores_its_keys
            || !elements::are_absent(holder)
            || table.entries().any(|entry| table.attributes(entry).enumerable())
        {
            return false;
        }
        holder = shape.known_prototype(cx);
    }
    true
}

/// The keys of a simple object and then those of its prototypes, if they are simple too.
fn simple_chain_keys<'s>(cx: &mut Scope<'s>, object: Handle) -> Option<Handle<'s>> {
    let mut chain = smallvec::SmallVec::<[Handle; 8]>::new();
    let mut holder = cx.root(object);
    while holder.is_object() && chain.len() < chain.inline_size() {
        chain.push(holder);
        holder = simple_shape(cx, holder)?.prototype(cx);
    }
    holder.is_null().then_some(())?;
    let keys = array::with_capacity(cx, chain.iter().map(|&holder| named_count(cx, holder)).sum());
    for (depth, &holder) in chain.iter().enumerate() {
        let has = |nearer: &Handle, key| storage::find(shape::of(cx, *nearer), nearer.get(cx), key).is_some();
        for_each_enumerable_key(holder.get(cx), shape::of(cx, holder), |key| {
            if !chain[..depth].iter().any(|nearer| has(nearer, key)) {
                array::push_within_capacity(cx, keys, key);
            }
        });
    }
    Some(keys)
}

/// The keys that `for...in` visits, as an array that others may share.
pub(crate) fn for_in_keys<'s>(cx: &mut Scope<'s>, object: Handle) -> JsResult<Handle<'s>> {
    if !crate::builtins::proxy::is_proxy(object) && inherits_nothing(cx, shape::of(cx, object)) {
        return match simple_shape(cx, object) {
            Some(shape) => Ok(simple_keys(cx, object, shape)),
            None => enumerable_own_keys(cx, object),
        };
    }
    if let Some(keys) = simple_chain_keys(cx, object) {
        return Ok(keys);
    }
    let (result, seen, holder) = (array::with_capacity(cx, 0), object::create(cx, Handle::NULL), cx.variable(object));
    storage::make_dictionary(cx, seen);
    // A proxy can make a chain without end.
    for _ in 0..crate::ops::MAX_PROTOTYPE_CHAIN {
        let cx = &mut *cx.nested();
        for key in object::own_keys(cx, holder.handle())?.iter().filter(|key| !key.is_symbol()) {
            let cx = &mut *cx.nested();
            if object::ordinary::get_own_property(cx, seen, key).is_some() {
                continue;
            }
            // Asking the table leaves a built-in's members unmade.
            let shape = shape::of(cx, holder);
            let attributes = if key.is_string() && shape.exotic_for(key).is_none() {
                storage::find(shape, holder.get(cx), key).map(|(_, attributes)| attributes)
            } else {
                object::get_own_property(cx, holder.handle(), key)?.map(|property| property.attributes)
            };
            let Some(attributes) = attributes else { continue };
            create_data_property(cx, seen, key, Handle::TRUE)?;
            if attributes.enumerable() {
                let text = key.to_value(cx);
                array::push(cx, result, text);
            }
        }
        holder.set(object::get_prototype_of(cx, holder.handle())?);
        if holder.is_null() {
            return Ok(result);
        }
    }
    Err(error::stack_overflow(cx))
}
