//! `Promise.all`, `allSettled`, `any` and `race`.

use super::methods::require_object;
use super::*;
use crate::error::ErrorKind;
use crate::object::Template;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Combinator {
    All,
    AllSettled,
    Any,
    Race,
}

// The words of a tally, which the reactions to all the elements share.
const COMBINATOR: usize = 1;
const RESULTS: usize = 2;
/// The elements still to settle, and one more until the iteration has ended.
const REMAINING: usize = 3;
const RESOLVE: usize = 4;
const REJECT: usize = 5;

impl Combinator {
    pub fn name(self) -> &'static str {
        ["all", "allSettled", "any", "race"][self as usize]
    }

    fn of(tally: impl Peek) -> Self {
        [Self::All, Self::AllSettled, Self::Any, Self::Race][tally.word(COMBINATOR) as usize]
    }

    /// Whether such a settlement of an element settles the whole.
    fn is_decisive(self, is_rejection: bool) -> bool {
        self == Self::Race || self == if is_rejection { Self::All } else { Self::Any }
    }
}

pub(super) fn combine<'s>(
    cx: &mut Scope<'s>,
    combinator: Combinator,
    constructor: Handle<'s>,
    iterable: Handle,
) -> JsResult<Handle<'s>> {
    require_object(
        cx,
        constructor,
        ["Promise.all", "Promise.allSettled", "Promise.any", "Promise.race"][combinator as usize],
    )?;
    let capability = Capability::new(cx, constructor)?;
    let results =
        array::with_capacity(cx, if array::is_dense(iterable) { array::length(iterable) as usize } else { 0 });
    let tally = cx.new_vector_of(&[Handle::EMPTY, results, Handle::EMPTY, capability.resolve, capability.reject]);
    tally.set_word(COMBINATOR, combinator as u64);
    tally.set_word(REMAINING, 1);
    match subscribe_to_all(cx, tally, constructor, iterable) {
        Ok(()) => Ok(capability.promise),
        Err(thrown) => capability.complete(cx, Err(thrown)),
    }
}

fn subscribe_to_all(cx: &mut Scope, tally: Handle, constructor: Handle, iterable: Handle) -> JsResult<()> {
    let resolve = get(cx, constructor, name!(cx, "resolve"))?;
    if !resolve.is_callable() {
        return Err(type_error!(cx, "Promise resolve or reject function is not callable"));
    }
    let is_original = PROMISE.is(cx, constructor) && !cx.isolate().promise_is_patched.get();
    let results = cx.load(tally, RESULTS);
    iterate(cx, iterable, |cx, element| {
        let index = cx.unsigned(array::length(results));
        array::push(cx, results, Handle::EMPTY);
        let promise =
            if is_original { promise_resolve(cx, element) } else { call(cx, resolve, constructor, &[element]) }?;
        tally.set_word(REMAINING, tally.word(REMAINING) + 1);
        if is_original && is_plain(cx, promise) {
            on_settled(cx, promise, ON_ELEMENT, [tally, index]);
            return Ok(());
        }
        static ON_FULFILLED: Native = Native::new("", 1, |cx, _, args| record_once(cx, args, Ok(args.get(0))));
        static ON_REJECTED: Native = Native::new("", 1, |cx, _, args| record_once(cx, args, Err(args.get(0))));
        let shared = cx.new_vector_of(&[tally, index]);
        let handlers =
            [(false, RESOLVE, &ON_FULFILLED), (true, REJECT, &ON_REJECTED)].map(|(is_rejection, word, native)| {
                if Combinator::of(tally).is_decisive(is_rejection) {
                    cx.load(tally, word)
                } else {
                    function::new(cx, native.record(), shared)
                }
            });
        invoke(cx, promise, name!(cx, "then"), &handlers).map(drop)
    })?;
    if Combinator::of(tally) == Combinator::Any && tally.word(REMAINING) == 1 {
        let error = aggregate_error(cx, results);
        return Err(cx.throw(error));
    }
    count_down(cx, tally).map(drop)
}

static ON_ELEMENT: Reaction = |cx, [tally, index], settlement| record(cx, tally, index, settlement).map(drop);

/// If a native reaction is that of an element: the combined promise, and how it is combined.
pub(super) fn whole_of(reaction: Value<'_>) -> Option<(Value<'_>, Combinator)> {
    let tally = (reaction.word(RESULT) == ON_ELEMENT as usize as u64).then(|| reaction.at(FIRST))?;
    // Only the original constructor gets here, so this is a resolving function.
    Some((tally.at(RESOLVE).at(function::ENVIRONMENT).at(1), Combinator::of(tally)))
}

fn record_once<'s>(
    cx: &mut Scope<'s>,
    args: Args<'s>,
    settlement: Result<Handle<'s>, Handle<'s>>,
) -> JsResult<Handle<'s>> {
    let Some(tally) = args.captured(cx, 0).to_option() else { return Ok(Handle::UNDEFINED) };
    args.set_captured(cx, 0, Value::UNDEFINED);
    record(cx, tally, args.captured(cx, 1), settlement)
}

fn record<'s>(
    cx: &mut Scope<'s>,
    tally: Handle,
    index: Handle,
    settlement: Result<Handle<'s>, Handle<'s>>,
) -> JsResult<Handle<'s>> {
    static FULFILLED: Template<2> = Template(["status", "value"]);
    static REJECTED: Template<2> = Template(["status", "reason"]);
    let result = match (Combinator::of(tally), settlement) {
        (combinator, Ok(value) | Err(value)) if combinator.is_decisive(settlement.is_err()) => {
            return call(
                cx,
                cx.load(tally, if settlement.is_err() { REJECT } else { RESOLVE }),
                Handle::UNDEFINED,
                &[value],
            );
        }
        (Combinator::AllSettled, Ok(value)) => FULFILLED.create(cx, [cx.root(name!(cx, "fulfilled")), value]),
        (Combinator::AllSettled, Err(reason)) => REJECTED.create(cx, [cx.root(name!(cx, "rejected")), reason]),
        (_, Ok(value) | Err(value)) => value,
    };
    array::set_element(cx, tally.field(cx, RESULTS), index.bits() as u32 as usize, result);
    count_down(cx, tally)
}

fn count_down<'s>(cx: &mut Scope<'s>, tally: Handle) -> JsResult<Handle<'s>> {
    tally.set_word(REMAINING, tally.word(REMAINING) - 1);
    let results = cx.load(tally, RESULTS);
    let (word, value) = match Combinator::of(tally) {
        Combinator::All | Combinator::AllSettled if tally.word(REMAINING) == 0 => (RESOLVE, results),
        Combinator::Any if tally.word(REMAINING) == 0 => (REJECT, aggregate_error(cx, results)),
        _ => return Ok(Handle::UNDEFINED),
    };
    call(cx, cx.load(tally, word), Handle::UNDEFINED, &[value])
}

fn aggregate_error<'s>(cx: &mut Scope<'s>, errors: Handle) -> Handle<'s> {
    let message = string::from_str(cx, "All promises were rejected");
    let error = error::new(cx, ErrorKind::Aggregate, message);
    object::add(cx, error, name!(cx, "errors"), errors, Attributes::HIDDEN);
    error
}
