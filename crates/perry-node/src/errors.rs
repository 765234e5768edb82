//! Errors that have one of Node's codes.

use crate::inspect::{Options, inspect};
use perry_runtime::error::ErrorKind;
use perry_runtime::prelude::*;

pub fn coded_error<'s>(cx: &mut Scope<'s>, kind: ErrorKind, code: &str, message: &str) -> Handle<'s> {
    let (message, code) = (string::from_str(cx, message), string::from_str(cx, code));
    let error = error::new(cx, kind, message);
    object::add(cx, error, name!(cx, "code"), code, Attributes::DEFAULT);
    error
}

/// `expected` is, for example, `of type function`.
pub fn invalid_argument_type(cx: &mut Scope, name: &str, expected: &str, actual: Handle) -> Thrown {
    let shown = describe(cx, actual);
    let received = match shown.strip_prefix("#<").and_then(|class| class.strip_suffix('>')) {
        _ if actual.is_nullish() => shown,
        _ if actual.is_string() && shown.chars().count() > 28 => {
            format!("type string ('{}...')", shown.chars().take(25).collect::<String>())
        }
        _ if actual.is_callable() => {
            let name = error::peek_property(cx, actual, name!(cx, "name"));
            format!("function {}", name.map(|name| describe(cx, name)).unwrap_or_default())
        }
        _ if actual.is_string() => format!("type string ('{shown}')"),
        _ if !actual.is_object() => format!("type {} ({shown})", type_name(actual)),
        _ if actual.has_tag(Tag::Array) => "an instance of Array".into(),
        class => format!("an instance of {}", class.unwrap_or("Object")),
    };
    let kind = if name.contains('.') { "property" } else { "argument" };
    let subject = if name.ends_with(" argument") { name.to_owned() } else { format!("\"{name}\" {kind}") };
    let message = format!("The {subject} must be {expected}. Received {received}");
    throw_coded(cx, ErrorKind::Type, "ERR_INVALID_ARG_TYPE", &message)
}

pub fn require_function(cx: &mut Scope, name: &str, value: Handle) -> JsResult<()> {
    if value.is_callable() { Ok(()) } else { Err(invalid_argument_type(cx, name, "of type function", value)) }
}

pub fn throw_coded(cx: &mut Scope, kind: ErrorKind, code: &str, message: &str) -> Thrown {
    let error = coded_error(cx, kind, code, message);
    cx.throw(error)
}

/// `expected` is, for example, `an integer`.
pub fn out_of_range(cx: &mut Scope, name: &str, expected: &str, actual: Handle) -> Thrown {
    let numeric_separator = actual.number_value().is_none_or(|number| number.abs() > f64::from(u32::MAX) + 1.0);
    let shown = Options::defaults(cx).and_then(|options| inspect(cx, actual, Options { numeric_separator, ..options }));
    shown.map_or_else(
        |thrown| thrown,
        |shown| {
            let message = format!("The value of \"{name}\" is out of range. It must be {expected}. Received {shown}");
            throw_coded(cx, ErrorKind::Range, "ERR_OUT_OF_RANGE", &message)
        },
    )
}
