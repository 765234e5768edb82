//! One isolate's heap: allocation, the write barrier, and the policy that decides when to collect.

use crate::cell::{Layouts, Ref, bits};
use crate::large::{self, Large};
use crate::major::{Marking, Revive, Survivors};
use crate::memory::{HUGE_PAGE, MB, Mapping, Slot, Span};
use crate::old::Old;
use crate::options::Options;
use crate::policy::{MIN_HEADROOM, STEP_INTERVAL};
use crate::pretenure::Pretenuring;
use crate::probe::Probes;
use crate::quarantine::Quarantine;
use crate::registry::{Outside, Registries, RegistryKind};
use crate::remembered::Remembered;
use crate::stack::ShadowStack;
use crate::young::{self, Young};
use perry_abi::cell::{Header, Tag};
use perry_abi::isolate::{self, Head};
use perry_abi::program::LayoutInfo;
use std::any::Any;
use std::ptr::NonNull;
use std::time::Duration;

/// What a shell reports for Node when its heap runs out.
pub(crate) const OUT_OF_MEMORY_STATUS: i32 = 134;
const RESERVED_BYTES: usize = 128 << 30;
const MIN_RESERVED_BYTES: usize = 1 << 30;
/// Anything larger is born in the large space, to save copying it.
const MAX_YOUNG_BYTES: usize = young::MIN_EDEN / 4;

/// Updates the references among some words.
pub type Visit<'v> = &'v mut dyn FnMut(&mut [u64]);

/// The references that the runtime holds outside the heap. The collector finds the shadow stack, module variables and
/// the isolate's head by itself.
pub trait Roots {
    /// Visits every root that may be young, but for those given to [`Heap::remember_outside`]. With `promote_all`,
    /// none will be young afterwards.
    fn trace_young(&mut self, promote_all: bool, visit: Visit);
    fn trace_all(&mut self, visit: Visit);
    /// Visits what a live shape holds, and gives another shape that it keeps alive.
    fn trace_shape(&mut self, index: u32, visit: Visit) -> Option<u32>;
    /// One more than the greatest index that a shape has.
    fn shape_count(&self) -> u32;
    /// Drops what is dead from weak tables.
    fn sweep(&mut self, survivors: &Survivors);
    /// Forgets every cached shape and reference, which are never visited as roots of a major collection.
    fn clear_caches(&mut self);
    /// The process is about to end for lack of memory.
    fn before_abort(&mut self);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    /// In the nursery, if it is small enough.
    Anywhere,
    /// Old from birth, and never moved.
    Pinned,
}

#[derive(Clone, Copy, Default)]
pub struct Statistics {
    pub minor: u64,
    pub major: u64,
    /// The major collections that marked in steps.
    pub incremental: u64,
    /// Cells that were copied, by either kind of collection.
    pub moved: u64,
    /// Those of them that were already old.
    pub compacted: u64,
    pub promoted_bytes: usize,
    /// Those that were born old, though small.
    pub pretenured_bytes: usize,
    pub total_pause: Duration,
    pub longest_pause: Duration,
}

pub struct Heap {
    head: NonNull<Head>,
    variable_count: usize,
    pub(crate) layouts: Layouts,
    pub(crate) all: Span,
    pub(crate) young: Young,
    pub(crate) old: Old,
    pub(crate) large: Large,
    pub(crate) remembered: Remembered,
    pub(crate) registries: Registries,
    pub(crate) stack: ShadowStack,
    /// The minor collection's work list.
    pub(crate) pending: Mapping,
    pub(crate) quarantine: Option<Box<Quarantine>>,
    /// The colour of the last marking.
    pub(crate) colour: u8,
    pub(crate) statistics: Statistics,
    pub(crate) options: Options,
    /// The size of the old generation at which the next major collection is due.
    pub(crate) threshold: usize,
    /// Found at the first major collection, so that start-up reads no files.
    pub(crate) limit: Option<usize>,
    /// How many allocations have come this way, which under zeal is all.
    pub(crate) allocations: u64,
    pub(crate) probes: Probes,
    pub(crate) pretenuring: Pretenuring,
    pub(crate) marking: Option<Marking>,
    pub(crate) revive: Option<Revive>,
    /// What has been allocated since the last step of a marking.
    pub(crate) unmarked_bytes: usize,
    /// The nursery's top when its limit was last set.
    pub(crate) last_top: usize,
    _reservation: Mapping,
}

