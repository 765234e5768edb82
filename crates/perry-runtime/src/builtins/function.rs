//! <https://tc39.es/ecma262/#sec-function-objects>

use crate::evaluator::new_function;
use crate::prelude::*;
use perry_abi::cell::shape;
use perry_abi::program::{PackedSource, function_flags};

pub static FUNCTION: Intrinsic = Intrinsic::constructor(
    &Native::constructor("Function", 1, |cx, _, args| new_function(cx, "function", args)),
    &FUNCTION_PROTOTYPE,
    &[],
);

pub static FUNCTION_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &FUNCTION,
    &[
        Member::computed("length", |cx| cx.int(0)).with_attributes(Attributes::CONFIGURABLE),
        Member::text("name", "").with_attributes(Attributes::CONFIGURABLE),
        Member::accessor_pair("arguments", &THROW_TYPE_ERROR),
        Member::accessor_pair("caller", &THROW_TYPE_ERROR),
        Member::method("apply", 2, apply),
        Member::method("bind", 1, bind),
        Member::method("call", 1, |cx, this, args| call_with(cx, this, args.get(0), args.skip(1))),
        Member::method("toString", 0, function_to_string),
        Member::computed("@@hasInstance", |cx| function::new_native(cx, &HAS_INSTANCE, &[]))
            .with_attributes(Attributes::NONE),
    ],
)
.with_class(&function::FUNCTION, |cx, prototype| {
    function::initialise(cx, prototype, DO_NOTHING.record(), Handle::UNDEFINED)
});

static ASYNC_FUNCTION: Intrinsic = Intrinsic::constructor(
    &Native::constructor("AsyncFunction", 1, |cx, _, args| new_function(cx, "async function", args)),
    &ASYNC_FUNCTION_PROTOTYPE,
    &[],
)
.with_parent(&FUNCTION);

pub static ASYNC_FUNCTION_PROTOTYPE: Intrinsic = Intrinsic::object(&[
    Member::intrinsic("constructor", &ASYNC_FUNCTION).with_attributes(Attributes::CONFIGURABLE),
    Member::to_string_tag("AsyncFunction"),
])
.with_parent(&FUNCTION_PROTOTYPE);

static DO_NOTHING: Native = Native::new("", 0, |_, _, _| Ok(Handle::UNDEFINED));

pub(crate) static HAS_INSTANCE: Native = Native::new("[Symbol.hasInstance]", 1, |cx, this, args| {
    ordinary_has_instance(cx, this, args.get(0)).map(Handle::boolean)
});

/// <https://tc39.es/ecma262/#sec-%throwtypeerror%>
pub static THROW_TYPE_ERROR: Intrinsic = Intrinsic::function(&Native::new("", 0, restricted_property), &[]).with_class(
    &function::FUNCTION,
    |cx, thrower| {
        object::ordinary::restrict(cx, thrower, object::storage::Change::Freeze);
    },
);

fn restricted_property<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    use perry_abi::program::function_flags::{ASYNC, CONSTRUCTOR, GENERATOR, STRICT};
    if this.has_tag(Tag::Function)
        && function::has_flag(this, CONSTRUCTOR)
        && !function::has_flag(this, STRICT | ASYNC | GENERATOR)
    {
        return Ok(Handle::NULL);
    }
    Err(type_error!(
        cx,
        "'caller', 'callee', and 'arguments' properties may not be accessed on strict mode functions or the arguments objects for calls to them"
    ))
}

pub(super) fn require_applicable(cx: &mut Scope, function: Handle) -> JsResult<()> {
    if function.is_callable() {
        return Ok(());
    }
    let kind = match type_name(function) {
        _ if function.is_nullish() => describe(cx, function),
        "object" => "an object".into(),
        name => format!("a {name}"),
    };
    Err(type_error!(
        cx,
        "Function.prototype.apply was called on {}, which is {kind} and not a function",
        describe(cx, function)
    ))
}

fn apply<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_applicable(cx, this)?;
    if args.get(1).is_nullish() {
        return call(cx, this, args.get(0), &[]);
    }
    let list = create_list_from_array_like(cx, args.get(1))?;
    call_with(cx, this, args.get(0), Spread(list))
}

/// Each captures the target, `this`, and an array of arguments.
static BOUND: Native = Native::new("", 0, call_bound);
static BOUND_CONSTRUCTOR: Native = Native::constructor("", 0, call_bound);

fn call_bound<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (target, arguments) = (args.captured(cx, 0), (Spread(args.captured(cx, 2)), args));
    if is_bound(target) {
        return call_chain(cx, args);
    }
    match args.new_target().to_option() {
        None => call_with(cx, target, args.captured(cx, 1), arguments),
        Some(new_target) => {
            construct_with(cx, target, arguments, if new_target.is(args.callee()) { target } else { new_target })
        }
    }
}

