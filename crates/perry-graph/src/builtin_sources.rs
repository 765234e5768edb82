//! The modules of Node that are written in TypeScript, under `runtime/node/`, and compiled with the program.
//!
//! `node:a/b` and `node:internal/a/b` are `a/b.ts` or `a/b/index.ts` there. `node:native/a` is in the runtime library.
//! A request that ends in `?one,two` is *gated*: its module is compiled in only if the program has one of those words.
//! `one+two` needs both.

use std::borrow::Cow;

use perry_ssa::Unit;
use std::path::Path;

/// Globals that are exports of such a module, which is included if a program's source has one of the words.
const GLOBALS: &[(&str, &[&str])] = &[
    ("node:internal/url/whatwg", &["URL", "URLSearchParams"]),
    ("node:internal/crypto/web", &["crypto", "CryptoKey"]),
    ("node:internal/intl", &["Intl"]),
    ("node:internal/perf_hooks/timeline", &["PerformanceObserver"]),
    ("node:internal/events/target", &["AbortController", "AbortSignal", "CustomEvent", "Event", "EventTarget"]),
    ("node:internal/web/blob", &["Blob", "File"]),
    ("node:internal/web/form_data", &["FormData"]),
    ("node:internal/web/headers", &["Headers"]),
    ("node:internal/web/messages", &["Request", "Response"]),
    ("node:internal/web/fetch", &["fetch"]),
    ("node:internal/web/ports", &["BroadcastChannel", "MessageChannel", "MessageEvent", "MessagePort"]),
    ("node:internal/web/navigator", &["navigator", "Navigator"]),
    ("node:internal/web/websocket", &["WebSocket", "CloseEvent", "ErrorEvent"]),
    (
        "node:stream/web",
        &[
            "ReadableStream",
            "ReadableStreamDefaultReader",
            "ReadableStreamBYOBReader",
            "ReadableStreamBYOBRequest",
            "ReadableByteStreamController",
            "ReadableStreamDefaultController",
            "TransformStream",
            "TransformStreamDefaultController",
            "WritableStream",
            "WritableStreamDefaultWriter",
            "WritableStreamDefaultController",
            "ByteLengthQueuingStrategy",
            "CountQueuingStrategy",
            "TextEncoderStream",
            "TextDecoderStream",
            "CompressionStream",
            "DecompressionStream",
        ],
    ),
];

/// Modules that the runtime loads on behalf of a method, which are included if a module's text has one of the words.
const BEHIND_METHODS: &[(&str, &[&str])] = &[
    ("node:native/root_collation", &["localeCompare"]),
    ("node:internal/intl/collator", &["localeCompare(,"]),
    ("node:internal/intl/number_format", &["toLocaleString("]),
    ("node:internal/intl/date_time_format", &["toLocaleString(", "toLocaleDateString(", "toLocaleTimeString("]),
    ("node:internal/intl/case", &["toLocaleUpperCase(", "toLocaleLowerCase("]),
    ("node:internal/stdio/input", &["stdin"]),
    ("node:internal/stdio/output", &["out.end", "out.cork", "cursorTo", "moveCursor", "clearLine", "clearScreenDown"]),
    ("node:internal/stdio/output", &["getColorDepth", "hasColors", "getWindowSize"]),
    (
        "node:internal/child_process/parent",
        &["process.send", "process.disconnect", "process.on(\"message", "process.on('message"],
    ),
    ("node:native/charsets", &["TextDecoder(", "TextDecoderStream("]),
    (
        "node:internal/perf_hooks/timeline",
        &["performance.mark", "performance.measure", "performance.getEntries", "performance.timerify"],
    ),
];

/// Sorted by name.
static SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// A line for each of Node's modules: its name, and then those of its members that `scripts/node-api` found absent.
const ABSENT: &str = include_str!("../../../runtime/node/absent.txt");

/// What a gated request gets when its module is left out.
pub(crate) const LEFT_OUT: &str = "internal/left_out";

