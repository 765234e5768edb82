//! `node:internal/binding`: what the modules in `runtime/node/` cannot do by themselves. Its types are in
//! `runtime/node/host.d.ts`.

use crate::errors::invalid_argument_type;
use crate::inspect::format::format;
use crate::inspect::{INSPECT, Options, strip_escapes};
use perry_runtime::builtins::binary::buffer;
use perry_runtime::builtins::primitive;
use perry_runtime::context;
use perry_runtime::prelude::*;

pub static BINDING: Intrinsic = Intrinsic::object(&[
    Member::intrinsic("inspect", &INSPECT),
    Member::method("format", 0, |cx, _, args| format_with(cx, Handle::UNDEFINED, args)),
    Member::method("formatWithOptions", 1, |cx, _, args| format_with(cx, args.get(0), args.skip(1))),
    Member::method("stripVTControlCharacters", 1, strip_control_characters),
    Member::method("context", 0, |cx, _, _| Ok(context::get(cx))),
    Member::method("setContext", 1, |cx, _, args| {
        context::set(cx, args.get(0));
        Ok(Handle::UNDEFINED)
    }),
    Member::method("describeErrno", 1, |cx, _, args| {
        let words = crate::errno::describe(to_int32(cx, args.get(0))?.wrapping_neg());
        let words = <[_; 2]>::from(words).map(|word| string::from_str(cx, word));
        Ok(array::from_handles(cx, &words))
    }),
    Member::method("width", 1, |cx, _, args| {
        let text = string::to_rust(to_string(cx, args.get(0))?, cx);
        Ok(cx.unsigned(crate::inspect::width(&text) as u64))
    }),
    Member::method("kindOf", 1, kind_of),
    Member::method("throwWrongType", 3, throw_wrong_type),
]);

fn format_with<'s>(cx: &mut Scope<'s>, overrides: Handle, args: Args) -> JsResult<Handle<'s>> {
    let (mut text, mut options) = (StringBuilder::default(), Options::defaults(cx)?);
    options.read(cx, overrides)?;
    format(cx, &mut text, args, options).and_then(|()| text.finish(cx))
}

fn strip_control_characters<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !args.get(0).is_string() {
        return Err(invalid_argument_type(cx, "str", "of type string", args.get(0)));
    }
    let text = strip_escapes(&string::to_rust(args.get(0), cx));
    Ok(string::from_str(cx, &text))
}

/// What an object was made as, whatever its prototype has become. A wrapper gives the type of its primitive.
fn kind_of<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let value = args.get(0);
    Ok(match value.tag().filter(|_| value.is_object()) {
        None => Handle::UNDEFINED,
        Some(Tag::PrimitiveWrapper) => string::from_str(cx, type_name(primitive::unwrap(cx, value))),
        Some(Tag::ArrayBuffer) if buffer::is_shared(value) => string::from_str(cx, "SharedArrayBuffer"),
        Some(tag) => string::from_str(cx, &format!("{tag:?}")),
    })
}

fn throw_wrong_type<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (name, expected) = (describe(cx, args.get(0)), describe(cx, args.get(1)));
    Err(invalid_argument_type(cx, &name, &expected, args.get(2)))
}
