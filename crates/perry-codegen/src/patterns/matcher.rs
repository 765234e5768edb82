//! One program of `perry-regex`, as a [`Searcher`](perry_abi::program::Searcher).
//!
//! It does what that crate's matcher does. Each instruction is a block whose parameters are the position and the top of
//! the stack of choices. A choice is three `u32`s: the number of the block that takes it up, a position and a detail.

use super::classes::{Class, Tables};
use crate::lower::builder::{Builder, at, indexed};
use perry_abi::program::search_result;
use perry_lir::{
    BinaryOp, Block, Condition, Function, Memory, Region, Signature, Symbol, Terminator, Tier, Type, Value,
};
use perry_regex::{Anchor, Op, Program, UNBOUNDED, UNSET, Unit, Viable};

/// What the code around the instructions costs, in instructions.
pub const FIXED_COST: usize = 4;
const CHOICE_BYTES: u64 = 12;
/// A set with more ranges than this above Latin-1 is better searched by the runtime.
const MAX_WIDE_RANGES: usize = 10;

pub fn signature() -> Signature {
    Signature { parameters: vec![Type::I64; 6], result: Type::I64 }
}

/// Those of the program, and then one for each look-around.
pub fn register_count<U>(program: &Program<U>) -> u32 {
    program.register_count + program.ops.iter().filter(|op| matches!(op, Op::Look { .. })).count() as u32
}

/// It has no surrogate pairs to join, no case to fold in a backreference, and no group within a look-around.
pub fn supports<U>(program: &Program<U>) -> bool {
    let captures = |op: &Op| match *op {
        Op::Save(register) | Op::Clear { start: register, .. } => register < program.group_count * 2,
        _ => false,
    };
    let is_supported = |(index, op): (usize, &Op)| match *op {
        Op::Backreference { folding, backward, .. } => folding.is_none() && !backward,
        Op::Look { after, .. } => !program.ops[index..after as usize].iter().any(captures),
        _ => true,
    };
    !program.unicode
        && program.ops.iter().enumerate().all(is_supported)
        && program.sets.iter().all(|set| Class::of_set(set).wide_ranges().len() <= MAX_WIDE_RANGES)
}

pub fn compile<U: Unit>(program: &Program<U>, symbol: Symbol, tables: &mut Tables) -> Function {
    let mut b = Builder::new(symbol, "pattern".into(), Tier::Warm);
    let [text, length, from, last, registers, stack] = [(); 6].map(|()| b.parameter(Function::ENTRY, Type::I64));
    let blocks = program.ops.iter().map(|_| block_with(&mut b, 2)).collect();
    let (backtrack, advance, overflow) = (block_with(&mut b, 1), b.block(), b.cold_block());
    let (resumptions, looks, top) = (Vec::new(), Vec::new(), stack);
    let mut compiler = Compiler {
        b,
        program,
        tables,
        text,
        length,
        registers,
        stack,
        blocks,
        backtrack,
        advance,
        overflow,
        resumptions,
        looks,
        has_choices: false,
        next_look: program.register_count,
        top,
    };
    compiler.search(from, last);
    (0..program.ops.len()).for_each(|index| compiler.instruction(index));
    compiler.finish()
}

fn block_with(b: &mut Builder, count: usize) -> Block {
    let block = b.block();
    (0..count).for_each(|_| _ = b.parameter(block, Type::I64));
    block
}

struct Compiler<'c, U> {
    b: Builder,
    program: &'c Program<U>,
    tables: &'c mut Tables,
    text: Value,
    length: Value,
    registers: Value,
    /// The bottom of the stack. The word before it holds its limit.
    stack: Value,
    blocks: Vec<Block>,
    /// Takes up the last choice, given the top.
    backtrack: Block,
    /// Gives up on this start, which is in the first register.
    advance: Block,
    overflow: Block,
    /// By their numbers. Each is given the top, with the choice popped.
    resumptions: Vec<Block>,
    /// The open look-arounds: the register that has the depth of the stack, and the instruction.
    looks: Vec<(u32, Op)>,
    /// Whether the stack may hold anything at the current instruction.
    has_choices: bool,
    next_look: u32,
    top: Value,
}

