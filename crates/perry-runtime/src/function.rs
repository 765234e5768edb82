//! Function objects, native functions, and calling from Rust.

use crate::builtins::function::{ASYNC_FUNCTION_PROTOTYPE, FUNCTION_PROTOTYPE};
use crate::builtins::generator;
use crate::isolate::Isolate;
use crate::object::{storage, watch};
use crate::prelude::*;
use crate::shape::{self, Prototype, flags};
use perry_abi::LibraryFunction;
use perry_abi::cell::{Header, function as abi, layout, shape as shape_abi};
use perry_abi::program::{Entry, FunctionRecord, Table, function_flags};
use perry_abi::value::EXCEPTION;
use std::ffi::c_void;

pub const RECORD: usize = word_at(abi::RECORD);
pub const ENVIRONMENT: usize = word_at(abi::ENVIRONMENT);
const INSTANCE_SHAPE: usize = word_at(abi::INSTANCE_SHAPE);
/// More arguments than this overflow the stack.
pub const MAX_ARGUMENTS: usize = perry_abi::isolate::STACK_SLOTS / 2;

const fn function_class(word: u32, prototype: &'static Intrinsic) -> Class {
    Class::new(Tag::Function, shape_abi::words(word) as u8 - 2, prototype).with_fixed_shape(word, layout::NONE)
}

pub static FUNCTION: Class = function_class(shape_abi::FUNCTION, &FUNCTION_PROTOTYPE);
pub static CONSTRUCTOR: Class = function_class(shape_abi::CONSTRUCTOR, &FUNCTION_PROTOTYPE);
static CLASS: Class = function_class(shape_abi::CLASS, &FUNCTION_PROTOTYPE);
static ASYNC: Class = function_class(shape_abi::ASYNC_FUNCTION, &ASYNC_FUNCTION_PROTOTYPE);
static GENERATOR: Class = function_class(shape_abi::GENERATOR_FUNCTION, &generator::GENERATOR_FUNCTION_PROTOTYPE);
static ASYNC_GENERATOR: Class =
    function_class(shape_abi::ASYNC_GENERATOR_FUNCTION, &generator::ASYNC_GENERATOR_FUNCTION_PROTOTYPE);
pub(crate) static CLASSES: [&Class; 6] = [&FUNCTION, &CONSTRUCTOR, &CLASS, &ASYNC, &GENERATOR, &ASYNC_GENERATOR];

/// A built-in function: `(cx, this, args)`. It is an item, or a closure that captures nothing, and not a pointer, so
/// that it can be inlined into its entry.
pub trait NativeFn: Copy + for<'s> Fn(&mut Scope<'s>, Handle<'s>, Args<'s>) -> JsResult<Handle<'s>> {}
impl<F: Copy + for<'s> Fn(&mut Scope<'s>, Handle<'s>, Args<'s>) -> JsResult<Handle<'s>>> NativeFn for F {}

/// The record of a native function.
#[repr(C)]
pub struct Native {
    record: FunctionRecord,
}

impl Native {
    pub const fn new(name: &'static str, length: u16, function: impl NativeFn) -> Self {
        Self::with_entry(name, length, entry_of(name, function))
    }

    pub(crate) const fn with_entry(name: &'static str, length: u16, entry: Entry) -> Self {
        let (name, source) = (Table::new(name.as_bytes()), Table::EMPTY);
        let flags = function_flags::STRICT;
        Self { record: FunctionRecord { entry, name, source, length, flags, instance_capacity: 0, instance_shape: 0 } }
    }

    /// It gets `undefined` for `this` when [`Args::new_target`] is set, and must then return an object.
    pub const fn constructor(name: &'static str, length: u16, function: impl NativeFn) -> Self {
        let mut native = Self::new(name, length, function);
        native.record.flags |= function_flags::CONSTRUCTOR | function_flags::MAKES_THIS;
        native
    }

    pub const fn record(&self) -> &FunctionRecord {
        &self.record
    }

    pub(crate) fn name(&self) -> &str {
        // SAFETY: the name came from a static `str`.
        unsafe { str::from_utf8_unchecked(self.record.name.as_slice()) }
    }

