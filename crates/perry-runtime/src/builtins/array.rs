//! <https://tc39.es/ecma262/#sec-array-objects>

use crate::prelude::*;

pub static ARRAY: Intrinsic = Intrinsic::object(&[]);
pub static ARRAY_PROTOTYPE: Intrinsic = Intrinsic::object(&[]).with_class(&array::ARRAY, array::initialise);

pub fn species_create_from_value<'s>(cx: &mut Scope<'s>, _: Handle, length: Handle) -> JsResult<Handle<'s>> {
    array::create(cx, length.number_value().unwrap_or(0.0) as u64)
}
