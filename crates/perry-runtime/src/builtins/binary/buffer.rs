//! `ArrayBuffer` and `SharedArrayBuffer`.

use super::view;
use crate::prelude::*;
use perry_abi::cell::{Header, layout, shape};
use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::Arc;

/// Every length up to this is safe in a raw word.
pub const MAX_BYTES: u64 = 1 << 39;

/// An attached [`Store`].
const STORE: usize = FIRST_FIELD;
// Raw words.
const ADDRESS: usize = FIRST_FIELD + 1;
const LENGTH: usize = FIRST_FIELD + 2;
const MAX_LENGTH: usize = FIRST_FIELD + 3;
const FLAGS: usize = FIRST_FIELD + 4;
/// `EMPTY`, the only view so far, or weak pairs of a view and nothing.
const VIEWS: usize = FIRST_FIELD + 5;
/// Raw: how many pairs are in use.
const VIEW_COUNT: usize = FIRST_FIELD + 6;

const RESIZABLE: u64 = 1;
const DETACHED: u64 = 2;
const SHARED: u64 = 4;
const UNDETACHABLE: u64 = 8;

/// Zeroed memory, aligned for any element.
struct Bytes {
    start: NonNull<u8>,
    /// Of size zero if native code owns the memory.
    layout: Layout,
    /// If the memory belongs to a `SharedArrayBuffer` that other isolates may have too, what frees it.
    owner: Option<Arc<Bytes>>,
}

// SAFETY: the memory is plain bytes, which programs may race on as the language allows, and nothing else changes.
unsafe impl Send for Bytes {}
// SAFETY: as above.
unsafe impl Sync for Bytes {}

/// The memory of a `SharedArrayBuffer`, on its way to another isolate.
pub struct SharedBytes {
    owner: Arc<Bytes>,
    length: u64,
    max_length: Option<u64>,
}

/// Empty once the buffer is detached.
type Store = Cell<Option<Bytes>>;

impl Bytes {
    fn new(count: u64) -> Option<Self> {
        let layout = Layout::from_size_align(count.max(1) as usize, 8).ok().filter(|_| count <= MAX_BYTES)?;
        // SAFETY: the size is not zero.
        NonNull::new(unsafe { alloc::alloc_zeroed(layout) }).map(|start| Self { start, layout, owner: None })
    }

    fn borrowed(owner: &Arc<Self>) -> Self {
        Self { start: owner.start, layout: owner.layout, owner: Some(owner.clone()) }
    }
}

impl Drop for Bytes {
    fn drop(&mut self) {
        if self.owner.is_none() && self.layout.size() != 0 {
            // SAFETY: `new` allocated it with this layout.
            unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
        }
    }
}

static CLASS: Class = Class::new(Tag::ArrayBuffer, 7, &PROTOTYPE).with_fixed_shape(shape::word(40, 9), layout::NONE);
static SHARED_CLASS: Class = Class::new(Tag::ArrayBuffer, 7, &SHARED_PROTOTYPE);

pub static ARRAY_BUFFER: Intrinsic = Intrinsic::constructor(
    &Native::constructor("ArrayBuffer", 1, |cx, _, args| construct_buffer(cx, args, &CLASS)),
    &PROTOTYPE,
    &[Member::method("isView", 1, |_, _, args| Ok(Handle::boolean(view::is_view(args.get(0))))), Member::species()],
);

pub static SHARED_ARRAY_BUFFER: Intrinsic = Intrinsic::constructor(
    &Native::constructor("SharedArrayBuffer", 1, |cx, _, args| construct_buffer(cx, args, &SHARED_CLASS)),
    &SHARED_PROTOTYPE,
    &[Member::species()],
);

macro_rules! getter {
    ($class:expr, $name:literal, $read:expr) => {
        Member::getter($name, |cx, this, _| require(cx, this, $class, $name).map(|()| cx.root($read(this))))
    };
}

static PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &ARRAY_BUFFER,
    &[
        getter!(&CLASS, "byteLength", |this| Value::unsigned(length(this) as u64)),
        Member::method("slice", 2, |cx, this, args| slice(cx, this, args, &CLASS)),
        getter!(&CLASS, "maxByteLength", |this| Value::unsigned(Peek::word(this, MAX_LENGTH))),
        getter!(&CLASS, "resizable", |this| Value::boolean(has(this, RESIZABLE))),
        Member::method("resize", 1, |cx, this, args| resize(cx, this, args, &CLASS, "resize")),
        Member::method("transfer", 0, |cx, this, args| transfer(cx, this, args.get(0), "transfer")),
        Member::method("transferToFixedLength", 0, |cx, this, args| {
            transfer(cx, this, args.get(0), "transferToFixedLength")
        }),
        getter!(&CLASS, "detached", |this| Value::boolean(is_detached(this))),
        Member::to_string_tag("ArrayBuffer"),
    ],
);

