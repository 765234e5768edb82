//! Stops dead old cells from keeping young ones alive.
//!
//! Once one node of a linked queue is promoted, it holds every later node even after it has died, so each minor
//! collection promotes the whole queue's history, and its tail carries the fault on to the next. When minor collections
//! are costly, a probe therefore traces everything that is really reachable, if that is little, and forgets the logged
//! cells and cards that it did not meet.
//!
//! A probe also shows cheaply that a large heap has been dropped, which nothing else would notice until it grew again.

use crate::cell::{Ref, bits};
use crate::heap::{Heap, Roots};
use crate::memory::{MB, Slot, Span};

/// A probe gives up once it has met this share of what the last minor collection copied.
const BUDGET_DIVISOR: usize = 2;

/// An old generation of this size is probed each time so much has been allocated.
const WATCHED_BYTES: usize = 32 * MB;
/// The budget of every second such probe. Every fourth has twice that, and so on.
const LEAST_BUDGET: usize = MB / 8;
pub(crate) const IDLE_BUDGET: usize = 8 * MB;
/// What visiting a shape counts for.
const SHAPE_BYTES: usize = 64;

#[derive(Default)]
pub(crate) struct Probes {
    /// The bytes allocated since the last major collection, and how many of them had been at the last probe for size.
    pub allocated: (usize, usize),
    /// The bytes that the last minor collection copied, if that was a large part of eden.
    pub costly_bytes: usize,
    /// How many chances to let pass, which doubles with each probe that finds nothing.
    wait: u32,
    failures: u32,
}

impl Heap {
    pub(crate) fn probe_if_due(&mut self, top: usize, roots: &mut dyn Roots) {
        let probes = &mut self.probes;
        let budget = std::mem::take(&mut probes.costly_bytes) / BUDGET_DIVISOR;
        if budget == 0 || self.remembered.count() == 0 || self.marking.is_some() {
            return;
        }
        if probes.wait > 0 {
            probes.wait -= 1;
        } else if self.probe(budget, top, roots) == Some(true) {
            self.probes.failures = 0;
            self.young.forget_false_survival();
        } else {
            self.probes.failures += 1;
            self.probes.wait = 1 << self.probes.failures.min(10);
        }
    }

    /// Looks now and then, at a cost that is a small share of what has been allocated.
    pub(crate) fn seems_dropped(&mut self, top: usize, roots: &mut dyn Roots) -> bool {
        let (now, before) = self.probes.allocated;
        self.probes.allocated.1 = now;
        let turn = now / WATCHED_BYTES;
        turn != before / WATCHED_BYTES && self.is_mostly_dead(LEAST_BUDGET << turn.trailing_zeros().min(20), top, roots)
    }

    pub(crate) fn is_mostly_dead(&mut self, budget: usize, top: usize, roots: &mut dyn Roots) -> bool {
        let cells = self.old.used + self.large.used;
        cells > WATCHED_BYTES && self.marking.is_none() && self.probe(budget.min(cells / 8), top, roots).is_some()
    }

    /// Says whether any logged cell was dead, unless the budget ran out. Weak references count as strong.
    pub(crate) fn probe(&mut self, budget: usize, top: usize, roots: &mut dyn Roots) -> Option<bool> {
        let budget = budget.checked_sub(roots.shape_count() as usize * SHAPE_BYTES)?;
        let (heap, layouts) = (self.all, self.layouts);
        let mut met = Vec::new();
        let meet = |met: &mut Vec<Ref>, word: u64| {
            let cell = Ref(word as usize);
            if heap.contains(word) && cell.head().gc() & bits::PROBED == 0 {
                cell.set_gc(cell.head().gc() | bits::PROBED);
                met.push(cell);
            }
        };
        let fixed = self.fixed_roots(top).into_iter().chain(self.variables()).flat_map(Span::slots);
        fixed.map(Slot::get).for_each(|word| meet(&mut met, word));
        let mut visit = |words: &mut [u64]| words.iter().for_each(|&word| meet(&mut met, word));
        roots.trace_all(&mut visit);
        (0..roots.shape_count()).for_each(|index| _ = roots.trace_shape(index, &mut visit));

        let (mut scanned, mut bytes) = (0, 0);
        while let Some(&cell) = met.get(scanned) {
            let head = cell.head();
            let traced = cell.traced(head);
            bytes += cell.bytes();
            if bytes > budget {
                break;
            }
            traced
                .slots()
                .filter(|&slot| !layouts.is_raw(cell, head, slot))
                .for_each(|slot| meet(&mut met, slot.get()));
            scanned += 1;
        }
        let logged = self.remembered.count();
        if scanned == met.len() {
            for dead in self.remembered.cells.extract_if(.., |cell| cell.head().gc() & bits::PROBED == 0) {
                dead.set_gc(dead.head().gc() | bits::NEEDS_BARRIER);
                // A later marking can still reach a dead cell from a dirty card, so it must keep no young address.
                let head = dead.head();
                let stale = |&slot: &Slot| self.young.all.contains(slot.get()) && !layouts.is_raw(dead, head, slot);
                dead.traced(head).slots().filter(stale).for_each(|slot| slot.set(0));
            }
            self.forget_dead_cards(&met);
        }
        met.iter().for_each(|cell| cell.set_gc(cell.head().gc() & !bits::PROBED));
        let found_dead = self.remembered.count() < logged;
        if found_dead {
            roots.clear_caches();
        }
        (scanned == met.len()).then_some(found_dead)
    }

    /// `met` is every cell that is alive.
    fn forget_dead_cards(&mut self, met: &[Ref]) {
        let mut large: Vec<_> = met.iter().copied().filter(|cell| self.large.all.contains(cell.address())).collect();
        large.sort_unstable();
        let is_dead = |card: &mut Span| {
            let owner = large[..large.partition_point(|cell| cell.0 < card.end())].last();
            owner.is_none_or(|cell| cell.0 + cell.bytes() <= card.start)
        };
        for card in self.remembered.cards.extract_if(.., is_dead).collect::<Vec<_>>() {
            self.remembered.clean_card(card);
            card.slots().filter(|slot| self.young.all.contains(slot.get())).for_each(|slot| slot.set(0));
        }
    }
}
