//! <https://tc39.es/ecma262/#sec-proxy-objects>

use crate::prelude::*;

/// Both are `null` once the proxy is revoked. A callable proxy has its record before them.
pub const TARGET: usize = FIRST_FIELD + 1;
pub const HANDLER: usize = FIRST_FIELD + 2;

#[inline]
pub fn is_proxy(value: impl Peek) -> bool {
    matches!(value.tag(), Some(Tag::Proxy | Tag::CallableProxy))
}

pub(crate) fn is_array(cx: &mut Scope, proxy: Handle) -> JsResult<bool> {
    let mut target = proxy.get(cx);
    while is_proxy(target) {
        target = target.at(TARGET);
    }
    if target.is_null() {
        Err(type_error!(cx, "Cannot perform 'IsArray' on a proxy that has been revoked"))
    } else {
        Ok(target.has_tag(Tag::Array))
    }
}
