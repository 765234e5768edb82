//! The minor collection: copies what is reachable out of eden and the survivor space. Its cost is that of what
//! survives, and of what the barrier recorded.

use crate::cell::{Head, Layouts, Ref, bits};
use crate::heap::{Heap, Roots};
use crate::large::{self, Large};
use crate::memory::{Bump, Slot, Span};
use crate::old::Old;
use crate::remembered::Remembered;
use crate::young::MIN_EDEN;
use std::mem::take;

const PREFETCH_DISTANCE: usize = 12;

impl Heap {
    pub(crate) fn collect_young(&mut self, top: usize, roots: &mut dyn Roots, promote_all: bool) {
        let allocated = Span::between(self.young.eden.start, self.head().nursery_top);
        if let Some(quarantine) = &mut self.quarantine {
            quarantine.prepare(&self.young, allocated);
        }
        self.stack.clear_above(top);
        if let Some(marking) = &mut self.marking {
            marking.revisit(&mut self.remembered, self.colour);
        }
        let (fixed_roots, variables, variable_cards) = (self.fixed_roots(top), self.variables(), self.variable_cards());
        let (from, to) = (self.young.evacuated_span(), self.young.next_survivor_space(promote_all));
        let mut scavenger = Scavenger {
            cursors: Cursors { survivors: Bump::over(to), pending: self.pending.start(), moved: 0, lasting: 0 },
            from,
            eden: self.young.eden,
            young: self.young.all,
            layouts: self.layouts,
            pending_base: self.pending.start(),
            old: &mut self.old,
            large: &mut self.large,
            remembered: &mut self.remembered,
            promoted_large: Vec::new(),
        };
        let old_before = scavenger.old_bytes();

        let remembered_bytes = scavenger.scan_remembered();
        for span in fixed_roots {
            scavenger.scan_span(span);
        }
        for (card, span) in variable_cards.iter_mut().zip(variables).filter(|(card, _)| **card != 0) {
            *card = scavenger.scan_span(span) as u8;
        }
        roots.trace_young(promote_all, &mut |words| {
            scavenger.scan_span(Span { start: words.as_mut_ptr() as usize, size: size_of_val(words) });
        });
        scavenger.finish();

        let Cursors { survivors, moved, lasting, .. } = scavenger.cursors;
        let promoted = scavenger.old_bytes() - old_before;
        self.registries.sweep_young(|owner| {
            let place = if from.contains(owner.address()) { owner.head().forwarded()? } else { owner };
            Some((place, to.contains(place.address())))
        });
        if let Some(quarantine) = &mut self.quarantine {
            quarantine.retire(&self.young);
        }
        let aged = self.young.survivors.size;
        self.young.flip(Span::between(to.start, survivors.top));
        if allocated.size > self.young.eden.size / 2 && !promote_all {
            let work = self.young.survivors.size + promoted + (self.stack.dirty_bytes() + remembered_bytes) / 4;
            self.probes.costly_bytes = if work > self.young.eden.size / 24 { work } else { 0 };
            self.young.adapt(work, aged, lasting);
            // With no survivor space, ageing has lately been seen to free nothing.
            if to.size == 0 && promoted > allocated.size / 4 * 3 && !self.young.promoted_cells_die {
                self.young.eden.size = MIN_EDEN;
                self.start_pretenuring();
            }
        }
        self.head().nursery_top = self.young.eden.start;
        self.probes.allocated.0 += allocated.size + take(&mut self.pretenuring.recent);
        self.statistics.minor += 1;
        self.statistics.moved += moved;
        self.statistics.promoted_bytes += promoted;
    }
}

/// The state that changes with every copy, apart from the rest so that the loops can keep it in registers.
#[derive(Clone, Copy)]
struct Cursors {
    survivors: Bump,
    /// The top of the stack of copies that are yet to be scanned. It has room for every young cell.
    pending: usize,
    moved: u64,
    /// The bytes that survived for the second time.
    lasting: usize,
}

struct Scavenger<'h> {
    cursors: Cursors,
    from: Span,
    eden: Span,
    young: Span,
    layouts: Layouts,
    pending_base: usize,
    old: &'h mut Old,
    large: &'h mut Large,
    remembered: &'h mut Remembered,
    promoted_large: Vec<Ref>,
}

