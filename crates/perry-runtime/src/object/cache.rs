//! Cached access to named properties.
//!
//! Generated code tests three shapes at each site. Behind that is one table for loads and one for stores, indexed by shape
//! and key, which serve polymorphic sites, computed keys and the runtime's own accesses alike.
//!
//! An entry that rests on a prototype chain is listed under its key, and is cleared when any watched object's property
//! with that key changes. A major collection clears everything, so no cache keeps a shape, a key or a value alive.

use super::descriptor::{GETTER, SETTER};
use super::storage::{self, Place};
use crate::builtins::function::is_bound;
use crate::isolate::Isolate;
use crate::memory::value::set_layout_and_shape;
use crate::prelude::*;
use crate::shape::{self, Shape, flags};
use perry_abi::cell::{gc_bits, typed_array};
use perry_abi::isolate::{self as abi, InlineCache};
use perry_abi::program::SlotKind;
use perry_gc::Mapping;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::{Cell, RefCell};
use std::hint::select_unpredictable;
use std::mem::offset_of;

/// In each table. A key and a shape pick a pair of entries.
const ENTRIES: usize = 4096;
const REFILL_PERIOD: u64 = 64;
/// Past this many, the dependents are mostly entries that have since been replaced.
const MAX_DEPENDENTS: usize = 1 << 18;

#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Handler {
    // With the first four, a load is that of one word.
    /// A boxed value in a word of the object.
    Inline,
    /// A word of the extension.
    Overflow,
    /// The payload is the value.
    Inherited,
    Absent,
    Int32,
    Integer,
    Double,
    /// The payload is the watched object whose dictionary has the value.
    Volatile,
    ArrayLength,
    StringLength,
    TypedLength,
    /// Of a function whose properties are unborn.
    FunctionLength,
    /// The payload is the function.
    InheritedAccessor,
    /// The accessor cell is in a word of the object, or of its extension.
    InlineAccessor,
    OverflowAccessor,
    /// The payload is the new header. Which values may take this way is in `accepted`.
    AddInline,
    AddInt32,
    AddInteger,
    AddDouble,
    AddOverflow,
}

#[repr(C, align(32))]
struct Entry {
    /// Zero in an unused entry. For a definition, the lowest bit is set.
    key: Cell<u64>,
    shape: Cell<u32>,
    word: Cell<u16>,
    handler: Cell<Handler>,
    /// A bit for each [`value_class`].
    accepted: Cell<u8>,
    payload: Cell<u64>,
    /// A store's payload, when it is a header rather than a value.
    header: Cell<u64>,
}

