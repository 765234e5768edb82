//! The events of `process`, and of its streams.
//!
//! An emitter keeps an array for each event, of listeners and whether each is for one use, in turn. An array is
//! replaced rather than changed, so that an `emit` in progress is not disturbed.

use crate::errors::require_function;
use perry_runtime::parts;
use perry_runtime::prelude::*;

const LISTENERS: Key = static_symbol!("#listeners", perry_abi::cell::symbol::PRIVATE);

pub static EMITTER_PROTOTYPE: Intrinsic = Intrinsic::object(&[
    Member::method("on", 2, |cx, this, args| add(cx, this, args, Handle::FALSE, false)),
    Member::method("addListener", 2, |cx, this, args| add(cx, this, args, Handle::FALSE, false)),
    Member::method("once", 2, |cx, this, args| add(cx, this, args, Handle::TRUE, false)),
    Member::method("prependListener", 2, |cx, this, args| add(cx, this, args, Handle::FALSE, true)),
    Member::method("prependOnceListener", 2, |cx, this, args| add(cx, this, args, Handle::TRUE, true)),
    Member::method("off", 2, remove_listener),
    Member::method("removeListener", 2, remove_listener),
    Member::method("removeAllListeners", 1, remove_all_listeners),
    Member::method("listeners", 1, listeners),
    Member::method("rawListeners", 1, listeners),
    Member::method("eventNames", 0, |cx, this, _| {
        let table = table(cx, this)?;
        let names: Vec<_> = object::own_keys(cx, table)?.iter().map(|name| name.to_value(cx)).collect();
        Ok(array::from_handles(cx, &names))
    }),
    Member::method("setMaxListeners", 1, |cx, this, args| {
        set(cx, this, name!(cx, "_maxListeners"), args.get(0)).map(|()| this)
    }),
    Member::method("getMaxListeners", 0, |cx, this, _| {
        Ok(get(cx, this, name!(cx, "_maxListeners"))?.to_option().unwrap_or(cx.int(10)))
    }),
    Member::method("listenerCount", 1, |cx, this, args| {
        listeners(cx, this, args).map(|list| cx.unsigned(array::length(list)))
    }),
    Member::method("emit", 1, |cx, this, args| {
        let event = to_property_key(cx, args.get(0))?;
        emit(cx, this, event, &args.skip(1).iter().collect::<Vec<_>>()).map(Handle::boolean)
    }),
]);

fn table<'s>(cx: &mut Scope<'s>, emitter: Handle) -> JsResult<Handle<'s>> {
    let emitter = to_object(cx, emitter)?;
    if !has_own_property(cx, emitter, LISTENERS)? {
        let table = object::create(cx, Handle::NULL);
        create_data_property_or_throw(cx, emitter, LISTENERS, table)?;
    }
    get(cx, emitter, LISTENERS)
}

fn registrations<'s>(cx: &mut Scope<'s>, emitter: Handle, event: Key) -> JsResult<Vec<[Handle<'s>; 2]>> {
    let table = table(cx, emitter)?;
    let Some(list) = get(cx, table, event)?.to_option() else { return Ok(Vec::new()) };
    Ok(array::elements(list.get(cx)).chunks(2).map(|pair| [cx.root(pair[0]), cx.root(pair[1])]).collect())
}

fn replace(cx: &mut Scope, emitter: Handle, event: Key, registrations: &[[Handle; 2]]) -> JsResult<()> {
    let (table, list) = (table(cx, emitter)?, array::from_handles(cx, registrations.as_flattened()));
    if event.is_string() && super::PROCESS.is(cx, emitter) && parts::is_linked(cx, Part::Process) {
        parts::call(cx, Part::Process, "listen", &[cx.root(event), Handle::boolean(!registrations.is_empty())])?;
    }
    if registrations.is_empty() { delete_property_or_throw(cx, table, event) } else { set(cx, table, event, list) }
}

fn add<'s>(
    cx: &mut Scope<'s>,
    emitter: Handle<'s>,
    args: Args<'s>,
    once: Handle<'s>,
    first: bool,
) -> JsResult<Handle<'s>> {
    require_function(cx, "listener", args.get(1))?;
    let event = to_property_key(cx, args.get(0))?;
    emit(cx, emitter, name!(cx, "newListener"), &[args.get(0), args.get(1)])?;
    let mut list = registrations(cx, emitter, event)?;
    list.insert(if first { 0 } else { list.len() }, [args.get(1), once]);
    replace(cx, emitter, event, &list).map(|()| emitter)
}

fn remove(cx: &mut Scope, emitter: Handle, event: Key, listener: Handle) -> JsResult<()> {
    let mut list = registrations(cx, emitter, event)?;
    let Some(index) = list.iter().rposition(|[other, _]| other.is(listener)) else { return Ok(()) };
    list.remove(index);
    replace(cx, emitter, event, &list)?;
    let name = event.to_value(cx);
    emit(cx, emitter, name!(cx, "removeListener"), &[name, listener]).map(drop)
}

fn remove_listener<'s>(cx: &mut Scope<'s>, emitter: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_function(cx, "listener", args.get(1))?;
    let event = to_property_key(cx, args.get(0))?;
    remove(cx, emitter, event, args.get(1)).map(|()| emitter)
}

fn remove_all_listeners<'s>(cx: &mut Scope<'s>, emitter: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let table = table(cx, emitter)?;
    let events = if args.is_empty() {
        object::own_keys(cx, table)?.iter().collect()
    } else {
        vec![to_property_key(cx, args.get(0))?]
    };
    events.into_iter().try_for_each(|event| replace(cx, emitter, event, &[])).map(|()| emitter)
}

fn listeners<'s>(cx: &mut Scope<'s>, emitter: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let event = to_property_key(cx, args.get(0))?;
    let listeners: Vec<_> = registrations(cx, emitter, event)?.into_iter().map(|[listener, _]| listener).collect();
    Ok(array::from_handles(cx, &listeners))
}

/// Says whether there were any listeners.
fn emit(cx: &mut Scope, emitter: Handle, event: Key, arguments: &[Handle]) -> JsResult<bool> {
    let cx = &mut *cx.nested();
    let list = registrations(cx, emitter, event)?;
    for &[listener, once] in &list {
        if once.is_truthy() {
            remove(cx, emitter, event, listener)?;
        }
        call(cx, listener, emitter, arguments)?;
    }
    Ok(!list.is_empty())
}
