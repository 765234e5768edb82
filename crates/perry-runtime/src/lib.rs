//! Objects, shapes, strings and the ECMAScript library. `use perry_runtime::prelude::*` brings in what a built-in needs.
//!
//! # Rooting
//!
//! Whatever may collect takes `cx: &mut Scope` and [`Handle`](prelude::Handle)s, and returns handles. A bare
//! [`Value`](prelude::Value), or a [`Text`](prelude::Text), borrows `cx`, so keeping one across such a call does not
//! compile. [`Peek`](prelude::Peek) has the questions and stores that both kinds answer. Rooting takes only `&Scope`, so
//! `get(cx, object, name!(cx, "size"))` and `call(cx, f, this, &[cx.int(1)])` need no temporaries. Handles last as long
//! as their scope: start the body of a loop with `let cx = &mut *cx.nested();`.
//!
//! # Adding to the library
//!
//! `builtins/boolean.rs` is a whole example.
//!
//! | To add | Write |
//! |---|---|
//! | A function | `fn f<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>>` |
//! | A constructor, prototype or namespace | A static [`Intrinsic`](prelude::Intrinsic) with its [`Member`](prelude::Member)s |
//! | A global | A member of [`builtins::GLOBAL`], or of the [`Host`] |
//! | Something heavy | A [`Part`](prelude::Part): `Member::optional` where it belongs, and [`define_part!`] for what it is |
//! | Objects with internal slots | A static [`Class`](prelude::Class): `create`, `construct`, `require`, then `field` and `set_field` |
//! | Exotic behaviour, or an iterator | `Class::with_exotic`, `Class::with_stepper` |
//! | Memory outside the heap | `cx.attach` and `cx.attached` |
//! | A closure | A static [`Native`](prelude::Native), [`function::new_native`] and `args.captured` |
//! | State | `cx.isolate().state::<T>()`, with [`Persistent`](prelude::Persistent) for values |
//! | A key | [`name!`], [`symbol::ITERATOR`], [`static_symbol!`], `Key::index`, `to_property_key` |
//! | An error | `return Err(type_error!(cx, "{} is wrong", describe(cx, value)))`; `cx.catch` takes one |
//! | A plain object | [`object::new`] and [`object::add`], [`object::from_properties`], [`object::Template`] |
//! | A list | A dense [`array`](mod@array), or [`Keys`](prelude::Keys) |
//! | A string | [`string::from_str`], [`StringBuilder`](prelude::StringBuilder); read one with `to_flat_string(cx, v)?.text(cx)` |
//! | A runtime call | A row in `perry-abi`, and a function of the same name in `calls::<section>` |
//!
//! [`ops`] has the abstract operations, [`object`] the internal methods, and [`iterator`] the iteration protocol.

pub mod array;
pub mod bigint;
pub mod builtins;
mod calls;
pub mod context;
pub mod error;
pub mod evaluator;
pub mod function;
pub mod intrinsic;
mod isolate;
pub mod iterator;
pub mod jobs;
pub mod key;
mod lexical;
mod memory;
pub mod modules;
pub mod object;
pub mod ops;
pub mod parts;
mod shape;
pub mod string;
pub mod symbol;

pub use isolate::{Host, Isolate};
pub use perry_gc::Options as HeapOptions;

pub mod prelude {
    pub use crate::error::describe;
    pub use crate::function::{Native, Spread, call, call_with, construct, construct_with, require_callable};
    pub use crate::intrinsic::{Intrinsic, Member};
    pub use crate::iterator::{IteratorRecord, iterate};
    pub use crate::key::{Key, Keys};
    pub use crate::memory::persistent::Persistent;
    pub use crate::memory::scope::{Args, Handle, JsResult, Scope, Thrown, Variable};
    pub use crate::memory::value::{Peek, Value, word_at};
    pub use crate::object::cache::Site;
    pub use crate::object::{Attributes, Class, Descriptor, Exotic, FIRST_FIELD, OwnProperty};
    pub use crate::ops::*;
    pub use crate::parts::Part;
    pub use crate::string::{Flat, StringBuilder, Text};
    pub use crate::{array, error, function, iterator, jobs, object, string, symbol};
    pub use crate::{name, range_error, static_symbol, throw_error, type_error};
    pub use perry_abi::cell::Tag;
}
