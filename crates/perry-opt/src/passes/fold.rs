//! What one instruction comes to, given only its operands' types and constant values.

use perry_abi::RuntimeCall as Call;
use perry_mir::{Body, Comparison, Constant, DoubleOp, IntOp, Node, Op, Program, Representation, Test, Type, Value};

/// A value that can replace the instruction. Folds on the text of strings need the program.
pub fn fold(body: &mut Body, program: Option<&Program>, node: &Node) -> Option<Value> {
    let first = *node.operands.first()?;
    let constant = |index: usize| node.operands.get(index).and_then(|&operand| body.as_constant(operand));
    let number = |index: usize| constant(index).and_then(Constant::as_number);
    let text = || match constant(0)? {
        Constant::String(id) => Some(program?.strings.units(id)),
        _ => None,
    };
    let source = &body.nodes[body.origin_of(first)];
    let character = (source.op == Op::Runtime(Call::StringFromCodeUnit)).then(|| source.operands[0]);
    let result = match node.op {
        Op::Runtime(call) => return fold_runtime(body, call, &node.operands),
        Op::Test(test) => Constant::Bool(verdict(body, program, test, first)?),
        Op::Guard(test) => {
            return (verdict(body, program, test, first)? && body.ty(first).can_stand_for(node.ty)).then_some(first);
        }
        Op::Refine(_)
            if matches!(constant(0), Some(Constant::Int(_))) && node.ty.representation() == Representation::Int =>
        {
            return Some(first);
        }
        Op::Refine(_) => {
            let is_boxing = node.ty.representation() == Representation::Tagged
                && body.ty(first).representation() != Representation::Tagged;
            return (is_boxing && body.ty(first).is(node.ty) && number(0).is_none_or(|n| !n.is_nan())).then_some(first);
        }
        Op::CheckInitialized(_) => return (!body.ty(first).may_be(Type::EMPTY)).then_some(first),
        Op::GuardBounds => return (0.0..number(1)?).contains(&number(0)?).then_some(first),
        Op::Not => Constant::Bool(!truth(body, program, first)?),
        Op::Select => return Some(node.operands[if truth(body, program, first)? { 1 } else { 2 }]),
        Op::ConstructResult if body.ty(first).is(Type::OBJECT) => return Some(first),
        Op::ConstructResult => {
            return Some(node.operands[1])
                .filter(|&this| !body.ty(first).may_be(Type::OBJECT) && body.ty(this).is(Type::OBJECT));
        }
        Op::Identical if first == node.operands[1] => Constant::Bool(true),
        Op::Compare(comparison) => Constant::Bool(compare(comparison, number(0)?, number(1)?)),
        Op::ToInt32 if body.ty(first).is(Type::INT32) && body.ty(first).representation() == Representation::Int => {
            return Some(first);
        }
        Op::ToInt32 => Constant::Int(to_int32(number(0)?).into()),
        // While the operand still checks for -0, this is what shows that it need not.
        Op::Int(IntOp::Or, _) if number(1) == Some(0.0) && body.ty(first).is(Type::INT32) => {
            return (!matches!(body.nodes[first].op, Op::Int(_, checks) if checks.negative_zero)).then_some(first);
        }
        Op::Int(IntOp::Multiply, _) if number(1) == Some(1.0) => return Some(first),
        Op::Int(op, _) => {
            Some(Constant::number(int_op(op, number(0)?, number(1)?)?)).filter(|c| matches!(c, Constant::Int(_)))?
        }
        Op::Double(DoubleOp::Negate) => Constant::number(-number(0)?),
        Op::StringLength if character.is_some() => Constant::Int(1),
        Op::StringLength => Constant::Int(text()?.len() as i64),
        Op::CodeUnit if character.is_some() => return character.filter(|&unit| body.ty(unit).is(Type::INT32)),
        Op::CodeUnit => Constant::Int((*text()?.get(number(1)? as usize)?).into()),
        _ => return None,
    };
    Some(body.constant(result))
}

