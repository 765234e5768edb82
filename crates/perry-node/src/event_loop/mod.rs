//! The life of a program: its entry module, then the phases of the loop, with ticks and microtasks after each callback.

pub mod mailbox;
pub mod phases;
pub mod pool;
pub mod reactor;
pub mod timers;

use crate::errors::{coded_error, require_function};
use crate::inspect::{Options, inspect};
use crate::process;
use crate::stdio::{self, Stream};
use perry_runtime::builtins::{collection, promise};
use perry_runtime::context;
use perry_runtime::error::ErrorKind;
use perry_runtime::prelude::*;
use std::cell::RefCell;
use std::collections::VecDeque;

const UNCAUGHT_STATUS: i32 = 1;
const FAILED_HANDLER_STATUS: i32 = 7;
const UNSETTLED_AWAIT_STATUS: i32 = 13;

/// For each call of `process.nextTick`, an array of its arguments.
#[derive(Default)]
struct Ticks(RefCell<VecDeque<Persistent>>);

pub fn run(cx: &mut Scope) -> ! {
    // SAFETY: a program's records are static.
    let main = function::new(cx, unsafe { &*cx.isolate().program.main }, Handle::UNDEFINED);
    let evaluation = call(cx, main, Handle::UNDEFINED, &[]).unwrap_or_else(|thrown| {
        handle_uncaught(cx, cx.catch(thrown), name!(cx, "uncaughtException"));
        Handle::UNDEFINED
    });
    if evaluation.has_tag(Tag::Promise) {
        promise::on_settled(
            cx,
            evaluation,
            |cx, _, settlement| settlement.map(drop).map_err(|reason| cx.throw(reason)),
            [Handle::EMPTY; 2],
        );
    }
    // Node evaluates an ES module inside a microtask, so the others come before any tick.
    run_callback(cx, |cx| if evaluation.is_undefined() { Ok(()) } else { jobs::run(cx) });
    loop {
        phases::run(cx);
        run_callback(cx, |cx| {
            process::emit(cx, name!(cx, "beforeExit"), &[cx.int(process::exit_code(cx).unwrap_or(0))]).map(drop)
        });
        if !phases::is_alive(cx) {
            break;
        }
    }
    if evaluation.has_tag(Tag::Promise)
        && promise::state(evaluation) == promise::State::Pending
        && process::exit_code(cx).is_none()
    {
        stdio::write(cx, Stream::Err, b"Warning: Detected unsettled top-level await\n");
        process::set_exit_code(cx, UNSETTLED_AWAIT_STATUS);
    }
    if let Err(thrown) = process::emit_exit(cx) {
        handle_uncaught(cx, cx.catch(thrown), name!(cx, "uncaughtException"));
    }
    process::terminate(cx, process::exit_code(cx).unwrap_or(0))
}

/// Runs something that the loop calls, and then all that it queues.
pub fn run_callback(cx: &mut Scope, callback: impl FnOnce(&mut Scope) -> JsResult<()>) {
    let outcome = callback(&mut cx.nested());
    finish_callback(cx, outcome);
}

fn finish_callback(cx: &mut Scope, mut outcome: JsResult<()>) {
    loop {
        let cx = &mut *cx.nested();
        if let Err(thrown) = outcome {
            handle_uncaught(cx, cx.catch(thrown), name!(cx, "uncaughtException"));
        }
        context::clear(cx);
        outcome = drain_queues(cx);
        if outcome.is_ok() {
            return collection::clear_kept_objects(cx);
        }
    }
}

fn drain_queues(cx: &mut Scope) -> JsResult<()> {
    let ticks = &cx.isolate().state::<Ticks>().0;
    let next_tick = || ticks.borrow_mut().pop_front();
    loop {
        while let Some(tick) = next_tick() {
            let cx = &mut *cx.nested();
            let arguments = tick.release(cx);
            let callback = cx.root(array::elements(arguments.get(cx))[0]);
            array::drop_front(cx, arguments.get(cx), 1);
            call_with(cx, callback, Handle::UNDEFINED, Spread(arguments))?;
        }
        collection::run_finalizers(cx);
        jobs::run(cx)?;
        if ticks.borrow().is_empty() && !report_rejections(&mut cx.nested()) {
            return Ok(());
        }
    }
}

