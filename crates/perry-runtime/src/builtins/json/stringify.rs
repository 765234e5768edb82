//! <https://tc39.es/ecma262/#sec-json.stringify>

use super::RAW_JSON;
use super::writer::Writer;
use crate::builtins::primitive;
use crate::object::cache;
use crate::object::enumerate::{simple_keys, simple_shape};
use crate::object::storage::Place;
use crate::prelude::*;
use crate::shape::{self, Shape, flags};
use std::cell::Cell;

/// A buffer up to this size is kept for the next call.
const KEPT_BYTES: usize = 1 << 20;
/// A value that nests more deeply may be circular.
const MAX_PLAIN_DEPTH: usize = 12;
const FREE_WASTE: usize = 256;

#[derive(Default)]
struct State {
    spare: Cell<Writer>,
}

struct Serializer<'s> {
    out: Writer,
    replacer: Option<Handle<'s>>,
    /// An array of the only keys to write, as strings.
    allowed: Option<Handle<'s>>,
    gap: Vec<u16>,
    to_json: Key<'s>,
    depth: usize,
    /// What [`Serializer::try_plain`] has written in vain. It is tried only while that is less than what was kept.
    waste: usize,
}

/// An object that is being written, and how it was reached.
struct Ancestor<'a> {
    object: Handle<'a>,
    key: Key<'a>,
    parent: Option<&'a Ancestor<'a>>,
}

/// A string, or `undefined`.
pub fn stringify<'s>(cx: &mut Scope<'s>, value: Handle, replacer: Handle<'s>, space: Handle) -> JsResult<Handle<'s>> {
    let allowed = if is_array(cx, replacer)? { Some(allowed_keys(cx, replacer)?) } else { None };
    let (replacer, gap) = (Some(replacer).filter(|replacer| replacer.is_callable()), gap(cx, space)?);
    let key = Key::from_interned(cx.root(string::empty(cx)));
    let holder = if replacer.is_some() { object::from_properties(cx, &[(key, value)]) } else { Handle::UNDEFINED };
    let spare = &cx.isolate().state::<State>().spare;
    let waste = if replacer.is_some() || allowed.is_some() || !gap.is_empty() { usize::MAX } else { 0 };
    let mut serializer =
        Serializer { out: spare.take(), replacer, allowed, gap, to_json: name!(cx, "toJSON"), depth: 0, waste };
    let written = serializer.property(cx, holder, key, cx.root(value), None)?;
    let result = if written { serializer.out.finish(cx) } else { Ok(Handle::UNDEFINED) };
    if serializer.out.capacity() <= KEPT_BYTES {
        serializer.out.truncate(0);
        spare.set(serializer.out);
    }
    result
}

fn allowed_keys<'s>(cx: &mut Scope<'s>, list: Handle) -> JsResult<Handle<'s>> {
    let seen = object::create(cx, Handle::NULL);
    let keys = array::with_capacity(cx, 0);
    for index in 0..length_of_array_like(cx, list)? {
        let cx = &mut *cx.nested();
        let item = get_index(cx, list, index)?;
        let inner = primitive::unwrap(cx, item);
        if inner.is_string() || inner.is_number() {
            let name = to_string(cx, item)?;
            let key = Key::from_string(cx, name);
            if !has_own_property(cx, seen, key)? {
                create_data_property(cx, seen, key, Handle::TRUE)?;
                array::push(cx, keys, name);
            }
        }
    }
    Ok(keys)
}

fn gap(cx: &mut Scope, space: Handle) -> JsResult<Vec<u16>> {
    Ok(match primitive::unwrap(cx, space) {
        inner if inner.is_number() => vec![b' '.into(); (to_number(cx, space)? as usize).min(10)],
        inner if inner.is_string() => to_flat_string(cx, space)?.text(cx).units().take(10).collect(),
        _ => Vec::new(),
    })
}

