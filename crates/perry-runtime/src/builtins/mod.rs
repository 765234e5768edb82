//! The ECMAScript library.

pub mod array;
pub mod array_iterator;
pub mod bigint;
pub mod boolean;
pub mod error;
pub mod function;
pub mod generator;
pub mod iterator;
pub mod number;
pub mod object;
pub mod primitive;
pub mod proxy;
pub mod stack_trace;
pub mod string;
pub mod symbol;

use crate::prelude::*;

pub static GLOBAL: Intrinsic = Intrinsic::global(&[
    Member::intrinsic("Object", &object::OBJECT),
    Member::intrinsic("Function", &function::FUNCTION),
    Member::intrinsic("Array", &array::ARRAY),
    Member::number("Infinity", f64::INFINITY),
    Member::number("NaN", f64::NAN),
    Member::computed("undefined", |_| Handle::UNDEFINED).with_attributes(Attributes::NONE),
    Member::intrinsic("Boolean", &boolean::BOOLEAN),
    Member::intrinsic("Symbol", &symbol::SYMBOL),
    Member::intrinsic("AggregateError", &error::AGGREGATE_ERROR),
    Member::intrinsic("Error", &error::ERROR),
    Member::intrinsic("EvalError", &error::EVAL_ERROR),
    Member::intrinsic("RangeError", &error::RANGE_ERROR),
    Member::intrinsic("ReferenceError", &error::REFERENCE_ERROR),
    Member::intrinsic("SyntaxError", &error::SYNTAX_ERROR),
    Member::intrinsic("TypeError", &error::TYPE_ERROR),
    Member::intrinsic("URIError", &error::URI_ERROR),
    Member::intrinsic("globalThis", &GLOBAL),
    Member::intrinsic("SuppressedError", &error::SUPPRESSED_ERROR),
]);
