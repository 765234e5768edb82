//! The C functions that generated code calls, made from the table in `perry-abi`.
//!
//! The row `name` of the section `section` is the function `section::name`. Its effects choose its signature, so that
//! the type checker holds it to them: a call that may not collect gets `&Scope` and bare values, and cannot allocate.
//!
//! | Kind | Parameter | Result |
//! |---|---|---|
//! | `Value` | [`Handle`], or [`Value`] if the call cannot collect | `Handle` |
//! | `Int`, `Double` | `i64`, `f64` | The same |
//! | `Bool`, `Void` | | `bool`, `()` |
//! | `Cache`, `Pointer`, `Values` | [`&Site`](Site), `*mut u64`, [`Args`] | `*mut u64` |
//!
//! A result may be in a [`JsResult`]. The hottest calls first try their namesake in [`fast`], which roots nothing.
//! Some try one in [`leaf`] before that.

mod classes_and_literals;
mod collections;
mod coroutines;
mod errors;
mod exits;
mod fast;
mod functions;
mod iteration;
mod leaf;
mod library_literals;
mod machine;
mod math;
mod modules;
mod objects;
mod operators;
mod profile;
mod promises;
mod properties;
pub(crate) mod scopes;
mod specialized;
#[cfg(test)]
mod tests;

use crate::Isolate;
use crate::prelude::*;
use perry_abi::value::EXCEPTION;

/// Defines, for the calls that a module has namesakes of, `attempt!`, which returns the namesake's result if it
/// succeeds, and otherwise says whether there is one. The first token is a dollar sign, which a macro cannot otherwise write.
macro_rules! shortcuts {
    ($d:tt $($name:ident)*) => {
        macro_rules! attempt {
            $(($name, $d cx:ident = $d scope:expr, $d body:block) => {{
                let $d cx = $d scope;
                if let Some(result) = $d body {
                    return result.into_raw();
                }
                true
            }};)*
            ($d($d other:tt)*) => { false };
        }
        pub(super) use attempt;
    };
}
use shortcuts;

/// What a call's function returns, as the C function returns it.
trait Outcome<Raw> {
    fn into_raw(self) -> Raw;
}

macro_rules! outcomes {
    ($($result:ty => $raw:ty: |$value:pat_param| $conversion:expr;)*) => {$(
        impl Outcome<$raw> for $result {
            #[inline(always)]
            fn into_raw(self) -> $raw {
                let $value = self;
                $conversion
            }
        }
    )*};
}

outcomes! {
    Handle<'_> => u64: |handle| handle.bits();
    Value<'_> => u64: |value| value.bits();
    bool => u64: |truth| Value::boolean(truth).bits();
    () => u64: |()| Value::UNDEFINED.bits();
    Thrown => u64: |_| EXCEPTION;
    i64 => i64: |int| int;
    f64 => f64: |double| double;
    *mut u64 => *mut u64: |pointer| pointer;
}

impl<T: Outcome<u64>> Outcome<u64> for JsResult<T> {
    #[inline(always)]
    fn into_raw(self) -> u64 {
        self.map_or(EXCEPTION, T::into_raw)
    }
}

#[rustfmt::skip]
macro_rules! raw {
    (Int) => { i64 };
    (Double) => { f64 };
    (Cache) => { &Site };
    (Pointer) => { *mut u64 };
    ($other:ident) => { u64 };
}

/// Takes the slots of a `Values` parameter, which are at the top, before anything else is rooted over them.
macro_rules! adopted {
    ($cx:ident, $parameter:ident: Values) => {
        $cx.adopt($parameter as usize)
    };
    ($cx:ident, $parameter:ident: $other:ident) => {
        $parameter
    };
}

macro_rules! bare {
    ($parameter:ident: Value) => {
        Value::from_bits($parameter)
    };
    ($parameter:ident: $other:ident) => {
        $parameter
    };
}

