//! <https://tc39.es/ecma262/#sec-json-object>

mod parse;
mod revive;
mod shapes;
mod stringify;
mod syntax_error;
mod writer;

pub use stringify::stringify;

use crate::prelude::*;
use perry_regex::block;

pub static JSON: Intrinsic = Intrinsic::namespace(
    "JSON",
    &[
        Member::method("parse", 2, parse_method),
        Member::method("stringify", 3, |cx, _, args| stringify(cx, args.get(0), args.get(1), args.get(2))),
        Member::method("rawJSON", 1, raw_json),
        Member::method("isRawJSON", 1, |cx, _, args| Ok(Handle::boolean(RAW_JSON.contains(cx, args.get(0))))),
    ],
);

/// Its field is the text.
static RAW_JSON: Class = Class::new(Tag::Branded, 1, &super::object::OBJECT_PROTOTYPE).with_capacity(1);

pub fn parse<'s>(cx: &mut Scope<'s>, text: Handle) -> JsResult<Handle<'s>> {
    let text = to_flat_string(cx, text)?;
    parse::parse(cx, text, None)
}

fn parse_method<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let text = to_flat_string(cx, args.get(0))?;
    if args.get(1).is_callable() {
        revive::parse_and_revive(cx, text, args.get(1))
    } else {
        parse::parse(cx, text, None)
    }
}

fn raw_json<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let text = to_flat_string(cx, args.get(0))?;
    let units = text.text(cx);
    let is_padding = |unit: u16| b"\t\n\r []{}".iter().any(|&byte| unit == u16::from(byte));
    if units.units().take(1).chain(units.units().last()).any(is_padding) {
        return Err(throw_error!(cx, Syntax, "Invalid value for JSON.rawJSON"));
    }
    parse::parse(cx, text, None)?;
    let raw = RAW_JSON.create_with_prototype(cx, Handle::NULL);
    raw.set_field(cx, FIRST_FIELD, text);
    object::add(cx, raw, name!(cx, "rawJSON"), text.handle(), Attributes::ENUMERABLE);
    object::prevent_extensions(cx, raw).map(|_| raw)
}

/// How many units at the start of `bytes` may stand in a string as they are.
#[inline(always)]
fn plain_length(bytes: &[u8]) -> usize {
    block::position(bytes, special_places).unwrap_or(bytes.len())
}

#[inline(always)]
fn special_places(bytes: block::Block) -> u32 {
    block::within(bytes, 0, 0x1F) | block::equal(bytes, b'"') | block::equal(bytes, b'\\')
}

#[inline(always)]
fn is_plain(unit: u16) -> bool {
    unit >= 0x20 && unit != 0x22 && unit != 0x5C
}
