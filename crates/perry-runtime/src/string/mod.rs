//! Strings: making, reading, flattening and slicing them. Their layout is in [`perry_abi::string`].
//!
//! A *thin* string is a slice that covers the whole of an atom. A string becomes one when it is first used as a key.

pub(crate) mod atoms;
mod builder;
mod concat;
mod number;
mod text;

pub use builder::StringBuilder;
pub use concat::{concat, concat_all};
pub(crate) use concat::{join_latin1, try_concat_pair, try_concat_short, try_rope};
pub use number::{NumberText, parse_binary_radix, parse_number, parse_short_decimal};
pub use text::{Text, is_white_space};

use crate::memory::value::set_layout_and_shape;
use crate::prelude::*;
use perry_abi::cell::{layout, shape};
use perry_abi::string::{self as abi, MAX_LENGTH, form};
use perry_regex::block;
use smallvec::SmallVec;
use std::ops::Range;

const DATA: usize = word_at(abi::DATA);
const BASE: usize = word_at(abi::SLICE_BASE);
const START: usize = word_at(abi::SLICE_START);
const LEFT: usize = BASE;
const RIGHT: usize = START;
/// A string this long or shorter is made flat, so it is never a rope, nor the base of anything but a thin string.
const MAX_SHORT: usize = 24;

/// A string that is known not to be a rope.
#[derive(Clone, Copy)]
pub struct Flat<'s>(Handle<'s>);

impl<'s> Flat<'s> {
    #[inline(always)]
    pub fn handle(self) -> Handle<'s> {
        self.0
    }

    #[inline(always)]
    pub fn text<'h>(self, cx: &'h Scope) -> Text<'h> {
        flat_text(self.0.get(cx))
    }
}

impl Peek for Flat<'_> {
    #[inline(always)]
    fn bits(self) -> u64 {
        self.0.bits()
    }
}

/// In code units.
#[inline(always)]
pub fn length(string: impl Peek) -> usize {
    string.word(1) as u32 as usize
}

#[inline(always)]
fn has_form(string: impl Peek, flags: u16) -> bool {
    string.header().layout & flags != 0
}

#[inline(always)]
pub fn is_wide(string: impl Peek) -> bool {
    has_form(string, form::WIDE)
}

