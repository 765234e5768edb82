//! <https://tc39.es/ecma262/#sec-module-namespace-exotic-objects>

use super::{Kept, Module, namespace_of};
use crate::builtins::object::OBJECT_PROTOTYPE;
use crate::object::ordinary;
use crate::prelude::*;
use perry_abi::module::{Format, field};

/// A dense array of the names, in order.
const NAMES: usize = FIRST_FIELD;
/// An object with the position of each name.
const POSITIONS: usize = FIRST_FIELD + 1;
/// A function from a position to the value.
const READER: usize = FIRST_FIELD + 2;

const EXPORTED: Attributes = Attributes::WRITABLE.with(Attributes::ENUMERABLE);

static NAMESPACE: Class = Class::new(Tag::Namespace, 3, &OBJECT_PROTOTYPE).with_exotic(&Exports);

/// The namespace of an ES module.
pub(super) fn of_bindings<'s>(cx: &mut Scope<'s>, module: &Module) -> JsResult<Handle<'s>> {
    if !module.field(cx, field::NAMES).is_object() {
        let message =
            format!("The exports of '{}' were left out, since nothing loads it by a literal path", module.file());
        return Err(super::coded_error(cx, "ERR_MODULE_NOT_FOUND", message));
    }
    let own = new(cx, module.field(cx, field::NAMES), module.field(cx, field::READER));
    let stars = module.text(cx, field::FOREIGN_STARS);
    if stars.is_empty() {
        return Ok(own);
    }
    let (source, mut names) = (object::create(cx, own), texts(cx, cx.load(own, NAMES)));
    for index in stars.split_whitespace().flat_map(str::parse) {
        let cx = &mut *cx.nested();
        let star = Module::at(cx, index)?;
        let exports = namespace_of(cx, &star)?;
        for name in texts(cx, cx.load(exports, NAMES)).into_iter().filter(|name| name != "default") {
            let key = Key::from_utf8(cx, &name);
            if !has_property(cx, source, key)? {
                get(cx, exports, key).and_then(|value| create_data_property(cx, source, key, value))?;
                names.push(name);
            }
        }
    }
    Ok(view(cx, source, names))
}

fn new<'s>(cx: &mut Scope<'s>, names: Handle, reader: Handle) -> Handle<'s> {
    let positions = object::create(cx, Handle::NULL);
    for position in 0..array::length(names) {
        let cx = &mut *cx.nested();
        let key = name_at(cx, names, position as usize);
        ordinary::define_own_property(
            cx,
            positions,
            key,
            &Descriptor::data(cx.unsigned(position), Attributes::DEFAULT),
        );
    }
    let (namespace, tag) = (NAMESPACE.create_with_prototype(cx, Handle::NULL), string::from_str(cx, "Module"));
    for (word, value) in [(NAMES, names), (POSITIONS, positions), (READER, reader)] {
        namespace.set_field(cx, word, value);
    }
    object::add(cx, namespace, symbol::TO_STRING_TAG, tag, Attributes::NONE);
    ordinary::prevent_extensions(cx, namespace);
    namespace
}

fn name_at<'s>(cx: &mut Scope<'s>, names: Handle, position: usize) -> Key<'s> {
    Key::from_string(cx, cx.root(array::elements(names.get(cx))[position]))
}

/// A namespace whose values are the properties of `source` with these names.
fn view<'s>(cx: &mut Scope<'s>, source: Handle, mut names: Vec<String>) -> Handle<'s> {
    static READ: Native = Native::new("", 1, |cx, _, args| {
        let key = name_at(cx, args.captured(cx, 1), args.get(0).number_value().unwrap_or_default() as usize);
        get(cx, args.captured(cx, 0), key)
    });
    names.sort_by(|left, right| left.encode_utf16().cmp(right.encode_utf16()));
    names.dedup();
    let list = array::with_capacity(cx, names.len());
    for name in &names {
        let cx = &mut *cx.nested();
        let name = string::from_str(cx, name);
        array::push(cx, list, name);
    }
    let reader = function::new_native(cx, &READ, &[source, list]);
    new(cx, list, reader)
}

fn texts(cx: &Scope, list: Handle) -> Vec<String> {
    array::elements(list.get(cx)).iter().map(|&name| string::to_rust(name, cx)).collect()
}

