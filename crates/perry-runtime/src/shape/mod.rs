//! Shapes: what the shape word in a header stands for.
//!
//! A shape lists its objects' named properties, and property `i` is in the `i`th inline slot, or past those in the
//! extension. A *dictionary* shape lists none, because each object has a table. A *watched* object (a prototype, or an
//! intrinsic) is a dictionary with a shape to itself, whose index is therefore its identity.
//!
//! Constant shapes are filled in from the program's tables on first use, and last. Dynamic ones are collected.

mod transition;

pub(crate) use transition::*;

use crate::prelude::*;
use perry_abi::cell::{layout, object as object_abi, shape as abi};
use perry_abi::program::{LayoutInfo, Program, ShapeInfo, SlotKind};
use perry_abi::value::EMPTY;
use perry_abi::value::exact_integer;
use perry_gc::{Mapping, Survivors, Visit};
use rustc_hash::FxHashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::mem::MaybeUninit;
use std::rc::Rc;

const RECENT_ROOTS: usize = 32;
const MAX_SHAPES: usize = 1 << 24;
/// What a shape counts for towards the next major collection, with its share of the tables.
const SHAPE_BYTES: usize = 192;

pub(crate) mod flags {
    pub const DICTIONARY: u8 = 1;
    pub const WATCHED: u8 = 2;
    pub const NOT_EXTENSIBLE: u8 = 4;
    /// An array whose `length` is not writable.
    pub const FIXED_LENGTH: u8 = 8;
    /// A function whose `length`, `name` and `prototype` are yet to be made.
    pub const UNBORN_PROPERTIES: u8 = 16;
    /// Some field is not an enumerable data property with a string key.
    pub const IRREGULAR: u8 = 32;
    /// An intrinsic that a program has changed.
    pub const CHANGED: u8 = 64;
    /// A spread of an object with this shape has been seen to be a copy of its words. No other shape inherits this.
    pub const COPIED_WHOLE: u8 = 128;
    /// The flags that an object keeps when its properties are laid out anew.
    pub const RESTRICTIONS: u8 = NOT_EXTENSIBLE | FIXED_LENGTH;
}

/// Stands for a prototype in the key of a root shape: one of these, or the index of the prototype's own shape.
pub(crate) mod prototype_id {
    pub const NULL: u32 = 0;
    /// The prototype of the shape's class, which may not exist yet.
    pub const DEFAULT: u32 = 1;
}

#[derive(Clone, Copy)]
pub(crate) struct Field {
    /// The shape keeps it alive.
    pub key: Key<'static>,
    pub attributes: Attributes,
    pub kind: SlotKind,
}

#[repr(C)]
pub(crate) struct Shape {
    /// Zero while the entry is unused.
    pub word: u32,
    pub layout: u16,
    pub flags: Cell<u8>,
    /// The word of the first inline slot.
    pub first_slot: u8,
    pub count: u32,
    /// The index of the shape that this one came from, or zero.
    pub parent: u32,
    /// `EMPTY` until a default prototype is first asked for.
    prototype: Cell<u64>,
    pub prototype_id: Cell<u32>,
    /// How many transitions computed keys have made from here.
    pub computed_transitions: Cell<u32>,
    pub class: &'static Class,
    /// The first `count` are this shape's. A chain of shapes shares one list.
    fields: Option<Rc<RefCell<Vec<Field>>>>,
    /// An array of the enumerable string keys, or `EMPTY`.
    key_array: Cell<u64>,
    /// What a watched object is, if it is an intrinsic.
    pub intrinsic: Cell<Option<&'static Intrinsic>>,
}

impl Shape {
    fn root(word: u32, layout: u16, flags: u8, class: &'static Class, prototype_id: u32) -> Self {
        Self {
            word,
            layout,
            flags: Cell::new(flags),
            first_slot: class.first_slot(),
            count: 0,
            parent: 0,
            prototype: Cell::new(EMPTY),
            prototype_id: Cell::new(prototype_id),
            computed_transitions: Cell::new(0),
            class,
            fields: None,
            key_array: Cell::new(EMPTY),
            intrinsic: Cell::new(None),
        }
    }

    #[inline(always)]
    pub fn has(&self, flags: u8) -> bool {
        self.flags.get() & flags != 0
    }

    pub fn add_flags(&self, flags: u8) {
        self.flags.update(|old| old | flags);
    }

