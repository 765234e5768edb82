//! The major collection: marks the old generation from the roots, and sweeps.
//!
//! A small heap is marked in one pause, which can move cells out of sparse blocks on the way. A large one
//! is marked in steps between allocations, and its sparse blocks are emptied in the last pause. The steps ignore young cells, and each minor
//! collection hands the marker what the write barrier recorded, so a marked cell that has been stored in is scanned
//! again. The last pause empties the young generation and visits the roots once more.

mod revive;

pub use revive::{Revive, Reviver};

use crate::cell::{Head, Layouts, Ref, bits};
use crate::heap::{Heap, Roots};
use crate::memory::{Slot, Span};
use crate::old::{Compaction, Old};
use crate::remembered::Remembered;
use perry_abi::cell::{Tag, function, shape};
use perry_abi::value;
use rustc_hash::FxHashMap;

/// A long vector is scanned in pieces, so that the work list and the steps stay short.
const PIECE_BYTES: usize = 2048;
const QUEUE_LENGTH: usize = 16;

/// What a finished marking found, for the runtime's weak tables.
pub struct Survivors<'m> {
    heap: Span,
    colour: u8,
    shapes: &'m [bool],
}

impl Survivors<'_> {
    /// The word as it now is, unless it refers to a dead cell.
    ///
    /// # Safety
    /// If `word` is in the heap, it must have referred to a cell when the collection began.
    pub unsafe fn fate(&self, word: u64) -> Option<u64> {
        if !self.heap.contains(word) {
            return Some(word);
        }
        survivor(Ref(word as usize), self.colour).map(Ref::address)
    }

    pub fn has_shape(&self, index: u32) -> bool {
        self.shapes.get(index as usize).is_some_and(|&marked| marked)
    }
}

fn survivor(cell: Ref, colour: u8) -> Option<Ref> {
    let head = cell.head();
    head.forwarded().or((head.gc() & colour != 0).then_some(cell))
}

/// A marking that has begun.
#[derive(Default)]
pub(crate) struct Marking {
    /// Marked cells that are yet to be scanned.
    cells: Vec<Ref>,
    /// Slots that hold no raw doubles: cards, or the rest of a long vector.
    spans: Vec<Span>,
    shapes: Vec<bool>,
    new_shapes: Vec<u32>,
    large: Vec<Ref>,
    /// The registry of weak vectors, which marking rebuilds.
    weak: Vec<Ref>,
    /// For each unmarked key, the values that wait for it. This is what makes a chain of pairs take linear time.
    awaited: FxHashMap<usize, Vec<Slot>>,
    moved: u64,
    /// Set if there are blocks to empty once a marking in steps has finished.
    postponed: Option<Postponed>,
    /// How often the work list has run dry.
    pub rounds: u32,
}

/// The marked cells that are yet to move, and what refers to them from blocks that stay.
#[derive(Default)]
struct Postponed {
    cells: Vec<Ref>,
    holders: Vec<Ref>,
    spans: Vec<Span>,
}

impl Marking {
    /// Takes over what the write barrier has recorded.
    pub fn revisit(&mut self, remembered: &mut Remembered, colour: u8) {
        self.cells.extend(remembered.cells.iter().filter(|cell| cell.head().gc() & colour != 0));
        self.spans.extend(remembered.strong_cards());
    }

    #[inline(always)]
    pub fn mark_shape(&mut self, index: u32) {
        if self.shapes.get(index as usize) != Some(&true) {
            self.mark_new_shape(index);
        }
    }

    #[cold]
    fn mark_new_shape(&mut self, index: u32) {
        self.shapes.resize(self.shapes.len().max(index as usize + 1), false);
        self.shapes[index as usize] = true;
        self.new_shapes.push(index);
    }
}

