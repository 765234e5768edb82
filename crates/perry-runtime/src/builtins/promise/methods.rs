//! The `Promise` constructor and its prototype.

use super::combinators::{Combinator, combine};
use super::*;
use crate::object::Template;

pub static PROMISE: Intrinsic = Intrinsic::constructor(
    &Native::constructor("Promise", 1, new_promise),
    &PROMISE_PROTOTYPE,
    &[
        Member::method("all", 1, |cx, this, args| combine(cx, Combinator::All, this, args.get(0))),
        Member::method("allSettled", 1, |cx, this, args| combine(cx, Combinator::AllSettled, this, args.get(0))),
        Member::method("any", 1, |cx, this, args| combine(cx, Combinator::Any, this, args.get(0))),
        Member::method("resolve", 1, |cx, this, args| resolve_as(cx, this, args.get(0))),
        Member::method("withResolvers", 0, with_resolvers),
        Member::method("race", 1, |cx, this, args| combine(cx, Combinator::Race, this, args.get(0))),
        Member::method("reject", 1, reject_as),
        Member::method("try", 1, promise_try),
        Member::species(),
    ],
)
.on_change(on_change);

pub static PROMISE_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &PROMISE,
    &[
        Member::method("then", 2, then),
        Member::method("catch", 1, |cx, this, args| {
            invoke(cx, this, name!(cx, "then"), &[Handle::UNDEFINED, args.get(0)])
        }),
        Member::method("finally", 1, finally),
        Member::to_string_tag("Promise"),
    ],
)
.on_change(on_change);

fn on_change(cx: &Scope, key: Option<Key>) {
    if key.is_some_and(|key| {
        [name!(cx, "then"), name!(cx, "constructor"), name!(cx, "resolve"), symbol::SPECIES].contains(&key)
    }) {
        cx.isolate().promise_is_patched.set(true);
    }
}

/// <https://tc39.es/ecma262/#sec-promisecapability-records>
#[derive(Clone, Copy)]
pub struct Capability<'s> {
    pub promise: Handle<'s>,
    pub resolve: Handle<'s>,
    pub reject: Handle<'s>,
}

impl<'s> Capability<'s> {
    pub fn new(cx: &mut Scope<'s>, constructor: Handle) -> JsResult<Self> {
        static EXECUTOR: Native = Native::new("", 2, |cx, _, args| {
            if !args.captured(cx, 0).is_undefined() || !args.captured(cx, 1).is_undefined() {
                return Err(type_error!(cx, "Promise executor has already been invoked with non-undefined arguments"));
            }
            (0..2).for_each(|index| args.set_captured(cx, index, args.get(index)));
            Ok(Handle::UNDEFINED)
        });
        if PROMISE.is(cx, constructor) {
            let promise = new(cx);
            let [resolve, reject] = resolving_functions(cx, promise);
            return Ok(Self { promise, resolve, reject });
        }
        let functions = cx.new_vector_of(&[Handle::UNDEFINED; 2]);
        let executor = function::new(cx, EXECUTOR.record(), functions);
        let promise = construct(cx, constructor, &[executor])?;
        let (resolve, reject) = (cx.load(functions, 1), cx.load(functions, 2));
        if !resolve.is_callable() || !reject.is_callable() {
            return Err(type_error!(cx, "Promise resolve or reject function is not callable"));
        }
        Ok(Self { promise, resolve, reject })
    }

    /// Resolves or rejects, and gives the promise.
    pub fn complete(self, cx: &mut Scope<'s>, outcome: JsResult<Handle<'s>>) -> JsResult<Handle<'s>> {
        let (function, value) =
            outcome.map_or_else(|thrown| (self.reject, cx.catch(thrown)), |value| (self.resolve, value));
        call(cx, function, Handle::UNDEFINED, &[value]).map(|_| self.promise)
    }
}

fn new_promise<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if args.new_target().is_undefined() {
        return Err(type_error!(cx, "Promise constructor cannot be invoked without 'new'"));
    }
    if !args.get(0).is_callable() {
        return Err(type_error!(cx, "Promise resolver {} is not a function", describe(cx, args.get(0))));
    }
    let promise = PROMISE_CLASS.construct(cx, args)?;
    run_executor(cx, promise, args.get(0), Handle::UNDEFINED).map(|()| promise)
}

