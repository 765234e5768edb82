//! What the linker puts in place of `dlopen` and `dlsym` in a static executable, which must never load the machine's
//! own C library. The runtime looks up only `pow`, whose results must be those of the C library everywhere.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null;

unsafe extern "C" {
    /// The compiler defines it in a static executable, as the address of `pow`.
    static perry_static_pow: *const c_void;
}

#[unsafe(no_mangle)]
extern "C" fn __wrap_dlopen(_: *const c_char, _: c_int) -> *const c_void {
    null()
}

/// # Safety
/// `name` must be a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_dlsym(_: *const c_void, name: *const c_char) -> *const c_void {
    // SAFETY: the caller's promise; and the word is constant.
    unsafe { if CStr::from_ptr(name) == c"pow" { perry_static_pow } else { null() } }
}
