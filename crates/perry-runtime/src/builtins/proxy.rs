//! <https://tc39.es/ecma262/#sec-proxy-objects>

use super::object::OBJECT_PROTOTYPE;
use crate::object::{Template, cache, storage};
use crate::prelude::*;
use rustc_hash::FxHashSet;

/// Both are `null` once the proxy is revoked. A callable proxy has its record before them.
pub const TARGET: usize = FIRST_FIELD + 1;
pub const HANDLER: usize = FIRST_FIELD + 2;

// A proxy's own prototype is never read.
static PLAIN: Class = Class::new(Tag::Proxy, 3, &OBJECT_PROTOTYPE).with_exotic(&Traps);
static CALLABLE: Class = Class::new(Tag::CallableProxy, 3, &OBJECT_PROTOTYPE).with_exotic(&Traps);
static CALLS: Native = Native::new("", 0, enter);
static CONSTRUCTS: Native = Native::constructor("", 0, enter);

pub static PROXY: Intrinsic = Intrinsic::constructor_without_prototype(
    &Native::constructor("Proxy", 2, |cx, _, args| {
        function::require_new(cx, args, "Proxy").and_then(|()| create(cx, args))
    }),
    &[Member::method("revocable", 2, revocable)],
);

#[inline]
pub fn is_proxy(value: impl Peek) -> bool {
    matches!(value.tag(), Some(Tag::Proxy | Tag::CallableProxy))
}

pub(crate) fn is_array(cx: &mut Scope, proxy: Handle) -> JsResult<bool> {
    let mut target = proxy.get(cx);
    while is_proxy(target) {
        target = target.at(TARGET);
    }
    if target.is_null() { Err(revoked(cx, "IsArray")) } else { Ok(target.has_tag(Tag::Array)) }
}

fn revoked(cx: &mut Scope, operation: impl std::fmt::Display) -> Thrown {
    type_error!(cx, "Cannot perform '{operation}' on a proxy that has been revoked")
}

fn create<'s>(cx: &mut Scope<'s>, args: Args) -> JsResult<Handle<'s>> {
    let (target, handler) = (args.get(0), args.get(1));
    if !target.is_object() || !handler.is_object() {
        return Err(type_error!(cx, "Cannot create proxy with a non-object as target or handler"));
    }
    let proxy = if target.is_callable() { &CALLABLE } else { &PLAIN }.create(cx);
    function::initialise(
        cx,
        proxy,
        if function::is_constructor(target) { &CONSTRUCTS } else { &CALLS }.record(),
        Value::EMPTY,
    );
    proxy.set_field(cx, TARGET, target);
    proxy.set_field(cx, HANDLER, handler);
    Ok(proxy)
}

fn revocable<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    static RESULT: Template<2> = Template(["proxy", "revoke"]);
    static REVOKE: Native = Native::new("", 0, |cx, _, args| {
        args.captured(cx, 0).set_fields(cx, TARGET, &[Value::NULL; 2]);
        Ok(Handle::UNDEFINED)
    });
    let proxy = create(cx, args)?;
    let revoke = function::new_native(cx, &REVOKE, &[proxy]);
    Ok(RESULT.create(cx, [proxy, revoke]))
}

/// One of a handler's traps, which it may lack.
struct Trap<'s> {
    name: Key<'static>,
    target: Handle<'s>,
    handler: Handle<'s>,
    function: Option<Handle<'s>>,
}

impl<'s> Trap<'s> {
    #[inline(always)]
    fn find(cx: &mut Scope<'s>, proxy: Handle, name: Key<'static>) -> JsResult<Self> {
        cx.check_stack()?;
        let (target, handler) = (cx.load(proxy, TARGET), cx.load(proxy, HANDLER));
        if handler.is_null() {
            return Err(revoked(cx, name));
        }
        Ok(Self { name, target, handler, function: get_method(cx, handler, name)? })
    }

