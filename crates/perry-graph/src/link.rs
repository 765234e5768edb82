//! Resolves each import to the binding that it names, and finds the modules that are in cycles.

use std::collections::BTreeMap;

use perry_abi::module::UNWRAPPED_DEFAULT;
use perry_hir::{self as hir, Exported, Text};
use perry_ssa::{Content, Link};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Node;
use super::diagnostics::Fault;

pub fn link(nodes: &mut [Node]) {
    let late: Vec<_> = nodes.iter().flat_map(|node| &node.unit.requests).map(|request| request.unit).collect();
    let linker = Linker::new(nodes);
    let imports: Vec<_> = (0..nodes.len()).into_par_iter().map(|unit| linker.imports(unit)).collect();
    let namespaces = imports.iter().flat_map(|(links, _)| links).filter_map(|link| match link {
        Some(Link::Namespace(unit)) => Some(*unit),
        _ => None,
    });
    let seen: FxHashSet<_> = namespaces.chain(late.iter().copied()).collect();
    let exports: Vec<_> = seen.into_par_iter().map(|unit| (unit, linker.namespace(unit))).collect();
    for (node, (links, faults)) in nodes.iter_mut().zip(imports) {
        node.unit.imports = links;
        node.faults.extend(faults);
    }
    exports.into_iter().for_each(|(unit, (exports, stars))| {
        (nodes[unit].unit.exports, nodes[unit].unit.foreign_stars) = (exports, stars)
    });
    late.into_iter().for_each(|unit| nodes[unit].unit.loads_late = true);
    for unit in cyclic_units(nodes) {
        nodes[unit].unit.cyclic = true;
        if let Content::Code(module) = &mut nodes[unit].unit.content {
            module.note_import_cycle();
        }
    }
}

enum Resolution {
    Found(Link),
    Missing,
    Ambiguous,
}

struct Linker<'a> {
    nodes: &'a [Node],
    /// What each module exports by name.
    exports: Vec<FxHashMap<&'a Text, Exported>>,
}

impl<'a> Linker<'a> {
    fn new(nodes: &'a [Node]) -> Self {
        let exports = |node: &'a Node| node.unit.code().into_iter().flat_map(|module| &module.exports);
        let named = nodes.iter().map(|node| exports(node).map(|export| (&export.name, export.source)).collect());
        Linker { nodes, exports: named.collect() }
    }

