//! How a program tells the runtime about its modules.
//!
//! Imports between ES modules are linked at build time, so the runtime only decides *when* each module runs. It asks
//! about a module when it first needs to, by calling the program's `describe(index)`, which returns a dense array.
//! A program of one module that never looks at its loader skips all this: its `main` is the module's code.

/// The elements of a description.
pub mod field {
    /// A [`Format`](super::Format).
    pub const FORMAT: usize = 0;
    /// An absolute path, or the name of a built-in module without `node:`.
    pub const PATH: usize = 1;
    /// A function; for JSON the text, and for a broken module the message.
    pub const BODY: usize = 2;
    /// A function or `undefined`. For an ES module in a cycle, it makes the hoisted functions, and runs before any
    /// module of the cycle. For other formats it copies what ES modules import, and runs after this module.
    pub const LINK: usize = 3;
    /// The static imports in order, as decimal indices that each end with a space.
    pub const DEPENDENCIES: usize = 4;
    /// What `import()` and `require` may ask for. Each is [`IMPORT`](super::IMPORT) or [`REQUIRE`](super::REQUIRE),
    /// the specifier, NUL, a decimal index, and NUL.
    pub const REQUESTS: usize = 5;
    /// If the namespace object can be seen, a dense array of its sorted names.
    pub const NAMES: usize = 6;
    /// With `NAMES`: a function from a position there to the value, which throws if that is uninitialised.
    pub const READER: usize = 7;
    /// With `NAMES`: the modules of other formats that it exports everything from, written as `DEPENDENCIES` are.
    pub const FOREIGN_STARS: usize = 8;
}

/// The name of a default import that, as in TypeScript's CommonJS output, looks inside an `__esModule` object.
pub const UNWRAPPED_DEFAULT: &str = "*default*";

pub const IMPORT: char = 'i';
pub const REQUIRE: char = 'r';

#[repr(i32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Module,
    /// An ES module that awaits at its top level; its body returns a promise.
    AsyncModule,
    CommonJs,
    Script,
    Json,
    Builtin,
    /// Loading it throws a `SyntaxError`.
    Invalid,
    /// It has a static import that was not found, so loading it throws.
    Unresolved,
}

impl Format {
    pub const ALL: [Format; 8] = [
        Self::Module,
        Self::AsyncModule,
        Self::CommonJs,
        Self::Script,
        Self::Json,
        Self::Builtin,
        Self::Invalid,
        Self::Unresolved,
    ];
}

/// How a script declares a global.
#[repr(i64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalKind {
    Var,
    Function,
    Lexical,
}
