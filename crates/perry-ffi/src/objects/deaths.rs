//! How an isolate learns that an object which it does not own has died.
//!
//! An object reports under a *key*: its own address if it was made to report, and otherwise the odd number that is its
//! token. It does so before its memory is freed, so no later object at that address can be taken for it.

use super::types::{TokenSupport, WeakSupport};
use crate::home::Home;
use perry_node::event_loop::mailbox::Mailbox;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

struct Watched {
    object: usize,
    is_dead: Arc<AtomicBool>,
    isolates: Vec<Mailbox>,
}

/// By key. An entry lasts while some isolate watches; a report that finds none is ignored.
static WATCHED: Mutex<BTreeMap<usize, Watched>> = Mutex::new(BTreeMap::new());
/// The last token. Its lock keeps two isolates from replacing each other's, and a report never takes it.
static ATTACHING: Mutex<usize> = Mutex::new(1);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

/// Native code calls this on any thread.
pub extern "C" fn report(key: usize) {
    let Some(Watched { object, is_dead, isolates }) = lock(&WATCHED).remove(&key) else { return };
    is_dead.store(true, Ordering::Release);
    for isolate in isolates {
        Home::tell(isolate, move |cx, home| home.objects.note_report(cx, object));
    }
}

/// One isolate's interest in an object's report.
pub struct Listener {
    key: usize,
    token: Option<TokenSupport>,
    is_dead: Arc<AtomicBool>,
    isolate: Mailbox,
}

impl Listener {
    /// For a new object that will report by itself.
    pub fn expect(object: usize, isolate: Mailbox) -> Self {
        Self::start(object, object, None, isolate)
    }

    /// For an object that reports by itself, if another isolate knows that it does.
    pub fn overhear(object: usize, isolate: Mailbox) -> Option<Self> {
        Self::join(object, None, isolate)
    }

    /// Shares the object's token, or gives it one, unless it refuses.
    pub fn attach(object: usize, token: TokenSupport, isolate: Mailbox) -> Option<Self> {
        let mut last = lock(&ATTACHING);
        let current = || token.get.call([object, token.key]);
        Self::join(current(), Some(token), isolate).or_else(|| {
            *last += 2;
            let listener = Self::start(*last, object, Some(token), isolate);
            token.set.call([object, token.key, *last, report as *const () as usize]);
            (current() == *last).then_some(listener)
        })
    }

    fn start(key: usize, object: usize, token: Option<TokenSupport>, isolate: Mailbox) -> Self {
        let mut watched = lock(&WATCHED);
        let entry =
            watched.entry(key).or_insert_with(|| Watched { object, is_dead: Arc::default(), isolates: Vec::new() });
        entry.isolates.push(isolate);
        Self { key, token, is_dead: entry.is_dead.clone(), isolate }
    }

    fn join(key: usize, token: Option<TokenSupport>, isolate: Mailbox) -> Option<Self> {
        let mut watched = lock(&WATCHED);
        let entry = watched.get_mut(&key)?;
        entry.isolates.push(isolate);
        Some(Self { key, token, is_dead: entry.is_dead.clone(), isolate })
    }

    pub fn has_heard(&self) -> bool {
        self.is_dead.load(Ordering::Acquire)
    }

    /// Whether the live object at this address is the one that was watched. A token may have been taken off silently.
    pub fn recognises(&self, object: usize) -> bool {
        if !self.has_heard() && self.token.is_some_and(|token| token.get.call([object, token.key]) != self.key) {
            report(self.key);
        }
        !self.has_heard()
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let mut watched = lock(&WATCHED);
        if let Some(entry) = watched.get_mut(&self.key).filter(|entry| Arc::ptr_eq(&entry.is_dead, &self.is_dead)) {
            entry.isolates.retain(|&isolate| isolate != self.isolate);
            if entry.isolates.is_empty() {
                watched.remove(&self.key);
            }
        }
    }
}

/// A weak reference of the type's own.
pub struct WeakReference {
    /// Native code writes to it, and may keep its address.
    storage: *mut [u128],
    support: WeakSupport,
}

impl WeakReference {
    pub fn new(object: usize, support: WeakSupport) -> Self {
        let storage = Box::into_raw(vec![0; support.bytes.div_ceil(size_of::<u128>())].into_boxed_slice());
        support.init.call([storage.addr(), object]);
        Self { storage, support }
    }

    /// The object, with a new reference.
    pub fn upgrade(&self) -> Option<usize> {
        Some(self.support.get.call([self.storage.addr()])).filter(|&object| object != 0)
    }
}

impl Drop for WeakReference {
    fn drop(&mut self) {
        self.support.clear.call([self.storage.addr()]);
        // SAFETY: it came from a box, and native code has let go of it.
        drop(unsafe { Box::from_raw(self.storage) });
    }
}
