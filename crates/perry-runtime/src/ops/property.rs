//! <https://tc39.es/ecma262/#sec-operations-on-objects>

use crate::builtins::{function as function_builtins, primitive};
use crate::object::cache::{self, Site, Store};
use crate::object::storage::{self, Change};
use crate::object::{elements, ordinary};
use crate::prelude::*;
use crate::shape::{self, flags};

/// A walk along prototypes that proxies supply gives up after so many.
pub(crate) const MAX_PROTOTYPE_CHAIN: usize = 1 << 20;

/// Get, or GetV: `target` may be any value.
pub fn get<'s>(cx: &mut Scope<'s>, target: Handle, key: Key) -> JsResult<Handle<'s>> {
    let found = match key.index_value() {
        Some(index) => try_get_element(cx, target.get(cx), index),
        None if target.is_cell() => cache::try_load(cx, target.get(cx), key, None),
        None => None,
    };
    match found {
        Some(value) => Ok(cx.root(value)),
        None => get_slowly(cx, target, key, None),
    }
}

/// An element that is plain data and the target's own.
#[inline(always)]
pub(crate) fn try_get_element<'h>(cx: &'h Scope, target: Value<'h>, index: u32) -> Option<Value<'h>> {
    match target.tag()? {
        Tag::Array if array::is_dense(target) => {
            array::element(target, index as usize).or_else(|| array::is_simple(cx, target).then_some(Value::UNDEFINED))
        }
        Tag::Array | Tag::Object => match elements::find(target, index) {
            Some((value, attributes)) => (!attributes.is_accessor()).then_some(value),
            None => inherits_no_elements(cx, target).then_some(Value::UNDEFINED),
        },
        Tag::TypedArray => crate::builtins::binary::typed_array::try_get(target, index as usize),
        Tag::String => {
            let text = string::try_text(target).filter(|text| (index as usize) < text.len())?;
            Some(string::character(cx, text.unit(index as usize).try_into().ok()?))
        }
        _ => None,
    }
}

/// For a plain object or an array.
#[inline]
fn inherits_no_elements(cx: &Scope, object: Value) -> bool {
    shape::of(cx, object).prototype_id.get() <= shape::prototype_id::DEFAULT
        && cx.isolate().is_intact(perry_abi::Fuse::NoInheritedElements)
}

#[inline(never)]
pub(crate) fn get_slowly<'s>(
    cx: &mut Scope<'s>,
    target: Handle,
    key: Key,
    site: Option<&Site>,
) -> JsResult<Handle<'s>> {
    if target.is_nullish() {
        return Err(type_error!(cx, "Cannot read properties of {} (reading '{key}')", describe(cx, target)));
    }
    let Some(index) = key.index_value() else {
        if target.has_tag(Tag::Proxy) && !key.is_private() {
            return object::get(cx, target, key, target);
        } else if target.is_cell() {
            return cache::load(cx, target, key, target, site);
        }
        let prototype = primitive::prototype_of(cx, target);
        return match cache::try_load(cx, prototype.get(cx), key, None) {
            Some(value) => Ok(cx.root(value)),
            None => cache::load(cx, prototype, key, target, None),
        };
    };
    if target.is_string() && (index as usize) < string::length(target) {
        return Ok(string::substring(cx, target, index as usize..index as usize + 1));
    }
    let holder = if target.is_object() { cx.root(target) } else { primitive::prototype_of(cx, target) };
    object::get(cx, holder, key, target)
}

#[inline]
pub fn get_index<'s>(cx: &mut Scope<'s>, target: Handle, index: u64) -> JsResult<Handle<'s>> {
    let key = Key::from_integer(cx, index);
    get(cx, target, key)
}

/// GetMethod: `None` for `undefined` or `null`.
pub fn get_method<'s>(cx: &mut Scope<'s>, target: Handle, key: Key) -> JsResult<Option<Handle<'s>>> {
    let method = get(cx, target, key)?;
    if method.is_nullish() { Ok(None) } else { function::require_callable(cx, method).map(|()| Some(method)) }
}