    /// Passes the target, the key if there is one, and the rest. `None` if there is no such trap.
    #[inline(always)]
    fn call(&self, cx: &mut Scope<'s>, key: Option<Key>, rest: &[Handle]) -> JsResult<Option<Handle<'s>>> {
        let Some(function) = self.function else { return Ok(None) };
        let first = [self.target, key.map_or(Handle::UNDEFINED, |key| key.to_value(cx))];
        call_with(cx, function, self.handler, (&first[..1 + key.is_some() as usize], rest)).map(Some)
    }

    /// Throws unless an invariant holds. In `complaint`, a `%` stands for the key.
    fn require(&self, cx: &mut Scope, holds: bool, key: Option<Key>, complaint: &str) -> JsResult<()> {
        if holds {
            return Ok(());
        }
        Err(type_error!(
            cx,
            "'{}' on proxy: {}",
            self.name,
            complaint.replace('%', &key.map(|key| key.to_string()).unwrap_or_default())
        ))
    }

    /// The checks for a trap that says the target lacks a property which it has.
    fn require_may_hide(&self, cx: &mut Scope, key: Key, claim: &str) -> JsResult<()> {
        let Some(property) = object::get_own_property(cx, self.target, key)? else { return Ok(()) };
        if property.attributes.configurable() && !is_proxy(self.target) && object::is_extensible(cx, self.target)? {
            return Ok(());
        }
        self.require(
            cx,
            property.attributes.configurable(),
            Some(key),
            &[claim, " which exists in the proxy target as non-configurable"].concat(),
        )?;
        let is_extensible = object::is_extensible(cx, self.target)?;
        self.require(cx, is_extensible, Some(key), &[claim, " but the proxy target is not extensible"].concat())
    }

    /// A property of the target that cannot be reconfigured.
    fn fixed_property(&self, cx: &mut Scope<'s>, key: Key) -> JsResult<Option<OwnProperty<'s>>> {
        if self.target.has_tag(Tag::Object) && key.index_value().is_none() {
            let found = storage::find(crate::shape::of(cx, self.target), self.target.get(cx), key);
            if found.is_none_or(|(_, attributes)| attributes.configurable()) {
                return Ok(None);
            }
        }
        Ok(object::get_own_property(cx, self.target, key)?.filter(|property| !property.attributes.configurable()))
    }
}

fn enter<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let new_target = args.new_target().to_option();
    let trap =
        Trap::find(cx, args.callee(), if new_target.is_some() { name!(cx, "construct") } else { name!(cx, "apply") })?;
    if trap.function.is_none() {
        return match new_target {
            Some(new_target) => construct_with(cx, trap.target, args, new_target),
            None => call_with(cx, trap.target, this, args),
        };
    }
    let list = array::from_args(cx, args);
    let result = trap
        .call(cx, None, &new_target.map_or([this, list], |new_target| [list, new_target]))?
        .unwrap_or(Handle::UNDEFINED);
    if new_target.is_some() && !result.is_object() {
        return Err(type_error!(cx, "proxy [[Construct]] must return an object"));
    }
    Ok(result)
}

/// <https://tc39.es/ecma262/#sec-proxy-object-internal-methods-and-internal-slots>
struct Traps;

impl Exotic for Traps {
    fn intercepts(&self, _: Key) -> bool {
        true
    }

