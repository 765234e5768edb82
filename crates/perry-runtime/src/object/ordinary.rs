//! <https://tc39.es/ecma262/#sec-ordinary-object-internal-methods-and-internal-slots>

use super::storage::{self, Change};
use super::{elements, watch};
use crate::builtins::object::OBJECT_PROTOTYPE;
use crate::prelude::*;
use crate::shape::{self, Field, Prototype, flags};
use perry_abi::cell::layout;

#[inline]
pub fn get_prototype_of<'s>(cx: &mut Scope<'s>, object: Handle) -> Handle<'s> {
    shape::of(cx, object).prototype(cx)
}

pub fn set_prototype_of(cx: &mut Scope, object: Handle, prototype: Handle) -> bool {
    let cx = &mut *cx.nested();
    if get_prototype_of(cx, object).is(prototype) {
        return true;
    }
    if !is_extensible(cx, object) || OBJECT_PROTOTYPE.is(cx, object) {
        return false;
    }
    let ancestor = cx.variable(prototype);
    while !ancestor.is_null() && !crate::builtins::proxy::is_proxy(ancestor) {
        if ancestor.is(object) {
            return false;
        }
        ancestor.set(get_prototype_of(&mut cx.nested(), ancestor.handle()));
    }
    watch::as_prototype(cx, prototype);
    let prototype = Prototype::new(cx, Class::of(cx, object), prototype.get(cx));
    storage::reshape(cx, object, Change::Prototype, |traits| traits.prototype = prototype, |field| field.attributes);
    watch::everything_changed(cx, object);
    true
}

#[inline]
pub fn is_extensible(cx: &Scope, object: impl Peek) -> bool {
    !shape::of(cx, object).has(flags::NOT_EXTENSIBLE)
}

pub fn prevent_extensions(cx: &mut Scope, object: Handle) -> bool {
    if is_extensible(cx, object) {
        restrict(cx, object, Change::PreventExtensions);
    }
    true
}

/// Prevents extensions, seals or freezes, for an object whose own properties are all stored in it.
pub(crate) fn restrict(cx: &mut Scope, object: Handle, change: Change) {
    let cx = &mut *cx.nested();
    function::give_properties(cx, object);
    if object.header().layout == layout::DENSE_ARRAY {
        array::make_sparse(cx, object);
    }
    let lost = match change {
        Change::Seal => Attributes::CONFIGURABLE,
        Change::Freeze => Attributes::HIDDEN,
        _ => Attributes::NONE,
    };
    let fixes_length = change == Change::Freeze && object.has_tag(Tag::Array);
    let restrictions = flags::NOT_EXTENSIBLE | if fixes_length { flags::FIXED_LENGTH } else { 0 };
    let attributes =
        |field: Field| if field.key.is_private() { field.attributes } else { field.attributes.without(lost) };
    storage::reshape(cx, object, change, |traits| traits.flags |= restrictions, attributes);
    elements::restrict(object.get(cx), lost);
    if fixes_length {
        array::share_frozen_elements(cx, object);
    }
    if lost != Attributes::NONE {
        watch::attributes_changed(cx, object);
    }
}

pub fn get_own_property<'s>(cx: &mut Scope<'s>, object: Handle, key: Key) -> Option<OwnProperty<'s>> {
    let (value, attributes) = match key.index_value() {
        Some(index) => elements::find(object.get(cx), index)?,
        None => {
            let (place, attributes) = storage::lookup(cx, object, key)?;
            (place.read(object.get(cx)), attributes.without(Attributes::VOLATILE))
        }
    };
    Some(OwnProperty { attributes, value: cx.root(value) })
}

pub fn define_own_property(cx: &mut Scope, object: Handle, key: Key, descriptor: &Descriptor) -> bool {
    let current = get_own_property(cx, object, key);
    if !descriptor.is_compatible(cx, is_extensible(cx, object) || key.is_private(), current) {
        return false;
    }
    let property = descriptor.apply(cx, current);
    match (key.index_value(), current) {
        (Some(index), _) => elements::define(cx, object, index, property),
        (None, Some(_)) => storage::redefine(cx, object, key, property),
        (None, None) => object::add(cx, object, key, property.value, property.attributes),
    }
    true
}

/// What a walk along a prototype chain finds.
enum Found<'s> {
    Property(OwnProperty<'s>),
    /// A later object that takes over from here.
    Exotic(&'static dyn Exotic, Handle<'s>),
    Nothing,
}

