//! The `modules` calls.

use crate::modules::{self, Module};
use crate::prelude::*;

pub fn run_modules<'s>(cx: &mut Scope<'s>, describe: Handle, count: i64) -> JsResult<Handle<'s>> {
    modules::run(cx, describe, count as usize)
}

pub fn import_module<'s>(cx: &mut Scope<'s>, referrer: i64, specifier: Handle, options: Handle) -> Handle<'s> {
    modules::import(cx, referrer as usize, specifier, options)
}

pub fn import_meta<'s>(cx: &mut Scope<'s>, module: i64) -> JsResult<Handle<'s>> {
    Module::at(cx, module as usize).map(|module| modules::import_meta(cx, &module))
}

pub fn module_namespace<'s>(cx: &mut Scope<'s>, module: i64) -> JsResult<Handle<'s>> {
    Module::at(cx, module as usize).and_then(|module| modules::namespace_of(cx, &module))
}

pub fn foreign_export<'s>(cx: &mut Scope<'s>, module: i64, name: Handle) -> JsResult<Handle<'s>> {
    Module::at(cx, module as usize).and_then(|module| modules::foreign_export(cx, &module, name))
}

pub fn module_object<'s>(cx: &mut Scope<'s>, module: i64) -> JsResult<Handle<'s>> {
    Module::at(cx, module as usize).and_then(|module| modules::module_object(cx, &module))
}

pub fn new_require<'s>(cx: &mut Scope<'s>, module: i64) -> JsResult<Handle<'s>> {
    Module::at(cx, module as usize).and_then(|module| modules::require_function(cx, &module))
}
