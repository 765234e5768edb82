//! `node:native/threads`: workers, each an isolate on a thread of its own, which runs another module of the program.
//!
//! There is no unwinder, and a worker may have to end at any depth. So it runs as a coroutine on its isolate's stack,
//! and ends by suspending itself for good. What the Rust frames above that point own is leaked; the isolate is not.

mod message;
mod ports;

use crate::event_loop::reactor::{self, Mailbox};
use crate::event_loop::{self, phases};
use crate::{Image, process, stdio};
use corosensei::stack::{Stack, StackPointer};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use perry_abi::program::CodeRange;
use perry_runtime::builtins::binary::atomics;
use perry_runtime::prelude::*;
use perry_runtime::{context, modules};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::Range;
use std::os::unix::thread::JoinHandleExt;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;

perry_runtime::define_native!("threads", &THREADS);

const TERMINATED_STATUS: i32 = 1;
/// Interrupts a worker that is to end. Nothing else sends it to a thread, and by default it is ignored.
const INTERRUPT: i32 = libc::SIGURG;
/// What the frames beneath the coroutine may use of the isolate's stack.
const OUTER_STACK_BYTES: usize = 1 << 16;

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
    mailbox: OnceLock<Arc<Mailbox>>,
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

impl Drop for Threads {
    fn drop(&mut self) {
        self.workers.get_mut().values().for_each(Worker::interrupt);
    }
}

/// What a signal handler needs in order to end the worker on its thread.
#[derive(Clone, Copy)]
struct Exit {
    yielder: *const Yielder<(), i32>,
    control: *const Control,
    compiled_code: (usize, usize),
}

thread_local! {
    static EXIT: Cell<Option<Exit>> = const { Cell::new(None) };
}

fn state<'s>(cx: &Scope<'s>) -> &'s Threads {
    cx.isolate().state()
}

/// Lets other threads wake this isolate's `Atomics.waitAsync`.
fn share_waits(cx: &Scope) -> Arc<Mailbox> {
    let mailbox = reactor::get(cx).mailbox.clone();
    atomics::wake_through(cx, move |ticket| mailbox.post(move |cx| atomics::wake(cx, ticket)));
    reactor::get(cx).mailbox.clone()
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

struct InnerStack(Range<usize>);

// SAFETY: the range is the unused part of the isolate's stack, which is aligned and outlives the coroutine, and the
// isolate's own checks keep code from passing its end.
unsafe impl Stack for InnerStack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.0.end).expect("a mapping is not at address zero")
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.0.start).expect("a mapping is not at address zero")
    }
}

fn run_to_exit(cx: &mut Scope, control: &Arc<Control>, image: Image) -> i32 {
    control.mailbox.get_or_init(|| share_waits(cx));
    process::leave_through(cx, leave);
    atomics::check_while_waiting(cx, leave_if_told);
    let (stack, control, compiled_code) = (cx.isolate().machine_stack(), Arc::as_ptr(control), compiled_code(image));
    let scope = std::ptr::from_mut(cx).cast::<()>();
    let body = move |yielder: &Yielder<(), i32>, ()| {
        EXIT.set(Some(Exit { yielder, control, compiled_code }));
        leave_if_told();
        // SAFETY: the scope outlives the coroutine, and is not otherwise used while that runs.
        event_loop::run(unsafe { &mut *scope.cast() })
    };
    let mut coroutine =
        Coroutine::<(), i32, i32, _>::with_stack(InnerStack(stack.start..stack.end - OUTER_STACK_BYTES), body);
    let (CoroutineResult::Yield(status) | CoroutineResult::Return(status)) = coroutine.resume(());
    // SAFETY: no frame on the stack is pinned or borrowed from elsewhere, so forgetting them only leaks.
    unsafe { coroutine.force_reset() };
    stdio::flush(cx.isolate());
    status
}

fn leave(status: i32) -> ! {
    let exit = EXIT.take().expect("a worker leaves once");
    // SAFETY: the yielder belongs to the coroutine that is running.
    unsafe { (*exit.yielder).suspend(status) };
    unreachable!("a worker that has left is not resumed")
}

fn leave_if_told() {
    // SAFETY: the thread keeps the control alive for longer than `EXIT` is set.
    if EXIT.get().is_some_and(|exit| unsafe { (*exit.control).must_end.load(Ordering::SeqCst) }) {
        leave(TERMINATED_STATUS);
    }
}

/// The addresses of the program's own code. There, no lock is held and no structure of the runtime is half changed.
fn compiled_code(image: Image) -> (usize, usize) {
    let map = image.code_map as *const u64;
    // SAFETY: the map is a count and that many ranges, in static data.
    let ranges: &[CodeRange] = unsafe { std::slice::from_raw_parts(map.add(1).cast(), *map as usize) };
    let address =
        |range: Option<&CodeRange>| range.map_or(0, |range| image.code_map.wrapping_add_signed(range.start as isize));
    (address(ranges.first()), address(ranges.last()))
}

extern "C" fn on_interrupt(_: i32, _: *mut libc::siginfo_t, context: *mut libc::ucontext_t) {
    // SAFETY: the system passes the registers of the code that was interrupted.
    let registers = unsafe { &(*context).uc_mcontext };
    let address = cfg_select! {
        all(target_os = "linux", target_arch = "x86_64") => registers.gregs[libc::REG_RIP as usize],
        target_os = "linux" => registers.pc,
        // SAFETY: as above.
        target_arch = "x86_64" => unsafe { (**registers).__ss.__rip },
        // SAFETY: as above.
        _ => unsafe { (**registers).__ss.__pc },
    };
    if EXIT.get().is_some_and(|Exit { compiled_code: (start, end), .. }| (start..end).contains(&(address as usize))) {
        leave_if_told();
    }
}

impl Worker {
    /// The worker ends now if it is waiting, or is in its own code. Otherwise this must be tried again.
    fn interrupt(&self) {
        self.control.must_end.store(true, Ordering::SeqCst);
        if let Some(mailbox) = self.control.mailbox.get() {
            mailbox.post(|_| {
                leave_if_told();
                Ok(())
            });
        }
        // SAFETY: zeroes are a valid record; the handler is safe in a signal; and a thread that is not joined has an id.
        unsafe {
            let (sa_sigaction, sa_flags) = (on_interrupt as *const () as usize, libc::SA_SIGINFO | libc::SA_RESTART);
            libc::sigaction(
                INTERRUPT,
                &libc::sigaction { sa_sigaction, sa_flags, ..std::mem::zeroed() },
                std::ptr::null_mut(),
            );
            libc::pthread_kill(self.thread.as_pthread_t(), INTERRUPT);
        }
    }
}

fn terminate<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let id = to_uint32(cx, args.get(0))?;
    state(cx).workers.borrow().get(&id).into_iter().for_each(Worker::interrupt);
    Ok(Handle::UNDEFINED)
}
