//! `util.inspect` and `util.format`: values as Node shows them.

mod containers;
mod describe;
mod errors;
pub mod format;
mod layout;
mod options;
mod text;

pub use containers::{preview, spaced_hex};
pub use options::Options;
pub use text::{quote, strip_escapes, width};

use layout::{Extras, Outline};
use perry_runtime::builtins::proxy;
use perry_runtime::prelude::*;
use text::Style;

/// Past so much text at one level of indentation, nothing deeper is shown.
const BUDGET: usize = 1 << 27;

pub static INSPECT: Intrinsic = Intrinsic::function(
    &Native::new("inspect", 2, inspect_method),
    &[
        Member::computed("custom", |cx| custom_key(cx).to_value(cx)).enumerable(),
        Member::accessor("defaultOptions", options::get_defaults, options::set_defaults),
    ],
);

fn inspect_method<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let mut options = Options::defaults(cx)?;
    options.read_arguments(cx, args.skip(1))?;
    let text = inspect(cx, args.get(0), options)?;
    string::check_length(cx, text.len()).map(|()| string::from_str(cx, &text))
}

/// `Symbol.for("nodejs.util.inspect.custom")`.
pub fn custom_key<'s>(cx: &mut Scope<'s>) -> Key<'s> {
    Key::from_interned(
        symbol::registered(cx, cx.root(name!(cx, "nodejs.util.inspect.custom"))).expect("the registry takes any key"),
    )
}

pub fn inspect(cx: &mut Scope, value: Handle, options: Options) -> JsResult<String> {
    if !value.is_object() {
        return Ok(text::primitive(cx, value, &options, 0));
    }
    let cx = &mut *cx.nested();
    let (ancestors, circular, custom) = (array::with_capacity(cx, 0), array::with_capacity(cx, 0), custom_key(cx));
    let comparator = options.comparator(cx);
    Inspector { options, comparator, indentation: 0, last_depth: 0, spent: Vec::new(), ancestors, circular, custom }
        .value(cx, value, 0)
}

struct Inspector<'i> {
    options: Options,
    comparator: Handle<'i>,
    indentation: usize,
    /// The depth of the object that was most recently opened.
    last_depth: usize,
    /// How much text there is at each level of indentation.
    spent: Vec<usize>,
    /// Arrays of the objects that are open, and of those that contain themselves.
    ancestors: Handle<'i>,
    circular: Handle<'i>,
    custom: Key<'i>,
}

fn position(cx: &Scope, list: Handle, value: Handle) -> Option<usize> {
    array::elements(list.get(cx)).iter().position(|&item| item.is(value))
}

