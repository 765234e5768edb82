//! Builds the runtime library with a profile of its own, so that `perry` can carry it.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const PACKAGE: &str = "perry-main";

fn main() {
    let variable = |name: &str| env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"));
    println!("cargo::rerun-if-env-changed=PERRY_RUNTIME_PROFILE");
    let quick = env::var("PERRY_RUNTIME_PROFILE").is_ok_and(|profile| profile == "quick");
    let profile = if quick { "runtime-quick" } else { "runtime" };
    let target = variable("TARGET");
    // Beside the outer profile's directory, so that builds, checks and tests all share it.
    let out = PathBuf::from(variable("OUT_DIR"));
    let directory = out.ancestors().nth(4).expect("OUT_DIR is TARGET/PROFILE/build/PACKAGE/out").join("embedded");

    let mut flags = vec!["-Cforce-frame-pointers=yes"];
    if target.contains("linux") {
        flags.push("-Crelocation-model=static");
    }
    if target.starts_with("x86_64") {
        flags.push("-Ctarget-cpu=x86-64-v2");
    }
    let status = Command::new(variable("CARGO"))
        .args(["build", "--package", PACKAGE, "--profile", profile, "--target", &target, "--target-dir"])
        .arg(&directory)
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()
        .expect("cargo runs");
    assert!(status.success(), "the runtime library did not build");

    let library = directory.join(&target).join(profile).join(format!("lib{}.a", PACKAGE.replace('-', "_")));
    println!("cargo::rustc-env=PERRY_RUNTIME_LIBRARY={}", library.display());
    let outer = out.ancestors().nth(3).expect("as above");
    for name in ["eval", "runner"] {
        // Cargo links it here before it compiles this package. A mere check links nothing, and finds it empty.
        let library = outer.join(format!("deps/{DLL_PREFIX}perry_{name}{DLL_SUFFIX}"));
        _ = fs::File::create_new(&library);
        println!("cargo::rustc-env=PERRY_{}_LIBRARY={}", name.to_uppercase(), library.display());
    }
    let home =
        env::var_os("CARGO_HOME").map_or_else(|| env::home_dir().unwrap_or_default().join(".cargo"), PathBuf::from);
    let folders = [home.join("registry/src/"), outer.join("build/"), directory.join("")];
    fs::write(out.join("folders"), folders.map(|it| it.display().to_string()).join("\n")).expect("OUT_DIR is writable");
    println!("cargo::rerun-if-changed=../../Cargo.toml");
    println!("cargo::rerun-if-changed=../../Cargo.lock");
    for source in sources(&library.with_extension("d")) {
        println!("cargo::rerun-if-changed={source}");
    }
}

/// The prerequisites in a Makefile rule, where a space in a path has a backslash before it.
fn sources(rule: &Path) -> Vec<String> {
    let rule = fs::read_to_string(rule).expect("cargo lists the library's sources").replace("\\ ", "\0");
    rule.split_whitespace().skip(1).map(|path| path.replace('\0', " ")).collect()
}
