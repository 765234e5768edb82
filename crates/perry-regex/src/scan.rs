//! Finds the places where a match could start, much faster than trying each.

use crate::Unit;
use crate::block::{self, ByteSet};
use crate::program::{Op, Program, Viable};
use crate::tree::{Anchor, UNBOUNDED};

pub(crate) struct Scanner<U> {
    strategy: Strategy<U>,
    leading_run: Option<u32>,
}

enum Strategy<U> {
    Everywhere,
    Start,
    LineStart,
    /// Every match has this text `offset` units after its start.
    Literal {
        text: Vec<U>,
        offset: usize,
    },
    /// Every match is a run of a set, and then a unit outside it.
    AfterRun {
        set: u32,
        unit: U,
    },
    /// Which units a match can start with; the last entry is for all wide ones.
    First(Box<[bool; 257]>, ByteSet),
}

impl<U: Unit> Scanner<U> {
    pub fn new(program: &Program<U>) -> Self {
        let mut ops = program.opening();
        let (first, second) = (ops.next(), ops.next());
        let literal = |op| match op {
            Op::Unit(unit) => Some(vec![U::truncate(unit)]),
            Op::Literal { start, length } => Some(program.literals[start as usize..][..length as usize].to_vec()),
            _ => None,
        };
        let (has_state, leading_run) = (program.has_backreferences(), program.leading_run());
        let fixed = || {
            let mut offset = 0;
            for &op in &program.ops {
                match op {
                    Op::Overwrite(_) | Op::Save(_) | Op::WordBoundary { .. } => {}
                    Op::Set(_) => offset += 1,
                    Op::Possessive { min, max, .. } if min == max => offset += min as usize,
                    _ => return literal(op).map(|text| Strategy::Literal { text, offset }),
                }
            }
            None
        };
        let strategy = match (first, second.and_then(literal)) {
            (Some(Op::Anchor(Anchor::Start)), _) => Strategy::Start,
            (Some(Op::Anchor(Anchor::LineStart)), _) => Strategy::LineStart,
            (Some(Op::Possessive { set, max: UNBOUNDED, .. }), Some(text)) if !has_state => {
                Strategy::AfterRun { set, unit: text[0] }
            }
            _ => fixed().unwrap_or_else(|| match program.first_units() {
                first if first.contains(Viable::END) => Strategy::Everywhere,
                first => Strategy::First(
                    Box::new(std::array::from_fn(|unit| first.contains(unit as u32))),
                    ByteSet::new(|byte| first.contains(byte.into())),
                ),
            }),
        };
        Self { strategy, leading_run }
    }

    pub fn is_anchored(&self) -> bool {
        matches!(self.strategy, Strategy::Start)
    }

    /// Whether it skips text faster than a loop over the units does.
    pub fn is_vectorised(&self) -> bool {
        matches!(self.strategy, Strategy::LineStart | Strategy::Literal { .. } | Strategy::AfterRun { .. })
            || !U::WIDE && matches!(self.strategy, Strategy::First(..))
    }

    /// The first candidate at or after `from`.
    #[inline(always)]
    pub fn next(&self, program: &Program<U>, text: &[U], from: usize) -> Option<usize> {
        let rest = text.get(from..)?;
        let distance = match self.strategy {
            Strategy::Everywhere => 0,
            Strategy::Start | Strategy::LineStart if from == 0 => 0,
            Strategy::Start => return None,
            Strategy::LineStart => U::find_line_terminator(&text[from - 1..])?,
            Strategy::Literal { text: ref literal, offset } => U::find(rest.get(offset..)?, literal)?,
            Strategy::AfterRun { set, unit } => {
                let (set, end) = (&program.sets[set as usize], U::find(rest, &[unit])?);
                end - rest[..end].iter().rev().take_while(|&&unit| set.contains(unit.into())).count()
            }
            Strategy::First(_, ref set) if let Some(bytes) = U::as_bytes(rest) => {
                block::position(bytes, |bytes| set.marks(bytes))?
            }
            Strategy::First(ref first, _) => {
                let can_start = |unit: &U| first[(*unit).into().min(256) as usize];
                // One branch for each eight units, once the very first has been ruled out.
                let is_barren = |block: &&[U; 8]| !block.iter().fold(false, |any, unit| any | can_start(unit));
                let barren = if can_start(rest.first()?) {
                    0
                } else {
                    rest.as_chunks().0.iter().take_while(is_barren).count() * 8
                };
                barren + rest[barren..].iter().position(can_start)?
            }
        };
        Some(from + distance)
    }

    /// Where to look next, once the candidate `at` has failed.
    #[inline(always)]
    pub fn after_failure(&self, program: &Program<U>, text: &[U], at: usize) -> usize {
        let Some(set) = self.leading_run else { return at + 1 };
        let set = &program.sets[set as usize];
        at + 1 + text[at..].iter().take_while(|&&unit| set.contains(unit.into())).count()
    }
}
