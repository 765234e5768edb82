//! The static library that every executable links.

#![cfg(not(test))]

use perry_abi::program::Program;
use std::ffi::{CStr, c_char, c_int};

unsafe extern "C" {
    /// See [`perry_abi::program::PROGRAM_SYMBOL`].
    static perry_program: Program;
}

/// # Safety
/// The C runtime calls this, with that many strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn main(count: c_int, arguments: *const *const c_char) -> c_int {
    // SAFETY: the caller's promise; and the compiler links in the program, which is immutable.
    let (program, arguments) = unsafe {
        let arguments = std::slice::from_raw_parts(arguments, count as usize);
        (&perry_program, arguments.iter().map(|&argument| CStr::from_ptr(argument).to_string_lossy().into_owned()))
    };
    perry_node::run(program, arguments.collect())
}
