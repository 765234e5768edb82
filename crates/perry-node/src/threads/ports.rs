//! `node:native/ports`: the two ends of a message channel, which may be in different isolates.

use super::message::{self, Token, refuse};
use crate::event_loop::phases;
use crate::event_loop::{mailbox::Mailbox, reactor};
use crate::stdio;
use perry_runtime::builtins::binary::buffer;
use perry_runtime::context;
use perry_runtime::prelude::*;
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

perry_runtime::define_native!("ports", &PORTS);

static PORTS: Intrinsic = Intrinsic::object(&[
    Member::method("pair", 0, |cx, _, _| {
        let ids = Port::pair().map(|port| cx.unsigned(adopt(cx, port)));
        Ok(array::from_handles(cx, &ids))
    }),
    Member::method("join", 1, |cx, _, args| {
        let (name, inbox) = (describe(cx, args.get(0)), Arc::<Inbox>::default());
        lock(&BROADCASTS).push((name.clone(), inbox.clone()));
        Ok(cx.unsigned(adopt(cx, Port { inbox, peers: Peers::Named(name) })))
    }),
    Member::method("listen", 2, listen),
    Member::method("ref", 2, |cx, _, args| {
        if let Some(owned) = owned(cx).borrow_mut().get_mut(&id(args.get(0))) {
            let is_referenced = args.get(1).is_truthy();
            phases::hold(
                cx,
                isize::from(is_referenced) - isize::from(std::mem::replace(&mut owned.is_referenced, is_referenced)),
            );
        }
        Ok(Handle::UNDEFINED)
    }),
    Member::method("post", 5, post),
    Member::method("receive", 2, receive),
    Member::method("close", 1, |cx, _, args| Ok(Handle::boolean(release(cx, id(args.get(0))).is_some()))),
]);

/// The members of broadcast channels, which span the process.
static BROADCASTS: Mutex<Vec<(String, Arc<Inbox>)>> = Mutex::new(Vec::new());

struct Message {
    tokens: Arc<Vec<Token>>,
    ports: Vec<Port>,
}

#[derive(Default)]
struct Queue {
    messages: VecDeque<Message>,
    is_closed: bool,
    /// Where the port is, and its id there.
    listener: Option<(Mailbox, u64)>,
}

#[derive(Default)]
struct Inbox(Mutex<Queue>);

enum Peers {
    One(Arc<Inbox>),
    Named(String),
}

pub struct Port {
    inbox: Arc<Inbox>,
    peers: Peers,
}

struct Owned {
    port: Port,
    listener: Option<Persistent>,
    is_referenced: bool,
}

#[derive(Default)]
struct Ports {
    by_id: RefCell<HashMap<u64, Owned>>,
    last_id: Cell<u64>,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("no holder panics")
}

fn owned<'s>(cx: &Scope<'s>) -> &'s RefCell<HashMap<u64, Owned>> {
    &cx.isolate().state::<Ports>().by_id
}

fn id(value: Handle) -> u64 {
    value.number_value().unwrap_or_default() as u64
}

impl Inbox {
    /// Without a message, it says that there will be no more.
    fn deliver(&self, message: Option<Message>) {
        let mut queue = lock(&self.0);
        let is_news = queue.messages.is_empty() || message.is_none();
        queue.is_closed |= message.is_none();
        queue.messages.extend(message);
        if let Some((mailbox, id)) = queue.listener.filter(|_| is_news) {
            drop(queue);
            mailbox.post(move |cx| announce(cx, id));
        }
    }
}

impl Port {
    fn pair() -> [Self; 2] {
        let [one, other] = <[Arc<Inbox>; 2]>::default();
        [Self { inbox: one.clone(), peers: Peers::One(other.clone()) }, Self { inbox: other, peers: Peers::One(one) }]
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        match &self.peers {
            Peers::One(peer) => peer.deliver(None),
            Peers::Named(_) => lock(&BROADCASTS).retain(|(_, member)| !Arc::ptr_eq(member, &self.inbox)),
        }
    }
}

pub fn adopt(cx: &Scope, port: Port) -> u64 {
    let ports = cx.isolate().state::<Ports>();
    ports.last_id.update(|id| id + 1);
    ports.by_id.borrow_mut().insert(ports.last_id.get(), Owned { port, listener: None, is_referenced: false });
    ports.last_id.get()
}