    #[inline(always)]
    pub fn index(&self) -> u32 {
        abi::index(self.word)
    }

    #[inline(always)]
    pub fn words(&self) -> usize {
        abi::words(self.word) as usize
    }

    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.words() - self.first_slot as usize
    }

    #[inline(always)]
    pub fn header(&self) -> perry_abi::cell::Header {
        perry_abi::cell::Header::new(self.class.tag, self.layout, self.word)
    }

    /// Runs `action` on the fields. It must not add a shape.
    #[inline(always)]
    pub fn with_fields<R>(&self, action: impl FnOnce(&[Field]) -> R) -> R {
        match &self.fields {
            Some(fields) => action(&fields.borrow()[..self.count as usize]),
            None => action(&[]),
        }
    }

    #[inline]
    pub fn field(&self, index: usize) -> Field {
        self.with_fields(|fields| fields[index])
    }

    #[inline]
    pub fn find(&self, key: Key) -> Option<(usize, Field)> {
        self.with_fields(|fields| fields.iter().position(|field| field.key == key).map(|index| (index, fields[index])))
    }

    /// The behaviour that replaces the ordinary one for this key.
    #[inline]
    pub fn exotic_for(&self, key: Key) -> Option<&'static dyn Exotic> {
        self.class.exotic.filter(|exotic| !key.is_private() && exotic.intercepts(key))
    }

    /// `EMPTY` if it is the default one and has not been asked for. A watched object's always has been.
    #[inline]
    pub fn known_prototype<'h>(&self, _: &'h Scope) -> Value<'h> {
        // SAFETY: the collector keeps a live shape's prototype current.
        unsafe { Value::from_bits(self.prototype.get()) }
    }

    #[inline]
    pub fn prototype<'s>(&self, cx: &mut Scope<'s>) -> Handle<'s> {
        if self.prototype.get() == EMPTY {
            let prototype = self.class.prototype.get(cx);
            self.set_prototype(cx, prototype);
        }
        cx.root(self.known_prototype(cx))
    }

    pub fn set_prototype(&self, cx: &Scope, prototype: impl Peek) {
        // SAFETY: the table lasts as long as the isolate, and a major collection traces or frees each shape.
        unsafe { cx.isolate().store_outside(self.prototype.as_ptr(), prototype.bits()) }
    }

    #[inline]
    pub fn key_array<'h>(&self, _: &'h Scope) -> Option<Value<'h>> {
        // SAFETY: the collector keeps a live shape's array current.
        (self.key_array.get() != EMPTY).then(|| unsafe { Value::from_bits(self.key_array.get()) })
    }

    pub fn set_key_array(&self, cx: &Scope, array: impl Peek) {
        // SAFETY: as in `set_prototype`.
        unsafe { cx.isolate().store_outside(self.key_array.as_ptr(), array.bits()) }
    }
}

pub(crate) struct Shapes {
    table: Mapping,
    layouts: &'static [LayoutInfo],
    constants: &'static [ShapeInfo],
    /// The fixed and constant shapes that have been filled in.
    lasting: RefCell<Vec<u32>>,
    first_dynamic: u32,
    next_dynamic: Cell<u32>,
    free: RefCell<Vec<u32>>,
    roots: RefCell<FxHashMap<RootKey, u32>>,
    recent_roots: [Cell<Option<(RootKey, u32)>>; RECENT_ROOTS],
    transitions: RefCell<FxHashMap<TransitionKey, u32>>,
    /// For each constant layout, the index of the literal's shape that has it, or zero.
    literals: OnceCell<Box<[u32]>>,
    /// For each first key of a constant layout, the first such layout. The empty layout has too many children to search.
    first_keys: OnceCell<FxHashMap<u64, u16>>,
}

impl Shapes {
    pub fn new(program: &'static Program) -> Self {
        // SAFETY: the program's tables are static.
        let (layouts, constants) = unsafe { (program.layouts.as_slice(), program.shapes.as_slice()) };
        let first_dynamic = abi::FIRST_CONSTANT + constants.len() as u32;
        Self {
            table: Mapping::new(MAX_SHAPES * size_of::<Shape>()),
            layouts,
            constants,
            lasting: RefCell::default(),
            first_dynamic,
            next_dynamic: Cell::new(first_dynamic),
            free: RefCell::default(),
            roots: RefCell::default(),
            recent_roots: [const { Cell::new(None) }; RECENT_ROOTS],
            transitions: RefCell::default(),
            literals: OnceCell::new(),
            first_keys: OnceCell::new(),
        }
    }

