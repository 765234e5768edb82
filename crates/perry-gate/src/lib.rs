//! The lifetime gate: how other threads reach an isolate, for as long as it lasts.
//!
//! Another thread holds only an [`Id`], which is never reused, and must [`Pin`] it before each use. The [`Registry`]
//! lists the gates that are open, so a missing one is closed. The count of an entry's `Arc` is its count of pins:
//! whoever lets go last frees it, and nobody waits for that. The isolate's own thread has the [`Gate`], and takes no pin.
//!
//! An isolate ends in two moments. First calls *stop*, so that no thread waits for it while it releases what it owns;
//! messages are still taken. Last the gate *closes*.
//!
//! A message is never dropped under a lock, because its `Drop` may use a gate.

#[cfg(test)]
mod tests;

#[cfg(test)]
use loom::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::collections::{BTreeMap, VecDeque};
use std::num::NonZeroU64;
#[cfg(not(test))]
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id(pub NonZeroU64);

/// Stands for a thread that waits for its message to be handled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ticket(u64);

/// Keep it in a static. Those are never destroyed, so it still answers while the process exits.
pub struct Registry<M>(Mutex<Gates<M>>);

struct Gates<M> {
    opened: u64,
    open: BTreeMap<Id, Arc<Entry<M>>>,
}

struct Entry<M> {
    queue: Mutex<Queue<M>>,
    answered: Condvar,
    /// Tells the isolate that its queue is no longer empty.
    wake: Box<dyn Fn() + Send + Sync>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Running,
    Stopped,
    Closed,
}

struct Queue<M> {
    phase: Phase,
    messages: VecDeque<(M, Option<Ticket>)>,
    issued: u64,
    waiting: Vec<Ticket>,
}

/// An isolate's own end. Dropping it closes it.
pub struct Gate<'r, M> {
    id: Id,
    entry: Arc<Entry<M>>,
    registry: &'r Registry<M>,
}

/// Keeps a gate's memory, but does not keep it open.
pub struct Pin<M>(Arc<Entry<M>>);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

impl<M> Registry<M> {
    #[cfg(not(test))]
    pub const fn empty() -> Self {
        Self(Mutex::new(Gates::NONE))
    }

    pub fn open(&self, wake: impl Fn() + Send + Sync + 'static) -> Gate<'_, M> {
        let queue = Queue { phase: Phase::Running, messages: VecDeque::new(), issued: 0, waiting: Vec::new() };
        let entry = Arc::new(Entry { queue: Mutex::new(queue), answered: Condvar::new(), wake: Box::new(wake) });
        let mut gates = lock(&self.0);
        let id = Id(NonZeroU64::MIN.saturating_add(gates.opened));
        gates.opened += 1;
        gates.open.insert(id, entry.clone());
        Gate { id, entry, registry: self }
    }

    pub fn pin(&self, id: Id) -> Option<Pin<M>> {
        lock(&self.0).open.get(&id).cloned().map(Pin)
    }
}

impl<M> Gates<M> {
    const NONE: Self = Self { opened: 0, open: BTreeMap::new() };
}

impl<M> Entry<M> {
    fn push(&self, mut queue: MutexGuard<Queue<M>>, message: M, ticket: Option<Ticket>) {
        queue.messages.push_back((message, ticket));
        let is_first = queue.messages.len() == 1;
        drop(queue);
        if is_first {
            (self.wake)();
        }
    }

    /// Turns away the messages that `phase` does not take, and lets their senders go on.
    fn advance(&self, phase: Phase, ends_running_calls: bool) {
        let mut queue = lock(&self.queue);
        queue.phase = queue.phase.max(phase);
        let is_refused = |(_, ticket): &(M, Option<Ticket>)| ticket.is_some() || phase == Phase::Closed;
        let (refused, kept): (VecDeque<_>, _) = queue.messages.drain(..).partition(is_refused);
        queue.messages = kept;
        queue.waiting.retain(|&ticket| !ends_running_calls && refused.iter().all(|message| message.1 != Some(ticket)));
        drop(queue);
        self.answered.notify_all();
    }
}

impl<M> Pin<M> {
    /// The message is dropped if the gate closes before the isolate has taken it.
    pub fn post(&self, message: M) {
        let queue = lock(&self.0.queue);
        if queue.phase < Phase::Closed {
            self.0.push(queue, message, None);
        }
    }

    /// Returns once the isolate has handled the message, or never will. So the message may point at the caller's stack,
    /// as long as its `Drop` does not follow the pointer.
    pub fn call(&self, message: M) {
        let mut queue = lock(&self.0.queue);
        if queue.phase >= Phase::Stopped {
            return;
        }
        queue.issued += 1;
        let ticket = Ticket(queue.issued);
        queue.waiting.push(ticket);
        self.0.push(queue, message, Some(ticket));
        let mut queue = lock(&self.0.queue);
        while queue.waiting.contains(&ticket) {
            queue = self.0.answered.wait(queue).expect("no holder panics");
        }
    }

    /// Refuses every call that the isolate has not yet taken.
    pub fn stop_calls(&self) {
        self.0.advance(Phase::Stopped, false);
    }
}

impl<M> Gate<'_, M> {
    pub fn id(&self) -> Id {
        self.id
    }

    /// Takes the messages that have come so far. Each ticket must go to [`answer`](Self::answer).
    pub fn arrivals(&self) -> impl Iterator<Item = (M, Option<Ticket>)> {
        let mut left = lock(&self.entry.queue).messages.len();
        std::iter::from_fn(move || {
            let mut queue = lock(&self.entry.queue);
            let Some(rest) = left.checked_sub(1) else {
                // These came while the queue was not empty, so their senders woke nobody.
                if !queue.messages.is_empty() {
                    (self.entry.wake)();
                }
                return None;
            };
            left = rest;
            queue.messages.pop_front()
        })
    }

    pub fn answer(&self, ticket: Ticket) {
        lock(&self.entry.queue).waiting.retain(|&other| other != ticket);
        self.entry.answered.notify_all();
    }

    /// The first moment of the end. It also answers the calls that were taken, which the isolate must have left for good.
    pub fn stop_calls(&self) {
        self.entry.advance(Phase::Stopped, true);
    }

    /// The last moment of the end.
    pub fn close(&self) {
        let listed = lock(&self.registry.0).open.remove(&self.id);
        if listed.is_some() {
            self.entry.advance(Phase::Closed, true);
        }
    }
}

impl<M> Drop for Gate<'_, M> {
    fn drop(&mut self) {
        self.close();
    }
}
