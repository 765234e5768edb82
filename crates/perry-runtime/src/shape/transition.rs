//! How shapes come from one another. Nothing here allocates a cell, so no shape is collected on the way.

use super::*;
use crate::memory::table::hash_bits;
use perry_abi::program::FunctionRecord;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct RootKey {
    class: usize,
    prototype_id: u32,
    layout: u16,
    words: u8,
    flags: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct TransitionKey {
    pub(super) parent: u32,
    layout: u16,
    attributes: Attributes,
    /// The key that is added, or an int32 that names a change to the whole shape.
    key: Key<'static>,
}

impl std::hash::Hash for TransitionKey {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u32(self.key.hash() ^ hash_bits(self.parent as u64 | (self.layout as u64) << 32));
    }
}

/// A prototype that has been made fit for a shape to have; see [`crate::object::watch::as_prototype`].
#[derive(Clone, Copy)]
pub(crate) struct Prototype<'h> {
    pub id: u32,
    /// `EMPTY` for a default prototype that may not exist yet.
    pub value: Value<'h>,
}

impl<'h> Prototype<'h> {
    pub const DEFAULT: Self = Self { id: prototype_id::DEFAULT, value: Value::EMPTY };

    /// For `null`, or an object that is already watched.
    pub fn new(cx: &Scope, class: &Class, value: Value<'h>) -> Self {
        if value.is_null() {
            return Self { id: prototype_id::NULL, value };
        }
        let shape = of(cx, value);
        debug_assert!(shape.has(flags::WATCHED));
        let is_default = shape.intrinsic.get().is_some_and(|intrinsic| std::ptr::eq(intrinsic, class.prototype));
        Self { id: if is_default { prototype_id::DEFAULT } else { shape.index() }, value }
    }

    pub fn of(cx: &'h Scope, shape: &Shape) -> Self {
        Self { id: shape.prototype_id.get(), value: shape.known_prototype(cx) }
    }
}

/// The shape with which a class's objects are born, which has the index that the ABI gives it.
pub(crate) fn fixed<'s>(cx: &Scope<'s>, class: &'static Class, word: u32) -> &'s Shape {
    let shapes = &cx.isolate().shapes;
    shapes.existing(abi::index(word)).unwrap_or_else(|| {
        shapes.install(
            cx,
            Shape::root(word, class.layout, class.birth_flags(), class, prototype_id::DEFAULT),
            Value::EMPTY,
        )
    })
}

/// The shape without properties that has these traits.
pub(crate) fn root<'s>(
    cx: &Scope<'s>,
    class: &'static Class,
    prototype: Prototype,
    words: usize,
    layout: u16,
    flags: u8,
) -> &'s Shape {
    let is_birth = prototype.id == prototype_id::DEFAULT && (layout, flags) == (class.layout, class.birth_flags());
    if let Some(word) = class.fixed_shape.filter(|&word| is_birth && abi::words(word) as usize == words) {
        return fixed(cx, class, word);
    }
    let shapes = &cx.isolate().shapes;
    let key = RootKey {
        class: std::ptr::from_ref(class) as usize,
        prototype_id: prototype.id,
        layout,
        words: words as u8,
        flags,
    };
    let recent = &shapes.recent_roots[(key.class / 8 + prototype.id as usize + words) % RECENT_ROOTS];
    let index = recent
        .get()
        .filter(|&(other, _)| other == key)
        .map_or_else(|| find_root(cx, key, class, prototype), |(_, index)| index);
    recent.set(Some((key, index)));
    from_word(cx, abi::word(index, 0))
}

#[inline(never)]
fn find_root(cx: &Scope, key: RootKey, class: &'static Class, prototype: Prototype) -> u32 {
    let shapes = &cx.isolate().shapes;
    *shapes.roots.borrow_mut().entry(key).or_insert_with(|| {
        let shape = Shape::root(shapes.fresh_word(cx, key.words as usize), key.layout, key.flags, class, prototype.id);
        shapes.install(cx, shape, prototype.value).index()
    })
}

/// The shape of the objects that a function with this record constructs.
pub(crate) fn instance_root<'s>(cx: &Scope<'s>, record: &FunctionRecord, prototype: Prototype) -> &'s Shape {
    let (shapes, index) = (&cx.isolate().shapes, abi::index(record.instance_shape));
    let Some(info) = shapes.constant_info(index) else {
        let capacity = (record.instance_capacity as usize).max(object_abi::DEFAULT_CAPACITY as usize);
        return root(cx, &object::OBJECT, prototype, object_words(capacity), layout::NONE, 0);
    };
    match shapes.existing(index) {
        Some(bound) if bound.prototype_id.get() == prototype.id => bound,
        Some(_) => root(cx, &object::OBJECT, prototype, info.words as usize, info.layout, 0),
        None => {
            let bound = shapes.install_constant(cx, index, prototype.id, prototype.value);
            object::watch::start_assumptions(cx, index);
            bound
        }
    }
}

