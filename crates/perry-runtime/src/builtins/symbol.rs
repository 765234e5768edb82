//! <https://tc39.es/ecma262/#sec-symbol-objects>

use super::primitive;
use crate::prelude::*;

macro_rules! well_known {
    ($name:literal, $constant:ident) => {
        Member::computed($name, |cx| cx.root(symbol::$constant)).with_attributes(Attributes::NONE)
    };
}

pub static SYMBOL: Intrinsic = Intrinsic::constructor(
    &Native::constructor("Symbol", 0, new_symbol),
    &SYMBOL_PROTOTYPE,
    &[
        Member::method("for", 1, symbol_for),
        Member::method("keyFor", 1, key_for),
        well_known!("asyncIterator", ASYNC_ITERATOR),
        well_known!("hasInstance", HAS_INSTANCE),
        well_known!("isConcatSpreadable", IS_CONCAT_SPREADABLE),
        well_known!("iterator", ITERATOR),
        well_known!("match", MATCH),
        well_known!("matchAll", MATCH_ALL),
        well_known!("replace", REPLACE),
        well_known!("search", SEARCH),
        well_known!("species", SPECIES),
        well_known!("split", SPLIT),
        well_known!("toPrimitive", TO_PRIMITIVE),
        well_known!("toStringTag", TO_STRING_TAG),
        well_known!("unscopables", UNSCOPABLES),
        well_known!("dispose", DISPOSE),
        well_known!("asyncDispose", ASYNC_DISPOSE),
    ],
);

pub static SYMBOL_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &SYMBOL,
    &[
        Member::method("toString", 0, |cx, this, _| {
            this_symbol(cx, this, "toString").and_then(|symbol| symbol::descriptive_string(cx, symbol))
        }),
        Member::method("valueOf", 0, |cx, this, _| this_symbol(cx, this, "valueOf")),
        Member::getter("description", |cx, this, _| {
            this_symbol(cx, this, "description").map(|symbol| cx.load(symbol, symbol::DESCRIPTION))
        }),
        Member::to_string_tag("Symbol"),
        Member::method("@@toPrimitive", 1, |cx, this, _| this_symbol(cx, this, "[Symbol.toPrimitive]"))
            .with_attributes(Attributes::CONFIGURABLE),
    ],
);

fn new_symbol<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !args.new_target().is_undefined() {
        return Err(type_error!(cx, "Symbol is not a constructor"));
    }
    let description =
        args.get(0).to_option().map_or(Ok(Handle::UNDEFINED), |description| to_string(cx, description))?;
    Ok(symbol::new(cx, description, 0))
}

fn symbol_for<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let description = to_string(cx, args.get(0))?;
    symbol::registered(cx, description)
}

fn key_for<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let symbol = args.get(0);
    if !symbol.is_symbol() {
        return Err(type_error!(cx, "{} is not a symbol", describe(cx, symbol)));
    }
    Ok(if symbol::is_registered(symbol) { cx.load(symbol, symbol::DESCRIPTION) } else { Handle::UNDEFINED })
}

fn this_symbol<'s>(cx: &mut Scope<'s>, this: Handle, method: &str) -> JsResult<Handle<'s>> {
    let symbol = primitive::unwrap(cx, this);
    if symbol.is_symbol() {
        Ok(symbol)
    } else {
        Err(type_error!(cx, "Symbol.prototype.{method} requires that 'this' be a Symbol"))
    }
}
