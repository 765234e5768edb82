//! The isolate: one heap, one realm, and all the state that goes with them.

use crate::intrinsic::Member;
use crate::jobs::Jobs;
use crate::memory::persistent::{Persistents, Register};
use crate::object::cache::Caches;
use crate::object::watch::Assumptions;
use crate::prelude::*;
use crate::shape::Shapes;
use crate::string::atoms::Atoms;
use perry_abi::isolate::{self as abi, Head};
use perry_abi::program::Program;
use perry_abi::{Builtin, Fuse};
use perry_gc::{Heap, Mapping, Options, Ref, Roots, Survivors, Visit};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell, UnsafeCell};
use std::hash::BuildHasher;
use std::ptr::NonNull;

/// How much machine stack may be in use when Rust calls something. Compiled code can then use all of its own share.
const NATIVE_BUDGET: usize = 24 << 20;
/// Room for the Rust frames past the last check, and for throwing the error.
const NATIVE_MARGIN: usize = 8 << 20;
const MACHINE_STACK_BYTES: usize = NATIVE_BUDGET + abi::STACK_SLOTS * abi::NATIVE_BYTES_PER_SLOT + NATIVE_MARGIN;

const RECENT_STATES: usize = 64;
type RecentState = Cell<Option<(TypeId, *const ())>>;

/// What the embedder adds to the language.
pub struct Host {
    pub globals: &'static [Member],
    /// Makes the exports of a built-in module, given its name without `node:`, if there is one.
    pub builtin_module: for<'s> fn(&mut Scope<'s>, &str) -> JsResult<Option<Handle<'s>>>,
    /// Calls a function after so many milliseconds, unless the program has ended by then.
    pub call_later: fn(&mut Scope, Handle, f64) -> JsResult<()>,
    /// Flushes output, because the collector is about to end the process. It must not use the heap.
    pub before_abort: fn(&Isolate),
}

#[repr(C)]
pub struct Isolate {
    head: UnsafeCell<Head>,
    machine_stack_limit: usize,
    shadow_stack_limit: usize,
    pub(crate) shapes: Shapes,
    pub(crate) caches: Caches,
    /// The shape of a fresh result of `exec`, which iterates as a plain array does. Zero until there has been one.
    pub(crate) match_shape: Cell<u32>,
    /// The header of an iterator's result, whose template keeps the shape alive.
    pub(crate) result_header: Cell<Option<perry_abi::cell::Header>>,
    /// See `regexp::legacy`.
    pub(crate) last_match: [Register; 3],
    pub(crate) jobs: Jobs,
    pub(crate) next_identity: Cell<u32>,
    pub(crate) random: Cell<[u64; 2]>,
    /// `Promise`, or its prototype, has been changed in a way that the fast paths would not honour.
    pub(crate) promise_is_patched: Cell<bool>,
    /// The program has set an asynchronous context.
    pub(crate) has_context: Cell<bool>,
    pub program: &'static Program,
    counts: Cell<(u32, u32)>,
    pub(crate) host: &'static Host,
    heap: UnsafeCell<Heap>,
    pub(crate) persistents: Persistents,
    pub(crate) assumptions: RefCell<Assumptions>,
    /// What each static description has become in this isolate, by the description's address.
    pub(crate) instances: RefCell<FxHashMap<usize, usize>>,
    states: RefCell<FxHashMap<TypeId, Box<dyn Any>>>,
    /// By the hash of the type, which is a constant.
    recent_states: [RecentState; RECENT_STATES],
    pub(crate) atoms: Atoms,
}

const _: () = assert!(size_of::<Isolate>() <= abi::CARDS as usize);

