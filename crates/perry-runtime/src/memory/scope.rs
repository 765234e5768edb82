//! Scopes and handles. A handle is the address of a slot in the shadow stack, and a scope is that stack's top.
//!
//! Whatever may collect takes `&mut Scope`. Whatever only reads, stores or roots takes `&Scope`.

use super::value::{Peek, Value};
use crate::isolate::Isolate;
use perry_abi::value;
use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

/// Says that a value has been thrown, and is waiting in the isolate for [`Scope::catch`].
#[derive(Debug)]
pub struct Thrown(());

pub type JsResult<T> = Result<T, Thrown>;

/// A rooted value, which the collector keeps current for as long as the scope `'s` lasts:
///
/// ```compile_fail,E0515
/// # use perry_runtime::prelude::*;
/// fn dangling<'s>(cx: &mut Scope<'s>) -> Handle<'s> {
///     let mut outer = cx.nested();
///     object::new(&mut outer.nested())
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Handle<'s>(NonNull<u64>, PhantomData<&'s ()>);

impl Handle<'static> {
    pub const EMPTY: Self = Self::constant(&value::EMPTY);
    pub const UNDEFINED: Self = Self::constant(&value::UNDEFINED);
    pub const NULL: Self = Self::constant(&value::NULL);
    pub const TRUE: Self = Self::constant(&value::TRUE);
    pub(crate) const REENTER: Self = Self::constant(&value::REENTER);
    pub const FALSE: Self = Self::constant(&value::FALSE);

    const fn constant(bits: &'static u64) -> Self {
        Self(NonNull::from_ref(bits), PhantomData)
    }

    #[inline(always)]
    pub fn boolean(value: bool) -> Self {
        if value { Self::TRUE } else { Self::FALSE }
    }
}

impl Handle<'_> {
    /// # Safety
    /// The slot must be a root, and hold a value, for the handle's lifetime.
    #[inline(always)]
    pub unsafe fn from_slot(slot: *mut u64) -> Self {
        // SAFETY: a root's address is not null.
        Self(unsafe { NonNull::new_unchecked(slot) }, PhantomData)
    }
}

impl Peek for Handle<'_> {
    #[inline(always)]
    fn bits(self) -> u64 {
        // SAFETY: the slot outlives the handle.
        unsafe { *self.0.as_ptr() }
    }
}

/// A handle that can be assigned, for carrying a value round a loop of nested scopes.
#[derive(Clone, Copy)]
pub struct Variable<'s>(Handle<'s>);

impl<'s> Variable<'s> {
    #[inline(always)]
    pub fn set(self, value: impl Peek) {
        // SAFETY: a variable's slot is in the shadow stack, and outlives it.
        unsafe { *self.0.0.as_ptr() = value.bits() }
    }

    /// A handle that follows later assignments.
    #[inline(always)]
    pub fn handle(self) -> Handle<'s> {
        self.0
    }
}

impl Peek for Variable<'_> {
    #[inline(always)]
    fn bits(self) -> u64 {
        self.0.bits()
    }
}

#[repr(C)]
pub struct Scope<'s> {
    isolate: &'s Isolate,
    /// Keeps the compiler from copying both words with one load, which would stall behind the last store to `top`.
    gap: MaybeUninit<u64>,
    top: Cell<*mut u64>,
}

impl<'s> Scope<'s> {
    /// # Safety
    /// `top` must be the first free slot of the isolate's shadow stack, and no other scope may be used during `'s`.
    #[inline(always)]
    pub unsafe fn enter(isolate: &'s Isolate, top: *mut u64) -> Self {
        Self { isolate, gap: MaybeUninit::uninit(), top: Cell::new(top) }
    }

