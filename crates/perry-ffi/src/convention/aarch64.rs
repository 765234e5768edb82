//! AAPCS64, as Linux has it. Each item is described in `x86_64.rs`; a thunk's slot is in `x17`.

use super::{REGISTERS, Returned, THUNK_BYTES};
use std::arch::{asm, naked_asm};

pub const INTEGER_REGISTERS: usize = 8;
pub const LARGEST_PAGE: usize = 1 << 16;

/// # Safety
/// The function must take no more than these.
#[inline(always)]
pub unsafe fn call_in_registers(address: usize, integers: &[u64], floats: &[u64]) -> Returned {
    // No type of result comes back in both registers.
    let mut frame = [0; REGISTERS];
    frame[..integers.len()].copy_from_slice(integers);
    frame[INTEGER_REGISTERS..][..floats.len()].copy_from_slice(floats);
    // SAFETY: the caller's promise.
    unsafe { call(address, &frame) }
}

/// # Safety
/// The frame must have at least [`REGISTERS`] words, and hold what the function takes.
#[inline(always)]
pub unsafe fn call(address: usize, frame: &[u64]) -> Returned {
    let (integer, float);
    let stacked = &frame[REGISTERS..];
    // SAFETY: the caller's promise. The stack stays aligned, and is put back from a register that callees keep.
    unsafe {
        asm!(
            "mov x20, sp",
            "sub sp, sp, x12",
            "b 3f",
            "2:",
            "ldr x12, [x11, x10, lsl 3]",
            "str x12, [sp, x10, lsl 3]",
            "3:",
            "subs x10, x10, 1",
            "b.pl 2b",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
            "ldr x\\n, [x9, 8 * \\n]",
            "ldr d\\n, [x9, 64 + 8 * \\n]",
            ".endr",
            "blr x16",
            "mov sp, x20",
            in("x9") frame.as_ptr(),
            in("x10") stacked.len(),
            in("x11") stacked.as_ptr(),
            in("x12") size_of_val(stacked).next_multiple_of(16),
            in("x16") address,
            out("x20") _,
            lateout("x0") integer,
            lateout("d0") float,
            clobber_abi("C"),
        );
    }
    Returned { integer, float }
}

pub fn thunk(distance: usize, target: usize) -> [u8; THUNK_BYTES] {
    // `adr x17, ...`, `ldr x16, [x17, ...]`, `br x16`, and a trap.
    let words = [0x1000_0011 | (distance / 4) << 5, 0xF940_0230 | target << 10, 0xD61F_0200, 0xD420_0000];
    std::array::from_fn(|index| words[index / 4].to_le_bytes()[index % 4])
}

#[unsafe(naked)]
pub extern "C" fn receive() {
    naked_asm!(
        "stp x29, x30, [sp, -16]!",
        "mov x29, sp",
        "sub sp, sp, {size}",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "str x\\n, [sp, 8 * \\n]",
        "str d\\n, [sp, 64 + 8 * \\n]",
        ".endr",
        "mov x0, x17",
        "mov x1, sp",
        "bl {dispatch}",
        "fmov d0, x0",
        "mov sp, x29",
        "ldp x29, x30, [sp], 16",
        "ret",
        size = const REGISTERS * 8,
        dispatch = sym crate::callbacks::dispatch,
    )
}

#[unsafe(naked)]
pub extern "C" fn receive_disposal() {
    naked_asm!("mov x0, x17", "b {}", sym crate::callbacks::dispose)
}

/// # Safety
/// `body` must take `data`, and `landing` be writable.
#[unsafe(naked)]
pub unsafe extern "C" fn guard(data: *mut (), body: unsafe extern "C" fn(*mut ()), landing: *mut usize) {
    naked_asm!(
        "stp x29, x30, [sp, -160]!",
        "mov x29, sp",
        ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28",
        "str x\\n, [sp, 16 + 8 * (\\n - 19)]",
        ".endr",
        ".irp n, 8, 9, 10, 11, 12, 13, 14, 15",
        "str d\\n, [sp, 96 + 8 * (\\n - 8)]",
        ".endr",
        "str x29, [x2]",
        "blr x1",
        "ldp x29, x30, [sp], 160",
        "ret",
    )
}

/// # Safety
/// That call of [`guard`] must be under way on this thread, and no frame above it may need to be dropped.
#[unsafe(naked)]
pub unsafe extern "C" fn abandon(landing: usize) -> ! {
    naked_asm!(
        "mov sp, x0",
        ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28",
        "ldr x\\n, [sp, 16 + 8 * (\\n - 19)]",
        ".endr",
        ".irp n, 8, 9, 10, 11, 12, 13, 14, 15",
        "ldr d\\n, [sp, 96 + 8 * (\\n - 8)]",
        ".endr",
        "ldp x29, x30, [sp], 160",
        "ret",
    )
}
