//! The asynchronous context: one value that follows work from where it is scheduled to where it runs. Until a program
//! first sets it, it costs the test of a flag.

use crate::prelude::*;
use std::cell::OnceCell;

#[derive(Default)]
struct Current(OnceCell<Persistent>);

#[inline(always)]
pub(crate) fn is_used(cx: &Scope) -> bool {
    cx.isolate().has_context.get()
}

pub fn get<'s>(cx: &Scope<'s>) -> Handle<'s> {
    cx.isolate().state::<Current>().0.get().map_or(Handle::UNDEFINED, |current| current.get(cx))
}

/// `EMPTY` stands for `undefined`.
pub fn set(cx: &Scope, context: impl Peek) {
    cx.isolate().has_context.set(true);
    let current = cx.isolate().state::<Current>().0.get_or_init(|| Persistent::new(cx, Value::UNDEFINED));
    if context.is_empty() { current.set(cx, Value::UNDEFINED) } else { current.set(cx, context) }
}

/// A function that calls `callback` in the current context.
#[inline]
pub fn bind<'s>(cx: &mut Scope<'s>, callback: Handle) -> Handle<'s> {
    static BOUND: Native = Native::new("", 0, |cx, this, args| {
        let outer = get(cx);
        set(cx, args.captured(cx, 1));
        let outcome = call_with(cx, args.captured(cx, 0), this, args);
        set(cx, outer);
        outcome
    });
    if is_used(cx) { function::new_native(cx, &BOUND, &[callback, get(cx)]) } else { cx.root(callback) }
}

/// Forgets the context of the work that has just ended.
#[inline]
pub fn clear(cx: &Scope) {
    if is_used(cx) {
        set(cx, Value::UNDEFINED);
    }
}