impl Isolate {
    /// Runs `body` in a new isolate, on a machine stack of its own.
    pub fn run<R>(
        program: &'static Program,
        host: &'static Host,
        options: Options,
        body: impl FnOnce(&mut Scope) -> R,
    ) -> R {
        let (memory, stack) = (Mapping::new(abi::SIZE), Mapping::new(MACHINE_STACK_BYTES));
        let place = NonNull::new(memory.start() as *mut Isolate).expect("a mapping is not at address zero");
        // SAFETY: the mapping is zeroed, large enough for the isolate, and dropped after it; zero is a valid head; the
        // program's tables are static; and the stack is a whole mapping that nothing else uses.
        unsafe {
            let heap = Heap::new(place.cast(), program.variable_count as usize, program.layouts.as_slice(), options);
            let base = heap.stack_base();
            place.write(Isolate {
                head: UnsafeCell::new(place.cast().read()),
                machine_stack_limit: stack.start() + MACHINE_STACK_BYTES - NATIVE_BUDGET,
                shadow_stack_limit: base + abi::STACK_SLOTS * 8,
                shapes: Shapes::new(program),
                caches: Caches::new(),
                match_shape: Cell::new(0),
                result_header: Cell::new(None),
                last_match: Default::default(),
                jobs: Jobs::default(),
                next_identity: Cell::new(0),
                random: Cell::new([0; 2]),
                promise_is_patched: Cell::new(false),
                has_context: Cell::new(false),
                program,
                counts: Cell::new((program.variable_count as u32, program.cache_count as u32)),
                host,
                heap: UnsafeCell::new(heap),
                persistents: Persistents::new(),
                assumptions: RefCell::default(),
                instances: RefCell::default(),
                states: RefCell::default(),
                recent_states: [const { Cell::new(None) }; RECENT_STATES],
                atoms: Atoms::new(),
            });
            let print_stack = move || {
                (host.before_abort)(place.as_ref());
                crate::builtins::stack_trace::print(&Scope::enter(place.as_ref(), base as *mut u64));
            };
            place.as_ref().with_heap(|heap| heap.on_stale_reference(print_stack));
            let enter = || body(&mut Scope::enter(place.as_ref(), base as *mut u64));
            let result = psm::on_stack(stack.start() as *mut u8, MACHINE_STACK_BYTES, enter);
            place.drop_in_place();
            result
        }
    }

    /// This isolate's own `T`, made on first use. Values in it must be [`Persistent`].
    #[inline]
    pub fn state<T: Any + Default>(&self) -> &T {
        let id = TypeId::of::<T>();
        let recent = &self.recent_states[FxBuildHasher.hash_one(id) as usize % RECENT_STATES];
        let known = recent.get().filter(|&(other, _)| other == id);
        let state = known.map_or_else(|| self.find_state(id, recent, || Box::<T>::default()), |(_, state)| state);
        // SAFETY: the box holds a `T`, and is neither moved out of nor dropped before the isolate.
        unsafe { &*state.cast() }
    }

    #[cold]
    #[inline(never)]
    fn find_state(&self, id: TypeId, recent: &RecentState, make: fn() -> Box<dyn Any>) -> *const () {
        let state = std::ptr::from_ref(&**self.states.borrow_mut().entry(id).or_insert_with(make)).cast();
        recent.set(Some((id, state)));
        state
    }

    /// Gives the nursery back the end of the cell that it gave last.
    #[inline(always)]
    pub(crate) fn unbump(&self, bytes: usize) {
        self.with_head(|head| head.nursery_top -= bytes);
    }

    #[inline(always)]
    fn with_head<R>(&self, action: impl FnOnce(&mut Head) -> R) -> R {
        // SAFETY: an isolate belongs to one thread, and the closures in this file call nothing.
        action(unsafe { &mut *self.head.get() })
    }

    #[inline(always)]
    pub(crate) fn with_heap<R>(&self, action: impl FnOnce(&mut Heap) -> R) -> R {
        // SAFETY: an isolate belongs to one thread, and the heap's callbacks, in `Roots` below, never use the heap.
        action(unsafe { &mut *self.heap.get() })
    }

    #[inline(always)]
    pub(crate) fn bump(&self, bytes: usize) -> Option<usize> {
        self.with_head(|head| {
            let start = head.nursery_top;
            (start + bytes <= head.nursery_limit).then(|| {
                head.nursery_top = start + bytes;
                start
            })
        })
    }

    #[inline(never)]
    pub(crate) fn write_barrier(&self, cell: Ref, slot: usize) {
        self.with_heap(|heap| heap.write_barrier(cell, slot));
    }

    /// Stores a value in one of the runtime's own tables.
    ///
    /// # Safety
    /// The slot must last as long as the isolate, hold only values, and be traced or cleared by a major collection.
    #[inline]
    pub(crate) unsafe fn store_outside(&self, slot: *mut u64, bits: u64) {
        // SAFETY: the caller's promise. A slot that held a young value is already remembered.
        self.with_heap(|heap| unsafe {
            if !heap.is_young(slot.replace(bits)) {
                heap.remember_outside(slot);
            }
        });
    }

