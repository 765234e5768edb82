//! <https://tc39.es/ecma262/#sec-atomics-object>. One thread owns every buffer, so plain accesses are atomic, and a wait
//! that blocks can only time out.

use super::typed_array::{self, load, store};
use super::{buffer, element, view};
use crate::builtins::{bigint, promise};
use crate::object::Template;
use crate::prelude::*;
use perry_abi::cell::ElementType;
use std::cell::RefCell;
use std::time::Duration;

pub static ATOMICS: Intrinsic = Intrinsic::namespace(
    "Atomics",
    &[
        Member::method("load", 2, |cx, _, args| update(cx, args, 0, |old, _| old)),
        Member::method("store", 3, store_value),
        Member::method("add", 3, |cx, _, args| update(cx, args, 1, |old, [operand, _]| old.wrapping_add(operand))),
        Member::method("sub", 3, |cx, _, args| update(cx, args, 1, |old, [operand, _]| old.wrapping_sub(operand))),
        Member::method("and", 3, |cx, _, args| update(cx, args, 1, |old, [operand, _]| old & operand)),
        Member::method("or", 3, |cx, _, args| update(cx, args, 1, |old, [operand, _]| old | operand)),
        Member::method("xor", 3, |cx, _, args| update(cx, args, 1, |old, [operand, _]| old ^ operand)),
        Member::method("exchange", 3, |cx, _, args| update(cx, args, 1, |_, [operand, _]| operand)),
        Member::method("compareExchange", 4, |cx, _, args| {
            update(cx, args, 2, |old, [expected, new]| if old == expected { new } else { old })
        }),
        Member::method("isLockFree", 1, |cx, _, args| {
            Ok(Handle::boolean([1.0, 2.0, 4.0, 8.0].contains(&to_integer_or_infinity(cx, args.get(0))?)))
        }),
        Member::method("wait", 4, wait),
        Member::method("waitAsync", 4, wait_async),
        Member::method("notify", 3, notify),
        Member::method("pause", 0, pause),
    ],
);

fn validate_array(cx: &mut Scope, array: Handle, waits: bool) -> JsResult<usize> {
    let suits = |element| match element {
        ElementType::Int32 | ElementType::BigInt64 => true,
        _ => !waits && !element::is_float(element) && element != ElementType::Uint8Clamped,
    };
    if array.has_tag(Tag::TypedArray) && suits(view::element_type(array)) {
        return view::require_in_bounds(cx, array, "an Atomics operation");
    }
    let shown = match array.tag() {
        Some(Tag::TypedArray) => format!("[object {}]", typed_array::name(view::element_type(array))),
        _ => describe(cx, array),
    };
    Err(type_error!(cx, "{shown} is not an {} typed array.", if waits { "int32 or BigInt64" } else { "integer" }))
}

fn to_access_index(cx: &mut Scope, index: Handle, length: usize) -> JsResult<usize> {
    let index = to_index(cx, index)?.map(|index| index as usize).filter(|&index| index < length);
    index.ok_or_else(|| range_error!(cx, "Invalid atomic access index"))
}

/// The element's bits, once conversions have had their chance to take it away.
fn reload(cx: &mut Scope, array: Handle, index: usize) -> JsResult<u64> {
    view::require_in_bounds(cx, array, "an Atomics operation")?;
    load(array.get(cx), index).ok_or_else(|| range_error!(cx, "Invalid atomic access index"))
}

fn to_bits(cx: &mut Scope, array: Handle, value: Handle) -> JsResult<u64> {
    Ok(element::encode(cx, view::element_type(array), value)? & u64::MAX >> (64 - view::element_size(array) * 8))
}

fn update<'s>(
    cx: &mut Scope<'s>,
    args: Args,
    operand_count: usize,
    combine: fn(u64, [u64; 2]) -> u64,
) -> JsResult<Handle<'s>> {
    let (array, mut operands) = (args.get(0), [0; 2]);
    let index = validate_array(cx, array, false).and_then(|length| to_access_index(cx, args.get(1), length))?;
    for (position, operand) in operands[..operand_count].iter_mut().enumerate() {
        *operand = to_bits(cx, array, args.get(2 + position))?;
    }
    let old = reload(cx, array, index)?;
    store(cx, array, index, combine(old, operands));
    Ok(element::decode(cx, view::element_type(array), old))
}

