//! The global `performance`: its clock. `node:perf_hooks` has the timeline, and is loaded when that is used.

use crate::process;
use perry_runtime::parts;
use perry_runtime::prelude::*;
use std::time::{SystemTime, UNIX_EPOCH};

macro_rules! members {
    ([$($member:expr,)*] $($name:literal)*) => {
        &[$($member,)* $(Member::method($name, 0, |cx, _, args| on_timeline(cx, $name, args))),*]
    };
}

pub static PERFORMANCE: Intrinsic = Intrinsic::object(members!(
    [
        Member::method("now", 0, |cx, _, _| Ok(cx.number(process::uptime(cx).as_secs_f64() * 1000.0))),
        Member::computed("timeOrigin", |cx| {
            let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
            cx.number(now.saturating_sub(process::uptime(cx)).as_secs_f64() * 1000.0)
        }),
        Member::method("eventLoopUtilization", 2, crate::event_loop::phases::utilization),
        Member::to_string_tag("Performance"),
    ]
    "mark" "measure" "clearMarks" "clearMeasures" "getEntries" "getEntriesByName" "getEntriesByType" "timerify"
));

fn on_timeline<'s>(cx: &mut Scope<'s>, name: &str, args: Args<'s>) -> JsResult<Handle<'s>> {
    let module = string::from_str(cx, "internal/perf_hooks/timeline");
    let timeline = parts::call(cx, Part::Modules, "getBuiltinModule", &[module])?;
    if timeline.is_undefined() {
        return Err(type_error!(
            cx,
            "performance.{name} was left out of this executable; compile with --whole-library to keep it"
        ));
    }
    let key = Key::from_utf8(cx, name);
    let method = get(cx, timeline, key)?;
    call_with(cx, method, Handle::UNDEFINED, args)
}
