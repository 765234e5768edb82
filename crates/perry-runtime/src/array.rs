//! Array objects. A dense one keeps its elements as the ABI says; any other keeps them as an ordinary object does, and
//! has only its length here.

use crate::builtins::array::ARRAY_PROTOTYPE;
use crate::memory::value::{cell_ref, move_words};
use crate::object::storage::{self, Change};
use crate::object::{elements as sparse, ordinary};
use crate::prelude::*;
use crate::shape::{self, flags};
use perry_abi::Fuse;
use perry_abi::cell::{Header, array as abi, layout, shape as shape_abi};
use std::ops::Range;

pub const ELEMENTS: usize = word_at(abi::ELEMENTS);
const LENGTH: usize = word_at(abi::LENGTH);
pub const MAX_LENGTH: u64 = u32::MAX as u64;
/// A longer array is never dense.
pub const MAX_DENSE_LENGTH: usize = 1 << 28;
/// Nor is one that is given a greater length than this before it has the elements.
const MAX_PREALLOCATED: usize = 1 << 25;
/// A dense array grows to take an index no further than this past twice its capacity.
const MAX_GAP: usize = 1024;
const HEADER: Header = Header::new(Tag::Array, layout::DENSE_ARRAY, shape_abi::ARRAY);

static NO_ELEMENTS: Header = Header::new(Tag::Elements, 0, 0).into_static();

pub static ARRAY: Class = Class::new(Tag::Array, 2, &ARRAY_PROTOTYPE)
    .with_fixed_shape(shape_abi::ARRAY, layout::DENSE_ARRAY)
    .with_exotic(&ArrayMethods);

/// The length of any array.
#[inline(always)]
pub fn length(array: impl Peek) -> u64 {
    array.word(LENGTH)
}

#[inline(always)]
pub fn is_dense(value: impl Peek) -> bool {
    value.has_tag(Tag::Array) && value.header().layout == layout::DENSE_ARRAY
}

/// Whether a value is a dense array whose holes read as `undefined` and can be filled without running user code.
#[inline(always)]
pub fn is_simple(cx: &Scope, value: impl Peek) -> bool {
    is_dense(value)
        && cx.isolate().is_intact(Fuse::NoInheritedElements)
        && (value.header().shape == shape_abi::ARRAY
            || shape::of(cx, value).prototype_id.get() == shape::prototype_id::DEFAULT)
}

/// Whether a value is a simple array with no other properties, whose iterator runs only original code.
#[inline(always)]
pub fn iterates_simply(cx: &Scope, value: impl Peek) -> bool {
    let isolate = cx.isolate();
    value.is_cell()
        && value.header().shape == shape_abi::ARRAY
        && isolate.is_intact(Fuse::ArrayIteration)
        && isolate.is_intact(Fuse::NoInheritedElements)
}

/// The elements of a dense array. A hole is `EMPTY`.
#[inline(always)]
pub fn elements(array: Value<'_>) -> &[Value<'_>] {
    // SAFETY: a dense array's length is at most its capacity.
    unsafe { array.at(ELEMENTS).slots().get_unchecked(..length(array) as usize) }
}

