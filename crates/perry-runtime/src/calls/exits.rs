//! Hands a specialised body's work to generic code when a guard fails; see [`perry_abi::exit`].

use crate::prelude::*;
use perry_abi::exit::{Resume, SOURCE_BITS, Source, Stored, reentry_count};
use perry_abi::value::{EMPTY, REENTER};
use std::mem::transmute;

/// Reads the parts of a descriptor in order.
#[derive(Clone, Copy)]
struct Descriptor(*const u8);

impl Descriptor {
    #[inline(always)]
    fn bytes<const N: usize>(&mut self) -> [u8; N] {
        // SAFETY: the compiler wrote the descriptor, and this file reads it by the same grammar.
        let bytes = unsafe { self.0.cast::<[u8; N]>().read() };
        self.0 = self.0.wrapping_add(N);
        bytes
    }

    fn word(&mut self) -> u64 {
        u64::from_le_bytes(self.bytes())
    }

    #[inline(always)]
    fn number(&mut self) -> u64 {
        let (mut number, mut shift) = (0, 0);
        loop {
            let [byte] = self.bytes();
            number |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return number;
            }
            shift += 7;
        }
    }

    fn count(&mut self) -> usize {
        self.number() as usize
    }

    fn source(&mut self) -> (Source, u64) {
        let number = self.number();
        // SAFETY: the low bits of a source are the discriminant of one.
        let source = unsafe { transmute::<u64, Source>(number % (1 << SOURCE_BITS)) };
        (source, if source == Source::Word { self.word() } else { number >> SOURCE_BITS })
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
            Source::Small | Source::Word => (payload, false),
            Source::Int32 => (Value::int(payload as i32).bits(), false),
            Source::Stored => (self.stored.get(payload as usize).bits(), true),
            Source::StoredAsDouble => (number().to_bits(), false),
            Source::StoredAsInteger => (number() as i64 as u64, false),
            Source::Object => (self.objects.get(payload as usize).bits(), true),
            Source::Builtin => (super::machine::load_builtin(&mut cx.nested(), payload as i64).bits(), true),
        }
    }
}

pub fn exit<'s>(cx: &mut Scope<'s>, descriptor: *mut u64) -> JsResult<Handle<'s>> {
    let (mut descriptor, top) = (Descriptor(descriptor.cast()), cx.top());
    let may_reenter = descriptor.number();
    let stored = box_stored(cx, &mut descriptor);
    let supply = build_objects(cx, &mut descriptor, stored);
    let status = cx.variable(Value::UNDEFINED);
    for remaining in (0..descriptor.count()).rev() {
        let cx = &mut *cx.nested();
        // SAFETY: a frame starts with the address of a resume body.
        let resume = unsafe { transmute::<usize, Resume>(descriptor.word() as usize) };
        let point = descriptor.number();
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
            *slot = match transmute::<u64, Stored>(descriptor.number()) {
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
        (0..words).for_each(|_| _ = ahead.source());
    }
    // SAFETY: each allocation took the next slot for its handle.
    let supply = Supply { stored, objects: unsafe { Args::from_slots(first, count) } };
    for object in supply.objects.iter() {
        descriptor.word();
        for word in 1..=descriptor.count() {
            let (bits, is_value) = supply.fetch(cx, descriptor.source());
            object.set_word(word, bits);
            object.note_stores(cx, word, usize::from(is_value));
        }
    }
    supply
}

fn fill_frame(cx: &mut Scope, descriptor: &mut Descriptor, supply: Supply, status: Variable) -> *mut u64 {
    let (slot_count, result_slot) = (descriptor.count(), descriptor.count().checked_sub(1));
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
        if let Some(slot) = result_slot {
            *frame.add(slot) = status.bits();
        }
    }
    frame
}
