//! <https://tc39.es/ecma262/#sec-object-objects>

use super::primitive::WRAPPED;
use super::{array_iterator, collection, proxy};
use crate::object::enumerate::named_count;
use crate::prelude::*;
use perry_abi::Fuse;

pub static OBJECT: Intrinsic = Intrinsic::constructor(
    &Native::constructor("Object", 1, new_object),
    &OBJECT_PROTOTYPE,
    &[
        Member::method("assign", 2, assign),
        Member::method("getOwnPropertyDescriptor", 2, |cx, _, args| {
            to_object(cx, args.get(0)).and_then(|object| own_descriptor(cx, object, args.get(1)))
        }),
        Member::method("getOwnPropertyDescriptors", 1, own_descriptors),
        Member::method("getOwnPropertyNames", 1, |cx, _, args| own_keys_where(cx, args.get(0), |key| !key.is_symbol())),
        Member::method("getOwnPropertySymbols", 1, |cx, _, args| {
            own_keys_where(cx, args.get(0), |key| key.is_symbol())
        }),
        Member::method("hasOwn", 2, has_own),
        Member::method("is", 2, |cx, _, args| {
            Ok(Handle::boolean(same_value(args.get(0).get(cx), args.get(1).get(cx))))
        }),
        Member::method("preventExtensions", 1, prevent_extensions),
        Member::method("seal", 1, |cx, _, args| restrict(cx, args.get(0), IntegrityLevel::Sealed)),
        Member::method("create", 2, create),
        Member::method("defineProperties", 2, |cx, _, args| define_properties(cx, args.get(0), args.get(1))),
        Member::method("defineProperty", 3, define_property),
        Member::method("freeze", 1, |cx, _, args| restrict(cx, args.get(0), IntegrityLevel::Frozen)),
        Member::method("getPrototypeOf", 1, |cx, _, args| prototype_of(cx, args.get(0))),
        Member::method("setPrototypeOf", 2, set_prototype_of),
        Member::method("isExtensible", 1, |cx, _, args| {
            Ok(Handle::boolean(args.get(0).is_object() && object::is_extensible(cx, args.get(0))?))
        }),
        Member::method("isFrozen", 1, |cx, _, args| is_restricted(cx, args.get(0), IntegrityLevel::Frozen)),
        Member::method("isSealed", 1, |cx, _, args| is_restricted(cx, args.get(0), IntegrityLevel::Sealed)),
        Member::method("keys", 1, |cx, _, args| {
            to_object(cx, args.get(0)).and_then(|object| object::enumerable_own_keys(cx, object))
        }),
        Member::method("entries", 1, |cx, _, args| values_or_entries(cx, args.get(0), true)),
        Member::method("fromEntries", 1, from_entries),
        Member::method("values", 1, |cx, _, args| values_or_entries(cx, args.get(0), false)),
        Member::method("groupBy", 2, group_by),
    ],
);

pub static OBJECT_PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &OBJECT,
    &[
        Member::method("__defineGetter__", 2, |cx, this, args| define_accessor(cx, this, args, true)),
        Member::method("__defineSetter__", 2, |cx, this, args| define_accessor(cx, this, args, false)),
        Member::method("hasOwnProperty", 1, has_own_property_method),
        Member::method("__lookupGetter__", 1, |cx, this, args| lookup_accessor(cx, this, args.get(0), true)),
        Member::method("__lookupSetter__", 1, |cx, this, args| lookup_accessor(cx, this, args.get(0), false)),
        Member::method("isPrototypeOf", 1, is_prototype_of),
        Member::method("propertyIsEnumerable", 1, property_is_enumerable),
        Member::method("toString", 0, |cx, this, _| object_to_string(cx, this)),
        Member::method("valueOf", 0, |cx, this, _| to_object(cx, this)),
        Member::accessor("__proto__", |cx, this, _| prototype_of(cx, this), set_proto),
        Member::method("toLocaleString", 0, |cx, this, _| {
            require_object_coercible(cx, this, "Object.prototype.toLocaleString")?;
            invoke(cx, this, name!(cx, "toString"), &[])
        }),
    ],
)
.without_parent()
.on_change(|cx, key| {
    cx.isolate().blow(Fuse::ObjectPrototype);
    array_iterator::on_prototype_change(cx, key);
});

