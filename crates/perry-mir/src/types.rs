//! What is known for certain about a value, which also decides how it is held.

use std::fmt;
use std::ops::{BitAnd, BitOr, Sub};

/// A set of kinds of value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Type(u16);

/// How a value is held. An operand is widened, as far as `Tagged`, to whatever its user or block parameter needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Representation {
    Bool,
    /// A whole number of at most 2^53 in size, and not -0, in 64 bits.
    Int,
    Double,
    Tagged,
    /// An address outside the heap.
    Raw,
}

impl Representation {
    pub fn widens_to(self, other: Self) -> bool {
        self == other || (other == Self::Tagged && self != Self::Raw) || (self, other) == (Self::Int, Self::Double)
    }
}

impl Type {
    pub const NONE: Self = Self(0);
    pub const UNDEFINED: Self = Self(1);
    pub const NULL: Self = Self(1 << 1);
    pub const BOOLEAN: Self = Self(1 << 2);
    pub const INT32: Self = Self(1 << 3);
    /// The other numbers that [`Representation::Int`] holds.
    pub const WIDE_INT: Self = Self(1 << 4);
    /// All remaining numbers.
    pub const FRACTION: Self = Self(1 << 5);
    pub const STRING: Self = Self(1 << 6);
    pub const SYMBOL: Self = Self(1 << 7);
    pub const BIGINT: Self = Self(1 << 8);
    /// An object that cannot be called.
    pub const PLAIN_OBJECT: Self = Self(1 << 9);
    pub const CALLABLE: Self = Self(1 << 10);
    pub const EMPTY: Self = Self(1 << 11);
    /// A cell that programs never see, such as an environment.
    pub const INTERNAL: Self = Self(1 << 12);
    pub const RAW: Self = Self(1 << 13);
    /// Not a kind of value, but a mark that it stays tagged whatever its kind.
    pub const BOXED: Self = Self(1 << 14);

    pub const NULLISH: Self = Self::UNDEFINED.or(Self::NULL);
    pub const INT: Self = Self::INT32.or(Self::WIDE_INT);
    pub const NUMBER: Self = Self::INT.or(Self::FRACTION);
    pub const OBJECT: Self = Self::PLAIN_OBJECT.or(Self::CALLABLE);
    pub const CELL: Self = Self::STRING.or(Self::SYMBOL).or(Self::BIGINT).or(Self::OBJECT).or(Self::INTERNAL);
    /// Whatever a program can hold.
    pub const ANY: Self = Self((Self::EMPTY.0 - 1) | Self::BOXED.0);
    /// Whatever a slot can hold. Every non-constant value of a generic body may have this type.
    pub const UNKNOWN: Self = Self::ANY.or(Self::EMPTY).or(Self::INTERNAL);

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether every value of this type is one of `other`.
    pub const fn is(self, other: Self) -> bool {
        self.0 & !(other.0 | Self::BOXED.0) == 0
    }

    pub const fn may_be(self, other: Self) -> bool {
        self.0 & other.0 & !Self::BOXED.0 != 0
    }

    /// Whether a value of this type serves wherever one of `other` does.
    pub fn can_stand_for(self, other: Self) -> bool {
        self.is(other) && self.representation().widens_to(other.representation())
    }

    pub const fn representation(self) -> Representation {
        if self.0 & Self::BOXED.0 != 0 || self.0 == 0 {
            Representation::Tagged
        } else if self.is(Self::INT) {
            Representation::Int
        } else if self.is(Self::NUMBER) {
            Representation::Double
        } else if self.is(Self::BOOLEAN) {
            Representation::Bool
        } else if self.is(Self::RAW) {
            Representation::Raw
        } else {
            Representation::Tagged
        }
    }
}

impl BitOr for Type {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.or(other)
    }
}

impl BitAnd for Type {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Type {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMES: [(Type, &str); 20] = [
            (Type::UNKNOWN, "unknown"),
            (Type::ANY, "any"),
            (Type::BOXED, "boxed"),
            (Type::NUMBER, "number"),
            (Type::INT, "int"),
            (Type::OBJECT, "object"),
            (Type::UNDEFINED, "undefined"),
            (Type::NULL, "null"),
            (Type::BOOLEAN, "boolean"),
            (Type::INT32, "int32"),
            (Type::WIDE_INT, "wide"),
            (Type::FRACTION, "fraction"),
            (Type::STRING, "string"),
            (Type::SYMBOL, "symbol"),
            (Type::BIGINT, "bigint"),
            (Type::PLAIN_OBJECT, "plain"),
            (Type::CALLABLE, "callable"),
            (Type::EMPTY, "empty"),
            (Type::INTERNAL, "internal"),
            (Type::RAW, "raw"),
        ];
        let mut rest = *self;
        let mut names = Vec::new();
        for (part, name) in NAMES {
            if rest & part == part {
                rest = rest - part;
                names.push(name);
            }
        }
        f.write_str(&if names.is_empty() { "none".to_owned() } else { names.join("|") })
    }
}
