//! What the write barrier records: the old cells, cards and outside slots that may point at young cells.

use crate::cell::{Ref, bits};
use crate::memory::{Mapping, Slot, Span};

const CARD: usize = 512;
/// The flags of a card. The second says what kind of cell it was last dirtied in.
const DIRTY: u8 = 1;
const WEAK: u8 = 2;

pub(crate) struct Remembered {
    /// Cells that have lost `NEEDS_BARRIER`.
    pub cells: Vec<Ref>,
    /// The traced part of each dirty card.
    pub cards: Vec<Span>,
    /// Slots of the runtime's own tables.
    pub outside: Vec<Slot>,
    large_start: usize,
    dirty: Mapping,
}

impl Remembered {
    pub fn new(large: Span) -> Self {
        let dirty = Mapping::new(large.size / CARD);
        Self { cells: Vec::new(), cards: Vec::new(), outside: Vec::new(), large_start: large.start, dirty }
    }

    /// How many cells and cards there are.
    pub fn count(&self) -> usize {
        self.cells.len() + self.cards.len()
    }

    #[inline]
    pub fn log(&mut self, cell: Ref) {
        cell.set_gc(cell.head().gc() & !bits::NEEDS_BARRIER);
        self.cells.push(cell);
    }

    /// Dirties the cards of a large cell that `written` touches.
    #[inline]
    pub fn dirty_cards(&mut self, cell: Ref, written: Span) {
        let mut start = written.start & !(CARD - 1);
        while start < written.end() {
            if !self.is_dirty(start) {
                let traced = cell.traced(cell.head());
                *self.flag(start) = if cell.head().is_weak() { WEAK } else { 0 };
                self.keep_card(Span::between(start.max(traced.start), (start + CARD).min(traced.end())));
            }
            start += CARD;
        }
    }

    #[inline]
    pub fn is_dirty(&mut self, address: usize) -> bool {
        *self.flag(address) & DIRTY != 0
    }

    /// The dirty cards that are not of weak pairs.
    pub fn strong_cards(&mut self) -> impl Iterator<Item = Span> {
        let (flags, start) = (self.dirty.bytes(), self.large_start);
        self.cards.iter().copied().filter(move |card| flags[(card.start - start) / CARD] & WEAK == 0)
    }

    pub fn keep_card(&mut self, card: Span) {
        *self.flag(card.start) |= DIRTY;
        self.cards.push(card);
    }

    pub fn clean_card(&mut self, card: Span) {
        *self.flag(card.start) &= !DIRTY;
    }

    #[inline]
    fn flag(&mut self, address: usize) -> &mut u8 {
        &mut self.dirty.bytes()[(address - self.large_start) / CARD]
    }
}
