//! Inline fast paths for operators on values of unknown type.

use super::Lowerer;
use perry_abi::RuntimeCall as Call;
use perry_abi::cell::layout;
use perry_abi::string::form;
use perry_abi::value::{self, NOT_CELL_MASK};
use perry_lir::{BinaryOp, Block, Condition, Value};
use perry_mir::{self as mir, Constant, Heat, IntOp, Representation, Type};

pub fn is_comparison(call: Call) -> bool {
    matches!(call, Call::Less | Call::LessOrEqual | Call::Greater | Call::GreaterOrEqual)
        || matches!(call, Call::StrictEqual | Call::LooseEqual)
}

pub fn is_usually_numeric(call: Call) -> bool {
    matches!(call, Call::Subtract | Call::Multiply | Call::Divide | Call::Increment | Call::Decrement | Call::ToNumeric)
}

pub fn has_fast_path(call: Call) -> bool {
    is_usually_numeric(call)
        || bitwise_op(call).is_some()
        || matches!(call, Call::Add | Call::Remainder | Call::ToNumber | Call::ToString | Call::ToPropertyKey)
        || matches!(call, Call::ToObject | Call::ToReceiver | Call::StringFromCodeUnit | Call::FindAtom)
}

fn bitwise_op(call: Call) -> Option<IntOp> {
    Some(match call {
        Call::BitAnd => IntOp::And,
        Call::BitOr => IntOp::Or,
        Call::BitXor => IntOp::Xor,
        Call::ShiftLeft => IntOp::ShiftLeft,
        Call::ShiftRight => IntOp::ShiftRight,
        Call::ShiftRightUnsigned => IntOp::ShiftRightUnsigned,
        _ => return None,
    })
}

