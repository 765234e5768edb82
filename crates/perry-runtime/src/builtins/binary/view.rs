//! What typed arrays and `DataView`s share.

use super::buffer;
use crate::prelude::*;
use perry_abi::cell::{ElementType, layout, typed_array as abi};

/// Raw: the address and the number of elements, which is zero while the view is out of bounds.
const DATA: usize = word_at(abi::DATA);
const LENGTH: usize = word_at(abi::LENGTH);
pub const BUFFER: usize = LENGTH + 1;
/// Raw: the offset in bytes, and the number of elements or `TRACKING`, that the view was made with.
const OFFSET: usize = LENGTH + 2;
const WANTED_LENGTH: usize = LENGTH + 3;
pub(super) const FIELDS: u8 = abi::WORDS as u8 - FIRST_FIELD as u8;

/// The view reaches to the end of its buffer, however long that is.
const TRACKING: u64 = buffer::MAX_BYTES + 1;

/// A `DataView` counts in bytes.
#[inline(always)]
pub fn element_type(view: impl Peek) -> ElementType {
    let index = view.header().layout.wrapping_sub(layout::FIRST_TYPED_ARRAY);
    super::element::ALL.get(usize::from(index)).copied().unwrap_or(ElementType::Uint8)
}

#[inline(always)]
pub(super) fn element_size(view: impl Peek) -> usize {
    element_type(view).bytes() as usize
}

pub fn is_view(value: impl Peek) -> bool {
    matches!(value.tag(), Some(Tag::TypedArray | Tag::DataView))
}

#[inline(always)]
pub fn length(view: impl Peek) -> usize {
    view.word(LENGTH) as usize
}

/// The offset that the view was made with, even if it is now out of bounds.
pub fn byte_offset(view: impl Peek) -> usize {
    view.word(OFFSET) as usize
}

pub fn is_tracking(view: impl Peek) -> bool {
    view.word(WANTED_LENGTH) == TRACKING
}

/// The number of elements, if they are all within the buffer.
fn fitted_length(view: Value) -> Option<usize> {
    let buffer = Some(view.at(BUFFER)).filter(|&buffer| !buffer::is_detached(buffer))?;
    let room = buffer::length(buffer).checked_sub(byte_offset(view))? >> element_size(view).trailing_zeros();
    if is_tracking(view) {
        Some(room)
    } else {
        Some(view.word(WANTED_LENGTH) as usize).filter(|&wanted| wanted <= room)
    }
}

#[inline]
pub fn is_out_of_bounds(view: Value) -> bool {
    length(view) == 0 && fitted_length(view).is_none()
}

pub(super) fn refresh(view: Value) {
    let length = fitted_length(view);
    view.set_word(DATA, (buffer::address(view.at(BUFFER)) + length.map_or(0, |_| byte_offset(view))) as u64);
    view.set_word(LENGTH, length.unwrap_or(0) as u64);
}

/// Completes a new view. Without a length, it tracks its buffer's.
pub fn attach(cx: &mut Scope, view: Handle, buffer: Handle, offset: usize, length: Option<usize>) {
    view.set_field(cx, BUFFER, buffer);
    view.set_word(OFFSET, offset as u64);
    view.set_word(WANTED_LENGTH, length.map_or(TRACKING, |length| length as u64));
    refresh(view.get(cx));
    buffer::note_view(cx, buffer, view);
}

#[inline(always)]
fn extent(view: impl Peek) -> *mut [u8] {
    std::ptr::slice_from_raw_parts_mut(view.word(DATA) as *mut u8, length(view) * element_size(view))
}

#[inline(always)]
pub fn bytes(view: Value<'_>) -> &[u8] {
    // SAFETY: the address and length are current, and nothing frees, resizes or writes a buffer while the scope is
    // borrowed, since that takes `&mut Scope`.
    unsafe { &*extent(view) }
}

#[inline(always)]
pub fn bytes_mut<'h>(_: &'h mut Scope, view: Handle<'h>) -> &'h mut [u8] {
    // SAFETY: the address and length are current, and while the scope is borrowed no other bytes can be.
    unsafe { &mut *extent(view) }
}

/// Writes one element for a cached store, which has only a shared scope. Says whether the index was in range.
///
/// # Safety
/// No slice of a buffer's bytes may be in use.
#[inline(always)]
pub(super) unsafe fn store_element(view: Value, index: usize, bits: u64) -> bool {
    let size = element_size(view);
    // SAFETY: the address and length are current, and the caller promises the rest.
    (index < length(view))
        .then(|| super::element::store(&mut unsafe { &mut *extent(view) }[index * size..][..size], bits))
        .is_some()
}

/// Copies between two views, which may overlap, as many of `count` bytes as both have.
pub fn copy_bytes(_: &mut Scope, to: Handle, to_start: usize, from: Handle, from_start: usize, count: usize) {
    let (to, from) = (extent(to), extent(from));
    let count = count.min(to.len().saturating_sub(to_start)).min(from.len().saturating_sub(from_start));
    if count > 0 {
        // SAFETY: both ranges are within their views, and while the scope is borrowed no slice of either is in use.
        unsafe { to.cast::<u8>().add(to_start).copy_from(from.cast::<u8>().add(from_start), count) };
    }
}

/// Throws unless the view is within its buffer. `method` is its full name.
#[inline]
pub(crate) fn require_in_bounds(cx: &mut Scope, view: Handle, method: impl std::fmt::Display) -> JsResult<usize> {
    if is_out_of_bounds(view.get(cx)) { Err(buffer::detached(cx, &method)) } else { Ok(length(view)) }
}
