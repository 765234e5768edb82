//! A program's static data. It is immutable, and shared by all isolates.

use core::ffi::c_void;

/// The symbol of the [`Program`] in an executable.
pub const PROGRAM_SYMBOL: &str = "perry_program";
/// The symbol of the table that maps return addresses to [`Site`]s: a `u64` count, then that many [`CodeRange`]s.
pub const CODE_MAP_SYMBOL: &str = "perry_code_map";

/// A function's generic entry; see the crate's documentation.
pub type Entry = unsafe extern "C" fn(isolate: *mut c_void, frame: *mut u64, count: u64, new_target: u64) -> u64;

/// An array in static data.
#[repr(C)]
pub struct Table<T> {
    pub start: *const T,
    pub len: usize,
}

impl<T> Table<T> {
    pub const EMPTY: Self = Self::new(&[]);

    #[inline]
    pub const fn new(items: &[T]) -> Self {
        Self { start: items.as_ptr(), len: items.len() }
    }

    /// # Safety
    /// The table must describe live, immutable items, as those that the compiler emits do.
    pub const unsafe fn as_slice(&self) -> &[T] {
        // SAFETY: the caller's promise.
        unsafe { core::slice::from_raw_parts(self.start, self.len) }
    }
}

// SAFETY: a table only points at immutable static data.
unsafe impl<T> Sync for Table<T> {}

#[repr(C)]
pub struct Program {
    /// The function that evaluates the entry module. It returns `undefined` for CommonJS or a script. For an ES module
    /// it returns something else, which is a promise if it awaits; promise jobs then run before `nextTick` callbacks.
    pub main: *const FunctionRecord,
    /// The path of the entry module, as UTF-8.
    pub entry_path: Table<u8>,
    /// Static atoms, laid out as cells; see [`crate::string::CHARACTER_STRIDE`].
    pub strings: *const u8,
    /// A power-of-two hash table of all of `strings`, never full: each entry is an offset into them plus one, or zero.
    /// Probing starts at `hash & (len - 1)` and goes up by one.
    pub atoms: Table<u32>,
    /// From [`crate::cell::layout::FIRST_CONSTANT`] on.
    pub layouts: Table<LayoutInfo>,
    /// From [`crate::cell::shape::FIRST_CONSTANT`] on.
    pub shapes: Table<ShapeInfo>,
    /// Sorted by root.
    pub assumptions: Table<Assumption>,
    /// By [`crate::LibraryFunction`]. Their environment is `undefined`.
    pub library: Table<*const FunctionRecord>,
    pub sites: Table<Site>,
    /// Sorted by source and flags. It may have no address if it is empty.
    pub patterns: Table<CompiledPattern>,
    pub variable_count: u64,
    pub cache_count: u64,
    pub evaluator: crate::evaluator::Carried,
}

/// A regular expression literal, with machine code for either width of text or for neither.
#[repr(C)]
pub struct CompiledPattern {
    /// A static atom.
    pub source: u64,
    pub narrow: Option<Searcher>,
    pub wide: Option<Searcher>,
    pub register_count: u32,
    pub flags: u8,
}

/// Looks for a match that starts from `from` to `last`, and gives a [`search_result`]. The first registers get the start
/// and the end of each group. The word before `stack` is an address with room for 12 more bytes.
pub type Searcher = unsafe extern "C" fn(
    text: *const u8,
    length: usize,
    from: usize,
    last: usize,
    registers: *mut u32,
    stack: *mut u64,
) -> u64;

pub mod search_result {
    pub const ABSENT: u64 = 0;
    pub const FOUND: u64 = 1;
    /// The stack is too small.
    pub const NEEDS_ROOM: u64 = 2;
}

/// What all closures of one function share.
#[repr(C)]
pub struct FunctionRecord {
    pub entry: Entry,
    /// WTF-8.
    pub name: Table<u8>,
    /// The UTF-8 text for `Function.prototype.toString`; empty for a built-in.
    pub source: Table<u8>,
    pub length: u16,
    pub flags: u8,
    /// How many inline slots its instances should have.
    pub instance_capacity: u8,
    /// The shape word of the constant root shape for its instances, or zero. The root binds to the first prototype that
    /// it is asked for. For any other prototype the runtime makes a dynamic root with the same layout and capacity.
    pub instance_shape: u32,
}

pub mod function_flags {
    pub const CONSTRUCTOR: u8 = 1;
    /// With `CONSTRUCTOR`: the function makes its own `this`, as derived and native constructors do.
    pub const MAKES_THIS: u8 = 2;
    pub const CLASS: u8 = 4;
    pub const STRICT: u8 = 8;
    pub const ASYNC: u8 = 16;
    pub const GENERATOR: u8 = 32;
    /// Its `source` starts at a [`PackedSource`](super::PackedSource). The upper half of the length is an offset in that
    /// text, and the lower half the true length.
    pub const PACKED_SOURCE: u8 = 128;
}

/// The text of a large program, compressed in blocks.
#[repr(C)]
pub struct PackedSource {
    /// Gives the text of a block.
    pub expand: unsafe extern "C" fn(source: &PackedSource, index: usize) -> &'static [u8; PackedSource::BLOCK],
    /// In zlib's format.
    pub blocks: Table<Table<u8>>,
}