impl Serializer<'_> {
    /// Writes a primitive that needs no more than a look, and says whether it was one.
    #[inline(always)]
    fn try_primitive(&mut self, value: Value) -> bool {
        if value.is_number() {
            self.out.number(value);
        } else if let Some(text) = value.is_string().then(|| string::try_text(value)).flatten() {
            self.out.quoted(text);
        } else {
            match value.boolean_value() {
                Some(true) => self.out.bytes(b"true"),
                Some(false) => self.out.bytes(b"false"),
                None if value.is_null() => self.out.bytes(b"null"),
                None => return false,
            }
        }
        true
    }

    /// Writes a value as far as that needs no user code, no collection and no error, and says whether that was all of
    /// it. If not, the caller takes back what was written.
    fn try_plain(&mut self, cx: &Scope, value: Value, depth: usize) -> bool {
        let lacks_to_json = || cache::try_load(cx, value, self.to_json, None).is_some_and(Peek::is_undefined);
        let is_array = array::is_dense(value);
        if depth == MAX_PLAIN_DEPTH || !(is_array || value.has_tag(Tag::Object)) || !lacks_to_json() {
            return false;
        }
        self.out.byte(if is_array { b'[' } else { b'{' });
        let start = self.out.len();
        let item = |this: &mut Self, value: Value| {
            let is_written = this.try_primitive(value) || this.try_plain(cx, value, depth + 1);
            this.out.byte(b',');
            is_written && !this.out.is_too_long()
        };
        let is_whole = if is_array {
            array::elements(value).iter().all(|&element| item(self, element))
        } else if let Some(shape) = simple_shape(cx, value).filter(|it| !it.has(flags::IRREGULAR | flags::DICTIONARY)) {
            shape.with_fields(|fields| {
                fields.iter().enumerate().all(|(index, field)| {
                    let value = Place::of_field(shape, index, field.kind).read(value);
                    value.is_undefined()
                        || field.key.text().is_some_and(|name| {
                            self.out.quoted(name);
                            self.out.byte(b':');
                            item(self, value)
                        })
                })
            })
        } else {
            false
        };
        if self.out.len() > start {
            self.out.truncate(self.out.len() - 1);
        }
        self.out.byte(if is_array { b']' } else { b'}' });
        is_whole
    }

    /// <https://tc39.es/ecma262/#sec-serializejsonproperty>. Says whether anything was written.
    fn property<'s>(
        &mut self,
        cx: &mut Scope<'s>,
        holder: Handle,
        key: Key,
        mut value: Handle<'s>,
        parent: Option<&Ancestor>,
    ) -> JsResult<bool> {
        if self.waste < self.out.len() + FREE_WASTE && value.is_object() {
            let start = self.out.len();
            if self.try_plain(cx, value.get(cx), 0) {
                return Ok(true);
            }
            self.waste += self.out.len() - start + MAX_PLAIN_DEPTH;
            self.out.truncate(start);
        }
        if value.is_object() || value.is_bigint() {
            let to_json = get(cx, value, self.to_json)?;
            if to_json.is_callable() {
                let name = key.to_value(cx);
                value = call(cx, to_json, value, &[name])?;
            }
        }
        if let Some(replacer) = self.replacer {
            let name = key.to_value(cx);
            value = call(cx, replacer, holder, &[name, value])?;
        }
        if value.has_tag(Tag::PrimitiveWrapper) {
            value = match primitive::unwrap(cx, value) {
                inner if inner.is_number() => to_number(cx, value).map(|number| cx.number(number))?,
                inner if inner.is_string() => to_string(cx, value)?,
                inner if inner.is_symbol() => value,
                inner => inner,
            };
        }
        match value.tag() {
            None => return Ok(self.try_primitive(value.get(cx))),
            Some(Tag::String) => self.out.quoted(string::flatten(cx, value).text(cx)),
            Some(Tag::BigInt) => return Err(type_error!(cx, "Do not know how to serialize a BigInt")),
            Some(Tag::Branded) if RAW_JSON.contains(cx, value) => {
                self.out.text(string::flat_text(value.field(cx, FIRST_FIELD)))
            }
            _ if value.is_symbol() || value.is_callable() => return Ok(false),
            _ => self.container(cx, &Ancestor { object: value, key, parent })?,
        }
        Ok(true)
    }

    fn container(&mut self, cx: &mut Scope, this: &Ancestor) -> JsResult<()> {
        cx.check_stack()?;
        if std::iter::successors(this.parent, |ancestor| ancestor.parent)
            .any(|ancestor| ancestor.object.is(this.object))
        {
            return Err(circular(cx, this));
        }
        let is_array = is_array(cx, this.object)?;
        self.out.byte(if is_array { b'[' } else { b'{' });
        let start = self.out.len();
        self.depth += 1;
        if is_array { self.elements(cx, this) } else { self.properties(cx, this) }?;
        self.depth -= 1;
        // Each item ends with a comma, and the last one's goes.
        if self.out.len() > start {
            self.out.truncate(self.out.len() - 1);
            self.new_line();
        }
        self.out.byte(if is_array { b']' } else { b'}' });
        Ok(())
    }

    #[inline(always)]
    fn new_line(&mut self) {
        if !self.gap.is_empty() {
            self.out.new_line(&self.gap, self.depth);
        }
    }

    #[inline(always)]
    fn end_item(&mut self, cx: &mut Scope) -> JsResult<()> {
        self.out.byte(b',');
        if self.out.is_too_long() { string::check_length(cx, usize::MAX) } else { Ok(()) }
    }

    fn elements(&mut self, cx: &mut Scope, this: &Ancestor) -> JsResult<()> {
        let list = this.object;
        for index in 0..if list.has_tag(Tag::Array) { array::length(list) } else { length_of_array_like(cx, list)? } {
            let cx = &mut *cx.nested();
            self.new_line();
            let value = get_index(cx, list, index)?;
            if self.replacer.is_some() || !self.try_primitive(value.get(cx)) {
                let key = Key::from_integer(cx, index);
                if !self.property(cx, list, key, value, Some(this))? {
                    self.out.bytes(b"null");
                }
            }
            self.end_item(cx)?;
        }
        Ok(())
    }

    fn properties(&mut self, cx: &mut Scope, this: &Ancestor) -> JsResult<()> {
        let object = this.object;
        let names = match (self.allowed, simple_shape(cx, object)) {
            (Some(allowed), _) => allowed,
            (None, Some(shape)) => simple_keys(cx, object, shape),
            (None, None) => object::enumerable_own_keys(cx, object)?,
        };
        // While the names are those of the object's shape, the values are its slots, in order.
        let shape_with_names = |cx: &Scope<'_>| {
            let shape = shape::of(cx, object);
            !shape.has(flags::IRREGULAR) && shape.key_array(cx).is_some_and(|keys| keys.is(names))
        };
        let mut index = 0;
        while index < array::length(names) as usize {
            let cx = &mut *cx.nested();
            let (key, value) = if shape_with_names(cx) {
                let Some((key, value)) = self.primitive_fields(shape::of(cx, object), object.get(cx), &mut index)
                else {
                    break;
                };
                (Key::from_interned(cx.root(key)), cx.root(value))
            } else {
                let key = Key::from_string(cx, cx.root(array::elements(names.get(cx))[index]));
                (key, get(cx, object, key)?)
            };
            let (name, start) = (string::flatten(cx, cx.root(array::elements(names.get(cx))[index])), self.out.len());
            self.label(name.text(cx));
            if self.property(cx, object, key, value, Some(this))? {
                self.end_item(cx)?;
            } else {
                self.out.truncate(start);
            }
            index += 1;
        }
        Ok(())
    }

    /// Writes the fields from `index` on for as long as they need no more than a look. Gives the first that does.
    #[inline(always)]
    fn primitive_fields<'h>(
        &mut self,
        shape: &Shape,
        object: Value<'h>,
        index: &mut usize,
    ) -> Option<(Key<'h>, Value<'h>)> {
        shape.with_fields(|fields| {
            for field in &fields[*index..] {
                let value = Place::of_field(shape, *index, field.kind).read(object);
                let is_text = value.is_string() && string::try_text(value).is_some();
                if self.replacer.is_some() || value.is_cell() && !is_text {
                    return Some((field.key, value));
                } else if !value.is_undefined() {
                    self.label(field.key.text()?);
                    self.try_primitive(value);
                    self.out.byte(b',');
                }
                *index += 1;
            }
            None
        })
    }

    #[inline(always)]
    fn label(&mut self, name: Text) {
        self.new_line();
        self.out.quoted(name);
        self.out.byte(b':');
        if !self.gap.is_empty() {
            self.out.byte(b' ');
        }
    }
}