impl Entry {
    #[inline(always)]
    fn payload<'h>(&self, _: &'h Scope) -> Value<'h> {
        // SAFETY: minor collections keep the payload current, and a major one clears the entry.
        unsafe { Value::from_bits(self.payload.get()) }
    }

    #[inline(always)]
    fn give_shape(&self, object: Value) {
        set_layout_and_shape(object, (self.header.get() >> 16) as u16, (self.header.get() >> 32) as u32);
    }

    #[inline(always)]
    fn word(&self) -> usize {
        self.word.get() as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Store {
    Assign,
    Define,
}

const ALL_VALUES: u8 = 15;

/// Tells apart the values that may fit different slots.
#[inline(always)]
fn value_class(value: Value) -> u8 {
    if value.int_value().is_some() {
        1
    } else if !value.is_number() {
        4
    } else if shape::fits(SlotKind::Int32, value) {
        1
    } else if shape::fits(SlotKind::Integer, value) {
        8
    } else {
        2
    }
}

pub(crate) struct Caches {
    tables: Mapping,
    /// For each key's hash, the words to zero when a watched property with that key changes.
    dependents: RefCell<FxHashMap<u32, SmallVec<[*mut u64; 2]>>>,
    dependent_count: Cell<usize>,
    /// The entries that are in use, so that clearing touches no others.
    filled: RefCell<Vec<u16>>,
    evictions: Cell<usize>,
}

impl Caches {
    pub fn new() -> Self {
        Self {
            tables: Mapping::new(2 * ENTRIES * size_of::<Entry>()),
            dependents: RefCell::default(),
            dependent_count: Cell::new(0),
            filled: RefCell::default(),
            evictions: Cell::new(0),
        }
    }

    #[inline(always)]
    fn entry(&self, index: usize) -> &Entry {
        // SAFETY: every index is less than twice `ENTRIES`, and zero is a valid entry.
        unsafe { &*(self.tables.start() as *const Entry).add(index) }
    }

    /// Keys are pinned, so their addresses are as good as their hashes until the tables are next cleared.
    #[inline(always)]
    fn pair(table: usize, shape: u32, key: u64) -> usize {
        let mixed = (shape ^ key as u32).wrapping_mul(0x9E37_79B1);
        table * ENTRIES + (mixed >> (33 - ENTRIES.ilog2())) as usize * 2
    }

    #[inline(always)]
    fn find(&self, table: usize, shape: u32, key: u64) -> Option<&Entry> {
        let first = Self::pair(table, shape, key);
        [self.entry(first), self.entry(first + 1)]
            .into_iter()
            .find(|entry| entry.key.get() == key && entry.shape.get() == shape)
    }

    fn fill(&self, table: usize, shape: u32, key: u64, handler: Handler, word: usize) -> &Entry {
        if self.dependent_count.get() > MAX_DEPENDENTS {
            self.invalidate_all();
        }
        let entry = self.find(table, shape, key).unwrap_or_else(|| {
            let first = Self::pair(table, shape, key);
            let vacant = (first..first + 2).find(|&index| self.entry(index).key.get() == 0);
            let index = vacant.unwrap_or_else(|| first + self.evictions.replace(self.evictions.get() + 1) % 2);
            if self.entry(index).shape.get() == 0 {
                self.filled.borrow_mut().push(index as u16);
            }
            self.entry(index)
        });
        entry.key.set(key);
        entry.shape.set(shape);
        entry.word.set(word as u16);
        entry.handler.set(handler);
        entry
    }

    /// `word` is in a table or a site, and zero in it means "not cached".
    pub fn depend(&self, key: Key, word: *mut u64) {
        self.dependent_count.update(|count| count + 1);
        self.dependents.borrow_mut().entry(key.hash()).or_default().push(word);
    }

    fn zero(words: impl IntoIterator<Item = *mut u64>) {
        // SAFETY: each word is in the tables or the isolate's mapping, which last as long as the isolate.
        words.into_iter().for_each(|word| unsafe { *word = 0 });
    }

    pub fn invalidate(&self, key: Key) {
        if let Some(words) = self.dependents.borrow_mut().remove(&key.hash()) {
            self.dependent_count.update(|count| count.saturating_sub(words.len()));
            Self::zero(words);
        }
    }

    pub fn invalidate_all(&self) {
        self.dependent_count.set(0);
        Self::zero(self.dependents.take().into_values().flatten());
    }

    pub fn clear(&self, isolate: &Isolate) {
        self.invalidate_all();
        for entry in self.filled.take().into_iter().map(|index| self.entry(index as usize)) {
            entry.key.set(0);
            entry.shape.set(0);
        }
        // SAFETY: the isolate's mapping has this many sites, and no code is using one during a collection.
        let sites = unsafe {
            std::slice::from_raw_parts_mut(
                isolate.address(abi::CACHES as usize) as *mut InlineCache,
                isolate.counts().1 as usize,
            )
        };
        // Reading first leaves the pages of unused sites uncommitted.
        for site in sites.iter_mut().filter(|site| site.own_shape | site.other_shape | site.overflow_shape != 0) {
            (site.own_shape, site.other_shape, site.overflow_shape) = (0, 0, 0);
        }
    }
}

const LOADS: usize = 0;
const STORES: usize = 1;

/// An [`InlineCache`], which generated code reads and the collector clears.
#[repr(C)]
pub struct Site {
    pub own_shape: Cell<u32>,
    pub own_offset: Cell<u32>,
    pub other_shape: Cell<u32>,
    pub other_offset: Cell<u32>,
    overflow_shape: Cell<u32>,
    overflow_offset: Cell<u32>,
    payload: Cell<u64>,
    /// For the call's own use. No collection reads or clears it.
    pub private: Cell<u64>,
}

const _: () = assert!(size_of::<Site>() == size_of::<InlineCache>());

impl Site {
    /// Counts a miss at a named site, and says whether to refill it. Doing so at each would keep a site that meets
    /// several shapes from ever holding the next one, and the processor from predicting its branches.
    #[inline(always)]
    pub(crate) fn is_due(&self) -> bool {
        self.private.replace(self.private.get() + 1) % REFILL_PERIOD < 2
    }

    /// A keyed site, if the key is the symbol that it serves. A collection that frees that symbol clears the rest.
    #[inline(always)]
    pub(crate) fn for_symbol(&self, key: impl Peek) -> Option<&Self> {
        if key.is_symbol() && self.private.get() == 0 {
            self.private.set(key.bits());
        }
        (key.is_symbol() && self.private.get() == key.bits()).then_some(self)
    }

    #[inline(always)]
    fn set_own(&self, shape: u32, word: usize) {
        self.own_shape.set(shape);
        self.own_offset.set(word as u32 * 8);
    }

    #[inline(always)]
    fn set_overflow(&self, shape: u32, word: usize) {
        self.overflow_shape.set(shape);
        self.overflow_offset.set(word as u32 * 8);
    }

    /// For `instanceof`. The first shape keeps its place.
    #[inline(always)]
    pub(crate) fn add_answer(&self, shape: u32, answer: bool) {
        if self.own_shape.get() == 0 {
            self.set_own(shape, answer.into());
        } else if self.is_due() {
            self.set_overflow(shape, answer.into());
        }
    }

    pub(crate) fn forget_answers(&self) {
        self.own_shape.set(0);
        self.overflow_shape.set(0);
    }

    /// Until a watched property with this key changes. A site always has the same key.
    fn set_other_shape(&self, cx: &Scope, shape: u32, key: Key) {
        if self.other_shape.replace(shape) == 0 {
            cx.isolate().caches.depend(key, self.other_shape.as_ptr().cast());
        }
    }

    #[inline(never)]
    fn set_addition(&self, cx: &Scope, shape: u32, key: Key, word: usize, header: u64) {
        self.set_other_shape(cx, shape, key);
        self.other_offset.set(word as u32 * 8);
        self.payload.set(header);
    }

    /// Holds a value for a shape.
    #[inline(never)]
    pub(crate) fn set_other(&self, cx: &Scope, shape: u32, key: Key, value: impl Peek) {
        self.set_other_shape(cx, shape, key);
        // SAFETY: the site lasts as long as the isolate, and a major collection clears the shape that guards the value.
        unsafe { cx.isolate().store_outside(self.payload.as_ptr(), value.bits()) };
    }

    /// Holds a global's value until a watched property with this key changes.
    pub(crate) fn set_global(&self, cx: &Scope, key: Key, value: impl Peek) {
        cx.isolate().caches.depend(key, self.payload.as_ptr());
        // SAFETY: the site lasts as long as the isolate, and a major collection clears every dependent.
        unsafe { cx.isolate().store_outside(self.payload.as_ptr(), value.bits()) };
    }

    #[inline(always)]
    pub(crate) fn payload<'h>(&self, _: &'h Scope) -> Value<'h> {
        // SAFETY: callers have checked what guards the payload.
        unsafe { Value::from_bits(self.payload.get()) }
    }
}