    fn get_prototype_of<'s>(&self, cx: &mut Scope<'s>, proxy: Handle) -> JsResult<Handle<'s>> {
        let trap = Trap::find(cx, proxy, name!(cx, "getPrototypeOf"))?;
        let Some(prototype) = trap.call(cx, None, &[])? else { return object::get_prototype_of(cx, trap.target) };
        trap.require(cx, prototype.is_object() || prototype.is_null(), None, "trap returned neither object nor null")?;
        let holds = object::is_extensible(cx, trap.target)? || object::get_prototype_of(cx, trap.target)?.is(prototype);
        trap.require(cx, holds, None, "proxy target is non-extensible but the trap did not return its actual prototype")
            .map(|()| prototype)
    }

    fn set_prototype_of(&self, cx: &mut Scope, proxy: Handle, prototype: Handle) -> JsResult<bool> {
        let trap = Trap::find(cx, proxy, name!(cx, "setPrototypeOf"))?;
        let Some(result) = trap.call(cx, None, &[prototype])? else {
            return object::set_prototype_of(cx, trap.target, prototype);
        };
        let holds = !result.is_truthy()
            || object::is_extensible(cx, trap.target)?
            || object::get_prototype_of(cx, trap.target)?.is(prototype);
        trap.require(
            cx,
            holds,
            None,
            "trap returned truish for setting a new prototype on the non-extensible proxy target",
        )
        .map(|()| result.is_truthy())
    }

    fn is_extensible(&self, cx: &mut Scope, proxy: Handle) -> JsResult<bool> {
        let trap = Trap::find(cx, proxy, name!(cx, "isExtensible"))?;
        let (claimed, actual) = (trap.call(cx, None, &[])?, object::is_extensible(cx, trap.target)?);
        let holds = claimed.is_none_or(|claimed| claimed.is_truthy() == actual);
        trap.require(
            cx,
            holds,
            None,
            &format!("trap result does not reflect extensibility of proxy target (which is '{actual}')"),
        )
        .map(|()| actual)
    }

    fn prevent_extensions(&self, cx: &mut Scope, proxy: Handle) -> JsResult<bool> {
        let trap = Trap::find(cx, proxy, name!(cx, "preventExtensions"))?;
        let Some(result) = trap.call(cx, None, &[])? else { return object::prevent_extensions(cx, trap.target) };
        let holds = !result.is_truthy() || !object::is_extensible(cx, trap.target)?;
        trap.require(cx, holds, None, "trap returned truish but the proxy target is extensible")
            .map(|()| result.is_truthy())
    }

    fn get_own_property<'s>(&self, cx: &mut Scope<'s>, proxy: Handle, key: Key) -> JsResult<Option<OwnProperty<'s>>> {
        let trap = Trap::find(cx, proxy, name!(cx, "getOwnPropertyDescriptor"))?;
        let Some(result) = trap.call(cx, Some(key), &[])? else {
            return object::get_own_property(cx, trap.target, key);
        };
        if result.is_undefined() {
            return trap.require_may_hide(cx, key, "trap returned undefined for property '%'").map(|()| None);
        }
        trap.require(cx, result.is_object(), Some(key), "trap returned neither object nor undefined for property '%'")?;
        let (actual, is_extensible) =
            (object::get_own_property(cx, trap.target, key)?, object::is_extensible(cx, trap.target)?);
        let claimed = Descriptor::from_object(cx, result)?.apply(cx, None);
        let holds = claimed.to_descriptor(cx).is_compatible(cx, is_extensible, actual);
        trap.require(cx, holds, Some(key), "trap returned descriptor for property '%' that is incompatible with the existing property in the proxy target")?;
        if !claimed.attributes.configurable() {
            let holds = actual.is_some_and(|actual| !actual.attributes.configurable());
            trap.require(cx, holds, Some(key), "trap reported non-configurability for property '%' which is either non-existent or configurable in the proxy target")?;
            let holds = claimed.attributes.writable() || actual.is_some_and(|actual| !actual.attributes.writable());
            trap.require(cx, holds, Some(key), "trap reported non-configurable and writable for property '%' which is non-configurable, non-writable in the proxy target")?;
        }
        Ok(Some(claimed))
    }

    fn define_own_property(&self, cx: &mut Scope, proxy: Handle, key: Key, descriptor: &Descriptor) -> JsResult<bool> {
        let trap = Trap::find(cx, proxy, name!(cx, "defineProperty"))?;
        if trap.function.is_none() {
            return object::define_own_property(cx, trap.target, key, descriptor);
        }
        let description = descriptor.to_object(cx);
        if !trap.call(cx, Some(key), &[description])?.is_some_and(Peek::is_truthy) {
            return Ok(false);
        }
        let (actual, is_extensible) =
            (object::get_own_property(cx, trap.target, key)?, object::is_extensible(cx, trap.target)?);
        trap.require(
            cx,
            actual.is_some() || is_extensible,
            Some(key),
            "trap returned truish for adding property '%'  to the non-extensible proxy target",
        )?;
        let holds = descriptor.is_compatible(cx, is_extensible, actual);
        trap.require(cx, holds, Some(key), "trap returned truish for adding property '%'  that is incompatible with the existing property in the proxy target")?;
        let fixed = actual.filter(|actual| !actual.attributes.configurable());
        let holds = descriptor.configurable != Some(false) || fixed.is_some();
        trap.require(cx, holds, Some(key), "trap returned truish for defining non-configurable property '%' which is either non-existent or configurable in the proxy target")?;
        let holds = descriptor.writable != Some(false) || fixed.is_none_or(|fixed| !fixed.attributes.writable());
        trap.require(cx, holds, Some(key), "trap returned truish for defining non-configurable property '%' which cannot be non-writable, unless there exists a corresponding non-configurable, non-writable own property of the target object.").map(|()| true)
    }

    fn has(&self, cx: &mut Scope, proxy: Handle, key: Key) -> JsResult<bool> {
        let trap = Trap::find(cx, proxy, name!(cx, "has"))?;
        match trap.call(cx, Some(key), &[])?.map(Peek::is_truthy) {
            None => has_property(cx, trap.target, key),
            Some(true) => Ok(true),
            Some(false) => trap.require_may_hide(cx, key, "trap returned falsish for property '%'").map(|()| false),
        }
    }

    fn get<'s>(&self, cx: &mut Scope<'s>, proxy: Handle, key: Key, receiver: Handle) -> JsResult<Handle<'s>> {
        let trap = Trap::find(cx, proxy, name!(cx, "get"))?;
        let Some(value) = trap.call(cx, Some(key), &[receiver])? else {
            let cached =
                key.index_value().is_none().then(|| cache::try_load(cx, trap.target.get(cx), key, None)).flatten();
            return match cached {
                Some(value) => Ok(cx.root(value)),
                None if key.index_value().is_none() => cache::load(cx, trap.target, key, receiver, None),
                None => object::get(cx, trap.target, key, receiver),
            };
        };
        match trap.fixed_property(cx, key)? {
            Some(fixed) if fixed.is_accessor() && fixed.getter(cx).is_undefined() && !value.is_undefined() => {
                Err(type_error!(
                    cx,
                    "'get' on proxy: property '{key}' is a non-configurable accessor property on the proxy target and does not have a getter function, but the trap did not return 'undefined' (got '{}')",
                    describe(cx, value),
                ))
            }
            Some(fixed) if contradicts(cx, fixed, value) => Err(type_error!(
                cx,
                "'get' on proxy: property '{key}' is a read-only and non-configurable data property on the proxy target but the proxy did not return its actual value (expected '{}' but got '{}')",
                describe(cx, fixed.value),
                describe(cx, value),
            )),
            _ => Ok(value),
        }
    }

    fn set(&self, cx: &mut Scope, proxy: Handle, key: Key, value: Handle, receiver: Handle) -> JsResult<bool> {
        let trap = Trap::find(cx, proxy, name!(cx, "set"))?;
        let Some(result) = trap.call(cx, Some(key), &[value, receiver])? else {
            return object::set(cx, trap.target, key, value, receiver);
        };
        if result.is_truthy()
            && let Some(fixed) = trap.fixed_property(cx, key)?
        {
            let holds = !contradicts(cx, fixed, value);
            trap.require(cx, holds, Some(key), "trap returned truish for property '%' which exists in the proxy target as a non-configurable and non-writable data property with a different value")?;
            let holds = !fixed.is_accessor() || !fixed.setter(cx).is_undefined();
            trap.require(cx, holds, Some(key), "trap returned truish for property '%' which exists in the proxy target as a non-configurable and non-writable accessor property without a setter")?;
        }
        Ok(result.is_truthy())
    }

    fn delete(&self, cx: &mut Scope, proxy: Handle, key: Key) -> JsResult<bool> {
        let trap = Trap::find(cx, proxy, name!(cx, "deleteProperty"))?;
        match trap.call(cx, Some(key), &[])?.map(Peek::is_truthy) {
            None => object::delete(cx, trap.target, key),
            Some(false) => Ok(false),
            Some(true) => trap.require_may_hide(cx, key, "trap returned truish for property '%'").map(|()| true),
        }
    }

    fn own_keys<'s>(&self, cx: &mut Scope<'s>, proxy: Handle) -> JsResult<Keys<'s>> {
        let trap = Trap::find(cx, proxy, name!(cx, "ownKeys"))?;
        let Some(result) = trap.call(cx, None, &[])? else { return object::own_keys(cx, trap.target) };
        let keys = keys_from_array_like(cx, result)?;
        let mut unchecked = FxHashSet::default();
        let repeated = keys.iter().find(|key| !unchecked.insert(key.bits()));
        trap.require(cx, repeated.is_none(), repeated, "trap returned duplicate entries")?;
        let is_extensible = object::is_extensible(cx, trap.target)?;
        let mut missing = None;
        for key in object::own_keys(cx, trap.target)?.iter() {
            let is_fixed = object::get_own_property(&mut cx.nested(), trap.target, key)?
                .is_some_and(|property| !property.attributes.configurable());
            if !unchecked.remove(&key.bits()) && (is_fixed || !is_extensible) {
                missing = missing.or(Some(key));
            }
        }
        trap.require(cx, missing.is_none(), missing, "trap result did not include '%'")?;
        trap.require(
            cx,
            is_extensible || unchecked.is_empty(),
            None,
            "trap returned extra keys but proxy target is non-extensible",
        )
        .map(|()| keys)
    }
}

/// Whether a property is read-only data with another value.
fn contradicts(cx: &Scope, fixed: OwnProperty, value: Handle) -> bool {
    !fixed.is_accessor() && !fixed.attributes.writable() && !same_value(fixed.value.get(cx), value.get(cx))
}

fn keys_from_array_like<'s>(cx: &mut Scope<'s>, list: Handle) -> JsResult<Keys<'s>> {
    super::object::require_object(cx, list, "CreateListFromArrayLike")?;
    let keys = Keys::new(cx, 0);
    for index in 0..length_of_array_like(cx, list)? {
        let cx = &mut *cx.nested();
        let element = get_index(cx, list, index)?;
        if !element.is_string() && !element.is_symbol() {
            return Err(type_error!(cx, "{} is not a valid property name", describe(cx, element)));
        }
        let key = to_property_key(cx, element)?;
        keys.push(cx, key);
    }
    Ok(keys)
}
