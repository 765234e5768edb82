//! `process.stdout` and `process.stderr`.
//!
//! They start as mere emitters that can write. In a program that has `node:stream`, the first use of either has
//! `runtime/node/stdio/output.ts` make it a real `Writable`.

use super::events::EMITTER_PROTOTYPE;
use crate::buffer::{Encoding, bytes_of};
use crate::errors::{coded_error, invalid_argument_type};
use crate::stdio::{self, Stream};
use crate::{errno, event_loop, platform};
use perry_runtime::error::ErrorKind;
use perry_runtime::prelude::*;
use std::cell::RefCell;
use std::collections::HashMap;

macro_rules! standard_stream {
    ($stream:expr) => {
        Intrinsic::object(&[
            Member::number("fd", $stream as i32 as f64).enumerable(),
            Member::computed("isTTY", |_| if $stream.is_terminal() { Handle::TRUE } else { Handle::UNDEFINED }),
            Member::computed("columns", |cx| window_size($stream as i32).map_or(Handle::UNDEFINED, |it| cx.int(it[0]))),
            Member::computed("rows", |cx| window_size($stream as i32).map_or(Handle::UNDEFINED, |it| cx.int(it[1]))),
            Member::computed("writable", |_| Handle::TRUE),
            Member::method("write", 3, |cx, _, args| write(cx, $stream, args)),
        ])
        .with_parent(&EMITTER_PROTOTYPE)
    };
}

pub static STDOUT: Intrinsic = standard_stream!(Stream::Out);
pub static STDERR: Intrinsic = standard_stream!(Stream::Err);

perry_runtime::define_native!("terminal", &TERMINAL);

static TERMINAL: Intrinsic = Intrinsic::object(&[
    Member::method("isTerminal", 1, |cx, _, args| {
        let descriptor = to_int32(cx, args.get(0))?;
        // SAFETY: the call only inspects a descriptor.
        Ok(Handle::boolean(unsafe { libc::isatty(descriptor) } == 1))
    }),
    Member::method("size", 1, |cx, _, args| {
        let size = window_size(to_int32(cx, args.get(0))?).map(|size| size.map(|count| cx.int(count)));
        Ok(size.map_or(Handle::UNDEFINED, |size| array::from_handles(cx, &size)))
    }),
    Member::method("setRaw", 2, |cx, _, args| {
        let descriptor = to_int32(cx, args.get(0))?;
        Ok(cx.int(set_raw(cx, descriptor, args.get(1).is_truthy()).map_or_else(|error| errno::negated(&error), |_| 0)))
    }),
    Member::method("write", 2, |cx, _, args| {
        let descriptor = to_int32(cx, args.get(0))?;
        stdio::flush(cx.isolate());
        let outcome = stdio::write_all(descriptor, bytes_of(args.get(1).get(cx)).unwrap_or_default());
        Ok(cx.int(outcome.map_or_else(|error| errno::negated(&error), |()| 0)))
    }),
]);

/// The modes of the terminals that are raw for now.
#[derive(Default)]
struct Modes(RefCell<HashMap<i32, libc::termios>>);

fn set_raw(cx: &Scope, descriptor: i32, is_raw: bool) -> std::io::Result<i32> {
    let mut modes = cx.isolate().state::<Modes>().0.borrow_mut();
    super::at_exit(cx, |cx| {
        let descriptors: Vec<_> = cx.isolate().state::<Modes>().0.borrow().keys().copied().collect();
        descriptors.into_iter().for_each(|descriptor| _ = set_raw(cx, descriptor, false));
    });
    // SAFETY: zeroes are a valid record, which is valid for the calls.
    unsafe {
        let mut mode = std::mem::zeroed();
        errno::checked(libc::tcgetattr(descriptor, &mut mode))?;
        mode = modes.remove(&descriptor).unwrap_or(mode);
        if is_raw {
            modes.insert(descriptor, mode);
            // As in Node, a line feed in the output still starts a new line.
            let output = mode.c_oflag;
            libc::cfmakeraw(&mut mode);
            mode.c_oflag = output;
        }
        errno::checked(libc::tcsetattr(descriptor, libc::TCSADRAIN, &mode))
    }
}

