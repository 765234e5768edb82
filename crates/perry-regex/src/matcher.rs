//! The backtracking matcher.

use crate::program::{Choice, Op, Program, UnitSet, Viable};
use crate::tree::Anchor;
use crate::unicode::Folding;
use crate::{Overflow, UNSET, Unit};

/// 192 MB of frames.
const MAX_FRAMES: usize = 1 << 24;
/// The `op` of a frame that restores register `detail` to `position`.
const RESTORE: u32 = u32::MAX;
/// The `detail` of a frame that carries on at `op`. Any other is the limit of the repetition at `op`.
const RESUME: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(crate) struct Frame {
    op: u32,
    position: u32,
    detail: u32,
}

pub(crate) struct Matcher<'a, U> {
    pub program: &'a Program<U>,
    pub text: &'a [U],
    pub registers: &'a mut [u32],
    pub frames: &'a mut Vec<Frame>,
}

/// How far a run of at most `max` units of `set` reaches from `at`.
#[inline(always)]
fn run_end<U: Unit>(set: &UnitSet, text: &[U], mut at: usize, max: u32) -> usize {
    let text = &text[..text.len().min(at + max as usize)];
    while at < text.len() && set.contains(text[at].into()) {
        at += 1;
    }
    at
}

impl<U: Unit> Matcher<'_, U> {
    /// Runs from instruction `start` to a `Match`, and gives the position there. A failure restores the registers.
    pub fn run(&mut self, start: u32, mut at: usize) -> Result<Option<usize>, Overflow> {
        let (program, text, base) = (self.program, self.text, self.frames.len());
        let (ops, sets, guards) = (&program.ops[..], &program.sets[..], &program.guards[..]);
        let mut next = start;
        loop {
            let index = next;
            next += 1;
            // Each arm continues if it succeeds, and falls out to backtrack if not.
            match ops[index as usize] {
                Op::Unit(unit) => {
                    if text.get(at) == Some(&U::truncate(unit)) {
                        at += 1;
                        continue;
                    }
                }
                Op::Literal { start, length } => {
                    let literal = &program.literals[start as usize..][..length as usize];
                    if text
                        .get(at..at + literal.len())
                        .is_some_and(|units| units.iter().zip(literal).all(|(a, b)| a == b))
                    {
                        at += literal.len();
                        continue;
                    }
                }
                Op::Set(set) => {
                    if text.get(at).is_some_and(|&unit| sets[set as usize].contains(unit.into())) {
                        at += 1;
                        continue;
                    }
                }
                Op::Character { set, backward } => {
                    if let Some((point, beyond)) = self.step(at, backward)
                        && sets[set as usize].contains(point)
                    {
                        at = beyond;
                        continue;
                    }
                }
                Op::Possessive { set, min, max } => {
                    let end = run_end(&sets[set as usize], text, at, max);
                    if end - at >= min as usize {
                        at = end;
                        continue;
                    }
                }
                Op::Greedy { set, min, max, .. } => {
                    let end = run_end(&sets[set as usize], text, at, max);
                    if let Some(end) = self.give_back(index, at + min as usize, end)? {
                        at = end;
                        continue;
                    }
                }
                Op::Lazy { set, min, max, .. } => {
                    let (end, limit) = (run_end(&sets[set as usize], text, at, min), text.len().min(at + max as usize));
                    if end - at == min as usize
                        && let Some(end) = self.take_more(index, end, limit)?
                    {
                        at = end;
                        continue;
                    }
                }
                Op::Split { first, second, guards: guard } => {
                    let second_is_viable = guards[guard as usize + 1].allows(text, at);
                    if guards[guard as usize].allows(text, at) {
                        if second_is_viable {
                            self.push(Frame { op: second, position: at as u32, detail: RESUME })?;
                        }
                        next = first;
                        continue;
                    } else if second_is_viable {
                        next = second;
                        continue;
                    }
                }
                Op::Choose { choice, first } => {
                    let Choice { viable, arms } = &program.choices[choice as usize];
                    let open = viable[Viable::symbol(text, at) as usize] >> first << first;
                    if open != 0 {
                        let later = open & (open - 1);
                        if later != 0 {
                            let op = arms[later.trailing_zeros() as usize].1;
                            self.push(Frame { op, position: at as u32, detail: RESUME })?;
                        }
                        next = arms[open.trailing_zeros() as usize].0;
                        continue;
                    }
                }
                Op::Jump(target) => {
                    next = target;
                    continue;
                }
                Op::Save(register) => {
                    self.assign(register, at as u32)?;
                    continue;
                }
                Op::Overwrite(register) => {
                    self.registers[register as usize] = at as u32;
                    continue;
                }
                Op::Clear { start, end } => {
                    (start..end).try_for_each(|register| self.assign(register, UNSET))?;
                    continue;
                }
                Op::Zero(register) => {
                    self.assign(register, 0)?;
                    continue;
                }
                Op::Increment(register) => {
                    self.assign(register, self.registers[register as usize] + 1)?;
                    continue;
                }
                Op::Count { counter, min, max, body, exit } => {
                    let count = self.registers[counter as usize];
                    if count < min || count >= max {
                        next = if count < min { body } else { exit };
                    }
                    continue;
                }
                Op::Progress { mark, counter, min } => {
                    if self.registers[mark as usize] != at as u32 || self.registers[counter as usize] < min {
                        continue;
                    }
                }
                Op::Look { negated, after, guard, .. } => {
                    if (guards[guard as usize].allows(text, at) && self.look(next, at)?) != negated {
                        next = after;
                        continue;
                    }
                }
                Op::Anchor(anchor) => {
                    let holds = match anchor {
                        Anchor::Start => at == 0,
                        Anchor::End => at == text.len(),
                        Anchor::WholeCharacter => {
                            self.step(at.saturating_sub(1), false).is_none_or(|(_, end)| at == 0 || end == at)
                        }
                        Anchor::LineStart => at == 0 || text[at - 1].is_line_terminator(),
                        Anchor::LineEnd => text.get(at).is_none_or(|unit| unit.is_line_terminator()),
                    };
                    if holds {
                        continue;
                    }
                }
                Op::WordBoundary { word, negated } => {
                    let is_word =
                        |at: usize| text.get(at).is_some_and(|&unit| sets[word as usize].contains(unit.into()));
                    if (is_word(at.wrapping_sub(1)) != is_word(at)) != negated {
                        continue;
                    }
                }
                Op::Backreference { group, folding, backward } => {
                    if let Some(beyond) = self.backreference(group as usize, folding, at, backward) {
                        at = beyond;
                        continue;
                    }
                }
                Op::Match => return Ok(Some(at)),
            }
            match self.backtrack(base)? {
                Some(choice) => (next, at) = choice,
                None => return Ok(None),
            }
        }
    }

    /// Undoes frames above `base` until one offers another instruction and position to try.
    #[inline(always)]
    fn backtrack(&mut self, base: usize) -> Result<Option<(u32, usize)>, Overflow> {
        while self.frames.len() > base
            && let Some(Frame { op, position, detail }) = self.frames.pop()
        {
            let (at, limit) = (position as usize, detail as usize);
            if op == RESTORE {
                self.registers[limit] = position;
                continue;
            } else if detail == RESUME {
                return Ok(Some((op, at)));
            }
            let end = match self.program.ops[op as usize] {
                Op::Greedy { .. } => self.give_back(op, limit, at)?,
                _ => self.take_more(op, at, limit)?,
            };
            if let Some(end) = end {
                return Ok(Some((op + 1, end)));
            }
        }
        Ok(None)
    }

    /// The last viable end of the greedy repetition `op`, from `shortest` to `longest`. A frame keeps the rest.
    #[inline(always)]
    fn give_back(&mut self, op: u32, shortest: usize, longest: usize) -> Result<Option<usize>, Overflow> {
        let Op::Greedy { next, .. } = self.program.ops[op as usize] else { return Ok(None) };
        let guard = &self.program.guards[next as usize];
        let end = (shortest..longest + 1).rfind(|&end| guard.allows(self.text, end));
        if let Some(end) = end.filter(|&end| end > shortest) {
            self.push(Frame { op, position: end as u32 - 1, detail: shortest as u32 })?;
        }
        Ok(end)
    }

    /// The first viable end of the lazy repetition `op`, from `end` to `limit`. A frame keeps the rest.
    fn take_more(&mut self, op: u32, mut end: usize, limit: usize) -> Result<Option<usize>, Overflow> {
        let Op::Lazy { set, next, .. } = self.program.ops[op as usize] else { return Ok(None) };
        let (set, guard, text) = (&self.program.sets[set as usize], &self.program.guards[next as usize], self.text);
        loop {
            let can_grow = end < limit && set.contains(text[end].into());
            if guard.allows(text, end) {
                if can_grow {
                    self.push(Frame { op, position: end as u32 + 1, detail: limit as u32 })?;
                }
                return Ok(Some(end));
            } else if !can_grow {
                return Ok(None);
            }
            end += 1;
        }
    }

    #[inline(always)]
    fn push(&mut self, frame: Frame) -> Result<(), Overflow> {
        if self.frames.len() == self.frames.capacity() && self.frames.len() >= MAX_FRAMES {
            return Err(Overflow);
        }
        self.frames.push(frame);
        Ok(())
    }

    #[inline(always)]
    fn assign(&mut self, register: u32, value: u32) -> Result<(), Overflow> {
        let old = std::mem::replace(&mut self.registers[register as usize], value);
        if old == value { Ok(()) } else { self.push(Frame { op: RESTORE, position: old, detail: register }) }
    }

    /// Matches a look-around's body. Nothing backtracks into it, but what it captured can still be undone.
    #[inline(never)]
    fn look(&mut self, start: u32, at: usize) -> Result<bool, Overflow> {
        let base = self.frames.len();
        let matched = self.run(start, at)?.is_some();
        self.frames.extract_if(base.., |frame| frame.op != RESTORE).for_each(drop);
        Ok(matched)
    }

    /// The character after `at`, or before it, and the position on its other side.
    fn step(&self, at: usize, backward: bool) -> Option<(u32, usize)> {
        let unit = |at: usize| self.text.get(at).map(|&unit| unit.into());
        let pair = |at: usize| crate::join(unit(at)? as u16, unit(at + 1)? as u16).filter(|_| self.program.unicode);
        if !backward {
            return pair(at).map(|point| (point, at + 2)).or_else(|| Some((unit(at)?, at + 1)));
        }
        let joined = at.checked_sub(2).and_then(|start| Some((pair(start)?, start)));
        joined.or_else(|| Some((unit(at.checked_sub(1)?)?, at - 1)))
    }

    #[inline(never)]
    fn backreference(&self, group: usize, folding: Option<Folding>, mut at: usize, backward: bool) -> Option<usize> {
        let (start, end) = (self.registers[group * 2], self.registers[group * 2 + 1]);
        if start == UNSET || end == UNSET {
            return Some(at);
        }
        let (mut cursor, stop) = if backward { (end as usize, start as usize) } else { (start as usize, end as usize) };
        while if backward { cursor > stop } else { cursor < stop } {
            let (expected, found);
            ((expected, cursor), (found, at)) = (self.step(cursor, backward)?, self.step(at, backward)?);
            folding.map_or(expected == found, |folding| folding.equal(expected, found)).then_some(())?;
        }
        Some(at)
    }
}
