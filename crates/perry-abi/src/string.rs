//! Strings: Latin-1 or UTF-16, stored flat, as a slice of a flat string, or as a rope.
//!
//! An *atom* is the one flat string with its text that serves as a property key, so two different atoms are unequal.
//! An atom is Latin-1 whenever its text allows; other strings need not be.

use crate::cell::{Header, Tag, layout, shape};

/// A `u32`, in code units.
pub const LENGTH: u32 = 8;
/// A `u32`: [`hash`] of the text, or zero if that is not yet known. An atom always has it.
pub const HASH: u32 = 12;
/// The code units of a flat string.
pub const DATA: u32 = 16;
/// A slice's flat string, which has the same width. A rope becomes a slice when it is flattened.
pub const SLICE_BASE: u32 = 16;
/// A `u32`: the slice's first code unit within its base. The upper half of the word is the runtime's.
pub const SLICE_START: u32 = 24;

/// `find_atom` looks for no longer text than this.
pub const MAX_MATCHED_LENGTH: usize = 48;

pub const MAX_LENGTH: u32 = (1 << 29) - 24;

/// Flags in a string header's layout. A string with neither `SLICE` nor `ROPE` is flat.
pub mod form {
    pub const WIDE: u16 = 1;
    pub const SLICE: u16 = 2;
    pub const ROPE: u16 = 4;
    pub const ATOM: u16 = 8;
}

pub const fn header(form: u16) -> Header {
    Header::new(Tag::String, layout::FIRST_STRING | form, shape::STRING)
}

/// A program's static strings start with the 256 one-character atoms, this far apart, and then the empty one.
pub const CHARACTER_STRIDE: u32 = 24;
pub const EMPTY_STRING_OFFSET: u32 = 256 * CHARACTER_STRIDE;

/// The hash of a text, given as Latin-1 bytes if it allows that, and otherwise as little-endian UTF-16. Never zero.
#[inline]
pub const fn hash(mut bytes: &[u8]) -> u32 {
    const fn mix(state: u64, word: u64) -> u64 {
        let product = (state ^ word) as u128 * 0x9E37_79B9_7F4A_7C15;
        (product >> 64) as u64 ^ product as u64
    }
    let mut state = 0x243F_6A88_85A3_08D3 ^ (bytes.len() as u64).rotate_right(8);
    while let Some((word, rest)) = bytes.split_first_chunk::<8>() {
        state = mix(state, u64::from_le_bytes(*word));
        bytes = rest;
    }
    // Overlapping reads cover the last bytes without a loop.
    let tail = match (bytes.first_chunk::<4>(), bytes.last_chunk::<4>()) {
        (Some(first), Some(last)) => u32::from_le_bytes(*first) as u64 | (u32::from_le_bytes(*last) as u64) << 24,
        _ if bytes.is_empty() => 0,
        _ => bytes[0] as u64 | (bytes[bytes.len() / 2] as u64) << 8 | (bytes[bytes.len() - 1] as u64) << 16,
    };
    mix(state, tail) as u32 | 1 << 31
}
