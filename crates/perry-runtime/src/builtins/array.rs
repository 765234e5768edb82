//! <https://tc39.es/ecma262/#sec-array-objects>

use crate::prelude::*;

pub static ARRAY: Intrinsic = Intrinsic::object(&[]);
pub static ARRAY_PROTOTYPE: Intrinsic = Intrinsic::object(&[]).with_class(&array::ARRAY, array::initialise);