fn store_value<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let array = args.get(0);
    let index = validate_array(cx, array, false).and_then(|length| to_access_index(cx, args.get(1), length))?;
    let value = if element::is_bigint(view::element_type(array)) {
        bigint::to_bigint(cx, args.get(2))?
    } else {
        to_integer_or_infinity(cx, args.get(2)).map(|integer| cx.number(integer))?
    };
    reload(cx, array, index)?;
    typed_array::set_element(cx, array, index, value).map(|()| value)
}

/// For each asynchronous wait in turn, the address of its element, and an array of its promise and its typed array.
#[derive(Default)]
struct Waiters(RefCell<Vec<(usize, Persistent)>>);

fn address(array: Value, index: usize) -> usize {
    view::bytes(array).as_ptr() as usize + index * view::element_size(array)
}

/// Where and how long to wait, unless the element is not the expected one.
fn waiting_time(cx: &mut Scope, args: Args) -> JsResult<Option<(usize, Duration)>> {
    let array = args.get(0);
    let length = validate_array(cx, array, true)?;
    if !buffer::is_shared(array.field(cx, view::BUFFER)) {
        return Err(type_error!(
            cx,
            "[object {}] is not a shared typed array.",
            typed_array::name(view::element_type(array))
        ));
    }
    let (index, expected) = (to_access_index(cx, args.get(1), length)?, to_bits(cx, array, args.get(2))?);
    let milliseconds = to_number(cx, args.get(3))?.clamp(0.0, f64::INFINITY);
    Ok((reload(cx, array, index)? == expected).then(|| {
        (address(array.get(cx), index), Duration::try_from_secs_f64(milliseconds / 1000.0).unwrap_or(Duration::MAX))
    }))
}

fn wait<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let waited = waiting_time(cx, args)?.map(|(_, time)| std::thread::sleep(time));
    Ok(cx.root(if waited.is_some() { name!(cx, "timed-out") } else { name!(cx, "not-equal") }))
}

fn wait_async<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    static RESULT: Template<2> = Template(["async", "value"]);
    let outcome = match waiting_time(cx, args)? {
        None => name!(cx, "not-equal"),
        Some((_, Duration::ZERO)) => name!(cx, "timed-out"),
        Some((address, Duration::MAX)) => {
            let promise = promise::new(cx);
            let waiter = array::from_handles(cx, &[promise, args.get(0)]);
            cx.isolate().state::<Waiters>().0.borrow_mut().push((address, Persistent::new(cx, waiter)));
            return Ok(RESULT.create(cx, [Handle::TRUE, promise]));
        }
        Some(_) => return Err(type_error!(cx, "Atomics.waitAsync with a finite timeout is not implemented")),
    };
    Ok(RESULT.create(cx, [Handle::FALSE, cx.root(outcome)]))
}

fn notify<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let index = validate_array(cx, args.get(0), true).and_then(|length| to_access_index(cx, args.get(1), length))?;
    let count = args.get(2).to_option().map_or(Ok(f64::INFINITY), |count| to_number(cx, count))? as usize;
    let (address, waiters) = (address(args.get(0).get(cx), index), &cx.isolate().state::<Waiters>().0);
    let woken: Vec<_> = waiters.borrow_mut().extract_if(.., |waiter| waiter.0 == address).take(count).collect();
    let total = cx.unsigned(woken.len() as u64);
    for (_, waiter) in woken {
        let cx = &mut *cx.nested();
        get_index(cx, waiter.release(cx), 0).map(|promise| promise::resolve(cx, promise, cx.root(name!(cx, "ok"))))?;
    }
    Ok(total)
}

fn pause<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !args.get(0).is_undefined() && !args.get(0).number_value().is_some_and(|count| count.fract() == 0.0) {
        return Err(type_error!(cx, "Atomics.pause argument must be undefined or an integer"));
    }
    std::hint::spin_loop();
    Ok(Handle::UNDEFINED)
}
