//! Lists the modules under `runtime/node/`, so that the crate can include their text.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR").expect("cargo sets it")).join("../../runtime/node");
    println!("cargo::rerun-if-changed={}", root.display());
    let mut modules = Vec::new();
    list(&root, "", &mut modules);
    modules.sort();
    let mut table = String::new();
    for (name, path) in modules {
        _ = writeln!(table, "({name:?}, include_str!({path:?})),");
    }
    let out = PathBuf::from(env::var("OUT_DIR").expect("cargo sets it"));
    fs::write(out.join("sources.rs"), format!("&[{table}]")).expect("the build folder is writable");
}

fn list(folder: &Path, prefix: &str, modules: &mut Vec<(String, PathBuf)>) {
    for entry in folder.read_dir().expect("the folder is readable").flatten() {
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.path().is_dir() {
            list(&entry.path(), &format!("{name}/"), modules);
        } else if let Some(stem) = name.strip_suffix(".ts").filter(|stem| !stem.ends_with(".d")) {
            modules.push((stem.trim_end_matches("/index").to_owned(), entry.path()));
        }
    }
}
