//! Steps of iterators other than arrays': Maps and Sets, generators, and those that a program writes itself.

use super::{Outcomes, Specializer};
use crate::cells;
use crate::predict::{Object, kind};
use perry_abi::RuntimeCall as Call;
use perry_abi::calls::coroutine::Suspension;
use perry_abi::calls::stepper;
use perry_abi::cell::generator::State;
use perry_mir::{Comparison, Constant, Helper, IntChecks, IntOp, Op, Representation, Test, Type, Value};

impl Specializer<'_> {
    pub(super) fn step(&mut self, operands: &[Value]) -> Option<Outcomes> {
        let built_in = self.step_array(operands).or_else(|| self.step_collection(operands));
        if let Some(outcomes) = built_in.or_else(|| self.step_string(operands)) {
            return Some(outcomes);
        }
        let helpers = [Helper::StepGenerator, Helper::StepIterator].into_iter();
        let helpers: Vec<_> = helpers.filter(|&helper| self.expects_helper(helper)).collect();
        let mut outcomes = Outcomes::new();
        for &helper in &helpers {
            let mut others = Outcomes::new();
            let applies = match helper {
                Helper::StepGenerator => {
                    let is_generator = self.is_stepper(operands[1], stepper::GENERATOR);
                    others.push((self.fork(is_generator), operands[0]));
                    // The refinement keeps the load from moving above the test.
                    let generator = self.refine(operands[0], Test::Type(Type::OBJECT));
                    let (state, suspended) =
                        (self.load(generator, cells::GENERATOR_STATE), self.int(State::Suspended as i64));
                    self.compare(Comparison::LessOrEqual, state, suspended)
                }
                _ => self.emit(Op::is(Type::CALLABLE), &[operands[1]]),
            };
            others.push((self.fork(applies), operands[0]));
            let stepped = self.inline_helper(helper, &operands[..2]);
            for &(_, value) in &stepped {
                if self.ty(value).representation() == Representation::Tagged && self.body.as_constant(value).is_none() {
                    self.guesses[value] = self.predicted_result();
                }
            }
            outcomes.extend(stepped);
            self.merge(others);
        }
        let guess = self.guess(operands[0]);
        let is_covered =
            |&id| matches!(self.object(id), Object::Generator(_) | Object::Literal(..) | Object::Instance(_));
        if !helpers.is_empty() && !guess.has(!kind::NULLISH) && guess.objects.iter().all(is_covered) {
            let exit = self.checkpoint();
            self.terminate(perry_mir::Terminator::Exit(exit));
        } else {
            outcomes.extend(self.leave_generic(Call::IteratorStep, operands));
        }
        Some(outcomes)
    }

    pub(super) fn is_stepper(&mut self, next: Value, expected: i32) -> Value {
        let expected = self.int(expected.into());
        self.emit(Op::Identical, &[next, expected])
    }

    /// A step over a Map or a Set runs no user code, and an entry is an array that may never be allocated.
    fn step_collection(&mut self, operands: &[Value]) -> Option<Outcomes> {
        let guess = self.guess(operands[0]);
        let mut steppers = guess.objects.iter().map(|&id| match *self.object(id) {
            Object::Map(_) if self.is_pristine(id) => Some(stepper::MAP_ENTRIES),
            Object::Set(_) if self.is_pristine(id) => Some(stepper::COLLECTION),
            Object::Iterator(_, stepper) => stepper,
            _ => None,
        });
        let expected = steppers
            .next()?
            .filter(|&first| !guess.has(!kind::NULLISH) && steppers.all(|other| other == Some(first)))?;
        let is_expected = self.is_stepper(operands[1], expected);
        self.guard_that(is_expected);
        let key = self.emit_typed(Op::Runtime(Call::StepCollection), &operands[..1], Type::ANY | Type::EMPTY);
        let (mut item, finished) = self.arm(key, Test::Type(Type::ANY), false);
        if expected == stepper::MAP_ENTRIES {
            let value = self.emit_typed(Op::Runtime(Call::EntryValue), &operands[..1], Type::ANY);
            item = self.new_array(&[item, value]);
        }
        self.guesses[item] = self.predicted_result();
        Some([(self.path, item), (finished?, self.constant(Constant::Empty))].into())
    }

    /// `generator.next(sent)`.
    pub(super) fn advance_generator(&mut self, operands: &[Value]) -> Option<Outcomes> {
        if !self.expects_helper(Helper::AdvanceGenerator) || !self.ty(operands[2]).is(Type::UNDEFINED) {
            return None;
        }
        let (can_resume, undefined) = (self.runtime(Call::CanResume, &operands[..2]), self.undefined());
        self.guard_that(can_resume);
        Some(
            self.inline_helper(Helper::AdvanceGenerator, &[operands[1], operands.get(3).copied().unwrap_or(undefined)]),
        )
    }

    pub(super) fn enter_generator(&mut self, generator: Value) -> Outcomes {
        let generator = self.refine(generator, Test::Type(Type::OBJECT));
        let body = self.emit_typed(Op::Load(cells::GENERATOR_BODY), &[generator], Type::CALLABLE);
        self.set_state(generator, State::Running);
        self.only(body)
    }

    pub(super) fn yielded(&mut self, generator: Value, body: Value) -> Outcomes {
        let (frame, mask, expected) = (self.environment_of(body), self.int(3), self.int(Suspension::Yield as i64));
        let point = self.load(frame, cells::COROUTINE_POINT);
        let suspension = self.emit(Op::Int(IntOp::And, IntChecks::default()), &[point, mask]);
        let has_yielded = self.compare(Comparison::Equal, suspension, expected);
        let otherwise = self.fork(has_yielded);
        self.set_state(generator, State::Suspended);
        [(self.path, self.boolean(true)), (otherwise, self.boolean(false))].into()
    }

    fn set_state(&mut self, generator: Value, state: State) {
        let state = self.int(state as i64);
        self.emit(Op::Store(cells::GENERATOR_STATE), &[generator, state]);
    }
}
