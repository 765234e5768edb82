//! Finds the module that `import()` or `require` asks for, among those that were compiled in.

use super::{Module, coded_error, loader};
use crate::prelude::*;
use perry_abi::module::{IMPORT, REQUIRE, field};
use std::fmt::Write;
use std::rc::Rc;

const SUFFIXES: [&str; 8] = ["", ".js", ".json", ".ts", ".tsx", "/index.js", "/index.json", "/index.ts"];

pub(super) fn resolve(cx: &mut Scope, referrer: &Module, specifier: &str, is_require: bool) -> JsResult<Rc<Module>> {
    if let Some(found) = find(cx, referrer, specifier, is_require)? {
        return Ok(found);
    }
    let from = referrer.file();
    Err(match absolute(referrer, specifier) {
        _ if is_require => {
            coded_error(cx, "MODULE_NOT_FOUND", format!("Cannot find module '{specifier}'\nRequire stack:\n- {from}"))
        }
        Some(path) => {
            coded_error(cx, "ERR_MODULE_NOT_FOUND", format!("Cannot find module '{path}' imported from {from}"))
        }
        None => {
            coded_error(cx, "ERR_MODULE_NOT_FOUND", format!("Cannot find package '{specifier}' imported from {from}"))
        }
    })
}

fn find(cx: &mut Scope, referrer: &Module, specifier: &str, is_require: bool) -> JsResult<Option<Rc<Module>>> {
    let (requests, wanted) =
        (referrer.text(cx, field::REQUESTS), format!("{}{specifier}", if is_require { REQUIRE } else { IMPORT }));
    let mut entries = requests.split('\0');
    while let (Some(request), Some(Ok(index))) = (entries.next(), entries.next().map(str::parse)) {
        if request == wanted {
            return Module::at(cx, index).map(Some);
        }
    }
    if let Some(name) = specifier.strip_prefix("node:") {
        return builtin(cx, name)?.map_or_else(|| Module::require_builtin(cx, name), Ok).map(Some);
    }
    let Some(path) = absolute(referrer, specifier) else { return builtin(cx, specifier) };
    SUFFIXES.iter().find_map(|suffix| by_path(cx, &format!("{path}{suffix}")).transpose()).transpose()
}

/// A built-in module that the host has, or else one that was compiled in.
pub(super) fn builtin(cx: &mut Scope, name: &str) -> JsResult<Option<Rc<Module>>> {
    Module::builtin(cx, name)?.map_or_else(|| by_path(cx, &format!("node:{name}")), |module| Ok(Some(module)))
}

/// `import.meta.resolve`.
pub(super) fn to_url(cx: &mut Scope, referrer: &Module, specifier: &str) -> JsResult<String> {
    if let Some(path) = absolute(referrer, specifier) {
        return Ok(file_url(&path));
    }
    let found = resolve(cx, referrer, specifier, false)?;
    Ok(if found.path.starts_with('/') {
        file_url(&found.path)
    } else {
        format!("node:{}", found.path.trim_start_matches("node:"))
    })
}

pub(super) fn by_path(cx: &mut Scope, path: &str) -> JsResult<Option<Rc<Module>>> {
    let loader = loader(cx);
    if loader.by_path.get().is_none() {
        let all = 0..loader.program.get().map_or(0, |&(_, count)| count);
        let paths = all.map(|index| Ok((Module::at(cx, index)?.path.clone(), index))).collect::<JsResult<_>>()?;
        loader.by_path.get_or_init(|| paths);
    }
    loader.by_path.get().and_then(|paths| paths.get(path)).map(|&index| Module::at(cx, index)).transpose()
}

/// The path that a specifier spells, unless it names a package.
fn absolute(referrer: &Module, specifier: &str) -> Option<String> {
    let joined = match specifier.split('/').next() {
        Some("." | "..") => format!("{}/{specifier}", referrer.folder()),
        Some("") => specifier.into(),
        _ => url_path(specifier)?,
    };
    let mut parts = Vec::new();
    for part in joined.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    Some(format!("/{}", parts.join("/")))
}

pub fn file_url(path: &str) -> String {
    let mut url = String::from("file://");
    for byte in path.bytes() {
        match byte.is_ascii_graphic() && !b"\"#%<>?[\\]^`{|}~".contains(&byte) {
            true => url.push(byte.into()),
            false => _ = write!(url, "%{byte:02X}"),
        }
    }
    url
}

/// The path of a `file:` URL.
pub fn url_path(url: &str) -> Option<String> {
    let mut pieces = url.strip_prefix("file://")?.split('%');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        bytes.push(u8::from_str_radix(piece.get(..2)?, 16).ok()?);
        bytes.extend(piece[2..].bytes());
    }
    String::from_utf8(bytes).ok()
}
