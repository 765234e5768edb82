//! The module graph: finds, reads and lowers every module that the entry can load, links them, and builds one program.
//!
//! A fault in a module that the entry imports statically stops the build. Any other module may never be loaded, so its
//! fault is compiled in, and thrown if it is.

mod addons;
mod assertions;
mod builtin_sources;
mod carry;
mod define;
mod diagnostics;
mod gaps;
mod link;
mod native;
mod report;
mod resolve;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use perry_hir::{self as hir, RequestKind};
use perry_ssa::{Content, LateRequest, Unit};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use builtin_sources::all_natives;
pub use carry::{Cargo, Embed, deflate, package_of};
pub use define::Define;
pub use diagnostics::Diagnostics;
use diagnostics::Fault;
pub use perry_datum::archive::ROOT as VIRTUAL_ROOT;
pub use perry_hir::SourceKind;
pub use report::{Report, Severity};
use resolve::{Location, Resolver};

const LIBRARY: &str = concat!(
    include_str!("../../../runtime/array.ts"),
    include_str!("../../../runtime/collection.ts"),
    include_str!("../../../runtime/decorators.ts"),
    include_str!("../../../runtime/iteration.ts"),
    include_str!("../../../runtime/sort.ts")
);

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How to treat the entry, whatever its extension and its package say.
    pub input_type: Option<SourceKind>,
    /// Open every gate of the built-in modules, whatever words the program has.
    pub whole_library: bool,
    /// For an executable, the patterns of `--embed`. With these, modules move under the virtual root.
    pub embed: Option<Vec<Embed>>,
    pub defines: Vec<Define>,
}

/// The kind that a value of `--input-type` names.
pub fn input_type(name: &str) -> Option<SourceKind> {
    match name {
        "module" => Some(SourceKind::Module),
        "commonjs" => Some(SourceKind::CommonJs),
        "script" => Some(SourceKind::Script),
        _ => None,
    }
}

/// Compiles the program that starts at `entry` to generic MIR.
///
/// Call it in a rayon pool whose threads have [`perry_hir::STACK_SIZE`] bytes of stack.
pub fn load(entry: &Path, options: &Options) -> Result<perry_mir::Program, Diagnostics> {
    Ok(Graph::load(entry, options)?.build())
}

/// The files that a program is made of, and the folders in which one that it fails to find might appear.
///
/// Call it as you would [`load`].
pub fn sources(entry: &Path, options: &Options) -> Vec<PathBuf> {
    let resolver = Resolver::for_entry(options.input_type);
    let nodes =
        resolver.entry(entry, options.input_type).map(|entry| discover(&resolver, entry, options, &Default::default()));
    let mut paths = vec![std::path::absolute(entry).unwrap_or_default()];
    for Node { unit, targets, faults, .. } in nodes.iter().flatten().filter(|node| node.unit.path.starts_with('/')) {
        let path = Path::new(&unit.path);
        let requests = unit.code().into_iter().flat_map(|module| &module.requests).zip(targets);
        let missing = requests.filter(|(_, target)| target.is_none() && !faults.is_empty());
        paths.extend(missing.filter_map(|(request, _)| Some(path.with_file_name(&request.parts[0]).parent()?.into())));
        paths.push(path.into());
    }
    paths
}

/// The text of a file, without its byte order mark.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
}

/// A program's linked modules.
pub struct Graph {
    units: Vec<Unit>,
    pub cargo: Cargo,
    /// The faults of modules that may never be loaded.
    dormant_faults: Vec<Report>,
}

/// A module while the graph is being put together.
struct Node {
    unit: Unit,
    /// The node that each of the module's requests leads to, for those that are declarations.
    targets: Vec<Option<usize>>,
    faults: Vec<Fault>,
    warnings: Vec<Report>,
}

/// A request, and where it leads.
struct Resolved {
    request: usize,
    specifier: String,
    location: Location,
}

impl Graph {
    /// As for [`load`].
    pub fn load(entry: &Path, options: &Options) -> Result<Graph, Diagnostics> {
        let resolver = Resolver::for_entry(options.input_type);
        let entry = resolver.entry(entry, options.input_type)?;
        let lifetime = native::Lifetime::of(&entry.name())?;
        let mut nodes = discover(&resolver, entry, options, &lifetime);
        let mut warnings = addons::check(&nodes)?;
        warnings.extend(nodes.iter_mut().flat_map(|node| node.warnings.drain(..)));
        warnings.dedup();
        link::link(&mut nodes);
        let dormant_faults = diagnostics::settle_faults(&mut nodes)?;
        let mut units: Vec<_> = nodes.into_iter().map(|node| node.unit).collect();
        let cargo = options.embed.as_ref().map(|patterns| carry::carry(&mut units, patterns));
        let mut cargo = cargo.transpose().map_err(Diagnostics::about_entry)?.unwrap_or_default();
        cargo.warnings.extend(warnings);
        assertions::record(&mut units);
        builtin_sources::mark_cold(&mut units);
        let options =
            hir::Options { kind: SourceKind::Module, typescript: true, intrinsics: true, ..Default::default() };
        let library = hir::lower(LIBRARY, &options).expect("the library is valid");
        units.push(Unit::new(String::new(), LIBRARY.into(), Content::Code(Box::new(library))));
        Ok(Graph { units, cargo, dormant_faults })
    }

