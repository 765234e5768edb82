//! The common cases of the hottest calls, on bare values. `None` sends the call on to its general function.

use crate::builtins::bigint::{self, Binary};
use crate::builtins::string::search;
use crate::builtins::{array_iterator, collection, date};
use crate::memory::value::move_words;
use crate::object::cache::{self, Store};
use crate::object::{elements, storage};
use crate::ops::{interned_key, number_as_index, number_to_int32, try_get_element, try_set_element};
use crate::prelude::*;
use crate::shape;
use perry_abi::Fuse;
use perry_abi::cell::{Header, object as object_abi, shape as shape_abi};

super::shortcuts! {
    $ multiply divide remainder bit_xor shift_left shift_right substring string_from_code_unit compare_strings find_atom
    iterator_step new_regexp get_super to_string find_string has_string_at iterator_open iterator_method grow_array
    to_number get_global
    subtract bit_and bit_or less less_or_equal greater greater_or_equal to_numeric increment is_array
    add concatenate concatenate_pair get_named set_named set_named_sloppy define_named reserve_named get_keyed set_keyed
    set_keyed_sloppy define_keyed has_keyed has_own enumerate_keys still_has_key instance_of new_array clone_object map_get map_set set_add
    collection_has collection_delete
}

pub(super) use array::try_grow as grow_array;
pub(super) use cache::try_has_own as has_own;
pub(super) use {set_keyed as set_keyed_sloppy, set_named as set_named_sloppy, to_numeric as to_number};

#[inline(always)]
pub(super) fn add<'h>(cx: &'h Scope, left: Value<'h>, right: Value<'h>) -> Option<Value<'h>> {
    match (left.number_value(), right.number_value()) {
        (Some(left), Some(right)) => Some(Value::number(left + right)),
        _ if left.is_string() => string::try_concat_pair(cx, left, right),
        (Some(left), None) if let Some(truth) = right.boolean_value() => Some(Value::number(left + f64::from(truth))),
        _ => bigint::try_binary(cx, Binary::Add, left, right),
    }
}

/// A number, or the time of a date whose conversion runs only original code.
#[inline(always)]
fn as_double(cx: &Scope, value: Value) -> Option<f64> {
    value.number_value().or_else(|| date::try_time(cx, value))
}

macro_rules! arithmetic {
    ($($name:ident $operator:ident $on_integers:expr $(, $on_doubles:tt)?;)*) => {$(
        #[inline(always)]
        pub(super) fn $name<'h>(cx: &'h Scope, left: Value, right: Value) -> Option<Value<'h>> {
            let on_integers: fn(i32, i32) -> Option<i32> = $on_integers;
            if let Some(result) = left.int_value().zip(right.int_value()).and_then(|(left, right)| on_integers(left, right)) {
                return Some(Value::int(result));
            }
            $(if let (Some(left), Some(right)) = (as_double(cx, left), as_double(cx, right)) {
                return Some(Value::number(left $on_doubles right));
            })?
            bigint::try_binary(cx, Binary::$operator, left, right)
        }
    )*};
}

// Cold code has no fast paths of its own, and no code has any for BigInts.
arithmetic! {
    subtract Subtract i32::checked_sub, -;
    multiply Multiply |left, right| left.checked_mul(right).filter(|&product| product != 0), *;
    divide Divide |_, _| None, /;
    remainder Remainder |left, right| (left >= 0 && right > 0).then(|| left % right);
}

/// ToInt32 of a number, or of the `undefined` that `| 0` is the usual way to turn into one.
#[inline(always)]
fn as_bits(value: Value) -> Option<i32> {
    value.int_value().or_else(|| value.number_value().map(number_to_int32)).or(value.is_undefined().then_some(0))
}

macro_rules! bitwise {
    ($($name:ident $operator:ident $on_integers:expr;)*) => {$(
        #[inline(always)]
        pub(super) fn $name<'h>(cx: &'h Scope, left: Value, right: Value) -> Option<Value<'h>> {
            let on_integers: fn(i32, i32) -> i32 = $on_integers;
            match (as_bits(left), as_bits(right)) {
                (Some(left), Some(right)) => Some(Value::int(on_integers(left, right))),
                _ => bigint::try_binary(cx, Binary::$operator, left, right),
            }
        }
    )*};
}

bitwise! {
    bit_and BitAnd |left, right| left & right;
    bit_or BitOr |left, right| left | right;
    bit_xor BitXor |left, right| left ^ right;
    shift_left ShiftLeft |left, right| left.wrapping_shl(right as u32);
    shift_right ShiftRight |left, right| left.wrapping_shr(right as u32);
}

