//! <https://tc39.es/ecma262/#sec-set-objects>

use super::*;
use crate::builtins::iterator::ITERATOR_PROTOTYPE;
use perry_abi::cell::{layout, shape};

pub static SET_CLASS: Class =
    Class::new(Tag::Set, abi::WORDS as u8 - 2, &SET_PROTOTYPE).with_fixed_shape(shape::SET, layout::NONE);

pub static SET: Intrinsic = Intrinsic::constructor(
    &Native::constructor("Set", 0, |cx, _, args| {
        construct_collection(cx, args, (&SET_CLASS, "Set"), &ADD, |cx, set, key, _| set_add(cx, set, key))
    }),
    &SET_PROTOTYPE,
    &[Member::species()],
);

macro_rules! method {
    ($name:literal, $length:literal, $($function:tt)*) => {
        Member::method($name, $length, checked!(SET_CLASS, concat!("Set.prototype.", $name), $($function)*))
    };
}

/// A method whose argument is anything like a set.
macro_rules! binary_method {
    ($name:literal, $function:ident) => {
        method!($name, 1, |cx, set, args| SetLike::new(cx, args.get(0), $name)
            .and_then(|other| $function(cx, set, &other)))
    };
}

static SET_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &SET,
    &[
        method!("has", 1, |cx, set, args| Ok(Handle::boolean(has(cx, set, args.get(0))))),
        Member::native(&ADD, "add"),
        method!("delete", 1, |cx, set, args| Ok(Handle::boolean(delete(cx, set, args.get(0))))),
        method!("clear", 0, |cx, set, _| {
            clear::<1>(cx, set);
            Ok(Handle::UNDEFINED)
        }),
        method!("entries", 0, |cx, set, _| Ok(new_iterator(cx, set, IterationKind::Entries))),
        Member::library("forEach", perry_abi::LibraryFunction::SetForEach),
        Member::getter(
            "size",
            checked!(SET_CLASS, "get Set.prototype.size", |cx, set, _| Ok(cx.unsigned(size(set) as u64))),
        ),
        Member::intrinsic("values", &VALUES),
        Member::intrinsic("keys", &VALUES),
        binary_method!("union", union),
        binary_method!("intersection", intersection),
        binary_method!("difference", difference),
        binary_method!("symmetricDifference", symmetric_difference),
        binary_method!("isSubsetOf", is_subset_of),
        binary_method!("isSupersetOf", is_superset_of),
        binary_method!("isDisjointFrom", is_disjoint_from),
        Member::to_string_tag("Set"),
        Member::intrinsic("@@iterator", &VALUES),
    ],
)
.on_change(iterator::on_prototype_change);

static ADD: Native = Native::new(
    "add",
    1,
    checked!(SET_CLASS, "Set.prototype.add", |cx, set, args| set_add(cx, set, args.get(0)).map(|()| set)),
);

static VALUES: Intrinsic = Intrinsic::function(
    &Native::new(
        "values",
        0,
        checked!(SET_CLASS, "Set.prototype.values", |cx, set, _| Ok(new_iterator(cx, set, IterationKind::Values))),
    ),
    &[],
);

pub(super) static SET_ITERATOR: Class = Class::new(Tag::SetIterator, 4, &SET_ITERATOR_PROTOTYPE)
    .with_fixed_shape(shape::word(33, 6), layout::NONE)
    .with_stepper(step::<1>);

static SET_ITERATOR_PROTOTYPE: Intrinsic =
    Intrinsic::object(&[Member::iterator_next(&SET_ITERATOR), Member::to_string_tag("Set Iterator")])
        .with_parent(&ITERATOR_PROTOTYPE)
        .on_change(iterator::on_prototype_change);

/// <https://tc39.es/ecma262/#sec-set-records>
struct SetLike<'s> {
    object: Handle<'s>,
    size: f64,
    has: Handle<'s>,
    keys: Handle<'s>,
}

impl<'s> SetLike<'s> {
    fn new(cx: &mut Scope<'s>, object: Handle<'s>, method: &str) -> JsResult<Self> {
        if !object.is_object() {
            return Err(type_error!(cx, "Set.prototype.{method} argument must be an object"));
        }
        let size = get(cx, object, name!(cx, "size"))?;
        let size = to_number(cx, size)?.trunc();
        if size.is_nan() {
            return Err(type_error!(cx, "The .size property is NaN"));
        }
        if size < 0.0 {
            return Err(range_error!(cx, "The .size property must not be negative"));
        }
        let has = get(cx, object, name!(cx, "has"))?;
        require_callable(cx, has)?;
        let keys = get(cx, object, name!(cx, "keys"))?;
        require_callable(cx, keys).map(|()| Self { object, size, has, keys })
    }

