//! What a C function takes and gives.

use crate::convention::Places;
use crate::home::Home;
use crate::objects::types::TypeId;
use perry_runtime::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Void,
    Int8,
    Uint8,
    Int16,
    Uint16,
    Int32,
    Uint32,
    Int64,
    Uint64,
    Float32,
    Float64,
    Pointer,
    // The rest are those of `perry:native`.
    Boolean,
    /// A pointer that reaches JavaScript as a copy of its string.
    Text,
    /// An object whose reference stays with whoever had it.
    Borrowed(TypeId),
    /// An object that comes with a reference.
    Owned(TypeId),
}

impl Kind {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "void" => Self::Void,
            "int8" => Self::Int8,
            "uint8" => Self::Uint8,
            "int16" => Self::Int16,
            "uint16" => Self::Uint16,
            "int32" => Self::Int32,
            "uint32" => Self::Uint32,
            "int64" => Self::Int64,
            "uint64" => Self::Uint64,
            "float32" => Self::Float32,
            "float64" => Self::Float64,
            "pointer" => Self::Pointer,
            "boolean" => Self::Boolean,
            "text" => Self::Text,
            _ => match name.split_once(' ')? {
                ("borrowed", id) => Self::Borrowed(TypeId(id.parse().ok()?)),
                ("owned", id) => Self::Owned(TypeId(id.parse().ok()?)),
                _ => return None,
            },
        })
    }

    #[inline(always)]
    pub fn is_float(self) -> bool {
        matches!(self, Self::Float32 | Self::Float64)
    }

    /// The least and the greatest of its numbers, if they are integers of at most 32 bits.
    #[inline(always)]
    pub fn range(self) -> Option<(i64, i64)> {
        Some(match self {
            Self::Int8 => (i8::MIN.into(), i8::MAX.into()),
            Self::Uint8 => (0, u8::MAX.into()),
            Self::Int16 => (i16::MIN.into(), i16::MAX.into()),
            Self::Uint16 => (0, u16::MAX.into()),
            Self::Int32 => (i32::MIN.into(), i32::MAX.into()),
            Self::Uint32 => (0, u32::MAX.into()),
            _ => return None,
        })
    }

    /// What a value "must be", in Node's words.
    pub fn expectation(self, home: &Home) -> String {
        match self {
            Self::Void => "undefined",
            Self::Int8 => "an int8",
            Self::Uint8 => "a uint8",
            Self::Int16 => "an int16",
            Self::Uint16 => "a uint16",
            Self::Int32 => "an int32",
            Self::Uint32 => "a uint32",
            Self::Int64 => "an int64",
            Self::Uint64 => "a uint64",
            Self::Float32 => "a float",
            Self::Float64 => "a double",
            Self::Boolean => "a boolean",
            Self::Pointer | Self::Text => "a buffer, an ArrayBuffer, a string, or a bigint",
            Self::Borrowed(id) | Self::Owned(id) => {
                return format!("a {} that has not been released", home.objects.type_of(id).name);
            }
        }
        .into()
    }
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub kind: Kind,
    /// Its index in a frame.
    pub place: usize,
}

pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: Kind,
    pub frame_words: usize,
}

impl Signature {
    /// From the names of the result's kind and then of each parameter's, with commas between them.
    pub fn read(cx: &mut Scope, text: Handle) -> JsResult<Self> {
        let text = describe(cx, text);
        let kinds: Option<Vec<_>> = text.split(',').map(Kind::named).collect();
        let kinds = kinds.ok_or_else(|| type_error!(cx, "{text} is not a signature"))?;
        let mut places = Places::default();
        let parameters =
            kinds[1..].iter().map(|&kind| Parameter { kind, place: places.next(kind.is_float()) }).collect();
        Ok(Self { parameters, result: kinds[0], frame_words: places.frame_words() })
    }
}
