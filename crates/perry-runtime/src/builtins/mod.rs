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
use binary::typed_array;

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
    Member::intrinsic("WeakMap", &collection::WEAK_MAP),
    Member::intrinsic("WeakSet", &collection::WEAK_SET),
    Member::intrinsic("Proxy", &proxy::PROXY),
    Member::intrinsic("Reflect", &reflect::REFLECT),
    Member::intrinsic("Iterator", &iterator::ITERATOR),
    Member::intrinsic("DisposableStack", &disposable::DISPOSABLE_STACK),
    Member::intrinsic("AsyncDisposableStack", &disposable::ASYNC_DISPOSABLE_STACK),
    Member::intrinsic("WeakRef", &collection::WEAK_REF),
    Member::intrinsic("FinalizationRegistry", &collection::FINALIZATION_REGISTRY),
    Member::intrinsic("AggregateError", &error::AGGREGATE_ERROR),
    Member::intrinsic("Error", &error::ERROR),
    Member::intrinsic("EvalError", &error::EVAL_ERROR),
    Member::intrinsic("RangeError", &error::RANGE_ERROR),
    Member::intrinsic("ReferenceError", &error::REFERENCE_ERROR),
    Member::intrinsic("SyntaxError", &error::SYNTAX_ERROR),
    Member::intrinsic("TypeError", &error::TYPE_ERROR),
    Member::intrinsic("URIError", &error::URI_ERROR),
    Member::intrinsic("String", &string::STRING),
    Member::intrinsic("Date", &date::DATE),
    Member::intrinsic("RegExp", &regexp::REGEXP),
    Member::intrinsic("JSON", &json::JSON),
    Member::intrinsic("Math", &math::MATH),
    Member::intrinsic("BigInt", &bigint::BIGINT),
    Member::intrinsic("ArrayBuffer", &binary::buffer::ARRAY_BUFFER),
    Member::intrinsic("SharedArrayBuffer", &binary::buffer::SHARED_ARRAY_BUFFER),
    Member::intrinsic("DataView", &binary::data_view::DATA_VIEW),
    Member::intrinsic("Atomics", &binary::atomics::ATOMICS),
    Member::intrinsic("Uint8Array", &typed_array::UINT8_ARRAY),
    Member::intrinsic("Int8Array", &typed_array::INT8_ARRAY),
    Member::intrinsic("Uint16Array", &typed_array::UINT16_ARRAY),
    Member::intrinsic("Int16Array", &typed_array::INT16_ARRAY),
    Member::intrinsic("Uint32Array", &typed_array::UINT32_ARRAY),
    Member::intrinsic("Int32Array", &typed_array::INT32_ARRAY),
    Member::intrinsic("BigUint64Array", &typed_array::BIG_UINT64_ARRAY),
    Member::intrinsic("BigInt64Array", &typed_array::BIG_INT64_ARRAY),
    Member::intrinsic("Uint8ClampedArray", &typed_array::UINT8_CLAMPED_ARRAY),
    Member::intrinsic("Float32Array", &typed_array::FLOAT32_ARRAY),
    Member::intrinsic("Float64Array", &typed_array::FLOAT64_ARRAY),
    Member::intrinsic("Float16Array", &typed_array::FLOAT16_ARRAY),
    Member::method("decodeURI", 1, uri::decode_uri),
    Member::method("decodeURIComponent", 1, uri::decode_uri_component),
    Member::method("encodeURI", 1, uri::encode_uri),
    Member::method("encodeURIComponent", 1, uri::encode_uri_component),
    Member::method("escape", 1, uri::escape),
    Member::method("unescape", 1, uri::unescape),
    Member::method("isFinite", 1, number::is_finite),
    Member::method("isNaN", 1, number::is_nan),
    Member::intrinsic("eval", &crate::evaluator::EVAL),
    Member::intrinsic("globalThis", &GLOBAL),
    Member::intrinsic("SuppressedError", &error::SUPPRESSED_ERROR),
]);
