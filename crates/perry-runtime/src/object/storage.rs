//! Where an object keeps its named properties.
//!
//! The extension word is `EMPTY`, an identity hash as an int32, or a vector of the hash, the indexed properties, and then
//! either the slots that did not fit inline or a dictionary's table.

use super::watch;
use crate::memory::table::{Table, hash_bits};
use crate::memory::value::set_layout_and_shape;
use crate::prelude::*;
use crate::shape::{self, Field, Prototype, Shape, flags};
use perry_abi::cell::{layout, object as abi};
use perry_abi::program::SlotKind;
use perry_abi::value::EMPTY;

pub(crate) const EXTENSION: usize = word_at(abi::EXTENSION);
const HASH: usize = 1;
pub(crate) const INDEXED: usize = 2;
pub(crate) const OVERFLOW: usize = 3;
const DICTIONARY: usize = OVERFLOW;

/// An object with more properties than this is a dictionary.
const MAX_FIELDS: u32 = 128;
/// So is one that computed keys take past this many, along a path that no object has taken.
const MAX_COMPUTED_FIELDS: u32 = 24;
/// Computed keys make no more than so many transitions from a shape without properties, and from any other.
const MAX_COMPUTED_TRANSITIONS: (u32, u32) = (128, 4);

/// Each entry is a key, a value, and attributes as raw bits.
pub(crate) type Dictionary<'h> = Table<'h, 3>;

/// Where a named property is.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    /// A word of the object.
    Inline(usize, SlotKind),
    /// A word of the extension.
    Overflow(usize),
    /// The first word of a dictionary entry.
    Entry(usize),
}

impl Place {
    #[inline(always)]
    pub fn of_field(shape: &Shape, index: usize, kind: SlotKind) -> Self {
        match index.checked_sub(shape.capacity()) {
            None => Self::Inline(shape.first_slot as usize + index, kind),
            Some(excess) => Self::Overflow(OVERFLOW + excess),
        }
    }

