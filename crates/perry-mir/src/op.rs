//! Operations, and the effects and result type of each.

use crate::{FunctionId, PrivateId, ScopeId, StringId, Type, UnitId, VariableId};
use perry_abi::calls::coroutine::Suspension;
use perry_abi::calls::{Kind, class};
use perry_abi::cell::{ElementType, Header, shape};
use perry_abi::value::exact_integer;
use perry_abi::{Builtin, Effects, Fuse, RuntimeCall};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Parameter,
    Constant(Constant),

    // Generic operations.
    Runtime(RuntimeCall),
    /// `(callee, this, new_target, arguments...)`. `text` is the callee as written, for the error if it is no function.
    Call {
        text: Option<StringId>,
    },
    /// `(result, this)`: the first if it is an object, or else the second.
    ConstructResult,
    /// `(values...)`: a plain object. The keys differ, none is an array index, and they number at most
    /// [`perry_abi::cell::object::MAX_CAPACITY`].
    NewObject(Arc<[StringId]>),
    /// `(environment)`, which may be `undefined`.
    NewClosure(FunctionId),
    /// `(callee)`.
    ClosureEnvironment,
    /// `(values...)`: one for each of the first slots. The others start `EMPTY`. A value other than `EMPTY` counts
    /// as a store to its slot.
    NewEnvironment(ScopeId),
    /// `(environment)`.
    LoadSlot(ScopeId, u32),
    /// `(environment, value)`.
    StoreSlot(ScopeId, u32),
    LoadVariable(VariableId),
    /// `(value)`.
    StoreVariable(VariableId),
    /// `(value)`: the value, unless it is `EMPTY`; then a `ReferenceError` for the named binding.
    CheckInitialized(StringId),
    /// `(value)`, unless the test needs none. Gives a boolean.
    Test(Test),
    /// `(value)`: whether it is falsy.
    Not,
    /// `(value)`: the value, with what an annotation claims about it.
    Hint(Type),
    /// `(value)`. Always throws.
    Throw,
    TakeException,
    /// `(value)`: the value, which the coroutine body now returns in order to suspend at the numbered point.
    Suspend(Suspension, u32),
    /// `(sent)`: the value, on resuming normally from the numbered point.
    Resumed(u32),

    // Specialised operations.
    /// `(value)`, unless the test needs none: the value as the node's type, or the node's exit if the test fails.
    Guard(Test),
    /// `(value)`: the value as the node's type, at a place that only a passed test leads to.
    Refine(Test),
    /// Does nothing. It lends its exit to guards that are hoisted out of the loop that follows.
    Checkpoint,
    /// `(index, length)`: the index, or the node's exit unless `0 <= index < length`.
    GuardBounds,
    /// On `Int`s. Takes the node's exit where the true result is not one, as far as the checks say to look.
    Int(IntOp, IntChecks),
    Double(DoubleOp),
    /// `(number)`: ToInt32.
    ToInt32,
    /// On two unboxed numbers.
    Compare(Comparison),
    /// Whether two values have the same bits.
    Identical,
    /// `(condition, then, otherwise)`.
    Select,
    /// `(words...)`: a new cell, with an operand for each word after its header.
    Allocate(Arc<Allocation>),
    /// `(cell)`.
    Load(Field),
    /// `(cell, value)`.
    Store(Field),
    /// `(object)`: gives it a new layout and shape word.
    SetShape(u16, u32),
    /// `(cell)`: the shape word, which for a vector is its capacity.
    ShapeWord,
    /// `(elements, index)`.
    LoadElement,
    /// `(elements, index, value)`.
    StoreElement,
    /// `(data, index)`.
    LoadTyped(ElementType),
    /// `(data, index, number)`. The number is an `Int` for the wrapping integer types.
    StoreTyped(ElementType),
    /// As `LoadTyped` and `StoreTyped`, at any offset in bytes, and big-endian if the flag is set.
    LoadBytes(ElementType, bool),
    StoreBytes(ElementType, bool),
    /// `(string)`.
    StringLength,
    /// `(string, index)`, in bounds.
    CodeUnit,
    /// `(operands...)`: calls a unit that has the direct convention.
    CallDirect(UnitId),

    // Handing over between specialised and generic code.
    /// A slot of the frame that a resumed body was given.
    LoadFrame(u32),
    /// `(value)`.
    StoreFrame(u32),
    /// `(value)`: the value, or a throw if it is the status of a call that threw.
    Propagate,
    /// `(values...)`: the status with which a resumed body returns at the numbered loop header.
    Reenter(u32),
    /// The numbered operand of the `Reenter` that led here. These come first in their block.
    Reentered(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Undefined,
    Null,
    Empty,
    Bool(bool),
    Int(i64),
    /// The bits of a number that is not an `Int`.
    Double(u64),
    String(StringId),
    Private(PrivateId),
    /// The original value, whatever has become of the property.
    Builtin(Builtin),
    /// The address of a function's record.
    Record(FunctionId),
}