/// A loop, so that the length of a chain costs no stack.
fn search<'s>(cx: &mut Scope<'s>, object: Handle, key: Key) -> JsResult<Found<'s>> {
    let holder = cx.variable(object);
    loop {
        if let Some(property) = object::get_own_property(cx, holder.handle(), key)? {
            return Ok(Found::Property(property));
        }
        holder.set(get_prototype_of(&mut cx.nested(), holder.handle()));
        if holder.is_null() {
            return Ok(Found::Nothing);
        }
        if let Some(exotic) = shape::of(cx, holder).exotic_for(key) {
            cx.check_stack()?;
            return Ok(Found::Exotic(exotic, holder.handle()));
        }
    }
}

pub fn has(cx: &mut Scope, object: Handle, key: Key) -> JsResult<bool> {
    match search(cx, object, key)? {
        Found::Property(_) => Ok(true),
        Found::Exotic(exotic, holder) => exotic.has(cx, holder, key),
        Found::Nothing => Ok(false),
    }
}

pub fn get<'s>(cx: &mut Scope<'s>, object: Handle, key: Key, receiver: Handle) -> JsResult<Handle<'s>> {
    match search(cx, object, key)? {
        Found::Property(property) => property.read(cx, receiver),
        Found::Exotic(exotic, holder) => exotic.get(cx, holder, key, receiver),
        Found::Nothing => Ok(Handle::UNDEFINED),
    }
}

pub fn set(cx: &mut Scope, object: Handle, key: Key, value: Handle, receiver: Handle) -> JsResult<bool> {
    match search(cx, object, key)? {
        Found::Exotic(exotic, holder) => exotic.set(cx, holder, key, value, receiver),
        Found::Property(property) if property.is_accessor() => match property.setter(cx).to_option() {
            Some(setter) => call(cx, setter, receiver, &[value]).map(|_| true),
            None => Ok(false),
        },
        Found::Property(property) if !property.attributes.writable() => Ok(false),
        _ => set_on_receiver(cx, key, value, receiver),
    }
}

/// The end of an assignment that has found no setter, and nothing read-only.
pub fn set_on_receiver(cx: &mut Scope, key: Key, value: Handle, receiver: Handle) -> JsResult<bool> {
    if !receiver.is_object() {
        return Ok(false);
    }
    let descriptor = match object::get_own_property(cx, receiver, key)? {
        Some(existing) if !existing.attributes.writable() => return Ok(false),
        Some(_) => Descriptor { value: Some(value), ..Descriptor::default() },
        None => Descriptor::data(value, Attributes::DEFAULT),
    };
    object::define_own_property(cx, receiver, key, &descriptor)
}

pub fn delete(cx: &mut Scope, object: Handle, key: Key) -> bool {
    let Some(property) = get_own_property(cx, object, key) else { return true };
    if property.attributes.configurable() {
        match key.index_value() {
            Some(index) => elements::remove(object.get(cx), index),
            None => storage::remove(cx, object, key),
        }
    }
    property.attributes.configurable()
}

pub fn own_keys<'s>(cx: &mut Scope<'s>, object: Handle) -> Keys<'s> {
    let keys = Keys::new(cx, shape::of(cx, object).count as usize);
    push_index_keys(cx, object, keys);
    push_named_keys(cx, object, keys);
    keys
}

/// Appends the indices that are stored in an object, in ascending order.
pub fn push_index_keys(cx: &mut Scope, object: Handle, keys: Keys) {
    for index in elements::indices(object.get(cx)) {
        keys.push(cx, Key::index(index));
    }
}

/// Appends the strings that are stored in an object, and then the symbols, each in the order they were added.
pub fn push_named_keys(cx: &mut Scope, object: Handle, keys: Keys) {
    function::give_properties(cx, object);
    let shape = shape::of(cx, object);
    // The object keeps them alive, and they do not move.
    let named: Vec<Key> = if shape.has(flags::DICTIONARY) {
        let table = storage::dictionary(object.get(cx));
        table.entries().map(|entry| Key::unrooted(table.0.word(entry))).collect()
    } else {
        shape.with_fields(|fields| fields.iter().map(|field| field.key).collect())
    };
    let symbols = named.iter().filter(|key| key.is_symbol() && !key.is_private());
    named.iter().filter(|key| key.is_string()).chain(symbols).for_each(|&key| keys.push(cx, key));
}
