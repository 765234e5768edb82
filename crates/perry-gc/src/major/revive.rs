//! Lets the embedder keep cells that no root reaches, for reasons that only it knows.

use super::{Marker, survivor};
use crate::cell::{Ref, bits};
use crate::heap::{Heap, Roots};
use crate::memory::Slot;
use perry_abi::value;

/// A marking in progress. Every word that it is given must be one that a live vector of weak pairs has for a key.
pub struct Reviver<'r, 'h> {
    marker: &'r mut Marker<'h>,
    roots: &'r mut dyn Roots,
    /// Whether all that the roots reach has been marked. Otherwise only the roots have.
    pub is_complete: bool,
}

/// A function of the embedder's, and a pointer to give it.
pub type Revive = (unsafe fn(*const (), &mut Reviver), *const ());

impl Marker<'_> {
    pub(super) fn offer_to(&mut self, revive: Option<Revive>, roots: &mut dyn Roots, is_complete: bool) {
        let Some((revive, data)) = revive else { return };
        let mut reviver = Reviver { marker: self, roots, is_complete };
        // SAFETY: whoever called `on_marking` promised that the function takes this pointer.
        unsafe { revive(data, &mut reviver) };
        if is_complete {
            reviver.drain();
        }
    }
}

impl Heap {
    /// Calls a function each time a major collection has marked the roots, and once more when it has marked the rest.
    ///
    /// # Safety
    /// The function must be safe to call with the pointer for as long as the heap collects, and must not allocate in it.
    pub unsafe fn on_marking(&mut self, revive: Revive) {
        self.revive = Some(revive);
    }
}

impl Reviver<'_, '_> {
    pub fn is_unmarked(&self, word: u64) -> bool {
        self.marker.heap.contains(word) && survivor(Ref(word as usize), self.marker.colour).is_none()
    }

    /// Makes a cell a root. Weak references to it stay as they are.
    pub fn keep(&mut self, word: u64) {
        self.marker.visit_words(&mut [word]);
    }

    /// Keeps objects for what they hold, as properties or as the keys of weak pairs. Each that is then still not reached,
    /// not even by itself, *goes dormant*: it stays, but it counts as dead for the pairs that have no value.
    ///
    /// The marking must be complete, and nothing may be kept afterwards.
    pub fn keep_contents(&mut self, objects: &[u64]) {
        self.drain();
        let unmarked = objects.iter().filter(|&&word| self.is_unmarked(word));
        let objects: Vec<_> = unmarked.map(|&word| Ref(word as usize)).collect();
        if objects.is_empty() {
            return;
        }
        objects.iter().for_each(|object| object.set_gc(object.head().gc() | bits::DORMANT));
        for &object in &objects {
            if self.is_unmarked(object.address()) {
                self.marker.release_waiters(object);
                self.marker.scan(object);
            }
        }
        self.drain();
        self.wake_the_marked(&objects);
        objects.iter().for_each(|object| self.keep(object.address()));
        self.drain();
        self.clear_references_to_the_dormant();
        self.wake_the_marked(&objects);
    }

    fn drain(&mut self) {
        self.marker.drain(usize::MAX, self.roots);
    }

    fn wake_the_marked(&self, objects: &[Ref]) {
        for object in objects.iter().filter_map(|&object| survivor(object, self.marker.colour)) {
            object.set_gc(object.head().gc() & !bits::DORMANT);
        }
    }

    fn clear_references_to_the_dormant(&self) {
        let Marker { heap, colour, ref state, .. } = *self.marker;
        let is_dormant = |word: u64| {
            heap.contains(word)
                && survivor(Ref(word as usize), colour).is_some_and(|it| it.head().gc() & bits::DORMANT != 0)
        };
        for key in state.weak.iter().flat_map(|vector| vector.traced(vector.head()).slots().step_by(2)) {
            if Slot(key.0 + 8).get() == value::EMPTY && is_dormant(key.get()) {
                key.set(value::NULL);
            }
        }
    }
}
