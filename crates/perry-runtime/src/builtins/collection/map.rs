//! <https://tc39.es/ecma262/#sec-map-objects>

use super::*;
use crate::builtins::iterator::ITERATOR_PROTOTYPE;
use perry_abi::cell::{layout, shape};

pub static MAP_CLASS: Class =
    Class::new(Tag::Map, abi::WORDS as u8 - 2, &MAP_PROTOTYPE).with_fixed_shape(shape::MAP, layout::NONE);

pub static MAP: Intrinsic = Intrinsic::constructor(
    &Native::constructor("Map", 0, |cx, _, args| construct_collection(cx, args, (&MAP_CLASS, "Map"), &SET, map_set)),
    &MAP_PROTOTYPE,
    &[
        Member::method("groupBy", 2, |cx, _, args| group_by(cx, args, "Map.groupBy", |cx, key| Ok(cx.root(key)))),
        Member::species(),
    ],
);

macro_rules! method {
    ($name:literal, $length:literal, $($function:tt)*) => {
        Member::method($name, $length, checked!(MAP_CLASS, concat!("Map.prototype.", $name), $($function)*))
    };
}

static MAP_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &MAP,
    &[
        method!("get", 1, |cx, map, args| Ok(map_get(cx, map, args.get(0)))),
        Member::native(&SET, "set"),
        method!("has", 1, |cx, map, args| Ok(Handle::boolean(has(cx, map, args.get(0))))),
        method!("delete", 1, |cx, map, args| Ok(Handle::boolean(delete(cx, map, args.get(0))))),
        method!("clear", 0, |cx, map, _| {
            clear::<2>(cx, map);
            Ok(Handle::UNDEFINED)
        }),
        Member::intrinsic("entries", &ENTRIES),
        Member::library("forEach", perry_abi::LibraryFunction::MapForEach),
        method!("keys", 0, |cx, map, _| Ok(new_iterator(cx, map, IterationKind::Keys))),
        Member::getter(
            "size",
            checked!(MAP_CLASS, "get Map.prototype.size", |cx, map, _| Ok(cx.unsigned(size(map) as u64))),
        ),
        method!("values", 0, |cx, map, _| Ok(new_iterator(cx, map, IterationKind::Values))),
        method!("getOrInsert", 2, |cx, map, args| get_or_insert(cx, map, args.get(0), |_, _| Ok(args.get(1)))),
        method!("getOrInsertComputed", 2, |cx, map, args| {
            require_callable(cx, args.get(1))?;
            get_or_insert(cx, map, args.get(0), |cx, key| call(cx, args.get(1), Handle::UNDEFINED, &[key]))
        }),
        Member::to_string_tag("Map"),
        Member::intrinsic("@@iterator", &ENTRIES),
    ],
)
.on_change(iterator::on_prototype_change);

static SET: Native = Native::new(
    "set",
    2,
    checked!(MAP_CLASS, "Map.prototype.set", |cx, map, args| map_set(cx, map, args.get(0), args.get(1)).map(|()| map)),
);

static ENTRIES: Intrinsic = Intrinsic::function(
    &Native::new(
        "entries",
        0,
        checked!(MAP_CLASS, "Map.prototype.entries", |cx, map, _| Ok(new_iterator(cx, map, IterationKind::Entries))),
    ),
    &[],
);

pub(super) static MAP_ITERATOR: Class = Class::new(Tag::MapIterator, 4, &MAP_ITERATOR_PROTOTYPE)
    .with_fixed_shape(shape::word(32, 6), layout::NONE)
    .with_stepper(step::<2>);

static MAP_ITERATOR_PROTOTYPE: Intrinsic =
    Intrinsic::object(&[Member::iterator_next(&MAP_ITERATOR), Member::to_string_tag("Map Iterator")])
        .with_parent(&ITERATOR_PROTOTYPE)
        .on_change(iterator::on_prototype_change);

fn get_or_insert<'s>(
    cx: &mut Scope<'s>,
    map: Handle,
    key: Handle<'s>,
    make: impl FnOnce(&mut Scope<'s>, Handle<'s>) -> JsResult<Handle<'s>>,
) -> JsResult<Handle<'s>> {
    let found = map_get(cx, map, key);
    if !found.is_undefined() || has(cx, map, key) {
        return Ok(found);
    }
    let key = key.number_value().map_or(key, |number| cx.number(number + 0.0));
    let value = make(cx, key)?;
    map_set(cx, map, key, value).map(|()| value)
}

/// <https://tc39.es/ecma262/#sec-groupby>: a Map of arrays, by the keys that `coerce` makes of the callback's results.
pub(crate) fn group_by<'s>(
    cx: &mut Scope<'s>,
    args: Args,
    method: &str,
    coerce: for<'n> fn(&mut Scope<'n>, Handle) -> JsResult<Handle<'n>>,
) -> JsResult<Handle<'s>> {
    require_object_coercible(cx, args.get(0), method)?;
    require_callable(cx, args.get(1))?;
    let (groups, mut indices) = (MAP_CLASS.create(cx), 0..);
    iterate(cx, args.get(0), |cx, item| {
        let key = call(cx, args.get(1), Handle::UNDEFINED, &[item, cx.unsigned(indices.next().unwrap_or_default())])?;
        let key = coerce(cx, key)?;
        let group = get_or_insert(cx, groups, key, |cx, _| Ok(array::with_capacity(cx, 1)))?;
        array::push(cx, group, item);
        Ok(())
    })?;
    Ok(groups)
}
