//! `await`, `yield` and `yield*`.

use perry_abi::RuntimeCall as Call;
use perry_abi::calls::ErrorKind;
use perry_abi::calls::coroutine::{ResumeMode, Suspension};
use perry_hir as hir;
use perry_mir::{Edge, Op, Terminator, Type, Value};

use super::Builder;
use super::control::Jump;
use crate::coroutine::Point;

/// How a coroutine was woken.
struct Resumption {
    point: u32,
    mode: Value,
    sent: Value,
}

impl Builder<'_, '_> {
    fn suspend(&mut self, suspension: Suspension, value: Value) -> Resumption {
        let point = self.points.len() as u32;
        self.emit(Op::Suspend(suspension, point), &[value]);
        let (block, resume, undefined) = (self.block, self.new_block(), self.undefined());
        let [mode, sent] = [(); 2].map(|()| self.body.add_parameter(resume, Type::UNKNOWN));
        self.end(Terminator::Jump(Edge { block: resume, arguments: [undefined; 2].into() }), resume);
        self.points.push(Point { block, resume, suspension });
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
        let (iterator, next) = self.get_iterator(iterable, origin, self.function.is_async);
        let [first, throwing, returning] =
            [ResumeMode::Next, ResumeMode::Throw, ResumeMode::Return].map(|it| self.int(it as i32));
        let undefined = self.undefined();
        let (modes, messages) = (self.variable(first), self.variable(undefined));
        let (header, unsupported, finished) = (self.new_block(), self.cold_block(), self.new_block());
        self.fall_into(header);
        let (mode, sent) = (self.read(modes), self.read(messages));
        let result = self.runtime(Call::Delegate, &[iterator, next, mode, sent]);
        let missing = self.is(Type::EMPTY, result);
        self.divert(missing, true, unsupported);
        let result = self.iterator_result(result);
        let done = self.get(result, "done");
        self.divert(done, true, finished);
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
        self.close_delegate(iterator);
        self.throw_error(ErrorKind::Type, "The iterator does not provide a 'throw' method");

        self.block = finished;
        let value = self.get(result, "value");
        let (returned, carry_on) = (self.cold_block(), self.new_block());
        let is_return = self.runtime(Call::StrictEqual, &[mode, returning]);
        self.branch(is_return, returned, carry_on);
        self.go(Jump::Return, value);
        self.block = carry_on;
        value
    }
}
