//! Watched objects: prototypes and intrinsics. No cache stores to one behind the runtime's back, so every change comes
//! here, to clear the caches that depend on it, blow fuses, and keep the program's assumptions current.

use super::descriptor::{GETTER, SETTER};
use super::storage;
use crate::builtins::object::OBJECT_PROTOTYPE;
use crate::prelude::*;
use crate::shape::{self, Prototype, flags};
use perry_abi::cell::{function as function_abi, layout};
use perry_abi::program::{Assumption, AssumptionKind, Subject};
use perry_abi::{Builtin, Fuse};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// The assumptions whose roots are bound, by the hash of their key.
#[derive(Default)]
pub(crate) struct Assumptions(FxHashMap<u32, Vec<&'static Assumption>>);

/// Those of them that say where a value is kept.
#[derive(Default)]
struct Placements(RefCell<Vec<&'static Assumption>>);

/// The class that bound each root that has assumptions about it.
#[derive(Default)]
struct Classes(RefCell<FxHashMap<u32, Persistent>>);

/// Makes an object, or `null`, fit to be a prototype.
#[inline]
pub(crate) fn as_prototype(cx: &mut Scope, prototype: Handle) {
    if !prototype.is_null() && !shape::of(cx, prototype).has(flags::WATCHED) {
        start_watching(&mut cx.nested(), prototype);
    }
}

pub(crate) fn start_watching(cx: &mut Scope, object: Handle) {
    function::give_properties(cx, object);
    if object.header().layout == layout::DENSE_ARRAY {
        array::make_sparse(cx, object);
    }
    storage::make_dictionary(cx, object);
    let shape = shape::of(cx, object);
    // From a watched object on, a chain can be walked without allocating.
    shape.prototype(cx);
    let restrictions = shape.flags.get() & flags::RESTRICTIONS;
    storage::set_shape(
        cx,
        object,
        shape::watched(cx, shape.class, Prototype::of(cx, shape), shape.words(), shape.layout, restrictions),
    );
}

/// Follows the addition, assignment, redefinition or removal of any object's property.
#[inline]
pub(crate) fn property_changed(cx: &Scope, object: Handle, key: Key) {
    if function::has_instance_shape(object) && key == name!(cx, "prototype") {
        object.set_word(word_at(function_abi::INSTANCE_SHAPE), 0);
    }
    if shape::of(cx, object).has(flags::WATCHED) {
        watched_property_changed(cx, object, key);
    }
}

fn watched_property_changed(cx: &Scope, object: Handle, key: Key) {
    let (isolate, shape) = (cx.isolate(), shape::of(cx, object));
    isolate.caches.invalidate(key);
    if let Some(intrinsic) = shape.intrinsic.get() {
        shape.add_flags(flags::CHANGED);
        if let Some(builtin) = intrinsic.builtin_member(key) {
            isolate.blow(Fuse::Builtin(builtin));
        }
        intrinsic_changed(cx, intrinsic, Some(key));
    }
    for assumption in isolate.assumptions.borrow().0.get(&key.hash()).into_iter().flatten() {
        evaluate(cx, assumption);
    }
}

/// Follows the replacement of any object's dictionary.
pub(crate) fn table_moved(cx: &Scope, object: Handle) {
    if object.header().tag == Tag::Function && shape::of(cx, object).has(flags::WATCHED) {
        cx.isolate().state::<Placements>().0.borrow().iter().for_each(|assumption| evaluate(cx, assumption));
    }
}

/// Follows a change of any object's prototype.
pub(crate) fn everything_changed(cx: &Scope, object: Handle) {
    let shape = shape::of(cx, object);
    if let Some(intrinsic) = shape.intrinsic.get() {
        shape.add_flags(flags::CHANGED);
        intrinsic_changed(cx, intrinsic, None);
    }
    attributes_changed(cx, object);
}

/// Follows the sealing or freezing of any object.
pub(crate) fn attributes_changed(cx: &Scope, object: Handle) {
    if shape::of(cx, object).has(flags::WATCHED) {
        if OBJECT_PROTOTYPE.is(cx, object) {
            cx.isolate().blow(Fuse::ObjectPrototype);
        }
        cx.isolate().caches.invalidate_all();
        cx.isolate().assumptions.borrow().0.values().flatten().for_each(|assumption| evaluate(cx, assumption));
    }
}

/// `key` is `None` when the intrinsic's prototype has changed.
fn intrinsic_changed(cx: &Scope, intrinsic: &'static Intrinsic, key: Option<Key>) {
    let holds_elements = [Builtin::ObjectPrototype, Builtin::ArrayPrototype, Builtin::StringPrototype];
    let is_element = |key: Key| {
        key.index_value().is_some() || key.text().is_some_and(|text| text.units().next() == Some(b'-' as u16))
    };
    if key.is_none_or(is_element) && intrinsic.builtin().is_some_and(|builtin| holds_elements.contains(&builtin)) {
        cx.isolate().blow(Fuse::NoInheritedElements);
    }
    if let Some(on_change) = intrinsic.on_change {
        on_change(cx, key);
    }
}

/// Starts keeping the assumptions of a constant root that has just been bound.
pub(crate) fn start_assumptions(cx: &Scope, root: u32) {
    for assumption in assumptions_of(cx, root) {
        let hash = if assumption.key == 0 { 0 } else { Key::unrooted(assumption.key).hash() };
        cx.isolate().assumptions.borrow_mut().0.entry(hash).or_default().push(assumption);
        if matches!(assumption.kind, AssumptionKind::Vector | AssumptionKind::Index | AssumptionKind::WritableIndex) {
            cx.isolate().state::<Placements>().0.borrow_mut().push(assumption);
        }
        evaluate(cx, assumption);
    }
}

fn assumptions_of(cx: &Scope, root: u32) -> impl Iterator<Item = &'static Assumption> + use<> {
    // SAFETY: the program's tables are static.
    let all = unsafe { cx.isolate().program.assumptions.as_slice() };
    all[all.partition_point(|assumption| assumption.root < root)..]
        .iter()
        .take_while(move |assumption| assumption.root == root)
}

/// Whether code may take an instance's shape as proof that it has no such property of its own.
pub(crate) fn is_assumed_inherited(cx: &Scope, root: u32, key: Key) -> bool {
    assumptions_of(cx, root)
        .any(|assumption| assumption.key == key.bits() && assumption.kind != AssumptionKind::Addable)
}

/// Binds a new class's constant root, so that specialised code finds its assumptions true from the start.
pub(crate) fn class_created(cx: &mut Scope, class: Handle) -> JsResult<()> {
    let word = function::record(class).instance_shape;
    if word == 0 || function::create_this(&mut cx.nested(), class)?.header().shape != word {
        return Ok(());
    }
    let root = perry_abi::cell::shape::index(word);
    if assumptions_of(cx, root).any(|assumption| assumption.subject == Subject::Constructor) {
        as_prototype(cx, class);
        cx.isolate().state::<Classes>().0.borrow_mut().insert(root, Persistent::new(cx, class));
        assumptions_of(cx, root).for_each(|assumption| evaluate(cx, assumption));
    }
    Ok(())
}

fn evaluate(cx: &Scope, assumption: &Assumption) {
    cx.isolate().set_variable(assumption.variable, witness(cx, assumption).unwrap_or(Value::EMPTY));
}

/// What the assumption's variable holds while it is true.
fn witness<'h>(cx: &'h Scope, assumption: &Assumption) -> Option<Value<'h>> {
    let key = Key::unrooted(assumption.key);
    let anchor = match assumption.subject {
        Subject::Constructor => cx.isolate().state::<Classes>().0.borrow().get(&assumption.root)?.handle().get(cx),
        _ => shape::from_word(cx, assumption.root << 8).known_prototype(cx),
    };
    let skips = assumption.subject == Subject::Super || assumption.kind == AssumptionKind::Parent;
    let mut holder = if skips { shape::of(cx, anchor).known_prototype(cx) } else { anchor };
    let is_expected =
        |closure: &Value| closure.has_tag(Tag::Function) && std::ptr::eq(function::record(*closure), assumption.record);
    match assumption.kind {
        AssumptionKind::Anchor => return Some(anchor),
        AssumptionKind::Parent => return Some(holder).filter(is_expected),
        AssumptionKind::Vector | AssumptionKind::Index | AssumptionKind::WritableIndex => {
            return placement(cx, assumption.kind, holder, key);
        }
        _ => {}
    }
    let mut found = None;
    while !holder.is_null() && found.is_none() {
        let shape = shape::of(cx, holder);
        if shape.class.exotic.is_some() {
            return None;
        }
        found = storage::find(shape, holder, key).map(|(place, attributes)| (place.read(holder), attributes));
        holder = shape.known_prototype(cx);
    }
    let born = found.filter(|(_, attributes)| !attributes.has(Attributes::UNBORN));
    let accessor = born.filter(|(_, attributes)| attributes.is_accessor()).map(|(cell, _)| cell);
    match assumption.kind {
        AssumptionKind::Addable => {
            found.is_none_or(|(_, attributes)| attributes.writable()).then_some(Value::boolean(true))
        }
        AssumptionKind::Getter => Some(accessor?.at(GETTER)).filter(is_expected),
        AssumptionKind::Setter => Some(accessor?.at(SETTER)).filter(is_expected),
        _ => Some(born?.0).filter(is_expected),
    }
}

fn placement<'h>(cx: &'h Scope, kind: AssumptionKind, mut holder: Value<'h>, key: Key) -> Option<Value<'h>> {
    let must_be_own = kind == AssumptionKind::WritableIndex || key.is_private();
    let (table, entry) = loop {
        let table = holder.has_tag(Tag::Function).then(|| storage::dictionary(holder))?;
        match table.lookup(key) {
            Some(entry) => break (table, entry),
            None if must_be_own => return None,
            None => holder = shape::of(cx, holder).known_prototype(cx),
        }
    };
    let attributes =
        Some(table.attributes(entry)).filter(|it| !it.has(Attributes::ACCESSOR.with(Attributes::UNBORN)))?;
    if kind == AssumptionKind::WritableIndex {
        if !attributes.writable() || table.0.at(entry + 1).is_callable() || key == name!(cx, "prototype") {
            return None;
        }
        // No cache may keep a value that generated code changes unseen.
        table.set_attributes(entry, attributes.with(Attributes::VOLATILE));
        cx.isolate().caches.invalidate(key);
    }
    Some(if kind == AssumptionKind::Vector { table.0 } else { Value::int(entry as i32) })
}