    #[inline(always)]
    pub fn read(self, object: Value<'_>) -> Value<'_> {
        match self {
            Self::Inline(word, SlotKind::Integer) => Value::number(object.word(word) as i64 as f64),
            Self::Inline(word, SlotKind::Double) => Value::number(f64::from_bits(object.word(word))),
            Self::Inline(word, _) => object.at(word),
            Self::Overflow(word) => object.at(EXTENSION).at(word),
            Self::Entry(entry) => dictionary(object).0.at(entry + 1),
        }
    }

    /// Says whether the value fitted.
    #[inline(always)]
    pub fn try_write(self, cx: &Scope, object: Value, value: Value) -> bool {
        match self {
            Self::Inline(word, SlotKind::Tagged) => object.set_field(cx, word, value),
            Self::Inline(word, kind) => {
                return shape::encode(kind, value).map(|bits| object.set_word(word, bits)).is_some();
            }
            Self::Overflow(word) => object.at(EXTENSION).set_field(cx, word, value),
            Self::Entry(entry) => dictionary(object).0.set_field(cx, entry + 1, value),
        }
        true
    }
}

pub(crate) fn next_identity(cx: &Scope) -> u32 {
    let counter = &cx.isolate().next_identity;
    hash_bits(counter.replace(counter.get().wrapping_add(1)) as u64)
}

#[inline(always)]
pub(crate) fn identity_hash_if_any(object: Value) -> Option<u32> {
    let extension = object.at(EXTENSION);
    if extension.is_cell() { extension.at(HASH) } else { extension }.int_value().map(|hash| hash as u32)
}

/// A hash of an object that stays the same when it moves.
#[inline]
pub fn identity_hash(cx: &Scope, object: Value) -> u32 {
    identity_hash_if_any(object).unwrap_or_else(|| {
        let (hash, extension) = (next_identity(cx), object.at(EXTENSION));
        let (holder, word) = if extension.is_cell() { (extension, HASH) } else { (object, EXTENSION) };
        holder.set_word(word, Value::int(hash as i32).bits());
        hash
    })
}

/// Whether the extension has this word.
#[inline(always)]
pub(crate) fn extension_has(object: Value, word: usize) -> bool {
    let extension = object.at(EXTENSION);
    extension.is_cell() && extension.header().shape as usize >= word
}

/// Gives the object an extension that has this word.
pub(crate) fn extend(cx: &mut Scope, object: Handle, word: usize) {
    if !extension_has(object.get(cx), word) {
        replace_extension(cx, object, word, usize::MAX);
    }
}

/// A new extension of `slots` slots, which has the first `kept` of the old one's.
fn replace_extension(cx: &mut Scope, object: Handle, slots: usize, kept: usize) {
    let cx = &mut *cx.nested();
    let extension = cx.new_vector(slots);
    let old = object.field(cx, EXTENSION);
    if old.is_cell() {
        extension.set_fields(cx, 1, &old.slots()[..kept.min(old.slots().len())]);
    } else {
        extension.set_word(HASH, old.bits());
    }
    object.set_field(cx, EXTENSION, extension);
}

/// Makes room for overflow slots up to this word, and some to spare.
#[inline]
pub(crate) fn grow_overflow(cx: &mut Scope, object: Handle, word: usize) {
    if !extension_has(object.get(cx), word) {
        replace_extension(cx, object, word + 2 + (word - OVERFLOW) / 2, usize::MAX);
    }
}

/// The table of an object that has a dictionary shape.
#[inline(always)]
pub(crate) fn dictionary(object: Value<'_>) -> Dictionary<'_> {
    Table(object.at(EXTENSION).at(DICTIONARY))
}

impl<'h> Dictionary<'h> {
    #[inline(always)]
    pub fn lookup(self, key: Key) -> Option<usize> {
        self.find(key.hash(), |other| other.is(key))
    }

    #[inline(always)]
    pub fn key(self, entry: usize) -> Key<'h> {
        Key::unrooted(self.0.word(entry))
    }

    #[inline(always)]
    pub fn attributes(self, entry: usize) -> Attributes {
        Attributes(self.0.word(entry + 2) as u8)
    }

    pub fn set_attributes(self, entry: usize, attributes: Attributes) {
        self.0.set_word(entry + 2, attributes.0 as u64);
    }

    /// Adds a key that is absent, if there is room.
    #[inline(always)]
    pub fn insert(self, cx: &Scope, key: Key, value: Value, attributes: Attributes) {
        // SAFETY: small raw bits are safe in any slot.
        self.append(cx, key.hash(), [key.get(cx), value, unsafe { Value::from_bits(attributes.0 as u64) }]);
    }
}

/// Adds a key to the dictionary in a word of `holder`, which grows if it must.
pub(crate) fn insert_entry(
    cx: &mut Scope,
    holder: Handle,
    word: usize,
    key: Key,
    value: Handle,
    attributes: Attributes,
) {
    let table: Dictionary = Table(holder.field(cx, word));
    if table.is_full() {
        let rebuilt = Dictionary::rebuild(cx, cx.load(holder, word));
        holder.set_field(cx, word, rebuilt);
    }
    Table(holder.field(cx, word)).insert(cx, key, value.get(cx), attributes);
}

/// Finds a named property, as it is stored.
#[inline]
pub(crate) fn find(shape: &Shape, object: Value, key: Key) -> Option<(Place, Attributes)> {
    if shape.has(flags::DICTIONARY) {
        let table = dictionary(object);
        return table.lookup(key).map(|entry| (Place::Entry(entry), table.attributes(entry)));
    }
    shape.find(key).map(|(index, field)| (Place::of_field(shape, index, field.kind), field.attributes))
}

/// Finds a named property, and makes it if it has been put off until now.
pub(crate) fn lookup(cx: &mut Scope, object: Handle, key: Key) -> Option<(Place, Attributes)> {
    if shape::of(cx, object).has(flags::UNBORN_PROPERTIES) && function::is_birth_key(key) {
        function::give_properties(cx, object);
    }
    let (place, attributes) = find(shape::of(cx, object), object.get(cx), key)?;
    if attributes.has(Attributes::UNBORN) {
        crate::intrinsic::make_member(&mut cx.nested(), object, key);
        return find(shape::of(cx, object), object.get(cx), key);
    }
    Some((place, attributes))
}

#[inline(always)]
pub(crate) fn set_shape(cx: &Scope, object: impl Peek, shape: &Shape) {
    cx.isolate().with_heap(|heap| heap.note_shape(shape.index()));
    set_layout_and_shape(object, shape.layout, shape.word);
}

/// Adds a named property that is absent. `computed` says that the key was not written in the source.
pub(crate) fn add(cx: &mut Scope, object: Handle, key: Key, value: Handle, attributes: Attributes, computed: bool) {
    let shape = shape::of(cx, object);
    if !shape.has(flags::DICTIONARY) {
        let step = shape::step(cx, shape, key, attributes, value.get(cx));
        let is_known = shape::existing_child(cx, shape, key, attributes, step).is_some();
        if is_known || may_branch(shape, computed) {
            let place = Place::of_field(shape, shape.count as usize, step.kind);
            if let Place::Overflow(word) = place {
                grow_overflow(cx, object, word);
            }
            set_shape(cx, object, shape::child(cx, shape, key, attributes, step));
            place.try_write(cx, object.get(cx), value.get(cx));
            return;
        }
        make_dictionary(cx, object);
    }
    let is_full = dictionary(object.get(cx)).is_full();
    insert_entry(cx, cx.load(object, EXTENSION), DICTIONARY, key, value, attributes);
    if is_full {
        watch::table_moved(cx, object);
    }
    watch::property_changed(cx, object, key);
}

/// Whether a new transition is worth making, which it is not for an object that is used as a hash table.
fn may_branch(shape: &Shape, computed: bool) -> bool {
    if !computed {
        return shape.count < MAX_FIELDS;
    }
    let limit = if shape.count == 0 { MAX_COMPUTED_TRANSITIONS.0 } else { MAX_COMPUTED_TRANSITIONS.1 };
    shape.computed_transitions.update(|count| count.saturating_add(1));
    shape.count < MAX_COMPUTED_FIELDS && shape.computed_transitions.get() <= limit
}

/// Assigns to a named data property.
pub(crate) fn write(cx: &Scope, object: Handle, key: Key, place: Place, value: Handle) {
    if !place.try_write(cx, object.get(cx), value.get(cx)) {
        let Place::Inline(word, _) = place else { unreachable!("only inline slots have kinds") };
        reshape(cx, object, Change::Generalise, |_| {}, |field| field.attributes);
        object.set_field(cx, word, value);
    }
    if let Place::Entry(entry) = place
        && shape::of(cx, object).has(flags::WATCHED)
        && !value.is_callable()
    {
        let table = dictionary(object.get(cx));
        table.set_attributes(entry, table.attributes(entry).with(Attributes::VOLATILE));
    }
    watch::property_changed(cx, object, key);
}

/// Replaces a named property's value and attributes.
pub(crate) fn redefine(cx: &mut Scope, object: Handle, key: Key, property: OwnProperty) {
    let (mut place, attributes) = find(shape::of(cx, object), object.get(cx), key).expect("the property exists");
    if let Place::Entry(entry) = place {
        dictionary(object.get(cx)).set_attributes(entry, property.attributes);
        place.try_write(cx, object.get(cx), property.value.get(cx));
        return watch::property_changed(cx, object, key);
    }
    if attributes != property.attributes {
        reshape(
            cx,
            object,
            Change::Unique,
            |_| {},
            |field| if field.key == key { property.attributes } else { field.attributes },
        );
        if let Place::Inline(_, kind) = &mut place {
            *kind = SlotKind::Tagged;
        }
    }
    write(cx, object, key, place, property.value);
}

pub(crate) fn remove(cx: &mut Scope, object: Handle, key: Key) {
    let shape = shape::of(cx, object);
    if !shape.has(flags::DICTIONARY) {
        let (index, _) = shape.find(key).expect("the property exists");
        if index + 1 == shape.count as usize && shape.parent != 0 {
            Place::of_field(shape, index, SlotKind::Tagged).try_write(cx, object.get(cx), Value::EMPTY);
            return set_shape(cx, object, shape::from_word(cx, shape.parent << 8));
        }
        make_dictionary(cx, object);
    }
    let table = dictionary(object.get(cx));
    table.remove(key.hash(), |other| other.is(key));
    if table.is_wasteful() {
        let rebuilt = Dictionary::rebuild(cx, cx.root(table.0));
        object.field(cx, EXTENSION).set_field(cx, DICTIONARY, rebuilt);
        watch::table_moved(cx, object);
    }
    watch::property_changed(cx, object, key);
}

/// Gives an object whose shape has no properties a table with room for `capacity`, for a dictionary shape to follow.
pub(crate) fn install_dictionary(cx: &mut Scope, object: Handle, capacity: usize) {
    let table = Dictionary::allocate(cx, capacity);
    extend(cx, object, DICTIONARY);
    object.field(cx, EXTENSION).set_field(cx, DICTIONARY, table);
}

pub(crate) fn make_dictionary(cx: &mut Scope, object: Handle) {
    function::give_properties(cx, object);
    let shape = shape::of(cx, object);
    if shape.has(flags::DICTIONARY) {
        return;
    }
    let cx = &mut *cx.nested();
    let table = Dictionary::allocate(cx, (shape.count as usize * 3 / 2).max(8));
    for index in 0..shape.count as usize {
        let field = shape.field(index);
        let value = Place::of_field(shape, index, field.kind).read(object.get(cx));
        Table(table.get(cx)).insert(cx, field.key, value, field.attributes);
    }
    replace_extension(cx, object, DICTIONARY, INDEXED);
    object.field(cx, EXTENSION).set_field(cx, DICTIONARY, table);
    (shape.first_slot as usize..shape.words()).for_each(|word| object.set_word(word, EMPTY));
    let (layout, flags) =
        (shape::unpromising(shape.layout), shape.flags.get() & flags::RESTRICTIONS | flags::DICTIONARY);
    set_shape(cx, object, shape::root(cx, shape.class, Prototype::of(cx, shape), shape.words(), layout, flags));
}

/// Names a change to a whole shape, so that its result can be remembered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    /// Not worth remembering.
    Unique,
    Generalise,
    PreventExtensions,
    Seal,
    Freeze,
    MakeSparse,
    ShareElements,
    /// It stays last, since the id of the prototype is added to it.
    Prototype,
}

