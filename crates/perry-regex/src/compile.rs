//! Trees to programs.

use crate::Unit;
use crate::program::{Choice, Op, Program, UnitSet, Viable};
use crate::set::{LAST_CODE_POINT, Set};
use crate::tree::{Anchor, Node, Pattern, Target, UNBOUNDED};
use std::ops::Range;

/// How many instructions to look ahead through for one guard. Past that it allows anything.
const GUARD_BUDGET: usize = 48;
/// How many of the latest sets a new one is compared with, to be shared.
const SHARED_SETS: usize = 32;
/// A repetition with an exact count is written out if that takes no more instructions than this.
const UNROLL_BUDGET: usize = 24;

pub(crate) fn compile<U: Unit>(pattern: &Pattern) -> Program<U> {
    let mut compiler = Compiler {
        pattern,
        ops: Vec::new(),
        sets: Vec::new(),
        literals: Vec::new(),
        register_count: pattern.group_count * 2,
        last_unit: if U::WIDE { 0xFFFF } else { 0xFF },
        pairs: U::WIDE && pattern.unicode,
    };
    compiler.node(&pattern.root, Context { backward: false, certain: !pattern.has_backreferences });
    compiler.ops.push(Op::Match);
    let Compiler { ops, sets, literals, register_count, pairs, .. } = compiler;
    let literals = literals.into_iter().map(U::truncate).collect();
    let mut program = Program {
        ops,
        sets,
        guards: Vec::new(),
        literals,
        choices: Vec::new(),
        group_count: pattern.group_count,
        register_count,
        unicode: pairs,
    };
    add_guards(&mut program);
    lengthen_turns(&mut program);
    program
}

struct Compiler<'a> {
    pattern: &'a Pattern,
    ops: Vec<Op>,
    sets: Vec<UnitSet>,
    literals: Vec<u16>,
    register_count: u32,
    last_unit: u32,
    /// Whether a character may be two units.
    pairs: bool,
}

#[derive(Clone, Copy)]
struct Context {
    backward: bool,
    /// Every match passes here exactly once, and nothing reads groups on the way.
    certain: bool,
}