/// The namespace of a module of another format: a snapshot of its exports, and those themselves as `default`.
pub(super) fn of_exports<'s>(cx: &mut Scope<'s>, module: &Module) -> JsResult<Handle<'s>> {
    let (exports, snapshot) =
        (module.kept(cx, Kept::Exports).unwrap_or(Handle::UNDEFINED), object::create(cx, Handle::NULL));
    if exports.is_object() && module.format != Format::Json {
        for key in object::own_keys(cx, exports)?.iter().filter(|key| !key.is_symbol()) {
            let cx = &mut *cx.nested();
            let Some(own) = object::get_own_property(cx, exports, key)? else { continue };
            if own.attributes.enumerable() || key == name!(cx, "__esModule") {
                let value = own.read(cx, exports).unwrap_or_else(|ignored| {
                    cx.catch(ignored);
                    Handle::UNDEFINED
                });
                set(cx, snapshot, key, value)?;
            }
        }
    }
    set(cx, snapshot, name!(cx, "default"), exports)?;
    if module.format == Format::CommonJs {
        set(cx, snapshot, name!(cx, "module.exports"), exports)?;
    }
    let names = object::enumerable_own_keys(cx, snapshot)?;
    Ok(view(cx, snapshot, texts(cx, names)))
}

/// What `require` gives for an ES module. One with a default export is marked, for transpiled code to recognise.
pub(super) fn for_require<'s>(cx: &mut Scope<'s>, module: &Module) -> JsResult<Handle<'s>> {
    let namespace = namespace_of(cx, module)?;
    if has_property(cx, namespace, name!(cx, "module.exports"))? {
        return get(cx, namespace, name!(cx, "module.exports"));
    }
    if !has_property(cx, namespace, name!(cx, "default"))? || has_property(cx, namespace, name!(cx, "__esModule"))? {
        return Ok(namespace);
    }
    if let Some(known) = module.kept(cx, Kept::Required) {
        return Ok(known);
    }
    let source = object::create(cx, namespace);
    object::add(cx, source, name!(cx, "__esModule"), Handle::TRUE, Attributes::DEFAULT);
    let mut names = texts(cx, cx.load(namespace, NAMES));
    names.push("__esModule".into());
    let marked = view(cx, source, names);
    Ok(module.keep(cx, Kept::Required, marked))
}

struct Exports;

fn position<'s>(cx: &mut Scope<'s>, namespace: Handle, key: Key) -> Option<Handle<'s>> {
    ordinary::get_own_property(cx, cx.load(namespace, POSITIONS), key).map(|own| own.value)
}

impl Exotic for Exports {
    fn intercepts(&self, key: Key) -> bool {
        !key.is_symbol()
    }

    fn get_own_property<'s>(&self, cx: &mut Scope<'s>, object: Handle, key: Key) -> JsResult<Option<OwnProperty<'s>>> {
        let Some(position) = position(cx, object, key) else { return Ok(None) };
        Ok(Some(OwnProperty::data(call(cx, cx.load(object, READER), Handle::UNDEFINED, &[position])?, EXPORTED)))
    }

    fn define_own_property(&self, cx: &mut Scope, object: Handle, key: Key, descriptor: &Descriptor) -> JsResult<bool> {
        let Some(own) = self.get_own_property(cx, object, key)? else { return Ok(false) };
        let frozen = OwnProperty::data(own.value, Attributes::ENUMERABLE);
        Ok(descriptor.writable != Some(false)
            && Descriptor { writable: None, ..*descriptor }.is_compatible(cx, false, Some(frozen)))
    }

    fn delete(&self, cx: &mut Scope, object: Handle, key: Key) -> JsResult<bool> {
        Ok(position(cx, object, key).is_none())
    }

    fn own_keys<'s>(&self, cx: &mut Scope<'s>, object: Handle) -> JsResult<Keys<'s>> {
        let names = cx.load(object, NAMES);
        let keys = Keys::new(cx, array::length(names) as usize + 1);
        for position in 0..array::length(names) as usize {
            let cx = &mut *cx.nested();
            let key = name_at(cx, names, position);
            keys.push(cx, key);
        }
        keys.push(cx, symbol::TO_STRING_TAG);
        Ok(keys)
    }

    fn has(&self, cx: &mut Scope, object: Handle, key: Key) -> JsResult<bool> {
        Ok(position(cx, object, key).is_some())
    }

    fn get<'s>(&self, cx: &mut Scope<'s>, object: Handle, key: Key, _: Handle) -> JsResult<Handle<'s>> {
        Ok(self.get_own_property(cx, object, key)?.map_or(Handle::UNDEFINED, |own| own.value))
    }

    fn set(&self, _: &mut Scope, _: Handle, _: Key, _: Handle, _: Handle) -> JsResult<bool> {
        Ok(false)
    }
}
