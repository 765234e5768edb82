//! The members of `process` that few programs use.

use super::signals;
use crate::errno::{self, checked};
use crate::errors::{coded_error, invalid_argument_type, throw_coded};
use crate::stdio;
use perry_runtime::error::ErrorKind;
use perry_runtime::object::Template;
use perry_runtime::prelude::*;
use std::io;

/// A method that makes a system call without arguments, which cannot fail.
macro_rules! identity {
    ($call:ident) => {
        // SAFETY: the call touches no memory.
        Member::method(stringify!($call), 0, |cx, _, _| Ok(cx.unsigned(unsafe { libc::$call() }.into())))
    };
}

macro_rules! change_identity {
    ($call:ident) => {
        Member::method(stringify!($call), 1, |cx, _, args| {
            let Some(id) = args.get(0).number_value() else {
                return Err(invalid_argument_type(cx, "id", "of type number", args.get(0)));
            };
            // SAFETY: the call touches no memory.
            let outcome = checked(unsafe { libc::$call(id as u32) });
            outcome.map(|_| Handle::UNDEFINED).map_err(|error| throw_failure(cx, stringify!($call), &error))
        })
    };
}

perry_runtime::define_part!(
    Process,
    &[
        Member::method("listen", 2, signals::listen),
        Member::method("kill", 2, kill),
        Member::method("abort", 0, |cx, _, _| {
            stdio::flush(cx.isolate());
            std::process::abort()
        }),
        Member::method("chdir", 1, change_directory),
        Member::method("umask", 1, umask),
        Member::method("cpuUsage", 1, cpu_usage),
        Member::method("resourceUsage", 0, resource_usage),
        Member::method("emitWarning", 4, emit_warning),
        identity!(getuid),
        identity!(geteuid),
        identity!(getgid),
        identity!(getegid),
        change_identity!(setuid),
        change_identity!(seteuid),
        change_identity!(setgid),
        change_identity!(setegid),
        Member::method("getgroups", 0, groups),
    ]
);

fn failure<'s>(
    cx: &mut Scope<'s>,
    call: &str,
    error: &io::Error,
    message: impl Fn(&str, &str) -> String,
) -> Handle<'s> {
    let number = errno::negated(error);
    let (code, text) = errno::describe(-number);
    let (error, call) = (coded_error(cx, ErrorKind::Plain, code, &message(code, text)), string::from_str(cx, call));
    object::add(cx, error, name!(cx, "errno"), cx.int(number), Attributes::DEFAULT);
    object::add(cx, error, name!(cx, "syscall"), call, Attributes::DEFAULT);
    error
}

pub fn throw_failure(cx: &mut Scope, call: &str, error: &io::Error) -> Thrown {
    let error = failure(cx, call, error, |code, _| format!("{call} {code}"));
    cx.throw(error)
}

fn kill<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let id = to_number(cx, args.get(0))?;
    if args.get(0).is_nullish() || f64::from(id as i32) != id {
        return Err(invalid_argument_type(cx, "pid", "of type number", args.get(0)));
    }
    let name = if args.get(1).is_truthy() { describe(cx, args.get(1)) } else { "SIGTERM".into() };
    let Some(signal) = args.get(1).number_value().map(|number| number as i32).or_else(|| signals::number_of(&name))
    else {
        return Err(throw_coded(cx, ErrorKind::Type, "ERR_UNKNOWN_SIGNAL", &format!("Unknown signal: {name}")));
    };
    // The signal may end this very process.
    stdio::flush(cx.isolate());
    // SAFETY: the call touches no memory.
    checked(unsafe { libc::kill(id as i32, signal) })
        .map(|_| Handle::TRUE)
        .map_err(|error| throw_failure(cx, "kill", &error))
}

fn change_directory<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !args.get(0).is_string() {
        return Err(invalid_argument_type(cx, "directory", "of type string", args.get(0)));
    }
    let to = string::to_rust(args.get(0), cx);
    let Err(error) = std::env::set_current_dir(&to) else { return Ok(Handle::UNDEFINED) };
    let from = std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned();
    let error = failure(cx, "chdir", &error, |code, text| format!("{code}: {text}, chdir '{from}' -> '{to}'"));
    let from = string::from_str(cx, &from);
    object::add(cx, error, name!(cx, "path"), from, Attributes::DEFAULT);
    object::add(cx, error, name!(cx, "dest"), args.get(0), Attributes::DEFAULT);
    Err(cx.throw(error))
}

fn umask<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let given = args.get(0);
    let octal = given.is_string().then(|| u32::from_str_radix(&string::to_rust(given, cx), 8).ok()).flatten();
    let mask = octal.or(given.number_value().map(|mask| mask as u32));
    if mask.is_none() && !given.is_undefined() {
        return Err(invalid_argument_type(cx, "mask", "of type number", given));
    }
    // SAFETY: the calls touch no memory. Only setting the mask can read it.
    let old = unsafe {
        let old = libc::umask(0);
        libc::umask(mask.map_or(old, |mask| mask as libc::mode_t));
        old
    };
    Ok(cx.unsigned(old.into()))
}

