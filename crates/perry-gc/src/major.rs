//! The major collection: empties the young generation, marks the rest from the roots, moving cells out of sparse
//! blocks on the way, and sweeps.

use crate::cell::{Head, Layouts, Ref, bits};
use crate::heap::{Heap, Roots};
use crate::memory::{Slot, Span};
use crate::old::Old;
use perry_abi::cell::{Tag, function, shape};
use perry_abi::value;
use rustc_hash::FxHashMap;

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

impl Heap {
    pub(crate) fn collect_all(&mut self, top: usize, roots: &mut dyn Roots, compact: bool) {
        self.collect_young(top, roots, true);
        self.colour ^= bits::COLOURS;
        self.old.plan_evacuation(compact);
        let spans = self.fixed_roots(top).into_iter().chain(self.variables());
        let mut marker = Marker {
            heap: self.all,
            colour: self.colour,
            layouts: self.layouts,
            old: &mut self.old,
            pending: spans.map(Work::Span).collect(),
            shapes: Vec::new(),
            new_shapes: Vec::new(),
            large: Vec::new(),
            weak: Vec::new(),
            awaited: FxHashMap::default(),
            moved: 0,
        };
        roots.trace_all(&mut |words| marker.visit_words(words));
        loop {
            marker.drain();
            let Some(index) = marker.new_shapes.pop() else { break };
            if let Some(parent) = roots.trace_shape(index, &mut |words| marker.visit_words(words)) {
                marker.mark_shape(parent);
            }
        }
        marker.clear_dead_pairs();

        let Marker { shapes, mut large, moved, .. } = marker;
        let colour = self.colour;
        roots.sweep(&Survivors { heap: self.all, colour, shapes: &shapes });
        self.registries.sweep_old(|owner| survivor(owner, colour));
        self.old.sweep(colour, self.quarantine.is_some());
        self.large.sweep(&mut large);
        self.statistics.major += 1;
        self.statistics.moved += moved;
        self.statistics.compacted += moved;
    }
}

enum Work {
    Cell(Ref),
    /// Slots that hold no raw doubles: roots, or the rest of a long vector.
    Span(Span),
}

/// A long vector is scanned in pieces, so that the work list stays short.
const PIECE_BYTES: usize = 2048;

struct Marker<'h> {
    heap: Span,
    colour: u8,
    layouts: Layouts,
    old: &'h mut Old,
    pending: Vec<Work>,
    shapes: Vec<bool>,
    new_shapes: Vec<u32>,
    large: Vec<Ref>,
    /// The registry of weak vectors, which marking rebuilds.
    weak: Vec<Ref>,
    /// For each unmarked key, the values that wait for it. This is what makes a chain of pairs take linear time.
    awaited: FxHashMap<usize, Vec<Slot>>,
    moved: u64,
}

impl Marker<'_> {
    fn visit_words(&mut self, words: &mut [u64]) {
        self.scan_span(Span { start: words.as_mut_ptr() as usize, size: size_of_val(words) });
    }

    fn scan_span(&mut self, span: Span) {
        for slot in span.slots() {
            if self.heap.contains(slot.get()) {
                self.mark(slot);
            }
        }
    }

    fn drain(&mut self) {
        while let Some(work) = self.pending.pop() {
            match work {
                Work::Cell(cell) => self.scan(cell),
                Work::Span(span) => {
                    if span.size > PIECE_BYTES {
                        self.pending.push(Work::Span(Span::between(span.start + PIECE_BYTES, span.end())));
                    }
                    self.scan_span(Span { size: span.size.min(PIECE_BYTES), ..span });
                }
            }
        }
    }

    #[inline(always)]
    fn scan(&mut self, cell: Ref) {
        let head = cell.head();
        let traced = cell.traced(head);
        if head.tag() >= Tag::FIRST_OBJECT as u8 {
            self.mark_shape(shape::index(head.shape() as u32));
            if head.tag() == Tag::Function as u8 && traced.size >= function::INSTANCE_SHAPE as usize {
                self.mark_shape(shape::index(Slot(cell.0 + function::INSTANCE_SHAPE as usize).get() as u32));
            }
        } else if head.is_weak() {
            return self.scan_pairs(cell, traced);
        } else if traced.size > PIECE_BYTES {
            return self.pending.push(Work::Span(traced));
        }
        for slot in traced.slots() {
            if self.heap.contains(slot.get()) && !self.layouts.is_raw(cell, head, slot) {
                self.mark(slot);
            }
        }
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
            self.large.push(cell);
        } else {
            if self.old.is_evacuating(cell.0) && head.gc() & bits::PINNED == 0 {
                cell = self.evacuate(cell, head, bytes);
                slot.set(cell.address());
            }
            self.old.mark_lines(cell.0, bytes, self.colour);
        }
        cell.set_gc(head.gc() & !(bits::COLOURS | bits::AWAITED) | self.colour);
        if has_references {
            self.pending.push(Work::Cell(cell));
        }
    }

    #[inline(never)]
    fn evacuate(&mut self, cell: Ref, head: Head, bytes: usize) -> Ref {
        let copy = Ref(self.old.allocate_in_free_block(bytes));
        cell.copy_body(copy, bytes);
        copy.slot(0).set(head.0);
        cell.forward(copy);
        self.moved += 1;
        copy
    }

    #[inline(always)]
    fn mark_shape(&mut self, index: u32) {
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

    #[inline(never)]
    fn scan_pairs(&mut self, vector: Ref, pairs: Span) {
        self.weak.push(vector);
        for key_slot in pairs.slots().step_by(2) {
            let (key, value_slot) = (Ref(key_slot.get() as usize), Slot(key_slot.0 + 8));
            if !self.heap.contains(value_slot.get()) {
                continue;
            }
            if self.heap.contains(key.address()) && survivor(key, self.colour).is_none() {
                key.set_gc(key.head().gc() | bits::AWAITED);
                self.awaited.entry(key.0).or_default().push(value_slot);
            } else {
                self.mark(value_slot);
            }
        }
    }

    #[cold]
    fn release_waiters(&mut self, key: Ref) {
        let waiters = self.awaited.remove(&key.0).unwrap_or_default();
        self.pending.extend(waiters.into_iter().map(|slot| Work::Span(Span { start: slot.0, size: 8 })));
    }

    fn clear_dead_pairs(&mut self) {
        for vector in &self.weak {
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