    fn modules(&self) -> impl Iterator<Item = (&Unit, &hir::Module)> {
        self.units[..self.units.len() - 1].iter().filter_map(|unit| Some((unit, unit.code()?)))
    }

    /// What the program uses that would throw, because Perry lacks it or cannot compile it.
    pub fn gaps(&self) -> Vec<Report> {
        self.dormant_faults.iter().cloned().chain(self.units.iter().flat_map(gaps::find)).collect()
    }

    /// The HIR of all functions, or of those named `focus`.
    pub fn print(&self, focus: Option<&str>) -> String {
        let printed = self.modules().map(|(unit, module)| (unit, module.print(focus)));
        printed.filter(|(_, text)| !text.is_empty()).map(|(unit, text)| format!("// {}\n{text}", unit.path)).collect()
    }

    /// Whether any module has one of the spellings that lead to `eval` or to a function constructor.
    pub fn reaches_evaluator(&self) -> bool {
        self.modules().any(|(_, module)| module.reaches_evaluator)
            || self.units.iter().any(|unit| unit.path == "native/evaluator")
    }

    /// Whether some text is anywhere in the source of any module.
    pub fn mentions(&self, text: &str) -> bool {
        self.modules().any(|(unit, _)| unit.text.contains(text))
    }

    /// The names of the native modules that it can load.
    pub fn natives(&self) -> Vec<&str> {
        self.units.iter().filter_map(|unit| builtin_sources::native_name(&unit.path)).collect()
    }

    pub fn verify(&self) -> Result<(), String> {
        self.modules().try_for_each(|(unit, module)| module.verify().map_err(|it| format!("in {}: {it}", unit.path)))
    }

    pub fn build(&self) -> perry_mir::Program {
        perry_ssa::build_program(&self.units)
    }
}

/// Reads the graph one level at a time, each in parallel, so that the numbering does not depend on timing.
fn discover(resolver: &Resolver, entry: Location, options: &Options, lifetime: &native::Lifetime) -> Vec<Node> {
    let mut walk = Walk { indices: FxHashMap::from_iter([(entry.name(), 0)]), nodes: Vec::new(), level: vec![entry] };
    // Gates are decided when all of the program's own modules are known: built-in modules lead to no more of them.
    let mut gated = Vec::new();
    while !walk.level.is_empty() {
        let is_entry = walk.nodes.is_empty();
        let read: Vec<_> =
            walk.level.par_drain(..).map(|location| read(resolver, location, is_entry, options, lifetime)).collect();
        for (node, requests) in read {
            let from = walk.nodes.len();
            walk.nodes.push(node);
            for request in requests {
                match &request.location {
                    Location::Builtin(name) if name.contains('?') => gated.push((from, request)),
                    _ => walk.follow(from, request),
                }
            }
        }
        if walk.level.is_empty() {
            for (from, request) in std::mem::take(&mut gated) {
                let name = request.location.name();
                let (name, words) = name.split_once('?').expect("it is gated");
                let has_all = |words: &str| words.split('+').all(|word| walk.program_has(word));
                let is_open = options.whole_library || words.split(',').any(has_all);
                let location = Location::Builtin(if is_open { name } else { builtin_sources::LEFT_OUT }.into());
                walk.follow(from, Resolved { location, ..request });
            }
        }
    }
    walk.nodes
}

struct Walk {
    indices: FxHashMap<String, usize>,
    nodes: Vec<Node>,
    /// What has an index, but is yet to be read.
    level: Vec<Location>,
}

impl Walk {
    fn follow(&mut self, from: usize, Resolved { request, specifier, location }: Resolved) {
        let next = self.indices.len();
        let unit = *self.indices.entry(location.name()).or_insert(next);
        if unit == next {
            self.level.push(location);
        }
        let node = &mut self.nodes[from];
        match node.unit.code().map(|module| module.requests[request].kind) {
            Some(kind @ (RequestKind::Dynamic | RequestKind::Require)) => {
                node.unit.requests.push(LateRequest { is_require: kind == RequestKind::Require, specifier, unit });
            }
            _ => {
                node.targets[request] = Some(unit);
                node.unit.dependencies.push(unit);
            }
        }
    }

    fn program_has(&self, word: &str) -> bool {
        let own = self.nodes.iter().map(|node| &node.unit).filter(|unit| unit.path.starts_with('/'));
        own.filter(|unit| unit.code().is_some()).any(|unit| builtin_sources::has_word(&unit.text, word))
    }
}

