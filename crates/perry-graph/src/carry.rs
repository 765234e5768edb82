//! Moves a program under the virtual root, and packs the files that its executable carries.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use perry_datum::archive::{Archive, Entry, ROOT};
use perry_ssa::{Content, Unit};
use rayon::prelude::*;

use crate::{Report, Severity};

/// A module that has one of these can find the files beside it.
const LOCATING_WORDS: [&str; 5] =
    ["__dirname", "__filename", "import.meta.url", "import.meta.dirname", "import.meta.filename"];
/// Folders and files of a package that are for people and tools. A file's name need only start with one.
const UNRELATED_FOLDERS: [&str; 9] =
    ["node_modules", "test", "tests", "__tests__", "docs", "example", "examples", "coverage", "benchmark"];
const UNRELATED_NAMES: [&str; 7] =
    ["readme", "license", "licence", "changelog", "history", "security", "thirdpartynotice"];
/// A package's file of these kinds is carried only if a locating module of the package spells its name.
const CODE_AND_NOTES: [&str; 14] =
    ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "map", "md", "flow", "c", "h", "cc"];
const NEVER_CARRIED: [&str; 7] = ["env", "node", "pem", "key", "p12", "pfx", "log"];
/// Bigger modules are carried by name alone, unless `--embed` asks for them.
const MAX_SOURCE: usize = 1 << 20;
/// The most that an executable carries, before compression.
const MAX_TOTAL: u64 = 1 << 30;

/// What [`carry`] gives.
#[derive(Default)]
pub struct Cargo {
    /// Empty if the program cannot read files.
    pub archive: Vec<u8>,
    pub warnings: Vec<Report>,
}

/// A pattern of files to carry, and the folder that it starts from.
#[derive(Clone, Debug)]
pub struct Embed {
    pub folder: PathBuf,
    pub pattern: String,
}

impl From<String> for Embed {
    fn from(pattern: String) -> Self {
        Self { folder: ".".into(), pattern }
    }
}

/// Renames the units, of which the first is the entry. `patterns` are those of `--embed`.
pub(crate) fn carry(units: &mut [Unit], patterns: &[Embed]) -> Result<Cargo, String> {
    let modules: Vec<_> = units.iter().filter(|unit| unit.path.starts_with('/')).collect();
    // Whether each file has contents, or only a name.
    let mut files: BTreeMap<PathBuf, bool> = modules.iter().map(|unit| (file_of(unit).into(), false)).collect();
    let (entry, mut warnings) = (file_of(&units[0]).to_owned(), Vec::new());
    let reads_files = units.iter().any(|unit| unit.path == "native/files" || unit.path == "native/ffi");
    let mut packages = BTreeMap::<_, Vec<_>>::new();
    modules
        .iter()
        .filter(|_| reads_files)
        .for_each(|&unit| packages.entry(package_of(file_of(unit))).or_default().push(unit));
    for (package, members) in packages.iter().filter(|(_, members)| members.iter().any(|unit| asks_for_files(unit))) {
        let locating: Vec<_> =
            members.iter().filter(|unit| LOCATING_WORDS.iter().any(|word| unit.text.contains(word))).collect();
        let Some(first) = locating.first() else { continue };
        let spells = |word: &str| locating.iter().any(|unit| unit.text.contains(word));
        // A program's own source is carried only where it may be what the program reads.
        let is_read = |unit: &Unit| {
            package.is_some() || matches!(unit.content, Content::Json) || locating.iter().any(|it| it.path == unit.path)
        };
        let sources = members.iter().filter(|unit| is_read(unit) && unit.text.len() <= MAX_SOURCE);
        files.extend(sources.map(|unit| (file_of(unit).into(), true)));
        let mut data = Vec::new();
        match package {
            Some(package) => list(package, &|path| is_package_data(path, &spells), &mut data),
            None => {
                let manifests = locating.iter().filter_map(|unit| project_of(file_of(unit)));
                data.extend(manifests.filter(|_| spells("package.json")).map(|folder| folder.join("package.json")));
                if patterns.is_empty() && data.is_empty() {
                    let name = file_of(first).file_name().unwrap_or_default().display();
                    let help = "the executable looks for them beside itself; `--embed GLOB` carries them inside it";
                    let note = Report::new(Severity::Note, format!("{name} may read files beside itself"));
                    warnings.push(note.with_help(help));
                }
            }
        }
        files.extend(data.into_iter().map(|path| (path, true)));
    }
    for pattern in patterns {
        files.extend(expand(pattern)?.into_iter().map(|path| (path, true)));
    }
    let layout = Layout::new(&entry, files.keys());
    let archive = if reads_files { pack(&files, &layout, &entry)? } else { Vec::new() };
    let prefixes = layout.prefixes();
    for unit in units.iter_mut().filter(|unit| unit.path.starts_with('/')) {
        unit.path = format!("{ROOT}/{}", layout.inner(Path::new(&unit.path)));
        if let Content::Invalid(message) | Content::Unresolved(message) = &mut unit.content {
            *message = prefixes.iter().fold(message.clone(), |message, (real, inner)| message.replace(real, inner));
        }
    }
    Ok(Cargo { archive, warnings })
}

