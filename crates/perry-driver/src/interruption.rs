//! Puts off the signals that end a build for as long as it has temporary files.

use libc::{SIG_IGN, SIGHUP, SIGINT, SIGTERM, c_int, sighandler_t};
use std::sync::atomic::{AtomicI32, Ordering};

static PENDING: AtomicI32 = AtomicI32::new(0);

extern "C" fn note(signal: c_int) {
    PENDING.store(signal, Ordering::Relaxed);
}

/// A signal that comes while this lasts takes effect when it is dropped.
pub(crate) struct Deferred([(c_int, sighandler_t); 3]);

impl Deferred {
    pub fn start() -> Self {
        // SAFETY: the handler only stores to an atomic.
        Self([SIGINT, SIGTERM, SIGHUP].map(|signal| unsafe {
            let previous = libc::signal(signal, note as *const () as sighandler_t);
            if previous == SIG_IGN {
                libc::signal(signal, SIG_IGN);
            }
            (signal, previous)
        }))
    }

    pub fn is_interrupted(&self) -> bool {
        PENDING.load(Ordering::Relaxed) != 0
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        // SAFETY: these were the handlers before, and raising a signal touches no memory.
        unsafe {
            self.0.iter().for_each(|&(signal, previous)| _ = libc::signal(signal, previous));
            if self.is_interrupted() {
                libc::raise(PENDING.load(Ordering::Relaxed));
            }
        }
    }
}
