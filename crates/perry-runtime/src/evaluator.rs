//! Code from strings, through the evaluator that the program may carry; see [`perry_abi::evaluator`].

use crate::prelude::*;
use crate::string::atoms;
use perry_abi::evaluator::{Goal, Interface, Opened, Reply, Request};
use perry_abi::program::{Program, Table};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ffi::c_void;
use std::fmt::Write as _;
use std::sync::OnceLock;

/// <https://tc39.es/ecma262/#sec-eval-x>
pub static EVAL: Intrinsic = Intrinsic::function(
    &Native::new("eval", 1, |cx, _, args| evaluate(cx, Goal::IndirectEval, args.get(0), "", Handle::UNDEFINED)),
    &[],
);

/// The loaded library, and the runtime calls to give it. Its code is immutable, so isolates share it.
static LOADED: OnceLock<Result<(&Interface, &[usize]), String>> = OnceLock::new();

/// The goal, body offset, text and detail of a request.
type RequestKey = (Goal, u32, String, String);

#[derive(Default)]
struct State {
    compiled: RefCell<FxHashMap<RequestKey, &'static Program>>,
}

fn load(carrier: &'static Program) -> Result<(&'static Interface, &'static [usize]), String> {
    let carried = &carrier.evaluator;
    let loaded = LOADED.get_or_init(|| {
        let open =
            carried.open.ok_or("this executable cannot run code from strings; build it with `perry compile --eval`")?;
        // SAFETY: the program is the executable's own, and its tables and all that `open` gives are static.
        unsafe {
            let Opened { interface, error } = open(carried);
            let failure = || format!("cannot load the evaluator: {}", String::from_utf8_lossy(error.as_slice()));
            Ok((interface.as_ref().ok_or_else(failure)?, carried.calls.as_slice()))
        }
    });
    loaded.clone()
}

fn interface() -> Option<&'static Interface> {
    Some(LOADED.get()?.as_ref().ok()?.0)
}

/// Whether an address is in code that was compiled in memory. A signal handler may ask.
pub fn contains(address: usize) -> bool {
    interface().is_some_and(|interface| (interface.contains)(address))
}

/// The entry of each function that has not been called yet.
unsafe extern "C" fn lazy_entry(isolate: *mut c_void, frame: *mut u64, count: u64, new_target: u64) -> u64 {
    let interface = interface().expect("only the evaluator's records have this entry");
    // SAFETY: a frame starts with its callee, whose record the evaluator made; compiling does not touch the heap; and
    // the real entry takes over the call as it is.
    unsafe { (interface.finish)(function::record(Handle::from_slot(frame)))(isolate, frame, count, new_target) }
}

unsafe extern "C" fn intern(context: *mut c_void, units: Table<u16>) -> u64 {
    // SAFETY: the context is the scope that `compile` lends for the request, and the units outlive this call.
    let (cx, units) = unsafe { (&mut *(*context.cast::<Scope>()).nested(), units.as_slice()) };
    let atom = atoms::intern_text(cx, Text::Utf16(units));
    Persistent::new(cx, atom).handle().bits()
}

fn request(goal: Goal, text: &str, detail: &str, calls: &[usize]) -> Request {
    let (text, detail, calls) = (Table::new(text.as_bytes()), Table::new(detail.as_bytes()), Table::new(calls));
    Request {
        goal,
        text,
        detail,
        body: 0,
        first_variable: 0,
        first_cache: 0,
        calls,
        lazy_entry,
        intern,
        context: std::ptr::null_mut(),
    }
}

/// # Safety
/// The request's tables and context must be live.
unsafe fn send(interface: &Interface, request: &Request) -> Result<&'static Program, String> {
    // SAFETY: the caller's promise; and what the evaluator returns lasts as long as the process.
    unsafe {
        let Reply { program, error } = (interface.compile)(request);
        program.as_ref().ok_or_else(|| String::from_utf8_lossy(error.as_slice()).into_owned())
    }
}

