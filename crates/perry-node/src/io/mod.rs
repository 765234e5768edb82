//! The native halves of sockets, DNS, TLS, HTTP and child processes. Their types are in `runtime/node/net/native.d.ts`, and the
//! modules that call them check the arguments. A failure is a negated `errno`.

mod channel;
mod child;
mod dns;
mod http;
mod lookup;
mod socket;
mod tls;

use crate::errno;
use perry_runtime::prelude::*;

fn text(cx: &mut Scope, value: Handle) -> JsResult<String> {
    to_string(cx, value).map(|text| string::to_rust(text, cx))
}

/// What `read` makes of each element of an array.
fn elements<T>(cx: &mut Scope, list: Handle, read: impl Fn(&mut Scope, Handle) -> JsResult<T>) -> JsResult<Vec<T>> {
    let each = (0..length_of_array_like(cx, list)?).map(|index| {
        let cx = &mut *cx.nested();
        get_index(cx, list, index).and_then(|element| read(cx, element))
    });
    each.collect()
}

fn latin1<'s>(cx: &mut Scope<'s>, bytes: &[u8]) -> Handle<'s> {
    string::from_text(cx, Text::Latin1(bytes))
}

fn status(outcome: std::io::Result<()>) -> i32 {
    outcome.map_or_else(|error| errno::negated(&error), |()| 0)
}
