//! The iterator helpers that yield groups of values: `chunks`, `windows`, `Iterator.zip` and `Iterator.zipKeyed`.

use super::helper::{self, ARGUMENT, COUNTER, DETAIL, KEYS, SOURCE};
use super::*;

const MODES: [&str; 3] = ["shortest", "longest", "strict"];
const LONGEST: u64 = 1;
const STRICT: u64 = 2;

fn group_size<'s>(cx: &mut Scope<'s>, size: Handle<'s>) -> JsResult<Handle<'s>> {
    match size.number_value().filter(|size| size.fract() == 0.0) {
        None => Err(type_error!(cx, "{} is not an integer", describe(cx, size))),
        Some(whole) if (1.0..=f64::from(u32::MAX)).contains(&whole) => Ok(size),
        Some(_) => Err(range_error!(cx, "{} is out of range", describe(cx, size))),
    }
}

/// The position of a string among `choices`. `undefined` is the first.
fn choice(cx: &mut Scope, value: Handle, choices: &[&str]) -> JsResult<u64> {
    let text = value.is_string().then(|| string::to_rust(value, cx));
    let found = (0..).zip(choices).find(|(_, choice)| value.is_undefined() || text.as_deref() == Some(choice));
    found
        .map(|(position, _)| position)
        .ok_or_else(|| type_error!(cx, "{} is not one of {}", describe(cx, value), choices.join(", ")))
}

pub fn chunks<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (source, size) = open(cx, this, "chunks", |cx| group_size(cx, args.get(0)))?;
    Ok(helper::new(cx, Helper::Chunks, Some(source), size))
}

pub fn windows<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let check = |cx: &mut Scope<'s>| {
        Ok((group_size(cx, args.get(0))?, choice(cx, args.get(1), &["only-full", "allow-partial"])?))
    };
    let (source, (size, allows_partial)) = open(cx, this, "windows", check)?;
    let helper = helper::new(cx, Helper::Windows, Some(source), size);
    helper.set_word(COUNTER, allows_partial);
    Ok(helper)
}

/// The next chunk or window. A window starts with the rest of the one before, which is in `DETAIL`.
pub fn next_group<'s>(cx: &mut Scope<'s>, helper: Handle, slides: bool) -> JsResult<Option<Handle<'s>>> {
    let Some(source) = helper::load(cx, helper, SOURCE) else { return Ok(None) };
    let (size, overlap) =
        (helper.field(cx, ARGUMENT).number_value().unwrap_or_default() as u64, cx.load(helper, DETAIL));
    let group = if overlap.is_empty() { array::with_capacity(cx, 0) } else { overlap };
    while array::length(group) < size {
        let cx = &mut *cx.nested();
        let Some(value) = source.step(cx)? else { break };
        array::push(cx, group, value);
    }
    if array::length(group) < size {
        helper::store(cx, helper, SOURCE, None);
        let allows_partial = !slides || (helper.word(COUNTER) != 0 && overlap.is_empty());
        return Ok((allows_partial && array::length(group) > 0).then_some(group));
    }
    if slides {
        let rest = array::copy_range(cx, group, 1..size as usize);
        helper.set_field(cx, DETAIL, rest);
    }
    Ok(Some(group))
}

/// A dense array of each iterator and its `next` in turn. One that has ended is `null`.
#[derive(Clone, Copy)]
pub struct Sources<'s>(pub Handle<'s>);

impl Sources<'_> {
    fn count(self) -> usize {
        array::length(self.0) as usize / 2
    }

    fn get<'s>(self, cx: &Scope<'s>, index: usize) -> Option<IteratorRecord<'s>> {
        let [iterator, next] = array::elements(self.0.get(cx)).as_chunks().0[index];
        (!iterator.is_null()).then(|| IteratorRecord::resume(cx.root(iterator), cx.root(next), 0))
    }

    fn add(self, cx: &mut Scope, iterable: Handle, method: &str) -> JsResult<()> {
        require_object(cx, iterable, method)?;
        let iterator = open_flattenable(cx, cx.root(iterable), method)?;
        let record = IteratorRecord::direct(cx, iterator)?;
        [record.iterator, record.next].into_iter().for_each(|part| array::push(cx, self.0, part));
        Ok(())
    }

    /// Takes a step of one iterator, and forgets it if that ends it or throws.
    fn advance<'s, T>(
        self,
        cx: &mut Scope<'s>,
        index: usize,
        step: impl FnOnce(&mut Scope<'s>, IteratorRecord) -> JsResult<Option<T>>,
    ) -> JsResult<Option<T>> {
        let outcome = self.get(cx, index).map_or(Ok(None), |record| step(cx, record));
        if !matches!(outcome, Ok(Some(_))) {
            array::set_element(cx, self.0, 2 * index, Value::NULL);
        }
        outcome
    }

    /// Closes those that are open, the last first.
    pub fn close(self, cx: &mut Scope, outcome: JsResult<()>) -> JsResult<()> {
        (0..self.count()).rev().fold(outcome, |outcome, index| {
            let cx = &mut *cx.nested();
            match (self.get(cx, index), outcome) {
                (None, outcome) => outcome,
                (Some(record), Ok(())) => record.close(cx),
                (Some(record), Err(thrown)) => Err(record.abandon(cx, thrown)),
            }
        })
    }

    fn abandon(self, cx: &mut Scope, thrown: Thrown) -> Thrown {
        self.close(cx, Err(thrown)).expect_err("a throw outlasts the closing")
    }
}