/// What a shape has besides its fields.
pub(crate) struct Traits<'h> {
    pub prototype: Prototype<'h>,
    pub layout: u16,
    pub flags: u8,
}

/// Moves an object to a shape with other traits or attributes. Its values stay where they are, but are all boxed.
pub(crate) fn reshape<'h>(
    cx: &'h Scope,
    object: Handle,
    change: Change,
    edit: impl FnOnce(&mut Traits<'h>),
    attributes: impl Fn(Field) -> Attributes,
) {
    let shape = shape::of(cx, object);
    let kept = flags::RESTRICTIONS | flags::DICTIONARY | flags::UNBORN_PROPERTIES;
    let mut traits = Traits {
        prototype: Prototype::of(cx, shape),
        layout: shape::unpromising(shape.layout),
        flags: shape.flags.get() & kept,
    };
    edit(&mut traits);
    if shape.has(flags::DICTIONARY) && matches!(change, Change::Seal | Change::Freeze) {
        let table = dictionary(object.get(cx));
        for entry in table.entries() {
            table.set_attributes(
                entry,
                attributes(Field {
                    key: Key::unrooted(table.0.word(entry)),
                    attributes: table.attributes(entry),
                    kind: SlotKind::Tagged,
                }),
            );
        }
    }
    if shape.has(flags::WATCHED) {
        shape.add_flags(traits.flags);
        shape.prototype_id.set(traits.prototype.id);
        return shape.set_prototype(cx, traits.prototype.value);
    }
    if shape.layout >= layout::FIRST_CONSTANT {
        for index in (0..shape.count as usize).filter(|&index| shape.field(index).kind.is_raw()) {
            let word = shape.first_slot as usize + index;
            object.set_word(word, Place::Inline(word, shape.field(index).kind).read(object.get(cx)).bits());
        }
    }
    let compute = || {
        let root = shape::root(cx, shape.class, traits.prototype, shape.words(), traits.layout, traits.flags);
        shape::replay(cx, shape, root, attributes)
    };
    // A remembered shape keeps its prototype alive, so the id cannot come to mean another.
    let name = change as u32 + if change == Change::Prototype { traits.prototype.id } else { 0 };
    set_shape(cx, object, if change == Change::Unique { compute() } else { shape::memoize(cx, shape, name, compute) });
}