/// `closing` is an object that is also one of its own ancestors.
#[cold]
fn circular(cx: &mut Scope, closing: &Ancestor) -> Thrown {
    let above = std::iter::successors(closing.parent, |ancestor| ancestor.parent);
    let between: Vec<_> = above.take_while(|ancestor| !ancestor.object.is(closing.object)).collect();
    let step = |link: &Ancestor| match link
        .key
        .index_value()
        .filter(|_| link.parent.is_some_and(|parent| parent.object.has_tag(Tag::Array)))
    {
        Some(index) => format!("index {index}"),
        None if link.key.is(string::empty(cx)) => "<anonymous>".to_owned(),
        None => format!("property '{}'", link.key),
    };
    let (steps, last): (Vec<_>, _) = (between.iter().map(|link| step(link)).collect(), step(closing));
    let mut class = |link: &Ancestor| {
        let constructor = error::peek_property(cx, link.object, name!(cx, "constructor"))
            .filter(|constructor| constructor.is_callable());
        let name = constructor.and_then(|constructor| error::peek_property(cx, constructor, name!(cx, "name")));
        format!("object with constructor '{}'", name.map_or("Object".to_owned(), |name| describe(cx, name)))
    };
    let mut message = format!("Converting circular structure to JSON\n    --> starting at {}", class(closing));
    for (index, (link, step)) in between.iter().zip(steps).rev().enumerate() {
        match index {
            _ if index < 2 || index + 1 == between.len() => {
                message += &format!("\n    |     {step} -> {}", class(link))
            }
            2 => message += "\n    |     ...",
            _ => {}
        }
    }
    type_error!(cx, "{message}\n    --- {last} closes the circle")
}
