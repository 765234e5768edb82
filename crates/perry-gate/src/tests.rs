//! Loom runs each model under every order of its threads, and fails it on a deadlock, a data race or a leaked `Arc`.

use super::*;
use loom::cell::UnsafeCell;
use loom::sync::Notify;
use loom::thread;
use std::sync::Arc as Shared;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

type Message = Box<dyn FnOnce() + Send>;

fn registry() -> Shared<Registry<Message>> {
    Shared::new(Registry(Mutex::new(Gates::NONE)))
}

/// Runs `action` on another thread, with a pin, if the gate is still open by then.
fn visit(
    registry: &Shared<Registry<Message>>,
    id: Id,
    action: impl FnOnce(Pin<Message>) + 'static,
) -> thread::JoinHandle<()> {
    let registry = registry.clone();
    thread::spawn(move || registry.pin(id).into_iter().zip([action]).for_each(|(pin, action)| action(pin)))
}

fn serve(gate: &Gate<Message>) -> usize {
    let handle = |(message, ticket): (Message, Option<Ticket>)| {
        message();
        ticket.into_iter().for_each(|ticket| gate.answer(ticket));
    };
    gate.arrivals().map(handle).count()
}

/// Calls something when it is dropped.
struct OnDrop<F: Fn()>(F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// A caller's stack frame, which a message writes to.
struct Frame(UnsafeCell<u32>);

// SAFETY: loom checks every access to the cell for a race.
unsafe impl Sync for Frame {}

fn call_with_frame(pin: Pin<Message>) -> u32 {
    let frame = Shared::new(Frame(UnsafeCell::new(0)));
    let lent = frame.clone();
    // SAFETY: as above.
    pin.call(Box::new(move || lent.0.with_mut(|result| unsafe { *result = 7 })));
    // SAFETY: as above.
    frame.0.with_mut(|result| unsafe { *result })
}

#[test]
fn an_id_is_not_reused_and_a_missing_gate_is_closed() {
    loom::model(|| {
        let registry = registry();
        let first = registry.open(|| {}).id();
        let second = registry.open(|| {});
        assert!(second.id() != first && registry.pin(first).is_none() && registry.pin(second.id()).is_some());
    });
}

#[test]
fn the_last_pin_frees_and_closing_waits_for_none() {
    loom::model(|| {
        let (registry, freed) = (registry(), Shared::new(AtomicUsize::new(0)));
        let (counted, seen) = (freed.clone(), freed.clone());
        let witness = OnDrop(move || _ = counted.fetch_add(1, SeqCst));
        let gate = registry.open(move || _ = &witness);
        let visitor = visit(&registry, gate.id(), move |pin| {
            pin.post(Box::new(|| {}));
            assert_eq!(seen.load(SeqCst), 0);
        });
        let held = registry.pin(gate.id());
        drop(gate);
        assert_eq!(freed.load(SeqCst), 0);
        drop(held);
        visitor.join().unwrap();
        assert_eq!(freed.load(SeqCst), 1);
    });
}

#[test]
fn a_closed_gate_holds_no_message() {
    loom::model(|| {
        let (registry, dropped) = (registry(), Shared::new(AtomicUsize::new(0)));
        let gate = registry.open(|| {});
        let (id, counted, reentered) = (gate.id(), dropped.clone(), registry.clone());
        // As a port does, the message uses a gate while it is dropped.
        let payload = OnDrop(move || {
            reentered.pin(id).into_iter().for_each(|pin| pin.post(Box::new(|| {})));
            counted.fetch_add(1, SeqCst);
        });
        let visitor = visit(&registry, id, move |pin| pin.post(Box::new(move || drop(payload))));
        gate.close();
        visitor.join().unwrap();
        assert_eq!((dropped.load(SeqCst), serve(&gate)), (1, 0));
    });
}

#[test]
fn no_message_waits_without_a_wake() {
    loom::model(|| {
        let (registry, poll) = (registry(), Shared::new(Notify::new()));
        let waker = poll.clone();
        let gate = registry.open(move || waker.notify());
        let visitor = visit(&registry, gate.id(), |pin| (0..3).for_each(|_| pin.post(Box::new(|| {}))));
        let mut handled = 0;
        while handled < 3 {
            poll.wait();
            handled += serve(&gate);
        }
        visitor.join().unwrap();
    });
}

#[test]
fn a_call_is_answered_while_the_isolate_runs() {
    loom::model(|| {
        let (registry, poll) = (registry(), Shared::new(Notify::new()));
        let waker = poll.clone();
        let gate = registry.open(move || waker.notify());
        let caller = visit(&registry, gate.id(), |pin| assert_eq!(call_with_frame(pin), 7));
        while serve(&gate) == 0 {
            poll.wait();
        }
        caller.join().unwrap();
    });
}

#[test]
fn teardown_can_join_a_caller_before_it_closes() {
    loom::model(|| {
        let registry = registry();
        let gate = registry.open(|| {});
        let caller = visit(&registry, gate.id(), |pin| _ = call_with_frame(pin));
        // The isolate is ended in the middle of whatever it takes, and so never answers.
        gate.arrivals().for_each(|(message, _)| message());
        gate.stop_calls();
        caller.join().unwrap();
        // A disposal still gets through.
        visit(&registry, gate.id(), |pin| pin.post(Box::new(|| {}))).join().unwrap();
        assert_eq!(serve(&gate), 1);
    });
}

#[test]
fn a_stop_from_another_thread_leaves_a_running_call_its_frame() {
    loom::model(|| {
        let registry = registry();
        let gate = registry.open(|| {});
        let caller = visit(&registry, gate.id(), |pin| _ = call_with_frame(pin));
        let parent = visit(&registry, gate.id(), |pin| pin.stop_calls());
        serve(&gate);
        parent.join().unwrap();
        caller.join().unwrap();
    });
}