pub fn invoke<'s>(cx: &mut Scope<'s>, target: Handle, key: Key, arguments: &[Handle]) -> JsResult<Handle<'s>> {
    let method = get(cx, target, key)?;
    call(cx, method, target, arguments)
}

/// Stores an element, if that needs no allocation and runs no user code. Says whether it did.
#[inline(always)]
pub(crate) fn try_set_element(cx: &Scope, target: Value, index: u32, value: Value) -> bool {
    match target.tag() {
        Some(Tag::Array) if array::is_dense(target) => {
            let position = index as usize;
            let fits = array::element(target, position).is_some()
                || position < array::capacity(cx, target) && array::is_simple(cx, target);
            if fits {
                array::set_element(cx, target, position, value);
                if position as u64 >= array::length(target) {
                    array::set_dense_length(cx, target, position + 1);
                }
            }
            fits
        }
        Some(Tag::Array) => elements::try_write(cx, target, index, value, || false),
        Some(Tag::TypedArray) => crate::builtins::binary::typed_array::try_set(target, index as usize, value),
        Some(Tag::Object) => elements::try_write(cx, target, index, value, || {
            !shape::of(cx, target).has(flags::NOT_EXTENSIBLE | flags::WATCHED) && inherits_no_elements(cx, target)
        }),
        _ => false,
    }
}

/// Assigns to a property of any value, and says whether that was allowed.
pub fn try_set(cx: &mut Scope, target: Handle, key: Key, value: Handle) -> JsResult<bool> {
    let is_done = match key.index_value() {
        Some(index) => try_set_element(cx, target.get(cx), index, value.get(cx)),
        None => target.is_cell() && cache::try_store(cx, target.get(cx), key, value.get(cx), Store::Assign, None),
    };
    if is_done { Ok(true) } else { set_slowly(cx, target, key, value, None) }
}

#[inline(never)]
pub(crate) fn set_slowly(
    cx: &mut Scope,
    target: Handle,
    key: Key,
    value: Handle,
    site: Option<&Site>,
) -> JsResult<bool> {
    let cx = &mut *cx.nested();
    if target.is_nullish() {
        return Err(type_error!(cx, "Cannot set properties of {} (setting '{key}')", describe(cx, target)));
    }
    match key.index_value() {
        Some(index) if array::is_simple(cx, target) && array::try_put(cx, target, index as usize, value) => {
            return Ok(true);
        }
        Some(_) => {}
        None if array::is_dense(target) && key == name!(cx, "length") => {
            if let Some(length) = crate::ops::number_as_index(value) {
                return Ok(array::resize(cx, target, length));
            }
        }
        None if target.is_object() => return cache::store(cx, target, key, value, Store::Assign, site),
        None if key.is_private() => return Err(error::missing_private_name(cx, key, "write", "to")),
        None => {}
    }
    let holder = to_object(cx, target)?;
    object::set(cx, holder, key, value, target)
}

/// Set, which throws if the assignment is refused.
pub fn set(cx: &mut Scope, target: Handle, key: Key, value: Handle) -> JsResult<()> {
    if try_set(cx, target, key, value)? { Ok(()) } else { Err(error::failed_assignment(cx, target, key)) }
}

#[inline]
pub fn set_index(cx: &mut Scope, target: Handle, index: u64, value: Handle) -> JsResult<()> {
    let key = Key::from_integer(cx, index);
    set(cx, target, key, value)
}

pub fn create_data_property(cx: &mut Scope, object: Handle, key: Key, value: Handle) -> JsResult<bool> {
    match key.index_value() {
        Some(index) if array::is_dense(object) && array::try_put(cx, object, index as usize, value) => Ok(true),
        Some(_) => object::define_own_property(cx, object, key, &Descriptor::data(value, Attributes::DEFAULT)),
        None if cache::try_store(cx, object.get(cx), key, value.get(cx), Store::Define, None) => Ok(true),
        None => cache::store(cx, object, key, value, Store::Define, None),
    }
}

