//! <https://tc39.es/ecma262/#sec-asyncgenerator-objects>, and the adaptor that makes a plain iterator an async one.

use super::function::{FUNCTION, FUNCTION_PROTOTYPE};
use super::generator::{self, State, set_state, state};
use super::iterator::ASYNC_ITERATOR_PROTOTYPE;
use super::promise;
use crate::evaluator;
use crate::prelude::*;
use perry_abi::calls::coroutine::{ResumeMode, Suspension};

/// The ends of a linked list of requests. The first is the one being served.
const FIRST: usize = generator::STATE + 1;
const LAST: usize = generator::STATE + 2;

/// The words of a request, which is a vector.
mod request {
    pub const MODE: usize = 1;
    pub const VALUE: usize = 2;
    pub const PROMISE: usize = 3;
    pub const NEXT: usize = 4;
}

pub static ASYNC_GENERATOR: Class = Class::new(Tag::AsyncGenerator, 4, &ASYNC_GENERATOR_PROTOTYPE);

static ASYNC_GENERATOR_FUNCTION: Intrinsic = Intrinsic::constructor(
    &Native::constructor("AsyncGeneratorFunction", 1, |cx, _, args| {
        evaluator::new_function(cx, "async function*", args)
    }),
    &ASYNC_GENERATOR_FUNCTION_PROTOTYPE,
    &[],
)
.with_parent(&FUNCTION);

pub static ASYNC_GENERATOR_FUNCTION_PROTOTYPE: Intrinsic = Intrinsic::object(&[
    Member::intrinsic("prototype", &ASYNC_GENERATOR_PROTOTYPE).with_attributes(Attributes::CONFIGURABLE),
    Member::intrinsic("constructor", &ASYNC_GENERATOR_FUNCTION).with_attributes(Attributes::CONFIGURABLE),
    Member::to_string_tag("AsyncGeneratorFunction"),
])
.with_parent(&FUNCTION_PROTOTYPE);

pub static ASYNC_GENERATOR_PROTOTYPE: Intrinsic = Intrinsic::object(&[
    Member::intrinsic("constructor", &ASYNC_GENERATOR_FUNCTION_PROTOTYPE).with_attributes(Attributes::CONFIGURABLE),
    Member::method("next", 1, |cx, this, args| Ok(enqueue(cx, this, ResumeMode::Next, args.get(0)))),
    Member::method("return", 1, |cx, this, args| Ok(enqueue(cx, this, ResumeMode::Return, args.get(0)))),
    Member::method("throw", 1, |cx, this, args| Ok(enqueue(cx, this, ResumeMode::Throw, args.get(0)))),
    Member::to_string_tag("AsyncGenerator"),
])
.with_parent(&ASYNC_ITERATOR_PROTOTYPE);

pub(crate) fn resume_mode(value: impl Peek) -> ResumeMode {
    [ResumeMode::Next, ResumeMode::Throw, ResumeMode::Return][value.number_value().unwrap_or(0.0) as usize]
}

fn enqueue<'s>(cx: &mut Scope<'s>, this: Handle, mode: ResumeMode, value: Handle) -> Handle<'s> {
    let result = promise::new(cx);
    if !this.has_tag(Tag::AsyncGenerator) {
        let thrown = error::incompatible_receiver(
            cx,
            &format!("[AsyncGenerator].prototype.{}", generator::method_name(mode)),
            this,
        );
        promise::reject(cx, result, cx.catch(thrown));
        return result;
    }
    let request = cx.new_vector_of(&[cx.int(mode as i32), value, result, Handle::EMPTY]);
    let is_idle = this.field(cx, FIRST).is_empty();
    if is_idle {
        this.set_field(cx, FIRST, request);
    } else {
        this.field(cx, LAST).set_field(cx, request::NEXT, request);
    }
    this.set_field(cx, LAST, request);
    // Settling a promise can run a `then` getter, which may call back while the generator is still serving.
    if is_idle && state(this) != State::Running {
        serve(cx, this, None);
    }
    result
}

