//! <https://tc39.es/ecma262/#sec-managing-memory>

use super::weak::{can_be_held_weakly, new_pairs};
use super::{SET_CLASS, checked, set_add};
use crate::prelude::*;
use std::cell::{Cell, RefCell};

/// In a WeakRef: its weak pair. In a registry: an array of each registration's weak pairs and held value in turn.
const CONTENTS: usize = FIRST_FIELD;
const CALLBACK: usize = FIRST_FIELD + 1;
// The keys in a vector of weak pairs, which are `null` once they have died.
const TARGET: usize = 1;
const TOKEN: usize = 3;

#[derive(Default)]
struct Weakness {
    /// A Set of the targets that must outlive the current job.
    kept: Cell<Option<Persistent>>,
    /// A weak pair for each registry.
    registries: RefCell<Vec<Persistent>>,
    /// How many major collections there had been when the registries were last looked at.
    swept_at: Cell<u64>,
}

fn weak_pairs<'s>(cx: &mut Scope<'s>, keys: &[Handle]) -> Handle<'s> {
    let pairs = new_pairs(cx, keys.len());
    keys.iter().enumerate().for_each(|(index, &key)| pairs.set_field(cx, 1 + index * 2, key));
    pairs
}

fn keep<'s>(cx: &mut Scope<'s>, target: Handle<'s>) -> JsResult<Handle<'s>> {
    let state = cx.isolate().state::<Weakness>();
    let kept = state.kept.take().map(|kept| kept.release(cx)).unwrap_or_else(|| SET_CLASS.create(cx));
    state.kept.set(Some(Persistent::new(cx, kept)));
    set_add(cx, kept, target).map(|()| target)
}

/// <https://tc39.es/ecma262/#sec-clear-kept-objects>
pub fn clear_kept_objects(cx: &Scope) {
    cx.isolate().state::<Weakness>().kept.take().map(|kept| kept.release(cx));
}

static WEAK_REF_CLASS: Class = Class::new(Tag::WeakRef, 1, &WEAK_REF_PROTOTYPE);

pub static WEAK_REF: Intrinsic =
    Intrinsic::constructor(&Native::constructor("WeakRef", 1, new_weak_ref), &WEAK_REF_PROTOTYPE, &[]);

static WEAK_REF_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &WEAK_REF,
    &[
        Member::method(
            "deref",
            0,
            checked!(WEAK_REF_CLASS, "WeakRef.prototype.deref", |cx, this, _| weak_ref_target(cx, this)
                .map_or(Ok(Handle::UNDEFINED), |target| keep(cx, target))),
        ),
        Member::to_string_tag("WeakRef"),
    ],
);

pub fn weak_ref_target<'s>(cx: &Scope<'s>, weak_ref: Handle) -> Option<Handle<'s>> {
    Some(cx.load(weak_ref.field(cx, CONTENTS), TARGET)).filter(|target| !target.is_null())
}

fn new_weak_ref<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    function::require_new(cx, args, "WeakRef")?;
    if !can_be_held_weakly(args.get(0)) {
        return Err(type_error!(cx, "WeakRef: invalid target"));
    }
    let (weak_ref, pair) = (WEAK_REF_CLASS.construct(cx, args)?, weak_pairs(cx, &[args.get(0)]));
    weak_ref.set_field(cx, CONTENTS, pair);
    keep(cx, args.get(0)).map(|_| weak_ref)
}

static REGISTRY_CLASS: Class = Class::new(Tag::FinalizationRegistry, 2, &REGISTRY_PROTOTYPE);

pub static FINALIZATION_REGISTRY: Intrinsic =
    Intrinsic::constructor(&Native::constructor("FinalizationRegistry", 1, new_registry), &REGISTRY_PROTOTYPE, &[]);

static REGISTRY_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &FINALIZATION_REGISTRY,
    &[
        Member::method("register", 2, register),
        Member::method("unregister", 1, unregister),
        Member::to_string_tag("FinalizationRegistry"),
    ],
);

fn new_registry<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    function::require_new(cx, args, "FinalizationRegistry")?;
    if !args.get(0).is_callable() {
        return Err(type_error!(cx, "FinalizationRegistry: cleanup must be callable"));
    }
    let (registry, registrations) = (REGISTRY_CLASS.construct(cx, args)?, array::with_capacity(cx, 0));
    registry.set_field(cx, CONTENTS, registrations);
    registry.set_field(cx, CALLBACK, args.get(0));
    let pair = weak_pairs(cx, &[registry]);
    cx.isolate().state::<Weakness>().registries.borrow_mut().push(Persistent::new(cx, pair));
    Ok(registry)
}

fn require_token(cx: &mut Scope, token: Handle) -> JsResult<()> {
    if can_be_held_weakly(token) {
        Ok(())
    } else {
        Err(type_error!(cx, "Invalid unregisterToken ('{}')", describe(cx, token)))
    }
}

fn register<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    REGISTRY_CLASS.require(cx, this, "FinalizationRegistry.prototype.register")?;
    let (target, held, token) = (args.get(0), args.get(1), args.get(2));
    if !can_be_held_weakly(target) {
        return Err(type_error!(cx, "FinalizationRegistry.prototype.register: invalid target"));
    }
    if target.is(held) {
        return Err(type_error!(cx, "FinalizationRegistry.prototype.register: target and holdings must not be same"));
    }
    token.to_option().map_or(Ok(()), |token| require_token(cx, token))?;
    let (registrations, pairs) = (cx.load(this, CONTENTS), weak_pairs(cx, &[target, token]));
    array::push(cx, registrations, pairs);
    array::push(cx, registrations, held);
    Ok(Handle::UNDEFINED)
}

/// Removes the registrations whose target or token, as `word` says, is `key`, and gives an array of their held values.
fn remove_where<'s>(cx: &mut Scope<'s>, registry: Handle, word: usize, key: Handle) -> Handle<'s> {
    let (registrations, removed) = (cx.load(registry, CONTENTS), array::with_capacity(cx, 0));
    let mut kept = 0;
    for index in (0..array::length(registrations) as usize).step_by(2) {
        let registration = &array::elements(registrations.get(cx))[index..index + 2];
        if registration[0].at(word).is(key) {
            array::push(cx, removed, cx.root(registration[1]));
        } else {
            array::move_elements(cx, registrations, index..index + 2, kept);
            kept += 2;
        }
    }
    array::set_dense_length(cx, registrations, kept);
    removed
}

fn unregister<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    REGISTRY_CLASS.require(cx, this, "FinalizationRegistry.prototype.unregister")?;
    require_token(cx, args.get(0))?;
    Ok(Handle::boolean(array::length(remove_where(cx, this, TOKEN, args.get(0))) != 0))
}

/// Queues a job for each registration whose target has died since the last call.
pub fn run_finalizers(cx: &mut Scope) {
    let (state, majors) = (cx.isolate().state::<Weakness>(), cx.isolate().heap_statistics().major);
    if state.swept_at.replace(majors) == majors {
        return;
    }
    for pair in state.registries.take() {
        let cx = &mut *cx.nested();
        let registry = cx.load(pair.handle(), TARGET);
        if registry.is_null() {
            pair.release(cx);
            continue;
        }
        state.registries.borrow_mut().push(pair);
        for &held in array::elements(remove_where(cx, registry, TARGET, Handle::NULL).get(cx)) {
            let finalize: jobs::Job =
                |cx, [callback, held, _]| call(cx, callback, Handle::UNDEFINED, &[held]).map(drop);
            jobs::enqueue(cx, finalize, [registry.field(cx, CALLBACK), held, Value::EMPTY]);
        }
    }
}
