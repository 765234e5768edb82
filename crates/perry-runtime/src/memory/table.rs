//! The insertion-ordered hash table behind dictionaries, sparse arrays, Map and Set.
//!
//! One cell holds the entries, in the order they were added, and then an open-addressed index twice as long. An index
//! word has an entry's number plus one in its low bits and the rest of the key's hash above, so a probe seldom reads
//! the wrong entry. No hash comes from an address, so a move changes nothing.

use super::scope::{Handle, Scope};
use super::value::{Peek, Value};
use crate::object::storage::identity_hash_if_any;
use perry_abi::cell::{Header, Tag};
use perry_abi::value::{EMPTY, TRUE};
use perry_gc::RegistryKind;
use std::cell::Cell;

const TRACED: usize = 1;
/// The number of entries, deleted ones included.
const USED: usize = 2;
const LIVE: usize = 3;
/// The length of the index, less one.
const MASK: usize = 4;
/// Every entry before this one is deleted, which keeps a table that is used as a queue quick.
const FIRST: usize = 5;
/// The table that replaced this one, which iterators follow. Until then, `true` if any iterator has met this one.
const SUCCESSOR: usize = 6;
/// The distance in bytes from the table to its index.
const INDEX: usize = 7;
const ENTRIES: usize = 8;
/// From this capacity on, the table of a Map or a Set is pinned, and its index is outside the heap and listed in the Map
/// or the Set registry. The index is then freed as soon as the table is replaced.
const MIN_OUTSIDE_CAPACITY: usize = 1 << 15;
const MIN_CAPACITY: usize = 4;
/// An index word whose entry was deleted.
const VACATED: u32 = 1 << 31;

type OutsideIndex = Cell<Vec<u32>>;

/// A table whose entries are `WIDTH` words, the key first. A deleted entry is all `EMPTY`.
#[derive(Clone, Copy)]
pub(crate) struct Table<'h, const WIDTH: usize>(pub Value<'h>);

#[inline(always)]
fn header(words: usize) -> Header {
    Header::new(Tag::Table, 0, words as u32 - 1)
}

#[inline(always)]
pub(crate) fn hash_bits(bits: u64) -> u32 {
    let product = (bits ^ 0x243F_6A88_85A3_08D3) as u128 * 0x9E37_79B9_7F4A_7C15;
    ((product >> 64) as u64 ^ product as u64) as u32
}

/// The hash of a key that is in a table, and so has been given one.
#[inline]
pub(crate) fn stored_hash(key: Value) -> u32 {
    match key.tag() {
        None => hash_bits(key.bits()),
        Some(Tag::String | Tag::Symbol) => (key.word(1) >> 32) as u32,
        Some(Tag::BigInt) => crate::bigint::digits(key).iter().fold(0, |hash, &digit| hash_bits(digit ^ hash as u64)),
        Some(_) => identity_hash_if_any(key).unwrap_or(0),
    }
}