fn fold_runtime(body: &mut Body, call: Call, operands: &[Value]) -> Option<Value> {
    let first = operands[0];
    let number = |index: usize| body.as_constant(operands[index]).and_then(Constant::as_number);
    let unchanged_if = |ty: Type| body.ty(first).is(ty).then_some(first);
    let binary = |op: IntOp| int_op(op, number(0)?, number(1)?).map(Constant::number);
    let result = match call {
        Call::ToNumber | Call::ToNumeric => return unchanged_if(Type::NUMBER),
        Call::ToString => return unchanged_if(Type::STRING),
        Call::ToPropertyKey => return unchanged_if(Type::STRING | Type::NUMBER),
        Call::ToObject | Call::ToReceiver => return unchanged_if(Type::OBJECT),
        Call::Add => binary(IntOp::Add)?,
        Call::Subtract => binary(IntOp::Subtract)?,
        Call::Multiply => binary(IntOp::Multiply)?,
        Call::Remainder => binary(IntOp::Remainder)?,
        Call::BitAnd => binary(IntOp::And)?,
        Call::BitOr => binary(IntOp::Or)?,
        Call::BitXor => binary(IntOp::Xor)?,
        Call::ShiftLeft => binary(IntOp::ShiftLeft)?,
        Call::ShiftRight => binary(IntOp::ShiftRight)?,
        Call::ShiftRightUnsigned => binary(IntOp::ShiftRightUnsigned)?,
        Call::Divide => Constant::number(number(0)? / number(1)?),
        Call::Exponentiate => match (body.as_constant(first)?, body.as_constant(operands[1])?) {
            // Only an exact power is sure to be the same as the runtime's.
            (Constant::Int(base), Constant::Int(exponent)) => {
                let power =
                    base.checked_pow(exponent.try_into().ok()?).filter(|&power| power as f64 as i64 == power)?;
                Constant::number(power as f64)
            }
            _ => return None,
        },
        Call::Negate => Constant::number(-number(0)?),
        Call::Increment => Constant::number(number(0)? + 1.0),
        Call::Decrement => Constant::number(number(0)? - 1.0),
        Call::Less => Constant::Bool(number(0)? < number(1)?),
        Call::LessOrEqual => Constant::Bool(number(0)? <= number(1)?),
        Call::Greater => Constant::Bool(number(0)? > number(1)?),
        Call::GreaterOrEqual => Constant::Bool(number(0)? >= number(1)?),
        Call::StrictEqual => Constant::Bool(strict_equal(body, first, operands[1])?),
        _ => return None,
    };
    Some(body.constant(result))
}

fn strict_equal(body: &Body, left: Value, right: Value) -> Option<bool> {
    // Any number may equal any other.
    let widened =
        |value| if body.ty(value).may_be(Type::NUMBER) { body.ty(value) | Type::NUMBER } else { body.ty(value) };
    if !widened(left).may_be(widened(right)) {
        return Some(false);
    }
    let (left, right) = (body.as_constant(left)?, body.as_constant(right)?);
    match (left.as_number(), right.as_number()) {
        (Some(left), Some(right)) => Some(left == right),
        _ => (left == right || !matches!(left, Constant::Builtin(_))).then_some(left == right),
    }
}

fn compare(comparison: Comparison, left: f64, right: f64) -> bool {
    match comparison {
        Comparison::Equal => left == right,
        Comparison::Less => left < right,
        Comparison::LessOrEqual => left <= right,
        Comparison::InBounds => (0.0..right).contains(&left),
    }
}

fn to_int32(number: f64) -> i32 {
    (number.trunc() % 4_294_967_296.0) as i64 as i32
}

/// As JavaScript has it, on any numbers.
fn int_op(op: IntOp, left: f64, right: f64) -> Option<f64> {
    let (bits, count) = (to_int32(left), to_int32(right));
    Some(match op {
        IntOp::Add => left + right,
        IntOp::Subtract => left - right,
        IntOp::Multiply => left * right,
        IntOp::Remainder => left % right,
        IntOp::And => (bits & count).into(),
        IntOp::Or => (bits | count).into(),
        IntOp::Xor => (bits ^ count).into(),
        IntOp::ShiftLeft => bits.wrapping_shl(count as u32).into(),
        IntOp::ShiftRight => bits.wrapping_shr(count as u32).into(),
        IntOp::ShiftRightUnsigned => (bits as u32).wrapping_shr(count as u32).into(),
        _ => return None,
    })
}

pub fn truth(body: &Body, program: Option<&Program>, value: Value) -> Option<bool> {
    match body.as_constant(value) {
        Some(Constant::Bool(truth)) => Some(truth),
        Some(Constant::String(id)) => Some(!program?.strings.units(id).is_empty()),
        Some(constant) if constant.as_number().is_some() => constant.as_number().map(|number| number.abs() > 0.0),
        _ if body.ty(value).is(Type::OBJECT | Type::SYMBOL) => Some(true),
        _ => body.ty(value).is(Type::NULLISH).then_some(false),
    }
}

/// Whether a value passes a test, if its type or its constant value says.
pub fn verdict(body: &Body, program: Option<&Program>, test: Test, value: Value) -> Option<bool> {
    let known = body.ty(value);
    match test {
        Test::Truthy => truth(body, program, value),
        Test::Falsy => truth(body, program, value).map(|truth| !truth),
        Test::Type(ty) if known.is(ty) => Some(true),
        Test::Builtin(builtin) if body.as_constant(value) == Some(Constant::Builtin(builtin)) => Some(true),
        Test::Whole | Test::Int32Tag => None,
        _ => (!known.may_be(test.implied_type())).then_some(false),
    }
}
