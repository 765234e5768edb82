//! Interning. An atom is found in the program's static table, or else in the isolate's weak one.
//!
//! Atoms never move: those that are not static are pinned.

use super::*;
use crate::key::StaticAtom;
use crate::memory::value::cell_ref;
use perry_abi::cell::gc_bits;
use perry_gc::{Survivors, Visit};
use std::cell::{Cell, RefCell};

const NAME_CACHE: usize = 1024;
const MIN_TABLE: usize = 256;

pub(crate) struct Atoms {
    /// Open-addressed by hash, and at most half full.
    table: RefCell<Vec<u64>>,
    count: Cell<usize>,
    /// Heap atoms that a name in the runtime's source stands for.
    immortal: RefCell<Vec<u64>>,
    /// The atom for each recently used name, by the name's hash.
    names: [Cell<u64>; NAME_CACHE],
}

fn as_atom(bits: u64) -> Value<'static> {
    // SAFETY: the tables hold only live atoms, which do not move; whoever keeps one across a collection roots it.
    unsafe { Value::from_bits(bits) }
}

impl Atoms {
    pub fn new() -> Self {
        Self {
            table: RefCell::new(vec![0; MIN_TABLE]),
            count: Cell::new(0),
            immortal: RefCell::default(),
            names: [const { Cell::new(0) }; NAME_CACHE],
        }
    }

    fn insert(&self, atom: Value) {
        let mut table = self.table.borrow_mut();
        self.count.update(|count| count + 1);
        if self.count.get() * 2 > table.len() {
            *table = rehash(&table, table.len() * 2);
        }
        place(&mut table, atom.bits());
    }

    pub fn trace(&self, visit: Visit) {
        visit(&mut self.immortal.borrow_mut());
    }

    pub fn sweep(&self, survivors: &Survivors) {
        let mut table = self.table.borrow_mut();
        // SAFETY: every entry was a live atom when the collection began.
        table.retain(|&atom| atom != 0 && unsafe { survivors.fate(atom) }.is_some());
        self.count.set(table.len());
        *table = rehash(&table, (table.len() * 3).next_power_of_two().max(MIN_TABLE));
    }
}

fn rehash(atoms: &[u64], size: usize) -> Vec<u64> {
    let mut table = vec![0; size];
    atoms.iter().filter(|&&atom| atom != 0).for_each(|&atom| place(&mut table, atom));
    table
}

fn place(table: &mut [u64], atom: u64) {
    let mask = table.len() - 1;
    let mut position = hash(as_atom(atom)) as usize & mask;
    while table[position] != 0 {
        position = (position + 1) & mask;
    }
    table[position] = atom;
}

/// The atom with this text, if there is one.
#[inline]
pub(crate) fn find<'h>(cx: &'h Scope, text: Text, hash: u32) -> Option<Value<'h>> {
    let length_and_hash = text.len() as u64 | (hash as u64) << 32;
    // SAFETY: the program's tables are static.
    let offsets = unsafe { cx.isolate().program.atoms.as_slice() };
    let mut position = hash as usize;
    while let Some(offset) = offsets[position & (offsets.len() - 1)].checked_sub(1) {
        let atom = static_atom(cx, offset);
        if atom.word(1) == length_and_hash && flat_text(atom) == text {
            return Some(atom);
        }
        position += 1;
    }
    let table = cx.isolate().atoms.table.borrow();
    position = hash as usize;
    loop {
        let atom = as_atom(table[position & (table.len() - 1)]);
        if atom.is_empty() || atom.word(1) == length_and_hash && flat_text(atom) == text {
            return (!atom.is_empty()).then_some(atom);
        }
        position += 1;
    }
}