pub fn create_data_property_or_throw(cx: &mut Scope, object: Handle, key: Key, value: Handle) -> JsResult<()> {
    if create_data_property(cx, object, key, value)? { Ok(()) } else { Err(error::failed_definition(cx, object, key)) }
}

#[inline]
pub fn create_index(cx: &mut Scope, object: Handle, index: u64, value: Handle) -> JsResult<()> {
    let key = Key::from_integer(cx, index);
    create_data_property_or_throw(cx, object, key, value)
}

pub fn define_property_or_throw(cx: &mut Scope, object: Handle, key: Key, descriptor: &Descriptor) -> JsResult<()> {
    if object::define_own_property(cx, object, key, descriptor)? {
        Ok(())
    } else {
        Err(error::failed_definition(cx, object, key))
    }
}

pub fn delete_property_or_throw(cx: &mut Scope, object: Handle, key: Key) -> JsResult<()> {
    if object::delete(cx, object, key)? { Ok(()) } else { Err(error::failed_deletion(cx, object, key)) }
}

/// For a private name, whether the object has it as its own.
pub fn has_property(cx: &mut Scope, object: Handle, key: Key) -> JsResult<bool> {
    match key.index_value() {
        Some(index) if array::is_simple(cx, object) => Ok(array::element(object.get(cx), index as usize).is_some()),
        Some(index)
            if matches!(object.header().tag, Tag::Array | Tag::Object)
                && elements::find(object.get(cx), index).is_some() =>
        {
            Ok(true)
        }
        Some(_) => object::has(cx, object, key),
        None if key.is_private() => has_own_property(cx, object, key),
        None => cache::try_has(cx, object.get(cx), key).map_or_else(|| cache::has(cx, object, key), Ok),
    }
}

pub fn has_own_property(cx: &mut Scope, object: Handle, key: Key) -> JsResult<bool> {
    let shape = shape::of(cx, object);
    if key.index_value().is_none() && !shape.has(flags::UNBORN_PROPERTIES) && shape.exotic_for(key).is_none() {
        return Ok(storage::find(shape, object.get(cx), key).is_some());
    }
    Ok(object::get_own_property(&mut cx.nested(), object, key)?.is_some())
}

#[inline]
pub fn length_of_array_like(cx: &mut Scope, object: Handle) -> JsResult<u64> {
    if object.has_tag(Tag::Array) {
        return Ok(array::length(object));
    }
    let cx = &mut *cx.nested();
    let length = get(cx, object, name!(cx, "length"))?;
    to_length(cx, length)
}

/// A dense array, which may be the object itself, and may have holes that stand for `undefined`.
pub fn create_list_from_array_like<'s>(cx: &mut Scope<'s>, object: Handle) -> JsResult<Handle<'s>> {
    if array::is_simple(cx, object) {
        return Ok(cx.root(object));
    }
    if !object.is_object() {
        return Err(type_error!(cx, "CreateListFromArrayLike called on non-object"));
    }
    let length = length_of_array_like(cx, object)?;
    if length > array::MAX_DENSE_LENGTH as u64 / 8 {
        return Err(array::invalid_length(cx));
    }
    let list = array::with_capacity(cx, length as usize);
    for index in 0..length {
        let cx = &mut *cx.nested();
        let element = get_index(cx, object, index)?;
        array::push_within_capacity(cx, list, element);
    }
    Ok(list)
}