macro_rules! rooted {
    ($cx:ident, $parameter:ident: Value) => {
        $cx.root(Value::from_bits($parameter))
    };
    ($cx:ident, $parameter:ident: $other:ident) => {
        $parameter
    };
}

macro_rules! export {
    (math $section:ident $name:ident($($parameter:ident: $kind:ident),*) -> $result:ident) => {
        #[unsafe(export_name = concat!("perry_", stringify!($name)))]
        extern "C" fn $name($($parameter: raw!($kind)),*) -> raw!($result) {
            $section::$name($($parameter),*)
        }
    };
    (reads $($row:tt)*) => { export!(@bare $($row)*); };
    (notes $($row:tt)*) => { export!(@bare $($row)*); };
    (resumes $($row:tt)*) => { export!(@bare $($row)*); };
    (@bare $section:ident $name:ident($($parameter:ident: $kind:ident),*) -> $result:ident) => {
        #[unsafe(export_name = concat!("perry_", stringify!($name)))]
        unsafe extern "C" fn $name(isolate: &Isolate, top: *mut u64, $($parameter: raw!($kind)),*) -> raw!($result) {
            // SAFETY: generated code passes what the table says, and a shared scope cannot collect.
            unsafe { $section::$name(&Scope::enter(isolate, top), $(bare!($parameter: $kind)),*).into_raw() }
        }
    };
    ($class:ident $section:ident $name:ident($($parameter:ident: $kind:ident),*) -> $result:ident) => {
        #[unsafe(export_name = concat!("perry_", stringify!($name)))]
        unsafe extern "C" fn $name(isolate: &Isolate, top: *mut u64, $($parameter: raw!($kind)),*) -> raw!($result) {
            #[inline(never)]
            unsafe extern "C" fn rooting(isolate: &Isolate, top: *mut u64, $($parameter: raw!($kind)),*) -> raw!($result) {
                // SAFETY: generated code passes what the table says, and every value is rooted before the call.
                unsafe {
                    #[cfg(test)]
                    tests::count_slow_path(isolate);
                    let cx = &mut Scope::enter(isolate, top);
                    $(let $parameter = adopted!(cx, $parameter: $kind);)*
                    $(let $parameter = rooted!(cx, $parameter: $kind);)*
                    $section::$name(cx, $($parameter),*).into_raw()
                }
            }
            #[inline(always)]
            unsafe fn hurrying(isolate: &Isolate, top: *mut u64, $($parameter: raw!($kind)),*) -> raw!($result) {
                // SAFETY: generated code passes what the table says, and the fast path's shared scope cannot collect.
                unsafe {
                    fast::attempt!($name, cx = Scope::enter(isolate, top), {
                        $(let $parameter = adopted!(cx, $parameter: $kind);)*
                        fast::$name(&cx, $(bare!($parameter: $kind)),*)
                    });
                    rooting(isolate, top, $($parameter),*)
                }
            }
            #[inline(never)]
            unsafe extern "C" fn apart(isolate: &Isolate, top: *mut u64, $($parameter: raw!($kind)),*) -> raw!($result) {
                // SAFETY: as above.
                unsafe { hurrying(isolate, top, $($parameter),*) }
            }
            // SAFETY: as above.
            unsafe {
                let has_leaf = leaf::attempt!($name, cx = Scope::enter(isolate, top), {
                    leaf::$name(&cx, $(bare!($parameter: $kind)),*)
                });
                if has_leaf { apart(isolate, top, $($parameter),*) } else { hurrying(isolate, top, $($parameter),*) }
            }
        }
    };
}

macro_rules! export_all {
    ($($section:ident {
        $($(#[$doc:meta])* $variant:ident: $class:ident $name:ident($($parameter:ident: $kind:ident),*) -> $result:ident;)*
    })*) => {
        $($(export!($class $section $name($($parameter: $kind),*) -> $result);)*)*
    };
}

perry_abi::for_each_runtime_call!(export_all);
