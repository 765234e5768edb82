//! Large cells: each has a run of pages to itself, and never moves.

use crate::cell::Ref;
use crate::memory::{HUGE_PAGE, PAGE, Span};

/// An old cell of this size or more is large.
pub(crate) const MIN_BYTES: usize = 8 << 10;

struct FreeRun {
    span: Span,
    /// Still committed, with old contents.
    dirty: bool,
}

pub(crate) struct Large {
    pub all: Span,
    runs: Vec<Span>,
    free: Vec<FreeRun>,
    /// Nothing from here on has ever been used.
    frontier: usize,
    pub used: usize,
}

impl Large {
    pub fn new(all: Span) -> Self {
        Self { all, runs: Vec::new(), free: Vec::new(), frontier: all.start, used: 0 }
    }

    pub fn allocate(&mut self, bytes: usize, zeroed: bool) -> Option<usize> {
        let size = bytes.next_multiple_of(PAGE);
        let start = match self.free.iter().rposition(|run| run.span.size >= size) {
            Some(index) => {
                let FreeRun { span, dirty } = self.free[index];
                if dirty && zeroed {
                    Span { size: bytes, ..span }.zero();
                }
                self.free[index].span = Span::between(span.start + size, span.end());
                if span.size == size {
                    self.free.remove(index);
                }
                span.start
            }
            None if size > self.all.end() - self.frontier => return None,
            None => {
                if size >= HUGE_PAGE {
                    Span::between(self.frontier, self.all.end()).prefer_huge_pages();
                }
                self.frontier += size;
                self.frontier - size
            }
        };
        self.runs.push(Span { start, size });
        self.used += size;
        Some(start)
    }

    /// Frees every run that holds none of the `marked` cells, which may have been trimmed from the left.
    pub fn sweep(&mut self, marked: &mut [Ref]) {
        marked.sort_unstable();
        self.runs.retain(|&span| {
            let next = marked.get(marked.partition_point(|cell| cell.0 < span.start));
            let live = next.is_some_and(|cell| span.contains(cell.address()));
            if !live {
                self.used -= span.size;
                self.free.push(FreeRun { span, dirty: true });
            }
            live
        });
        // By falling address, which is the order in which `allocate` gives up on them.
        self.free.sort_unstable_by_key(|run| std::cmp::Reverse(run.span.start));
        self.merge_free_runs();
    }

    /// Gives free runs back to the system, but for about `keep` bytes.
    pub fn release(&mut self, mut keep: usize) {
        for run in self.free.iter_mut().rev().filter(|run| run.dirty) {
            if let Some(rest) = keep.checked_sub(run.span.size) {
                keep = rest;
            } else {
                run.span.release();
                run.dirty = false;
            }
        }
        self.merge_free_runs();
    }

    fn merge_free_runs(&mut self) {
        self.free.dedup_by(|lower, higher| {
            let merges = lower.span.end() == higher.span.start && lower.dirty == higher.dirty;
            if merges {
                higher.span = Span::between(lower.span.start, higher.span.end());
            }
            merges
        });
    }
}
