//! `await`, `yield` and `yield*`.

use perry_abi::RuntimeCall as Call;
use perry_abi::calls::ErrorKind;
use perry_abi::calls::coroutine::{ResumeMode, Suspension};
use perry_hir as hir;
use perry_mir::{Block, Edge, Op, Terminator, Type, Value};

use super::Builder;
use super::control::{Iterator, Jump};
use crate::coroutine::Point;
use crate::variables::Variable;
use perry_abi::calls::stepper;

/// How a coroutine was woken.
struct Resumption {
    point: u32,
    mode: Value,
    sent: Value,
}

/// The state of a `yield*`, and the places in its loop.
#[derive(Clone, Copy)]
struct Delegation {
    iterators: Variable,
    nexts: Variable,
    index: Variable,
    modes: Variable,
    messages: Variable,
    /// The value that is on its way to one of the blocks.
    outcome: Variable,
    header: Block,
    done: Block,
    /// Looks into a result object.
    answered: Block,
}

impl Builder<'_, '_> {
    fn suspend(&mut self, suspension: Suspension, value: Value) -> Resumption {
        let point = self.points.len() as u32;
        self.emit(Op::Suspend(suspension, point), &[value]);
        let (block, resume, undefined) = (self.block, self.new_block(), self.undefined());
        let [mode, sent] = [(); 2].map(|()| self.body.add_parameter(resume, Type::UNKNOWN));
        self.end(Terminator::Jump(Edge { block: resume, arguments: [undefined; 2].into() }), resume);
        let position = self.position;
        self.points.push(Point { block, resume, suspension, position });
        Resumption { point, mode, sent }
    }

    /// What follows runs in the state machine. The runtime itself handles `throw` and `return` before the start.
    pub(super) fn start_coroutine(&mut self) {
        let undefined = self.undefined();
        self.suspend(Suspension::Yield, undefined);
    }

    pub(super) fn await_value(&mut self, value: Value) -> Value {
        let Resumption { point, mode, sent } = self.suspend(Suspension::Await, value);
        self.reject(mode, true, |code| code.throw(sent));
        self.emit(Op::Resumed(point), &[sent])
    }

    fn await_if_async(&mut self, value: Value) -> Value {
        if self.function.is_async { self.await_value(value) } else { value }
    }

    pub(super) fn yield_value(&mut self, value: Value) -> Value {
        let value = self.await_if_async(value);
        let Resumption { point, mode, sent } = self.suspend(Suspension::Yield, value);
        let blocks = self.switch(mode, 3);
        blocks[1..].iter().for_each(|&block| self.body.blocks[block].cold = true);
        self.block = blocks[ResumeMode::Throw as usize];
        self.throw(sent);
        self.block = blocks[ResumeMode::Return as usize];
        let result = self.await_if_async(sent);
        self.go(Jump::Return, result);
        self.block = blocks[ResumeMode::Next as usize];
        self.emit(Op::Resumed(point), &[sent])
    }

    /// A real iterator, and its `next` method.
    pub(super) fn get_iterator(&mut self, iterable: Value, origin: &hir::Expr, is_async: bool) -> (Value, Value) {
        let operands = [iterable, self.int(is_async), self.description_value(origin)];
        let iterator = self.runtime(Call::GetIterator, &operands);
        (iterator, self.get(iterator, "next"))
    }

    /// What a method of such an iterator gave, awaited if need be, and checked.
    pub(super) fn iterator_result(&mut self, result: Value) -> Value {
        let result = self.await_if_async(result);
        self.require_object(result, "Iterator result % is not an object");
        result
    }

    pub(super) fn close_delegate(&mut self, iterator: Value) {
        let operands = [iterator, self.undefined(), self.int(ResumeMode::Return as i32), self.empty()];
        let (result, done) = (self.runtime(Call::Delegate, &operands), self.new_block());
        let missing = self.is(Type::EMPTY, result);
        self.divert(missing, true, done);
        self.iterator_result(result);
        self.fall_into(done);
    }

