//! What an object holds apart from its properties.

use super::Inspector;
use super::layout::{Extras, Outline};
use super::text::{self, Style, plural};
use perry_runtime::builtins::binary::{buffer, encoding, typed_array, view};
use perry_runtime::builtins::collection;
use perry_runtime::builtins::promise::{self, State};
use perry_runtime::prelude::*;

/// The number that follows the name of a list or a collection.
pub(super) fn size(object: Handle) -> Option<u64> {
    match object.header().tag {
        Tag::Array => Some(array::length(object)),
        Tag::TypedArray => Some(view::length(object) as u64),
        Tag::Map | Tag::Set => Some(collection::size(object) as u64),
        _ => None,
    }
}

pub(super) fn has_contents(object: Handle, show_hidden: bool) -> bool {
    use Tag::*;
    match object.header().tag {
        ArrayBuffer | DataView | Promise | WeakMap | WeakSet | MapIterator | SetIterator | Namespace => true,
        TypedArray if show_hidden => true,
        _ => size(object).is_some_and(|size| size > 0),
    }
}

pub(super) fn iterator_prefix(cx: &mut Scope, iterator: Handle) -> String {
    let kind = if iterator.has_tag(Tag::MapIterator) { "Map" } else { "Set" };
    format!("[{kind} {}] ", if collection::remaining(cx, iterator).1 { "Entries" } else { "Iterator" })
}

/// Whether the first `count` elements of a list are all numbers or BigInts.
pub(super) fn starts_with_numbers(cx: &mut Scope, list: Handle, count: usize) -> bool {
    let is_number = |index| {
        let own = object::get_own_property(&mut cx.nested(), list, Key::index(index as u32))
            .map(|own| own.map(|own| own.value.is_number() || own.value.is_bigint()));
        matches!(own, Ok(Some(true)))
    };
    (0..count).all(is_number)
}

/// An array of what a Map, a Set or an iterator of one has, and whether that is keys and values in turn.
pub fn preview<'s>(cx: &mut Scope<'s>, object: Handle) -> (Handle<'s>, bool) {
    match object.header().tag {
        tag @ (Tag::Map | Tag::Set) => (collection::entries(cx, object), tag == Tag::Map),
        tag @ (Tag::WeakMap | Tag::WeakSet) => (collection::weak_entries(cx, object), tag == Tag::WeakMap),
        _ => collection::remaining(cx, object),
    }
}

fn more(count: usize, what: &str) -> Option<String> {
    (count > 0).then(|| format!("... {count} more {what}{}", plural(count)))
}

/// The first `limit` bytes in hexadecimal, with spaces between them.
pub fn spaced_hex(bytes: &[u8], limit: usize) -> String {
    let digits = encoding::encode_hex(&bytes[..bytes.len().min(limit)]);
    let pairs = digits.chunks(2).map(|pair| String::from_utf8_lossy(pair).into_owned());
    pairs.chain(more(bytes.len().saturating_sub(limit), "byte")).collect::<Vec<_>>().join(" ")
}

