//! <https://tc39.es/ecma262/#sec-atomics-object>

use super::typed_array::{self, load};
use super::{buffer, element, view};
use crate::builtins::{bigint, promise};
use crate::object::Template;
use crate::prelude::*;
use perry_abi::cell::ElementType;
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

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
    reload(cx, array, index)?;
    let old = exchange(array.get(cx), index, |old| combine(old, operands));
    Ok(element::decode(cx, view::element_type(array), old))
}

/// Changes an element, which must be in bounds, in one step. Gives its old bits.
fn exchange(array: Value, index: usize, change: impl Fn(u64) -> u64) -> u64 {
    macro_rules! exchange_as {
        ($atomic:ty) => {{
            // SAFETY: the element is in bounds, and aligned to its size.
            let element = unsafe { <$atomic>::from_ptr(address(array, index) as *mut _) };
            let (Ok(old) | Err(old)) = element.fetch_update(SeqCst, SeqCst, |old| Some(change(old as u64) as _));
            old as u64
        }};
    }
    match view::element_size(array) {
        1 => exchange_as!(AtomicU8),
        2 => exchange_as!(AtomicU16),
        4 => exchange_as!(AtomicU32),
        _ => exchange_as!(AtomicU64),
    }
}

fn store_value<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let array = args.get(0);
    let index = validate_array(cx, array, false).and_then(|length| to_access_index(cx, args.get(1), length))?;
    let value = if element::is_bigint(view::element_type(array)) {
        bigint::to_bigint(cx, args.get(2))?
    } else {
        to_integer_or_infinity(cx, args.get(2)).map(|integer| cx.number(integer))?
    };
    let bits = to_bits(cx, array, value)?;
    reload(cx, array, index)?;
    exchange(array.get(cx), index, |_| bits);
    Ok(value)
}

/// How long a worker waits before it looks whether it has been told to end.
const SLICE: Duration = Duration::from_millis(20);

type Waker = Arc<OnceLock<Box<dyn Fn(u64) + Send + Sync>>>;

/// A wait lasts for as long as its ticket is in [`WAITERS`].
struct Waiter {
    address: usize,
    ticket: u64,
    /// That of the isolate, if the wait is asynchronous.
    waker: Option<Waker>,
}

/// Of all threads, in the order that they began.
static WAITERS: Mutex<Vec<Waiter>> = Mutex::new(Vec::new());
static WOKEN: Condvar = Condvar::new();
static TICKETS: AtomicU64 = AtomicU64::new(0);

#[derive(Default)]
struct Waits {
    /// For each asynchronous wait, its ticket, and an array of its promise and its typed array.
    pending: RefCell<Vec<(u64, Persistent)>>,
    waker: Waker,
    check: Cell<Option<fn()>>,
    /// The ticket of the latest wait that blocked.
    blocked: Cell<Option<u64>>,
}

/// A worker that has ended must not take a notification from one that has not.
impl Drop for Waits {
    fn drop(&mut self) {
        self.pending.get_mut().iter().map(|wait| wait.0).chain(self.blocked.get()).for_each(|it| _ = withdraw(it));
    }
}

/// Another thread calls `waker` with a ticket, which must then come to [`wake`] on this one.
pub fn wake_through(cx: &Scope, waker: impl Fn(u64) + Send + Sync + 'static) {
    cx.isolate().state::<Waits>().waker.get_or_init(|| Box::new(waker));
}

/// `check` is called now and then during a wait that blocks, and need not return.
pub fn check_while_waiting(cx: &Scope, check: fn()) {
    cx.isolate().state::<Waits>().check.set(Some(check));
}

fn waiters() -> MutexGuard<'static, Vec<Waiter>> {
    WAITERS.lock().expect("no holder panics")
}

/// Says whether the wait had not been woken.
fn withdraw(ticket: u64) -> bool {
    waiters().extract_if(.., |waiter| waiter.ticket == ticket).next().is_some()
}

fn address(array: Value, index: usize) -> usize {
    view::bytes(array).as_ptr() as usize + index * view::element_size(array)
}

/// Gives the ticket of a new wait and how long it may last, unless the element is not the expected one.
fn begin_wait(cx: &mut Scope, args: Args, waker: Option<Waker>) -> JsResult<Option<(u64, Duration)>> {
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
    reload(cx, array, index)?;
    // The lock keeps a notification from coming between the comparison and the wait.
    let mut waiters = waiters();
    Ok((exchange(array.get(cx), index, |bits| bits) == expected).then(|| {
        let ticket = TICKETS.fetch_add(1, SeqCst);
        waiters.push(Waiter { address: address(array.get(cx), index), ticket, waker });
        (ticket, Duration::try_from_secs_f64(milliseconds / 1000.0).unwrap_or(Duration::MAX))
    }))
}

