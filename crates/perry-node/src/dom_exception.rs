//! <https://webidl.spec.whatwg.org/#idl-DOMException>

use crate::errors::throw_coded;
use perry_runtime::builtins::error::{ERROR_PROTOTYPE, TRACE};
use perry_runtime::builtins::stack_trace;
use perry_runtime::error::ErrorKind;
use perry_runtime::prelude::*;

const NAME: usize = TRACE + 2;
const MESSAGE: usize = NAME + 1;

/// The names that have a legacy code, each at that position and without its `Error`.
const LEGACY_NAMES: &str = "- IndexSize DOMStringSize HierarchyRequest WrongDocument InvalidCharacter NoDataAllowed \
    NoModificationAllowed NotFound NotSupported InUseAttribute InvalidState Syntax InvalidModification Namespace \
    InvalidAccess Validation TypeMismatch Security Network Abort URLMismatch QuotaExceeded Timeout InvalidNodeType \
    DataClone";

/// Some members, and then the constants for the codes.
macro_rules! with_codes {
    (@ $($member:expr,)* ; $($name:literal $code:literal)*) => {
        &[$($member,)* $(Member::number($name, $code as f64).enumerable(),)*]
    };
    ($($member:expr,)*) => {
        with_codes!(@ $($member,)* ;
            "INDEX_SIZE_ERR" 1 "DOMSTRING_SIZE_ERR" 2 "HIERARCHY_REQUEST_ERR" 3 "WRONG_DOCUMENT_ERR" 4
            "INVALID_CHARACTER_ERR" 5 "NO_DATA_ALLOWED_ERR" 6 "NO_MODIFICATION_ALLOWED_ERR" 7 "NOT_FOUND_ERR" 8
            "NOT_SUPPORTED_ERR" 9 "INUSE_ATTRIBUTE_ERR" 10 "INVALID_STATE_ERR" 11 "SYNTAX_ERR" 12
            "INVALID_MODIFICATION_ERR" 13 "NAMESPACE_ERR" 14 "INVALID_ACCESS_ERR" 15 "VALIDATION_ERR" 16
            "TYPE_MISMATCH_ERR" 17 "SECURITY_ERR" 18 "NETWORK_ERR" 19 "ABORT_ERR" 20 "URL_MISMATCH_ERR" 21
            "QUOTA_EXCEEDED_ERR" 22 "TIMEOUT_ERR" 23 "INVALID_NODE_TYPE_ERR" 24 "DATA_CLONE_ERR" 25)
    };
}

pub static CLASS: Class = Class::new(Tag::Error, 4, &PROTOTYPE).with_capacity(2);

pub static DOM_EXCEPTION: Intrinsic =
    Intrinsic::constructor(&Native::constructor("DOMException", 0, construct_exception), &PROTOTYPE, with_codes!());

static PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &DOM_EXCEPTION,
    with_codes!(
        Member::getter("name", |cx, this, _| field(cx, this, NAME)).enumerable(),
        Member::getter("message", |cx, this, _| field(cx, this, MESSAGE)).enumerable(),
        Member::getter("code", code).enumerable(),
        Member::to_string_tag("DOMException"),
    ),
)
.with_parent(&ERROR_PROTOTYPE);

fn field<'s>(cx: &mut Scope<'s>, this: Handle, word: usize) -> JsResult<Handle<'s>> {
    if !CLASS.contains(cx, this) {
        return Err(throw_coded(cx, ErrorKind::Type, "ERR_INVALID_THIS", "Value of \"this\" must be of DOMException"));
    }
    Ok(cx.load(this, word))
}

fn code<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    let name = string::to_rust(field(cx, this, NAME)?, cx);
    let code = LEGACY_NAMES.split(' ').position(|legacy| name.strip_suffix("Error") == Some(legacy));
    Ok(cx.unsigned(code.unwrap_or(0) as u64))
}

fn construct_exception<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if args.new_target().is_undefined() {
        return Err(type_error!(cx, "Class constructor DOMException cannot be invoked without 'new'"));
    }
    let (exception, options) = (CLASS.construct(cx, args)?, args.get(1));
    let message = to_string(cx, args.get(0).to_option().unwrap_or(cx.root(string::empty(cx))))?;
    let name = if options.is_object() { get(cx, options, name!(cx, "name"))? } else { options };
    let name = to_string(cx, name.to_option().unwrap_or(cx.root(name!(cx, "Error"))))?;
    initialise(cx, exception, args.new_target(), name, message);
    if options.is_object() && has_property(cx, options, name!(cx, "cause"))? {
        let cause = get(cx, options, name!(cx, "cause"))?;
        object::add(cx, exception, name!(cx, "cause"), cause, Attributes::HIDDEN);
    }
    Ok(exception)
}

fn initialise(cx: &mut Scope, exception: Handle, new_target: Handle, name: Handle, message: Handle) {
    exception.set_field(cx, NAME, name);
    exception.set_field(cx, MESSAGE, message);
    stack_trace::capture(cx, exception, new_target);
}

/// An exception with the name and the message of another.
pub fn copy<'s>(cx: &mut Scope<'s>, original: Handle) -> Handle<'s> {
    let exception = CLASS.create(cx);
    initialise(cx, exception, Handle::UNDEFINED, cx.load(original, NAME), cx.load(original, MESSAGE));
    exception
}

pub fn throw(cx: &mut Scope, name: &str, message: &str) -> Thrown {
    let (exception, name, message) = (CLASS.create(cx), string::from_str(cx, name), string::from_str(cx, message));
    initialise(cx, exception, Handle::UNDEFINED, name, message);
    cx.throw(exception)
}