impl Inspector<'_> {
    pub(super) fn contents(&mut self, cx: &mut Scope, object: Handle, depth: usize) -> JsResult<Vec<String>> {
        let limit = self.options.max_array_length;
        Ok(match object.header().tag {
            Tag::Array => self.elements(cx, object, depth)?,
            Tag::TypedArray => {
                let length = view::length(object);
                let element = |index| {
                    let cx = &mut *cx.nested();
                    let value = typed_array::get_element(cx, object, index);
                    text::primitive(cx, value, &self.options, 0)
                };
                let mut items: Vec<_> =
                    (0..length.min(limit)).map(element).chain(more(length.saturating_sub(limit), "item")).collect();
                let hidden = ["BYTES_PER_ELEMENT", "length", "byteLength", "byteOffset", "buffer"];
                items.extend(self.accessors(
                    cx,
                    object,
                    if self.options.show_hidden { &hidden } else { &[] },
                    depth,
                )?);
                items
            }
            Tag::ArrayBuffer => {
                let first = match buffer::is_detached(object) {
                    true => self.styled("(detached)", Style::Special),
                    false => format!(
                        "{}: <{}>",
                        self.styled("[Uint8Contents]", Style::Special),
                        spaced_hex(buffer::bytes(object.get(cx)), limit)
                    ),
                };
                [first].into_iter().chain(self.accessors(cx, object, &["byteLength"], depth)?).collect()
            }
            Tag::DataView => self.accessors(cx, object, &["byteLength", "byteOffset", "buffer"], depth)?,
            Tag::Map | Tag::Set | Tag::MapIterator | Tag::SetIterator => self.entries(cx, object, depth)?,
            Tag::WeakMap | Tag::WeakSet if self.options.show_hidden => {
                let mut items = self.entries(cx, object, depth)?;
                let shown = items.len().min(limit);
                items[..shown].sort_by(|a, b| a.encode_utf16().cmp(b.encode_utf16()));
                items
            }
            Tag::WeakMap | Tag::WeakSet => vec![self.styled("<items unknown>", Style::Special)],
            Tag::Promise => vec![match (promise::result(cx, object), promise::state(object)) {
                (None, _) => self.styled("<pending>", Style::Special),
                (Some(reason), State::Rejected) => {
                    format!("{} {}", self.styled("<rejected>", Style::Special), self.indented(cx, reason, depth, 2)?)
                }
                (Some(value), _) => self.indented(cx, value, depth, 2)?,
            }],
            _ => Vec::new(),
        })
    }

    /// Inherited properties that say what an object is.
    fn accessors(&mut self, cx: &mut Scope, object: Handle, names: &[&str], depth: usize) -> JsResult<Vec<String>> {
        let item = |name: &&str| {
            let key = Key::from_utf8(cx, name);
            let value = get(cx, object, key)?;
            Ok(format!("[{name}]: {}", self.indented(cx, value, depth, 2)?))
        };
        names.iter().map(item).collect()
    }

    fn elements(&mut self, cx: &mut Scope, list: Handle, depth: usize) -> JsResult<Vec<String>> {
        let (length, limit) = (array::length(list) as usize, self.options.max_array_length);
        // A sparse array may be far longer than it has elements.
        let stored = Keys::new(cx, 0);
        if !array::is_dense(list) {
            object::ordinary::push_index_keys(cx, list, stored);
        }
        let mut stored = stored.iter().filter_map(Key::index_value).map(|index| index as usize).peekable();
        let (mut items, mut index) = (Vec::new(), 0);
        while index < length && items.len() < limit {
            let cx = &mut *cx.nested();
            if let Some(own) = object::get_own_property(cx, list, Key::index(index as u32))? {
                items.push(self.property_value(cx, list, own, depth, 2)?);
                index += 1;
                continue;
            }
            let next = match array::is_dense(list) {
                true => (index..length).find(|&at| array::element(list.get(cx), at).is_some()),
                false => stored.find(|&at| at > index),
            };
            let holes = next.unwrap_or(length).min(length) - index;
            items.push(self.styled(format!("<{holes} empty item{}>", plural(holes)), Style::Undefined));
            index += holes;
        }
        items.extend(more(length - index, "item"));
        Ok(items)
    }

    fn entries(&mut self, cx: &mut Scope, object: Handle, depth: usize) -> JsResult<Vec<String>> {
        let is_iterator = matches!(object.header().tag, Tag::MapIterator | Tag::SetIterator);
        let (all, are_pairs) = preview(cx, object);
        let (count, mut items) = (array::length(all) as usize >> usize::from(are_pairs), Vec::new());
        for index in 0..count.min(self.options.max_array_length) as u64 {
            let cx = &mut *cx.nested();
            let mut part = |position: u64, by: usize| {
                get_index(cx, all, position).and_then(|value| self.indented(cx, value, depth, by))
            };
            items.push(match (are_pairs, is_iterator) {
                (false, _) => part(index, 2)?,
                (true, false) => format!("{} => {}", part(index * 2, 2)?, part(index * 2 + 1, 2)?),
                (true, true) => {
                    let pair = vec![part(index * 2, 2)?, part(index * 2 + 1, 2)?];
                    self.indentation += 2;
                    let text = self.arrange(
                        Outline { open: "[".to_owned(), close: "]", extras: Extras::List, ..Outline::default() },
                        pair,
                        depth,
                    );
                    self.indentation -= 2;
                    text
                }
            });
        }
        items.extend(more(count - items.len(), "item"));
        Ok(items)
    }
}
