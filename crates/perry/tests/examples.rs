//! Builds each of `examples/` as its `package.json` says, and runs it from another folder.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Stdio};
use tempfile::TempDir;

fn build(name: &str) -> (Command, TempDir) {
    let (sources, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples"), TempDir::new().unwrap());
    let mut perry = Command::new(env!("CARGO_BIN_EXE_perry"));
    perry.args(["compile", "--backend", "cranelift", "-o"]).arg(folder.path().join(name));
    assert!(perry.current_dir(sources.join(name)).status().unwrap().success());
    let mut example = Command::new(folder.path().join(name));
    example.current_dir(&folder).stdout(Stdio::piped());
    (example, folder)
}

#[test]
fn words() {
    let (mut words, folder) = build("words");
    std::fs::write(folder.path().join("text"), "Été, the end. The été; THE").unwrap();
    assert_eq!(words.args(["-n", "2", "text"]).output().unwrap().stdout, "      3 the\n      2 été\n".as_bytes());
}

#[test]
fn workers() {
    let (mut primes, _folder) = build("workers");
    assert_eq!(primes.arg("100000").output().unwrap().stdout, b"9592 primes below 100000\n");
}

#[test]
fn c_library() {
    let (mut gamma, _folder) = build("c-library");
    assert_eq!(gamma.args(["5", "0.5"]).output().unwrap().stdout, "Γ(5) = 24.0000\nΓ(0.5) = 1.77245\n".as_bytes());
}

#[test]
fn server() {
    let (mut server, _folder) = build("server");
    let mut server = server.arg("0").spawn().unwrap();
    let greeting = BufReader::new(server.stdout.take().unwrap()).lines().next();
    let get = |path: &str| {
        let (address, mut response) = (greeting.as_ref()?.as_ref().ok()?.split_once("//")?.1, String::new());
        let mut stream = TcpStream::connect(address).ok()?;
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").and_then(|()| stream.read_to_string(&mut response)).ok()?;
        Some(response)
    };
    let [page, visits] = ["/", "/visits"].map(get);
    server.kill().and_then(|()| server.wait()).unwrap();
    assert!(page.unwrap().contains("inside the executable") && visits.unwrap().ends_with(r#"{"visits":1}"#));
}