static SHARED_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &SHARED_ARRAY_BUFFER,
    &[
        getter!(&SHARED_CLASS, "byteLength", |this| Value::unsigned(length(this) as u64)),
        Member::method("slice", 2, |cx, this, args| slice(cx, this, args, &SHARED_CLASS)),
        getter!(&SHARED_CLASS, "maxByteLength", |this| Value::unsigned(Peek::word(this, MAX_LENGTH))),
        getter!(&SHARED_CLASS, "growable", |this| Value::boolean(has(this, RESIZABLE))),
        Member::method("grow", 1, |cx, this, args| resize(cx, this, args, &SHARED_CLASS, "grow")),
        Member::to_string_tag("SharedArrayBuffer"),
    ],
);

#[inline]
fn has(buffer: impl Peek, flags: u64) -> bool {
    buffer.word(FLAGS) & flags != 0
}

#[inline]
pub fn is_detached(buffer: impl Peek) -> bool {
    has(buffer, DETACHED)
}

pub fn is_shared(buffer: impl Peek) -> bool {
    has(buffer, SHARED)
}

/// The greatest length, if the buffer is resizable.
pub fn max_length(buffer: impl Peek) -> Option<u64> {
    has(buffer, RESIZABLE).then(|| buffer.word(MAX_LENGTH))
}

#[inline]
pub fn length(buffer: impl Peek) -> usize {
    buffer.word(LENGTH) as usize
}

#[inline]
pub(super) fn address(buffer: impl Peek) -> usize {
    buffer.word(ADDRESS) as usize
}

pub fn bytes(buffer: Value<'_>) -> &[u8] {
    // SAFETY: the address and length are current, and changing the buffer takes `&mut Scope`.
    unsafe { std::slice::from_raw_parts(address(buffer) as *const u8, length(buffer)) }
}

/// Copies as many bytes as fit, from `start` on, to the beginning of another buffer.
pub fn copy(_: &mut Scope, to: Handle, from: Handle, start: usize, count: usize) {
    let count = count.min(length(to)).min(length(from).saturating_sub(start));
    // SAFETY: both ranges are within their buffers, and while the scope is borrowed no slice of either is in use.
    unsafe { (address(to) as *mut u8).copy_from((address(from) as *const u8).add(start.min(length(from))), count) };
}

fn class_name(class: &Class) -> &'static str {
    if std::ptr::eq(class, &CLASS) { "ArrayBuffer" } else { "SharedArrayBuffer" }
}

fn require(cx: &mut Scope, this: Handle, class: &'static Class, method: &str) -> JsResult<()> {
    if class.contains(cx, this) {
        Ok(())
    } else {
        class.require(cx, this, &format!("{}.prototype.{method}", class_name(class)))
    }
}

#[cold]
pub(super) fn detached(cx: &mut Scope, operation: &dyn std::fmt::Display) -> Thrown {
    type_error!(cx, "Cannot perform {operation} on a detached or out-of-bounds ArrayBuffer")
}

fn require_attached(cx: &mut Scope, buffer: Handle, method: &str) -> JsResult<()> {
    if is_detached(buffer) { Err(detached(cx, &format_args!("ArrayBuffer.prototype.{method}"))) } else { Ok(()) }
}

fn install(cx: &Scope, buffer: Handle, bytes: Bytes, length: u64, max_length: Option<u64>) {
    buffer.set_word(ADDRESS, bytes.start.as_ptr() as u64);
    buffer.set_word(LENGTH, length);
    buffer.set_word(MAX_LENGTH, max_length.unwrap_or(length));
    buffer.set_word(FLAGS, max_length.map_or(0, |_| RESIZABLE));
    cx.attach::<Store>(buffer, STORE, Cell::new(Some(bytes)), length as usize + 64);
}

fn allocate(cx: &mut Scope, buffer: Handle, length: u64, max_length: Option<u64>) -> JsResult<()> {
    match Bytes::new(max_length.unwrap_or(length)) {
        Some(bytes) => install(cx, buffer, bytes, length, max_length),
        None => return Err(range_error!(cx, "Array buffer allocation failed")),
    }
    Ok(())
}

/// An `ArrayBuffer` of zeros, which is resizable if it has a greatest length.
pub fn new<'s>(cx: &mut Scope<'s>, length: u64, max_length: Option<u64>) -> JsResult<Handle<'s>> {
    let buffer = CLASS.create(cx);
    allocate(cx, buffer, length, max_length).map(|()| buffer)
}

