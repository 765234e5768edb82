//! A parsed pattern. The flags `i`, `m` and `s` have been applied, so a node means the same wherever it is.

use crate::set::Set;
use crate::unicode::Folding;
use std::ops::Range;

pub const UNBOUNDED: u32 = u32::MAX;

#[derive(Debug)]
pub(crate) enum Node {
    /// One character of the set.
    Character(Set),
    Sequence(Vec<Node>),
    Alternatives(Vec<Node>),
    Group {
        index: u32,
        body: Box<Node>,
    },
    /// `groups` are those inside the body, which each turn resets.
    Repeat {
        body: Box<Node>,
        min: u32,
        max: u32,
        greedy: bool,
        groups: Range<u32>,
    },
    Look {
        body: Box<Node>,
        behind: bool,
        negated: bool,
    },
    Anchor(Anchor),
    WordBoundary {
        word: Set,
        negated: bool,
    },
    Backreference {
        target: Target,
        folding: Option<Folding>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    Start,
    End,
    LineStart,
    LineEnd,
    /// Anywhere but inside a surrogate pair. It has no syntax.
    WholeCharacter,
}

#[derive(Debug)]
pub(crate) enum Target {
    Index(u32),
    Name(String),
}

impl Node {
    pub fn can_be_empty(&self) -> bool {
        match self {
            Self::Character(_) => false,
            Self::Sequence(nodes) => nodes.iter().all(Self::can_be_empty),
            Self::Alternatives(nodes) => nodes.iter().any(Self::can_be_empty),
            Self::Group { body, .. } => body.can_be_empty(),
            Self::Repeat { body, min, .. } => *min == 0 || body.can_be_empty(),
            Self::Look { .. } | Self::Anchor(_) | Self::WordBoundary { .. } | Self::Backreference { .. } => true,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Pattern {
    pub root: Node,
    /// With group 0, the whole match.
    pub group_count: u32,
    pub names: Vec<crate::GroupName>,
    pub has_backreferences: bool,
    /// Whether a surrogate pair is one character.
    pub unicode: bool,
}