macro_rules! relations {
    ($($name:ident $holds:ident;)*) => {$(
        #[inline(always)]
        pub(super) fn $name(cx: &Scope, left: Value, right: Value) -> Option<bool> {
            Some(match (left.int_value(), right.int_value()) {
                (Some(left), Some(right)) => left.cmp(&right),
                _ if left.is_bigint() && right.is_bigint() => bigint::compare_bigints(left, right),
                _ if left.is_string() && right.is_string() => compare_strings(cx, left, right)?.cmp(&0),
                _ => as_double(cx, left)?.partial_cmp(&as_double(cx, right)?)?,
            }.$holds())
        }
    )*};
}

relations! {
    less is_lt;
    less_or_equal is_le;
    greater is_gt;
    greater_or_equal is_ge;
}

/// Most strings are short, or differ in their first units.
#[inline(always)]
pub(super) fn compare_strings(_: &Scope, left: Value, right: Value) -> Option<i64> {
    let (left, right) = (string::try_text(left)?, string::try_text(right)?);
    let order = match (left, right) {
        (Text::Latin1(left), Text::Latin1(right)) if left.len().min(right.len()) <= 16 => left.iter().cmp(right),
        _ if left.is_empty() || right.is_empty() => return None,
        _ => Some(left.unit(0).cmp(&right.unit(0))).filter(|order| order.is_ne())?,
    };
    Some(order as i64)
}

#[inline(always)]
pub(super) fn find_string(_: &Scope, string: Value, needle: Value, from: i64) -> Option<i64> {
    Some(search::find(string::try_text(string)?, string::try_text(needle)?, from as usize).map_or(-1, |at| at as i64))
}

#[inline(always)]
pub(super) fn has_string_at(_: &Scope, string: Value, needle: Value, at: i64) -> Option<bool> {
    Some(at >= 0 && search::occurs_at(string::try_text(string)?, string::try_text(needle)?, at as usize))
}

#[inline(always)]
pub(super) fn get_global<'h>(cx: &'h Scope, _: Value, site: &Site) -> Option<Value<'h>> {
    Some(site.payload(cx)).filter(|global| !global.is_empty())
}

#[inline(always)]
pub(super) fn iterator_open<'h>(cx: &'h Scope, iterable: Value<'h>, _: Value) -> Option<Value<'h>> {
    iterator::try_open(cx, iterable)
}

#[inline(always)]
pub(super) fn iterator_method(cx: &Scope, iterable: Value, iterator: Value) -> Option<Value<'static>> {
    iterator::try_method(cx, iterable, iterator)
}

#[inline(always)]
pub(super) fn substring<'h>(cx: &'h Scope, string: Value<'h>, start: i64, end: i64) -> Option<Value<'h>> {
    string::try_substring(cx, string, start as usize..end as usize)
}

#[inline(always)]
pub(super) fn string_from_code_unit(cx: &Scope, unit: i64) -> Option<Value<'static>> {
    u8::try_from(unit).ok().map(|unit| string::character(cx, unit))
}

#[inline(always)]
pub(super) fn to_string<'h>(cx: &'h Scope, operand: Value<'h>) -> Option<Value<'h>> {
    if operand.is_string() {
        Some(operand)
    } else {
        operand.is_number().then(|| string::try_concat_short(cx, &[operand]))?
    }
}

#[inline(always)]
pub(super) fn find_atom<'h>(cx: &'h Scope, operand: Value<'h>) -> Option<Value<'h>> {
    if !operand.is_string() || string::length(operand) > perry_abi::string::MAX_MATCHED_LENGTH {
        return Some(Value::UNDEFINED);
    }
    string::try_text(operand).map(|_| interned_key(cx, operand).map_or(Value::UNDEFINED, |atom| atom.get(cx)))
}

#[inline(always)]
pub(super) fn iterator_step<'h>(cx: &'h Scope, iterator: Value<'h>, next: Value, _: Value) -> Option<Value<'h>> {
    match iterator.tag().filter(|_| next.is_number())? {
        Tag::StringIterator => crate::builtins::string::iterator::try_step(cx, iterator),
        Tag::ArrayIterator => array_iterator::try_step(cx, iterator),
        _ => None,
    }
}