/// The mode, and the padding that the longest mode asks for.
fn zip_options<'s>(cx: &mut Scope<'s>, args: Args<'s>, method: &str) -> JsResult<(u64, Option<Handle<'s>>)> {
    require_object(cx, args.get(0), method)?;
    let Some(options) = args.get(1).to_option() else { return Ok((0, None)) };
    require_object(cx, options, method)?;
    let mode = get(cx, options, name!(cx, "mode"))?;
    let mode = choice(cx, mode, &MODES)?;
    let padding = if mode == LONGEST { get(cx, options, name!(cx, "padding"))?.to_option() } else { None };
    padding.map(|padding| require_object(cx, padding, method)).transpose().map(|_| (mode, padding))
}

fn new_zip<'s>(cx: &mut Scope<'s>, sources: Sources, mode: u64, padding: Handle, keys: Handle) -> Handle<'s> {
    let helper = helper::new(cx, Helper::Zip, None, sources.0);
    helper.set_word(COUNTER, mode);
    helper.set_field(cx, DETAIL, padding);
    helper.set_field(cx, KEYS, keys);
    helper
}

/// <https://tc39.es/ecma262/#sec-iterator.zip>
pub fn zip<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (mode, fillers) = zip_options(cx, args, "Iterator.zip")?;
    let (sources, padding) = (Sources(array::with_capacity(cx, 0)), array::with_capacity(cx, 0));
    let input = IteratorRecord::open(cx, args.get(0))?;
    loop {
        let cx = &mut *cx.nested();
        let Some(iterable) = input.step(cx).map_err(|thrown| sources.abandon(cx, thrown))? else { break };
        if let Err(thrown) = sources.add(cx, iterable, "Iterator.zip") {
            let thrown = sources.abandon(cx, thrown);
            return Err(input.abandon(cx, thrown));
        }
    }
    let pad = |cx: &mut Scope, fillers: Handle| {
        let fillers = IteratorRecord::open(cx, fillers)?;
        while (array::length(padding) as usize) < sources.count() {
            let cx = &mut *cx.nested();
            let Some(filler) = fillers.step(cx)? else { return Ok(()) };
            array::push(cx, padding, filler);
        }
        fillers.close(cx)
    };
    fillers.map_or(Ok(()), |fillers| pad(cx, fillers)).map_err(|thrown| sources.abandon(cx, thrown))?;
    Ok(new_zip(cx, sources, mode, padding, Handle::EMPTY))
}

/// <https://tc39.es/ecma262/#sec-iterator.zipkeyed>
pub fn zip_keyed<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (mode, fillers) = zip_options(cx, args, "Iterator.zipKeyed")?;
    let [sources, padding, keys] = [(); 3].map(|()| array::with_capacity(cx, 0));
    let (sources, input) = (Sources(sources), args.get(0));
    let gather = |cx: &mut Scope| {
        let mut kept = Vec::new();
        for key in object::own_keys(cx, input)?.iter() {
            let cx = &mut *cx.nested();
            if object::get_own_property(cx, input, key)?.is_some_and(|own| own.attributes.enumerable())
                && let Some(iterable) = get(cx, input, key)?.to_option()
            {
                sources.add(cx, iterable, "Iterator.zipKeyed")?;
                let name = key.to_value(cx);
                array::push(cx, keys, name);
                kept.push(key);
            }
        }
        let Some(fillers) = fillers else { return Ok(()) };
        kept.into_iter().try_for_each(|key| {
            let cx = &mut *cx.nested();
            get(cx, fillers, key).map(|filler| array::push(cx, padding, filler))
        })
    };
    gather(cx).map_err(|thrown| sources.abandon(cx, thrown))?;
    Ok(new_zip(cx, sources, mode, padding, keys))
}

pub fn next_tuple<'s>(cx: &mut Scope<'s>, helper: Handle) -> JsResult<Option<Handle<'s>>> {
    let (sources, keys) = (Sources(cx.load(helper, ARGUMENT)), cx.load(helper, KEYS));
    let Some(values) = step_all(cx, helper, sources).map_err(|thrown| sources.abandon(cx, thrown))? else {
        return sources.close(cx, Ok(())).map(|()| None);
    };
    if keys.is_empty() {
        return Ok(Some(values));
    }
    let record = object::create(cx, Handle::NULL);
    for index in 0..sources.count() {
        let cx = &mut *cx.nested();
        let [key, value] = [keys, values].map(|list| cx.root(array::elements(list.get(cx))[index]));
        let key = to_property_key(cx, key)?;
        create_data_property_or_throw(cx, record, key, value)?;
    }
    Ok(Some(record))
}

/// An array of the next value of each source, or `None` if the mode says to stop.
fn step_all<'s>(cx: &mut Scope<'s>, helper: Handle, sources: Sources) -> JsResult<Option<Handle<'s>>> {
    let (mode, values) = (helper.word(COUNTER), array::with_capacity(cx, sources.count()));
    let mut any_remains = false;
    for index in 0..sources.count() {
        let cx = &mut *cx.nested();
        let value = sources.advance(cx, index, |cx, record| record.step(cx))?;
        any_remains |= value.is_some();
        if value.is_none() && mode == STRICT {
            let mut others =
                (1..sources.count()).map(|other| sources.advance(cx, other, |cx, it| Ok(it.skip(cx)?.then_some(()))));
            if index > 0 || others.find_map(Result::transpose).transpose()?.is_some() {
                return Err(type_error!(cx, "The iterators of a strict zip have different lengths"));
            }
        }
        if value.is_none() && mode != LONGEST {
            return Ok(None);
        }
        let filler = || cx.root(array::element(helper.field(cx, DETAIL), index).unwrap_or(Value::UNDEFINED));
        let value = value.unwrap_or_else(filler);
        array::push(cx, values, value);
    }
    Ok(any_remains.then_some(values))
}
