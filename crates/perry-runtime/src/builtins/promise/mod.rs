//! <https://tc39.es/ecma262/#sec-promise-objects>, and async functions.
//!
//! A promise waits for at most one other at a time, so it is its own *reaction*: `then` allocates only the promise that
//! it returns, and `await` allocates nothing. A reaction that settles no native promise is a vector with the same words.

mod awaiting;
mod combinators;
mod methods;

pub use awaiting::{Awaiting, awaiting};
pub use methods::{Capability, PROMISE, PROMISE_PROTOTYPE};

use crate::context;
use crate::prelude::*;
use perry_abi::calls::coroutine::{ResumeMode, Suspension};
use perry_abi::cell::{layout, shape};
use std::cell::RefCell;

/// A [`State`], and the flags below.
const FLAGS: usize = FIRST_FIELD;
/// The result; or while the promise is pending, its newest reaction. In a native reaction, the function.
const RESULT: usize = FIRST_FIELD + 1;
/// The next older reaction to the same promise.
const NEXT: usize = FIRST_FIELD + 2;
/// The handlers of `then`, the body of an async function, or the values of a native reaction.
const FIRST: usize = FIRST_FIELD + 3;
const SECOND: usize = FIRST_FIELD + 4;
/// The asynchronous context that the reaction runs in, if the program has any.
const CONTEXT: usize = FIRST_FIELD + 5;
const WORDS: usize = CONTEXT + 1;

const STATE_MASK: u64 = 3;
const HANDLED: u64 = 4;
/// The promise is that of an async function which has not finished.
const RUNNING: u64 = 8;

const BIRTH_SHAPE: u32 = shape::word(15, WORDS as u32);
pub static PROMISE_CLASS: Class =
    Class::new(Tag::Promise, 6, &PROMISE_PROTOTYPE).with_fixed_shape(BIRTH_SHAPE, layout::NONE);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Pending,
    Fulfilled,
    Rejected,
}

#[inline]
pub fn state(promise: impl Peek) -> State {
    match promise.word(FLAGS) & STATE_MASK {
        0 => State::Pending,
        1 => State::Fulfilled,
        _ => State::Rejected,
    }
}

/// The value or reason of a promise that has settled.
pub fn result<'s>(cx: &Scope<'s>, promise: impl Peek) -> Option<Handle<'s>> {
    (state(promise) != State::Pending).then(|| cx.load(promise, RESULT))
}

/// Keeps a rejection from being reported.
pub fn mark_handled(promise: impl Peek) {
    promise.set_word(FLAGS, promise.word(FLAGS) | HANDLED);
}

/// A pending promise.
#[inline]
pub fn new<'s>(cx: &mut Scope<'s>) -> Handle<'s> {
    PROMISE_CLASS.create(cx)
}

/// Whether a value is a promise whose `then` and `constructor` are the original ones.
#[inline(always)]
fn is_plain(cx: &Scope, value: impl Peek) -> bool {
    value.is_cell() && value.header().shape == BIRTH_SHAPE && !cx.isolate().promise_is_patched.get()
}

#[inline]
fn settle(cx: &Scope, promise: Value, value: Value, state: State) {
    let newest = promise.at(RESULT);
    promise.set_word(FLAGS, promise.word(FLAGS) & HANDLED | state as u64);
    promise.set_field(cx, RESULT, value);
    if newest.is_empty() {
        return;
    }
    let mut reaction = if newest.at(NEXT).is_empty() { newest } else { reverse(cx, newest) };
    while !reaction.is_empty() {
        let next = reaction.at(NEXT);
        reaction.set_word(NEXT, 0);
        schedule(cx, reaction, value, state);
        reaction = next;
    }
}

fn reverse<'h>(cx: &Scope, mut rest: Value<'h>) -> Value<'h> {
    let mut reversed = Value::EMPTY;
    while !rest.is_empty() {
        let next = rest.at(NEXT);
        rest.set_field(cx, NEXT, reversed);
        (reversed, rest) = (rest, next);
    }
    reversed
}

#[inline(always)]
fn schedule(cx: &Scope, reaction: Value, value: Value, state: State) {
    jobs::enqueue(cx, react, [reaction, value, Value::boolean(state == State::Rejected)]);
}

#[inline(always)]
fn keep_context(cx: &Scope, reaction: Value) {
    if context::is_used(cx) {
        reaction.set_field(cx, CONTEXT, context::get(cx));
    }
}

#[inline(always)]
fn subscribe(cx: &Scope, promise: Value, reaction: Value) {
    mark_handled(promise);
    keep_context(cx, reaction);
    match state(promise) {
        State::Pending => {
            reaction.set_field(cx, NEXT, promise.at(RESULT));
            promise.set_field(cx, RESULT, reaction);
        }
        settled => schedule(cx, reaction, promise.at(RESULT), settled),
    }
}

