//! Address space, which the system commits as it is touched.

use std::ptr;

/// A multiple of the page size on every target.
pub const PAGE: usize = if cfg!(target_arch = "x86_64") { 1 << 12 } else { 1 << 16 };
pub const MB: usize = 1 << 20;
/// The size of a huge page, to which the spaces are aligned.
pub const HUGE_PAGE: usize = 2 * MB;

/// Zeroed, private memory.
pub struct Mapping {
    start: usize,
    size: usize,
}

impl Mapping {
    pub fn new(size: usize) -> Self {
        Self::try_new(size).unwrap_or_else(|| {
            eprintln!("FATAL ERROR: the system refused {} MB of address space", size / MB);
            std::process::exit(crate::heap::OUT_OF_MEMORY_STATUS)
        })
    }

    pub(crate) fn try_new(size: usize) -> Option<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: an anonymous mapping at an address of the system's choice overlaps nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        (start != libc::MAP_FAILED).then(|| Self { start: start as usize, size })
    }

    #[inline]
    pub fn start(&self) -> usize {
        self.start
    }

    pub(crate) fn span(&self) -> Span {
        Span { start: self.start, size: self.size }
    }

    /// The mapping as a table of bytes.
    #[inline]
    pub(crate) fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the mapping is readable, writable and initialised, and `self` is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.start as *mut u8, self.size) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that `try_new` mapped, and its owner is gone.
        unsafe { libc::munmap(self.start as *mut _, self.size) };
    }
}

/// A range of addresses within a mapping.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    pub start: usize,
    pub size: usize,
}

impl Span {
    pub fn between(start: usize, end: usize) -> Self {
        Self { start, size: end - start }
    }

    #[inline(always)]
    pub fn contains(self, word: u64) -> bool {
        (word as usize).wrapping_sub(self.start) < self.size
    }

    #[inline(always)]
    pub fn end(self) -> usize {
        self.start + self.size
    }

    /// Gives the pages back to the system. They read as zero afterwards.
    pub fn release(self) {
        // SAFETY: the span is whole pages of the heap's own mapping, which hold nothing live.
        unsafe { libc::madvise(self.start as *mut _, self.size, libc::MADV_DONTNEED) };
    }

    /// Asks for huge pages, which save faults and TLB misses once a heap is large enough to fill them.
    pub fn prefer_huge_pages(self) {
        #[cfg(target_os = "linux")]
        // SAFETY: the advice changes no contents.
        unsafe {
            libc::madvise(self.start as *mut _, self.size, libc::MADV_HUGEPAGE)
        };
    }

    pub fn set_accessible(self, accessible: bool) {
        let protection = if accessible { libc::PROT_READ | libc::PROT_WRITE } else { libc::PROT_NONE };
        // SAFETY: the span is whole pages of the heap's own mapping; a stale access is meant to fault.
        unsafe { libc::mprotect(self.start as *mut _, self.size, protection) };
    }

    pub fn zero(self) {
        // SAFETY: the span is accessible memory that its owner is about to reuse.
        unsafe { ptr::write_bytes(self.start as *mut u8, 0, self.size) };
    }

    /// The span's words, as slots.
    #[inline(always)]
    pub fn slots(self) -> impl Iterator<Item = Slot> {
        (0..self.size / 8).map(move |index| Slot(self.start + index * 8))
    }
}

/// The address of an accessible, aligned word, in a cell or a root.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot(pub usize);

impl Slot {
    #[inline(always)]
    pub fn get(self) -> u64 {
        // SAFETY: the type's invariant.
        unsafe { *(self.0 as *const u64) }
    }

    #[inline(always)]
    pub fn set(self, word: u64) {
        // SAFETY: the type's invariant; no Rust reference to a slot lives across a collection.
        unsafe { *(self.0 as *mut u64) = word }
    }
}

/// Where the next cell goes, and where the room for it ends.
#[derive(Clone, Copy, Default)]
pub(crate) struct Bump {
    pub top: usize,
    pub limit: usize,
}

impl Bump {
    pub fn over(span: Span) -> Self {
        Self { top: span.start, limit: span.end() }
    }

    #[inline(always)]
    pub fn take(&mut self, bytes: usize) -> Option<usize> {
        let start = self.top;
        (start + bytes <= self.limit).then(|| {
            self.top = start + bytes;
            start
        })
    }
}
