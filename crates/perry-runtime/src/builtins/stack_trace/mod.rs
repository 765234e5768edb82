//! The `stack` of errors. Making an error only notes the sites of its callers, by following frame pointers. The text
//! is made when it is first read, by `Error.prepareStackTrace` if a program has set that.

mod frame;

use super::error::{ERROR, TRACE, error_to_string};
use super::promise;
use crate::prelude::*;
use frame::{Frame, Place};
use perry_abi::cell::symbol::PRIVATE;
use perry_abi::evaluator::Location;
use perry_abi::program::CodeRange;
use smallvec::SmallVec;
use std::cell::{Cell, OnceCell};

/// How many more frames than the limit to look through for the function that a trace should start above.
const SEARCHED_FRAMES: usize = 24;
/// Holds the trace of an object that is not an error, in a vector with the layout of one.
const HOLDER: Key = static_symbol!("stack", PRIVATE);
/// The word after `TRACE`: the value of `stack`, or `EMPTY` until that is first read.
const TEXT: usize = TRACE + 1;

#[derive(Default)]
struct State {
    code_map: Cell<Option<(usize, &'static [CodeRange])>>,
    evaluator: Cell<Option<extern "C" fn(usize) -> Location>>,
    accessor: OnceCell<Persistent>,
    is_preparing: Cell<bool>,
}

/// # Safety
/// `map` must be the address of the executable's [`CODE_MAP_SYMBOL`](perry_abi::program::CODE_MAP_SYMBOL).
pub unsafe fn use_code_map(cx: &Scope, map: *const u64) {
    // SAFETY: the map is a count and that many ranges, in static data.
    let ranges = unsafe { std::slice::from_raw_parts(map.add(1).cast(), *map as usize) };
    cx.isolate().state::<State>().code_map.set(Some((map as usize, ranges)));
}

/// `locate` places addresses in code that was compiled in memory.
pub fn use_evaluator(cx: &Scope, locate: extern "C" fn(usize) -> Location) {
    cx.isolate().state::<State>().evaluator.set(Some(locate));
}

#[inline(always)]
fn frame_pointer() -> usize {
    let pointer;
    // SAFETY: it only reads a register.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("mov {}, rbp", out(reg) pointer, options(nomem, nostack));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("mov {}, x29", out(reg) pointer, options(nomem, nostack));
    }
    pointer
}

/// The frames of compiled code, innermost first. `start` is the frame pointer of a function that outlives the result.
fn frames<'s>(cx: &Scope<'s>, start: usize) -> impl Iterator<Item = Frame> + use<'s> {
    let (isolate, state) = (cx.isolate(), cx.isolate().state::<State>());
    let (mut frame, mut unread) = (start, isolate.machine_stack());
    let return_addresses = std::iter::from_fn(move || {
        (frame >= unread.start && frame < unread.end - 16 && frame % 8 == 0).then_some(())?;
        // SAFETY: both words are in the machine stack, by the test above.
        let [caller, address] = unsafe { *(frame as *const [usize; 2]) };
        (unread.start, frame) = (frame + 16, caller);
        Some(address)
    });
    let (base, ranges) = state.code_map.get().unwrap_or((0, &[]));
    let start_of = move |range: &CodeRange| base.wrapping_add_signed(range.start as isize);
    // A site, zero for compiled code that is at none, and nothing for the runtime's own code.
    let locate = move |address: usize| {
        let after = ranges.partition_point(|range| start_of(range) < address);
        if after != 0 && after != ranges.len() {
            return Some((isolate.program, ranges[after - 1].site));
        }
        let location = state.evaluator.get()?(address.wrapping_sub(1));
        // SAFETY: whatever the evaluator returns lasts as long as the process.
        Some((unsafe { location.program.as_ref() }?, location.site))
    };
    let calls = return_addresses.map(locate).flat_map(|located| {
        let innermost = located.and_then(|(program, site)| Frame::call(program, site));
        std::iter::successors(innermost, Frame::inlined_at).map(Some).chain(located.is_none().then_some(None))
    });
    let mut calls = calls.peekable();
    std::iter::from_fn(move || {
        let frame = calls.by_ref().flatten().next()?;
        Some(frame.called_from(calls.peek().copied().flatten()))
    })
}

/// The name of the built-in in `runtime/` that made the current runtime call, if one did.
#[inline(never)]
pub(crate) fn calling_built_in(cx: &Scope) -> Option<String> {
    frames(cx, frame_pointer()).next().map(Frame::place).filter(|place| place.line == 0).map(|place| place.name)
}

