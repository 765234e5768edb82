//! How other threads reach the loop: through the isolate's [lifetime gate](perry_gate). It does not keep the loop alive.

use super::run_callback;
use mio::Waker;
use perry_gate::{Gate, Id, Registry};
use perry_runtime::prelude::*;
use std::cell::RefCell;
use std::num::NonZeroU64;

/// It is called once.
type Message = Box<dyn FnMut(&mut Scope) -> JsResult<()> + Send>;

static GATES: Registry<Message> = Registry::empty();

/// Names an isolate. Any thread may keep one for ever: once the isolate has gone, messages to it are dropped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mailbox(Id);

fn boxed(message: impl FnOnce(&mut Scope) -> JsResult<()> + Send + 'static) -> Message {
    let mut message = Some(message);
    Box::new(move |cx| message.take().map_or(Ok(()), |message| message(cx)))
}

impl Mailbox {
    pub fn post(self, message: impl FnOnce(&mut Scope) -> JsResult<()> + Send + 'static) {
        if let Some(pin) = GATES.pin(self.0) {
            pin.post(boxed(message));
        }
    }

    /// Waits until the message has been handled, or never will be. The isolate's own thread must not use this.
    pub fn call(self, message: impl FnOnce(&mut Scope) -> JsResult<()> + Send + 'static) {
        if let Some(pin) = GATES.pin(self.0) {
            pin.call(boxed(message));
        }
    }

    pub fn stop_calls(self) {
        GATES.pin(self.0).into_iter().for_each(|pin| pin.stop_calls());
    }

    pub fn to_bits(self) -> u64 {
        self.0.0.get()
    }

    pub fn from_bits(bits: u64) -> Option<Self> {
        NonZeroU64::new(bits).map(Id).map(Self)
    }
}

/// The isolate's own end.
pub struct Inbox {
    gate: Gate<'static, Message>,
    /// The message that is being handled, which on the stack would leak if it ended the worker.
    current: RefCell<Option<Message>>,
}

impl Inbox {
    pub(super) fn open(waker: Waker) -> Self {
        Self { gate: GATES.open(move || waker.wake().expect("the loop can be woken")), current: RefCell::default() }
    }

    pub(super) fn mailbox(&self) -> Mailbox {
        Mailbox(self.gate.id())
    }

    pub(super) fn deliver(&self, cx: &mut Scope) {
        for (message, ticket) in self.gate.arrivals() {
            run_callback(cx, |cx| {
                let outcome = self.current.borrow_mut().insert(message)(cx);
                self.current.take();
                ticket.into_iter().for_each(|ticket| self.gate.answer(ticket));
                outcome
            });
        }
    }

    /// The first moment of an isolate's end, after which no thread waits for it.
    pub fn stop_calls(&self) {
        self.gate.stop_calls();
    }

    /// The last moment.
    pub fn close(&self) {
        self.gate.close();
    }
}
