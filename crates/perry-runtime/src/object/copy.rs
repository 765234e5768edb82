//! Making plain objects whole, and copying properties between objects.

use super::cache::{self, Store};
use super::enumerate::simple_shape;
use super::storage::{self, EXTENSION, OVERFLOW, Place};
use crate::prelude::*;
use crate::shape::{self, Shape, flags, prototype_id};
use perry_abi::cell::{Header, object as abi};
use smallvec::SmallVec;

/// A cell of the right size for an object, to be given its header once its shape is known. A shape that no object has
/// would not survive the allocation.
#[inline]
fn allocate_blank<'s>(cx: &mut Scope<'s>, words: usize) -> Handle<'s> {
    cx.allocate(Header::new(Tag::Vector, 0, words as u32 - 1), words)
}

/// A plain object in the shape that `choose` gives, with each inline slot as `value` gives it.
#[inline]
pub(crate) fn build<'s>(
    cx: &mut Scope<'s>,
    choose: impl Fn(&Scope<'s>) -> &'s Shape,
    value: impl for<'h> Fn(&'h Scope, usize) -> Value<'h>,
) -> Handle<'s> {
    let mut shape = choose(cx);
    let object = match cx.try_allocate(shape.header(), shape.words()) {
        Some(object) => cx.root(object),
        None => loop {
            let blank = allocate_blank(cx, shape.words());
            shape = choose(cx);
            if shape.words() == blank.header().shape as usize + 1 {
                blank.set_word(0, shape.header().to_bits());
                break blank;
            }
        },
    };
    shape.with_fields(|fields| {
        for (index, field) in fields.iter().enumerate() {
            let bits = shape::encode(field.kind, value(cx, index)).expect("the shape was chosen for the values");
            object.set_word(abi::FIXED_WORDS as usize + index, bits);
        }
    });
    object
}

/// A plain object with these properties, in a literal's shape if the program has one for them. Of two with the same
/// key, the later has its way.
pub fn from_properties<'s>(cx: &mut Scope<'s>, properties: &[(Key, Handle)]) -> Handle<'s> {
    let is_new = |(index, (key, _)): (usize, &(Key, Handle))| {
        key.index_value().is_none() && properties[..index].iter().all(|(other, _)| other != key)
    };
    if properties.len() <= abi::MAX_CAPACITY as usize && properties.iter().enumerate().all(is_new) {
        let choose =
            |cx: &Scope<'s>| shape::for_properties(cx, properties.iter().map(|&(key, value)| (key, value.get(cx))), 0);
        return build(cx, choose, |cx, index| properties[index].1.get(cx));
    }
    let object = object::new(cx);
    for &(key, value) in properties {
        object::ordinary::define_own_property(
            &mut cx.nested(),
            object,
            key,
            &Descriptor::data(value, Attributes::DEFAULT),
        );
    }
    object
}

/// The keys of a plain object that the runtime makes again and again, such as an iterator's result.
pub struct Template<const N: usize>(pub [&'static str; N]);

impl<const N: usize> Template<N> {
    #[inline]
    pub fn create<'s>(&'static self, cx: &mut Scope<'s>, values: [Handle; N]) -> Handle<'s> {
        create_from_template(cx, &self.0, &values)
    }
}

/// Each isolate keeps one object that was made from the template, for its shape.
fn create_from_template<'s>(cx: &mut Scope<'s>, keys: &'static [&'static str], values: &[Handle]) -> Handle<'s> {
    let address = keys.as_ptr() as usize;
    let model = crate::intrinsic::instance(cx, address).unwrap_or_else(|| {
        let properties: Vec<_> = keys.iter().map(|key| (Key::from_utf8(cx, key), Handle::UNDEFINED)).collect();
        let model = from_properties(cx, &properties);
        crate::intrinsic::keep_instance(cx, address, model)
    });
    let header = Header { gc: 0, ..model.header() };
    let object = cx.allocate(header, perry_abi::cell::shape::words(header.shape) as usize);
    for (index, value) in values.iter().enumerate() {
        object.set_word(abi::FIXED_WORDS as usize + index, value.bits());
    }
    object
}

/// The shape of an object whose own properties are just its shape's fields, all enumerable data with string keys.
#[inline]
fn regular_shape<'s>(cx: &Scope<'s>, source: impl Peek) -> Option<&'s Shape> {
    simple_shape(cx, source).filter(|shape| !shape.has(flags::DICTIONARY | flags::IRREGULAR))
}

#[inline(always)]
fn field_value<'h>(shape: &Shape, object: Value<'h>, index: usize) -> Value<'h> {
    Place::of_field(shape, index, shape.field(index).kind).read(object)
}

/// Whether a copy of an object can have the very same shape.
fn is_own_model(shape: &Shape) -> bool {
    let is_plain = shape.class.tag == Tag::Object && shape.prototype_id.get() == prototype_id::DEFAULT;
    is_plain
        && !shape.has(flags::RESTRICTIONS)
        && shape.with_fields(|fields| fields.iter().all(|field| field.attributes == Attributes::DEFAULT))
}

