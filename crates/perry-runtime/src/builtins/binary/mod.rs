//! Binary data: buffers, typed arrays, `DataView` and `Atomics`.
//!
//! A buffer's bytes are outside the heap and never move; a resizable one reserves its greatest length at once. A *view*
//! (a typed array or a `DataView`) keeps its own address and length, so that generated code reads one word for each.
//! The buffer knows its views weakly, and brings them up to date when it is resized or detached.

pub mod atomics;
pub mod buffer;
pub mod data_view;
mod element;
pub mod encoding;
mod methods;
mod searching;
pub mod typed_array;
pub mod view;

use crate::prelude::Member;

crate::define_part!(
    Binary,
    &[
        Member::intrinsic("ArrayBuffer", &buffer::ARRAY_BUFFER),
        Member::intrinsic("SharedArrayBuffer", &buffer::SHARED_ARRAY_BUFFER),
        Member::intrinsic("DataView", &data_view::DATA_VIEW),
        Member::intrinsic("Atomics", &atomics::ATOMICS),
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
    ]
);