impl Heap {
    /// # Safety
    /// `head` must start a zeroed isolate mapping that outlives the heap. From then on, every word of a root or a live
    /// cell that lies in the heap's range must be the address of a cell, as the crate's invariants say.
    pub unsafe fn new(
        head: NonNull<Head>,
        variable_count: usize,
        layouts: &'static [LayoutInfo],
        options: Options,
    ) -> Self {
        // A limit on address space leaves a smaller heap.
        let sizes =
            std::iter::successors(Some(RESERVED_BYTES), |&size| (size > MIN_RESERVED_BYTES).then_some(size / 2));
        let reservation = sizes.filter_map(Mapping::try_new).next().unwrap_or_else(|| Mapping::new(MIN_RESERVED_BYTES));
        let all =
            Span { start: reservation.start().next_multiple_of(HUGE_PAGE), size: reservation.span().size - HUGE_PAGE };
        let young = Young::new(all.start, options.protected_spaces);
        let old = Span { start: young.all.end(), size: (all.size - young.all.size) / 2 / HUGE_PAGE * HUGE_PAGE };
        let large = Span::between(old.end(), all.end());
        let mut heap = Self {
            head,
            variable_count,
            layouts: Layouts(layouts),
            all,
            young,
            old: Old::new(old),
            large: Large::new(large),
            remembered: Remembered::new(large),
            registries: Registries::default(),
            stack: ShadowStack::new(),
            pending: Mapping::new(young::MAX_EDEN + young::MAX_SURVIVORS + MB),
            quarantine: (options.protected_spaces != 0).then(Quarantine::new),
            colour: bits::FIRST_COLOUR,
            statistics: Statistics::default(),
            options,
            threshold: options.heap_limit.map_or(MIN_HEADROOM, |limit| limit.min(MIN_HEADROOM)),
            limit: None,
            allocations: 0,
            probes: Probes::default(),
            pretenuring: Pretenuring::default(),
            marking: None,
            revive: None,
            unmarked_bytes: 0,
            last_top: 0,
            _reservation: reservation,
        };
        heap.head().nursery_top = heap.young.eden.start;
        heap.set_nursery_limit(0);
        heap.head().stack_watermark = heap.stack.watermark();
        heap
    }

    #[inline(always)]
    pub(crate) fn head(&mut self) -> &mut Head {
        // SAFETY: the isolate outlives its heap, and nothing else runs while the heap is borrowed.
        unsafe { self.head.as_mut() }
    }

    /// Lets generated code allocate by itself until the collector next has something to do, and at least `bytes`.
    pub(crate) fn set_nursery_limit(&mut self, bytes: usize) {
        self.last_top = self.head().nursery_top;
        if self.pretenuring.is_active() {
            return self.lend_old_room(if bytes < large::MIN_BYTES { bytes } else { 0 });
        }
        let (top, end) = (self.head().nursery_top, self.young.eden.end());
        self.head().nursery_limit = match self.marking {
            _ if self.options.zeal != 0 || self.options.moves_nothing => 0,
            Some(_) => end.min(top + bytes + STEP_INTERVAL),
            None => end,
        };
    }

    pub(crate) fn fixed_roots(&self, top: usize) -> [Span; 3] {
        let head = self.head.as_ptr() as usize;
        [
            Span::between(self.stack.base(), top),
            Span { start: head + isolate::EXCEPTION as usize, size: 8 },
            Span { start: head + isolate::BUILTINS as usize, size: perry_abi::Builtin::COUNT * 8 },
        ]
    }

    /// The module variables, card by card.
    pub(crate) fn variables(&self) -> impl Iterator<Item = Span> + use<> {
        let (start, size) =
            (self.head.as_ptr() as usize + isolate::VARIABLES as usize, isolate::VARIABLES_PER_CARD as usize * 8);
        (0..self.variable_cards().len()).map(move |card| Span { start: start + card * size, size })
    }

    pub(crate) fn variable_cards<'c>(&self) -> &'c mut [u8] {
        let count = self.variable_count.div_ceil(isolate::VARIABLES_PER_CARD as usize);
        // SAFETY: the cards are in the isolate's mapping, and a collection uses only one such slice at a time.
        unsafe { std::slice::from_raw_parts_mut(self.head.as_ptr().cast::<u8>().add(isolate::CARDS as usize), count) }
    }