#[inline(always)]
pub(super) fn new_regexp<'h>(cx: &'h Scope, _: Value, _: Value, site: &Site) -> Option<Value<'h>> {
    crate::builtins::regexp::try_from_literal(cx, site)
}

#[inline(always)]
pub(super) fn get_super<'h>(cx: &'h Scope, home: Value, key: Value<'h>, _: Value, _: &Site) -> Option<Value<'h>> {
    let base = Some(shape::of(cx, home).known_prototype(cx)).filter(|base| base.is_object())?;
    cache::try_load(cx, base, interned_key(cx, key)?, None)
}

#[inline(always)]
pub(super) fn to_numeric<'h>(cx: &Scope, operand: Value<'h>) -> Option<Value<'h>> {
    if operand.is_number() { Some(operand) } else { date::try_time(cx, operand).map(Value::number) }
}

#[inline(always)]
pub(super) fn increment(_: &Scope, operand: Value) -> Option<Value<'static>> {
    operand.int_value()?.checked_add(1).map(Value::int)
}

#[inline(always)]
pub(super) fn is_array(_: &Scope, operand: Value) -> Option<bool> {
    (!matches!(operand.tag(), Some(Tag::Proxy | Tag::CallableProxy))).then(|| operand.has_tag(Tag::Array))
}

#[inline(always)]
pub(super) fn concatenate_pair<'h>(cx: &'h Scope, left: Value<'h>, right: Value<'h>) -> Option<Value<'h>> {
    string::try_concat_pair(cx, left, right)
}

#[inline(always)]
pub(super) fn concatenate<'h>(cx: &'h Scope, parts: Args) -> Option<Value<'h>> {
    string::try_concat_short(cx, parts.values(cx))
}

#[inline(always)]
pub(super) fn get_named<'h>(cx: &'h Scope, object: Value<'h>, key: Value, site: &Site) -> Option<Value<'h>> {
    object.is_cell().then(|| cache::try_load(cx, object, Key::unrooted(key.bits()), Some(site)))?
}

#[inline(always)]
pub(super) fn set_named(cx: &Scope, object: Value, key: Value, value: Value, site: &Site) -> Option<()> {
    (object.is_cell() && cache::try_store(cx, object, Key::unrooted(key.bits()), value, Store::Assign, Some(site)))
        .then_some(())
}

#[inline(always)]
pub(super) fn define_named(cx: &Scope, object: Value, key: Value, value: Value, site: &Site) -> Option<()> {
    (object.is_cell() && cache::try_store(cx, object, Key::unrooted(key.bits()), value, Store::Define, Some(site)))
        .then_some(())
}

#[inline(always)]
pub(super) fn reserve_named(cx: &Scope, object: Value, key: Value, site: &Site) -> Option<()> {
    define_named(cx, object, key, Value::int(0), site)
}

/// Code that walks any object by its keys has an array's indices as strings.
#[inline(always)]
fn text_as_index(key: Value) -> Option<u32> {
    key.is_string().then(|| string::try_text(key))??.array_index()
}

#[inline(always)]
pub(super) fn get_keyed<'h>(cx: &'h Scope, object: Value<'h>, key: Value, site: &Site) -> Option<Value<'h>> {
    if key.is_number() {
        return try_get_element(cx, object, number_as_index(key)?);
    }
    if object.has_tag(Tag::Array)
        && let Some(index) = text_as_index(key)
    {
        return try_get_element(cx, object, index);
    }
    let site = site.for_symbol(key);
    let key = interned_key(cx, key).filter(|_| object.is_cell())?;
    if cache::is_unwatched_dictionary(cx, object.header().shape) {
        return cache::try_load_from_dictionary(cx, object, key);
    }
    cache::try_load(cx, object, key, site)
}

#[inline(always)]
fn store_keyed(cx: &Scope, object: Value, key: Value, value: Value, kind: Store, site: Option<&Site>) -> Option<()> {
    let key = interned_key(cx, key).filter(|_| object.is_cell())?;
    if cache::is_unwatched_dictionary(cx, object.header().shape) {
        return cache::try_store_in_dictionary(cx, object, key, value, kind).then_some(());
    }
    cache::try_store(cx, object, key, value, kind, site).then_some(())
}

#[inline(always)]
pub(super) fn set_keyed(cx: &Scope, object: Value, key: Value, value: Value, site: &Site) -> Option<()> {
    if key.is_number() {
        return try_set_element(cx, object, number_as_index(key)?, value).then_some(());
    }
    store_keyed(cx, object, key, value, Store::Assign, site.for_symbol(key))
}

