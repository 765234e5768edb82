//! The static library that every executable links.

#![cfg(not(test))]

mod evaluator;
mod source;
mod static_linking;

use perry_abi::program::Program;
// Only an executable's table of native modules refers to it.
use perry_ffi as _;
use std::ffi::{CStr, c_char, c_int};

unsafe extern "C" {
    /// See [`perry_abi::program::PROGRAM_SYMBOL`].
    safe static perry_program: Program;
    /// See [`perry_abi::program::CODE_MAP_SYMBOL`].
    safe static perry_code_map: u64;
    /// See [`perry_abi::parts::TABLE_SYMBOL`].
    safe static perry_parts: u64;
}

/// # Safety
/// The C runtime calls this, with that many strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn main(count: c_int, arguments: *const *const c_char) -> c_int {
    // SAFETY: the caller's promise.
    let argument = |index| unsafe { CStr::from_ptr(*arguments.add(index)) }.to_string_lossy().into_owned();
    // SAFETY: the compiler links in both tables.
    unsafe {
        perry_node::run(
            &perry_program,
            &raw const perry_code_map,
            &raw const perry_parts,
            (0..count as usize).map(argument).collect(),
        )
    }
}
