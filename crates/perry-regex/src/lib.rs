//! ECMAScript regular expressions over Latin-1 and UTF-16. It knows nothing of the heap.
//!
//! A pattern is parsed at once, and compiled for each width of text when it first meets it. A scanner finds the places
//! where a match could start, and a backtracking matcher tries them. Each choice in a program has a guard, the set of
//! units that can follow it, so most choices are settled by one look at the text and leave nothing to backtrack to.

pub mod block;
mod compile;
mod matcher;
mod native;
mod parse;
mod program;
mod scan;
mod set;
mod tree;
mod unicode;
mod unit;

use matcher::{Frame, Matcher};
use native::Native;
use perry_abi::program::CompiledPattern;
pub use program::{Op, Program, UnitSet, Viable};
use scan::Scanner;
use std::cell::{Cell, OnceCell};
use std::ops::Range;
pub use tree::{Anchor, UNBOUNDED};
pub use unit::Unit;

/// The register of a group that took no part.
pub const UNSET: u32 = u32::MAX;
/// Machine code tries each place of a text this short, which beats setting up a vector search.
const SHORT_TEXT: usize = 12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(pub u8);

impl Flags {
    pub const HAS_INDICES: u8 = 1;
    pub const GLOBAL: u8 = 1 << 1;
    pub const IGNORE_CASE: u8 = 1 << 2;
    pub const MULTILINE: u8 = 1 << 3;
    pub const DOT_ALL: u8 = 1 << 4;
    pub const UNICODE: u8 = 1 << 5;
    pub const UNICODE_SETS: u8 = 1 << 6;
    pub const STICKY: u8 = 1 << 7;
    /// By bit, which is also the order in which they are written.
    pub const LETTERS: [u8; 8] = *b"dgimsuvy";

    pub fn parse(letters: impl IntoIterator<Item = u16>) -> Option<Self> {
        let mut flags = Self(0);
        for letter in letters {
            let bit = 1 << Self::LETTERS.iter().position(|&known| u16::from(known) == letter)?;
            flags = (!flags.has(bit)).then_some(Self(flags.0 | bit))?;
        }
        (!(flags.has(Self::UNICODE) && flags.has(Self::UNICODE_SETS))).then_some(flags)
    }

    /// Whether it has any of these.
    pub fn has(self, bits: u8) -> bool {
        self.0 & bits != 0
    }

    pub fn is_unicode(self) -> bool {
        self.has(Self::UNICODE | Self::UNICODE_SETS)
    }

    pub fn letters(self) -> impl Iterator<Item = u8> {
        (0..8).filter(move |bit| self.has(1 << bit)).map(|bit| Self::LETTERS[bit])
    }
}

/// Why a pattern is invalid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError(pub &'static str);

/// A match needed more memory for backtracking than it may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overflow;

#[derive(Debug)]
pub struct GroupName {
    pub name: String,
    /// At most one of them takes part in any match.
    pub groups: Vec<u32>,
}

/// The groups of the last match, and room for the next to work in.
#[derive(Default)]
pub struct Captures {
    registers: Vec<u32>,
    frames: Vec<Frame>,
    /// For machine code, after a word that has its limit.
    stack: Vec<u64>,
}

impl Captures {
    /// Group 0 is the whole match.
    #[inline]
    pub fn group(&self, index: usize) -> Option<Range<usize>> {
        let (start, end) = (self.registers[index * 2], self.registers[index * 2 + 1]);
        (start != UNSET).then_some(start as usize..end as usize)
    }

    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.registers[0] as usize..self.registers[1] as usize
    }
}

pub struct Regex {
    pattern: tree::Pattern,
    narrow: Engine<u8>,
    wide: Engine<u16>,
}

impl Regex {
    /// The flags `d`, `g` and `y` are the caller's to act on.
    pub fn new(source: &[u16], flags: Flags) -> Result<Self, SyntaxError> {
        Ok(Self { pattern: parse::parse(source, flags)?, narrow: Engine::new(), wide: Engine::new() })
    }

    /// Its instructions for one width of text.
    pub fn program<U: Unit>(&self) -> Program<U> {
        compile::compile(&self.pattern)
    }

    /// # Safety
    /// The code must have been made from the [`program`](Self::program)s of a pattern with this source and these flags.
    pub unsafe fn use_code(&self, code: &CompiledPattern) {
        let native = |searcher| Native { searcher, register_count: code.register_count };
        self.narrow.native.set(code.narrow.map(native));
        self.wide.native.set(code.wide.map(native));
    }

    /// With group 0.
    pub fn group_count(&self) -> usize {
        self.pattern.group_count as usize
    }

    /// In order of first appearance.
    pub fn names(&self) -> &[GroupName] {
        &self.pattern.names
    }

