//! Throwing errors, in V8's words.

use crate::builtins::error as classes;
use crate::object::storage;
use crate::prelude::*;
use crate::shape::{self, flags};
use perry_abi::cell::symbol as symbol_abi;

pub use classes::{ErrorKind, new};

/// Throws a new error of an [`ErrorKind`] with a formatted message, and gives the [`Thrown`] to return in an `Err`.
#[macro_export]
macro_rules! throw_error {
    ($cx:expr, $kind:ident, $($format:tt)*) => {{
        let message = $crate::error::message(format_args!($($format)*));
        $crate::error::throw($cx, $crate::error::ErrorKind::$kind, message)
    }};
}

#[macro_export]
macro_rules! type_error {
    ($cx:expr, $($format:tt)*) => { $crate::throw_error!($cx, Type, $($format)*) };
}

#[macro_export]
macro_rules! range_error {
    ($cx:expr, $($format:tt)*) => { $crate::throw_error!($cx, Range, $($format)*) };
}

#[doc(hidden)]
#[cold]
#[inline(never)]
pub fn message(arguments: std::fmt::Arguments) -> String {
    arguments.to_string()
}

#[cold]
#[inline(never)]
pub fn throw(cx: &mut Scope, kind: ErrorKind, message: String) -> Thrown {
    let cx = &mut *cx.nested();
    let message = string::from_str(cx, &message);
    let error = new(cx, kind, message);
    cx.throw(error)
}

#[cold]
pub fn stack_overflow(cx: &mut Scope) -> Thrown {
    range_error!(cx, "Maximum call stack size exceeded")
}

#[cold]
pub fn not_callable(cx: &mut Scope, value: Handle) -> Thrown {
    type_error!(cx, "{} is not a function", describe_with_type(cx, value))
}

/// `method` is, for example, `Map.prototype.get`.
#[cold]
pub fn incompatible_receiver(cx: &mut Scope, method: &str, receiver: Handle) -> Thrown {
    type_error!(cx, "Method {method} called on incompatible receiver {}", describe(cx, receiver))
}

#[cold]
pub(crate) fn missing_private_name(cx: &mut Scope, key: Key, verb: &str, preposition: &str) -> Thrown {
    if key.word(1) as u32 & symbol_abi::BRAND != 0 {
        return type_error!(cx, "Receiver must be an instance of class {key}");
    }
    type_error!(cx, "Cannot {verb} private member {key} {preposition} an object whose class did not declare it")
}

#[cold]
pub(crate) fn repeated_private_name(cx: &mut Scope, key: Key) -> Thrown {
    if key.word(1) as u32 & symbol_abi::BRAND != 0 {
        return type_error!(cx, "Cannot initialize private methods twice on the same object");
    }
    type_error!(cx, "Cannot initialize {key} twice on the same object")
}

/// Says why an assignment was refused.
#[cold]
pub(crate) fn failed_assignment(cx: &mut Scope, target: Handle, key: Key) -> Thrown {
    let (kind, shown) = (crate::ops::type_name(target), describe(cx, target));
    let holder = match to_object(cx, target) {
        Ok(object) => cx.variable(object),
        Err(thrown) => return thrown,
    };
    while !holder.is_null() {
        if crate::builtins::proxy::is_proxy(holder) {
            return type_error!(cx, "'set' on proxy: trap returned falsish for property '{key}'");
        }
        match object::get_own_property(cx, holder.handle(), key) {
            Err(thrown) => return thrown,
            Ok(Some(found)) if found.is_accessor() => {
                return type_error!(cx, "Cannot set property {key} of {shown} which has only a getter");
            }
            Ok(Some(found)) if !found.attributes.writable() || holder.is(target) => {
                if found.attributes.writable() && target.has_tag(Tag::Array) {
                    return type_error!(
                        cx,
                        "Cannot delete property '{}' of {shown}",
                        array::length(target).saturating_sub(1)
                    );
                }
                return type_error!(cx, "Cannot assign to read only property '{key}' of {kind} '{shown}'");
            }
            Ok(Some(_)) => break,
            Ok(None) => holder.set(object::ordinary::get_prototype_of(cx, holder.handle())),
        }
    }
    if !target.is_object() {
        type_error!(cx, "Cannot create property '{key}' on {kind} '{shown}'")
    } else if object::ordinary::is_extensible(cx, target) && target.has_tag(Tag::Array) {
        type_error!(cx, "Cannot assign to read only property 'length' of object '{shown}'")
    } else {
        type_error!(cx, "Cannot add property {key}, object is not extensible")
    }
}