/// The value of a data property of a cell, if it is cached as one word. Which word that is takes no branch.
#[inline(always)]
pub(crate) fn try_load_directly<'h>(cx: &'h Scope, cell: Value<'h>, key: u64) -> Option<Value<'h>> {
    let entry = cx.isolate().caches.find(LOADS, cell.header().shape, key)?;
    let handler = Some(entry.handler.get()).filter(|&handler| handler <= Handler::Absent)?;
    let elsewhere = std::ptr::from_ref(entry) as u64;
    let elsewhere = select_unpredictable(handler == Handler::Overflow, cell.word(storage::EXTENSION), elsewhere);
    let holder = select_unpredictable(handler == Handler::Inline, cell.bits(), elsewhere) as *const u64;
    // SAFETY: the entry's word is a slot of the object or of its extension, or else its own payload, as the handler says.
    Some(unsafe { Value::from_bits(*holder.add(entry.word())) })
}

/// Stores to a boxed inline slot, or adds one, if the way is cached and the collector need not hear of it.
#[inline(always)]
pub(crate) fn try_store_directly(cx: &Scope, cell: Value, key: Value, value: Value, kind: Store) -> Option<()> {
    let entry = cx.isolate().caches.find(STORES, cell.header().shape, key.bits() | (kind == Store::Define) as u64)?;
    if cell.header().gc & gc_bits::NEEDS_BARRIER != 0 && value.is_cell() {
        return None;
    }
    match entry.handler.get() {
        Handler::Inline => {}
        Handler::Int32 if value.int_value().is_some() => {}
        Handler::AddInline if entry.accepted.get() == ALL_VALUES => entry.give_shape(cell),
        _ => return None,
    }
    cell.set_word(entry.word(), value.bits());
    Some(())
}

