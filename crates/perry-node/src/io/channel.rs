//! A descriptor that the loop watches: a connection, a listener, a datagram socket, a pipe or a terminal.
//!
//! Readiness is reported on edges, so `may_read` remembers an edge until a read has found nothing more.

use crate::errno::{self, checked};
use crate::event_loop::reactor::{self, Readiness, Source};
use crate::event_loop::{phases, run_callback};
use mio::Interest;
use perry_runtime::context;
use perry_runtime::prelude::*;
use socket2::{SockRef, Socket};
use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::{BorrowedFd, IntoRawFd, RawFd};
use std::rc::Rc;

const READ_BYTES: usize = 1 << 16;
/// So that one busy descriptor does not starve the rest.
const READS_PER_TURN: usize = 32;

/// The first argument of a channel's listener. `runtime/node/net/channel.ts` has the same numbers.
#[derive(Clone, Copy)]
enum Event {
    Data,
    End,
    Failure,
    Written,
    Connected,
    Accepted,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Connection,
    Listener,
    Datagram,
    /// Other processes may use it too, so it stays in blocking mode.
    Shared,
}

#[derive(Default)]
struct Flags {
    connecting: Cell<bool>,
    reading: Cell<bool>,
    unreferenced: Cell<bool>,
    may_read: Cell<bool>,
    hung_up: Cell<bool>,
    holds_loop: Cell<bool>,
    closed: Cell<bool>,
}

pub struct Channel {
    pub id: usize,
    pub descriptor: RawFd,
    kind: Kind,
    flags: Flags,
    listener: RefCell<Option<Persistent>>,
    /// What the system has not taken yet starts at `sent`.
    unsent: RefCell<Vec<u8>>,
    sent: Cell<usize>,
}

#[derive(Default)]
struct Shared {
    incoming: RefCell<Vec<u8>>,
    /// Given up when descriptors run out, so that waiting connections can be accepted and dropped.
    spare: RefCell<Option<File>>,
}

impl Channel {
    pub fn open(cx: &Scope, descriptor: RawFd, kind: Kind, connecting: bool) -> Rc<Self> {
        let reactor = reactor::get(cx);
        let channel = reactor.insert(|id| Self {
            id,
            descriptor,
            kind,
            flags: Flags { connecting: connecting.into(), ..Flags::default() },
            listener: RefCell::default(),
            unsent: RefCell::default(),
            sent: Cell::new(0),
        });
        let interest =
            if kind == Kind::Connection { Interest::READABLE | Interest::WRITABLE } else { Interest::READABLE };
        // The system refuses to watch what is always ready, such as a file.
        channel.flags.may_read.set(reactor.watch(channel.id, descriptor, interest).is_err());
        if kind == Kind::Listener {
            cx.isolate().state::<Shared>().spare.replace(File::open("/").ok());
        }
        channel.update_hold(cx);
        channel
    }

    pub fn with_socket<T>(&self, operation: impl FnOnce(&Socket) -> T) -> T {
        // SAFETY: the descriptor is open for as long as the reactor has the channel, and only that hands channels out.
        operation(&SockRef::from(&unsafe { BorrowedFd::borrow_raw(self.descriptor) }))
    }

    pub fn listen(&self, cx: &mut Scope, listener: Handle) {
        let listener = context::bind(cx, listener);
        if let Some(old) = self.listener.replace(Some(Persistent::new(cx, listener))) {
            old.discard(cx);
        }
    }

    pub fn set_reading(&self, cx: &Scope, reading: bool) {
        if !self.flags.reading.replace(reading) && reading && self.flags.may_read.get() {
            reactor::get(cx).revisit(self.id);
        }
        self.update_hold(cx);
    }

    pub fn set_referenced(&self, cx: &Scope, referenced: bool) {
        self.flags.unreferenced.set(!referenced);
        self.update_hold(cx);
    }

    fn update_hold(&self, cx: &Scope) {
        let Flags { connecting, reading, unreferenced, holds_loop, closed, .. } = &self.flags;
        let is_busy = connecting.get() || self.unsent_bytes() != 0 || reading.get() && !unreferenced.get();
        let holds = is_busy && !closed.get();
        phases::hold(cx, isize::from(holds) - isize::from(holds_loop.replace(holds)));
    }

    pub fn close(&self, cx: &Scope) {
        self.flags.closed.set(true);
        self.flags.reading.set(false);
        self.update_hold(cx);
        reactor::get(cx).remove(self.id, self.descriptor);
        if let Some(listener) = self.listener.take() {
            listener.discard(cx);
        }
        self.close_descriptor();
    }

    fn close_descriptor(&self) {
        if self.descriptor > libc::STDERR_FILENO {
            // SAFETY: the channel owns the descriptor, and nothing uses a closed channel.
            unsafe { libc::close(self.descriptor) };
        }
    }

    pub fn unsent_bytes(&self) -> usize {
        self.unsent.borrow().len() - self.sent.get()
    }

    /// Says whether the system took it all. Otherwise [`Event::Written`] follows.
    pub fn write(&self, cx: &Scope, bytes: &[u8]) -> io::Result<bool> {
        let taken = if self.unsent_bytes() == 0 { self.write_some(bytes)? } else { 0 };
        if taken < bytes.len() {
            self.unsent.borrow_mut().extend_from_slice(&bytes[taken..]);
            self.update_hold(cx);
        }
        Ok(self.unsent_bytes() == 0)
    }

    fn write_some(&self, bytes: &[u8]) -> io::Result<usize> {
        let mut taken = 0;
        while let rest @ [_, ..] = &bytes[taken..] {
            // SAFETY: the pointer and the length are those of a slice.
            match checked(unsafe { libc::write(self.descriptor, rest.as_ptr().cast(), rest.len()) }) {
                Ok(count) => taken += count as usize,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => return Err(error),
            }
        }
        Ok(taken)
    }

