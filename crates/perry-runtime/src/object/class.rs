//! Classes: the kinds of object that the runtime makes, each described by a static.

use super::{ordinary, watch};
use crate::builtins;
use crate::prelude::*;
use crate::shape::{self, Prototype, Shape, flags};
use perry_abi::cell::{Header, layout, object as abi, shape as shape_abi};

/// The word of an object's first internal slot.
pub const FIRST_FIELD: usize = abi::FIXED_WORDS as usize;

/// Gives the next value of a built-in iterator, or `None` at its end.
pub type Stepper = for<'s> fn(&mut Scope<'s>, Handle) -> JsResult<Option<Handle<'s>>>;

pub struct Class {
    pub tag: Tag,
    fields: u8,
    capacity: u8,
    pub(crate) layout: u16,
    pub(crate) fixed_shape: Option<u32>,
    pub(crate) prototype: &'static Intrinsic,
    pub(crate) exotic: Option<&'static dyn Exotic>,
    pub(crate) stepper: Option<Stepper>,
}

impl Class {
    /// Objects with `fields` internal slots, from [`FIRST_FIELD`] on. Use [`Tag::Branded`] if no other tag fits.
    pub const fn new(tag: Tag, fields: u8, prototype: &'static Intrinsic) -> Self {
        Self {
            tag,
            fields,
            capacity: 0,
            layout: layout::NONE,
            fixed_shape: None,
            prototype,
            exotic: None,
            stepper: None,
        }
    }

    /// With room for so many inline properties.
    pub const fn with_capacity(self, capacity: u8) -> Self {
        Self { capacity, ..self }
    }

    /// Born with a shape word and a layout that the ABI names.
    pub const fn with_fixed_shape(self, word: u32, layout: u16) -> Self {
        Self { fixed_shape: Some(word), layout, ..self }
    }

    pub const fn with_exotic(self, exotic: &'static dyn Exotic) -> Self {
        Self { exotic: Some(exotic), ..self }
    }

    /// An iterator that loops step without result objects, while its `next` is one made by [`Member::iterator_next`]
    /// or [`Member::stepping`].
    pub const fn with_stepper(self, stepper: Stepper) -> Self {
        Self { stepper: Some(stepper), ..self }
    }

    pub(crate) const fn first_slot(&self) -> u8 {
        if (self.tag as u8) < Tag::FIRST_OBJECT as u8 { 0 } else { FIRST_FIELD as u8 + self.fields }
    }

    #[inline(always)]
    pub(crate) const fn words(&self) -> usize {
        (self.first_slot() + self.capacity) as usize
    }

    pub(crate) fn birth_flags(&self) -> u8 {
        if self.tag == Tag::Function { flags::UNBORN_PROPERTIES } else { 0 }
    }