/// The value of a data property of a cell, if it is cached or in the cell's own dictionary. `key` need only be an
/// atom or a symbol.
#[inline(always)]
pub(crate) fn try_load<'h>(cx: &'h Scope, cell: Value<'h>, key: Key, site: Option<&Site>) -> Option<Value<'h>> {
    let word = cell.header().shape;
    let Some(entry) = cx.isolate().caches.find(LOADS, word, key.bits()) else {
        return if is_unwatched_dictionary(cx, word) { load_entry(cx, cell, key) } else { None };
    };
    if entry.handler.get() == Handler::Inline {
        site.inspect(|site| site.set_own(word, entry.word()));
        return Some(cell.at(entry.word()));
    }
    match entry.handler.get() {
        Handler::Inherited | Handler::Absent => {
            site.inspect(|site| site.set_other(cx, word, key, entry.payload(cx)));
            Some(entry.payload(cx))
        }
        Handler::Integer => Some(Place::Inline(entry.word(), SlotKind::Integer).read(cell)),
        Handler::Double => Some(Place::Inline(entry.word(), SlotKind::Double).read(cell)),
        Handler::Overflow => {
            site.inspect(|site| site.set_overflow(word, entry.word()));
            Some(Place::Overflow(entry.word()).read(cell))
        }
        Handler::ArrayLength => Some(Value::unsigned(array::length(cell))),
        Handler::TypedLength => Some(Value::unsigned(cell.word(word_at(typed_array::LENGTH)))),
        Handler::StringLength => Some(Value::int(string::length(cell) as i32)),
        Handler::FunctionLength if !is_bound(cell) => Some(Value::int(function::record(cell).length as i32)),
        Handler::Volatile => load_entry(cx, entry.payload(cx), key),
        _ => None,
    }
}

#[inline(always)]
pub(crate) fn is_unwatched_dictionary(cx: &Scope, word: u32) -> bool {
    let shapes = &cx.isolate().shapes;
    shapes.word_has(word, flags::DICTIONARY) && !shapes.word_has(word, flags::WATCHED)
}

#[inline(always)]
fn is_plain_data(attributes: Attributes) -> bool {
    !attributes.has(Attributes::ACCESSOR.with(Attributes::UNBORN))
}

/// Out of line, so that the cached cases need few registers saved.
#[inline(never)]
fn load_entry<'h>(cx: &'h Scope, object: Value<'h>, key: Key) -> Option<Value<'h>> {
    try_load_from_dictionary(cx, object, key)
}

#[inline(always)]
pub(crate) fn try_load_from_dictionary<'h>(cx: &'h Scope, object: Value<'h>, key: Key) -> Option<Value<'h>> {
    let table = storage::dictionary(object);
    match table.lookup(key) {
        Some(entry) => is_plain_data(table.attributes(entry)).then(|| table.0.at(entry + 1)),
        None => try_inherit(cx, object, key).map(|found| found.unwrap_or(Value::UNDEFINED)),
    }
}

/// Whether a plain dictionary's prototypes lack a key that is not an index. Such keys are too many to cache.
#[inline]
pub(crate) fn is_surely_not_inherited(cx: &Scope, object: Value, key: Key) -> bool {
    try_inherit(cx, object, key) == Some(None)
}

/// The value that such a dictionary inherits, or that it inherits none, if a walk of plain objects shows either.
#[inline]
fn try_inherit<'h>(cx: &'h Scope, object: Value, key: Key) -> Option<Option<Value<'h>>> {
    let may_be_index = |text: Text| text.is_empty() || text.unit(0) <= b'9' as u16 && text.array_index().is_some();
    if object.header().tag != Tag::Object || key.is_private() || key.text().is_some_and(may_be_index) {
        return None;
    }
    let mut holder = shape::of(cx, object).known_prototype(cx);
    while holder.has_tag(Tag::Object) {
        let table = storage::dictionary(holder);
        if let Some(entry) = table.lookup(key) {
            return is_plain_data(table.attributes(entry)).then(|| Some(table.0.at(entry + 1)));
        }
        holder = shape::of(cx, holder).known_prototype(cx);
    }
    holder.is_null().then_some(None)
}

/// Whether a plain object has a property of its own, if the key needs no conversion.
#[inline(always)]
pub(crate) fn try_has_own(cx: &Scope, object: Value, key: Value) -> Option<bool> {
    let key = crate::ops::interned_key(cx, key).filter(|_| object.has_tag(Tag::Object))?;
    let entry = cx.isolate().caches.find(LOADS, object.header().shape, key.bits());
    let is_own = entry.is_some_and(|entry| entry.handler.get() <= Handler::Overflow)
        || storage::find(shape::of(cx, object), object, key).is_some();
    (is_own || super::elements::are_absent(object)).then_some(is_own)
}

