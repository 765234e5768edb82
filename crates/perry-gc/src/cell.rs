//! What the collector reads from a cell: its size, and which of its words may be references.

use crate::memory::{Slot, Span};
use perry_abi::cell::{Header, Tag, gc_bits, layout};
use perry_abi::program::LayoutInfo;
use perry_abi::string::form;

/// The collector's bits in a header's `gc` byte.
pub(crate) mod bits {
    pub use perry_abi::cell::gc_bits::NEEDS_BARRIER;
    /// Two colours, which take turns to mean "marked". A cell that no marking has met has neither.
    pub const COLOURS: u8 = 4 | 8;
    pub const FIRST_COLOUR: u8 = 4;
    /// In the last pause of a marking: what the cell holds lives, whether or not anything reaches it.
    pub const DORMANT: u8 = 16;
    pub const LARGE: u8 = 32;
    /// During marking: some weak pair has this unmarked cell as its key.
    pub const AWAITED: u8 = 64;
    /// During a probe: the cell has been met.
    pub const PROBED: u8 = 128;
}

/// The layout of a [`Tag::Vector`] whose slots are pairs of a weak key and a value that lives only while the key does.
/// When a key dies, it becomes `null` and its value `EMPTY`.
pub const WEAK_PAIRS: u16 = 1;

/// Every string in the heap has room to become a slice.
pub const MIN_STRING_BYTES: usize = 32;

#[inline(always)]
pub const fn flat_string_bytes(data_bytes: usize) -> usize {
    let bytes = (16 + data_bytes + 7) & !7;
    if bytes < MIN_STRING_BYTES { MIN_STRING_BYTES } else { bytes }
}

/// The address of a live cell.
///
/// Beyond the ABI: a header's `shape` counts the slots of an `Accessor`, the bytes of `Bytes`, and the words after the
/// header of a `Table`, whose first word counts how many of those may be references. A `BigInt`'s first word has its
/// number of 64-bit digits in its low half, and the digits follow.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ref(pub(crate) usize);

impl Ref {
    /// # Safety
    /// `address` must be that of a cell, and the result must not be used after a collection.
    #[inline(always)]
    pub unsafe fn new(address: u64) -> Self {
        Self(address as usize)
    }

    #[inline(always)]
    pub fn address(self) -> u64 {
        self.0 as u64
    }

    #[inline(always)]
    pub(crate) fn slot(self, word: usize) -> Slot {
        Slot(self.0 + word * 8)
    }

    #[inline(always)]
    pub(crate) fn head(self) -> Head {
        Head(self.slot(0).get())
    }

    #[inline(always)]
    pub(crate) fn set_gc(self, gc: u8) {
        // SAFETY: the byte is in the cell's header, and only heap cells, which are writable, are given new bits.
        unsafe { *((self.0 + Header::GC as usize) as *mut u8) = gc }
    }

    #[inline(always)]
    pub(crate) fn prefetch(self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch reads nothing, and every x86-64 processor has the instruction.
        unsafe {
            std::arch::x86_64::_mm_prefetch(self.0 as *const i8, std::arch::x86_64::_MM_HINT_T0)
        };
    }

    #[inline(always)]
    pub(crate) fn forward(self, copy: Ref) {
        self.slot(0).set(copy.address() << 8);
    }

    #[inline]
    pub fn bytes(self) -> usize {
        self.extent(self.head()).0
    }

    /// The cell's size in bytes, and whether it may hold references.
    #[inline(always)]
    pub(crate) fn extent(self, head: Head) -> (usize, bool) {
        let tag = head.tag();
        if tag >= Tag::FIRST_OBJECT as u8 {
            ((head.shape() & 0xFF) * 8, true)
        } else if tag <= Tag::Vector as u8 {
            (8 + head.shape() * 8, true)
        } else if tag == Tag::String as u8 {
            if head.layout() & (form::SLICE | form::ROPE) != 0 {
                (MIN_STRING_BYTES, true)
            } else {
                (flat_string_bytes((self.slot(1).get() as u32 as usize) << (head.layout() & form::WIDE)), false)
            }
        } else if tag == Tag::Bytes as u8 {
            (8 + head.shape().next_multiple_of(8), false)
        } else if tag == Tag::BigInt as u8 {
            (16 + self.slot(1).get() as u32 as usize * 8, false)
        } else if tag == Tag::Symbol as u8 {
            (perry_abi::cell::symbol::WORDS as usize * 8, true)
        } else {
            (8 + head.shape() * 8, true)
        }
    }

