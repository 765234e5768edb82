//! The event loop and host bindings: what makes the language into Node.

mod binding;
pub mod buffer;
mod console;
mod errors;
mod event_loop;
mod events;
pub mod inspect;
mod loader;
mod performance;
mod platform;
mod process;
pub mod stdio;
mod structured_clone;
mod text_coding;
mod timers;

pub use errors::coded_error;

use perry_abi::program::Program;
use perry_runtime::prelude::*;
use perry_runtime::{HeapOptions, Host, Isolate, evaluator, parts};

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
    platform::lazy_global!("URL", "url", "URL"),
    platform::lazy_global!("URLSearchParams", "url", "URLSearchParams"),
    platform::lazy_global!("crypto", "crypto", "webcrypto"),
    platform::lazy_global!("AbortController", "internal/event_target", "AbortController"),
    platform::lazy_global!("AbortSignal", "internal/event_target", "AbortSignal"),
    platform::lazy_global!("CustomEvent", "internal/event_target", "CustomEvent"),
    platform::lazy_global!("DOMException", "internal/event_target", "DOMException"),
    platform::lazy_global!("Event", "internal/event_target", "Event"),
    platform::lazy_global!("EventTarget", "internal/event_target", "EventTarget"),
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

static HOST: Host = Host { globals: GLOBALS, builtin_module: linked_builtin_module, before_abort: stdio::flush };

/// Goes by way of a part, so that a program which loads no module links none.
fn linked_builtin_module<'s>(cx: &mut Scope<'s>, name: &str) -> JsResult<Option<Handle<'s>>> {
    let name = string::from_str(cx, name);
    parts::call(cx, Part::Modules, "builtinModule", &[name]).map(Peek::to_option)
}

fn builtin_module<'s>(cx: &mut Scope<'s>, name: &str) -> JsResult<Option<Handle<'s>>> {
    let exports = match name {
        "buffer" => return Ok(Some(parts::value(cx, Part::Buffer, "node:buffer"))),
        "console" => &console::CONSOLE,
        "internal/binding" => &binding::BINDING,
        "internal/crypto" => return Ok(Some(parts::value(cx, Part::Crypto, "node:internal/crypto"))),
        "internal/system" => return Ok(Some(parts::value(cx, Part::System, "node:internal/system"))),
        "internal/url" => return Ok(Some(parts::value(cx, Part::Url, "node:internal/url"))),
        "module" => &loader::MODULE,
        "perf_hooks" => &performance::MODULE,
        "process" => &process::PROCESS,
        "vm" => &loader::VM,
        _ => return Ok(None),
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
    let program = match &arguments[..] {
        [_, input_type, entry, ..] if program.evaluator.is_runner => {
            let loaded = evaluator::load_program(program, entry, input_type).unwrap_or_else(|diagnostics| {
                eprintln!("{}", diagnostics.trim_end());
                std::process::exit(1)
            });
            arguments.drain(1..3);
            loaded
        }
        _ => program,
    };
    match Isolate::run(program, &HOST, HeapOptions::from_environment(), |cx| -> std::convert::Infallible {
        // SAFETY: the caller's promise.
        unsafe { perry_runtime::builtins::stack_trace::use_code_map(cx, code_map) };
        // SAFETY: as above.
        unsafe { parts::use_table(cx, part_table) };
        evaluator::trace_code(cx);
        process::set_arguments(cx, arguments);
        expose_gc(cx);
        event_loop::run(cx)
    }) {}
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
