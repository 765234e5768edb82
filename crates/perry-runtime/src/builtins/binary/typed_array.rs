//! <https://tc39.es/ecma262/#sec-typedarray-objects>: their classes, their construction, and their elements.

use super::{buffer, element, encoding, methods, view};
use crate::object::ordinary;
use crate::prelude::*;
use crate::string::NumberText;
use perry_abi::Fuse;
use perry_abi::cell::{ElementType, shape};

pub(super) static TYPED_ARRAY: Intrinsic = Intrinsic::constructor(
    &Native::constructor("TypedArray", 0, |cx, _, _| {
        Err(type_error!(cx, "Abstract class TypedArray not directly constructable"))
    }),
    &methods::PROTOTYPE,
    &[Member::method("of", 0, of), Member::method("from", 1, from), Member::species()],
);

macro_rules! typed_arrays {
    ($($element:ident $constructor:ident $prototype:ident [$($static:expr),*] [$($method:expr),*];)*) => {
        static CLASSES: [Class; 12] = [$(
            Class::new(Tag::TypedArray, view::FIELDS, &$prototype)
                .with_fixed_shape(shape::typed_array(ElementType::$element), ElementType::$element.layout())
                .with_exotic(&Elements),
        )*];
        static CONSTRUCTORS: [&Intrinsic; 12] = [$(&$constructor,)*];
        static NAMES: [&str; 12] = [$(concat!(stringify!($element), "Array"),)*];

        $(
            pub static $constructor: Intrinsic = Intrinsic::constructor(
                &Native::constructor(concat!(stringify!($element), "Array"), 3, |cx, _, args| construct_array(cx, args, ElementType::$element)),
                &$prototype,
                &[Member::number("BYTES_PER_ELEMENT", ElementType::$element.bytes() as f64), $($static),*],
            )
            .with_parent(&TYPED_ARRAY);

            pub static $prototype: Intrinsic =
                Intrinsic::prototype(&$constructor, &[Member::number("BYTES_PER_ELEMENT", ElementType::$element.bytes() as f64), $($method),*])
                    .with_parent(&methods::PROTOTYPE)
                    .on_change(on_prototype_change);
        )*
    };
}

// In the order of `ElementType`.
typed_arrays! {
    Int8 INT8_ARRAY INT8_PROTOTYPE [] [];
    Uint8 UINT8_ARRAY UINT8_PROTOTYPE [
        Member::method("fromBase64", 1, encoding::from_base64),
        Member::method("fromHex", 1, encoding::from_hex)
    ] [
        Member::method("toBase64", 0, encoding::to_base64),
        Member::method("setFromBase64", 1, encoding::set_from_base64),
        Member::method("toHex", 0, encoding::to_hex),
        Member::method("setFromHex", 1, encoding::set_from_hex)
    ];
    Uint8Clamped UINT8_CLAMPED_ARRAY UINT8_CLAMPED_PROTOTYPE [] [];
    Int16 INT16_ARRAY INT16_PROTOTYPE [] [];
    Uint16 UINT16_ARRAY UINT16_PROTOTYPE [] [];
    Int32 INT32_ARRAY INT32_PROTOTYPE [] [];
    Uint32 UINT32_ARRAY UINT32_PROTOTYPE [] [];
    Float32 FLOAT32_ARRAY FLOAT32_PROTOTYPE [] [];
    Float64 FLOAT64_ARRAY FLOAT64_PROTOTYPE [] [];
    Float16 FLOAT16_ARRAY FLOAT16_PROTOTYPE [] [];
    BigInt64 BIG_INT64_ARRAY BIG_INT64_PROTOTYPE [] [];
    BigUint64 BIG_UINT64_ARRAY BIG_UINT64_PROTOTYPE [] [];
}

/// For each object on the chain of a typed array.
pub fn on_prototype_change(cx: &Scope, key: Option<Key>) {
    if key.is_none_or(|key| key == name!(cx, "length") || key == symbol::ITERATOR) {
        cx.isolate().blow(Fuse::TypedArrays);
    }
}

pub fn class(element: ElementType) -> &'static Class {
    &CLASSES[element as usize]
}

/// Such as `Uint8Array`.
pub fn name(element: ElementType) -> &'static str {
    NAMES[element as usize]
}

fn allocate(cx: &mut Scope, array: Handle, length: u64) -> JsResult<()> {
    let cx = &mut *cx.nested();
    let buffer = buffer::new(cx, length.saturating_mul(view::element_size(array) as u64), None)?;
    view::attach(cx, array, buffer, 0, Some(length as usize));
    Ok(())
}