/// A property key known at build time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    String(StringId),
    Private(PrivateId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// The value is of this type. Only a guard may tell numbers apart.
    Type(Type),
    /// The value is boxed as an int32.
    Int32Tag,
    /// For a guard on a double: it is an `Int`, or -0, which becomes 0.
    Whole,
    /// A cell whose layout is in this inclusive range.
    Layout(u16, u16),
    /// A cell whose shape word is in this inclusive range.
    Shape(u32, u32),
    /// A closure of this function.
    Closure(FunctionId),
    /// This very built-in.
    Builtin(Builtin),
    Truthy,
    Falsy,
    /// The fuse is intact. Takes no value.
    Intact(Fuse),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntOp {
    Add,
    Subtract,
    Multiply,
    /// The quotient, rounded towards zero.
    TruncatedDivide,
    /// The quotient, rounded down.
    FlooredDivide,
    Remainder,
    Abs,
    Min,
    Max,
    // These look only at the low 32 bits of their operands.
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    Imul,
    LeadingZeros,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct IntChecks {
    /// The result may be above 2^53.
    pub above: bool,
    /// The result may be below -2^53.
    pub below: bool,
    /// A product may not even fit in 64 bits.
    pub wraps: bool,
    pub negative_zero: bool,
    /// A divisor may be zero or negative.
    pub divisor: bool,
    /// A dividend may be negative. This needs no exit.
    pub signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DoubleOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Negate,
    // As in `Math`.
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Round,
    Fround,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    Less,
    LessOrEqual,
    /// `0 <= left < right`, where the right is not negative.
    InBounds,
}

/// One word of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub offset: u32,
    pub storage: Storage,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    Tagged,
    /// Boxed, and known to be an int32.
    Int32,
    Double,
    /// A raw `i64` that is an `Int`.
    Integer,
    Address,
}

/// A class of memory. A store to one never changes another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// Never changes once its cell is made.
    Fixed,
    Property(Key),
    Slot(ScopeId, u32),
    Variable(VariableId),
    /// Layouts and shapes.
    Header,
    /// What only user code can change: fuses, the instance shape of a constructor, the length of a typed array.
    World,
    ArrayElements,
    ArrayLength,
    Element,
    /// A typed array's data pointer, which does not keep the bytes alive across a collection.
    TypedData,
    TypedElement,
    CollectionSize,
    /// A generator's state and body.
    Generator(u32),
    /// How far a string's iterator has come.
    StringPosition,
    /// The first slot of any coroutine's frame.
    CoroutinePoint,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Allocation {
    pub header: Header,
    /// For each word after the header.
    pub words: Vec<Storage>,
}

impl std::hash::Hash for Allocation {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.header.to_bits().hash(state);
    }
}

impl Constant {
    pub fn number(value: f64) -> Self {
        let double = || Self::Double(if value.is_nan() { f64::NAN } else { value }.to_bits());
        exact_integer(value).map_or_else(double, Self::Int)
    }