pub fn release(cx: &Scope, id: u64) -> Option<Port> {
    let Owned { port, listener, is_referenced } = owned(cx).borrow_mut().remove(&id)?;
    phases::hold(cx, -isize::from(is_referenced));
    listener.into_iter().for_each(|listener| listener.discard(cx));
    lock(&port.inbox.0).listener = None;
    Some(port)
}

/// The listener is called when there may be something to receive, and again for as long as it returns `true`.
fn listen<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (id, listener, mailbox) = (id(args.get(0)), context::bind(cx, args.get(1)), reactor::get(cx).mailbox);
    if let Some(owned) = owned(cx).borrow_mut().get_mut(&id) {
        owned.listener.replace(Persistent::new(cx, listener)).into_iter().for_each(|old| old.discard(cx));
        lock(&owned.port.inbox.0).listener = Some((mailbox, id));
        mailbox.post(move |cx| announce(cx, id));
    }
    Ok(Handle::UNDEFINED)
}

fn announce(cx: &mut Scope, id: u64) -> JsResult<()> {
    /// So that a flood of messages does not starve the rest of the loop.
    const MESSAGES_PER_TURN: usize = 1000;
    for _ in 0..MESSAGES_PER_TURN {
        let mut has_more = true;
        crate::event_loop::run_callback(cx, |cx| {
            let listener = owned(cx).borrow().get(&id).and_then(|owned| owned.listener.as_ref().map(|it| it.get(cx)));
            has_more =
                listener.map_or(Ok(Handle::FALSE), |listener| call(cx, listener, Handle::UNDEFINED, &[]))?.is_truthy();
            Ok(())
        });
        if !has_more {
            return Ok(());
        }
    }
    reactor::get(cx).mailbox.post(move |cx| announce(cx, id));
    Ok(())
}

fn list<'s>(cx: &mut Scope<'s>, array: Handle) -> JsResult<Vec<Handle<'s>>> {
    (0..length_of_array_like(cx, array)?).map(|index| get_index(cx, array, index)).collect()
}

/// Takes a port's id, a value, the buffers to move, the objects of the ports to move, and their ids.
fn post<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (buffers, objects, ids) = (list(cx, args.get(2))?, list(cx, args.get(3))?, list(cx, args.get(4))?);
    if !buffers.iter().all(|&moved| moved.has_tag(Tag::ArrayBuffer) && buffer::can_detach(moved)) {
        return Err(refuse(cx, "Cannot transfer object of unsupported type."));
    }
    let tokens = Arc::new(message::write(cx, args.get(1), &objects)?);
    buffers.into_iter().for_each(|moved| _ = buffer::detach(cx, moved));
    let ports = ids.into_iter().map(|moved| release(cx, id(moved))).collect::<Option<_>>();
    let ports = ports.ok_or_else(|| refuse(cx, "MessagePort in transfer list is already detached"))?;
    // What this thread has printed comes before whatever the message makes another print.
    stdio::flush(cx.isolate());
    match owned(cx).borrow().get(&id(args.get(0))).map(|owned| &owned.port) {
        Some(Port { peers: Peers::One(peer), .. }) => peer.deliver(Some(Message { tokens, ports })),
        Some(Port { peers: Peers::Named(name), inbox }) => {
            for (_, member) in
                lock(&BROADCASTS).iter().filter(|(other, member)| other == name && !Arc::ptr_eq(member, inbox))
            {
                member.deliver(Some(Message { tokens: tokens.clone(), ports: Vec::new() }));
            }
        }
        None => {}
    }
    Ok(Handle::UNDEFINED)
}

/// Gives a value and its ports, which a function makes from their ids; or else whether the channel is still open.
fn receive<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let Some(inbox) = owned(cx).borrow().get(&id(args.get(0))).map(|owned| owned.port.inbox.clone()) else {
        return Ok(Handle::FALSE);
    };
    let mut queue = lock(&inbox.0);
    let Some(Message { tokens, ports }) = queue.messages.pop_front_if(|_| args.get(1).is_callable()) else {
        return Ok(Handle::boolean(!queue.is_closed || !queue.messages.is_empty()));
    };
    drop(queue);
    let ports = ports.into_iter().map(|port| call(cx, args.get(1), Handle::UNDEFINED, &[cx.unsigned(adopt(cx, port))]));
    let ports = ports.collect::<JsResult<Vec<_>>>()?;
    let (objects, ports) = (array::from_handles(cx, &ports), array::from_handles(cx, &ports));
    let value = message::read(cx, &tokens, objects)?;
    Ok(array::from_handles(cx, &[value, ports]))
}
