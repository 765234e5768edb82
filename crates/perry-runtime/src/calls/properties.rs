//! Property access, past the fast paths.

use crate::builtins::GLOBAL;
use crate::object::cache::{self, Store};
use crate::object::{enumerate, storage};
use crate::ops::{get_slowly, set_slowly};
use crate::prelude::*;
use crate::shape;

pub fn get_named<'s>(cx: &mut Scope<'s>, object: Handle, key: Handle, site: &Site) -> JsResult<Handle<'s>> {
    get_slowly(cx, object, Key::from_interned(key), Some(site))
}

pub fn set_named(cx: &mut Scope, object: Handle, key: Handle, value: Handle, site: &Site) -> JsResult<()> {
    let key = Key::from_interned(key);
    if set_slowly(cx, object, key, value, Some(site))? {
        Ok(())
    } else {
        Err(error::failed_assignment(cx, object, key))
    }
}

pub fn set_named_sloppy(cx: &mut Scope, object: Handle, key: Handle, value: Handle, site: &Site) -> JsResult<()> {
    set_slowly(cx, object, Key::from_interned(key), value, Some(site)).map(drop)
}

pub fn define_named(cx: &mut Scope, object: Handle, key: Handle, value: Handle, site: &Site) -> JsResult<()> {
    let key = Key::from_interned(key);
    if cache::store(cx, object, key, value, Store::Define, Some(site))? {
        Ok(())
    } else {
        Err(error::failed_definition(cx, object, key))
    }
}

pub fn reserve_named(cx: &mut Scope, object: Handle, key: Handle, site: &Site) -> JsResult<()> {
    let placeholder = if object.has_tag(Tag::Object) { cx.int(0) } else { Handle::UNDEFINED };
    define_named(cx, object, key, placeholder, site)
}

/// The key of an access whose base is checked first, so that a nullish base runs no conversion.
fn key_for<'s>(cx: &mut Scope<'s>, base: Handle, key: Handle) -> JsResult<Key<'s>> {
    if base.is_nullish() && key.is_object() {
        let shown = describe(cx, key);
        return Ok(Key::from_utf8(cx, &shown));
    }
    to_property_key(cx, key)
}

pub fn get_keyed<'s>(cx: &mut Scope<'s>, object: Handle, key: Handle, site: &Site) -> JsResult<Handle<'s>> {
    if let Some(site) = site.for_symbol(key) {
        return get_named(cx, object, key, site);
    }
    let key = key_for(cx, object, key)?;
    get(cx, object, key)
}

pub fn set_keyed(cx: &mut Scope, object: Handle, key: Handle, value: Handle, site: &Site) -> JsResult<()> {
    if let Some(site) = site.for_symbol(key) {
        return set_named(cx, object, key, value, site);
    }
    let key = key_for(cx, object, key)?;
    set(cx, object, key, value)
}

pub fn set_keyed_sloppy(cx: &mut Scope, object: Handle, key: Handle, value: Handle, site: &Site) -> JsResult<()> {
    if let Some(site) = site.for_symbol(key) {
        return set_named_sloppy(cx, object, key, value, site);
    }
    let key = key_for(cx, object, key)?;
    try_set(cx, object, key, value).map(drop)
}

pub fn define_keyed(cx: &mut Scope, object: Handle, key: Handle, value: Handle) -> JsResult<()> {
    let key = to_property_key(cx, key)?;
    create_data_property_or_throw(cx, object, key, value)
}

pub fn has_keyed(cx: &mut Scope, object: Handle, key: Handle) -> JsResult<bool> {
    if !object.is_object() {
        return Err(type_error!(
            cx,
            "Cannot use 'in' operator to search for '{}' in {}",
            describe(cx, key),
            describe(cx, object)
        ));
    }
    let key = to_property_key(cx, key)?;
    has_property(cx, object, key)
}

pub fn has_own(cx: &mut Scope, object: Handle, key: Handle) -> JsResult<bool> {
    let key = to_property_key(cx, key)?;
    let object = to_object(cx, object)?;
    has_own_property(cx, object, key)
}

