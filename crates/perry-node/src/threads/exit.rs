//! How a worker ends, at any depth.
//!
//! There is no unwinder. So a worker runs as a coroutine on its isolate's stack, and *leaves* by suspending itself for
//! good. What the Rust frames above that point own is leaked; the isolate is not.
//!
//! It leaves only where it holds no lock and no structure of the runtime is half changed: in its loop, in a wait, or in
//! the program's own code, which a signal interrupts. Compiled code therefore needs no polls.

use crate::{Image, event_loop, process};
use corosensei::stack::{Stack, StackPointer};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use perry_abi::program::CodeRange;
use perry_runtime::builtins::binary::atomics;
use perry_runtime::evaluator;
use perry_runtime::prelude::*;
use std::cell::Cell;
use std::ops::Range;
use std::os::unix::thread::JoinHandleExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

const TERMINATED_STATUS: i32 = 1;
/// Interrupts a worker that is to end. Nothing else sends it to a thread, and by default it is ignored.
const INTERRUPT: i32 = libc::SIGURG;
/// What the frames beneath the coroutine may use of the isolate's stack. Valgrind takes a shorter jump for a frame.
const OUTER_STACK_BYTES: usize = 1 << 21;

/// What a signal handler needs in order to end the worker on its thread.
#[derive(Clone, Copy)]
struct Exit {
    yielder: *const Yielder<(), i32>,
    must_end: *const AtomicBool,
    compiled_code: (usize, usize),
    stack: (usize, usize),
}

/// What an isolate that calls native code adds to its end.
#[derive(Clone, Copy)]
pub struct NativeHooks {
    /// Does not return if a callback is running, since the native frames beneath it must finish. Whoever called them
    /// then uses [`leave_if_told`].
    pub abandon_callback: fn(),
    /// Gives up what the isolate owns. No JavaScript can run, and nothing may be allocated in the heap.
    pub release: fn(&Scope),
}

thread_local! {
    static EXIT: Cell<Option<Exit>> = const { Cell::new(None) };
    static STATUS: Cell<i32> = const { Cell::new(TERMINATED_STATUS) };
    static NATIVE: Cell<Option<NativeHooks>> = const { Cell::new(None) };
}

struct InnerStack(Range<usize>);

// SAFETY: the range is the unused part of the isolate's stack, which is aligned and outlives the coroutine, and the
// isolate's own checks keep code from passing its end.
unsafe impl Stack for InnerStack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.0.end).expect("a mapping is not at address zero")
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.0.start).expect("a mapping is not at address zero")
    }
}

/// Runs the loop until the worker leaves, and gives its exit code.
pub(super) fn run(cx: &mut Scope, must_end: &AtomicBool, image: Image) -> i32 {
    process::leave_through(cx, leave);
    atomics::check_while_waiting(cx, leave_if_told);
    let (stack, must_end) = (cx.isolate().machine_stack(), std::ptr::from_ref(must_end));
    let (scope, compiled_code) = (std::ptr::from_mut(cx).cast::<()>(), compiled_code(image));
    let body = move |yielder: &Yielder<(), i32>, ()| {
        EXIT.set(Some(Exit { yielder, must_end, compiled_code, stack: (stack.start, stack.end) }));
        leave_if_told();
        // SAFETY: the scope outlives the coroutine, and is not otherwise used while that runs.
        event_loop::run(unsafe { &mut *scope.cast() })
    };
    let mut coroutine =
        Coroutine::<(), i32, i32, _>::with_stack(InnerStack(stack.start..stack.end - OUTER_STACK_BYTES), body);
    let (CoroutineResult::Yield(status) | CoroutineResult::Return(status)) = coroutine.resume(());
    // SAFETY: no frame on the stack is pinned or borrowed from elsewhere, so forgetting them only leaks.
    unsafe { coroutine.force_reset() };
    status
}

pub fn use_native_hooks(hooks: NativeHooks) {
    NATIVE.set(Some(hooks));
}

pub(super) fn release_native(cx: &Scope) {
    NATIVE.take().into_iter().for_each(|hooks| (hooks.release)(cx));
}

