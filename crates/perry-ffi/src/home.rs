//! What an isolate keeps for native code, and the crossings between the two.
//!
//! Invariant: `top` is set exactly while the isolate's thread is in native code that may call back, and is then the
//! first free slot of the shadow stack. No `RefCell` is borrowed across a crossing.

use crate::callbacks::Callbacks;
use crate::convention;
use crate::objects::Objects;
use perry_node::event_loop::{mailbox::Mailbox, reactor};
use perry_node::process;
use perry_node::threads::exit::{self, NativeHooks};
use perry_runtime::Isolate;
use perry_runtime::prelude::*;
use std::cell::{Cell, OnceCell};
use std::ptr;

pub struct Home {
    isolate: *const Isolate,
    pub mailbox: Mailbox,
    top: Cell<*mut u64>,
    /// For the innermost callback that is running, or zero.
    landing: Cell<usize>,
    /// A callback has thrown or been abandoned, so the native call beneath it must not return as usual.
    is_disturbed: Cell<bool>,
    exception: Cell<Option<Persistent>>,
    is_ending: Cell<bool>,
    pub spare_bytes: Cell<Vec<u8>>,
    pub callbacks: Callbacks,
    pub objects: Objects,
}

thread_local! {
    static CURRENT: Cell<*const Home> = const { Cell::new(ptr::null()) };
}

impl Home {
    pub fn of<'s>(cx: &Scope<'s>) -> &'s Home {
        cx.isolate().state::<OnceCell<Box<Home>>>().get_or_init(|| {
            let home = Box::new(Home {
                isolate: cx.isolate(),
                mailbox: reactor::get(cx).mailbox,
                top: Cell::default(),
                landing: Cell::new(0),
                is_disturbed: Cell::new(false),
                exception: Cell::new(None),
                is_ending: Cell::new(false),
                spare_bytes: Cell::default(),
                callbacks: Callbacks::default(),
                objects: Objects::default(),
            });
            CURRENT.set(&*home);
            exit::use_native_hooks(NativeHooks { abandon_callback, release: end_worker });
            // A library's exit handlers may join threads that are waiting in a callback.
            process::before_process_ends(cx, |cx| {
                CURRENT.take();
                reactor::get(cx).inbox.close();
            });
            home
        })
    }

    /// The home of the isolate that this thread is in, if it is that one. Such a thread takes no pin.
    pub fn here<'a>(mailbox: Mailbox) -> Option<&'a Home> {
        // SAFETY: the pointer is cleared before the isolate is dropped.
        unsafe { CURRENT.get().as_ref() }.filter(|home| home.mailbox == mailbox)
    }

    /// Runs native code, whose callbacks may collect. [`check`](Self::check) must follow.
    #[inline(always)]
    pub fn call_out<R>(&self, cx: &mut Scope, native: impl FnOnce() -> R) -> R {
        self.top.set(cx.top());
        let result = native();
        self.top.set(ptr::null_mut());
        result
    }

    #[inline(always)]
    pub fn is_disturbed(&self) -> bool {
        self.is_disturbed.get()
    }

    /// Throws what a callback threw, or carries on ending the worker.
    #[inline(always)]
    pub fn check(&self, cx: &Scope) -> JsResult<()> {
        if self.is_disturbed() { self.resume_disturbance(cx) } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    fn resume_disturbance(&self, cx: &Scope) -> JsResult<()> {
        exit::leave_if_told();
        self.is_disturbed.set(false);
        self.exception.take().map_or(Ok(()), |exception| Err(cx.throw(exception.release(cx))))
    }

    /// Whether a callback is running, and so native frames, which may hold locks, are on the stack.
    pub fn is_in_callback(&self) -> bool {
        self.landing.get() != 0
    }

    pub fn takes_callbacks(&self) -> bool {
        !self.is_ending.get() && !self.is_disturbed() && !exit::is_told()
    }

    /// Runs `body` on behalf of the native code that this thread is in, unless that may not call back.
    pub fn call_in<R>(&self, body: impl FnOnce(&mut Scope) -> R) -> Option<R> {
        let top = Some(self.top.take()).filter(|top| !top.is_null())?;
        // SAFETY: the isolate outlives its home; by the invariant, the slots from `top` on are free, and the scope that
        // owns the others is not used until the native code returns.
        let result = body(&mut unsafe { Scope::enter(&*self.isolate, top) });
        self.top.set(top);
        Some(result)
    }

    /// Has an isolate forget something: at once if this thread is in it, and otherwise when its loop next turns. If its
    /// gate has closed there is nothing left to forget. `action` must not allocate in the heap.
    pub fn tell(mailbox: Mailbox, action: impl Fn(&Scope, &Home) + Send + 'static) {
        if Home::here(mailbox).and_then(|home| home.call_in(|cx| action(cx, home))).is_none() {
            mailbox.post(move |cx| {
                action(cx, Home::of(cx));
                Ok(())
            });
        }
    }

    /// Runs JavaScript that a worker's end must return from, since native frames wait for it. It gives nothing then, or
    /// if it throws, and [`check`](Self::check) must follow.
    pub fn guarded<R>(&self, cx: &mut Scope, body: impl FnOnce(&mut Scope) -> JsResult<R>) -> Option<R> {
        unsafe extern "C" fn run<F: FnOnce()>(body: *mut ()) {
            // SAFETY: `guard_with` passes its own variable.
            unsafe { &mut *body.cast::<Option<F>>() }.take().into_iter().for_each(|body| body());
        }
        fn guard_with<F: FnOnce()>(body: F, landing: *mut usize) {
            // SAFETY: `run` takes this type, and the landing is a cell of the home.
            unsafe { convention::guard(ptr::from_mut(&mut Some(body)).cast(), run::<F>, landing) };
        }
        let (outer, mut outcome) = (self.landing.get(), None);
        guard_with(|| outcome = Some(body(&mut cx.nested())), self.landing.as_ptr());
        self.landing.set(outer);
        match outcome {
            Some(Ok(result)) => return Some(result),
            Some(Err(thrown)) => self.exception.set(Some(Persistent::new(cx, cx.catch(thrown)))),
            None => {}
        }
        self.is_disturbed.set(true);
        None
    }
}

fn abandon_callback() {
    // SAFETY: as in `here`.
    if let Some(home) = unsafe { CURRENT.get().as_ref() }.filter(|home| home.is_in_callback()) {
        // SAFETY: a landing is set only while its guard is under way, and a worker always leaves such frames behind.
        unsafe { convention::abandon(home.landing.get()) }
    }
}

fn end_worker(cx: &Scope) {
    let home = Home::of(cx);
    home.is_ending.set(true);
    // A release may dispose of a callback, which then clears its slot here at once.
    home.top.set(cx.top());
    home.objects.release_all();
    home.top.take();
    home.callbacks.free_unowned();
    CURRENT.take();
}
