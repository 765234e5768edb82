//! Arithmetic on unboxed numbers.

use super::Lowerer;
use perry_abi::RuntimeCall;
use perry_abi::value::MAX_EXACT_INTEGER;
use perry_lir::{BinaryOp, Condition, Conversion, Op, Type, UnaryOp, Value};
use perry_mir::{self as mir, DoubleOp, IntChecks, IntOp, Node};

impl Lowerer<'_> {
    pub(super) fn int_op(&mut self, op: IntOp, checks: IntChecks, node: &Node) -> Value {
        let left = self.int(node.operands[0]);
        let right = node.operands.get(1).map_or(left, |&right| self.int(right));
        let result = match op {
            IntOp::Add => self.b.binary(BinaryOp::AddExact, left, right),
            IntOp::Subtract => self.b.binary(BinaryOp::SubtractExact, left, right),
            IntOp::Multiply => self.multiply(left, right, checks, node),
            IntOp::TruncatedDivide | IntOp::FlooredDivide | IntOp::Remainder => {
                self.divide(op, left, right, checks, node)
            }
            IntOp::Abs => {
                let zero = self.b.word(0);
                let negated = self.b.binary(BinaryOp::SubtractExact, zero, left);
                let negative = self.b.compare(Condition::Less, left, zero);
                self.b.select(negative, negated, left)
            }
            IntOp::Min | IntOp::Max => {
                let less = self.b.compare(Condition::Less, left, right);
                if op == IntOp::Min { self.b.select(less, left, right) } else { self.b.select(less, right, left) }
            }
            _ => return self.bitwise(op, left, right),
        };
        let exact = match (checks.below, checks.above) {
            (false, false) => return result,
            (false, true) => self.b.compare_with(Condition::LessOrEqual, result, (MAX_EXACT_INTEGER - 1) as u64),
            (true, false) => {
                let bound = self.b.word(-MAX_EXACT_INTEGER as u64);
                self.b.compare(Condition::LessOrEqual, bound, result)
            }
            // An uneven range, so that the test is a shift.
            (true, true) => self.b.within(result, -MAX_EXACT_INTEGER as u64, (MAX_EXACT_INTEGER - 1) as u64),
        };
        let exit = self.exit_of(node);
        self.b.require(exact, exit);
        result
    }

    fn multiply(&mut self, left: Value, right: Value, checks: IntChecks, node: &Node) -> Value {
        if checks.wraps {
            let (wraps, exit) =
                (self.b.emit(Type::Bool, Op::Overflows(BinaryOp::Multiply, left, right)), self.exit_of(node));
            self.b.leave_if(wraps, exit);
        }
        let product = self.b.binary(BinaryOp::MultiplyExact, left, right);
        if checks.negative_zero {
            let signs = self.b.binary(BinaryOp::Or, left, right);
            self.exit_on_negative_zero(product, signs, node);
        }
        product
    }

    /// Leaves if `result` is zero and `sign` is negative. The sign is tested first, as that is the steadier branch.
    fn exit_on_negative_zero(&mut self, result: Value, sign: Value, node: &Node) {
        let (exit, done) = (self.exit_of(node), self.b.block());
        let negative = self.b.compare_with(Condition::Less, sign, 0);
        self.b.require(negative, done);
        let zero = self.b.equals(result, 0);
        self.b.branch(zero, exit, done);
        self.b.current = done;
    }

    fn divide(&mut self, op: IntOp, left: Value, right: Value, checks: IntChecks, node: &Node) -> Value {
        if checks.divisor {
            let (unfit, exit) = (self.b.compare_with(Condition::LessOrEqual, right, 0), self.exit_of(node));
            self.b.leave_if(unfit, exit);
        }
        match (op, checks.signed) {
            (IntOp::Remainder, true) => {
                // A dividend is seldom negative, and unsigned division by a constant is much the shorter.
                let (negative, done) = (self.b.cold_block(), self.b.join(Type::I64));
                let is_negative = self.b.compare_with(Condition::Less, left, 0);
                self.b.leave_if(is_negative, negative);
                let remainder = self.b.binary(BinaryOp::UnsignedRemainder, left, right);
                self.b.jump(done, &[remainder]);
                self.b.current = negative;
                let remainder = self.b.binary(BinaryOp::Remainder, left, right);
                if checks.negative_zero {
                    let (is_zero, exit) = (self.b.equals(remainder, 0), self.exit_of(node));
                    self.b.leave_if(is_zero, exit);
                }
                self.b.jump(done, &[remainder]);
                self.b.enter_join(done)
            }
            (IntOp::Remainder, false) => self.b.binary(BinaryOp::UnsignedRemainder, left, right),
            (IntOp::TruncatedDivide, true) => self.b.binary(BinaryOp::Divide, left, right),
            (_, false) => self.b.binary(BinaryOp::UnsignedDivide, left, right),
            (_, true) => {
                // For a negative dividend, floor(a / b) is !(!a / b).
                let sign = self.b.binary_with(BinaryOp::ShiftRight, left, 63);
                let flipped = self.b.binary(BinaryOp::Xor, left, sign);
                let quotient = self.b.binary(BinaryOp::UnsignedDivide, flipped, right);
                self.b.binary(BinaryOp::Xor, quotient, sign)
            }
        }
    }

    /// On the low halves of any 64-bit operands, boxed or not.
    pub(super) fn bitwise(&mut self, op: IntOp, left: Value, right: Value) -> Value {
        let (left, right) = (self.b.low_half(left), self.b.low_half(right));
        let result = match op {
            IntOp::And => self.b.binary(BinaryOp::And, left, right),
            IntOp::Or => self.b.binary(BinaryOp::Or, left, right),
            IntOp::Xor => self.b.binary(BinaryOp::Xor, left, right),
            IntOp::ShiftLeft => self.b.binary(BinaryOp::ShiftLeft, left, right),
            IntOp::ShiftRight => self.b.binary(BinaryOp::ShiftRight, left, right),
            IntOp::Imul => self.b.binary(BinaryOp::Multiply, left, right),
            IntOp::LeadingZeros => self.b.unary(UnaryOp::LeadingZeros, left),
            IntOp::ShiftRightUnsigned => {
                let shifted = self.b.binary(BinaryOp::ShiftRightUnsigned, left, right);
                return self.b.zero_extend(shifted);
            }
            _ => unreachable!("{op:?} is not bitwise"),
        };
        self.b.sign_extend(result)
    }

    pub(super) fn double_op(&mut self, op: DoubleOp, operands: &[mir::Value]) -> Value {
        let left = self.double(operands[0]);
        let right = operands.get(1).map_or(left, |&right| self.double(right));
        match op {
            DoubleOp::Add => self.b.binary(BinaryOp::Add, left, right),
            DoubleOp::Subtract => self.b.binary(BinaryOp::Subtract, left, right),
            DoubleOp::Multiply => self.b.binary(BinaryOp::Multiply, left, right),
            DoubleOp::Divide => self.b.binary(BinaryOp::Divide, left, right),
            DoubleOp::Remainder => self.double_remainder(left, right),
            DoubleOp::Negate => self.b.unary(UnaryOp::Negate, left),
            DoubleOp::Abs => self.b.unary(UnaryOp::Abs, left),
            DoubleOp::Sqrt => self.b.unary(UnaryOp::Sqrt, left),
            DoubleOp::Floor => self.b.unary(UnaryOp::Floor, left),
            DoubleOp::Ceil => self.b.unary(UnaryOp::Ceil, left),
            DoubleOp::Trunc => self.b.unary(UnaryOp::Trunc, left),
            DoubleOp::Fround => self.b.unary(UnaryOp::RoundToSingle, left),
            DoubleOp::Round => {
                // Starting from the ceiling keeps -0, and is exact just below a half.
                let (ceiling, half, one) = (self.b.unary(UnaryOp::Ceil, left), self.b.double(0.5), self.b.double(1.0));
                let midpoint = self.b.binary(BinaryOp::Subtract, ceiling, half);
                let too_high = self.b.compare(Condition::Less, left, midpoint);
                let lower = self.b.binary(BinaryOp::Subtract, ceiling, one);
                self.b.select(too_high, lower, ceiling)
            }
            DoubleOp::Min | DoubleOp::Max => self.extreme(op == DoubleOp::Min, left, right),
        }
    }

    fn extreme(&mut self, min: bool, left: Value, right: Value) -> Value {
        let (unordered, done) = (self.b.cold_block(), self.b.join(Type::F64));
        let (less, greater) =
            (self.b.compare(Condition::Less, left, right), self.b.compare(Condition::Less, right, left));
        let differ = self.b.binary(BinaryOp::Or, less, greater);
        self.b.require(differ, unordered);
        let chosen = self.b.select(if min { less } else { greater }, left, right);
        self.b.jump(done, &[chosen]);
        // They are equal, perhaps as zeros whose signs decide, or one is a NaN.
        self.b.current = unordered;
        let (left_bits, right_bits) = (self.b.bits_of(left), self.b.bits_of(right));
        let merged = self.b.binary(if min { BinaryOp::Or } else { BinaryOp::And }, left_bits, right_bits);
        let merged = self.b.convert(Conversion::Bits, Type::F64, merged);
        let (equal, nan) = (self.b.compare(Condition::Equal, left, right), self.b.double(f64::NAN));
        let chosen = self.b.select(equal, merged, nan);
        self.b.jump(done, &[chosen]);
        self.b.enter_join(done)
    }

    /// Positive whole numbers, however large a product made them, divide as integers.
    fn double_remainder(&mut self, left: Value, right: Value) -> Value {
        let (general, done) = (self.b.block(), self.b.join(Type::F64));
        let [dividend, divisor] = [left, right].map(|double| {
            let int = self.b.convert(Conversion::DoubleToInt, Type::I64, double);
            let positive = self.b.within(int, 1, i64::MAX as u64 - 1);
            self.b.require(positive, general);
            let back = self.b.int_to_double(int);
            let whole = self.b.compare(Condition::Equal, back, double);
            self.b.require(whole, general);
            int
        });
        let remainder = self.b.binary(BinaryOp::UnsignedRemainder, dividend, divisor);
        let remainder = self.b.int_to_double(remainder);
        self.b.jump(done, &[remainder]);
        self.b.current = general;
        let remainder = self.call_runtime(RuntimeCall::DoubleRemainder, &[left, right]);
        self.b.jump(done, &[remainder]);
        self.b.enter_join(done)
    }

    pub(super) fn truncate_to_int32(&mut self, operand: mir::Value) -> Value {
        if self.representation(operand) == mir::Representation::Int {
            let int = self.int(operand);
            return self.unbox_int32(int);
        }
        let (double, huge, done) = (self.double(operand), self.b.cold_block(), self.b.join(Type::I64));
        let int = self.b.convert(Conversion::DoubleToInt, Type::I64, double);
        let saturated = self.b.within(int, i64::MAX as u64, i64::MIN as u64);
        self.b.leave_if(saturated, huge);
        self.b.jump(done, &[int]);
        self.b.current = huge;
        let int = self.call_runtime(RuntimeCall::DoubleToInt32, &[double]);
        self.b.jump(done, &[int]);
        let int = self.b.enter_join(done);
        self.unbox_int32(int)
    }
}
