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

/// A block with at most so many live bytes may be emptied.
const MAX_SPARSE_BYTES: usize = BLOCK / 8 * 5;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// Free, and given back to the system.
    Released,
    Free,
    Used,
    /// For cells that never move, which are kept apart so that other blocks can be emptied.
    Pinned,
    /// To be emptied by the next marking. Nothing is allocated in it.
    Sparse,
}

/// Where cells go in blocks of one state.
#[derive(Default)]
struct Cursor {
    /// In order of falling address, so that the heap packs towards its start.
    recyclable: Vec<u32>,
    hole: Bump,
    /// The lines of the hole's block that are yet to be searched.
    unsearched: std::ops::Range<usize>,
    /// Takes the cells that are larger than a line and miss the hole, which is then kept for smaller ones.
    overflow: Bump,
}

/// Which blocks a sweep sets aside to be emptied.
#[derive(Clone, Copy)]
pub(crate) enum Compaction {
    Never,
    /// If the space is fragmented: the sparsest, with up to so many live bytes between them.
    UpTo(usize),
    Always,
}

pub(crate) struct Old {
    pub all: Span,
    lines: Mapping,
    blocks: Vec<State>,
    /// The bytes that the current marking has found in each block.
    live: Vec<u32>,
    /// The blocks that the current marking empties.
    evacuating: Vec<bool>,
    /// In order of falling address.
    free: Vec<u32>,
    movable: Cursor,
    pinned: Cursor,
    /// The bytes of marked lines, and of all the room handed out since.
    pub used: usize,
    /// Those of the marked lines that no live cell had.
    pub wasted: usize,
}

impl Old {
    pub fn new(all: Span) -> Self {
        Self {
            all,
            lines: Mapping::new(all.size / LINE),
            blocks: Vec::new(),
            live: Vec::new(),
            evacuating: Vec::new(),
            free: Vec::new(),
            movable: Cursor::default(),
            pinned: Cursor::default(),
            used: 0,
            wasted: 0,
        }
    }

    #[inline(always)]
    pub fn allocate(&mut self, bytes: usize) -> usize {
        self.movable.hole.take(bytes).unwrap_or_else(|| self.allocate_slowly(State::Used, bytes))
    }

    pub fn allocate_pinned(&mut self, bytes: usize) -> usize {
        self.pinned.hole.take(bytes).unwrap_or_else(|| self.allocate_slowly(State::Pinned, bytes))
    }

    pub fn allocate_in_free_block(&mut self, bytes: usize) -> usize {
        self.allocate_in_overflow(State::Used, bytes)
    }

    /// As `used`, less what is left of the current hole.
    pub fn filled(&self) -> usize {
        self.used - (self.movable.hole.limit - self.movable.hole.top)
    }

    fn cursor(&mut self, state: State) -> &mut Cursor {
        if state == State::Pinned { &mut self.pinned } else { &mut self.movable }
    }

    #[inline(never)]
    fn allocate_slowly(&mut self, state: State, bytes: usize) -> usize {
        if bytes > LINE {
            return self.allocate_in_overflow(state, bytes);
        }
        let hole = self.next_hole(state);
        self.used += hole.size;
        self.cursor(state).hole = Bump { top: hole.start + bytes, limit: hole.end() };
        hole.start
    }

    #[inline]
    fn allocate_in_overflow(&mut self, state: State, bytes: usize) -> usize {
        self.cursor(state).overflow.take(bytes).unwrap_or_else(|| {
            let block = self.take_free_block(state);
            self.used += BLOCK;
            self.cursor(state).overflow = Bump { top: block.start + bytes, limit: block.end() };
            block.start
        })
    }

    /// Room for at least `bytes`, of which [`take_back`](Self::take_back) gets what is left before the next sweep.
    pub fn lend(&mut self, bytes: usize) -> Bump {
        let top = self.allocate_in_free_block(bytes);
        Bump { top, ..std::mem::take(&mut self.movable.overflow) }
    }

    pub fn take_back(&mut self, room: Bump) {
        let overflow = &mut self.movable.overflow;
        if room.limit - room.top > overflow.limit - overflow.top {
            *overflow = room;
        }
    }

    fn next_hole(&mut self, state: State) -> Span {
        loop {
            let unsearched = self.cursor(state).unsearched.clone();
            let marks = &self.lines.bytes()[unsearched.clone()];
            if let Some(skipped) = marks.iter().position(|&mark| mark == 0) {
                let count = marks[skipped..].iter().take_while(|&&mark| mark == 0).count();
                let first = unsearched.start + skipped;
                self.cursor(state).unsearched.start = first + count;
                return Span { start: self.all.start + first * LINE, size: count * LINE };
            }
            let Some(block) = self.cursor(state).recyclable.pop() else { return self.take_free_block(state) };
            self.cursor(state).unsearched = block as usize * LINES..(block as usize + 1) * LINES;
        }
    }