impl Inspector<'_> {
    fn styled(&self, text: impl Into<String>, style: Style) -> String {
        self.options.styled(text.into(), style)
    }

    fn is_too_deep(&self, depth: usize) -> bool {
        depth as f64 > self.options.depth
    }

    /// A value that goes on a line of its own within its container.
    fn indented(&mut self, cx: &mut Scope, value: Handle, depth: usize, by: usize) -> JsResult<String> {
        self.indentation += by;
        let text = self.value(cx, value, depth);
        self.indentation -= by;
        text
    }

    fn value(&mut self, cx: &mut Scope, value: Handle, depth: usize) -> JsResult<String> {
        if !value.is_object() {
            return Ok(text::primitive(cx, value, &self.options, self.indentation));
        }
        let cx = &mut *cx.nested();
        cx.check_stack()?;
        if self.options.show_proxy && proxy::is_proxy(value) {
            return self.proxy_parts(cx, value, depth);
        }
        let (mut target, mut proxies) = (cx.root(value), 0);
        while proxy::is_proxy(target) {
            (target, proxies) = (cx.load(target, proxy::TARGET), proxies + 1);
        }
        let text = if !target.is_object() {
            self.styled("<Revoked Proxy>", Style::Special)
        } else if let Some(text) = self.customised(cx, target, value, depth)? {
            return Ok(text);
        } else if position(cx, self.ancestors, target).is_some() {
            if position(cx, self.circular, target).is_none() {
                array::push(cx, self.circular, target);
            }
            return Ok(self.styled(
                format!("[Circular *{}]", position(cx, self.circular, target).unwrap_or(0) + 1),
                Style::Special,
            ));
        } else {
            self.object(cx, target, depth)?
        };
        let layers = proxies - usize::from(!target.is_object());
        Ok(self.styled("Proxy(", Style::Special).repeat(layers)
            + &text
            + &self.styled(")", Style::Special).repeat(layers))
    }

    /// What an object's own `inspect.custom` method makes of it.
    fn customised(
        &mut self,
        cx: &mut Scope,
        object: Handle,
        receiver: Handle,
        depth: usize,
    ) -> JsResult<Option<String>> {
        let method = if self.options.custom_inspect { get(cx, object, self.custom)? } else { Handle::UNDEFINED };
        if !method.is_callable() || INSPECT.is(cx, method) {
            return Ok(None);
        }
        let constructor =
            object::get_own_property(cx, object, name!(cx, "constructor"))?.filter(|own| !own.is_accessor());
        if let Some(constructor) = constructor.filter(|own| own.value.is_object())
            && get(cx, constructor.value, name!(cx, "prototype"))?.is(object)
        {
            return Ok(None);
        }
        let left =
            if self.options.depth.is_finite() { cx.number(self.options.depth - depth as f64) } else { Handle::NULL };
        let (options, function) = (self.options.to_object(cx, true), INSPECT.get(cx));
        match call(cx, method, receiver, &[left, options, function])? {
            same if same.is(receiver) => Ok(None),
            text if text.is_string() => Ok(Some(text::indent(&string::to_rust(text, cx), self.indentation))),
            other => self.value(cx, other, depth).map(Some),
        }
    }

    fn proxy_parts(&mut self, cx: &mut Scope, value: Handle, depth: usize) -> JsResult<String> {
        if !value.field(cx, proxy::TARGET).is_object() {
            return Ok(self.styled("<Revoked Proxy>", Style::Special));
        } else if self.is_too_deep(depth) {
            return Ok(self.styled("Proxy [Array]", Style::Special));
        }
        let parts = [proxy::TARGET, proxy::HANDLER].map(|word| cx.load(value, word));
        let items = parts.iter().map(|&part| self.indented(cx, part, depth + 1, 2)).collect::<JsResult<_>>()?;
        Ok(self.arrange(
            Outline { open: "Proxy [".to_owned(), close: "]", extras: Extras::List, ..Outline::default() },
            items,
            depth + 1,
        ))
    }

    fn object(&mut self, cx: &mut Scope, object: Handle, depth: usize) -> JsResult<String> {
        let names = self.names(cx, object, depth)?;
        let mut keys = self.keys(cx, object)?;
        let inherited = self.inherited(cx, object, &keys, depth)?;
        let mut outline = match self.outline(cx, object, &names, &mut keys, !inherited.is_empty(), depth)? {
            Ok(outline) => outline,
            Err(whole) => return Ok(whole),
        };
        if self.is_too_deep(depth) {
            let name = names.prefix(if object.has_tag(Tag::Array) { "Array" } else { "Object" }, None);
            let name = name.trim_end();
            return Ok(self.styled(
                if names.constructor.is_some() { format!("[{name}]") } else { name.to_owned() },
                Style::Special,
            ));
        }
        array::push(cx, self.ancestors, object);
        self.last_depth = depth;
        let mut items = self.contents(cx, object, depth + 1)?;
        let count = items.len();
        for key in keys {
            items.push(self.property(cx, [object; 2], key, depth + 1, outline.extras)?);
        }
        items.extend(inherited);
        array::set_dense_length(cx, self.ancestors, array::length(self.ancestors) as usize - 1);

        if let Some(index) = position(cx, self.circular, object) {
            let label = self.styled(format!("<ref *{}>", index + 1), Style::Special);
            let place = if self.options.is_fully_compact() { &mut outline.open } else { &mut outline.base };
            *place = if place.is_empty() { label } else { format!("{label} {place}") };
        }
        if self.options.sorted {
            self.sort(cx, &mut items[if outline.extras == Extras::Properties { 0 } else { count }..])?;
        }
        outline.is_numeric = outline.extras == Extras::List
            && containers::starts_with_numbers(cx, object, items.len().min(self.options.max_array_length));
        let text = self.arrange(outline, items, depth);
        self.spent.resize(self.spent.len().max(self.indentation + 1), 0);
        self.spent[self.indentation] += text.len();
        if self.spent[self.indentation] > BUDGET {
            self.options.depth = -1.0;
        }
        Ok(text)
    }

    fn sort(&self, cx: &mut Scope, items: &mut [String]) -> JsResult<()> {
        if !self.comparator.is_callable() {
            items.sort_by(|a, b| a.encode_utf16().cmp(b.encode_utf16()));
            return Ok(());
        }
        let list = array::with_capacity(cx, items.len());
        for item in items.iter() {
            let cx = &mut *cx.nested();
            let item = string::from_str(cx, item);
            array::push(cx, list, item);
        }
        invoke(cx, list, name!(cx, "sort"), &[self.comparator])?;
        items.iter_mut().zip(array::elements(list.get(cx))).for_each(|(item, &text)| *item = string::to_rust(text, cx));
        Ok(())
    }

    /// With `showHidden`: what the nearest prototypes of the program's own have, but for methods.
    fn inherited(&mut self, cx: &mut Scope, object: Handle, own: &[Key], depth: usize) -> JsResult<Vec<String>> {
        const LEVELS: usize = 3;
        let (mut items, mut holder, mut seen) = (Vec::new(), cx.root(object), vec![name!(cx, "constructor")]);
        for _ in 0..if self.options.show_hidden && !self.is_too_deep(depth) { LEVELS } else { 0 } {
            holder = object::get_prototype_of(cx, holder)?;
            if !holder.is_object() || Intrinsic::is_any(cx, holder) || position(cx, self.ancestors, object).is_some() {
                break;
            }
            for key in object::own_keys(cx, holder)?.iter() {
                let is_new = !seen.contains(&key) && !own.contains(&key);
                seen.push(key);
                if is_new && object::get_own_property(cx, holder, key)?.is_some_and(|it| !it.value.is_callable()) {
                    array::push(cx, self.ancestors, object);
                    let item = self.property(cx, [holder, object], key, depth + 1, Extras::Properties)?;
                    array::set_dense_length(cx, self.ancestors, array::length(self.ancestors) as usize - 1);
                    items.push(if self.options.colors { format!("\x1b[2m{item}\x1b[22m") } else { item });
                }
            }
        }
        Ok(items)
    }

    /// The keys to show, which for a list are not its indices.
    fn keys<'s>(&self, cx: &mut Scope<'s>, object: Handle) -> JsResult<Vec<Key<'s>>> {
        let is_list = matches!(object.tag(), Some(Tag::Array | Tag::TypedArray));
        let own = if is_list { Keys::new(cx, 0) } else { object::own_keys(cx, object)? };
        if is_list {
            let length = object.has_tag(Tag::Array).then(|| name!(cx, "length"));
            length.into_iter().for_each(|length| own.push(cx, length));
            object::ordinary::push_named_keys(cx, object, own);
        }
        let mut keys = Vec::with_capacity(own.len());
        for key in own.iter() {
            let cx = &mut *cx.nested();
            // Asking a namespace about a binding would throw if that is uninitialised.
            let is_shown = self.options.show_hidden
                || object.has_tag(Tag::Namespace) && !key.is_symbol()
                || object::get_own_property(cx, object, key)?.is_some_and(|own| own.attributes.enumerable());
            keys.extend(is_shown.then_some(key));
        }
        Ok(keys)
    }

    fn property(
        &mut self,
        cx: &mut Scope,
        [object, receiver]: [Handle; 2],
        key: Key,
        depth: usize,
        extras: Extras,
    ) -> JsResult<String> {
        let cx = &mut *cx.nested();
        let own = match object::get_own_property(cx, object, key) {
            Ok(Some(own)) => own,
            Ok(None) => OwnProperty::data(get(cx, object, key)?, Attributes::DEFAULT),
            Err(thrown) => {
                cx.catch(thrown);
                return Ok(format!("{}: {}", self.key(cx, key, true), self.styled("<uninitialized>", Style::Special)));
            }
        };
        let by = if self.options.is_fully_compact() && extras == Extras::Properties { 3 } else { 2 };
        let value = self.property_value(cx, receiver, own, depth, by)?;
        let wraps = by == 3 && !own.is_accessor() && self.options.break_length < width(&value) as f64;
        let gap = if wraps { format!("\n{}", " ".repeat(self.indentation + by)) } else { " ".to_owned() };
        Ok(format!("{}:{gap}{value}", self.key(cx, key, own.attributes.enumerable())))
    }

    fn property_value(
        &mut self,
        cx: &mut Scope,
        object: Handle,
        own: OwnProperty,
        depth: usize,
        by: usize,
    ) -> JsResult<String> {
        if !own.is_accessor() {
            return self.indented(cx, own.value, depth, by);
        }
        let (getter, has_setter) = (own.getter(cx), !own.setter(cx).is_undefined());
        let label = if has_setter { "Getter/Setter" } else { "Getter" };
        if getter.is_undefined() {
            return Ok(if has_setter {
                self.styled("[Setter]", Style::Special)
            } else {
                self.styled("undefined", Style::Undefined)
            });
        } else if !self.options.getters[usize::from(has_setter)] {
            return Ok(self.styled(format!("[{label}]"), Style::Special));
        }
        let inside = match call(cx, getter, object, &[]) {
            Ok(value) if value.is_object() => {
                return Ok(format!(
                    "{} {}",
                    self.styled(format!("[{label}]"), Style::Special),
                    self.indented(cx, value, depth, 2)?
                ));
            }
            Ok(value) => self.indented(cx, value, depth, 2)?,
            Err(thrown) => format!("<Inspection threw ({})>", self.indented(cx, cx.catch(thrown), depth, 2)?),
        };
        Ok(format!(
            "{} {inside}{}",
            self.styled(format!("[{label}:"), Style::Special),
            self.styled("]", Style::Special)
        ))
    }

    fn key(&self, cx: &mut Scope, key: Key, is_enumerable: bool) -> String {
        let value = key.to_value(cx);
        let name = if key.is_symbol() {
            self.styled(text::escape(key.to_string().encode_utf16(), Some('\'')), Style::Symbol)
        } else {
            match string::flatten(cx, value).text(cx) {
                name if name.is("__proto__") => "['__proto__']".to_owned(),
                name if text::is_identifier(name) => name.to_string(),
                name => self.styled(quote(name), Style::String),
            }
        };
        if is_enumerable { name } else { format!("[{name}]") }
    }
}