/// Serves requests until there are none, or one must wait. `woken` is how the `await` in progress has ended.
fn serve(cx: &mut Scope, this: Handle, woken: Option<(ResumeMode, Handle)>) {
    let (mut is_woken, sent) = (woken.is_some(), cx.variable(woken.map_or(Handle::UNDEFINED, |(_, value)| value)));
    let mut mode = woken.map_or(ResumeMode::Next, |(mode, _)| mode);
    while !this.field(cx, FIRST).is_empty() {
        let cx = &mut *cx.nested();
        let request = cx.load(this, FIRST);
        if !is_woken {
            mode = resume_mode(request.field(cx, request::MODE));
            sent.set(request.field(cx, request::VALUE));
            if state(this) == State::Unstarted && mode != ResumeMode::Next {
                set_state(cx, this, State::Finished);
            }
        }
        set_state(cx, this, State::Running);
        let outcome = match mode {
            _ if !this.field(cx, generator::BODY).is_undefined() => generator::run(cx, this, mode, sent.handle()),
            ResumeMode::Throw => Err(cx.throw(sent)),
            ResumeMode::Return => Ok((Suspension::Await, sent.handle())),
            ResumeMode::Next => Ok((Suspension::Return, if is_woken { sent.handle() } else { Handle::UNDEFINED })),
        };
        is_woken = matches!(outcome, Ok((Suspension::Await, _)));
        match outcome {
            Ok((Suspension::Await, value)) => match wait(cx, this, value) {
                Ok(()) => return,
                Err(thrown) => {
                    mode = ResumeMode::Throw;
                    sent.set(cx.catch(thrown));
                }
            },
            outcome => answer(cx, this, request, outcome),
        }
    }
}

fn answer(cx: &mut Scope, this: Handle, request: Handle, outcome: JsResult<(Suspension, Handle)>) {
    this.set_field(cx, FIRST, request.field(cx, request::NEXT));
    let (is_over, pending) = (!matches!(outcome, Ok((Suspension::Yield, _))), cx.load(request, request::PROMISE));
    match outcome {
        Ok((_, value)) => {
            let result = iterator::new_result(cx, value, is_over);
            promise::resolve(cx, pending, result);
        }
        Err(thrown) => promise::reject(cx, pending, cx.catch(thrown)),
    }
    set_state(cx, this, if is_over { State::Finished } else { State::Suspended });
}

fn wait(cx: &mut Scope, this: Handle, value: Handle) -> JsResult<()> {
    let wake: promise::Reaction = |cx, [this, _], outcome| {
        serve(
            cx,
            this,
            Some(outcome.map_or_else(|reason| (ResumeMode::Throw, reason), |value| (ResumeMode::Next, value))),
        );
        Ok(())
    };
    promise::await_value(cx, value, wake, [this, Handle::UNDEFINED])
}

/// Calls `next`, or the iterator's `throw` or `return` if it has that. An `EMPTY` value is no argument at all.
pub(crate) fn delegate<'s>(
    cx: &mut Scope<'s>,
    iterator: Handle,
    next: Handle,
    mode: ResumeMode,
    sent: Handle,
) -> JsResult<Option<Handle<'s>>> {
    let method = match mode {
        ResumeMode::Next => Some(cx.root(next)),
        ResumeMode::Throw => get_method(cx, iterator, name!(cx, "throw"))?,
        ResumeMode::Return => get_method(cx, iterator, name!(cx, "return"))?,
    };
    method.map(|method| call(cx, method, iterator, &[sent][..usize::from(!sent.is_empty())])).transpose()
}

/// <https://tc39.es/ecma262/#sec-async-from-sync-iterator-objects>. Its fields are the iterator and its `next`.
static ADAPTOR: Class = Class::new(Tag::Branded, 2, &ADAPTOR_PROTOTYPE);

static ADAPTOR_PROTOTYPE: Intrinsic = Intrinsic::object(&[
    Member::method("next", 1, |cx, this, args| Ok(adapt(cx, this, ResumeMode::Next, args))),
    Member::method("return", 1, |cx, this, args| Ok(adapt(cx, this, ResumeMode::Return, args))),
    Member::method("throw", 1, |cx, this, args| Ok(adapt(cx, this, ResumeMode::Throw, args))),
])
.with_parent(&ASYNC_ITERATOR_PROTOTYPE);

