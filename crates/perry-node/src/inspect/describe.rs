//! What kind of object something is, and the text that goes around its items.

use super::layout::{Extras, Outline};
use super::text::{self, Style};
use super::{Inspector, Options, containers, inspect};
use perry_abi::program::function_flags;
use perry_runtime::builtins::binary::{buffer, typed_array, view};
use perry_runtime::builtins::{date, primitive, regexp};
use perry_runtime::prelude::*;

pub(super) struct Names {
    /// `None` if the object has no prototype.
    pub constructor: Option<String>,
    /// Its `Symbol.toStringTag`, unless that will show as a property.
    pub tag: String,
}

impl Names {
    pub fn is(&self, name: &str) -> bool {
        self.constructor.as_deref() == Some(name)
    }

    /// Such as `Map(2) `. `kind` stands in for a missing constructor.
    pub fn prefix(&self, kind: &str, size: Option<u64>) -> String {
        let (size, tag) = (size.map(|size| format!("({size})")).unwrap_or_default(), &self.tag);
        let (start, is_implied) = match &self.constructor {
            None => (format!("[{kind}{size}: null prototype] "), tag == kind),
            Some(name) => {
                let ends_word = |(_, rest): (_, &str)| rest.chars().next().is_none_or(char::is_uppercase);
                (format!("{name}{size} "), name.split_once(tag).is_some_and(ends_word))
            }
        };
        if tag.is_empty() || is_implied { start } else { format!("{start}[{tag}] ") }
    }

    /// Such as ` [Tag]`, unless it would repeat the constructor.
    fn extra_tag(&self) -> String {
        if self.tag.is_empty() || self.is(&self.tag) { String::new() } else { format!(" [{}]", self.tag) }
    }
}

/// A property that is a string.
pub(super) fn text_property(cx: &mut Scope, object: Handle, key: Key) -> JsResult<Option<String>> {
    get(cx, object, key).map(|value| value.is_string().then(|| string::to_rust(value, cx)))
}

