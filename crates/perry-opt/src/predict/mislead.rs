//! Makes predictions wrong on purpose, for testing. A program must print the same however wrong they are.

use super::{Guess, Predictions, kind};
use std::hash::{Hash, Hasher};

impl Predictions {
    pub fn mislead(&mut self, seed: u64) {
        let values = self.contexts.values_mut().flat_map(|context| context.values.values_mut());
        for (index, guess) in values.chain(self.heap.cells.values_mut().map(|cell| &mut cell.guess)).enumerate() {
            distort(guess, roll((seed, index)));
        }
        for (id, traits) in &mut self.heap.traits {
            let roll = roll((seed, id));
            traits.irregular &= roll & 1 == 0;
            traits.presized ^= roll & 6 == 0;
        }
    }
}

fn roll(key: impl Hash) -> u64 {
    let mut hasher = std::hash::DefaultHasher::new();
    key.hash(&mut hasher);
    hasher.finish()
}

/// Mostly towards being too sure, which is what makes guards fail.
fn distort(guess: &mut Guess, roll: u64) {
    let kinds = [kind::INT32, kind::WIDE, kind::FRACTION, kind::STRING, kind::BOOLEAN];
    match roll % 16 {
        0 => *guess = Guess::of(kinds[(roll >> 8) as usize % kinds.len()]),
        1 | 2 if guess.has(kind::NUMBER | kind::VAGUE | kind::UNKNOWN) => *guess = Guess::of(kind::INT32),
        3 | 4 if !guess.objects.is_empty() => {
            *guess = Guess::object(guess.objects[(roll >> 8) as usize % guess.objects.len()])
        }
        5..=10 => guess.kinds &= !(kind::UNKNOWN | kind::NULLISH),
        _ => {}
    }
}
