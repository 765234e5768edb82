//! Threads for work that blocks or takes long: files, name lookups, compression, key derivation.

use super::{phases, reactor};
use perry_runtime::context;
use perry_runtime::prelude::*;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::sync::{Condvar, Mutex};

const MAX_THREADS: usize = 4;

type Outcome = Box<dyn Any + Send>;
type Work = Box<dyn FnOnce() -> Outcome + Send>;
type Completion = Box<dyn for<'s> FnOnce(&mut Scope<'s>, Handle<'s>, Outcome) -> JsResult<()>>;

struct Queue {
    jobs: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: usize,
    idle: usize,
}

/// All isolates share the threads.
static QUEUE: Mutex<Queue> = Mutex::new(Queue { jobs: VecDeque::new(), threads: 0, idle: 0 });
static ARRIVAL: Condvar = Condvar::new();

struct Waiting {
    kept: Persistent,
    context: Option<Persistent>,
    done: Completion,
}

#[derive(Default)]
struct Pending {
    by_ticket: RefCell<HashMap<u64, Waiting>>,
    tickets: Cell<u64>,
}

/// Runs `work` on another thread, and then `done` on the loop, in the current asynchronous context. `kept` stays alive
/// meanwhile, and so does the loop.
pub fn spawn<T: Send + 'static>(
    cx: &Scope,
    kept: Handle,
    work: impl FnOnce() -> T + Send + 'static,
    done: impl for<'s> FnOnce(&mut Scope<'s>, Handle<'s>, T) -> JsResult<()> + 'static,
) {
    let done: Completion =
        Box::new(|cx, kept, outcome| done(cx, kept, *outcome.downcast().expect("it is what `work` gave")));
    submit(cx, kept, Box::new(|| Box::new(work())), done);
}

fn submit(cx: &Scope, kept: Handle, work: Work, done: Completion) {
    let pending = cx.isolate().state::<Pending>();
    let ticket = pending.tickets.replace(pending.tickets.get() + 1);
    let context = context::get(cx).to_option().map(|context| Persistent::new(cx, context));
    pending.by_ticket.borrow_mut().insert(ticket, Waiting { kept: Persistent::new(cx, kept), context, done });
    phases::hold(cx, 1);

    let mailbox = reactor::get(cx).mailbox;
    let mut queue = QUEUE.lock().expect("no holder panics");
    queue.jobs.push_back(Box::new(move || {
        let outcome = work();
        mailbox.post(move |cx| complete(cx, ticket, outcome));
    }));
    if queue.jobs.len() > queue.idle && queue.threads < MAX_THREADS {
        queue.threads += 1;
        std::thread::spawn(serve);
    }
    drop(queue);
    ARRIVAL.notify_one();
}

fn serve() {
    loop {
        let mut queue = QUEUE.lock().expect("no holder panics");
        queue.idle += 1;
        queue = ARRIVAL.wait_while(queue, |queue| queue.jobs.is_empty()).expect("no holder panics");
        queue.idle -= 1;
        let job = queue.jobs.pop_front().expect("the wait ends with a job");
        drop(queue);
        job();
    }
}

fn complete(cx: &mut Scope, ticket: u64, outcome: Outcome) -> JsResult<()> {
    let waiting = cx.isolate().state::<Pending>().by_ticket.borrow_mut().remove(&ticket);
    let Waiting { kept, context, done } = waiting.expect("a job completes once");
    phases::hold(cx, -1);
    if let Some(context) = context {
        context::set(cx, context.release(cx));
    }
    let kept = kept.release(cx);
    done(cx, kept, outcome)
}
