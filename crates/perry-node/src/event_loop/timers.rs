//! `setTimeout`, `setInterval` and `setImmediate`, and the phases of the loop that run them.

use super::{phases, run_callback};
use crate::errors::require_function;
use perry_runtime::prelude::*;
use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::time::{Duration, Instant};

// The words of a Timeout, of which an Immediate has the first three.
const CALLBACK: usize = FIRST_FIELD;
const ARGUMENTS: usize = FIRST_FIELD + 1;
const FLAGS: usize = FIRST_FIELD + 2;
/// In whole milliseconds.
const DELAY: usize = FIRST_FIELD + 3;
const ID: usize = FIRST_FIELD + 4;
/// Which entry of the queue is the current one, as a number. Others are left behind by `refresh`.
const SEQUENCE: usize = FIRST_FIELD + 5;

const WAITING: u64 = 1;
const REFERENCED: u64 = 2;
const REPEATS: u64 = 4;
const CLEARED: u64 = 8;

const MAX_DELAY: f64 = i32::MAX as f64;
const MILLISECOND: Duration = Duration::from_millis(1);

struct Entry {
    due: Instant,
    sequence: u64,
    timer: Persistent,
}

impl Entry {
    fn is_current(&self) -> bool {
        self.timer.handle().word(FLAGS) & WAITING != 0
            && self.timer.handle().word(SEQUENCE) == Value::unsigned(self.sequence).bits()
    }
}

impl Ord for Entry {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        (self.due, self.sequence).cmp(&(other.due, other.sequence))
    }
}

impl PartialOrd for Entry {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.sequence == other.sequence
    }
}

impl Eq for Entry {}

#[derive(Default)]
struct Timers {
    queue: RefCell<BinaryHeap<Reverse<Entry>>>,
    immediates: RefCell<VecDeque<Persistent>>,
    sequence: Cell<u64>,
}

fn timers<'s>(cx: &Scope<'s>) -> &'s Timers {
    cx.isolate().state()
}

fn update_flags(cx: &Scope, timer: Handle, set: u64, clear: u64) {
    let counts = |flags: u64| (flags & (WAITING | REFERENCED) == WAITING | REFERENCED) as isize;
    let (before, after) = (timer.word(FLAGS), timer.word(FLAGS) & !clear | set);
    timer.set_word(FLAGS, after);
    phases::hold(cx, counts(after) - counts(before));
}

pub fn run_due(cx: &mut Scope) {
    let now = Instant::now();
    while next_due(cx).is_some_and(|due| due <= now) {
        let Reverse(entry) = timers(cx).queue.borrow_mut().pop().expect("a timer is due");
        run_callback(cx, |cx| fire(cx, entry.timer.release(cx)));
    }
}

pub fn run_immediates(cx: &mut Scope) {
    // They stay in the queue, where a worker's end does not leak them.
    let immediates = &timers(cx).immediates;
    let count = immediates.borrow().len();
    for immediate in std::iter::from_fn(|| immediates.borrow_mut().pop_front()).take(count) {
        run_callback(cx, |cx| fire(cx, immediate.release(cx)));
    }
}

pub fn has_immediates(cx: &Scope) -> bool {
    timers(cx).immediates.borrow().iter().any(|it| it.handle().word(FLAGS) == WAITING | REFERENCED)
}

/// How long until a timer is due.
pub fn next_wait(cx: &Scope) -> Option<Duration> {
    next_due(cx).map(|due| due.saturating_duration_since(Instant::now()))
}

fn next_due(cx: &Scope) -> Option<Instant> {
    let mut queue = timers(cx).queue.borrow_mut();
    while !queue.peek()?.0.is_current() {
        queue.pop()?.0.timer.discard(cx);
    }
    queue.peek().map(|entry| entry.0.due)
}

fn fire(cx: &mut Scope, timer: Handle) -> JsResult<()> {
    if timer.word(FLAGS) & WAITING == 0 {
        return Ok(());
    }
    update_flags(cx, timer, 0, WAITING);
    let started = Instant::now();
    let outcome = call_with(cx, cx.load(timer, CALLBACK), timer, Spread(cx.load(timer, ARGUMENTS)));
    if timer.word(FLAGS) & REPEATS != 0 {
        schedule(cx, timer, started);
    }
    outcome.map(drop)
}

fn schedule(cx: &Scope, timer: Handle, start: Instant) {
    if timer.word(FLAGS) & CLEARED != 0 {
        return;
    }
    let timers = timers(cx);
    let sequence = timers.sequence.replace(timers.sequence.get() + 1);
    timer.set_field(cx, SEQUENCE, Value::unsigned(sequence));
    update_flags(cx, timer, WAITING, 0);
    let mut queue = timers.queue.borrow_mut();
    if queue.len() == queue.capacity() {
        let mut entries = std::mem::take(&mut *queue).into_vec();
        entries.extract_if(.., |entry| !entry.0.is_current()).for_each(|entry| entry.0.timer.discard(cx));
        entries.reserve(entries.len());
        *queue = entries.into();
    }
    queue.push(Reverse(Entry {
        due: start + MILLISECOND * timer.word(DELAY) as u32,
        sequence,
        timer: Persistent::new(cx, timer),
    }));
}