/// An element of a dense array, unless it is a hole or past the end.
#[inline(always)]
pub fn element(array: Value<'_>, index: usize) -> Option<Value<'_>> {
    elements(array).get(index).copied().filter(|value| !value.is_empty())
}

/// Stores within the capacity of a dense array.
#[inline(always)]
pub fn set_element(cx: &Scope, array: impl Peek, index: usize, value: impl Peek) {
    assert!(index < capacity(cx, array));
    array.field(cx, ELEMENTS).set_field(cx, 1 + index, value);
}

/// Stores values, which must not be its own, within the capacity of a dense array.
#[inline]
pub fn set_elements(cx: &Scope, array: impl Peek, start: usize, values: &[Value]) {
    assert!(start + values.len() <= capacity(cx, array));
    array.field(cx, ELEMENTS).set_fields(cx, 1 + start, values);
}

/// Copies some elements of a dense array to another place within its capacity.
#[inline]
pub fn move_elements(cx: &Scope, array: impl Peek, from: Range<usize>, to: usize) {
    assert!(from.start.max(to) + from.len() <= capacity(cx, array));
    let vector = array.field(cx, ELEMENTS);
    // SAFETY: both ranges are within the vector.
    unsafe { move_words(vector.word_address(1 + from.start), vector.word_address(1 + to), from.len()) };
    vector.note_stores(cx, 1 + to, from.len());
}

#[inline(always)]
pub(crate) fn capacity(cx: &Scope, array: impl Peek) -> usize {
    array.field(cx, ELEMENTS).header().shape as usize
}

/// Makes a new object of the class into an empty array.
#[inline(always)]
pub(crate) fn initialise(_: &mut Scope, array: Handle) {
    array.set_word(ELEMENTS, &raw const NO_ELEMENTS as u64);
}

#[inline(always)]
fn vector_header(capacity: usize) -> Header {
    assert!(capacity <= 2 * MAX_DENSE_LENGTH, "an array is too long");
    Header::new(Tag::Elements, 0, capacity as u32)
}

/// An empty array.
#[inline]
pub fn with_capacity<'s>(cx: &mut Scope<'s>, capacity: usize) -> Handle<'s> {
    let array = cx.allocate(HEADER, abi::WORDS as usize);
    initialise(cx, array);
    if capacity != 0 {
        let cx = &mut *cx.nested();
        let vector = cx.allocate(vector_header(capacity), 1 + capacity);
        array.set_field(cx, ELEMENTS, vector);
    }
    array
}

/// A dense array of holes.
#[inline]
pub fn with_length<'s>(cx: &mut Scope<'s>, length: usize) -> Handle<'s> {
    let array = with_capacity(cx, length);
    array.set_word(LENGTH, length as u64);
    array
}

/// <https://tc39.es/ecma262/#sec-arraycreate>
pub fn create<'s>(cx: &mut Scope<'s>, length: u64) -> JsResult<Handle<'s>> {
    if length > MAX_LENGTH {
        return Err(invalid_length(cx));
    }
    let array = with_capacity(cx, 0);
    resize(cx, array, length as u32);
    Ok(array)
}

pub fn invalid_length(cx: &mut Scope) -> Thrown {
    range_error!(cx, "Invalid array length")
}

/// A dense array of the `count` values that `values` gives, without a collection in between.
#[inline(always)]
pub fn from_slice<'s>(
    cx: &mut Scope<'s>,
    count: usize,
    values: impl for<'h> Fn(&'h Scope) -> &'h [Value<'h>],
) -> Handle<'s> {
    if let Some(array) = try_from_values(cx, values(cx)) {
        return cx.root(array);
    }
    let array = with_length(cx, count);
    set_elements(cx, array, 0, values(cx));
    array
}

/// A dense array of these values, if that takes no collection.
#[inline(always)]
pub(crate) fn try_from_values<'h>(cx: &'h Scope, values: &[Value]) -> Option<Value<'h>> {
    // SAFETY: the room is for the array and then its vector, and every word of both is written below.
    unsafe {
        let array = cx.try_allocate_unfilled(HEADER, abi::WORDS as usize + 1 + values.len())?;
        let vector = array.word_address(abi::WORDS as usize);
        array.word_address(1).cast::<[u64; 4]>().write([
            0,
            vector as u64,
            values.len() as u64,
            Header::new(Tag::Elements, 0, values.len() as u32).to_bits(),
        ]);
        move_words(values.as_ptr().cast(), vector.add(1), values.len());
        Some(array)
    }
}

#[inline]
pub fn from_handles<'s>(cx: &mut Scope<'s>, values: &[Handle]) -> Handle<'s> {
    let array = with_length(cx, values.len());
    values.iter().enumerate().for_each(|(index, &value)| set_element(cx, array, index, value));
    array
}

pub fn from_args<'s>(cx: &mut Scope<'s>, args: Args) -> Handle<'s> {
    from_slice(cx, args.len(), |cx| args.values(cx))
}

/// A new array of some of a dense array's elements, holes included.
pub fn copy_range<'s>(cx: &mut Scope<'s>, array: Handle, range: Range<usize>) -> Handle<'s> {
    from_slice(cx, range.len(), |cx| &elements(array.get(cx))[range.clone()])
}

/// Gives a dense array room for at least `needed` elements.
#[inline]
pub fn reserve(cx: &mut Scope, array: Handle, needed: usize) {
    if needed > capacity(cx, array) {
        reallocate(cx, array, needed.max(grown(capacity(cx, array))));
    }
}

