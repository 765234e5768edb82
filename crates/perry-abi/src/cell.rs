//! Heap cells: the header that each starts with, and the words that generated code reads and writes.
//!
//! A cell is a whole number of 8-byte words, aligned to 8. Offsets here are in bytes from its start.

pub const WORD: u32 = 8;

/// The first word of every cell. "What is this?" is answered from it alone.
#[repr(C, align(8))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub tag: Tag,
    /// Zero for a cell born in the nursery. Bits other than [`gc_bits`] belong to the collector.
    pub gc: u8,
    /// What generated code may assume about the words that follow; see [`layout`].
    pub layout: u16,
    /// For anything that a program can hold, a [`shape`] word. For a vector, its number of slots.
    pub shape: u32,
}

impl Header {
    pub const TAG: u32 = 0;
    pub const GC: u32 = 1;
    pub const LAYOUT: u32 = 2;
    pub const SHAPE: u32 = 4;

    #[inline]
    pub const fn new(tag: Tag, layout: u16, shape: u32) -> Self {
        Self { tag, gc: 0, layout, shape }
    }

    /// The same header, for a cell in a program's read-only data.
    pub const fn into_static(self) -> Self {
        Self { gc: gc_bits::STATIC, ..self }
    }

    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.tag as u64 | (self.gc as u64) << 8 | (self.layout as u64) << 16 | (self.shape as u64) << 32
    }
}

pub mod gc_bits {
    /// After storing a pointer in a cell with this bit, call `write_barrier`.
    pub const NEEDS_BARRIER: u8 = 1;
    /// The cell is read-only data outside the heap, and points only at such cells.
    pub const STATIC: u8 = 2;
}

/// Generated code allocates cells up to this size by bumping the nursery's top.
pub const MAX_INLINE_ALLOCATION: u32 = 4096;

/// The type of a cell. The order matters: objects follow everything else, and callable ones come last.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tag {
    /// A vector of captured variables, or a coroutine's frame.
    Environment = 1,
    /// A vector of an array's elements.
    Elements,
    /// A vector that only the runtime reads.
    Vector,
    /// Bytes that only the runtime reads.
    Bytes,
    Accessor,
    Table,
    String,
    Symbol,
    BigInt,
    Object,
    Array,
    TypedArray,
    ArrayBuffer,
    DataView,
    Arguments,
    PrimitiveWrapper,
    Error,
    Date,
    RegExp,
    Map,
    Set,
    WeakMap,
    WeakSet,
    WeakRef,
    FinalizationRegistry,
    Promise,
    Generator,
    AsyncGenerator,
    ArrayIterator,
    MapIterator,
    SetIterator,
    StringIterator,
    /// Any other object with internal slots; its first field says which kind.
    Branded,
    Namespace,
    Proxy,
    CallableProxy,
    Function,
}

impl Tag {
    pub const FIRST_OBJECT: Tag = Tag::Object;
    /// From here on a cell has a [`function::RECORD`].
    pub const FIRST_CALLABLE: Tag = Tag::CallableProxy;
}

/// Layout ids.
///
/// A constant layout (from [`FIRST_CONSTANT`](layout::FIRST_CONSTANT) on, described by
/// [`LayoutInfo`](crate::program::LayoutInfo)) promises that the cell is a [`Tag::Object`] whose *first* properties are
/// the layout's keys: inline, in order, writable data properties, each in its slot's representation. Adding further
/// properties keeps the promise. Anything that breaks it (deleting or reconfiguring one of those keys, a store that
/// does not fit its slot, becoming a prototype) first boxes the raw slots in place and sets the layout to `NONE`.
pub mod layout {
    /// No promise; every slot holds a boxed value.
    pub const NONE: u16 = 0;
    /// An extensible array with a writable length of at most its capacity, whose elements are all in its
    /// [`Elements`](super::Tag::Elements) vector as plain data properties. Holes, and slots past the length, are `EMPTY`.
    pub const DENSE_ARRAY: u16 = 1;
    /// A frozen array, whose elements can be read as a dense array's are. A hole may have a value elsewhere.
    pub const FROZEN_ARRAY: u16 = 2;
    /// Plus an [`ElementType`](super::ElementType): a typed array whose `LENGTH` and `DATA` are always current.
    pub const FIRST_TYPED_ARRAY: u16 = 3;
    /// Plus the flags of [`crate::string::form`].
    pub const FIRST_STRING: u16 = 16;
    pub const FIRST_CONSTANT: u16 = 32;
}

/// Shape words: a shape's index, and in the low byte the size in words of the objects that have it.
///
/// Objects with the same shape word have the same tag, layout, prototype, keys, attributes and slots. So have two
/// primitives. An object whose keys are not described by its shape (a dictionary) has a shape that no cache accepts.
pub mod shape {
    use super::{ElementType, array, function, object, typed_array};

    #[inline]
    pub const fn word(index: u32, words: u32) -> u32 {
        index << 8 | words
    }

    #[inline]
    pub const fn index(word: u32) -> u32 {
        word >> 8
    }

    #[inline]
    pub const fn words(word: u32) -> u32 {
        word & 0xFF
    }

