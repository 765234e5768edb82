//! <https://tc39.es/ecma262/#sec-array-objects>. The methods that take callbacks are in `runtime/`.
//!
//! Each method does its conversions, which can run user code, and only then asks whether the array is simple enough for
//! its fast path.

mod copy;
mod from_async;
mod mutate;
mod search;

use super::array_iterator::{self, IterationKind};
use crate::prelude::*;
use perry_abi::cell::shape;
use perry_abi::{Fuse, LibraryFunction as Library};

pub static ARRAY: Intrinsic = Intrinsic::constructor(
    &Native::constructor("Array", 1, new_array),
    &ARRAY_PROTOTYPE,
    &[
        Member::method("isArray", 1, |cx, _, args| is_array(cx, args.get(0)).map(Handle::boolean)),
        Member::library("from", Library::ArrayFrom),
        Member::method("fromAsync", 1, from_async::from_async),
        Member::method("of", 0, of),
        Member::species(),
    ],
)
.on_change(|cx, key| {
    if key == Some(symbol::SPECIES) {
        cx.isolate().blow(Fuse::ArraySpecies);
    }
});

/// A method of any array-like object, which is handed over with its length.
macro_rules! method {
    ($name:literal, $length:literal, $function:expr) => {
        Member::method($name, $length, |cx, this, args| {
            let (object, length) = array_like(cx, this, concat!("Array.prototype.", $name))?;
            $function(cx, object, length, args)
        })
    };
}

pub static ARRAY_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &ARRAY,
    &[
        method!("at", 1, search::at),
        Member::method("concat", 1, copy::concat),
        method!("copyWithin", 2, mutate::copy_within),
        method!("fill", 1, mutate::fill),
        Member::library("find", Library::ArrayFind),
        Member::library("findIndex", Library::ArrayFindIndex),
        Member::library("findLast", Library::ArrayFindLast),
        Member::library("findLastIndex", Library::ArrayFindLastIndex),
        method!("lastIndexOf", 1, search::last_index_of),
        method!("pop", 0, mutate::pop),
        method!("push", 1, mutate::push),
        method!("reverse", 0, mutate::reverse),
        method!("shift", 0, mutate::shift),
        method!("unshift", 1, mutate::unshift),
        method!("slice", 2, copy::slice),
        Member::library("sort", Library::ArraySort),
        method!("splice", 2, mutate::splice),
        method!("includes", 1, search::includes),
        method!("indexOf", 1, search::index_of),
        method!("join", 1, search::join),
        Member::method("keys", 0, |cx, this, _| new_iterator(cx, this, IterationKind::Keys)),
        Member::method("entries", 0, |cx, this, _| new_iterator(cx, this, IterationKind::Entries)),
        Member::intrinsic("values", &array_iterator::VALUES),
        Member::library("forEach", Library::ArrayForEach),
        Member::library("filter", Library::ArrayFilter),
        method!("flat", 0, copy::flat),
        Member::library("flatMap", Library::ArrayFlatMap),
        Member::library("map", Library::ArrayMap),
        Member::library("every", Library::ArrayEvery),
        Member::library("some", Library::ArraySome),
        Member::library("reduce", Library::ArrayReduce),
        Member::library("reduceRight", Library::ArrayReduceRight),
        method!("toReversed", 0, copy::to_reversed),
        Member::library("toSorted", Library::ArrayToSorted),
        method!("toSpliced", 2, copy::to_spliced),
        method!("with", 2, copy::with),
        method!("toLocaleString", 0, search::to_locale_string),
        Member::intrinsic("toString", &ARRAY_TO_STRING),
        Member::intrinsic("@@iterator", &array_iterator::VALUES),
        Member::computed("@@unscopables", unscopables).with_attributes(Attributes::CONFIGURABLE),
    ],
)
.with_class(&array::ARRAY, array::initialise)
.on_change(|cx, key| {
    if key == Some(symbol::ITERATOR) {
        cx.isolate().blow(Fuse::ArrayIteration);
    } else if key == Some(name!(cx, "constructor")) {
        cx.isolate().blow(Fuse::ArraySpecies);
    }
});

pub static ARRAY_TO_STRING: Intrinsic = Intrinsic::function(&Native::new("toString", 0, array_to_string), &[]);

#[inline(always)]
fn array_like<'s>(cx: &mut Scope<'s>, this: Handle<'s>, method: &str) -> JsResult<(Handle<'s>, u64)> {
    if this.has_tag(Tag::Array) { Ok((this, array::length(this))) } else { other_array_like(cx, this, method) }
}

