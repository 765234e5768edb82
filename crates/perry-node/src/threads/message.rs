//! A value on its way between isolates: <https://html.spec.whatwg.org/multipage/structured-data.html#structuredserializeinternal>

use crate::dom_exception;
use perry_abi::cell::ElementType;
use perry_runtime::builtins::binary::buffer::SharedBytes;
use perry_runtime::builtins::binary::{buffer, data_view, typed_array, view};
use perry_runtime::builtins::{bigint, collection, date, primitive, regexp};
use perry_runtime::error::ErrorKind;
use perry_runtime::prelude::*;

const ERROR_KINDS: [(&str, ErrorKind); 6] = [
    ("EvalError", ErrorKind::Eval),
    ("RangeError", ErrorKind::Range),
    ("ReferenceError", ErrorKind::Reference),
    ("SyntaxError", ErrorKind::Syntax),
    ("TypeError", ErrorKind::Type),
    ("URIError", ErrorKind::Uri),
];

/// A value is one token, and then the values that it is made of.
pub enum Token {
    /// The bits of a value that is not a cell.
    Immediate(u64),
    Latin1(Box<[u8]>),
    Utf16(Box<[u16]>),
    /// Then its digits.
    BigInt,
    /// The object that was met at that position. Those that are transferred come first.
    Earlier(usize),
    /// Then keys and values, up to `End`.
    Object,
    Array(u64),
    Map,
    /// Then values, up to `End`.
    Set,
    End,
    Date(f64),
    /// Then a primitive.
    Wrapper,
    /// Then a source and flags.
    RegExp,
    Buffer(Box<[u8]>, Option<u64>),
    Shared(SharedBytes),
    /// Then a buffer. A `DataView` has no element type.
    View {
        element: Option<ElementType>,
        offset: usize,
        length: Option<usize>,
    },
    /// Then a message, a stack, and a cause or not, up to `End`.
    Error(ErrorKind),
    /// Then a message and a name.
    DomException,
}

struct Writer<'a> {
    tokens: Vec<Token>,
    /// A Map from each object that has been met to its position.
    positions: Handle<'a>,
    count: usize,
}

pub fn refuse(cx: &mut Scope, message: &str) -> Thrown {
    dom_exception::throw(cx, "DataCloneError", message)
}

/// `moved` are objects for which the reader will have others.
pub fn write(cx: &mut Scope, value: Handle, moved: &[Handle]) -> JsResult<Vec<Token>> {
    let mut writer = Writer { tokens: Vec::new(), positions: collection::MAP_CLASS.create(cx), count: 0 };
    moved.iter().try_for_each(|&object| writer.note(cx, object))?;
    writer.value(cx, value).map(|()| writer.tokens)
}