    fn take_free_block(&mut self, state: State) -> Span {
        let index = self.free.pop().map_or(self.blocks.len(), |index| index as usize);
        if index == self.blocks.len() {
            // The heap's limit is well inside the reservation.
            assert!(index < self.all.size / BLOCK, "the old space is out of addresses");
            if index * BLOCK == SMALL_PAGE_BYTES {
                Span::between(self.all.start + SMALL_PAGE_BYTES, self.all.end()).prefer_huge_pages();
            }
            self.blocks.push(state);
            self.live.push(0);
        }
        self.blocks[index] = state;
        Span { start: self.all.start + index * BLOCK, size: BLOCK }
    }

    /// Has the marking that is about to begin empty the sparse blocks, or if `everything`, all that it can. Says whether
    /// there are any.
    pub fn plan_evacuation(&mut self, everything: bool) -> bool {
        let is_chosen = |&state: &State| state == State::Sparse || everything && state == State::Used;
        if self.blocks.iter().any(is_chosen) {
            self.evacuating = self.blocks.iter().map(is_chosen).collect();
            self.movable.overflow = Bump::default();
        }
        !self.evacuating.is_empty()
    }

    /// `address` may be any word.
    #[inline(always)]
    pub fn is_evacuating(&self, address: usize) -> bool {
        self.evacuating.get(address.wrapping_sub(self.all.start) / BLOCK).is_some_and(|&chosen| chosen)
    }

    #[inline(always)]
    pub fn mark_lines(&mut self, address: usize, bytes: usize, colour: u8) {
        let offset = address - self.all.start;
        let (first, last) = (offset / LINE, (offset + bytes - 1) / LINE);
        self.live[offset / BLOCK] += bytes as u32;
        let marks = self.lines.bytes();
        marks[first] = colour;
        marks[last] = colour;
        if last > first + 1 {
            marks[first..last].fill(colour);
        }
    }

    /// Frees every line that does not have `colour`. With `poison`, a stale reference to one finds no valid header.
    pub fn sweep(&mut self, colour: u8, poison: bool, compaction: Compaction) {
        (self.movable, self.pinned, self.evacuating) = Default::default();
        self.free.clear();
        (self.used, self.wasted) = (0, 0);
        self.choose_sparse_blocks(compaction);
        for index in (0..self.blocks.len()).rev() {
            let state = self.blocks[index];
            if matches!(state, State::Released | State::Free) {
                self.free.push(index as u32);
                continue;
            }
            let marks = &mut self.lines.bytes()[index * LINES..][..LINES];
            marks.iter_mut().for_each(|mark| *mark &= colour);
            let marked = marks.iter().filter(|&&mark| mark != 0).count();
            if poison {
                for line in (0..LINES).filter(|&line| marks[line] == 0) {
                    Span { start: self.all.start + index * BLOCK + line * LINE, size: LINE }.zero();
                }
            }
            self.used += marked * LINE;
            self.wasted += (marked * LINE).saturating_sub(std::mem::take(&mut self.live[index]) as usize);
            if marked == 0 {
                self.free.push(index as u32);
                self.blocks[index] = State::Free;
            } else if state != State::Sparse && LINES - marked >= MIN_FREE_LINES {
                self.cursor(state).recyclable.push(index as u32);
            }
        }
    }

    fn choose_sparse_blocks(&mut self, compaction: Compaction) {
        let most = if matches!(compaction, Compaction::Always) { BLOCK } else { MAX_SPARSE_BYTES };
        let blocks = self.live.iter().map(|&live| live as usize).zip(0..);
        let mut sparse: Vec<(usize, usize)> =
            blocks.filter(|&(live, index)| (1..=most).contains(&live) && self.blocks[index] == State::Used).collect();
        let spare: usize = sparse.iter().map(|(live, _)| BLOCK - live).sum();
        let total: usize = self.live.iter().map(|&live| live as usize).sum();
        let mut budget = match compaction {
            Compaction::Always => usize::MAX,
            Compaction::UpTo(budget) if spare > 16 * BLOCK + total / 4 => budget,
            _ => return,
        };
        sparse.sort_unstable();
        for (live, index) in sparse {
            let Some(rest) = budget.checked_sub(live) else { break };
            (self.blocks[index], budget) = (State::Sparse, rest);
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
