//! <https://tc39.es/ecma262/#sec-arguments-exotic-objects>

use super::function::THROW_TYPE_ERROR;
use super::object::OBJECT_PROTOTYPE;
use crate::object::ordinary;
use crate::prelude::*;

/// The function's environment, and a dense array with the slot there of each argument that is still mapped.
const ENVIRONMENT: usize = FIRST_FIELD;
const SLOTS: usize = FIRST_FIELD + 1;

static UNMAPPED: Class = Class::new(Tag::Arguments, 0, &OBJECT_PROTOTYPE).with_capacity(3);
static MAPPED: Class = Class::new(Tag::Arguments, 2, &OBJECT_PROTOTYPE).with_capacity(3).with_exotic(&Mapped);

/// `values` is a dense array, and `callee` is `EMPTY` for a strict function.
pub fn unmapped<'s>(cx: &mut Scope<'s>, values: Handle, callee: Handle) -> Handle<'s> {
    new(cx, &UNMAPPED, values, callee)
}

pub fn mapped<'s>(
    cx: &mut Scope<'s>,
    values: Handle,
    callee: Handle,
    environment: Handle,
    slots: Handle,
) -> Handle<'s> {
    let arguments = new(cx, &MAPPED, values, callee);
    array::set_dense_length(cx, slots, array::length(slots).min(array::length(values)) as usize);
    arguments.set_field(cx, ENVIRONMENT, environment);
    arguments.set_field(cx, SLOTS, slots);
    arguments
}

fn new<'s>(cx: &mut Scope<'s>, class: &'static Class, values: Handle, callee: Handle) -> Handle<'s> {
    let (arguments, count) = (class.create(cx), array::length(values));
    object::add(cx, arguments, name!(cx, "length"), cx.unsigned(count), Attributes::HIDDEN);
    let callee = if callee.is_empty() {
        let thrower = THROW_TYPE_ERROR.get(cx);
        OwnProperty::accessor(cx, thrower, thrower, Attributes::NONE)
    } else {
        OwnProperty::data(cx.root(callee), Attributes::HIDDEN)
    };
    object::add(cx, arguments, name!(cx, "callee"), callee.value, callee.attributes);
    let iterate = super::array_iterator::VALUES.get(cx);
    object::add(cx, arguments, symbol::ITERATOR, iterate, Attributes::HIDDEN);
    for index in 0..count as usize {
        let cx = &mut *cx.nested();
        let value = cx.root(array::elements(values.get(cx))[index]);
        ordinary::define_own_property(
            cx,
            arguments,
            Key::index(index as u32),
            &Descriptor::data(value, Attributes::DEFAULT),
        );
    }
    arguments
}

struct Mapped;

/// The word of the environment that an index stands for.
fn word_of(cx: &Scope, arguments: Handle, key: Key) -> Option<usize> {
    let slot = array::element(arguments.field(cx, SLOTS), key.index_value()? as usize)?;
    Some(1 + slot.number_value()? as usize)
}

fn unmap(cx: &Scope, arguments: Handle, key: Key) {
    if let (Some(_), Some(index)) = (word_of(cx, arguments, key), key.index_value()) {
        array::set_element(cx, arguments.field(cx, SLOTS), index as usize, Value::UNDEFINED);
    }
}

impl Exotic for Mapped {
    fn intercepts(&self, key: Key) -> bool {
        key.index_value().is_some()
    }

    fn get_own_property<'s>(&self, cx: &mut Scope<'s>, object: Handle, key: Key) -> JsResult<Option<OwnProperty<'s>>> {
        let own = ordinary::get_own_property(cx, object, key);
        Ok(match word_of(cx, object, key) {
            Some(word) => {
                own.map(|own| OwnProperty::data(cx.load(object.field(cx, ENVIRONMENT), word), own.attributes))
            }
            None => own,
        })
    }

    fn define_own_property(&self, cx: &mut Scope, object: Handle, key: Key, descriptor: &Descriptor) -> JsResult<bool> {
        let word = word_of(cx, object, key).filter(|_| !descriptor.is_accessor());
        let current = word.map(|word| cx.load(object.field(cx, ENVIRONMENT), word));
        if !ordinary::define_own_property(
            cx,
            object,
            key,
            &Descriptor { value: descriptor.value.or(current), ..*descriptor },
        ) {
            return Ok(false);
        }
        if let (Some(word), Some(value)) = (word, descriptor.value) {
            object.field(cx, ENVIRONMENT).set_field(cx, word, value);
        }
        if descriptor.is_accessor() || descriptor.writable == Some(false) {
            unmap(cx, object, key);
        }
        Ok(true)
    }

    fn delete(&self, cx: &mut Scope, object: Handle, key: Key) -> JsResult<bool> {
        let deleted = ordinary::delete(cx, object, key);
        if deleted {
            unmap(cx, object, key);
        }
        Ok(deleted)
    }

    fn own_keys<'s>(&self, cx: &mut Scope<'s>, object: Handle) -> JsResult<Keys<'s>> {
        Ok(ordinary::own_keys(cx, object))
    }
}