    #[inline(always)]
    fn entry(&self, index: u32) -> *mut Shape {
        (self.table.start() as *mut Shape).wrapping_add(index as usize)
    }

    /// The shape, if it has been filled in.
    #[inline(always)]
    pub fn existing(&self, index: u32) -> Option<&Shape> {
        // SAFETY: an index has 24 bits, so it is in the table, where an entry is valid unless its first field is zero.
        unsafe { (*self.entry(index).cast::<u32>() != 0).then(|| &*self.entry(index)) }
    }

    /// Whether a shape has any of the flags. One that has not been filled in has none that fast paths ask about.
    #[inline(always)]
    pub fn word_has(&self, word: u32, flags: u8) -> bool {
        // SAFETY: the entry is in the table, and its flags are zero if it is unused.
        unsafe { (*self.entry(abi::index(word))).flags.get() & flags != 0 }
    }

    fn install(&self, cx: &Scope, shape: Shape, prototype: Value) -> &Shape {
        let index = shape.index();
        if index < self.first_dynamic {
            self.lasting.borrow_mut().push(index);
        }
        // SAFETY: the entry is in the table, and unused, so nothing borrows it.
        let shape = unsafe {
            self.entry(index).write(shape);
            &*self.entry(index)
        };
        shape.set_prototype(cx, prototype);
        shape
    }

    fn fresh_word(&self, cx: &Scope, words: usize) -> u32 {
        cx.isolate().with_heap(|heap| heap.count_lasting_bytes(SHAPE_BYTES));
        let index =
            self.free.borrow_mut().pop().unwrap_or_else(|| self.next_dynamic.replace(self.next_dynamic.get() + 1));
        assert!((index as usize) < MAX_SHAPES, "too many object shapes are in use");
        abi::word(index, words as u32)
    }

    fn layout_info(&self, layout: u16) -> Option<&'static LayoutInfo> {
        self.layouts.get(layout.checked_sub(layout::FIRST_CONSTANT)? as usize)
    }

    pub fn constant_info(&self, index: u32) -> Option<&'static ShapeInfo> {
        self.constants.get(index.checked_sub(abi::FIRST_CONSTANT)? as usize)
    }

    /// Fills in a shape that generated code has given to an object.
    #[cold]
    #[inline(never)]
    fn fill_in<'s>(&'s self, cx: &Scope<'s>, index: u32) -> &'s Shape {
        let Some(info) = self.constant_info(index) else {
            return Class::of_fixed_shape(index).shape(cx);
        };
        if info.root == 0 {
            return self.install_constant(cx, index, prototype_id::DEFAULT, Value::EMPTY);
        }
        let root = self.existing(info.root).expect("a constant root is bound before it has instances");
        self.install_constant(cx, index, root.prototype_id.get(), root.known_prototype(cx))
    }

    fn install_constant(&self, cx: &Scope, index: u32, prototype_id: u32, prototype: Value) -> &Shape {
        let info = &self.constants[(index - abi::FIRST_CONSTANT) as usize];
        let chain = std::iter::successors(self.layout_info(info.layout), |layout| self.layout_info(layout.parent));
        let field = |layout: &LayoutInfo| Field {
            key: Key::unrooted(layout.key),
            attributes: Attributes::DEFAULT,
            kind: layout.kind,
        };
        let mut fields: Vec<Field> = chain.take_while(|layout| layout.key_count != 0).map(field).collect();
        fields.reverse();
        let flags = if fields.iter().any(|field| field.key.is_symbol()) { flags::IRREGULAR } else { 0 };
        let root = Shape::root(abi::word(index, info.words as u32), info.layout, flags, &object::OBJECT, prototype_id);
        self.install(
            cx,
            Shape { count: fields.len() as u32, fields: Some(Rc::new(RefCell::new(fields))), ..root },
            prototype,
        )
    }

    pub fn count(&self) -> u32 {
        self.next_dynamic.get()
    }

    pub fn trace_constants(&self, visit: Visit) {
        for &index in self.lasting.borrow().iter() {
            let shape = self.existing(index).expect("a lasting shape exists");
            self.visit_values(shape, visit);
            // A spare one may have gained any key.
            shape.with_fields(|fields| fields.last().map(|field| visit(&mut [field.key.bits()])));
        }
    }

    pub fn trace(&self, index: u32, visit: Visit) -> Option<u32> {
        let shape = self.existing(index).filter(|_| index >= self.first_dynamic)?;
        self.visit_values(shape, visit);
        // The parent keeps the other keys.
        let inherited =
            self.existing(shape.parent).filter(|_| shape.parent >= self.first_dynamic).map_or(0, |parent| parent.count);
        shape.with_fields(|fields| {
            fields.iter().skip(inherited as usize).for_each(|field| visit(&mut [field.key.bits()]))
        });
        Some(shape.parent)
    }

    fn visit_values(&self, shape: &Shape, visit: Visit) {
        let mut values = [shape.prototype.get(), shape.key_array.get()];
        visit(&mut values);
        shape.prototype.set(values[0]);
        shape.key_array.set(values[1]);
    }

    pub fn sweep(&self, survivors: &Survivors) {
        let lives = |index: u32| index < self.first_dynamic || survivors.has_shape(index);
        self.recent_roots.iter().for_each(|recent| recent.set(None));
        self.roots.borrow_mut().retain(|_, &mut root| lives(root));
        self.transitions.borrow_mut().retain(|key, &mut child| lives(key.parent) && lives(child));
        for index in (self.first_dynamic..self.next_dynamic.get()).rev() {
            if !lives(index) && self.existing(index).is_some() {
                // SAFETY: no object has the shape, so nothing borrows it; zero marks the entry unused.
                unsafe {
                    self.entry(index).cast::<MaybeUninit<Shape>>().replace(MaybeUninit::zeroed()).assume_init_drop()
                };
                self.free.borrow_mut().push(index);
            }
        }
    }
}