fn new_timer<'s>(cx: &mut Scope<'s>, class: &'static Class, callback: Handle, arguments: Args) -> JsResult<Handle<'s>> {
    require_function(cx, "callback", callback)?;
    let callback = perry_runtime::context::bind(cx, callback);
    let (timer, arguments) = (class.create(cx), array::from_args(cx, arguments));
    timer.set_field(cx, CALLBACK, callback);
    timer.set_field(cx, ARGUMENTS, arguments);
    timer.set_word(FLAGS, REFERENCED);
    Ok(timer)
}

fn start_timer<'s>(cx: &mut Scope<'s>, args: Args, flags: u64) -> JsResult<Handle<'s>> {
    let timer = new_timer(cx, &TIMEOUT, args.get(0), args.skip(2))?;
    let delay = to_number(cx, args.get(1))?;
    timer.set_word(DELAY, if (1.0..=MAX_DELAY).contains(&delay) { delay as u64 } else { 1 });
    timer.set_field(cx, ID, Value::unsigned(timers(cx).sequence.get() + 1));
    update_flags(cx, timer, flags, 0);
    schedule(cx, timer, Instant::now());
    Ok(timer)
}

pub fn set_timeout<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    start_timer(cx, args, 0)
}

pub fn set_interval<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    start_timer(cx, args, REPEATS)
}

pub fn set_immediate<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let immediate = new_timer(cx, &IMMEDIATE, args.get(0), args.skip(1))?;
    update_flags(cx, immediate, WAITING, 0);
    timers(cx).immediates.borrow_mut().push_back(Persistent::new(cx, immediate));
    Ok(immediate)
}

fn clear(cx: &Scope, timer: Handle) {
    update_flags(cx, timer, CLEARED, WAITING);
    timer.set_field(cx, CALLBACK, Value::UNDEFINED);
}

pub fn clear_timer<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let timer = args.get(0);
    if TIMEOUT.contains(cx, timer) {
        clear(cx, timer);
    } else if timer.is_number() || timer.is_string() {
        let id = Value::number(to_number(cx, timer)?);
        let queue = timers(cx).queue.borrow();
        queue
            .iter()
            .map(|entry| entry.0.timer.handle())
            .filter(|timer| timer.word(ID) == id.bits())
            .for_each(|timer| clear(cx, timer));
    }
    Ok(Handle::UNDEFINED)
}

pub fn clear_immediate<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if IMMEDIATE.contains(cx, args.get(0)) {
        clear(cx, args.get(0));
    }
    Ok(Handle::UNDEFINED)
}

fn require_timer(cx: &mut Scope, this: Handle, method: &str) -> JsResult<()> {
    if IMMEDIATE.contains(cx, this) { Ok(()) } else { TIMEOUT.require(cx, this, method) }
}

fn change_flags<'s>(cx: &mut Scope<'s>, this: Handle<'s>, method: &str, set: u64, clear: u64) -> JsResult<Handle<'s>> {
    require_timer(cx, this, method)?;
    update_flags(cx, this, set, clear);
    Ok(this)
}

const REF: Member = Member::method("ref", 0, |cx, this, _| change_flags(cx, this, "ref", REFERENCED, 0));
const UNREF: Member = Member::method("unref", 0, |cx, this, _| change_flags(cx, this, "unref", 0, REFERENCED));
const HAS_REF: Member = Member::method("hasRef", 0, |cx, this, _| {
    require_timer(cx, this, "hasRef").map(|()| Handle::boolean(this.word(FLAGS) & REFERENCED != 0))
});
const DISPOSE: Member = Member::method("@@dispose", 0, |cx, this, _| {
    change_flags(cx, this, "[Symbol.dispose]", CLEARED, WAITING).map(|_| Handle::UNDEFINED)
});

static TIMEOUT: Class = Class::new(Tag::Branded, 6, &TIMEOUT_PROTOTYPE);

static TIMEOUT_CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    &Native::constructor("Timeout", 5, |cx, _, _| Err(type_error!(cx, "Use setTimeout to make a Timeout"))),
    &TIMEOUT_PROTOTYPE,
    &[],
);

static TIMEOUT_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &TIMEOUT_CONSTRUCTOR,
    &[
        Member::method("refresh", 0, |cx, this, _| {
            TIMEOUT.require(cx, this, "refresh")?;
            schedule(cx, this, Instant::now());
            Ok(this)
        }),
        UNREF,
        REF,
        HAS_REF,
        Member::method("close", 0, |cx, this, _| change_flags(cx, this, "close", CLEARED, WAITING)),
        DISPOSE,
        Member::method("@@toPrimitive", 0, |cx, this, _| {
            TIMEOUT.require(cx, this, "[Symbol.toPrimitive]").map(|()| cx.load(this, ID))
        }),
    ],
);

static IMMEDIATE: Class = Class::new(Tag::Branded, 3, &IMMEDIATE_PROTOTYPE);

static IMMEDIATE_CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    &Native::constructor("Immediate", 2, |cx, _, _| Err(type_error!(cx, "Use setImmediate to make an Immediate"))),
    &IMMEDIATE_PROTOTYPE,
    &[],
);

static IMMEDIATE_PROTOTYPE: Intrinsic = Intrinsic::prototype(&IMMEDIATE_CONSTRUCTOR, &[REF, UNREF, HAS_REF, DISPOSE]);