    /// Looks for the first match at or after `from`, or if `sticky`, only there.
    #[inline]
    pub fn find_narrow(&self, text: &[u8], from: usize, sticky: bool, into: &mut Captures) -> Result<bool, Overflow> {
        self.narrow.find(&self.pattern, text, from, sticky, into)
    }

    /// The same, in UTF-16.
    pub fn find_wide(&self, text: &[u16], from: usize, sticky: bool, into: &mut Captures) -> Result<bool, Overflow> {
        self.wide.find(&self.pattern, text, from, sticky, into)
    }
}

/// The ways to match one width of text.
struct Engine<U> {
    native: Cell<Option<Native>>,
    compiled: OnceCell<Compiled<U>>,
}

impl<U: Unit> Engine<U> {
    fn new() -> Self {
        Self { native: Cell::new(None), compiled: OnceCell::new() }
    }

    #[inline(always)]
    fn find(
        &self,
        pattern: &tree::Pattern,
        text: &[U],
        from: usize,
        sticky: bool,
        into: &mut Captures,
    ) -> Result<bool, Overflow> {
        let compiled = || self.compiled.get_or_init(|| Compiled::new(pattern));
        match self.native.get() {
            None if compiled().fails_at_once(text, from, sticky) => Ok(false),
            None => compiled().find(text, from, sticky, into),
            Some(_) if from > text.len() => Ok(false),
            Some(native) if sticky || text.len() - from <= SHORT_TEXT || !compiled().scanner.is_vectorised() => {
                native.find(text, from, if sticky { from } else { text.len() }, into)
            }
            Some(native) => compiled().scan_for(native, text, from, into),
        }
    }
}

struct Compiled<U> {
    program: Program<U>,
    scanner: Scanner<U>,
    first_units: Viable,
}

impl<U: Unit> Compiled<U> {
    #[cold]
    fn new(pattern: &tree::Pattern) -> Self {
        let mut program = compile::compile(pattern);
        let (scanner, first_units) = (Scanner::new(&program), program.first_units());
        compile::tabulate_choices(&mut program);
        Self { program, scanner, first_units }
    }

    /// A lexer tries many patterns at each place, and most cannot start with what is there.
    #[inline(always)]
    fn fails_at_once(&self, text: &[U], from: usize, sticky: bool) -> bool {
        (sticky || self.scanner.is_anchored()) && !self.first_units.allows(text, from)
    }

    /// Has machine code try each candidate. Where they are close together, it also tries the places between them.
    #[inline(never)]
    fn scan_for(&self, native: Native, text: &[U], mut from: usize, captures: &mut Captures) -> Result<bool, Overflow> {
        let (Self { program, scanner, .. }, mut reach) = (self, 0);
        while let Some(start) = scanner.next(program, text, from) {
            let last = text.len().min(start + reach);
            if native.find(text, start, last, captures)? {
                return Ok(true);
            }
            reach = if start - from < SHORT_TEXT { reach * 2 + 1 } else { 0 };
            from = scanner.after_failure(program, text, start).max(last + 1);
        }
        Ok(false)
    }

    #[inline(never)]
    fn find(&self, text: &[U], from: usize, sticky: bool, captures: &mut Captures) -> Result<bool, Overflow> {
        let Self { program, scanner, .. } = self;
        let splits_pair = |at: usize| {
            let unit = |at: usize| text.get(at).map_or(0, |&unit| unit.into() as u16);
            U::WIDE && program.unicode && join(unit(at.wrapping_sub(1)), unit(at)).is_some()
        };
        let from = from - usize::from(splits_pair(from));
        let first =
            if sticky { Some(from).filter(|&from| from <= text.len()) } else { scanner.next(program, text, from) };
        let Some(mut start) = first else { return Ok(false) };

        let Captures { registers, frames, .. } = captures;
        registers.clear();
        registers.resize(program.register_count as usize, UNSET);
        frames.clear();
        let mut matcher = Matcher { program, text, registers, frames };
        loop {
            if !splits_pair(start)
                && let Some(end) = matcher.run(0, start)?
            {
                matcher.registers[..2].copy_from_slice(&[start as u32, end as u32]);
                return Ok(true);
            } else if sticky {
                return Ok(false);
            }
            match scanner.next(program, text, scanner.after_failure(program, text, start)) {
                Some(candidate) => start = candidate,
                None => return Ok(false),
            }
        }
    }
}

/// The code point of a surrogate pair.
#[inline]
pub fn join(lead: u16, trail: u16) -> Option<u32> {
    (lead & 0xFC00 == 0xD800 && trail & 0xFC00 == 0xDC00)
        .then(|| 0x1_0000 + (u32::from(lead & 0x3FF) << 10 | u32::from(trail & 0x3FF)))
}
