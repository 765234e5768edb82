//! One turn of the loop: timers, I/O, immediates, and then the callbacks of what was closed.

use super::{run_callback, timers};
use crate::stdio;
use perry_runtime::prelude::*;
use std::cell::{Cell, OnceCell, RefCell};
use std::time::{Duration, Instant};

/// How long the loop must expect to be idle for the collector to get some of that time.
const IDLE_PER_TIDY: Duration = Duration::from_millis(100);

/// It calls [`note_idle`] with how long it waited.
type Poll = fn(&mut Scope, Option<Duration>);

#[derive(Default)]
struct Phases {
    /// How many things keep the loop alive.
    holds: Cell<isize>,
    poll: Cell<Option<Poll>>,
    closed: RefCell<Vec<Persistent>>,
    /// How long the loop has waited since the collector last had some of that time.
    idle: Cell<Duration>,
    /// When the loop began, and how long it has waited in all.
    started: OnceCell<Instant>,
    total_idle: Cell<Duration>,
}

fn phases<'s>(cx: &Scope<'s>) -> &'s Phases {
    cx.isolate().state()
}

/// Adds to, or takes from, the things that keep the loop alive.
pub fn hold(cx: &Scope, change: isize) {
    phases(cx).holds.update(|holds| holds + change);
}

pub fn is_alive(cx: &Scope) -> bool {
    phases(cx).holds.get() != 0
}

pub fn use_poll(cx: &Scope, poll: Poll) {
    phases(cx).poll.set(Some(poll));
}

pub fn note_idle(cx: &Scope, waited: Duration) {
    [&phases(cx).idle, &phases(cx).total_idle].into_iter().for_each(|idle| idle.update(|idle| idle + waited));
}

/// `performance.eventLoopUtilization`: since the loop began, since an earlier result, or between two.
pub fn utilization<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    static RESULT: object::Template<3> = object::Template(["idle", "active", "utilization"]);
    let Some(started) = phases(cx).started.get() else { return Ok(RESULT.create(cx, [cx.int(0); 3])) };
    let idle = phases(cx).total_idle.get();
    let mut times = [idle, started.elapsed().saturating_sub(idle)].map(|time| time.as_secs_f64() * 1e3);
    for (time, key) in times.iter_mut().zip([name!(cx, "idle"), name!(cx, "active")]) {
        let mut read = |result: Handle| {
            result.is_truthy().then(|| get(cx, result, key).and_then(|it| to_number(cx, it))).transpose()
        };
        *time = match (read(args.get(0))?, read(args.get(1))?) {
            (Some(later), Some(earlier)) => later - earlier,
            (earlier, _) => *time - earlier.unwrap_or_default(),
        };
    }
    Ok(RESULT.create(cx, [times[0], times[1], times[1] / (times[0] + times[1])].map(|figure| cx.number(figure))))
}

/// Calls a function at the end of this turn.
pub fn after_close(cx: &Scope, callback: Handle) {
    hold(cx, 1);
    phases(cx).closed.borrow_mut().push(Persistent::new(cx, callback));
}

/// Turns the loop for as long as something keeps it alive.
pub fn run(cx: &mut Scope) {
    if !is_alive(cx) {
        return;
    }
    phases(cx).started.get_or_init(Instant::now);
    // Node takes long enough to start its loop that the shortest timeouts come before the first immediates.
    if let Some(wait) = timers::next_wait(cx).filter(|&wait| wait <= Duration::from_millis(1)) {
        std::thread::sleep(wait);
    }
    timers::run_due(cx);
    while is_alive(cx) {
        let has_work = timers::has_immediates(cx) || !phases(cx).closed.borrow().is_empty();
        wait(cx, if has_work { Some(Duration::ZERO) } else { timers::next_wait(cx) });
        timers::run_immediates(cx);
        for callback in phases(cx).closed.take() {
            hold(cx, -1);
            run_callback(cx, |cx| call(cx, callback.release(cx), Handle::UNDEFINED, &[]).map(drop));
        }
        timers::run_due(cx);
    }
}

fn wait(cx: &mut Scope, mut timeout: Option<Duration>) {
    let phases = phases(cx);
    if timeout != Some(Duration::ZERO) {
        stdio::flush(cx.isolate());
        // With I/O, a wait may end at any moment, so only time that has really passed counts.
        let certain = if phases.poll.get().is_some() { Duration::ZERO } else { timeout.unwrap_or_default() };
        if phases.idle.get() + certain >= IDLE_PER_TIDY {
            let started = Instant::now();
            phases.idle.take();
            cx.tidy_heap(certain);
            timeout = timeout.map(|timeout| timeout.saturating_sub(started.elapsed()));
        }
    }
    match phases.poll.get() {
        Some(poll) => poll(cx, timeout),
        None => {
            std::thread::sleep(timeout.unwrap_or_default());
            note_idle(cx, timeout.unwrap_or_default());
        }
    }
}
