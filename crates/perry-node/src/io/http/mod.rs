//! `node:native/http`: the parser, which hands over a whole head in one call, and the rules for fields.

mod parser;

use super::latin1;
use crate::buffer::bytes_of;
use httparse::Header;
use parser::{Fault, METHODS, Parser, State, Step};
use perry_runtime::builtins::object::OBJECT_PROTOTYPE;
use perry_runtime::prelude::*;
use std::cell::RefCell;

perry_runtime::define_native!("http", &HTTP);

/// What `step` gives. `runtime/node/http/parser.ts` has the same numbers.
enum Outcome {
    Nothing,
    Head,
    Body,
    LastBody,
    Trailers,
    Fault,
}

/// Of these, a message's `headers` has only the first.
const SINGLE_VALUED: [&str; 18] = [
    "age",
    "authorization",
    "content-length",
    "content-type",
    "etag",
    "expires",
    "from",
    "host",
    "if-modified-since",
    "if-unmodified-since",
    "last-modified",
    "location",
    "max-forwards",
    "proxy-authorization",
    "referer",
    "retry-after",
    "server",
    "user-agent",
];

static PARSER: Class = Class::new(Tag::Branded, 1, &OBJECT_PROTOTYPE);

static HTTP: Intrinsic = Intrinsic::object(&[
    Member::computed("methods", |cx| {
        let names = METHODS.map(|method| Key::from_utf8(cx, method).to_value(cx));
        array::from_handles(cx, &names)
    }),
    Member::method("parser", 3, |cx, _, args| {
        let parser =
            Parser::new(args.get(0).is_truthy(), to_uint32(cx, args.get(1))? as usize, args.get(2).is_truthy());
        let wrapper = PARSER.create(cx);
        cx.attach(wrapper, FIRST_FIELD, RefCell::new(parser), size_of::<Parser>());
        Ok(wrapper)
    }),
    Member::method("step", 4, step),
    Member::method("skipBody", 1, |cx, _, args| {
        parser(cx, args.get(0))?.borrow_mut().end_message();
        Ok(Handle::UNDEFINED)
    }),
    Member::method("endsWithInput", 1, |cx, _, args| {
        Ok(Handle::boolean(parser(cx, args.get(0))?.borrow().state == State::UntilClose))
    }),
    Member::method("isBetweenMessages", 1, |cx, _, args| {
        Ok(Handle::boolean(parser(cx, args.get(0))?.borrow().is_between_messages()))
    }),
    Member::method("combine", 3, combine),
    Member::method("isToken", 1, |cx, _, args| {
        let is_token = |unit: u8| unit.is_ascii_alphanumeric() || unit == b'-' || b"!#$%&'*+.^_`|~".contains(&unit);
        let name = args.get(0);
        Ok(Handle::boolean(name.is_string() && string::length(name) != 0 && has_only(cx, name, is_token)?))
    }),
    Member::method("intern", 1, |cx, _, args| to_property_key(cx, args.get(0)).map(|key| key.to_value(cx))),
    Member::method("isFieldText", 1, |cx, _, args| {
        has_only(cx, args.get(0), |unit| (unit == b'\t') | !unit.is_ascii_control()).map(Handle::boolean)
    }),
    Member::method("isTarget", 1, |cx, _, args| has_only(cx, args.get(0), |unit| unit > b' ').map(Handle::boolean)),
]);

fn has_only(cx: &mut Scope, value: Handle, allows: impl Fn(u8) -> bool) -> JsResult<bool> {
    Ok(match to_flat_string(cx, value)?.text(cx) {
        Text::Latin1(units) => units.iter().fold(true, |all, &unit| all & allows(unit)),
        Text::Utf16(units) => units.iter().all(|&unit| u8::try_from(unit).is_ok_and(&allows)),
    })
}

fn parser<'a>(cx: &mut Scope, wrapper: Handle<'a>) -> JsResult<&'a RefCell<Parser>> {
    PARSER.require(cx, wrapper, "HTTPParser")?;
    // SAFETY: each object of the class is given a parser as it is made.
    Ok(unsafe { cx.attached(wrapper, FIRST_FIELD) })
}

