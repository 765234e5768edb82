//! Making cells.

use super::scope::{Handle, Scope};
use super::value::{Peek, Value, cell_ref};
use perry_abi::cell::{Header, Tag};
use perry_gc::{Heap, Outside, Placement, RegistryKind};
use std::any::Any;

impl<'s> Scope<'s> {
    /// A cell of `words` words, header included, whose body is all `EMPTY`.
    #[inline(always)]
    pub fn allocate(&mut self, header: Header, words: usize) -> Handle<'s> {
        match self.try_allocate(header, words) {
            Some(cell) => self.root(cell),
            None => self.allocate_slowly(header, words, Placement::Anywhere, true),
        }
    }

    /// As [`allocate`](Self::allocate), if that takes no collection.
    #[inline(always)]
    pub fn try_allocate(&self, header: Header, words: usize) -> Option<Value<'_>> {
        // SAFETY: every word is written below.
        let cell = unsafe { self.try_allocate_unfilled(header, words) }?;
        clear_body(cell, words);
        Some(cell)
    }

    /// # Safety
    /// The caller must fill in every word that may be a reference, and any that gives the cell's size, before anything
    /// collects.
    #[inline(always)]
    pub unsafe fn try_allocate_unfilled(&self, header: Header, words: usize) -> Option<Value<'_>> {
        if words > Heap::MAX_BUMPED_BYTES / 8 {
            return None;
        }
        // SAFETY: the room is in the nursery, and becomes a cell with its header.
        let cell = unsafe { Value::from_bits(self.isolate().bump(words * 8)? as u64) };
        cell.set_word(0, header.to_bits());
        Some(cell)
    }

    /// # Safety
    /// As for [`try_allocate_unfilled`](Self::try_allocate_unfilled).
    #[inline(always)]
    pub unsafe fn allocate_unfilled(&mut self, header: Header, words: usize) -> Handle<'s> {
        // SAFETY: the caller's promise.
        match unsafe { self.try_allocate_unfilled(header, words) } {
            Some(cell) => self.root(cell),
            None => self.allocate_slowly(header, words, Placement::Anywhere, false),
        }
    }

    /// A zeroed cell that never moves. It is old from birth, so it should be one that lasts.
    pub fn allocate_pinned(&mut self, header: Header, words: usize) -> Handle<'s> {
        self.allocate_slowly(header, words, Placement::Pinned, true)
    }

    #[cold]
    #[inline(never)]
    fn allocate_slowly(&mut self, header: Header, words: usize, placement: Placement, zeroed: bool) -> Handle<'s> {
        let (mut roots, top) = (self.isolate(), self.top() as usize);
        let cell = roots.with_heap(|heap| heap.allocate(header, words * 8, placement, zeroed, top, &mut roots));
        // SAFETY: the cell is new, and is rooted at once.
        self.root(unsafe { Value::from_bits(cell.address()) })
    }

    /// A vector of `EMPTY` slots. Slot `i` is word `1 + i`.
    #[inline]
    pub fn new_vector(&mut self, slots: usize) -> Handle<'s> {
        self.allocate(Header::new(Tag::Vector, 0, slots as u32), 1 + slots)
    }

    #[inline]
    pub fn new_vector_of(&mut self, values: &[Handle]) -> Handle<'s> {
        let vector = self.new_vector(values.len());
        for (index, &value) in values.iter().enumerate() {
            vector.set_field(self, 1 + index, value);
        }
        vector
    }

    /// A cell of zero bytes, which the collector moves and does not read. They start at word 1.
    pub fn new_bytes(&mut self, count: usize) -> Handle<'s> {
        self.allocate(Header::new(Tag::Bytes, 0, count as u32), 1 + count.div_ceil(8))
    }

    /// Stores in a word of `owner` a pointer to `data`, which is dropped when the owner dies, and counts as `bytes`
    /// towards the next collection. `data` must hold no values, and its `Drop` must not use the isolate.
    pub fn attach<T: Any>(&self, owner: impl Peek, word: usize, data: T, bytes: usize) {
        self.attach_as(RegistryKind::Other, owner, word, data, bytes);
    }

    pub(crate) fn attach_as<T: Any>(&self, kind: RegistryKind, owner: impl Peek, word: usize, data: T, bytes: usize) {
        let outside = self.isolate().with_heap(|heap| heap.register(kind, cell_ref(owner), data, bytes));
        owner.set_word(word, outside.as_ptr() as u64);
    }

    /// What was attached to `owner`. It does not move, and lasts while the handle does.
    ///
    /// # Safety
    /// [`attach`](Self::attach) must have put a `T` in that word.
    #[inline]
    pub unsafe fn attached<'a, T: Any>(&self, owner: Handle<'a>, word: usize) -> &'a T {
        // SAFETY: the caller's promise; the registry keeps the box while the handle keeps its owner.
        unsafe { &(*(owner.word(word) as *const Outside<T>)).data }
    }

    /// Says that what is attached to `owner` now takes `bytes`.
    ///
    /// # Safety
    /// As for [`attached`](Self::attached).
    pub unsafe fn resize_attached<T: Any>(&self, owner: impl Peek, word: usize, bytes: usize) {
        // SAFETY: the caller's promise; only this and the collector use the count.
        let before = unsafe { (&raw mut (*(owner.word(word) as *mut Outside<T>)).bytes).replace(bytes) };
        self.isolate().with_heap(|heap| heap.count_outside_bytes(bytes.saturating_sub(before)));
    }

    /// Lets the collector use the `time` for which the program is sure to wait, and a little more.
    pub fn tidy_heap(&mut self, time: std::time::Duration) {
        let (mut roots, top) = (self.isolate(), self.top() as usize);
        roots.with_heap(|heap| heap.tidy(time, top, &mut roots));
    }

    /// Collects both generations.
    pub fn collect_garbage(&mut self) {
        let (mut roots, top) = (self.isolate(), self.top() as usize);
        roots.with_heap(|heap| heap.collect_everything(top, &mut roots));
    }
}

/// Small cells are cleared by overlapping stores, which beat a call.
#[inline(always)]
fn clear_body(cell: Value, words: usize) {
    let clear = |first: usize, count: usize| {
        // SAFETY: each range below lies between word 1 and `words`.
        unsafe { cell.word_address(first).write_bytes(0, count) }
    };
    match words {
        0 | 1 => {}
        2 => clear(1, 1),
        3..=5 => {
            clear(1, 2);
            clear(words - 2, 2);
        }
        6..=9 => {
            clear(1, 4);
            clear(words - 4, 4);
        }
        _ => clear(1, words - 1),
    }
}