    /// Whether a value is a function that was made from this record.
    #[inline]
    pub fn is(&'static self, value: impl Peek) -> bool {
        value.is_callable() && std::ptr::eq(record(value), &self.record)
    }
}

type NativePointer = for<'s> fn(&mut Scope<'s>, Handle<'s>, Args<'s>) -> JsResult<Handle<'s>>;

/// A function gets a whole entry of its own only if it is short and called often, since that takes room.
pub(crate) const fn entry_of<F: NativeFn>(name: &str, _: F) -> Entry {
    const { assert!(size_of::<F>() == 0, "a native function is not a pointer") };
    match name.as_bytes() {
        b"at" | b"charAt" | b"charCodeAt" | b"codePointAt" | b"fromCharCode" | b"slice" | b"substring" | b"substr"
        | b"indexOf" | b"includes" | b"startsWith" | b"endsWith" | b"trim" | b"toLowerCase" | b"toUpperCase"
        | b"test" | b"exec" | b"push" | b"pop" | b"shift" | b"isArray" | b"get" | b"set" | b"has" | b"add"
        | b"delete" | b"size" | b"length" | b"next" | b"then" | b"keys" | b"hasOwn" | b"hasOwnProperty" | b"call"
        | b"apply" | b"min" | b"max" | b"floor" | b"abs" => own_entry::<F>,
        _ => small_entry::<F>,
    }
}

unsafe extern "C" fn own_entry<F: NativeFn>(isolate: *mut c_void, frame: *mut u64, count: u64, new_target: u64) -> u64 {
    // SAFETY: this is called as an entry; and `entry_of` was given an `F`, which has no bytes and can be copied.
    unsafe { enter(isolate, frame, count, new_target, std::mem::zeroed::<F>()) }
}

unsafe extern "C" fn small_entry<F: NativeFn>(isolate: *mut c_void, frame: *mut u64, count: u64, target: u64) -> u64 {
    // SAFETY: as for `own_entry`.
    unsafe { shared_entry(isolate, frame, count, target, |cx, this, args| std::mem::zeroed::<F>()(cx, this, args)) }
}

#[inline(never)]
unsafe fn shared_entry(isolate: *mut c_void, frame: *mut u64, count: u64, target: u64, function: NativePointer) -> u64 {
    // SAFETY: the caller passes on the arguments of an entry.
    unsafe { enter(isolate, frame, count, target, function) }
}

#[inline(always)]
unsafe fn enter(isolate: *mut c_void, frame: *mut u64, count: u64, new_target: u64, function: impl NativeFn) -> u64 {
    // SAFETY: the calling convention gives the isolate, and a frame of `[callee, this, arguments...]` with everything
    // above it free.
    unsafe {
        let mut cx = Scope::enter(&*isolate.cast::<Isolate>(), frame.add(2 + count as usize));
        cx.root(Value::from_bits(new_target));
        let (this, args) = (Handle::from_slot(frame.add(1)), Args::from_slots(frame.add(2), count as usize));
        function(&mut cx, this, args).map_or(EXCEPTION, Peek::bits)
    }
}

pub fn return_this<'s>(_: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    Ok(this)
}

/// The record of anything callable.
#[inline(always)]
pub fn record(function: impl Peek) -> &'static FunctionRecord {
    // SAFETY: the caller has checked that this is callable, and records are static.
    unsafe { &*(function.word(RECORD) as *const FunctionRecord) }
}

#[inline(always)]
pub fn has_flag(function: impl Peek, flag: u8) -> bool {
    record(function).flags & flag != 0
}

/// <https://tc39.es/ecma262/#sec-isconstructor>
#[inline]
pub fn is_constructor(value: impl Peek) -> bool {
    value.is_callable() && has_flag(value, function_flags::CONSTRUCTOR)
}

#[inline(always)]
pub(crate) fn has_instance_shape(cell: impl Peek) -> bool {
    let header = cell.header();
    header.tag == Tag::Function && shape_abi::words(header.shape) >= abi::CONSTRUCTOR_WORDS
}

#[inline(always)]
pub(crate) fn initialise(cx: &Scope, function: Handle, record: &'static FunctionRecord, environment: impl Peek) {
    function.set_word(RECORD, std::ptr::from_ref(record) as u64);
    function.set_field(cx, ENVIRONMENT, environment);
}

