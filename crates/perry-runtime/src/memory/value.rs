//! Bare values, and [`Peek`]: what can be asked of a value whether it is bare or rooted.

use super::scope::Scope;
use perry_abi::cell::{Header, Tag, gc_bits};
use perry_abi::value::*;
use perry_gc::Ref;
use std::marker::PhantomData;

/// A value that is not rooted. One that was read from the heap borrows the scope, so it cannot outlive anything that
/// may collect:
///
/// ```compile_fail,E0502
/// # use perry_runtime::prelude::*;
/// fn stale<'s>(cx: &mut Scope<'s>, handle: Handle) -> Handle<'s> {
///     let bare = handle.get(cx);
///     object::new(cx);
///     cx.root(bare)
/// }
/// ```
///
/// Two values are `==` when their bits are, which for objects, symbols and atoms is identity.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Value<'h>(u64, PhantomData<&'h ()>);

impl Value<'static> {
    pub const EMPTY: Self = Self(EMPTY, PhantomData);
    pub const UNDEFINED: Self = Self(UNDEFINED, PhantomData);
    pub const NULL: Self = Self(NULL, PhantomData);

    #[inline(always)]
    pub const fn boolean(value: bool) -> Self {
        Self(if value { TRUE } else { FALSE }, PhantomData)
    }

    #[inline(always)]
    pub const fn int(value: i32) -> Self {
        Self(box_int(value), PhantomData)
    }

    #[inline(always)]
    pub const fn number(value: f64) -> Self {
        Self(box_number(value), PhantomData)
    }

    #[inline(always)]
    pub const fn unsigned(value: u64) -> Self {
        Self(if value <= i32::MAX as u64 { box_int(value as i32) } else { box_double(value as f64) }, PhantomData)
    }
}

impl<'h> Value<'h> {
    /// # Safety
    /// The bits must be a value, and nothing may collect during `'h`.
    #[inline(always)]
    pub const unsafe fn from_bits(bits: u64) -> Self {
        Self(bits, PhantomData)
    }

    /// The value in a word of this cell.
    #[inline(always)]
    pub fn at(self, word: usize) -> Value<'h> {
        Value(self.word(word), PhantomData)
    }

    /// The slots of this vector.
    #[inline(always)]
    pub fn slots(self) -> &'h [Value<'h>] {
        debug_assert!(self.tag().is_some_and(|tag| tag <= Tag::Accessor && tag != Tag::Bytes));
        // SAFETY: a vector's header counts the values after it, and they stay put during `'h`.
        unsafe { std::slice::from_raw_parts(self.word_address(1).cast(), self.header().shape as usize) }
    }
}

impl Peek for Value<'_> {
    #[inline(always)]
    fn bits(self) -> u64 {
        self.0
    }
}

/// Questions and stores that never collect.
///
/// The methods that take a `word` count from the cell's header, and trust the caller to have checked what the cell is.
pub trait Peek: Copy {
    fn bits(self) -> u64;

