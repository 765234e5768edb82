//! The shadow stack, which holds the roots of generated code and the runtime's handles.
//!
//! Invariant: every slot from `dirty_end` on is zero, and the isolate's watermark is `min(dirty_end, limit)`. Only
//! handles go past the limit, so that a deep recursion ends in a `RangeError` and never inside the runtime.

use crate::memory::{Mapping, Span};
use perry_abi::isolate::STACK_SLOTS;

const RESERVED_BYTES: usize = 1 << 30;
const GROWTH_BYTES: usize = 2048;

pub(crate) struct ShadowStack {
    mapping: Mapping,
    dirty_end: usize,
}

impl ShadowStack {
    pub fn new() -> Self {
        let mapping = Mapping::new(RESERVED_BYTES);
        Self { dirty_end: mapping.start() + GROWTH_BYTES, mapping }
    }

    pub fn base(&self) -> usize {
        self.mapping.start()
    }

    pub fn limit(&self) -> usize {
        self.base() + STACK_SLOTS * 8
    }

    pub fn watermark(&self) -> usize {
        self.dirty_end.min(self.limit())
    }

    pub fn dirty_bytes(&self) -> usize {
        self.dirty_end - self.base()
    }

    /// Makes the slots before `end` usable, if the reservation has them.
    pub fn extend(&mut self, end: usize) -> bool {
        let fits = end + GROWTH_BYTES <= self.mapping.span().end();
        if fits && end > self.dirty_end {
            self.dirty_end = end + GROWTH_BYTES;
        }
        fits
    }

    /// Zeroes what finished frames left above `top`, which the collection is about to make stale.
    pub fn clear_above(&mut self, top: usize) {
        Span::between(top, self.dirty_end.max(top)).zero();
        self.dirty_end = self.watermark().max(top);
    }
}
