//! Members that the linker may leave out; see [`perry_abi::parts`].
//!
//! An intrinsic names such a member with [`Member::optional`], and only [`define_part!`] refers to what it is.

use crate::prelude::*;
pub use perry_abi::parts::Part;
use std::cell::Cell;

type Members = &'static [Member];

#[derive(Default)]
struct Linked(Cell<&'static [Option<&'static Members>]>);

/// Exports the members of a [`Part`], for an executable's table to refer to.
#[macro_export]
macro_rules! define_part {
    ($part:ident, $members:expr) => {
        const _: () = {
            #[unsafe(export_name = concat!("perry_part_", stringify!($part)))]
            static MEMBERS: &[$crate::prelude::Member] = $members;
        };
    };
}

/// # Safety
/// `table` must be the address of the executable's [`TABLE_SYMBOL`](perry_abi::parts::TABLE_SYMBOL).
pub unsafe fn use_table(cx: &Scope, table: *const u64) {
    // SAFETY: the table is static, and has for each part zero or the address of what `define_part` exports.
    cx.isolate().state::<Linked>().0.set(unsafe { std::slice::from_raw_parts(table.cast(), Part::ALL.len()) });
}

/// The member with a name, if its part was linked.
fn member(cx: &Scope, part: Part, name: &str) -> Option<&'static Member> {
    let members = (*cx.isolate().state::<Linked>().0.get().get(part as usize)?)?;
    members.iter().find(|member| member.name() == name)
}

/// The value of a member. If its part was left out, it is a function that says so.
pub fn value<'s>(cx: &mut Scope<'s>, part: Part, name: &str) -> Handle<'s> {
    static LEFT_OUT: Native = Native::constructor("", 0, |cx, _, args| {
        let name = describe(cx, args.captured(cx, 0));
        Err(type_error!(cx, "{name} was left out of this executable; compile with --whole-library to keep it"))
    });
    match member(cx, part, name) {
        Some(member) => member.make(cx, &crate::builtins::GLOBAL),
        None => {
            let name = string::from_str(cx, name);
            function::new_native(cx, &LEFT_OUT, &[name])
        }
    }
}

/// Calls a member, which throws if its part was left out.
pub fn call<'s>(cx: &mut Scope<'s>, part: Part, name: &str, arguments: &[Handle]) -> JsResult<Handle<'s>> {
    let member = value(cx, part, name);
    function::call(cx, member, Handle::UNDEFINED, arguments)
}

pub fn is_linked(cx: &Scope, part: Part) -> bool {
    matches!(cx.isolate().state::<Linked>().0.get().get(part as usize), Some(Some(_)))
}
