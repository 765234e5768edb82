//! The `process` object.

use crate::errors::{coded_error, invalid_argument_type};
use crate::event_loop;
use crate::events::{self, EMITTER_PROTOTYPE};
use crate::stdio::{self, Stream};
use perry_abi::cell::{ElementType, typed_array};
use perry_runtime::bigint;
use perry_runtime::error::ErrorKind;
use perry_runtime::object::Template;
use perry_runtime::prelude::*;
use std::cell::{Cell, RefCell};
use std::time::Duration;

const PLATFORM: &str = if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS };
const ARCHITECTURE: &str = if cfg!(target_arch = "x86_64") { "x64" } else { "arm64" };

#[derive(Default)]
struct Process {
    arguments: RefCell<Vec<String>>,
    exit_code: Cell<Option<i32>>,
    is_exiting: Cell<bool>,
    started: Cell<Duration>,
}

fn state<'s>(cx: &Scope<'s>) -> &'s Process {
    cx.isolate().state()
}

pub static PROCESS: Intrinsic = Intrinsic::object(&[
    Member::text("version", "v26.0.0").enumerable(),
    Member::intrinsic("versions", &VERSIONS).enumerable(),
    Member::text("arch", ARCHITECTURE).enumerable(),
    Member::text("platform", PLATFORM).enumerable(),
    Member::accessor(
        "exitCode",
        |cx, _, _| Ok(exit_code(cx).map_or(Handle::UNDEFINED, |code| cx.int(code))),
        assign_exit_code,
    )
    .enumerable(),
    Member::method("uptime", 0, |cx, _, _| Ok(cx.number(uptime(cx).as_secs_f64()))).enumerable(),
    Member::intrinsic("memoryUsage", &MEMORY_USAGE).enumerable(),
    Member::method("exit", 1, exit).enumerable(),
    Member::optional("getBuiltinModule", Part::Modules).enumerable(),
    Member::intrinsic("hrtime", &HRTIME).enumerable(),
    Member::method("nextTick", 1, event_loop::next_tick).enumerable(),
    Member::intrinsic("stdout", &STDOUT).enumerable(),
    Member::intrinsic("stderr", &STDERR).enumerable(),
    Member::method("cwd", 0, cwd).enumerable(),
    Member::computed("env", environment).enumerable(),
    Member::computed("argv", arguments).enumerable(),
    Member::computed("execArgv", |cx| array::with_capacity(cx, 0)).enumerable(),
    Member::computed("pid", |cx| cx.unsigned(std::process::id() as u64)).enumerable(),
    Member::computed("execPath", executable).enumerable(),
    Member::computed("argv0", |cx| {
        string::from_str(cx, state(cx).arguments.borrow().first().map_or("", String::as_str))
    })
    .enumerable(),
    Member::to_string_tag("process"),
])
.with_parent(&EMITTER_PROTOTYPE);

static VERSIONS: Intrinsic = Intrinsic::object(&[
    Member::text("node", "26.0.0").enumerable(),
    Member::text("perry", env!("CARGO_PKG_VERSION")).enumerable(),
]);

pub fn set_arguments(cx: &Scope, arguments: Vec<String>) {
    state(cx).arguments.replace(arguments);
    state(cx).started.set(monotonic_time());
}

fn executable<'s>(cx: &mut Scope<'s>) -> Handle<'s> {
    string::from_str(cx, &std::env::current_exe().unwrap_or_default().to_string_lossy())
}

/// The executable stands for both Node and the script, so that a program's own arguments start at 2.
fn arguments<'s>(cx: &mut Scope<'s>) -> Handle<'s> {
    let executable = executable(cx);
    // SAFETY: the program's tables are static.
    let entry = string::from_wtf8(cx, unsafe { cx.isolate().program.entry_path.as_slice() });
    let list = array::from_handles(cx, &[executable, entry]);
    for argument in state(cx).arguments.borrow().iter().skip(1) {
        let argument = string::from_str(cx, argument);
        array::push(cx, list, argument);
    }
    list
}

fn environment<'s>(cx: &mut Scope<'s>) -> Handle<'s> {
    let variables = std::env::vars_os().map(|(name, value)| {
        (Key::from_utf8(cx, &name.to_string_lossy()), string::from_str(cx, &value.to_string_lossy()))
    });
    let variables: Vec<_> = variables.collect();
    object::from_properties(cx, &variables)
}

fn cwd<'s>(cx: &mut Scope<'s>, _: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    let Ok(directory) = std::env::current_dir() else {
        let error = coded_error(cx, ErrorKind::Plain, "ENOENT", "ENOENT: no such file or directory, uv_cwd");
        return Err(cx.throw(error));
    };
    Ok(string::from_str(cx, &directory.to_string_lossy()))
}

/// Says whether there were any listeners.
pub fn emit(cx: &mut Scope, event: Key, arguments: &[Handle]) -> JsResult<bool> {
    PROCESS.existing(cx).map_or(Ok(false), |process| events::emit(cx, process, event, arguments))
}

pub fn exit_code(cx: &Scope) -> Option<i32> {
    state(cx).exit_code.get()
}

pub fn set_exit_code(cx: &Scope, code: i32) {
    state(cx).exit_code.set(Some(code));
}