impl Drop for Shapes {
    fn drop(&mut self) {
        let indices = self.lasting.take().into_iter().chain(self.first_dynamic..self.next_dynamic.get());
        for index in indices.filter(|&index| self.existing(index).is_some()) {
            // SAFETY: the isolate has ended, so nothing borrows the shape; zero marks the entry unused.
            unsafe { self.entry(index).cast::<MaybeUninit<Shape>>().replace(MaybeUninit::zeroed()).assume_init_drop() };
        }
    }
}

/// A dynamic shape stays valid for as long as some object has it, and in any case until the next collection.
#[inline(always)]
pub(crate) fn from_word<'s>(cx: &Scope<'s>, word: u32) -> &'s Shape {
    let shapes = &cx.isolate().shapes;
    shapes.existing(abi::index(word)).unwrap_or_else(|| shapes.fill_in(cx, abi::index(word)))
}

/// The shape of an object, string, symbol or BigInt.
#[inline(always)]
pub(crate) fn of<'s>(cx: &Scope<'s>, cell: impl Peek) -> &'s Shape {
    from_word(cx, cell.header().shape)
}

/// The same, unless it has yet to be filled in.
#[inline(always)]
pub(crate) fn if_known<'s>(cx: &Scope<'s>, cell: impl Peek) -> Option<&'s Shape> {
    cx.isolate().shapes.existing(abi::index(cell.header().shape))
}

/// Whether a value can be stored in a slot of this kind.
#[inline(always)]
pub(crate) fn fits(kind: SlotKind, value: impl Peek) -> bool {
    encode(kind, value).is_some()
}

/// The bits that a slot of this kind holds for a value.
#[inline(always)]
pub(crate) fn encode(kind: SlotKind, value: impl Peek) -> Option<u64> {
    match kind {
        SlotKind::Tagged => Some(value.bits()),
        SlotKind::Int32 if value.int_value().is_some() => Some(value.bits()),
        SlotKind::Int32 => {
            Some(Value::number(value.number_value()?)).filter(|exact| exact.int_value().is_some()).map(Peek::bits)
        }
        SlotKind::Integer => {
            value.int_value().map(i64::from).or_else(|| exact_integer(value.number_value()?)).map(|int| int as u64)
        }
        SlotKind::Double => value.number_value().map(f64::to_bits),
    }
}

/// The words of a plain object with room for `capacity` inline properties.
pub(crate) fn object_words(capacity: usize) -> usize {
    object_abi::FIXED_WORDS as usize + capacity.min(object_abi::MAX_CAPACITY as usize)
}
