//! C functions that call JavaScript.
//!
//! Those of `node:ffi` belong to their library, and end the process if they are misused, as Node's do. Those of
//! `perry:native` belong to native code, which may call them and dispose of them on any thread, even after their isolate
//! has gone. A call that is refused gives zeroes.

use crate::convention::Incoming;
use crate::home::Home;
use crate::objects;
use crate::signature::{Kind, Signature};
use crate::thunks::{self, Slot};
use crate::values::{self, invalid_value};
use perry_abi::cell::Header;
use perry_node::event_loop::phases;
use perry_runtime::builtins::bigint::from_u64;
use perry_runtime::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};

/// In an id: the callback is one of `node:ffi`.
const STRICT: u64 = 1;
// The words of a weak pair.
const KEY: usize = 1;
const FUNCTION: usize = 2;

static LAST_ID: AtomicU64 = AtomicU64::new(0);

struct Callback {
    signature: Signature,
    slot: &'static Slot,
    /// A weak pair: the function lives while the key does, and for ever if that is `true`.
    pair: Persistent,
    holds_loop: bool,
}

#[derive(Default)]
pub struct Callbacks(RefCell<FxHashMap<u64, Callback>>);

impl Callbacks {
    /// At a worker's end. The others keep their thunks until their owners dispose of them.
    pub fn free_unowned(&self) {
        self.0
            .take()
            .into_iter()
            .filter(|(id, _)| id & STRICT != 0)
            .for_each(|(id, callback)| _ = callback.slot.free(id));
    }

    fn forget(&self, cx: &Scope, id: u64) {
        if let Some(callback) = self.0.borrow_mut().remove(&id) {
            phases::hold(cx, -isize::from(callback.holds_loop));
            callback.pair.discard(cx);
        }
    }
}

fn id_of(value: Handle) -> u64 {
    value.number_value().unwrap_or_default() as u64
}

/// Takes a signature, a function, whether it is for `node:ffi`, whether it keeps the loop alive, and perhaps a wrapper
/// that is to own the function. Gives an id, the callback's address, and that of the function that disposes of it.
pub fn register<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (home, signature, holds_loop) = (Home::of(cx), Signature::read(cx, args.get(0))?, args.get(3).is_truthy());
    let key =
        if !args.get(4).is_undefined() && objects::make_lasting(cx, args.get(4))? { args.get(4) } else { Handle::TRUE };
    let pair = cx.allocate(Header::new(Tag::Vector, perry_gc::WEAK_PAIRS, 2), 3);
    pair.set_field(cx, KEY, key);
    pair.set_field(cx, FUNCTION, args.get(1));
    let id = (LAST_ID.fetch_add(1, Ordering::Relaxed) + 1) << 1 | if args.get(2).is_truthy() { STRICT } else { 0 };
    let slot = thunks::allocate(id, home.mailbox)
        .map_err(|error| throw_error!(cx, Plain, "Cannot make a callback: {error}"))?;
    home.callbacks.0.borrow_mut().insert(id, Callback { signature, slot, pair: Persistent::new(cx, pair), holds_loop });
    phases::hold(cx, holds_loop.into());
    let [pointer, dispose] = slot.addresses().map(|address| from_u64(cx, address as u64));
    Ok(array::from_handles(cx, &[cx.unsigned(id), pointer, dispose]))
}

pub fn unregister<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (id, callbacks) = (id_of(args.get(0)), &Home::of(cx).callbacks);
    let slot = callbacks.0.borrow().get(&id).map(|callback| callback.slot);
    callbacks.forget(cx, id);
    slot.into_iter().for_each(|slot| _ = slot.free(id));
    Ok(Handle::UNDEFINED)
}

/// Takes an id, and whether the callback is to keep its function alive. Says whether it still has that.
pub fn set_strong<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let pair = Home::of(cx).callbacks.0.borrow().get(&id_of(args.get(0))).map(|callback| callback.pair.get(cx));
    let Some(pair) = pair.filter(|pair| !pair.field(cx, FUNCTION).is_empty()) else { return Ok(Handle::FALSE) };
    pair.set_field(cx, KEY, if args.get(1).is_truthy() { Value::boolean(true) } else { pair.field(cx, FUNCTION) });
    Ok(Handle::TRUE)
}

