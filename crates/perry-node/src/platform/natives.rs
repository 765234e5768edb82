//! Which table of operations each native module is. Their types are in the `native.d.ts` files under `runtime/node/`.

use super::operations::{self, native_operations};
use crate::event_loop::{phases, reactor};
use crate::stdio;
use perry_datum::Arguments;
use perry_platform::{charsets, compression, files, machine, watch};
use perry_runtime::prelude::*;

// What `console` has buffered comes before a direct write, and before waiting for input.
native_operations!("files", files::OPERATIONS, |cx: &mut Scope| stdio::flush(cx.isolate()));
native_operations!("glob", perry_platform::GLOB);
native_operations!("machine", machine::OPERATIONS);
native_operations!("charsets", charsets::OPERATIONS);
native_operations!("compression", compression::OPERATIONS);
native_operations!("deflate", compression::deflate::OPERATIONS);
native_operations!("brotli_compressor", compression::brotli::COMPRESSOR);
native_operations!("brotli_expander", compression::brotli::EXPANDER);
native_operations!("zstd_compressor", compression::zstd::COMPRESSOR);
native_operations!("zstd_expander", compression::zstd::EXPANDER);
native_operations!("hashes", perry_crypto::hashes::OPERATIONS);
native_operations!("derivation", perry_crypto::derivation::OPERATIONS);
native_operations!("ciphers", perry_crypto::ciphers::OPERATIONS);
native_operations!("keys", perry_crypto::keys::OPERATIONS);
native_operations!("locales", perry_intl::locales::OPERATIONS);
native_operations!("locale_details", perry_intl::locales::DETAILS);
native_operations!("collation", perry_intl::collation::OPERATIONS);
native_operations!("root_collation", perry_intl::collation::ROOT);
native_operations!("numbers", perry_intl::numbers::OPERATIONS);
native_operations!("currencies", perry_intl::names::CURRENCIES);
native_operations!("units", perry_intl::names::UNITS);
native_operations!("relative_times", perry_intl::names::RELATIVE_TIMES);
native_operations!("display_names", perry_intl::names::DISPLAY_NAMES);
native_operations!("lists", perry_intl::text::LISTS);
native_operations!("case", perry_intl::text::CASE);
native_operations!("segments", perry_intl::text::SEGMENTS);
native_operations!("words", perry_intl::text::WORDS);
native_operations!("dates", perry_intl::dates::OPERATIONS);
native_operations!("zones", perry_intl::zones::OPERATIONS);
native_operations!("zone_names", perry_intl::zones::NAMES);

perry_runtime::define_native!(
    "codes",
    &Intrinsic::object(&[
        Member::method("errors", 0, |cx, _, _| {
            let rows = crate::errno::ALL.iter().map(|&(number, name, text)| perry_datum::list![name, number, text]);
            operations::settle(cx, Ok(rows.collect()))
        }),
        Member::method("signals", 0, |cx, _, _| {
            let rows = crate::process::signals::ALL.iter().map(|&(name, number)| perry_datum::list![name, number]);
            operations::settle(cx, Ok(rows.collect()))
        }),
    ])
);

/// The one function that hears of every change, with the number of its watcher.
#[derive(Default)]
struct WatchListener(std::cell::OnceCell<Persistent>);

perry_runtime::define_native!(
    "watch",
    &Intrinsic::object(&[
        Member::method("start", 4, start_watching),
        Member::method("stop", 1, |cx, _, args| operations::run(watch::stop, cx, args)),
        Member::method("hold", 1, |cx, _, args| {
            phases::hold(cx, if args.get(0).is_truthy() { 1 } else { -1 });
            Ok(Handle::UNDEFINED)
        }),
    ])
);

/// Takes a path, whether to look below it, a number for the watcher, and the listener.
fn start_watching<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    cx.isolate().state::<WatchListener>().0.get_or_init(|| Persistent::new(cx, args.get(3)));
    let (mailbox, number) = (reactor::get(cx).mailbox, args.get(2).number_value().unwrap_or_default());
    let report = move |change| {
        mailbox.post(move |cx| {
            let Some(listener) = cx.isolate().state::<WatchListener>().0.get() else { return Ok(()) };
            let change = operations::settle(cx, Ok(change))?;
            call(cx, listener.handle(), Handle::UNDEFINED, &[cx.number(number), change]).map(drop)
        });
    };
    let values = vec![string::to_rust(args.get(0), cx).into(), args.get(1).is_truthy().into()];
    let outcome = watch::start(&Arguments { values, archive: perry_runtime::parts::archive(cx) }, report);
    operations::settle(cx, outcome)
}