/// A dictionary shape for one object alone.
pub(crate) fn watched<'s>(
    cx: &Scope<'s>,
    class: &'static Class,
    prototype: Prototype,
    words: usize,
    layout: u16,
    flags: u8,
) -> &'s Shape {
    let shapes = &cx.isolate().shapes;
    let flags = flags | flags::DICTIONARY | flags::WATCHED;
    shapes.install(cx, Shape::root(shapes.fresh_word(cx, words), layout, flags, class, prototype.id), prototype.value)
}

/// The layout without the promises of a constant one.
pub(crate) fn unpromising(layout: u16) -> u16 {
    if layout >= layout::FIRST_CONSTANT { layout::NONE } else { layout }
}

impl Shapes {
    /// The first child of a layout that has this key, in a slot that the value fits.
    fn child_layout(&self, parent: u16, key: Key, value: Value) -> Option<(u16, SlotKind)> {
        let last = self.layout_info(parent)?.last_descendant;
        let next = |&child: &u16| self.layout_info(child)?.last_descendant.checked_add(1);
        let from = |first| std::iter::successors(first, next).take_while(move |&child| child <= last);
        let mut first = parent.checked_add(1);
        if parent == layout::FIRST_CONSTANT {
            let index = || {
                let children: Vec<_> = from(first).collect();
                children.into_iter().rev().filter_map(|child| Some((self.layout_info(child)?.key, child))).collect()
            };
            first = self.first_keys.get_or_init(index).get(&key.bits()).copied();
        }
        from(first).find_map(|child| {
            let info = self.layout_info(child)?;
            (info.key == key.bits() && fits(info.kind, value)).then_some((child, info.kind))
        })
    }

    /// The index of the literal's shape that has a layout.
    fn literal(&self, layout: u16) -> Option<u32> {
        let literals = self.literals.get_or_init(|| {
            let mut literals = vec![0; self.layouts.len()];
            for (index, info) in self.constants.iter().enumerate().rev().filter(|(_, info)| info.root == 0) {
                literals[(info.layout - layout::FIRST_CONSTANT) as usize] = abi::FIRST_CONSTANT + index as u32;
            }
            literals.into()
        });
        literals.get(layout.checked_sub(layout::FIRST_CONSTANT)? as usize).copied().filter(|&index| index != 0)
    }
}

/// Where adding a property leads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Step {
    layout: u16,
    pub kind: SlotKind,
    /// The index of the constant shape, if it is one.
    constant: Option<u32>,
}

pub(crate) fn step(cx: &Scope, shape: &Shape, key: Key, attributes: Attributes, value: Value) -> Step {
    let shapes = &cx.isolate().shapes;
    let unchanged = Step { layout: shape.layout, kind: SlotKind::Tagged, constant: None };
    let is_exact = shapes.layout_info(shape.layout).is_some_and(|info| info.key_count as u32 == shape.count);
    if !is_exact || attributes != Attributes::DEFAULT || shape.count as usize >= shape.capacity() {
        return unchanged;
    }
    let own_root = shapes.constant_info(shape.index()).map_or(0, |info| info.root);
    if let Some(next) = shapes.constant_info(shape.index() + 1).filter(|next| own_root != 0 && next.root == own_root)
        && let Some(info) = shapes.layout_info(next.layout)
        && info.parent == shape.layout
        && info.key == key.bits()
        && fits(info.kind, value)
    {
        return Step { layout: next.layout, kind: info.kind, constant: Some(shape.index() + 1) };
    }
    let Some((layout, kind)) = shapes.child_layout(shape.layout, key, value) else { return unchanged };
    let is_plain = shape.prototype_id.get() == prototype_id::DEFAULT && !shape.has(flags::RESTRICTIONS);
    let has_same_size =
        |&index: &u32| shapes.constant_info(index).is_some_and(|info| info.words as usize == shape.words());
    Step { layout, kind, constant: shapes.literal(layout).filter(has_same_size).filter(|_| is_plain) }
}

fn transition_key(shape: &Shape, key: Key, attributes: Attributes, layout: u16) -> TransitionKey {
    TransitionKey { parent: shape.index(), layout, attributes, key: Key::unrooted(key.bits()) }
}

