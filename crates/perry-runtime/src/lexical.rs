//! The `let`, `const` and `class` declarations of scripts, which are global but are not properties of the global object.

use crate::prelude::*;
use perry_abi::{Builtin, Fuse};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// By name, which is an atom that compiled code keeps: the value or `EMPTY`, and whether it is constant.
#[derive(Default)]
struct Lexicals(RefCell<FxHashMap<u64, (Persistent, bool)>>);

fn find<'s>(cx: &Scope<'s>, name: Key) -> Option<(Handle<'s>, bool)> {
    cx.isolate()
        .state::<Lexicals>()
        .0
        .borrow()
        .get(&name.bits())
        .map(|(value, is_constant)| (value.get(cx), *is_constant))
}

pub fn exists(cx: &Scope, name: Key) -> bool {
    find(cx, name).is_some()
}

pub fn declare(cx: &Scope, name: Key, is_constant: bool) {
    let isolate = cx.isolate();
    isolate.state::<Lexicals>().0.borrow_mut().insert(name.bits(), (Persistent::new(cx, Value::EMPTY), is_constant));
    isolate.caches.invalidate(name);
    if let Some(shadowed) = Builtin::Global.member(&name.to_string()) {
        isolate.blow(Fuse::Builtin(shadowed));
    }
}

pub fn initialize(cx: &Scope, name: Key, value: Handle) {
    cx.isolate().state::<Lexicals>().0.borrow()[&name.bits()].0.set(cx, value);
}

/// The value, if there is such a declaration.
pub fn read<'s>(cx: &mut Scope<'s>, name: Key) -> JsResult<Option<Handle<'s>>> {
    match find(cx, name) {
        Some((value, _)) if value.is_empty() => {
            Err(throw_error!(cx, Reference, "Cannot access '{name}' before initialization"))
        }
        found => Ok(found.map(|(value, _)| value)),
    }
}

/// Assigns, and says whether there is such a declaration.
pub fn write(cx: &mut Scope, name: Key, value: Handle) -> JsResult<bool> {
    if read(cx, name)?.is_none() {
        return Ok(false);
    }
    if find(cx, name).is_some_and(|(_, is_constant)| is_constant) {
        return Err(type_error!(cx, "Assignment to constant variable."));
    }
    initialize(cx, name, value);
    Ok(true)
}
