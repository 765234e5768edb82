//! Objects: making them, and their internal methods, which dispatch to [`ordinary`] or to the class's [`Exotic`].

pub(crate) mod cache;
mod class;
mod copy;
mod descriptor;
pub(crate) mod elements;
pub(crate) mod enumerate;
pub mod ordinary;
pub(crate) mod storage;
pub(crate) mod watch;

pub use class::{Class, Exotic, FIRST_FIELD, Stepper};
pub use copy::{Template, copy_data_properties, from_properties};
pub(crate) use copy::{assign_plain, build, clone, clone_without};
pub use descriptor::{Attributes, Descriptor, OwnProperty};
pub use enumerate::{enumerable_own_keys, for_each_plain_property};
pub use storage::identity_hash;

use crate::builtins::object::OBJECT_PROTOTYPE;
use crate::prelude::*;
use crate::shape::{self, flags};
use perry_abi::cell::{layout, object as abi, shape as shape_abi};

/// Plain objects, and the instances of a program's own constructors.
pub static OBJECT: Class = Class::new(Tag::Object, 0, &OBJECT_PROTOTYPE)
    .with_capacity(abi::DEFAULT_CAPACITY as u8)
    .with_fixed_shape(shape_abi::EMPTY_OBJECT, layout::FIRST_CONSTANT);

/// `{}`.
#[inline]
pub fn new<'s>(cx: &mut Scope<'s>) -> Handle<'s> {
    OBJECT.create(cx)
}

/// `Object.create(prototype)`.
pub fn create<'s>(cx: &mut Scope<'s>, prototype: Handle) -> Handle<'s> {
    OBJECT.create_with_prototype(cx, prototype)
}

/// Adds a named property that an ordinary, extensible object does not have yet. It runs no user code.
pub fn add(cx: &mut Scope, object: Handle, key: Key, value: Handle, attributes: Attributes) {
    let cx = &mut *cx.nested();
    if function::is_birth_key(key) {
        function::give_properties(cx, object);
    }
    storage::add(cx, object, key, value, attributes, false);
}

fn exotic(cx: &Scope, object: Handle) -> Option<&'static dyn Exotic> {
    shape::of(cx, object).class.exotic
}

#[inline]
fn exotic_for(cx: &Scope, object: Handle, key: Key) -> Option<&'static dyn Exotic> {
    shape::of(cx, object).exotic_for(key)
}

/// `[[GetPrototypeOf]]`: an object, or `null`.
pub fn get_prototype_of<'s>(cx: &mut Scope<'s>, object: Handle) -> JsResult<Handle<'s>> {
    match exotic(cx, object) {
        Some(exotic) => exotic.get_prototype_of(cx, object),
        None => Ok(ordinary::get_prototype_of(cx, object)),
    }
}

/// `[[SetPrototypeOf]]`.
pub fn set_prototype_of(cx: &mut Scope, object: Handle, prototype: Handle) -> JsResult<bool> {
    match exotic(cx, object) {
        Some(exotic) => exotic.set_prototype_of(cx, object, prototype),
        None => Ok(ordinary::set_prototype_of(cx, object, prototype)),
    }
}

/// `[[IsExtensible]]`.
pub fn is_extensible(cx: &mut Scope, object: Handle) -> JsResult<bool> {
    match exotic(cx, object) {
        Some(exotic) => exotic.is_extensible(cx, object),
        None => Ok(!shape::of(cx, object).has(flags::NOT_EXTENSIBLE)),
    }
}

/// `[[PreventExtensions]]`.
pub fn prevent_extensions(cx: &mut Scope, object: Handle) -> JsResult<bool> {
    match exotic(cx, object) {
        Some(exotic) => exotic.prevent_extensions(cx, object),
        None => Ok(ordinary::prevent_extensions(cx, object)),
    }
}

/// `[[GetOwnProperty]]`.
pub fn get_own_property<'s>(cx: &mut Scope<'s>, object: Handle, key: Key) -> JsResult<Option<OwnProperty<'s>>> {
    match exotic_for(cx, object, key) {
        Some(exotic) => exotic.get_own_property(cx, object, key),
        None => Ok(ordinary::get_own_property(cx, object, key)),
    }
}

/// `[[DefineOwnProperty]]`.
pub fn define_own_property(cx: &mut Scope, object: Handle, key: Key, descriptor: &Descriptor) -> JsResult<bool> {
    let cx = &mut *cx.nested();
    match exotic_for(cx, object, key) {
        Some(exotic) => exotic.define_own_property(cx, object, key, descriptor),
        None => Ok(ordinary::define_own_property(cx, object, key, descriptor)),
    }
}

/// `[[HasProperty]]`.
pub fn has(cx: &mut Scope, object: Handle, key: Key) -> JsResult<bool> {
    let cx = &mut *cx.nested();
    match exotic_for(cx, object, key) {
        Some(exotic) => exotic.has(cx, object, key),
        None => ordinary::has(cx, object, key),
    }
}

/// `[[Get]]`. When the receiver is the object, [`crate::ops::get`] is quicker.
pub fn get<'s>(cx: &mut Scope<'s>, object: Handle, key: Key, receiver: Handle) -> JsResult<Handle<'s>> {
    let mut cx = cx.nested();
    let value = match exotic_for(&cx, object, key) {
        Some(exotic) => exotic.get(&mut cx, object, key, receiver),
        None => ordinary::get(&mut cx, object, key, receiver),
    }?;
    Ok(cx.escape(value))
}

/// `[[Set]]`. When the receiver is the object, [`crate::ops::set`] is quicker.
pub fn set(cx: &mut Scope, object: Handle, key: Key, value: Handle, receiver: Handle) -> JsResult<bool> {
    let cx = &mut *cx.nested();
    match exotic_for(cx, object, key) {
        Some(exotic) => exotic.set(cx, object, key, value, receiver),
        None => ordinary::set(cx, object, key, value, receiver),
    }
}

/// `[[Delete]]`.
pub fn delete(cx: &mut Scope, object: Handle, key: Key) -> JsResult<bool> {
    let cx = &mut *cx.nested();
    match exotic_for(cx, object, key) {
        Some(exotic) => exotic.delete(cx, object, key),
        None => Ok(ordinary::delete(cx, object, key)),
    }
}

/// `[[OwnPropertyKeys]]`.
pub fn own_keys<'s>(cx: &mut Scope<'s>, object: Handle) -> JsResult<Keys<'s>> {
    match exotic(cx, object) {
        Some(exotic) => exotic.own_keys(cx, object),
        None => Ok(ordinary::own_keys(cx, object)),
    }
}