/// Notes the callers in `holder`, from the one that called `above` if that is a compiled function.
#[inline(never)]
fn record(cx: &mut Scope, holder: Handle, above: Handle) {
    let constructor = ERROR.get(cx);
    let limit = error::peek_property(cx, constructor, name!(cx, "stackTraceLimit")).and_then(Peek::number_value);
    holder.set_field(cx, TEXT, if limit.is_some() { Value::EMPTY } else { Value::UNDEFINED });
    let limit = limit.unwrap_or(0.0) as usize;
    let compiled =
        above.has_tag(Tag::Function).then(|| function::record(above)).filter(|record| record.source.len != 0);
    let mut skipped = 0;
    if let Some(record) = compiled {
        // SAFETY: a record's name is static.
        let name = unsafe { record.name.as_slice() };
        let mut searched = frames(cx, frame_pointer()).take(SEARCHED_FRAMES);
        skipped = searched.position(|frame| frame.has_name(name)).map_or(0, |at| at + 1);
    }
    let awaiting = promise::awaiting(cx).map(Frame::Awaiting);
    let kept: SmallVec<[Frame; 10]> = frames(cx, frame_pointer()).skip(skipped).chain(awaiting).take(limit).collect();
    store_frames(cx, holder, &kept);
}

fn store_frames(cx: &mut Scope, holder: Handle, frames: &[Frame]) {
    let bytes = cx.new_bytes(size_of_val(frames));
    // SAFETY: the new cell has room for the frames, aligned to 8.
    unsafe { bytes.word_address(1).cast::<Frame>().copy_from_nonoverlapping(frames.as_ptr(), frames.len()) };
    holder.set_field(cx, TRACE, bytes);
}

fn recorded(holder: Value<'_>) -> &[Frame] {
    let bytes = holder.at(TRACE);
    // SAFETY: `store_frames` filled the cell with frames, and it stays put while the value is borrowed.
    unsafe {
        std::slice::from_raw_parts(bytes.word_address(1).cast(), bytes.header().shape as usize / size_of::<Frame>())
    }
}

/// The accessor that every `stack` shares.
fn accessor<'s>(cx: &mut Scope<'s>) -> OwnProperty<'s> {
    static GETTER: Native = Native::new("", 0, get_stack);
    static SETTER: Native = Native::new("", 1, set_stack);
    let accessor = cx.isolate().state::<State>().accessor.get_or_init(|| {
        let [getter, setter] = [&GETTER, &SETTER].map(|native| function::new_native(cx, native, &[]));
        let accessor = OwnProperty::accessor(cx, getter, setter, Attributes::NONE);
        Persistent::new(cx, accessor.value)
    });
    OwnProperty { attributes: Attributes::CONFIGURABLE.with(Attributes::ACCESSOR), value: accessor.get(cx) }
}

/// Gives a new error its `stack`, before it has any other property. `constructor` is the new target, or `undefined`.
pub fn capture(cx: &mut Scope, error: Handle, constructor: Handle) {
    let cx = &mut *cx.nested();
    record(cx, error, constructor);
    let stack = accessor(cx);
    object::add(cx, error, name!(cx, "stack"), stack.value, stack.attributes);
}

/// `Error.captureStackTrace`.
pub fn capture_stack_trace<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let target = args.get(0);
    if !target.is_object() || super::proxy::is_proxy(target) {
        return Err(type_error!(cx, "Invalid argument {}", describe(cx, target)));
    }
    let stack = accessor(cx).to_descriptor(cx);
    define_property_or_throw(cx, target, name!(cx, "stack"), &stack)?;
    let holder = own_holder(cx, target).unwrap_or_else(|| {
        let holder = cx.new_vector(TEXT);
        object::add(cx, target, HOLDER, holder, Attributes::NONE);
        holder
    });
    record(cx, holder, args.get(1));
    Ok(Handle::UNDEFINED)
}

fn own_holder<'s>(cx: &mut Scope<'s>, object: Handle<'s>) -> Option<Handle<'s>> {
    if object.has_tag(Tag::Error) {
        Some(object)
    } else {
        object::ordinary::get_own_property(cx, object, HOLDER).map(|own| own.value)
    }
}

/// The first object on the chain of `this` that has a trace, and what holds that.
fn find_holder<'s>(cx: &mut Scope<'s>, mut object: Handle<'s>) -> Option<(Handle<'s>, Handle<'s>)> {
    while object.is_object() {
        if let Some(holder) = own_holder(cx, object) {
            return Some((object, holder));
        }
        object = object::ordinary::get_prototype_of(cx, object);
    }
    None
}

fn set_stack<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    find_holder(cx, this).inspect(|(_, holder)| holder.set_field(cx, TEXT, args.get(0)));
    Ok(Handle::UNDEFINED)
}

fn get_stack<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    let Some((error, holder)) = find_holder(cx, this) else { return Ok(Handle::UNDEFINED) };
    if holder.field(cx, TEXT).is_empty() {
        let text = prepare(cx, error, holder)?;
        holder.set_field(cx, TEXT, text);
    }
    Ok(cx.load(holder, TEXT))
}