impl Compiler<'_> {
    fn here(&self) -> u32 {
        self.ops.len() as u32
    }

    /// A place for an instruction whose targets are not yet known.
    fn reserve(&mut self) -> usize {
        self.ops.push(Op::Match);
        self.ops.len() - 1
    }

    fn register(&mut self) -> u32 {
        self.register_count += 1;
        self.register_count - 1
    }

    fn set(&mut self, set: &Set) -> u32 {
        let last = if self.pairs { LAST_CODE_POINT } else { self.last_unit };
        let within = set.ranges().iter().filter(|range| range.0 <= last);
        let set: Set = within.map(|range| (range.0, range.1.min(last))).collect();
        let age = self.sets.iter().rev().take(SHARED_SETS).position(|known| known.set == set).unwrap_or_else(|| {
            self.sets.push(UnitSet::new(set));
            0
        });
        (self.sets.len() - 1 - age) as u32
    }

    /// Whether the set can be matched by looking at one unit alone.
    fn is_simple(&self, set: &Set) -> bool {
        !self.pairs || !(set.overlaps(0xD800, 0xDFFF) || set.overlaps(0x1_0000, LAST_CODE_POINT))
    }

    fn as_unit(&self, node: &Node) -> Option<u16> {
        let Node::Character(set) = node else { return None };
        set.only_member().filter(|&point| point <= self.last_unit && self.is_simple(set)).map(|point| point as u16)
    }

    fn node(&mut self, node: &Node, context: Context) {
        let (backward, doubtful) = (context.backward, Context { certain: false, ..context });
        match node {
            Node::Character(set) => {
                let op = match self.as_unit(node) {
                    _ if backward || !self.is_simple(set) => Op::Character { set: self.set(set), backward },
                    Some(unit) => Op::Unit(unit),
                    None => Op::Set(self.set(set)),
                };
                self.ops.push(op);
            }
            Node::Sequence(nodes) if backward => nodes.iter().rev().for_each(|node| self.node(node, context)),
            Node::Sequence(nodes) => self.sequence(nodes, context),
            Node::Alternatives(nodes) => self.alternatives(nodes, doubtful),
            Node::Group { index, body } => {
                let save = if context.certain { Op::Overwrite } else { Op::Save };
                self.ops.push(save(index * 2 + u32::from(backward)));
                self.node(body, context);
                self.ops.push(save(index * 2 + u32::from(!backward)));
            }
            &Node::Repeat { ref body, min, max, greedy, ref groups } => match &**body {
                Node::Character(set) if !backward && (self.is_simple(set) || counts_by_units(set, min, max)) => {
                    let may_split = !self.is_simple(set);
                    let (set, next) = (self.set(set), 0);
                    self.ops.push(match greedy {
                        _ if min == max => Op::Possessive { set, min, max },
                        true => Op::Greedy { set, min, max, next },
                        false => Op::Lazy { set, min, max, next },
                    });
                    self.ops.extend(may_split.then_some(Op::Anchor(Anchor::WholeCharacter)));
                }
                _ => self.repeat(body, min, max, greedy, groups, doubtful),
            },
            &Node::Look { ref body, behind, negated } => {
                let look = self.reserve();
                self.node(body, Context { backward: behind, certain: false });
                self.ops.push(Op::Match);
                self.ops[look] = Op::Look { negated, behind, after: self.here(), guard: 0 };
            }
            &Node::Anchor(anchor) => self.ops.push(Op::Anchor(anchor)),
            &Node::WordBoundary { ref word, negated } => {
                let word = self.set(word);
                self.ops.push(Op::WordBoundary { word, negated });
            }
            &Node::Backreference { ref target, folding } => {
                // At most one group with a name has matched, and the others match the empty string.
                let groups = match target {
                    Target::Index(index) => std::slice::from_ref(index),
                    Target::Name(name) => {
                        self.pattern.names.iter().find(|group| group.name == *name).map_or(&[][..], |at| &at.groups)
                    }
                };
                self.ops.extend(groups.iter().map(|&group| Op::Backreference { group, folding, backward }));
            }
        }
    }

    fn sequence(&mut self, mut nodes: &[Node], context: Context) {
        while let [first, ..] = nodes {
            let units: Vec<_> = nodes.iter().map_while(|node| self.as_unit(node)).collect();
            if units.len() > 1 {
                self.ops.push(Op::Literal { start: self.literals.len() as u32, length: units.len() as u32 });
                self.literals.extend(&units);
            } else {
                self.node(first, context);
            }
            nodes = &nodes[units.len().max(1)..];
        }
    }

    fn alternatives(&mut self, nodes: &[Node], context: Context) {
        let Some((last, others)) = nodes.split_last() else { return };
        let mut jumps = Vec::new();
        for node in others {
            let split = self.reserve();
            self.node(node, context);
            jumps.push(self.reserve());
            self.ops[split] = Op::Split { first: split as u32 + 1, second: self.here(), guards: 0 };
        }
        self.node(last, context);
        for jump in jumps {
            self.ops[jump] = Op::Jump(self.here());
        }
    }

    fn repeat(&mut self, body: &Node, min: u32, max: u32, greedy: bool, groups: &Range<u32>, context: Context) {
        if max == 0 {
            return;
        }
        let split = |again: u32, exit: u32| {
            let (first, second) = if greedy { (again, exit) } else { (exit, again) };
            Op::Split { first, second, guards: 0 }
        };
        let turn = |compiler: &mut Self| {
            if max > 1 && !groups.is_empty() {
                compiler.ops.push(Op::Clear { start: groups.start * 2, end: groups.end * 2 });
            }
            compiler.node(body, context);
        };
        let can_be_empty = body.can_be_empty();
        if min == max && is_small(body, UNROLL_BUDGET / min as usize) {
            return (0..min).for_each(|_| turn(self));
        }
        if !can_be_empty && min <= 1 && (max == 1 || max == UNBOUNDED) {
            let skip = (min == 0).then(|| self.reserve());
            let start = self.here();
            turn(self);
            if max == UNBOUNDED {
                self.ops.push(split(start, self.here() + 1));
            }
            if let Some(skip) = skip {
                self.ops[skip] = split(start, self.here());
            }
            return;
        }
        let (counter, mark) = (self.register(), self.register());
        self.ops.push(Op::Zero(counter));
        let (count, choice, start) = (self.reserve(), self.reserve(), self.here());
        self.ops.extend(can_be_empty.then_some(Op::Save(mark)));
        turn(self);
        self.ops.extend(can_be_empty.then_some(Op::Progress { mark, counter, min }));
        self.ops.extend([Op::Increment(counter), Op::Jump(count as u32)]);
        self.ops[count] = Op::Count { counter, min, max, body: start, exit: self.here() };
        self.ops[choice] = split(start, self.here());
    }
}