impl Scavenger<'_> {
    fn old_bytes(&self) -> usize {
        self.old.filled() + self.large.used
    }

    /// Gives roughly the number of bytes scanned.
    fn scan_remembered(&mut self) -> usize {
        let (cells, cards) = (take(&mut self.remembered.cells), take(&mut self.remembered.cards));
        let mut outside = take(&mut self.remembered.outside);
        for (index, &cell) in cells.iter().enumerate() {
            // Logged cells are scattered over the old space.
            cells.get(index + PREFETCH_DISTANCE).inspect(|later| later.prefetch());
            cell.set_gc(cell.head().gc() | bits::NEEDS_BARRIER);
            Slot(self.cursors.pending).set(cell.address());
            self.cursors.pending += 8;
            self.drain();
        }
        for &card in &cards {
            self.remembered.clean_card(card);
            self.scan_card(card);
        }
        outside.retain(|slot| self.scan_span(Span { start: slot.0, size: 8 }));
        self.remembered.outside = outside;
        cells.len() * 64 + cards.len() * 512
    }

    fn scan_card(&mut self, card: Span) {
        if self.scan_span(card) {
            self.remembered.keep_card(card);
        }
    }

    /// Updates roots or a card, and says whether any of them is still young.
    #[inline(never)]
    fn scan_span(&mut self, span: Span) -> bool {
        let (mut cursors, from, young) = (self.cursors, self.from, self.young);
        let mut holds_young = false;
        for slot in span.slots() {
            let mut word = slot.get();
            // Trimming a vector can put its header, whose tag is never a multiple of eight, inside a dirty card.
            if from.contains(word) && word.is_multiple_of(8) {
                word = self.evacuate(&mut cursors, Ref(word as usize)).address();
                slot.set(word);
            }
            holds_young |= young.contains(word);
        }
        self.cursors = cursors;
        self.drain();
        holds_young
    }

    fn finish(&mut self) {
        while let Some(cell) = self.promoted_large.pop() {
            let traced = cell.traced(cell.head());
            let first = self.remembered.cards.len();
            self.remembered.dirty_cards(cell, traced);
            for card in self.remembered.cards.split_off(first) {
                self.remembered.clean_card(card);
                self.scan_card(card);
            }
        }
    }

    /// Scans copies until none is pending. Depth first, so that a cell's children end up near it.
    #[inline(never)]
    fn drain(&mut self) {
        let (mut cursors, from, base) = (self.cursors, self.from, self.pending_base);
        while cursors.pending != base {
            cursors.pending -= 8;
            let cell = Ref(Slot(cursors.pending).get() as usize);
            let head = cell.head();
            // The young generation is at the start of the heap, so the lowest copy tells whether any is young.
            let mut lowest = usize::MAX;
            for slot in cell.traced(head).slots() {
                let word = slot.get();
                if from.contains(word) && !self.layouts.is_raw(cell, head, slot) {
                    let copy = self.evacuate(&mut cursors, Ref(word as usize));
                    slot.set(copy.address());
                    lowest = lowest.min(copy.0);
                }
            }
            if head.gc() != 0 && lowest < self.young.end() {
                self.remembered.log(cell);
            }
        }
        self.cursors = cursors;
    }

    #[inline(always)]
    fn evacuate(&mut self, cursors: &mut Cursors, cell: Ref) -> Ref {
        let head = cell.head();
        if let Some(copy) = head.forwarded() {
            return copy;
        }
        let (bytes, has_references) = cell.extent(head);
        cursors.moved += 1;
        let room = if self.eden.contains(cell.address()) {
            cursors.survivors.take(bytes)
        } else {
            cursors.lasting += bytes;
            None
        };
        let (copy, header) = match room {
            Some(address) => (Ref(address), head.0),
            None if bytes >= large::MIN_BYTES => return self.promote_large(cell, head, bytes),
            None => (Ref(self.old.allocate(bytes)), head.with_bits(bits::NEEDS_BARRIER)),
        };
        cell.copy_body(copy, bytes);
        copy.slot(0).set(header);
        cell.forward(copy);
        Slot(cursors.pending).set(copy.address());
        cursors.pending += has_references as usize * 8;
        copy
    }

    #[cold]
    fn promote_large(&mut self, cell: Ref, head: Head, bytes: usize) -> Ref {
        let copy = Ref(self.large.allocate(bytes, false).expect("the large space is out of addresses"));
        cell.copy_body(copy, bytes);
        copy.slot(0).set(head.with_bits(bits::NEEDS_BARRIER | bits::LARGE));
        cell.forward(copy);
        if copy.extent(head).1 {
            self.promoted_large.push(copy);
        }
        copy
    }
}
