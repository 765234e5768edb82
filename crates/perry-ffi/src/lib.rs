//! Calls to and from C: the native halves of `node:ffi` and `perry:native`. Their types are in
//! `runtime/node/ffi/native.d.ts`, and the modules beside that check what describes a function or a type.
//!
//! A program that uses these vouches for every address and signature that it gives, as one in C does. Each `unsafe`
//! block that follows such an address rests on that.

mod callbacks;
mod calls;
mod convention;
mod home;
mod libraries;
mod memory;
mod objects;
mod signature;
mod thunks;
mod values;

use perry_runtime::prelude::*;

perry_runtime::define_native!(
    "ffi",
    &Intrinsic::object(&[
        Member::method("open", 1, libraries::open),
        Member::method("find", 2, libraries::find),
        Member::method("close", 1, libraries::close),
        Member::method("bind", 3, calls::bind),
        Member::method("revoke", 1, calls::revoke),
        Member::method("register", 5, callbacks::register),
        Member::method("unregister", 1, callbacks::unregister),
        Member::method("setStrong", 2, callbacks::set_strong),
        Member::intrinsic("memory", &memory::MEMORY),
        Member::method("copyOut", 2, memory::copy_out),
    ])
);

perry_runtime::define_native!(
    "objects",
    &Intrinsic::object(&[
        Member::method("configure", 3, objects::configure),
        Member::method("define", 1, objects::types::define),
        Member::method("construct", 3, objects::construct),
        Member::method("wrap", 3, objects::wrap_address),
        Member::method("addressOf", 1, objects::address_of),
        Member::method("release", 1, objects::release),
        Member::method("stats", 0, objects::statistics),
    ])
);