    fn notify(&self, cx: &mut Scope, event: Event, value: i32) {
        run_callback(cx, |cx| self.call_listener(cx, &[cx.int(event as i32), cx.int(value)]));
    }

    fn call_listener(&self, cx: &mut Scope, arguments: &[Handle]) -> JsResult<()> {
        let Some(listener) = self.listener.borrow().as_ref().map(|listener| listener.get(cx)) else { return Ok(()) };
        call(cx, listener, Handle::UNDEFINED, arguments).map(drop)
    }

    fn finish_connecting(&self, cx: &mut Scope) {
        let outcome = self.with_socket(|socket| socket.take_error()?.map_or(Ok(()), Err));
        self.flags.connecting.set(false);
        self.update_hold(cx);
        self.notify(cx, Event::Connected, super::status(outcome));
    }

    fn continue_writing(&self, cx: &mut Scope) {
        let outcome = self.write_some(&self.unsent.borrow()[self.sent.get()..]);
        self.sent.update(|sent| sent + outcome.as_ref().unwrap_or(&0));
        if outcome.is_err() || self.unsent_bytes() == 0 {
            self.unsent.take();
            self.sent.set(0);
            self.update_hold(cx);
            self.notify(cx, Event::Written, super::status(outcome.map(drop)));
        }
    }

    fn accept(&self, cx: &mut Scope) -> io::Result<()> {
        match self.with_socket(Socket::accept) {
            Ok((socket, _)) => {
                socket.set_nonblocking(true)?;
                let channel = Self::open(cx, socket.into_raw_fd(), Kind::Connection, false);
                self.notify(cx, Event::Accepted, channel.id as i32);
            }
            Err(error) if matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE)) => {
                let spare = &cx.isolate().state::<Shared>().spare;
                spare.take();
                while self.with_socket(Socket::accept).is_ok() {}
                spare.replace(File::open("/").ok());
                self.flags.may_read.set(false);
            }
            Err(error) if error.kind() == ErrorKind::ConnectionAborted => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn receive(&self, cx: &mut Scope, space: &mut Vec<u8>) -> io::Result<()> {
        let (count, sender) = self.with_socket(|socket| socket.recv_from(space.spare_capacity_mut()))?;
        // SAFETY: the system has filled that many bytes.
        unsafe { space.set_len(count) };
        run_callback(cx, |cx| {
            let (bytes, sender) = (crate::buffer::from_bytes(cx, space)?, super::socket::describe_address(cx, &sender));
            self.call_listener(cx, &[cx.int(Event::Data as i32), bytes, sender])
        });
        Ok(())
    }

    fn read(&self, cx: &mut Scope, space: &mut Vec<u8>) -> io::Result<()> {
        let mut request = libc::pollfd { fd: self.descriptor, events: libc::POLLIN, revents: 0 };
        // SAFETY: the record is valid for the call.
        if self.kind == Kind::Shared && checked(unsafe { libc::poll(&mut request, 1, 0) })? == 0 {
            return Err(ErrorKind::WouldBlock.into());
        }
        // SAFETY: the vector has room for that many bytes.
        let count = checked(unsafe { libc::read(self.descriptor, space.as_mut_ptr().cast(), READ_BYTES) })? as usize;
        // SAFETY: the system has filled them.
        unsafe { space.set_len(count) };
        if count == 0 {
            self.set_reading(cx, false);
            self.notify(cx, Event::End, 0);
            return Ok(());
        }
        // A short read has emptied the socket, which saves asking again.
        if count < READ_BYTES && self.kind == Kind::Connection && !self.flags.hung_up.get() {
            self.flags.may_read.set(false);
        }
        run_callback(cx, |cx| {
            let bytes = crate::buffer::from_bytes(cx, space)?;
            self.call_listener(cx, &[cx.int(Event::Data as i32), bytes])
        });
        Ok(())
    }

    fn wants_to_read(&self) -> bool {
        self.flags.reading.get() && self.flags.may_read.get() && !self.flags.connecting.get()
    }
}

/// A worker's isolate may end with channels still open.
impl Drop for Channel {
    fn drop(&mut self) {
        if !self.flags.closed.get() {
            self.close_descriptor();
        }
    }
}

impl Source for Channel {
    fn ready(self: Rc<Self>, cx: &mut Scope, readiness: Readiness) {
        let flags = &self.flags;
        flags.may_read.update(|known| known || readiness.readable);
        flags.hung_up.update(|known| known || readiness.hung_up);
        if readiness.writable && flags.connecting.get() && !flags.closed.get() {
            self.finish_connecting(cx);
        }
        let mut space = cx.isolate().state::<Shared>().incoming.take();
        space.reserve(READ_BYTES.saturating_sub(space.len()));
        for _ in (0..READS_PER_TURN).take_while(|_| self.wants_to_read()) {
            space.clear();
            let outcome = match self.kind {
                Kind::Listener => self.accept(cx),
                Kind::Datagram => self.receive(cx, &mut space),
                Kind::Connection | Kind::Shared => self.read(cx, &mut space),
            };
            match outcome {
                Ok(()) => {}
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => flags.may_read.set(false),
                Err(error) => {
                    flags.may_read.set(self.kind == Kind::Datagram);
                    self.notify(cx, Event::Failure, errno::negated(&error));
                }
            }
        }
        cx.isolate().state::<Shared>().incoming.replace(space);
        if self.wants_to_read() {
            reactor::get(cx).revisit(self.id);
        }
        if readiness.writable && self.unsent_bytes() != 0 && !flags.closed.get() {
            self.continue_writing(cx);
        }
    }
}
