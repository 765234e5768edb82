//! The native halves of the modules in `runtime/node/` that reach outside the program. Their types are in the
//! `.d.ts` files there, and those modules check the arguments.

mod natives;
mod operations;
mod url;

use perry_runtime::parts;
use perry_runtime::prelude::*;

fn text(cx: &mut Scope, value: Handle) -> JsResult<String> {
    to_string(cx, value).map(|text| string::to_rust(text, cx))
}

fn strings<'s>(cx: &mut Scope<'s>, texts: &[impl AsRef<str>]) -> Handle<'s> {
    let values: Vec<_> = texts.iter().map(|text| string::from_str(cx, text.as_ref())).collect();
    array::from_handles(cx, &values)
}

/// An array of what `make` gives for each item.
fn list<'s, T>(
    cx: &mut Scope<'s>,
    items: impl IntoIterator<Item = T>,
    make: impl for<'n> Fn(&mut Scope<'n>, T) -> Handle<'n>,
) -> Handle<'s> {
    let list = array::with_capacity(cx, 0);
    for item in items {
        let cx = &mut *cx.nested();
        let value = make(cx, item);
        array::push(cx, list, value);
    }
    list
}

/// A global that is an export of a module in `runtime/node/`, which is loaded when the global is first read.
macro_rules! lazy_global {
    ($name:literal, $module:literal) => {
        $crate::platform::lazy_global!($name, $module, $name)
    };
    ($name:literal, $module:literal, $export:literal) => {
        Member::accessor(
            $name,
            |cx, _, _| $crate::platform::load_global(cx, $name, $module, $export),
            |cx, _, args| $crate::platform::replace_global(cx, $name, args.get(0)),
        )
    };
}
pub(crate) use lazy_global;

pub fn load_global<'s>(cx: &mut Scope<'s>, name: &str, module: &str, export: &str) -> JsResult<Handle<'s>> {
    // The compiler includes the module if the program's source has the global's name.
    let value = load_export(cx, module, export)?;
    if value.is_undefined() { Ok(value) } else { replace_global(cx, name, value) }
}

/// An export of a module in `runtime/node/`, or `undefined` if the program lacks the module.
pub fn load_export<'s>(cx: &mut Scope<'s>, module: &str, export: &str) -> JsResult<Handle<'s>> {
    let module = string::from_str(cx, module);
    let exports =
        parts::is_linked(cx, Part::Modules).then(|| parts::call(cx, Part::Modules, "getBuiltinModule", &[module]));
    let Some(exports) = exports.transpose()?.and_then(Peek::to_option) else { return Ok(Handle::UNDEFINED) };
    let key = Key::from_utf8(cx, export);
    get(cx, exports, key)
}

pub fn replace_global<'s>(cx: &mut Scope<'s>, name: &str, value: Handle<'s>) -> JsResult<Handle<'s>> {
    let (global, key) = (perry_runtime::builtins::GLOBAL.get(cx), Key::from_utf8(cx, name));
    object::define_own_property(cx, global, key, &Descriptor::data(value, Attributes::HIDDEN)).map(|_| value)
}
