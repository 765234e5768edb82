//! <https://tc39.es/ecma262/#sec-number-objects>

use super::primitive::{self, WRAPPED};
use crate::prelude::*;

pub static NUMBER_PROTOTYPE: Intrinsic = Intrinsic::object(&[])
    .with_class(&primitive::NUMBER_OBJECT, |cx, prototype| prototype.set_field(cx, WRAPPED, Value::int(0)));
