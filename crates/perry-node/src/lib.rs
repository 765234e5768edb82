//! The event loop and host bindings: what makes the language into Node.

mod binding;
pub mod buffer;
mod console;
mod dom_exception;
pub mod errno;
mod errors;
pub mod event_loop;
pub mod inspect;
mod io;
mod loader;
mod performance;
mod platform;
pub mod process;
pub mod stdio;
mod structured_clone;
mod text_coding;
pub mod threads;

pub use errors::{coded_error, throw_coded};

use event_loop::timers;
use perry_abi::program::Program;
use perry_runtime::prelude::*;
use perry_runtime::{HeapOptions, Host, Isolate, evaluator, modules, parts};
use std::cell::Cell;

static GLOBALS: &[Member] = &[
    Member::intrinsic("console", &console::CONSOLE),
    Member::intrinsic("process", &process::PROCESS),
    Member::intrinsic("global", &perry_runtime::builtins::GLOBAL).enumerable(),
    Member::method("clearImmediate", 1, timers::clear_immediate).enumerable(),
    Member::method("setImmediate", 4, timers::set_immediate).enumerable(),
    Member::method("clearInterval", 1, timers::clear_timer).enumerable(),
    Member::method("clearTimeout", 1, timers::clear_timer).enumerable(),
    Member::method("setInterval", 5, timers::set_interval).enumerable(),
    Member::method("setTimeout", 5, timers::set_timeout).enumerable(),
    Member::method("queueMicrotask", 1, event_loop::queue_microtask).enumerable(),
    Member::optional("structuredClone", Part::Buffer).enumerable(),
    Member::optional("atob", Part::Buffer).enumerable(),
    Member::optional("btoa", Part::Buffer).enumerable(),
    platform::lazy_global!("URL", "internal/url/whatwg", "URL"),
    platform::lazy_global!("URLSearchParams", "internal/url/whatwg", "URLSearchParams"),
    platform::lazy_global!("crypto", "internal/crypto/web", "webcrypto"),
    Member::intrinsic("DOMException", &dom_exception::DOM_EXCEPTION),
    platform::lazy_global!("Intl", "internal/intl", "Intl"),
    platform::lazy_global!("CryptoKey", "internal/crypto/web", "CryptoKey"),
    platform::lazy_global!("PerformanceObserver", "internal/perf_hooks/timeline", "PerformanceObserver"),
    platform::lazy_global!("AbortController", "internal/events/target"),
    platform::lazy_global!("AbortSignal", "internal/events/target"),
    platform::lazy_global!("CustomEvent", "internal/events/target"),
    platform::lazy_global!("Event", "internal/events/target"),
    platform::lazy_global!("EventTarget", "internal/events/target"),
    platform::lazy_global!("Blob", "internal/web/blob"),
    platform::lazy_global!("File", "internal/web/blob"),
    platform::lazy_global!("FormData", "internal/web/form_data"),
    platform::lazy_global!("Headers", "internal/web/headers"),
    platform::lazy_global!("Request", "internal/web/messages"),
    platform::lazy_global!("Response", "internal/web/messages"),
    platform::lazy_global!("fetch", "internal/web/fetch"),
    platform::lazy_global!("BroadcastChannel", "internal/web/ports"),
    platform::lazy_global!("MessageChannel", "internal/web/ports"),
    platform::lazy_global!("MessageEvent", "internal/web/ports"),
    platform::lazy_global!("MessagePort", "internal/web/ports"),
    platform::lazy_global!("navigator", "internal/web/navigator"),
    platform::lazy_global!("Navigator", "internal/web/navigator"),
    platform::lazy_global!("WebSocket", "internal/web/websocket"),
    platform::lazy_global!("CloseEvent", "internal/web/websocket"),
    platform::lazy_global!("ErrorEvent", "internal/web/websocket"),
    platform::lazy_global!("ReadableStream", "stream/web"),
    platform::lazy_global!("ReadableStreamDefaultReader", "stream/web"),
    platform::lazy_global!("ReadableStreamBYOBReader", "stream/web"),
    platform::lazy_global!("ReadableStreamBYOBRequest", "stream/web"),
    platform::lazy_global!("ReadableByteStreamController", "stream/web"),
    platform::lazy_global!("ReadableStreamDefaultController", "stream/web"),
    platform::lazy_global!("TransformStream", "stream/web"),
    platform::lazy_global!("TransformStreamDefaultController", "stream/web"),
    platform::lazy_global!("WritableStream", "stream/web"),
    platform::lazy_global!("WritableStreamDefaultWriter", "stream/web"),
    platform::lazy_global!("WritableStreamDefaultController", "stream/web"),
    platform::lazy_global!("ByteLengthQueuingStrategy", "stream/web"),
    platform::lazy_global!("CountQueuingStrategy", "stream/web"),
    platform::lazy_global!("TextEncoderStream", "stream/web"),
    platform::lazy_global!("TextDecoderStream", "stream/web"),
    platform::lazy_global!("CompressionStream", "stream/web"),
    platform::lazy_global!("DecompressionStream", "stream/web"),
    Member::intrinsic("performance", &performance::PERFORMANCE).enumerable(),
    Member::optional("Buffer", Part::Buffer),
    Member::optional("TextEncoder", Part::Buffer),
    Member::optional("TextDecoder", Part::Buffer),
];