#[inline(never)]
fn other_array_like<'s>(cx: &mut Scope<'s>, this: Handle, method: &str) -> JsResult<(Handle<'s>, u64)> {
    require_object_coercible(cx, this, method)?;
    let object = to_object(cx, this)?;
    Ok((object, length_of_array_like(cx, object)?))
}

/// Whether an object is a simple array that still has this length.
#[inline(always)]
fn is_simple(cx: &Scope, object: Handle, length: u64) -> bool {
    array::is_simple(cx, object) && array::length(object) == length
}

/// Whether the species of an object is `Array`, without reading anything.
#[inline(always)]
fn has_default_species(cx: &Scope, object: Handle) -> bool {
    object.header().shape == shape::ARRAY && cx.isolate().is_intact(Fuse::ArraySpecies)
}

fn set_length(cx: &mut Scope, object: Handle, length: u64) -> JsResult<()> {
    set(cx, object, name!(cx, "length"), cx.unsigned(length))
}

/// An element, unless it is absent.
fn present_element<'s>(cx: &mut Scope<'s>, object: Handle, index: u64) -> JsResult<Option<Handle<'s>>> {
    let key = Key::from_integer(cx, index);
    if let Some(element) = key.index_value().and_then(|index| try_get_element(cx, object.get(cx), index)?.to_option()) {
        return Ok(Some(cx.root(element)));
    }
    if has_property(cx, object, key)? { get(cx, object, key).map(Some) } else { Ok(None) }
}

/// The start and the number of elements to remove, for `splice` and `toSpliced`.
fn splice_range(cx: &mut Scope, length: u64, args: Args) -> JsResult<(u64, u64)> {
    let start = to_relative_index(cx, args.get(0), length, 0)?;
    let count = match args.len() {
        0 => 0,
        1 => length - start,
        _ => (to_integer_or_infinity(cx, args.get(1))? as u64).min(length - start),
    };
    if length - count + args.skip(2).len() as u64 > MAX_SAFE_INTEGER {
        return Err(type_error!(cx, "Invalid array length"));
    }
    Ok((start, count))
}

fn new_array<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let result = array::ARRAY.construct(cx, args)?;
    array::initialise(cx, result);
    if args.len() == 1
        && let Some(length) = args.get(0).number_value()
    {
        if length as u32 as f64 != length {
            return Err(array::invalid_length(cx));
        }
        array::resize(cx, result, length as u32);
    } else {
        array::resize(cx, result, args.len() as u32);
        array::set_elements(cx, result, 0, args.values(cx));
    }
    Ok(result)
}

fn of<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !function::is_constructor(this) || ARRAY.is(cx, this) {
        return Ok(array::from_args(cx, args));
    }
    let result = construct(cx, this, &[cx.unsigned(args.len() as u64)])?;
    (0..).zip(args.iter()).try_for_each(|(index, value)| create_index(cx, result, index, value))?;
    set_length(cx, result, args.len() as u64).map(|()| result)
}

/// <https://tc39.es/ecma262/#sec-arrayspeciescreate>
pub fn species_create<'s>(cx: &mut Scope<'s>, original: Handle, length: u64) -> JsResult<Handle<'s>> {
    if !original.is_object() || has_default_species(cx, original) || !is_array(cx, original)? {
        return array::create(cx, length);
    }
    let mut constructor = get(cx, original, name!(cx, "constructor"))?;
    if constructor.is_object() {
        constructor = Some(get(cx, constructor, symbol::SPECIES)?)
            .filter(|species| !species.is_null())
            .unwrap_or(Handle::UNDEFINED);
    }
    if constructor.is_undefined() {
        return array::create(cx, length);
    }
    if !function::is_constructor(constructor) {
        return Err(type_error!(cx, "object.constructor[Symbol.species] is not a constructor"));
    }
    construct(cx, constructor, &[cx.unsigned(length)])
}

fn new_iterator<'s>(cx: &mut Scope<'s>, this: Handle, kind: IterationKind) -> JsResult<Handle<'s>> {
    to_object(cx, this).map(|object| array_iterator::new(cx, object, kind))
}

fn array_to_string<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    let object = to_object(cx, this)?;
    let join = get(cx, object, name!(cx, "join"))?;
    if join.is_callable() { call(cx, join, object, &[]) } else { super::object::object_to_string(cx, object) }
}

fn unscopables<'s>(cx: &mut Scope<'s>) -> Handle<'s> {
    const NAMES: &str = "at copyWithin entries fill find findIndex findLast findLastIndex flat flatMap includes keys \
                         toReversed toSorted toSpliced values";
    let list = object::create(cx, Handle::NULL);
    for name in NAMES.split(' ') {
        let key = Key::from_utf8(cx, name);
        object::add(cx, list, key, Handle::TRUE, Attributes::DEFAULT);
    }
    list
}
