//! The registries: weak lists of the cells that own memory outside the heap, which is freed when they die.
//!
//! Only the collector reads them. What a cell is, its own header says.

use crate::cell::Ref;
use std::any::Any;
use std::ptr::NonNull;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegistryKind {
    Map,
    Set,
    /// Array buffers, compiled patterns and whatever else the runtime attaches.
    Other,
}

/// Something outside the heap that a cell owns.
pub struct Outside<T: ?Sized> {
    /// How much it counts towards the next collection.
    pub bytes: usize,
    pub data: T,
}

pub(crate) struct Entry {
    pub owner: Ref,
    outside: NonNull<Outside<dyn Any>>,
}

impl Entry {
    fn bytes(&self) -> usize {
        // SAFETY: the entry owns the box, and no borrow of it is live while the collector runs.
        unsafe { self.outside.as_ref().bytes }
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        // SAFETY: the pointer came from a box in `register`, and its owner is dead.
        drop(unsafe { Box::from_raw(self.outside.as_ptr()) });
    }
}

#[derive(Default)]
pub(crate) struct Registry {
    /// Apart from the old, so that a minor collection costs nothing for those.
    pub young: Vec<Entry>,
    pub old: Vec<Entry>,
}

#[derive(Default)]
pub(crate) struct Registries {
    pub by_kind: [Registry; 3],
    /// Outside bytes that have been allocated since the last minor collection.
    pub recent_bytes: usize,
    /// Outside bytes that only a major collection can free.
    pub old_bytes: usize,
}

impl Registries {
    pub fn register(&mut self, kind: RegistryKind, owner: Ref, outside: NonNull<Outside<dyn Any>>) {
        let entry = Entry { owner, outside };
        self.recent_bytes += entry.bytes();
        self.by_kind[kind as usize].young.push(entry);
    }

    /// After a minor collection: `fate` gives an owner's new place and whether that is young, if it lives.
    pub fn sweep_young(&mut self, fate: impl Fn(Ref) -> Option<(Ref, bool)>) {
        self.recent_bytes = 0;
        for registry in &mut self.by_kind {
            for mut entry in std::mem::take(&mut registry.young) {
                let Some((owner, is_young)) = fate(entry.owner) else { continue };
                entry.owner = owner;
                if is_young {
                    registry.young.push(entry);
                } else {
                    self.old_bytes += entry.bytes();
                    registry.old.push(entry);
                }
            }
        }
    }

    pub fn sweep_old(&mut self, fate: impl Fn(Ref) -> Option<Ref>) {
        for registry in &mut self.by_kind {
            registry.old.retain_mut(|entry| fate(entry.owner).map(|owner| entry.owner = owner).is_some());
        }
        self.old_bytes = self.by_kind.iter().flat_map(|registry| &registry.old).map(Entry::bytes).sum();
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.by_kind.iter().flat_map(|registry| registry.young.iter().chain(&registry.old))
    }

    pub fn total_bytes(&self) -> usize {
        self.entries().map(Entry::bytes).sum()
    }
}
