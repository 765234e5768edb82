//! Operators on numbers and strings.

use super::{Outcomes, Specializer};
use crate::predict::{Guess, Numeric, kind};
use perry_abi::RuntimeCall as Call;
use perry_abi::string::MAX_MATCHED_LENGTH;
use perry_mir::{Comparison, Constant, DoubleOp, IntChecks, IntOp, Node, Op, Representation, Type, Value};

const MIN_ATOM_CASES: usize = 3;

impl Specializer<'_> {
    pub(super) fn numeric(&self, value: Value) -> Option<Numeric> {
        match self.ty(value).representation() {
            Representation::Int | Representation::Bool => Some(Numeric::Int),
            Representation::Double => self.guess(value).numeric().or(Some(Numeric::Double)),
            _ => self.guess(value).numeric(),
        }
    }

    pub(super) fn is_some_number(&self, value: Value) -> bool {
        self.guess(value).is_mostly(kind::NUMBER | kind::VAGUE)
    }

    pub(super) fn as_int(&mut self, value: Value) -> Value {
        match self.ty(value).representation() {
            Representation::Bool => {
                let (one, zero) = (self.int(1), self.int(0));
                self.emit_typed(Op::Select, &[value, one, zero], Type::INT32)
            }
            Representation::Int => value,
            _ => self.guard_type(value, if self.guess(value).is_mostly(kind::INT32) { Type::INT32 } else { Type::INT }),
        }
    }

    pub(super) fn as_double(&mut self, value: Value) -> Value {
        match self.ty(value).representation() {
            Representation::Bool => self.as_int(value),
            // Guarding for an integer keeps it one for its other users.
            Representation::Tagged
                if self.guess(value).is_mostly(kind::INT32) && self.numeric(value) == Some(Numeric::Int) =>
            {
                self.as_int(value)
            }
            _ => self.guard_type(value, Type::NUMBER),
        }
    }

    pub(super) fn as_number(&mut self, value: Value, numeric: Numeric) -> Value {
        if numeric == Numeric::Int { self.as_int(value) } else { self.as_double(value) }
    }

    /// An `Int` whose low half is ToInt32 of the value.
    pub(super) fn as_bits(&mut self, value: Value) -> Value {
        if self.numeric(value) == Some(Numeric::Int) && self.ty(value).representation() != Representation::Double {
            return self.as_int(value);
        }
        self.whole_quotient(value, IntOp::TruncatedDivide).unwrap_or_else(|| {
            let double = self.as_double(value);
            self.emit_folded(Op::ToInt32, &[double])
        })
    }

    /// The rounded quotient, if the value is an `Int` divided by a positive constant.
    pub(super) fn whole_quotient(&mut self, value: Value, op: IntOp) -> Option<Value> {
        let Node { op: Op::Double(DoubleOp::Divide), operands, .. } = self.body.nodes[value].clone() else {
            return None;
        };
        let is_positive = matches!(self.body.as_constant(operands[1]), Some(Constant::Int(1..)));
        (is_positive && self.ty(operands[0]).representation() == Representation::Int)
            .then(|| self.int_op(op, &operands))
    }

    /// With every check; the range analysis takes away those that it can.
    pub(super) fn int_op(&mut self, op: IntOp, operands: &[Value]) -> Value {
        let none = IntChecks::default();
        let range = IntChecks { above: true, below: true, ..none };
        let checks = match op {
            IntOp::Add | IntOp::Subtract => range,
            IntOp::Multiply => IntChecks { wraps: true, negative_zero: true, ..range },
            IntOp::Remainder => IntChecks { negative_zero: true, divisor: true, signed: true, ..none },
            IntOp::TruncatedDivide | IntOp::FlooredDivide => IntChecks { signed: true, ..none },
            _ => none,
        };
        let op = Op::Int(op, checks);
        let node = Node::new(op.clone(), operands, op.result_type());
        match crate::passes::fold::fold(&mut self.body, None, &node) {
            Some(value) => value,
            None if checks.may_exit() => self.emit_exiting(op, operands, node.ty),
            None => self.emit(op, operands),
        }
    }

    pub(super) fn with_guess(&mut self, value: Value, guess: Guess) -> Value {
        if self.body.as_constant(value).is_none() && self.guesses[value].is_empty() {
            self.guesses[value] = guess;
        }
        value
    }

    pub(super) fn specialize_operator(&mut self, call: Call, operands: &[Value]) -> Option<Value> {
        let first = *operands.first()?;
        let (one, minus_one) = (self.int(1), self.int(-1));
        match call {
            Call::Add => self.arithmetic(call, first, operands[1]).or_else(|| self.concatenate(first, operands[1])),
            Call::Divide => {
                self.exact_quotient(first, operands[1]).or_else(|| self.arithmetic(call, first, operands[1]))
            }
            Call::Subtract | Call::Multiply | Call::Remainder | Call::Exponentiate => {
                self.arithmetic(call, first, operands[1])
            }
            Call::Increment => self.arithmetic(Call::Add, first, one),
            Call::Decrement => self.arithmetic(Call::Subtract, first, one),
            Call::Negate => {
                let guess = self.settle_sign(Guess::operate(
                    call,
                    &self.guess(first).without(kind::NULLISH),
                    &Guess::int(1),
                    None,
                ));
                let negated = if self.numeric(first)? == Numeric::Int && !guess.may_be_negative_zero {
                    let int = self.as_int(first);
                    self.int_op(IntOp::Multiply, &[int, minus_one])
                } else {
                    let double = self.as_double(first);
                    self.emit(Op::Double(DoubleOp::Negate), &[double])
                };
                Some(self.with_guess(negated, guess))
            }
            Call::BitAnd => self.bitwise(IntOp::And, first, operands[1]),
            Call::BitOr => self.bitwise(IntOp::Or, first, operands[1]),
            Call::BitXor => self.bitwise(IntOp::Xor, first, operands[1]),
            Call::BitNot => self.bitwise(IntOp::Xor, first, minus_one),
            Call::ShiftLeft => self.bitwise(IntOp::ShiftLeft, first, operands[1]),
            Call::ShiftRight => self.bitwise(IntOp::ShiftRight, first, operands[1]),
            Call::ShiftRightUnsigned => self.bitwise(IntOp::ShiftRightUnsigned, first, operands[1]),
            Call::ToNumber | Call::ToNumeric => self.numeric(first).map(|numeric| self.as_number(first, numeric)),
            Call::Less => self.order(Comparison::Less, first, operands[1]),
            Call::LessOrEqual => self.order(Comparison::LessOrEqual, first, operands[1]),
            Call::Greater => self.order(Comparison::Less, operands[1], first),
            Call::GreaterOrEqual => self.order(Comparison::LessOrEqual, operands[1], first),
            Call::StrictEqual | Call::LooseEqual => self.equality(call, first, operands[1]),
            Call::ToString => self.stringify(first),
            Call::ToPropertyKey if self.guess(first).is_only(kind::STRING) => {
                Some(self.guard_type(first, Type::STRING))
            }
            Call::ToPropertyKey => {
                self.guess(first).unboxed_type().filter(|ty| ty.is(Type::NUMBER)).map(|ty| self.guard_type(first, ty))
            }
            _ => None,
        }
    }

    /// The guess for the result of the instruction at hand, less a -0 that nothing is likely to see.
    fn settle_sign(&self, mut guess: Guess) -> Guess {
        let frame = self.frame();
        guess.may_be_negative_zero &=
            !frame.inst().is_some_and(|inst| frame.facts.hides_negative_zero(frame.generic, inst));
        guess
    }

    pub(super) fn arithmetic(&mut self, call: Call, left: Value, right: Value) -> Option<Value> {
        // Beside a double, a number that may be whole gains nothing from being so.
        let is_double =
            call == Call::Divide || [left, right].iter().any(|&operand| self.numeric(operand) == Some(Numeric::Double));
        let numeric =
            |operand| self.numeric(operand).or((is_double && self.is_some_number(operand)).then_some(Numeric::Double));
        let operands = numeric(left)?.max(numeric(right)?);
        let constants = [left, right].map(|operand| self.body.as_constant(operand).and_then(Constant::as_number));
        let [left_guess, right_guess] = [left, right].map(|operand| self.guess(operand).without(kind::NULLISH));
        let mut guess =
            self.settle_sign(Guess::operate(call, &left_guess, &right_guess, constants[0].or(constants[1])));
        let (int_op, double_op) = match call {
            Call::Add => (Some(IntOp::Add), DoubleOp::Add),
            Call::Subtract => (Some(IntOp::Subtract), DoubleOp::Subtract),
            Call::Multiply => (Some(IntOp::Multiply), DoubleOp::Multiply),
            Call::Remainder => (Some(IntOp::Remainder), DoubleOp::Remainder),
            Call::Divide => (None, DoubleOp::Divide),
            _ => return Some(self.power(left, right)),
        };
        // A product that is already a double stays one, rather than risk a guard on its sign.
        guess.may_be_negative_zero |=
            call == Call::Multiply && (left_guess.may_be_negative_zero || right_guess.may_be_negative_zero);
        let is_whole = guess.numeric() == Some(Numeric::Int);
        let result = match int_op.filter(|_| is_whole && operands == Numeric::Int) {
            Some(op) => {
                let operands = [self.as_int(left), self.as_int(right)];
                self.int_op(op, &operands)
            }
            None => {
                let operands = [self.as_double(left), self.as_double(right)];
                self.emit(Op::Double(double_op), &operands)
            }
        };
        self.with_guess(result, guess);
        Some(if is_whole { self.as_int(result) } else { result })
    }

    fn exact_quotient(&mut self, left: Value, right: Value) -> Option<Value> {
        let frame = self.frame();
        let are_ints = [left, right].iter().all(|&operand| self.numeric(operand) == Some(Numeric::Int));
        (are_ints && frame.facts.is_exact_division(frame.generic, frame.inst()?)).then(|| {
            let (operands, zero) = ([self.as_int(left), self.as_int(right)], self.int(0));
            let remainder = self.int_op(IntOp::Remainder, &operands);
            let is_exact = self.compare(Comparison::Equal, remainder, zero);
            self.guard_that(is_exact);
            let quotient = self.emit_exiting(
                Op::Int(IntOp::TruncatedDivide, IntChecks { divisor: true, signed: true, ..IntChecks::default() }),
                &operands,
                Type::INT,
            );
            self.with_guess(quotient, self.predicted_result())
        })
    }

    pub(super) fn power(&mut self, base: Value, exponent: Value) -> Value {
        let (base, exponent) = (self.as_double(base), self.as_double(exponent));
        match self.body.as_constant(exponent) {
            Some(Constant::Int(2)) => self.emit(Op::Double(DoubleOp::Multiply), &[base, base]),
            _ => self.runtime(Call::Pow, &[base, exponent]),
        }
    }

    pub(super) fn bitwise(&mut self, op: IntOp, left: Value, right: Value) -> Option<Value> {
        // These operators are the usual way to turn a missing value into 0.
        let is_number = |this: &Self, value| {
            (this.numeric(value).is_some() || this.is_some_number(value))
                && !(op == IntOp::Or && this.guess(value).has(kind::NULLISH))
        };
        (is_number(self, left) && is_number(self, right)).then(|| {
            let operands = [self.as_bits(left), self.as_bits(right)];
            let result = self.int_op(op, &operands);
            self.with_guess(result, Guess::of(if op == IntOp::ShiftRightUnsigned { kind::WIDE } else { kind::INT32 }))
        })
    }

    fn order(&mut self, comparison: Comparison, left: Value, right: Value) -> Option<Value> {
        if let Some(holds) = self.order_characters(comparison, left, right) {
            return Some(holds);
        }
        if let (Some(a), Some(b)) = (self.numeric(left), self.numeric(right)) {
            return Some(self.compare_numbers(comparison, [(left, a), (right, b)]));
        }
        if self.is_some_number(left) && self.is_some_number(right) {
            return Some(self.compare_numbers(comparison, [(left, Numeric::Double), (right, Numeric::Double)]));
        }
        if !self.guess(left).is_mostly(kind::STRING) || !self.guess(right).is_mostly(kind::STRING) {
            return None;
        }
        let strings = [left, right].map(|operand| self.guard_type(operand, Type::STRING));
        // Single characters, as a scanner compares them, need no call.
        let (zero, one) = (self.int(0), self.int(1));
        let lengths = strings.map(|string| self.emit_folded(Op::StringLength, &[string]));
        let product = self.emit_folded(Op::Int(IntOp::Multiply, IntChecks::default()), &lengths);
        let are_characters = self.emit_folded(Op::Compare(Comparison::Equal), &[product, one]);
        let otherwise = self.fork(are_characters);
        let units = strings.map(|string| self.emit_folded(Op::CodeUnit, &[string, zero]));
        let holds = self.compare(comparison, units[0], units[1]);
        let mut outcomes: Outcomes = self.only(holds);
        self.path = otherwise;
        let order = self.runtime(Call::CompareStrings, &strings);
        let holds = self.compare(comparison, order, zero);
        outcomes.push((self.path, holds));
        Some(self.merge(outcomes))
    }

    /// Each side keeps its own form: an integer and a double compare exactly as doubles.
    fn compare_numbers(&mut self, comparison: Comparison, operands: [(Value, Numeric); 2]) -> Value {
        let operands = operands.map(|(value, numeric)| match self.ty(value).representation() {
            Representation::Double => value,
            _ => self.as_number(value, numeric),
        });
        self.emit_folded(Op::Compare(comparison), &operands)
    }

    fn equality(&mut self, call: Call, left: Value, right: Value) -> Option<Value> {
        let guesses = [left, right].map(|operand| self.guess(operand));
        if guesses.iter().all(|guess| guess.is_only(kind::NUMBER)) {
            let operands = [(left, self.numeric(left)?), (right, self.numeric(right)?)];
            return Some(self.compare_numbers(Comparison::Equal, operands));
        }
        if call == Call::StrictEqual
            && let Some(same) = self
                .same_characters(left, right)
                .or_else(|| self.match_atom(left, right))
                .or_else(|| self.match_atom(right, left))
        {
            return Some(same);
        }
        if guesses.iter().all(|guess| guess.is_only(kind::STRING)) {
            let strings = [left, right].map(|operand| self.guard_type(operand, Type::STRING));
            return Some(self.emit_folded(Op::Runtime(Call::StrictEqual), &strings));
        }
        let is_object =
            |guess: &Guess| guess.kinds == 0 && guess.objects.iter().any(|&object| self.is_real_object(object));
        (call == Call::LooseEqual && guesses.iter().all(is_object)).then(|| {
            let objects = [left, right].map(|operand| self.guard_type(operand, Type::OBJECT));
            self.emit(Op::Identical, &objects)
        })
    }

    /// A string that is compared with several constants, as in a `switch`, is looked up once, and then compared by address.
    fn match_atom(&mut self, value: Value, constant: Value) -> Option<Value> {
        let Constant::String(text) = self.body.as_constant(constant)? else { return None };
        let (frame, length) = (self.frame(), self.world.program.strings.units(text).len());
        let operands = &frame.generic.nodes[frame.inst()?].operands;
        let subject = operands.iter().find(|&&operand| frame.generic.as_constant(operand).is_none())?;
        let is_match = |user: &&Value| frame.generic.nodes[**user].op == Op::Runtime(Call::StrictEqual);
        let is_switched = frame.facts.users[*subject].iter().filter(is_match).count() >= MIN_ATOM_CASES;
        (is_switched && length <= MAX_MATCHED_LENGTH && self.guess(value).has(kind::STRING)).then(|| {
            let value =
                if self.guess(value).is_only(kind::STRING) { self.guard_type(value, Type::STRING) } else { value };
            let atom = self.runtime(Call::FindAtom, &[value]);
            self.emit(Op::Identical, &[atom, constant])
        })
    }

    fn concatenate(&mut self, left: Value, right: Value) -> Option<Value> {
        let guesses = [left, right].map(|operand| self.guess(operand));
        let is_text = guesses.each_ref().map(|guess| guess.is_mostly(kind::STRING));
        if !is_text.contains(&true)
            || !guesses.iter().all(|guess| guess.is_mostly(kind::STRING | kind::NUMBER | kind::VAGUE))
        {
            return None;
        }
        let parts = [(left, is_text[0]), (right, is_text[1])];
        let parts = parts.map(|(part, is_text)| {
            self.guard_type(part, if is_text { Type::STRING } else { Type::STRING | Type::NUMBER })
        });
        Some(self.runtime(Call::ConcatenatePair, &parts))
    }

    fn stringify(&mut self, value: Value) -> Option<Value> {
        let (guess, frame) = (self.guess(value), self.frame());
        if guess.is_only(kind::STRING) {
            return Some(self.guard_type(value, Type::STRING));
        }
        if !guess.is_only(kind::STRING | kind::NUMBER | kind::VAGUE) {
            return None;
        }
        // A template takes numbers as they are, in generic code too.
        let users = &frame.facts.users[frame.inst()?];
        let is_part = !users.is_empty()
            && users.iter().all(|&user| frame.generic.nodes[user].op == Op::Runtime(Call::Concatenate));
        let value = self.guard_type(value, Type::STRING | Type::NUMBER);
        Some(if is_part { value } else { self.runtime(Call::Concatenate, &[value]) })
    }
}