    /// <https://tc39.es/ecma262/#sec-generator-function-definitions-runtime-semantics-evaluation>
    pub(super) fn yield_all(&mut self, iterable: Value, origin: &hir::Expr) -> Value {
        let (iterator, next) = match self.function.is_async {
            true => self.get_iterator(iterable, origin, true),
            false => {
                let opened = self.open_iterator(iterable, Some(origin));
                (opened.object, opened.next)
            }
        };
        let [first, throwing, returning] =
            [ResumeMode::Next, ResumeMode::Throw, ResumeMode::Return].map(|it| self.int(it as i32));
        let (undefined, zero) = (self.undefined(), self.int(0));
        let [iterators, nexts, index, modes, messages] =
            [iterator, next, zero, first, undefined].map(|it| self.variable(it));
        let (header, unsupported, finished) = (self.new_block(), self.cold_block(), self.new_block());
        let (outcome, done, answered) = (self.declare(), self.new_block(), self.new_block());
        let delegation = Delegation { iterators, nexts, index, modes, messages, outcome, header, done, answered };
        self.fall_into(header);

        let (mode, sent) = (self.read(modes), self.read(messages));
        if !self.function.is_async {
            self.delegate_to_builtin(delegation);
        }
        let operands = [self.read(iterators), self.read(nexts), mode, sent];
        let result = self.runtime(Call::Delegate, &operands);
        let missing = self.is(Type::EMPTY, result);
        self.divert(missing, true, unsupported);
        let result = self.iterator_result(result);
        self.write(outcome, result);
        self.fall_into(answered);
        let result = self.read(outcome);
        let is_done = self.get(result, "done");
        self.divert(is_done, true, finished);
        let resumed = if self.function.is_async {
            let value = self.get(result, "value");
            self.suspend(Suspension::Yield, value)
        } else {
            self.suspend(Suspension::YieldResult, result)
        };
        self.write(modes, resumed.mode);
        self.write(messages, resumed.sent);
        if self.function.is_async {
            let is_return = self.runtime(Call::StrictEqual, &[resumed.mode, returning]);
            self.divert(is_return, false, header);
            let settle = |this: &mut Self| {
                let awaited = this.await_value(resumed.sent);
                this.write(messages, awaited);
            };
            self.try_catch(settle, |this, exception| {
                this.write(modes, throwing);
                this.write(messages, exception);
            });
        }
        self.jump(header, unsupported);

        let (no_return, no_throw) = (self.new_block(), self.new_block());
        let is_return = self.runtime(Call::StrictEqual, &[mode, returning]);
        self.branch(is_return, no_return, no_throw);
        let value = self.await_if_async(sent);
        self.go(Jump::Return, value);
        self.block = no_throw;
        self.close_delegate(operands[0]);
        self.throw_error(ErrorKind::Type, "The iterator does not provide a 'throw' method.");

        self.block = finished;
        let value = self.get(result, "value");
        let (returned, carry_on) = (self.cold_block(), self.new_block());
        let is_return = self.runtime(Call::StrictEqual, &[mode, returning]);
        self.branch(is_return, returned, carry_on);
        self.go(Jump::Return, value);
        self.block = carry_on;
        self.write(outcome, value);
        self.fall_into(done);
        self.read(outcome)
    }

    /// One turn of `yield*` over an array or a built-in iterator, which needs no result object. Carries on if the
    /// iterator is of any other kind, or the turn is a `throw` or a `return`.
    fn delegate_to_builtin(&mut self, delegation: Delegation) {
        let Delegation { iterators, nexts, index, modes, messages, outcome, header, done, answered } = delegation;
        let [iterator, next, mode, sent] = [iterators, nexts, modes, messages].map(|it| self.read(it));
        let [general, generator, yields] = [(); 3].map(|()| self.new_block());
        let abrupt = self.cold_block();
        self.divert(mode, true, abrupt);
        let is_builtin = self.is(Type::EMPTY | Type::NUMBER, next);
        self.divert(is_builtin, false, general);
        let (expected, undefined) = (self.int(stepper::GENERATOR), self.undefined());
        let is_generator = self.runtime(Call::StrictEqual, &[next, expected]);
        self.divert(is_generator, true, generator);
        self.write(outcome, undefined);
        let value = self.step(Iterator { object: iterator, next, index }, done);
        self.write(outcome, value);
        self.jump(yields, generator);

        let value = self.runtime(Call::ResumeGenerator, &[iterator, sent]);
        self.write(outcome, value);
        let (suspension, passed_on) = (self.runtime(Call::LastSuspension, &[iterator]), self.cold_block());
        let cases = [(Suspension::Yield, yields), (Suspension::Return, done)];
        let cases = cases.map(|(suspension, block)| (suspension as i32, Edge::from(block))).into();
        self.end(Terminator::Switch { value: suspension, cases, default: passed_on.into() }, passed_on);
        self.jump(answered, yields);

        let value = self.read(outcome);
        let resumed = self.suspend(Suspension::Yield, value);
        self.write(modes, resumed.mode);
        self.write(messages, resumed.sent);
        self.jump(header, abrupt);

        let is_array = self.is(Type::EMPTY, next);
        self.divert(is_array, false, general);
        let (position, stepper) = (self.read(index), self.int(stepper::OTHER));
        let real = self.runtime(Call::RealIterator, &[iterator, position]);
        self.write(iterators, real);
        self.write(nexts, stepper);
        self.fall_into(general);
    }
}