impl Inspector<'_> {
    pub(super) fn names(&self, cx: &mut Scope, object: Handle, depth: usize) -> JsResult<Names> {
        let own_tag = object::get_own_property(cx, object, symbol::TO_STRING_TAG)?;
        let is_listed = own_tag.is_some_and(|own| own.attributes.enumerable() || self.options.show_hidden);
        let tag = if is_listed { None } else { text_property(cx, object, symbol::TO_STRING_TAG)? };
        Ok(Names { constructor: self.constructor_name(cx, object, depth)?, tag: tag.unwrap_or_default() })
    }

    fn constructor_name(&self, cx: &mut Scope, object: Handle, depth: usize) -> JsResult<Option<String>> {
        let holder = cx.variable(object);
        while holder.is_object() {
            let cx = &mut *cx.nested();
            let constructor = object::get_own_property(cx, holder.handle(), name!(cx, "constructor"))?;
            if let Some(constructor) = constructor.map(|own| own.value).filter(|value| value.is_callable())
                && let Some(name) = text_property(cx, constructor, name!(cx, "name"))?.filter(|name| !name.is_empty())
                && instance_of(cx, object, constructor).map_err(|thrown| cx.catch(thrown)).unwrap_or(false)
            {
                return Ok(Some(name));
            }
            holder.set(object::get_prototype_of(cx, holder.handle())?);
        }
        let Some(prototype) = Some(object::get_prototype_of(cx, object)?).filter(|prototype| prototype.is_object())
        else {
            return Ok(None);
        };
        let inherited = match self.is_too_deep(depth) {
            true => "Complex prototype".to_owned(),
            false => match self.constructor_name(cx, prototype, depth + 1)? {
                Some(name) => name,
                None => inspect(cx, prototype, Options { custom_inspect: false, depth: -1.0, ..self.options })?,
            },
        };
        Ok(Some(format!("{} <{inherited}>", if object.is_callable() { "Function" } else { "Object" })))
    }

    /// The outline, or else the whole text if there are no items to put in one. It may change which keys are shown.
    pub(super) fn outline<'s>(
        &mut self,
        cx: &mut Scope<'s>,
        object: Handle,
        names: &Names,
        keys: &mut Vec<Key<'s>>,
        shows_inherited: bool,
        depth: usize,
    ) -> JsResult<Result<Outline, String>> {
        let braces = |open: String| Outline { open: open + "{", close: "}", ..Outline::default() };
        let brackets =
            |open: String| Outline { open: open + "[", close: "]", extras: Extras::List, ..Outline::default() };
        let unless_plain = |kind: &str, size| {
            if names.is(kind) && names.tag.is_empty() { String::new() } else { names.prefix(kind, size) }
        };
        let tag = object.header().tag;
        let (base, style) = match tag {
            Tag::Function => (function_base(cx, object, names)?, Some(Style::Special)),
            Tag::Error => (self.error_base(cx, object, names, keys)?, None),
            Tag::RegExp => {
                let [source, flags] = regexp::parts(cx, object);
                let source = regexp::escaped_source(cx, source)?;
                (
                    format!("{}/{}/{}", unless_plain("RegExp", None), describe(cx, source), describe(cx, flags)),
                    Some(Style::RegExp),
                )
            }
            Tag::Date => {
                let time = date::iso_text(date::time_value(object.get(cx)));
                (unless_plain("Date", None) + time.as_deref().unwrap_or("Invalid Date"), Some(Style::Date))
            }
            Tag::PrimitiveWrapper => {
                let inner = primitive::unwrap(cx, object);
                keys.drain(..if inner.is_string() { string::length(inner) } else { 0 });
                (self.wrapper_base(cx, inner, names), Some(Style::of_primitive(inner)))
            }
            _ if !matches!(tag, Tag::Array) && self.is_error_like(cx, object)? => {
                (self.error_base(cx, object, names, keys)?, None)
            }
            _ => {
                let size = containers::size(object);
                let outline = match tag {
                    Tag::Array => brackets(unless_plain("Array", size)),
                    Tag::TypedArray => brackets(names.prefix(typed_array::name(view::element_type(object)), size)),
                    Tag::Arguments if names.is("Object") => {
                        Outline { close: "}", open: "[Arguments] {".to_owned(), ..Outline::default() }
                    }
                    Tag::Map | Tag::Set | Tag::WeakMap | Tag::WeakSet | Tag::WeakRef | Tag::Promise | Tag::DataView => {
                        braces(names.prefix(&format!("{tag:?}"), size))
                    }
                    Tag::ArrayBuffer => braces(
                        names.prefix(if buffer::is_shared(object) { "SharedArrayBuffer" } else { "ArrayBuffer" }, None),
                    ),
                    Tag::MapIterator | Tag::SetIterator => braces(containers::iterator_prefix(cx, object)),
                    Tag::Namespace => braces(names.prefix("Module", None)),
                    _ => braces(unless_plain("Object", None)),
                };
                let is_empty =
                    keys.is_empty() && !shows_inherited && !containers::has_contents(object, self.options.show_hidden);
                return Ok(if is_empty { Err(outline.open + outline.close) } else { Ok(outline) });
            }
        };
        if keys.is_empty() && !shows_inherited || tag == Tag::RegExp && self.is_too_deep(depth) {
            return Ok(Err(style.map_or_else(|| base.clone(), |style| self.styled(&base, style))));
        }
        Ok(Ok(Outline { base, ..braces(String::new()) }))
    }

    fn wrapper_base(&self, cx: &mut Scope, inner: Handle, names: &Names) -> String {
        let kind = match type_name(inner) {
            "bigint" => "BigInt".to_owned(),
            other => other[..1].to_ascii_uppercase() + &other[1..],
        };
        let class = match &names.constructor {
            Some(name) if *name == kind => String::new(),
            Some(name) => format!(" ({name})"),
            None => " (null prototype)".to_owned(),
        };
        let value = text::primitive(cx, inner, &Options { colors: false, ..self.options }, self.indentation);
        format!("[{kind}{class}: {value}]{}", names.extra_tag())
    }
}

fn function_base(cx: &mut Scope, function: Handle, names: &Names) -> JsResult<String> {
    let name = get(cx, function, name!(cx, "name"))?;
    let name = if name.is_string() {
        string::to_rust(name, cx)
    } else {
        Options::defaults(cx).and_then(|options| inspect(cx, name, options))?
    };
    if function::has_flag(function, function_flags::CLASS) {
        let is_named = !name.is_empty() && has_own_property(cx, function, name!(cx, "name"))?;
        let mut base = format!("[class {}", if is_named { &name } else { "(anonymous)" });
        base.extend(names.constructor.iter().filter(|&kind| kind != "Function").map(|kind| format!(" [{kind}]")));
        base += &names.extra_tag();
        let parent = object::get_prototype_of(cx, function)?;
        let parent = if parent.is_null() {
            Some("[null prototype]".to_owned())
        } else {
            text_property(cx, parent, name!(cx, "name"))?
        };
        base.extend(parent.filter(|name| !name.is_empty()).map(|name| format!(" extends {name}")));
        return Ok(base + "]");
    }
    let word = |flag, word| if function::has_flag(function, flag) { word } else { "" };
    let kind =
        [word(function_flags::ASYNC, "Async"), word(function_flags::GENERATOR, "Generator"), "Function"].concat();
    let orphan = if names.constructor.is_none() { " (null prototype)" } else { "" };
    let mut base =
        if name.is_empty() { format!("[{kind}{orphan} (anonymous)]") } else { format!("[{kind}{orphan}: {name}]") };
    base.extend(names.constructor.iter().filter(|&class| *class != kind).map(|class| format!(" {class}")));
    Ok(base + &names.extra_tag())
}