/// Whether an object has a named property, if that is cached.
#[inline]
pub(crate) fn try_has(cx: &Scope, object: Value, key: Key) -> Option<bool> {
    let word = object.header().shape;
    if is_unwatched_dictionary(cx, word) {
        let is_own = storage::dictionary(object).lookup(key).is_some();
        return (is_own || is_surely_not_inherited(cx, object, key)).then_some(is_own);
    }
    cx.isolate().caches.find(LOADS, word, key.bits()).map(|entry| entry.handler.get() != Handler::Absent)
}

/// The getter or setter that is cached for a cell.
#[inline(always)]
fn cached_accessor<'h>(cx: &'h Scope, table: usize, cell: Value<'h>, key: Key, role: usize) -> Option<Value<'h>> {
    let entry = cx.isolate().caches.find(table, cell.header().shape, key.bits())?;
    match entry.handler.get() {
        Handler::InheritedAccessor => Some(entry.payload(cx)),
        Handler::InlineAccessor => cell.at(entry.word()).at(role).to_option(),
        Handler::OverflowAccessor => Place::Overflow(entry.word()).read(cell).at(role).to_option(),
        _ => None,
    }
}

/// What a chain of watched objects has for a key.
enum Inherited<'s> {
    Property { holder: Handle<'s>, value: Handle<'s>, attributes: Attributes },
    Nothing,
    Exotic,
}

fn search_chain<'s>(cx: &mut Scope<'s>, first: Handle, key: Key) -> Inherited<'s> {
    let holder = cx.variable(first);
    while !holder.is_null() {
        let shape = shape::of(cx, holder);
        if shape.exotic_for(key).is_some() {
            return Inherited::Exotic;
        }
        if let Some((place, attributes)) = storage::lookup(cx, holder.handle(), key) {
            return Inherited::Property {
                holder: holder.handle(),
                value: cx.root(place.read(holder.get(cx))),
                attributes,
            };
        }
        holder.set(shape.known_prototype(cx));
    }
    Inherited::Nothing
}

/// Fills an entry that rests on a prototype chain.
fn fill_dependent<'s>(
    cx: &Scope<'s>,
    table: usize,
    shape: &Shape,
    key: Key,
    handler: Handler,
    payload: impl Peek,
) -> &'s Entry {
    let caches = &cx.isolate().caches;
    let entry = caches.fill(table, shape.word, key.bits(), handler, offset_of!(Entry, payload) / 8);
    caches.depend(key, entry.key.as_ptr());
    // SAFETY: the table lasts as long as the isolate, and a major collection clears the key that guards the value.
    unsafe { cx.isolate().store_outside(entry.payload.as_ptr(), payload.bits()) };
    entry
}

fn own_handler(place: Place, attributes: Attributes, table: usize) -> Option<(Handler, usize)> {
    Some(match place {
        Place::Inline(word, _) if attributes.is_accessor() => (Handler::InlineAccessor, word),
        Place::Overflow(word) if attributes.is_accessor() => (Handler::OverflowAccessor, word),
        Place::Inline(word, SlotKind::Integer) => (Handler::Integer, word),
        Place::Inline(word, SlotKind::Double) => (Handler::Double, word),
        Place::Inline(word, SlotKind::Int32) if table == STORES => (Handler::Int32, word),
        Place::Inline(word, _) => (Handler::Inline, word),
        Place::Overflow(word) => (Handler::Overflow, word),
        Place::Entry(_) => return None,
    })
}

/// Reads a named property of an object, string, symbol or BigInt, and caches the way to it.
pub(crate) fn load<'s>(
    cx: &mut Scope<'s>,
    cell: Handle,
    key: Key,
    receiver: Handle,
    site: Option<&Site>,
) -> JsResult<Handle<'s>> {
    if let Some(getter) = cached_accessor(cx, LOADS, cell.get(cx), key, GETTER) {
        return call(cx, cx.root(getter), receiver, &[]);
    }
    let mut cx = cx.nested();
    let value = load_uncached(&mut cx, cell, key, receiver, site)?;
    Ok(cx.escape(value))
}

#[inline(never)]
fn load_uncached<'s>(
    cx: &mut Scope<'s>,
    cell: Handle,
    key: Key,
    receiver: Handle,
    site: Option<&Site>,
) -> JsResult<Handle<'s>> {
    match resolve(cx, cell, key, site) {
        Resolved::Property(property) => property.read(cx, receiver),
        Resolved::Exotic(holder) => object::get(cx, holder, key, receiver),
        Resolved::Nothing if key.is_private() => Err(error::missing_private_name(cx, key, "read", "from")),
        Resolved::Nothing => Ok(Handle::UNDEFINED),
    }
}

