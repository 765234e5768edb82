//! <https://tc39.es/ecma262/#sec-iterator-objects>

mod groups;
mod helper;

use super::object::require_object;
use super::promise;
use crate::prelude::*;
use helper::Helper;

static ITERATOR_CLASS: Class = Class::new(Tag::Branded, 0, &ITERATOR_PROTOTYPE).with_capacity(4);

pub static ITERATOR: Intrinsic = Intrinsic::constructor(
    &Native::constructor("Iterator", 0, new_iterator),
    &ITERATOR_PROTOTYPE,
    &[
        Member::method("from", 1, from),
        Member::method("concat", 0, helper::concat),
        Member::method("zip", 1, groups::zip),
        Member::method("zipKeyed", 1, groups::zip_keyed),
    ],
);

pub static ITERATOR_PROTOTYPE: Intrinsic = Intrinsic::object(&[
    Member::accessor(
        "constructor",
        |cx, _, _| Ok(ITERATOR.get(cx)),
        |cx, this, args| set_own(cx, this, name!(cx, "constructor"), args.get(0)),
    ),
    Member::method("reduce", 1, reduce),
    Member::method("toArray", 0, to_array),
    Member::method("forEach", 1, |cx, this, args| search(cx, this, args, "forEach", None).map(|_| Handle::UNDEFINED)),
    Member::method("some", 1, |cx, this, args| {
        search(cx, this, args, "some", Some(true)).map(|found| Handle::boolean(found.is_some()))
    }),
    Member::method("every", 1, |cx, this, args| {
        search(cx, this, args, "every", Some(false)).map(|found| Handle::boolean(found.is_none()))
    }),
    Member::method("find", 1, |cx, this, args| {
        search(cx, this, args, "find", Some(true)).map(|found| found.unwrap_or(Handle::UNDEFINED))
    }),
    Member::method("map", 1, |cx, this, args| helper::with_callback(cx, Helper::Map, this, args.get(0), "map")),
    Member::method("filter", 1, |cx, this, args| {
        helper::with_callback(cx, Helper::Filter, this, args.get(0), "filter")
    }),
    Member::method("take", 1, |cx, this, args| helper::with_limit(cx, Helper::Take, this, args.get(0), "take")),
    Member::method("drop", 1, |cx, this, args| helper::with_limit(cx, Helper::Drop, this, args.get(0), "drop")),
    Member::method("flatMap", 1, |cx, this, args| {
        helper::with_callback(cx, Helper::FlatMap, this, args.get(0), "flatMap")
    }),
    Member::method("chunks", 1, groups::chunks),
    Member::method("windows", 1, groups::windows),
    Member::method("includes", 1, includes),
    Member::method("@@iterator", 0, function::return_this),
    Member::accessor(
        "@@toStringTag",
        |cx, _, _| Ok(cx.root(name!(cx, "Iterator"))),
        |cx, this, args| set_own(cx, this, symbol::TO_STRING_TAG, args.get(0)),
    ),
    Member::method("@@dispose", 0, |cx, this, _| call_return(cx, this, &[]).map(|_| Handle::UNDEFINED)),
])
.on_change(super::array_iterator::on_prototype_change);

pub static ASYNC_ITERATOR_PROTOTYPE: Intrinsic = Intrinsic::object(&[
    Member::method("@@asyncIterator", 0, function::return_this),
    Member::method("@@asyncDispose", 0, async_dispose),
]);

fn new_iterator<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    function::require_new(cx, args, "Iterator")?;
    if args.new_target().is(args.callee()) {
        return Err(type_error!(cx, "Abstract class Iterator not directly constructable"));
    }
    ITERATOR_CLASS.construct(cx, args)
}

/// <https://tc39.es/ecma262/#sec-SetterThatIgnoresPrototypeProperties>
fn set_own<'s>(cx: &mut Scope<'s>, this: Handle, key: Key, value: Handle) -> JsResult<Handle<'s>> {
    require_object(cx, this, "The setter of Iterator.prototype")?;
    if ITERATOR_PROTOTYPE.is(cx, this) {
        return Err(type_error!(cx, "Cannot assign to read only property '{key}' of object '#<Iterator>'"));
    }
    if has_own_property(cx, this, key)? {
        set(cx, this, key, value)
    } else {
        create_data_property_or_throw(cx, this, key, value)
    }
    .map(|()| Handle::UNDEFINED)
}

/// `None` if the iterator has no `return`.
fn call_return<'s>(cx: &mut Scope<'s>, iterator: Handle, arguments: &[Handle]) -> JsResult<Option<Handle<'s>>> {
    get_method(cx, iterator, name!(cx, "return"))?.map(|method| call(cx, method, iterator, arguments)).transpose()
}

fn async_dispose<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    let result = promise::new(cx);
    let resume: promise::Reaction = |cx, [result, _], settlement| {
        promise::complete(cx, result, settlement.map(|_| Handle::UNDEFINED).map_err(|reason| cx.throw(reason)));
        Ok(())
    };
    let closing = call_return(cx, this, &[]);
    match closing
        .and_then(|closing| closing.map(|closing| promise::await_value(cx, closing, resume, [result; 2])).transpose())
    {
        Ok(Some(())) => {}
        outcome => promise::complete(cx, result, outcome.map(|_| Handle::UNDEFINED)),
    }
    Ok(result)
}