fn groups<'s>(cx: &mut Scope<'s>, _: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    let mut ids = vec![0; 1 << 16];
    // SAFETY: the pointer and the count are those of a vector.
    let (count, effective) = unsafe { (libc::getgroups(ids.len() as i32, ids.as_mut_ptr()), libc::getegid()) };
    ids.truncate(count.max(0) as usize);
    if !ids.contains(&effective) {
        ids.push(effective);
    }
    let ids: Vec<_> = ids.into_iter().map(|id| cx.unsigned(id.into())).collect();
    Ok(array::from_handles(cx, &ids))
}

/// With the user's and the system's time in microseconds.
fn usage() -> (libc::rusage, [f64; 2]) {
    // SAFETY: zeroes are a valid record, which is valid for the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    (usage, [usage.ru_utime, usage.ru_stime].map(|time| time.tv_sec as f64 * 1e6 + time.tv_usec as f64))
}

fn cpu_usage<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    static TIMES: Template<2> = Template(["user", "system"]);
    let mut times = usage().1;
    if args.get(0).is_truthy() {
        for (time, name) in times.iter_mut().zip(TIMES.0) {
            let key = Key::from_utf8(cx, name);
            let earlier = get(cx, args.get(0), key)?;
            let subject = format!("prevValue.{name}");
            *time -=
                earlier.number_value().ok_or_else(|| invalid_argument_type(cx, &subject, "of type number", earlier))?;
        }
    }
    Ok(TIMES.create(cx, times.map(|time| cx.number(time))))
}

fn resource_usage<'s>(cx: &mut Scope<'s>, _: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    let (it, [user, system]) = usage();
    let figures = [
        ("userCPUTime", user as libc::c_long),
        ("systemCPUTime", system as libc::c_long),
        ("maxRSS", it.ru_maxrss),
        ("sharedMemorySize", it.ru_ixrss),
        ("unsharedDataSize", it.ru_idrss),
        ("unsharedStackSize", it.ru_isrss),
        ("minorPageFault", it.ru_minflt),
        ("majorPageFault", it.ru_majflt),
        ("swappedOut", it.ru_nswap),
        ("fsRead", it.ru_inblock),
        ("fsWrite", it.ru_oublock),
        ("ipcSent", it.ru_msgsnd),
        ("ipcReceived", it.ru_msgrcv),
        ("signalsCount", it.ru_nsignals),
        ("voluntaryContextSwitches", it.ru_nvcsw),
        ("involuntaryContextSwitches", it.ru_nivcsw),
    ];
    let properties = figures.map(|(name, figure)| (Key::from_utf8(cx, name), cx.number(figure as f64)));
    Ok(object::from_properties(cx, &properties))
}

fn emit_warning<'s>(cx: &mut Scope<'s>, process: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (mut warning, mut details) = (args.get(0), [args.get(1), args.get(2), Handle::UNDEFINED]);
    let keys = [name!(cx, "type"), name!(cx, "code"), name!(cx, "detail")];
    if args.get(1).is_object() && !args.get(1).is_callable() {
        for (detail, key) in details.iter_mut().zip(keys) {
            *detail = get(cx, args.get(1), key)?;
        }
    }
    if warning.is_string() {
        warning = error::new(cx, ErrorKind::Plain, warning);
        if !details[0].is_string() || !details[0].is_truthy() {
            details[0] = cx.root(name!(cx, "Warning"));
        }
        for (detail, key) in
            details.into_iter().zip([name!(cx, "name"), keys[1], keys[2]]).filter(|it| it.0.is_string())
        {
            object::add(cx, warning, key, detail, Attributes::DEFAULT);
        }
    } else if !warning.has_tag(Tag::Error) {
        return Err(invalid_argument_type(cx, "warning", "of type string or an instance of Error", warning));
    }
    let (process, name) =
        (if process.is_object() { process } else { super::PROCESS.get(cx) }, get(cx, warning, name!(cx, "name"))?);
    let is_deprecation = describe(cx, name) == "DeprecationWarning";
    if is_deprecation && get(cx, process, name!(cx, "noDeprecation"))?.is_truthy() {
        return Ok(Handle::UNDEFINED);
    }
    static REPORT: Native = Native::new("", 2, report_warning);
    let throws = Handle::boolean(is_deprecation && get(cx, process, name!(cx, "throwDeprecation"))?.is_truthy());
    let report = function::new_native(cx, &REPORT, &[]);
    let tick = array::from_handles(cx, &[report, warning, throws]);
    crate::event_loop::queue_tick(cx, tick);
    Ok(Handle::UNDEFINED)
}

fn report_warning<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let warning = args.get(0);
    if args.get(1).is_truthy() {
        return Err(cx.throw(warning));
    }
    if std::env::var_os("NODE_NO_WARNINGS").is_none_or(|value| value != "1") {
        let mut line = format!("(node:{}) ", std::process::id());
        let (code, detail) = (get(cx, warning, name!(cx, "code"))?, get(cx, warning, name!(cx, "detail"))?);
        if code.is_truthy() {
            line += &format!("[{}] ", describe(cx, code));
        }
        line += &string::to_rust(to_string(cx, warning)?, cx);
        if detail.is_string() {
            line += &format!("\n{}", string::to_rust(detail, cx));
        }
        stdio::write(cx, stdio::Stream::Err, (line + "\n").as_bytes());
    }
    super::emit(cx, name!(cx, "warning"), &[warning]).map(|_| Handle::UNDEFINED)
}