fn new_object<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !args.new_target().is_undefined() && !args.new_target().is(args.callee()) {
        return function::create_this(cx, args.new_target());
    }
    if args.get(0).is_nullish() { Ok(object::new(cx)) } else { to_object(cx, args.get(0)) }
}

fn assign<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let target = to_object(cx, args.get(0))?;
    for source in args.skip(1).iter().filter(|source| !source.is_nullish()) {
        let cx = &mut *cx.nested();
        if object::assign_plain(cx, target, source)? {
            continue;
        }
        let source = to_object(cx, source)?;
        for key in object::own_keys(cx, source)?.iter() {
            let cx = &mut *cx.nested();
            if is_enumerable(cx, source, key)? {
                let value = get(cx, source, key)?;
                set(cx, target, key, value)?;
            }
        }
    }
    Ok(target)
}

fn is_enumerable(cx: &mut Scope, object: Handle, key: Key) -> JsResult<bool> {
    Ok(object::get_own_property(cx, object, key)?.is_some_and(|property| property.attributes.enumerable()))
}

pub(super) fn own_descriptor<'s>(cx: &mut Scope<'s>, object: Handle, key: Handle) -> JsResult<Handle<'s>> {
    let key = to_property_key(cx, key)?;
    Ok(object::get_own_property(cx, object, key)?
        .map_or(Handle::UNDEFINED, |property| property.to_descriptor(cx).to_object(cx)))
}

fn own_descriptors<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (object, result) = (to_object(cx, args.get(0))?, object::new(cx));
    for key in object::own_keys(cx, object)?.iter() {
        let cx = &mut *cx.nested();
        if let Some(property) = object::get_own_property(cx, object, key)? {
            let descriptor = property.to_descriptor(cx).to_object(cx);
            create_data_property(cx, result, key, descriptor)?;
        }
    }
    Ok(result)
}

pub(super) fn own_keys_where<'s>(cx: &mut Scope<'s>, value: Handle, test: fn(&Key) -> bool) -> JsResult<Handle<'s>> {
    let object = to_object(cx, value)?;
    let keys = object::own_keys(cx, object)?;
    let list = array::with_capacity(cx, keys.iter().filter(test).count());
    for key in keys.iter().filter(test) {
        let cx = &mut *cx.nested();
        let value = key.to_value(cx);
        array::push_within_capacity(cx, list, value);
    }
    Ok(list)
}

fn has_own<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (object, key) = (to_object(cx, args.get(0))?, to_property_key(cx, args.get(1))?);
    has_own_property(cx, object, key).map(Handle::boolean)
}

fn has_own_property_method<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if let Some(answer) = object::cache::try_has_own(cx, this.get(cx), args.get(0).get(cx)) {
        return Ok(Handle::boolean(answer));
    }
    let (key, object) = (to_property_key(cx, args.get(0))?, to_object(cx, this)?);
    has_own_property(cx, object, key).map(Handle::boolean)
}

fn property_is_enumerable<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (key, object) = (to_property_key(cx, args.get(0))?, to_object(cx, this)?);
    is_enumerable(cx, object, key).map(Handle::boolean)
}

fn cannot_prevent_extensions(cx: &mut Scope, object: Handle) -> Thrown {
    if proxy::is_proxy(object) {
        type_error!(cx, "'preventExtensions' on proxy: trap returned falsish")
    } else {
        type_error!(cx, "Cannot prevent extensions")
    }
}

fn prevent_extensions<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let value = args.get(0);
    if !value.is_object() || object::prevent_extensions(cx, value)? {
        Ok(value)
    } else {
        Err(cannot_prevent_extensions(cx, value))
    }
}

fn restrict<'s>(cx: &mut Scope<'s>, value: Handle<'s>, level: IntegrityLevel) -> JsResult<Handle<'s>> {
    if !value.is_object() || set_integrity_level(cx, value, level)? {
        Ok(value)
    } else {
        Err(cannot_prevent_extensions(cx, value))
    }
}

fn is_restricted<'s>(cx: &mut Scope<'s>, value: Handle, level: IntegrityLevel) -> JsResult<Handle<'s>> {
    Ok(Handle::boolean(!value.is_object() || test_integrity_level(cx, value, level)?))
}

