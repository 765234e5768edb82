//! From specifiers to files, as Node and TypeScript find them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use oxc_resolver::{ModuleType, Resolution, ResolveError, ResolveOptions, TsConfig, TsconfigDiscovery};
use perry_hir::{self as hir, SourceKind};

use crate::Report;

const JAVASCRIPT_FIRST: [&str; 6] = [".js", ".json", ".ts", ".tsx", ".jsx", ".node"];
const TYPESCRIPT_FIRST: [&str; 6] = [".ts", ".tsx", ".js", ".jsx", ".json", ".node"];
/// TypeScript names a source file by the file that it would compile to.
const SOURCES: [(&str, &str); 5] =
    [(".js", ".ts"), (".js", ".tsx"), (".jsx", ".tsx"), (".mjs", ".mts"), (".cjs", ".cts")];
const TARGETS_WITHOUT_FIELDS: [&str; 9] =
    ["es5", "es6", "es2015", "es2016", "es2017", "es2018", "es2019", "es2020", "es2021"];
const MODULE_EXTENSIONS: [&str; 9] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "json"];

pub enum Location {
    /// A query makes another instance of the same file.
    File { path: PathBuf, query: String, kind: SourceKind },
    /// Without `node:`.
    Builtin(String),
}

impl Location {
    pub fn name(&self) -> String {
        match self {
            Location::File { path, query, .. } => format!("{}{query}", path.display()),
            Location::Builtin(name) => name.clone(),
        }
    }
}

pub struct Resolver {
    /// By whether the request is a `require`, and whether it comes from TypeScript. They share one cache.
    variants: [[oxc_resolver::Resolver; 2]; 2],
    pub prefers_modules: bool,
}

impl Resolver {
    pub fn for_entry(stated: Option<SourceKind>) -> Resolver {
        let prefers_modules = matches!(stated, Some(SourceKind::Module | SourceKind::Script));
        let options = |condition: &str, extensions: [&str; 6]| ResolveOptions {
            condition_names: ["node", "module-sync", condition].map(String::from).into(),
            extensions: extensions.map(String::from).into(),
            tsconfig: Some(TsconfigDiscovery::Auto),
            builtin_modules: true,
            module_type: true,
            ..ResolveOptions::default()
        };
        let base = oxc_resolver::Resolver::new(options("import", JAVASCRIPT_FIRST));
        let variant =
            |it| [JAVASCRIPT_FIRST, TYPESCRIPT_FIRST].map(|order| base.clone_with_options(options(it, order)));
        Resolver { variants: ["import", "require"].map(variant), prefers_modules }
    }

    pub fn entry(&self, entry: &Path, stated: Option<SourceKind>) -> Result<Location, Report> {
        let unreadable = |error| Report::error(format!("cannot read {}: {error}", entry.display()));
        let path = entry.canonicalize().map_err(unreadable)?;
        if path.is_dir() {
            return Err(Report::error(format!("{} is a directory, not a source file", entry.display())));
        }
        // The resolver reads `#` as the start of a fragment unless it is escaped like this.
        let specifier = path.to_string_lossy().replace('#', "\0#");
        let kind = match self.variants[0][0].resolve_file(&path, &specifier) {
            Ok(found) => kind_of(&found),
            Err(ResolveError::NotFound(_)) => SourceKind::Detect,
            Err(error) => return Err(broken_settings(&error).unwrap_or_else(|| Report::error(error.to_string()))),
        };
        Ok(Location::File { path, query: String::new(), kind: stated.unwrap_or(kind) })
    }

    pub fn resolve(
        &self,
        from: &Path,
        specifier: &str,
        is_require: bool,
        typescript: bool,
    ) -> Result<Location, ResolveError> {
        if let Some(name) = specifier.strip_prefix("node:") {
            return Ok(Location::Builtin(name.into()));
        }
        if specifier == crate::native::SPECIFIER {
            return Ok(Location::Builtin(crate::native::MODULE.into()));
        }
        let resolver = &self.variants[usize::from(is_require)][usize::from(typescript)];
        let found = resolver.resolve_file(from, specifier).or_else(|error| {
            let sources =
                SOURCES.iter().filter_map(|(out, source)| Some(format!("{}{source}", specifier.strip_suffix(out)?)));
            sources.filter_map(|source| resolver.resolve_file(from, &source).ok()).next().ok_or(error)
        });
        match found {
            Ok(found) => {
                let query = [found.query(), found.fragment()].into_iter().flatten().collect();
                Ok(Location::File { kind: kind_of(&found), path: found.into_path_buf(), query })
            }
            Err(ResolveError::Builtin { resolved, .. }) => {
                Ok(Location::Builtin(resolved.trim_start_matches("node:").into()))
            }
            Err(error) => Err(error),
        }
    }

    fn tsconfig(&self, path: &Path) -> Option<Arc<TsConfig>> {
        self.variants[0][1].find_tsconfig(path).ok().flatten()
    }

    pub fn broken_tsconfig(&self, path: &Path) -> Option<Report> {
        broken_settings(&self.variants[0][1].find_tsconfig(path).err()?)
    }

