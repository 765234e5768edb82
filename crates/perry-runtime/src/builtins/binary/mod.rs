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
