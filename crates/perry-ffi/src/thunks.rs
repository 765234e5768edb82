//! Gives each callback addresses of its own: one that calls it, and one that disposes of it.
//!
//! Thunks come in blocks of code that is written once and never writable again. Each finds its [`Slot`] at a fixed
//! distance after itself. Blocks are never unmapped, and a slot has no pointer into an isolate, so a thunk that native
//! code calls after the isolate has gone touches nothing that has been freed.

use crate::convention::{self, THUNK_BYTES};
use perry_node::event_loop::mailbox::Mailbox;
use std::collections::VecDeque;
use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

const BLOCK_BYTES: usize = convention::LARGEST_PAGE;

#[repr(C)]
pub struct Slot {
    targets: [extern "C" fn(); 2],
    /// Zero while the slot is free.
    id: AtomicU64,
    mailbox: AtomicU64,
}

const _: () = assert!(size_of::<Slot>() == 2 * THUNK_BYTES);

/// The one that has been free for longest comes first.
static FREE: Mutex<VecDeque<&'static Slot>> = Mutex::new(VecDeque::new());

/// `id` must not be zero, or have been used before.
pub fn allocate(id: u64, mailbox: Mailbox) -> io::Result<&'static Slot> {
    let mut free = FREE.lock().expect("no holder panics");
    if free.is_empty() {
        free.extend(map_block()?);
    }
    let slot = free.pop_front().expect("a block has slots");
    slot.mailbox.store(mailbox.to_bits(), Ordering::Relaxed);
    slot.id.store(id, Ordering::Release);
    Ok(slot)
}

fn map_block() -> io::Result<&'static [Slot]> {
    const SLOTS: usize = BLOCK_BYTES / size_of::<Slot>();
    let (writable, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping is new and is never unmapped. Its first half is filled with thunks and its second with slots.
    unsafe {
        let code = libc::mmap(std::ptr::null_mut(), 2 * BLOCK_BYTES, writable, flags, -1, 0);
        if code == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let slots = code.byte_add(BLOCK_BYTES).cast::<Slot>();
        for index in 0..SLOTS {
            let targets = [convention::receive, convention::receive_disposal];
            slots.add(index).write(Slot { targets, id: AtomicU64::new(0), mailbox: AtomicU64::new(0) });
            let thunks = [0, 1].map(|target| convention::thunk(BLOCK_BYTES - target * THUNK_BYTES, target));
            code.cast::<[[u8; THUNK_BYTES]; 2]>().add(index).write(thunks);
        }
        if libc::mprotect(code, BLOCK_BYTES, libc::PROT_READ | libc::PROT_EXEC) != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(std::slice::from_raw_parts(slots, SLOTS))
    }
}

impl Slot {
    /// The thunk that calls, and the one that disposes.
    pub fn addresses(&self) -> [usize; 2] {
        [0, THUNK_BYTES].map(|offset| std::ptr::from_ref(self) as usize - BLOCK_BYTES + offset)
    }

    /// The callback's id and its isolate.
    pub fn tenant(&self) -> Option<(u64, Mailbox)> {
        let id = self.id.load(Ordering::Acquire);
        Mailbox::from_bits(self.mailbox.load(Ordering::Relaxed)).filter(|_| id != 0).map(|mailbox| (id, mailbox))
    }

    /// Says whether that callback still had the slot.
    pub fn free(&'static self, id: u64) -> bool {
        let was_tenant = self.id.compare_exchange(id, 0, Ordering::AcqRel, Ordering::Relaxed).is_ok();
        if was_tenant {
            FREE.lock().expect("no holder panics").push_back(self);
        }
        was_tenant
    }
}