fn prepare<'s>(cx: &mut Scope<'s>, error: Handle, holder: Handle) -> JsResult<Handle<'s>> {
    let (constructor, frames) = (ERROR.get(cx), recorded(holder.get(cx)).to_vec());
    let hook = get(cx, constructor, name!(cx, "prepareStackTrace"))?;
    let is_preparing = &cx.isolate().state::<State>().is_preparing;
    if !hook.is_callable() || PREPARE.is(hook) || is_preparing.get() {
        let mut text = header(cx, error)?;
        frames.iter().for_each(|frame| text.push_str(&format!("\n    at {}", frame.place())));
        return text.finish(cx);
    }
    let sites = array::with_capacity(cx, frames.len());
    for frame in frames {
        let cx = &mut *cx.nested();
        let site = CALL_SITE.create(cx);
        store_frames(cx, site, &[frame]);
        array::push(cx, sites, site);
    }
    is_preparing.set(true);
    let result = call(cx, hook, constructor, &[error, sites]);
    is_preparing.set(false);
    result
}

fn header(cx: &mut Scope, error: Handle) -> JsResult<StringBuilder> {
    let mut text = StringBuilder::default();
    text.push_string(error_to_string(cx, error)?.get(cx));
    Ok(text)
}

static PREPARE: Native = Native::new("ErrorPrepareStackTrace", 2, |cx, _, args| {
    let mut text = header(cx, args.get(0))?;
    iterate(cx, args.get(1), |cx, site| {
        text.push_str("\n    at ");
        to_string(cx, site).map(|site| text.push_string(site.get(cx)))
    })?;
    text.finish(cx)
});

/// The first value of `Error.prepareStackTrace`.
pub fn default_preparer<'s>(cx: &mut Scope<'s>) -> Handle<'s> {
    function::new_native(cx, &PREPARE, &[])
}

static CALL_SITE: Class = Class::new(Tag::Branded, 1, &CALL_SITE_PROTOTYPE);
static CALL_SITE_CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    &Native::constructor("CallSite", 0, |cx, _, _| Err(type_error!(cx, "Constructor CallSite is not supported"))),
    &CALL_SITE_PROTOTYPE,
    &[],
);

macro_rules! about_site {
    ($name:literal, |$cx:pat_param, $place:pat_param| $answer:expr) => {
        Member::method($name, 0, |cx, this, _| {
            let $place = this_place(cx, this, $name)?;
            let $cx = cx;
            Ok($answer)
        })
    };
}

/// A site has no receiver or function, as in strict code.
static CALL_SITE_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &CALL_SITE_CONSTRUCTOR,
    &[
        about_site!("getColumnNumber", |cx, place| number_in_source(cx, &place, place.column)),
        about_site!("getEnclosingColumnNumber", |_, _| Handle::NULL),
        about_site!("getEnclosingLineNumber", |_, _| Handle::NULL),
        about_site!("getEvalOrigin", |_, _| Handle::UNDEFINED),
        about_site!("getFileName", |cx, place| text_or_null(cx, &place.file)),
        about_site!("getFunction", |_, _| Handle::UNDEFINED),
        about_site!("getFunctionName", |cx, place| text_or_null(cx, &place.function_name())),
        about_site!("getLineNumber", |cx, place| number_in_source(cx, &place, place.line)),
        about_site!("getMethodName", |cx, place| text_or_null(cx, place.method_name())),
        about_site!("getPromiseIndex", |cx, place| place.index.map_or(Handle::NULL, |it| cx.unsigned(it.into()))),
        about_site!("getScriptNameOrSourceURL", |cx, place| text_or_null(cx, &place.file)),
        about_site!("getThis", |_, _| Handle::UNDEFINED),
        about_site!("getTypeName", |cx, place| text_or_null(cx, &place.receiver)),
        about_site!("isAsync", |_, place| Handle::boolean(place.is_async)),
        about_site!("isConstructor", |_, place| Handle::boolean(place.is_constructor)),
        about_site!("isEval", |_, place| Handle::boolean(place.file == "<anonymous>")),
        about_site!("isNative", |_, _| Handle::FALSE),
        about_site!("isPromiseAll", |_, place| Handle::boolean(place.index.is_some() && place.name == "all")),
        about_site!("isToplevel", |_, place| Handle::boolean(place.receiver.is_empty() && !place.is_constructor)),
        about_site!("toString", |cx, place| string::from_str(cx, &place.to_string())),
    ],
);

fn this_place(cx: &mut Scope, this: Handle, method: &str) -> JsResult<Place> {
    CALL_SITE.require(cx, this, method).map(|()| recorded(this.get(cx))[0].place())
}

fn text_or_null<'s>(cx: &mut Scope<'s>, text: &str) -> Handle<'s> {
    if text.is_empty() { Handle::NULL } else { string::from_str(cx, text) }
}

fn number_in_source<'s>(cx: &Scope<'s>, place: &Place, number: u32) -> Handle<'s> {
    if place.line == 0 { Handle::NULL } else { cx.unsigned(number.into()) }
}

/// Writes the program's frames to standard error, without using the heap.
#[inline(never)]
pub(crate) fn print(cx: &Scope) {
    frames(cx, frame_pointer()).take(SEARCHED_FRAMES).for_each(|frame| eprintln!("    at {}", frame.place()));
}