impl PackedSource {
    pub const BLOCK: usize = 64 << 10;
    pub const EXPAND_SYMBOL: &str = "perry_expand_source";
}

/// How a slot of a constant layout holds its value.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SlotKind {
    /// Any boxed value.
    Tagged,
    /// A boxed int32. A double that is exactly one fits, once reboxed.
    Int32,
    /// A whole number of at most 2^53 in size, and not -0, as a raw `i64`.
    Integer,
    /// Any number, as a raw double. Its NaNs need not be canonical.
    Double,
}

impl SlotKind {
    pub const fn is_raw(self) -> bool {
        matches!(self, Self::Integer | Self::Double)
    }
}

/// A node in a forest of key lists, numbered depth first, so that the layouts which extend it are the next ones up to
/// `last_descendant`, and one range test guards a field. The first tree is for objects whose prototype is
/// `Object.prototype` at birth; each family of constructors has another.
///
/// An object that has exactly a layout's keys, and gains a plain data property in an inline slot, moves to the first
/// child with that key whose slot the value fits. If there is none it keeps its layout.
#[repr(C)]
pub struct LayoutInfo {
    /// The last key, as a pointer to a static atom or private name; zero at a root.
    pub key: u64,
    /// Bit `n` is set if word `n` of the object is a raw number.
    pub raw_words: u64,
    /// Itself, at a root.
    pub parent: u16,
    pub last_descendant: u16,
    pub key_count: u8,
    pub kind: SlotKind,
}

/// A shape known at build time: exactly the keys of its layout, as enumerable, writable, configurable properties, on
/// an extensible object.
///
/// A constructor's shapes are consecutive from its root, each with one more key, and an object that gains that key
/// with a value that fits moves to the next. A literal's shape stands alone; whatever builds a plain object from a
/// whole list of keys (`JSON.parse`, rest, `Object.fromEntries`) should use it when the values fit.
#[repr(C)]
pub struct ShapeInfo {
    /// The index of the root that supplies the prototype, or zero for `Object.prototype`.
    pub root: u32,
    pub layout: u16,
    pub words: u8,
    /// It follows a constructor's last shape, and has no keys yet. The runtime may give it to any shape that extends
    /// that one by keys which no [`Assumption`] of the root is about, so that one range still tests for a method.
    pub is_spare: bool,
}

/// Something that specialised code assumes about the prototype chain of a constant root shape.
///
/// From the moment that the root is bound, the runtime keeps a module variable `EMPTY` whenever the assumption is false,
/// and sets it again whenever a change to the chain makes it true. A chain with an exotic object makes all false.
#[repr(C)]
pub struct Assumption {
    /// A static atom, or zero.
    pub key: u64,
    /// The function that is expected, or null.
    pub record: *const FunctionRecord,
    pub root: u32,
    pub variable: u32,
    pub kind: AssumptionKind,
    pub subject: Subject,
}

/// Where the chain that an assumption is about starts.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    /// At the root's prototype.
    Instances,
    /// At that prototype's prototype.
    Super,
    /// At the class that bound the root.
    Constructor,
}

#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AssumptionKind {
    /// The chain has `key` as a data property that holds a closure of `record`. The variable holds the closure.
    Method,
    /// The chain has `key` as an accessor whose getter is a closure of `record`. The variable holds the closure.
    Getter,
    /// Likewise for the setter.
    Setter,
    /// The chain lacks `key`, or has it as a writable data property, so assignment adds it. The variable holds `true`.
    Addable,
    /// A function on the chain has `key` as a data property. The variable holds a vector that has its value.
    Vector,
    /// The same, and the variable holds the value's index there, as an int32.
    Index,
    /// As `Index`, for a property of the chain's first object that may be given any value but a function.
    WritableIndex,
    /// Always true. The variable holds the class if that is the subject, and otherwise the root's prototype.
    Anchor,
    /// The chain's second object is a closure of `record`. The variable holds it.
    Parent,
}

/// A place in the source from which compiled code makes a call. Site 0 is no place.
#[repr(C)]
pub struct Site {
    /// Offsets of static atoms in [`Program::strings`]. The first is the function's [`label`], and may have
    /// [`Site::CONSTRUCTS`] added.
    pub function_name: u32,
    pub file: u32,
    /// Zero in a built-in.
    pub line: u32,
    pub column: u32,
    /// The site of the call that was inlined to put this one here.
    pub inlined_at: u32,
}

impl Site {
    /// The call is that of a `new` or a `super()`.
    pub const CONSTRUCTS: u32 = 1;
}

/// How stack traces name a function: its name; then, for a method, the type of its receiver; then the key that holds it,
/// if that is not its name.
///
/// The state machine of an async function has its label for its record's `name`. Its `source` is its file, and then the
/// `line:column` of each suspension in turn.
pub mod label {
    pub const SEPARATOR: char = '\0';
    /// In place of a type, for the constructor of a class.
    pub const CONSTRUCTOR: &str = "new";
}

/// A run of machine code, sorted by address, which lasts until the next one starts.
#[repr(C)]
pub struct CodeRange {
    /// Relative to the start of the code map.
    pub start: i32,
    /// The site of any call in it, or zero.
    pub site: u32,
}
