//! `node:native/net`: sockets, and other descriptors that the loop watches. JavaScript knows a [`Channel`] by its id.

use super::channel::{Channel, Kind};
use super::{lookup, status, text};
use crate::buffer::bytes_of;
use crate::errno::{self, checked};
use crate::event_loop::{phases, reactor};
use crate::process::uptime;
use perry_runtime::context;
use perry_runtime::prelude::*;
use socket2::{Domain, SockAddr, Socket, TcpKeepalive, Type};
use std::cell::{Cell, RefCell};
use std::fs::{Metadata, Permissions};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Shutdown, SocketAddr, SocketAddrV6};
use std::os::fd::IntoRawFd;
use std::os::unix::fs::PermissionsExt;
use std::rc::Rc;
use std::time::Duration;

perry_runtime::define_native!("net", &NET);

/// A larger buffer for gathering a write is not kept for the next.
const KEPT_BYTES: usize = 1 << 18;

static NET: Intrinsic = Intrinsic::object(&[
    Member::method("connect", 4, connect),
    Member::method("bind", 6, bind),
    Member::method("open", 2, open),
    Member::method("listen", 2, |cx, _, args| {
        channel(cx, args)?.listen(cx, args.get(1));
        Ok(Handle::UNDEFINED)
    }),
    Member::method("read", 2, |cx, _, args| {
        channel(cx, args)?.set_reading(cx, args.get(1).is_truthy());
        Ok(Handle::UNDEFINED)
    }),
    Member::method("ref", 2, |cx, _, args| {
        channel(cx, args)?.set_referenced(cx, args.get(1).is_truthy());
        Ok(Handle::UNDEFINED)
    }),
    Member::method("write", 2, |cx, _, args| {
        let (channel, pieces) = (channel(cx, args)?, create_list_from_array_like(cx, args.get(1))?);
        Ok(cx.number(write(cx, &channel, array::elements(pieces.get(cx)))))
    }),
    Member::method("unsent", 1, |cx, _, args| channel(cx, args).map(|it| cx.unsigned(it.unsent_bytes() as u64))),
    Member::method("send", 4, send),
    Member::method("shutdown", 1, |cx, _, args| {
        channel(cx, args).map(|it| cx.int(status(it.with_socket(|socket| socket.shutdown(Shutdown::Write)))))
    }),
    Member::method("close", 1, |cx, _, args| {
        channel(cx, args)?.close(cx);
        Ok(Handle::UNDEFINED)
    }),
    Member::method("afterClose", 1, |cx, _, args| {
        let callback = context::bind(cx, args.get(0));
        phases::after_close(cx, callback);
        Ok(Handle::UNDEFINED)
    }),
    Member::method("descriptor", 1, |cx, _, args| channel(cx, args).map(|it| cx.int(it.descriptor))),
    Member::method("address", 2, |cx, _, args| {
        let address = channel(cx, args)?.with_socket(if args.get(1).is_truthy() {
            Socket::peer_addr
        } else {
            Socket::local_addr
        });
        Ok(address.map_or(Handle::UNDEFINED, |address| describe_address(cx, &address)))
    }),
    Member::method("unlink", 1, |cx, _, args| {
        text(cx, args.get(0)).map(|path| cx.int(status(std::fs::remove_file(path))))
    }),
    Member::method("permit", 2, |cx, _, args| {
        let (path, added) = (text(cx, args.get(0))?, to_uint32(cx, args.get(1))?);
        let permit =
            |old: Metadata| std::fs::set_permissions(&path, Permissions::from_mode(old.permissions().mode() | added));
        Ok(cx.int(status(std::fs::metadata(&path).and_then(permit))))
    }),
    Member::method("configure", 4, configure),
    Member::method("parseAddress", 1, parse_address),
    Member::method("lookup", 4, lookup::addresses),
    Member::method("lookupService", 3, lookup::service),
    Member::method("now", 0, |cx, _, _| Ok(cx.unsigned(uptime(cx).as_millis() as u64 + 1))),
]);

