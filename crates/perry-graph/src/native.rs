//! The module `perry:native`, and the settings for it in the `package.json` nearest to the entry.

use std::borrow::Cow;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Report;

pub(crate) const SPECIFIER: &str = "perry:native";
pub(crate) const MODULE: &str = "internal/ffi/objects";
/// The module that exports the settings.
const SETTINGS: &str = "internal/ffi/lifetime";

#[derive(Default, Deserialize)]
struct Manifest {
    #[serde(default)]
    perry: Section,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
struct Section {
    wrapper_lifetime: Lifetime,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields, expecting = "an object")]
pub(crate) struct Lifetime {
    mode: Mode,
    scope: Scope,
    death_signal: DeathSignal,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    #[default]
    Resurrecting,
    Rooted,
    Canary,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Scope {
    #[default]
    Extended,
    All,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum DeathSignal {
    #[default]
    Token,
    Weak,
}

impl Lifetime {
    pub fn of(entry: &str) -> Result<Self, Report> {
        let mut manifests = Path::new(entry).ancestors().skip(1).map(|folder| folder.join("package.json"));
        let nearest = manifests.find_map(|path| Some((crate::decode(&std::fs::read(&path).ok()?).to_string(), path)));
        // The rest of a manifest is for others to judge.
        let Some((text, path)) = nearest.filter(|(text, _)| text.contains("wrapperLifetime")) else {
            return Ok(Self::default());
        };
        let manifest: Manifest = serde_json::from_str(&text)
            .map_err(|error| Report::of_json(&path, &error.to_string(), error.line(), error.column()))?;
        Ok(manifest.perry.wrapper_lifetime)
    }

    pub fn source(&self, module: &str) -> Option<Cow<'static, str>> {
        let settings = serde_json::to_string(self).ok().filter(|_| module == SETTINGS)?;
        Some(format!("module.exports = {settings};").into())
    }
}