fn assign_exit_code<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let code = args.get(0);
    if code.is_nullish() {
        state(cx).exit_code.set(None);
        return Ok(Handle::UNDEFINED);
    }
    let number = if code.is_string() && string::length(code) != 0 {
        Some(to_number(cx, code)?).filter(|number| !number.is_nan())
    } else {
        code.number_value()
    };
    let Some(number) = number else { return Err(invalid_argument_type(cx, "code", "of type number", code)) };
    if number.fract() != 0.0 {
        let message =
            format!("The value of \"code\" is out of range. It must be an integer. Received {}", describe(cx, code));
        let error = coded_error(cx, ErrorKind::Range, "ERR_OUT_OF_RANGE", &message);
        return Err(cx.throw(error));
    }
    set_exit_code(cx, number_to_int32(number));
    Ok(Handle::UNDEFINED)
}

/// Emits `exit`, the first time that it is called.
pub fn emit_exit(cx: &mut Scope) -> JsResult<()> {
    if state(cx).is_exiting.replace(true) {
        return Ok(());
    }
    emit(cx, name!(cx, "exit"), &[cx.int(exit_code(cx).unwrap_or(0))]).map(drop)
}

pub fn terminate(cx: &Scope, status: i32) -> ! {
    stdio::flush(cx.isolate());
    cx.isolate().report_heap();
    std::process::exit(status)
}

fn exit<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !args.get(0).is_undefined() {
        assign_exit_code(cx, this, args)?;
    }
    emit_exit(cx)?;
    terminate(cx, exit_code(cx).unwrap_or(0))
}

/// Since some moment in the past that stays the same.
pub fn uptime(cx: &Scope) -> Duration {
    monotonic_time() - state(cx).started.get()
}

pub fn monotonic_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the record is valid for the call.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

static HRTIME: Intrinsic = Intrinsic::function(
    &Native::new("hrtime", 1, hrtime),
    &[Member::method("bigint", 0, |cx, _, _| Ok(bigint::new(cx, false, &[monotonic_time().as_nanos() as u64])))
        .enumerable()],
);

fn hrtime<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let now = monotonic_time();
    let mut parts = [now.as_secs() as f64, now.subsec_nanos() as f64];
    if let Some(earlier) = args.get(0).to_option() {
        if !earlier.has_tag(Tag::Array) {
            return Err(invalid_argument_type(cx, "time", "an instance of Array", earlier));
        }
        for (index, part) in (0..).zip(&mut parts) {
            let value = get_index(cx, earlier, index)?;
            *part -= to_number(cx, value)?;
        }
    }
    let [seconds, nanoseconds] = if parts[1] < 0.0 { [parts[0] - 1.0, parts[1] + 1e9] } else { parts };
    Ok(array::from_handles(cx, &[cx.number(seconds), cx.number(nanoseconds)]))
}

static MEMORY_USAGE: Intrinsic = Intrinsic::function(
    &Native::new("memoryUsage", 0, memory_usage),
    &[Member::method("rss", 0, |cx, _, _| Ok(cx.unsigned(resident_bytes() as u64))).enumerable()],
);

fn resident_bytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse::<usize>().ok());
    kilobytes.unwrap_or(0) * 1024
}

fn memory_usage<'s>(cx: &mut Scope<'s>, _: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    static USAGE: Template<5> = Template(["rss", "heapTotal", "heapUsed", "external", "arrayBuffers"]);
    let (used, committed, outside) = cx.isolate().heap_usage();
    Ok(USAGE.create(cx, [resident_bytes(), committed, used, outside, outside].map(|bytes| cx.unsigned(bytes as u64))))
}

macro_rules! standard_stream {
    ($stream:expr) => {
        Intrinsic::object(&[
            Member::number("fd", $stream as i32 as f64).enumerable(),
            Member::computed("isTTY", |_| if $stream.is_terminal() { Handle::TRUE } else { Handle::UNDEFINED }),
            Member::computed("writable", |_| Handle::TRUE),
            Member::method("write", 3, |cx, _, args| write(cx, $stream, args)),
        ])
        .with_parent(&EMITTER_PROTOTYPE)
    };
}

pub static STDOUT: Intrinsic = standard_stream!(Stream::Out);
pub static STDERR: Intrinsic = standard_stream!(Stream::Err);

fn write<'s>(cx: &mut Scope<'s>, stream: Stream, args: Args<'s>) -> JsResult<Handle<'s>> {
    let chunk = args.get(0);
    if chunk.is_string() {
        stdio::write_string(cx, stream, chunk);
    } else if chunk.has_tag(Tag::TypedArray) && chunk.header().layout == ElementType::Uint8.layout() {
        let (data, length) = (chunk.word(word_at(typed_array::DATA)), chunk.word(word_at(typed_array::LENGTH)));
        if length != 0 {
            // SAFETY: with this layout, the array's words give its bytes, and writing does not collect.
            stdio::write(cx, stream, unsafe { std::slice::from_raw_parts(data as *const u8, length as usize) });
        }
    } else {
        return Err(invalid_argument_type(
            cx,
            "chunk",
            "of type string or an instance of Buffer, TypedArray, or DataView",
            chunk,
        ));
    }
    if let Some(callback) = args.skip(1).iter().find(|argument| argument.is_callable()) {
        let tick = array::from_handles(cx, &[callback]);
        event_loop::queue_tick(cx, tick);
    }
    Ok(Handle::TRUE)
}