/// An array of zeros.
pub fn new<'s>(cx: &mut Scope<'s>, element: ElementType, length: u64) -> JsResult<Handle<'s>> {
    let array = class(element).create(cx);
    allocate(cx, array, length).map(|()| array)
}

#[inline(always)]
pub(super) fn load(array: Value, index: usize) -> Option<u64> {
    let size = view::element_size(array);
    (index < view::length(array)).then(|| element::load(&view::bytes(array)[index * size..][..size]))
}

/// An element, or `undefined`, unless that would take an allocation.
#[inline]
pub(crate) fn try_get(array: Value, index: usize) -> Option<Value<'static>> {
    let element = view::element_type(array);
    (!element::is_bigint(element)).then(|| {
        load(array, index).map_or(Value::UNDEFINED, |bits| Value::number(element::decode_number(element, bits)))
    })
}

/// Stores a number at an index that is in range. Says whether it did.
#[inline]
pub(crate) fn try_set(array: Value, index: usize, value: Value) -> bool {
    let element = view::element_type(array);
    let bits = value
        .number_value()
        .filter(|_| !element::is_bigint(element))
        .map(|number| element::encode_number(element, number));
    // SAFETY: this is the whole of an assignment, and no slice of a buffer is held across one.
    bits.is_some_and(|bits| unsafe { view::store_element(array, index, bits) })
}

/// An element, or `undefined`.
#[inline]
pub fn get_element<'s>(cx: &mut Scope<'s>, array: Handle, index: usize) -> Handle<'s> {
    load(array.get(cx), index).map_or(Handle::UNDEFINED, |bits| element::decode(cx, view::element_type(array), bits))
}

#[inline(always)]
pub(super) fn store(_: &mut Scope, array: Handle, index: usize, bits: u64) {
    // SAFETY: while the scope is borrowed, no slice of a buffer is in use, and nothing collects.
    unsafe { view::store_element(Value::from_bits(array.bits()), index, bits) };
}

/// <https://tc39.es/ecma262/#sec-typedarraysetelement>
#[inline]
pub fn set_element(cx: &mut Scope, array: Handle, index: usize, value: Handle) -> JsResult<()> {
    element::encode(cx, view::element_type(array), value).map(|bits| store(cx, array, index, bits))
}

pub(super) fn require_same_content(cx: &mut Scope, left: Handle, right: Handle) -> JsResult<()> {
    let [left, right] = [left, right].map(|array| element::is_bigint(view::element_type(array)));
    if left == right {
        Ok(())
    } else {
        Err(type_error!(cx, "Cannot mix BigInt and other types, use explicit conversions"))
    }
}

/// Copies all of `source`, which fits and has the same kind of content, as if through a temporary.
pub(super) fn copy_elements(cx: &mut Scope, target: Handle, start: usize, source: Handle) {
    let (to, from, size) = (view::element_type(target), view::element_type(source), view::element_size(source));
    let wraps = !element::is_float(to)
        && !element::is_float(from)
        && (to, from) != (ElementType::Uint8Clamped, ElementType::Int8);
    if to == from || wraps && to.bytes() == from.bytes() {
        return view::copy_bytes(cx, target, start * size, source, 0, usize::MAX);
    }
    for (index, bytes) in view::bytes(source.get(cx)).to_vec().chunks_exact(size).enumerate() {
        store(
            cx,
            target,
            start + index,
            element::encode_number(to, element::decode_number(from, element::load(bytes))),
        );
    }
}

/// Stores the first `count` elements of an array-like object.
pub(super) fn copy_values(cx: &mut Scope, target: Handle, start: usize, source: Handle, count: u64) -> JsResult<()> {
    let elements = if array::is_dense(source) { array::elements(source.get(cx)) } else { &[] };
    let is_stored =
        |&(index, &value): &(usize, &Value)| value.is_number() && try_set(target.get(cx), start + index, value);
    let done = elements.iter().take(count as usize).enumerate().take_while(is_stored).count();
    (done as u64..count).try_for_each(|index| {
        let cx = &mut *cx.nested();
        let value = get_index(cx, source, index)?;
        set_element(cx, target, start + index as usize, value)
    })
}

/// A list of what an object yields if it is iterable, or else the object, and the length of that.
fn list_or_array_like<'s>(cx: &mut Scope<'s>, source: Handle) -> JsResult<(Handle<'s>, u64)> {
    let list = if array::iterates_simply(cx, source) {
        array::copy_range(cx, source, 0..array::length(source) as usize)
    } else if let Some(method) = get_method(cx, source, symbol::ITERATOR)? {
        let list = array::with_capacity(cx, 0);
        IteratorRecord::from_method(cx, source, method)?.append_to(cx, list)?;
        list
    } else {
        to_object(cx, source)?
    };
    Ok((list, length_of_array_like(cx, list)?))
}