/// The text of a string that is not a rope.
#[inline(always)]
pub(crate) fn flat_text(string: Value<'_>) -> Text<'_> {
    let (flat, start) =
        if has_form(string, form::SLICE) { (string.at(BASE), string.word(START) as u32 as usize) } else { (string, 0) };
    let data = flat.word_address(DATA);
    // SAFETY: a slice lies within its flat base, of the same width, whose units stay put while the value is borrowed.
    unsafe {
        if is_wide(string) {
            Text::Utf16(std::slice::from_raw_parts(data.cast::<u16>().add(start), length(string)))
        } else {
            Text::Latin1(std::slice::from_raw_parts(data.cast::<u8>().add(start), length(string)))
        }
    }
}

/// The text of a string, unless it is a rope.
#[inline(always)]
pub fn try_text(string: Value<'_>) -> Option<Text<'_>> {
    (!has_form(string, form::ROPE)).then(|| flat_text(string))
}

/// The text of any string, piece by piece.
pub fn pieces(string: Value<'_>) -> impl Iterator<Item = Text<'_>> {
    let mut pending = SmallVec::<[Value; 16]>::from_slice(&[string]);
    std::iter::from_fn(move || {
        let mut piece = pending.pop()?;
        while has_form(piece, form::ROPE) {
            pending.push(piece.at(RIGHT));
            piece = piece.at(LEFT);
        }
        Some(flat_text(piece))
    })
}

/// Any string as UTF-8, with U+FFFD for each lone surrogate.
pub fn to_rust(string: impl Peek, cx: &Scope) -> String {
    let mut builder = StringBuilder::default();
    builder.push_string(string.get(cx));
    builder.text().to_string()
}

#[inline(always)]
pub fn flatten<'a>(cx: &mut Scope, string: Handle<'a>) -> Flat<'a> {
    if has_form(string, form::ROPE) {
        flatten_rope(&mut cx.nested(), string);
    }
    Flat(string)
}

#[inline(never)]
fn flatten_rope(cx: &mut Scope, rope: Handle) {
    let flat = allocate(cx, length(rope), is_wide(rope));
    let mut end = length(rope);
    let mut pending = SmallVec::<[Value; 16]>::new();
    let mut node = rope.get(cx);
    // From right to left, so that the usual rope, which leans left, needs no stack.
    loop {
        while has_form(node, form::ROPE) {
            let (left, right) = (node.at(LEFT), node.at(RIGHT));
            if let Some(text) = try_text(right) {
                end -= text.len();
                write_text(flat.get(cx), end, text);
                node = left;
            } else {
                pending.push(left);
                node = right;
            }
        }
        end -= length(node);
        write_text(flat.get(cx), end, flat_text(node));
        let Some(next) = pending.pop() else { break };
        node = next;
    }
    become_slice(cx, rope.get(cx), flat.get(cx));
}

/// Makes `string` a slice of the whole of `base`.
fn become_slice(cx: &Scope, string: Value, base: Value) {
    set_layout_and_shape(string, layout::FIRST_STRING | form::SLICE | base.header().layout & form::WIDE, shape::STRING);
    string.set_word(START, 0);
    string.set_field(cx, BASE, base);
}

#[inline(always)]
const fn flat_words(length: usize, wide: bool) -> usize {
    perry_gc::flat_string_bytes(length << wide as usize) / 8
}

/// A flat string whose units are yet to be written. Its length must have been checked.
#[inline(always)]
fn allocate<'s>(cx: &mut Scope<'s>, length: usize, wide: bool) -> Handle<'s> {
    // SAFETY: the length is stored at once, and the collector does not read the units.
    let string = unsafe { cx.allocate_unfilled(abi::header(wide as u16 * form::WIDE), flat_words(length, wide)) };
    string.set_word(1, length as u64);
    string
}

/// Short texts are copied by overlapping moves, which beat a call.
///
/// # Safety
/// `to` must have room for the bytes, and not overlap them.
#[inline(always)]
pub(crate) unsafe fn copy_bytes(from: &[u8], to: *mut u8) {
    let count = from.len();
    // SAFETY: each range below lies within `count` bytes.
    let copy =
        |start: usize, size: usize| unsafe { to.add(start).copy_from_nonoverlapping(from.as_ptr().add(start), size) };
    let ends = |size: usize| {
        copy(0, size);
        copy(count - size, size);
    };
    if count >= 8 {
        if count <= 16 {
            ends(8);
        } else if count <= 32 {
            ends(16);
        } else {
            copy(0, count);
        }
    } else if count >= 4 {
        ends(4);
    } else if count != 0 {
        ends(1);
        copy(count / 2, 1);
    }
}

/// How many bytes [`copy_roughly`] may write past the end.
pub(crate) const SLACK: usize = 2 * block::SIZE;

/// As [`copy_bytes`], with no branch on the length of a short text.
///
/// # Safety
/// `to` must have room for the bytes, or for [`SLACK`] if that is more.
#[inline(always)]
pub(crate) unsafe fn copy_roughly(from: &[u8], to: *mut u8) {
    // SAFETY: the caller's promise.
    unsafe {
        if from.len() <= SLACK {
            to.cast::<[block::Block; 2]>().write(block::read(from));
        } else {
            to.copy_from_nonoverlapping(from.as_ptr(), from.len());
        }
    }
}

