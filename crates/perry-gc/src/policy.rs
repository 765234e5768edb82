//! When to collect, and what.

use crate::heap::{Heap, OUT_OF_MEMORY_STATUS, Roots};
use crate::large;
use crate::memory::MB;
use crate::old::Compaction;
use crate::options::{Options, container_limit};
use crate::probe::IDLE_BUDGET;
use std::time::{Duration, Instant};

/// The least that the old generation may grow by between major collections.
pub(crate) const MIN_HEADROOM: usize = 6 * MB;
const MAX_CHURN_HEADROOM: usize = 64 * MB;
/// A smaller old generation is marked in one pause.
const MIN_INCREMENTAL_BYTES: usize = 24 * MB;
/// One collection moves at most this much, or a sixteenth of the old generation, which bounds its last pause.
const MIN_COMPACTED_BYTES: usize = 12 * MB;
/// While a marking is under way, each time so much has been allocated, the second amount is scanned.
pub(crate) const STEP_INTERVAL: usize = MB / 4;
const STEP_BUDGET: usize = 8 * STEP_INTERVAL;
/// A marking that runs dry while eden is well filled promotes it and carries on, up to so many times, to keep the last
/// pause short.
const MAX_ROUNDS: u32 = 3;
/// Under zeal, every so many collections starts a major one, and a step scans so many bytes.
const ZEAL_MAJOR_PERIOD: u64 = 257;
const ZEAL_STEP_BUDGET: usize = 256;

impl Heap {
    pub(crate) fn old_bytes(&self) -> usize {
        self.old.used + self.large.used + self.registries.old_bytes
    }

    pub(crate) fn outside_is_due(&self) -> bool {
        self.registries.recent_bytes > 4 * self.young.eden.size
    }

    fn zeal_is_due(&mut self) -> bool {
        self.allocations += 1;
        self.options.zeal != 0 && self.allocations.is_multiple_of(self.options.zeal)
    }

    /// Does whatever is due before an allocation of `bytes`, in the nursery or out of it.
    pub(crate) fn make_way(&mut self, bytes: usize, is_young: bool, top: usize, roots: &mut dyn Roots) {
        let was_lending = self.pretenuring.is_lending();
        let sealed = self.seal();
        if self.pretenuring.is_active() && is_young && bytes >= large::MIN_BYTES {
            self.pretenuring.recent += bytes;
        }
        let is_full = if is_young {
            self.head().nursery_top + if was_lending { self.pretenuring.recent } else { 0 } + bytes
                > self.young.eden.end()
        } else {
            self.old_bytes() + bytes > self.threshold
        };
        let is_due = self.zeal_is_due() || is_full || self.outside_is_due();
        let bumped = if was_lending { sealed } else { self.head().nursery_top.saturating_sub(self.last_top) };
        self.unmarked_bytes += bumped + if is_young && self.options.zeal == 0 { 0 } else { bytes };
        if is_due {
            self.pause(top, roots, |heap, roots| heap.collect_what_is_due(!is_young && is_full, top, roots));
        } else if self.marking.is_some() && self.unmarked_bytes >= STEP_INTERVAL {
            self.pause(top, roots, |heap, roots| heap.step(top, roots));
        }
        self.set_nursery_limit(if is_young { bytes } else { 0 });
    }

    /// Collects both generations, so that whatever is unreachable now is gone afterwards.
    pub fn collect_everything(&mut self, top: usize, roots: &mut dyn Roots) {
        self.pause(top, roots, |heap, roots| {
            if heap.marking.is_some() {
                heap.finish_major(top, roots);
            }
            heap.collect_in_one_pause(false, top, roots);
        });
        self.set_nursery_limit(0);
    }

    /// For when the program is about to wait for at least `time`: carries on with any marking, and then, if a large heap
    /// is nearly all dead, frees it and shrinks eden.
    pub fn tidy(&mut self, time: Duration, top: usize, roots: &mut dyn Roots) {
        let started = Instant::now();
        self.seal();
        while self.marking.is_some() {
            self.unmarked_bytes = usize::MAX;
            self.pause(top, roots, |heap, roots| heap.step(top, roots));
            if started.elapsed() >= time {
                break;
            }
        }
        if self.is_mostly_dead(IDLE_BUDGET, top, roots) {
            self.pause(top, roots, |heap, roots| heap.collect_in_one_pause(false, top, roots));
            self.young.shrink();
        }
        self.set_nursery_limit(0);
    }

    fn pause(&mut self, top: usize, roots: &mut dyn Roots, work: impl FnOnce(&mut Self, &mut dyn Roots)) {
        self.seal();
        let (started, before) = (self.options.diagnostics.then(Instant::now), self.statistics);
        work(self, roots);
        if let Some(pause) = started.map(|started| started.elapsed()) {
            self.statistics.total_pause += pause;
            self.statistics.longest_pause = self.statistics.longest_pause.max(pause);
        }
        if self.options.verify && self.statistics.minor != before.minor {
            self.verify(top, roots, self.statistics.major != before.major || self.options.zeal == 0);
        }
    }