fn to_array_length(cx: &mut Scope, value: Handle) -> JsResult<u64> {
    to_index(cx, value)?.ok_or_else(|| range_error!(cx, "Invalid typed array length: {}", describe(cx, value)))
}

fn construct_array<'s>(cx: &mut Scope<'s>, args: Args, element: ElementType) -> JsResult<Handle<'s>> {
    function::require_new(cx, args, name(element))?;
    let source = args.get(0);
    let length = if source.is_object() { 0 } else { to_array_length(cx, source)? };
    let array = class(element).construct(cx, args)?;
    if !source.is_object() {
        allocate(cx, array, length)?;
    } else if source.has_tag(Tag::ArrayBuffer) {
        view_buffer(cx, array, source, args.get(1), args.get(2))?;
    } else if source.has_tag(Tag::TypedArray) {
        let length = view::require_in_bounds(cx, source, "Construct")?;
        allocate(cx, array, length as u64)?;
        require_same_content(cx, array, source)?;
        copy_elements(cx, array, 0, source);
    } else {
        let (list, length) = list_or_array_like(cx, source)?;
        allocate(cx, array, length)?;
        copy_values(cx, array, 0, list, length)?;
    }
    Ok(array)
}

/// <https://tc39.es/ecma262/#sec-initializetypedarrayfromarraybuffer>
pub fn view_buffer(cx: &mut Scope, array: Handle, source: Handle, offset: Handle, length: Handle) -> JsResult<()> {
    let (name, size) = (name(view::element_type(array)), view::element_size(array) as u64);
    let outside =
        |cx: &mut Scope| range_error!(cx, "Start offset {} is outside the bounds of the buffer", describe(cx, offset));
    let start = to_index(cx, offset)?.ok_or_else(|| outside(cx))?;
    if start % size != 0 {
        return Err(range_error!(cx, "start offset of {name} should be a multiple of {size}"));
    }
    let wanted = length.to_option().map(|length| to_array_length(cx, length)).transpose()?;
    let (total, tracks) = (buffer::length(source) as u64, buffer::max_length(source).is_some());
    let length = match wanted {
        _ if buffer::is_detached(source) => return Err(buffer::detached(cx, &"Construct")),
        Some(wanted) if start + wanted * size > total => {
            return Err(range_error!(cx, "Invalid typed array length: {wanted}"));
        }
        Some(wanted) => Some(wanted),
        None if !tracks && total % size != 0 => {
            return Err(range_error!(cx, "byte length of {name} should be a multiple of {size}"));
        }
        None if start > total => return Err(outside(cx)),
        None => (!tracks).then(|| (total - start) / size),
    };
    view::attach(cx, array, source, start as usize, length.map(|length| length as usize));
    Ok(())
}

/// <https://tc39.es/ecma262/#sec-validatetypedarray>: gives the length.
#[inline]
pub(crate) fn validate(cx: &mut Scope, value: Handle, method: &str) -> JsResult<usize> {
    if !value.has_tag(Tag::TypedArray) {
        return Err(type_error!(cx, "this is not a typed array."));
    }
    view::require_in_bounds(cx, value, format_args!("%TypedArray%.prototype.{method}"))
}

/// <https://tc39.es/ecma262/#sec-typedarraycreatefromctor>
fn create<'s>(cx: &mut Scope<'s>, constructor: Handle, arguments: &[Handle], method: &str) -> JsResult<Handle<'s>> {
    let array = construct(cx, constructor, arguments)?;
    let length = validate(cx, array, method)?;
    match arguments {
        [wanted] if wanted.number_value().is_some_and(|wanted| wanted > length as f64) => {
            Err(type_error!(cx, "Derived TypedArray constructor created an array which was too small"))
        }
        _ => Ok(array),
    }
}

/// <https://tc39.es/ecma262/#typedarray-species-create>
pub(super) fn species_create<'s>(
    cx: &mut Scope<'s>,
    model: Handle,
    arguments: &[Handle],
    method: &str,
) -> JsResult<Handle<'s>> {
    let constructor =
        species_constructor(cx, model)?.unwrap_or_else(|| CONSTRUCTORS[view::element_type(model) as usize].get(cx));
    let array = create(cx, constructor, arguments, method)?;
    require_same_content(cx, array, model).map(|()| array)
}

