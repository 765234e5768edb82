//! The young generation: cells are born in eden, spend one collection in a survivor space, and are then promoted.
//!
//! Eden lies between the two survivor spaces, so whichever is in use, one range test finds what a collection must move.
//! With from-space protection, eden and its survivor space instead move on round a ring of regions.

use crate::memory::{HUGE_PAGE, MB, Span};

pub(crate) const RESERVED_BYTES: usize = 256 * MB;
pub(crate) const MIN_EDEN: usize = MB;
pub(crate) const MAX_EDEN: usize = 16 * MB;
const FUTILE_EDEN: usize = 4 * MB;
pub(crate) const MAX_SURVIVORS: usize = MAX_EDEN / 2;
const RING_SURVIVORS: usize = MB / 4;
const RING_REGION: usize = RING_SURVIVORS + MIN_EDEN;
/// How many collections in a row must find almost nothing alive before eden shrinks.
const QUIET_COLLECTIONS: u32 = 16;
/// And how many before the pages that it no longer uses are given back.
const RELEASE_COLLECTIONS: u32 = 128;
/// How many collections promote at once after ageing was seen to free nothing.
const TENURING_COLLECTIONS: u32 = 8;

pub(crate) struct Young {
    pub all: Span,
    pub eden: Span,
    /// The cells that have survived once.
    pub survivors: Span,
    /// Whether the last major collection freed much.
    pub promoted_cells_die: bool,
    /// The number of regions in the ring, or zero.
    ring: usize,
    turn: usize,
    quiet: u32,
    tenuring: u32,
    is_overgrown: bool,
    /// The greatest size that eden has had since its spare pages were given back.
    touched: usize,
}

impl Young {
    pub fn new(start: usize, protected_spaces: usize) -> Self {
        let ring = if protected_spaces == 0 { 0 } else { (protected_spaces + 1).min(RESERVED_BYTES / RING_REGION) };
        let eden = Span { start: start + if ring == 0 { MAX_SURVIVORS } else { RING_SURVIVORS }, size: MIN_EDEN };
        let all = Span { start, size: RESERVED_BYTES };
        Self {
            all,
            eden,
            survivors: Span { start, size: 0 },
            ring,
            turn: 0,
            quiet: 0,
            tenuring: 0,
            is_overgrown: false,
            touched: MIN_EDEN,
            promoted_cells_die: false,
        }
    }

    /// The range that holds eden and the survivors, and not the space that they are copied to.
    pub fn evacuated_span(&self) -> Span {
        let end = self.eden.end().max(self.survivors.end());
        Span::between(self.eden.start.min(self.survivors.start), end)
    }

    /// Where the next collection puts the survivors of eden.
    pub fn next_survivor_space(&self, promote_all: bool) -> Span {
        let (offset, size) = match self.ring {
            0 => (if self.turn == 0 { MAX_SURVIVORS + MAX_EDEN } else { 0 }, self.eden.size / 2),
            ring => ((self.turn + 1) % ring * RING_REGION, RING_SURVIVORS),
        };
        Span { start: self.all.start + offset, size: if promote_all || self.tenuring > 0 { 0 } else { size } }
    }

    /// The current region of the ring, and the next.
    pub fn ring_regions(&self) -> (Span, Span) {
        let region = |turn| Span { start: self.all.start + turn % self.ring * RING_REGION, size: RING_REGION };
        (region(self.turn), region(self.turn + 1))
    }

    pub fn flip(&mut self, survivors: Span) {
        self.survivors = survivors;
        self.turn = (self.turn + 1) % self.ring.max(2);
        if self.ring != 0 {
            self.eden.start = survivors.start + RING_SURVIVORS;
        }
    }

    /// Takes back the lessons of collections that copied what only dead cells held.
    pub fn forget_false_survival(&mut self) {
        (self.tenuring, self.is_overgrown) = (0, true);
    }

    /// Adapts to a collection of a full eden that copied or scanned `work` bytes, and in which `lasting` of the
    /// `aged` bytes of earlier survivors survived again.
    pub fn adapt(&mut self, work: usize, aged: usize, lasting: usize) {
        if self.ring != 0 {
            return;
        }
        self.tenuring = self.tenuring.saturating_sub(1);
        if aged > self.eden.size / 8 && lasting > aged / 8 * 7 {
            self.tenuring = TENURING_COLLECTIONS;
        }
        self.quiet = if work < self.eden.size / 128 { self.quiet + 1 } else { 0 };
        // When nearly everything lives, and goes on living, a larger eden only makes the pauses longer.
        let is_futile = work > self.eden.size / 4 * 3 && !self.promoted_cells_die;
        if std::mem::take(&mut self.is_overgrown) {
            self.eden.size = (self.eden.size / 4).max(MIN_EDEN);
        } else if is_futile && self.eden.size >= FUTILE_EDEN {
            self.eden.size = FUTILE_EDEN;
        } else if work > self.eden.size / 12 && self.eden.size < MAX_EDEN {
            self.eden.size *= 2;
            self.touched = self.touched.max(self.eden.size);
            if self.eden.size == 2 * HUGE_PAGE {
                Span { size: MAX_EDEN, ..self.eden }.prefer_huge_pages();
            }
        } else if self.quiet % QUIET_COLLECTIONS == QUIET_COLLECTIONS - 1 && self.eden.size > MIN_EDEN {
            self.eden.size /= 2;
        } else if self.quiet > RELEASE_COLLECTIONS && self.touched > self.eden.size {
            self.release_spare();
        }
    }

    /// Eden must be empty.
    pub fn shrink(&mut self) {
        self.eden.size = MIN_EDEN;
        self.release_spare();
    }

    /// Gives back the pages that a larger eden used, and those of the empty survivor space.
    fn release_spare(&mut self) {
        if self.ring == 0 {
            Span::between(self.eden.end(), self.eden.start + MAX_EDEN).release();
            Span { size: MAX_SURVIVORS, ..self.next_survivor_space(true) }.release();
            self.touched = self.eden.size;
        }
    }
}
