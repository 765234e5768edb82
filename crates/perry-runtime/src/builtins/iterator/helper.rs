//! <https://tc39.es/ecma262/#sec-iterator-helper-objects>

use super::*;

const KIND: usize = FIRST_FIELD;
const STATE: usize = FIRST_FIELD + 1;
/// An iterator and its `next`, or `EMPTY` twice.
pub const SOURCE: usize = FIRST_FIELD + 2;
/// Likewise, the iterator that is being flattened.
const INNER: usize = FIRST_FIELD + 4;
/// The callback, the limit, or an array of each iterable and its method in turn.
pub const ARGUMENT: usize = FIRST_FIELD + 6;
pub const COUNTER: usize = FIRST_FIELD + 7;
/// The overlap of the next window, or the padding of a zip.
pub const DETAIL: usize = FIRST_FIELD + 8;
pub const KEYS: usize = FIRST_FIELD + 9;

const UNSTARTED: u64 = 0;
const SUSPENDED: u64 = 1;
const RUNNING: u64 = 2;
const FINISHED: u64 = 3;

#[derive(Clone, Copy)]
pub enum Helper {
    Map,
    Filter,
    Take,
    Drop,
    FlatMap,
    Concat,
    Chunks,
    Windows,
    Zip,
}

static HELPER: Class = Class::new(Tag::Branded, 10, &HELPER_PROTOTYPE).with_stepper(step);

static HELPER_PROTOTYPE: Intrinsic = Intrinsic::object(&[
    Member::iterator_next(&HELPER),
    Member::method("return", 0, close),
    Member::to_string_tag("Iterator Helper"),
])
.with_parent(&ITERATOR_PROTOTYPE);

pub fn new<'s>(cx: &mut Scope<'s>, kind: Helper, source: Option<IteratorRecord>, argument: Handle) -> Handle<'s> {
    let helper = HELPER.create(cx);
    helper.set_word(KIND, kind as u64);
    helper.set_field(cx, ARGUMENT, argument);
    store(cx, helper, SOURCE, source);
    helper
}

pub fn store(cx: &Scope, helper: Handle, word: usize, record: Option<IteratorRecord>) {
    helper.set_fields(
        cx,
        word,
        &record.map_or([Value::EMPTY; 2], |record| [record.iterator.get(cx), record.next.get(cx)]),
    );
}

pub fn load<'s>(cx: &Scope<'s>, helper: Handle, word: usize) -> Option<IteratorRecord<'s>> {
    (!helper.field(cx, word).is_empty())
        .then(|| IteratorRecord::resume(cx.load(helper, word), cx.load(helper, word + 1), 0))
}

pub fn with_callback<'s>(
    cx: &mut Scope<'s>,
    kind: Helper,
    this: Handle<'s>,
    callback: Handle,
    method: &str,
) -> JsResult<Handle<'s>> {
    let (source, ()) = open(cx, this, method, |cx| require_callable(cx, callback))?;
    Ok(new(cx, kind, Some(source), callback))
}

pub fn with_limit<'s>(
    cx: &mut Scope<'s>,
    kind: Helper,
    this: Handle<'s>,
    limit: Handle,
    method: &str,
) -> JsResult<Handle<'s>> {
    let (source, limit) = open(cx, this, method, |cx| match to_number(cx, limit)?.trunc() {
        whole if is_count(whole) => Ok(cx.number(whole)),
        _ => Err(range_error!(cx, "{} must be positive", describe(cx, limit))),
    })?;
    Ok(new(cx, kind, Some(source), limit))
}

pub fn concat<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let iterables = array::with_capacity(cx, args.len() * 2);
    for iterable in args.iter() {
        require_object(cx, iterable, "Iterator.concat")?;
        let Some(method) = get_method(cx, iterable, symbol::ITERATOR)? else {
            return Err(type_error!(cx, "{} is not iterable", describe(cx, iterable)));
        };
        [iterable, method].into_iter().for_each(|part| array::push_within_capacity(cx, iterables, part));
    }
    Ok(new(cx, Helper::Concat, None, iterables))
}

/// Gives the state that the helper was in.
fn enter(cx: &mut Scope, helper: Handle) -> JsResult<u64> {
    if helper.word(STATE) == RUNNING {
        Err(type_error!(cx, "Generator is already running"))
    } else {
        Ok(helper.word(STATE))
    }
}