/// A closure of a compiled or native record.
#[inline]
pub fn new<'s>(cx: &mut Scope<'s>, record: &'static FunctionRecord, environment: Handle) -> Handle<'s> {
    let has = |flag| record.flags & flag != 0;
    let word = match (has(function_flags::ASYNC), has(function_flags::GENERATOR)) {
        (true, true) => shape_abi::ASYNC_GENERATOR_FUNCTION,
        (true, false) => shape_abi::ASYNC_FUNCTION,
        (false, true) => shape_abi::GENERATOR_FUNCTION,
        _ if has(function_flags::CONSTRUCTOR) => shape_abi::CONSTRUCTOR,
        _ => shape_abi::FUNCTION,
    };
    let function = cx.allocate(Header::new(Tag::Function, layout::NONE, word), shape_abi::words(word) as usize);
    initialise(cx, function, record, environment);
    function
}

/// A native closure, which reads what it captured through [`Args::captured`].
#[inline]
pub fn new_native<'s>(cx: &mut Scope<'s>, native: &'static Native, captured: &[Handle]) -> Handle<'s> {
    let environment = if captured.is_empty() { Handle::UNDEFINED } else { cx.new_vector_of(captured) };
    new(cx, &native.record, environment)
}

pub fn new_library<'s>(cx: &mut Scope<'s>, function: LibraryFunction) -> Handle<'s> {
    static MISSING: Native = Native::new("", 0, |cx, _, args| {
        Err(type_error!(cx, "{} was left out of this executable", describe(cx, args.captured(cx, 0))))
    });
    // SAFETY: the program's tables, and the records in them, are static.
    match unsafe { cx.isolate().program.library.as_slice().get(function as usize).and_then(|record| record.as_ref()) } {
        Some(record) => new(cx, record, Handle::UNDEFINED),
        None => {
            let name = string::from_str(cx, function.builtin().place().map_or("", |(_, key)| key));
            new_native(cx, &MISSING, &[name])
        }
    }
}

/// Whether this is a key that a function may be born with.
pub(crate) fn is_birth_key(key: Key) -> bool {
    key.text().is_some_and(|text| text.is("length") || text.is("name") || text.is("prototype"))
}

/// Makes a function's `length`, `name` and `prototype`, if they have been put off until now. A class gets no `prototype`
/// here. Every internal method does this when it must.
#[inline]
pub fn give_properties(cx: &mut Scope, object: Handle) {
    if object.header().tag == Tag::Function && shape::of(cx, object).has(flags::UNBORN_PROPERTIES) {
        make_properties(&mut cx.nested(), object);
    }
}

/// Replaces whatever properties a function has with its first two.
pub fn give_length_and_name(cx: &mut Scope, function: Handle, length: Handle, name: Handle) {
    let shape = shape::of(cx, function);
    storage::set_shape(
        cx,
        function,
        shape::root(cx, shape.class, Prototype::of(cx, shape), shape.words(), layout::NONE, 0),
    );
    storage::add(cx, function, name!(cx, "length"), length, Attributes::CONFIGURABLE, false);
    storage::add(cx, function, name!(cx, "name"), name, Attributes::CONFIGURABLE, false);
}

fn make_properties(cx: &mut Scope, function: Handle) {
    let [length, name] = crate::builtins::function::birth_length_and_name(cx, function);
    let shape = shape::of(cx, function);
    // The properties that were added meanwhile belong after these.
    let added = (0..shape.count as usize).map(|index| {
        let field = shape.field(index);
        let value = storage::Place::of_field(shape, index, field.kind).read(function.get(cx));
        (Key::from_interned(cx.root(field.key)), cx.root(value), field.attributes)
    });
    let added: Vec<_> = added.collect();
    give_length_and_name(cx, function, length, name);
    give_prototype(cx, function);
    added.into_iter().for_each(|(key, value, attributes)| storage::add(cx, function, key, value, attributes, false));
}

