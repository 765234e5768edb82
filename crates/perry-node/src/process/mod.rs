//! The `process` object.

mod environment;
mod events;
pub mod signals;
mod streams;
mod system;

pub use streams::{STDERR, STDOUT};

use crate::errors::{coded_error, invalid_argument_type};
use crate::{event_loop, stdio};
use events::EMITTER_PROTOTYPE;
use perry_runtime::bigint;
use perry_runtime::error::ErrorKind;
use perry_runtime::object::Template;
use perry_runtime::prelude::*;
use std::cell::{Cell, OnceCell, RefCell};
use std::time::Duration;

const PLATFORM: &str = if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS };
const ARCHITECTURE: &str = if cfg!(target_arch = "x86_64") { "x64" } else { "arm64" };

#[derive(Default)]
struct Process {
    arguments: RefCell<Vec<String>>,
    exit_code: Cell<Option<i32>>,
    is_exiting: Cell<bool>,
    started: Cell<Duration>,
    capture: RefCell<Option<Persistent>>,
    at_exit: Cell<Option<fn(&Scope)>>,
    before_process_ends: Cell<Option<fn(&Scope)>>,
    /// In a worker: what ends it, and the function that takes an uncaught exception to its parent.
    leave: Cell<Option<fn(i32) -> !>>,
    on_fatal: OnceCell<Persistent>,
}

fn state<'s>(cx: &Scope<'s>) -> &'s Process {
    cx.isolate().state()
}

macro_rules! standard_stream {
    ($name:literal, $get:expr) => {
        Member::accessor($name, $get, |cx, _, args| streams::replace(cx, $name, args.get(0))).enumerable()
    };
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
    standard_stream!("stdout", |cx, _, _| streams::output(cx, "stdout", &STDOUT)),
    standard_stream!("stderr", |cx, _, _| streams::output(cx, "stderr", &STDERR)),
    standard_stream!("stdin", streams::input),
    Member::optional("kill", Part::Process).enumerable(),
    Member::optional("abort", Part::Process).enumerable(),
    Member::optional("chdir", Part::Process).enumerable(),
    Member::optional("umask", Part::Process).enumerable(),
    Member::optional("cpuUsage", Part::Process).enumerable(),
    Member::optional("resourceUsage", Part::Process).enumerable(),
    Member::optional("emitWarning", Part::Process).enumerable(),
    Member::optional("getuid", Part::Process).enumerable(),
    Member::optional("geteuid", Part::Process).enumerable(),
    Member::optional("getgid", Part::Process).enumerable(),
    Member::optional("getegid", Part::Process).enumerable(),
    Member::optional("getgroups", Part::Process).enumerable(),
    Member::optional("setuid", Part::Process).enumerable(),
    Member::optional("seteuid", Part::Process).enumerable(),
    Member::optional("setgid", Part::Process).enumerable(),
    Member::optional("setegid", Part::Process).enumerable(),
    Member::method("reallyExit", 1, |cx, _, args| to_int32(cx, args.get(0)).map(|status| terminate(cx, status)))
        .enumerable(),
    Member::getter("_exiting", |cx, _, _| Ok(Handle::boolean(state(cx).is_exiting.get()))),
    Member::method("setUncaughtExceptionCaptureCallback", 1, set_capture).enumerable(),
    Member::method("hasUncaughtExceptionCaptureCallback", 0, |cx, _, _| Ok(Handle::boolean(capture(cx).is_some())))
        .enumerable(),
    Member::intrinsic("release", &RELEASE).enumerable(),
    Member::intrinsic("features", &FEATURES).enumerable(),
    Member::intrinsic("config", &CONFIG).enumerable(),
    Member::text("title", "node").with_attributes(Attributes::DEFAULT),
    Member::getter("ppid", |cx, _, _| Ok(cx.unsigned(std::os::unix::process::parent_id().into()))).enumerable(),
    Member::method("cwd", 0, cwd).enumerable(),
    Member::computed("env", environment::create).enumerable(),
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

static RELEASE: Intrinsic = Intrinsic::object(&[Member::text("name", "node").enumerable()]);

static FEATURES: Intrinsic = Intrinsic::object(&[
    Member::computed("inspector", |_| Handle::FALSE).enumerable(),
    Member::computed("ipv6", |_| Handle::TRUE).enumerable(),
    Member::computed("tls", |_| Handle::TRUE).enumerable(),
    Member::computed("require_module", |_| Handle::TRUE).enumerable(),
    Member::text("typescript", "transform").enumerable(),
]);

static CONFIG: Intrinsic = Intrinsic::object(&[Member::computed("variables", object::new).enumerable()]);

/// What takes uncaught exceptions in place of the listeners.
pub fn capture<'s>(cx: &Scope<'s>) -> Option<Handle<'s>> {
    state(cx).capture.borrow().as_ref().map(|capture| capture.get(cx))
}

fn set_capture<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let callback = Some(args.get(0)).filter(|callback| !callback.is_null());
    if callback.is_some_and(|callback| !callback.is_callable()) {
        return Err(invalid_argument_type(cx, "fn", "of type function or null", args.get(0)));
    }
    if let Some(old) = state(cx).capture.replace(callback.map(|callback| Persistent::new(cx, callback))) {
        old.discard(cx);
    }
    Ok(Handle::UNDEFINED)
}

pub fn leave_through(cx: &Scope, leave: fn(i32) -> !) {
    state(cx).leave.set(Some(leave));
}

pub fn report_fatal_to(cx: &Scope, report: Handle) {
    state(cx).on_fatal.get_or_init(|| Persistent::new(cx, report));
}

pub fn fatal_reporter<'s>(cx: &Scope<'s>) -> Option<Handle<'s>> {
    state(cx).on_fatal.get().map(|report| report.get(cx))
}

/// Unless this isolate is a worker's. There is room for one such function.
pub fn before_process_ends(cx: &Scope, action: fn(&Scope)) {
    state(cx).before_process_ends.set(Some(action));
}

/// There is room for one such function.
fn at_exit(cx: &Scope, restore: fn(&Scope)) {
    state(cx).at_exit.set(Some(restore));
}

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

fn cwd<'s>(cx: &mut Scope<'s>, _: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    let Ok(directory) = std::env::current_dir() else {
        let error = coded_error(cx, ErrorKind::Plain, "ENOENT", "ENOENT: no such file or directory, uv_cwd");
        return Err(cx.throw(error));
    };
    Ok(string::from_str(cx, &directory.to_string_lossy()))
}

/// Says whether there were any listeners. It goes by way of `process.emit`, which packages replace.
pub fn emit(cx: &mut Scope, event: Key, arguments: &[Handle]) -> JsResult<bool> {
    let Some(process) = PROCESS.existing(cx) else { return Ok(false) };
    invoke(cx, process, name!(cx, "emit"), &[&[cx.root(event)], arguments].concat()).map(Peek::is_truthy)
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
    if let Some(restore) = state(cx).at_exit.get() {
        restore(cx);
    }
    if let Some(leave) = state(cx).leave.get() {
        leave(status);
    }
    state(cx).before_process_ends.get().into_iter().for_each(|action| action(cx));
    cx.isolate().report_heap();
    std::process::exit(status)
}

fn exit<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !args.get(0).is_undefined() {
        assign_exit_code(cx, this, args)?;
    }
    emit_exit(cx)?;
    let process = PROCESS.get(cx);
    invoke(cx, process, name!(cx, "reallyExit"), &[cx.int(exit_code(cx).unwrap_or(0))])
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
