//! Pretenuring: while nearly all that the program allocates lasts, cells are born in the old space and never copied.
//!
//! Generated code is not told. The nursery's top and limit are pointed at an old block, so no site pays for a test.
//!
//! Invariant: while a stretch of pretenuring lasts, no cell is young. So a cell that was bumped into the block needs no
//! barrier until the collector next runs, which first *seals* it: gives it `NEEDS_BARRIER`, as any old cell has.

use crate::cell::{Ref, bits};
use crate::heap::Heap;
use crate::memory::{Bump, MB};

/// A stretch is a quarter of the old generation, within these bounds. One eden then shows whether cells still last.
const SHORTEST_STRETCH: usize = 2 * MB;
const LONGEST_STRETCH: usize = 12 * MB;
const ZEAL_STRETCH: usize = 1024;
/// Under zeal, how much may be allocated between two calls of the collector.
const ZEAL_ROOM: usize = 128;

#[derive(Default)]
pub(crate) struct Pretenuring {
    /// The room that the nursery's top is in, from the first cell that is not sealed.
    lent: Option<Bump>,
    /// What is left of the stretch.
    remaining: usize,
    /// What has been allocated since the last minor collection.
    pub recent: usize,
}

impl Pretenuring {
    pub fn is_active(&self) -> bool {
        self.remaining != 0
    }

    pub fn is_lending(&self) -> bool {
        self.lent.is_some()
    }
}

impl Heap {
    /// The young generation must be empty.
    pub(crate) fn start_pretenuring(&mut self) {
        debug_assert!(self.young.survivors.size == 0);
        let stretch = (self.old_bytes() / 4).clamp(SHORTEST_STRETCH, LONGEST_STRETCH);
        self.pretenuring.remaining = if self.options.zeal == 0 { stretch } else { ZEAL_STRETCH };
    }

    /// Goes back to eden, which is empty, for a cell that generated code must be given and no lent block need hold.
    pub(crate) fn stop_pretenuring(&mut self, bytes: usize) {
        self.seal();
        self.pretenuring.remaining = 0;
        self.set_nursery_limit(bytes);
    }

    /// Points the nursery's top at old room for at least `bytes`, which is less than a block.
    pub(crate) fn lend_old_room(&mut self, bytes: usize) {
        let room = self.old.lend(bytes);
        self.pretenuring.lent = Some(room);
        self.head().nursery_top = room.top;
        self.head().nursery_limit =
            if self.options.zeal == 0 { room.limit } else { room.limit.min(room.top + bytes + ZEAL_ROOM) };
    }

    /// Ends the loan, if there is one, and gives the number of bytes that were taken from it.
    pub(crate) fn seal(&mut self) -> usize {
        let Some(room) = self.pretenuring.lent.take() else { return 0 };
        let (mut cell, top) = (Ref(room.top), self.head().nursery_top);
        while cell.0 < top {
            let head = cell.head();
            cell.set_gc(head.gc() | bits::NEEDS_BARRIER);
            cell.0 += cell.extent(head).0;
        }
        self.old.take_back(Bump { top, ..room });
        self.head().nursery_top = self.young.eden.start;
        self.head().nursery_limit = 0;
        let bytes = top - room.top;
        self.pretenuring.remaining = self.pretenuring.remaining.saturating_sub(bytes);
        self.pretenuring.recent += bytes;
        self.statistics.pretenured_bytes += bytes;
        bytes
    }

    /// Whether a cell is in the lent room, and so has no collector bits yet.
    pub(crate) fn is_unsealed(&self, cell: Ref) -> bool {
        self.pretenuring.lent.is_some_and(|room| (room.top..room.limit).contains(&cell.0))
    }
}