const NATIVE: &str = "native/";

/// The source of a built-in module, by its name without `node:`, unless the runtime supplies it.
pub(crate) fn source(name: &str) -> Option<Cow<'static, str>> {
    let absent = ABSENT.lines().map(|line| line.split_once(' ').unwrap_or((line, ""))).find(|line| line.0 == name);
    let file = name.strip_prefix("internal/").or(absent.map(|_| name))?;
    let text = match SOURCES.binary_search_by_key(&file, |&(file, _)| file) {
        _ if matches!(file, "binding" | "bytes" | "console" | "process") => return None,
        Ok(index) => Cow::Owned(format!("\"use strict\";{}", SOURCES[index].1)),
        Err(_) => match name {
            "assert/strict" | "dns/promises" | "path/posix" | "readline/promises" | "stream/promises"
            | "timers/promises" => {
                let (parent, member) = name.split_once('/')?;
                format!("module.exports = require('node:{parent}').{member};").into()
            }
            "sys" => Cow::Borrowed("module.exports = require('node:util');"),
            _ => Cow::Borrowed("module.exports = {};"),
        },
    };
    Some(match absent {
        Some((_, members)) if !members.is_empty() => {
            format!("{text}\nrequire('node:internal/exporting').absent(module.exports, {name:?}, {members:?});").into()
        }
        _ => text,
    })
}

/// The names that a module has under Node, and not here.
pub(crate) fn absent_members(module: &str) -> impl Iterator<Item = &'static str> {
    let mut lists = ABSENT.lines().filter_map(|line| line.strip_prefix(module)?.strip_prefix(' '));
    lists.next().unwrap_or_default().split_terminator(' ')
}

/// The name that `define_native!` gives a module, if it is one of those.
pub(crate) fn native_name(module: &str) -> Option<&str> {
    module.strip_prefix(NATIVE)
}

/// The name of every native module that any of the sources uses.
pub fn all_natives() -> Vec<&'static str> {
    let uses = SOURCES.iter().flat_map(|(_, text)| text.split("\"node:native/").skip(1));
    let uses = uses.chain(BEHIND_METHODS.iter().filter_map(|(specifier, _)| specifier.strip_prefix("node:native/")));
    let mut names: Vec<_> = uses.filter_map(|rest| rest.split(['"', '?']).next()).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Whether `text` has a word of a gate. One that ends in `(` counts only in a call with an argument that is not the
/// default anyway, and one that ends in `(,` only in a call with a second such argument.
pub(crate) fn has_word(text: &str, word: &str) -> bool {
    let start = word.trim_end_matches(',');
    let places = memchr::memmem::find_iter(text.as_bytes(), start).filter(|&at| !is_in_comment(&text[..at]));
    places.map(|at| &text[at + start.len()..]).any(|rest| match word {
        _ if word.ends_with("(,") => second_argument(rest).is_some_and(is_significant),
        _ if word.ends_with('(') => is_significant(rest),
        _ => true,
    })
}

/// Whether the end of `before` is on a short line that starts as those of comments do.
fn is_in_comment(before: &str) -> bool {
    let near = &before.as_bytes()[before.len().saturating_sub(200)..];
    let line = memchr::memrchr(b'\n', near).map(|at| near[at..].trim_ascii_start()).unwrap_or_default();
    line.starts_with(b"//") || (line.starts_with(b"* ") && memchr::memmem::find(line, b"*/").is_none())
}

fn is_significant(arguments: &str) -> bool {
    const DEFAULTS: [&str; 5] = ["", "en", "en-US", "utf8", "utf-8"];
    !DEFAULTS.contains(&arguments.split_once(')').unwrap_or_default().0.trim().trim_matches(['"', '\'']))
}

