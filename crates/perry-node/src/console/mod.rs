//! The global `console`.

mod table;

use crate::inspect::format::format;
use crate::inspect::{Options, inspect};
use crate::process;
use crate::stdio::{self, Stream};
use perry_runtime::prelude::*;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

#[derive(Default)]
struct State {
    indentation: Cell<usize>,
    /// For each stream.
    colors: [OnceCell<bool>; 2],
    counts: RefCell<BTreeMap<String, u64>>,
    timers: RefCell<BTreeMap<String, Instant>>,
}

fn state<'s>(cx: &Scope<'s>) -> &'s State {
    cx.isolate().state()
}

pub static CONSOLE: Intrinsic = Intrinsic::namespace(
    "console",
    &[
        Member::method("log", 0, log).enumerable(),
        Member::method("info", 0, log).enumerable(),
        Member::method("debug", 0, log).enumerable(),
        Member::method("warn", 0, |cx, _, args| print(cx, Stream::Err, "", args)).enumerable(),
        Member::method("error", 0, |cx, _, args| print(cx, Stream::Err, "", args)).enumerable(),
        Member::method("dir", 0, dir).enumerable(),
        Member::method("time", 0, time).enumerable(),
        Member::method("timeEnd", 0, |cx, _, args| report_time(cx, args, true)).enumerable(),
        Member::method("timeLog", 0, |cx, _, args| report_time(cx, args, false)).enumerable(),
        Member::method("trace", 0, trace).enumerable(),
        Member::method("assert", 0, assert).enumerable(),
        Member::method("clear", 0, clear).enumerable(),
        Member::method("count", 0, count).enumerable(),
        Member::method("countReset", 0, reset_count).enumerable(),
        Member::method("group", 0, group).enumerable(),
        Member::method("groupCollapsed", 0, group).enumerable(),
        Member::method("groupEnd", 0, end_group).enumerable(),
        Member::optional("table", Part::Table).enumerable(),
        Member::method("dirxml", 0, log).enumerable(),
    ],
);

fn has_colors(stream: Stream) -> bool {
    let variable = |name| std::env::var(name).ok();
    if let Some(level) = variable("FORCE_COLOR") {
        return ["", "1", "2", "3", "true"].contains(&level.as_str());
    }
    let is_refused =
        ["NO_COLOR", "NODE_DISABLE_COLORS"].into_iter().filter_map(variable).any(|value| !value.is_empty());
    !is_refused && variable("TERM").is_some_and(|terminal| terminal != "dumb") && stream.is_terminal()
}

fn options(cx: &mut Scope, stream: Stream) -> JsResult<Options> {
    Ok(Options {
        colors: *state(cx).colors[stream as usize - 1].get_or_init(|| has_colors(stream)),
        ..Options::defaults(cx)?
    })
}

/// Through the stream's `write`, if a program may have replaced that.
fn write(cx: &mut Scope, stream: Stream, bytes: &[u8]) -> JsResult<()> {
    let intrinsic = if stream == Stream::Out { &process::STDOUT } else { &process::STDERR };
    if intrinsic.is_pristine(cx) {
        stdio::write(cx, stream, bytes);
        return Ok(());
    }
    let (object, text) = (intrinsic.get(cx), string::from_wtf8(cx, bytes));
    invoke(cx, object, name!(cx, "write"), &[text]).map(drop)
}

fn write_line(cx: &mut Scope, stream: Stream, text: Text) -> JsResult<Handle<'static>> {
    let mut line = Vec::with_capacity(text.len() + 1);
    match " ".repeat(state(cx).indentation.get()) {
        margin if margin.is_empty() => text.write_utf8(&mut line),
        margin => line.extend(format!("{margin}{}", text.to_string().replace('\n', &format!("\n{margin}"))).bytes()),
    }
    line.push(b'\n');
    write(cx, stream, &line).map(|()| Handle::UNDEFINED)
}

fn write_str(cx: &mut Scope, stream: Stream, text: &str) -> JsResult<Handle<'static>> {
    write_line(cx, stream, Text::Utf16(&text.encode_utf16().collect::<Vec<_>>()))
}

fn print(cx: &mut Scope, stream: Stream, prefix: &str, args: Args) -> JsResult<Handle<'static>> {
    let (mut text, options) = (StringBuilder::with_capacity(120), options(cx, stream)?);
    text.push_str(prefix);
    format(cx, &mut text, args, options)?;
    write_line(cx, stream, text.text())
}

fn log<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    print(cx, Stream::Out, "", args)
}

