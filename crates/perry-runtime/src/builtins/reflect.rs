//! <https://tc39.es/ecma262/#sec-reflect-object>

use super::object::{own_descriptor, own_keys_where, require_object, require_prototype};
use crate::prelude::*;

/// A function whose first argument must be an object.
macro_rules! on_target {
    ($name:literal, $length:literal, |$cx:ident, $target:ident, $args:pat_param| $body:expr) => {
        Member::method($name, $length, |$cx, _, args| {
            let ($target, $args) = (args.get(0), args.skip(1));
            require_object($cx, $target, concat!("Reflect.", $name))?;
            $body
        })
    };
}

pub static REFLECT: Intrinsic = Intrinsic::namespace(
    "Reflect",
    &[
        on_target!("defineProperty", 3, |cx, target, args| {
            let (key, descriptor) = (to_property_key(cx, args.get(0))?, Descriptor::from_object(cx, args.get(1))?);
            object::define_own_property(cx, target, key, &descriptor).map(Handle::boolean)
        }),
        on_target!("deleteProperty", 2, |cx, target, args| to_property_key(cx, args.get(0))
            .and_then(|key| object::delete(cx, target, key))
            .map(Handle::boolean)),
        Member::method("apply", 3, apply),
        Member::method("construct", 2, reflect_construct),
        on_target!("get", 2, |cx, target, args| {
            let key = to_property_key(cx, args.get(0))?;
            if args.len() > 1 { object::get(cx, target, key, args.get(1)) } else { get(cx, target, key) }
        }),
        on_target!("getOwnPropertyDescriptor", 2, |cx, target, args| own_descriptor(cx, target, args.get(0))),
        on_target!("getPrototypeOf", 1, |cx, target, _| object::get_prototype_of(cx, target)),
        on_target!("has", 2, |cx, target, args| to_property_key(cx, args.get(0))
            .and_then(|key| has_property(cx, target, key))
            .map(Handle::boolean)),
        on_target!("isExtensible", 1, |cx, target, _| object::is_extensible(cx, target).map(Handle::boolean)),
        on_target!("ownKeys", 1, |cx, target, _| own_keys_where(cx, target, |_| true)),
        on_target!("preventExtensions", 1, |cx, target, _| object::prevent_extensions(cx, target).map(Handle::boolean)),
        on_target!("set", 3, |cx, target, args| {
            let (key, value) = (to_property_key(cx, args.get(0))?, args.get(1));
            if args.len() > 2 {
                object::set(cx, target, key, value, args.get(2))
            } else {
                try_set(cx, target, key, value)
            }
            .map(Handle::boolean)
        }),
        on_target!("setPrototypeOf", 2, |cx, target, args| {
            require_prototype(cx, args.get(0))?;
            object::set_prototype_of(cx, target, args.get(0)).map(Handle::boolean)
        }),
    ],
);

fn apply<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    super::function::require_applicable(cx, args.get(0))?;
    let list = create_list_from_array_like(cx, args.get(2))?;
    call_with(cx, args.get(0), args.get(1), Spread(list))
}

fn reflect_construct<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (target, new_target) = (args.get(0), args.get(if args.len() > 2 { 2 } else { 0 }));
    if let Some(wrong) = [target, new_target].into_iter().find(|&value| !function::is_constructor(value)) {
        return Err(type_error!(cx, "{} is not a constructor", describe(cx, wrong)));
    }
    let mut list = create_list_from_array_like(cx, args.get(1))?;
    if list.is(args.get(1)) {
        // Reading the new target's `prototype` could change the array.
        list = array::copy_range(cx, list, 0..array::length(list) as usize);
    }
    construct_with(cx, target, Spread(list), new_target)
}
