//! Property attributes and descriptors.

use super::Template;
use crate::prelude::*;
use perry_abi::cell::Header;

pub(crate) const GETTER: usize = 1;
pub(crate) const SETTER: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attributes(pub(crate) u8);

impl Attributes {
    pub const NONE: Self = Self(0);
    pub const WRITABLE: Self = Self(1);
    pub const ENUMERABLE: Self = Self(2);
    pub const CONFIGURABLE: Self = Self(4);
    /// What an assignment gives.
    pub const DEFAULT: Self = Self(7);
    /// Writable and configurable, as a built-in method is.
    pub const HIDDEN: Self = Self(5);
    /// The slot holds an accessor cell.
    pub(crate) const ACCESSOR: Self = Self(8);
    /// The slot holds the address of a [`Member`], which has not been made yet.
    pub(crate) const UNBORN: Self = Self(16);
    /// A watched object's property that is assigned plain data, so caches do not hold its value.
    pub(crate) const VOLATILE: Self = Self(32);

    #[inline(always)]
    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline(always)]
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline(always)]
    pub(crate) const fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[inline(always)]
    pub const fn writable(self) -> bool {
        self.has(Self::WRITABLE)
    }

    #[inline(always)]
    pub const fn enumerable(self) -> bool {
        self.has(Self::ENUMERABLE)
    }

    #[inline(always)]
    pub const fn configurable(self) -> bool {
        self.has(Self::CONFIGURABLE)
    }

    #[inline(always)]
    pub const fn is_accessor(self) -> bool {
        self.has(Self::ACCESSOR)
    }

    fn set(self, flag: Self, value: Option<bool>) -> Self {
        value.map_or(self, |value| if value { self.with(flag) } else { self.without(flag) })
    }
}

/// A property that exists.
#[derive(Clone, Copy)]
pub struct OwnProperty<'s> {
    pub attributes: Attributes,
    /// For an accessor, a cell that programs must not see.
    pub value: Handle<'s>,
}

impl<'s> OwnProperty<'s> {
    pub fn data(value: Handle<'s>, attributes: Attributes) -> Self {
        Self { attributes, value }
    }

    /// Either function may be `undefined`.
    pub fn accessor(cx: &mut Scope<'s>, getter: Handle, setter: Handle, attributes: Attributes) -> Self {
        let value = cx.allocate(Header::new(Tag::Accessor, 0, 2), 3);
        value.set_field(cx, GETTER, getter);
        value.set_field(cx, SETTER, setter);
        Self { attributes: attributes.without(Attributes::WRITABLE).with(Attributes::ACCESSOR), value }
    }

    pub fn is_accessor(self) -> bool {
        self.attributes.is_accessor()
    }

    pub fn getter<'t>(self, cx: &Scope<'t>) -> Handle<'t> {
        if self.is_accessor() { cx.load(self.value, GETTER) } else { Handle::UNDEFINED }
    }

    pub fn setter<'t>(self, cx: &Scope<'t>) -> Handle<'t> {
        if self.is_accessor() { cx.load(self.value, SETTER) } else { Handle::UNDEFINED }
    }

    /// The value, or what the getter gives for `receiver`.
    #[inline]
    pub fn read(self, cx: &mut Scope<'s>, receiver: Handle) -> JsResult<Handle<'s>> {
        if !self.is_accessor() {
            return Ok(self.value);
        }
        self.getter(cx).to_option().map_or(Ok(Handle::UNDEFINED), |getter| call(cx, getter, receiver, &[]))
    }

    pub fn to_descriptor(self, cx: &Scope<'s>) -> Descriptor<'s> {
        if self.is_accessor() {
            Descriptor::accessor(Some(self.getter(cx)), Some(self.setter(cx)), self.attributes)
        } else {
            Descriptor::data(self.value, self.attributes)
        }
    }
}

/// <https://tc39.es/ecma262/#sec-property-descriptor-specification-type>
#[derive(Clone, Copy, Default)]
pub struct Descriptor<'s> {
    pub value: Option<Handle<'s>>,
    pub get: Option<Handle<'s>>,
    pub set: Option<Handle<'s>>,
    pub writable: Option<bool>,
    pub enumerable: Option<bool>,
    pub configurable: Option<bool>,
}

impl<'s> Descriptor<'s> {
    pub fn data(value: Handle<'s>, attributes: Attributes) -> Self {
        Self { value: Some(value), writable: Some(attributes.writable()), ..Self::accessor(None, None, attributes) }
    }

    pub fn accessor(get: Option<Handle<'s>>, set: Option<Handle<'s>>, attributes: Attributes) -> Self {
        let (enumerable, configurable) = (Some(attributes.enumerable()), Some(attributes.configurable()));
        Self { get, set, enumerable, configurable, ..Self::default() }
    }

    pub fn is_accessor(&self) -> bool {
        self.get.is_some() || self.set.is_some()
    }

    pub fn is_data(&self) -> bool {
        self.value.is_some() || self.writable.is_some()
    }