    /// The class of a cell that generated code makes by itself.
    pub(crate) fn of_fixed_shape(index: u32) -> &'static Class {
        use builtins::primitive;
        let others = [&primitive::STRING, &primitive::SYMBOL, &primitive::BIGINT, &super::OBJECT, &array::ARRAY];
        let mut classes = others.into_iter().chain(function::CLASSES);
        classes.find(|class| class.fixed_shape.map(shape_abi::index) == Some(index)).expect("the ABI names the shape")
    }

    #[inline]
    pub(crate) fn shape<'s>(&'static self, cx: &Scope<'s>) -> &'s Shape {
        match self.fixed_shape {
            Some(word) => shape::fixed(cx, self, word),
            None => shape::root(cx, self, Prototype::DEFAULT, self.words(), self.layout, self.birth_flags()),
        }
    }

    /// A new object with the class's own prototype, whose internal slots are `EMPTY`.
    #[inline(always)]
    pub fn create<'s>(&'static self, cx: &mut Scope<'s>) -> Handle<'s> {
        match self.fixed_shape {
            Some(word) if cx.isolate().shapes.existing(shape_abi::index(word)).is_some() => {
                cx.allocate(Header::new(self.tag, self.layout, word), self.words())
            }
            _ => self.create_in_shape(cx, None),
        }
    }

    /// The same, for a class with a fixed shape, if that takes no collection.
    #[inline(always)]
    pub(crate) fn try_create<'h>(&'static self, cx: &'h Scope) -> Option<Value<'h>> {
        let word = self.fixed_shape.filter(|&word| cx.isolate().shapes.existing(shape_abi::index(word)).is_some())?;
        cx.try_allocate(Header::new(self.tag, self.layout, word), self.words())
    }

    /// Whether a value has the class's fixed shape, and so is as it was born.
    #[inline(always)]
    pub(crate) fn is_newborn(&self, value: impl Peek) -> bool {
        value.is_cell() && Some(value.header().shape) == self.fixed_shape
    }

    /// The same as [`Self::create`], with an object or `null` for its prototype.
    pub fn create_with_prototype<'s>(&'static self, cx: &mut Scope<'s>, prototype: Handle) -> Handle<'s> {
        watch::as_prototype(cx, prototype);
        self.create_in_shape(cx, Some(prototype))
    }

    #[inline(never)]
    fn create_in_shape<'s>(&'static self, cx: &mut Scope<'s>, prototype: Option<Handle>) -> Handle<'s> {
        // The shape comes second, because one that no object has yet would not survive the allocation.
        let object = cx.allocate(Header::new(Tag::Vector, 0, self.words() as u32 - 1), self.words());
        let prototype = prototype.map_or(Prototype::DEFAULT, |prototype| Prototype::new(cx, self, prototype.get(cx)));
        let layout =
            if prototype.id == shape::prototype_id::DEFAULT { self.layout } else { shape::unpromising(self.layout) };
        object
            .set_word(0, shape::root(cx, self, prototype, self.words(), layout, self.birth_flags()).header().to_bits());
        object
    }

    /// <https://tc39.es/ecma262/#sec-ordinarycreatefromconstructor>, for the arguments of a native constructor.
    #[inline]
    pub fn construct<'s>(&'static self, cx: &mut Scope<'s>, args: Args) -> JsResult<Handle<'s>> {
        // A built-in constructor's `prototype` cannot be changed.
        if args.new_target().is_undefined() || args.new_target().is(args.callee()) {
            return Ok(self.create(cx));
        }
        let prototype = get(cx, args.new_target(), name!(cx, "prototype"))?;
        Ok(if prototype.is_object() { self.create_with_prototype(cx, prototype) } else { self.create(cx) })
    }

    /// Whether a value was made by this class, whatever its prototype now is.
    #[inline]
    pub fn contains(&'static self, cx: &Scope, value: impl Peek) -> bool {
        value.has_tag(self.tag) && std::ptr::eq(shape::of(cx, value).class, self)
    }

    /// Throws V8's error for `method`, such as `Map.prototype.get`, unless the class contains `this`.
    #[inline]
    pub fn require(&'static self, cx: &mut Scope, this: Handle, method: &str) -> JsResult<()> {
        if self.contains(cx, this) { Ok(()) } else { Err(error::incompatible_receiver(cx, method, this)) }
    }

    /// The class of an object.
    pub fn of(cx: &Scope, object: impl Peek) -> &'static Class {
        shape::of(cx, object).class
    }
}

/// The internal methods of an exotic object. Each is the ordinary one unless it is overridden, and those that take a key
/// are called only for keys that the class intercepts.
pub trait Exotic: Sync {
    /// Other keys behave as on an ordinary object, and are cached. Private names are never intercepted.
    fn intercepts(&self, key: Key) -> bool;

    fn get_own_property<'s>(&self, cx: &mut Scope<'s>, object: Handle, key: Key) -> JsResult<Option<OwnProperty<'s>>>;

    fn define_own_property(&self, cx: &mut Scope, object: Handle, key: Key, descriptor: &Descriptor) -> JsResult<bool>;

    fn delete(&self, cx: &mut Scope, object: Handle, key: Key) -> JsResult<bool>;

    fn own_keys<'s>(&self, cx: &mut Scope<'s>, object: Handle) -> JsResult<Keys<'s>>;

    fn has(&self, cx: &mut Scope, object: Handle, key: Key) -> JsResult<bool> {
        ordinary::has(cx, object, key)
    }

    fn get<'s>(&self, cx: &mut Scope<'s>, object: Handle, key: Key, receiver: Handle) -> JsResult<Handle<'s>> {
        ordinary::get(cx, object, key, receiver)
    }

    fn set(&self, cx: &mut Scope, object: Handle, key: Key, value: Handle, receiver: Handle) -> JsResult<bool> {
        ordinary::set(cx, object, key, value, receiver)
    }

    fn get_prototype_of<'s>(&self, cx: &mut Scope<'s>, object: Handle) -> JsResult<Handle<'s>> {
        Ok(ordinary::get_prototype_of(cx, object))
    }

    fn set_prototype_of(&self, cx: &mut Scope, object: Handle, prototype: Handle) -> JsResult<bool> {
        Ok(ordinary::set_prototype_of(cx, object, prototype))
    }

    fn is_extensible(&self, cx: &mut Scope, object: Handle) -> JsResult<bool> {
        Ok(ordinary::is_extensible(cx, object))
    }

    fn prevent_extensions(&self, cx: &mut Scope, object: Handle) -> JsResult<bool> {
        Ok(ordinary::prevent_extensions(cx, object))
    }
}
