//! Symbols. The well-known ones are static cells, and the rest are pinned, as atoms are.

use crate::key::StaticAtom;
use crate::object::storage::next_identity;
use crate::prelude::*;
use perry_abi::cell::{Header, layout, shape, symbol as abi};

pub const DESCRIPTION: usize = word_at(abi::DESCRIPTION);
const HEADER: Header = Header::new(Tag::Symbol, layout::NONE, shape::SYMBOL);

/// A symbol that exists before any isolate does.
#[repr(C)]
pub struct StaticSymbol {
    header: Header,
    flags: u32,
    hash: u32,
    description: *const u8,
}

// SAFETY: it is immutable, as is the string that it points at.
unsafe impl Sync for StaticSymbol {}

impl StaticSymbol {
    pub const fn new(description: &'static StaticAtom<[u8]>, flags: u32) -> Self {
        let hash = description.hash.rotate_left(7) | 1 << 31;
        Self { header: HEADER.into_static(), flags, hash, description: std::ptr::from_ref(description).cast() }
    }
}

/// A constant [`Key`] for a new static symbol with a description, and flags from [`perry_abi::cell::symbol`]. A
/// private one hides state on an object from programs.
#[macro_export]
macro_rules! static_symbol {
    ($description:expr, $flags:expr) => {{
        const TEXT: &$crate::key::StaticAtom<[u8]> =
            &$crate::key::StaticAtom::<[u8; $description.len()]>::new($description, false);
        static SYMBOL: $crate::symbol::StaticSymbol = $crate::symbol::StaticSymbol::new(TEXT, $flags);
        $crate::key::Key::from_static(&SYMBOL)
    }};
}

macro_rules! well_known {
    ($($constant:ident $name:literal),* $(,)?) => {
        $(pub const $constant: Key<'static> = static_symbol!(concat!("Symbol.", $name), 0);)*

        /// The well-known symbol that is the property `name` of `Symbol`.
        pub fn well_known(name: &str) -> Option<Key<'static>> {
            match name {
                $($name => Some($constant),)*
                _ => None,
            }
        }
    };
}

well_known! {
    ASYNC_DISPOSE "asyncDispose", ASYNC_ITERATOR "asyncIterator", DISPOSE "dispose", HAS_INSTANCE "hasInstance",
    IS_CONCAT_SPREADABLE "isConcatSpreadable", ITERATOR "iterator", MATCH "match", MATCH_ALL "matchAll",
    REPLACE "replace", SEARCH "search", SPECIES "species", SPLIT "split", TO_PRIMITIVE "toPrimitive",
    TO_STRING_TAG "toStringTag", UNSCOPABLES "unscopables",
}

/// `description` is a string or `undefined`, and `flags` are those of [`perry_abi::cell::symbol`].
pub fn new<'s>(cx: &mut Scope<'s>, description: Handle, flags: u32) -> Handle<'s> {
    let symbol = cx.allocate_pinned(HEADER, abi::WORDS as usize);
    // The top bit keeps the word from looking like an address.
    symbol.set_word(1, flags as u64 | (next_identity(cx) as u64 | 1 << 31) << 32);
    symbol.set_field(cx, DESCRIPTION, description);
    symbol
}

pub fn is_registered(symbol: impl Peek) -> bool {
    symbol.word(1) as u32 & abi::REGISTERED != 0
}

/// <https://tc39.es/ecma262/#sec-symbol.for>
pub fn registered<'s>(cx: &mut Scope<'s>, description: Handle) -> JsResult<Handle<'s>> {
    static REGISTRY: Intrinsic = Intrinsic::object(&[]).without_parent();
    let (registry, key) = (REGISTRY.get(cx), Key::from_string(cx, description));
    if let Some(known) = get(cx, registry, key)?.to_option() {
        return Ok(known);
    }
    let symbol = new(cx, description, abi::REGISTERED);
    create_data_property_or_throw(cx, registry, key, symbol)?;
    Ok(symbol)
}

/// <https://tc39.es/ecma262/#sec-symboldescriptivestring>
pub fn descriptive_string<'s>(cx: &mut Scope<'s>, symbol: Handle) -> JsResult<Handle<'s>> {
    let mut builder = StringBuilder::default();
    builder.push_str("Symbol(");
    if let Some(description) = symbol.field(cx, DESCRIPTION).to_option() {
        builder.push_string(description);
    }
    builder.push_str(")");
    builder.finish(cx)
}