pub fn delete(cx: &mut Scope, object: Handle, key: Handle, strict: i64) -> JsResult<bool> {
    let (object, key) = (to_object(cx, object)?, to_property_key(cx, key)?);
    if strict != 0 { delete_property_or_throw(cx, object, key).map(|()| true) } else { object::delete(cx, object, key) }
}

pub fn get_super<'s>(
    cx: &mut Scope<'s>,
    home: Handle,
    key: Handle,
    receiver: Handle,
    _: &Site,
) -> JsResult<Handle<'s>> {
    let base = object::ordinary::get_prototype_of(cx, home);
    let key = key_for(cx, base, key)?;
    if base.is_null() {
        return get(cx, base, key);
    }
    if key.index_value().is_some() {
        return object::get(cx, base, key, receiver);
    }
    match cache::try_load(cx, base.get(cx), key, None) {
        Some(value) => Ok(cx.root(value)),
        None => cache::load(cx, base, key, receiver, None),
    }
}

pub fn set_super(
    cx: &mut Scope,
    home: Handle,
    key: Handle,
    value: Handle,
    receiver: Handle,
    strict: i64,
) -> JsResult<()> {
    let base = object::ordinary::get_prototype_of(cx, home);
    let key = key_for(cx, base, key)?;
    if base.is_null() {
        return set(cx, base, key, value);
    }
    if object::set(cx, base, key, value, receiver)? || strict == 0 {
        Ok(())
    } else {
        Err(error::failed_assignment(cx, receiver, key))
    }
}

fn find_global<'s>(cx: &mut Scope<'s>, name: Handle, site: &Site) -> JsResult<Option<Handle<'s>>> {
    let (global, key) = (GLOBAL.get(cx), Key::from_interned(name));
    if !site.payload(cx).is_empty() {
        return Ok(Some(cx.root(site.payload(cx))));
    }
    if let Some(value) = crate::lexical::read(cx, key)? {
        return Ok(Some(value));
    }
    match storage::lookup(cx, global, key) {
        Some((place, attributes)) if !attributes.is_accessor() => {
            let value = cx.root(place.read(global.get(cx)));
            if !attributes.has(Attributes::VOLATILE) {
                site.set_global(cx, key, value);
            }
            Ok(Some(value))
        }
        _ if has_property(cx, global, key)? => get(cx, global, key).map(Some),
        _ => Ok(None),
    }
}

pub fn get_global<'s>(cx: &mut Scope<'s>, name: Handle, site: &Site) -> JsResult<Handle<'s>> {
    find_global(cx, name, site)?.ok_or_else(|| not_defined(cx, name))
}

pub fn probe_global<'s>(cx: &mut Scope<'s>, name: Handle, site: &Site) -> JsResult<Handle<'s>> {
    Ok(find_global(cx, name, site)?.unwrap_or(Handle::UNDEFINED))
}

pub fn set_global(cx: &mut Scope, name: Handle, value: Handle, strict: i64) -> JsResult<()> {
    let (global, key) = (GLOBAL.get(cx), Key::from_interned(name));
    if crate::lexical::write(cx, key, value)? {
        return Ok(());
    }
    if strict == 0 {
        return try_set(cx, global, key, value).map(drop);
    }
    if has_property(cx, global, key)? { set(cx, global, key, value) } else { Err(not_defined(cx, name)) }
}

fn not_defined(cx: &mut Scope, name: Handle) -> Thrown {
    throw_error!(cx, Reference, "{} is not defined", describe(cx, name))
}

pub fn enumerate_keys<'s>(cx: &mut Scope<'s>, object: Handle) -> JsResult<Handle<'s>> {
    if object.is_nullish() {
        return Ok(array::with_capacity(cx, 0));
    }
    let object = to_object(cx, object)?;
    enumerate::for_in_keys(cx, object)
}

pub fn still_has_key(cx: &mut Scope, object: Handle, key: Handle, _: Handle) -> JsResult<bool> {
    if !object.is_object() || shape::of(cx, object).class.tag == Tag::Proxy {
        return Ok(true);
    }
    has_keyed(cx, object, key)
}
