//! Wrappers: one JavaScript object for each live native one, which owns one reference to it.
//!
//! A wrapper is an ordinary object, whatever the mode; [`lifetime`] decides how long it lasts. In canary mode the same
//! cell serves as the state that outlasts it: the cell *goes dormant*, gives up its reference, and becomes a wrapper
//! again if the object comes back. That is why every kind of state survives, and costs what it does on any object.

mod deaths;
mod lifetime;
pub mod types;

pub use lifetime::tidy;

use crate::calls;
use crate::home::Home;
use crate::signature::Kind;
use crate::values::{self, invalid_value};
use deaths::Listener;
use lifetime::{Mode, Record, Settings, Watch};
use perry_runtime::builtins::bigint::from_u64;
use perry_runtime::builtins::object::OBJECT_PROTOTYPE;
use perry_runtime::prelude::*;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use types::{Helper, Type, TypeId};

/// Raw: the object, or zero while the cell owns no reference.
const ADDRESS: usize = FIRST_FIELD;
/// Raw.
const TYPE: usize = FIRST_FIELD + 1;
/// What is attached there only weighs.
const WEIGHT: usize = FIRST_FIELD + 2;

static WRAPPER: Class = Class::new(Tag::Branded, 3, &OBJECT_PROTOTYPE).with_capacity(4);

#[derive(Default)]
pub struct Objects {
    settings: Cell<Settings>,
    types: RefCell<Vec<Rc<Type>>>,
    /// By the object's address. A collection reads this, so nothing is allocated while it is borrowed mutably.
    records: RefCell<FxHashMap<usize, Record>>,
    /// References that are yet to be given up, which may run any native code.
    releases: RefCell<VecDeque<(Helper, usize)>>,
    /// A major collection has ended since the records were last looked at.
    needs_sweep: Cell<bool>,
    is_tidy_posted: Cell<bool>,
    native_deaths: Cell<u64>,
}

impl Objects {
    pub fn type_of(&self, id: TypeId) -> Rc<Type> {
        self.types.borrow()[id.0 as usize].clone()
    }
}

/// Whether an address comes with a reference.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    Borrowed,
    Owned,
}

/// The object of a wrapper of that type, or of one that extends it.
#[inline(always)]
pub fn unwrap(cx: &Scope, home: &Home, id: TypeId, value: Value) -> Option<u64> {
    let actual = WRAPPER.contains(cx, value).then(|| value.word(TYPE) as usize)?;
    let fits = actual == id.0 as usize || home.objects.types.borrow()[actual].is_a(id);
    Some(value.word(ADDRESS)).filter(|&address| fits && address != 0)
}

/// For a word that goes to native code.
pub fn give_reference(home: &Home, kind: Kind, word: u64) {
    if let (Kind::Owned(id), 1..) = (kind, word) {
        home.objects.type_of(id).retain.call([word as usize]);
    }
}

/// For a word from native code that gets no wrapper.
pub fn drop_reference(home: &Home, kind: Kind, word: u64) {
    if let (Kind::Owned(id), 1..) = (kind, word) {
        home.objects.releases.borrow_mut().push_back((home.objects.type_of(id).release, word as usize));
        lifetime::post_tidy(home);
    }
}

/// The wrapper of an object, or `null`. `prototype` is that of the class which is constructing it.
pub fn wrap<'s>(
    cx: &mut Scope<'s>,
    id: TypeId,
    address: usize,
    transfer: Transfer,
    prototype: Option<Handle>,
) -> JsResult<Handle<'s>> {
    if address == 0 {
        return Ok(Handle::NULL);
    }
    let (home, wanted) = (Home::of(cx), Home::of(cx).objects.type_of(id));
    let (known, is_held) = home.objects.recall(cx, address);
    if let Some(actual) = known.map(|wrapper| type_of_wrapper(home, wrapper)).filter(|it| !it.is_related_to(&wanted)) {
        drop_reference(home, Kind::Owned(id), if transfer == Transfer::Owned { address as u64 } else { 0 });
        return Err(type_error!(cx, "A native object cannot be both a {} and a {}", actual.name, wanted.name));
    }
    // Neither call can be the object's last release.
    match (is_held, transfer) {
        (false, Transfer::Borrowed) => _ = wanted.retain.call([address]),
        (true, Transfer::Owned) => _ = wanted.release.call([address]),
        _ => {}
    }
    let wrapper = known.unwrap_or_else(|| create(cx, &wanted, address, prototype.unwrap_or(wanted.prototype.handle())));
    wrapper.set_word(ADDRESS, address as u64);
    home.objects.records.borrow_mut().get_mut(&address).into_iter().for_each(|record| record.arm(cx, wrapper));
    if known.is_some() && (prototype.is_some() || wrapper.word(TYPE) != id.0.into()) {
        refine(cx, wrapper, &wanted, prototype.unwrap_or(wanted.prototype.handle()))?;
    }
    Ok(wrapper)
}

fn type_of_wrapper(home: &Home, wrapper: Handle) -> Rc<Type> {
    home.objects.type_of(TypeId(wrapper.word(TYPE) as u32))
}

