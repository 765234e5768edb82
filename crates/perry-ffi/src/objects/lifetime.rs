//! How long a wrapper and its state last.
//!
//! During a major collection, [`revive`] only chooses cells to keep. Afterwards, [`tidy`] sees which wrappers have died,
//! and releases their objects.
//!
//! An object cannot die while its wrapper owns it. So nothing watches for the first write to a wrapper: it is enough to
//! see that there has been one, and to start watching the object, before that reference is given up.

use super::deaths::{Listener, WeakReference};
use super::types::Type;
use super::{ADDRESS, Objects};
use crate::home::Home;
use perry_abi::cell::{Header, object::EXTENSION};
use perry_gc::Reviver;
use perry_runtime::prelude::*;
use std::rc::Rc;

// The keys of a record's two weak pairs. Only the second has a value, so only that one outlasts going dormant.
const WRAPPER: usize = 1;
const STATE: usize = 3;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Resurrecting,
    Rooted,
    Canary,
}

#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub mode: Mode,
    pub covers_all: bool,
    pub prefers_weak: bool,
}

/// In canary mode, what tells of an object's death. There is a state exactly while something does.
pub enum Watch {
    None,
    /// The object takes neither signal, or its token has been removed. Its properties go with its wrapper.
    Refused,
    Report(Listener),
    Weak(WeakReference),
}

pub struct Record {
    pub kind: Rc<Type>,
    pairs: Persistent,
    /// The record owns a reference to the object.
    is_held: bool,
    /// It was constructed by a class that extends the type.
    pub is_extended: bool,
    pub watch: Watch,
}

impl Record {
    pub fn new(cx: &mut Scope, kind: Rc<Type>, wrapper: Handle, is_extended: bool) -> Self {
        let pairs = cx.allocate(Header::new(Tag::Vector, perry_gc::WEAK_PAIRS, 4), 5);
        pairs.set_fields(cx, STATE, &[wrapper.get(cx), Value::boolean(true)]);
        Self { kind, pairs: Persistent::new(cx, pairs), is_held: true, is_extended, watch: Watch::None }
    }

    /// The caller has seen to the reference.
    pub fn arm(&mut self, cx: &Scope, wrapper: Handle) {
        self.is_held = true;
        self.pairs.handle().set_field(cx, WRAPPER, wrapper);
    }

    /// The caller sees to the reference.
    fn disarm(&mut self) {
        self.is_held = false;
        self.cell().into_iter().for_each(|cell| cell.set_word(ADDRESS, 0));
    }

    pub fn discard(mut self, cx: &Scope) {
        self.disarm();
        self.pairs.discard(cx);
    }

    /// It must not be kept across a collection.
    fn cell(&self) -> Option<Value<'_>> {
        // SAFETY: the word is a value, and no caller allocates while it has a record.
        Some(unsafe { Value::from_bits(self.pairs.handle().word(STATE)) }).filter(|cell| !cell.is_null())
    }

    fn has_wrapper(&self) -> bool {
        self.pairs.handle().word(WRAPPER) != Value::NULL.bits()
    }

    fn is_watched(&self) -> bool {
        matches!(self.watch, Watch::Report(_) | Watch::Weak(_))
    }

    fn has_heard(&self) -> bool {
        matches!(&self.watch, Watch::Report(listener) if listener.has_heard())
    }

    /// Whether canary mode keeps the cell for the object's sake. Being the key of a map gives it an extension.
    fn has_state(&self, settings: Settings) -> bool {
        let is_written =
            |cell: Value| cell.header().shape != self.kind.birth_shape || cell.word(word_at(EXTENSION)) != 0;
        match self.watch {
            Watch::None => self.is_extended || settings.covers_all && self.cell().is_some_and(is_written),
            Watch::Refused => false,
            _ => !self.has_heard(),
        }
    }

    /// Says whether the object is now watched. The record must own a reference.
    pub fn start_watching(&mut self, home: &Home, address: usize) -> bool {
        let (settings, kind) = (home.objects.settings.get(), &self.kind);
        if matches!(self.watch, Watch::None) && (self.is_extended || settings.covers_all) {
            let token = || Listener::attach(address, kind.token?, home.mailbox).map(Watch::Report);
            let weak = || {
                let weak = WeakReference::new(address, kind.weak?);
                kind.release.call([weak.upgrade()?]);
                Some(Watch::Weak(weak))
            };
            let signal = || if settings.prefers_weak { weak().or_else(token) } else { token().or_else(weak) };
            self.watch =
                Listener::overhear(address, home.mailbox).map(Watch::Report).or_else(signal).unwrap_or(Watch::Refused);
        }
        self.is_watched()
    }
}

pub fn start(cx: &Scope, settings: Settings) {
    let home = Home::of(cx);
    home.objects.settings.set(settings);
    // SAFETY: `revive` takes a home, which the isolate keeps for as long as it collects, and allocates no cell.
    unsafe { cx.isolate().on_marking((revive, std::ptr::from_ref(home).cast())) };
}

