//! <https://tc39.es/ecma262/#sec-object-objects>

use crate::prelude::*;

pub static OBJECT: Intrinsic = Intrinsic::object(&[]);
pub static OBJECT_PROTOTYPE: Intrinsic = Intrinsic::object(&[]).without_parent();