perry_runtime::define_part!(
    Buffer,
    &[
        Member::method("structuredClone", 1, structured_clone::structured_clone),
        Member::method("atob", 1, text_coding::atob),
        Member::method("btoa", 1, text_coding::btoa),
        Member::intrinsic("Buffer", &buffer::BUFFER),
        Member::intrinsic("TextEncoder", &text_coding::TEXT_ENCODER),
        Member::intrinsic("TextDecoder", &text_coding::TEXT_DECODER),
        Member::intrinsic("node:buffer", &buffer::MODULE),
    ]
);

perry_runtime::define_part!(
    Modules,
    &[
        Member::method("getBuiltinModule", 1, loader::get_builtin_module),
        Member::method("builtinModule", 1, |cx, _, args| {
            let name = describe(cx, args.get(0));
            Ok(builtin_module(cx, &name)?.unwrap_or(Handle::UNDEFINED))
        }),
    ]
);

static HOST: Host =
    Host { globals: GLOBALS, builtin_module: linked_builtin_module, call_later, before_abort: stdio::flush };

fn call_later(cx: &mut Scope, callback: Handle, milliseconds: f64) -> JsResult<()> {
    static SET_TIMEOUT: Native = Native::new("setTimeout", 5, timers::set_timeout);
    let start = function::new_native(cx, &SET_TIMEOUT, &[]);
    let timer = call(cx, start, Handle::UNDEFINED, &[callback, cx.number(milliseconds.ceil().min(i32::MAX.into()))])?;
    invoke(cx, timer, name!(cx, "unref"), &[]).map(drop)
}

/// Goes by way of a part, so that a program which loads no module links none.
fn linked_builtin_module<'s>(cx: &mut Scope<'s>, name: &str) -> JsResult<Option<Handle<'s>>> {
    let name = string::from_str(cx, name);
    parts::call(cx, Part::Modules, "builtinModule", &[name]).map(Peek::to_option)
}

fn builtin_module<'s>(cx: &mut Scope<'s>, name: &str) -> JsResult<Option<Handle<'s>>> {
    let exports = match name {
        "internal/bytes" => return Ok(Some(parts::value(cx, Part::Buffer, "node:buffer"))),
        "console" => &console::CONSOLE,
        "internal/binding" => &binding::BINDING,
        "process" => &process::PROCESS,
        _ => return Ok(name.strip_prefix("native/").and_then(|name| parts::native(cx, name))),
    };
    Ok(Some(exports.get(cx)))
}

/// Runs a program until it has nothing left to do, and ends the process. `arguments` start with the executable's name.
///
/// # Safety
/// `code_map` and `part_table` must be the addresses of the executable's own.
pub unsafe fn run(
    program: &'static Program,
    code_map: *const u64,
    part_table: *const u64,
    mut arguments: Vec<String>,
) -> ! {
    let is_in_runner = program.evaluator.is_runner;
    let program = match &arguments[..] {
        [_, input_type, entry, ..] if is_in_runner => {
            let loaded = evaluator::load_program(program, entry, input_type).unwrap_or_else(|diagnostics| {
                eprintln!("{}", diagnostics.trim_end());
                std::process::exit(1)
            });
            arguments.drain(1..3);
            loaded
        }
        _ => program,
    };
    stdio::ignore_broken_pipes();
    let image = Image { program, is_in_runner, code_map: code_map as usize, part_table: part_table as usize };
    match image.enter(arguments, |cx| -> std::convert::Infallible {
        // `fork` starts the executable again, at another of its modules.
        if std::env::var_os("NODE_CHANNEL_FD").is_some() {
            modules::start_at(cx, std::env::var("PERRY_ENTRY").ok(), "internal/child_process/parent");
        }
        event_loop::run(cx)
    }) {}
}

/// A program, and the addresses of its executable's tables, from which any thread can make an isolate.
#[derive(Clone, Copy)]
struct Image {
    program: &'static Program,
    /// Whether `perry run` loaded it, by the first two arguments.
    is_in_runner: bool,
    code_map: usize,
    part_table: usize,
}

// SAFETY: a program's tables are never changed.
unsafe impl Send for Image {}

impl Image {
    fn of(cx: &Scope) -> Self {
        cx.isolate().state::<Cell<Option<Self>>>().get().expect("every isolate is made by `enter`")
    }

    fn enter<R>(self, arguments: Vec<String>, body: impl FnOnce(&mut Scope) -> R) -> R {
        Isolate::run(self.program, &HOST, HeapOptions::from_environment(), |cx| {
            // SAFETY: only `run` makes an image, and its caller promises that these are the executable's own.
            unsafe {
                perry_runtime::builtins::stack_trace::use_code_map(cx, self.code_map as *const u64);
                parts::use_table(cx, self.part_table as *const u64);
            }
            cx.isolate().state::<Cell<Option<Self>>>().set(Some(self));
            evaluator::trace_code(cx);
            process::set_arguments(cx, arguments);
            expose_gc(cx);
            body(cx)
        })
    }
}

/// Defines the global `gc`, if the environment asks for it as it would ask Node.
fn expose_gc(cx: &mut Scope) {
    static GC: Native = Native::new("gc", 0, |cx, _, _| {
        cx.collect_garbage();
        Ok(Handle::UNDEFINED)
    });
    if std::env::var("NODE_OPTIONS").is_ok_and(|options| options.split(' ').any(|option| option == "--expose-gc")) {
        let (global, function) = (perry_runtime::builtins::GLOBAL.get(cx), function::new_native(cx, &GC, &[]));
        object::add(cx, global, name!(cx, "gc"), function, Attributes::DEFAULT);
    }
}
