//! The `scopes` calls.

use crate::builtins::{GLOBAL, arguments, error as errors, promise};
use crate::prelude::*;
use crate::{evaluator, lexical};
use perry_abi::evaluator::Goal;
use perry_abi::module::GlobalKind;

pub use arguments::{mapped as new_mapped_arguments, unmapped as new_arguments};

pub fn slice_arguments<'s>(cx: &mut Scope<'s>, values: Handle, start: i64) -> Handle<'s> {
    let length = array::length(values) as usize;
    array::copy_range(cx, values, length.min(start as usize)..length)
}

/// <https://tc39.es/ecma262/#sec-object-environment-records-hasbinding-n>
pub fn with_has(cx: &mut Scope, object: Handle, name: Handle) -> JsResult<bool> {
    let key = Key::from_interned(name);
    if !has_property(cx, object, key)? {
        return Ok(false);
    }
    let hidden = get(cx, object, symbol::UNSCOPABLES)?;
    Ok(!(hidden.is_object() && get(cx, hidden, key)?.is_truthy()))
}

/// Whether the property is still there; in strict code it must be.
fn remains(cx: &mut Scope, object: Handle, key: Key, strict: i64) -> JsResult<bool> {
    let found = has_property(cx, object, key)?;
    if found || strict == 0 { Ok(found) } else { Err(throw_error!(cx, Reference, "{key} is not defined")) }
}

pub fn with_get<'s>(cx: &mut Scope<'s>, object: Handle, name: Handle, strict: i64) -> JsResult<Handle<'s>> {
    let key = Key::from_interned(name);
    if remains(cx, object, key, strict)? { get(cx, object, key) } else { Ok(Handle::UNDEFINED) }
}

pub fn with_set(cx: &mut Scope, object: Handle, name: Handle, value: Handle, strict: i64) -> JsResult<()> {
    let key = Key::from_interned(name);
    remains(cx, object, key, strict)?;
    if strict == 0 { try_set(cx, object, key, value).map(drop) } else { set(cx, object, key, value) }
}

/// The checks of <https://tc39.es/ecma262/#sec-globaldeclarationinstantiation>.
pub fn check_global(cx: &mut Scope, name: Handle, kind: i64) -> JsResult<()> {
    let (global, key) = (GLOBAL.get(cx), Key::from_interned(name));
    let own = object::get_own_property(cx, global, key)?.map(|own| own.attributes);
    let (is_fixed, is_lexical) = (own.is_some_and(|own| !own.configurable()), kind == GlobalKind::Lexical as i64);
    if lexical::exists(cx, key) || (is_lexical && is_fixed) {
        return Err(throw_error!(cx, Syntax, "Identifier '{key}' has already been declared"));
    }
    match own {
        None if !is_lexical && !object::is_extensible(cx, global)? => Err(error::failed_definition(cx, global, key)),
        Some(own) if kind == GlobalKind::Function as i64 && is_fixed && !(own.writable() && own.enumerable()) => {
            Err(error::failed_definition(cx, global, key))
        }
        _ => Ok(()),
    }
}

pub fn declare_global(cx: &mut Scope, name: Handle, function: Handle, deletable: i64) -> JsResult<()> {
    let (global, key) = (GLOBAL.get(cx), Key::from_interned(name));
    let attributes =
        if deletable == 0 { Attributes::DEFAULT.without(Attributes::CONFIGURABLE) } else { Attributes::DEFAULT };
    let descriptor = match object::get_own_property(cx, global, key)? {
        Some(_) if function.is_empty() => return Ok(()),
        Some(own) if !own.attributes.configurable() => Descriptor { value: Some(function), ..Descriptor::default() },
        _ => Descriptor::data(if function.is_empty() { Handle::UNDEFINED } else { function }, attributes),
    };
    define_property_or_throw(cx, global, key, &descriptor)
}

pub fn declare_lexical(cx: &mut Scope, name: Handle, is_constant: i64) {
    lexical::declare(cx, Key::from_interned(name), is_constant != 0);
}

pub fn initialize_lexical(cx: &mut Scope, name: Handle, value: Handle) {
    lexical::initialize(cx, Key::from_interned(name), value);
}

pub fn delete_global(cx: &mut Scope, name: Handle) -> JsResult<bool> {
    let (global, key) = (GLOBAL.get(cx), Key::from_interned(name));
    Ok(!lexical::exists(cx, key) && object::delete(cx, global, key)?)
}

pub fn direct_eval<'s>(
    cx: &mut Scope<'s>,
    callee: Handle,
    this: Handle,
    arguments: Handle,
    surroundings: Handle,
    environment: Handle,
) -> JsResult<Handle<'s>> {
    if !evaluator::EVAL.is(cx, callee) {
        return call_with(cx, callee, this, Spread(arguments));
    }
    let source = cx.root(array::element(arguments.get(cx), 0).unwrap_or(Value::UNDEFINED));
    evaluator::evaluate(cx, Goal::DirectEval, source, &string::to_rust(surroundings, cx), environment)
}

/// <https://tc39.es/ecma262/#sec-getdisposemethod>
pub fn dispose_method<'s>(cx: &mut Scope<'s>, resource: Handle, is_await: i64) -> JsResult<Handle<'s>> {
    static AS_ASYNC: Native = Native::new("", 0, |cx, this, args| {
        let (result, outcome) = (promise::new(cx), call(cx, args.captured(cx, 0), this, &[]));
        promise::complete(cx, result, outcome.map(|_| Handle::UNDEFINED));
        Ok(result)
    });
    if resource.is_nullish() {
        return Ok(Handle::UNDEFINED);
    }
    if !resource.is_object() {
        return Err(type_error!(cx, "An object is expected with `using` declarations"));
    }
    if is_await != 0
        && let Some(method) = get_method(cx, resource, symbol::ASYNC_DISPOSE)?
    {
        return Ok(method);
    }
    match get_method(cx, resource, symbol::DISPOSE)? {
        Some(method) if is_await != 0 => Ok(function::new_native(cx, &AS_ASYNC, &[method])),
        Some(method) => Ok(method),
        None => Err(type_error!(cx, "Symbol(Symbol.dispose) is not a function")),
    }
}

pub fn suppress<'s>(cx: &mut Scope<'s>, error: Handle<'s>, earlier: Handle) -> Handle<'s> {
    if earlier.is_empty() { error } else { errors::new_suppressed(cx, error, earlier) }
}
