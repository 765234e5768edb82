//! <https://tc39.es/ecma262/#sec-iterator-objects>

use crate::prelude::*;

pub static ITERATOR_PROTOTYPE: Intrinsic = Intrinsic::object(&[Member::method("@@iterator", 0, function::return_this)])
    .on_change(super::array_iterator::on_prototype_change);

pub static ASYNC_ITERATOR_PROTOTYPE: Intrinsic =
    Intrinsic::object(&[Member::method("@@asyncIterator", 0, function::return_this)]);