    #[inline(always)]
    pub(crate) fn stack_watermark(&self) -> usize {
        self.with_head(|head| head.stack_watermark)
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn grow_stack_for_handles(&self, end: usize) {
        assert!(self.with_heap(|heap| heap.grow_stack_for_handles(end)), "too many handles in one scope");
    }

    #[inline(always)]
    pub(crate) fn stacks_are_full(&self, top: *mut u64) -> bool {
        let marker = std::mem::MaybeUninit::<u8>::uninit();
        (marker.as_ptr() as usize) < self.machine_stack_limit || top as usize > self.shadow_stack_limit
    }

    /// The addresses of the machine stack, for walking frame pointers.
    pub fn machine_stack(&self) -> std::ops::Range<usize> {
        let end = self.machine_stack_limit + NATIVE_BUDGET;
        end - MACHINE_STACK_BYTES..end
    }

    /// Gives the exception that was there before.
    #[inline]
    pub(crate) fn set_exception(&self, bits: u64) -> u64 {
        self.with_head(|head| std::mem::replace(&mut head.exception, bits))
    }

    /// Which loop header the last `REENTER` names.
    #[inline]
    pub fn reentry(&self) -> u64 {
        self.with_head(|head| head.reentry)
    }

    #[inline(always)]
    pub fn is_intact(&self, fuse: Fuse) -> bool {
        self.with_head(|head| head.fuses[fuse.index()] == 0)
    }

    pub fn blow(&self, fuse: Fuse) {
        self.with_head(|head| head.fuses[fuse.index()] = 1);
    }

    /// The original value of a built-in, or `EMPTY` if it has not been made.
    #[inline]
    pub(crate) fn builtin(&self, builtin: Builtin) -> Handle<'_> {
        // SAFETY: the collector takes the head's built-ins as roots.
        unsafe { Handle::from_slot(&raw mut (*self.head.get()).builtins[builtin as usize]) }
    }

    pub(crate) fn set_builtin(&self, builtin: Builtin, value: impl Peek) {
        let bits = value.bits();
        self.with_head(|head| head.builtins[builtin as usize] = bits);
    }

    /// The address of a byte of the isolate's mapping.
    #[inline(always)]
    pub(crate) fn address(&self, offset: usize) -> usize {
        std::ptr::from_ref(self) as usize + offset
    }

    /// How many module variables and inline caches are in use.
    pub fn counts(&self) -> (u32, u32) {
        self.counts.get()
    }

    /// Takes more of each into use, for code that is compiled while the program runs.
    pub fn raise_counts(&self, variables: u32, caches: u32) {
        assert!(variables <= abi::MAX_VARIABLES && caches <= abi::MAX_CACHES, "too much code has been compiled");
        self.counts.set((variables, caches));
        self.with_heap(|heap| heap.set_variable_count(variables as usize));
    }

    /// A module variable.
    pub fn variable(&self, index: u32) -> Handle<'_> {
        assert!(index < self.counts().0);
        // SAFETY: the program's variables are roots.
        unsafe { Handle::from_slot(self.address(abi::VARIABLES as usize + index as usize * 8) as *mut u64) }
    }

    pub fn set_variable(&self, index: u32, value: impl Peek) {
        assert!(index < self.counts().0);
        // SAFETY: the variable and its card are in the isolate's mapping.
        unsafe {
            *(self.address(abi::VARIABLES as usize + index as usize * 8) as *mut u64) = value.bits();
            *(self.address((abi::CARDS + index / abi::VARIABLES_PER_CARD) as usize) as *mut u8) = 1;
        }
    }

    /// The bytes of the heap that are in use, those that are committed, and those that cells own outside it.
    pub fn heap_usage(&self) -> (usize, usize, usize) {
        self.with_heap(Heap::usage)
    }

    /// # Safety
    /// As for [`Heap::on_marking`].
    pub unsafe fn on_marking(&self, revive: perry_gc::Revive) {
        // SAFETY: the caller's promise.
        self.with_heap(|heap| unsafe { heap.on_marking(revive) });
    }

    pub fn heap_statistics(&self) -> perry_gc::Statistics {
        self.with_heap(|heap| heap.statistics())
    }

    /// Prints the collector's figures, if the environment asks for them.
    pub fn report_heap(&self) {
        self.with_heap(|heap| heap.report());
    }
}

impl Roots for &Isolate {
    fn trace_young(&mut self, promote_all: bool, visit: Visit) {
        self.jobs.trace_young(promote_all, visit);
        self.last_match.iter().for_each(|root| root.trace(visit));
    }

    fn trace_all(&mut self, visit: Visit) {
        self.jobs.trace_all(visit);
        self.last_match.iter().for_each(|root| root.trace(visit));
        self.persistents.trace(visit);
        self.atoms.trace(visit);
        self.shapes.trace_constants(visit);
    }

    fn trace_shape(&mut self, index: u32, visit: Visit) -> Option<u32> {
        self.shapes.trace(index, visit)
    }

    fn shape_count(&self) -> u32 {
        self.shapes.count()
    }

    fn sweep(&mut self, survivors: &Survivors) {
        self.atoms.sweep(survivors);
        self.shapes.sweep(survivors);
    }

    fn clear_caches(&mut self) {
        self.caches.clear(self);
    }

    fn before_abort(&mut self) {
        (self.host.before_abort)(self);
    }
}
