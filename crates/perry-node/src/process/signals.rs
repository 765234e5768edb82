//! Signals: their names, and their way to the listeners of `process`.

use crate::event_loop::reactor::{self, Readiness, Source};
use crate::event_loop::run_callback;
use mio::unix::pipe::Receiver;
use perry_runtime::prelude::*;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, IntoRawFd};
use std::rc::Rc;
use std::sync::atomic::{AtomicI32, Ordering};

macro_rules! signals {
    ($($(#[$only:meta])? $name:ident)*) => { &[$($(#[$only])? (stringify!($name), libc::$name)),*] };
}

pub const ALL: &[(&str, i32)] = signals! {
    SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGIOT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2 SIGPIPE SIGALRM
    SIGTERM SIGCHLD #[cfg(target_os = "linux")] SIGSTKFLT SIGCONT SIGSTOP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGXCPU SIGXFSZ
    SIGVTALRM SIGPROF SIGWINCH SIGIO #[cfg(target_os = "linux")] SIGPOLL #[cfg(target_os = "linux")] SIGPWR SIGSYS
};

/// The end of a pipe to which the handler writes each signal's number. Signals belong to the whole process.
static ARRIVALS: AtomicI32 = AtomicI32::new(-1);

struct Arrivals(Receiver);

pub fn number_of(name: &str) -> Option<i32> {
    ALL.iter().find(|signal| signal.0 == name).map(|signal| signal.1)
}

extern "C" fn on_signal(number: i32) {
    // SAFETY: the byte is valid for the call, which is safe in a handler. It changes `errno` only if the pipe is full.
    unsafe { libc::write(ARRIVALS.load(Ordering::Relaxed), [number as u8].as_ptr().cast(), 1) };
}

/// Takes an event's name, and whether it has listeners. An event that is no signal is left alone.
pub fn listen<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let is_worker = super::state(cx).leave.get().is_some();
    let Some(number) = number_of(&describe(cx, args.get(0))).filter(|_| !is_worker) else {
        return Ok(Handle::UNDEFINED);
    };
    let start = || {
        if ARRIVALS.load(Ordering::Relaxed) < 0 {
            let ((sender, receiver), reactor) = (mio::unix::pipe::new()?, reactor::get(cx));
            let (descriptor, mut id) = (receiver.as_raw_fd(), 0);
            reactor.insert(|given| {
                id = given;
                Arrivals(receiver)
            });
            reactor.watch(id, descriptor, mio::Interest::READABLE)?;
            ARRIVALS.store(sender.into_raw_fd(), Ordering::Relaxed);
        }
        let unheard = if number == libc::SIGPIPE { libc::SIG_IGN } else { libc::SIG_DFL };
        let handler = if args.get(1).is_truthy() { on_signal as *const () as libc::sighandler_t } else { unheard };
        // SAFETY: the handler makes only calls that are safe in one.
        if unsafe { libc::signal(number, handler) } == libc::SIG_ERR { Err(io::Error::last_os_error()) } else { Ok(()) }
    };
    start().map(|()| Handle::UNDEFINED).map_err(|error| super::system::throw_failure(cx, "uv_signal_start", &error))
}

impl Source for Arrivals {
    fn ready(self: Rc<Self>, cx: &mut Scope, _: Readiness) {
        let mut number = [0];
        while (&self.0).read(&mut number).is_ok_and(|count| count == 1) {
            let Some(&(name, number)) = ALL.iter().find(|signal| signal.1 == i32::from(number[0])) else { continue };
            run_callback(cx, |cx| {
                let event = Key::from_utf8(cx, name);
                super::emit(cx, event, &[cx.root(event), cx.int(number)]).map(drop)
            });
        }
    }
}