/// The atom that a name in the runtime's source stands for: the name's own static cell, unless there was one already.
#[inline(always)]
pub(crate) fn resolve(cx: &Scope, name: &'static StaticAtom<[u8]>) -> Value<'static> {
    let entry = &cx.isolate().atoms.names[name.hash as usize % NAME_CACHE];
    let (cached, text) = (as_atom(entry.get()), &name.bytes);
    // The name is a constant, so this is a comparison or two. Only Latin-1 atoms are cached.
    // SAFETY: an atom of that length has that many bytes.
    let bytes = || unsafe { std::slice::from_raw_parts(cached.word_address(DATA).cast::<u8>(), text.len()) };
    if !cached.is_empty() && cached.word(1) == text.len() as u64 | u64::from(name.hash) << 32 && bytes() == text {
        cached
    } else {
        resolve_slowly(cx, as_atom(std::ptr::from_ref(name).cast::<u8>() as u64), entry)
    }
}

#[cold]
#[inline(never)]
fn resolve_slowly(cx: &Scope, name: Value, entry: &Cell<u64>) -> Value<'static> {
    let atoms = &cx.isolate().atoms;
    let atom = find(cx, flat_text(name), hash(name)).unwrap_or_else(|| {
        atoms.insert(name);
        name
    });
    let mut immortal = atoms.immortal.borrow_mut();
    if atom.header().gc & gc_bits::STATIC == 0 && !immortal.contains(&atom.bits()) {
        immortal.push(atom.bits());
    }
    entry.set(atom.bits());
    as_atom(atom.bits())
}

/// The atom that a string is, or is thin for.
#[inline(always)]
pub(crate) fn known(string: Value<'_>) -> Option<Value<'_>> {
    if has_form(string, form::ATOM) {
        return Some(string);
    }
    has_form(string, form::SLICE)
        .then(|| string.at(BASE))
        .filter(|&base| has_form(base, form::ATOM) && length(base) == length(string))
}

fn allocate_atom<'s>(cx: &mut Scope<'s>, length: usize, wide: bool, hash: u32) -> Handle<'s> {
    let atom = cx.allocate_pinned(abi::header(form::ATOM | (wide as u16 * form::WIDE)), flat_words(length, wide));
    atom.set_word(1, length as u64 | (hash as u64) << 32);
    cx.isolate().atoms.insert(atom.get(cx));
    atom
}

/// The atom for text from outside the heap.
pub(crate) fn intern_text<'s>(cx: &mut Scope<'s>, text: Text) -> Handle<'s> {
    let hash = text.hash();
    if let Some(atom) = find(cx, text, hash) {
        return cx.root(atom);
    }
    let atom = allocate_atom(cx, text.len(), !text.fits_latin1(), hash);
    write_text(atom.get(cx), 0, text);
    atom
}

/// The atom for a string, which becomes thin if it can.
pub(crate) fn intern<'s>(cx: &mut Scope<'s>, string: Handle) -> Handle<'s> {
    if let Some(atom) = known(string.get(cx)) {
        return cx.root(atom);
    }
    let flat = flatten(cx, string);
    let hash = hash(flat.get(cx));
    let atom = find(cx, flat.text(cx), hash).map(|atom| cx.root(atom)).unwrap_or_else(|| {
        let wide = !flat.text(cx).fits_latin1();
        let atom = allocate_atom(cx, length(string), wide, hash);
        write_text(atom.get(cx), 0, flat.text(cx));
        atom
    });
    make_thin(cx, string.get(cx), atom.get(cx));
    atom
}

/// The atom for a string that is not a rope, if there is one. The string may become thin, so nothing may be borrowing
/// its text.
#[inline(never)]
pub(crate) fn find_and_thin<'h>(cx: &'h Scope, string: Value) -> Option<Value<'h>> {
    find(cx, try_text(string)?, hash(string)).inspect(|&atom| make_thin(cx, string, atom))
}

#[inline]
fn make_thin(cx: &Scope, string: Value, atom: Value) {
    // A longer flat string may be the base of slices.
    if string.header().gc & gc_bits::STATIC == 0 && (length(string) <= MAX_SHORT || has_form(string, form::SLICE)) {
        let bytes = cell_ref(string).bytes();
        become_slice(cx, string, atom);
        if bytes > perry_gc::MIN_STRING_BYTES {
            cx.isolate().with_heap(|heap| heap.shrink(cell_ref(string), bytes));
        }
    }
}