    fn module(&self, unit: usize) -> Option<&'a hir::Module> {
        self.nodes[unit].unit.code().filter(|module| module.kind == hir::SourceKind::Module)
    }

    /// The units that `unit` exports everything from.
    fn stars(&self, unit: usize) -> impl Iterator<Item = usize> {
        let requests = self.module(unit).into_iter().flat_map(|module| &module.star_exports);
        requests.filter_map(move |&request| self.nodes[unit].targets[request as usize])
    }

    fn imports(&self, unit: usize) -> (Vec<Option<Link>>, Vec<Fault>) {
        let Some(module) = self.module(unit) else { return Default::default() };
        let mut faults = Vec::new();
        let link = |(index, import): (usize, &hir::Import)| {
            let problem = match self.import(unit, index as u32, &mut FxHashSet::default()) {
                Resolution::Found(link) => return Some(link),
                Resolution::Missing => "does not provide an export named",
                Resolution::Ambiguous => "contains conflicting star exports for name",
            };
            let target = self.nodes[unit].targets[import.request as usize].filter(|_| !import.optional)?;
            let name = import.name.as_ref()?.to_string_lossy();
            let specifier = &module.requests[import.request as usize].parts[0];
            let error =
                hir::Diagnostic::new(format!("The requested module '{specifier}' {problem} '{name}'"), import.span);
            let is_private = self
                .module(target)
                .is_some_and(|it| it.scopes[it.top().scope].names.contains_key(&hir::Name::from(&*name)));
            faults.push(Fault::syntax(match is_private {
                true => error
                    .with_note(format!("\"{name}\" is declared in that module, but is private to it"))
                    .with_help("write `export` in front of that declaration"),
                false => error,
            }));
            None
        };
        (module.imports.iter().enumerate().map(link).collect(), faults)
    }

    fn import(&self, unit: usize, index: u32, visited: &mut FxHashSet<(usize, &'a Text)>) -> Resolution {
        let Some(import) = self.module(unit).map(|module| &module.imports[index as usize]) else {
            return Resolution::Missing;
        };
        match (self.nodes[unit].targets[import.request as usize], &import.name) {
            (Some(target), Some(name)) if name == "default" && self.unwraps_default(unit, target) => {
                Resolution::Found(Link::Foreign(target, UNWRAPPED_DEFAULT.into()))
            }
            (Some(target), Some(name)) => self.export(target, name, visited),
            (Some(target), None) => Resolution::Found(Link::Namespace(target)),
            (None, _) => Resolution::Missing,
        }
    }

    fn unwraps_default(&self, importer: usize, target: usize) -> bool {
        let is_commonjs = self.nodes[target].unit.code().is_some_and(|module| module.kind == hir::SourceKind::CommonJs);
        is_commonjs && self.module(importer).is_some_and(|module| module.unwraps_defaults)
    }

    /// <https://tc39.es/ecma262/#sec-resolveexport>
    fn export(&self, unit: usize, name: &'a Text, visited: &mut FxHashSet<(usize, &'a Text)>) -> Resolution {
        if self.module(unit).is_none() {
            let is_json = matches!(self.nodes[unit].unit.content, Content::Json);
            return if is_json && name != "default" {
                Resolution::Missing
            } else {
                Resolution::Found(Link::Foreign(unit, name.clone()))
            };
        }
        if !visited.insert((unit, name)) {
            return Resolution::Missing;
        }
        match self.exports[unit].get(name) {
            Some(&Exported::Local(binding)) => return Resolution::Found(Link::Binding(unit, binding)),
            Some(&Exported::Import(import)) => return self.import(unit, import, visited),
            None if name == "default" => return Resolution::Missing,
            None => {}
        }
        let (mut found, mut guess) = (None, None);
        for star in self.stars(unit) {
            match self.export(star, name, visited) {
                // What a module of another format exports is known only once it has run.
                Resolution::Found(link @ Link::Foreign(..)) => guess = guess.or(Some(link)),
                Resolution::Found(link) if found.as_ref().is_none_or(|earlier| *earlier == link) => found = Some(link),
                Resolution::Found(_) | Resolution::Ambiguous => return Resolution::Ambiguous,
                Resolution::Missing => {}
            }
        }
        found.or(guess).map_or(Resolution::Missing, Resolution::Found)
    }

    /// The names of the namespace object, in order, and what each stands for; then the units whose names it also has,
    /// which are known only once they have run.
    fn namespace(&self, unit: usize) -> (Vec<(Text, Link)>, Vec<usize>) {
        let mut foreign = Vec::new();
        let (mut pending, mut seen) = (vec![unit], FxHashSet::from_iter([unit]));
        let mut names = BTreeMap::<Vec<u16>, &Text>::new();
        while let Some(next) = pending.pop() {
            names.extend(self.exports[next].keys().map(|&name| (name.to_ill_formed_utf16().collect(), name)));
            foreign.extend((next != unit && self.module(next).is_none()).then_some(next));
            pending.extend(self.stars(next).filter(|&star| seen.insert(star)));
        }
        let resolve = |name: &'a Text| match self.export(unit, name, &mut FxHashSet::default()) {
            Resolution::Found(link) => Some((name.clone(), link)),
            Resolution::Missing | Resolution::Ambiguous => None,
        };
        (names.into_values().filter_map(resolve).collect(), foreign)
    }
}

/// The units that are among their own dependencies, by Tarjan's strongly connected components.
fn cyclic_units(nodes: &[Node]) -> Vec<usize> {
    const DONE: usize = usize::MAX;
    fn visit(
        nodes: &[Node],
        unit: usize,
        lowest: &mut [Option<usize>],
        stack: &mut Vec<usize>,
        cyclic: &mut Vec<usize>,
    ) -> usize {
        if let Some(known) = lowest[unit] {
            return known;
        }
        let depth = stack.len();
        lowest[unit] = Some(depth);
        stack.push(unit);
        let dependencies = nodes[unit].unit.dependencies.iter();
        let reach = dependencies.map(|&next| visit(nodes, next, lowest, stack, cyclic)).min().unwrap_or(DONE);
        if reach != DONE {
            cyclic.push(unit);
        }
        if reach < depth {
            return reach;
        }
        stack.drain(depth..).for_each(|member| lowest[member] = Some(DONE));
        DONE
    }
    let (mut lowest, mut cyclic) = (vec![None; nodes.len()], Vec::new());
    (0..nodes.len()).for_each(|unit| _ = visit(nodes, unit, &mut lowest, &mut Vec::new(), &mut cyclic));
    cyclic
}