impl<'h, const WIDTH: usize> Table<'h, WIDTH> {
    /// A new table with room for `entries`.
    pub fn allocate<'s>(cx: &mut Scope<'s>, entries: usize) -> Handle<'s> {
        let capacity = Self::capacity_for(entries);
        let traced = ENTRIES + capacity * WIDTH;
        let table;
        if capacity < MIN_OUTSIDE_CAPACITY || WIDTH > 2 {
            table = cx.allocate(header(traced + capacity), traced + capacity);
            Self::initialise(table, capacity);
        } else {
            table = cx.allocate_pinned(header(traced + 1), traced + 1);
            let mut index = vec![0u32; capacity * 2];
            Self::initialise(table, capacity);
            table.set_word(INDEX, (index.as_mut_ptr() as u64).wrapping_sub(table.bits()));
            let kind = if WIDTH == 2 { RegistryKind::Map } else { RegistryKind::Set };
            cx.attach_as(kind, table, traced, OutsideIndex::new(index), capacity * 8);
        }
        table
    }

    /// The smallest table, if that takes no collection.
    #[inline(always)]
    pub fn try_allocate_least(cx: &'h Scope) -> Option<Self> {
        let words = ENTRIES + MIN_CAPACITY * (WIDTH + 1);
        cx.try_allocate(header(words), words).inspect(|&table| Self::initialise(table, MIN_CAPACITY)).map(Self)
    }

    #[inline(always)]
    fn initialise(table: impl Peek, capacity: usize) {
        let traced = (ENTRIES + capacity * WIDTH) as u64;
        table.set_word(TRACED, traced - 1);
        table.set_word(MASK, capacity as u64 * 2 - 1);
        table.set_word(INDEX, traced * 8);
    }

    /// Drops the deleted entries where they are, if no iterator can tell and the table then has the right size.
    #[inline(never)]
    pub fn try_compact(self, cx: &Scope) -> bool {
        let (live, used) = (self.len(), self.0.word(USED) as usize);
        if self.0.word(SUCCESSOR) != EMPTY || Self::capacity_for(live + live / 2 + 1) != self.capacity() {
            return false;
        }
        // SAFETY: the index has twice as many words as the table has room for entries.
        unsafe { self.index().write_bytes(0, self.capacity() * 2) };
        self.fill_from(cx, self);
        (ENTRIES + live * WIDTH..ENTRIES + used * WIDTH).for_each(|word| self.0.set_word(word, EMPTY));
        self.0.set_word(FIRST, 0);
        true
    }

    fn capacity_for(entries: usize) -> usize {
        entries.next_power_of_two().max(MIN_CAPACITY)
    }

    /// A copy of `table` without its deleted entries, and with room for as many again as are left.
    #[inline(never)]
    pub fn rebuild<'s>(cx: &mut Scope<'s>, table: Handle) -> Handle<'s> {
        let live = table.word(LIVE) as usize;
        let copy = Self::allocate(cx, live + live / 2 + 1);
        Table::<WIDTH>(copy.get(cx)).fill_from(cx, Table(table.get(cx)));
        copy
    }

    /// Takes the entries of `from`, which may be this table. The index must be empty.
    #[inline(always)]
    fn fill_from(self, cx: &Scope, from: Self) {
        for (number, entry) in from.entries().enumerate() {
            self.link(stored_hash(from.0.at(entry)), number);
            (0..WIDTH)
                .for_each(|offset| self.0.set_word(ENTRIES + number * WIDTH + offset, from.0.word(entry + offset)));
        }
        self.0.set_word(USED, from.len() as u64);
        self.0.set_word(LIVE, from.len() as u64);
        self.0.note_stores(cx, ENTRIES, from.len() * WIDTH);
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.word(LIVE) as usize
    }

    #[inline(always)]
    fn capacity(self) -> usize {
        (self.0.word(MASK) as usize).div_ceil(2)
    }

    #[inline(always)]
    pub fn is_full(self) -> bool {
        self.0.word(USED) as usize * 2 > self.0.word(MASK) as usize
    }

    /// Whether most of its room has been vacated.
    #[inline(always)]
    pub fn is_wasteful(self) -> bool {
        self.len() * 8 < self.capacity() && self.capacity() > 64
    }

    #[inline(always)]
    fn index(self) -> *mut u32 {
        self.0.bits().wrapping_add(self.0.word(INDEX)) as *mut u32
    }

    /// The index word and the first word of the entry whose key `matches`.
    #[inline(always)]
    fn probe(self, hash: u32, matches: impl Fn(Value<'h>) -> bool) -> Option<(*mut u32, usize)> {
        let (index, mask) = (self.index(), self.0.word(MASK) as u32);
        let mut position = hash;
        loop {
            let link = index.wrapping_add((position & mask) as usize);
            // SAFETY: the mask keeps the position inside the index.
            let bits = unsafe { *link };
            if bits == 0 {
                return None;
            }
            // The hash bits cancel if they are equal, and leave the entry's number.
            let number = (bits ^ hash & !mask).wrapping_sub(1);
            if number < mask && matches(self.0.at(ENTRIES + number as usize * WIDTH)) {
                return Some((link, ENTRIES + number as usize * WIDTH));
            }
            position = position.wrapping_add(1);
        }
    }

    /// The first word of the entry whose key `matches`.
    #[inline(always)]
    pub fn find(self, hash: u32, matches: impl Fn(Value<'h>) -> bool) -> Option<usize> {
        self.probe(hash, matches).map(|(_, entry)| entry)
    }

    #[inline(always)]
    fn link(self, hash: u32, number: usize) {
        let (index, mask) = (self.index(), self.0.word(MASK) as u32);
        let mut position = hash;
        // SAFETY: the mask keeps each position inside the index, which is at most half full.
        unsafe {
            while *index.add((position & mask) as usize) & mask != 0 {
                position = position.wrapping_add(1);
            }
            *index.add((position & mask) as usize) = hash & !mask | (number as u32 + 1);
        }
    }

    /// Adds an entry whose key is absent to a table that is not full.
    #[inline(always)]
    pub fn append(self, cx: &Scope, hash: u32, entry: [Value; WIDTH]) {
        let number = self.0.word(USED) as usize;
        self.link(hash, number);
        for (offset, value) in entry.into_iter().enumerate() {
            self.0.set_word(ENTRIES + number * WIDTH + offset, value.bits());
        }
        self.0.set_word(USED, number as u64 + 1);
        self.0.set_word(LIVE, self.len() as u64 + 1);
        self.0.note_stores(cx, ENTRIES + number * WIDTH, WIDTH);
    }

    #[inline(always)]
    pub fn remove(self, hash: u32, matches: impl Fn(Value<'h>) -> bool) -> bool {
        let Some((link, entry)) = self.probe(hash, matches) else { return false };
        // SAFETY: `probe` gave a word of the index.
        unsafe { *link = VACATED };
        (0..WIDTH).for_each(|offset| self.0.set_word(entry + offset, EMPTY));
        self.0.set_word(LIVE, self.len() as u64 - 1);
        true
    }

    /// The first word of the entry with a number.
    #[inline(always)]
    pub fn entry_at(self, number: usize) -> usize {
        ENTRIES + number * WIDTH
    }

    /// The first word of each entry, in order.
    #[inline]
    pub fn entries(self) -> impl Iterator<Item = usize> + use<'h, WIDTH> {
        let numbers = self.0.word(FIRST) as usize..self.0.word(USED) as usize;
        numbers.map(|number| ENTRIES + number * WIDTH).filter(move |&entry| self.0.word(entry) != EMPTY)
    }

    /// The first entry whose number is `from` or more: its first word, and the number after it.
    #[inline]
    pub fn next_entry(self, from: usize) -> Option<(usize, usize)> {
        let first = self.0.word(FIRST) as usize;
        let number = (from.max(first)..self.0.word(USED) as usize)
            .find(|number| self.0.word(ENTRIES + number * WIDTH) != EMPTY)?;
        if from <= first {
            self.0.set_word(FIRST, number as u64);
        }
        Some((ENTRIES + number * WIDTH, number + 1))
    }

    /// The first word of the entry with a number, if there is one and this table has not been replaced.
    #[inline(always)]
    pub fn current_entry(self, number: usize) -> Option<usize> {
        let is_used = self.0.word(SUCCESSOR) == TRUE && number < self.0.word(USED) as usize;
        Some(self.entry_at(number)).filter(|&entry| is_used && self.0.word(entry) != EMPTY)
    }

    /// Says that an iterator counts its position in this table, which is the current one.
    pub fn note_iterator(self) {
        self.0.set_word(SUCCESSOR, TRUE);
    }

    /// Tells iterators that `successor` has replaced this table. If `cleared`, it has none of the entries.
    pub fn retire(self, cx: &Scope, successor: impl Peek, cleared: bool) {
        // A dead old table would keep every later one alive until the next major collection.
        if self.0.word(SUCCESSOR) != EMPTY {
            self.0.set_field(cx, SUCCESSOR, successor);
            successor.set_word(SUCCESSOR, TRUE);
        }
        if self.capacity() >= MIN_OUTSIDE_CAPACITY {
            let word = 1 + self.0.word(TRACED) as usize;
            // SAFETY: `allocate` attached the index there, and iterators, which alone use a retired table, do not read it.
            unsafe {
                cx.attached::<OutsideIndex>(cx.root(self.0), word).take();
                cx.resize_attached::<OutsideIndex>(self.0, word, 0);
            }
        }
        if cleared {
            self.0.set_word(USED, 0);
        }
    }

    /// The current table, and where an iterator that was at entry number `position` of this one is in it.
    #[inline]
    pub fn follow(mut self, mut position: usize) -> (Self, usize) {
        while self.0.at(SUCCESSOR).is_cell() {
            position = self.entries().take_while(|&entry| entry < ENTRIES + position * WIDTH).count();
            self = Self(self.0.at(SUCCESSOR));
        }
        (self, position)
    }
}