/// What a callback's second address leads to.
pub extern "C" fn dispose(slot: &'static Slot) {
    if let Some((id, mailbox)) = slot.tenant() {
        Home::tell(mailbox, move |cx, home| home.callbacks.forget(cx, id));
        slot.free(id);
    }
}

/// What a callback's address leads to. It gives the word of the result.
///
/// # Safety
/// `incoming` must be the arguments of the call that is under way.
pub unsafe extern "C" fn dispatch(slot: &Slot, incoming: *const Incoming) -> u64 {
    let mut word = 0;
    let Some((id, mailbox)) = slot.tenant() else { return 0 };
    if let Some(home) = Home::here(mailbox) {
        // SAFETY: the caller's promise. The native call that led here checks afterwards.
        word = home.call_in(|cx| unsafe { enter(cx, home, id, incoming) }).unwrap_or(0);
    } else if id & STRICT != 0 {
        abort(None, "Callbacks can only be invoked on the system thread they were created on");
    } else {
        let (incoming, result) = (incoming as usize, &raw mut word as usize);
        mailbox.call(move |cx| {
            let home = Home::of(cx);
            // SAFETY: the calling thread waits, with both on its stack, until this has returned or the isolate has left it.
            unsafe { *(result as *mut u64) = enter(cx, home, id, incoming as *const _) };
            home.check(cx)
        });
    }
    word
}

/// # Safety
/// As for [`dispatch`].
unsafe fn enter(cx: &mut Scope, home: &Home, id: u64, incoming: *const Incoming) -> u64 {
    if !home.takes_callbacks() {
        return 0;
    }
    let run = |cx: &mut Scope| {
        // SAFETY: the caller's promise.
        let outcome = unsafe { run(cx, home, id, incoming) };
        if id & STRICT != 0 && outcome.is_err() {
            abort(Some(cx), "Callbacks cannot throw an exception");
        }
        outcome
    };
    home.guarded(cx, run).unwrap_or(0)
}

/// # Safety
/// As for [`dispatch`].
unsafe fn run(cx: &mut Scope, home: &Home, id: u64, incoming: *const Incoming) -> JsResult<u64> {
    let callbacks = home.callbacks.0.borrow();
    let Some(Callback { signature, pair, .. }) = callbacks.get(&id) else { return Ok(0) };
    let (function, kind, mut arguments) =
        (cx.load(pair.handle(), FUNCTION), signature.result, SmallVec::<[_; 16]>::new());
    for parameter in &signature.parameters {
        // SAFETY: the program says that the callback is called with this signature.
        let word = unsafe { Incoming::word(incoming, parameter.place) };
        match function.is_empty() {
            true => objects::drop_reference(home, parameter.kind, word),
            false => arguments.push(values::decode(cx, parameter.kind, word)?),
        }
    }
    drop(callbacks);
    if function.is_empty() {
        return Ok(0);
    }
    let result = call(cx, function, Handle::UNDEFINED, &arguments)?;
    // Nothing would keep a buffer alive for the caller.
    let is_bytes = matches!(kind, Kind::Pointer | Kind::Text) && result.is_object();
    match values::encode(cx, home, kind, result.get(cx)).filter(|_| !is_bytes) {
        _ if id & STRICT != 0 && result.has_tag(Tag::Promise) => abort(Some(cx), "Callbacks cannot return promises"),
        None if id & STRICT != 0 => abort(Some(cx), "Callback returned invalid value for declared FFI type"),
        None if matches!(kind, Kind::Pointer | Kind::Text) => {
            Err(invalid_value(cx, "The result of a callback must be a non-negative bigint or null"))
        }
        None => Err(invalid_value(cx, &format!("The result of a callback must be {}", kind.expectation(home)))),
        Some(word) => {
            objects::give_reference(home, kind, word);
            Ok(word)
        }
    }
}

fn abort(cx: Option<&Scope>, message: &str) -> ! {
    cx.into_iter().for_each(|cx| perry_node::stdio::flush(cx.isolate()));
    eprintln!("{message}");
    std::process::abort()
}