/// Whether a repetition takes the same text when it counts units as when it counts characters.
fn counts_by_units(set: &Set, min: u32, max: u32) -> bool {
    let excluded = set.complement();
    min <= 1 && max == UNBOUNDED && !excluded.overlaps(0xD800, 0xDFFF) && !excluded.overlaps(0x1_0000, LAST_CODE_POINT)
}

/// Whether a node is a run of at most `budget` characters and repetitions of characters.
fn is_small(node: &Node, budget: usize) -> bool {
    let is_single = |node: &Node| match node {
        Node::Repeat { body, .. } => matches!(**body, Node::Character(_)),
        _ => matches!(node, Node::Character(_)),
    };
    matches!(node, Node::Sequence(nodes) if !nodes.is_empty() && nodes.len() <= budget && nodes.iter().all(is_single))
}

/// Works out what can follow each choice, so that the matcher neither tries nor remembers hopeless ones.
fn add_guards<U: Unit>(program: &mut Program<U>) {
    for index in 0..program.ops.len() {
        let (guards, after) = (program.guards.len() as u32, index as u32 + 1);
        match program.ops[index] {
            Op::Split { first, second, .. } => {
                let pair = [first, second].map(|start| viable(program, start, GUARD_BUDGET));
                program.guards.extend(pair);
                program.ops[index] = Op::Split { first, second, guards };
            }
            Op::Look { negated, behind, after: end, .. } => {
                let first = if behind { Viable::ALL } else { viable(program, after, GUARD_BUDGET) };
                program.guards.push(first);
                program.ops[index] = Op::Look { negated, behind, after: end, guard: guards };
            }
            op @ (Op::Greedy { set, min, max, .. } | Op::Lazy { set, min, max, .. }) => {
                let next = viable(program, after, GUARD_BUDGET);
                program.guards.push(next);
                program.ops[index] = match op {
                    // Only one length can be followed by what must come next.
                    _ if !next.intersects(&program.sets[set as usize].viable) => Op::Possessive { set, min, max },
                    Op::Greedy { .. } => Op::Greedy { set, min, max, next: guards },
                    _ => Op::Lazy { set, min, max, next: guards },
                };
            }
            _ => {}
        }
    }
}

/// In a loop such as `(?:[^"\\]|\\.)*`, a set that is a whole turn, and that no other way on can start with, takes a run.
fn lengthen_turns<U: Unit>(program: &mut Program<U>) {
    let Program { ops, sets, guards, .. } = program;
    for index in 0..ops.len() - 1 {
        let end = if let Op::Jump(target) = ops[index + 1] { target as usize } else { index + 1 };
        let (Op::Set(set), Op::Split { .. }) = (ops[index], ops[end]) else { continue };
        // Follows the choices from the end of the turn that a member of the set leaves open.
        let allows = |guard: u32| guards[guard as usize].intersects(&sets[set as usize].viable);
        let only_choice = |&at: &usize| match ops[at] {
            Op::Split { first, second, guards } if allows(guards) != allows(guards + 1) => {
                Some(if allows(guards) { first } else { second } as usize)
            }
            _ => None,
        };
        if std::iter::successors(Some(end), only_choice).take(GUARD_BUDGET).last() == Some(index) {
            ops[index] = Op::Possessive { set, min: 1, max: UNBOUNDED };
        }
    }
}

