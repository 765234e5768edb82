//! The characters and parts of strings.

use super::{Outcomes, Path, Specializer};
use crate::cells;
use crate::predict::{Guess, Numeric, kind};
use perry_abi::calls::stepper;
use perry_abi::{Builtin as B, RuntimeCall as Call};
use perry_mir::{Comparison, Constant, IntChecks, IntOp, Op, Test, Type, Value};

const LEAD_SURROGATE: i64 = 0xD800;
const TRAIL_SURROGATE: i64 = 0xDC00;

impl Specializer<'_> {
    /// The position of a character is a whole number in practice, unless it is surely made as a fraction.
    fn may_be_position(&self, value: Value) -> bool {
        let guess = self.guess(value);
        self.ty(value).may_be(Type::INT) && guess.has(kind::INT | kind::VAGUE | kind::UNKNOWN)
    }

    pub(super) fn string_method(&mut self, builtin: B, this: Value, arguments: &[Value]) -> Option<Outcomes> {
        if let B::StringIndexOf | B::StringIncludes | B::StringStartsWith | B::StringEndsWith = builtin {
            return self.search(builtin, this, arguments).map(|found| self.only(found));
        }
        let is_supported = matches!(
            (builtin, arguments.len()),
            (B::StringCharCodeAt | B::StringCharAt | B::StringCodePointAt, 0 | 1)
                | (B::StringSlice | B::StringSubstring, 1 | 2)
        );
        let is_whole = |&value: &Value| match builtin {
            B::StringCharCodeAt | B::StringCharAt | B::StringCodePointAt => self.may_be_position(value),
            _ => self.numeric(value) == Some(Numeric::Int) && !self.guess(value).has(kind::NULLISH),
        };
        if !is_supported || !arguments.iter().all(is_whole) {
            return None;
        }
        let (string, zero) = (self.guard_type(this, Type::STRING), self.int(0));
        let length = self.emit_folded(Op::StringLength, &[string]);
        let positions: Vec<_> = arguments.iter().map(|&value| self.as_int(value)).collect();
        let first = positions.first().copied().unwrap_or(zero);
        if let B::StringSlice | B::StringSubstring = builtin {
            let part = self.substring(
                builtin == B::StringSlice,
                string,
                length,
                [first, positions.get(1).copied().unwrap_or(length)],
            );
            return Some(self.only(part));
        }
        // Scanners read one past the end, and compare what they get.
        let (index, outside) = match builtin != B::StringCharAt && self.usage().expects_a_value() {
            true => (self.emit_exiting(Op::GuardBounds, &[first, length], Type::INT), None),
            false => {
                let (index, outside) = self.fork_on_bounds(first, length);
                (index, Some(outside))
            }
        };
        let unit = self.emit(Op::CodeUnit, &[string, index]);
        let found = match builtin {
            B::StringCharAt => self.runtime(Call::StringFromCodeUnit, &[unit]),
            B::StringCodePointAt => self.code_point(string, length, index, unit),
            _ => unit,
        };
        let mut outcomes = self.only(found);
        if let Some(outside) = outside {
            self.enter_cold(outside);
            let missing = match builtin {
                B::StringCharAt => match self.world.program.strings.find("") {
                    Some(empty) => self.constant(Constant::String(empty)),
                    None => self.runtime(Call::Substring, &[string, zero, zero]),
                },
                B::StringCodePointAt => self.undefined(),
                _ => {
                    // Boxed, so that the usual result is not made a double by merging with it.
                    let nan = self.constant(Constant::number(f64::NAN));
                    self.emit_typed(Op::Refine(Test::Type(Type::NUMBER)), &[nan], Type::NUMBER | Type::BOXED)
                }
            };
            self.guesses[missing] = Guess::unknown();
            outcomes.push((self.path, missing));
        }
        Some(if builtin == B::StringCharAt { self.keep_unit(outcomes) } else { outcomes })
    }

    fn search(&mut self, builtin: B, this: Value, arguments: &[Value]) -> Option<Value> {
        let (&needle, position) = arguments.split_first().filter(|(_, rest)| rest.len() <= 1)?;
        let is_whole = |&value: &Value| self.guess(value).is_only(kind::INT);
        if !self.guess(needle).is_only(kind::STRING) || !position.iter().all(is_whole) {
            return None;
        }
        let [string, needle] = [this, needle].map(|value| self.guard_type(value, Type::STRING));
        let (length, zero) = (self.emit_folded(Op::StringLength, &[string]), self.int(0));
        let position = position.first().map(|&position| {
            let position = self.as_int(position);
            self.clamped(position, length)
        });
        Some(match builtin {
            B::StringStartsWith => self.runtime(Call::HasStringAt, &[string, needle, position.unwrap_or(zero)]),
            B::StringEndsWith => {
                let operands = [position.unwrap_or(length), self.emit_folded(Op::StringLength, &[needle])];
                let start = self.emit(Op::Int(IntOp::Subtract, IntChecks::default()), &operands);
                self.runtime(Call::HasStringAt, &[string, needle, start])
            }
            _ => {
                let found = self.runtime(Call::FindString, &[string, needle, position.unwrap_or(zero)]);
                self.with_guess(found, Guess::count());
                if builtin == B::StringIndexOf { found } else { self.compare(Comparison::LessOrEqual, zero, found) }
            }
        })
    }

    fn clamped(&mut self, position: Value, length: Value) -> Value {
        let zero = self.int(0);
        let position = self.emit(Op::Int(IntOp::Max, IntChecks::default()), &[position, zero]);
        self.emit(Op::Int(IntOp::Min, IntChecks::default()), &[position, length])
    }

    /// Carries on if a code unit is in this block of 1,024 surrogates.
    fn fork_on_surrogate(&mut self, unit: Value, first: i64) -> Path {
        let (mask, first) = (self.int(0xFC00), self.int(first));
        let block = self.int_op(IntOp::And, &[unit, mask]);
        let is_inside = self.compare(Comparison::Equal, block, first);
        self.fork(is_inside)
    }

    fn plus(&mut self, value: Value, small: i64) -> Value {
        let small = self.int(small);
        self.emit(Op::Int(IntOp::Add, IntChecks::default()), &[value, small])
    }

    /// Carries on, in cold code and with the second unit, if `unit` starts a pair. Gives the paths where it does not.
    fn fork_on_pair(&mut self, string: Value, length: Value, index: Value, unit: Value) -> (Value, [Path; 3]) {
        let plain = self.fork_on_surrogate(unit, LEAD_SURROGATE);
        self.enter_cold(self.path);
        let next = self.plus(index, 1);
        let (next, at_end) = self.fork_on_bounds(next, length);
        let trail = self.emit(Op::CodeUnit, &[string, next]);
        let unpaired = self.fork_on_surrogate(trail, TRAIL_SURROGATE);
        (trail, [plain, at_end, unpaired])
    }

    fn code_point(&mut self, string: Value, length: Value, index: Value, unit: Value) -> Value {
        let (trail, alone) = self.fork_on_pair(string, length, index, unit);
        let ten = self.int(10);
        let high = self.int_op(IntOp::ShiftLeft, &[unit, ten]);
        let sum = self.emit(Op::Int(IntOp::Add, IntChecks::default()), &[high, trail]);
        let point = self.plus(sum, 0x10000 - (LEAD_SURROGATE << 10) - TRAIL_SURROGATE);
        let merged = self.merge(alone.map(|path| (path, unit)).into_iter().chain([(self.path, point)]).collect());
        self.with_guess(merged, Guess::of(kind::INT32))
    }

    /// `String.fromCodePoint`, for one integer.
    pub(super) fn string_of_code_point(&mut self, point: Value) -> Outcomes {
        let (point, end, units) = (self.as_int(point), self.int(0x11_0000), self.int(0x10000));
        let point = self.emit_exiting(Op::GuardBounds, &[point, end], Type::INT);
        let (unit, astral) = self.fork_on_bounds(point, units);
        let single = self.runtime(Call::StringFromCodeUnit, &[unit]);
        let mut outcomes = self.only(single);
        self.enter_cold(astral);
        let (offset, ten, mask) = (self.plus(point, -0x10000), self.int(10), self.int(0x3FF));
        let halves = [(IntOp::ShiftRight, ten, LEAD_SURROGATE), (IntOp::And, mask, TRAIL_SURROGATE)];
        let halves = halves.map(|(op, operand, first)| {
            let bits = self.int_op(op, &[offset, operand]);
            let unit = self.plus(bits, first);
            self.runtime(Call::StringFromCodeUnit, &[unit])
        });
        let pair = self.runtime(Call::Concatenate, &halves);
        outcomes.push((self.path, pair));
        outcomes
    }

    /// A step of a string's iterator, for which the prediction has the string itself.
    pub(super) fn step_string(&mut self, operands: &[Value]) -> Option<Outcomes> {
        let guess = self.guess(operands[0]);
        if !guess.has(kind::STRING) || !guess.is_only(kind::STRING) {
            return None;
        }
        let is_expected = self.is_stepper(operands[1], stepper::STRING);
        self.guard_that(is_expected);
        // The refinement keeps the loads from moving above the guard.
        let iterator = self.refine(operands[0], Test::Type(Type::OBJECT));
        let string = self.emit_typed(Op::Load(cells::ITERATED_STRING), &[iterator], Type::STRING);
        let (length, index) = (self.emit(Op::StringLength, &[string]), self.load(iterator, cells::STRING_POSITION));
        let (index, finished) = self.fork_on_bounds(index, length);
        let unit = self.emit(Op::CodeUnit, &[string, index]);
        let (_, alone) = self.fork_on_pair(string, length, index, unit);
        let end = self.plus(index, 2);
        self.emit(Op::Store(cells::STRING_POSITION), &[iterator, end]);
        let pair = self.runtime(Call::Substring, &[string, index, end]);
        let mut outcomes = self.only(pair);
        self.merge(alone.map(|path| (path, unit)).into_iter().collect());
        let end = self.plus(index, 1);
        self.emit(Op::Store(cells::STRING_POSITION), &[iterator, end]);
        let single = self.runtime(Call::StringFromCodeUnit, &[unit]);
        outcomes.insert(0, (self.path, single));
        outcomes.push((finished, self.constant(Constant::Empty)));
        Some(outcomes)
    }

    /// A negative position counts back from the end.
    pub(super) fn counted_from_either_end(&mut self, position: Value, length: Value) -> Value {
        let zero = self.int(0);
        let is_negative = self.emit_folded(Op::Compare(Comparison::Less), &[position, zero]);
        let counted_back = self.emit(Op::Int(IntOp::Add, IntChecks::default()), &[position, length]);
        self.emit_typed(Op::Select, &[is_negative, counted_back, position], Type::INT)
    }

    fn substring(&mut self, from_end: bool, string: Value, length: Value, bounds: [Value; 2]) -> Value {
        let op = |op| Op::Int(op, IntChecks::default());
        let [start, end] = bounds.map(|bound| {
            let bound = if from_end { self.counted_from_either_end(bound, length) } else { bound };
            self.clamped(bound, length)
        });
        let first = if from_end { start } else { self.emit(op(IntOp::Min), &[start, end]) };
        let last = self.emit(op(IntOp::Max), &[start, end]);
        self.runtime(Call::Substring, &[string, first, last])
    }
}