#[inline(always)]
fn grown(capacity: usize) -> usize {
    match capacity {
        0..4 => 4,
        // An array that has grown this far usually goes on, and young room costs little.
        4..64 => capacity * 4,
        64..4096 => capacity * 2,
        _ => capacity + capacity / 2,
    }
}

/// Raises the capacity of a short array, if that takes no collection.
#[inline(always)]
pub(crate) fn try_grow(cx: &Scope, array: Value) -> Option<()> {
    let old = Some(array.at(ELEMENTS).slots()).filter(|slots| slots.len() <= 32)?;
    let capacity = grown(old.len());
    // SAFETY: every slot of the new vector is written, and it is young, so it needs no barrier.
    let vector = unsafe {
        let vector = cx.try_allocate_unfilled(vector_header(capacity), 1 + capacity)?;
        match capacity {
            4 => vector.word_address(1).write_bytes(0, 4),
            16 => vector.word_address(1).write_bytes(0, 16),
            _ => vector.word_address(1 + old.len()).write_bytes(0, capacity - old.len()),
        }
        move_words(old.as_ptr().cast(), vector.word_address(1), old.len());
        vector
    };
    array.set_field(cx, ELEMENTS, vector);
    Some(())
}

#[inline(never)]
fn reallocate(cx: &mut Scope, array: Handle, capacity: usize) {
    let cx = &mut *cx.nested();
    let kept = length(array) as usize;
    // A large vector's fresh pages are zero already, and its spare ones stay untouched.
    let vector = if (16..perry_gc::Heap::MAX_BUMPED_BYTES / 8).contains(&capacity) {
        // SAFETY: the elements are stored below, and the rest of the slots are cleared here.
        unsafe {
            let vector = cx.allocate_unfilled(vector_header(capacity), 1 + capacity);
            vector.word_address(1 + kept).write_bytes(0, capacity - kept);
            vector
        }
    } else {
        cx.allocate(vector_header(capacity), 1 + capacity)
    };
    vector.set_fields(cx, 1, elements(array.get(cx)));
    array.set_field(cx, ELEMENTS, vector);
}

/// Appends to a dense array.
#[inline]
pub fn push(cx: &mut Scope, array: Handle, value: Handle) {
    reserve(cx, array, length(array) as usize + 1);
    push_within_capacity(cx, array, value);
}

/// Appends the elements of a dense array, which may be the same one, with `undefined` for each hole.
pub fn append(cx: &mut Scope, array: Handle, list: Handle) -> JsResult<()> {
    let (start, count) = (length(array) as usize, length(list) as usize);
    if start + count > MAX_DENSE_LENGTH {
        return Err(invalid_length(cx));
    }
    reserve(cx, array, start + count);
    let (vector, source) = (array.field(cx, ELEMENTS), list.field(cx, ELEMENTS));
    for index in 0..count {
        let value = source.at(1 + index);
        vector.set_word(1 + start + index, if value.is_empty() { Value::UNDEFINED } else { value }.bits());
    }
    vector.note_stores(cx, 1 + start, count);
    array.set_word(LENGTH, (start + count) as u64);
    Ok(())
}

#[inline(always)]
pub fn push_within_capacity(cx: &Scope, array: impl Peek, value: impl Peek) {
    set_element(cx, array, length(array) as usize, value);
    array.set_word(LENGTH, length(array) + 1);
}

/// Sets the length of a dense array within its capacity, and clears what is cut off.
#[inline]
pub fn set_dense_length(cx: &Scope, array: impl Peek, new_length: usize) {
    assert!(new_length <= capacity(cx, array));
    let vector = array.field(cx, ELEMENTS);
    (new_length..length(array) as usize).for_each(|index| vector.set_word(1 + index, Value::EMPTY.bits()));
    array.set_word(LENGTH, new_length as u64);
}

/// Removes the first elements of a dense array, in a time that does not depend on how many are left.
#[inline]
pub fn drop_front(cx: &Scope, array: Value, count: usize) {
    /// Moving so few keeps the capacity, and costs no more.
    const MAX_MOVED: usize = 16;
    let rest = count..length(array) as usize;
    if rest.len() <= MAX_MOVED {
        move_elements(cx, array, rest.clone(), 0);
        return set_dense_length(cx, array, rest.len());
    }
    if count != 0 {
        // SAFETY: the vector has more than `count` slots, and only its array refers to it.
        let vector = cx.isolate().with_heap(|heap| unsafe { heap.trim_front(cell_ref(array.at(ELEMENTS)), count) });
        array.set_word(ELEMENTS, vector.address());
        array.note_stores(cx, ELEMENTS, 1);
        array.set_word(LENGTH, rest.len() as u64);
    }
}