fn wait<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let Some((ticket, time)) = begin_wait(cx, args, None)? else { return Ok(cx.root(name!(cx, "not-equal"))) };
    let (started, check) = (Instant::now(), cx.isolate().state::<Waits>().check.get());
    cx.isolate().state::<Waits>().blocked.set(Some(ticket));
    (cx.isolate().host.before_abort)(cx.isolate());
    while let Some(left) = time.checked_sub(started.elapsed()) {
        let is_waiting = |waiters: &mut Vec<Waiter>| waiters.iter().any(|waiter| waiter.ticket == ticket);
        let slice = if check.is_some() { left.min(SLICE) } else { left };
        if !WOKEN.wait_timeout_while(waiters(), slice, is_waiting).expect("no holder panics").1.timed_out() {
            break;
        }
        check.into_iter().for_each(|check| check());
    }
    Ok(cx.root(if withdraw(ticket) { name!(cx, "timed-out") } else { name!(cx, "ok") }))
}

fn wait_async<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    static RESULT: Template<2> = Template(["async", "value"]);
    let waits = cx.isolate().state::<Waits>();
    let outcome = match begin_wait(cx, args, Some(waits.waker.clone()))? {
        None => name!(cx, "not-equal"),
        Some((ticket, Duration::ZERO)) if withdraw(ticket) => name!(cx, "timed-out"),
        Some((ticket, time)) => {
            let promise = promise::new(cx);
            let waiter = array::from_handles(cx, &[promise, args.get(0)]);
            waits.pending.borrow_mut().push((ticket, Persistent::new(cx, waiter)));
            if time != Duration::MAX {
                let expire = function::new_native(cx, &EXPIRE, &[cx.unsigned(ticket)]);
                (cx.isolate().host.call_later)(cx, expire, time.as_secs_f64() * 1000.0)?;
            }
            return Ok(RESULT.create(cx, [Handle::TRUE, promise]));
        }
    };
    Ok(RESULT.create(cx, [Handle::FALSE, cx.root(outcome)]))
}

/// Captures a ticket, and times its wait out unless that has been woken.
static EXPIRE: Native = Native::new("", 0, |cx, _, args| {
    let ticket = args.captured(cx, 0).number_value().unwrap_or_default() as u64;
    if withdraw(ticket) {
        settle(cx, ticket, name!(cx, "timed-out"))?;
    }
    Ok(Handle::UNDEFINED)
});

fn settle(cx: &mut Scope, ticket: u64, outcome: Key) -> JsResult<()> {
    let cx = &mut *cx.nested();
    let pending = cx.isolate().state::<Waits>().pending.borrow_mut().extract_if(.., |wait| wait.0 == ticket).next();
    let Some((_, waiter)) = pending else { return Ok(()) };
    get_index(cx, waiter.release(cx), 0).map(|promise| promise::resolve(cx, promise, cx.root(outcome)))
}

/// Ends an asynchronous wait of this isolate, which has been notified.
pub fn wake(cx: &mut Scope, ticket: u64) -> JsResult<()> {
    settle(cx, ticket, name!(cx, "ok"))
}

fn notify<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let index = validate_array(cx, args.get(0), true).and_then(|length| to_access_index(cx, args.get(1), length))?;
    let count = args.get(2).to_option().map_or(Ok(f64::INFINITY), |count| to_number(cx, count))? as usize;
    let address = address(args.get(0).get(cx), index);
    let woken: Vec<_> = waiters().extract_if(.., |waiter| waiter.address == address).take(count).collect();
    WOKEN.notify_all();
    for (ticket, waker) in woken.iter().filter_map(|waiter| Some((waiter.ticket, waiter.waker.as_ref()?))) {
        if Arc::ptr_eq(waker, &cx.isolate().state::<Waits>().waker) {
            wake(cx, ticket)?;
        } else if let Some(waker) = waker.get() {
            waker(ticket);
        }
    }
    Ok(cx.unsigned(woken.len() as u64))
}

fn pause<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !args.get(0).is_undefined() && !args.get(0).number_value().is_some_and(|count| count.fract() == 0.0) {
        return Err(type_error!(cx, "Atomics.pause argument must be undefined or an integer"));
    }
    std::hint::spin_loop();
    Ok(Handle::UNDEFINED)
}