fn give_prototype(cx: &mut Scope, function: Handle) {
    let has = |flag| has_flag(function, flag);
    let prototype = if has(function_flags::GENERATOR) {
        let parent = if has(function_flags::ASYNC) {
            &generator::ASYNC_GENERATOR_PROTOTYPE
        } else {
            &generator::GENERATOR_PROTOTYPE
        };
        let parent = parent.get(cx);
        object::create(cx, parent)
    } else if has(function_flags::CONSTRUCTOR) && !has(function_flags::CLASS | function_flags::MAKES_THIS) {
        let prototype = object::new(cx);
        storage::add(cx, prototype, name!(cx, "constructor"), function, Attributes::HIDDEN, false);
        prototype
    } else {
        return;
    };
    storage::add(cx, function, name!(cx, "prototype"), prototype, Attributes::WRITABLE, false);
}

/// <https://tc39.es/ecma262/#sec-setfunctionname>, with a prefix such as `"get "`.
pub fn set_name(cx: &mut Scope, function: Handle, key: Key, prefix: &str) {
    let cx = &mut *cx.nested();
    let mut builder = StringBuilder::default();
    builder.push_str(prefix);
    let name = key.to_value(cx);
    if !key.is_symbol() {
        builder.push_string(name.get(cx));
    } else if let Some(description) = name.field(cx, symbol::DESCRIPTION).to_option() {
        let brackets = if key.is_private() { ["", ""] } else { ["[", "]"] };
        builder.push_str(brackets[0]);
        builder.push_string(description);
        builder.push_str(brackets[1]);
    }
    let name = string::from_text(cx, builder.text());
    object::ordinary::define_own_property(
        cx,
        function,
        name!(cx, "name"),
        &Descriptor::data(name, Attributes::CONFIGURABLE),
    );
}

/// The object that a base constructor starts with.
pub(crate) fn create_this<'s>(cx: &mut Scope<'s>, new_target: Handle) -> JsResult<Handle<'s>> {
    let known = if has_instance_shape(new_target) { new_target.word(INSTANCE_SHAPE) as u32 } else { 0 };
    if known != 0 {
        let shape = shape::from_word(cx, known);
        return Ok(cx.allocate(shape.header(), shape.words()));
    }
    let prototype = get(cx, new_target, name!(cx, "prototype"))?;
    if !prototype.is_object() {
        // Looking for the realm of the new target fails at a revoked proxy, as this test does.
        if new_target.has_tag(Tag::CallableProxy) {
            crate::builtins::proxy::is_array(cx, new_target)?;
        }
        return Ok(object::new(cx));
    }
    watch::as_prototype(cx, prototype);
    // A bound function or a native one may lack the property, or have a getter.
    let own = storage::find(shape::of(cx, new_target), new_target.get(cx), name!(cx, "prototype"));
    if !has_instance_shape(new_target) || own.is_none_or(|(_, attributes)| attributes.is_accessor()) {
        return Ok(object::create(cx, prototype));
    }
    let shape = shape::instance_root(cx, record(new_target), Prototype::new(cx, &object::OBJECT, prototype.get(cx)));
    // The function keeps the shape alive from here on.
    new_target.set_word(INSTANCE_SHAPE, shape.word as u64);
    new_target.note_stores(cx, INSTANCE_SHAPE, 1);
    Ok(cx.allocate(shape.header(), shape.words()))
}

/// Enters a function that is known to be callable, as generated code would.
#[inline(always)]
pub(crate) fn enter_with<'s>(
    cx: &mut Scope<'s>,
    function: Handle,
    this: Handle,
    new_target: Handle,
    arguments: impl Arguments,
) -> JsResult<Handle<'s>> {
    let count = arguments.count();
    if count > MAX_ARGUMENTS || cx.isolate().stacks_are_full(cx.top().wrapping_add(count)) {
        return Err(error::stack_overflow(cx));
    }
    let frame = cx.reserve(2 + count);
    // SAFETY: the frame is reserved and filled in as the calling convention says, and the result is rooted at once.
    unsafe {
        frame.cast::<[u64; 2]>().write([function.bits(), this.bits()]);
        arguments.write(cx, frame.add(2));
        let isolate = std::ptr::from_ref(cx.isolate()).cast_mut().cast();
        cx.accept((record(function).entry)(isolate, frame, count as u64, new_target.bits()))
    }
}

/// Something that supplies the arguments of a call.
pub trait Arguments: Copy {
    fn count(self) -> usize;

