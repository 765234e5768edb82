//! The poll phase: descriptors that have become ready, and messages from other threads.
//!
//! The loop reaches this only through a pointer that [`get`] installs, so a program without I/O links none of it.

use super::mailbox::{Inbox, Mailbox};
use super::phases;
use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Token, Waker};
use perry_runtime::prelude::*;
use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;
use std::io;
use std::os::fd::RawFd;
use std::rc::Rc;
use std::time::{Duration, Instant};

const MAILBOX: Token = Token(usize::MAX);
const EVENTS_PER_TURN: usize = 1024;

/// What has changed about a descriptor. Changes are reported once, and may be spurious.
#[derive(Clone, Copy)]
pub struct Readiness {
    pub readable: bool,
    pub writable: bool,
    /// The other end has closed, or failed.
    pub hung_up: bool,
}

pub trait Source: std::any::Any {
    /// Calls into the program through [`run_callback`](super::run_callback).
    fn ready(self: Rc<Self>, cx: &mut Scope, readiness: Readiness);
}

type Due = (Token, Option<Rc<dyn Source>>, Readiness);

pub struct Reactor {
    poll: RefCell<(Poll, Events)>,
    sources: RefCell<Vec<Option<Rc<dyn Source>>>>,
    free: RefCell<Vec<usize>>,
    /// Sources with work left over, which the system will not report again.
    revisits: RefCell<Vec<usize>>,
    /// The rest of this turn's work. It is not on the stack, where it would leak if a callback ended the worker.
    due: RefCell<VecDeque<Due>>,
    pub inbox: Inbox,
    pub mailbox: Mailbox,
}

pub fn get<'s>(cx: &Scope<'s>) -> &'s Reactor {
    cx.isolate().state::<OnceCell<Reactor>>().get_or_init(|| {
        phases::use_poll(cx, poll);
        let poll = Poll::new().expect("a descriptor is left for the event loop");
        let waker = Waker::new(poll.registry(), MAILBOX).expect("a descriptor is left for the event loop");
        let inbox = Inbox::open(waker);
        Reactor {
            poll: RefCell::new((poll, Events::with_capacity(EVENTS_PER_TURN))),
            sources: RefCell::default(),
            free: RefCell::default(),
            revisits: RefCell::default(),
            due: RefCell::default(),
            mailbox: inbox.mailbox(),
            inbox,
        }
    })
}

impl Reactor {
    /// Adds the source that `make` gives for a new id.
    pub fn insert<S: Source>(&self, make: impl FnOnce(usize) -> S) -> Rc<S> {
        let mut sources = self.sources.borrow_mut();
        let id = self.free.borrow_mut().pop().unwrap_or_else(|| {
            sources.push(None);
            sources.len() - 1
        });
        let source = Rc::new(make(id));
        sources[id] = Some(source.clone());
        source
    }

    pub fn watch(&self, id: usize, descriptor: RawFd, interest: Interest) -> io::Result<()> {
        self.poll.borrow().0.registry().register(&mut SourceFd(&descriptor), Token(id), interest)
    }

    pub fn remove(&self, id: usize, descriptor: RawFd) {
        // A child may share the descriptor, so closing it is not enough. It may also never have been watched.
        _ = self.poll.borrow().0.registry().deregister(&mut SourceFd(&descriptor));
        self.sources.borrow_mut()[id] = None;
        self.free.borrow_mut().push(id);
    }

    pub fn source<S: Source>(&self, id: usize) -> Option<Rc<S>> {
        let source: Rc<dyn std::any::Any> = self.sources.borrow().get(id)?.clone()?;
        source.downcast().ok()
    }

    /// Has the next poll phase call a source, with nothing new to report.
    pub fn revisit(&self, id: usize) {
        self.revisits.borrow_mut().push(id);
    }

    fn next_due(&self) -> Option<Due> {
        self.due.borrow_mut().pop_front()
    }
}

fn poll(cx: &mut Scope, timeout: Option<Duration>) {
    let reactor = get(cx);
    let unchanged = Readiness { readable: false, writable: false, hung_up: false };
    let mut ready: Vec<_> = reactor.revisits.take().into_iter().map(|id| (Token(id), unchanged)).collect();
    {
        let (poll, events) = &mut *reactor.poll.borrow_mut();
        let started = Instant::now();
        // The only failure is an interruption by a signal, after which the loop comes round again.
        _ = poll.poll(events, if ready.is_empty() { timeout } else { Some(Duration::ZERO) });
        phases::note_idle(cx, started.elapsed());
        ready.extend(events.iter().map(|event| {
            let hung_up = event.is_read_closed() || event.is_error();
            let writable = event.is_writable() || event.is_write_closed() || event.is_error();
            (event.token(), Readiness { readable: event.is_readable() || hung_up, writable, hung_up })
        }));
    }
    // Looked up first, because a callback may close one source and give its id to another.
    let sources = reactor.sources.borrow();
    let due =
        ready.into_iter().map(|(token, readiness)| (token, sources.get(token.0).and_then(Clone::clone), readiness));
    reactor.due.borrow_mut().extend(due);
    drop(sources);
    while let Some((token, source, readiness)) = reactor.next_due() {
        if let Some(source) = source {
            source.ready(&mut cx.nested(), readiness);
        } else if token == MAILBOX {
            reactor.inbox.deliver(cx);
        }
    }
}