impl<U: Unit> Compiler<'_, U> {
    fn enter<const N: usize>(&mut self, block: Block) -> [Value; N] {
        self.b.current = block;
        std::array::from_fn(|index| self.b.function.blocks[block].parameters[index])
    }

    fn go(&mut self, instruction: usize, position: Value) {
        self.b.jump(self.blocks[instruction], &[position, self.top]);
    }

    /// A block that only jumps.
    fn detour(&mut self, target: Block, arguments: &[Value]) -> Block {
        let (block, current) = (self.b.block(), self.b.current);
        self.b.current = block;
        self.b.jump(target, arguments);
        self.b.current = current;
        block
    }

    fn failure(&mut self) -> Block {
        if self.has_choices { self.detour(self.backtrack, &[self.top]) } else { self.advance }
    }

    fn add(&mut self, value: Value, amount: i64) -> Value {
        if amount == 0 { value } else { self.b.binary_with(BinaryOp::Add, value, amount as u64) }
    }

    fn below(&mut self, left: Value, right: Value) -> Value {
        self.b.compare(Condition::UnsignedLess, left, right)
    }

    fn unit(&mut self, position: Value, ahead: u32) -> Value {
        let (memory, size) = if U::WIDE { (Memory::U16, 2) } else { (Memory::U8, 1) };
        self.b.load_narrow(Type::I64, memory, indexed(self.text, ahead * size, position, size), Region::ANY)
    }

    fn load(&mut self, base: Value, word: u32) -> Value {
        self.b.load_narrow(Type::I64, Memory::U32, at(base, word * 4), Region::ANY)
    }

    fn store(&mut self, base: Value, word: u32, value: Value) {
        self.b.store_narrow(Memory::U32, at(base, word * 4), Region::ANY, value);
    }

    fn class(&self, set: u32) -> Class {
        Class::of_set(&self.program.sets[set as usize])
    }

    /// Carries on if `position` is below `limit`, and has a member of the class.
    fn require_member(&mut self, class: &Class, position: Value, limit: Value, otherwise: Block) {
        let is_inside = self.below(position, limit);
        self.b.require(is_inside, otherwise);
        let unit = self.unit(position, 0);
        self.tables.require(&mut self.b, class, unit, U::WIDE, otherwise);
    }

    fn require_viable(&mut self, guard: &Viable, position: Value, otherwise: Block) {
        if *guard == Viable::ALL {
            return;
        }
        let (viable, is_inside) = (self.b.block(), self.below(position, self.length));
        self.b.require(is_inside, if guard.contains(Viable::END) { viable } else { otherwise });
        let unit = self.unit(position, 0);
        self.tables.require(&mut self.b, &Class::of_guard(guard), unit, U::WIDE, otherwise);
        self.b.jump(viable, &[]);
        self.b.current = viable;
    }

    /// Where a run of the class from `position` ends, which is at `limit` at the latest.
    fn run_end(&mut self, class: &Class, position: Value, limit: Value) -> Value {
        let (turn, done) = (block_with(&mut self.b, 1), self.b.block());
        self.b.jump(turn, &[position]);
        let [end] = self.enter(turn);
        self.require_member(class, end, limit, done);
        let next = self.add(end, 1);
        self.b.jump(turn, &[next]);
        self.b.current = done;
        end
    }

    fn limit(&mut self, position: Value, max: u32) -> Value {
        if max == UNBOUNDED {
            return self.length;
        }
        let farthest = self.add(position, max.into());
        let is_inside = self.below(farthest, self.length);
        self.b.select(is_inside, farthest, self.length)
    }

    /// Remembers a choice. `resume` writes what takes it up, given its position and detail.
    fn push(&mut self, position: Value, detail: Value, resume: impl FnOnce(&mut Self, Value, Value)) {
        let (block, current, top) = (block_with(&mut self.b, 1), self.b.current, self.top);
        self.resumptions.push(block);
        let number = self.resumptions.len() as u64 - 1;
        self.has_choices = true;
        [self.top] = self.enter(block);
        let (saved_position, saved_detail) = (self.load(self.top, 1), self.load(self.top, 2));
        resume(self, saved_position, saved_detail);

        self.b.current = current;
        let before = self.add(self.stack, -8);
        let limit = self.b.load(Type::I64, at(before, 0), Region::ANY);
        let has_room = self.below(top, limit);
        self.b.require(has_room, self.overflow);
        let number = self.b.word(number);
        (0..).zip([number, position, detail]).for_each(|(word, value)| self.store(top, word, value));
        self.top = self.add(top, CHOICE_BYTES as i64);
    }

    /// Sets a register, to be restored on backtracking.
    fn assign(&mut self, register: u32, value: Value) {
        let old = self.load(self.registers, register);
        self.store(self.registers, register, value);
        self.push(old, old, |this, old, _| {
            this.store(this.registers, register, old);
            this.b.jump(this.backtrack, &[this.top]);
        });
    }

    /// The loop over the places where a match may start.
    fn search(&mut self, from: Value, last: Value) {
        let unset = self.b.word(UNSET.into());
        let is_overwritten =
            |register| self.program.ops.iter().any(|op| matches!(*op, Op::Overwrite(it) if it == register));
        let optional: Vec<_> =
            (2..self.program.group_count * 2).filter(|&register| !is_overwritten(register)).collect();
        optional.into_iter().for_each(|register| self.store(self.registers, register, unset));
        let (attempt, following, absent) = (block_with(&mut self.b, 1), block_with(&mut self.b, 1), self.b.block());
        self.b.jump(attempt, &[from]);

        let [start] = self.enter(attempt);
        let barren = if self.program.is_anchored() { absent } else { self.detour(following, &[start]) };
        self.require_viable(&self.program.first_units(), start, barren);
        self.store(self.registers, 0, start);
        self.go(0, start);

        self.b.current = self.advance;
        if self.program.is_anchored() {
            self.b.jump(absent, &[]);
        } else {
            let mut failed = self.load(self.registers, 0);
            if let Some(set) = self.program.leading_run() {
                failed = self.run_end(&self.class(set), failed, last);
            }
            self.b.jump(following, &[failed]);
        }

        let [failed] = self.enter(following);
        let (has_more, next) = (self.below(failed, last), self.add(failed, 1));
        self.b.require(has_more, absent);
        self.b.jump(attempt, &[next]);
        self.give(absent, search_result::ABSENT);
        self.give(self.overflow, search_result::NEEDS_ROOM);
    }

    fn give(&mut self, block: Block, result: u64) {
        self.b.current = block;
        let result = self.b.word(result);
        self.b.terminate(Terminator::Return(result));
    }

    fn finish(mut self) -> Function {
        let [top] = self.enter(self.backtrack);
        let has_choice = self.below(self.stack, top);
        self.b.require(has_choice, self.advance);
        let top = self.add(top, -(CHOICE_BYTES as i64));
        let value = self.b.load_narrow(Type::I32, Memory::I32, at(top, 0), Region::ANY);
        let edge = |&block| perry_lir::Edge { block, arguments: [top][..].into() };
        let mut cases: Vec<_> = (0..).zip(self.resumptions.iter().map(edge)).collect();
        let default = cases.pop().map_or(self.advance.into(), |(_, edge)| edge);
        self.b.terminate(if cases.is_empty() {
            Terminator::Jump(default)
        } else {
            Terminator::Switch { value, cases, default }
        });
        self.b.finish()
    }

    fn instruction(&mut self, index: usize) {
        let (program, position);
        (program, [position, self.top]) = (self.program, self.enter(self.blocks[index]));
        // A loop brings the choices of its later instructions back to its first.
        self.has_choices |= program.ops[index..].iter().any(|op| match *op {
            Op::Split { first, second, .. } => first.min(second) as usize == index,
            Op::Jump(target) => target as usize == index,
            _ => false,
        });
        let (failure, length) = (self.failure(), self.length);
        let end = match program.ops[index] {
            Op::Unit(unit) => self.literal(&[unit.into()], position, failure),
            Op::Literal { start, length } => {
                let units = program.literals[start as usize..][..length as usize].iter().map(|&unit| unit.into());
                self.literal(&units.collect::<Vec<_>>(), position, failure)
            }
            Op::Set(set) | Op::Character { set, backward: false } => {
                self.require_member(&self.class(set), position, length, failure);
                self.add(position, 1)
            }
            Op::Character { set, backward: true } => {
                let before = self.add(position, -1);
                self.require_member(&self.class(set), before, length, failure);
                before
            }
            Op::Possessive { set, min, max } => self.run(set, min, max, position, failure).1,
            Op::Greedy { set, min, max, next } => {
                let (shortest, longest) = self.run(set, min, max, position, failure);
                return self.give_back(index, &program.guards[next as usize], shortest, longest);
            }
            Op::Lazy { set, min, max, next } => {
                let (limit, (_, shortest)) = (self.limit(position, max), self.run(set, min, min, position, failure));
                return self.take_more(index, set, &program.guards[next as usize], shortest, limit);
            }
            Op::Split { first, second, guards } => {
                let [first_guard, second_guard] = [guards, guards + 1].map(|guard| &program.guards[guard as usize]);
                let [only_first, only_second] =
                    [first, second].map(|target| self.detour(self.blocks[target as usize], &[position, self.top]));
                self.require_viable(first_guard, position, only_second);
                if first_guard.intersects(second_guard) {
                    self.require_viable(second_guard, position, only_first);
                    self.push(position, position, |this, position, _| this.go(second as usize, position));
                }
                return self.go(first as usize, position);
            }
            Op::Jump(target) => return self.go(target as usize, position),
            Op::Count { counter, min, max, body, exit } => {
                let count = self.load(self.registers, counter);
                let [body, exit] =
                    [body, exit].map(|target| self.detour(self.blocks[target as usize], &[position, self.top]));
                let (has_least, has_most) = (self.b.at_least(count, min.into()), self.b.at_least(count, max.into()));
                self.b.require(has_least, body);
                self.b.leave_if(has_most, exit);
                position
            }
            look @ Op::Look { negated, after, guard, .. } => {
                let absent =
                    if negated { self.detour(self.blocks[after as usize], &[position, self.top]) } else { failure };
                self.require_viable(&program.guards[guard as usize], position, absent);
                let depth = self.b.binary(BinaryOp::Subtract, self.top, self.stack);
                self.store(self.registers, self.next_look, depth);
                self.looks.push((self.next_look, look));
                self.next_look += 1;
                self.push(position, position, |this, position, _| match negated {
                    true => this.go(after as usize, position),
                    false => this.b.jump(this.backtrack, &[this.top]),
                });
                position
            }
            Op::Match => return self.accept(position),
            Op::Backreference { group, .. } => self.backreference(group, position, failure),
            op => {
                self.in_place(op, position, failure);
                position
            }
        };
        self.go(index + 1, end);
    }

    /// The instructions that take no text, and go on to the next.
    fn in_place(&mut self, op: Op, position: Value, failure: Block) {
        match op {
            Op::Overwrite(register) => self.store(self.registers, register, position),
            Op::Save(register) => self.assign(register, position),
            Op::Clear { start, end } => {
                let unset = self.b.word(UNSET.into());
                (start..end).for_each(|register| self.assign(register, unset));
            }
            Op::Zero(register) => {
                let zero = self.b.word(0);
                self.assign(register, zero);
            }
            Op::Increment(register) => {
                let count = self.load(self.registers, register);
                let count = self.add(count, 1);
                self.assign(register, count);
            }
            Op::Progress { mark, counter, min } => {
                let (mark, count) = (self.load(self.registers, mark), self.load(self.registers, counter));
                let (is_stuck, has_least) =
                    (self.b.compare(Condition::Equal, mark, position), self.b.at_least(count, min.into()));
                let is_futile = self.b.binary(BinaryOp::And, is_stuck, has_least);
                self.b.leave_if(is_futile, failure);
            }
            Op::Anchor(anchor) => self.anchor(anchor, position, failure),
            Op::WordBoundary { word, negated } => {
                let before = self.add(position, -1);
                let [left, right] = [before, position].map(|position| self.is_member(word, position));
                let holds = self.b.compare(if negated { Condition::Equal } else { Condition::NotEqual }, left, right);
                self.b.require(holds, failure);
            }
            _ => unreachable!("{op:?} moves"),
        }
    }

    /// One or zero.
    fn is_member(&mut self, set: u32, position: Value) -> Value {
        let (done, zero, one) = (block_with(&mut self.b, 1), self.b.word(0), self.b.word(1));
        let outside = self.detour(done, &[zero]);
        self.require_member(&self.class(set), position, self.length, outside);
        self.b.jump(done, &[one]);
        self.b.enter_join(done)
    }

    fn anchor(&mut self, anchor: Anchor, position: Value, failure: Block) {
        let (holds, is_start) = (self.b.block(), matches!(anchor, Anchor::Start | Anchor::LineStart));
        let edge = if is_start { self.b.word(0) } else { self.length };
        let is_at_edge = self.b.compare(Condition::Equal, position, edge);
        if matches!(anchor, Anchor::Start | Anchor::End) {
            self.b.branch(is_at_edge, holds, failure);
        } else {
            self.b.leave_if(is_at_edge, holds);
            let neighbour = self.add(position, -i64::from(is_start));
            let unit = self.unit(neighbour, 0);
            self.tables.require(&mut self.b, &Class::line_terminators(), unit, U::WIDE, failure);
            self.b.jump(holds, &[]);
        }
        self.b.current = holds;
    }

    fn literal(&mut self, units: &[u32], position: Value, failure: Block) -> Value {
        let end = self.add(position, units.len() as i64);
        let is_past = self.below(self.length, end);
        self.b.leave_if(is_past, failure);
        for (ahead, &expected) in (0..).zip(units) {
            let unit = self.unit(position, ahead);
            let is_equal = self.b.equals(unit, expected.into());
            self.b.require(is_equal, failure);
        }
        end
    }

    /// The shortest and the longest end of a repetition.
    fn run(&mut self, set: u32, min: u32, max: u32, position: Value, failure: Block) -> (Value, Value) {
        const MAX_UNROLLED: u32 = 4;
        let (class, shortest) = (self.class(set), self.add(position, min.into()));
        let unrolled = if min <= MAX_UNROLLED { min } else { 0 };
        for ahead in 0..unrolled {
            let place = self.add(position, ahead.into());
            self.require_member(&class, place, self.length, failure);
        }
        if unrolled == max {
            return (shortest, shortest);
        }
        let (rest, limit) = (self.add(position, unrolled.into()), self.limit(position, max));
        let end = self.run_end(&class, rest, limit);
        if unrolled < min {
            let is_short = self.below(end, shortest);
            self.b.leave_if(is_short, failure);
        }
        (shortest, end)
    }

    /// Goes on from the last viable end of a greedy repetition, and remembers the earlier ones.
    fn give_back(&mut self, index: usize, guard: &Viable, shortest: Value, longest: Value) {
        let (turn, shorter) = (block_with(&mut self.b, 3), block_with(&mut self.b, 3));
        self.b.jump(turn, &[longest, shortest, self.top]);

        let [end, shortest, top] = self.enter(shorter);
        self.top = top;
        let (failure, can_shrink, before) = (self.failure(), self.below(shortest, end), self.add(end, -1));
        self.b.require(can_shrink, failure);
        self.b.jump(turn, &[before, shortest, top]);

        let [end, shortest, top] = self.enter(turn);
        self.top = top;
        let hopeless = self.detour(shorter, &[end, shortest, top]);
        self.require_viable(guard, end, hopeless);
        // Nothing comes back from the end of the whole pattern.
        if !self.program.ops[index + 1..].iter().all(|op| matches!(op, Op::Overwrite(_) | Op::Match)) {
            self.push(end, shortest, |this, end, shortest| this.b.jump(shorter, &[end, shortest, this.top]));
        }
        self.go(index + 1, end);
    }

    /// Goes on from the first viable end of a lazy repetition, and remembers the later ones.
    fn take_more(&mut self, index: usize, set: u32, guard: &Viable, shortest: Value, limit: Value) {
        let (turn, longer) = (block_with(&mut self.b, 3), block_with(&mut self.b, 3));
        self.b.jump(turn, &[shortest, limit, self.top]);

        let [end, limit, top] = self.enter(longer);
        self.top = top;
        let failure = self.failure();
        self.require_member(&self.class(set), end, limit, failure);
        let after = self.add(end, 1);
        self.b.jump(turn, &[after, limit, top]);

        let [end, limit, top] = self.enter(turn);
        self.top = top;
        let hopeless = self.detour(longer, &[end, limit, top]);
        self.require_viable(guard, end, hopeless);
        self.push(end, limit, |this, end, limit| this.b.jump(longer, &[end, limit, this.top]));
        self.go(index + 1, end);
    }

    fn backreference(&mut self, group: u32, position: Value, failure: Block) -> Value {
        let (start, end) = (self.load(self.registers, group * 2), self.load(self.registers, group * 2 + 1));
        let (turn, done) = (block_with(&mut self.b, 2), block_with(&mut self.b, 1));
        let (is_open, empty) = (self.b.equals(end, UNSET.into()), self.detour(done, &[position]));
        self.b.leave_if(is_open, empty);
        self.b.jump(turn, &[start, position]);

        let [cursor, position] = self.enter(turn);
        let (has_more, is_inside, whole) =
            (self.below(cursor, end), self.below(position, self.length), self.detour(done, &[position]));
        self.b.require(has_more, whole);
        self.b.require(is_inside, failure);
        let (expected, found) = (self.unit(cursor, 0), self.unit(position, 0));
        let is_equal = self.b.compare(Condition::Equal, expected, found);
        self.b.require(is_equal, failure);
        let next = [cursor, position].map(|place| self.add(place, 1));
        self.b.jump(turn, &next);
        self.b.enter_join(done)
    }

    /// The end of the pattern, or of a look-around, whose choices are then dropped.
    fn accept(&mut self, position: Value) {
        let Some((register, Op::Look { negated, after, .. })) = self.looks.pop() else {
            self.store(self.registers, 1, position);
            return self.give(self.b.current, search_result::FOUND);
        };
        let depth = self.load(self.registers, register);
        self.top = self.b.binary(BinaryOp::Add, self.stack, depth);
        if negated {
            return self.b.jump(self.backtrack, &[self.top]);
        }
        let start = self.load(self.top, 1);
        self.go(after as usize, start);
    }
}