impl Heap {
    fn marker(&mut self) -> Marker<'_> {
        let heap = Span::between(self.old.all.start, self.all.end());
        let state = self.marking.as_mut().expect("a marking has begun");
        Marker {
            heap,
            colour: self.colour,
            layouts: self.layouts,
            old: &mut self.old,
            state,
            queue: [Slot(0); QUEUE_LENGTH],
            turn: 0,
        }
    }

    pub(crate) fn begin_marking(&mut self, postpones_moves: bool) {
        self.colour ^= bits::COLOURS;
        self.marking = Some(Marking { postponed: postpones_moves.then(Postponed::default), ..Marking::default() });
    }

    pub(crate) fn mark_roots(&mut self, top: usize, roots: &mut dyn Roots) {
        let spans = self.fixed_roots(top).into_iter().chain(self.variables());
        let revive = self.revive;
        let mut marker = self.marker();
        spans.for_each(|span| marker.scan_span(span));
        roots.trace_all(&mut |words| marker.visit_words(words));
        marker.offer_to(revive, roots, false);
    }

    /// Scans about `budget` bytes, and says whether that left no work.
    pub(crate) fn mark_some(&mut self, budget: usize, roots: &mut dyn Roots) -> bool {
        self.marker().drain(budget, roots)
    }

    /// The young generation must be empty.
    pub(crate) fn finish_marking(&mut self, top: usize, roots: &mut dyn Roots, compaction: Compaction) {
        self.mark_roots(top, roots);
        let fixed = self.fixed_roots(top).into_iter().chain(self.variables());
        let revive = self.revive;
        let mut marker = self.marker();
        // The cards of weak vectors were left out, since a card is scanned as if it were strong.
        marker.state.weak.sort_unstable();
        marker.state.weak.dedup();
        marker.state.cells.extend(marker.state.weak.extract_if(.., |vector| vector.head().gc() & bits::LARGE != 0));
        // Shapes have no write barrier.
        let marked = (0..).zip(&marker.state.shapes).filter_map(|(index, &marked)| marked.then_some(index));
        marker.state.new_shapes = marked.collect();
        marker.drain(usize::MAX, roots);
        marker.offer_to(revive, roots, true);
        marker.move_postponed(fixed, roots);
        marker.clear_dead_pairs();

        let (heap, colour) = (marker.heap, self.colour);
        let Marking { shapes, mut large, moved, .. } = self.marking.take().expect("a marking has begun");
        roots.sweep(&Survivors { heap, colour, shapes: &shapes });
        roots.clear_caches();
        self.registries.sweep_old(|owner| survivor(owner, colour));
        self.old.sweep(colour, self.quarantine.is_some(), compaction);
        self.large.sweep(&mut large);
        self.statistics.major += 1;
        self.statistics.moved += moved;
        self.statistics.compacted += moved;
    }
}

struct Marker<'h> {
    /// The old generation.
    heap: Span,
    colour: u8,
    layouts: Layouts,
    old: &'h mut Old,
    state: &'h mut Marking,
    /// Slots whose cells are on their way from memory; zero for none.
    queue: [Slot; QUEUE_LENGTH],
    turn: usize,
}