/// <https://tc39.es/ecma262/#sec-createasyncfromsynciterator>
pub fn from_sync<'s>(cx: &mut Scope<'s>, iterator: Handle) -> JsResult<Handle<'s>> {
    let next = get(cx, iterator, name!(cx, "next"))?;
    let adaptor = ADAPTOR.create(cx);
    adaptor.set_field(cx, FIRST_FIELD, iterator);
    adaptor.set_field(cx, FIRST_FIELD + 1, next);
    Ok(adaptor)
}

/// <https://tc39.es/ecma262/#sec-getiterator>, without reading `next`. `text` is the iterable as written, or `undefined`.
pub fn get_iterator<'s>(cx: &mut Scope<'s>, iterable: Handle, is_async: bool, text: Handle) -> JsResult<Handle<'s>> {
    let keys = [(symbol::ASYNC_ITERATOR, "asyncIterator"), (symbol::ITERATOR, "iterator")];
    for (key, name) in keys.into_iter().skip(usize::from(!is_async)).filter(|_| !iterable.is_nullish()) {
        let Some(method) = get_method(cx, iterable, key)? else { continue };
        let iterator = call(cx, method, iterable, &[])?;
        if !iterator.is_object() {
            return Err(type_error!(cx, "Result of the Symbol.{name} method is not an object"));
        }
        return if is_async && key == symbol::ITERATOR { from_sync(cx, iterator) } else { Ok(iterator) };
    }
    let kind = if is_async { "async " } else { "" };
    Err(type_error!(cx, "{} is not {kind}iterable", describe(cx, text.to_option().unwrap_or(iterable))))
}

fn adapt<'s>(cx: &mut Scope<'s>, this: Handle, mode: ResumeMode, args: Args) -> Handle<'s> {
    let result = promise::new(cx);
    if let Err(thrown) = continue_adapting(cx, this, mode, args, result) {
        promise::reject(cx, result, cx.catch(thrown));
    }
    result
}

fn sync_record(iterator: Handle) -> IteratorRecord {
    IteratorRecord::resume(iterator, Handle::UNDEFINED, 0)
}

/// <https://tc39.es/ecma262/#sec-asyncfromsynciteratorcontinuation>, with the steps that come before it.
fn continue_adapting(cx: &mut Scope, this: Handle, mode: ResumeMode, args: Args, pending: Handle) -> JsResult<()> {
    let (iterator, next) = (cx.load(this, FIRST_FIELD), cx.load(this, FIRST_FIELD + 1));
    let sent = if args.is_empty() { Handle::EMPTY } else { args.get(0) };
    let Some(result) = delegate(cx, iterator, next, mode, sent)? else {
        if mode == ResumeMode::Throw {
            sync_record(iterator).close(cx)?;
            return Err(type_error!(cx, "The iterator does not provide a 'throw' method"));
        }
        let result = iterator::new_result(cx, args.get(0), true);
        promise::resolve(cx, pending, result);
        return Ok(());
    };
    iterator::require_result(cx, result)?;
    let done = get(cx, result, name!(cx, "done"))?.is_truthy();
    let value = get(cx, result, name!(cx, "value"))?;
    let closes = !done && mode != ResumeMode::Return;
    // The second value is the iterator if a rejection closes it, and otherwise says whether it is done.
    let unwrap: promise::Reaction = |cx, [pending, detail], outcome| {
        let outcome = match outcome {
            Ok(value) => Ok(iterator::new_result(cx, value, detail.is(Handle::TRUE))),
            Err(reason) if detail.is_object() => Err(sync_record(detail).abandon(cx, cx.throw(reason))),
            Err(reason) => Err(cx.throw(reason)),
        };
        promise::complete(cx, pending, outcome);
        Ok(())
    };
    let waiting =
        promise::await_value(cx, value, unwrap, [pending, if closes { iterator } else { Handle::boolean(done) }]);
    waiting.map_err(|thrown| if closes { sync_record(iterator).abandon(cx, thrown) } else { thrown })
}