fn channel(cx: &mut Scope, args: Args) -> JsResult<Rc<Channel>> {
    let id = args.get(0).number_value().map_or(usize::MAX, |id| id as usize);
    reactor::get(cx).source(id).ok_or_else(|| throw_error!(cx, Plain, "The handle is closed"))
}

/// An IP address, which may name its interface after `%`.
pub fn ip_endpoint(address: &str, port: u16) -> Option<SocketAddr> {
    let Some((address, zone)) = address.split_once('%') else {
        return Some((address.parse::<IpAddr>().ok()?, port).into());
    };
    let is_name = !zone.is_empty() && zone.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.:".contains(&byte));
    let (address, name) = (address.parse().ok()?, std::ffi::CString::new(zone).ok().filter(|_| is_name)?);
    // SAFETY: the name is a C string.
    let scope = zone.parse().unwrap_or_else(|_| unsafe { libc::if_nametoindex(name.as_ptr()) });
    Some(SocketAddrV6::new(address, port, 0, scope).into())
}

/// From an address and a port, or a path and -1.
fn endpoint(cx: &mut Scope, args: Args) -> JsResult<io::Result<SockAddr>> {
    let (address, port) = (text(cx, args.get(0))?, to_int32(cx, args.get(1))?);
    Ok(match u16::try_from(port) {
        Ok(port) => ip_endpoint(&address, port).map(Into::into).ok_or(io::ErrorKind::InvalidInput.into()),
        Err(_) => SockAddr::unix(address),
    })
}

pub fn describe_address<'s>(cx: &mut Scope<'s>, address: &SockAddr) -> Handle<'s> {
    static ADDRESS: object::Template<3> = object::Template(["address", "family", "port"]);
    let Some(address) = address.as_socket() else { return Handle::UNDEFINED };
    let family = string::from_str(cx, if address.is_ipv4() { "IPv4" } else { "IPv6" });
    let host = string::from_str(cx, &address.ip().to_string());
    ADDRESS.create(cx, [host, family, cx.int(address.port().into())])
}

/// The family, the canonical text and the bytes of an IP address.
fn parse_address<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let Some(address) = ip_endpoint(&text(cx, args.get(0))?, 0).map(|it| it.ip()) else { return Ok(Handle::UNDEFINED) };
    let (family, wide) = match address {
        IpAddr::V4(address) => (4, address.to_ipv6_mapped()),
        IpAddr::V6(address) => (6, address),
    };
    let (text, bytes) = (string::from_str(cx, &address.to_string()), super::latin1(cx, &wide.octets()));
    Ok(array::from_handles(cx, &[cx.int(family), text, bytes]))
}

fn new_socket(cx: &Scope, domain: Domain, kind: Type) -> io::Result<Socket> {
    #[derive(Default)]
    struct LimitRaised(Cell<bool>);
    if !cx.isolate().state::<LimitRaised>().0.replace(true) {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the record is valid for both calls. If they fail, the limit on descriptors stays as it was.
        unsafe {
            libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit);
            limit.rlim_cur = limit.rlim_max.min(1 << 20);
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
    let socket = Socket::new(domain, kind, None)?;
    socket.set_nonblocking(true).map(|()| socket)
}

fn adopt<'s>(cx: &Scope<'s>, socket: io::Result<Socket>, kind: Kind, connecting: bool) -> Handle<'s> {
    let id = socket.map(|socket| Channel::open(cx, socket.into_raw_fd(), kind, connecting).id as i32);
    cx.int(id.unwrap_or_else(|error| errno::negated(&error)))
}

fn connect<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let remote = endpoint(cx, args)?;
    let local = args.get(2).to_option().map(|_| endpoint(cx, args.skip(2))).transpose()?;
    let socket = remote.and_then(|remote| {
        let socket = new_socket(cx, remote.domain(), Type::STREAM)?;
        if let Some(local) = local {
            socket.set_reuse_address(true)?;
            socket.bind(&local?)?;
        }
        match socket.connect(&remote) {
            Err(error) if error.raw_os_error() != Some(libc::EINPROGRESS) => Err(error),
            _ => Ok(socket),
        }
    });
    Ok(adopt(cx, socket, Kind::Connection, true))
}