/// `None` stands for the default constructor.
pub fn species_constructor<'s>(cx: &mut Scope<'s>, object: Handle) -> JsResult<Option<Handle<'s>>> {
    let Some(constructor) = get(cx, object, name!(cx, "constructor"))?.to_option() else { return Ok(None) };
    if !constructor.is_object() {
        return Err(type_error!(cx, "The .constructor property is not an object"));
    }
    match get(cx, constructor, symbol::SPECIES)? {
        species if species.is_nullish() => Ok(None),
        species if function::is_constructor(species) => Ok(Some(species)),
        _ => Err(type_error!(cx, "object.constructor[Symbol.species] is not a constructor")),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IntegrityLevel {
    Sealed,
    Frozen,
}

pub fn set_integrity_level(cx: &mut Scope, object: Handle, level: IntegrityLevel) -> JsResult<bool> {
    let is_frozen = level == IntegrityLevel::Frozen;
    if Class::of(cx, object).exotic.is_none() || object.has_tag(Tag::Array) {
        ordinary::restrict(cx, object, if is_frozen { Change::Freeze } else { Change::Seal });
        return Ok(true);
    }
    if !object::prevent_extensions(cx, object)? {
        return Ok(false);
    }
    for key in object::own_keys(cx, object)?.iter() {
        let cx = &mut *cx.nested();
        let mut descriptor = Descriptor { configurable: Some(false), ..Descriptor::default() };
        if is_frozen {
            let Some(property) = object::get_own_property(cx, object, key)? else { continue };
            descriptor.writable = (!property.is_accessor()).then_some(false);
        }
        define_property_or_throw(cx, object, key, &descriptor)?;
    }
    Ok(true)
}

pub fn test_integrity_level(cx: &mut Scope, object: Handle, level: IntegrityLevel) -> JsResult<bool> {
    if object::is_extensible(cx, object)? {
        return Ok(false);
    }
    let forbidden = if level == IntegrityLevel::Frozen { Attributes::HIDDEN } else { Attributes::CONFIGURABLE };
    for key in object::own_keys(cx, object)?.iter() {
        if object::get_own_property(&mut cx.nested(), object, key)?
            .is_some_and(|property| property.attributes.has(forbidden))
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// <https://tc39.es/ecma262/#sec-instanceofoperator>
pub fn instance_of(cx: &mut Scope, value: Handle, class: Handle) -> JsResult<bool> {
    if !class.is_object() {
        return Err(type_error!(cx, "Right-hand side of 'instanceof' is not an object"));
    }
    match get_method(cx, class, symbol::HAS_INSTANCE)? {
        Some(method) if !function_builtins::HAS_INSTANCE.is(method) => {
            Ok(call(cx, method, class, &[value])?.is_truthy())
        }
        None if !class.is_callable() => Err(type_error!(cx, "Right-hand side of 'instanceof' is not callable")),
        _ => ordinary_has_instance(cx, class, value),
    }
}

pub fn ordinary_has_instance(cx: &mut Scope, class: Handle, value: Handle) -> JsResult<bool> {
    if !class.is_callable() {
        return Ok(false);
    }
    if let Some(target) = function_builtins::bound_target(cx, class) {
        cx.check_stack()?;
        return instance_of(cx, value, target);
    }
    if !value.is_object() {
        return Ok(false);
    }
    let prototype = get(cx, class, name!(cx, "prototype"))?;
    if !prototype.is_object() {
        return Err(type_error!(
            cx,
            "Function has non-object prototype '{}' in instanceof check",
            describe(cx, prototype)
        ));
    }
    inherits_from(cx, value, prototype)
}

/// Whether `prototype` is on the chain of an object.
pub fn inherits_from(cx: &mut Scope, object: Handle, prototype: Handle) -> JsResult<bool> {
    let ancestor = cx.variable(object);
    for _ in 0..MAX_PROTOTYPE_CHAIN {
        ancestor.set(object::get_prototype_of(&mut cx.nested(), ancestor.handle())?);
        if ancestor.is_null() || ancestor.is(prototype) {
            return Ok(!ancestor.is_null());
        }
    }
    Err(error::stack_overflow(cx))
}