fn file_of(unit: &Unit) -> &Path {
    let whole = Path::new(&unit.path);
    unit.path.rsplit_once('?').filter(|_| !whole.exists()).map_or(whole, |(file, _)| Path::new(file))
}

/// Whether it loads `fs`, a package such as `fs-extra` or `graceful-fs`, or a module that opens libraries.
fn asks_for_files(unit: &Unit) -> bool {
    let mut specifiers = unit.code().into_iter().flat_map(|module| &module.requests).map(|request| &request.parts[0]);
    specifiers.any(|specifier| {
        ["node:ffi", crate::native::SPECIFIER].contains(&specifier.as_str())
            || specifier.split([':', '/', '-']).any(|word| word == "fs")
    })
}

/// The folder of the installed package that has this file.
pub fn package_of(file: &Path) -> Option<&Path> {
    let is_store = |folder: Option<&Path>| folder.is_some_and(|it| it.ends_with("node_modules"));
    let is_scope = |folder: &Path| folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"@"));
    file.ancestors().skip(1).find(|folder| match folder.parent() {
        Some(parent) if is_scope(parent) => is_store(parent.parent()),
        parent => is_store(parent),
    })
}

fn project_of(file: &Path) -> Option<&Path> {
    file.ancestors().skip(1).find(|folder| folder.join("package.json").is_file())
}

fn is_package_data(path: &Path, spells: &impl Fn(&str) -> bool) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (lower, extension) = (name.to_lowercase(), name.rsplit_once('.').unwrap_or_default().1);
    // A link may lead out of the package.
    if name.starts_with('.') || path.is_symlink() {
        false
    } else if path.is_dir() {
        !UNRELATED_FOLDERS.contains(&&*name)
    } else if NEVER_CARRIED.contains(&extension) || UNRELATED_NAMES.iter().any(|start| lower.starts_with(start)) {
        false
    } else if name.ends_with(".d.ts") {
        spells(".d.ts")
    } else {
        !CODE_AND_NOTES.contains(&extension) || ['"', '\'', '`'].iter().any(|quote| spells(&format!("{name}{quote}")))
    }
}

/// Adds the files under `folder`. `keep` is asked about files and folders. Links to folders are not followed.
fn list(folder: &Path, keep: &impl Fn(&Path) -> bool, files: &mut Vec<PathBuf>) {
    for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).filter(|path| keep(path)) {
        if path.is_file() {
            files.push(path);
        } else if !path.is_symlink() {
            list(&path, keep, files);
        }
    }
}

/// The files that a pattern names. A folder stands for all that it holds.
fn expand(Embed { folder, pattern }: &Embed) -> Result<Vec<PathBuf>, String> {
    let is_literal = folder.join(pattern).exists();
    let wild = pattern.find(['*', '?', '[', '{']).filter(|_| !is_literal);
    let (base, rest) = match wild {
        Some(wild) => pattern.split_at(pattern[..wild].rfind('/').map_or(0, |slash| slash + 1)),
        None => (pattern.as_str(), "**"),
    };
    let mut files = Vec::new();
    let base = folder.join(base);
    if base.is_file() {
        // The file keeps its own name even if it is a link.
        files.extend(
            base.with_file_name(".").canonicalize().ok().zip(base.file_name()).map(|(folder, name)| folder.join(name)),
        );
    } else if let Ok(base) = base.canonicalize() {
        // What is hidden, and other people's packages, must be asked for by name.
        let keep = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_spelled = |part: &str| !part.starts_with(['*', '?', '[']) && fast_glob::glob_match(part, &*name);
            !(name.starts_with('.') || name == "node_modules") || rest.split('/').any(is_spelled)
        };
        list(&base, &keep, &mut files);
        let matches = |path: &Path| fast_glob::glob_match(rest, path.as_os_str().as_encoded_bytes());
        files.retain(|path| path.strip_prefix(&base).is_ok_and(matches));
    }
    if files.is_empty() { Err(format!("`--embed {pattern}` matches no file")) } else { Ok(files) }
}

