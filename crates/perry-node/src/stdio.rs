//! Standard output and standard error.
//!
//! Output is buffered unless it is a terminal, and is flushed before anything could observe the difference: a write to
//! standard error, a wait, or the end of the process.

use crate::errno::checked;
use perry_runtime::Isolate;
use perry_runtime::prelude::*;
use std::cell::{Cell, OnceCell, RefCell};
use std::io::{self, ErrorKind};

const BUFFER_BYTES: usize = 1 << 15;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Out = 1,
    Err = 2,
}

impl Stream {
    pub fn is_terminal(self) -> bool {
        // SAFETY: the call only inspects a descriptor.
        unsafe { libc::isatty(self as i32) == 1 }
    }
}

pub fn write_all(descriptor: i32, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        // SAFETY: the pointer and the length are those of a slice.
        match checked(unsafe { libc::write(descriptor, bytes.as_ptr().cast(), bytes.len()) }) {
            Ok(written) => bytes = &bytes[written as usize..],
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                // SAFETY: the record is valid for the call.
                unsafe { libc::poll(&mut libc::pollfd { fd: descriptor, events: libc::POLLOUT, revents: 0 }, 1, -1) };
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Makes a write to a closed pipe or socket fail, rather than end the process.
pub fn ignore_broken_pipes() {
    // SAFETY: no handler is involved.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
}

#[derive(Default)]
struct Output {
    buffer: RefCell<Vec<u8>>,
    is_terminal: OnceCell<bool>,
    is_broken: Cell<bool>,
}

impl Output {
    /// As with Node's console, output that cannot be written is dropped.
    fn send(&self, stream: Stream, bytes: &[u8]) {
        if write_all(stream as i32, bytes).is_err_and(|error| error.kind() == ErrorKind::BrokenPipe) {
            self.is_broken.update(|is_broken| is_broken || stream == Stream::Out);
        }
    }
}

/// Whether the reader of standard output is known to have gone.
pub fn is_broken(cx: &Scope) -> bool {
    cx.isolate().state::<Output>().is_broken.get()
}

pub fn write(cx: &Scope, stream: Stream, bytes: &[u8]) {
    let output = cx.isolate().state::<Output>();
    let fits = output.buffer.borrow().len() + bytes.len() <= BUFFER_BYTES;
    if stream == Stream::Out && fits && !*output.is_terminal.get_or_init(|| stream.is_terminal()) {
        output.buffer.borrow_mut().extend_from_slice(bytes);
    } else {
        flush(cx.isolate());
        output.send(stream, bytes);
    }
}

/// Writes a string as UTF-8.
pub fn write_string(cx: &mut Scope, stream: Stream, text: Handle) {
    let mut bytes = Vec::new();
    string::flatten(cx, text).text(cx).write_utf8(&mut bytes);
    write(cx, stream, &bytes);
}

pub fn flush(isolate: &Isolate) {
    let output = isolate.state::<Output>();
    let mut buffer = output.buffer.borrow_mut();
    output.send(Stream::Out, &buffer);
    buffer.clear();
}