/// Whether an object has a named property, which is cached for the next time.
pub(crate) fn has(cx: &mut Scope, object: Handle, key: Key) -> JsResult<bool> {
    let cx = &mut *cx.nested();
    match resolve(cx, object, key, None) {
        Resolved::Exotic(holder) => object::has(cx, holder, key),
        found => Ok(matches!(found, Resolved::Property(_))),
    }
}

enum Resolved<'s> {
    Property(OwnProperty<'s>),
    /// The search must go on from this object, by its internal methods.
    Exotic(Handle<'s>),
    Nothing,
}

/// For a getter that a typed array inherits.
fn is_original_length(cx: &Scope, getter: Handle) -> bool {
    let is_native = || {
        let record = function::record(getter);
        // SAFETY: a record's name is static.
        record.source.len == 0 && unsafe { record.name.as_slice() } == b"get length"
    };
    cx.isolate().is_intact(perry_abi::Fuse::TypedArrays) && is_native()
}

/// Finds a named property without running user code, and caches the way to it.
fn resolve<'s>(cx: &mut Scope<'s>, cell: Handle, key: Key, site: Option<&Site>) -> Resolved<'s> {
    let (caches, tag) = (&cx.isolate().caches, cell.header().tag);
    let is_unborn = shape::of(cx, cell).has(flags::UNBORN_PROPERTIES) && !is_bound(cell);
    if (is_unborn || matches!(tag, Tag::Array | Tag::String)) && key == name!(cx, "length") {
        let (handler, length) = match tag {
            Tag::Array => (Handler::ArrayLength, array::length(cell)),
            Tag::Function => (Handler::FunctionLength, function::record(cell).length as u64),
            _ => (Handler::StringLength, string::length(cell) as u64),
        };
        caches.fill(LOADS, cell.header().shape, key.bits(), handler, 0);
        return Resolved::Property(OwnProperty::data(cx.unsigned(length), Attributes::NONE));
    }
    if shape::of(cx, cell).exotic_for(key).is_some() {
        return Resolved::Exotic(cx.root(cell));
    }
    let own = if cell.is_object() { storage::lookup(cx, cell, key) } else { None };
    let shape = shape::of(cx, cell);
    if key.is_private() && own.is_none() {
        return Resolved::Nothing;
    }
    if let Some((place, attributes)) = own.filter(|_| !shape.has(flags::WATCHED)) {
        if let Some((handler, word)) = own_handler(place, attributes, LOADS) {
            caches.fill(LOADS, shape.word, key.bits(), handler, word);
            site.filter(|_| handler == Handler::Inline).inspect(|site| site.set_own(shape.word, word));
        }
        return Resolved::Property(OwnProperty { attributes, value: cx.root(place.read(cell.get(cx))) });
    }
    let first = if shape.has(flags::WATCHED) { cx.root(cell) } else { shape.prototype(cx) };
    let (handler, payload, found) = match search_chain(cx, first, key) {
        Inherited::Exotic => return Resolved::Exotic(first),
        Inherited::Nothing => (Handler::Absent, Handle::UNDEFINED, Resolved::Nothing),
        Inherited::Property { holder, value, attributes } => {
            let property = OwnProperty { attributes, value };
            let (handler, payload) = match property.getter(cx).to_option() {
                Some(getter) if tag == Tag::TypedArray && is_original_length(cx, getter) => {
                    (Handler::TypedLength, getter)
                }
                Some(getter) => (Handler::InheritedAccessor, getter),
                None if property.is_accessor() => (Handler::Inherited, Handle::UNDEFINED),
                None if attributes.has(Attributes::VOLATILE) => (Handler::Volatile, holder),
                None => (Handler::Inherited, value),
            };
            (handler, payload, Resolved::Property(property))
        }
    };
    if !is_unwatched_dictionary(cx, shape.word) {
        fill_dependent(cx, LOADS, shape, key, handler, payload);
        if let Some(site) = site.filter(|_| matches!(handler, Handler::Inherited | Handler::Absent)) {
            site.set_other(cx, shape.word, key, payload);
        }
    }
    found
}