    /// The words that may be references, raw doubles apart.
    #[inline(always)]
    pub(crate) fn traced(self, head: Head) -> Span {
        let tag = head.tag();
        let size = if tag >= Tag::FIRST_OBJECT as u8 {
            (head.shape() & 0xFF) * 8 - 8
        } else if tag <= Tag::Vector as u8 {
            head.shape() * 8
        } else if tag == Tag::Table as u8 {
            self.slot(1).get() as usize * 8
        } else {
            let (bytes, has_references) = self.extent(head);
            if has_references { bytes - 8 } else { 0 }
        };
        Span { start: self.0 + 8, size }
    }

    /// Copies all but the header.
    #[inline(always)]
    pub(crate) fn copy_body(self, to: Ref, bytes: usize) {
        let pair = |offset: usize| {
            // SAFETY: both cells are `bytes` long and distinct, and every offset used is at most `bytes - 16`.
            unsafe { *((to.0 + offset) as *mut [u64; 2]) = *((self.0 + offset) as *const [u64; 2]) }
        };
        if bytes <= 40 {
            if bytes > 16 {
                pair(8);
                pair(bytes - 16);
            } else if bytes == 16 {
                pair(0);
            }
        } else if bytes <= 72 {
            pair(8);
            pair(24);
            pair(bytes - 32);
            pair(bytes - 16);
        } else {
            // SAFETY: as above.
            unsafe { std::ptr::copy_nonoverlapping(self.0 as *const u8, to.0 as *mut u8, bytes) }
        }
    }

    /// Turns the start of some dead room into a cell, so that the nursery can still be walked.
    pub(crate) fn fill(address: usize, bytes: usize) {
        Slot(address).set(Header::new(Tag::Bytes, 0, bytes as u32 - 8).to_bits());
    }
}

/// A header word, or a forwarding address shifted past a zero tag.
#[derive(Clone, Copy)]
pub(crate) struct Head(pub u64);

impl Head {
    #[inline(always)]
    pub fn tag(self) -> u8 {
        self.0 as u8
    }

    #[inline(always)]
    pub fn gc(self) -> u8 {
        (self.0 >> 8) as u8
    }

    #[inline(always)]
    pub fn layout(self) -> u16 {
        (self.0 >> 16) as u16
    }

    #[inline(always)]
    pub fn shape(self) -> usize {
        (self.0 >> 32) as usize
    }

    #[inline(always)]
    pub fn forwarded(self) -> Option<Ref> {
        (self.tag() == 0).then_some(Ref((self.0 >> 8) as usize))
    }

    #[inline(always)]
    pub fn with_bits(self, gc: u8) -> u64 {
        self.0 | (gc as u64) << 8
    }

    pub fn is_weak(self) -> bool {
        self.tag() == Tag::Vector as u8 && self.layout() == WEAK_PAIRS
    }

    pub fn is_static(self) -> bool {
        self.gc() & gc_bits::STATIC != 0
    }

    /// The tag, if the word is a valid header.
    pub fn checked_tag(self) -> Option<Tag> {
        // SAFETY: `Tag` is a `u8` with consecutive values over this range.
        (Tag::Environment as u8..=Tag::Function as u8)
            .contains(&self.tag())
            .then(|| unsafe { std::mem::transmute(self.tag()) })
    }
}

/// The program's constant layouts.
#[derive(Clone, Copy)]
pub(crate) struct Layouts(pub &'static [LayoutInfo]);

impl Layouts {
    /// Whether a slot of a cell holds a raw double, which may look like any address.
    #[inline(always)]
    pub fn is_raw(self, cell: Ref, head: Head, slot: Slot) -> bool {
        let index = head.layout().wrapping_sub(layout::FIRST_CONSTANT) as usize;
        self.0.get(index).is_some_and(|info| info.raw_words.wrapping_shr(((slot.0 - cell.0) / 8) as u32) & 1 != 0)
    }
}
