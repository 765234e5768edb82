//! The C calling convention, for scalars, which are all that a signature can have.
//!
//! Each argument is one word: the first few integers and the first eight floats in registers, and the rest on the stack
//! in order. A *frame* is those words in a row, so one routine makes any call and one takes any callback.

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod machine;

pub use machine::*;

pub const THUNK_BYTES: usize = 16;
pub const FLOAT_REGISTERS: usize = 8;
pub const REGISTERS: usize = INTEGER_REGISTERS + FLOAT_REGISTERS;

/// What a function leaves in the two registers that may have its result.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Returned {
    pub integer: u64,
    pub float: f64,
}

/// Gives each argument in turn its index in a frame.
#[derive(Default)]
pub struct Places {
    integers: usize,
    floats: usize,
    stacked: usize,
}

impl Places {
    pub fn next(&mut self, is_float: bool) -> usize {
        let (count, first) = match is_float {
            false if self.integers < INTEGER_REGISTERS => (&mut self.integers, 0),
            true if self.floats < FLOAT_REGISTERS => (&mut self.floats, INTEGER_REGISTERS),
            _ => (&mut self.stacked, REGISTERS),
        };
        *count += 1;
        first + *count - 1
    }

    pub fn frame_words(&self) -> usize {
        REGISTERS + self.stacked
    }
}

/// The arguments of a callback, where [`receive`] has put them. The caller's stacked ones follow.
#[repr(C)]
pub struct Incoming {
    registers: [u64; REGISTERS],
    frame_pointer_and_return_address: [u64; 2],
}

impl Incoming {
    /// # Safety
    /// The call must still be under way, and have an argument at that place.
    pub unsafe fn word(this: *const Self, place: usize) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { *this.cast::<u64>().add(if place < REGISTERS { place } else { place + 2 }) }
    }
}