/// A flat Latin-1 string of at most `most` bytes, if that takes no collection. `write` gives its length.
///
/// # Safety
/// `write` must fill in that many bytes, and write no more than `most`.
#[inline(always)]
unsafe fn try_write<'h>(cx: &'h Scope, most: usize, write: impl FnOnce(*mut u8) -> Option<usize>) -> Option<Value<'h>> {
    let words = flat_words(most, false);
    // SAFETY: the length is stored below, or else all the room is given back.
    let flat = unsafe { cx.try_allocate_unfilled(abi::header(0), words) }?;
    let data = flat.word_address(DATA).cast();
    let length = write(data);
    if let Some(length @ 2..) = length {
        flat.set_word(1, length as u64);
        cx.isolate().unbump((words - flat_words(length, false)) * 8);
        return Some(flat);
    }
    cx.isolate().unbump(words * 8);
    // SAFETY: the byte was written. The program has its own strings for the shortest texts.
    Some(if length? == 0 { empty(cx) } else { character(cx, unsafe { *data }) })
}

/// A copy of a short text, if that takes no collection.
#[inline(always)]
pub(crate) fn try_from_short<'h>(cx: &'h Scope, bytes: &[u8]) -> Option<Value<'h>> {
    match *bytes {
        [] => Some(empty(cx)),
        [only] => Some(character(cx, only)),
        _ if bytes.len() > SLACK => None,
        // SAFETY: the bytes are no more than the slack.
        _ => unsafe {
            try_write(
                cx,
                SLACK,
                #[inline(always)]
                |data| {
                    copy_roughly(bytes, data);
                    Some(bytes.len())
                },
            )
        },
    }
}

/// Some code units of a Latin-1 string that is not a rope, if that takes no collection.
#[inline(always)]
pub(crate) fn try_substring<'h>(cx: &'h Scope, string: Value<'h>, range: Range<usize>) -> Option<Value<'h>> {
    if has_form(string, form::ROPE | form::WIDE) {
        return None;
    } else if range.len() == length(string) {
        return Some(string);
    } else if range.len() <= MAX_SHORT {
        let Text::Latin1(bytes) = flat_text(string) else { return None };
        return try_from_short(cx, bytes.get(range)?);
    }
    // SAFETY: all three words are written at once.
    let slice = unsafe { cx.try_allocate_unfilled(abi::header(form::SLICE), 4) }?;
    fill_slice(slice, string, range);
    Some(slice)
}

#[inline(always)]
fn fill_slice(slice: Value, string: Value, range: Range<usize>) {
    let (base, start) = if has_form(string, form::SLICE) { (string.at(BASE), string.word(START)) } else { (string, 0) };
    slice.set_word(1, range.len() as u64);
    slice.set_word(BASE, base.bits());
    slice.set_word(START, start + range.start as u64);
}

/// Writes units of a new flat string, from `start` on.
#[inline(always)]
fn write_text(flat: Value, start: usize, text: Text) {
    debug_assert!(start + text.len() <= length(flat));
    let data = flat.word_address(DATA);
    // SAFETY: the units are within the new string, which nothing else refers to yet.
    unsafe {
        match text {
            Text::Latin1(units) if !is_wide(flat) => copy_bytes(units, data.cast::<u8>().add(start)),
            _ => write_mixed(data, is_wide(flat), start, text),
        }
    }
}

/// # Safety
/// `data` must have room for the text from unit `start` on.
unsafe fn write_mixed(data: *mut u64, wide: bool, start: usize, text: Text) {
    // SAFETY: the caller's promise.
    unsafe {
        let wide_units = || std::slice::from_raw_parts_mut(data.cast::<u16>().add(start), text.len());
        match text {
            Text::Utf16(units) if wide => wide_units().copy_from_slice(units),
            Text::Latin1(units) => wide_units().iter_mut().zip(units).for_each(|(to, &from)| *to = from as u16),
            Text::Utf16(units) => {
                let narrow = std::slice::from_raw_parts_mut(data.cast::<u8>().add(start), text.len());
                narrow.iter_mut().zip(units).for_each(|(to, &from)| *to = from as u8);
            }
        }
    }
}

#[inline]
pub fn check_length(cx: &mut Scope, length: usize) -> JsResult<()> {
    if length > MAX_LENGTH as usize { Err(range_error!(cx, "Invalid string length")) } else { Ok(()) }
}

