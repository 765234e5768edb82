//! Jumps, and what must happen on the way: `finally` blocks, and closing iterators.

use perry_abi::RuntimeCall as Call;
use perry_hir::{self as hir, Label};
use perry_mir::{Block, Op, Terminator, Type, Value};

use super::Builder;
use crate::variables::Variable;

/// An iterator that the four `Iterator` calls step.
#[derive(Clone, Copy)]
pub struct Iterator {
    pub object: Value,
    pub next: Value,
    pub index: Variable,
}

/// Work that is small enough to repeat at each way out of a region.
#[derive(Clone, Copy)]
pub enum Cleanup {
    /// Closes the iterator, unless the variable says that it is done.
    Iterator(Iterator, Option<Variable>),
    AsyncIterator(Value),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    Break(Label),
    Continue(Label),
    Return,
}

/// How a `finally` block was reached.
pub struct Completion {
    /// [`NORMAL`], [`THROWN`], or the position of a jump in `jumps`, counted on from those.
    pub token: Variable,
    /// What was thrown. It is kept apart from what is returned, so that predictions of the two do not mix.
    pub error: Variable,
    result: Variable,
    entry: Block,
    jumps: Vec<Jump>,
}

const NORMAL: i64 = 0;
pub const THROWN: i64 = 1;

pub enum Control {
    Target {
        label: Label,
        exit: Block,
        next_turn: Block,
    },
    /// With the handler that is in force outside it.
    Cleanup(Cleanup, Option<Block>),
    Finally(Completion),
}

impl Builder<'_, '_> {
    /// Runs `body` where `break` goes to `exit`, and `continue` to `next_turn`.
    pub(super) fn with_target(&mut self, label: Label, exit: Block, next_turn: Block, body: impl FnOnce(&mut Self)) {
        self.controls.push(Control::Target { label, exit, next_turn });
        body(self);
        self.controls.pop();
    }

    /// Runs `body`, and `handle` with whatever it throws. Both carry on to what follows.
    pub(super) fn try_catch(&mut self, body: impl FnOnce(&mut Self), handle: impl FnOnce(&mut Self, Value)) {
        let (landing, done) = (self.cold_block(), self.new_block());
        let outer = self.handler.replace(landing);
        body(self);
        self.handler = outer;
        self.jump(done, landing);
        let exception = self.emit(Op::TakeException, &[]);
        handle(self, exception);
        self.fall_into(done);
    }

    /// Runs `body`, and cleans up if it throws or jumps out.
    pub(super) fn with_cleanup(&mut self, cleanup: Cleanup, body: impl FnOnce(&mut Self)) {
        self.controls.push(Control::Cleanup(cleanup, self.handler));
        let guarded = |this: &mut Self| {
            body(this);
            this.controls.pop();
        };
        self.try_catch(guarded, |this, exception| {
            this.clean_up(cleanup, true);
            this.throw(exception);
        });
    }

    pub(super) fn clean_up(&mut self, cleanup: Cleanup, throwing: bool) {
        match cleanup {
            Cleanup::Iterator(iterator, done) => {
                let end = done.map(|done| {
                    let (done, end) = (self.read(done), self.new_block());
                    self.divert(done, true, end);
                    end
                });
                let operands = [iterator.object, iterator.next, self.read(iterator.index), self.int(throwing)];
                self.runtime(Call::IteratorClose, &operands);
                end.into_iter().for_each(|end| self.fall_into(end));
            }
            Cleanup::AsyncIterator(iterator) if throwing => self.try_catch(|it| it.close_delegate(iterator), |_, _| {}),
            Cleanup::AsyncIterator(iterator) => self.close_delegate(iterator),
        }
    }

    /// Runs `finally` once, however `body` ends, and then resumes that ending.
    pub(super) fn try_finally(&mut self, body: impl FnOnce(&mut Self), finally: impl FnOnce(&mut Self, &Completion)) {
        let undefined = self.undefined();
        let (token, error, result) = (self.declare(), self.variable(undefined), self.variable(undefined));
        let entry = self.new_block();
        self.controls.push(Control::Finally(Completion { token, error, result, entry, jumps: Vec::new() }));
        let complete = |this: &mut Self, kind: i64| {
            let kind = this.int(kind);
            this.write(token, kind);
        };
        let normally = |this: &mut Self| {
            body(this);
            complete(this, NORMAL);
        };
        self.try_catch(normally, |this, exception| {
            this.write(error, exception);
            complete(this, THROWN);
        });
        let Some(Control::Finally(completion)) = self.controls.pop() else { unreachable!("controls nest") };
        self.fall_into(entry);
        finally(self, &completion);
        let (token, error, result) = (self.read(token), self.read(error), self.read(result));
        let blocks = self.switch(token, 2 + completion.jumps.len());
        self.block = blocks[THROWN as usize];
        self.body.blocks[blocks[THROWN as usize]].cold = true;
        self.throw(error);
        for (&jump, &block) in completion.jumps.iter().zip(&blocks[2..]) {
            self.block = block;
            self.go(jump, result);
        }
        self.block = blocks[NORMAL as usize];
    }

    /// Leaves for the target of `jump`. `value` is what a return gives.
    pub(super) fn go(&mut self, jump: Jump, value: Value) {
        let handler = self.handler;
        let mut left = Vec::new();
        loop {
            match self.controls.last_mut() {
                None => {
                    self.handler = None;
                    break self.finish(value);
                }
                Some(&mut Control::Target { label, exit, .. }) if jump == Jump::Break(label) => {
                    break self.leave(Terminator::Jump(exit.into()));
                }
                Some(&mut Control::Target { label, next_turn, .. }) if jump == Jump::Continue(label) => {
                    break self.leave(Terminator::Jump(next_turn.into()));
                }
                Some(Control::Finally(completion)) => {
                    if !completion.jumps.contains(&jump) {
                        completion.jumps.push(jump);
                    }
                    let index = completion.jumps.iter().take_while(|&&known| known != jump).count();
                    let Completion { token, result, entry, .. } = *completion;
                    let index = self.int(THROWN + 1 + index as i64);
                    self.write(token, index);
                    self.write(result, value);
                    break self.leave(Terminator::Jump(entry.into()));
                }
                Some(_) => left.extend(self.controls.pop()),
            }
            if let Some(&Control::Cleanup(cleanup, outer)) = left.last() {
                self.handler = outer;
                self.clean_up(cleanup, false);
            }
        }
        self.controls.extend(left.into_iter().rev());
        self.handler = handler;
    }

    pub(super) fn open_iterator(&mut self, iterable: Value, origin: Option<&hir::Expr>) -> Iterator {
        let text = match origin {
            Some(origin) => self.description_value(origin),
            None => self.undefined(),
        };
        let object = self.runtime(Call::IteratorOpen, &[iterable, text]);
        let (next, zero) = (self.runtime(Call::IteratorMethod, &[iterable, object]), self.int(0));
        Iterator { object, next, index: self.variable(zero) }
    }

    /// The next value. Goes to `end` if there is none.
    pub(super) fn step(&mut self, iterator: Iterator, end: Block) -> Value {
        let index = self.read(iterator.index);
        let value = self.runtime(Call::IteratorStep, &[iterator.object, iterator.next, index]);
        let finished = self.is(Type::EMPTY, value);
        self.divert(finished, true, end);
        self.count(iterator.index);
        value
    }

    /// Adds one to a counter, which cannot throw.
    pub(super) fn count(&mut self, counter: Variable) {
        let (old, handler) = (self.read(counter), self.handler.take());
        let new = self.runtime(Call::Increment, &[old]);
        self.handler = handler;
        self.write(counter, new);
    }
}