/// An `ArrayBuffer` over memory that it does not own.
///
/// # Safety
/// The memory must stay valid for as long as the buffer is used, and be at most [`MAX_BYTES`] long.
pub unsafe fn over_foreign<'s>(cx: &mut Scope<'s>, start: NonNull<u8>, length: u64) -> Handle<'s> {
    let buffer = CLASS.create(cx);
    install(cx, buffer, Bytes { start, layout: Layout::new::<()>(), owner: None }, length, None);
    // SAFETY: `install` attached a store.
    unsafe { cx.resize_attached::<Store>(buffer, STORE, 64) };
    buffer
}

/// `buffer` must be a `SharedArrayBuffer`.
pub fn share(cx: &Scope, buffer: Handle) -> SharedBytes {
    // SAFETY: `install` attached a store.
    let store = unsafe { cx.attached::<Store>(buffer, STORE) };
    let bytes = store.take().expect("a shared buffer is never detached");
    let owner = bytes.owner.clone().unwrap_or_else(|| Arc::new(bytes));
    store.set(Some(Bytes::borrowed(&owner)));
    SharedBytes { owner, length: length(buffer) as u64, max_length: max_length(buffer) }
}

pub fn from_shared<'s>(cx: &mut Scope<'s>, shared: &SharedBytes) -> Handle<'s> {
    let buffer = SHARED_CLASS.create(cx);
    install(cx, buffer, Bytes::borrowed(&shared.owner), shared.length, shared.max_length);
    buffer.set_word(FLAGS, buffer.word(FLAGS) | SHARED | UNDETACHABLE);
    buffer
}

/// Promises that a buffer of fixed length will never be detached, so that its views cost nothing to keep track of.
pub fn make_undetachable(buffer: Handle) {
    buffer.set_word(FLAGS, buffer.word(FLAGS) | UNDETACHABLE);
}

fn construct_buffer<'s>(cx: &mut Scope<'s>, args: Args, class: &'static Class) -> JsResult<Handle<'s>> {
    function::require_new(cx, args, class_name(class))?;
    let Some(length) = to_index(cx, args.get(0))? else { return Err(range_error!(cx, "Invalid array buffer length")) };
    let option =
        if args.get(1).is_object() { get(cx, args.get(1), name!(cx, "maxByteLength"))? } else { Handle::UNDEFINED };
    let max_length = match option.to_option().map(|option| to_index(cx, option)).transpose()? {
        None => None,
        Some(Some(max_length)) if length <= max_length => Some(max_length),
        Some(_) => return Err(range_error!(cx, "Invalid array buffer max length")),
    };
    let buffer = class.construct(cx, args)?;
    allocate(cx, buffer, length, max_length)?;
    if std::ptr::eq(class, &SHARED_CLASS) {
        buffer.set_word(FLAGS, buffer.word(FLAGS) | SHARED | UNDETACHABLE);
    }
    Ok(buffer)
}

/// The views that are still alive.
fn views(buffer: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    let views = buffer.at(VIEWS);
    let pairs = if views.has_tag(Tag::Vector) { &views.slots()[..buffer.word(VIEW_COUNT) as usize * 2] } else { &[] };
    pairs.iter().copied().chain([views]).filter(|&view| view::is_view(view))
}

pub(super) fn note_view(cx: &mut Scope, buffer: Handle, view: Handle) {
    let known = buffer.field(cx, VIEWS);
    if has(buffer, UNDETACHABLE) && !has(buffer, RESIZABLE) {
        return;
    } else if known.is_empty() {
        return buffer.set_field(cx, VIEWS, view);
    } else if !known.has_tag(Tag::Vector) || known.slots().len() == buffer.word(VIEW_COUNT) as usize * 2 {
        let (slots, cx) = (views(buffer.get(cx)).count() * 4 + 8, &mut *cx.nested());
        let pairs = cx.allocate(Header::new(Tag::Vector, perry_gc::WEAK_PAIRS, slots as u32), 1 + slots);
        let count =
            views(buffer.get(cx)).enumerate().map(|(index, view)| pairs.set_field(cx, 1 + index * 2, view)).count();
        buffer.set_field(cx, VIEWS, pairs);
        buffer.set_word(VIEW_COUNT, count as u64);
    }
    buffer.field(cx, VIEWS).set_field(cx, 1 + buffer.word(VIEW_COUNT) as usize * 2, view);
    buffer.set_word(VIEW_COUNT, buffer.word(VIEW_COUNT) + 1);
}

fn set_length(cx: &mut Scope, buffer: Handle, length: u64) {
    buffer.set_word(LENGTH, length);
    // SAFETY: `install` attached a store.
    unsafe { cx.resize_attached::<Store>(buffer, STORE, length as usize + 64) };
    views(buffer.get(cx)).for_each(view::refresh);
}

