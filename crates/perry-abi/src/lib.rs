//! The contract between generated code and the runtime: how values, cells and the isolate are laid out, what
//! static data a program carries, and which calls generated code may make.
//!
//! This crate holds numbers and tables, and no behaviour. Whatever it does not mention is private to one side.
//!
//! # Calls
//!
//! Every function, compiled or native, has a *generic entry* of type [`program::Entry`]:
//! `entry(isolate, frame, argument_count, new_target)`. `frame` points into the shadow stack, which grows upwards,
//! at `[callee, this, arguments...]`; the callee owns these slots and everything above them. `new_target` is
//! `undefined` unless the call constructs. The result is a value, or [`value::EXCEPTION`] with the thrown value in
//! [`isolate::Head::exception`].
//!
//! `new F(a)` is three steps: `this = create_this(F, new_target)`, the call, and then the result if that is an
//! object, or else `this`. A derived or native constructor gets `undefined` for `this` and returns an object. A class
//! constructor itself throws when `new_target` is `undefined`.
//!
//! # Roots
//!
//! A collection scans the shadow stack from its base to the top that its caller passed, and then zeroes the slots
//! from there to [`isolate::Head::stack_watermark`]. So a slot that a frame has not yet written holds zero or a
//! value written since the last collection, and frames need no prologue. Nothing may write past the watermark without
//! raising it first, or leave anything but a value or zero in a slot.
//!
//! # Stack depth
//!
//! A compiled function that calls anything compares the end of its frame with the watermark, and calls
//! `grow_stack` if it is past. That is its only depth check: its shadow frame is padded so that its machine frame is
//! at most [`isolate::NATIVE_BYTES_PER_SLOT`] times as large, and the runtime provides a machine stack to match.

#![no_std]

pub mod builtins;
pub mod calls;
pub mod cell;
pub mod evaluator;
pub mod exit;
pub mod isolate;
pub mod module;
pub mod parts;
pub mod profile;
pub mod program;
pub mod string;
pub mod value;

pub use builtins::{Builtin, Fuse, LibraryFunction};
pub use calls::{Effects, RuntimeCall};