fn create<'s>(cx: &mut Scope<'s>, kind: &Rc<Type>, address: usize, prototype: Handle) -> Handle<'s> {
    let wrapper = WRAPPER.create_with_prototype(cx, prototype);
    wrapper.set_word(TYPE, kind.id.0.into());
    if kind.bytes != 0 {
        cx.attach(wrapper, WEIGHT, (), kind.bytes);
    }
    let record = Record::new(cx, kind.clone(), wrapper, !prototype.is(kind.prototype.handle()));
    Home::of(cx).objects.records.borrow_mut().insert(address, record);
    wrapper
}

/// An object may first be met as one of its base types, or in a callback while it is being constructed.
fn refine(cx: &mut Scope, wrapper: Handle, wanted: &Rc<Type>, prototype: Handle) -> JsResult<()> {
    let (home, actual) = (Home::of(cx), type_of_wrapper(Home::of(cx), wrapper));
    if !wanted.is_a(actual.id) {
        return Ok(());
    }
    wrapper.set_word(TYPE, wanted.id.0.into());
    let is_plain = object::get_prototype_of(cx, wrapper)?.is(actual.prototype.handle());
    let is_changed = is_plain && object::set_prototype_of(cx, wrapper, prototype)?;
    if let Some(record) = home.objects.records.borrow_mut().get_mut(&(wrapper.word(ADDRESS) as usize)) {
        record.kind = wanted.clone();
        record.is_extended |= is_changed && !prototype.is(wanted.prototype.handle());
    }
    Ok(())
}

fn require_wrapper(cx: &mut Scope, value: Handle) -> JsResult<usize> {
    match WRAPPER.contains(cx, value).then(|| value.word(ADDRESS)) {
        None => Err(values::invalid_type(cx, "The value is not the wrapper of a native object")),
        Some(0) => Err(invalid_value(cx, "The wrapper has been released")),
        Some(address) => Ok(address as usize),
    }
}

/// Sees that a wrapper's cell lasts as long as its object, and says whether that could be done.
pub fn make_lasting(cx: &mut Scope, wrapper: Handle) -> JsResult<bool> {
    let (address, home) = (require_wrapper(cx, wrapper)?, Home::of(cx));
    let mut records = home.objects.records.borrow_mut();
    Ok(home.objects.settings.get().mode != Mode::Canary
        || records.get_mut(&address).is_some_and(|record| record.start_watching(home, address)))
}

/// Takes the mode, the scope and the death signal.
pub fn configure<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let [mode, scope, signal] = [0, 1, 2].map(|index| describe(cx, args.get(index)));
    let mode = match &*mode {
        "rooted" => Mode::Rooted,
        "canary" => Mode::Canary,
        _ => Mode::Resurrecting,
    };
    lifetime::start(cx, Settings { mode, covers_all: scope == "all", prefers_weak: signal == "weak" });
    Ok(Handle::UNDEFINED)
}

/// Takes a bound function that gives an owned object, the prototype for its wrapper, whether the function is a method
/// whose receiver is what the object is to call as it dies, and then the arguments.
pub fn construct<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (report, home) = (from_u64(cx, deaths::report as *const () as u64), Home::of(cx));
    calls::bound(cx, args.get(0)).call(cx, report, args.skip(3), |cx, kind, word| {
        let (Kind::Owned(id), address @ 1..) = (kind, word as usize) else {
            return Err(throw_error!(cx, Plain, "The native constructor gave no object"));
        };
        let wrapper = wrap(cx, id, address, Transfer::Owned, Some(args.get(1)))?;
        if args.get(2).is_truthy()
            && home.objects.settings.get().mode == Mode::Canary
            && let Some(record @ Record { watch: Watch::None, .. }) =
                home.objects.records.borrow_mut().get_mut(&address)
        {
            record.watch = Watch::Report(Listener::expect(address, home.mailbox));
        }
        Ok(wrapper)
    })
}

/// Takes a type's id, an address, and whether that comes with a reference.
pub fn wrap_address<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let transfer = if args.get(2).is_truthy() { Transfer::Owned } else { Transfer::Borrowed };
    let (id, address) = (TypeId(to_uint32(cx, args.get(0))?), values::address(cx, args.get(1)));
    wrap(cx, id, address, transfer, None).inspect(|_| tidy(cx))
}

pub fn address_of<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_wrapper(cx, args.get(0)).map(|address| from_u64(cx, address as u64))
}

/// Ends a wrapper now. A later one has none of its state.
pub fn release<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (wrapper, home) = (args.get(0), Home::of(cx));
    if !WRAPPER.contains(cx, wrapper) || wrapper.word(ADDRESS) != 0 {
        let address = require_wrapper(cx, wrapper)?;
        drop_reference(home, Kind::Owned(type_of_wrapper(home, wrapper).id), address as u64);
        home.objects.records.borrow_mut().remove(&address).into_iter().for_each(|record| record.discard(cx));
        tidy(cx);
    }
    Ok(Handle::UNDEFINED)
}

pub fn statistics<'s>(cx: &mut Scope<'s>, _: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    static RESULT: object::Template<3> = object::Template(["liveWrappers", "canaryStates", "canaryNativeDeaths"]);
    tidy(cx);
    let figures = lifetime::take_census(cx);
    Ok(RESULT.create(cx, figures.map(|figure| cx.unsigned(figure))))
}
