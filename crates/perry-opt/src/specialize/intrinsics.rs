//! Built-in functions that become a few instructions, or one direct call.

use super::elements::PLAIN_ARRAY;
use super::{Outcomes, Specializer};
use crate::predict::{Guess, Numeric, Object, kind};
use perry_abi::cell::shape;
use perry_abi::{Builtin as B, Fuse, RuntimeCall as Call};
use perry_mir::{Comparison, DoubleOp, IntChecks, IntOp, Op, Representation, Test, Type, Value};

impl Specializer<'_> {
    /// Whether a call gains from knowing that this is its callee.
    pub(super) fn is_intrinsic(builtin: B) -> bool {
        matches!(builtin.place(), Some((B::Math | B::MapPrototype | B::SetPrototype | B::ViewPrototype, _)))
            || matches!(
                builtin,
                B::FunctionCall
                    | B::FunctionApply
                    | B::ArrayPush
                    | B::ArrayPop
                    | B::ArrayIsArray
                    | B::StringCharCodeAt
                    | B::ObjectHasOwnProperty
            )
    }

    pub(super) fn intrinsic(&mut self, builtin: B, this: Value, arguments: &[Value]) -> Option<Outcomes> {
        let value = match (builtin.place()?.0, builtin, arguments) {
            _ if !self.is_speculating() => None,
            (B::Math, ..) => self.math(builtin, arguments),
            (B::MapPrototype | B::SetPrototype, ..) => self.collection_method(builtin, this, arguments),
            (B::ViewPrototype, ..) => self.view_method(builtin, this, arguments),
            (B::StringPrototype, ..) if self.guess(this).is_mostly(kind::STRING) || builtin == B::StringCharCodeAt => {
                return self.string_method(builtin, this, arguments);
            }
            (_, B::ArrayPush, [_, ..]) if self.is_plain_array(this) => {
                let array = self.guard(this, PLAIN_ARRAY);
                self.guard_fuse(Fuse::NoInheritedElements);
                arguments.iter().map(|&argument| self.push(array, argument)).last()
            }
            (_, B::ArrayPop, []) if self.is_plain_array(this) => {
                let array = self.guard(this, PLAIN_ARRAY);
                return Some(self.pop(array));
            }
            (_, B::ArrayAt, &[index]) if self.is_plain_array(this) && self.numeric(index) == Some(Numeric::Int) => {
                let (array, index) = (self.guard(this, PLAIN_ARRAY), self.as_int(index));
                let length = self.load(array, crate::cells::ARRAY_LENGTH);
                let index = self.counted_from_either_end(index, length);
                return Some(self.element_or_undefined(array, index));
            }
            (_, B::ObjectAssign, &[target, source]) => self.assign_fields(target, source),
            (_, B::ArrayIsArray, &[value]) => Some(self.runtime(Call::IsArray, &[value])),
            (_, B::ObjectHasOwnProperty, &[key]) => Some(self.runtime(Call::HasOwn, &[this, key])),
            // The two differ in which of their operands they convert first.
            (_, B::ObjectHasOwn, &[object, key]) => {
                let object = self.guard_type(object, Type::ANY - Type::NULLISH);
                Some(self.runtime(Call::HasOwn, &[object, key]))
            }
            (_, B::StringFromCharCode, &[code]) => {
                let mask = self.int(0xFFFF);
                self.bitwise(IntOp::And, code, mask).map(|unit| self.runtime(Call::StringFromCodeUnit, &[unit]))
            }
            (_, B::StringFromCodePoint, &[point]) if self.numeric(point) == Some(Numeric::Int) => {
                return Some(self.string_of_code_point(point));
            }
            (_, B::Boolean, &[value, ..]) => {
                self.frame_mut().forked = true;
                let value = self.prepare_truth_test(value);
                let is_falsy = self.emit_folded(Op::Not, &[value]);
                Some(self.emit_folded(Op::Not, &[is_falsy]))
            }
            (_, B::Number, &[value, ..]) => self.numeric(value).map(|numeric| self.as_number(value, numeric)),
            (_, B::String, &[value, ..]) if self.guess(value).is_only(kind::STRING | kind::NUMBER) => {
                let value = self.guard_type(value, Type::STRING | Type::NUMBER);
                Some(self.runtime(Call::Concatenate, &[value]))
            }
            (_, B::IsNaN | B::NumberIsNaN | B::NumberIsInteger | B::IsFinite | B::NumberIsFinite, &[value]) => {
                self.classify(builtin, value)
            }
            _ => None,
        };
        value.map(|value| self.only(value))
    }

    fn classify(&mut self, builtin: B, value: Value) -> Option<Value> {
        let number = self.guess(value).is_only(kind::NUMBER).then(|| self.guard_type(value, Type::NUMBER))?;
        let whole =
            if builtin == B::NumberIsInteger { self.emit(Op::Double(DoubleOp::Trunc), &[number]) } else { number };
        Some(if matches!(builtin, B::IsNaN | B::NumberIsNaN) {
            let is_ordered = self.compare(Comparison::Equal, number, number);
            self.emit(Op::Not, &[is_ordered])
        } else {
            // The difference is NaN for an infinity.
            let (difference, zero) = (self.emit(Op::Double(DoubleOp::Subtract), &[number, whole]), self.int(0));
            self.compare(Comparison::Equal, difference, zero)
        })
    }

    fn math(&mut self, builtin: B, arguments: &[Value]) -> Option<Value> {
        // Whatever is passed to these is meant to be a number.
        let numerics = arguments.iter().map(|&value| {
            self.numeric(value).or(self.guess(value).has(kind::UNKNOWN | kind::VAGUE).then_some(Numeric::Double))
        });
        let numeric = numerics.collect::<Option<Vec<_>>>()?.into_iter().max();
        let guess = arguments.iter().fold(Guess::default(), |all, &value| all.or(&self.guess(value).converted()));
        let call = match (builtin, arguments) {
            (B::MathRandom, []) => Call::Random,
            (B::MathSin, [_]) => Call::Sin,
            (B::MathCos, [_]) => Call::Cos,
            (B::MathTan, [_]) => Call::Tan,
            (B::MathAtan, [_]) => Call::Atan,
            (B::MathAtan2, [_, _]) => Call::Atan2,
            (B::MathExp, [_]) => Call::Exp,
            (B::MathLog, [_]) => Call::Log,
            (B::MathLog2, [_]) => Call::Log2,
            (B::MathPow, &[base, exponent]) => return Some(self.power(base, exponent)),
            (B::MathImul, [_, _]) | (B::MathClz32, [_]) => {
                let operands: Vec<_> = arguments.iter().map(|&value| self.as_bits(value)).collect();
                return Some(
                    self.int_op(if builtin == B::MathImul { IntOp::Imul } else { IntOp::LeadingZeros }, &operands),
                );
            }
            (B::MathFloor | B::MathCeil | B::MathRound | B::MathTrunc, &[value]) => {
                return Some(self.round(builtin, value, guess));
            }
            (B::MathAbs, [_]) => {
                return Some(self.fold_numbers((IntOp::Abs, DoubleOp::Abs), numeric?, arguments, guess));
            }
            (B::MathMin, [_, _, ..]) => {
                return Some(self.fold_numbers((IntOp::Min, DoubleOp::Min), numeric?, arguments, guess));
            }
            (B::MathMax, [_, _, ..]) => {
                return Some(self.fold_numbers((IntOp::Max, DoubleOp::Max), numeric?, arguments, guess));
            }
            (B::MathSqrt | B::MathFround, &[value]) => {
                let double = self.as_double(value);
                return Some(self.emit(
                    Op::Double(if builtin == B::MathSqrt { DoubleOp::Sqrt } else { DoubleOp::Fround }),
                    &[double],
                ));
            }
            _ => return None,
        };
        let operands: Vec<_> = arguments.iter().map(|&value| self.as_double(value)).collect();
        Some(self.runtime(call, &operands))
    }

    fn fold_numbers(
        &mut self,
        (int_op, double_op): (IntOp, DoubleOp),
        numeric: Numeric,
        arguments: &[Value],
        guess: Guess,
    ) -> Value {
        let op = if numeric == Numeric::Int { Op::Int(int_op, IntChecks::default()) } else { Op::Double(double_op) };
        let operands: Vec<_> = arguments.iter().map(|&value| self.as_number(value, numeric)).collect();
        let result = match operands[..] {
            [only] => self.emit(op, &[only]),
            _ => operands[1..].iter().fold(operands[0], |so_far, &next| self.emit(op.clone(), &[so_far, next])),
        };
        self.with_guess(result, if guess.has(kind::VAGUE) { Guess::of(kind::NUMBER) } else { guess })
    }

    fn round(&mut self, builtin: B, value: Value, guess: Guess) -> Value {
        if self.numeric(value) == Some(Numeric::Int) && self.ty(value).representation() != Representation::Double {
            return self.as_int(value);
        }
        let op = match builtin {
            B::MathFloor => DoubleOp::Floor,
            B::MathCeil => DoubleOp::Ceil,
            B::MathRound => DoubleOp::Round,
            _ => DoubleOp::Trunc,
        };
        let quotient = if op == DoubleOp::Floor { self.whole_quotient(value, IntOp::FlooredDivide) } else { None };
        let rounded = quotient.unwrap_or_else(|| {
            let double = self.as_double(value);
            self.emit(Op::Double(op), &[double])
        });
        let is_whole = guess.rounded().numeric() == Some(Numeric::Int);
        self.with_guess(rounded, guess.rounded());
        // The others make -0 from any small negative number, so they stay doubles until an integer is needed.
        if op == DoubleOp::Floor && is_whole { self.as_int(rounded) } else { rounded }
    }

    fn collection_method(&mut self, builtin: B, this: Value, arguments: &[Value]) -> Option<Value> {
        let (call, word, count) = match builtin {
            B::MapGet => (Call::MapGet, shape::MAP, 1),
            B::MapSet => (Call::MapSet, shape::MAP, 2),
            B::MapHas => (Call::CollectionHas, shape::MAP, 1),
            B::MapDelete => (Call::CollectionDelete, shape::MAP, 1),
            B::SetAdd => (Call::SetAdd, shape::SET, 1),
            B::SetHas => (Call::CollectionHas, shape::SET, 1),
            B::SetDelete => (Call::CollectionDelete, shape::SET, 1),
            _ => return None,
        };
        let guess = self.guess(this);
        let is_expected = |&id| {
            self.is_pristine(id)
                && matches!((self.object(id), word), (Object::Map(_), shape::MAP) | (Object::Set(_), shape::SET))
        };
        let is_proven = matches!(self.body.nodes[this].op, Op::Guard(Test::Shape(low, _)) if low == word);
        if arguments.len() != count || !is_proven && (guess.is_weak() || !guess.objects.iter().all(is_expected)) {
            return None;
        }
        let collection = self.guard(this, Test::Shape(word, word));
        let result = self.runtime(call, &[&[collection], arguments].concat());
        Some(if matches!(call, Call::MapSet | Call::SetAdd) { collection } else { result })
    }
}
