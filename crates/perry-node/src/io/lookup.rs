//! The system's resolver, on the thread pool.

use super::socket::ip_endpoint;
use super::text;
use crate::event_loop::pool;
use perry_runtime::prelude::*;
use socket2::SockAddr;
use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

/// Node's number and code for a failure of the resolver.
fn describe_failure(failure: i32) -> (i32, &'static str) {
    match failure {
        libc::EAI_NONAME => (-3008, "ENOTFOUND"),
        libc::EAI_NODATA => (-3007, "ENOTFOUND"),
        libc::EAI_AGAIN => (-3001, "EAI_AGAIN"),
        libc::EAI_BADFLAGS => (-3002, "EAI_BADFLAGS"),
        libc::EAI_FAMILY => (-3005, "EAI_FAMILY"),
        libc::EAI_MEMORY => (-3006, "EAI_MEMORY"),
        _ => (-3004, "EAI_FAIL"),
    }
}

/// Calls back with the strings that `work` finds, or with `undefined`, a number and a code.
fn spawn(cx: &Scope, callback: Handle, work: impl FnOnce() -> Result<Vec<String>, i32> + Send + 'static) {
    pool::spawn(cx, callback, work, |cx, callback, outcome| {
        let arguments = match outcome.map_err(describe_failure) {
            Ok(found) => {
                let found: Vec<_> = found.iter().map(|text| string::from_str(cx, text)).collect();
                [array::from_handles(cx, &found), Handle::UNDEFINED, Handle::UNDEFINED]
            }
            Err((number, code)) => [Handle::UNDEFINED, cx.int(number), string::from_str(cx, code)],
        };
        call(cx, callback, Handle::UNDEFINED, &arguments).map(drop)
    });
}

pub fn addresses<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (host, family, hints) = (text(cx, args.get(0))?, to_int32(cx, args.get(1))?, to_int32(cx, args.get(2))?);
    let family =
        [(4, libc::AF_INET), (6, libc::AF_INET6)].iter().find(|it| it.0 == family).map_or(libc::AF_UNSPEC, |it| it.1);
    // The program sees the same three numbers on every system.
    let flags = [(32, libc::AI_ADDRCONFIG), (16, libc::AI_ALL), (8, libc::AI_V4MAPPED)];
    let flags = flags.iter().filter(|flag| hints & flag.0 != 0).map(|flag| flag.1).sum();
    spawn(cx, args.get(3), move || resolve(host, family, flags));
    Ok(Handle::UNDEFINED)
}

fn resolve(host: String, family: i32, flags: i32) -> Result<Vec<String>, i32> {
    let host = CString::new(host).map_err(|_| libc::EAI_NONAME)?;
    // SAFETY: zeroes are a valid record.
    let hints = libc::addrinfo {
        ai_family: family,
        ai_flags: flags,
        ai_socktype: libc::SOCK_STREAM,
        ..unsafe { std::mem::zeroed() }
    };
    let mut first = null_mut();
    // SAFETY: the name is a C string, and the records are valid for the call.
    match unsafe { libc::getaddrinfo(host.as_ptr(), null(), &hints, &mut first) } {
        0 => {}
        failure => return Err(failure),
    }
    // SAFETY: the list is valid until it is freed, and each address fits the storage that it is copied to.
    unsafe {
        let entries = std::iter::successors(first.as_ref(), |entry| entry.ai_next.as_ref());
        let found = entries.filter_map(|entry| {
            let copied = SockAddr::try_init(|storage, length| {
                storage.cast::<u8>().copy_from(entry.ai_addr.cast(), entry.ai_addrlen as usize);
                *length = entry.ai_addrlen;
                Ok(())
            });
            Some(copied.ok()?.1.as_socket()?.ip().to_string())
        });
        let found = found.collect();
        libc::freeaddrinfo(first);
        Ok(found)
    }
}

pub fn service<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let endpoint = ip_endpoint(&text(cx, args.get(0))?, to_int32(cx, args.get(1))? as u16);
    spawn(cx, args.get(2), move || {
        let address = SockAddr::from(endpoint.ok_or(libc::EAI_NONAME)?);
        let (mut host, mut service) = ([0u8; 1025], [0u8; 32]);
        let (host_at, service_at) = (host.as_mut_ptr().cast(), service.as_mut_ptr().cast());
        // SAFETY: each pointer comes with the length of what it points to.
        match unsafe {
            libc::getnameinfo(address.as_ptr().cast(), address.len(), host_at, 1025, service_at, 32, libc::NI_NAMEREQD)
        } {
            0 => Ok([&host[..], &service]
                .map(|name| CStr::from_bytes_until_nul(name).unwrap_or_default().to_string_lossy().into_owned())
                .into()),
            failure => Err(failure),
        }
    });
    Ok(Handle::UNDEFINED)
}
