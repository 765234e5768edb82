//! The commonest cases of a few calls. None calls anything, so none saves a register. `None` sends the call on to
//! [`fast`](super::fast).

use crate::builtins::collection;
use crate::object::cache::{self, Store};
use crate::prelude::*;
use crate::shape;

super::shortcuts! {
    $ get_named set_named set_named_sloppy define_named get_keyed still_has_key add concatenate_pair map_get collection_has
}

pub(super) use {add as concatenate_pair, set_named as set_named_sloppy};

#[inline(always)]
pub(super) fn get_named<'h>(cx: &'h Scope, object: Value<'h>, key: Value, site: &Site) -> Option<Value<'h>> {
    (object.is_cell() && !site.is_due()).then(|| cache::try_load_directly(cx, object, key.bits()))?
}

#[inline(always)]
pub(super) fn set_named(cx: &Scope, object: Value, key: Value, value: Value, site: &Site) -> Option<()> {
    (object.is_cell() && !site.is_due()).then(|| cache::try_store_directly(cx, object, key, value, Store::Assign))?
}

#[inline(always)]
pub(super) fn define_named(cx: &Scope, object: Value, key: Value, value: Value, site: &Site) -> Option<()> {
    (object.is_cell() && !site.is_due()).then(|| cache::try_store_directly(cx, object, key, value, Store::Define))?
}

/// Only an atom is ever found among the cached strings.
#[inline(always)]
pub(super) fn get_keyed<'h>(cx: &'h Scope, object: Value<'h>, key: Value, _: &Site) -> Option<Value<'h>> {
    (key.is_string() && object.is_cell()).then(|| cache::try_load_directly(cx, object, key.bits()))?
}

/// An object that has the shape whose keys these are has lost none.
#[inline(always)]
pub(super) fn still_has_key(cx: &Scope, object: Value, _: Value, keys: Value) -> Option<bool> {
    (shape::if_known(cx, object)?.key_array(cx)? == keys).then_some(true)
}

#[inline(always)]
pub(super) fn add<'h>(cx: &'h Scope, left: Value<'h>, right: Value<'h>) -> Option<Value<'h>> {
    (left.is_string() && right.is_string()).then(|| string::try_rope(cx, left, right))?
}

#[inline(always)]
pub(super) fn map_get<'h>(_: &'h Scope, map: Value<'h>, key: Value<'h>) -> Option<Value<'h>> {
    collection::try_get_identical(map, key)
}

#[inline(always)]
pub(super) fn collection_has(_: &Scope, collection: Value, key: Value) -> Option<bool> {
    collection::try_has_identical(collection, key)
}
