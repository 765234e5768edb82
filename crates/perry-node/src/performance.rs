//! The clock of the global `performance`.

use crate::process;
use perry_runtime::prelude::*;
use std::time::{SystemTime, UNIX_EPOCH};

pub static PERFORMANCE: Intrinsic = Intrinsic::object(&[
    Member::method("now", 0, |cx, _, _| Ok(cx.number(process::uptime(cx).as_secs_f64() * 1000.0))),
    Member::computed("timeOrigin", |cx| {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        cx.number(now.saturating_sub(process::uptime(cx)).as_secs_f64() * 1000.0)
    }),
    Member::to_string_tag("Performance"),
]);

/// `node:perf_hooks`.
pub static MODULE: Intrinsic = Intrinsic::object(&[Member::intrinsic("performance", &PERFORMANCE).enumerable()]);