fn dir<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let mut options = Options { custom_inspect: false, ..options(cx, Stream::Out)? };
    options.read(cx, args.get(1))?;
    inspect(cx, args.get(0), options).and_then(|text| write_str(cx, Stream::Out, &text))
}

fn trace<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (mut message, options) = (StringBuilder::default(), options(cx, Stream::Err)?);
    format(cx, &mut message, args, options)?;
    let message = message.finish(cx)?;
    let error = error::new(cx, error::ErrorKind::Plain, message);
    set(cx, error, name!(cx, "name"), cx.root(name!(cx, "Trace")))?;
    let stack = get(cx, error, name!(cx, "stack")).map(|stack| describe(cx, stack))?;
    write_str(cx, Stream::Err, &stack)
}

fn assert<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let prefix = match args.len() {
        _ if args.get(0).is_truthy() => return Ok(Handle::UNDEFINED),
        0 | 1 => "Assertion failed",
        _ if args.get(1).is_string() => "Assertion failed: ",
        _ => "Assertion failed ",
    };
    print(cx, Stream::Err, prefix, args.skip(1))
}

fn clear<'s>(cx: &mut Scope<'s>, _: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    if Stream::Out.is_terminal() {
        write(cx, Stream::Out, b"\x1b[1;1H\x1b[0J")?;
    }
    Ok(Handle::UNDEFINED)
}

fn group<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !args.is_empty() {
        print(cx, Stream::Out, "", args)?;
    }
    state(cx).indentation.update(|indentation| indentation + 2);
    Ok(Handle::UNDEFINED)
}

fn end_group<'s>(cx: &mut Scope<'s>, _: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    state(cx).indentation.update(|indentation| indentation.saturating_sub(2));
    Ok(Handle::UNDEFINED)
}

fn label(cx: &mut Scope, args: Args) -> JsResult<String> {
    args.get(0)
        .to_option()
        .map_or(Ok("default".to_owned()), |label| to_string(cx, label).map(|label| string::to_rust(label, cx)))
}

fn warn(cx: &mut Scope, message: &str) -> JsResult<Handle<'static>> {
    write_str(cx, Stream::Err, &format!("(node:{}) Warning: {message}", std::process::id()))
}

fn count<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let label = label(cx, args)?;
    let count = *state(cx).counts.borrow_mut().entry(label.clone()).and_modify(|count| *count += 1).or_insert(1);
    write_str(cx, Stream::Out, &format!("{label}: {count}"))
}

fn reset_count<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let label = label(cx, args)?;
    let count = state(cx).counts.borrow_mut().remove(&label);
    count.map_or_else(|| warn(cx, &format!("Count for '{label}' does not exist")), |_| Ok(Handle::UNDEFINED))
}

fn time<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let label = label(cx, args)?;
    if state(cx).timers.borrow().contains_key(&label) {
        return warn(cx, &format!("Label '{label}' already exists for console.time()"));
    }
    state(cx).timers.borrow_mut().insert(label, Instant::now());
    Ok(Handle::UNDEFINED)
}

fn report_time(cx: &mut Scope, args: Args, ends: bool) -> JsResult<Handle<'static>> {
    let label = label(cx, args)?;
    let Some(start) = state(cx).timers.borrow().get(&label).copied() else {
        return warn(
            cx,
            &format!("No such label '{label}' for console.{}()", if ends { "timeEnd" } else { "timeLog" }),
        );
    };
    state(cx).timers.borrow_mut().retain(|other, _| !ends || *other != label);
    let rest = args.skip(if ends { args.len() } else { 1 });
    print(
        cx,
        Stream::Out,
        &format!("{label}: {}{}", duration_text(start.elapsed()), if rest.is_empty() { "" } else { " " }),
        rest,
    )
}

fn duration_text(elapsed: Duration) -> String {
    let (seconds, milliseconds) = (elapsed.as_secs(), elapsed.subsec_millis());
    match seconds {
        0 => format!("{}ms", string::NumberText::new(elapsed.as_micros() as f64 / 1000.0).as_str()),
        1..60 => format!("{seconds}.{milliseconds:03}s"),
        60..3600 => format!("{}:{:02}.{milliseconds:03} (m:ss.mmm)", seconds / 60, seconds % 60),
        _ => format!("{}:{:02}:{:02}.{milliseconds:03} (h:mm:ss.mmm)", seconds / 3600, seconds / 60 % 60, seconds % 60),
    }
}

perry_runtime::define_part!(Table, &[Member::method("table", 0, table::table),]);