/// A listener if there is a backlog, and otherwise a datagram socket.
fn bind<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (local, backlog) = (endpoint(cx, args)?, args.get(2).number_value());
    let [only_v6, reuse_address, reuse_port] = [3, 4, 5].map(|index| args.get(index).is_truthy());
    let socket = local.and_then(|local| {
        let socket = new_socket(cx, local.domain(), if backlog.is_some() { Type::STREAM } else { Type::DGRAM })?;
        if !local.is_unix() {
            socket.set_reuse_address(reuse_address)?;
            socket.set_reuse_port(reuse_port)?;
        }
        if local.is_ipv6() {
            socket.set_only_v6(only_v6)?;
        }
        socket.bind(&local)?;
        backlog.map_or(Ok(()), |backlog| socket.listen(backlog as i32)).map(|()| socket)
    });
    Ok(adopt(cx, socket, if backlog.is_some() { Kind::Listener } else { Kind::Datagram }, false))
}

fn open<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let descriptor = to_int32(cx, args.get(0))?;
    let kind = match &*text(cx, args.get(1))? {
        "listener" => Kind::Listener,
        "shared" => Kind::Shared,
        _ => Kind::Connection,
    };
    // SAFETY: the calls only read and change a descriptor's mode.
    let outcome = checked(unsafe { libc::fcntl(descriptor, libc::F_GETFL) }).and_then(|mode| unsafe {
        checked(if kind == Kind::Shared { 0 } else { libc::fcntl(descriptor, libc::F_SETFL, mode | libc::O_NONBLOCK) })
    });
    Ok(cx.int(
        outcome.map_or_else(|error| errno::negated(&error), |_| Channel::open(cx, descriptor, kind, false).id as i32),
    ))
}

/// Writes pieces in one system call. Gives twice the count of bytes, plus one if some must wait.
fn write(cx: &Scope, channel: &Channel, pieces: &[Value]) -> f64 {
    #[derive(Default)]
    struct Gathered(RefCell<Vec<u8>>);
    let mut gathered = cx.isolate().state::<Gathered>().0.borrow_mut();
    let lone = if let &[piece, _] = pieces { bytes_of(piece) } else { None };
    if lone.is_none() {
        gather(pieces, &mut gathered);
    }
    let bytes = lone.unwrap_or(&gathered);
    let answer = match channel.write(cx, bytes) {
        Ok(is_done) => (2 * bytes.len() + usize::from(!is_done)) as f64,
        Err(error) => errno::negated(&error).into(),
    };
    gathered.clear();
    gathered.shrink_to(KEPT_BYTES);
    answer
}

/// Each piece is bytes or a string, and is followed by whether that is to be Latin-1, not UTF-8.
pub fn gather(pieces: &[Value], gathered: &mut Vec<u8>) {
    for &[piece, is_latin1] in pieces.as_chunks().0 {
        if !piece.is_string() {
            gathered.extend_from_slice(bytes_of(piece).unwrap_or_default());
        } else if let Some(text) = string::try_text(piece) {
            append(gathered, text, is_latin1.is_truthy());
        } else if is_latin1.is_truthy() || !string::is_wide(piece) {
            let start = gathered.len();
            string::pieces(piece).for_each(|text| append(gathered, text, true));
            if !is_latin1.is_truthy() && !gathered[start..].is_ascii() {
                Text::Latin1(&gathered.split_off(start)).write_utf8(gathered);
            }
        } else {
            // A surrogate pair may span two pieces of a rope.
            let mut whole = StringBuilder::with_capacity(string::length(piece));
            whole.push_string(piece);
            whole.text().write_utf8(gathered);
        }
    }
}

fn append(bytes: &mut Vec<u8>, text: Text, is_latin1: bool) {
    match text {
        Text::Latin1(units) if is_latin1 || units.is_ascii() => bytes.extend_from_slice(units),
        _ if !is_latin1 => text.write_utf8(bytes),
        _ => bytes.extend(text.units().map(|unit| unit as u8)),
    }
}

