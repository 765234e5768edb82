//! The old space: blocks of lines. Marking a cell marks its lines, and runs of unmarked lines are bumped through.
//!
//! Invariant: between two sweeps the allocator visits each block at most once, so lines need no mark when they are
//! filled. A line's mark is zero, or the colour of the last marking that found something in it.

use crate::memory::{Bump, HUGE_PAGE, Mapping, PAGE, Span};

const LINE: usize = 256;
pub(crate) const BLOCK: usize = if PAGE > 1 << 15 { PAGE } else { 1 << 15 };
const LINES: usize = BLOCK / LINE;
/// A block with fewer free lines than this is not worth a visit.
const MIN_FREE_LINES: usize = LINES / 16;
/// Small heaps stay on small pages.
const SMALL_PAGE_BYTES: usize = 4 * HUGE_PAGE;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// Free, and given back to the system.
    Released,
    Free,
    Used,
    /// Mostly free at the last sweep, and not allocated in since.
    Sparse,
}

pub(crate) struct Old {
    pub all: Span,
    lines: Mapping,
    blocks: Vec<State>,
    /// The blocks that the current marking empties.
    evacuating: Vec<bool>,
    /// Both in order of falling address, so that the heap packs towards its start.
    free: Vec<u32>,
    recyclable: Vec<u32>,
    pub hole: Bump,
    /// The lines of the hole's block that are yet to be searched.
    unsearched: std::ops::Range<usize>,
    /// Takes the cells that are larger than a line and miss the hole, which is then kept for smaller ones.
    overflow: Bump,
    /// The bytes of marked lines, and of all the room handed out since.
    pub used: usize,
}

impl Old {
    pub fn new(all: Span) -> Self {
        Self {
            all,
            lines: Mapping::new(all.size / LINE),
            blocks: Vec::new(),
            evacuating: Vec::new(),
            free: Vec::new(),
            recyclable: Vec::new(),
            hole: Bump::default(),
            unsearched: 0..0,
            overflow: Bump::default(),
            used: 0,
        }
    }

    #[inline(always)]
    pub fn allocate(&mut self, bytes: usize) -> usize {
        self.hole.take(bytes).unwrap_or_else(|| self.allocate_slowly(bytes))
    }

    #[inline(never)]
    fn allocate_slowly(&mut self, bytes: usize) -> usize {
        if bytes > LINE {
            return self.allocate_in_free_block(bytes);
        }
        let hole = self.next_hole();
        self.used += hole.size;
        self.hole = Bump { top: hole.start + bytes, limit: hole.end() };
        hole.start
    }

    pub fn allocate_in_free_block(&mut self, bytes: usize) -> usize {
        self.overflow.take(bytes).unwrap_or_else(|| {
            let block = self.take_free_block();
            self.used += BLOCK;
            self.overflow = Bump { top: block.start + bytes, limit: block.end() };
            block.start
        })
    }

    fn next_hole(&mut self) -> Span {
        loop {
            let marks = &self.lines.bytes()[self.unsearched.clone()];
            if let Some(skipped) = marks.iter().position(|&mark| mark == 0) {
                let count = marks[skipped..].iter().take_while(|&&mark| mark == 0).count();
                let first = self.unsearched.start + skipped;
                self.unsearched.start = first + count;
                return Span { start: self.all.start + first * LINE, size: count * LINE };
            }
            let Some(block) = self.recyclable.pop() else { return self.take_free_block() };
            self.blocks[block as usize] = State::Used;
            self.unsearched = block as usize * LINES..(block as usize + 1) * LINES;
        }
    }

    fn take_free_block(&mut self) -> Span {
        let index = self.free.pop().map_or(self.blocks.len(), |index| index as usize);
        if index == self.blocks.len() {
            // The heap's limit is well inside the reservation.
            assert!(index < self.all.size / BLOCK, "the old space is out of addresses");
            if index * BLOCK == SMALL_PAGE_BYTES {
                Span::between(self.all.start + SMALL_PAGE_BYTES, self.all.end()).prefer_huge_pages();
            }
            self.blocks.push(State::Used);
        }
        self.blocks[index] = State::Used;
        Span { start: self.all.start + index * BLOCK, size: BLOCK }
    }

    pub fn is_fragmented(&self) -> bool {
        self.blocks.iter().filter(|&&state| state == State::Sparse).count() > 16 + self.used / BLOCK / 4
    }

    /// Chooses the blocks that a marking will empty: all if `everything`, or else the sparse ones if there are many.
    pub fn plan_evacuation(&mut self, everything: bool) {
        if everything || self.is_fragmented() {
            let chosen = |&state: &State| state == State::Sparse || everything && state == State::Used;
            self.evacuating = self.blocks.iter().map(chosen).collect();
            self.overflow = Bump::default();
        }
    }

    #[inline(always)]
    pub fn is_evacuating(&self, address: usize) -> bool {
        self.evacuating.get((address - self.all.start) / BLOCK).is_some_and(|&chosen| chosen)
    }

    #[inline(always)]
    pub fn mark_lines(&mut self, address: usize, bytes: usize, colour: u8) {
        let offset = address - self.all.start;
        let (first, last) = (offset / LINE, (offset + bytes - 1) / LINE);
        let marks = self.lines.bytes();
        marks[first] = colour;
        marks[last] = colour;
        if last > first + 1 {
            marks[first..last].fill(colour);
        }
    }

    /// Frees every line that does not have `colour`. With `poison`, a stale reference to one finds no valid header.
    pub fn sweep(&mut self, colour: u8, poison: bool) {
        (self.hole, self.overflow, self.unsearched) = Default::default();
        self.evacuating = Vec::new();
        self.free.clear();
        self.recyclable.clear();
        self.used = 0;
        for (index, state) in self.blocks.iter_mut().enumerate().rev() {
            if matches!(state, State::Released | State::Free) {
                self.free.push(index as u32);
                continue;
            }
            let marks = &mut self.lines.bytes()[index * LINES..][..LINES];
            marks.iter_mut().for_each(|mark| *mark &= colour);
            let live = marks.iter().filter(|&&mark| mark != 0).count();
            if poison {
                for line in (0..LINES).filter(|&line| marks[line] == 0) {
                    Span { start: self.all.start + index * BLOCK + line * LINE, size: LINE }.zero();
                }
            }
            self.used += live * LINE;
            *state = if live == 0 {
                self.free.push(index as u32);
                State::Free
            } else {
                if LINES - live >= MIN_FREE_LINES {
                    self.recyclable.push(index as u32);
                }
                if live <= LINES / 3 { State::Sparse } else { State::Used }
            };
        }
    }

    /// Gives free blocks back to the system, but for the `keep` bytes that will be needed first.
    pub fn release(&mut self, keep: usize) {
        let surplus = &self.free[..self.free.len().saturating_sub(keep / BLOCK)];
        for run in surplus.chunk_by(|higher, lower| *higher == lower + 1) {
            let first = run[run.len() - 1] as usize;
            let states = &mut self.blocks[first..first + run.len()];
            if states.contains(&State::Free) {
                states.fill(State::Released);
                Span { start: self.all.start + first * BLOCK, size: run.len() * BLOCK }.release();
            }
        }
    }

    pub fn committed(&self) -> usize {
        self.blocks.iter().filter(|&&state| state != State::Released).count() * BLOCK
    }
}
