//! <https://tc39.es/ecma262/#sec-bigint-objects>

use crate::prelude::*;
use std::cmp::Ordering;

pub static BIGINT_PROTOTYPE: Intrinsic = Intrinsic::object(&[]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Exponentiate,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Negate,
    BitNot,
    Increment,
    Decrement,
}

/// Both operands are BigInts.
pub fn binary<'s>(cx: &mut Scope<'s>, operator: Binary, _left: Handle, _right: Handle) -> JsResult<Handle<'s>> {
    Err(type_error!(cx, "BigInt {operator:?} is not implemented"))
}

pub fn unary<'s>(cx: &mut Scope<'s>, operator: Unary, _operand: Handle) -> JsResult<Handle<'s>> {
    Err(type_error!(cx, "BigInt {operator:?} is not implemented"))
}

pub fn to_string<'s>(cx: &mut Scope<'s>, _bigint: Handle, _radix: u32) -> JsResult<Handle<'s>> {
    Err(type_error!(cx, "BigInt.prototype.toString is not implemented"))
}

/// Orders a BigInt and another, a number or a string. `None` for NaN, or a string that is no BigInt.
pub fn compare(_cx: &mut Scope, _bigint: Handle, _other: Handle) -> Option<Ordering> {
    unreachable!("nothing makes a BigInt")
}