fn read(
    resolver: &Resolver,
    location: Location,
    is_entry: bool,
    settings: &Options,
    lifetime: &native::Lifetime,
) -> (Node, Vec<Resolved>) {
    let unit = Unit::new(location.name(), String::new(), Content::Builtin);
    let mut node = Node { unit, targets: Vec::new(), faults: Vec::new(), warnings: Vec::new() };
    let Location::File { path, kind, .. } = location else {
        let source = lifetime.source(&node.unit.path).or_else(|| builtin_sources::source(&node.unit.path));
        let Some(source) = source else { return (node, Vec::new()) };
        let options = hir::Options { kind: SourceKind::CommonJs, typescript: true, ..Default::default() };
        let module = hir::lower(&source, &options).expect("the built-in modules are valid");
        let requests = resolve_requests(resolver, Path::new("/builtin"), &module, &[], &mut node);
        node.targets = vec![None; module.requests.len()];
        node.unit = Unit::new(format!("node:{}", node.unit.path), source.into(), Content::Code(Box::new(module)));
        return (node, requests);
    };
    if addons::is_addon(&node.unit.path) {
        node.faults.push(Fault::missing(addons::complaint(&node.unit.path), hir::Span::default()));
        return (node, Vec::new());
    }
    match std::fs::read(&path) {
        Ok(bytes) => node.unit.text = decode(&bytes).into(),
        Err(error) => node.faults.push(Fault::missing(format!("cannot read the file: {error}"), hir::Span::default())),
    }
    if path.extension().is_some_and(|extension| extension == "json") {
        node.unit.content = Content::Json;
        if let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(&node.unit.text) {
            let start = report::offset_of(&node.unit.text, error.line(), error.column()) as u32;
            let message = format!("{}: invalid JSON: {error}", node.unit.path);
            node.faults.push(Fault::syntax(hir::Diagnostic::new(message, hir::Span { start, end: start })));
        }
        return (node, Vec::new());
    }
    // Where the user has said what the entry is, the project's other untyped files are modules unless they show otherwise.
    let is_own = resolver.prefers_modules && !path.components().any(|part| part.as_os_str() == "node_modules");
    let is_plain = || !["exports", "require"].iter().any(|word| node.unit.text.contains(word));
    let kind = if kind == SourceKind::Detect && is_own && is_plain() { SourceKind::Module } else { kind };
    let options = hir::Options { kind, runs_once: is_entry, ..resolver.syntax(&path, kind) };
    if options.typescript || options.jsx.is_some() {
        node.faults.extend(resolver.broken_tsconfig(&path).map(Fault::in_settings));
    }
    let mut lowered = hir::lower(&node.unit.text, &options);
    let edited =
        lowered.as_ref().ok().and_then(|module| define::substitute(module, &node.unit.text, &settings.defines));
    let is_edited = edited.is_some();
    if let Some(edited) = edited {
        (lowered, node.unit.text) = (hir::lower(&edited, &options), edited);
    }
    match lowered {
        Ok(mut module) => {
            let dead = if is_edited { define::dead_expressions(&module) } else { Vec::new() };
            let request = |specifier: &str| hir::Request {
                parts: vec![specifier.into()],
                kind: RequestKind::Require,
                content_type: None,
                span: hir::Span::default(),
            };
            module.requests.extend(
                builtin_sources::implied(&module, &node.unit.text, is_entry && settings.whole_library)
                    .into_iter()
                    .map(request),
            );
            module.requests.extend(builtin_sources::started_files(&path, &node.unit.text).iter().map(|it| request(it)));
            let requests = resolve_requests(resolver, &path, &module, &dead, &mut node);
            node.targets = vec![None; module.requests.len()];
            node.unit.content = Content::Code(Box::new(module));
            (node, requests)
        }
        Err(errors) => {
            node.unit.content = Content::Invalid(String::new());
            node.faults.extend(errors.into_iter().map(Fault::syntax));
            (node, Vec::new())
        }
    }
}

/// `dead` has the start of each request that is never made.
fn resolve_requests(
    resolver: &Resolver,
    path: &Path,
    module: &hir::Module,
    dead: &[u32],
    Node { faults, warnings, .. }: &mut Node,
) -> Vec<Resolved> {
    let mut resolved = Vec::new();
    let mut asked = rustc_hash::FxHashSet::default();
    for (index, request) in module.requests.iter().enumerate() {
        let is_late = matches!(request.kind, RequestKind::Dynamic | RequestKind::Require);
        let is_require = request.kind == RequestKind::Require;
        if (is_late && (dead.contains(&request.span.start) || !asked.insert((is_require, &request.parts))))
            || (request.kind == RequestKind::Unused && resolver.drops_unused_imports(path))
        {
            continue;
        }
        for specifier in resolve::expand(path, &request.parts) {
            match resolver.resolve(path, &specifier, is_require, module.typescript) {
                Ok(location) => {
                    let is_json = location.name().ends_with(".json");
                    if let Some(stated) = request.content_type.as_ref().filter(|&stated| stated != "json" || !is_json) {
                        let message = format!("Module \"{specifier}\" is not of type \"{stated}\"");
                        faults.push(Fault::syntax(hir::Diagnostic::new(message, request.span)));
                    }
                    resolved.push(Resolved { request: index, specifier, location });
                }
                Err(problem) if request.kind == RequestKind::Static => {
                    faults.push(Fault::unresolved(&specifier, &problem, request.span));
                }
                Err(problem) => warnings
                    .extend(resolve::broken_settings(&problem).map(|it| Report { severity: Severity::Warning, ..it })),
            }
        }
    }
    resolved
}