/// Rejects a pending promise.
pub fn reject(cx: &Scope, promise: Handle, reason: Handle) {
    if promise.word(FLAGS) & HANDLED == 0 {
        let mut rejections = cx.isolate().state::<Rejections>().0.borrow_mut();
        if rejections.len() == rejections.capacity() {
            for handled in rejections.extract_if(.., |promise| promise.handle().word(FLAGS) & HANDLED != 0) {
                handled.release(cx);
            }
            let waiting = rejections.len();
            rejections.reserve(waiting);
        }
        rejections.push(Persistent::new(cx, promise));
    }
    settle(cx, promise.get(cx), reason.get(cx), State::Rejected);
}

/// The promises that had no handler when they were rejected.
#[derive(Default)]
struct Rejections(RefCell<Vec<Persistent>>);

/// An array of the rejected promises that have still not been given a handler, and are now forgotten.
pub fn take_unhandled<'s>(cx: &mut Scope<'s>) -> Option<Handle<'s>> {
    let rejections = Some(cx.isolate().state::<Rejections>().0.take()).filter(|rejections| !rejections.is_empty())?;
    let unhandled = array::with_capacity(cx, 0);
    for rejection in rejections {
        let cx = &mut *cx.nested();
        let promise = rejection.release(cx);
        if promise.word(FLAGS) & HANDLED == 0 {
            array::push(cx, unhandled, promise);
        }
    }
    (array::length(unhandled) != 0).then_some(unhandled)
}

/// Resolves a pending promise, as its resolve function would.
#[inline]
pub fn resolve(cx: &mut Scope, promise: Handle, resolution: Handle) {
    if resolution.is_object() {
        resolve_with_object(cx, promise, resolution);
    } else {
        settle(cx, promise.get(cx), resolution.get(cx), State::Fulfilled);
    }
}

fn resolve_with_object(cx: &mut Scope, promise: Handle, resolution: Handle) {
    if resolution.is(promise) {
        let thrown = type_error!(cx, "Chaining cycle detected for promise #<Promise>");
        return reject(cx, promise, cx.catch(thrown));
    }
    if is_plain(cx, resolution) {
        return jobs::enqueue(cx, adopt, [promise.get(cx), resolution.get(cx), Value::EMPTY]);
    }
    match get(cx, resolution, name!(cx, "then")) {
        Ok(then) if then.is_callable() => {
            jobs::enqueue(cx, call_then, [promise.get(cx), resolution.get(cx), then.get(cx)])
        }
        Ok(_) => settle(cx, promise.get(cx), resolution.get(cx), State::Fulfilled),
        Err(thrown) => reject(cx, promise, cx.catch(thrown)),
    }
}

/// Resolves or rejects a pending promise.
#[inline]
pub fn complete(cx: &mut Scope, promise: Handle, outcome: JsResult<Handle>) {
    match outcome {
        Ok(value) => resolve(cx, promise, value),
        Err(thrown) => reject(cx, promise, cx.catch(thrown)),
    }
}

/// What the original `then` would do for a promise's resolving functions, without them.
fn adopt<'s>(cx: &mut Scope<'s>, [promise, source, _]: [Handle<'s>; 3]) -> JsResult<()> {
    promise.set_word(FLAGS, promise.word(FLAGS) & !RUNNING);
    promise.set_word(FIRST, 0);
    subscribe(cx, source.get(cx), promise.get(cx));
    Ok(())
}

fn call_then<'s>(cx: &mut Scope<'s>, [promise, thenable, then]: [Handle<'s>; 3]) -> JsResult<()> {
    run_executor(cx, promise, then, thenable)
}

fn run_executor(cx: &mut Scope, promise: Handle, executor: Handle, this: Handle) -> JsResult<()> {
    let [resolve, reject] = resolving_functions(cx, promise);
    match call(cx, executor, this, &[resolve, reject]) {
        Ok(_) => Ok(()),
        Err(thrown) => call(cx, reject, Handle::UNDEFINED, &[cx.catch(thrown)]).map(drop),
    }
}

/// <https://tc39.es/ecma262/#sec-createresolvingfunctions>. The two share the promise until either is called.
pub fn resolving_functions<'s>(cx: &mut Scope<'s>, promise: Handle) -> [Handle<'s>; 2] {
    fn take<'s>(cx: &Scope<'s>, args: Args<'s>) -> Option<Handle<'s>> {
        args.captured(cx, 0).to_option().inspect(|_| args.set_captured(cx, 0, Value::UNDEFINED))
    }
    static RESOLVE: Native = Native::new("", 1, |cx, _, args| {
        take(cx, args).inspect(|&promise| resolve(cx, promise, args.get(0)));
        Ok(Handle::UNDEFINED)
    });
    static REJECT: Native = Native::new("", 1, |cx, _, args| {
        take(cx, args).inspect(|&promise| reject(cx, promise, args.get(0)));
        Ok(Handle::UNDEFINED)
    });
    let shared = cx.new_vector_of(&[promise]);
    [function::new(cx, RESOLVE.record(), shared), function::new(cx, REJECT.record(), shared)]
}