    pub fn as_number(self) -> Option<f64> {
        match self {
            Self::Int(value) => Some(value as f64),
            Self::Double(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub fn as_key(self) -> Option<Key> {
        match self {
            Self::String(id) => Some(Key::String(id)),
            Self::Private(id) => Some(Key::Private(id)),
            _ => None,
        }
    }

    pub fn ty(self) -> Type {
        match self {
            Self::Undefined => Type::UNDEFINED,
            Self::Null => Type::NULL,
            Self::Empty => Type::EMPTY,
            Self::Bool(_) => Type::BOOLEAN,
            Self::Int(value) if i32::try_from(value).is_ok() => Type::INT32,
            Self::Int(_) => Type::WIDE_INT,
            Self::Double(_) => Type::FRACTION,
            Self::String(_) => Type::STRING,
            Self::Private(_) | Self::Builtin(Builtin::SymbolIterator | Builtin::SymbolAsyncIterator) => Type::SYMBOL,
            Self::Builtin(_) => Type::OBJECT,
            Self::Record(_) => Type::RAW,
        }
    }
}

impl Test {
    /// What is known of a value that passes.
    pub fn implied_type(self) -> Type {
        match self {
            Self::Type(ty) => ty,
            Self::Int32Tag => Type::INT32,
            Self::Whole => Type::INT,
            Self::Layout(..) => Type::PLAIN_OBJECT,
            Self::Shape(low, _) if (shape::FUNCTION..=shape::CLASS).contains(&low) => Type::CALLABLE,
            Self::Shape(..) => Type::PLAIN_OBJECT,
            Self::Builtin(_) => Type::OBJECT,
            Self::Closure(_) => Type::CALLABLE,
            Self::Truthy | Self::Falsy | Self::Intact(_) => Type::UNKNOWN,
        }
    }

    /// The state that the answer depends on, if any.
    pub fn reads(self) -> Option<Place> {
        match self {
            Self::Layout(..) | Self::Shape(..) => Some(Place::Header),
            Self::Intact(_) => Some(Place::World),
            _ => None,
        }
    }
}

impl IntChecks {
    pub fn may_exit(self) -> bool {
        self.above || self.below || self.wraps || self.negative_zero || self.divisor
    }
}

impl Op {
    /// Whether a value is of a type that does not tell numbers apart.
    pub fn is(ty: Type) -> Self {
        Self::Test(Test::Type(ty))
    }

    /// Whether the result is the first operand again.
    pub fn refines(&self) -> bool {
        match self {
            Self::Guard(test) | Self::Refine(test) => !matches!(test, Test::Intact(_) | Test::Whole),
            Self::GuardBounds => true,
            _ => false,
        }
    }

    pub fn effects(&self) -> Effects {
        match self {
            Self::Runtime(call) => call.signature().effects,
            Self::Call { .. } | Self::CallDirect(_) => Effects::USER,
            Self::NewObject(_) | Self::NewClosure(_) | Self::NewEnvironment(_) | Self::Allocate(_) => class::allocates,
            Self::CheckInitialized(_) | Self::Throw | Self::Propagate => class::throws,
            Self::StoreSlot(..) | Self::StoreVariable(_) => Effects::WRITES_VARIABLES,
            Self::Store(_) | Self::SetShape(..) => Effects::WRITES_OBJECTS,
            Self::StoreElement | Self::StoreTyped(_) | Self::StoreBytes(..) => Effects::WRITES_ELEMENTS,
            Self::TakeException | Self::StoreFrame(_) | Self::Reenter(_) => Effects::WRITES_HIDDEN,
            // A rope is flattened first.
            Self::CodeUnit => Effects::COLLECTS,
            Self::LoadFrame(_) | Self::Reentered(_) => Effects::READS,
            _ if self.reads().is_some() => Effects::READS,
            _ => Effects::NONE,
        }
    }

    /// The one class of memory that a load or a test reads.
    pub fn reads(&self) -> Option<Place> {
        match *self {
            Self::LoadSlot(scope, slot) => Some(Place::Slot(scope, slot)),
            Self::LoadVariable(variable) => Some(Place::Variable(variable)),
            Self::Load(Field { place, .. }) => (place != Place::Fixed).then_some(place),
            Self::Test(test) | Self::Guard(test) | Self::Refine(test) => test.reads(),
            Self::ShapeWord => Some(Place::Header),
            Self::LoadElement => Some(Place::Element),
            Self::LoadTyped(_) | Self::LoadBytes(..) => Some(Place::TypedElement),
            _ => None,
        }
    }

    /// The one class of memory that a store writes.
    pub fn writes(&self) -> Option<Place> {
        match *self {
            Self::StoreSlot(scope, slot) => Some(Place::Slot(scope, slot)),
            Self::StoreVariable(variable) => Some(Place::Variable(variable)),
            Self::Store(field) => Some(field.place),
            Self::SetShape(..) => Some(Place::Header),
            Self::StoreElement => Some(Place::Element),
            Self::StoreTyped(_) | Self::StoreBytes(..) => Some(Place::TypedElement),
            _ => None,
        }
    }

    /// What the operation gives, whatever its operands.
    pub fn result_type(&self) -> Type {
        match self {
            Self::Constant(constant) => constant.ty(),
            Self::Runtime(call) => runtime_result_type(*call),
            Self::Call { .. } | Self::CallDirect(_) | Self::TakeException => Type::ANY,
            Self::ConstructResult => Type::OBJECT,
            Self::NewObject(_) => Type::PLAIN_OBJECT,
            Self::NewClosure(_) => Type::CALLABLE,
            Self::NewEnvironment(_) => Type::INTERNAL,
            Self::CheckInitialized(_) => Type::UNKNOWN - Type::EMPTY,
            Self::Test(_) | Self::Not | Self::Compare(_) | Self::Identical => Type::BOOLEAN,
            Self::Int(IntOp::And | IntOp::Or | IntOp::Xor | IntOp::ShiftLeft | IntOp::ShiftRight, _)
            | Self::Int(IntOp::Imul | IntOp::LeadingZeros, _)
            | Self::ToInt32
            | Self::StringLength
            | Self::CodeUnit => Type::INT32,
            Self::Int(..) | Self::ShapeWord | Self::GuardBounds => Type::INT,
            Self::Double(_) | Self::LoadTyped(ElementType::Float32 | ElementType::Float64) => Type::NUMBER,
            Self::LoadTyped(ElementType::Uint32) => Type::INT,
            Self::LoadTyped(_) => Type::INT32,
            Self::LoadBytes(element, _) => Self::LoadTyped(*element).result_type(),
            Self::Load(field) => match field.storage {
                Storage::Tagged => Type::UNKNOWN,
                Storage::Int32 => Type::INT32,
                Storage::Double => Type::NUMBER,
                Storage::Integer => Type::INT,
                Storage::Address => Type::RAW,
            },
            Self::LoadElement => Type::ANY | Type::EMPTY,
            _ => Type::UNKNOWN,
        }
    }
}

fn runtime_result_type(call: RuntimeCall) -> Type {
    use RuntimeCall as C;
    const NUMERIC: Type = Type::NUMBER.or(Type::BIGINT).or(Type::BOXED);
    match (call.signature().result, call) {
        (Kind::Bool, _) => Type::BOOLEAN,
        (Kind::Int, _) => Type::INT,
        (Kind::Double, _) => Type::NUMBER,
        (Kind::Void, _) => Type::UNDEFINED,
        (_, C::Add) => NUMERIC | Type::STRING,
        (_, C::Subtract | C::Multiply | C::Divide | C::Remainder | C::Exponentiate | C::Negate | C::ToNumeric)
        | (_, C::BitAnd | C::BitOr | C::BitXor | C::BitNot | C::ShiftLeft | C::ShiftRight)
        | (_, C::Increment | C::Decrement) => NUMERIC,
        (_, C::ToNumber | C::ShiftRightUnsigned | C::LengthOf) => Type::NUMBER | Type::BOXED,
        (_, C::ToString | C::TypeOf | C::Concatenate | C::ConcatenatePair | C::StringFromCodeUnit | C::Substring) => {
            Type::STRING
        }
        (_, C::ToObject | C::ToReceiver | C::ArraySpeciesCreate) => Type::OBJECT,
        (_, C::NewObject | C::NewArray | C::CloneObject | C::RestProperties | C::EnumerateKeys | C::NewRegExp)
        | (_, C::NewArguments | C::NewGenerator | C::NewAsyncGenerator | C::StartAsync) => Type::PLAIN_OBJECT,
        (_, C::ParseBigInt) => Type::BIGINT,
        (_, C::GetNamed | C::GetKeyed | C::GetSuper | C::GetGlobal | C::MapGet | C::CallWithArray)
        | (
            _,
            C::ApplyArray
            | C::GetArgument
            | C::ProbeGlobal
            | C::ParentOf
            | C::CreateThis
            | C::IteratorOpen
            | C::ToPropertyKey,
        ) => Type::ANY,
        (_, C::ResumeGenerator | C::RealIterator) => Type::ANY,
        (_, C::LastSuspension) => Type::INT32 | Type::BOXED,
        (_, C::CollectionIterator | C::EntryValue) => Type::ANY,
        (_, C::IteratorStep | C::IteratorMethod | C::StepCollection) => Type::ANY | Type::EMPTY,
        _ => Type::UNKNOWN,
    }
}