impl Writer<'_> {
    fn note(&mut self, cx: &mut Scope, object: Handle) -> JsResult<()> {
        self.count += 1;
        collection::map_set(cx, self.positions, object, cx.unsigned(self.count as u64 - 1))
    }

    fn with(&mut self, cx: &mut Scope, token: Token, parts: &[Handle]) -> JsResult<()> {
        self.tokens.push(token);
        parts.iter().try_for_each(|&part| self.value(cx, part))
    }

    fn value(&mut self, cx: &mut Scope, value: Handle) -> JsResult<()> {
        let cx = &mut *cx.nested();
        if !value.is_cell() {
            return self.with(cx, Token::Immediate(value.bits()), &[]);
        } else if value.is_string() {
            let token = match string::flatten(cx, value).text(cx) {
                Text::Latin1(units) => Token::Latin1(units.into()),
                Text::Utf16(units) => Token::Utf16(units.into()),
            };
            return self.with(cx, token, &[]);
        } else if value.is_bigint() {
            let digits = to_string(cx, value)?;
            return self.with(cx, Token::BigInt, &[digits]);
        } else if let Some(position) = collection::map_get(cx, self.positions, value).number_value() {
            return self.with(cx, Token::Earlier(position as usize), &[]);
        }
        cx.check_stack()?;
        self.note(cx, value)?;
        self.object(cx, value)
    }

    fn object(&mut self, cx: &mut Scope, value: Handle) -> JsResult<()> {
        match value.header().tag {
            tag @ (Tag::Object | Tag::Arguments | Tag::Array) => {
                self.tokens.push(if tag == Tag::Array { Token::Array(array::length(value)) } else { Token::Object });
                let names = object::enumerable_own_keys(cx, value)?;
                for index in 0..array::length(names) {
                    let cx = &mut *cx.nested();
                    let name = get_index(cx, names, index)?;
                    let key = to_property_key(cx, name)?;
                    if has_own_property(cx, value, key)? {
                        self.value(cx, name)?;
                        get(cx, value, key).and_then(|part| self.value(cx, part))?;
                    }
                }
                self.with(cx, Token::End, &[])
            }
            tag @ (Tag::Map | Tag::Set) => {
                self.tokens.push(if tag == Tag::Map { Token::Map } else { Token::Set });
                let entries = collection::entries(cx, value);
                for index in 0..array::length(entries) {
                    let cx = &mut *cx.nested();
                    get_index(cx, entries, index).and_then(|part| self.value(cx, part))?;
                }
                self.with(cx, Token::End, &[])
            }
            Tag::Date => self.with(cx, Token::Date(date::time_value(value.get(cx))), &[]),
            Tag::PrimitiveWrapper => self.with(cx, Token::Wrapper, &[primitive::unwrap(cx, value)]),
            Tag::RegExp => {
                let parts = regexp::parts(cx, value);
                self.with(cx, Token::RegExp, &parts)
            }
            Tag::ArrayBuffer if buffer::is_shared(value) => self.with(cx, Token::Shared(buffer::share(cx, value)), &[]),
            Tag::ArrayBuffer if buffer::is_detached(value) => {
                Err(refuse(cx, "An ArrayBuffer is detached and could not be cloned."))
            }
            Tag::ArrayBuffer => {
                self.with(cx, Token::Buffer(buffer::bytes(value.get(cx)).into(), buffer::max_length(value)), &[])
            }
            tag @ (Tag::TypedArray | Tag::DataView) => {
                let element = (tag == Tag::TypedArray).then(|| view::element_type(value));
                let length = (!view::is_tracking(value)).then(|| view::length(value));
                self.with(
                    cx,
                    Token::View { element, offset: view::byte_offset(value), length },
                    &[cx.load(value, view::BUFFER)],
                )
            }
            Tag::Error => {
                let (name, message) = (get(cx, value, name!(cx, "name"))?, get(cx, value, name!(cx, "message"))?);
                let (message, shown) = (to_string(cx, message)?, describe(cx, name));
                if dom_exception::CLASS.contains(cx, value) {
                    return self.with(cx, Token::DomException, &[message, name]);
                }
                let kind = ERROR_KINDS.iter().find(|kind| kind.0 == shown).map_or(ErrorKind::Plain, |kind| kind.1);
                let stack = get(cx, value, name!(cx, "stack"))?;
                self.with(cx, Token::Error(kind), &[message, stack])?;
                let cause = object::get_own_property(cx, value, name!(cx, "cause"))?.filter(|own| !own.is_accessor());
                cause.map_or(Ok(()), |cause| self.value(cx, cause.value))?;
                self.with(cx, Token::End, &[])
            }
            _ => {
                let message = format!("{} could not be cloned.", describe(cx, value));
                Err(refuse(cx, &message))
            }
        }
    }
}

struct Reader<'a> {
    tokens: &'a [Token],
    /// An array of the objects so far.
    objects: Handle<'a>,
}

