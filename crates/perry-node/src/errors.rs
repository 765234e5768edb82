//! Errors that have one of Node's codes.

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
        _ if actual.is_string() => format!("type string ('{shown}')"),
        _ if !actual.is_object() => format!("type {} ({shown})", type_name(actual)),
        _ if actual.has_tag(Tag::Array) => "an instance of Array".into(),
        class => format!("an instance of {}", class.unwrap_or("Object")),
    };
    let error = coded_error(
        cx,
        ErrorKind::Type,
        "ERR_INVALID_ARG_TYPE",
        &format!("The \"{name}\" argument must be {expected}. Received {received}"),
    );
    cx.throw(error)
}

pub fn require_function(cx: &mut Scope, name: &str, value: Handle) -> JsResult<()> {
    if value.is_callable() { Ok(()) } else { Err(invalid_argument_type(cx, name, "of type function", value)) }
}
