//! The microtask queue.

use crate::prelude::*;
use perry_gc::Visit;
use std::cell::{Cell, UnsafeCell};
use std::collections::VecDeque;

/// What a job does with its three values. An exception that escapes is uncaught.
pub type Job = for<'s> fn(&mut Scope<'s>, [Handle<'s>; 3]) -> JsResult<()>;

#[derive(Default)]
pub(crate) struct Jobs {
    /// A job's function, which is no heap address, and then its values.
    queue: UnsafeCell<VecDeque<[u64; 4]>>,
    /// How many jobs have been queued since the last collection, and between that and the one before. The others hold
    /// nothing young.
    recent: Cell<(usize, usize)>,
}

impl Jobs {
    #[inline(always)]
    fn with_queue<R>(&self, action: impl FnOnce(&mut VecDeque<[u64; 4]>) -> R) -> R {
        // SAFETY: an isolate belongs to one thread, and no closure here reaches the queue again.
        action(unsafe { &mut *self.queue.get() })
    }

    pub fn trace_young(&self, promote_all: bool, visit: Visit) {
        let (newest, older) = self.recent.get();
        self.recent.set((0, if promote_all { 0 } else { newest }));
        self.with_queue(|queue| queue.iter_mut().rev().take(newest + older).for_each(|job| visit(job)));
    }

    pub fn trace_all(&self, visit: Visit) {
        self.with_queue(|queue| queue.iter_mut().for_each(|job| visit(job)));
    }
}

#[inline]
pub fn enqueue(cx: &Scope, job: Job, [first, second, third]: [Value; 3]) {
    let jobs = &cx.isolate().jobs;
    jobs.with_queue(|queue| queue.push_back([job as usize as u64, first.bits(), second.bits(), third.bits()]));
    jobs.recent.update(|(newest, older)| (newest + 1, older));
}

pub fn are_pending(cx: &Scope) -> bool {
    cx.isolate().jobs.with_queue(|queue| !queue.is_empty())
}

/// Runs jobs until there are none, or one throws.
pub fn run(cx: &mut Scope) -> JsResult<()> {
    while let Some([job, values @ ..]) = cx.isolate().jobs.with_queue(VecDeque::pop_front) {
        let cx = &mut *cx.nested();
        // SAFETY: `enqueue` stored a `Job` and three values, which the collector has kept current, and which go into
        // reserved slots before anything can collect.
        let (job, values) = unsafe {
            cx.reserve(3).cast::<[u64; 3]>().write(values);
            (std::mem::transmute::<usize, Job>(job as usize), cx.adopt(3))
        };
        job(cx, [values.get(0), values.get(1), values.get(2)])?;
    }
    Ok(())
}