/// The text after the first comma of a call, given that after its opening parenthesis.
fn second_argument(arguments: &str) -> Option<&str> {
    let mut depth = 0_u32;
    for (at, byte) in arguments.bytes().enumerate() {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
            b',' if depth == 0 => return Some(&arguments[at + 1..]),
            _ => {}
        }
    }
    None
}

/// The modules behind the globals that `module` names, directly or as a property of the global object, and behind
/// the methods that its text calls.
pub(crate) fn implied(module: &perry_hir::Module, text: &str, is_everything: bool) -> Vec<&'static str> {
    let is_named = |word: &&str| module.global_names.iter().any(|name| name == word);
    let globals = GLOBALS.iter().filter(|(_, words)| is_everything || words.iter().any(is_named));
    let methods =
        BEHIND_METHODS.iter().filter(|(_, words)| is_everything || words.iter().any(|word| has_word(text, word)));
    let disk = (is_everything || module.requires_unknown).then_some("node:internal/module/disk");
    globals.chain(methods).map(|&(specifier, _)| specifier).chain(disk).collect()
}

/// The files beside a module that it may start as a worker or a child: those that it makes URLs of, and all that
/// its text names if it starts any itself.
pub(crate) fn started_files(path: &Path, text: &str) -> Vec<String> {
    let is_script = |name: &&str| [".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"].iter().any(|end| name.ends_with(end));
    let starts_any = ["Worker(", "fork("].iter().any(|word| has_word(text, word));
    if !starts_any && !has_word(text, "import.meta.url") {
        return Vec::new();
    }
    // A name may follow `${__dirname}`, or come after one folder as another argument of `join`.
    let pieces: Vec<_> = text.split(['"', '\'', '`', '}']).collect();
    let is_url = |index: usize| {
        pieces.get(index + 1).is_some_and(|rest| rest.trim_start_matches([',', ' ']).starts_with("import.meta.url"))
    };
    let named =
        pieces.iter().enumerate().filter(|&(index, name)| is_script(name) && (starts_any || is_url(index))).flat_map(
            |(index, name)| {
                let name = name.trim_start_matches('/');
                [format!("./{name}"), format!("./{}/{name}", pieces[index.saturating_sub(2)])]
            },
        );
    named.filter(|name| path.with_file_name(name).is_file()).collect()
}

/// Modules whose time goes to the system, or which a program calls only now and then.
const THIN: [&str; 12] =
    ["assert", "child_process", "dns", "errors", "exporting", "fs", "module", "os", "perf_hooks", "util", "v8", "zlib"];

/// Marks the built-in modules that are not worth fast code: the thin ones, and in a program without a network, those
/// that are there only in case another needs them.
pub(crate) fn mark_cold(units: &mut [Unit]) {
    let mut is_wanted = vec![false; units.len()];
    let mut pending: Vec<_> = (0..units.len()).filter(|&index| !units[index].path.starts_with("node:")).collect();
    while let Some(index) = pending.pop() {
        let unit = &units[index];
        if !std::mem::replace(&mut is_wanted[index], true) {
            let is_needed = |specifier: &str| {
                let is_at_top = |line: &str| {
                    !line.starts_with(' ') && !line.contains("=>") && line.contains(&format!("{specifier}\""))
                };
                !unit.path.starts_with("node:")
                    || specifier.contains('?')
                    || unit.text.lines().any(is_at_top)
                    || !unit.text.contains('\n')
            };
            pending.extend(unit.requests.iter().filter(|it| is_needed(&it.specifier)).map(|it| it.unit));
            pending.extend(&unit.dependencies);
        }
    }
    let has_network =
        units.iter().zip(&is_wanted).any(|(unit, &is_wanted)| is_wanted && unit.path == "node:internal/net/socket");
    for (unit, is_wanted) in units.iter_mut().zip(is_wanted) {
        let family =
            unit.path.strip_prefix("node:").and_then(|name| name.trim_start_matches("internal/").split('/').next());
        unit.is_cold = family.is_some_and(|family| THIN.contains(&family) || !(is_wanted || has_network));
    }
}
