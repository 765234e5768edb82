//! A panic in the evaluator ends the process, so the programs that carry it need not carry its unwinding tables.

use std::path::PathBuf;
use std::{env, fs};

const SCRIPT: &str = "SECTIONS { /DISCARD/ : { *(.eh_frame .gcc_except_table*) } } INSERT AFTER .text;";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        let script = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("script");
        fs::write(&script, SCRIPT).expect("the build folder is writable");
        println!("cargo::rustc-link-arg-cdylib=-T{}", script.display());
    }
}