    /// With from-space protection, `print_stack` runs in the fault handler, on the stack that faulted.
    pub fn on_stale_reference(&mut self, print_stack: impl Fn() + 'static) {
        if let Some(quarantine) = &mut self.quarantine {
            quarantine.print_stack = Some(Box::new(print_stack));
        }
    }

    pub fn set_variable_count(&mut self, count: usize) {
        self.variable_count = count;
    }

    pub fn stack_base(&self) -> usize {
        self.stack.base()
    }

    /// Raises the watermark to `end`, unless that is past the depth limit.
    pub fn grow_stack(&mut self, end: usize) -> bool {
        end <= self.stack.limit() && self.grow_stack_for_handles(end)
    }

    /// Makes room up to `end`, even past the depth limit.
    pub fn grow_stack_for_handles(&mut self, end: usize) -> bool {
        let fits = self.stack.extend(end);
        self.head().stack_watermark = self.stack.watermark();
        fits
    }

    /// Room for new cells, when bumping the nursery's top has failed. `top` is the first free slot of the shadow stack.
    pub fn allocate_young(&mut self, bytes: usize, top: usize, roots: &mut dyn Roots) -> usize {
        self.make_way(bytes, !self.options.moves_nothing, top, roots);
        if self.pretenuring.is_active() && bytes >= large::MIN_BYTES {
            self.stop_pretenuring(bytes);
        }
        if self.options.moves_nothing { self.old.allocate(bytes) } else { self.bump(bytes) }
    }

    fn bump(&mut self, bytes: usize) -> usize {
        self.head().nursery_top += bytes;
        self.head().nursery_top - bytes
    }

    /// A cell of any size, when bumping the nursery's top has failed or is not wanted. Its body is zero if `zeroed`.
    pub fn allocate(
        &mut self,
        header: Header,
        bytes: usize,
        placement: Placement,
        zeroed: bool,
        top: usize,
        roots: &mut dyn Roots,
    ) -> Ref {
        let may_bump = placement == Placement::Anywhere && bytes <= MAX_YOUNG_BYTES && !self.options.moves_nothing;
        self.make_way(bytes, may_bump, top, roots);
        let (address, gc) = if may_bump && (bytes < large::MIN_BYTES || !self.pretenuring.is_active()) {
            (self.bump(bytes), 0)
        } else if bytes < large::MIN_BYTES {
            (self.old.allocate_pinned(bytes), bits::NEEDS_BARRIER)
        } else {
            let fits = self.limit.is_none_or(|limit| self.old_bytes() + bytes <= limit);
            let room = if fits { self.large.allocate(bytes, zeroed) } else { None };
            // A cell that is larger than the headroom must not make every later allocation collect.
            if self.old_bytes() > self.threshold {
                self.threshold = self.old_bytes() + MIN_HEADROOM;
            }
            (room.unwrap_or_else(|| self.out_of_memory(roots)), bits::NEEDS_BARRIER | bits::LARGE)
        };
        if zeroed && gc & bits::LARGE == 0 {
            Span { start: address, size: bytes }.zero();
        }
        Slot(address).set(Header { gc, ..header }.to_bits());
        Ref(address)
    }

    /// The most that may be taken from the nursery by bumping its top.
    pub const MAX_BUMPED_BYTES: usize = MAX_YOUNG_BYTES;

    /// Says that an object which may already be marked has been given this shape.
    #[inline]
    pub fn note_shape(&mut self, index: u32) {
        if let Some(marking) = &mut self.marking {
            marking.mark_shape(index);
        }
    }

    #[inline(always)]
    pub fn is_young(&self, word: u64) -> bool {
        self.young.all.contains(word)
    }

    /// Follows the store of a reference at `slot`, in a cell that has `NEEDS_BARRIER`.
    #[inline]
    pub fn write_barrier(&mut self, cell: Ref, slot: usize) {
        if cell.head().gc() & bits::LARGE == 0 {
            self.remembered.log(cell);
        } else if self.is_young(Slot(slot).get()) || self.marking.is_some() {
            self.remembered.dirty_cards(cell, Span { start: slot, size: 8 });
        }
    }

    /// Follows stores to `count` words from `first` on, in a cell that has `NEEDS_BARRIER`.
    pub fn write_barrier_range(&mut self, cell: Ref, first: usize, count: usize) {
        if cell.head().gc() & bits::LARGE == 0 {
            self.remembered.log(cell);
        } else if count != 0 {
            self.remembered.dirty_cards(cell, Span { start: cell.slot(first).0, size: count * 8 });
        }
    }

