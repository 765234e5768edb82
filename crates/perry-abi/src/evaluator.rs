//! The interface of the evaluator: the compiler, as a shared library that a program carries if it can run code from
//! strings, and loads the first time that it does. Whatever the evaluator returns lasts as long as the process.

use crate::program::{Entry, FunctionRecord, Program, Table};
use core::ffi::{CStr, c_void};

/// The name under which the library exports its [`Interface`].
pub const SYMBOL: &CStr = c"PERRY_EVALUATOR";
/// The same for the runner's library, which can also compile a whole program.
pub const RUNNER_SYMBOL: &CStr = c"PERRY_RUNNER";

/// The runner does not carry its library, which is beside it with this extension, so that loading it copies nothing.
pub const EXTENSION: &str = "evaluator";

/// How much of a [`Packed`] image each frame holds.
pub const FRAME_SIZE: usize = 512 << 10;

/// Functions of the runtime that are linked only with the evaluator.
pub mod symbols {
    /// For [`Carried::open`](super::Carried::open).
    pub const UNPACK: &str = "perry_unpack_evaluator";
    pub const OPEN_BESIDE: &str = "perry_open_evaluator_beside";
    /// What a packed library gets for `__tls_get_addr`, or on aarch64, as the function of a TLS descriptor.
    pub const THREAD_ADDRESS: &str = "perry_evaluator_thread_address";
}

/// In a [`Program`]. It is all zero if the program has no evaluator.
#[repr(C)]
pub struct Carried {
    pub open: Option<unsafe extern "C" fn(carried: &Carried) -> Opened>,
    /// Null in the runner.
    pub packed: *const Packed,
    /// The address of each [`RuntimeCall`](crate::RuntimeCall).
    pub calls: Table<usize>,
    /// The executable serves `perry run`. Its arguments are an input type or nothing, an entry, and that program's own.
    pub is_runner: bool,
}

impl Carried {
    pub const NONE: Self = Self { open: None, packed: core::ptr::null(), calls: Table::EMPTY, is_runner: false };
}

#[repr(C)]
pub struct Opened {
    /// Null after an error.
    pub interface: *const Interface,
    /// UTF-8.
    pub error: Table<u8>,
}

/// The library's image in memory, compressed. The numbers are offsets in the image.
#[repr(C)]
pub struct Packed {
    /// Of zstd.
    pub frames: Table<Table<u8>>,
    pub imports: Table<Import>,
    pub size: usize,
    pub code_start: usize,
    pub code_end: usize,
    /// Each thread has `thread_size` bytes of its own, which start as these and then zeros.
    pub thread_data_start: usize,
    pub thread_data_end: usize,
    pub thread_size: usize,
    /// The image ends with the offsets of the words to which its own address must be added. Each is four bytes, and
    /// counts from the one before.
    pub first_offset: usize,
    pub interface: usize,
}

/// An address in the executable, to add to the word at an offset in the image.
#[repr(C)]
pub struct Import {
    pub address: usize,
    pub offset: usize,
}

#[repr(C)]
pub struct Interface {
    /// Compiles as far as MIR. Every record of the result has the request's `lazy_entry`.
    pub compile: unsafe extern "C" fn(request: &Request) -> Reply,
    /// Gives a record its machine code, if it has none yet, and returns its entry.
    pub finish: unsafe extern "C" fn(record: *const FunctionRecord) -> Entry,
    /// The place in compiled code, if any, that an address is in.
    pub locate: extern "C" fn(address: usize) -> Location,
    /// Whether an address is in compiled code. A signal handler may ask, so the answer is no while any thread compiles.
    pub contains: extern "C" fn(address: usize) -> bool,
}

#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Goal {
    DirectEval,
    IndirectEval,
    /// One function declaration, made from the arguments of `Function` or one of its relatives.
    Function,
    /// Global code, whose declarations last.
    Script,
    /// A whole program, for a new isolate. The text is the path of its entry.
    Program,
}

#[repr(C)]
pub struct Request {
    pub goal: Goal,
    /// UTF-8.
    pub text: Table<u8>,
    /// UTF-8: the surroundings of a direct `eval`, or the input type of a program, if it has one.
    pub detail: Table<u8>,
    /// For a function, the offset of the `{` that starts its body.
    pub body: u32,
    /// The first module variable and inline cache that the isolate has not given out.
    pub first_variable: u32,
    pub first_cache: u32,
    pub calls: Table<usize>,
    pub lazy_entry: Entry,
    /// Gives the isolate's atom for some text, which will neither move nor die. Not called for a whole program.
    pub intern: unsafe extern "C" fn(context: *mut c_void, units: Table<u16>) -> u64,
    pub context: *mut c_void,
}

#[repr(C)]
pub struct Reply {
    /// Null after an error. Its counts of variables and caches include those that the isolate already had.
    pub program: *const Program,
    /// UTF-8: the message of a `SyntaxError`, or for a whole program, the diagnostics.
    pub error: Table<u8>,
}

#[repr(C)]
pub struct Location {
    /// Null if the address is not in code from the evaluator.
    pub program: *const Program,
    pub site: u32,
}