/// `{ ...source }`.
pub(crate) fn clone<'s>(cx: &mut Scope<'s>, source: Handle, site: &Site) -> JsResult<Handle<'s>> {
    if let Some(shape) = regular_shape(cx, source).filter(|shape| is_own_model(shape)) {
        if shape.count as usize <= shape.capacity() {
            shape.add_flags(flags::COPIED_WHOLE);
        }
        let overflow = (shape.count as usize).checked_sub(shape.capacity()).filter(|&excess| excess != 0).map(|_| {
            let extension = cx.new_vector(source.field(cx, EXTENSION).slots().len());
            extension.set_fields(cx, OVERFLOW, &source.field(cx, EXTENSION).slots()[OVERFLOW - 1..]);
            extension
        });
        let copy = cx.allocate(shape.header(), shape.words());
        (abi::FIXED_WORDS as usize..shape.words()).for_each(|word| copy.set_word(word, source.word(word)));
        copy.set_field(cx, EXTENSION, overflow.unwrap_or(Handle::EMPTY));
        return Ok(copy);
    }
    clone_without(cx, source, &[], site)
}

/// The rest of an object pattern. The site remembers the shapes of its last two results.
pub(crate) fn clone_without<'s>(
    cx: &mut Scope<'s>,
    source: Handle,
    excluded: &[Key],
    site: &Site,
) -> JsResult<Handle<'s>> {
    let Some(shape) = regular_shape(cx, source).filter(|shape| shape.count <= abi::MAX_CAPACITY) else {
        let target = object::new(cx);
        copy_data_properties(cx, target, source, excluded)?;
        return Ok(target);
    };
    let mut kept = SmallVec::<[(Key, Place); 16]>::new();
    shape.with_fields(|fields| {
        for (index, field) in fields.iter().enumerate().filter(|(_, field)| !excluded.contains(&field.key)) {
            kept.push((field.key, Place::of_field(shape, index, field.kind)));
        }
    });
    let kept = &kept[..];
    let choose = |cx: &Scope<'s>| {
        let properties = kept.iter().map(|&(key, place)| (key, place.read(source.get(cx))));
        for word in [site.own_shape.get(), site.other_shape.get()].into_iter().filter(|&word| word != 0) {
            let recent = shape::from_word(cx, word);
            let matches =
                |(field, (key, value)): (&shape::Field, _)| field.key == key && shape::fits(field.kind, value);
            if recent.count as usize == kept.len()
                && recent.with_fields(|fields| fields.iter().zip(properties.clone()).all(matches))
            {
                return recent;
            }
        }
        let chosen = shape::for_properties(cx, properties, 0);
        site.other_shape.set(site.own_shape.replace(chosen.word));
        chosen
    };
    Ok(build(cx, choose, |cx, index| kept[index].1.read(source.get(cx))))
}

/// Copies the fields of a regular object for as long as the stores are cached, and gives the number that were.
#[inline]
fn copy_cached(cx: &Scope, target: Value, source: Value, shape: &Shape, kind: Store) -> usize {
    shape.with_fields(|fields| {
        for (index, field) in fields.iter().enumerate() {
            let value = Place::of_field(shape, index, field.kind).read(source);
            if !cache::try_store(cx, target, field.key, value, kind, None) {
                return index;
            }
        }
        fields.len()
    })
}

/// `Object.assign` for one source, if that is regular. Says whether it was.
pub(crate) fn assign_plain(cx: &mut Scope, target: Handle, source: Handle) -> JsResult<bool> {
    let Some(shape) = regular_shape(cx, source) else { return Ok(false) };
    let copied = copy_cached(cx, target.get(cx), source.get(cx), shape, Store::Assign);
    if copied == shape.count as usize {
        return Ok(true);
    }
    // A setter may change the source, and with it the life of its shape.
    let rest: SmallVec<[Key; 8]> =
        (copied..shape.count as usize).map(|index| Key::from_interned(cx.root(shape.field(index).key))).collect();
    for key in rest {
        let cx = &mut *cx.nested();
        if let Some(own) = object::get_own_property(cx, source, key)?.filter(|own| own.attributes.enumerable()) {
            own.read(cx, source).and_then(|value| set(cx, target, key, value))?;
        }
    }
    Ok(true)
}

/// <https://tc39.es/ecma262/#sec-copydataproperties>, to an ordinary object that no user code has seen.
pub fn copy_data_properties(cx: &mut Scope, target: Handle, source: Handle, excluded: &[Key]) -> JsResult<()> {
    if source.is_nullish() {
        return Ok(());
    }
    let cx = &mut *cx.nested();
    if let Some(shape) = regular_shape(cx, source) {
        let copied =
            if excluded.is_empty() { copy_cached(cx, target.get(cx), source.get(cx), shape, Store::Define) } else { 0 };
        for index in (copied..shape.count as usize).filter(|&index| !excluded.contains(&shape.field(index).key)) {
            let value = cx.root(field_value(shape, source.get(cx), index));
            create_data_property(cx, target, shape.field(index).key, value)?;
        }
        return Ok(());
    }
    let source = to_object(cx, source)?;
    let keys = object::own_keys(cx, source)?;
    if keys.len() > abi::MAX_CAPACITY as usize {
        storage::make_dictionary(cx, target);
    }
    for key in keys.iter().filter(|key| !excluded.contains(key)) {
        let cx = &mut *cx.nested();
        if object::get_own_property(cx, source, key)?.is_some_and(|property| property.attributes.enumerable()) {
            let value = get(cx, source, key)?;
            create_data_property(cx, target, key, value)?;
        }
    }
    Ok(())
}
