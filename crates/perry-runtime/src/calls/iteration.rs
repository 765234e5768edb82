//! The steps of `for...of` and array patterns.

use crate::prelude::*;

pub(super) use iterator::{method as iterator_method, open as iterator_open};

fn resume<'s>(iterator: Handle<'s>, next: Handle<'s>, index: Handle) -> IteratorRecord<'s> {
    IteratorRecord::resume(iterator, next, index.number_value().map_or(0, |index| index as u64))
}

pub fn iterator_step<'s>(cx: &mut Scope<'s>, iterator: Handle, next: Handle, index: Handle) -> JsResult<Handle<'s>> {
    Ok(resume(iterator, next, index).step(cx)?.unwrap_or(Handle::EMPTY))
}

pub fn iterator_close(cx: &mut Scope, iterator: Handle, next: Handle, index: Handle, throwing: i64) -> JsResult<()> {
    match resume(iterator, next, index).close(cx) {
        Err(ignored) if throwing != 0 => {
            cx.catch(ignored);
            Ok(())
        }
        result => result,
    }
}
