//! Hands a specialised body's work to generic code when a guard fails; see [`perry_abi::exit`].

use crate::prelude::*;
use perry_abi::exit::{NO_SLOT, Resume, Source, Stored, reentry_count};
use perry_abi::value::{EMPTY, REENTER};
use std::mem::transmute;

/// Reads the words of a descriptor in order.
#[derive(Clone, Copy)]
struct Descriptor(*const u64);

impl Descriptor {
    fn word(&mut self) -> u64 {
        // SAFETY: the compiler wrote the descriptor, and this file reads it by the same grammar.
        let word = unsafe { *self.0 };
        self.skip(1);
        word
    }

    fn count(&mut self) -> usize {
        self.word() as usize
    }

    fn skip(&mut self, words: usize) {
        self.0 = self.0.wrapping_add(words);
    }

    fn source(&mut self) -> (Source, u64) {
        // SAFETY: a source starts with the discriminant of one.
        (unsafe { transmute::<u64, Source>(self.word()) }, self.word())
    }
}

/// What the words of objects and frames are taken from.
#[derive(Clone, Copy)]
struct Supply<'s> {
    stored: Args<'s>,
    objects: Args<'s>,
}

impl Supply<'_> {
    /// The word, and whether it is a value that the collector has to hear of.
    fn fetch(self, cx: &mut Scope, (source, payload): (Source, u64)) -> (u64, bool) {
        let number = || self.stored.get(payload as usize).number_value().expect("a raw word comes from a number");
        match source {
            Source::Constant => (payload, false),
            Source::Stored => (self.stored.get(payload as usize).bits(), true),
            Source::StoredAsDouble => (number().to_bits(), false),
            Source::StoredAsInteger => (number() as i64 as u64, false),
            Source::Object => (self.objects.get(payload as usize).bits(), true),
            Source::Builtin => (super::machine::load_builtin(&mut cx.nested(), payload as i64).bits(), true),
        }
    }
}

pub fn exit<'s>(cx: &mut Scope<'s>, descriptor: *mut u64) -> JsResult<Handle<'s>> {
    let (mut descriptor, top) = (Descriptor(descriptor), cx.top());
    let may_reenter = descriptor.word();
    let stored = box_stored(cx, &mut descriptor);
    let supply = build_objects(cx, &mut descriptor, stored);
    let status = cx.variable(Value::UNDEFINED);
    for remaining in (0..descriptor.count()).rev() {
        let cx = &mut *cx.nested();
        // SAFETY: a frame starts with the address of a resume body.
        let resume = unsafe { transmute::<usize, Resume>(descriptor.count()) };
        let point = descriptor.word();
        let frame = fill_frame(cx, &mut descriptor, supply, status);
        let is_outermost = remaining == 0;
        // SAFETY: the slots from `top` to `frame` are this call's own, and `frame` holds what the resume body expects.
        // What it returns is rooted at once; a status is no pointer, and can wait in a slot too.
        unsafe {
            if is_outermost {
                // The body may run for long, and these would keep garbage alive.
                top.write_bytes(EMPTY as u8, frame.offset_from_unsigned(top));
            }
            let isolate = std::ptr::from_ref(cx.isolate()).cast_mut().cast();
            let result = resume(isolate, frame, point, if is_outermost { may_reenter } else { 0 });
            if result == REENTER {
                top.copy_from(frame, reentry_count(cx.isolate().reentry()));
                return Ok(Handle::REENTER);
            }
            status.set(Value::from_bits(result));
        }
    }
    // SAFETY: the status is what a body returned, and it has been rooted since.
    unsafe { cx.accept(status.bits()) }
}

/// Turns what the specialised body stored into roots.
fn box_stored<'s>(cx: &Scope<'s>, descriptor: &mut Descriptor) -> Args<'s> {
    let count = descriptor.count();
    let slots = cx.reserve(count);
    // SAFETY: the body stored `count` words from the top on, each as its `Stored` says, and they are values afterwards.
    unsafe {
        for slot in std::slice::from_raw_parts_mut(slots, count) {
            *slot = match transmute::<u64, Stored>(descriptor.word()) {
                Stored::Boxed => *slot,
                Stored::Integer => Value::number(*slot as i64 as f64).bits(),
                Stored::Double => Value::number(f64::from_bits(*slot)).bits(),
            };
        }
        cx.adopt(count)
    }
}

/// Objects may refer to each other, so all are allocated before any is filled in.
fn build_objects<'s>(cx: &mut Scope<'s>, descriptor: &mut Descriptor, stored: Args<'s>) -> Supply<'s> {
    let (count, first) = (descriptor.count(), cx.top());
    let mut ahead = *descriptor;
    for _ in 0..count {
        // SAFETY: an object starts with the bits of a header.
        let (header, words) = (unsafe { transmute::<u64, perry_abi::cell::Header>(ahead.word()) }, ahead.count());
        cx.allocate(header, 1 + words);
        ahead.skip(2 * words);
    }
    // SAFETY: each allocation took the next slot for its handle.
    let supply = Supply { stored, objects: unsafe { Args::from_slots(first, count) } };
    for object in supply.objects.iter() {
        descriptor.skip(1);
        for word in 1..=descriptor.count() {
            let (bits, is_value) = supply.fetch(cx, descriptor.source());
            object.set_word(word, bits);
            object.note_stores(cx, word, usize::from(is_value));
        }
    }
    supply
}

fn fill_frame(cx: &mut Scope, descriptor: &mut Descriptor, supply: Supply, status: Variable) -> *mut u64 {
    let (slot_count, result_slot) = (descriptor.count(), descriptor.word());
    let frame = cx.reserve(slot_count);
    // SAFETY: the frame is reserved, and cleared before it becomes roots; the descriptor's slots are all within it.
    unsafe {
        frame.write_bytes(EMPTY as u8, slot_count);
        cx.adopt(slot_count);
        for _ in 0..descriptor.count() {
            let slot = descriptor.count();
            let (bits, _) = supply.fetch(cx, descriptor.source());
            *frame.add(slot) = bits;
        }
        if result_slot != NO_SLOT {
            *frame.add(result_slot as usize) = status.bits();
        }
    }
    frame
}