    /// <https://tc39.es/ecma262/#sec-iscompatiblepropertydescriptor>
    pub fn is_compatible(&self, cx: &Scope, extensible: bool, current: Option<OwnProperty>) -> bool {
        let Some(current) = current else { return extensible };
        let attributes = current.attributes;
        if attributes.configurable() {
            return true;
        }
        if self.configurable == Some(true) || self.enumerable.is_some_and(|wanted| wanted != attributes.enumerable()) {
            return false;
        }
        if current.is_accessor() {
            let keeps =
                |wanted: Option<Handle>, word| wanted.is_none_or(|wanted| wanted.is(current.value.field(cx, word)));
            return !self.is_data() && keeps(self.get, GETTER) && keeps(self.set, SETTER);
        }
        let keeps_value = self.value.is_none_or(|value| same_value(value.get(cx), current.value.get(cx)));
        !self.is_accessor() && (attributes.writable() || self.writable != Some(true) && keeps_value)
    }

    /// The property that results from applying this to `current`, with defaults for what neither gives.
    pub fn apply<'t>(&self, cx: &mut Scope<'t>, current: Option<OwnProperty>) -> OwnProperty<'t> {
        let current = current.unwrap_or(OwnProperty::data(Handle::UNDEFINED, Attributes::NONE));
        let attributes = Attributes(current.attributes.0 & Attributes::DEFAULT.0)
            .set(Attributes::WRITABLE, self.writable)
            .set(Attributes::ENUMERABLE, self.enumerable)
            .set(Attributes::CONFIGURABLE, self.configurable);
        if self.is_accessor() || current.is_accessor() && !self.is_data() {
            let (getter, setter) = (self.get.unwrap_or(current.getter(cx)), self.set.unwrap_or(current.setter(cx)));
            return OwnProperty::accessor(cx, getter, setter, attributes);
        }
        let kept = if current.is_accessor() { Handle::UNDEFINED } else { current.value };
        OwnProperty::data(cx.root(self.value.unwrap_or(kept)), attributes)
    }

    /// <https://tc39.es/ecma262/#sec-topropertydescriptor>
    pub fn from_object(cx: &mut Scope<'s>, source: Handle) -> JsResult<Self> {
        if !source.is_object() {
            return Err(type_error!(cx, "Property description must be an object: {}", describe(cx, source)));
        }
        let field = |cx: &mut Scope<'s>, key| {
            if has_property(cx, source, key)? { get(cx, source, key).map(Some) } else { Ok(None) }
        };
        let function = |cx: &mut Scope<'s>, key, role: &str| match field(cx, key)? {
            Some(value) if !value.is_callable() && !value.is_undefined() => {
                Err(type_error!(cx, "{role} must be a function: {}", describe(cx, value)))
            }
            found => Ok(found),
        };
        let keys = [name!(cx, "enumerable"), name!(cx, "configurable"), name!(cx, "value"), name!(cx, "writable")];
        let (getter_key, setter_key) = (name!(cx, "get"), name!(cx, "set"));
        let descriptor = Self {
            enumerable: field(cx, keys[0])?.map(Peek::is_truthy),
            configurable: field(cx, keys[1])?.map(Peek::is_truthy),
            value: field(cx, keys[2])?,
            writable: field(cx, keys[3])?.map(Peek::is_truthy),
            get: function(cx, getter_key, "Getter")?,
            set: function(cx, setter_key, "Setter")?,
        };
        if descriptor.is_accessor() && descriptor.is_data() {
            return Err(type_error!(
                cx,
                "Invalid property descriptor. Cannot both specify accessors and a value or writable attribute"
            ));
        }
        Ok(descriptor)
    }

    /// <https://tc39.es/ecma262/#sec-frompropertydescriptor>
    pub fn to_object<'t>(&self, cx: &mut Scope<'t>) -> Handle<'t> {
        static DATA: Template<4> = Template(["value", "writable", "enumerable", "configurable"]);
        static ACCESSOR: Template<4> = Template(["get", "set", "enumerable", "configurable"]);
        if let (Some(enumerable), Some(configurable)) =
            (self.enumerable.map(Handle::boolean), self.configurable.map(Handle::boolean))
        {
            if let (Some(value), Some(writable)) = (self.value, self.writable) {
                return DATA.create(cx, [value, Handle::boolean(writable), enumerable, configurable]);
            } else if let (Some(get), Some(set)) = (self.get, self.set) {
                return ACCESSOR.create(cx, [get, set, enumerable, configurable]);
            }
        }
        let result = object::new(cx);
        for (key, value) in [
            (name!(cx, "value"), self.value),
            (name!(cx, "writable"), self.writable.map(Handle::boolean)),
            (name!(cx, "get"), self.get),
            (name!(cx, "set"), self.set),
            (name!(cx, "enumerable"), self.enumerable.map(Handle::boolean)),
            (name!(cx, "configurable"), self.configurable.map(Handle::boolean)),
        ] {
            if let Some(value) = value {
                object::add(cx, result, key, value, Attributes::DEFAULT);
            }
        }
        result
    }
}