/// Stores to a data property of a cell, or adds one, if the way is cached or in the cell's own dictionary.
#[inline(always)]
pub(crate) fn try_store(cx: &Scope, cell: Value, key: Key, value: Value, kind: Store, site: Option<&Site>) -> bool {
    let word = cell.header().shape;
    let Some(entry) = cx.isolate().caches.find(STORES, word, key.bits() | (kind == Store::Define) as u64) else {
        return is_unwatched_dictionary(cx, word) && try_store_in_dictionary(cx, cell, key, value, kind);
    };
    let place = match entry.handler.get() {
        Handler::Inline => {
            site.inspect(|site| site.set_own(word, entry.word()));
            cell.set_field(cx, entry.word(), value);
            return true;
        }
        Handler::Int32 => return Place::Inline(entry.word(), SlotKind::Int32).try_write(cx, cell, value),
        Handler::Integer => return Place::Inline(entry.word(), SlotKind::Integer).try_write(cx, cell, value),
        Handler::Double => return Place::Inline(entry.word(), SlotKind::Double).try_write(cx, cell, value),
        Handler::Overflow => {
            site.inspect(|site| site.set_overflow(word, entry.word()));
            return Place::Overflow(entry.word()).try_write(cx, cell, value);
        }
        Handler::Volatile => return !value.is_callable() && try_store_in_dictionary(cx, cell, key, value, kind),
        Handler::AddInline => {
            let site = site.filter(|_| entry.accepted.get() == ALL_VALUES);
            site.inspect(|site| site.set_addition(cx, word, key, entry.word(), entry.header.get()));
            Place::Inline(entry.word(), SlotKind::Tagged)
        }
        Handler::AddInt32 => Place::Inline(entry.word(), SlotKind::Int32),
        Handler::AddInteger => Place::Inline(entry.word(), SlotKind::Integer),
        Handler::AddDouble => Place::Inline(entry.word(), SlotKind::Double),
        Handler::AddOverflow if storage::extension_has(cell, entry.word()) => Place::Overflow(entry.word()),
        _ => return false,
    };
    if entry.accepted.get() & value_class(value) == 0 {
        return false;
    }
    entry.give_shape(cell);
    place.try_write(cx, cell, value)
}

#[inline]
pub(crate) fn try_store_in_dictionary(cx: &Scope, object: Value, key: Key, value: Value, kind: Store) -> bool {
    let table = storage::dictionary(object);
    if let Some(entry) = table.lookup(key) {
        let attributes = table.attributes(entry);
        let is_simple = if kind == Store::Assign {
            attributes.writable()
        } else {
            attributes == Attributes::DEFAULT && !key.is_private()
        };
        return is_simple
            && !(function::has_instance_shape(object) && key == name!(cx, "prototype"))
            && Place::Entry(entry).try_write(cx, object, value);
    }
    let may_add =
        !table.is_full() && object::ordinary::is_extensible(cx, object) && is_surely_not_inherited(cx, object, key);
    if may_add {
        table.insert(cx, key, value, Attributes::DEFAULT);
    }
    may_add
}

/// Assigns or defines a named property of an object, and caches the way to it. Says whether that was allowed.
pub(crate) fn store(
    cx: &mut Scope,
    object: Handle,
    key: Key,
    value: Handle,
    kind: Store,
    site: Option<&Site>,
) -> JsResult<bool> {
    let cx = &mut *cx.nested();
    if kind == Store::Assign
        && let Some(setter) = cached_accessor(cx, STORES, object.get(cx), key, SETTER)
    {
        return call(cx, cx.root(setter), object, &[value]).map(|_| true);
    }
    let tagged_key = key.bits() | (kind == Store::Define) as u64;
    if let Some(entry) = cx.isolate().caches.find(STORES, object.header().shape, tagged_key)
        && entry.handler.get() == Handler::AddOverflow
    {
        storage::grow_overflow(cx, object, entry.word());
        if try_store(cx, object.get(cx), key, value.get(cx), kind, None) {
            return Ok(true);
        }
    }
    store_uncached(cx, object, key, value, kind, site)
}

