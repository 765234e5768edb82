//! The part of an isolate that generated code reaches, by constant offsets from the isolate pointer.
//!
//! An isolate is one zeroed mapping, committed as it is touched: the [`Head`], the runtime's own state, then cards,
//! module variables and inline caches. Zero is the right first state for all of them.

use crate::builtins::{Builtin, Fuse};
use core::mem::offset_of;

#[repr(C)]
pub struct Head {
    /// Where the next cell goes. If `top + size > limit`, generated code calls `allocate`.
    pub nursery_top: usize,
    pub nursery_limit: usize,
    /// No shadow-stack slot from here on has been written since the last collection.
    pub stack_watermark: usize,
    /// The thrown value, while `EXCEPTION` is being returned. Whoever catches it stores `EMPTY`.
    pub exception: u64,
    /// Which loop header the last `REENTER` names.
    pub reentry: u64,
    /// Non-zero once blown, by [`Fuse::index`].
    pub fuses: [u8; Fuse::COUNT],
    /// The original value of each [`Builtin`], stored when it is created, and before its fuse blows. Roots.
    pub builtins: [u64; Builtin::COUNT],
}

pub const NURSERY_TOP: u32 = offset_of!(Head, nursery_top) as u32;
pub const NURSERY_LIMIT: u32 = offset_of!(Head, nursery_limit) as u32;
pub const STACK_WATERMARK: u32 = offset_of!(Head, stack_watermark) as u32;
pub const EXCEPTION: u32 = offset_of!(Head, exception) as u32;
pub const REENTRY: u32 = offset_of!(Head, reentry) as u32;
pub const FUSES: u32 = offset_of!(Head, fuses) as u32;
pub const BUILTINS: u32 = offset_of!(Head, builtins) as u32;

/// One byte for each run of [`VARIABLES_PER_CARD`] module variables, set to 1 after a pointer is stored in one.
pub const CARDS: u32 = 0x1_0000;
pub const VARIABLES_PER_CARD: u32 = 64;
/// Module variables: a value each, `EMPTY` until initialised.
pub const VARIABLES: u32 = 0x2_0000;
pub const MAX_VARIABLES: u32 = (VARIABLES - CARDS) * VARIABLES_PER_CARD;
pub const CACHES: u32 = VARIABLES + MAX_VARIABLES * 8;
pub const MAX_CACHES: u32 = 1 << 23;
pub const SIZE: usize = CACHES as usize + MAX_CACHES as usize * size_of::<InlineCache>();

/// The number of slots in the shadow stack.
pub const STACK_SLOTS: usize = 1 << 18;
/// The most machine stack that compiled code uses for each slot of the shadow stack.
pub const NATIVE_BYTES_PER_SLOT: usize = 1024;

/// What one access site has seen. Generated code tests the two shapes inline, and calls the runtime on a miss, which
/// handles every other case (several shapes, raw slots, accessors, dictionaries) and refills the cache.
/// The runtime zeroes a shape as soon as what goes with it stops being true, and keeps `payload` current across
/// collections.
#[repr(C)]
#[derive(Default)]
pub struct InlineCache {
    /// A receiver with this shape has the property as a boxed value at `own_offset`. For a store, it is writable and
    /// its slot takes any value.
    ///
    /// For `instanceof`: if the class has `other_shape`, `own_offset` is non-zero if this shape is that of an instance.
    /// So is `overflow_offset`, for `overflow_shape`.
    pub own_shape: u32,
    pub own_offset: u32,
    /// For a load: a receiver with this shape inherits or lacks the property, and the answer is `payload`.
    ///
    /// For a store or definition: a receiver with this shape gains the property by having any value stored at
    /// `other_offset`, and the layout and shape of the header `payload`.
    pub other_shape: u32,
    pub other_offset: u32,
    /// The same as `own_shape`, for a property that is at `overflow_offset` in the receiver's extension.
    pub overflow_shape: u32,
    pub overflow_offset: u32,
    /// For a global: its value, or `EMPTY`.
    pub payload: u64,
    /// For a keyed access: the symbol that the rest is about. Otherwise it is the runtime's own.
    pub private: u64,
}

/// Each shape is read together with the offset after it.
impl InlineCache {
    pub const OWN_SHAPE: u32 = offset_of!(Self, own_shape) as u32;
    pub const OTHER_SHAPE: u32 = offset_of!(Self, other_shape) as u32;
    pub const OVERFLOW_SHAPE: u32 = offset_of!(Self, overflow_shape) as u32;
    pub const SYMBOL: u32 = offset_of!(Self, private) as u32;
    pub const PAYLOAD: u32 = offset_of!(Self, payload) as u32;
}