    /// # Safety
    /// `slots` must have room for [`count`](Self::count) values.
    unsafe fn write(self, cx: &Scope, slots: *mut u64);
}

impl Arguments for &[Handle<'_>] {
    #[inline(always)]
    fn count(self) -> usize {
        self.len()
    }

    #[inline(always)]
    unsafe fn write(self, _: &Scope, slots: *mut u64) {
        // SAFETY: the caller's promise.
        self.iter().enumerate().for_each(|(index, value)| unsafe { *slots.add(index) = value.bits() });
    }
}

impl Arguments for Args<'_> {
    #[inline(always)]
    fn count(self) -> usize {
        self.len()
    }

    #[inline(always)]
    unsafe fn write(self, _: &Scope, slots: *mut u64) {
        // SAFETY: the caller's promise.
        self.iter().enumerate().for_each(|(index, value)| unsafe { *slots.add(index) = value.bits() });
    }
}

/// The elements of a dense array. A hole is passed as `undefined`.
#[derive(Clone, Copy)]
pub struct Spread<'s>(pub Handle<'s>);

impl Arguments for Spread<'_> {
    #[inline(always)]
    fn count(self) -> usize {
        array::length(self.0) as usize
    }

    #[inline(always)]
    unsafe fn write(self, cx: &Scope, slots: *mut u64) {
        for (index, &value) in array::elements(self.0.get(cx)).iter().enumerate() {
            // Lists are short and fresh, and a vectorised copy would wait for the stores that made them.
            // SAFETY: the caller's promise.
            unsafe { slots.add(index).write_volatile(if value.is_empty() { Value::UNDEFINED } else { value }.bits()) };
        }
    }
}

impl<A: Arguments, B: Arguments> Arguments for (A, B) {
    #[inline(always)]
    fn count(self) -> usize {
        self.0.count() + self.1.count()
    }

    #[inline(always)]
    unsafe fn write(self, cx: &Scope, slots: *mut u64) {
        // SAFETY: the caller's promise covers both parts.
        unsafe {
            self.0.write(cx, slots);
            self.1.write(cx, slots.add(self.0.count()));
        }
    }
}

/// <https://tc39.es/ecma262/#sec-call>
pub fn call<'s>(cx: &mut Scope<'s>, function: Handle, this: Handle, arguments: &[Handle]) -> JsResult<Handle<'s>> {
    call_with(cx, function, this, arguments)
}

/// The same, with a native function's own [`Args`], a [`Spread`], or a pair of such.
#[inline]
pub fn call_with<'s>(
    cx: &mut Scope<'s>,
    function: Handle,
    this: Handle,
    arguments: impl Arguments,
) -> JsResult<Handle<'s>> {
    require_callable(cx, function)?;
    enter_with(cx, function, this, Handle::UNDEFINED, arguments)
}

/// <https://tc39.es/ecma262/#sec-construct>
pub fn construct<'s>(cx: &mut Scope<'s>, constructor: Handle, arguments: &[Handle]) -> JsResult<Handle<'s>> {
    construct_with(cx, constructor, arguments, constructor)
}

pub fn construct_with<'s>(
    cx: &mut Scope<'s>,
    constructor: Handle,
    arguments: impl Arguments,
    new_target: Handle,
) -> JsResult<Handle<'s>> {
    if !is_constructor(constructor) {
        return Err(type_error!(cx, "{} is not a constructor", describe(cx, constructor)));
    }
    let this = if has_flag(constructor, function_flags::MAKES_THIS) {
        Handle::UNDEFINED
    } else {
        create_this(cx, new_target)?
    };
    let result = enter_with(cx, constructor, this, new_target, arguments)?;
    Ok(if result.is_object() { result } else { this })
}

#[inline(always)]
pub fn require_callable(cx: &mut Scope, value: Handle) -> JsResult<()> {
    if value.is_callable() { Ok(()) } else { Err(error::not_callable(cx, value)) }
}

/// Throws V8's error unless the native constructor `name` was called with `new`.
#[inline]
pub fn require_new(cx: &mut Scope, args: Args, name: &str) -> JsResult<()> {
    if args.new_target().is_undefined() { Err(type_error!(cx, "Constructor {name} requires 'new'")) } else { Ok(()) }
}