#[inline(never)]
fn store_uncached(
    cx: &mut Scope,
    object: Handle,
    key: Key,
    value: Handle,
    kind: Store,
    site: Option<&Site>,
) -> JsResult<bool> {
    let generally = |cx: &mut Scope| match kind {
        Store::Assign => object::set(cx, object, key, value, object),
        Store::Define => object::define_own_property(cx, object, key, &Descriptor::data(value, Attributes::DEFAULT)),
    };
    if shape::of(cx, object).exotic_for(key).is_some() {
        return generally(cx);
    }
    let (caches, tagged_key) = (&cx.isolate().caches, key.bits() | (kind == Store::Define) as u64);
    let (own, shape) = (storage::lookup(cx, object, key), shape::of(cx, object));
    match (own, kind) {
        (None, Store::Assign) if key.is_private() => return Err(error::missing_private_name(cx, key, "write", "to")),
        (Some(_), Store::Define) if key.is_private() => return Err(error::repeated_private_name(cx, key)),
        (Some((_, attributes)), Store::Define) if attributes.without(Attributes::VOLATILE) != Attributes::DEFAULT => {
            return generally(cx);
        }
        _ => {}
    }
    if let Some((place, attributes)) = own {
        let is_instance_prototype = function::has_instance_shape(object) && key == name!(cx, "prototype");
        let is_cacheable = (attributes.writable() || attributes.is_accessor()) && !is_instance_prototype;
        if let Some((handler, word)) = own_handler(place, attributes, STORES).filter(|_| is_cacheable) {
            caches.fill(STORES, shape.word, tagged_key, handler, word);
            site.filter(|_| handler == Handler::Inline).inspect(|site| site.set_own(shape.word, word));
        }
        if !attributes.writable() {
            return generally(cx);
        }
        storage::write(cx, object, key, place, value);
        if is_cacheable && shape.has(flags::WATCHED) && kind == Store::Assign && !value.is_callable() {
            fill_dependent(cx, STORES, shape, key, Handler::Volatile, Value::EMPTY);
        }
        return Ok(true);
    }
    if kind == Store::Assign {
        let prototype = shape.prototype(cx);
        match search_chain(cx, prototype, key) {
            Inherited::Nothing => {}
            Inherited::Property { attributes, .. } if attributes.writable() => {}
            Inherited::Property { value, attributes, .. } => {
                let setter = OwnProperty { attributes, value }.setter(cx);
                if !setter.is_undefined() && !is_unwatched_dictionary(cx, shape.word) {
                    fill_dependent(cx, STORES, shape, key, Handler::InheritedAccessor, setter);
                }
                return generally(cx);
            }
            Inherited::Exotic => return generally(cx),
        }
    }
    if shape.has(flags::NOT_EXTENSIBLE) && !key.is_private() {
        return Ok(false);
    }
    storage::add(cx, object, key, value, Attributes::DEFAULT, site.is_none() && key.is_string());
    cache_addition(cx, object, shape, key, value, kind, site);
    Ok(true)
}

/// Caches the step that an object has just taken from `before`.
fn cache_addition(
    cx: &Scope,
    object: Handle,
    before: &Shape,
    key: Key,
    value: Handle,
    kind: Store,
    site: Option<&Site>,
) {
    let (caches, after) = (&cx.isolate().caches, shape::of(cx, object));
    if after.has(flags::DICTIONARY) {
        return;
    }
    let step_for = |value| shape::step(cx, before, key, Attributes::DEFAULT, value);
    let step = step_for(value.get(cx));
    let samples = [Value::int(0), Value::unsigned(1 << 40), Value::number(0.5), Value::UNDEFINED];
    let accepted = samples.into_iter().filter(|&sample| step_for(sample) == step).map(value_class).sum();
    let (handler, word) = match Place::of_field(before, before.count as usize, step.kind) {
        Place::Inline(word, SlotKind::Tagged) => (Handler::AddInline, word),
        Place::Inline(word, SlotKind::Int32) => (Handler::AddInt32, word),
        Place::Inline(word, SlotKind::Integer) => (Handler::AddInteger, word),
        Place::Inline(word, SlotKind::Double) => (Handler::AddDouble, word),
        Place::Overflow(word) | Place::Entry(word) => (Handler::AddOverflow, word),
    };
    let entry = caches.fill(STORES, before.word, key.bits() | (kind == Store::Define) as u64, handler, word);
    entry.accepted.set(accepted);
    entry.header.set(after.header().to_bits());
    if kind == Store::Assign {
        caches.depend(key, entry.key.as_ptr());
    }
    if let Some(site) = site.filter(|_| handler == Handler::AddInline && accepted == ALL_VALUES) {
        site.set_addition(cx, before.word, key, word, after.header().to_bits());
    }
}

/// Whether a cell is known to inherit a data property whose value passes a test.
pub(crate) fn is_inherited(cx: &Scope, cell: Value, key: Key, test: impl FnOnce(Value) -> bool) -> bool {
    let entry = cx.isolate().caches.find(LOADS, cell.header().shape, key.bits());
    entry.is_some_and(|entry| entry.handler.get() == Handler::Inherited && test(entry.payload(cx)))
}
