//! The heap verifier: after a collection, walks everything reachable and checks headers, barriers and registries.

use crate::cell::{Ref, bits};
use crate::heap::{Heap, Roots};
use crate::memory::{Slot, Span};
use rustc_hash::FxHashSet;

impl Heap {
    /// With `whole`, follows references through the old space too, which costs as much as a major collection.
    pub(crate) fn verify(&mut self, top: usize, roots: &mut dyn Roots, whole: bool) {
        let mut pending = Vec::new();
        for slot in self.fixed_roots(top).into_iter().flat_map(Span::slots) {
            pending.push((slot.get(), None));
        }
        for (span, &mut card) in self.variables().zip(self.variable_cards()) {
            for word in span.slots().map(Slot::get) {
                assert!(card != 0 || !self.is_young(word), "[gc] a module variable was stored without its card");
                pending.push((word, None));
            }
        }
        pending.extend(self.remembered.cells.iter().map(|cell| (cell.address(), None)));
        pending.extend(self.registries.entries().map(|entry| (entry.owner.address(), None)));
        if whole {
            roots.trace_all(&mut |words| pending.extend(words.iter().map(|&word| (word, None))));
        }
        let logged: FxHashSet<usize> = self.remembered.cells.iter().map(|cell| cell.0).collect();
        let mut seen = FxHashSet::default();
        while let Some((word, holder)) = pending.pop() {
            if !self.all.contains(word) || !seen.insert(word as usize) {
                continue;
            }
            let (cell, is_young) = (Ref(word as usize), self.is_young(word));
            let fail = |fault: &str| -> ! {
                match holder {
                    Some(tag) => panic!("[gc] {word:#x}, held by a {tag:?}, {fault}"),
                    None => panic!("[gc] {word:#x}, held by a root, {fault}"),
                }
            };
            if is_young && !self.young.survivors.contains(word) {
                fail("was not evacuated: a root or a write barrier is missing");
            }
            let head = cell.head();
            let Some(tag) = head.checked_tag().filter(|_| !head.is_static()) else { fail("has no valid header") };
            // Without a young generation, generated code makes old cells that have no bits.
            let has_bits = !self.options.moves_nothing;
            let is_large = head.gc() & bits::LARGE != 0;
            let is_logged = logged.contains(&cell.0);
            if has_bits && is_young != (head.gc() == 0) && !is_logged || is_large != self.large.all.contains(word) {
                fail("has the wrong collector bits for its space");
            }
            if has_bits && !is_young && is_logged == (head.gc() & bits::NEEDS_BARRIER != 0) {
                fail("must either be logged or ask for the barrier");
            }
            if !whole && is_large {
                continue;
            }
            for slot in cell.traced(head).slots().filter(|&slot| !self.layouts.is_raw(cell, head, slot)) {
                let target = slot.get();
                let points_young = self.young.all.contains(target);
                let mut is_remembered = || is_logged || is_large && self.remembered.is_dirty(slot.0);
                if points_young && !is_young && !is_remembered() {
                    panic!(
                        "[gc] an old {tag:?} points at a young cell from byte {}, with no write barrier",
                        slot.0 - cell.0
                    );
                }
                if whole || points_young {
                    pending.push((target, Some(tag)));
                }
            }
        }
    }
}