/// Sends a datagram, waiting for room if need be.
fn send<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let channel = channel(cx, args)?;
    let target = args.get(2).to_option().map(|_| endpoint(cx, args.skip(2))).transpose()?.transpose();
    let bytes = bytes_of(args.get(1).get(cx)).unwrap_or_default();
    let outcome = target.and_then(|target| {
        loop {
            match channel.with_socket(|it| target.as_ref().map_or_else(|| it.send(bytes), |to| it.send_to(bytes, to))) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                outcome => return outcome.map(drop),
            }
            // SAFETY: the record is valid for the call.
            unsafe {
                libc::poll(&mut libc::pollfd { fd: channel.descriptor, events: libc::POLLOUT, revents: 0 }, 1, -1)
            };
        }
    });
    Ok(cx.int(status(outcome)))
}

/// Sets an option from a number and an address, or reads one.
fn configure<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (channel, option, value) = (channel(cx, args)?, text(cx, args.get(1))?, to_uint32(cx, args.get(2))?);
    let address =
        args.get(3).to_option().map(|it| text(cx, it)).transpose()?.and_then(|it| ip_endpoint(&it, value as u16));
    let via = args.get(4).to_option().map(|it| text(cx, it)).transpose()?;
    let via_v4 = via.and_then(|it| it.parse().ok()).unwrap_or(Ipv4Addr::UNSPECIFIED);
    let outcome = channel.with_socket(|socket| {
        let is_v6 = || socket.local_addr().is_ok_and(|local| local.is_ipv6());
        let changed = match (&*option, address) {
            ("receiveBuffer", _) if value == 0 => return socket.recv_buffer_size(),
            ("sendBuffer", _) if value == 0 => return socket.send_buffer_size(),
            ("receiveBuffer", _) => socket.set_recv_buffer_size(value as usize),
            ("sendBuffer", _) => socket.set_send_buffer_size(value as usize),
            ("noDelay", _) => socket.set_tcp_nodelay(value != 0),
            ("keepAlive", _) => socket.set_keepalive(value != 0),
            ("keepAliveDelay", _) => socket.set_tcp_keepalive(
                &TcpKeepalive::new().with_time(Duration::from_secs(value.into())).with_interval(Duration::from_secs(1)),
            ),
            ("reset", _) => socket.set_linger(Some(Duration::ZERO)),
            ("broadcast", _) => socket.set_broadcast(value != 0),
            ("hops", _) if is_v6() => socket.set_unicast_hops_v6(value),
            ("hops", _) => socket.set_ttl_v4(value),
            ("multicastHops", _) if is_v6() => socket.set_multicast_hops_v6(value),
            ("multicastHops", _) => socket.set_multicast_ttl_v4(value),
            ("multicastLoop", _) if is_v6() => socket.set_multicast_loop_v6(value != 0),
            ("multicastLoop", _) => socket.set_multicast_loop_v4(value != 0),
            ("multicastInterface", Some(SocketAddr::V4(it))) => socket.set_multicast_if_v4(it.ip()),
            ("multicastInterface", Some(SocketAddr::V6(it))) => socket.set_multicast_if_v6(it.scope_id()),
            ("join", Some(SocketAddr::V4(group))) => socket.join_multicast_v4(group.ip(), &via_v4),
            ("join", Some(SocketAddr::V6(group))) => socket.join_multicast_v6(group.ip(), group.scope_id()),
            ("leave", Some(SocketAddr::V4(group))) => socket.leave_multicast_v4(group.ip(), &via_v4),
            ("leave", Some(SocketAddr::V6(group))) => socket.leave_multicast_v6(group.ip(), group.scope_id()),
            ("peer", Some(peer)) => socket.connect(&peer.into()),
            // SAFETY: a zeroed address has the family `AF_UNSPEC`, which dissolves the association.
            ("noPeer", _) => socket.connect(&unsafe { SockAddr::try_init(|_, _| Ok(())) }?.1),
            _ => Err(io::ErrorKind::InvalidInput.into()),
        };
        changed.map(|()| 0)
    });
    Ok(cx.int(outcome.map_or_else(|error| errno::negated(&error), |answer| answer as i32)))
}