fn step<'s>(cx: &mut Scope<'s>, helper: Handle) -> JsResult<Option<Handle<'s>>> {
    if enter(cx, helper)? == FINISHED {
        return Ok(None);
    }
    cx.check_stack()?;
    helper.set_word(STATE, RUNNING);
    let outcome = loop {
        let mut round = cx.nested();
        match attempt(&mut round, helper) {
            Ok(Some(value)) if value.is_empty() => {}
            Ok(Some(value)) => break Ok(Some(round.escape(value))),
            Ok(None) => break Ok(None),
            Err(thrown) => break Err(thrown),
        }
    };
    helper.set_word(STATE, if matches!(outcome, Ok(Some(_))) { SUSPENDED } else { FINISHED });
    outcome
}

/// The next value, or `EMPTY` if it takes another attempt.
fn attempt<'s>(cx: &mut Scope<'s>, helper: Handle) -> JsResult<Option<Handle<'s>>> {
    use Helper::*;
    let kind = [Map, Filter, Take, Drop, FlatMap, Concat, Chunks, Windows, Zip][helper.word(KIND) as usize];
    match kind {
        Chunks | Windows => return groups::next_group(cx, helper, matches!(kind, Windows)),
        Zip => return groups::next_tuple(cx, helper),
        _ => {}
    }
    let (source, argument, counter) = (load(cx, helper, SOURCE), cx.load(helper, ARGUMENT), helper.word(COUNTER));
    if let Some(inner) = load(cx, helper, INNER) {
        let value =
            inner.step(cx).map_err(|thrown| source.iter().fold(thrown, |thrown, source| source.abandon(cx, thrown)))?;
        if value.is_none() {
            store(cx, helper, INNER, None);
        }
        return Ok(value.or(Some(Handle::EMPTY)));
    }
    helper.set_word(COUNTER, counter + 1);
    let Some(source) = source else {
        let Some(&[iterable, method]) = array::elements(argument.get(cx)).as_chunks().0.get(counter as usize) else {
            return Ok(None);
        };
        let inner = IteratorRecord::from_method(cx, cx.root(iterable), cx.root(method))?;
        store(cx, helper, INNER, Some(inner));
        return Ok(Some(Handle::EMPTY));
    };
    match (kind, argument.number_value().map(|limit| (counter as f64) < limit)) {
        (Take, Some(false)) => return source.close(cx).map(|()| None),
        (Drop, Some(true)) => return Ok(source.skip(cx)?.then_some(Handle::EMPTY)),
        (Take | Drop, _) => return source.step(cx),
        _ => {}
    }
    let Some(value) = source.step(cx)? else { return Ok(None) };
    let transformed =
        call(cx, argument, Handle::UNDEFINED, &[value, cx.unsigned(counter)]).and_then(|result| match kind {
            Map => Ok(result),
            Filter => Ok(if result.is_truthy() { value } else { Handle::EMPTY }),
            _ => {
                require_object(cx, result, "Iterator.prototype.flatMap")?;
                let iterator = open_flattenable(cx, result, "Iterator.prototype.flatMap")?;
                let inner = IteratorRecord::direct(cx, iterator)?;
                store(cx, helper, INNER, Some(inner));
                Ok(Handle::EMPTY)
            }
        });
    transformed.map(Some).map_err(|thrown| source.abandon(cx, thrown))
}

fn close<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    HELPER.require(cx, this, "Iterator Helper.prototype.return")?;
    let state = enter(cx, this)?;
    if state != FINISHED {
        this.set_word(STATE, if state == UNSTARTED { FINISHED } else { RUNNING });
        let iterators = [INNER, SOURCE].map(|word| load(cx, this, word));
        let mut outcome = Ok(());
        for iterator in iterators.iter().flatten() {
            outcome = match outcome {
                Ok(()) => iterator.close(cx),
                Err(thrown) => Err(iterator.abandon(cx, thrown)),
            };
        }
        if this.word(KIND) == Helper::Zip as u64 {
            outcome = groups::Sources(cx.load(this, ARGUMENT)).close(cx, outcome);
        }
        this.set_word(STATE, FINISHED);
        outcome?;
    }
    Ok(iterator::new_result(cx, Handle::UNDEFINED, true))
}