/// Says why a definition was refused.
#[cold]
pub(crate) fn failed_definition(cx: &mut Scope, object: Handle, key: Key) -> Thrown {
    if crate::builtins::proxy::is_proxy(object) {
        return type_error!(cx, "'defineProperty' on proxy: trap returned falsish for property '{key}'");
    }
    match object::get_own_property(cx, object, key) {
        Err(thrown) => thrown,
        Ok(Some(_)) => type_error!(cx, "Cannot redefine property: {key}"),
        Ok(None) => type_error!(cx, "Cannot define property {key}, object is not extensible"),
    }
}

#[cold]
pub(crate) fn failed_deletion(cx: &mut Scope, object: Handle, key: Key) -> Thrown {
    if crate::builtins::proxy::is_proxy(object) {
        return type_error!(cx, "'deleteProperty' on proxy: trap returned falsish for property '{key}'");
    }
    type_error!(cx, "Cannot delete property '{key}' of {}", describe(cx, object))
}

/// An own or inherited data property, found without running user code.
pub fn peek_property<'s>(cx: &mut Scope<'s>, object: Handle, key: Key) -> Option<Handle<'s>> {
    let holder = cx.variable(object);
    while holder.is_object() && shape::of(cx, holder).exotic_for(key).is_none() {
        if let Some((place, attributes)) = storage::lookup(cx, holder.handle(), key) {
            return (!attributes.is_accessor()).then(|| cx.root(place.read(holder.get(cx))));
        }
        holder.set(object::ordinary::get_prototype_of(cx, holder.handle()));
    }
    None
}

fn peek_text(cx: &mut Scope, object: Handle, key: Key) -> Option<String> {
    peek_property(cx, object, key).filter(|value| value.is_string()).map(|value| string::to_rust(value, cx))
}

/// A value as V8's messages show it. It runs no user code.
pub fn describe(cx: &mut Scope, value: Handle) -> String {
    let cx = &mut *cx.nested();
    if value.is_symbol() {
        return Key::from_interned(value).to_string();
    }
    if !value.is_object() {
        return to_string(cx, value).map_or_else(|_| String::new(), |text| string::to_rust(text, cx));
    }
    if value.has_tag(Tag::Function) {
        return crate::builtins::function::source_text(value);
    }
    if value.has_tag(Tag::Error) {
        let parts = [peek_text(cx, value, name!(cx, "name")), peek_text(cx, value, name!(cx, "message"))];
        return parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ");
    }
    if value.has_tag(Tag::Array) {
        return "[object Array]".into();
    }
    let constructor =
        peek_property(cx, value, name!(cx, "constructor")).filter(|constructor| constructor.is_callable());
    match constructor
        .and_then(|constructor| peek_text(cx, constructor, name!(cx, "name")))
        .filter(|name| !name.is_empty())
    {
        Some(name) => format!("#<{name}>"),
        None if shape::of(cx, value).has(flags::WATCHED) || constructor.is_some() || value.is_callable() => {
            "#<Object>".into()
        }
        None if crate::builtins::proxy::is_proxy(value) => "#<Object>".into(),
        None => "[object Object]".into(),
    }
}

/// A value as V8 shows it where it has no source text: `number 1`, `string "a"`, `object null`.
pub fn describe_with_type(cx: &mut Scope, value: Handle) -> String {
    let kind = crate::ops::type_name(value);
    if value.is_string() {
        format!("{kind} \"{}\"", describe(cx, value))
    } else if value.is_number() || value.is_null() || value.boolean_value().is_some() {
        format!("{kind} {}", describe(cx, value))
    } else {
        kind.into()
    }
}