/// Moves a dense array's elements to where an ordinary object has them.
pub(crate) fn make_sparse(cx: &mut Scope, array: Handle) {
    let cx = &mut *cx.nested();
    if length(array) != 0 {
        // A copy, because generated code may have taken the vector from read-only data.
        let copy = copy_range(cx, array, 0..length(array) as usize);
        sparse::install(cx, array, cx.load(copy, ELEMENTS));
    }
    initialise(cx, array);
    storage::reshape(cx, array, Change::MakeSparse, |traits| traits.layout = layout::NONE, |field| field.attributes);
}

/// Lets generated code read the elements of an array that has been frozen.
pub(crate) fn share_frozen_elements(cx: &Scope, array: Handle) {
    if let sparse::Elements::Vector(vector) = sparse::of(array.get(cx))
        && vector.slots().len() as u64 >= length(array)
        && !shape::of(cx, array).has(flags::WATCHED)
    {
        array.set_field(cx, ELEMENTS, vector);
        let share = |traits: &mut storage::Traits| traits.layout = layout::FROZEN_ARRAY;
        storage::reshape(cx, array, Change::ShareElements, share, |field| field.attributes);
    }
}

/// An array that is filled out of order is dense again once it has an eighth of its elements. That is looked into only
/// when its table is full, so the cost is that of growing the table.
fn make_dense_if_crowded(cx: &mut Scope, array: Handle) {
    let sparse::Elements::Sparse(table) = sparse::of(array.get(cx)) else { return };
    let count = length(array) as usize;
    let is_crowded = table.is_full() && table.len() * 8 >= count && count <= MAX_DENSE_LENGTH;
    let is_ordinary = || table.entries().all(|entry| table.attributes(entry) == Attributes::DEFAULT);
    if !is_crowded || shape::of(cx, array).has(flags::RESTRICTIONS | flags::WATCHED) || !is_ordinary() {
        return;
    }
    let old = cx.root(table.0);
    let vector = cx.allocate(vector_header(count), 1 + count);
    let table: storage::Dictionary = crate::memory::table::Table(old.get(cx));
    table
        .entries()
        .for_each(|entry| vector.set_field(cx, 1 + table.0.word(entry) as u32 as usize, table.0.at(entry + 1)));
    array.set_field(cx, ELEMENTS, vector);
    sparse::install(cx, array, Handle::EMPTY);
    storage::reshape(cx, array, Change::Unique, |traits| traits.layout = layout::DENSE_ARRAY, |field| field.attributes);
}

/// Changes the length of an array, as far as its elements can be deleted. Says whether they all could.
pub(crate) fn resize(cx: &mut Scope, array: Handle, new_length: u32) -> bool {
    let wanted = new_length as usize;
    if is_dense(array) {
        let room = capacity(cx, array);
        if wanted <= room.max(MAX_PREALLOCATED) {
            reserve(cx, array, wanted);
            set_dense_length(cx, array, wanted);
            if room > 256 && wanted < room / 8 {
                reallocate(cx, array, wanted * 2);
            }
            return true;
        }
        make_sparse(cx, array);
    }
    let bare = array.get(cx);
    let removed = length(array).saturating_sub(new_length as u64);
    let doomed = if removed < 64 { (new_length..new_length + removed as u32).collect() } else { sparse::indices(bare) };
    for index in doomed.into_iter().rev().take_while(|&index| index >= new_length) {
        if sparse::find(bare, index).is_some_and(|(_, attributes)| !attributes.configurable()) {
            array.set_word(LENGTH, index as u64 + 1);
            return false;
        }
        sparse::remove(bare, index);
    }
    array.set_word(LENGTH, new_length as u64);
    true
}

/// Stores a plain element in a dense array, if it stays dense. Says whether it did.
#[inline]
pub(crate) fn try_put(cx: &mut Scope, array: Handle, index: usize, value: Handle) -> bool {
    if index >= capacity(cx, array) {
        if index > (capacity(cx, array) * 2 + MAX_GAP).min(MAX_DENSE_LENGTH - 1) {
            return false;
        }
        reserve(cx, array, index + 1);
    }
    set_element(cx, array, index, value);
    array.set_word(LENGTH, length(array).max(index as u64 + 1));
    true
}

