//! Sets of code points, and the classes of the `v` flag, which may hold strings too.

use std::collections::BTreeSet;

pub(crate) const LAST_CODE_POINT: u32 = 0x10_FFFF;

/// Inclusive ranges, sorted, with gaps between them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Set(Vec<(u32, u32)>);

impl FromIterator<(u32, u32)> for Set {
    fn from_iter<I: IntoIterator<Item = (u32, u32)>>(ranges: I) -> Self {
        Self::new(ranges.into_iter().collect())
    }
}

impl Set {
    pub fn new(mut ranges: Vec<(u32, u32)>) -> Self {
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1 + 1;
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        Self(ranges)
    }

    pub fn range(first: u32, last: u32) -> Self {
        Self(vec![(first, last)])
    }

    pub fn digits() -> Self {
        Self::range(0x30, 0x39)
    }

    pub fn word_characters() -> Self {
        Self(vec![(0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)])
    }

    pub fn line_terminators() -> Self {
        Self(vec![(0xA, 0xA), (0xD, 0xD), (0x2028, 0x2029)])
    }

    pub fn white_space() -> Self {
        let singles = [0x20, 0xA0, 0x1680, 0x202F, 0x205F, 0x3000, 0xFEFF].map(|point| (point, point));
        singles.into_iter().chain([(0x9, 0xD), (0x2000, 0x200A), (0x2028, 0x2029)]).collect()
    }

    pub fn ranges(&self) -> &[(u32, u32)] {
        &self.0
    }

    pub fn only_member(&self) -> Option<u32> {
        match self.0[..] {
            [(first, last)] if first == last => Some(first),
            _ => None,
        }
    }

    pub fn contains(&self, point: u32) -> bool {
        self.0.get(self.0.partition_point(|range| range.1 < point)).is_some_and(|range| range.0 <= point)
    }

    pub fn overlaps(&self, first: u32, last: u32) -> bool {
        self.0.iter().any(|range| range.0 <= last && first <= range.1)
    }

    pub fn union(&self, other: &Self) -> Self {
        Self::new([&self.0[..], &other.0].concat())
    }

    pub fn complement(&self) -> Self {
        let starts = [0].into_iter().chain(self.0.iter().map(|range| range.1 + 1));
        let ends = self.0.iter().map(|range| range.0).chain([LAST_CODE_POINT + 1]);
        Self(starts.zip(ends).filter(|(start, end)| start < end).map(|(start, end)| (start, end - 1)).collect())
    }

    pub fn difference(&self, other: &Self) -> Self {
        self.complement().union(other).complement()
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Class {
    pub characters: Set,
    /// None has exactly one character.
    pub strings: BTreeSet<Vec<u32>>,
    /// Decided by syntax alone, as the specification has it.
    pub may_have_strings: bool,
}

impl From<Set> for Class {
    fn from(characters: Set) -> Self {
        Self { characters, ..Self::default() }
    }
}

impl Class {
    pub fn of_strings(all: Vec<Vec<u32>>) -> Self {
        let (mut characters, mut strings) = (Vec::new(), BTreeSet::new());
        for string in all {
            match string[..] {
                [only] => characters.push((only, only)),
                _ => _ = strings.insert(string),
            }
        }
        Self { characters: Set::new(characters), may_have_strings: !strings.is_empty(), strings }
    }

    pub fn add(&mut self, other: Self) {
        self.characters = self.characters.union(&other.characters);
        other.strings.into_iter().for_each(|string| _ = self.strings.insert(string));
        self.may_have_strings |= other.may_have_strings;
    }

    pub fn intersect(&mut self, other: &Self) {
        self.characters = self.characters.difference(&other.characters.complement());
        self.strings.retain(|string| other.strings.contains(string));
        self.may_have_strings &= other.may_have_strings;
    }

    pub fn subtract(&mut self, other: &Self) {
        self.characters = self.characters.difference(&other.characters);
        self.strings.retain(|string| !other.strings.contains(string));
    }
}