/// `moved` is an array of what stands for the objects that were moved. It is added to.
pub fn read<'s>(cx: &mut Scope<'s>, tokens: &[Token], moved: Handle) -> JsResult<Handle<'s>> {
    Reader { tokens, objects: moved }.value(cx)
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> &'a Token {
        self.tokens.split_off_first().expect("a message is whole")
    }

    /// Takes `End`, if that is next.
    fn has_more(&mut self) -> bool {
        let is_end = matches!(self.tokens[0], Token::End);
        self.tokens = &self.tokens[usize::from(is_end)..];
        !is_end
    }

    fn value<'s>(&mut self, cx: &mut Scope<'s>) -> JsResult<Handle<'s>> {
        let token = match self.next() {
            // SAFETY: the writer saw that the value is not a cell, so it means the same in any isolate.
            &Token::Immediate(bits) => return Ok(cx.root(unsafe { Value::from_bits(bits) })),
            Token::Latin1(units) => return Ok(string::from_text(cx, Text::Latin1(units))),
            Token::Utf16(units) => return Ok(string::from_text(cx, Text::Utf16(units))),
            Token::BigInt => return self.value(cx).and_then(|digits| bigint::to_bigint(cx, digits)),
            &Token::Earlier(position) => return get_index(cx, self.objects, position as u64),
            token => token,
        };
        cx.check_stack()?;
        let position = array::length(self.objects);
        array::push(cx, self.objects, Handle::UNDEFINED);
        let made = self.shell(cx, token)?;
        set_index(cx, self.objects, position, made)?;
        if let Token::Error(_) = token {
            let stack = self.value(cx)?;
            set(cx, made, name!(cx, "stack"), stack)?;
        }
        while matches!(token, Token::Object | Token::Array(_) | Token::Map | Token::Set | Token::Error(_))
            && self.has_more()
        {
            let cx = &mut *cx.nested();
            let first = self.value(cx)?;
            match token {
                Token::Set => collection::set_add(cx, made, first)?,
                Token::Error(_) => object::add(cx, made, name!(cx, "cause"), first, Attributes::HIDDEN),
                Token::Map => self.value(cx).and_then(|value| collection::map_set(cx, made, first, value))?,
                _ => {
                    let (key, value) = (to_property_key(cx, first)?, self.value(cx)?);
                    create_data_property(cx, made, key, value)?;
                }
            }
        }
        Ok(made)
    }

    /// An object without anything that could lead back to it.
    fn shell<'s>(&mut self, cx: &mut Scope<'s>, token: &Token) -> JsResult<Handle<'s>> {
        Ok(match *token {
            Token::Array(length) => array::create(cx, length)?,
            Token::Map => collection::MAP_CLASS.create(cx),
            Token::Set => collection::SET_CLASS.create(cx),
            Token::Date(time) => date::new(cx, time),
            Token::Wrapper => self.value(cx).map(|primitive| primitive::wrap(cx, primitive))?,
            Token::RegExp => {
                let (source, flags) = (self.value(cx)?, self.value(cx)?);
                regexp::create(cx, source, flags)?
            }
            Token::Buffer(ref bytes, max_length) => {
                let made = buffer::new(cx, bytes.len() as u64, max_length)?;
                let whole = typed_array::class(ElementType::Uint8).create(cx);
                view::attach(cx, whole, made, 0, Some(bytes.len()));
                view::bytes_mut(cx, whole).copy_from_slice(bytes);
                made
            }
            Token::Shared(ref bytes) => buffer::from_shared(cx, bytes),
            Token::View { element, offset, length } => {
                let (source, made) =
                    (self.value(cx)?, element.map_or(&data_view::CLASS, typed_array::class).create(cx));
                view::attach(cx, made, source, offset, length);
                made
            }
            Token::Error(kind) => self.value(cx).map(|message| error::new(cx, kind, message))?,
            Token::DomException => {
                let (class, parts) = (dom_exception::DOM_EXCEPTION.get(cx), [self.value(cx)?, self.value(cx)?]);
                construct(cx, class, &parts)?
            }
            _ => object::new(cx),
        })
    }
}