/// Takes a step from an offset in some bytes. The last argument is an array that gets the new offset, and the details.
fn step<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (parser, offset, details) = (parser(cx, args.get(0))?, to_uint32(cx, args.get(2))? as usize, args.get(3));
    let input = bytes_of(args.get(1).get(cx)).and_then(|bytes| bytes.get(offset..)).filter(|rest| !rest.is_empty());
    let Some(input) = input.filter(|_| array::is_dense(details) && array::length(details) == 5).map(std::ptr::from_ref)
    else {
        return Err(type_error!(cx, "The parser needs bytes to read, and room for what it finds"));
    };
    // SAFETY: the bytes of a buffer never move, the argument keeps this one alive, and no user code runs until we return.
    let input = unsafe { &*input };
    let (mut outcome, mut found) = (Outcome::Nothing, [Handle::UNDEFINED; 4]);
    let stepped = parser.borrow_mut().step(input, |step| match step {
        Step::Starved | Step::Framing => {}
        Step::Body { is_last } => outcome = if is_last { Outcome::LastBody } else { Outcome::Body },
        Step::Head { code, text, fields, flags } => {
            outcome = Outcome::Head;
            found = [raw_fields(cx, fields), latin1(cx, text), cx.int(code.into()), cx.int(flags.into())];
        }
        Step::Trailers(fields) => (outcome, found[0]) = (Outcome::Trailers, raw_fields(cx, fields)),
    });
    if let Err(Fault(code, reason)) = stepped {
        (outcome, found[0], found[1]) = (Outcome::Fault, string::from_str(cx, code), string::from_str(cx, reason));
    }
    array::set_element(cx, details, 0, Value::unsigned((offset + stepped.unwrap_or(0)) as u64));
    found.iter().enumerate().for_each(|(index, &value)| array::set_element(cx, details, index + 1, value));
    Ok(cx.int(outcome as i32))
}

fn raw_fields<'s>(cx: &mut Scope<'s>, fields: &[Header]) -> Handle<'s> {
    let list = array::with_capacity(cx, 2 * fields.len());
    for bytes in fields.iter().flat_map(|field| [field.name.as_bytes(), field.value]) {
        let cx = &mut *cx.nested();
        let text = latin1(cx, bytes);
        array::push_within_capacity(cx, list, text);
    }
    list
}

/// The object that stands for the first so many of some raw fields: names in lower case, and repeats joined or dropped.
fn combine<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (raw, count, joins_all) = (args.get(0), to_uint32(cx, args.get(1))?, args.get(2).is_truthy());
    let (combined, mut lower) = (object::new(cx), Vec::with_capacity(32));
    for index in (0..u64::from(count)).step_by(2) {
        let cx = &mut *cx.nested();
        let (name, mut value) = (get_index(cx, raw, index)?, get_index(cx, raw, index + 1)?);
        lower.clear();
        lower.extend(to_flat_string(cx, name)?.text(cx).units().map(|unit| (unit as u8).to_ascii_lowercase()));
        let key = Key::from_text(cx, Text::Latin1(&lower));
        let is_repeat = has_own_property(cx, combined, key)?;
        if lower == b"set-cookie" {
            let list = if is_repeat { get(cx, combined, key)? } else { array::with_capacity(cx, 1) };
            array::push(cx, list, value);
            value = list;
        } else if is_repeat {
            if !joins_all && SINGLE_VALUED.iter().any(|single| single.as_bytes() == lower) {
                continue;
            }
            let (earlier, later, mut joined) =
                (get(cx, combined, key)?, to_string(cx, value)?, StringBuilder::default());
            joined.push_string(to_string(cx, earlier)?.get(cx));
            joined.push_str(if lower == b"cookie" { "; " } else { ", " });
            joined.push_string(later.get(cx));
            value = joined.finish(cx)?;
        }
        if is_repeat || key.index_value().is_some() {
            create_data_property(cx, combined, key, value)?;
        } else {
            object::add(cx, combined, key, value, Attributes::DEFAULT);
        }
    }
    Ok(combined)
}