pub(super) fn require_prototype(cx: &mut Scope, prototype: Handle) -> JsResult<()> {
    if prototype.is_object() || prototype.is_null() {
        return Ok(());
    }
    Err(type_error!(cx, "Object prototype may only be an Object or null: {}", describe(cx, prototype)))
}

fn create<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_prototype(cx, args.get(0))?;
    let object = object::create(cx, args.get(0));
    args.get(1).to_option().map_or(Ok(object), |properties| define_properties(cx, object, properties))
}

pub(super) fn require_object(cx: &mut Scope, value: Handle, method: &str) -> JsResult<()> {
    if value.is_object() { Ok(()) } else { Err(type_error!(cx, "{method} called on non-object")) }
}

fn define_properties<'s>(cx: &mut Scope<'s>, object: Handle<'s>, properties: Handle) -> JsResult<Handle<'s>> {
    require_object(cx, object, "Object.defineProperties")?;
    let properties = to_object(cx, properties)?;
    let mut definitions = Vec::new();
    for key in object::own_keys(cx, properties)?.iter() {
        if is_enumerable(cx, properties, key)? {
            let source = get(cx, properties, key)?;
            definitions.push((key, Descriptor::from_object(cx, source)?));
        }
    }
    definitions
        .iter()
        .try_for_each(|(key, descriptor)| define_property_or_throw(cx, object, *key, descriptor))
        .map(|()| object)
}

fn define_property<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_object(cx, args.get(0), "Object.defineProperty")?;
    let (key, descriptor) = (to_property_key(cx, args.get(1))?, Descriptor::from_object(cx, args.get(2))?);
    define_property_or_throw(cx, args.get(0), key, &descriptor).map(|()| args.get(0))
}

fn prototype_of<'s>(cx: &mut Scope<'s>, value: Handle) -> JsResult<Handle<'s>> {
    let object = to_object(cx, value)?;
    object::get_prototype_of(cx, object)
}

fn change_prototype(cx: &mut Scope, value: Handle, prototype: Handle) -> JsResult<()> {
    if !value.is_object() || object::set_prototype_of(cx, value, prototype)? {
        return Ok(());
    }
    Err(if proxy::is_proxy(value) {
        type_error!(cx, "'setPrototypeOf' on proxy: trap returned falsish for property 'undefined'")
    } else if OBJECT_PROTOTYPE.is(cx, value) {
        type_error!(cx, "Immutable prototype object 'Object.prototype' cannot have their prototype set")
    } else if object::is_extensible(cx, value)? {
        type_error!(cx, "Cyclic __proto__ value")
    } else {
        type_error!(cx, "{} is not extensible", describe(cx, value))
    })
}

fn set_prototype_of<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_object_coercible(cx, args.get(0), "Object.setPrototypeOf")?;
    require_prototype(cx, args.get(1))?;
    change_prototype(cx, args.get(0), args.get(1)).map(|()| args.get(0))
}

fn set_proto<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_object_coercible(cx, this, "set Object.prototype.__proto__")?;
    if args.get(0).is_object() || args.get(0).is_null() {
        change_prototype(cx, this, args.get(0))?;
    }
    Ok(Handle::UNDEFINED)
}

fn values_or_entries<'s>(cx: &mut Scope<'s>, value: Handle, with_keys: bool) -> JsResult<Handle<'s>> {
    let object = to_object(cx, value)?;
    let list = array::with_capacity(cx, named_count(cx, object));
    let mut has_room = true;
    let is_plain = object::for_each_plain_property(cx, object.get(cx), |key, value| {
        let entry = with_keys.then(|| array::try_from_values(cx, &[key.get(cx), value]));
        has_room &= entry.is_none_or(|entry| entry.is_some());
        array::push_within_capacity(cx, list, entry.flatten().unwrap_or(value));
    });
    if is_plain && has_room {
        return Ok(list);
    }
    array::set_dense_length(cx, list, 0);
    for key in object::own_keys(cx, object)?.iter().filter(|key| !key.is_symbol()) {
        let cx = &mut *cx.nested();
        if is_enumerable(cx, object, key)? {
            let mut item = get(cx, object, key)?;
            if with_keys {
                let key = key.to_value(cx);
                item = array::from_handles(cx, &[key, item]);
            }
            array::push(cx, list, item);
        }
    }
    Ok(list)
}

