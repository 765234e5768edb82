//! The file that an executable built with `--profile-generate` writes: [`HEADER`], and then [`Record`]s, little-endian.
//!
//! Users keep these files, so a change to anything here needs a new version, and a reader for the old one.

pub const MAGIC: &[u8] = b"perry profile ";
pub const HEADER: &[u8; 16] = b"perry profile 1\n";

pub const MAX_IDENTITIES: usize = 7;

/// What one place in the code has seen. The file may end with records that are all zero.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Record {
    /// The compiler's own name for the place.
    pub name: u64,
    pub count: u64,
    /// A set of [`seen`].
    pub kinds: u32,
    /// The kinds of object, as [`identity`] describes them; zero is none.
    pub identities: [u32; MAX_IDENTITIES],
}

pub mod seen {
    pub const UNDEFINED: u32 = 1;
    pub const NULL: u32 = 1 << 1;
    pub const BOOLEAN: u32 = 1 << 2;
    pub const INT32: u32 = 1 << 3;
    pub const WIDE: u32 = 1 << 4;
    pub const FRACTION: u32 = 1 << 5;
    pub const STRING: u32 = 1 << 6;
    pub const SYMBOL: u32 = 1 << 7;
    pub const BIGINT: u32 = 1 << 8;
    /// An object that is not among the identities.
    pub const OTHER: u32 = 1 << 9;
}

/// The low two bits of an identity say what the rest is.
pub mod identity {
    /// A closure, by an address that means something only within this file. It is that of the function which the
    /// same file shows being made.
    pub const FUNCTION: u32 = 0;
    /// An object, by a shape that likewise belongs to a literal or a constructor.
    pub const SHAPE: u32 = 1;
    /// A built-in function, by [`of_path`].
    pub const BUILTIN: u32 = 2;
    /// One of the values below.
    pub const CLASS: u32 = 3;

    pub const ARRAY: u32 = CLASS;
    pub const MAP: u32 = 1 << 2 | CLASS;
    pub const SET: u32 = 2 << 2 | CLASS;

    pub const fn typed_array(element: crate::cell::ElementType) -> u32 {
        (16 + element as u32) << 2 | CLASS
    }

    /// By name, since the numbers of built-ins change from release to release.
    pub const fn of_path(builtin: crate::Builtin) -> u32 {
        match builtin.place() {
            Some((owner, key)) => (of_path(owner).rotate_left(7) ^ crate::string::hash(key.as_bytes())) << 2 | BUILTIN,
            None => BUILTIN,
        }
    }
}