/// The shape after a step, if some object has taken it before.
pub(crate) fn existing_child<'s>(
    cx: &Scope<'s>,
    shape: &Shape,
    key: Key,
    attributes: Attributes,
    step: Step,
) -> Option<&'s Shape> {
    let transitions = &cx.isolate().shapes.transitions;
    let index = step
        .constant
        .or_else(|| transitions.borrow().get(&transition_key(shape, key, attributes, step.layout)).copied())?;
    Some(from_word(cx, abi::word(index, 0)))
}

pub(crate) fn child<'s>(cx: &Scope<'s>, shape: &Shape, key: Key, attributes: Attributes, step: Step) -> &'s Shape {
    if let Some(child) = existing_child(cx, shape, key, attributes, step) {
        return child;
    }
    let fields = match &shape.fields {
        Some(fields) if fields.borrow().len() == shape.count as usize => fields.clone(),
        _ => Rc::new(RefCell::new(shape.with_fields(<[Field]>::to_vec))),
    };
    fields.borrow_mut().push(Field { key: Key::unrooted(key.bits()), attributes, kind: step.kind });
    let is_regular = key.is_string() && attributes.enumerable() && !attributes.is_accessor();
    let flags = shape.flags.get() & !flags::COPIED_WHOLE | if is_regular { 0 } else { flags::IRREGULAR };
    let shapes = &cx.isolate().shapes;
    let word = spare_word(cx, shape, key).unwrap_or_else(|| shapes.fresh_word(cx, shape.words()));
    let root = Shape::root(word, step.layout, flags, shape.class, shape.prototype_id.get());
    let child = Shape { count: shape.count + 1, parent: shape.index(), fields: Some(fields), ..root };
    shapes.transitions.borrow_mut().insert(transition_key(shape, key, attributes, step.layout), child.index());
    shapes.install(cx, child, shape.known_prototype(cx))
}

/// One of the constant shapes that a constructor keeps for its instances to grow into.
fn spare_word(cx: &Scope, parent: &Shape, key: Key) -> Option<u32> {
    let shapes = &cx.isolate().shapes;
    let root = shapes.constant_info(parent.index())?.root;
    let mut spares =
        (parent.index() + 1..).take_while(|&index| shapes.constant_info(index).is_some_and(|info| info.is_spare));
    let index = spares.find(|&index| shapes.existing(index).is_none())?;
    (!object::watch::is_assumed_inherited(cx, root, key)).then(|| abi::word(index, parent.words() as u32))
}

/// The shape with the same keys in the same slots, all boxed, starting from `root` and with each field's attributes
/// as `edit` gives them.
pub(crate) fn replay<'s>(
    cx: &Scope<'s>,
    shape: &Shape,
    root: &'s Shape,
    edit: impl Fn(Field) -> Attributes,
) -> &'s Shape {
    (0..shape.count as usize).map(|index| shape.field(index)).fold(root, |parent, field| {
        child(cx, parent, field.key, edit(field), Step { layout: root.layout, kind: SlotKind::Tagged, constant: None })
    })
}

/// Remembers the result of a change to a whole shape, which `change` names.
pub(crate) fn memoize<'s>(
    cx: &Scope<'s>,
    shape: &Shape,
    change: u32,
    compute: impl FnOnce() -> &'s Shape,
) -> &'s Shape {
    let transitions = &cx.isolate().shapes.transitions;
    let key = transition_key(shape, Key::index(change), Attributes::NONE, layout::NONE);
    let known = transitions.borrow().get(&key).copied();
    known.map(|index| from_word(cx, abi::word(index, 0))).unwrap_or_else(|| {
        let result = compute();
        transitions.borrow_mut().insert(key, result.index());
        result
    })
}

/// The shape for a plain object with these distinct named keys and values, all inline: a literal's, if there is one.
pub(crate) fn for_properties<'s, 'k>(
    cx: &Scope<'s>,
    properties: impl ExactSizeIterator<Item = (Key<'k>, Value<'k>)> + Clone,
    spare: usize,
) -> &'s Shape {
    let shapes = &cx.isolate().shapes;
    let layout = properties
        .clone()
        .try_fold(layout::FIRST_CONSTANT, |layout, (key, value)| Some(shapes.child_layout(layout, key, value)?.0));
    if let Some(index) = layout.and_then(|layout| shapes.literal(layout)) {
        return from_word(cx, abi::word(index, 0));
    }
    let words = object_words((properties.len() + spare).max(object_abi::DEFAULT_CAPACITY as usize));
    properties.fold(
        root(cx, &object::OBJECT, Prototype::DEFAULT, words, layout::FIRST_CONSTANT, 0),
        |shape, (key, value)| {
            child(cx, shape, key, Attributes::DEFAULT, step(cx, shape, key, Attributes::DEFAULT, value))
        },
    )
}
