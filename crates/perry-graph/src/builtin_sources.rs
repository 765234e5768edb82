//! The modules of Node that are written in TypeScript, under `runtime/node/`, and compiled with the program.

/// The source of a built-in module, by its name without `node:`. The runtime supplies the others.
pub(crate) fn source(name: &str) -> Option<&'static str> {
    Some(match name {
        "events" => include_str!("../../../runtime/node/events.ts"),
        "path" => include_str!("../../../runtime/node/path.ts"),
        "path/posix" => "module.exports = require('node:path');",
        "util" => include_str!("../../../runtime/node/util.ts"),
        "util/types" => "module.exports = require('node:util').types;",
        _ => return None,
    })
}