fn from_entries<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if args.get(0).is_nullish() {
        return Err(type_error!(cx, "{} is not iterable", describe(cx, args.get(0))));
    }
    let result = object::new(cx);
    iterate(cx, args.get(0), |cx, item| {
        let [key, value] = collection::read_entry(cx, item)?;
        let key = to_property_key(cx, key)?;
        create_data_property_or_throw(cx, result, key, value)
    })?;
    Ok(result)
}

fn group_by<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let groups = collection::group_by(cx, args, "Object.groupBy", |cx, key| {
        to_property_key(cx, key).map(|key| key.to_value(cx))
    })?;
    let result = object::create(cx, Handle::NULL);
    collection::all_entries(cx, groups, &mut |cx, [key, group]| {
        to_property_key(cx, key).and_then(|key| create_data_property(cx, result, key, group))
    })?;
    Ok(result)
}

fn define_accessor<'s>(cx: &mut Scope<'s>, this: Handle, args: Args, is_getter: bool) -> JsResult<Handle<'s>> {
    let (object, function) = (to_object(cx, this)?, args.get(1));
    if !function.is_callable() {
        return Err(type_error!(
            cx,
            "Object.prototype.__define{}etter__: Expecting function",
            if is_getter { 'G' } else { 'S' }
        ));
    }
    let descriptor =
        Descriptor::accessor(is_getter.then_some(function), (!is_getter).then_some(function), Attributes::DEFAULT);
    let key = to_property_key(cx, args.get(0))?;
    define_property_or_throw(cx, object, key, &descriptor).map(|()| Handle::UNDEFINED)
}

fn lookup_accessor<'s>(cx: &mut Scope<'s>, this: Handle, key: Handle, is_getter: bool) -> JsResult<Handle<'s>> {
    let (mut holder, key) = (to_object(cx, this)?, to_property_key(cx, key)?);
    while !holder.is_null() {
        cx.check_stack()?;
        if let Some(property) = object::get_own_property(cx, holder, key)? {
            return Ok(if is_getter { property.getter(cx) } else { property.setter(cx) });
        }
        holder = object::get_prototype_of(cx, holder)?;
    }
    Ok(Handle::UNDEFINED)
}

fn is_prototype_of<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !args.get(0).is_object() {
        return Ok(Handle::FALSE);
    }
    let prototype = to_object(cx, this)?;
    inherits_from(cx, args.get(0), prototype).map(Handle::boolean)
}

pub fn object_to_string<'s>(cx: &mut Scope<'s>, this: Handle) -> JsResult<Handle<'s>> {
    if this.is_nullish() {
        return Ok(cx.root(if this.is_null() { name!(cx, "[object Null]") } else { name!(cx, "[object Undefined]") }));
    }
    let object = to_object(cx, this)?;
    let builtin = match object.header().tag {
        _ if is_array(cx, object)? => name!(cx, "[object Array]"),
        Tag::Arguments => name!(cx, "[object Arguments]"),
        Tag::Function | Tag::CallableProxy => name!(cx, "[object Function]"),
        Tag::Error => name!(cx, "[object Error]"),
        Tag::Date => name!(cx, "[object Date]"),
        Tag::RegExp => name!(cx, "[object RegExp]"),
        Tag::PrimitiveWrapper if object.field(cx, WRAPPED).is_number() => name!(cx, "[object Number]"),
        Tag::PrimitiveWrapper if object.field(cx, WRAPPED).is_string() => name!(cx, "[object String]"),
        Tag::PrimitiveWrapper if !object.field(cx, WRAPPED).is_cell() => name!(cx, "[object Boolean]"),
        _ => name!(cx, "[object Object]"),
    };
    let tag = get(cx, object, symbol::TO_STRING_TAG)?;
    if !tag.is_string() {
        return Ok(cx.root(builtin));
    }
    let opened = string::concat(cx, cx.root(name!(cx, "[object ")), tag)?;
    string::concat(cx, opened, cx.root(string::character(cx, b']')))
}
