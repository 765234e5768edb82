//! Property keys, and the names and symbols that the runtime's source declares.

use crate::prelude::*;
use crate::string::atoms;
use perry_abi::cell::{Header, symbol as symbol_abi};
use perry_abi::string::{self as abi, form};
use perry_abi::value::INT_TAG;
use std::marker::PhantomData;

/// An array index, an atom or a symbol. None of them moves, so a key is held by value; it stays alive because it is
/// static, or rooted for `'s`. Equal keys are `==`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key<'s>(*const u8, PhantomData<&'s ()>);

/// The key with this ASCII text, which must not be an array index. It never allocates.
#[macro_export]
macro_rules! name {
    ($cx:expr, $text:literal) => {{
        const NAME: &$crate::key::StaticAtom<[u8]> = &$crate::key::StaticAtom::<[u8; $text.len()]>::new($text, true);
        $crate::key::Key::from_name(&$cx, NAME)
    }};
}

/// Text laid out as a static string cell.
#[repr(C, align(8))]
pub struct StaticAtom<T: ?Sized> {
    header: Header,
    length: u32,
    pub(crate) hash: u32,
    pub(crate) bytes: T,
}

impl<const N: usize> StaticAtom<[u8; N]> {
    pub const fn new(text: &str, is_name: bool) -> Self {
        let Some(&bytes) = text.as_bytes().first_chunk() else { panic!("the length is that of the text") };
        assert!(text.is_ascii());
        let header = abi::header(if is_name { form::ATOM } else { 0 }).into_static();
        Self { header, length: N as u32, hash: abi::hash(&bytes), bytes }
    }
}

impl Key<'static> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn from_name(cx: &Scope, name: &'static StaticAtom<[u8]>) -> Self {
        Self::unrooted(atoms::resolve(cx, name).bits())
    }

    pub const fn from_static(symbol: &'static symbol::StaticSymbol) -> Self {
        Self(std::ptr::from_ref(symbol).cast(), PhantomData)
    }

    /// `index` must be less than `u32::MAX`.
    #[inline(always)]
    pub fn index(index: u32) -> Self {
        Self::unrooted(INT_TAG | index as u64)
    }
}

impl<'s> Key<'s> {
    /// For bits that something else keeps alive during `'s`.
    #[inline(always)]
    pub(crate) fn unrooted(bits: u64) -> Self {
        Self(bits as *const u8, PhantomData)
    }

    /// For a symbol, or an atom that is known not to be an array index.
    #[inline(always)]
    pub fn from_interned(interned: Handle<'s>) -> Self {
        Self::unrooted(interned.bits())
    }

    #[inline]
    pub fn from_string(cx: &mut Scope<'s>, string: Handle) -> Self {
        match string::try_text(string.get(cx)).and_then(Text::array_index) {
            Some(index) => Key::index(index),
            None => Self::from_interned(atoms::intern(cx, string)),
        }
    }

    /// For text from outside the heap.
    pub fn from_text(cx: &mut Scope<'s>, text: Text) -> Self {
        text.array_index().map_or_else(|| Self::from_interned(atoms::intern_text(cx, text)), |index| Key::index(index))
    }

    /// The key with this text, if that takes no new atom.
    #[inline]
    pub fn find(cx: &Scope<'s>, text: Text) -> Option<Self> {
        match text.array_index() {
            Some(index) => Some(Key::index(index)),
            None => Some(Self::from_interned(cx.root(atoms::find(cx, text, text.hash())?))),
        }
    }

    pub fn from_utf8(cx: &mut Scope<'s>, text: &str) -> Self {
        if text.is_ascii() {
            return Self::from_text(cx, Text::Latin1(text.as_bytes()));
        }
        let string = string::from_str(cx, text);
        Self::from_string(cx, string)
    }

    /// For an index into an array-like object, which may be too large to be an array index.
    #[inline]
    pub fn from_integer(cx: &mut Scope<'s>, integer: u64) -> Self {
        if integer < u32::MAX as u64 {
            return Key::index(integer as u32);
        }
        Self::from_text(cx, Text::Latin1(string::NumberText::new(integer as f64).as_bytes()))
    }

    #[inline(always)]
    pub fn index_value(self) -> Option<u32> {
        (self.bits() >= INT_TAG).then_some(self.bits() as u32)
    }

    /// The text of a key that is an atom.
    #[inline]
    pub fn text(self) -> Option<Text<'s>> {
        // SAFETY: an atom does not move, and lives for `'s`.
        self.is_string().then(|| string::flat_text(unsafe { Value::from_bits(self.bits()) }))
    }

    /// Whether this is a `#name`.
    #[inline]
    pub fn is_private(self) -> bool {
        self.is_symbol() && self.word(1) as u32 & symbol_abi::PRIVATE != 0
    }

    #[inline(always)]
    pub(crate) fn hash(self) -> u32 {
        if self.index_value().is_some() {
            crate::memory::table::hash_bits(self.bits())
        } else {
            (self.word(1) >> 32) as u32
        }
    }

    /// The string or symbol that a program sees.
    #[inline]
    pub fn to_value<'t>(self, cx: &mut Scope<'t>) -> Handle<'t> {
        match self.index_value() {
            Some(index) => string::from_number(cx, index as f64),
            None => cx.root(self),
        }
    }
}

/// An index reads as an int32, which is the wrong number from 2^31 on: use [`Key::to_value`] for what a program sees.
impl Peek for Key<'_> {
    #[inline(always)]
    fn bits(self) -> u64 {
        self.0 as u64
    }
}

/// As V8's messages show a key.
impl std::fmt::Display for Key<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        if let Some(index) = self.index_value() {
            return index.fmt(formatter);
        }
        if let Some(text) = self.text() {
            return text.fmt(formatter);
        }
        // SAFETY: formatting does not collect.
        let description = unsafe { Value::from_bits(self.word(symbol::DESCRIPTION)) };
        let pieces = description.to_option().into_iter().flat_map(string::pieces);
        let description: String = pieces.flat_map(Text::chars).collect();
        if self.is_private() { description.fmt(formatter) } else { write!(formatter, "Symbol({description})") }
    }
}

/// A rooted list of keys.
#[derive(Clone, Copy)]
pub struct Keys<'s>(Handle<'s>);

impl<'s> Keys<'s> {
    pub fn new(cx: &mut Scope<'s>, capacity: usize) -> Self {
        Self(array::with_capacity(cx, capacity))
    }

    pub fn len(self) -> usize {
        array::length(self.0) as usize
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    pub fn get(self, index: usize) -> Key<'s> {
        assert!(index < self.len());
        // SAFETY: the elements are read at once.
        Key::unrooted(unsafe { Value::from_bits(self.0.word(array::ELEMENTS)) }.word(1 + index))
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = Key<'s>> + ExactSizeIterator + Clone {
        (0..self.len()).map(move |index| self.get(index))
    }

    pub fn push(self, cx: &mut Scope, key: Key) {
        let cx = &mut *cx.nested();
        array::push(cx, self.0, cx.root(key));
    }
}