/// Runs in a job when a promise has settled, with the two values that it was given, and the value or the reason.
pub type Reaction = for<'s> fn(&mut Scope<'s>, [Handle<'s>; 2], Result<Handle<'s>, Handle<'s>>) -> JsResult<()>;

/// PerformPromiseThen, with a native reaction.
#[inline]
pub fn on_settled(cx: &mut Scope, promise: Handle, reaction: Reaction, values: [Handle; 2]) {
    let cell = cx.new_vector(WORDS - 1);
    cell.set_word(RESULT, reaction as usize as u64);
    cell.set_field(cx, FIRST, values[0]);
    cell.set_field(cx, SECOND, values[1]);
    subscribe(cx, promise.get(cx), cell.get(cx));
}

/// <https://tc39.es/ecma262/#await>, for native code.
pub fn await_value(cx: &mut Scope, value: Handle, reaction: Reaction, values: [Handle; 2]) -> JsResult<()> {
    promise_resolve(cx, value).map(|promise| on_settled(cx, promise, reaction, values))
}

/// <https://tc39.es/ecma262/#sec-performpromisethen>, which gives the derived promise.
#[inline]
pub fn perform_then<'s>(cx: &mut Scope<'s>, promise: Handle, on_fulfilled: Handle, on_rejected: Handle) -> Handle<'s> {
    let derived = new(cx);
    derived.set_field(cx, FIRST, on_fulfilled);
    derived.set_field(cx, SECOND, on_rejected);
    subscribe(cx, promise.get(cx), derived.get(cx));
    derived
}

/// <https://tc39.es/ecma262/#sec-promise-resolve>, with the intrinsic constructor.
#[inline]
pub fn promise_resolve<'s>(cx: &mut Scope<'s>, value: Handle) -> JsResult<Handle<'s>> {
    if is_plain(cx, value) {
        return Ok(cx.root(value));
    }
    if value.has_tag(Tag::Promise) {
        let constructor = get(cx, value, name!(cx, "constructor"))?;
        if PROMISE.is(cx, constructor) {
            return Ok(cx.root(value));
        }
    }
    let promise = new(cx);
    resolve(cx, promise, value);
    Ok(promise)
}

fn react<'s>(cx: &mut Scope<'s>, [reaction, value, rejected]: [Handle<'s>; 3]) -> JsResult<()> {
    let is_rejected = rejected.is(Handle::TRUE);
    if context::is_used(cx) {
        context::set(cx, reaction.field(cx, CONTEXT));
    }
    if reaction.header().tag != Tag::Promise {
        // SAFETY: `on_settled` stored the function.
        let function = unsafe { std::mem::transmute::<usize, Reaction>(reaction.word(RESULT) as usize) };
        return function(
            cx,
            [cx.load(reaction, FIRST), cx.load(reaction, SECOND)],
            if is_rejected { Err(value) } else { Ok(value) },
        );
    }
    if reaction.word(FLAGS) & RUNNING != 0 {
        resume(cx, reaction, if is_rejected { ResumeMode::Throw } else { ResumeMode::Next }, value);
        return Ok(());
    }
    let handler = cx.load(reaction, if is_rejected { SECOND } else { FIRST });
    reaction.set_word(FIRST, 0);
    reaction.set_word(SECOND, 0);
    let outcome = run_handler(cx, handler, if is_rejected { Err(value) } else { Ok(value) });
    complete(cx, reaction, outcome);
    Ok(())
}

#[inline]
fn run_handler<'s>(
    cx: &mut Scope<'s>,
    handler: Handle,
    settlement: Result<Handle<'s>, Handle<'s>>,
) -> JsResult<Handle<'s>> {
    match settlement {
        Ok(value) | Err(value) if handler.is_callable() => call(cx, handler, Handle::UNDEFINED, &[value]),
        _ => settlement.map_err(|reason| cx.throw(reason)),
    }
}

/// Runs an async function's body up to its first suspension.
pub fn start_async<'s>(cx: &mut Scope<'s>, body: Handle) -> Handle<'s> {
    let promise = new(cx);
    promise.set_word(FLAGS, RUNNING);
    promise.set_field(cx, FIRST, body);
    resume(cx, promise, ResumeMode::Next, Handle::UNDEFINED);
    promise
}

#[inline(always)]
fn resume<'s>(cx: &mut Scope<'s>, promise: Handle, mut mode: ResumeMode, mut sent: Handle<'s>) {
    let body = cx.load(promise, FIRST);
    loop {
        let outcome =
            function::enter_with(cx, body, Handle::UNDEFINED, Handle::UNDEFINED, &[cx.int(mode as i32), sent][..]);
        let suspension = body.field(cx, function::ENVIRONMENT).word(1) as i32 & 3;
        let awaited = match outcome {
            Ok(awaited) if suspension == Suspension::Await as i32 => awaited,
            _ => {
                promise.set_word(FIRST, 0);
                return complete(cx, promise, outcome);
            }
        };
        if !awaited.is_object() {
            keep_context(cx, promise.get(cx));
            return schedule(cx, promise.get(cx), awaited.get(cx), State::Fulfilled);
        }
        match promise_resolve(cx, awaited) {
            Ok(source) => return subscribe(cx, source.get(cx), promise.get(cx)),
            Err(thrown) => (mode, sent) = (ResumeMode::Throw, cx.catch(thrown)),
        }
    }
}