fn leave(status: i32) -> ! {
    let exit = EXIT.get().expect("a worker leaves once");
    STATUS.set(status);
    // SAFETY: the flag outlives the coroutine that is running, and the yielder belongs to that.
    unsafe {
        (*exit.must_end).store(true, Ordering::SeqCst);
        NATIVE.get().into_iter().for_each(|hooks| (hooks.abandon_callback)());
        EXIT.set(None);
        (*exit.yielder).suspend(status);
    }
    unreachable!("a worker that has left is not resumed")
}

/// Whether this thread is a worker that is to end.
pub fn is_told() -> bool {
    // SAFETY: the flag lasts for longer than `EXIT` is set.
    EXIT.get().is_some_and(|exit| unsafe { (*exit.must_end).load(Ordering::SeqCst) })
}

pub fn leave_if_told() {
    if is_told() {
        leave(STATUS.get());
    }
}

/// The addresses of the executable's own compiled code.
fn compiled_code(image: Image) -> (usize, usize) {
    let map = image.code_map as *const u64;
    // SAFETY: the map is a count and that many ranges, in static data.
    let ranges: &[CodeRange] = unsafe { std::slice::from_raw_parts(map.add(1).cast(), *map as usize) };
    let address =
        |range: Option<&CodeRange>| range.map_or(0, |range| image.code_map.wrapping_add_signed(range.start as isize));
    (address(ranges.first()), address(ranges.last()))
}

/// Has a worker look at its flag. If it is in the runtime and its frames cannot be followed, this has no effect.
pub(super) fn interrupt(thread: &JoinHandle<()>) {
    // SAFETY: zeroes are a valid record; the handler is safe in a signal; and a thread that is not joined has an id.
    unsafe {
        let (sa_sigaction, sa_flags) = (on_interrupt as *const () as usize, libc::SA_SIGINFO | libc::SA_RESTART);
        libc::sigaction(
            INTERRUPT,
            &libc::sigaction { sa_sigaction, sa_flags, ..std::mem::zeroed() },
            std::ptr::null_mut(),
        );
        libc::pthread_kill(thread.as_pthread_t(), INTERRUPT);
    }
}

extern "C" fn on_interrupt(_: i32, _: *mut libc::siginfo_t, context: *mut libc::ucontext_t) {
    let Some(Exit { compiled_code: (start, end), stack, .. }) = EXIT.get().filter(|_| is_told()) else { return };
    // SAFETY: the system passes the registers of the code that was interrupted.
    let registers = unsafe { &(*context).uc_mcontext };
    let [address, mut frame, mut lowest] = cfg_select! {
        all(target_os = "linux", target_arch = "x86_64") => {
            [libc::REG_RIP, libc::REG_RBP, libc::REG_RSP].map(|register| registers.gregs[register as usize])
        }
        target_os = "linux" => [registers.pc, registers.regs[29], registers.sp],
        // SAFETY: as above.
        target_arch = "x86_64" => unsafe { [(**registers).__ss.__rip, (**registers).__ss.__rbp, (**registers).__ss.__rsp] },
        // SAFETY: as above.
        _ => unsafe { [(**registers).__ss.__pc, (**registers).__ss.__fp, (**registers).__ss.__sp] },
    }
    .map(|word| word as usize);
    let is_compiled = |address: usize| (start..end).contains(&address) || evaluator::contains(address);
    if is_compiled(address) {
        leave_if_told();
    }
    // A loop may spend nearly all its time in the runtime, so the call that is under way is made to leave as it returns.
    while frame >= lowest.max(stack.0) && frame < stack.1 - 16 && frame % 8 == 0 {
        // SAFETY: both words are in the live part of this thread's stack, by the test above.
        let [caller, return_address] = unsafe { &mut *(frame as *mut [usize; 2]) };
        let detour = leave_on_return as *const () as usize;
        if *return_address == detour || is_compiled(*return_address) {
            return *return_address = detour;
        }
        (lowest, frame) = (frame + 16, *caller);
    }
}

extern "C" fn leave_now() -> ! {
    leave(STATUS.get())
}

/// It is entered by a return, and so must make the call that aligns the stack for a function.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
extern "C" fn leave_on_return() -> ! {
    std::arch::naked_asm!("call {}", sym leave_now)
}

#[cfg(not(target_arch = "x86_64"))]
use leave_now as leave_on_return;
