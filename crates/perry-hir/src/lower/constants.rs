//! The values of enum members, where they are known at build time.

use crate::*;

/// The value of an initialiser. `member` gives that of an earlier member of the same enum.
pub(super) fn evaluate(module: &Module, expr: &Expr, member: &dyn Fn(&str) -> Option<Literal>) -> Option<Literal> {
    let number = |operand: &Expr| match evaluate(module, operand, member)? {
        Literal::Number(number) => Some(number),
        Literal::String(_) => None,
    };
    // Beyond this range, the conversion would have to wrap.
    let int = |operand: &Expr| number(operand).filter(|it| it.abs() <= f64::from(u32::MAX)).map(|it| it as i64 as i32);
    Some(Literal::Number(match &expr.kind {
        ExprKind::String(text) => return Some(Literal::String(text.clone())),
        ExprKind::Variable(reference) => return member(&module.references[*reference].name),
        ExprKind::Number(number) => *number,
        ExprKind::Unary(UnaryOp::Minus, operand) => -number(operand)?,
        ExprKind::Unary(UnaryOp::Tilde, operand) => (!int(operand)?).into(),
        ExprKind::Binary(op, left, right) => match op {
            BinaryOp::Add => number(left)? + number(right)?,
            BinaryOp::Sub => number(left)? - number(right)?,
            BinaryOp::Mul => number(left)? * number(right)?,
            BinaryOp::BitOr => (int(left)? | int(right)?).into(),
            BinaryOp::BitAnd => (int(left)? & int(right)?).into(),
            BinaryOp::BitXor => (int(left)? ^ int(right)?).into(),
            BinaryOp::LShift => int(left)?.wrapping_shl(int(right)? as u32).into(),
            BinaryOp::RShift => int(left)?.wrapping_shr(int(right)? as u32).into(),
            _ => return None,
        },
        _ => return None,
    }))
}
