//! The native halves of `fs`, `os`, `zlib` and `TextDecoder`, as [operations](perry_datum). Each table is linked only
//! into programs that load it.

pub mod charsets;
pub mod compression;
pub mod files;
pub mod machine;
pub mod watch;

use perry_datum::Operation;

pub static GLOB: &[Operation] =
    &[("matches", |args| Ok(fast_glob::glob_match(args[0].bytes(), args[1].bytes()).into()))];

/// The result of a C function that fails with a negative number.
fn checked<T: Default + PartialOrd>(result: T) -> std::io::Result<T> {
    if result < T::default() { Err(std::io::Error::last_os_error()) } else { Ok(result) }
}

/// `[name, value]` for each of the C library's constants with these names.
macro_rules! constants {
    ($($name:ident)*) => {
        [$((stringify!($name), libc::$name as i32)),*].into_iter().map(|(name, value)| perry_datum::list![name, value])
    };
}
use constants;