fn of<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let array = create(cx, this, &[cx.unsigned(args.len() as u64)], "of")?;
    args.iter()
        .enumerate()
        .try_for_each(|(index, value)| set_element(&mut cx.nested(), array, index, value))
        .map(|()| array)
}

fn from<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !function::is_constructor(this) {
        return Err(type_error!(cx, "{} is not a constructor", describe(cx, this)));
    }
    let mapper = args.get(1).to_option();
    mapper.map(|mapper| require_callable(cx, mapper)).transpose()?;
    let (list, length) = list_or_array_like(cx, args.get(0))?;
    let array = create(cx, this, &[cx.unsigned(length)], "from")?;
    for index in 0..length {
        let cx = &mut *cx.nested();
        let value = get_index(cx, list, index)?;
        let value = mapper.map_or(Ok(value), |mapper| call(cx, mapper, args.get(2), &[value, cx.unsigned(index)]))?;
        set_element(cx, array, index as usize, value)?;
    }
    Ok(array)
}

/// <https://tc39.es/ecma262/#sec-typedarray-exotic-objects>
struct Elements;

/// The index that a key names if it is the text of any number. One that can be no index gives `usize::MAX`.
fn numeric_index(key: Key) -> Option<usize> {
    let Some(text) = key.text() else { return key.index_value().map(|index| index as usize) };
    matches!(text.units().next()?, 0x2D | 0x30..=0x39 | 0x49 | 0x4E).then_some(())?;
    let number = string::parse_number(text);
    let index = if number.is_sign_positive() && number.fract() == 0.0 { number as usize } else { usize::MAX };
    (text.is("-0") || text == Text::Latin1(NumberText::new(number).as_bytes())).then_some(index)
}

fn valid_index(array: Handle, key: Key) -> Option<usize> {
    numeric_index(key).filter(|&index| index < view::length(array))
}

impl Exotic for Elements {
    fn intercepts(&self, key: Key) -> bool {
        numeric_index(key).is_some()
    }

    fn get_own_property<'s>(&self, cx: &mut Scope<'s>, array: Handle, key: Key) -> JsResult<Option<OwnProperty<'s>>> {
        Ok(valid_index(array, key).map(|index| OwnProperty::data(get_element(cx, array, index), Attributes::DEFAULT)))
    }

    fn define_own_property(&self, cx: &mut Scope, array: Handle, key: Key, descriptor: &Descriptor) -> JsResult<bool> {
        let restricts = [descriptor.configurable, descriptor.enumerable, descriptor.writable].contains(&Some(false));
        let Some(index) = valid_index(array, key).filter(|_| !restricts && !descriptor.is_accessor()) else {
            return Ok(false);
        };
        descriptor.value.map_or(Ok(()), |value| set_element(cx, array, index, value)).map(|()| true)
    }

    fn delete(&self, _: &mut Scope, array: Handle, key: Key) -> JsResult<bool> {
        Ok(valid_index(array, key).is_none())
    }

    fn own_keys<'s>(&self, cx: &mut Scope<'s>, array: Handle) -> JsResult<Keys<'s>> {
        if view::length(array) > array::MAX_DENSE_LENGTH / 2 {
            return Err(array::invalid_length(cx));
        }
        let keys = Keys::new(cx, view::length(array));
        (0..view::length(array) as u32).for_each(|index| keys.push(cx, Key::index(index)));
        ordinary::push_named_keys(cx, array, keys);
        Ok(keys)
    }

    fn has(&self, _: &mut Scope, array: Handle, key: Key) -> JsResult<bool> {
        Ok(valid_index(array, key).is_some())
    }

    fn get<'s>(&self, cx: &mut Scope<'s>, array: Handle, key: Key, _: Handle) -> JsResult<Handle<'s>> {
        Ok(valid_index(array, key).map_or(Handle::UNDEFINED, |index| get_element(cx, array, index)))
    }

    fn set(&self, cx: &mut Scope, array: Handle, key: Key, value: Handle, receiver: Handle) -> JsResult<bool> {
        if receiver.is(array) {
            return set_element(cx, array, numeric_index(key).unwrap_or(usize::MAX), value).map(|()| true);
        }
        valid_index(array, key).map_or(Ok(true), |_| ordinary::set_on_receiver(cx, key, value, receiver))
    }

    fn prevent_extensions(&self, cx: &mut Scope, array: Handle) -> JsResult<bool> {
        let source = array.field(cx, view::BUFFER);
        let has_fixed_length =
            !view::is_tracking(array) && (buffer::max_length(source).is_none() || buffer::is_shared(source));
        Ok(has_fixed_length && ordinary::prevent_extensions(cx, array))
    }
}
