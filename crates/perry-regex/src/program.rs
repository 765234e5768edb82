//! The instructions of the matcher. A program serves one width of text.

use crate::set::Set;
use crate::tree::{Anchor, UNBOUNDED};
use crate::unicode::Folding;

pub struct Program<U> {
    /// Every target in them is in range, and the last is `Match`.
    pub ops: Vec<Op>,
    pub sets: Vec<UnitSet>,
    pub guards: Vec<Viable>,
    pub literals: Vec<U>,
    pub(crate) choices: Vec<Choice>,
    pub group_count: u32,
    /// Two for each group, then those of loops.
    pub register_count: u32,
    pub unicode: bool,
}

impl<U: crate::Unit> Program<U> {
    /// The instructions that every match starts with, in order, up to the first `Save` or choice. A loop may start among them.
    pub(crate) fn opening(&self) -> impl Iterator<Item = Op> {
        self.ops.iter().copied().filter(|op| !matches!(op, Op::Overwrite(_)))
    }

    pub(crate) fn has_backreferences(&self) -> bool {
        self.ops.iter().any(|op| matches!(op, Op::Backreference { .. }))
    }

    /// Whether it can match only at the start of a text.
    pub fn is_anchored(&self) -> bool {
        matches!(self.opening().next(), Some(Op::Anchor(Anchor::Start)))
    }

    /// The set of an unbounded run that it starts with. If it fails there, it fails all along the run.
    pub fn leading_run(&self) -> Option<u32> {
        match self.opening().next()? {
            Op::Greedy { set, max: UNBOUNDED, .. } | Op::Possessive { set, max: UNBOUNDED, .. } => {
                (!self.has_backreferences()).then_some(set)
            }
            _ => None,
        }
    }

    /// What a match can start with.
    pub fn first_units(&self) -> Viable {
        /// How many instructions to look through.
        const BUDGET: usize = 600;
        crate::compile::viable(self, 0, BUDGET)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Op {
    Unit(u16),
    Literal {
        start: u32,
        length: u32,
    },
    /// One code unit of a set.
    Set(u32),
    /// The general case: one character, perhaps a surrogate pair, in either direction.
    Character {
        set: u32,
        backward: bool,
    },
    /// As many units of a set as there are, up to `max`. Gives them back one by one, down to `min`, stopping only
    /// where the guard `next` allows.
    Greedy {
        set: u32,
        min: u32,
        max: u32,
        next: u32,
    },
    /// The same, where giving any back could not help.
    Possessive {
        set: u32,
        min: u32,
        max: u32,
    },
    /// As few as will do.
    Lazy {
        set: u32,
        min: u32,
        max: u32,
        next: u32,
    },
    /// Tries `first`, and on failure `second`. They have the guard `guards` and the one after it.
    Split {
        first: u32,
        second: u32,
        guards: u32,
    },
    /// For the matcher alone: a chain of splits, from its arm `first` on.
    Choose {
        choice: u32,
        first: u32,
    },
    Jump(u32),
    /// Puts the position in a register, to be restored on backtracking.
    Save(u32),
    /// The same, for a register that every path to a match writes once, so that it needs no restoring.
    Overwrite(u32),
    /// Makes a range of registers `UNSET`.
    Clear {
        start: u32,
        end: u32,
    },
    Zero(u32),
    Increment(u32),
    /// Goes to `body` before `min` turns, to `exit` after `max`, and otherwise on.
    Count {
        counter: u32,
        min: u32,
        max: u32,
        body: u32,
        exit: u32,
    },
    /// Fails if the position is still that in `mark`, unless `counter` is below `min`.
    Progress {
        mark: u32,
        counter: u32,
        min: u32,
    },
    /// The instructions that follow, up to their `Match`, are a look-around.
    Look {
        negated: bool,
        behind: bool,
        after: u32,
        /// What the look-around's body can start with.
        guard: u32,
    },
    Anchor(Anchor),
    WordBoundary {
        word: u32,
        negated: bool,
    },
    Backreference {
        group: u32,
        folding: Option<Folding>,
        backward: bool,
    },
    Match,
}

/// Alternatives, of which one look at the text finds those that are worth trying.
pub(crate) struct Choice {
    /// For each symbol of a [`Viable`], a bit for each arm that it allows.
    pub viable: Box<[u64; Viable::END as usize + 1]>,
    /// Where each arm starts, and the instruction that chooses among it and the later ones.
    pub arms: Vec<(u32, u32)>,
}

/// A set, in the form that is quickest to test.
pub struct UnitSet {
    pub narrow: [bool; 256],
    pub viable: Viable,
    pub set: Set,
}

impl UnitSet {
    pub fn new(set: Set) -> Self {
        let (mut narrow, mut viable) = ([false; 256], Viable::NONE);
        for &(first, last) in set.ranges() {
            narrow[first.min(256) as usize..(last + 1).min(256) as usize].fill(true);
            (first.min(Viable::WIDE)..=last.min(Viable::WIDE)).for_each(|unit| viable.insert(unit));
        }
        Self { narrow, viable, set }
    }

    #[inline(always)]
    pub fn contains(&self, point: u32) -> bool {
        match self.narrow.get(point as usize) {
            Some(&member) => member,
            None => self.viable.contains(Viable::WIDE) && self.set.contains(point),
        }
    }
}

/// What may come next in the text if some instructions are to succeed: each Latin-1 unit, any wider one, or the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Viable([u64; 5]);

impl Viable {
    pub const WIDE: u32 = 256;
    pub const END: u32 = 257;
    pub const NONE: Self = Self([0; 5]);
    pub const ALL: Self = Self([u64::MAX; 5]);

    pub fn insert(&mut self, symbol: u32) {
        self.0[symbol as usize / 64] |= 1 << (symbol % 64);
    }

    #[inline(always)]
    pub fn contains(&self, symbol: u32) -> bool {
        self.0[symbol as usize / 64] >> (symbol % 64) & 1 != 0
    }

    #[inline(always)]
    pub fn allows<U: crate::Unit>(&self, text: &[U], at: usize) -> bool {
        self.contains(Self::symbol(text, at))
    }

    #[inline(always)]
    pub fn symbol<U: crate::Unit>(text: &[U], at: usize) -> u32 {
        text.get(at).map_or(Self::END, |&unit| unit.into().min(Self::WIDE))
    }

    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word |= other);
    }

    pub fn intersects(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(word, other)| word & other != 0)
    }
}
