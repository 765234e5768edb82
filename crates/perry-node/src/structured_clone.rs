//! <https://html.spec.whatwg.org/multipage/structured-data.html#dom-structuredclone>

use crate::dom_exception;
use crate::errors::throw_coded;
use perry_runtime::builtins::binary::{buffer, data_view, typed_array, view};
use perry_runtime::builtins::{collection, date, primitive, regexp};
use perry_runtime::error::ErrorKind;
use perry_runtime::prelude::*;

pub fn structured_clone<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if args.is_empty() {
        return Err(throw_coded(cx, ErrorKind::Type, "ERR_MISSING_ARGS", "The \"value\" argument must be specified"));
    }
    let list = if args.get(1).is_object() { get(cx, args.get(1), name!(cx, "transfer"))? } else { Handle::UNDEFINED };
    let transferred = if list.is_undefined() { array::with_capacity(cx, 0) } else { iterator::to_list(cx, list)? };
    let can_move = |&source: &Value| source.has_tag(Tag::ArrayBuffer) && buffer::can_detach(source);
    if !array::elements(transferred.get(cx)).iter().all(can_move) {
        return Err(refuse(cx, "Cannot transfer object of unsupported type."));
    }
    let copies = collection::MAP_CLASS.create(cx);
    let copy = clone(cx, copies, args.get(0))?;
    for index in 0..array::length(transferred) {
        let source = get_index(cx, transferred, index)?;
        buffer::detach(cx, source);
    }
    Ok(copy)
}

fn refuse(cx: &mut Scope, message: &str) -> Thrown {
    dom_exception::throw(cx, "DataCloneError", message)
}

/// `copies` is a Map from each object that has been met to its copy.
fn clone<'s>(cx: &mut Scope<'s>, copies: Handle, value: Handle) -> JsResult<Handle<'s>> {
    if !value.is_object() && !value.is_symbol() {
        return Ok(cx.root(value));
    } else if let Some(known) = collection::map_get(cx, copies, value).to_option() {
        return Ok(known);
    }
    cx.check_stack()?;
    let copy = shell(cx, copies, value)?;
    collection::map_set(cx, copies, value, copy)?;
    match value.header().tag {
        Tag::Map | Tag::Set => {
            let (entries, is_map) = (collection::entries(cx, value), value.has_tag(Tag::Map));
            for index in (0..array::length(entries)).step_by(1 + usize::from(is_map)) {
                let cx = &mut *cx.nested();
                let mut part = |index| get_index(cx, entries, index).and_then(|part| clone(cx, copies, part));
                match (part(index)?, is_map.then(|| part(index + 1)).transpose()?) {
                    (key, Some(value)) => collection::map_set(cx, copy, key, value)?,
                    (key, None) => collection::set_add(cx, copy, key)?,
                }
            }
        }
        Tag::Error => {
            let (stack, cause) = (get(cx, value, name!(cx, "stack"))?, name!(cx, "cause"));
            set(cx, copy, name!(cx, "stack"), stack)?;
            if let Some(own) = object::get_own_property(cx, value, cause)?.filter(|own| !own.is_accessor()) {
                clone(cx, copies, own.value).map(|value| object::add(cx, copy, cause, value, Attributes::HIDDEN))?;
            }
        }
        Tag::Object | Tag::Array | Tag::Arguments => {
            let names = object::enumerable_own_keys(cx, value)?;
            for index in 0..array::length(names) {
                let cx = &mut *cx.nested();
                let key = get_index(cx, names, index).and_then(|name| to_property_key(cx, name))?;
                if has_own_property(cx, value, key)? {
                    let part = get(cx, value, key).and_then(|part| clone(cx, copies, part))?;
                    create_data_property(cx, copy, key, part)?;
                }
            }
        }
        _ => {}
    }
    Ok(copy)
}

/// A copy without anything that could lead back to it.
fn shell<'s>(cx: &mut Scope<'s>, copies: Handle, value: Handle) -> JsResult<Handle<'s>> {
    Ok(match value.header().tag {
        Tag::Object | Tag::Arguments => object::new(cx),
        Tag::Array => array::create(cx, array::length(value))?,
        Tag::Date => date::new(cx, date::time_value(value.get(cx))),
        Tag::PrimitiveWrapper if !primitive::unwrap(cx, value).is_symbol() => {
            primitive::wrap(cx, primitive::unwrap(cx, value))
        }
        Tag::RegExp => {
            let [source, flags] = regexp::parts(cx, value);
            regexp::create(cx, source, flags)?
        }
        Tag::Map => collection::MAP_CLASS.create(cx),
        Tag::Set => collection::SET_CLASS.create(cx),
        Tag::ArrayBuffer if buffer::is_shared(value) => cx.root(value),
        Tag::ArrayBuffer if buffer::is_detached(value) => {
            return Err(refuse(cx, "An ArrayBuffer is detached and could not be cloned."));
        }
        Tag::ArrayBuffer => buffer::new(cx, buffer::length(value) as u64, buffer::max_length(value))
            .inspect(|&copy| buffer::copy(cx, copy, value, 0, usize::MAX))?,
        tag @ (Tag::TypedArray | Tag::DataView) => {
            let source = clone(cx, copies, cx.load(value, view::BUFFER))?;
            let copy =
                if tag == Tag::DataView { &data_view::CLASS } else { typed_array::class(view::element_type(value)) }
                    .create(cx);
            view::attach(
                cx,
                copy,
                source,
                view::byte_offset(value),
                (!view::is_tracking(value)).then(|| view::length(value)),
            );
            copy
        }
        Tag::Error if dom_exception::CLASS.contains(cx, value) => dom_exception::copy(cx, value),
        Tag::Error => {
            let kind = match get(cx, value, name!(cx, "name")).map(|name| describe(cx, name))?.as_str() {
                "EvalError" => ErrorKind::Eval,
                "RangeError" => ErrorKind::Range,
                "ReferenceError" => ErrorKind::Reference,
                "SyntaxError" => ErrorKind::Syntax,
                "TypeError" => ErrorKind::Type,
                "URIError" => ErrorKind::Uri,
                _ => ErrorKind::Plain,
            };
            let message = object::get_own_property(cx, value, name!(cx, "message"))?.filter(|own| !own.is_accessor());
            let message = message.map_or(Ok(Handle::UNDEFINED), |own| to_string(cx, own.value))?;
            error::new(cx, kind, message)
        }
        _ => {
            let message = format!("{} could not be cloned.", describe(cx, value));
            return Err(refuse(cx, &message));
        }
    })
}