fn length_property<'s>(cx: &Scope<'s>, array: Handle) -> OwnProperty<'s> {
    let attributes =
        if shape::of(cx, array).has(flags::FIXED_LENGTH) { Attributes::NONE } else { Attributes::WRITABLE };
    OwnProperty::data(cx.unsigned(length(array)), attributes)
}

/// <https://tc39.es/ecma262/#sec-arraysetlength>
fn define_length(cx: &mut Scope, array: Handle, descriptor: &Descriptor) -> JsResult<bool> {
    let mut wanted = None;
    if let Some(value) = descriptor.value {
        let length = to_uint32(cx, value)?;
        if length as f64 != to_number(cx, value)? {
            return Err(invalid_length(cx));
        }
        wanted = Some(length);
    }
    let converted = Descriptor { value: wanted.map(|length| cx.unsigned(length as u64)), ..*descriptor };
    if !converted.is_compatible(cx, false, Some(length_property(cx, array))) {
        return Ok(false);
    }
    let succeeded = wanted.is_none_or(|length| resize(cx, array, length));
    if descriptor.writable == Some(false) {
        if is_dense(array) {
            make_sparse(cx, array);
        }
        storage::reshape(
            cx,
            array,
            Change::Unique,
            |traits| traits.flags |= flags::FIXED_LENGTH,
            |field| field.attributes,
        );
    }
    Ok(succeeded)
}

/// <https://tc39.es/ecma262/#sec-array-exotic-objects>
struct ArrayMethods;

impl Exotic for ArrayMethods {
    fn intercepts(&self, key: Key) -> bool {
        key.index_value().is_some() || key.text().is_some_and(|text| text.is("length"))
    }

    fn get_own_property<'s>(&self, cx: &mut Scope<'s>, array: Handle, key: Key) -> JsResult<Option<OwnProperty<'s>>> {
        Ok(match key.index_value() {
            None => Some(length_property(cx, array)),
            Some(index) if is_dense(array) => element(array.get(cx), index as usize)
                .map(|value| OwnProperty::data(cx.root(value), Attributes::DEFAULT)),
            Some(_) => ordinary::get_own_property(cx, array, key),
        })
    }

    fn define_own_property(&self, cx: &mut Scope, array: Handle, key: Key, descriptor: &Descriptor) -> JsResult<bool> {
        let Some(index) = key.index_value() else { return define_length(cx, array, descriptor) };
        if is_dense(array) {
            let current = self.get_own_property(cx, array, key)?;
            let property = descriptor.apply(cx, current);
            if property.attributes == Attributes::DEFAULT && try_put(cx, array, index as usize, property.value) {
                return Ok(true);
            }
            make_sparse(cx, array);
        }
        let extends = index as u64 >= length(array);
        if extends && shape::of(cx, array).has(flags::FIXED_LENGTH)
            || !ordinary::define_own_property(cx, array, key, descriptor)
        {
            return Ok(false);
        }
        array.set_word(LENGTH, length(array).max(index as u64 + 1));
        make_dense_if_crowded(cx, array);
        Ok(true)
    }

    fn delete(&self, cx: &mut Scope, array: Handle, key: Key) -> JsResult<bool> {
        let Some(index) = key.index_value() else { return Ok(false) };
        if !is_dense(array) {
            return Ok(ordinary::delete(cx, array, key));
        }
        if (index as u64) < length(array) {
            set_element(cx, array, index as usize, Value::EMPTY);
        }
        Ok(true)
    }

    fn own_keys<'s>(&self, cx: &mut Scope<'s>, array: Handle) -> JsResult<Keys<'s>> {
        let dense_length = if is_dense(array) { length(array) as usize } else { 0 };
        let keys = Keys::new(cx, dense_length.min(MAX_GAP) + 1);
        for index in 0..dense_length {
            if element(array.get(cx), index).is_some() {
                keys.push(cx, Key::index(index as u32));
            }
        }
        ordinary::push_index_keys(cx, array, keys);
        keys.push(cx, name!(cx, "length"));
        ordinary::push_named_keys(cx, array, keys);
        Ok(keys)
    }
}