fn take_bytes(cx: &mut Scope, buffer: Handle) -> Option<Bytes> {
    buffer.set_word(FLAGS, buffer.word(FLAGS) | DETACHED);
    buffer.set_word(ADDRESS, NonNull::<u64>::dangling().as_ptr() as u64);
    buffer.set_word(MAX_LENGTH, 0);
    set_length(cx, buffer, 0);
    // SAFETY: `install` attached a store.
    unsafe { cx.attached::<Store>(buffer, STORE) }.take()
}

pub fn can_detach(buffer: impl Peek) -> bool {
    !has(buffer, UNDETACHABLE | DETACHED)
}

/// <https://tc39.es/ecma262/#sec-detacharraybuffer>. Says whether that was allowed.
pub fn detach(cx: &mut Scope, buffer: Handle) -> bool {
    (!has(buffer, UNDETACHABLE)).then(|| take_bytes(cx, buffer)).is_some()
}

fn resize<'s>(
    cx: &mut Scope<'s>,
    this: Handle,
    args: Args,
    class: &'static Class,
    method: &str,
) -> JsResult<Handle<'s>> {
    let name = format_args!("{}.prototype.{method}", class_name(class));
    if !class.contains(cx, this) || !has(this, RESIZABLE) {
        return Err(error::incompatible_receiver(cx, &name.to_string(), this));
    }
    let wanted = to_index(cx, args.get(0))?;
    if wanted.is_some() {
        require_attached(cx, this, method)?;
    }
    let (old, shortest) = (length(this) as u64, if is_shared(this) { length(this) as u64 } else { 0 });
    let Some(new) = wanted.filter(|wanted| (shortest..=this.word(MAX_LENGTH)).contains(wanted)) else {
        return Err(range_error!(cx, "{name}: Invalid length parameter"));
    };
    // SAFETY: these bytes are within the buffer, and no slice of it is in use. They must be zero if it grows again.
    unsafe { (address(this) as *mut u8).add(new as usize).write_bytes(0, old.saturating_sub(new) as usize) };
    set_length(cx, this, new);
    Ok(Handle::UNDEFINED)
}

/// <https://tc39.es/ecma262/#sec-arraybuffercopyanddetach>. Only `transfer` itself keeps a buffer resizable.
pub fn transfer<'s>(cx: &mut Scope<'s>, this: Handle, new_length: Handle, method: &str) -> JsResult<Handle<'s>> {
    require(cx, this, &CLASS, method)?;
    let new_length = new_length.to_option().map_or(Ok(Some(length(this) as u64)), |wanted| to_index(cx, wanted))?;
    let Some(new_length) = new_length else { return Err(range_error!(cx, "Invalid array buffer length")) };
    require_attached(cx, this, method)?;
    let limit = max_length(this).filter(|_| method == "transfer");
    if has(this, UNDETACHABLE) {
        return Err(type_error!(cx, "ArrayBuffer is not detachable and could not be cloned."));
    } else if limit.is_some_and(|limit| new_length > limit) {
        return Err(range_error!(cx, "Invalid array buffer length"));
    }
    let result = CLASS.create(cx);
    if new_length == length(this) as u64 && limit == max_length(this) {
        take_bytes(cx, this).into_iter().for_each(|bytes| install(cx, result, bytes, new_length, limit));
    } else {
        allocate(cx, result, new_length, limit)?;
        copy(cx, result, this, 0, usize::MAX);
        take_bytes(cx, this);
    }
    Ok(result)
}

fn slice<'s>(cx: &mut Scope<'s>, this: Handle, args: Args, class: &'static Class) -> JsResult<Handle<'s>> {
    require(cx, this, class, "slice")?;
    require_attached(cx, this, "slice")?;
    let whole = length(this) as u64;
    let start = to_relative_index(cx, args.get(0), whole, 0)?;
    let count = to_relative_index(cx, args.get(1), whole, whole)?.saturating_sub(start);
    let default = if is_shared(this) { &SHARED_ARRAY_BUFFER } else { &ARRAY_BUFFER };
    let constructor = species_constructor(cx, this)?.unwrap_or_else(|| default.get(cx));
    let result = construct(cx, constructor, &[cx.unsigned(count)])?;
    require(cx, result, class, "slice")?;
    require_attached(cx, result, "slice")?;
    if result.is(this) {
        return Err(type_error!(cx, "{} subclass returned this from species constructor", class_name(class)));
    } else if (length(result) as u64) < count {
        return Err(type_error!(cx, "{} subclass returned too short a buffer", class_name(class)));
    }
    require_attached(cx, this, "slice")?;
    copy(cx, result, this, start as usize, count as usize);
    Ok(result)
}