    fn collect_what_is_due(&mut self, is_over_threshold: bool, top: usize, roots: &mut dyn Roots) {
        let is_over_threshold = is_over_threshold || self.old_bytes() > self.threshold;
        if self.marking.is_some() {
            if is_over_threshold {
                return self.finish_major(top, roots);
            }
            self.collect_young(top, roots, false);
            if self.options.zeal != 0 {
                self.step(top, roots);
            }
            return;
        }
        // The period grows with the heap, so that a stress run's time stays in proportion to its allocations.
        let period = ZEAL_MAJOR_PERIOD * (1 + (self.old_bytes() / (MB / 2)) as u64);
        let is_stress = self.options.zeal != 0 && (self.statistics.minor + 1).is_multiple_of(period);
        if self.seems_dropped(top, roots) {
            return self.collect_in_one_pause(false, top, roots);
        }
        if !is_over_threshold && !is_stress {
            if self.options.zeal != 0 && (self.statistics.minor + period / 2).is_multiple_of(period) {
                self.probe(usize::MAX, top, roots);
            }
            if self.options.zeal != 0 && (self.statistics.minor + period / 4).is_multiple_of(period / 2) {
                return self.pretenure_for_stress(top, roots);
            }
            self.probe_if_due(top, roots);
            return self.collect_young(top, roots, false);
        }
        let has_room = self.limit.is_some_and(|limit| self.old_bytes() < limit / 2);
        let is_incremental =
            if is_stress { self.statistics.major % 2 == 1 } else { self.old.used > MIN_INCREMENTAL_BYTES && has_room };
        if !is_incremental || self.options.moves_nothing {
            return self.collect_in_one_pause(is_stress, top, roots);
        }
        self.collect_young(top, roots, false);
        // From here on the runtime reports each shape that it gives to an object, but for those that it has cached.
        roots.clear_caches();
        let has_sparse_blocks = self.old.plan_evacuation(false);
        self.begin_marking(has_sparse_blocks);
        self.mark_roots(top, roots);
        self.unmarked_bytes = 0;
        self.threshold = self.old_bytes() * 3 / 2 + MIN_HEADROOM;
        self.statistics.incremental += 1;
        if is_stress && self.statistics.incremental.is_multiple_of(2) {
            self.pretenure_for_stress(top, roots);
        }
    }

    fn pretenure_for_stress(&mut self, top: usize, roots: &mut dyn Roots) {
        self.collect_young(top, roots, true);
        if !self.options.moves_nothing {
            self.start_pretenuring();
        }
    }

    fn step(&mut self, top: usize, roots: &mut dyn Roots) {
        let earned = std::mem::take(&mut self.unmarked_bytes).min(4 * STEP_INTERVAL) * (STEP_BUDGET / STEP_INTERVAL);
        if !self.mark_some(earned.max(ZEAL_STEP_BUDGET), roots) {
            return;
        }
        let young_bytes = self.head().nursery_top - self.young.eden.start + self.young.survivors.size;
        let marking = self.marking.as_mut().expect("a marking has begun");
        marking.rounds += 1;
        if young_bytes <= 8 * STEP_INTERVAL || marking.rounds > MAX_ROUNDS {
            self.finish_major(top, roots);
        } else {
            self.collect_young(top, roots, true);
            self.mark_roots(top, roots);
        }
    }

    fn collect_in_one_pause(&mut self, compacts_everything: bool, top: usize, roots: &mut dyn Roots) {
        self.collect_young(top, roots, true);
        if self.options.verify {
            self.verify(top, roots, true);
        }
        if !self.options.moves_nothing {
            self.old.plan_evacuation(compacts_everything);
        }
        self.begin_marking(false);
        self.complete(top, roots);
    }

    fn finish_major(&mut self, top: usize, roots: &mut dyn Roots) {
        self.collect_young(top, roots, true);
        self.complete(top, roots);
    }

    fn complete(&mut self, top: usize, roots: &mut dyn Roots) {
        let (before, large_before) = (self.old_bytes() - self.old.wasted, self.large.used);
        let compaction = match self.options {
            Options { moves_nothing: true, .. } => Compaction::Never,
            Options { zeal: 0, .. } => Compaction::UpTo(MIN_COMPACTED_BYTES.max(before / 16)),
            _ => Compaction::Always,
        };
        self.finish_marking(top, roots, compaction);
        self.probes.allocated = (0, 0);
        let (chosen, addressable) = (self.options.heap_limit, self.old.all.size / 2);
        let limit = *self.limit.get_or_insert_with(|| {
            chosen.or_else(|| Some(container_limit()? / 8 * 7)).map_or(addressable, |limit| limit.min(addressable))
        });
        let live = self.old_bytes() - self.old.wasted;
        if live > limit {
            self.out_of_memory(roots);
        }
        self.young.promoted_cells_die = live <= before / 8 * 7;
        let headroom = if !self.young.promoted_cells_die {
            // A heap that is still growing has little to give back, so it is left alone for longer.
            live
        } else if large_before - self.large.used > before.saturating_sub(live) / 4 * 3 {
            // Large cells are so cheap to make that marking would soon outweigh them.
            (live / 2).max((self.old.used * 4).min(MAX_CHURN_HEADROOM))
        } else {
            live / 2
        }
        .max(MIN_HEADROOM);
        self.threshold = self.old.wasted + (live + headroom).min(limit.max(live + live / 16));
        self.old.release(headroom);
        self.large.release(headroom);
    }

    pub(crate) fn out_of_memory(&self, roots: &mut dyn Roots) -> ! {
        roots.before_abort();
        eprintln!(
            "FATAL ERROR: JavaScript heap out of memory: {} MB are in use and the limit is {} MB (see PERRY_GC_HEAP_LIMIT)",
            self.old_bytes() / MB,
            self.limit.unwrap_or(self.large.all.size) / MB,
        );
        std::process::exit(OUT_OF_MEMORY_STATUS)
    }
}
