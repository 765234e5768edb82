//! `node:native/threads`: workers, each an isolate on a thread of its own, which runs another module of the program.

pub mod exit;
mod message;
mod ports;

use crate::event_loop::mailbox::Mailbox;
use crate::event_loop::{phases, reactor};
use crate::{Image, process, stdio};
use perry_runtime::builtins::binary::atomics;
use perry_runtime::prelude::*;
use perry_runtime::{context, modules};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;

perry_runtime::define_native!("threads", &THREADS);

static THREADS: Intrinsic = Intrinsic::object(&[
    Member::method("start", 3, start),
    Member::method("terminate", 1, terminate),
    Member::method("ref", 2, |cx, _, args| {
        let (id, is_referenced) = (to_uint32(cx, args.get(0))?, args.get(1).is_truthy());
        if let Some(worker) = state(cx).workers.borrow_mut().get_mut(&id) {
            phases::hold(
                cx,
                isize::from(is_referenced) - isize::from(std::mem::replace(&mut worker.is_referenced, is_referenced)),
            );
        }
        Ok(Handle::UNDEFINED)
    }),
    Member::computed("threadId", |cx| cx.unsigned(state(cx).id.get().into())),
    Member::computed("parent", |cx| state(cx).parent.get().map_or(Handle::UNDEFINED, |port| cx.unsigned(port))),
    Member::method("onFatal", 1, |cx, _, args| {
        process::report_fatal_to(cx, args.get(0));
        Ok(Handle::UNDEFINED)
    }),
]);

static LAST_THREAD_ID: AtomicU32 = AtomicU32::new(0);

/// What a worker and its parent share.
#[derive(Default)]
struct Control {
    must_end: AtomicBool,
    mailbox: OnceLock<Mailbox>,
}

struct Worker {
    thread: JoinHandle<()>,
    control: Arc<Control>,
    on_exit: Persistent,
    is_referenced: bool,
}

#[derive(Default)]
struct Threads {
    id: Cell<u32>,
    /// The port to the parent.
    parent: Cell<Option<u64>>,
    workers: RefCell<HashMap<u32, Worker>>,
}

fn state<'s>(cx: &Scope<'s>) -> &'s Threads {
    cx.isolate().state()
}

/// Lets other threads wake this isolate's `Atomics.waitAsync`.
fn share_waits(cx: &Scope) -> Mailbox {
    let mailbox = reactor::get(cx).mailbox;
    atomics::wake_through(cx, move |ticket| mailbox.post(move |cx| atomics::wake(cx, ticket)));
    mailbox
}

/// Takes a module's path, a port to give the worker, and what to call with its exit code. Gives its id.
fn start<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (path, port) = (describe(cx, args.get(0)), to_number(cx, args.get(1))? as u64);
    let port = ports::release(cx, port).ok_or_else(|| type_error!(cx, "The port is closed"))?;
    let (image, parent, control) = (Image::of(cx), share_waits(cx), Arc::<Control>::default());
    let (id, shared) = (LAST_THREAD_ID.fetch_add(1, Ordering::Relaxed) + 1, control.clone());
    stdio::flush(cx.isolate());
    let thread = std::thread::Builder::new().spawn(move || {
        let status = image.enter(Vec::new(), |cx| {
            state(cx).id.set(id);
            state(cx).parent.set(Some(ports::adopt(cx, port)));
            modules::start_at(cx, Some(path), "worker_threads");
            run_to_exit(cx, &shared, image)
        });
        parent.post(move |cx| report_exit(cx, id, status));
    });
    let thread = thread.map_err(|error| throw_error!(cx, Plain, "Worker initialization failure: {error}"))?;
    let on_exit = context::bind(cx, args.get(2));
    state(cx)
        .workers
        .borrow_mut()
        .insert(id, Worker { thread, control, on_exit: Persistent::new(cx, on_exit), is_referenced: true });
    phases::hold(cx, 1);
    Ok(cx.unsigned(id.into()))
}

fn report_exit(cx: &mut Scope, id: u32, status: i32) -> JsResult<()> {
    let worker = state(cx).workers.borrow_mut().remove(&id).expect("a worker ends once");
    phases::hold(cx, -isize::from(worker.is_referenced));
    _ = worker.thread.join();
    let on_exit = worker.on_exit.release(cx);
    call(cx, on_exit, Handle::UNDEFINED, &[cx.int(status)]).map(drop)
}

fn run_to_exit(cx: &mut Scope, control: &Control, image: Image) -> i32 {
    control.mailbox.get_or_init(|| share_waits(cx));
    let status = exit::run(cx, &control.must_end, image);
    let inbox = &reactor::get(cx).inbox;
    inbox.stop_calls();
    end_workers(cx);
    exit::release_native(cx);
    stdio::flush(cx.isolate());
    inbox.close();
    status
}

/// A worker's own workers end before it does.
fn end_workers(cx: &Scope) {
    let workers = state(cx).workers.take();
    let mut running: Vec<_> = workers.values().collect();
    while !running.is_empty() {
        running.iter().for_each(|worker| worker.interrupt());
        std::thread::sleep(Duration::from_micros(200));
        running.retain(|worker| !worker.thread.is_finished());
    }
    workers.into_values().for_each(|worker| _ = worker.thread.join());
}

impl Worker {
    /// Nearly always, once is enough.
    fn interrupt(&self) {
        self.control.must_end.store(true, Ordering::SeqCst);
        if let Some(mailbox) = self.control.mailbox.get() {
            mailbox.stop_calls();
            mailbox.post(|_| {
                exit::leave_if_told();
                Ok(())
            });
        }
        exit::interrupt(&self.thread);
    }
}

fn terminate<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let id = to_uint32(cx, args.get(0))?;
    state(cx).workers.borrow().get(&id).into_iter().for_each(Worker::interrupt);
    Ok(Handle::UNDEFINED)
}
