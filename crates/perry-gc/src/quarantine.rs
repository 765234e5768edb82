//! From-space protection: a retired nursery stays unreadable for some collections, so that the first use of a stale
//! reference faults, and the fault says what the cell was.

use crate::cell::Ref;
use crate::memory::Span;
use crate::young::Young;
use perry_abi::cell::Tag;
use std::collections::VecDeque;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

/// A signal handler has no argument through which to find an isolate, so the first to ask for protection is watched.
static WATCHED: AtomicPtr<Quarantine> = AtomicPtr::new(ptr::null_mut());

struct Retired {
    region: Span,
    /// The cells that were in it, by address.
    cells: Vec<(usize, Option<Tag>)>,
}

#[derive(Default)]
pub(crate) struct Quarantine {
    /// Newest first.
    retired: VecDeque<Retired>,
    /// Says where the program was, after a fault has been reported.
    pub print_stack: Option<Box<dyn Fn()>>,
}

impl Quarantine {
    pub fn new() -> Box<Self> {
        let mut quarantine = Box::<Self>::default();
        if WATCHED.compare_exchange(ptr::null_mut(), &raw mut *quarantine, Ordering::AcqRel, Ordering::Acquire).is_ok()
        {
            // SAFETY: zero is a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` calls for.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                action.sa_sigaction = report_fault as *const () as usize;
                action.sa_flags = libc::SA_SIGINFO | libc::SA_RESETHAND;
                libc::sigaction(libc::SIGSEGV, &action, ptr::null_mut());
            }
        }
        quarantine
    }

    /// Before a collection: notes what the current region holds, and opens the next.
    pub fn prepare(&mut self, young: &Young, allocated: Span) {
        let (region, next) = young.ring_regions();
        if self.retired.back().is_some_and(|oldest| oldest.region.start == next.start) {
            self.retired.pop_back();
            next.set_accessible(true);
        }
        let mut cells = Vec::new();
        for span in [young.survivors, allocated] {
            let mut cell = Ref(span.start);
            while cell.0 < span.end() {
                let tag = cell.head().checked_tag();
                cells.push((cell.0, tag));
                cell.0 += if tag.is_some() { cell.bytes().max(8) } else { 8 };
            }
        }
        self.retired.push_front(Retired { region, cells });
    }

    pub fn retire(&mut self, young: &Young) {
        young.ring_regions().0.set_accessible(false);
    }
}

impl Drop for Quarantine {
    fn drop(&mut self) {
        let _ = WATCHED.compare_exchange(self, ptr::null_mut(), Ordering::AcqRel, Ordering::Acquire);
    }
}

/// Returning lets the access fault again, with the default action.
extern "C" fn report_fault(_: libc::c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: the system passes a valid record, and a watched quarantine unregisters itself before it is freed.
    let (address, quarantine) = unsafe { ((*info).si_addr() as usize, WATCHED.load(Ordering::Acquire).as_ref()) };
    let Some(quarantine) = quarantine else { return };
    for (age, retired) in quarantine.retired.iter().enumerate() {
        if retired.region.contains(address as u64)
            && let Some(&(start, Some(tag))) = retired.cells.iter().rfind(|cell| cell.0 <= address)
        {
            eprintln!(
                "[gc] stale reference: byte {} of the {tag:?} that was at {start:#x} until {} collections ago",
                address - start,
                age + 1,
            );
            quarantine.print_stack.iter().for_each(|print| print());
        }
    }
}
