//! <https://tc39.es/ecma262/#sec-array.fromasync>, as a state machine whose variables are in a vector.

use super::*;
use crate::builtins::{async_generator, promise};

const PROMISE: usize = 1;
const RESULT: usize = 2;
/// The async iterator, or the array-like object.
const SOURCE: usize = 3;
/// `EMPTY` for an array-like object.
const NEXT: usize = 4;
const LENGTH: usize = 5;
const MAPPER: usize = 6;
const MAPPER_THIS: usize = 7;
const INDEX: usize = 8;

type Settlement<'s> = Result<Handle<'s>, Handle<'s>>;

pub fn from_async<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (promise, task) = (promise::new(cx), cx.new_vector(INDEX));
    task.set_field(cx, PROMISE, promise);
    task.set_fields(cx, MAPPER, &[args.get(1).get(cx), args.get(2).get(cx)]);
    let outcome = start(cx, task, this, args.get(0));
    reject_on_throw(cx, task, outcome).map(|()| promise)
}

fn reject_on_throw(cx: &mut Scope, task: Handle, outcome: JsResult<()>) -> JsResult<()> {
    if let Err(thrown) = outcome {
        promise::reject(cx, cx.load(task, PROMISE), cx.catch(thrown));
    }
    Ok(())
}

fn start(cx: &mut Scope, task: Handle, constructor: Handle, items: Handle) -> JsResult<()> {
    cx.load(task, MAPPER).to_option().map_or(Ok(()), |mapper| require_callable(cx, mapper))?;
    let async_method = get_method(cx, items, symbol::ASYNC_ITERATOR)?;
    let method = if async_method.is_some() { async_method } else { get_method(cx, items, symbol::ITERATOR)? };
    let create = |cx: &mut Scope, length: Option<u64>| {
        let arguments = length.map(|length| cx.unsigned(length));
        let result = if function::is_constructor(constructor) {
            construct(cx, constructor, arguments.as_slice())
        } else {
            array::create(cx, length.unwrap_or(0))
        }?;
        task.set_field(cx, RESULT, result);
        Ok(())
    };
    if let Some(method) = method {
        create(cx, None)?;
        let mut iterator = call(cx, method, items, &[])?;
        iterator::require_result(cx, iterator)?;
        if async_method.is_none() {
            iterator = async_generator::from_sync(cx, iterator)?;
        }
        let next = get(cx, iterator, name!(cx, "next"))?;
        task.set_fields(cx, SOURCE, &[iterator.get(cx), next.get(cx)]);
    } else {
        let object = to_object(cx, items)?;
        let length = length_of_array_like(cx, object)?;
        task.set_fields(cx, SOURCE, &[object.get(cx), Value::EMPTY, Value::unsigned(length)]);
        create(cx, Some(length))?;
    }
    request(cx, task)
}

fn request(cx: &mut Scope, task: Handle) -> JsResult<()> {
    let (source, next, index) = (cx.load(task, SOURCE), cx.load(task, NEXT), task.word(INDEX));
    if next.is_empty() && task.field(cx, LENGTH) == Value::unsigned(index) {
        return finish(cx, task);
    }
    let awaited = if next.is_empty() { get_index(cx, source, index) } else { call(cx, next, source, &[]) }?;
    let resume: promise::Reaction = |cx, [task, _], settlement| {
        let outcome = receive(cx, task, settlement);
        reject_on_throw(cx, task, outcome)
    };
    promise::await_value(cx, awaited, resume, [task, Handle::EMPTY])
}

fn receive<'s>(cx: &mut Scope<'s>, task: Handle, settlement: Settlement<'s>) -> JsResult<()> {
    let mut value = settlement.map_err(|reason| cx.throw(reason))?;
    if !task.field(cx, NEXT).is_empty() {
        iterator::require_result(cx, value)?;
        if get(cx, value, name!(cx, "done"))?.is_truthy() {
            return finish(cx, task);
        }
        value = get(cx, value, name!(cx, "value"))?;
    }
    let Some(mapper) = cx.load(task, MAPPER).to_option() else { return store(cx, task, Ok(value)) };
    let resume: promise::Reaction = |cx, [task, _], settlement| {
        let outcome = store(cx, task, settlement);
        reject_on_throw(cx, task, outcome)
    };
    call(cx, mapper, cx.load(task, MAPPER_THIS), &[value, cx.unsigned(task.word(INDEX))])
        .and_then(|mapped| promise::await_value(cx, mapped, resume, [task, Handle::EMPTY]))
        .or_else(|thrown| abandon(cx, task, thrown))
}

fn store(cx: &mut Scope, task: Handle, settlement: Settlement) -> JsResult<()> {
    let stored = settlement
        .map_err(|reason| cx.throw(reason))
        .and_then(|value| create_index(cx, cx.load(task, RESULT), task.word(INDEX), value));
    task.set_word(INDEX, task.word(INDEX) + 1);
    match stored {
        Ok(()) => request(cx, task),
        Err(thrown) => abandon(cx, task, thrown),
    }
}

fn finish(cx: &mut Scope, task: Handle) -> JsResult<()> {
    let result = cx.load(task, RESULT);
    set_length(cx, result, task.word(INDEX)).map(|()| promise::resolve(cx, cx.load(task, PROMISE), result))
}

/// <https://tc39.es/ecma262/#sec-asynciteratorclose>, after a throw.
fn abandon(cx: &mut Scope, task: Handle, thrown: Thrown) -> JsResult<()> {
    let (exception, source) = (cx.catch(thrown), cx.load(task, SOURCE));
    let close = |cx: &mut Scope| {
        let Some(method) = get_method(cx, source, name!(cx, "return"))? else { return Ok(false) };
        let closing = call(cx, method, source, &[])?;
        let resume: promise::Reaction = |cx, [task, exception], _| reject_on_throw(cx, task, Err(cx.throw(exception)));
        promise::await_value(cx, closing, resume, [task, exception]).map(|()| true)
    };
    let is_closing =
        !task.field(cx, NEXT).is_empty() && close(cx).map_err(|ignored| cx.catch(ignored)).unwrap_or(false);
    if is_closing { Ok(()) } else { Err(cx.throw(exception)) }
}
