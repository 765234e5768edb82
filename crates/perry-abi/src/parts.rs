//! The heavy parts of the runtime, which an executable has only if its source has a word that could lead to them.

/// The symbol of an executable's table of parts: for each, the address of its own symbol, or zero if it was left out.
pub const TABLE_SYMBOL: &str = "perry_parts";

/// Through these a program can reach every part without naming it.
pub const WORDS_FOR_ALL: &[&str] = &["global", "String.prototype", "getBuiltinModule", "createRequire"];

macro_rules! parts {
    ($($name:ident [$($word:literal),*])*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Part {
            $($name,)*
        }

        impl Part {
            pub const ALL: &[Part] = &[$(Self::$name,)*];

            pub const fn symbol(self) -> &'static str {
                match self {
                    $(Self::$name => concat!("perry_part_", stringify!($name)),)*
                }
            }

            /// The part is kept if any of these is anywhere in a module's text, even within a longer word.
            pub const fn words(self) -> &'static [&'static str] {
                match self {
                    $(Self::$name => &[$($word),*],)*
                }
            }
        }
    };
}

parts! {
    RegExp ["RegExp", "match", "search"]
    Unicode ["normalize", "localeCompare"]
    Binary ["8Array", "ClampedArray", "16Array", "32Array", "64Array", "ArrayBuffer", "DataView", "Atomics"]
    Date ["Date"]
    Json ["JSON", "%j"]
    Proxy ["Proxy"]
    Math ["Math"]
    Reflect ["Reflect"]
    Uri ["URI", "escape"]
    Weak ["Weak", "FinalizationRegistry"]
    Disposable ["DisposableStack"]
    Table ["table"]
    Process ["SIG", "ignal", "kill", "abort", "chdir", "umask", "Usage", "emitWarning", "uid", "gid", "getgroups"]
    Modules ["import", "export", "require"]
    Buffer ["Buffer", "buffer", "TextEncoder", "TextDecoder", "native/", "atob", "btoa", "structuredClone"]
}