    fn has(&self, cx: &mut Scope, key: Handle) -> JsResult<bool> {
        call(cx, self.has, self.object, &[key]).map(Peek::is_truthy)
    }

    fn keys<'t>(&self, cx: &mut Scope<'t>) -> JsResult<IteratorRecord<'t>> {
        IteratorRecord::from_method(cx, self.object, self.keys)
    }

    /// Whether `set` has each of the keys, or lacks each, as `expected` says.
    fn all_keys(&self, cx: &mut Scope, set: Handle, expected: bool) -> JsResult<bool> {
        let keys = self.keys(cx)?;
        loop {
            let cx = &mut *cx.nested();
            let Some(key) = keys.step(cx)? else { return Ok(true) };
            if has(cx, set, key) != expected {
                return keys.close(cx).map(|()| false);
            }
        }
    }

    fn is_no_smaller(&self, set: Handle) -> bool {
        size(set) as f64 <= self.size
    }
}

fn copy<'s>(cx: &mut Scope<'s>, set: Handle) -> Handle<'s> {
    let copy = SET_CLASS.create(cx);
    if size(set) != 0 {
        let table = Table::<1>::rebuild(cx, cx.load(set, TABLE));
        copy.set_field(cx, TABLE, table);
        copy.set_word(SIZE, size(set) as u64);
    }
    copy
}

fn union<'s>(cx: &mut Scope<'s>, set: Handle, other: &SetLike) -> JsResult<Handle<'s>> {
    let (keys, result) = (other.keys(cx)?, copy(cx, set));
    keys.for_each(cx, |cx, key| set_add(cx, result, key)).map(|()| result)
}

fn intersection<'s>(cx: &mut Scope<'s>, set: Handle, other: &SetLike) -> JsResult<Handle<'s>> {
    let result = SET_CLASS.create(cx);
    if other.is_no_smaller(set) {
        all_entries(cx, set, &mut |cx, [key, _]| {
            if other.has(cx, key)? { set_add(cx, result, key).map(|()| true) } else { Ok(true) }
        })?;
    } else {
        other.keys(cx)?.for_each(cx, |cx, key| if has(cx, set, key) { set_add(cx, result, key) } else { Ok(()) })?;
    }
    Ok(result)
}

fn difference<'s>(cx: &mut Scope<'s>, set: Handle, other: &SetLike) -> JsResult<Handle<'s>> {
    let result = copy(cx, set);
    if other.is_no_smaller(set) {
        all_entries(cx, result, &mut |cx, [key, _]| Ok(!other.has(cx, key)? || delete(cx, result, key)))?;
    } else {
        other.keys(cx)?.for_each(cx, |cx, key| {
            delete(cx, result, key);
            Ok(())
        })?;
    }
    Ok(result)
}

fn symmetric_difference<'s>(cx: &mut Scope<'s>, set: Handle, other: &SetLike) -> JsResult<Handle<'s>> {
    let (keys, result) = (other.keys(cx)?, copy(cx, set));
    keys.for_each(cx, |cx, key| {
        if !has(cx, set, key) {
            return set_add(cx, result, key);
        }
        delete(cx, result, key);
        Ok(())
    })?;
    Ok(result)
}

fn is_subset_of<'s>(cx: &mut Scope<'s>, set: Handle, other: &SetLike) -> JsResult<Handle<'s>> {
    Ok(Handle::boolean(other.is_no_smaller(set) && all_entries(cx, set, &mut |cx, [key, _]| other.has(cx, key))?))
}

fn is_superset_of<'s>(cx: &mut Scope<'s>, set: Handle, other: &SetLike) -> JsResult<Handle<'s>> {
    Ok(Handle::boolean(size(set) as f64 >= other.size && other.all_keys(cx, set, true)?))
}

fn is_disjoint_from<'s>(cx: &mut Scope<'s>, set: Handle, other: &SetLike) -> JsResult<Handle<'s>> {
    if other.is_no_smaller(set) {
        all_entries(cx, set, &mut |cx, [key, _]| Ok(!other.has(cx, key)?))
    } else {
        other.all_keys(cx, set, false)
    }
    .map(Handle::boolean)
}