/// A flat Latin-1 string that `fill` writes, given the scope to read other strings with.
#[inline]
pub fn new_latin1<'s>(cx: &mut Scope<'s>, length: usize, fill: impl FnOnce(&Scope, &mut [u8])) -> JsResult<Handle<'s>> {
    check_length(cx, length)?;
    let string = allocate(cx, length, false);
    // SAFETY: the units are the new string's own, and `fill` cannot collect.
    fill(cx, unsafe { std::slice::from_raw_parts_mut(string.word_address(DATA).cast(), length) });
    Ok(string)
}

/// A flat UTF-16 string that `fill` writes.
#[inline]
pub fn new_utf16<'s>(cx: &mut Scope<'s>, length: usize, fill: impl FnOnce(&Scope, &mut [u16])) -> JsResult<Handle<'s>> {
    check_length(cx, length)?;
    let string = allocate(cx, length, true);
    // SAFETY: the units are the new string's own, and `fill` cannot collect.
    fill(cx, unsafe { std::slice::from_raw_parts_mut(string.word_address(DATA).cast(), length) });
    Ok(string)
}

/// The static atom at an offset into the program's strings.
#[inline(always)]
pub fn static_atom(cx: &Scope, offset: u32) -> Value<'static> {
    // SAFETY: callers pass the offset of a static string, which never moves.
    unsafe { Value::from_bits(cx.isolate().program.strings as u64 + offset as u64) }
}

#[inline(always)]
pub fn empty(cx: &Scope) -> Value<'static> {
    static_atom(cx, abi::EMPTY_STRING_OFFSET)
}

#[inline(always)]
pub fn character(cx: &Scope, unit: u8) -> Value<'static> {
    static_atom(cx, unit as u32 * abi::CHARACTER_STRIDE)
}

/// The program's own string for the empty text, or for one Latin-1 character.
#[inline(always)]
fn shortest(cx: &Scope, text: Text) -> Option<Value<'static>> {
    match text.len() {
        0 => Some(empty(cx)),
        1 => u8::try_from(text.unit(0)).ok().map(|unit| character(cx, unit)),
        _ => None,
    }
}

/// A copy of text from outside the heap, which must not be longer than a string can be.
#[inline]
pub fn from_text<'s>(cx: &mut Scope<'s>, text: Text) -> Handle<'s> {
    if let Text::Latin1(bytes) = text
        && let Some(string) = try_from_short(cx, bytes)
    {
        return cx.root(string);
    }
    copy_text(cx, text)
}

fn copy_text<'s>(cx: &mut Scope<'s>, text: Text) -> Handle<'s> {
    assert!(text.len() <= MAX_LENGTH as usize, "the text is too long for a string");
    if let Some(string) = shortest(cx, text) {
        return cx.root(string);
    }
    let string = allocate(cx, text.len(), !text.fits_latin1());
    write_text(string.get(cx), 0, text);
    string
}

pub fn from_str<'s>(cx: &mut Scope<'s>, text: &str) -> Handle<'s> {
    from_wtf8(cx, text.as_bytes())
}

/// The bytes must be UTF-8, but that they may encode lone surrogates.
pub fn from_wtf8<'s>(cx: &mut Scope<'s>, bytes: &[u8]) -> Handle<'s> {
    if bytes.is_ascii() {
        return from_text(cx, Text::Latin1(bytes));
    }
    let (mut builder, mut rest) = (StringBuilder::with_capacity(bytes.len() + SLACK), bytes);
    while let Some(lead) = rest.first() {
        let taken;
        (taken, rest) = rest.split_at(match lead.leading_ones() {
            0 => Text::Latin1(rest).ascii_length(),
            count => rest.len().min(count as usize),
        });
        match lead.is_ascii() {
            true => builder.push_text(Text::Latin1(taken)),
            false => {
                let high = u32::from(*lead) & 0x7F >> taken.len();
                builder.push_code_point(taken[1..].iter().fold(high, |code, &byte| code << 6 | u32::from(byte) & 0x3F));
            }
        }
    }
    from_text(cx, builder.text())
}

