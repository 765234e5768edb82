//! <https://tc39.es/ecma262/#sec-generator-objects>
//!
//! The compiler turns a generator's code into a state machine; see [`perry_abi::calls::coroutine`].

use super::function::{FUNCTION, FUNCTION_PROTOTYPE};
use super::iterator::ITERATOR_PROTOTYPE;
use crate::evaluator;
use crate::prelude::*;
use perry_abi::calls::coroutine::{ResumeMode, Suspension};
use perry_abi::cell::generator as abi;

pub use abi::State;

pub use super::async_generator::{ASYNC_GENERATOR_FUNCTION_PROTOTYPE, ASYNC_GENERATOR_PROTOTYPE};

/// The closure of the state machine, or `undefined` once it has finished.
pub(super) const BODY: usize = word_at(abi::BODY);
/// A [`State`].
pub(super) const STATE: usize = word_at(abi::STATE);

/// The state of a generator or of an async one.
#[inline]
pub fn state(generator: impl Peek) -> State {
    [State::Unstarted, State::Suspended, State::Running, State::Finished][generator.word(STATE) as usize & 3]
}

#[inline]
pub(super) fn set_state(cx: &Scope, generator: impl Peek, state: State) {
    generator.set_word(STATE, state as u64);
    if state == State::Finished {
        generator.set_field(cx, BODY, Value::UNDEFINED);
    }
}

pub static GENERATOR: Class = Class::new(Tag::Generator, 2, &GENERATOR_PROTOTYPE).with_stepper(step);

static GENERATOR_FUNCTION: Intrinsic = Intrinsic::constructor(
    &Native::constructor("GeneratorFunction", 1, |cx, _, args| evaluator::new_function(cx, "function*", args)),
    &GENERATOR_FUNCTION_PROTOTYPE,
    &[],
)
.with_parent(&FUNCTION);

pub static GENERATOR_FUNCTION_PROTOTYPE: Intrinsic = Intrinsic::object(&[
    Member::intrinsic("prototype", &GENERATOR_PROTOTYPE).with_attributes(Attributes::CONFIGURABLE),
    Member::intrinsic("constructor", &GENERATOR_FUNCTION).with_attributes(Attributes::CONFIGURABLE),
    Member::to_string_tag("GeneratorFunction"),
])
.with_parent(&FUNCTION_PROTOTYPE);

pub static GENERATOR_PROTOTYPE: Intrinsic = Intrinsic::object(&[
    Member::intrinsic("constructor", &GENERATOR_FUNCTION_PROTOTYPE).with_attributes(Attributes::CONFIGURABLE),
    Member::stepping(&GENERATOR, 1, |cx, this, args| method(cx, this, ResumeMode::Next, args.get(0))),
    Member::method("return", 1, |cx, this, args| method(cx, this, ResumeMode::Return, args.get(0))),
    Member::method("throw", 1, |cx, this, args| method(cx, this, ResumeMode::Throw, args.get(0))),
    Member::to_string_tag("Generator"),
])
.with_parent(&ITERATOR_PROTOTYPE);

/// A generator of either class, for a call of `function`.
pub(crate) fn new<'s>(cx: &mut Scope<'s>, class: &'static Class, function: Handle, body: Handle) -> Handle<'s> {
    // The property cannot be made an accessor, so no user code runs.
    let prototype = get(cx, function, name!(cx, "prototype")).ok().filter(|prototype| prototype.is_object());
    let generator = match prototype {
        Some(prototype) => class.create_with_prototype(cx, prototype),
        None => class.create(cx),
    };
    generator.set_field(cx, BODY, body);
    generator
}

/// Runs the body until it next suspends. The caller sets the state.
#[inline(always)]
pub(super) fn run<'s>(
    cx: &mut Scope<'s>,
    generator: Handle,
    mode: ResumeMode,
    sent: Handle,
) -> JsResult<(Suspension, Handle<'s>)> {
    let body = cx.load(generator, BODY);
    let value = function::enter_with(cx, body, Handle::UNDEFINED, Handle::UNDEFINED, &[cx.int(mode as i32), sent][..])?;
    Ok((suspension(cx, body), value))
}

#[inline(always)]
fn suspension(cx: &Scope, body: impl Peek) -> Suspension {
    let state = body.field(cx, function::ENVIRONMENT).word(1) as usize;
    [Suspension::Return, Suspension::Yield, Suspension::Await, Suspension::YieldResult][state & 3]
}