    // These shapes describe built-in objects as they are born: with the intrinsic prototype, and no properties but
    // those of their kind. Generated code allocates some of them before that prototype exists.
    pub const STRING: u32 = word(1, 0);
    pub const SYMBOL: u32 = word(2, 0);
    pub const BIGINT: u32 = word(3, 0);
    /// `{}`.
    pub const EMPTY_OBJECT: u32 = word(4, object::FIXED_WORDS + object::DEFAULT_CAPACITY);
    /// With the layout `DENSE_ARRAY`.
    pub const ARRAY: u32 = word(5, array::WORDS);
    /// An arrow function, method or accessor.
    pub const FUNCTION: u32 = word(6, function::WORDS);
    /// A function that also constructs. Its `prototype` appears on first use.
    pub const CONSTRUCTOR: u32 = word(7, function::CONSTRUCTOR_WORDS);
    pub const ASYNC_FUNCTION: u32 = word(8, function::WORDS);
    pub const GENERATOR_FUNCTION: u32 = word(9, function::WORDS);
    pub const ASYNC_GENERATOR_FUNCTION: u32 = word(10, function::WORDS);
    /// A class constructor, before `create_class` completes it.
    pub const CLASS: u32 = word(11, function::CONSTRUCTOR_WORDS);
    pub const MAP: u32 = word(12, super::collection::WORDS);
    pub const SET: u32 = word(13, super::collection::WORDS);
    /// It has the words of a typed array of bytes.
    pub const DATA_VIEW: u32 = word(14, typed_array::WORDS);

    #[inline]
    pub const fn typed_array(element: ElementType) -> u32 {
        word(16 + element as u32, typed_array::WORDS)
    }

    /// The index of a program's first [`ShapeInfo`](crate::program::ShapeInfo). Smaller indices that are not named
    /// above are the runtime's, as are those past the program's.
    pub const FIRST_CONSTANT: u32 = 128;
}

/// Every object: the header, an extension word, the fields of its tag, and then inline property slots, which are
/// `EMPTY` until used.
pub mod object {
    /// Zero at birth. The runtime keeps overflow properties, indexed properties and the identity hash behind it.
    pub const EXTENSION: u32 = 8;
    /// The first inline slot of a [`Tag::Object`](super::Tag::Object).
    pub const SLOTS: u32 = 16;
    pub const FIXED_WORDS: u32 = 2;
    pub const DEFAULT_CAPACITY: u32 = 4;
    /// With the fixed words, this fills a 64-bit mask.
    pub const MAX_CAPACITY: u32 = 62;
}

pub mod vector {
    pub const SLOTS: u32 = 8;
}

pub mod array {
    pub const ELEMENTS: u32 = 16;
    /// A raw `u64`.
    pub const LENGTH: u32 = 24;
    pub const WORDS: u32 = 4;
}

pub mod function {
    /// A raw pointer to a [`FunctionRecord`](crate::program::FunctionRecord).
    pub const RECORD: u32 = 16;
    /// The captured environment, or `undefined`. A native function keeps what it likes here.
    pub const ENVIRONMENT: u32 = 24;
    /// A raw `u64`, zero at birth: the shape word of the object that `create_this` makes when this function is the new
    /// target, for as long as that is known to be right. Any function with a constructor's record has this word.
    pub const INSTANCE_SHAPE: u32 = 32;
    pub const WORDS: u32 = 4;
    pub const CONSTRUCTOR_WORDS: u32 = 5;
}

pub mod typed_array {
    /// A raw pointer to the first element. The bytes never move while a typed layout is set.
    pub const DATA: u32 = 16;
    /// A raw `u64`: the number of elements, which is zero once detached or out of bounds.
    pub const LENGTH: u32 = 24;
    /// The remaining words are the runtime's.
    pub const WORDS: u32 = 7;
}

/// Map and Set.
pub mod collection {
    /// A raw `u64`: the number of entries.
    pub const SIZE: u32 = 16;
    /// The remaining words are the runtime's.
    pub const WORDS: u32 = 5;
}

pub mod string_iterator {
    pub const TEXT: u32 = 16;
    /// A raw `u64`, in code units.
    pub const POSITION: u32 = 24;
}

pub mod generator {
    /// The closure of the state machine; see [`crate::calls::coroutine`].
    pub const BODY: u32 = 16;
    /// A [`State`].
    pub const STATE: u32 = 24;

    #[repr(u64)]
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum State {
        Unstarted,
        Suspended,
        Running,
        Finished,
    }
}

pub mod symbol {
    /// A `u32` of the flags below.
    pub const FLAGS: u32 = 8;
    /// A `u32`, where a string has its hash, so that a property key's hash is read in one way.
    pub const HASH: u32 = 12;
    /// A string, or `undefined`.
    pub const DESCRIPTION: u32 = 16;
    pub const WORDS: u32 = 3;

    /// A `#name`. Access through it sees own properties only, bypasses proxies and non-extensibility, and throws when
    /// the property is absent (or, for a definition, present). Reflection never lists it.
    pub const PRIVATE: u32 = 1;
    /// The private name marks the instances of a class with private methods; it is described by the class's name.
    pub const BRAND: u32 = 2;
    pub const REGISTERED: u32 = 4;
}

#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ElementType {
    Int8,
    Uint8,
    Uint8Clamped,
    Int16,
    Uint16,
    Int32,
    Uint32,
    Float32,
    Float64,
    Float16,
    BigInt64,
    BigUint64,
}

impl ElementType {
    pub const ALL: [Self; 12] = [
        Self::Int8,
        Self::Uint8,
        Self::Uint8Clamped,
        Self::Int16,
        Self::Uint16,
        Self::Int32,
        Self::Uint32,
        Self::Float32,
        Self::Float64,
        Self::Float16,
        Self::BigInt64,
        Self::BigUint64,
    ];

    #[inline]
    pub const fn bytes(self) -> u32 {
        match self {
            Self::Int8 | Self::Uint8 | Self::Uint8Clamped => 1,
            Self::Int16 | Self::Uint16 | Self::Float16 => 2,
            Self::Int32 | Self::Uint32 | Self::Float32 => 4,
            Self::Float64 | Self::BigInt64 | Self::BigUint64 => 8,
        }
    }

    #[inline]
    pub const fn layout(self) -> u16 {
        layout::FIRST_TYPED_ARRAY + self as u16
    }
}