/// Calls what a chain of bound functions ends with, in a loop, so that its length is not limited by the stack.
#[cold]
fn call_chain<'s>(cx: &mut Scope<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (target, this) = (cx.variable(args.callee()), cx.variable(Value::UNDEFINED));
    let (new_target, reversed) = (cx.variable(args.new_target()), array::with_capacity(cx, 0));
    while is_bound(target) {
        let cx = &mut *cx.nested();
        let [inner, receiver, bound] = [1, 2, 3].map(|word| cx.load(target.field(cx, function::ENVIRONMENT), word));
        for index in (0..array::length(bound) as usize).rev() {
            let cx = &mut *cx.nested();
            array::push(cx, reversed, cx.root(array::elements(bound.get(cx))[index]));
        }
        if new_target.is(target) {
            new_target.set(inner);
        }
        target.set(inner);
        this.set(receiver);
    }
    let bound = array::with_capacity(cx, array::length(reversed) as usize);
    for index in (0..array::length(reversed) as usize).rev() {
        let cx = &mut *cx.nested();
        array::push(cx, bound, cx.root(array::elements(reversed.get(cx))[index]));
    }
    match new_target.handle().to_option() {
        None => call_with(cx, target.handle(), this.handle(), (Spread(bound), args)),
        Some(new_target) => construct_with(cx, target.handle(), (Spread(bound), args), new_target),
    }
}

#[inline]
pub fn is_bound(function: impl Peek) -> bool {
    BOUND.is(function) || BOUND_CONSTRUCTOR.is(function)
}

/// The function that a bound one calls.
pub fn bound_target<'s>(cx: &Scope<'s>, function: Handle) -> Option<Handle<'s>> {
    is_bound(function).then(|| cx.load(function.field(cx, function::ENVIRONMENT), 1))
}

fn bind<'s>(cx: &mut Scope<'s>, target: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !target.is_callable() {
        return Err(type_error!(cx, "Bind must be called on a function"));
    }
    // The name and length of such a target are still those of its record, so the result's can wait too.
    let is_fresh = matches!(target.header().shape, shape::FUNCTION | shape::CONSTRUCTOR) && !is_bound(target);
    let prototype = if is_fresh { Handle::EMPTY } else { object::get_prototype_of(cx, target)? };
    let arguments = array::from_args(cx, args.skip(1));
    let native = if function::is_constructor(target) { &BOUND_CONSTRUCTOR } else { &BOUND };
    let bound = function::new_native(cx, native, &[target, args.get(0), arguments]);
    if is_fresh {
        return Ok(bound);
    }
    let mut length = 0.0;
    if has_own_property(cx, target, name!(cx, "length"))?
        && let Some(target_length) = get(cx, target, name!(cx, "length"))?.number_value()
    {
        length = (target_length.trunc() - array::length(arguments) as f64).max(0.0) + 0.0;
    }
    let name =
        Some(get(cx, target, name!(cx, "name"))?).filter(|name| name.is_string()).unwrap_or(cx.root(string::empty(cx)));
    let name = string::concat(cx, cx.root(name!(cx, "bound ")), name)?;
    function::give_length_and_name(cx, bound, cx.number(length), name);
    object::ordinary::set_prototype_of(cx, bound, prototype);
    Ok(bound)
}

/// The `length` and `name` that a function is born with.
pub(crate) fn birth_length_and_name<'s>(cx: &mut Scope<'s>, function: Handle) -> [Handle<'s>; 2] {
    let (record, prefix, bound_count) = match bound_target(cx, function) {
        Some(target) => {
            (function::record(target), "bound ", array::length(function.field(cx, function::ENVIRONMENT).at(3)))
        }
        None => (function::record(function), "", 0),
    };
    // SAFETY: a record's name is static.
    let name = string::from_wtf8(cx, &[prefix.as_bytes(), unsafe { record.name.as_slice() }].concat());
    [cx.unsigned((record.length as u64).saturating_sub(bound_count)), name]
}

fn function_to_string<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    if !this.is_callable() {
        return Err(type_error!(cx, "Function.prototype.toString requires that 'this' be a Function"));
    }
    Ok(string::from_str(cx, &source_text(this)))
}

pub fn source_text(function: Handle) -> String {
    let record = function::record(function);
    if record.flags & function_flags::PACKED_SOURCE != 0 {
        let (start, length, block) = (record.source.len >> 32, record.source.len as u32 as usize, PackedSource::BLOCK);
        // SAFETY: by the flag, the source is packed, and its range lies within the blocks.
        let expand = |index| unsafe {
            let packed = &*record.source.start.cast::<PackedSource>();
            &(packed.expand)(packed, index)
                [start.saturating_sub(index * block)..block.min(start + length - index * block)]
        };
        let pieces: Vec<_> = (start / block..(start + length).div_ceil(block)).map(expand).collect();
        return String::from_utf8_lossy(&pieces.concat()).into_owned();
    }
    // SAFETY: a record's tables are static.
    let (source, name) = unsafe { (record.source.as_slice(), record.name.as_slice()) };
    if source.is_empty() {
        // The name must be valid syntax, which those of `RegExp.$&` and its kind are not.
        let is_valid = !name.iter().any(|byte| b"&+`'".contains(byte));
        format!("function {}() {{ [native code] }}", if is_valid { String::from_utf8_lossy(name) } else { "".into() })
    } else {
        String::from_utf8_lossy(source).into_owned()
    }
}