#[inline]
pub fn from_code_unit<'s>(cx: &mut Scope<'s>, unit: u16) -> Handle<'s> {
    from_text(cx, Text::Utf16(&[unit]))
}

/// <https://tc39.es/ecma262/#sec-numeric-types-number-tostring>, in base ten.
pub fn from_number<'s>(cx: &mut Scope<'s>, number: f64) -> Handle<'s> {
    match try_concat_short(cx, &[Value::number(number)]) {
        Some(text) => cx.root(text),
        None => from_text(cx, Text::Latin1(NumberText::new(number).as_bytes())),
    }
}

/// Some code units of a string, which must have them.
#[inline]
pub fn substring<'s>(cx: &mut Scope<'s>, string: Handle, range: Range<usize>) -> Handle<'s> {
    match try_substring(cx, string.get(cx), range.clone()) {
        Some(part) => cx.root(part),
        None => any_substring(cx, string, range),
    }
}

#[inline(never)]
fn any_substring<'s>(cx: &mut Scope<'s>, string: Handle, range: Range<usize>) -> Handle<'s> {
    if range.len() == length(string) {
        return cx.root(string);
    }
    let source = flatten(cx, string);
    let text = source.text(cx).slice(range.clone());
    if let Some(string) = shortest(cx, text) {
        return cx.root(string);
    }
    if range.len() <= MAX_SHORT {
        let wide = !text.fits_latin1();
        let copy = allocate(cx, range.len(), wide);
        write_text(copy.get(cx), 0, source.text(cx).slice(range));
        return copy;
    }
    let slice = cx.allocate(abi::header(form::SLICE | string.header().layout & form::WIDE), 4);
    fill_slice(slice.get(cx), string.get(cx), range);
    slice
}

/// The hash of a string that is not a rope, which it then remembers.
#[inline(always)]
pub(crate) fn hash(string: Value) -> u32 {
    let known = (string.word(1) >> 32) as u32;
    if known != 0 { known } else { compute_hash(string) }
}

/// The hash of a string, unless it is a rope.
#[inline(always)]
pub(crate) fn try_hash(string: Value) -> Option<u32> {
    let known = (string.word(1) >> 32) as u32;
    if known != 0 { Some(known) } else { (!has_form(string, form::ROPE)).then(|| compute_hash(string)) }
}

#[inline(never)]
fn compute_hash(string: Value) -> u32 {
    let hash = flat_text(string).hash();
    string.set_word(1, string.word(1) | (hash as u64) << 32);
    hash
}

/// Whether two strings have the same text. Ropes are compared in place.
#[inline]
pub fn equal(left: Value, right: Value) -> bool {
    if left == right {
        return true;
    }
    let (left_form, right_form) = (left.header().layout, right.header().layout);
    if length(left) != length(right) || left_form & right_form & form::ATOM != 0 {
        return false;
    }
    if (left_form | right_form) & form::ROPE != 0 {
        ropes_equal(left, right)
    } else {
        flat_text(left) == flat_text(right)
    }
}

#[cold]
fn ropes_equal(left: Value, right: Value) -> bool {
    let mut others = pieces(right);
    let mut other = Text::Latin1(&[]);
    pieces(left).all(|mut text| {
        while !text.is_empty() {
            if other.is_empty() {
                other = others.next().expect("the strings are equally long");
            }
            let common = text.len().min(other.len());
            if text.slice(0..common) != other.slice(0..common) {
                return false;
            }
            (text, other) = (text.slice(common..text.len()), other.slice(common..other.len()));
        }
        true
    })
}

/// Orders two strings by their code units.
pub fn compare(cx: &mut Scope, left: Handle, right: Handle) -> std::cmp::Ordering {
    let (left, right) = (flatten(cx, left), flatten(cx, right));
    left.text(cx).cmp(&right.text(cx))
}
