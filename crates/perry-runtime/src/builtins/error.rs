//! <https://tc39.es/ecma262/#sec-error-objects>

use super::stack_trace;
use crate::prelude::*;

/// The first of two words that hold an error's stack trace.
pub const TRACE: usize = FIRST_FIELD;

macro_rules! error_classes {
    ($($kind:ident $name:literal $length:literal $constructor:ident $prototype:ident;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum ErrorKind {
            Plain,
            $($kind,)*
        }

        static CLASSES: &[Class] = &[error_class(&ERROR_PROTOTYPE), $(error_class(&$prototype),)*];

        $(
            pub static $constructor: Intrinsic = Intrinsic::constructor(
                &Native::constructor($name, $length, |cx, _, args| construct_error(cx, ErrorKind::$kind, args)),
                &$prototype,
                &[],
            )
            .with_parent(&ERROR);

            pub static $prototype: Intrinsic =
                Intrinsic::prototype(&$constructor, &[Member::text("name", $name), Member::text("message", "")]).with_parent(&ERROR_PROTOTYPE);
        )*
    };
}

error_classes! {
    Aggregate "AggregateError" 2 AGGREGATE_ERROR AGGREGATE_ERROR_PROTOTYPE;
    Eval "EvalError" 1 EVAL_ERROR EVAL_ERROR_PROTOTYPE;
    Range "RangeError" 1 RANGE_ERROR RANGE_ERROR_PROTOTYPE;
    Reference "ReferenceError" 1 REFERENCE_ERROR REFERENCE_ERROR_PROTOTYPE;
    Suppressed "SuppressedError" 3 SUPPRESSED_ERROR SUPPRESSED_ERROR_PROTOTYPE;
    Syntax "SyntaxError" 1 SYNTAX_ERROR SYNTAX_ERROR_PROTOTYPE;
    Type "TypeError" 1 TYPE_ERROR TYPE_ERROR_PROTOTYPE;
    Uri "URIError" 1 URI_ERROR URI_ERROR_PROTOTYPE;
}

const fn error_class(prototype: &'static Intrinsic) -> Class {
    Class::new(Tag::Error, 2, prototype).with_capacity(4)
}

pub static ERROR: Intrinsic = Intrinsic::constructor(
    &Native::constructor("Error", 1, |cx, _, args| construct_error(cx, ErrorKind::Plain, args)),
    &ERROR_PROTOTYPE,
    &[
        Member::method("captureStackTrace", 2, stack_trace::capture_stack_trace),
        Member::method("isError", 1, |_, _, args| Ok(Handle::boolean(args.get(0).has_tag(Tag::Error)))),
        Member::number("stackTraceLimit", 10.0).with_attributes(Attributes::DEFAULT),
        Member::computed("prepareStackTrace", stack_trace::default_preparer),
    ],
);

pub static ERROR_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &ERROR,
    &[
        Member::text("name", "Error"),
        Member::text("message", ""),
        Member::method("toString", 0, |cx, this, _| error_to_string(cx, this)),
    ],
);

/// `message` is a string, or `undefined`.
pub fn new<'s>(cx: &mut Scope<'s>, kind: ErrorKind, message: Handle) -> Handle<'s> {
    let error = CLASSES[kind as usize].create(cx);
    stack_trace::capture(cx, error, Handle::UNDEFINED);
    if !message.is_undefined() {
        object::add(cx, error, name!(cx, "message"), message, Attributes::HIDDEN);
    }
    error
}

pub fn new_suppressed<'s>(cx: &mut Scope<'s>, error: Handle, suppressed: Handle) -> Handle<'s> {
    let message = string::from_str(cx, "An error was suppressed during disposal");
    let result = new(cx, ErrorKind::Suppressed, message);
    object::add(cx, result, name!(cx, "error"), error, Attributes::HIDDEN);
    object::add(cx, result, name!(cx, "suppressed"), suppressed, Attributes::HIDDEN);
    result
}

fn construct_error<'s>(cx: &mut Scope<'s>, kind: ErrorKind, args: Args<'s>) -> JsResult<Handle<'s>> {
    let error = CLASSES[kind as usize].construct(cx, args)?;
    stack_trace::capture(cx, error, args.new_target());
    let rest = args.skip(match kind {
        ErrorKind::Aggregate => 1,
        ErrorKind::Suppressed => 2,
        _ => 0,
    });
    if let Some(message) = rest.get(0).to_option() {
        let message = to_string(cx, message)?;
        object::add(cx, error, name!(cx, "message"), message, Attributes::HIDDEN);
    }
    if kind == ErrorKind::Suppressed {
        object::add(cx, error, name!(cx, "error"), args.get(0), Attributes::HIDDEN);
        object::add(cx, error, name!(cx, "suppressed"), args.get(1), Attributes::HIDDEN);
    } else if rest.get(1).is_object() && has_property(cx, rest.get(1), name!(cx, "cause"))? {
        let cause = get(cx, rest.get(1), name!(cx, "cause"))?;
        object::add(cx, error, name!(cx, "cause"), cause, Attributes::HIDDEN);
    }
    if kind == ErrorKind::Aggregate {
        let errors = iterator::to_list(cx, args.get(0))?;
        object::add(cx, error, name!(cx, "errors"), errors, Attributes::HIDDEN);
    }
    Ok(error)
}

/// <https://tc39.es/ecma262/#sec-error.prototype.tostring>
pub fn error_to_string<'s>(cx: &mut Scope<'s>, this: Handle) -> JsResult<Handle<'s>> {
    if !this.is_object() {
        return Err(error::incompatible_receiver(cx, "Error.prototype.toString", this));
    }
    let name = get(cx, this, name!(cx, "name"))?.to_option().unwrap_or(cx.root(name!(cx, "Error")));
    let name = to_string(cx, name)?;
    let message = get(cx, this, name!(cx, "message"))?.to_option().unwrap_or(cx.root(string::empty(cx)));
    let message = to_string(cx, message)?;
    let is_separated = string::length(name) != 0 && string::length(message) != 0;
    let prefix = if is_separated { string::concat(cx, name, cx.root(name!(cx, ": ")))? } else { name };
    string::concat(cx, prefix, message)
}
