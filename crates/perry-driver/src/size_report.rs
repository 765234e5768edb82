//! Says what an executable's bytes are, from the symbols of a copy that has them.

use crate::graph::package_of;
use crate::pipeline::Lowered;
use anyhow::Result;
use object::{Object, ObjectSection, ObjectSymbol, SectionKind};
use perry_abi::{parts, program};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Group {
    /// The machine code of the program and of each package.
    Program,
    /// That of the built-in modules that are compiled with it.
    NodeModules,
    Data,
    Runtime,
}

pub struct Share {
    pub group: Group,
    pub name: String,
    pub bytes: u64,
}

/// The shares add up to `total`, the size of the executable that is written.
pub(crate) fn shares(with_symbols: &[u8], total: u64, lowered: &Lowered) -> Result<Vec<Share>> {
    let Lowered { module, files, function_files } = lowered;
    let names = module.functions.iter().map(|function| module.symbols[function.symbol].name.as_str());
    let file_of: FxHashMap<_, _> = names.zip(function_files.iter().map(|&file| files[file].as_str())).collect();
    let (file, mut seen) = (object::File::parse(with_symbols)?, FxHashSet::default());
    let mut sums = FxHashMap::<_, u64>::default();
    for symbol in file.symbols().filter(|symbol| symbol.size() > 0) {
        let Some(section) = symbol.section_index() else { continue };
        let kind = file.section_by_index(section)?.kind();
        if kind != SectionKind::UninitializedData
            && kind != SectionKind::UninitializedTls
            && seen.insert(symbol.address())
        {
            let name = symbol.name()?;
            let path = file_of.get(name.trim_end_matches(".exits"));
            *sums.entry(path.map_or_else(|| owner_of_symbol(name), |path| owner_of_file(path))).or_default() +=
                symbol.size();
        }
    }
    let unnamed = total.saturating_sub(sums.values().sum());
    sums.insert((Group::Runtime, "constants, padding and headers".into()), unnamed);
    let mut shares: Vec<_> = sums.into_iter().map(|((group, name), bytes)| Share { group, name, bytes }).collect();
    shares.sort_by_cached_key(|share| (share.group, Reverse(share.bytes), share.name.clone()));
    Ok(shares)
}

fn owner_of_file(path: &str) -> (Group, String) {
    if let Some(name) = path.strip_prefix("node:") {
        return (Group::NodeModules, name.trim_start_matches("internal/").split('/').take(1).collect());
    }
    let package = package_of(Path::new(path)).and_then(|folder| folder.to_str()?.rsplit("node_modules/").next());
    match package {
        _ if path.is_empty() => (Group::Runtime, "built-ins that take callbacks".into()),
        Some(package) => (Group::Program, package.into()),
        None => (Group::Program, "your own modules".into()),
    }
}

fn owner_of_symbol(name: &str) -> (Group, String) {
    let data = match name {
        "js.text" | perry_codegen::SOURCE_SYMBOL => "source text and function names",
        "js.strings" | "js.private_names" => "strings",
        "js.records" => "function records",
        program::PROGRAM_SYMBOL | program::CODE_MAP_SYMBOL => "tables for stack traces and layouts",
        parts::TABLE_SYMBOL => "carried files",
        _ if name.starts_with(crate::evaluator::DATA_SYMBOL) || name == "js.calls" => "the evaluator",
        _ if name.starts_with("js.") => return (Group::Program, "regular expressions".into()),
        _ => return (Group::Runtime, part_of_runtime(name)),
    };
    (Group::Data, data.into())
}

/// The crate that a symbol is from, and for our two largest, the module.
fn part_of_runtime(name: &str) -> String {
    let Ok(demangled) = rustc_demangle::try_demangle(name) else {
        return if name.starts_with("perry_") { "perry_runtime::calls" } else { "C libraries" }.into();
    };
    let path = format!("{demangled:#}");
    let path = path.find("perry_").map_or(path.trim_start_matches(['<', '&', '*', '[', '(']), |start| &path[start..]);
    let end = path.find(|it: char| !(it.is_alphanumeric() || "_:".contains(it))).unwrap_or(path.len());
    let segments: Vec<_> = path[..end].split("::").collect();
    match segments[..] {
        ["perry_runtime", "builtins", family, _, ..] => format!("perry_runtime::builtins::{family}"),
        [owner @ ("perry_runtime" | "perry_node"), module, _, ..] => format!("{owner}::{module}"),
        // Each is a closure in a table, and has no other name.
        ["core", "ops", "function", ..] => "built-in methods".into(),
        ["core" | "alloc" | "std", ..] | [_] | [] => "Rust's standard library".into(),
        [owner, ..] => owner.into(),
    }
}
