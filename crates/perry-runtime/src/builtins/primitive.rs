//! The classes of primitives, and of the objects that wrap them.

use super::bigint::BIGINT_PROTOTYPE;
use super::boolean::BOOLEAN_PROTOTYPE;
use super::number::NUMBER_PROTOTYPE;
use super::string::STRING_PROTOTYPE;
use super::symbol::SYMBOL_PROTOTYPE;
use crate::object::ordinary;
use crate::prelude::*;
use perry_abi::cell::{layout, shape};

/// The word of a wrapper that holds its primitive.
pub const WRAPPED: usize = FIRST_FIELD;

pub(crate) static STRING: Class =
    Class::new(Tag::String, 0, &STRING_PROTOTYPE).with_fixed_shape(shape::STRING, layout::NONE);
pub(crate) static SYMBOL: Class =
    Class::new(Tag::Symbol, 0, &SYMBOL_PROTOTYPE).with_fixed_shape(shape::SYMBOL, layout::NONE);
pub(crate) static BIGINT: Class =
    Class::new(Tag::BigInt, 0, &BIGINT_PROTOTYPE).with_fixed_shape(shape::BIGINT, layout::NONE);

pub static BOOLEAN_OBJECT: Class = Class::new(Tag::PrimitiveWrapper, 1, &BOOLEAN_PROTOTYPE);
pub static NUMBER_OBJECT: Class = Class::new(Tag::PrimitiveWrapper, 1, &NUMBER_PROTOTYPE);
pub static STRING_OBJECT: Class = Class::new(Tag::PrimitiveWrapper, 1, &STRING_PROTOTYPE).with_exotic(&StringMethods);
pub static SYMBOL_OBJECT: Class = Class::new(Tag::PrimitiveWrapper, 1, &SYMBOL_PROTOTYPE);
pub static BIGINT_OBJECT: Class = Class::new(Tag::PrimitiveWrapper, 1, &BIGINT_PROTOTYPE);

fn wrapper_class(primitive: Handle) -> &'static Class {
    match primitive.tag() {
        Some(Tag::String) => &STRING_OBJECT,
        Some(Tag::Symbol) => &SYMBOL_OBJECT,
        Some(_) => &BIGINT_OBJECT,
        None if primitive.is_number() => &NUMBER_OBJECT,
        None => &BOOLEAN_OBJECT,
    }
}

/// For a primitive that is not `null` or `undefined`.
pub fn wrap<'s>(cx: &mut Scope<'s>, primitive: Handle) -> Handle<'s> {
    let wrapper = wrapper_class(primitive).create(cx);
    wrapper.set_field(cx, WRAPPED, primitive);
    wrapper
}

/// The primitive in a wrapper, or any other value as it is.
#[inline]
pub fn unwrap<'s>(cx: &Scope<'s>, value: Handle) -> Handle<'s> {
    if value.has_tag(Tag::PrimitiveWrapper) { cx.load(value, WRAPPED) } else { cx.root(value) }
}

pub(crate) fn prototype_of<'s>(cx: &mut Scope<'s>, primitive: Handle) -> Handle<'s> {
    wrapper_class(primitive).prototype.get(cx)
}

/// <https://tc39.es/ecma262/#sec-string-exotic-objects>
struct StringMethods;

fn string_property<'s>(cx: &mut Scope<'s>, wrapper: Handle, key: Key) -> Option<OwnProperty<'s>> {
    let string = cx.load(wrapper, WRAPPED);
    let Some(index) = key.index_value().map(|index| index as usize) else {
        return Some(OwnProperty::data(cx.unsigned(string::length(string) as u64), Attributes::NONE));
    };
    (index < string::length(string))
        .then(|| OwnProperty::data(string::substring(cx, string, index..index + 1), Attributes::ENUMERABLE))
}

impl Exotic for StringMethods {
    fn intercepts(&self, key: Key) -> bool {
        key.index_value().is_some() || key.text().is_some_and(|text| text.is("length"))
    }

    fn get_own_property<'s>(&self, cx: &mut Scope<'s>, wrapper: Handle, key: Key) -> JsResult<Option<OwnProperty<'s>>> {
        Ok(string_property(cx, wrapper, key).or_else(|| ordinary::get_own_property(cx, wrapper, key)))
    }

    fn define_own_property(
        &self,
        cx: &mut Scope,
        wrapper: Handle,
        key: Key,
        descriptor: &Descriptor,
    ) -> JsResult<bool> {
        Ok(match string_property(cx, wrapper, key) {
            Some(current) => descriptor.is_compatible(cx, false, Some(current)),
            None => ordinary::define_own_property(cx, wrapper, key, descriptor),
        })
    }

    fn delete(&self, cx: &mut Scope, wrapper: Handle, key: Key) -> JsResult<bool> {
        Ok(string_property(cx, wrapper, key).is_none() && ordinary::delete(cx, wrapper, key))
    }

    fn own_keys<'s>(&self, cx: &mut Scope<'s>, wrapper: Handle) -> JsResult<Keys<'s>> {
        let length = string::length(wrapper.field(cx, WRAPPED));
        let keys = Keys::new(cx, length + 1);
        (0..length as u32).for_each(|index| keys.push(cx, Key::index(index)));
        ordinary::push_index_keys(cx, wrapper, keys);
        keys.push(cx, name!(cx, "length"));
        ordinary::push_named_keys(cx, wrapper, keys);
        Ok(keys)
    }
}
