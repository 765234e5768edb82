//! Plain values, and operations on them. An operation knows nothing of the heap, so it is written once and the host can
//! run it at once or on its thread pool.
//!
//! The module in `runtime/node/` that calls an operation has checked the arguments. One of the wrong type reads as
//! empty or zero.

pub mod archive;

use std::any::Any;
use std::borrow::Cow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Clone, Default)]
pub enum Datum<'a> {
    /// `undefined`, or `null`.
    #[default]
    Nothing,
    Boolean(bool),
    Number(f64),
    Text(String),
    /// A `Buffer`. As an argument, any view or `ArrayBuffer`.
    Bytes(Cow<'a, [u8]>),
    List(Vec<Datum<'a>>),
    /// An opaque object that owns some state, and about how many bytes that takes.
    Shared(Arc<dyn Any + Send + Sync>, usize),
}

pub type Outcome<T = Datum<'static>> = Result<T, Failure>;

/// A name, and what it does.
pub type Operation = (&'static str, fn(&Arguments) -> Outcome);

pub struct Arguments<'a> {
    pub values: Vec<Datum<'a>>,
    /// The files that the executable carries.
    pub archive: &'static [u8],
}

impl<'a> std::ops::Index<usize> for Arguments<'a> {
    type Output = Datum<'a>;

    fn index(&self, index: usize) -> &Datum<'a> {
        self.values.get(index).unwrap_or(&Datum::Nothing)
    }
}

/// What becomes an exception, or a callback's first argument.
#[derive(Debug)]
pub enum Failure {
    System { errno: i32, call: &'static str, path: Option<String>, destination: Option<String> },
    Coded { kind: Kind, code: Cow<'static, str>, message: String, errno: Option<i32> },
}

/// The class of an error.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Error,
    Type,
    Range,
}

impl Failure {
    /// The code may be empty.
    pub fn new(kind: Kind, code: &'static str, message: impl Into<String>) -> Failure {
        Failure::Coded { kind, code: code.into(), message: message.into(), errno: None }
    }
}

impl Datum<'_> {
    pub fn is_nothing(&self) -> bool {
        matches!(self, Datum::Nothing)
    }

    pub fn flag(&self) -> bool {
        matches!(self, Datum::Boolean(true))
    }

    pub fn optional_number(&self) -> Option<f64> {
        if let Datum::Number(number) = self { Some(*number) } else { None }
    }

    pub fn number(&self) -> f64 {
        self.optional_number().unwrap_or_default()
    }

    pub fn int(&self) -> i32 {
        self.number() as i64 as i32
    }

    pub fn size(&self) -> usize {
        self.number() as usize
    }

    pub fn text(&self) -> &str {
        if let Datum::Text(text) = self { text } else { "" }
    }

    /// Text is UTF-8.
    pub fn bytes(&self) -> &[u8] {
        if let Datum::Bytes(bytes) = self { bytes } else { self.text().as_bytes() }
    }

    pub fn list(&self) -> &[Self] {
        if let Datum::List(list) = self { list } else { &[] }
    }

    pub fn shared<T: Any>(&self) -> Outcome<&T> {
        let state = if let Datum::Shared(state, _) = self { state.downcast_ref() } else { None };
        state.ok_or_else(|| Failure::new(Kind::Type, "ERR_INVALID_THIS", "Illegal invocation"))
    }

    /// The state that [`Datum::mutable`] wrapped.
    pub fn lock<T: Any>(&self) -> Outcome<MutexGuard<'_, T>> {
        Ok(self.shared::<Mutex<T>>()?.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// A copy that can go to another thread.
    pub fn into_owned(self) -> Datum<'static> {
        match self {
            Datum::Nothing => Datum::Nothing,
            Datum::Boolean(flag) => Datum::Boolean(flag),
            Datum::Number(number) => Datum::Number(number),
            Datum::Text(text) => Datum::Text(text),
            Datum::Bytes(bytes) => Datum::Bytes(bytes.into_owned().into()),
            Datum::List(list) => Datum::List(list.into_iter().map(Datum::into_owned).collect()),
            Datum::Shared(state, weight) => Datum::Shared(state, weight),
        }
    }
}

impl Datum<'static> {
    pub fn share<T: Any + Send + Sync>(state: T, weight: usize) -> Self {
        Datum::Shared(Arc::new(state), weight)
    }

    pub fn mutable<T: Any + Send>(state: T, weight: usize) -> Self {
        Datum::share(Mutex::new(state), weight)
    }
}

/// A [`Datum::List`] of things of any types that convert.
#[macro_export]
macro_rules! list {
    ($($item:expr),* $(,)?) => { $crate::Datum::List(vec![$($crate::Datum::from($item)),*]) };
}

macro_rules! conversions {
    ($($type:ty: $value:pat => $datum:expr,)*) => {
        $(impl From<$type> for Datum<'static> {
            fn from($value: $type) -> Self {
                $datum
            }
        })*
    };
}

conversions! {
    (): () => Datum::Nothing,
    bool: flag => Datum::Boolean(flag),
    f64: number => Datum::Number(number),
    i32: number => Datum::Number(number.into()),
    u32: number => Datum::Number(number.into()),
    usize: number => Datum::Number(number as f64),
    &str: text => Datum::Text(text.into()),
    String: text => Datum::Text(text),
    &[u8]: bytes => Datum::Bytes(bytes.to_vec().into()),
    Vec<u8>: bytes => Datum::Bytes(bytes.into()),
}

impl<T: Into<Datum<'static>>> From<Option<T>> for Datum<'static> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Datum::Nothing, Into::into)
    }
}

impl<T: Into<Datum<'static>>> FromIterator<T> for Datum<'static> {
    fn from_iter<Items: IntoIterator<Item = T>>(items: Items) -> Self {
        Datum::List(items.into_iter().map(Into::into).collect())
    }
}