    #[inline(always)]
    fn get<'h>(self, _: &'h Scope) -> Value<'h> {
        Value(self.bits(), PhantomData)
    }

    /// Whether the bits are the same, which for objects, symbols and atoms is identity.
    #[inline(always)]
    fn is(self, other: impl Peek) -> bool {
        self.bits() == other.bits()
    }

    #[inline(always)]
    fn is_empty(self) -> bool {
        self.bits() == EMPTY
    }

    #[inline(always)]
    fn is_undefined(self) -> bool {
        self.bits() == UNDEFINED
    }

    #[inline(always)]
    fn is_null(self) -> bool {
        self.bits() == NULL
    }

    #[inline(always)]
    fn is_nullish(self) -> bool {
        self.bits() & !NULLISH_BIT == NULL
    }

    #[inline(always)]
    fn to_option(self) -> Option<Self> {
        (!self.is_undefined()).then_some(self)
    }

    #[inline(always)]
    fn boolean_value(self) -> Option<bool> {
        (self.bits() & !1 == FALSE).then_some(self.bits() == TRUE)
    }

    #[inline(always)]
    fn is_number(self) -> bool {
        self.bits() & INT_TAG != 0
    }

    /// The number, if it is boxed as an int32. A whole number need not be.
    #[inline(always)]
    fn int_value(self) -> Option<i32> {
        (self.bits() >= INT_TAG).then_some(self.bits() as i32)
    }

    #[inline(always)]
    fn number_value(self) -> Option<f64> {
        match self.int_value() {
            Some(int) => Some(int as f64),
            None => self.is_number().then(|| f64::from_bits(self.bits().wrapping_sub(DOUBLE_OFFSET))),
        }
    }

    #[inline(always)]
    fn is_cell(self) -> bool {
        self.bits() & NOT_CELL_MASK == 0 && !self.is_empty()
    }

    #[inline(always)]
    fn tag(self) -> Option<Tag> {
        self.is_cell().then(|| self.header().tag)
    }

    #[inline(always)]
    fn has_tag(self, tag: Tag) -> bool {
        self.is_cell() && self.header().tag == tag
    }

    #[inline(always)]
    fn is_string(self) -> bool {
        self.has_tag(Tag::String)
    }

    #[inline(always)]
    fn is_symbol(self) -> bool {
        self.has_tag(Tag::Symbol)
    }

    #[inline(always)]
    fn is_bigint(self) -> bool {
        self.has_tag(Tag::BigInt)
    }

    #[inline(always)]
    fn is_object(self) -> bool {
        self.is_cell() && self.header().tag >= Tag::FIRST_OBJECT
    }

    #[inline(always)]
    fn is_callable(self) -> bool {
        self.is_cell() && self.header().tag >= Tag::FIRST_CALLABLE
    }

    /// <https://tc39.es/ecma262/#sec-toboolean>
    #[inline]
    fn is_truthy(self) -> bool {
        match self.tag() {
            // A string's length and a BigInt's number of digits are in the same place.
            Some(Tag::String | Tag::BigInt) => self.word(1) as u32 != 0,
            Some(_) => true,
            None => self.number_value().map_or(self.bits() == TRUE, |number| number.abs() > 0.0),
        }
    }

    #[inline(always)]
    fn header(self) -> Header {
        // SAFETY: the caller has checked that this is a cell, and every cell starts with a header.
        unsafe { *self.word_address(0).cast() }
    }

    /// Valid until the next collection.
    #[inline(always)]
    fn word_address(self, word: usize) -> *mut u64 {
        debug_assert!(self.is_cell());
        (self.bits() as usize + word * 8) as *mut u64
    }

    /// A word as raw bits.
    #[inline(always)]
    fn word(self, word: usize) -> u64 {
        // SAFETY: the caller has checked that this is a cell with such a word.
        unsafe { *self.word_address(word) }
    }

    /// Stores raw bits that cannot be taken for a reference: an integer below 2^40, or a pointer to outside memory.
    /// A double must be boxed and stored as a field.
    #[inline(always)]
    fn set_word(self, word: usize, bits: u64) {
        // SAFETY: the caller has checked that this is a heap cell with such a word.
        unsafe { *self.word_address(word) = bits }
    }

    #[inline(always)]
    fn field<'h>(self, _: &'h Scope, word: usize) -> Value<'h> {
        Value(self.word(word), PhantomData)
    }

    /// Stores a value, with the write barrier.
    #[inline(always)]
    fn set_field(self, cx: &Scope, word: usize, value: impl Peek) {
        self.set_word(word, value.bits());
        if self.header().gc & gc_bits::NEEDS_BARRIER != 0 && value.bits() & NOT_CELL_MASK == 0 {
            cx.isolate().write_barrier(cell_ref(self), self.word_address(word) as usize);
        }
    }

    /// Stores values in consecutive words, with the write barrier. They must not overlap the words.
    #[inline]
    fn set_fields(self, cx: &Scope, word: usize, values: &[Value]) {
        // SAFETY: the caller has checked that this is a heap cell with such words.
        unsafe { move_words(values.as_ptr().cast(), self.word_address(word), values.len()) };
        self.note_stores(cx, word, values.len());
    }

    /// The write barrier, for values that were stored with [`set_word`](Peek::set_word).
    #[inline(always)]
    fn note_stores(self, cx: &Scope, word: usize, count: usize) {
        if self.header().gc & gc_bits::NEEDS_BARRIER != 0 {
            cx.isolate().with_heap(|heap| heap.write_barrier_range(cell_ref(self), word, count));
        }
    }
}

#[inline(always)]
pub(crate) fn cell_ref(cell: impl Peek) -> Ref {
    // SAFETY: callers pass a cell, and hand the result straight to the heap.
    unsafe { Ref::new(cell.bits()) }
}

/// Gives a cell another layout and shape.
#[inline(always)]
pub(crate) fn set_layout_and_shape(cell: impl Peek, layout: u16, shape: u32) {
    cell.set_word(0, cell.word(0) & 0xFFFF | (layout as u64) << 16 | (shape as u64) << 32);
}

/// The word at an offset that the ABI gives in bytes.
pub const fn word_at(offset: u32) -> usize {
    offset as usize / 8
}

/// Copies words that may overlap. A few are all read and then all written, which beats a call.
///
/// # Safety
/// Both ranges must be `count` words long.
#[inline(always)]
pub(crate) unsafe fn move_words(from: *const u64, to: *mut u64, count: usize) {
    #[inline(always)]
    unsafe fn ends<const N: usize>(from: *const u64, to: *mut u64, count: usize) {
        // SAFETY: `count` is between `N` and twice that, so the two ends cover the range.
        unsafe {
            let (first, last) = (from.cast::<[u64; N]>().read(), from.add(count - N).cast::<[u64; N]>().read());
            to.cast::<[u64; N]>().write(first);
            to.add(count - N).cast::<[u64; N]>().write(last);
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        if count > 8 {
            to.copy_from(from, count);
        } else if count > 4 {
            ends::<4>(from, to, count);
        } else if count > 2 {
            ends::<2>(from, to, count);
        } else if count != 0 {
            ends::<1>(from, to, count);
        }
    }
}