/// Columns and rows.
fn window_size(descriptor: i32) -> Option<[i32; 2]> {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: the request fills that record.
    (unsafe { libc::ioctl(descriptor, libc::TIOCGWINSZ, &mut size) } == 0)
        .then(|| [size.ws_col.into(), size.ws_row.into()])
}

/// The first read of `process.stdout` or `process.stderr`.
pub fn output<'s>(cx: &mut Scope<'s>, name: &str, stream: &'static Intrinsic) -> JsResult<Handle<'s>> {
    let stream = stream.get(cx);
    replace(cx, name, stream)?;
    if let Some(adopt) = platform::load_export(cx, "internal/stdio/output", "adopt")?.to_option() {
        call(cx, adopt, Handle::UNDEFINED, &[stream])?;
    }
    Ok(stream)
}

pub fn input<'s>(cx: &mut Scope<'s>, _: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    let Some(open) = platform::load_export(cx, "internal/stdio/input", "open")?.to_option() else {
        return Ok(Handle::UNDEFINED);
    };
    let stream = call(cx, open, Handle::UNDEFINED, &[])?;
    replace(cx, "stdin", stream)
}

pub fn replace<'s>(cx: &mut Scope<'s>, name: &str, value: Handle<'s>) -> JsResult<Handle<'s>> {
    let (process, key) = (super::PROCESS.get(cx), Key::from_utf8(cx, name));
    object::define_own_property(cx, process, key, &Descriptor::data(value, Attributes::DEFAULT)).map(|_| value)
}

fn write<'s>(cx: &mut Scope<'s>, stream: Stream, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (chunk, encoding) = (args.get(0), args.get(1));
    if chunk.is_string() && encoding.is_string() {
        let encoding = Encoding::from_argument(cx, encoding)?;
        let bytes = encoding.to_bytes(string::flatten(cx, chunk).text(cx));
        stdio::write(cx, stream, &bytes);
    } else if chunk.is_string() {
        stdio::write_string(cx, stream, chunk);
    } else if let Some(bytes) = bytes_of(chunk.get(cx)).filter(|_| !chunk.has_tag(Tag::ArrayBuffer)) {
        stdio::write(cx, stream, bytes);
    } else {
        let expected = "of type string or an instance of Buffer, TypedArray, or DataView";
        return Err(invalid_argument_type(cx, "chunk", expected, chunk));
    }
    let callback = args.skip(1).iter().find(|argument| argument.is_callable());
    if stream == Stream::Out && stdio::is_broken(cx) {
        return report_closed_pipe(cx, callback).map(|()| Handle::FALSE);
    }
    if let Some(callback) = callback {
        let tick = array::from_handles(cx, &[callback, Handle::NULL]);
        event_loop::queue_tick(cx, tick);
    }
    Ok(Handle::TRUE)
}

/// Nobody reads the output any more. Unless the program listens for that, it ends without a word.
fn report_closed_pipe(cx: &mut Scope, callback: Option<Handle>) -> JsResult<()> {
    let (stream, event) = (STDOUT.get(cx), cx.root(name!(cx, "error")));
    let count = invoke(cx, stream, name!(cx, "listenerCount"), &[event])?;
    if !count.is_truthy() {
        super::emit_exit(cx)?;
        super::terminate(cx, super::exit_code(cx).unwrap_or(0));
    }
    let (error, call) = (coded_error(cx, ErrorKind::Plain, "EPIPE", "write EPIPE"), cx.root(name!(cx, "write")));
    object::add(cx, error, name!(cx, "errno"), cx.int(-libc::EPIPE), Attributes::DEFAULT);
    object::add(cx, error, name!(cx, "syscall"), call, Attributes::DEFAULT);
    static REPORT: Native = Native::new("", 1, |cx, _, args| {
        let (stream, event) = (STDOUT.get(cx), cx.root(name!(cx, "error")));
        if invoke(cx, stream, name!(cx, "listenerCount"), &[event])?.is_truthy() {
            invoke(cx, stream, name!(cx, "emit"), &[event, args.get(0)])?;
        }
        Ok(Handle::UNDEFINED)
    });
    for task in callback.into_iter().chain([function::new_native(cx, &REPORT, &[])]) {
        let tick = array::from_handles(cx, &[task, error]);
        event_loop::queue_tick(cx, tick);
    }
    Ok(())
}
