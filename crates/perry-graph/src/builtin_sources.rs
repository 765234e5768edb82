//! The modules of Node that are written in TypeScript, under `runtime/node/`, and compiled with the program.

use std::borrow::Cow;

/// Globals that are exports of such a module, which is included if a program's source has one of the words.
const GLOBALS: [(&str, &[&str]); 3] = [
    ("node:url", &["URL", "URLSearchParams"]),
    ("node:crypto", &["crypto"]),
    (
        "node:internal/event_target",
        &["AbortController", "AbortSignal", "CustomEvent", "DOMException", "Event", "EventTarget"],
    ),
];

macro_rules! node {
    ($name:literal) => {
        include_str!(concat!("../../../runtime/node/", $name, ".ts"))
    };
}

/// The source of a built-in module, by its name without `node:`, unless the runtime supplies it.
pub(crate) fn source(name: &str) -> Option<Cow<'static, str>> {
    Some(Cow::Borrowed(match name {
        "buffer" | "console" | "module" | "perf_hooks" | "process" | "vm" => return None,
        "internal/binding" | "internal/crypto" | "internal/system" | "internal/url" => return None,
        "assert" => node!("assert"),
        "async_hooks" => node!("async_hooks"),
        "crypto" => node!("crypto"),
        "events" => node!("events"),
        "fs" => node!("fs"),
        "internal/errors" => node!("errors"),
        "internal/event_target" => node!("event_target"),
        "internal/fs_streams" => node!("fs_streams"),
        "internal/missing" => node!("missing"),
        "os" => node!("os"),
        "path" => node!("path"),
        "stream" => node!("stream"),
        "string_decoder" => node!("string_decoder"),
        "timers" => node!("timers"),
        "tty" => node!("tty"),
        "url" => node!("url"),
        "util" => node!("util"),
        "path/posix" => "module.exports = require('node:path');",
        "assert/strict" | "fs/promises" | "stream/promises" | "timers/promises" | "util/types" => {
            let (parent, member) = name.split_once('/')?;
            return Some(format!("module.exports = require('node:{parent}').{member};").into());
        }
        _ => return Some(format!("module.exports = require('node:internal/missing')({name:?});").into()),
    }))
}

/// The modules behind the globals that `module` names, directly or as a property of the global object.
pub(crate) fn behind_globals(module: &perry_hir::Module) -> impl Iterator<Item = &'static str> {
    let is_named = |word: &&str| module.global_names.iter().any(|name| name == word);
    GLOBALS.iter().filter(move |(_, words)| words.iter().any(is_named)).map(|&(specifier, _)| specifier)
}