/// <https://tc39.es/ecma262/#sec-generatorresumeabrupt>, and GeneratorResume.
#[inline(always)]
fn resume<'s>(
    cx: &mut Scope<'s>,
    generator: Handle,
    mode: ResumeMode,
    sent: Handle<'s>,
) -> JsResult<(Suspension, Handle<'s>)> {
    match (state(generator), mode) {
        (State::Suspended, _) | (State::Unstarted, ResumeMode::Next) => {}
        (State::Running, _) => return Err(type_error!(cx, "Generator is already running")),
        (State::Unstarted | State::Finished, _) => {
            set_state(cx, generator, State::Finished);
            return match mode {
                ResumeMode::Next => Ok((Suspension::Return, Handle::UNDEFINED)),
                ResumeMode::Return => Ok((Suspension::Return, sent)),
                ResumeMode::Throw => Err(cx.throw(sent)),
            };
        }
    }
    set_state(cx, generator, State::Running);
    let outcome = run(cx, generator, mode, sent);
    settle(cx, generator, outcome)
}

#[inline(always)]
fn settle<'s>(
    cx: &Scope,
    generator: Handle,
    outcome: JsResult<(Suspension, Handle<'s>)>,
) -> JsResult<(Suspension, Handle<'s>)> {
    let is_over = matches!(outcome, Err(_) | Ok((Suspension::Return, _)));
    set_state(cx, generator, if is_over { State::Finished } else { State::Suspended });
    outcome
}

pub(crate) fn method_name(mode: ResumeMode) -> &'static str {
    ["next", "throw", "return"][mode as usize]
}

#[inline]
pub(crate) fn method<'s>(cx: &mut Scope<'s>, this: Handle, mode: ResumeMode, sent: Handle<'s>) -> JsResult<Handle<'s>> {
    if !this.has_tag(Tag::Generator) {
        return Err(type_error!(
            cx,
            "{} method called on incompatible receiver {}",
            method_name(mode),
            describe(cx, this)
        ));
    }
    Ok(match resume(cx, this, mode, sent)? {
        (Suspension::YieldResult, result) => result,
        (suspension, value) => iterator::new_result(cx, value, suspension == Suspension::Return),
    })
}

fn step<'s>(cx: &mut Scope<'s>, generator: Handle) -> JsResult<Option<Handle<'s>>> {
    let suspended = resume(cx, generator, ResumeMode::Next, Handle::UNDEFINED)?;
    stepped_value(cx, suspended)
}

#[inline(always)]
pub(crate) fn resume_generator<'s>(cx: &mut Scope<'s>, generator: Handle, sent: Handle<'s>) -> JsResult<Handle<'s>> {
    resume(cx, generator, ResumeMode::Next, sent).map(|(_, value)| value)
}

#[inline(always)]
pub(crate) fn last_suspension(cx: &Scope, generator: Value) -> Value<'static> {
    let body = generator.at(BODY).to_option();
    Value::int(body.map_or(Suspension::Return, |body| suspension(cx, body)) as i32)
}

#[inline(always)]
pub(crate) fn can_resume(_: &Scope, next: Value, generator: Value) -> bool {
    let is_original = next.has_tag(Tag::Function) && next.word(function::ENVIRONMENT) == &raw const GENERATOR as u64;
    is_original && generator.has_tag(Tag::Generator) && matches!(state(generator), State::Unstarted | State::Suspended)
}

pub(crate) fn enter_generator<'h>(cx: &'h Scope, generator: Value<'h>) -> Value<'h> {
    set_state(cx, generator, State::Running);
    generator.at(BODY)
}

pub(crate) fn yielded(cx: &Scope, generator: Value, body: Value) -> bool {
    let has_yielded = suspension(cx, body) == Suspension::Yield;
    if has_yielded {
        set_state(cx, generator, State::Suspended);
    }
    has_yielded
}

pub(crate) fn leave_generator(cx: &Scope, generator: Value, threw: Value) -> Value<'static> {
    let is_over = threw.is_truthy() || suspension(cx, generator.at(BODY)) == Suspension::Return;
    set_state(cx, generator, if is_over { State::Finished } else { State::Suspended });
    if is_over { Value::UNDEFINED } else { Value::boolean(true) }
}

fn stepped_value<'s>(cx: &mut Scope<'s>, suspended: (Suspension, Handle<'s>)) -> JsResult<Option<Handle<'s>>> {
    match suspended {
        (Suspension::Return, _) => Ok(None),
        (Suspension::YieldResult, result) if get(cx, result, name!(cx, "done"))?.is_truthy() => Ok(None),
        (Suspension::YieldResult, result) => get(cx, result, name!(cx, "value")).map(Some),
        (_, value) => Ok(Some(value)),
    }
}