    /// Node loads a module even if none of the names imported from it is used; a project built by TypeScript does not.
    pub fn drops_unused_imports(&self, path: &Path) -> bool {
        self.tsconfig(path).is_some_and(|config| config.compiler_options.verbatim_module_syntax != Some(true))
    }

    /// How to read the file at `path`.
    pub fn syntax(&self, path: &Path, kind: SourceKind) -> hir::Options {
        let extension = path.extension().and_then(OsStr::to_str).unwrap_or_default();
        let (typescript, has_jsx) =
            (matches!(extension, "ts" | "mts" | "cts" | "tsx"), matches!(extension, "jsx" | "tsx"));
        let config = (typescript || has_jsx).then(|| self.tsconfig(path)).flatten();
        let stated = config.map(|config| config.compiler_options.clone()).unwrap_or_default();
        let is = |setting: &Option<String>, values: &[&str]| {
            setting.as_ref().is_some_and(|it| values.contains(&&*it.to_lowercase()))
        };
        let or = |setting: &Option<String>, default: &str| setting.clone().unwrap_or_else(|| default.into());
        let jsx = match is(&stated.jsx, &["react"]) {
            true => hir::Jsx::Classic {
                factory: or(&stated.jsx_factory, "React.createElement"),
                fragment: or(&stated.jsx_fragment_factory, "React.Fragment"),
            },
            false => hir::Jsx::Automatic { source: or(&stated.jsx_import_source, "react") },
        };
        let decorators = match (stated.experimental_decorators, stated.emit_decorator_metadata) {
            (Some(true), Some(true)) => hir::Decorators::LegacyWithMetadata,
            (Some(true), _) => hir::Decorators::Legacy,
            _ => hir::Decorators::Standard,
        };
        let defines_fields = stated.use_define_for_class_fields.unwrap_or(!is(&stated.target, &TARGETS_WITHOUT_FIELDS));
        let follows_package =
            kind == SourceKind::Detect && is(&stated.module, &["commonjs", "node16", "node18", "node20", "nodenext"]);
        hir::Options {
            typescript,
            jsx: has_jsx.then_some(jsx),
            decorators,
            assigns_fields: typescript && !defines_fields,
            targets_commonjs: typescript && (kind == SourceKind::CommonJs || follows_package),
            ..hir::Options::default()
        }
    }
}

fn kind_of(found: &Resolution) -> SourceKind {
    match found.module_type() {
        Some(ModuleType::Module) => SourceKind::Module,
        Some(ModuleType::CommonJs) => SourceKind::CommonJs,
        _ => SourceKind::Detect,
    }
}

/// Where a `package.json` or a `tsconfig.json` is malformed, if that is the cause.
pub fn broken_settings(error: &ResolveError) -> Option<Report> {
    match error {
        ResolveError::Json(json) => Some(Report::of_json(&json.path, &json.message, json.line, json.column)),
        ResolveError::TsconfigLoadFailed { source, .. } => broken_settings(source),
        _ => None,
    }
}

/// The specifiers that a request with these constant parts can make: with computed text, one for each matching file.
pub fn expand(from: &Path, parts: &[String]) -> Vec<String> {
    if let [constant] = parts {
        return vec![constant.clone()];
    }
    let Some((prefix, _)) = parts[0].rsplit_once('/') else { return Vec::new() };
    let mut folders = from.ancestors().skip(1);
    let folder = match prefix.chars().next() {
        Some('.') => folders.next().map(|folder| folder.join(prefix)),
        Some('/') | None => None,
        Some(_) => folders.map(|folder| folder.join("node_modules").join(prefix)).find(|folder| folder.is_dir()),
    };
    // `./${name}` says too little to be worth a search of the whole project.
    let says_little = prefix.chars().all(|it| matches!(it, '.' | '/'));
    let depth = if says_little { parts[1..].concat().matches('/').count() } else { 8 };
    let mut specifiers = Vec::new();
    folder.into_iter().for_each(|folder| list(&folder, prefix, depth, &mut specifiers));
    specifiers.retain(|specifier| matches_parts(specifier, parts));
    specifiers.sort();
    specifiers.dedup();
    specifiers
}

/// Adds each way to name a module in `folder`, and up to `depth` folders below it.
fn list(folder: &Path, prefix: &str, depth: usize, specifiers: &mut Vec<String>) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if name.starts_with('.') || name == "node_modules" {
            continue;
        }
        let specifier = format!("{prefix}/{name}");
        if path.is_dir() {
            if depth > 0 {
                list(&path, &specifier, depth - 1, specifiers);
            }
            specifiers.push(specifier);
        } else if let Some((stem, extension)) = specifier.rsplit_once('.')
            && MODULE_EXTENSIONS.contains(&extension)
            && !stem.ends_with(".d")
        {
            let outputs = SOURCES.iter().filter(|(_, source)| specifier.ends_with(source));
            specifiers.extend(outputs.map(|(output, _)| format!("{stem}{output}")));
            specifiers.extend([stem.into(), specifier]);
        }
    }
}

fn matches_parts(specifier: &str, parts: &[String]) -> bool {
    let [first, middle @ .., last] = parts else { return false };
    let between = specifier.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    between.and_then(|text| middle.iter().try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}