    #[inline(always)]
    pub fn isolate(&self) -> &'s Isolate {
        self.isolate
    }

    /// The first free slot.
    #[inline(always)]
    pub fn top(&self) -> *mut u64 {
        self.top.get()
    }

    /// Makes `count` slots from the top on writable, without taking them.
    #[inline(always)]
    pub fn reserve(&self, count: usize) -> *mut u64 {
        let end = self.top().wrapping_add(count) as usize;
        if end > self.isolate.stack_watermark() {
            self.isolate.grow_stack_for_handles(end);
        }
        self.top()
    }

    /// Takes `count` slots that already hold values.
    ///
    /// # Safety
    /// They must have been reserved and written.
    #[inline(always)]
    pub unsafe fn adopt(&self, count: usize) -> Args<'s> {
        let first = self.top.replace(self.top().wrapping_add(count));
        Args { first, count, scope: PhantomData }
    }

    #[inline(always)]
    pub fn root(&self, value: impl Peek) -> Handle<'s> {
        let bits = value.bits();
        let slot = self.reserve(1);
        self.top.set(slot.wrapping_add(1));
        // SAFETY: the slot was reserved, and is below the top for the rest of `'s`.
        unsafe {
            *slot = bits;
            Handle::from_slot(slot)
        }
    }

    /// Roots the value in a word of a cell.
    #[inline(always)]
    pub fn load(&self, cell: impl Peek, word: usize) -> Handle<'s> {
        self.root(cell.field(self, word))
    }

    #[inline(always)]
    pub fn variable(&self, value: impl Peek) -> Variable<'s> {
        Variable(self.root(value))
    }

    #[inline(always)]
    pub fn int(&self, value: i32) -> Handle<'s> {
        self.root(Value::int(value))
    }

    #[inline]
    pub fn number(&self, value: f64) -> Handle<'s> {
        self.root(Value::number(value))
    }

    /// A length or an index.
    #[inline]
    pub fn unsigned(&self, value: u64) -> Handle<'s> {
        self.root(Value::unsigned(value))
    }

    /// A scope whose handles go when it does. Open one for each turn of a loop.
    #[inline(always)]
    pub fn nested(&mut self) -> Nested<'_, 's> {
        Nested {
            scope: Scope { isolate: self.isolate, gap: MaybeUninit::uninit(), top: self.top.clone() },
            parent: self,
        }
    }

    pub fn throw(&self, value: impl Peek) -> Thrown {
        self.isolate.set_exception(value.bits());
        Thrown(())
    }

    /// Takes the value that was thrown.
    pub fn catch(&self, _: Thrown) -> Handle<'s> {
        // SAFETY: the head holds a value, which is rooted at once.
        self.root(unsafe { Value::from_bits(self.isolate.set_exception(value::EMPTY)) })
    }

    /// Takes in what a generic entry returned.
    ///
    /// # Safety
    /// `status` must be a current value or `EXCEPTION`.
    #[inline(always)]
    pub unsafe fn accept(&self, status: u64) -> JsResult<Handle<'s>> {
        // SAFETY: the caller's promise.
        if status == value::EXCEPTION { Err(Thrown(())) } else { Ok(self.root(unsafe { Value::from_bits(status) })) }
    }

    /// Throws a `RangeError` if either stack is too deep. Any Rust that recurses over a program's data calls this.
    #[inline]
    pub fn check_stack(&mut self) -> JsResult<()> {
        if self.isolate.stacks_are_full(self.top()) { Err(crate::error::stack_overflow(self)) } else { Ok(()) }
    }
}

pub struct Nested<'n, 's> {
    scope: Scope<'n>,
    parent: &'n Scope<'s>,
}

impl<'s> Nested<'_, 's> {
    /// Ends this scope, and roots one of its values in the enclosing one.
    #[inline(always)]
    pub fn escape(self, value: impl Peek) -> Handle<'s> {
        self.parent.root(value)
    }
}

impl<'n> Deref for Nested<'n, '_> {
    type Target = Scope<'n>;

    #[inline(always)]
    fn deref(&self) -> &Scope<'n> {
        &self.scope
    }
}

impl DerefMut for Nested<'_, '_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.scope
    }
}

/// Consecutive handles: the arguments of a call.
#[derive(Clone, Copy)]
pub struct Args<'s> {
    first: *mut u64,
    count: usize,
    scope: PhantomData<&'s ()>,
}

impl<'s> Args<'s> {
    /// # Safety
    /// The slots must be roots, and hold values, for `'s`.
    #[inline(always)]
    pub unsafe fn from_slots(first: *mut u64, count: usize) -> Self {
        Self { first, count, scope: PhantomData }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.count == 0
    }

    /// An argument, or `undefined`.
    #[inline(always)]
    pub fn get(self, index: usize) -> Handle<'s> {
        if index < self.count { self.slot(index as isize) } else { Handle::UNDEFINED }
    }

    /// The arguments from `count` on. They have no [`callee`](Self::callee).
    #[inline(always)]
    pub fn skip(self, count: usize) -> Self {
        let count = count.min(self.count);
        Self { first: self.first.wrapping_add(count), count: self.count - count, ..self }
    }

    #[inline(always)]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Handle<'s>> + ExactSizeIterator + Clone {
        (0..self.count).map(move |index| self.slot(index as isize))
    }

    #[inline(always)]
    pub fn values<'h>(self, _: &'h Scope) -> &'h [Value<'h>] {
        // SAFETY: the slots hold values, which nothing changes while the scope is borrowed.
        unsafe { std::slice::from_raw_parts(self.first.cast(), self.count) }
    }

    /// The native function that these were passed to.
    #[inline(always)]
    pub fn callee(self) -> Handle<'s> {
        self.slot(-2)
    }

    /// `undefined` unless the native function is constructing.
    #[inline(always)]
    pub fn new_target(self) -> Handle<'s> {
        self.slot(self.count as isize)
    }

    /// A value that the native closure captured.
    #[inline]
    pub fn captured(self, cx: &Scope<'s>, index: usize) -> Handle<'s> {
        cx.load(self.callee().field(cx, crate::function::ENVIRONMENT), 1 + index)
    }

    #[inline]
    pub fn set_captured(self, cx: &Scope, index: usize, value: impl Peek) {
        self.callee().field(cx, crate::function::ENVIRONMENT).set_field(cx, 1 + index, value);
    }

    #[inline(always)]
    fn slot(self, index: isize) -> Handle<'s> {
        // SAFETY: callers stay within the frame `[callee, this, arguments..., new_target]`, which is all roots.
        unsafe { Handle::from_slot(self.first.wrapping_offset(index)) }
    }
}
