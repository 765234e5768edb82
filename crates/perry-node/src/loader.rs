//! `node:native/loader` and `node:native/evaluator`: what `node:module` and `node:vm` are made of.

use crate::errors::invalid_argument_type;
use perry_runtime::prelude::*;
use perry_runtime::{evaluator, modules};

perry_runtime::define_native!(
    "loader",
    &Intrinsic::object(&[Member::method("createRequire", 1, |cx, _, args| {
        let location = string::to_rust(to_string(cx, args.get(0))?, cx);
        modules::create_require(cx, &location)
    })])
);

perry_runtime::define_native!(
    "evaluator",
    &Intrinsic::object(&[Member::method("runScript", 1, |cx, _, args| {
        to_string(cx, args.get(0)).and_then(|source| evaluator::run_script(cx, source))
    })])
);

pub fn get_builtin_module<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !args.get(0).is_string() {
        return Err(invalid_argument_type(cx, "id", "of type string", args.get(0)));
    }
    Ok(modules::builtin_exports(cx, &string::to_rust(args.get(0), cx))?.unwrap_or(Handle::UNDEFINED))
}
