//! System V on x86-64.

use super::{REGISTERS, Returned, THUNK_BYTES};
use std::arch::{asm, naked_asm};

pub const INTEGER_REGISTERS: usize = 6;
pub const LARGEST_PAGE: usize = 1 << 12;

/// Calls a function that takes no more than these, which are all in registers. It ignores those that it does not take.
/// If there are both kinds, there must be as many of each.
///
/// # Safety
/// It must be such a function.
#[inline(always)]
pub unsafe fn call_in_registers(address: usize, integers: &[u64], floats: &[u64]) -> Returned {
    // A variadic call also tells the callee how many registers hold floats, in case that is variadic itself.
    // SAFETY: an address is as large as a function pointer, and the caller promises that it is one.
    let function = unsafe { std::mem::transmute::<usize, unsafe extern "C" fn(...) -> Returned>(address) };
    macro_rules! call {
        ($($count:pat => $($index:literal)*;)*) => {
            match integers.len().max(floats.len()) {
                $(
                    $count if floats.is_empty() => function($(integers[$index]),*),
                    $count if integers.is_empty() => function($(f64::from_bits(floats[$index])),*),
                    $count => function($(integers[$index],)* $(f64::from_bits(floats[$index])),*),
                )*
            }
        };
    }
    // SAFETY: the caller's promise.
    unsafe { call!(0 => ; 1 => 0; 2 => 0 1; 3 => 0 1 2; 4 => 0 1 2 3; 5 => 0 1 2 3 4; _ => 0 1 2 3 4 5;) }
}

/// # Safety
/// The frame must have at least [`REGISTERS`] words, and hold what the function takes.
#[inline(always)]
pub unsafe fn call(address: usize, frame: &[u64]) -> Returned {
    let (integer, float);
    // SAFETY: the caller's promise. The stack is aligned at the call, and is put back from a register that callees keep.
    unsafe {
        asm!(
            "mov r12, rsp",
            "test cl, 1",
            "jz 3f",
            "push rcx",
            "jmp 3f",
            "2:",
            "push qword ptr [rax + {stacked} + rcx * 8]",
            "3:",
            "dec rcx",
            "jns 2b",
            "mov rdi, [rax]",
            "mov rsi, [rax + 8]",
            "mov rdx, [rax + 16]",
            "mov rcx, [rax + 24]",
            "mov r8, [rax + 32]",
            "mov r9, [rax + 40]",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
            "movq xmm\\n, qword ptr [rax + 48 + 8 * \\n]",
            ".endr",
            "mov eax, 8",
            "call r11",
            "mov rsp, r12",
            stacked = const REGISTERS * 8,
            inout("rax") frame.as_ptr() => integer,
            in("rcx") frame.len() - REGISTERS,
            in("r11") address,
            out("r12") _,
            lateout("xmm0") float,
            clobber_abi("C"),
        );
    }
    Returned { integer, float }
}

/// Code that puts the address `distance` bytes after itself in `r10`, and jumps to what the `target`th word there holds.
pub fn thunk(distance: usize, target: usize) -> [u8; THUNK_BYTES] {
    const LEA_BYTES: usize = 7;
    let [a, b, c, d] = ((distance - LEA_BYTES) as u32).to_le_bytes();
    // `lea r10, [rip + ...]`, `jmp [r10 + ...]`, and traps.
    [0x4C, 0x8D, 0x15, a, b, c, d, 0x41, 0xFF, 0x62, 8 * target as u8, 0xCC, 0xCC, 0xCC, 0xCC, 0xCC]
}

/// Where a callback's thunk jumps, with its slot in `r10`.
#[unsafe(naked)]
pub extern "C" fn receive() {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "sub rsp, {size}",
        "mov [rsp], rdi",
        "mov [rsp + 8], rsi",
        "mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx",
        "mov [rsp + 32], r8",
        "mov [rsp + 40], r9",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq qword ptr [rsp + 48 + 8 * \\n], xmm\\n",
        ".endr",
        "mov rdi, r10",
        "mov rsi, rsp",
        "call {dispatch}",
        "movq xmm0, rax",
        "leave",
        "ret",
        size = const REGISTERS * 8,
        dispatch = sym crate::callbacks::dispatch,
    )
}

/// Where the thunk that disposes of a callback jumps.
#[unsafe(naked)]
pub extern "C" fn receive_disposal() {
    naked_asm!("mov rdi, r10", "jmp {}", sym crate::callbacks::dispose)
}

/// Calls `body(data)`, having stored in `landing` what [`abandon`] needs to end it early.
///
/// # Safety
/// `body` must take `data`, and `landing` be writable.
#[unsafe(naked)]
pub unsafe extern "C" fn guard(data: *mut (), body: unsafe extern "C" fn(*mut ()), landing: *mut usize) {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        ".irp kept, rbx, r12, r13, r14, r15, rax",
        "push \\kept",
        ".endr",
        "mov [rdx], rsp",
        "call rsi",
        "add rsp, 48",
        "pop rbp",
        "ret",
    )
}

/// Returns from a [`guard`].
///
/// # Safety
/// That call must be under way on this thread, and no frame above it may need to be dropped.
#[unsafe(naked)]
pub unsafe extern "C" fn abandon(landing: usize) -> ! {
    naked_asm!("mov rsp, rdi", ".irp kept, rax, r15, r14, r13, r12, rbx, rbp", "pop \\kept", ".endr", "ret")
}
