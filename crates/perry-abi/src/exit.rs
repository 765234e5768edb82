//! How specialised code hands over to generic code when a guard fails.
//!
//! It stores its live values from the top of the shadow stack upwards, unboxed as they are, and calls `exit` with a
//! descriptor in static data. Numbers in it are unsigned LEB128; a `word` is 8 bytes.
//!
//! ```text
//! descriptor = may_reenter  stored_count  Stored*  object_count  object*  frame_count  frame*
//! object     = header:word  word_count  source*            the words after the header
//! frame      = resume_entry:word  point  slot_count  result_slot + 1  value_count  (slot  source)*
//! source     = payload << 3 | Source                       and then, for `Source::Word`, the word
//! ```
//!
//! `exit` boxes the stored values, builds the objects whose allocation was sunk, and runs the frames, innermost first.
//! Each one is a call of [`Resume`] on `slot_count` slots. An outer frame, which has a `result_slot`, finds there what the one before returned, which may
//! be `EXCEPTION`. The last result is that of `exit`.
//!
//! The outermost frame may instead stop at a loop header. It then leaves the values that are live there at the start of
//! its frame, stores the header's number in [`crate::isolate::Head::reentry`], and returns `REENTER`. `exit` moves
//! [`reentry_count`] values down to the top that it was given, and returns `REENTER` too.

use core::ffi::c_void;

/// `may_reenter` is non-zero for the outermost frame alone.
pub type Resume = unsafe extern "C" fn(isolate: *mut c_void, frame: *mut u64, point: u64, may_reenter: u64) -> u64;

pub const fn reentry(header: u32, value_count: u32) -> u64 {
    header as u64 | (value_count as u64) << 32
}

pub const fn reentry_count(reentry: u64) -> usize {
    (reentry >> 32) as usize
}

/// How a live value was stored.
#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stored {
    Boxed,
    /// An `i64`.
    Integer,
    Double,
}

/// Where a word of a frame or an object comes from.
#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The payload itself.
    Small,
    /// The payload, boxed as an int32.
    Int32,
    Word,
    /// The stored value that the payload counts to.
    Stored,
    /// The same, a number, as a raw double.
    StoredAsDouble,
    /// The same, a whole number, as a raw `i64`.
    StoredAsInteger,
    /// The object that the payload counts to.
    Object,
    /// The original value of the [`crate::Builtin`] that the payload counts to.
    Builtin,
}

pub const SOURCE_BITS: u32 = 3;
