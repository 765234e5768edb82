//! `node:module` and `node:vm`, as far as they are the module loader and the evaluator under other names.

use crate::errors::invalid_argument_type;
use perry_runtime::prelude::*;
use perry_runtime::{evaluator, modules};

pub static MODULE: Intrinsic = Intrinsic::object(&[Member::method("createRequire", 1, create_require).enumerable()]);

pub static VM: Intrinsic =
    Intrinsic::object(&[Member::method("runInThisContext", 2, run_in_this_context).enumerable()]);

fn create_require<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let location = string::to_rust(to_string(cx, args.get(0))?, cx);
    if !location.starts_with('/') && !location.starts_with("file://") {
        return Err(invalid_argument_type(cx, "filename", "a file URL or an absolute path", args.get(0)));
    }
    modules::create_require(cx, &location)
}

fn run_in_this_context<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let source = to_string(cx, args.get(0))?;
    evaluator::run_script(cx, source)
}

pub fn get_builtin_module<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !args.get(0).is_string() {
        return Err(invalid_argument_type(cx, "id", "of type string", args.get(0)));
    }
    Ok(modules::builtin_exports(cx, &string::to_rust(args.get(0), cx))?.unwrap_or(Handle::UNDEFINED))
}
