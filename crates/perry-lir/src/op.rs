//! Types and instructions.

use crate::{Signature, Symbol, Value};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    I32,
    I64,
    F64,
    /// An `I64` that the collector may have to see. The two mix freely as operands, arguments and results.
    Tagged,
    /// The address of memory that never moves. It is a base for loads and stores; `Offset` is its only arithmetic.
    Pointer,
}

#[derive(Clone, Debug, Hash)]
pub enum Op {
    /// The bits of a constant of the result's type.
    Constant(u64),
    /// The address of a symbol plus an offset, as a `Pointer`, `Tagged` or `I64`.
    Address(Symbol, u32),
    Unary(UnaryOp, Value),
    Binary(BinaryOp, Value, Value),
    /// On integers or doubles of one type. Gives a `Bool`.
    Compare(Condition, Value, Value),
    /// Whether the signed `Add`, `Subtract` or `Multiply` overflows. Gives a `Bool`.
    Overflows(BinaryOp, Value, Value),
    Convert(Conversion, Value),
    Select {
        condition: Value,
        then: Value,
        otherwise: Value,
    },
    /// The address itself, as a `Pointer` or an `I64`.
    Offset(Address),
    Load(Address, Access),
    Store(Address, Access, Value),
    /// A call must stay a call of its own, neither merged with another nor made a jump: its return address stands
    /// for `site`, unless that is zero. A result that nobody needs may be left out.
    Call {
        callee: Callee,
        arguments: SmallVec<[Value; 4]>,
        effects: CallEffects,
        site: u32,
    },
    /// Stores a value in a shadow-stack slot, `offset` bytes from `frame`.
    Spill {
        frame: Value,
        offset: u32,
        value: Value,
    },
    /// Redefines the instruction's result from a shadow-stack slot.
    Reload {
        frame: Value,
        offset: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// On a `Bool` or an integer.
    Not,
    /// The width for zero.
    LeadingZeros,
    SwapBytes,
    // On doubles.
    Negate,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// To the nearest whole number, with ties to even.
    Nearest,
    /// To the nearest `f32`, and back.
    RoundToSingle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    // On integers or doubles.
    Add,
    Subtract,
    Multiply,
    /// Signed, for integers; the divisor is then not zero, and the quotient does not overflow.
    Divide,
    // On integers, and known not to overflow as signed numbers.
    AddExact,
    SubtractExact,
    MultiplyExact,
    /// Signed, with the same conditions as `Divide`.
    Remainder,
    UnsignedDivide,
    UnsignedRemainder,
    // On integers or `Bool`s.
    And,
    Or,
    Xor,
    // The count has the type of the value, and is taken modulo its width.
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
}

/// Integers compare as signed unless it says otherwise. With a NaN, only `NotEqual` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    UnsignedLess,
    UnsignedLessOrEqual,
}

/// The result's type is the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    /// From a `Bool` or an `I32`.
    ZeroExtend,
    SignExtend,
    /// To an `I32`.
    Truncate,
    /// From a signed integer.
    IntToDouble,
    /// To an `I64`, towards zero. If that does not fit, the result is `i64::MIN` or `i64::MAX`, and for a NaN it is
    /// `i64::MIN` or 0, whichever the machine does fastest.
    DoubleToInt,
    /// Between an `F64` and the bits of an `f32` in an `I32`, either way.
    SingleBits,
    /// The same bits, between any two of the 64-bit types.
    Bits,
}

/// `base + index * scale + offset`. The base is any 64-bit type but `F64`, and the index an `I64`. The result lies in
/// the same allocation as the base.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Address {
    pub base: Value,
    pub index: Option<(Value, u8)>,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Access {
    pub memory: Memory,
    pub region: Region,
}

/// What is in memory, naturally aligned unless an index counts bytes. A narrow integer is extended to, or truncated from, the `I32` or `I64` that is
/// loaded or stored, and an `F32` likewise converted to or from an `F64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    F32,
    /// 64 bits of the value's own type.
    Word,
}

/// Accesses in different regions never overlap, unless one is `ANY` or a call that writes comes between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region(pub u32);

impl Region {
    pub const ANY: Self = Self(0);
    /// The region of `Spill` and `Reload`.
    pub const SHADOW_STACK: Self = Self(1);
    /// Even a call that writes only hidden memory may change this, so each load must really be made.
    pub const VOLATILE: Self = Self(2);
}

#[derive(Clone, Debug, Hash)]
pub enum Callee {
    Direct(Symbol),
    /// Through a `Pointer`.
    Indirect(Value, Signature),
}

/// Every call returns, and none unwinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CallEffects {
    /// A function of its arguments.
    Pure,
    ReadsOnly,
    /// May read anything, and writes only memory that generated code never loads, or need not load again.
    WritesHidden,
    Writes,
    /// May also move every heap cell. Its second argument is the top of the shadow stack.
    Collects,
}

impl Op {
    pub fn operands(&self) -> SmallVec<[Value; 4]> {
        let of = |address: &Address| [Some(address.base), address.index.map(|(index, _)| index)].into_iter().flatten();
        match self {
            Self::Constant(_) | Self::Address(..) => SmallVec::new(),
            Self::Unary(_, value) | Self::Convert(_, value) | Self::Reload { frame: value, .. } => {
                [*value].into_iter().collect()
            }
            Self::Binary(_, left, right)
            | Self::Compare(_, left, right)
            | Self::Overflows(_, left, right)
            | Self::Spill { frame: left, value: right, .. } => [*left, *right].into_iter().collect(),
            Self::Select { condition, then, otherwise } => [*condition, *then, *otherwise].into_iter().collect(),
            Self::Offset(address) | Self::Load(address, _) => of(address).collect(),
            Self::Store(address, _, value) => of(address).chain([*value]).collect(),
            Self::Call { callee: Callee::Direct(_), arguments, .. } => arguments.clone(),
            Self::Call { callee: Callee::Indirect(target, _), arguments, .. } => {
                arguments.iter().copied().chain([*target]).collect()
            }
        }
    }

    pub fn collects(&self) -> bool {
        matches!(self, Self::Call { effects: CallEffects::Collects, .. })
    }
}
