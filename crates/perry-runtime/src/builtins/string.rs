//! <https://tc39.es/ecma262/#sec-string-objects>

use super::primitive::{self, WRAPPED};
use crate::prelude::*;

pub static STRING_PROTOTYPE: Intrinsic = Intrinsic::object(&[])
    .with_class(&primitive::STRING_OBJECT, |cx, prototype| prototype.set_field(cx, WRAPPED, string::empty(cx)));
