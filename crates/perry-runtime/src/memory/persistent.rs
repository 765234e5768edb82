//! Roots that outlive every scope, for values that Rust structures hold.

use super::scope::{Handle, Scope};
use super::value::{Peek, Value};
use perry_abi::value::EMPTY;
use perry_gc::{Mapping, Visit};
use std::cell::{Cell, RefCell};

const MAX_SLOTS: usize = 1 << 27;

/// Keeps a value alive until it is released. One that is merely dropped keeps it for the isolate's life.
pub struct Persistent(*mut u64);

impl Persistent {
    pub fn new(cx: &Scope, value: impl Peek) -> Self {
        let persistent = Self(cx.isolate().persistents.take_slot());
        persistent.set(cx, value);
        persistent
    }

    pub fn get<'s>(&self, cx: &Scope<'s>) -> Handle<'s> {
        cx.root(self.handle())
    }

    #[inline(always)]
    pub fn set(&self, cx: &Scope, value: impl Peek) {
        // SAFETY: the slot is this one's own, in a mapping that lasts as long as the isolate and holds only values.
        unsafe { cx.isolate().store_outside(self.0, value.bits()) }
    }

    pub fn release<'s>(self, cx: &Scope<'s>) -> Handle<'s> {
        let value = self.get(cx);
        self.discard(cx);
        value
    }

    pub fn discard(self, cx: &Scope) {
        // SAFETY: as in `set`.
        unsafe { *self.0 = EMPTY };
        cx.isolate().persistents.free.borrow_mut().push(self.0);
    }

    #[inline]
    pub fn handle(&self) -> Handle<'_> {
        // SAFETY: the slot is a root until `self` is released.
        unsafe { Handle::from_slot(self.0) }
    }

    /// Keeps the value for good, and gives the address of its slot.
    pub(crate) fn leak(self) -> *mut u64 {
        self.0
    }
}

/// A root that every collection visits, so that a store to it needs no barrier.
#[derive(Default)]
pub(crate) struct Register(Cell<u64>);

impl Register {
    #[inline(always)]
    pub fn set(&self, value: impl Peek) {
        self.0.set(value.bits());
    }

    pub fn get<'h>(&self, _: &'h Scope) -> Value<'h> {
        // SAFETY: it holds a value, which `trace` keeps current.
        unsafe { Value::from_bits(self.0.get()) }
    }

    pub fn trace(&self, visit: Visit) {
        let mut word = [self.0.get()];
        visit(&mut word);
        self.0.set(word[0]);
    }
}

pub(crate) struct Persistents {
    slots: Mapping,
    used: Cell<usize>,
    free: RefCell<Vec<*mut u64>>,
}

impl Persistents {
    pub fn new() -> Self {
        Self { slots: Mapping::new(MAX_SLOTS * 8), used: Cell::new(0), free: RefCell::default() }
    }

    fn take_slot(&self) -> *mut u64 {
        self.free.borrow_mut().pop().unwrap_or_else(|| {
            let index = self.used.replace(self.used.get() + 1);
            assert!(index < MAX_SLOTS, "too many persistent handles");
            (self.slots.start() + index * 8) as *mut u64
        })
    }

    pub fn trace(&self, visit: Visit) {
        // SAFETY: the used slots are in the mapping, and only the collector is running.
        visit(unsafe { std::slice::from_raw_parts_mut(self.slots.start() as *mut u64, self.used.get()) });
    }
}