/// Says whether there were any.
fn report_rejections(cx: &mut Scope) -> bool {
    let Some(promises) = promise::take_unhandled(cx) else { return false };
    for index in 0..array::length(promises) as usize {
        let cx = &mut *cx.nested();
        let promise = cx.root(array::elements(promises.get(cx))[index]);
        let reason = promise::result(cx, promise).expect("the promise was rejected");
        let event = name!(cx, "unhandledRejection");
        match process::emit(cx, event, &[reason, promise]) {
            Ok(true) => {}
            Ok(false) => {
                let error = rejection_as_error(cx, reason);
                handle_uncaught(cx, error, event);
            }
            Err(thrown) => handle_uncaught(cx, cx.catch(thrown), name!(cx, "uncaughtException")),
        }
    }
    true
}

fn rejection_as_error<'s>(cx: &mut Scope<'s>, reason: Handle<'s>) -> Handle<'s> {
    if reason.has_tag(Tag::Error)
        || reason.is_object() && error::peek_property(cx, reason, name!(cx, "stack")).is_some()
    {
        return reason;
    }
    let message = format!(
        "This error originated either by throwing inside of an async function without a catch block, or by rejecting a \
         promise which was not handled with .catch(). The promise rejected with the reason \"{}\".",
        describe(cx, reason),
    );
    let (error, name) = (
        coded_error(cx, ErrorKind::Plain, "ERR_UNHANDLED_REJECTION", &message),
        cx.root(name!(cx, "UnhandledPromiseRejection")),
    );
    object::add(cx, error, name!(cx, "name"), name, Attributes::DEFAULT);
    error
}

/// Returns only if a listener takes the exception.
fn handle_uncaught(cx: &mut Scope, exception: Handle, origin: Key) {
    let arguments = [exception, cx.root(origin)];
    let monitored = process::emit(cx, name!(cx, "uncaughtExceptionMonitor"), &arguments);
    let handled = monitored.and_then(|_| match process::capture(cx) {
        Some(capture) => call(cx, capture, Handle::UNDEFINED, &[exception]).map(|_| true),
        None => process::emit(cx, name!(cx, "uncaughtException"), &arguments),
    });
    match handled {
        Ok(true) => {}
        Ok(false) => {
            process::set_exit_code(cx, UNCAUGHT_STATUS);
            if let Err(ignored) = process::emit_exit(cx) {
                cx.catch(ignored);
            }
            print_uncaught(cx, exception);
            process::terminate(cx, process::exit_code(cx).unwrap_or(UNCAUGHT_STATUS))
        }
        Err(thrown) => {
            print_uncaught(cx, cx.catch(thrown));
            process::terminate(cx, FAILED_HANDLER_STATUS)
        }
    }
}

fn print_uncaught(cx: &mut Scope, exception: Handle) {
    if let Some(report) = process::fatal_reporter(cx) {
        match call(cx, report, Handle::UNDEFINED, &[exception]) {
            Ok(_) => return,
            Err(thrown) => _ = cx.catch(thrown),
        }
    }
    let shown = Options::defaults(cx).and_then(|options| inspect(cx, exception, Options { depth: 5.0, ..options }));
    let shown = shown.map_err(|thrown| cx.catch(thrown)).unwrap_or_else(|_| describe(cx, exception));
    let text = format!("{}{shown}\n", if exception.has_tag(Tag::Error) { "" } else { "Uncaught " });
    stdio::write(cx, Stream::Err, text.as_bytes());
}

pub fn next_tick<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_function(cx, "callback", args.get(0))?;
    let (arguments, callback) = (array::from_args(cx, args), context::bind(cx, args.get(0)));
    array::set_element(cx, arguments, 0, callback);
    queue_tick(cx, arguments);
    Ok(Handle::UNDEFINED)
}

/// `tick` is an array of a function and its arguments.
pub fn queue_tick(cx: &Scope, tick: Handle) {
    cx.isolate().state::<Ticks>().0.borrow_mut().push_back(Persistent::new(cx, tick));
}

pub fn queue_microtask<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_function(cx, "callback", args.get(0))?;
    let callback = context::bind(cx, args.get(0));
    jobs::enqueue(
        cx,
        |cx, [callback, ..]| call(cx, callback, Handle::UNDEFINED, &[]).map(drop),
        [callback.get(cx), Value::EMPTY, Value::EMPTY],
    );
    Ok(Handle::UNDEFINED)
}
