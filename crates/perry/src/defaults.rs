//! The `"perry"` field of a project's `package.json`, which supplies what the command line leaves out.

use crate::arguments::BackendName;
use perry_driver::Failure;
use perry_driver::graph::{self, Define, Report};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};
use std::{env, fs};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object of options")]
pub struct Defaults {
    /// That of the file, which its paths start from.
    #[serde(skip)]
    pub folder: PathBuf,
    entry: Option<PathBuf>,
    pub output: Option<PathBuf>,
    pub embed: Vec<String>,
    pub define: Defines,
    pub eval: bool,
    pub whole_library: bool,
    pub no_source: bool,
    pub target: Option<String>,
    pub cpu: Option<String>,
    #[serde(rename = "static")]
    pub is_static: bool,
    pub backend: Option<BackendName>,
    /// The module graph reads it, for `perry run` too.
    #[serde(rename = "wrapperLifetime")]
    _wrapper_lifetime: serde::de::IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub struct Defines(pub Vec<Define>);

impl TryFrom<Map<String, Value>> for Defines {
    type Error = String;

    fn try_from(values: Map<String, Value>) -> Result<Self, String> {
        values.iter().map(|(name, value)| format!("{name}={value}").parse()).collect::<Result<_, _>>().map(Self)
    }
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Manifest {
    #[serde(default)]
    perry: Defaults,
}

impl Defaults {
    pub fn for_entry(entry: &Path) -> Result<Self, Failure> {
        // A missing entry is for the compiler to report.
        let Ok(entry) = entry.canonicalize() else { return Ok(Self::default()) };
        let mut defaults = Self::nearest(&entry)?;
        // Another of the project's programs must not take the place of the main one.
        let is_other = defaults.entry.as_ref().is_some_and(|main| !main.canonicalize().is_ok_and(|main| main == entry));
        defaults.output.take_if(|_| is_other);
        Ok(defaults)
    }

    fn nearest(start: &Path) -> Result<Self, Failure> {
        // An installed package does not get to choose what a build writes or carries.
        let folders = start.ancestors().filter(|folder| !folder.iter().any(|name| name == "node_modules"));
        let mut files = folders.filter_map(|folder| Some((folder, fs::read(folder.join("package.json")).ok()?)));
        let Some((folder, bytes)) = files.next() else { return Ok(Self::default()) };
        let Manifest { perry } = serde_json::from_str(&graph::decode(&bytes)).map_err(|error| {
            Report::of_json(&folder.join("package.json"), &error.to_string(), error.line(), error.column())
        })?;
        let [entry, output] = [&perry.entry, &perry.output].map(|path| Some(folder.join(path.as_ref()?)));
        Ok(Self { folder: folder.into(), entry, output, ..perry })
    }
}

/// That of the project which the current folder is in.
pub fn entry() -> Result<PathBuf, Failure> {
    Defaults::nearest(&env::current_dir().unwrap_or_default())?.entry.ok_or_else(|| {
        let help = r#"name its entry module, or add `"perry": { "entry": "src/app.ts" }` to package.json"#;
        Failure::environment("no program is named", help)
    })
}
