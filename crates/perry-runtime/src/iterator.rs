//! <https://tc39.es/ecma262/#sec-operations-on-iterator-objects>

use crate::builtins::array_iterator;
use crate::builtins::binary::typed_array;
use crate::builtins::collection;
use crate::builtins::string::iterator as string_iterator;
use crate::object::Template;
use crate::prelude::*;
use perry_abi::Fuse;
use perry_abi::calls::stepper;
use perry_abi::cell::{ElementType, shape};
use std::cell::Cell;

/// An iterator with its `next`, in the form that generated code has too: `next` is `EMPTY` for an array that is stepped
/// by index, and a [`stepper`] for a built-in iterator that is stepped without result objects.
pub struct IteratorRecord<'s> {
    pub iterator: Handle<'s>,
    pub next: Handle<'s>,
    /// The number of steps so far.
    index: Cell<u64>,
}

/// <https://tc39.es/ecma262/#sec-createiterresultobject>
#[inline]
pub fn new_result<'s>(cx: &mut Scope<'s>, value: Handle, done: bool) -> Handle<'s> {
    static RESULT: Template<2> = Template(["value", "done"]);
    let known = &cx.isolate().result_header;
    let Some(header) = known.get() else {
        let first = RESULT.create(cx, [value, Handle::boolean(done)]);
        known.set(Some(perry_abi::cell::Header { gc: 0, ..first.header() }));
        return first;
    };
    let result = cx.allocate(header, shape::words(header.shape) as usize);
    result.set_field(cx, FIRST_FIELD, value);
    result.set_word(FIRST_FIELD + 1, Value::boolean(done).bits());
    result
}

/// The `next` of every class with a stepper. The function's environment is the class.
pub(crate) fn next<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !this.is_object() || !steps(cx, args.callee(), this) {
        // SAFETY: `Member::iterator_next` stored the address of a static class there.
        let prototype = unsafe { &*(args.callee().word(function::ENVIRONMENT) as *const Class) }.prototype.get(cx);
        let kind =
            error::peek_property(cx, prototype, symbol::TO_STRING_TAG).map(|tag| describe(cx, tag)).unwrap_or_default();
        return Err(error::incompatible_receiver(cx, &format!("{kind}.prototype.next"), this));
    }
    let value = step_builtin(cx, this)?;
    Ok(new_result(cx, value.unwrap_or(Handle::UNDEFINED), value.is_none()))
}

/// Whether `next` is the original one of the iterator's class.
#[inline]
pub(crate) fn steps(cx: &Scope, next: Handle, iterator: Handle) -> bool {
    next.has_tag(Tag::Function)
        && next.word(function::ENVIRONMENT) == std::ptr::from_ref(Class::of(cx, iterator)) as u64
}

#[inline]
fn step_builtin<'s>(cx: &mut Scope<'s>, iterator: Handle) -> JsResult<Option<Handle<'s>>> {
    Class::of(cx, iterator).stepper.expect("the class of a built-in iterator has a stepper")(cx, iterator)
}

#[inline]
fn is_own_iterator(cx: &Scope, iterable: impl Peek) -> bool {
    let typed_shapes = shape::typed_array(ElementType::Int8)..=shape::typed_array(ElementType::BigUint64);
    let is_typed = |word| typed_shapes.contains(&word) && cx.isolate().is_intact(Fuse::TypedArrays);
    let is_array =
        |word| word == shape::ARRAY || word == cx.isolate().match_shape.get() && iterable.has_tag(Tag::Array);
    iterable.is_cell()
        && (is_array(iterable.header().shape) || is_typed(iterable.header().shape))
        && cx.isolate().is_intact(Fuse::ArrayIteration)
}

/// For the prototypes of Maps, Sets and strings, and of their iterators.
pub(crate) fn on_prototype_change(cx: &Scope, key: Option<Key>) {
    if key.is_none_or(|key| key == symbol::ITERATOR || key == name!(cx, "next")) {
        cx.isolate().blow(Fuse::OriginalIterators);
    }
}

/// [`open`], where it runs only original code and takes no collection.
#[inline(always)]
pub(crate) fn try_open<'h>(cx: &'h Scope, iterable: Value<'h>) -> Option<Value<'h>> {
    match iterable.tag()? {
        Tag::Array | Tag::TypedArray => is_own_iterator(cx, iterable).then_some(iterable),
        _ if !cx.isolate().is_intact(Fuse::OriginalIterators) => None,
        Tag::String => string_iterator::try_create(cx, iterable),
        _ => collection::try_iterate(cx, iterable),
    }
}

