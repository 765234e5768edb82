//! The one table of the calls that generated code makes into the runtime, with the signature and effects of each.
//!
//! The optimiser, the root analysis and the runtime's definitions all derive from it. The call `name` is the C function
//! `perry_name(isolate, top, parameters...)`, where `top` is the first free slot of the shadow stack. A `math` call
//! takes its parameters alone. Arguments are not rooted for the callee.

mod table;

/// The type of a parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A boxed value, as a `u64`. A call that throws returns `EXCEPTION`.
    Value,
    /// An `i64`. Only calls that cannot throw return one.
    Int,
    /// An `f64`. Only calls that cannot throw return one.
    Double,
    /// A result only: boxed `true` or `false`, or `EXCEPTION`.
    Bool,
    /// A result only: `undefined`, or `EXCEPTION`.
    Void,
    /// A pointer to the site's own [`InlineCache`](crate::isolate::InlineCache). It is not an operand in MIR.
    Cache,
    /// A raw address.
    Pointer,
    /// The last parameter only: any number of values, stored from `top` upwards, and passed as their `u64` count.
    Values,
}

/// What an operation may do besides giving its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effects(u16);

impl Effects {
    pub const NONE: Self = Self(0);
    /// The result depends on state that can change.
    pub const READS: Self = Self(1);
    pub const COLLECTS: Self = Self(1 << 1);
    pub const THROWS: Self = Self(1 << 2);
    /// Changes something, so it must run once, although no state that generated code reads is affected.
    pub const WRITES_HIDDEN: Self = Self(1 << 3);
    /// Changes the length, elements or layout of an array.
    pub const WRITES_ELEMENTS: Self = Self(1 << 4);
    /// Changes the entries of a Map or Set.
    pub const WRITES_COLLECTIONS: Self = Self(1 << 5);
    /// Changes properties, shapes, prototypes or fuses.
    pub const WRITES_OBJECTS: Self = Self(1 << 6);
    /// Changes captured or module variables.
    pub const WRITES_VARIABLES: Self = Self(1 << 7);
    pub const WRITES: Self = Self(0b1_1111 << 3);
    /// May run user code, and so do anything.
    pub const USER: Self = Self(0x1FF);

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn any(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn runs_user_code(self) -> bool {
        self.0 == Self::USER.0
    }
}

/// The effect classes that the table uses.
#[allow(non_upper_case_globals)]
pub mod class {
    use super::Effects;

    /// A function of its parameters, which takes no isolate.
    pub const math: Effects = Effects::NONE;
    pub const reads: Effects = Effects::READS;
    /// Updates the runtime's own records, without collecting.
    pub const notes: Effects = Effects::WRITES_HIDDEN;
    /// Changes the state of a generator, without collecting.
    pub const resumes: Effects = Effects::READS.and(Effects::WRITES_OBJECTS);
    /// May be dropped if its result is unused.
    pub const allocates: Effects = Effects::READS.and(Effects::COLLECTS);
    pub const throws: Effects = allocates.and(Effects::THROWS);
    pub const advances: Effects = throws.and(Effects::WRITES_HIDDEN);
    pub const grows: Effects = throws.and(Effects::WRITES_ELEMENTS);
    pub const tabulates: Effects = throws.and(Effects::WRITES_COLLECTIONS);
    pub const reshapes: Effects = grows.and(Effects::WRITES_OBJECTS);
    pub const user: Effects = Effects::USER;
}

pub struct Signature {
    pub symbol: &'static str,
    pub parameters: &'static [Kind],
    pub result: Kind,
    pub effects: Effects,
}

impl Signature {
    pub fn takes_isolate(&self) -> bool {
        self.effects != class::math
    }
}

macro_rules! define {
    ($($section:ident {
        $($(#[$doc:meta])* $variant:ident: $class:ident $name:ident($($parameter:ident: $kind:ident),*) -> $result:ident;)*
    })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum RuntimeCall {
            $($($(#[$doc])* $variant,)*)*
        }

        impl RuntimeCall {
            pub const ALL: &[RuntimeCall] = &[$($(Self::$variant,)*)*];

            pub const fn signature(self) -> &'static Signature {
                match self {
                    $($(Self::$variant => &Signature {
                        symbol: concat!("perry_", stringify!($name)),
                        parameters: &[$(Kind::$kind),*],
                        result: Kind::$result,
                        effects: class::$class,
                    },)*)*
                }
            }
        }
    };
}

crate::for_each_runtime_call!(define);

/// What `iterator_method` gives, as an int32, in place of the original `next` of a built-in iterator.
pub mod stepper {
    pub const OTHER: i32 = 0;
    pub const GENERATOR: i32 = 1;
    /// The keys or the values of a Map or a Set.
    pub const COLLECTION: i32 = 2;
    pub const MAP_ENTRIES: i32 = 3;
    pub const STRING: i32 = 4;
}

/// Flags for `define_method`.
pub mod method_flags {
    pub const GETTER: i64 = 1;
    pub const SETTER: i64 = 2;
    pub const ENUMERABLE: i64 = 4;
    /// The key was computed, so the function takes its name from it.
    pub const SET_NAME: i64 = 8;
}

/// The classes of error that `throw_error` makes.
#[repr(i64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Type,
    Reference,
    Range,
    Syntax,
}

/// A coroutine's body is a closure over its frame, called with a [`ResumeMode`](coroutine::ResumeMode) and a value.
/// Before it returns, it stores `point << 2 | suspension` as an int32 in the frame's first slot. That slot starts
/// as 0, and the low bits mean nothing to the body.
pub mod coroutine {
    #[repr(i32)]
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum ResumeMode {
        Next,
        Throw,
        Return,
    }

    /// What the body's result means.
    #[repr(i32)]
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum Suspension {
        Return,
        Yield,
        Await,
        /// The result object of the iterator that `yield*` delegates to, to be handed on as it is.
        YieldResult,
    }
}