/// Compiles the program that starts at `entry`, for `perry run`. An error is the text to print.
pub fn load_program(runner: &'static Program, entry: &str, input_type: &str) -> Result<&'static Program, String> {
    let (interface, calls) = load(runner).map_err(|problem| format!("error: {problem}"))?;
    // SAFETY: the tables outlive the call, and a whole program needs no context.
    unsafe { send(interface, &request(Goal::Program, entry, input_type, calls)) }
}

/// Lets stack traces show code from the evaluator, if that has been loaded.
pub fn trace_code(cx: &Scope) {
    if let Some(interface) = interface() {
        crate::builtins::stack_trace::use_evaluator(cx, interface.locate);
    }
}

fn compile(cx: &mut Scope, goal: Goal, text: String, detail: &str, body: u32) -> JsResult<&'static Program> {
    let (isolate, key) = (cx.isolate(), (goal, body, text, detail.to_owned()));
    let state = isolate.state::<State>();
    if let Some(program) = state.compiled.borrow().get(&key) {
        return Ok(program);
    }
    let (interface, calls) = load(isolate.program).map_err(|problem| throw_error!(cx, Eval, "{problem}"))?;
    trace_code(cx);
    let (first_variable, first_cache) = isolate.counts();
    let context = std::ptr::from_mut(cx).cast();
    // SAFETY: the tables outlive the call, during which nothing but `intern` uses the scope.
    let reply = unsafe {
        send(interface, &Request { body, first_variable, first_cache, context, ..request(goal, &key.2, detail, calls) })
    };
    let program = reply.map_err(|message| throw_error!(cx, Syntax, "{message}"))?;
    isolate.raise_counts(program.variable_count as u32, program.cache_count as u32);
    // Each evaluation must have template objects of its own, and those are kept in variables.
    if program.variable_count == u64::from(first_variable) {
        state.compiled.borrow_mut().insert(key, program);
    }
    Ok(program)
}

fn run<'s>(cx: &mut Scope<'s>, program: &'static Program, environment: Handle) -> JsResult<Handle<'s>> {
    // SAFETY: the record lasts as long as the process.
    let main = function::new(cx, unsafe { &*program.main }, environment);
    call(cx, main, Handle::UNDEFINED, &[])
}

/// A string as UTF-8. A lone surrogate can only be in a literal or a comment, where its escape means the same.
fn source_text(cx: &mut Scope, value: Handle) -> JsResult<String> {
    let mut text = String::new();
    for decoded in char::decode_utf16(to_flat_string(cx, value)?.text(cx).units()) {
        match decoded {
            Ok(character) => text.push(character),
            Err(error) => {
                let is_escaped = text.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
                _ = write!(text, "{}u{:04X}", if is_escaped { "" } else { "\\" }, error.unpaired_surrogate());
            }
        }
    }
    Ok(text)
}

/// <https://tc39.es/ecma262/#sec-performeval>
pub(crate) fn evaluate<'s>(
    cx: &mut Scope<'s>,
    goal: Goal,
    source: Handle<'s>,
    surroundings: &str,
    environment: Handle,
) -> JsResult<Handle<'s>> {
    if !source.is_string() {
        return Ok(source);
    }
    let text = source_text(cx, source)?;
    let program = compile(cx, goal, text, surroundings, 0)?;
    run(cx, program, environment)
}

/// Runs a string as global code, and gives its completion value.
pub fn run_script<'s>(cx: &mut Scope<'s>, source: Handle<'s>) -> JsResult<Handle<'s>> {
    evaluate(cx, Goal::Script, source, "", Handle::UNDEFINED)
}

/// <https://tc39.es/ecma262/#sec-createdynamicfunction>. `keyword` is, for example, `async function`.
pub(crate) fn new_function<'s>(cx: &mut Scope<'s>, keyword: &str, args: Args<'s>) -> JsResult<Handle<'s>> {
    let mut parts = args.iter().map(|part| source_text(&mut cx.nested(), part)).collect::<JsResult<Vec<_>>>()?;
    let body = parts.pop().unwrap_or_default();
    let head = format!("{keyword} anonymous({}\n) ", parts.join(","));
    let program = compile(cx, Goal::Function, format!("{head}{{\n{body}\n}}"), "", head.len() as u32)?;
    let function = run(cx, program, Handle::UNDEFINED)?;
    if let Some(subclass) = args.new_target().to_option().filter(|target| !target.is(args.callee())) {
        let prototype = get(cx, subclass, name!(cx, "prototype"))?;
        if prototype.is_object() {
            object::set_prototype_of(cx, function, prototype)?;
        }
    }
    Ok(function)
}