impl Lowerer<'_> {
    /// Ends in `done` with the result, or in `slow`.
    pub(super) fn operator_fast_path(&mut self, call: Call, operands: &[mir::Value], done: Block, slow: Block) {
        let unchanged = match call {
            Call::ToNumber | Call::ToNumeric => Some(Type::NUMBER),
            Call::ToString => Some(Type::STRING),
            Call::ToPropertyKey => Some(Type::STRING | Type::SYMBOL | Type::NUMBER),
            Call::ToObject | Call::ToReceiver => Some(Type::OBJECT),
            _ => None,
        };
        let result = if let Some(ty) = unchanged {
            self.require_type(operands[0], ty, slow)
        } else if call == Call::FindAtom {
            // Of all layouts, only those of atoms are in this range.
            let (cell, atoms) = (self.require_cell(operands[0], slow), u64::from(layout::FIRST_STRING | form::ATOM));
            let layout = self.layout_of(cell);
            let is_atom = self.b.within(layout, atoms, atoms | u64::from(form::WIDE));
            self.b.require(is_atom, slow);
            cell
        } else if call == Call::StringFromCodeUnit {
            let unit = self.int(operands[0]);
            self.character(unit, slow)
        } else if let Some(op) = bitwise_op(call) {
            let [left, right] = [0, 1].map(|index| self.require_int32(operands[index], slow));
            let result = self.bitwise(op, left, right);
            if op == IntOp::ShiftRightUnsigned { self.box_int(result) } else { self.box_int32(result) }
        } else {
            return self.arithmetic_fast_path(call, operands, done, slow);
        };
        self.b.jump(done, &[result]);
    }

    /// A fraction in place of an integer is the commonest reason for an exit.
    fn expects_doubles(&self) -> bool {
        self.unit.heat > Heat::Cold || matches!(self.unit.convention, mir::Convention::Resume { .. })
    }

    fn arithmetic_fast_path(&mut self, call: Call, operands: &[mir::Value], done: Block, slow: Block) {
        let op = match call {
            Call::Add | Call::Increment => BinaryOp::Add,
            Call::Subtract | Call::Decrement => BinaryOp::Subtract,
            Call::Multiply => BinaryOp::Multiply,
            Call::Divide => BinaryOp::Divide,
            _ => BinaryOp::UnsignedRemainder,
        };
        let with_doubles = self.expects_doubles() && operands.len() == 2 && call != Call::Remainder;
        let not_ints = if with_doubles { self.b.block() } else { slow };
        if op == BinaryOp::Divide {
            self.b.jump(not_ints, &[]);
        } else {
            let left = self.require_int32(operands[0], not_ints);
            let right = match operands.get(1) {
                Some(&right) => self.require_int32(right, not_ints),
                None => self.b.word(1),
            };
            if call == Call::Remainder {
                for (operand, least) in [(left, 0), (right, 1)] {
                    let too_small = self.b.compare_with(Condition::Less, operand, least);
                    self.b.leave_if(too_small, slow);
                }
            }
            let result = self.b.binary(op, left, right);
            let fits = self.fits_int32(result);
            self.b.require(fits, not_ints);
            if call == Call::Multiply {
                let (signs, zero) = (self.b.binary(BinaryOp::Or, left, right), self.b.equals(result, 0));
                let negative = self.b.compare_with(Condition::Less, signs, 0);
                let negative_zero = self.b.binary(BinaryOp::And, zero, negative);
                self.b.leave_if(negative_zero, not_ints);
            }
            let boxed = self.box_int32(result);
            self.b.jump(done, &[boxed]);
        }
        if with_doubles {
            self.b.current = not_ints;
            let [left, right] = [0, 1].map(|index| self.require_number(operands[index], slow));
            let result = self.b.binary(op, left, right);
            if op == BinaryOp::Divide {
                // A whole quotient is likely to index or count something.
                let fraction = self.b.block();
                let int = self.exact_int(result, true, fraction);
                let boxed = self.box_int32(int);
                self.b.jump(done, &[boxed]);
                self.b.current = fraction;
            }
            let boxed = self.box_double(result);
            self.b.jump(done, &[boxed]);
        }
    }

    /// Carries on with an `I64` if the value is plainly an int32.
    pub(super) fn require_int32(&mut self, operand: mir::Value, otherwise: Block) -> Value {
        if self.representation(operand) == Representation::Int {
            let int = self.int(operand);
            if !self.body.ty(operand).is(Type::INT32) {
                let fits = self.fits_int32(int);
                self.b.require(fits, otherwise);
            }
            return int;
        }
        if self.representation(operand) == Representation::Double {
            let double = self.double(operand);
            return self.exact_int(double, true, otherwise);
        }
        let boxed = self.tagged(operand);
        let is_int = self.is_int32(boxed);
        self.b.require(is_int, otherwise);
        self.unbox_int32(boxed)
    }

    fn require_number(&mut self, operand: mir::Value, otherwise: Block) -> Value {
        if let Representation::Int | Representation::Double = self.representation(operand) {
            return self.double(operand);
        }
        let boxed = self.tagged(operand);
        self.unbox_number(boxed, Some(otherwise))
    }

    pub(super) fn branch_on_comparison(&mut self, call: Call, operands: &[mir::Value], yes: Block, no: Block) {
        let slow = self.b.side_block();
        let has_string = operands.iter().any(|&operand| self.body.ty(operand).is(Type::STRING));
        if call == Call::StrictEqual {
            self.strict_equal_fast_path(operands, yes, no, slow);
        } else if call == Call::LooseEqual && has_string {
            operands.iter().for_each(|&operand| _ = self.require_type(operand, Type::STRING, slow));
            self.strict_equal_fast_path(operands, yes, no, slow);
        } else {
            let (condition, order) = match call {
                Call::Less => (Condition::Less, [0, 1]),
                Call::LessOrEqual => (Condition::LessOrEqual, [0, 1]),
                Call::Greater => (Condition::Less, [1, 0]),
                Call::GreaterOrEqual => (Condition::LessOrEqual, [1, 0]),
                _ => (Condition::Equal, [0, 1]),
            };
            let not_ints = if self.expects_doubles() { self.b.side_block() } else { slow };
            let [left, right] = order.map(|index| self.require_int32(operands[index], not_ints));
            let holds = self.b.compare(condition, left, right);
            self.b.branch(holds, yes, no);
            if not_ints != slow {
                self.b.current = not_ints;
                let [left, right] = order.map(|index| self.require_number(operands[index], slow));
                let holds = self.b.compare(condition, left, right);
                self.b.branch(holds, yes, no);
            }
        }
        self.b.current = slow;
        let holds = self.call_runtime_with(call, operands, None);
        self.b.branch(holds, yes, no);
    }

    fn strict_equal_fast_path(&mut self, operands: &[mir::Value], yes: Block, no: Block, slow: Block) {
        let swap = self.body.as_constant(operands[0]).is_some();
        let (left, right) = (operands[usize::from(swap)], operands[usize::from(!swap)]);
        let shared = self.body.ty(left) & self.body.ty(right);
        let both_may_be_numbers = [left, right].iter().all(|&operand| self.body.ty(operand).may_be(Type::NUMBER));
        let (left_boxed, right_boxed) = (self.tagged(left), self.tagged(right));
        let same_bits = self.b.compare(Condition::Equal, left_boxed, right_boxed);
        if both_may_be_numbers {
            let (numbers, others) = (self.b.block(), self.b.block());
            let left_is_number = self.is_number(left_boxed);
            self.b.branch(left_is_number, numbers, others);
            self.b.current = numbers;
            let common_bits = self.b.binary(BinaryOp::And, left_boxed, right_boxed);
            let both_ints = self.b.at_least(common_bits, value::INT_TAG);
            self.b.require(both_ints, slow);
            self.b.branch(same_bits, yes, no);
            self.b.current = others;
        }
        self.b.leave_if(same_bits, yes);
        if !shared.may_be(Type::STRING | Type::BIGINT) {
            return self.b.jump(no, &[]);
        }
        if let Some(Constant::String(id)) = self.body.as_constant(right) {
            let length = self.image.program.strings.units(id).len();
            self.require_cell_of(left_boxed, self.body.ty(left) - Type::EMPTY, no);
            return self.rule_out_constant(left_boxed, length, no, slow);
        }
        if !self.body.ty(left).is(Type::CELL) || !self.body.ty(right).is(Type::CELL) {
            let any_bits = self.b.binary(BinaryOp::Or, left_boxed, right_boxed);
            let immediate = self.b.has_any(any_bits, NOT_CELL_MASK);
            self.b.leave_if(immediate, no);
        }
        let primitive = if shared.may_be(Type::OBJECT) { self.b.side_block() } else { self.b.block() };
        self.branch_on_boxed_type(left_boxed, self.body.ty(left) & Type::CELL, Type::OBJECT, no, primitive);
        self.b.current = primitive;
        for (operand, boxed) in [(left, left_boxed), (right, right_boxed)] {
            let next = self.b.block();
            self.branch_on_boxed_type(boxed, self.body.ty(operand) & Type::CELL, Type::STRING, next, slow);
            self.b.current = next;
        }
        self.rule_out_equal_strings(left_boxed, right_boxed, no);
        self.b.jump(slow, &[]);
    }
}