/// <https://tc39.es/ecma262/#sec-getiteratorflattenable>, but for reading `next`.
fn open_flattenable<'s>(cx: &mut Scope<'s>, value: Handle<'s>, method: &str) -> JsResult<Handle<'s>> {
    let iterator = get_method(cx, value, symbol::ITERATOR)?.map_or(Ok(value), |open| call(cx, open, value, &[]))?;
    require_object(cx, iterator, method).map(|()| iterator)
}

/// Its slots are an iterator and its `next`.
static WRAPPER: Class = Class::new(Tag::Branded, 2, &WRAPPER_PROTOTYPE);

static WRAPPER_PROTOTYPE: Intrinsic = Intrinsic::object(&[
    Member::method("next", 0, |cx, this, _| {
        WRAPPER.require(cx, this, "%WrapForValidIteratorPrototype%.next")?;
        call(cx, cx.load(this, FIRST_FIELD + 1), cx.load(this, FIRST_FIELD), &[])
    }),
    Member::method("return", 0, |cx, this, _| {
        WRAPPER.require(cx, this, "%WrapForValidIteratorPrototype%.return")?;
        Ok(call_return(cx, cx.load(this, FIRST_FIELD), &[])?
            .unwrap_or_else(|| iterator::new_result(cx, Handle::UNDEFINED, true)))
    }),
])
.with_parent(&ITERATOR_PROTOTYPE);

fn from<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !args.get(0).is_string() {
        require_object(cx, args.get(0), "Iterator.from")?;
    }
    let iterator = open_flattenable(cx, args.get(0), "Iterator.from")?;
    let (next, prototype) = (get(cx, iterator, name!(cx, "next"))?, ITERATOR_PROTOTYPE.get(cx));
    if inherits_from(cx, iterator, prototype)? {
        return Ok(iterator);
    }
    let wrapper = WRAPPER.create(cx);
    wrapper.set_fields(cx, FIRST_FIELD, &[iterator.get(cx), next.get(cx)]);
    Ok(wrapper)
}

/// Starts a method: checks `this`, closes it if `check` finds fault with the arguments, and only then reads `next`.
fn open<'s, T>(
    cx: &mut Scope<'s>,
    this: Handle<'s>,
    method: &str,
    check: impl FnOnce(&mut Scope<'s>) -> JsResult<T>,
) -> JsResult<(IteratorRecord<'s>, T)> {
    if !this.is_object() {
        return Err(type_error!(cx, "Iterator.prototype.{method} called on non-object"));
    }
    let checked = check(cx).map_err(|thrown| IteratorRecord::resume(this, Handle::UNDEFINED, 0).abandon(cx, thrown))?;
    Ok((IteratorRecord::direct(cx, this)?, checked))
}

/// Whether a whole number can be a count of values.
fn is_count(whole: f64) -> bool {
    whole == f64::INFINITY || (0.0..=MAX_SAFE_INTEGER as f64).contains(&whole)
}

fn includes<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (source, mut skipped) = open(cx, this, "includes", |cx| {
        match args.get(1).to_option().map_or(Some(0.0), Peek::number_value).filter(|count| *count == count.trunc()) {
            None => Err(type_error!(cx, "{} is not an integer", describe(cx, args.get(1)))),
            Some(count) if is_count(count) => Ok(count),
            Some(_) => Err(range_error!(cx, "{} is out of range", describe(cx, args.get(1)))),
        }
    })?;
    loop {
        let cx = &mut *cx.nested();
        let Some(value) = source.step(cx)? else { return Ok(Handle::FALSE) };
        if skipped <= 0.0 && same_value_zero(value.get(cx), args.get(0).get(cx)) {
            return source.close(cx).map(|()| Handle::TRUE);
        }
        skipped -= 1.0;
    }
}

fn to_array<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    let ((source, ()), list) = (open(cx, this, "toArray", |_| Ok(()))?, array::with_capacity(cx, 0));
    source.append_to(cx, list).map(|()| list)
}

fn reduce<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (source, ()) = open(cx, this, "reduce", |cx| require_callable(cx, args.get(0)))?;
    let first = if args.len() > 1 { Some(args.get(1)) } else { source.step(cx)? };
    let Some(first) = first else { return Err(type_error!(cx, "Reduce of a done iterator with no initial value")) };
    let (accumulator, mut index) = (cx.variable(first), (args.len() < 2) as u64);
    source.for_each(cx, |cx, value| {
        accumulator.set(call(cx, args.get(0), Handle::UNDEFINED, &[accumulator.handle(), value, cx.unsigned(index)])?);
        index += 1;
        Ok(())
    })?;
    Ok(accumulator.handle())
}

/// The first value for which the callback's result has the truth that is wanted.
fn search<'s>(
    cx: &mut Scope<'s>,
    this: Handle<'s>,
    args: Args,
    method: &str,
    wanted: Option<bool>,
) -> JsResult<Option<Handle<'s>>> {
    let (source, ()) = open(cx, this, method, |cx| require_callable(cx, args.get(0)))?;
    for index in 0.. {
        let mut round = cx.nested();
        let cx = &mut *round;
        let Some(value) = source.step(cx)? else { break };
        let verdict = call(cx, args.get(0), Handle::UNDEFINED, &[value, cx.unsigned(index)])
            .map_err(|thrown| source.abandon(cx, thrown))?;
        if wanted == Some(verdict.is_truthy()) {
            source.close(cx)?;
            return Ok(Some(round.escape(value)));
        }
    }
    Ok(None)
}