impl Marker<'_> {
    fn visit_words(&mut self, words: &mut [u64]) {
        self.scan_span(Span { start: words.as_mut_ptr() as usize, size: size_of_val(words) });
    }

    #[inline(never)]
    fn scan_span(&mut self, span: Span) {
        for slot in span.slots() {
            // Trimming a vector can put its header, whose tag is never a multiple of eight, inside a waiting span.
            if self.heap.contains(slot.get()) && slot.get().is_multiple_of(8) {
                self.mark(slot);
            }
        }
    }

    fn drain(&mut self, budget: usize, roots: &mut dyn Roots) -> bool {
        let mut scanned = 0;
        while scanned < budget {
            if let Some(cell) = self.state.cells.pop() {
                scanned += 8 + self.scan(cell);
            } else if self.state.spans.is_empty() && self.flush_queue() {
                continue;
            } else if let Some(span) = self.state.spans.pop() {
                if span.size > PIECE_BYTES {
                    self.state.spans.push(Span::between(span.start + PIECE_BYTES, span.end()));
                }
                let piece = Span { size: span.size.min(PIECE_BYTES), ..span };
                piece.slots().for_each(|slot| Ref(slot.get() as usize).prefetch());
                self.scan_span(piece);
                self.postponed_for(piece).into_iter().for_each(|postponed| postponed.spans.push(piece));
                scanned += span.size.min(PIECE_BYTES);
            } else if let Some(index) = self.state.new_shapes.pop() {
                if let Some(parent) = roots.trace_shape(index, &mut |words| self.visit_words(words)) {
                    self.state.mark_shape(parent);
                }
            } else {
                return true;
            }
        }
        self.flush_queue();
        false
    }

    /// Says whether there was anything in it.
    fn flush_queue(&mut self) -> bool {
        let queue = std::mem::replace(&mut self.queue, [Slot(0); QUEUE_LENGTH]);
        queue.into_iter().filter(|slot| slot.0 != 0).for_each(|slot| self.mark(slot));
        queue.iter().any(|slot| slot.0 != 0)
    }

    /// Gives the number of bytes scanned.
    #[inline(always)]
    fn scan(&mut self, cell: Ref) -> usize {
        let head = cell.head();
        let traced = cell.traced(head);
        if head.tag() >= Tag::FIRST_OBJECT as u8 {
            self.state.mark_shape(shape::index(head.shape() as u32));
            if head.tag() == Tag::Function as u8 && traced.size >= function::INSTANCE_SHAPE as usize {
                self.state.mark_shape(shape::index(Slot(cell.0 + function::INSTANCE_SHAPE as usize).get() as u32));
            }
        } else if head.is_weak() {
            self.scan_pairs(cell, traced);
            return traced.size;
        } else if traced.size > PIECE_BYTES {
            self.state.spans.push(traced);
            return 0;
        }
        self.postponed_for(traced).into_iter().for_each(|postponed| postponed.holders.push(cell));
        let heap = self.heap;
        for slot in traced.slots() {
            if heap.contains(slot.get()) && !self.layouts.is_raw(cell, head, slot) {
                Ref(slot.get() as usize).prefetch();
                self.turn = (self.turn + 1) % QUEUE_LENGTH;
                let ready = std::mem::replace(&mut self.queue[self.turn], slot);
                if ready.0 != 0 {
                    self.mark(ready);
                }
            }
        }
        traced.size
    }

    #[inline(always)]
    fn mark(&mut self, slot: Slot) {
        let mut cell = Ref(slot.get() as usize);
        let head = cell.head();
        if let Some(copy) = head.forwarded() {
            return slot.set(copy.address());
        }
        if head.gc() & self.colour != 0 {
            return;
        }
        if head.gc() & bits::AWAITED != 0 {
            self.release_waiters(cell);
        }
        let (bytes, has_references) = cell.extent(head);
        if head.gc() & bits::LARGE != 0 {
            self.state.large.push(cell);
        } else if !self.old.is_evacuating(cell.0) {
            self.old.mark_lines(cell.0, bytes, self.colour);
        } else if let Some(postponed) = &mut self.state.postponed {
            postponed.cells.push(cell);
        } else {
            cell = self.evacuate(cell, head, bytes);
            slot.set(cell.address());
        }
        cell.set_gc(head.gc() & !(bits::COLOURS | bits::AWAITED) | self.colour);
        if has_references {
            self.state.cells.push(cell);
        }
    }

    #[inline(never)]
    fn evacuate(&mut self, cell: Ref, head: Head, bytes: usize) -> Ref {
        let copy = Ref(self.old.allocate_in_free_block(bytes));
        cell.copy_body(copy, bytes);
        copy.slot(0).set(head.0);
        cell.forward(copy);
        self.old.mark_lines(copy.0, bytes, self.colour);
        self.state.moved += 1;
        copy
    }

    /// Where to note these slots, if they stay where they are and refer to a cell that will move.
    #[inline(always)]
    fn postponed_for(&mut self, span: Span) -> Option<&mut Postponed> {
        let (postponed, old) = (self.state.postponed.as_mut()?, &*self.old);
        let refers = span.slots().any(|slot| old.is_evacuating(slot.get() as usize));
        (refers && !old.is_evacuating(span.start)).then_some(postponed)
    }

    /// Empties the sparse blocks, and updates every reference to what was in them. All that lives must be marked.
    fn move_postponed(&mut self, fixed_roots: impl Iterator<Item = Span>, roots: &mut dyn Roots) {
        let Some(Postponed { cells, mut holders, spans }) = self.state.postponed.take() else { return };
        for cell in cells {
            // Trimming a vector leaves a filler, which has no colour, at its old address.
            let head = cell.head();
            if head.forwarded().is_none() && head.gc() & self.colour != 0 {
                holders.push(self.evacuate(cell, head, cell.bytes()));
            }
        }
        self.state.weak.iter_mut().for_each(|vector| *vector = vector.head().forwarded().unwrap_or(*vector));
        let update = |slot: Slot| {
            if self.old.is_evacuating(slot.get() as usize)
                && slot.get().is_multiple_of(8)
                && let Some(copy) = Ref(slot.get() as usize).head().forwarded()
            {
                slot.set(copy.address());
            }
        };
        for &cell in holders.iter().chain(&self.state.weak) {
            let head = cell.head();
            cell.traced(head).slots().filter(|&slot| !self.layouts.is_raw(cell, head, slot)).for_each(update);
        }
        fixed_roots.chain(spans).flat_map(Span::slots).for_each(update);
        let mut visit = |words: &mut [u64]| words.iter_mut().for_each(|word| update(Slot(&raw mut *word as usize)));
        roots.trace_all(&mut visit);
        for (index, _) in (0..).zip(&self.state.shapes).filter(|&(_, &marked)| marked) {
            roots.trace_shape(index, &mut visit);
        }
    }

    #[inline(never)]
    fn scan_pairs(&mut self, vector: Ref, pairs: Span) {
        self.state.weak.push(vector);
        for key_slot in pairs.slots().step_by(2) {
            let (key, value_slot) = (Ref(key_slot.get() as usize), Slot(key_slot.0 + 8));
            if !self.heap.contains(value_slot.get()) {
                continue;
            }
            if self.heap.contains(key.address())
                && survivor(key, self.colour).is_none()
                && key.head().gc() & bits::DORMANT == 0
            {
                key.set_gc(key.head().gc() | bits::AWAITED);
                self.state.awaited.entry(key.0).or_default().push(value_slot);
            } else {
                self.mark(value_slot);
            }
        }
    }

    #[cold]
    fn release_waiters(&mut self, key: Ref) {
        let waiters = self.state.awaited.remove(&key.0).unwrap_or_default();
        self.state.spans.extend(waiters.into_iter().map(|slot| Span { start: slot.0, size: 8 }));
    }

    fn clear_dead_pairs(&mut self) {
        for vector in &self.state.weak {
            for key in vector.traced(vector.head()).slots().step_by(2).filter(|key| self.heap.contains(key.get())) {
                if let Some(cell) = survivor(Ref(key.get() as usize), self.colour) {
                    key.set(cell.address());
                } else {
                    key.set(value::NULL);
                    Slot(key.0 + 8).set(value::EMPTY);
                }
            }
        }
    }
}