/// Spares the matcher a walk along each long chain of splits.
pub(crate) fn tabulate_choices<U: Unit>(program: &mut Program<U>) {
    const ARMS: std::ops::RangeInclusive<usize> = 4..=u64::BITS as usize;
    for start in 0..program.ops.len() as u32 {
        let (mut arms, mut guards, mut at, mut last_guard) = (Vec::new(), Vec::new(), start, 0);
        while let Op::Split { first, second, guards: pair } = program.ops[at as usize]
            && second > at
            && arms.len() + 1 < *ARMS.end()
        {
            arms.push((first, at));
            guards.push(pair);
            (at, last_guard) = (second, pair + 1);
        }
        if !ARMS.contains(&(arms.len() + 1)) {
            continue;
        }
        for (first, &(_, split)) in (0..).zip(&arms) {
            program.ops[split as usize] = Op::Choose { choice: program.choices.len() as u32, first };
        }
        arms.push((at, at));
        guards.push(last_guard);
        let guards = guards.iter().rev().map(|&guard| &program.guards[guard as usize]);
        let bits = |symbol| guards.clone().fold(0, |bits, guard| bits << 1 | u64::from(guard.contains(symbol as u32)));
        let viable = Box::new(std::array::from_fn(bits));
        program.choices.push(Choice { viable, arms });
    }
}

/// What the text must go on with for the instructions from `start` to succeed.
pub(crate) fn viable<U: Unit>(program: &Program<U>, start: u32, budget: usize) -> Viable {
    let (mut viable, mut seen, mut pending) = (Viable::NONE, Vec::new(), vec![start]);
    while let Some(index) = pending.pop() {
        if seen.contains(&index) {
            continue;
        } else if seen.len() == budget {
            return Viable::ALL;
        }
        seen.push(index);
        match program.ops[index as usize] {
            Op::Unit(unit) => viable.insert(u32::from(unit).min(Viable::WIDE)),
            Op::Literal { start, .. } => viable.insert(program.literals[start as usize].into().min(Viable::WIDE)),
            Op::Set(set) | Op::Character { set, backward: false } => viable.add(&program.sets[set as usize].viable),
            Op::Greedy { set, min, .. } | Op::Possessive { set, min, .. } | Op::Lazy { set, min, .. } => {
                viable.add(&program.sets[set as usize].viable);
                pending.extend((min == 0).then_some(index + 1));
            }
            Op::Anchor(Anchor::End) => viable.insert(Viable::END),
            Op::Anchor(Anchor::LineEnd) => {
                [0xA, 0xD, Viable::WIDE, Viable::END].into_iter().for_each(|symbol| viable.insert(symbol));
            }
            Op::Split { first, second, .. } | Op::Count { body: first, exit: second, .. } => {
                pending.extend([first, second]);
            }
            Op::Look { negated: false, behind: false, .. } => pending.push(index + 1),
            Op::Jump(target) | Op::Look { after: target, .. } => pending.push(target),
            Op::Character { backward: true, .. } | Op::Backreference { .. } | Op::Choose { .. } | Op::Match => {
                return Viable::ALL;
            }
            Op::Save(_)
            | Op::Overwrite(_)
            | Op::Clear { .. }
            | Op::Zero(_)
            | Op::Increment(_)
            | Op::Progress { .. }
            | Op::Anchor(Anchor::Start | Anchor::LineStart | Anchor::WholeCharacter)
            | Op::WordBoundary { .. } => pending.push(index + 1),
        }
    }
    viable
}