#[inline(always)]
pub(super) fn define_keyed(cx: &Scope, object: Value, key: Value, value: Value) -> Option<()> {
    store_keyed(cx, object, key, value, Store::Define, None)
}

#[inline(always)]
pub(super) fn has_keyed(cx: &Scope, object: Value, key: Value) -> Option<bool> {
    if let Some(index) = number_as_index(key).or_else(|| object.has_tag(Tag::Array).then(|| text_as_index(key))?) {
        // An element that is `undefined` cannot be told from a hole here.
        let element = try_get_element(cx, object, Some(index).filter(|_| object.is_object())?)?;
        return element.to_option().map(|_| true);
    }
    cache::try_has(cx, object, interned_key(cx, key).filter(|_| object.is_object())?)
}

#[inline(always)]
pub(super) fn enumerate_keys<'h>(cx: &'h Scope, object: Value) -> Option<Value<'h>> {
    let shape = object.has_tag(Tag::Object).then(|| shape::of(cx, object))?;
    let inherits_nothing =
        shape.prototype_id.get() <= shape::prototype_id::DEFAULT && cx.isolate().is_intact(Fuse::ObjectPrototype);
    shape.key_array(cx).filter(|_| inherits_nothing && elements::are_absent(object))
}

#[inline(always)]
pub(super) fn still_has_key(cx: &Scope, object: Value, key: Value, _: Value) -> Option<bool> {
    let key = interned_key(cx, key).filter(|_| object.is_object())?;
    let is_own = || storage::find(shape::of(cx, object), object, key).is_some();
    cache::try_has(cx, object, key).or_else(|| is_own().then_some(true))
}

/// The site has the class's shape and prototype, and gains the answer for the operand's shape.
#[inline(always)]
pub(super) fn instance_of(cx: &Scope, operand: Value, class: Value, site: &Site) -> Option<bool> {
    if !class.is_cell() || class.header().shape != site.other_shape.get() {
        return None;
    }
    let (prototype, mut ancestor) = (site.payload(cx), operand);
    let mut is_instance = false;
    while ancestor.is_object() && !is_instance {
        if crate::builtins::proxy::is_proxy(ancestor) {
            return None;
        }
        ancestor = shape::if_known(cx, ancestor)?.known_prototype(cx);
        is_instance = ancestor == prototype;
    }
    if ancestor.is_empty() {
        return None;
    }
    if operand.is_cell() {
        site.add_answer(operand.header().shape, is_instance);
    }
    Some(is_instance)
}

#[inline(always)]
pub(super) fn new_array<'h>(cx: &'h Scope, elements: Args) -> Option<Value<'h>> {
    array::try_from_values(cx, elements.values(cx))
}

#[inline(always)]
pub(super) fn clone_object<'h>(cx: &'h Scope, source: Value, _: &Site) -> Option<Value<'h>> {
    let header = source.is_cell().then(|| source.header())?;
    if !cx.isolate().shapes.word_has(header.shape, shape::flags::COPIED_WHOLE)
        || source.at(storage::EXTENSION).is_cell()
    {
        return None;
    }
    let (first, words) = (object_abi::FIXED_WORDS as usize, shape_abi::words(header.shape) as usize);
    // SAFETY: the copy is as long as the source, and every word of it is written.
    unsafe {
        let copy = cx.try_allocate_unfilled(Header { gc: 0, ..header }, words)?;
        copy.set_word(storage::EXTENSION, 0);
        move_words(source.word_address(first), copy.word_address(first), words - first);
        Some(copy)
    }
}

#[inline(always)]
pub(super) fn map_get<'h>(_: &'h Scope, map: Value<'h>, key: Value<'h>) -> Option<Value<'h>> {
    collection::try_get(map, key)
}

#[inline(always)]
pub(super) fn map_set(cx: &Scope, map: Value, key: Value, value: Value) -> Option<()> {
    collection::try_insert(cx, map, [key, value])
}

#[inline(always)]
pub(super) fn set_add(cx: &Scope, set: Value, key: Value) -> Option<()> {
    collection::try_insert(cx, set, [key])
}

#[inline(always)]
pub(super) fn collection_has(_: &Scope, collection: Value, key: Value) -> Option<bool> {
    collection::try_has(collection, key)
}

#[inline(always)]
pub(super) fn collection_delete(_: &Scope, collection: Value, key: Value) -> Option<bool> {
    collection::try_delete(collection, key)
}
