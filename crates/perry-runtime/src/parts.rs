//! Members that the linker may leave out; see [`perry_abi::parts`].
//!
//! An intrinsic names such a member with [`Member::optional`], and only [`define_part!`] refers to what it is.

use crate::prelude::*;
pub use perry_abi::parts::Part;
use std::cell::Cell;

type Members = &'static [Member];

#[derive(Default)]
struct Linked(Cell<&'static [Option<&'static Members>]>, Cell<&'static [u8]>);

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

/// Exports an [`Intrinsic`] as `node:native/NAME`, which is linked only if a module of the program requires it.
#[macro_export]
macro_rules! define_native {
    ($name:literal, computed by $compute:expr) => {
        $crate::define_native!(@export $name, $crate::prelude::Member::computed($name, $compute));
    };
    ($name:literal, $intrinsic:expr) => {
        $crate::define_native!(@export $name, $crate::prelude::Member::intrinsic($name, $intrinsic));
    };
    (@export $name:literal, $member:expr) => {
        const _: () = {
            #[unsafe(export_name = concat!("perry_native_", $name))]
            static MEMBERS: &[$crate::prelude::Member] = &[$member];
        };
    };
}

/// # Safety
/// `table` must be the address of the executable's [`TABLE_SYMBOL`](perry_abi::parts::TABLE_SYMBOL).
pub unsafe fn use_table(cx: &Scope, table: *const u64) {
    // SAFETY: the table is static. It has for each part zero or the address of what `define_part` exports, then
    // addresses of what `define_native` exports, zero, and the archive after its length.
    let (words, archive) = unsafe {
        let count = Part::ALL.len() + (Part::ALL.len()..).take_while(|&word| *table.add(word) != 0).count();
        let archive = std::slice::from_raw_parts(table.add(count + 2).cast(), *table.add(count + 1) as usize);
        (std::slice::from_raw_parts(table.cast(), count), archive)
    };
    let linked = cx.isolate().state::<Linked>();
    linked.0.set(words);
    linked.1.set(archive);
}

/// The files that the executable carries.
pub fn archive(cx: &Scope) -> &'static [u8] {
    cx.isolate().state::<Linked>().1.get()
}

/// The exports of `node:native/NAME`, if it was linked.
pub fn native<'s>(cx: &mut Scope<'s>, name: &str) -> Option<Handle<'s>> {
    let mut natives = cx.isolate().state::<Linked>().0.get().iter().skip(Part::ALL.len()).flatten();
    let member = natives.find_map(|members| members.iter().find(|member| member.name() == name))?;
    Some(member.make(cx, &crate::builtins::GLOBAL))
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
