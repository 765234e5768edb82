//! The ECMAScript library.

pub mod arguments;
pub mod array;
pub mod array_iterator;
pub mod async_generator;
pub mod bigint;
pub mod binary;
pub mod boolean;
pub mod collection;
pub mod date;
mod disposable;
pub mod error;
pub mod function;
pub mod generator;
pub mod iterator;
pub mod json;
mod locale;
pub mod math;
pub mod number;
pub mod object;
pub mod primitive;
pub mod promise;
pub mod proxy;
mod reflect;
pub mod regexp;
pub mod stack_trace;
pub mod string;
pub mod symbol;
mod uri;

use crate::prelude::*;

pub static GLOBAL: Intrinsic = Intrinsic::global(&[
    Member::intrinsic("Object", &object::OBJECT),
    Member::intrinsic("Function", &function::FUNCTION),
    Member::intrinsic("Array", &array::ARRAY),
    Member::intrinsic("Number", &number::NUMBER),
    Member::intrinsic("parseFloat", &number::PARSE_FLOAT),
    Member::intrinsic("parseInt", &number::PARSE_INT),
    Member::number("Infinity", f64::INFINITY),
    Member::number("NaN", f64::NAN),
    Member::computed("undefined", |_| Handle::UNDEFINED).with_attributes(Attributes::NONE),
    Member::intrinsic("Boolean", &boolean::BOOLEAN),
    Member::intrinsic("Symbol", &symbol::SYMBOL),
    Member::intrinsic("Promise", &promise::PROMISE),
    Member::intrinsic("Map", &collection::MAP),
    Member::intrinsic("Set", &collection::SET),
    Member::optional("WeakMap", Part::Weak),
    Member::optional("WeakSet", Part::Weak),
    Member::optional("Proxy", Part::Proxy),
    Member::optional("Reflect", Part::Reflect),
    Member::intrinsic("Iterator", &iterator::ITERATOR),
    Member::optional("DisposableStack", Part::Disposable),
    Member::optional("AsyncDisposableStack", Part::Disposable),
    Member::optional("WeakRef", Part::Weak),
    Member::optional("FinalizationRegistry", Part::Weak),
    Member::intrinsic("AggregateError", &error::AGGREGATE_ERROR),
    Member::intrinsic("Error", &error::ERROR),
    Member::intrinsic("EvalError", &error::EVAL_ERROR),
    Member::intrinsic("RangeError", &error::RANGE_ERROR),
    Member::intrinsic("ReferenceError", &error::REFERENCE_ERROR),
    Member::intrinsic("SyntaxError", &error::SYNTAX_ERROR),
    Member::intrinsic("TypeError", &error::TYPE_ERROR),
    Member::intrinsic("URIError", &error::URI_ERROR),
    Member::intrinsic("String", &string::STRING),
    Member::optional("Date", Part::Date),
    Member::optional("RegExp", Part::RegExp),
    Member::optional("JSON", Part::Json),
    Member::optional("Math", Part::Math),
    Member::intrinsic("BigInt", &bigint::BIGINT),
    Member::optional("ArrayBuffer", Part::Binary),
    Member::optional("SharedArrayBuffer", Part::Binary),
    Member::optional("DataView", Part::Binary),
    Member::optional("Atomics", Part::Binary),
    Member::optional("Uint8Array", Part::Binary),
    Member::optional("Int8Array", Part::Binary),
    Member::optional("Uint16Array", Part::Binary),
    Member::optional("Int16Array", Part::Binary),
    Member::optional("Uint32Array", Part::Binary),
    Member::optional("Int32Array", Part::Binary),
    Member::optional("BigUint64Array", Part::Binary),
    Member::optional("BigInt64Array", Part::Binary),
    Member::optional("Uint8ClampedArray", Part::Binary),
    Member::optional("Float32Array", Part::Binary),
    Member::optional("Float64Array", Part::Binary),
    Member::optional("Float16Array", Part::Binary),
    Member::optional("decodeURI", Part::Uri),
    Member::optional("decodeURIComponent", Part::Uri),
    Member::optional("encodeURI", Part::Uri),
    Member::optional("encodeURIComponent", Part::Uri),
    Member::optional("escape", Part::Uri),
    Member::optional("unescape", Part::Uri),
    Member::method("isFinite", 1, number::is_finite),
    Member::method("isNaN", 1, number::is_nan),
    Member::intrinsic("eval", &crate::evaluator::EVAL),
    Member::intrinsic("globalThis", &GLOBAL),
    Member::intrinsic("SuppressedError", &error::SUPPRESSED_ERROR),
]);

crate::define_part!(Date, &[Member::intrinsic("Date", &date::DATE),]);

crate::define_part!(
    Json,
    &[
        Member::intrinsic("JSON", &json::JSON),
        // For the `%j` of a format string.
        Member::method("JSON.stringify", 1, |cx, _, args| json::stringify(
            cx,
            args.get(0),
            Handle::UNDEFINED,
            Handle::UNDEFINED
        )),
    ]
);

crate::define_part!(Math, &[Member::intrinsic("Math", &math::MATH),]);
crate::define_part!(Reflect, &[Member::intrinsic("Reflect", &reflect::REFLECT),]);
crate::define_part!(Proxy, &[Member::intrinsic("Proxy", &proxy::PROXY),]);

crate::define_part!(
    Uri,
    &[
        Member::method("decodeURI", 1, uri::decode_uri),
        Member::method("decodeURIComponent", 1, uri::decode_uri_component),
        Member::method("encodeURI", 1, uri::encode_uri),
        Member::method("encodeURIComponent", 1, uri::encode_uri_component),
        Member::method("escape", 1, uri::escape),
        Member::method("unescape", 1, uri::unescape),
    ]
);

crate::define_part!(
    Weak,
    &[
        Member::intrinsic("WeakMap", &collection::WEAK_MAP),
        Member::intrinsic("WeakSet", &collection::WEAK_SET),
        Member::intrinsic("WeakRef", &collection::WEAK_REF),
        Member::intrinsic("FinalizationRegistry", &collection::FINALIZATION_REGISTRY),
    ]
);

crate::define_part!(
    Disposable,
    &[
        Member::intrinsic("DisposableStack", &disposable::DISPOSABLE_STACK),
        Member::intrinsic("AsyncDisposableStack", &disposable::ASYNC_DISPOSABLE_STACK),
    ]
);
