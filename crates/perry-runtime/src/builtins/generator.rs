//! <https://tc39.es/ecma262/#sec-generator-objects>

use super::function::FUNCTION_PROTOTYPE;
use super::iterator::{ASYNC_ITERATOR_PROTOTYPE, ITERATOR_PROTOTYPE};
use crate::prelude::*;

pub static GENERATOR_FUNCTION_PROTOTYPE: Intrinsic = Intrinsic::object(&[]).with_parent(&FUNCTION_PROTOTYPE);
pub static GENERATOR_PROTOTYPE: Intrinsic = Intrinsic::object(&[]).with_parent(&ITERATOR_PROTOTYPE);
pub static ASYNC_GENERATOR_FUNCTION_PROTOTYPE: Intrinsic = Intrinsic::object(&[]).with_parent(&FUNCTION_PROTOTYPE);
pub static ASYNC_GENERATOR_PROTOTYPE: Intrinsic = Intrinsic::object(&[]).with_parent(&ASYNC_ITERATOR_PROTOTYPE);
