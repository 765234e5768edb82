//! The microtask queue.

use crate::prelude::*;
use perry_gc::Visit;
use std::cell::{Cell, UnsafeCell};

const MIN_CAPACITY: usize = 64;

/// What a job does with its three values. An exception that escapes is uncaught.
pub type Job = for<'s> fn(&mut Scope<'s>, [Handle<'s>; 3]) -> JsResult<()>;

/// A job's function, which is no heap address, and then its values.
type Entry = [u64; 4];

/// A ring whose length is a power of two. Jobs are numbered as they are queued.
#[derive(Default)]
pub(crate) struct Jobs {
    ring: UnsafeCell<Vec<Entry>>,
    /// The number of the next job to run, and of the next to be queued.
    head: Cell<usize>,
    tail: Cell<usize>,
    /// The tail at the last collection, and at the one before. Earlier jobs than that hold nothing young.
    collected: Cell<(usize, usize)>,
    /// While jobs run, the slot of the shadow stack in which each has its first value.
    first_value: Cell<Option<*mut u64>>,
}

impl Jobs {
    #[inline(always)]
    fn with_ring<R>(&self, action: impl FnOnce(&mut Vec<Entry>) -> R) -> R {
        // SAFETY: an isolate belongs to one thread, and no closure here reaches the ring again.
        action(unsafe { &mut *self.ring.get() })
    }

    #[inline(always)]
    fn with_entry<R>(&self, number: usize, action: impl FnOnce(&mut Entry) -> R) -> R {
        self.with_ring(|ring| {
            let index = number & (ring.len() - 1);
            // SAFETY: an entry is asked for only when the ring is not empty, and the mask keeps the index within it.
            action(unsafe { ring.get_unchecked_mut(index) })
        })
    }

    #[cold]
    fn grow(&self) {
        let mut grown = vec![[0; 4]; self.with_ring(|ring| (ring.len() * 2).max(MIN_CAPACITY))];
        let mask = grown.len() - 1;
        (self.head.get()..self.tail.get())
            .for_each(|number| grown[number & mask] = self.with_entry(number, |job| *job));
        self.with_ring(|ring| *ring = grown);
    }

    fn trace_from(&self, first: usize, visit: Visit) {
        (first.max(self.head.get())..self.tail.get()).for_each(|number| self.with_entry(number, |job| visit(job)));
    }

    pub fn trace_young(&self, promote_all: bool, visit: Visit) {
        let (last, earlier) = self.collected.get();
        self.collected.set((self.tail.get(), if promote_all { self.tail.get() } else { last }));
        self.trace_from(earlier, visit);
    }

    pub fn trace_all(&self, visit: Visit) {
        self.trace_from(0, visit);
    }
}

#[inline(always)]
pub fn enqueue(cx: &Scope, job: Job, [first, second, third]: [Value; 3]) {
    let jobs = &cx.isolate().jobs;
    let number = jobs.tail.get();
    if number - jobs.head.get() == jobs.with_ring(|ring| ring.len()) {
        jobs.grow();
    }
    jobs.with_entry(number, |entry| *entry = [job as usize as u64, first.bits(), second.bits(), third.bits()]);
    jobs.tail.set(number + 1);
}

#[inline]
pub fn are_pending(cx: &Scope) -> bool {
    cx.isolate().jobs.head != cx.isolate().jobs.tail
}

/// The first value of the job that is running.
pub(crate) fn subject<'h>(cx: &'h Scope) -> Option<Value<'h>> {
    // SAFETY: the slot is set only while `run` is under way, which keeps a job's values rooted there.
    cx.isolate().jobs.first_value.get().map(|slot| unsafe { Value::from_bits(*slot) })
}

/// Runs jobs until there are none, or one throws.
pub fn run(cx: &mut Scope) -> JsResult<()> {
    let first_value = &cx.isolate().jobs.first_value;
    let outer = first_value.replace(Some(cx.top()));
    let outcome = run_each(cx);
    first_value.set(outer);
    outcome
}

fn run_each(cx: &mut Scope) -> JsResult<()> {
    let jobs = &cx.isolate().jobs;
    while are_pending(cx) {
        let number = jobs.head.replace(jobs.head.get() + 1);
        let cx = &mut *cx.nested();
        // SAFETY: `enqueue` stored a `Job` and three values, which the collector has kept current, and which go into
        // reserved slots before anything can collect.
        let (job, values) = unsafe {
            let job = jobs.with_entry(number, |&mut [job, ref values @ ..]| {
                cx.reserve(3).cast::<[u64; 3]>().write(*values);
                job
            });
            (std::mem::transmute::<usize, Job>(job as usize), cx.adopt(3))
        };
        job(cx, [values.get(0), values.get(1), values.get(2)])?;
    }
    Ok(())
}