    /// Follows the store of a reference in a table of the runtime's, so that minor collections keep it current.
    ///
    /// # Safety
    /// The slot must stay where it is, and hold only values, until the next major collection.
    #[inline]
    pub unsafe fn remember_outside(&mut self, slot: *mut u64) {
        if self.is_young(Slot(slot as usize).get()) {
            self.remembered.outside.push(Slot(slot as usize));
        }
    }

    /// Drops the first `count` slots of an `Elements` vector in constant time, and gives the rest.
    ///
    /// # Safety
    /// The vector must have that many slots, and the caller must replace every reference to it, with the
    /// write barrier.
    pub unsafe fn trim_front(&mut self, vector: Ref, count: usize) -> Ref {
        let (head, rest) = (vector.head(), Ref(vector.slot(count).0));
        debug_assert!(head.tag() == Tag::Elements as u8);
        rest.slot(0).set(head.0 - ((count as u64) << 32));
        Ref::fill(vector.0, count * 8);
        if self.marking.is_some() {
            // The work list may have the old address, so the marker must find the rest again, through its holder.
            rest.set_gc(head.gc() & !bits::COLOURS);
        }
        if self.is_young(vector.address()) || self.is_unsealed(vector) {
            return rest;
        }
        // A dead slot of a frame may still point here, so what is left behind must be a cell of its space.
        vector.set_gc(head.gc() & bits::LARGE | bits::NEEDS_BARRIER);
        if head.gc() & bits::NEEDS_BARRIER == 0 {
            // The log has the old address. A queue trims one vector again and again, so it is usually the last entry.
            self.remembered.cells.pop_if(|last| *last == vector);
            self.remembered.cells.push(rest);
        }
        rest
    }

    /// Says that a cell which was `old_bytes` long has been made shorter.
    pub fn shrink(&mut self, cell: Ref, old_bytes: usize) {
        let bytes = cell.bytes();
        if bytes < old_bytes {
            Ref::fill(cell.0 + bytes, old_bytes - bytes);
        }
    }

    /// Gives `owner` something outside the heap, which is dropped when the owner dies.
    pub fn register<T: Any>(&mut self, kind: RegistryKind, owner: Ref, data: T, bytes: usize) -> NonNull<Outside<T>> {
        let outside = NonNull::from(Box::leak(Box::new(Outside { bytes: bytes + size_of::<Outside<T>>(), data })));
        self.registries.register(kind, owner, outside);
        self.count_outside_bytes(0);
        outside
    }

    /// Counts newly allocated outside memory towards the next minor collection.
    pub fn count_outside_bytes(&mut self, bytes: usize) {
        self.registries.recent_bytes += bytes;
        if self.outside_is_due() {
            self.head().nursery_limit = 0;
        }
    }

    /// Counts outside memory that only a major collection frees towards the next one.
    pub fn count_lasting_bytes(&mut self, bytes: usize) {
        self.registries.old_bytes += bytes;
    }

    pub fn registered(&self, kind: RegistryKind) -> usize {
        let registry = &self.registries.by_kind[kind as usize];
        registry.young.len() + registry.old.len()
    }

    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    /// The bytes in use, the bytes committed, and the bytes that cells own outside the heap.
    pub fn usage(&mut self) -> (usize, usize, usize) {
        let top = if self.pretenuring.is_lending() { self.young.eden.start } else { self.head().nursery_top };
        let young = top - self.young.eden.start + self.young.survivors.size;
        let committed = self.young.eden.size + self.young.survivors.size + self.old.committed() + self.large.used;
        (young + self.old.used + self.large.used, committed, self.registries.total_bytes())
    }

    /// Prints the line that `PERRY_GC_DIAG` asks for.
    pub fn report(&self) {
        let Statistics {
            minor,
            major,
            incremental,
            moved,
            compacted,
            promoted_bytes,
            pretenured_bytes,
            total_pause,
            longest_pause,
        } = self.statistics;
        if self.options.diagnostics {
            eprintln!(
                "[gc] minor={minor} major={major} moved={moved} compacted={compacted} incremental={incremental} promoted_bytes={promoted_bytes} \
                 pretenured_bytes={pretenured_bytes} \
                 pause_total_us={} pause_max_us={}",
                total_pause.as_micros(),
                longest_pause.as_micros(),
            );
        }
    }
}
