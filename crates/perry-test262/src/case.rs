//! One test: what its front matter asks for, and how to run it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};

/// The seconds that a step gets before it is taken to have hung.
const TIME_LIMIT: &str = "300";
/// The suite leaves promises rejected, which Node's default takes for a failure.
const PRINT: &str = "function print(text) { console.log(text); }\nprocess.on('unhandledRejection', () => {});\n";
const HOST: &str = r#"var $262 = {
  global: globalThis,
  detachArrayBuffer: (transfer => buffer => { if (!buffer.detached) transfer.call(buffer); })(ArrayBuffer.prototype.transfer),
  evalScript: text => process.getBuiltinModule("vm").runInThisContext(text),
};
"#;

const AGENT: &str = include_str!("agent.js");

pub struct Case {
    /// Its path under `test`.
    pub name: String,
    path: PathBuf,
    source: String,
    /// The YAML at its top.
    matter: String,
}

impl Case {
    pub fn read(root: &Path, name: String) -> Result<Case> {
        let path = root.join(&name);
        let source = fs::read_to_string(&path).with_context(|| format!("cannot read {name}"))?;
        let matter = source.split_once("/*---").and_then(|(_, rest)| rest.split_once("---*/"));
        Ok(Case { matter: matter.unwrap_or_default().0.replace("\r\n", "\n").replace('\r', "\n"), source, name, path })
    }

    /// The lines of the front matter from the value of `key` on.
    fn entry(&self, key: &str) -> impl Iterator<Item = &str> {
        let value = self.matter.split_once(&format!("\n{key}:"));
        let mut lines = value.map_or("", |(_, value)| value).lines();
        lines.next().into_iter().chain(lines.take_while(|line| line.starts_with([' ', '-'])))
    }

    /// A YAML list, in either style.
    pub fn list(&self, key: &str) -> impl Iterator<Item = &str> {
        let items = self.entry(key).flat_map(|line| line.split([',', '[', ']']));
        items.map(|item| item.trim().trim_start_matches("- ")).filter(|item| !item.is_empty())
    }

    fn has_flag(&self, flag: &str) -> bool {
        self.list("flags").any(|it| it == flag)
    }

    fn negative(&self, field: &str) -> Option<&str> {
        self.entry("negative").find_map(|line| line.trim().strip_prefix(field)?.strip_prefix(':')).map(str::trim)
    }

    /// One with a second realm, which some tests use without listing the feature, or whose main thread may not block.
    pub fn needs_another_host(&self) -> bool {
        self.source.contains("$262.createRealm") || self.has_flag("CanBlockIsFalse")
    }
}

pub struct Runner<'a> {
    pub perry: PathBuf,
    pub checkout: &'a Path,
    pub compile: bool,
    pub one_mode: bool,
    pub zeal: bool,
}

impl Runner<'_> {
    pub fn run(&self, case: &Case) -> Result<()> {
        let only_strict = case.has_flag("onlyStrict");
        if !only_strict {
            self.run_as(case, "")?;
        }
        if only_strict || !(self.one_mode || ["noStrict", "raw", "module"].iter().any(|flag| case.has_flag(flag))) {
            self.run_as(case, "\"use strict\";\n").context("in strict mode")?;
        }
        Ok(())
    }

    fn harness(&self, case: &Case) -> Result<String> {
        if case.has_flag("raw") {
            return Ok(String::new());
        }
        let asynchronous = case.has_flag("async").then_some("doneprintHandle.js");
        let names = ["assert.js", "sta.js"].into_iter().chain(asynchronous).chain(case.list("includes"));
        let read = |name: &str| {
            fs::read_to_string(self.checkout.join("harness").join(name)).with_context(|| format!("cannot read {name}"))
        };
        let harness = names.map(read).collect::<Result<String>>()?;
        let host = if harness.contains("$262") || case.source.contains("$262") { HOST } else { "" };
        let agent = if harness.contains("$262.agent") || case.source.contains("$262.agent") { AGENT } else { "" };
        // The harness looks for `$DONE` on the global object, where a module would not put it.
        let done = if case.has_flag("module") && case.has_flag("async") { "globalThis.$DONE = $DONE;\n" } else { "" };
        Ok([PRINT, host, agent, &harness, done].concat())
    }

    fn run_as(&self, case: &Case, prologue: &str) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let entry = folder.path().join(case.path.file_name().unwrap_or_default());
        fs::write(&entry, [prologue, &self.harness(case)?, &case.source].concat())?;
        copy_neighbours(&case.path, &case.source, folder.path())?;
        fs::write(folder.path().join("package.json"), r#"{ "type": "module" }"#)?;
        let input_type = ["--input-type", if case.has_flag("module") { "module" } else { "script" }];
        let limited = |program: &Path| {
            let mut command = Command::new("timeout");
            command.arg(TIME_LIMIT).arg(program).current_dir(folder.path());
            command
        };
        let mut program = limited(&self.perry);
        program.arg(if self.compile { "compile" } else { "run" }).args(input_type).arg(&entry);
        if self.compile {
            let build = program.args(["-o", "test"]).output()?;
            if !build.status.success() {
                return judge(case, &build);
            }
            program = limited(&folder.path().join("test"));
        }
        judge(case, &program.output()?)?;
        if self.zeal {
            judge(case, &program.env("PERRY_GC_ZEAL", "1").output()?).context("under zeal")?;
        }
        Ok(())
    }
}

/// Copies each file beside `path` that `source` names, and those that they name.
fn copy_neighbours(path: &Path, source: &str, folder: &Path) -> Result<()> {
    for name in source.split("./").skip(1).filter_map(|rest| rest.split(['\'', '"', '`']).next()) {
        let (original, copy) = (path.with_file_name(name), folder.join(name));
        if !name.contains('/') && original.is_file() && !copy.exists() {
            fs::copy(&original, copy)?;
            copy_neighbours(&original, &String::from_utf8_lossy(&fs::read(&original)?), folder)?;
        }
    }
    Ok(())
}

fn judge(case: &Case, output: &Output) -> Result<()> {
    let (out, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let words: Vec<_> = errors.split_whitespace().chain(out.split_whitespace()).take(30).collect();
    let summary = format!("{}: {}", output.status, words.join(" "));
    if let Some(class) = case.negative("type") {
        let is_early = errors.starts_with("error: ");
        let in_phase = is_early == (case.negative("phase") != Some("runtime"));
        ensure!(output.status.code() == Some(1) && in_phase && errors.contains(class), "expected a {class}; {summary}");
    } else {
        ensure!(output.status.success(), "{summary}");
        ensure!(!case.has_flag("async") || out.trim() == "Test262:AsyncTestComplete", "it did not complete; {summary}");
    }
    Ok(())
}