/// # Safety
/// `home` must be that of the isolate which is collecting.
unsafe fn revive(home: *const (), marking: &mut Reviver) {
    // SAFETY: the caller's promise.
    let home = unsafe { &*home.cast::<Home>() };
    let (records, settings) = (home.objects.records.borrow(), home.objects.settings.get());
    if marking.is_complete && !records.is_empty() {
        home.objects.needs_sweep.set(true);
        post_tidy(home);
    }
    if marking.is_complete == (settings.mode == Mode::Rooted) {
        return;
    }
    let wanted = records.iter().filter_map(|(&address, record)| {
        let cell = record.cell().map(Peek::bits).filter(|&cell| marking.is_unmarked(cell))?;
        // State whose wrapper is the object's only owner is no root, so it may refer to that wrapper.
        let has_other_owners = || !record.is_held || record.kind.is_shared(address) != Some(false);
        ((settings.mode != Mode::Canary || record.has_state(settings)) && has_other_owners()).then_some(cell)
    });
    let wanted: Vec<_> = wanted.collect();
    match settings.mode {
        Mode::Canary => marking.keep_contents(&wanted),
        _ => wanted.into_iter().for_each(|cell| marking.keep(cell)),
    }
}

/// Has the loop call [`tidy`].
pub fn post_tidy(home: &Home) {
    if !home.objects.is_tidy_posted.replace(true) {
        home.mailbox.post(|cx| {
            Home::of(cx).objects.is_tidy_posted.set(false);
            tidy(cx);
            Ok(())
        });
    }
}

/// Releases the objects of dead wrappers, unless native frames are on the stack. A worker may end here.
pub fn tidy(cx: &mut Scope) {
    let home = Home::of(cx);
    if home.is_in_callback() {
        return;
    }
    if home.objects.needs_sweep.take() {
        home.objects.sweep(cx, home);
    }
    let next = || home.objects.releases.borrow_mut().pop_front();
    while let Some((release, address)) = next() {
        home.call_out(cx, || release.call([address]));
        // What a callback throws here has no caller to go to.
        if let Err(thrown) = home.check(cx) {
            let cx = &*cx.nested();
            jobs::enqueue(
                cx,
                |cx, [error, ..]| Err(cx.throw(error)),
                [cx.catch(thrown).get(cx), Value::EMPTY, Value::EMPTY],
            );
        }
    }
}

/// The live wrappers, the states, and the deaths that have ended a state.
pub fn take_census(cx: &Scope) -> [u64; 3] {
    let (home, mut wrappers, mut states) = (Home::of(cx), 0, 0);
    let (settings, objects) = (home.objects.settings.get(), &home.objects);
    let heard: Vec<_> =
        objects.records.borrow().iter().filter(|(_, it)| it.has_heard()).map(|(&address, _)| address).collect();
    heard.into_iter().for_each(|address| objects.note_report(cx, address));
    for (&address, record) in objects.records.borrow_mut().iter_mut() {
        wrappers += u64::from(record.has_wrapper());
        states += u64::from(
            settings.mode == Mode::Canary && record.has_state(settings) && record.start_watching(home, address),
        );
    }
    [wrappers, states, objects.native_deaths.get()]
}

impl Objects {
    fn sweep(&self, cx: &Scope, home: &Home) {
        let (mut records, mut releases) = (self.records.borrow_mut(), self.releases.borrow_mut());
        let has_ended = |&address: &usize, record: &mut Record| {
            if record.is_held && !record.has_wrapper() {
                let lasts = record.is_watched() || record.cell().is_some() && record.start_watching(home, address);
                record.disarm();
                releases.push_back((record.kind.release, address));
                return !lasts;
            }
            let (Watch::Weak(weak), false) = (&record.watch, record.is_held) else { return false };
            let object = weak.upgrade();
            releases.extend(object.map(|object| (record.kind.release, object)));
            self.native_deaths.update(|deaths| deaths + u64::from(object.is_none()));
            object.is_none()
        };
        records.extract_if(has_ended).for_each(|(_, record)| record.discard(cx));
    }

    /// An object at this address has reported, though the record there may by now be another's.
    pub fn note_report(&self, cx: &Scope, address: usize) {
        let mut records = self.records.borrow_mut();
        match records.get_mut(&address).filter(|record| record.has_heard()) {
            Some(record) if record.is_held => record.watch = Watch::Refused,
            Some(_) => {
                records.remove(&address).into_iter().for_each(|record| record.discard(cx));
                self.native_deaths.update(|deaths| deaths + 1);
            }
            None => {}
        }
    }

    /// The cell that the live object at this address has had, and whether a reference to it is already owned. Without a
    /// cell, no record is left.
    pub fn recall<'s>(&self, cx: &Scope<'s>, address: usize) -> (Option<Handle<'s>>, bool) {
        let mut records = self.records.borrow_mut();
        let Some(record) = records.get(&address) else { return (None, false) };
        let is_same = record.is_held
            || match &record.watch {
                Watch::Report(listener) => listener.recognises(address),
                Watch::Weak(weak) => weak.upgrade().inspect(|&object| _ = record.kind.release.call([object])).is_some(),
                Watch::None | Watch::Refused => false,
            };
        let (cell, is_held) = (record.cell().filter(|_| is_same).map(|cell| cx.root(cell)), record.is_held);
        if cell.is_none() {
            records.remove(&address).into_iter().for_each(|record| record.discard(cx));
            self.native_deaths.update(|deaths| deaths + u64::from(!is_same));
        }
        (cell, is_held)
    }

    /// At a worker's end. The states go first, so that no death finds one.
    pub fn release_all(&self) {
        let held = self.records.take().into_iter().filter(|(_, record)| record.is_held);
        let mut releases = self.releases.take();
        releases.extend(held.map(|(address, record)| (record.kind.release, address)));
        releases.into_iter().for_each(|(release, address)| _ = release.call([address]));
    }
}