/// [`method`], where the same is true.
#[inline(always)]
pub(crate) fn try_method(cx: &Scope, iterable: Value, iterator: Value) -> Option<Value<'static>> {
    match iterator.tag()? {
        Tag::Array | Tag::TypedArray => (iterator == iterable && is_own_iterator(cx, iterable)).then_some(Value::EMPTY),
        _ if !cx.isolate().is_intact(Fuse::OriginalIterators) => None,
        Tag::StringIterator => string_iterator::CLASS.is_newborn(iterator).then_some(Value::int(stepper::STRING)),
        _ => collection::is_newborn_iterator(iterator).then(|| Value::int(collection::stepper_of(iterator))),
    }
}

/// The first half of GetIterator. `text` is the iterable as written, or `undefined`.
pub(crate) fn open<'s>(cx: &mut Scope<'s>, iterable: Handle, text: Handle) -> JsResult<Handle<'s>> {
    if let Some(iterator) = try_open(cx, iterable.get(cx)) {
        return Ok(cx.root(iterator));
    }
    let method = if iterable.is_nullish() { Handle::UNDEFINED } else { get(cx, iterable, symbol::ITERATOR)? };
    if method.is_callable() {
        return open_with(cx, iterable, method);
    }
    Err(match text.to_option() {
        Some(text) => type_error!(cx, "{} is not iterable", describe(cx, text)),
        None => type_error!(
            cx,
            "{} is not iterable (cannot read property Symbol(Symbol.iterator))",
            error::describe_with_type(cx, iterable)
        ),
    })
}

fn open_with<'s>(cx: &mut Scope<'s>, iterable: Handle, method: Handle) -> JsResult<Handle<'s>> {
    let iterator = call(cx, method, iterable, &[])?;
    if iterator.is_object() {
        Ok(iterator)
    } else {
        Err(type_error!(cx, "Result of the Symbol.iterator method is not an object"))
    }
}

/// The second half.
pub(crate) fn method<'s>(cx: &mut Scope<'s>, iterable: Handle, iterator: Handle) -> JsResult<Handle<'s>> {
    match try_method(cx, iterable.get(cx), iterator.get(cx)) {
        Some(next) => Ok(cx.root(next)),
        None => next_of(cx, iterator),
    }
}

fn next_of<'s>(cx: &mut Scope<'s>, iterator: Handle) -> JsResult<Handle<'s>> {
    let next = get(cx, iterator, name!(cx, "next"))?;
    Ok(if steps(cx, next, iterator) {
        cx.int(match iterator.header().tag {
            Tag::Generator => stepper::GENERATOR,
            Tag::MapIterator | Tag::SetIterator => collection::stepper_of(iterator),
            Tag::StringIterator => stepper::STRING,
            _ => stepper::OTHER,
        })
    } else if next.is_number() {
        // Neither can be called.
        Handle::FALSE
    } else {
        next
    })
}

impl<'s> IteratorRecord<'s> {
    #[inline]
    pub fn resume(iterator: Handle<'s>, next: Handle<'s>, index: u64) -> Self {
        Self { iterator, next, index: Cell::new(index) }
    }

    /// GetIterator. `iterator` may be the array itself, so it must not reach a program.
    pub fn open(cx: &mut Scope<'s>, iterable: Handle) -> JsResult<Self> {
        let iterator = open(cx, iterable, Handle::UNDEFINED)?;
        Ok(Self::resume(iterator, method(cx, iterable, iterator)?, 0))
    }

    /// GetIteratorFromMethod.
    pub fn from_method(cx: &mut Scope<'s>, iterable: Handle, method: Handle) -> JsResult<Self> {
        let iterator = open_with(cx, iterable, method)?;
        Self::direct(cx, iterator)
    }

    /// GetIteratorDirect.
    pub fn direct(cx: &mut Scope<'s>, iterator: Handle) -> JsResult<Self> {
        Ok(Self::resume(cx.root(iterator), next_of(cx, iterator)?, 0))
    }

