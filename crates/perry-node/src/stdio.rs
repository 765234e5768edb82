//! Standard output and standard error.
//!
//! Output is buffered unless it is a terminal, and is flushed before anything could observe the difference: a write to
//! standard error, a wait, or the end of the process.

use perry_runtime::Isolate;
use perry_runtime::prelude::*;
use std::cell::{OnceCell, RefCell};
use std::io::ErrorKind;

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

    fn write_all(self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            // SAFETY: the pointer and the length are those of a slice.
            let written = unsafe { libc::write(self as i32, bytes.as_ptr().cast(), bytes.len()) };
            match usize::try_from(written).map_err(|_| std::io::Error::last_os_error().kind()) {
                Ok(written) => bytes = &bytes[written..],
                Err(ErrorKind::Interrupted) => {}
                Err(ErrorKind::WouldBlock) => {
                    // SAFETY: the record is valid for the call.
                    unsafe {
                        libc::poll(&mut libc::pollfd { fd: self as i32, events: libc::POLLOUT, revents: 0 }, 1, -1)
                    };
                }
                // As with Node's console, output that cannot be written is dropped.
                Err(_) => return,
            }
        }
    }
}

#[derive(Default)]
struct Output {
    buffer: RefCell<Vec<u8>>,
    is_terminal: OnceCell<bool>,
}

pub fn write(cx: &Scope, stream: Stream, bytes: &[u8]) {
    let output = cx.isolate().state::<Output>();
    let fits = output.buffer.borrow().len() + bytes.len() <= BUFFER_BYTES;
    if stream == Stream::Out && fits && !*output.is_terminal.get_or_init(|| stream.is_terminal()) {
        output.buffer.borrow_mut().extend_from_slice(bytes);
    } else {
        flush(cx.isolate());
        stream.write_all(bytes);
    }
}

/// Writes a string as UTF-8.
pub fn write_string(cx: &mut Scope, stream: Stream, text: Handle) {
    let mut bytes = Vec::new();
    string::flatten(cx, text).text(cx).write_utf8(&mut bytes);
    write(cx, stream, &bytes);
}

pub fn flush(isolate: &Isolate) {
    let mut buffer = isolate.state::<Output>().buffer.borrow_mut();
    Stream::Out.write_all(&buffer);
    buffer.clear();
}