/// Which folders of the build machine the virtual root stands for.
struct Layout {
    root: PathBuf,
    /// Stores of packages that are not under the root, as links make them. Each has a numbered folder there.
    elsewhere: Vec<PathBuf>,
}

impl Layout {
    fn new<'a>(entry: &'a Path, files: impl Iterator<Item = &'a PathBuf>) -> Layout {
        let holder =
            |file: &'a Path| file.ancestors().filter(|it| it.ends_with("node_modules")).last().and_then(Path::parent);
        let mut root = holder(entry).or_else(|| project_of(entry)).or(entry.parent()).unwrap_or(entry);
        let mut elsewhere = Vec::new();
        for file in files {
            match holder(file) {
                Some(holder) if !root.starts_with(holder) => elsewhere.push(holder.to_owned()),
                _ => root = root.ancestors().find(|folder| file.starts_with(folder)).unwrap_or(root),
            }
        }
        elsewhere.retain(|holder| !holder.starts_with(root));
        elsewhere.dedup();
        Layout { root: root.into(), elsewhere }
    }

    fn inner(&self, file: &Path) -> String {
        let linked = |(number, holder)| Some(format!("linked-{number}/{}", file.strip_prefix(holder).ok()?.display()));
        let under_root = file.strip_prefix(&self.root).ok().map(|rest| rest.display().to_string());
        under_root
            .or_else(|| self.elsewhere.iter().enumerate().find_map(linked))
            .expect("the layout was made from its file")
    }

    /// Each real folder, and its virtual one.
    fn prefixes(&self) -> Vec<(String, String)> {
        let folders = [&self.root].into_iter().chain(&self.elsewhere).filter(|folder| folder.parent().is_some());
        folders.map(|folder| (format!("{}/", folder.display()), format!("{ROOT}/{}", self.inner(folder)))).collect()
    }
}

fn pack(files: &BTreeMap<PathBuf, bool>, layout: &Layout, entry: &Path) -> Result<Vec<u8>, String> {
    let sizes = files.iter().filter(|(_, has_contents)| **has_contents).flat_map(|(path, _)| path.metadata());
    if sizes.map(|status| status.len()).sum::<u64>() > MAX_TOTAL {
        return Err(format!("the files to embed are larger than the limit of {} MB", MAX_TOTAL >> 20));
    }
    let compress = |(path, &has_contents): (&PathBuf, &bool)| {
        let unreadable = |error| format!("cannot read {}: {error}", path.display());
        let (status, mut stored) = (path.metadata().map_err(unreadable)?, Vec::new());
        let mut size = status.len() as usize;
        if has_contents {
            let bytes = std::fs::read(path).map_err(unreadable)?;
            (size, stored) = (bytes.len(), deflate(&bytes));
        }
        Ok((layout.inner(path), size, status.permissions().mode() & 0o100 != 0, stored))
    };
    let packed: Vec<_> = files.par_iter().map(compress).collect::<Result<_, String>>()?;
    let entries = packed.iter().map(|(path, size, is_executable, stored)| Entry {
        path,
        size: *size,
        is_executable: *is_executable,
        stored,
    });
    Ok(Archive::write(&layout.inner(entry.parent().unwrap_or(entry)), &entries.collect::<Vec<_>>()))
}

/// In zlib's format.
pub fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut stored = vec![0; zlib_rs::compress_bound(bytes.len())];
    let length = zlib_rs::compress_slice(&mut stored, bytes, Default::default()).0.len();
    stored.truncate(length);
    stored
}