    /// IteratorStepValue: `None` at the end.
    #[inline]
    pub fn step<'t>(&self, cx: &mut Scope<'t>) -> JsResult<Option<Handle<'t>>> {
        if self.next.is_empty() {
            let index = self.index.replace(self.index.get() + 1);
            if array::is_dense(self.iterator)
                && let Some(element) = array::element(self.iterator.get(cx), index as usize)
            {
                return Ok(Some(cx.root(element)));
            }
            let length = match self.iterator.header().tag {
                Tag::Array => array::length(self.iterator),
                _ => typed_array::validate(cx, self.iterator, "Array Iterator.prototype.next")? as u64,
            };
            return if index < length { get_index(cx, self.iterator, index).map(Some) } else { Ok(None) };
        }
        if self.next.is_number() {
            return step_builtin(cx, self.iterator);
        }
        self.next_result(cx)?.map(|result| get(cx, result, name!(cx, "value"))).transpose()
    }

    /// IteratorStep, which does not read the value. Says whether there was one.
    pub fn skip(&self, cx: &mut Scope) -> JsResult<bool> {
        if self.next.is_empty() || self.next.is_number() { self.step(cx) } else { self.next_result(cx) }
            .map(|found| found.is_some())
    }

    fn next_result<'t>(&self, cx: &mut Scope<'t>) -> JsResult<Option<Handle<'t>>> {
        let result = call(cx, self.next, self.iterator, &[])?;
        require_result(cx, result)?;
        Ok((!get(cx, result, name!(cx, "done"))?.is_truthy()).then_some(result))
    }

    /// IteratorClose, after a normal completion.
    pub fn close(&self, cx: &mut Scope) -> JsResult<()> {
        let cx = &mut *cx.nested();
        let iterator = if !self.next.is_empty() {
            self.iterator
        } else if cx.isolate().is_intact(Fuse::ArrayIteration) {
            return Ok(());
        } else {
            array_iterator::values_from(cx, self.iterator, self.index.get())
        };
        let Some(method) = get_method(cx, iterator, name!(cx, "return"))? else { return Ok(()) };
        let result = call(cx, method, iterator, &[])?;
        require_result(cx, result)
    }

    /// IteratorClose, after a throw, which is what it throws again.
    pub fn abandon(&self, cx: &mut Scope, thrown: Thrown) -> Thrown {
        let cx = &mut *cx.nested();
        let exception = cx.catch(thrown);
        if let Err(ignored) = self.close(cx) {
            cx.catch(ignored);
        }
        cx.throw(exception)
    }

    /// Calls `visit` with each value in a scope of its own, and closes the iterator if that throws.
    #[inline]
    pub fn for_each(
        &self,
        cx: &mut Scope,
        mut visit: impl for<'n> FnMut(&mut Scope<'n>, Handle<'n>) -> JsResult<()>,
    ) -> JsResult<()> {
        loop {
            let cx = &mut *cx.nested();
            let Some(value) = self.step(cx)? else { return Ok(()) };
            visit(cx, value).map_err(|thrown| self.abandon(cx, thrown))?;
        }
    }

    /// Appends the remaining values to a dense array.
    pub fn append_to(&self, cx: &mut Scope, list: Handle) -> JsResult<()> {
        if self.next.int_value() == Some(stepper::COLLECTION)
            && (array::length(list) as usize) < array::MAX_DENSE_LENGTH / 2
        {
            collection::drain_into(cx, self.iterator, list);
            return Ok(());
        }
        if self.next.int_value() == Some(stepper::STRING) {
            string_iterator::drain_narrow_into(cx, self.iterator, list);
        }
        self.for_each(cx, |cx, value| {
            if array::length(list) as usize >= array::MAX_DENSE_LENGTH {
                return Err(array::invalid_length(cx));
            }
            array::push(cx, list, value);
            Ok(())
        })
    }
}

pub fn require_result(cx: &mut Scope, result: Handle) -> JsResult<()> {
    if result.is_object() {
        Ok(())
    } else {
        Err(type_error!(cx, "Iterator result {} is not an object", describe(cx, result)))
    }
}

/// Calls `visit` with each value of an iterable; see [`IteratorRecord::for_each`].
#[inline]
pub fn iterate(
    cx: &mut Scope,
    iterable: Handle,
    visit: impl for<'n> FnMut(&mut Scope<'n>, Handle<'n>) -> JsResult<()>,
) -> JsResult<()> {
    let cx = &mut *cx.nested();
    IteratorRecord::open(cx, iterable)?.for_each(cx, visit)
}

/// Appends all that an iterable yields to a dense array.
pub fn append_all(cx: &mut Scope, list: Handle, iterable: Handle) -> JsResult<()> {
    let cx = &mut *cx.nested();
    match array::iterates_simply(cx, iterable) {
        true => array::append(cx, list, iterable),
        false => IteratorRecord::open(cx, iterable)?.append_to(cx, list),
    }
}

/// A new dense array of all that an iterable yields.
pub fn to_list<'s>(cx: &mut Scope<'s>, iterable: Handle) -> JsResult<Handle<'s>> {
    let list = array::with_capacity(cx, 0);
    append_all(cx, list, iterable).map(|()| list)
}