pub(super) fn require_object(cx: &mut Scope, this: Handle, method: &str) -> JsResult<()> {
    if this.is_object() { Ok(()) } else { Err(type_error!(cx, "{method} called on non-object")) }
}

fn resolve_as<'s>(cx: &mut Scope<'s>, constructor: Handle, value: Handle<'s>) -> JsResult<Handle<'s>> {
    if PROMISE.is(cx, constructor) {
        return promise_resolve(cx, value);
    }
    require_object(cx, constructor, "PromiseResolve")?;
    if value.has_tag(Tag::Promise) && get(cx, value, name!(cx, "constructor"))?.is(constructor) {
        return Ok(value);
    }
    Capability::new(cx, constructor)?.complete(cx, Ok(value))
}

fn reject_as<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_object(cx, this, "PromiseReject")?;
    Capability::new(cx, this)?.complete(cx, Err(cx.throw(args.get(0))))
}

fn with_resolvers<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    static RESOLVERS: Template<3> = Template(["promise", "resolve", "reject"]);
    let Capability { promise, resolve, reject } = Capability::new(cx, this)?;
    Ok(RESOLVERS.create(cx, [promise, resolve, reject]))
}

fn promise_try<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_object(cx, this, "Promise.try")?;
    let capability = Capability::new(cx, this)?;
    let outcome = call_with(cx, args.get(0), Handle::UNDEFINED, args.skip(1));
    capability.complete(cx, outcome)
}

fn then<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !is_plain(cx, this) {
        PROMISE_CLASS.require(cx, this, "Promise.prototype.then")?;
        if let Some(constructor) = species_constructor(cx, this)?.filter(|&constructor| !PROMISE.is(cx, constructor)) {
            let capability = Capability::new(cx, constructor)?;
            let handlers = cx.new_vector_of(&[args.get(0), args.get(1)]);
            let functions = cx.new_vector_of(&[capability.resolve, capability.reject]);
            on_settled(cx, this, settle_capability, [handlers, functions]);
            return Ok(capability.promise);
        }
    }
    Ok(perform_then(cx, this, args.get(0), args.get(1)))
}

fn settle_capability<'s>(
    cx: &mut Scope<'s>,
    [handlers, functions]: [Handle<'s>; 2],
    settlement: Result<Handle<'s>, Handle<'s>>,
) -> JsResult<()> {
    let outcome = run_handler(cx, cx.load(handlers, 1 + settlement.is_err() as usize), settlement);
    let capability =
        Capability { promise: Handle::UNDEFINED, resolve: cx.load(functions, 1), reject: cx.load(functions, 2) };
    capability.complete(cx, outcome).map(drop)
}

fn finally<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    static THEN_FINALLY: Native = Native::new("", 1, |cx, _, args| run_finally(cx, args, &RETURN_CAPTURED));
    static CATCH_FINALLY: Native = Native::new("", 1, |cx, _, args| run_finally(cx, args, &THROW_CAPTURED));
    static RETURN_CAPTURED: Native = Native::new("", 0, |cx, _, args| Ok(args.captured(cx, 0)));
    static THROW_CAPTURED: Native = Native::new("", 0, |cx, _, args| Err(cx.throw(args.captured(cx, 0))));

    require_object(cx, this, "Promise.prototype.finally")?;
    let (constructor, callback) = (species_constructor(cx, this)?.unwrap_or_else(|| PROMISE.get(cx)), args.get(0));
    let handlers = [&THEN_FINALLY, &CATCH_FINALLY].map(|native| {
        if callback.is_callable() { function::new_native(cx, native, &[callback, constructor]) } else { callback }
    });
    invoke(cx, this, name!(cx, "then"), &handlers)
}

fn run_finally<'s>(cx: &mut Scope<'s>, args: Args<'s>, afterwards: &'static Native) -> JsResult<Handle<'s>> {
    let result = call(cx, args.captured(cx, 0), Handle::UNDEFINED, &[])?;
    let promise = resolve_as(cx, args.captured(cx, 1), result)?;
    let afterwards = function::new_native(cx, afterwards, &[args.get(0)]);
    invoke(cx, promise, name!(cx, "then"), &[afterwards])
}
