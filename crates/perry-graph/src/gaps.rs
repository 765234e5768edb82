//! What a program uses that Perry lacks, as far as its source shows.

use std::path::Path;

use perry_hir::{self as hir, Argument, BindingKind, Expr, ExprKind, Key, Node, Pattern, Span, Stmt, Target};
use perry_ssa::Unit;
use rustc_hash::FxHashMap;

use crate::builtin_sources::absent_members;
use crate::define::walk;
use crate::{Report, Severity};

/// `scripts/node-api` writes it.
const ABSENT_GLOBALS: &str = include_str!("../../../runtime/node/absent_globals.txt");

/// One report for each name in each file, in the order of the text.
pub(crate) fn find(unit: &Unit) -> Vec<Report> {
    let Some(module) = unit.code().filter(|_| unit.path.starts_with('/')) else { return Vec::new() };
    let mut found: Vec<(Span, String)> = Vec::new();
    let mut use_member = |owner: &str, name: &str, span| {
        if absent_members(owner).any(|absent| absent == name) {
            found.push((span, format!("`{name}` of node:{owner} is not implemented")));
        }
    };
    for import in module.imports.iter().filter(|import| !import.optional) {
        let name = import.name.as_ref().map(|name| name.to_string_lossy()).unwrap_or_default();
        use_member(builtin_name(&module.requests[import.request as usize].parts[0]), &name, import.span);
    }

    let mut holders = Holders { module, variables: FxHashMap::default() };
    expressions(module, |expr| {
        if let ExprKind::Assign(pattern, value) = &expr.kind
            && let Some(binding) = assigned(module, pattern)
            && let Some(owner) = holders.module_of(value)
        {
            holders.variables.insert(binding, owner);
        }
    });
    expressions(module, |expr| match &expr.kind {
        ExprKind::Member(object, Key::Named(name)) => {
            holders.module_of(object).into_iter().for_each(|it| use_member(it, &name.to_string_lossy(), expr.span));
        }
        ExprKind::Assign(pattern, value) => {
            if let (Pattern::Object(properties, _, span), Some(owner)) = (&**pattern, holders.module_of(value)) {
                for (key, _) in properties {
                    if let Key::Named(name) = key {
                        use_member(owner, &name.to_string_lossy(), *span);
                    }
                }
            }
        }
        _ => {}
    });
    for reference in module.references.values().filter(|reference| matches!(reference.target, Target::Global)) {
        if ABSENT_GLOBALS.lines().any(|absent| reference.name == absent) {
            found.push((reference.span, format!("the global `{}` is not implemented", reference.name)));
        }
    }

    found.sort_by_key(|(span, _)| span.start);
    let mut seen = rustc_hash::FxHashSet::default();
    found.retain(|(_, message)| seen.insert(message.clone()));
    let report = |(span, message): (Span, String)| {
        Report::new(Severity::Warning, message).at(Path::new(&unit.path), &unit.text, span.range())
    };
    found.into_iter().map(report).collect()
}

fn builtin_name(specifier: &str) -> &str {
    match specifier.strip_prefix("node:") {
        Some(name) => name,
        // Without the prefix, these are packages.
        None if matches!(specifier, "ffi" | "sea" | "sqlite" | "test" | "test/reporters") => "",
        None => specifier,
    }
}

fn expressions<'a>(module: &'a hir::Module, mut visit: impl FnMut(&'a Expr)) {
    walk(module, |node| {
        if let Node::Expr(expr) | Node::Stmt(Stmt::Expr(expr)) | Node::Argument(Argument::Value(expr)) = node {
            visit(expr);
        }
        true
    });
}

fn binding_of(module: &hir::Module, expr: &Expr) -> Option<hir::BindingId> {
    let ExprKind::Variable(reference) = expr.kind else { return None };
    if let Target::Binding(binding) = module.references[reference].target { Some(binding) } else { None }
}

fn assigned(module: &hir::Module, pattern: &Pattern) -> Option<hir::BindingId> {
    match pattern {
        Pattern::Init(binding) => Some(*binding),
        Pattern::Place(place) => binding_of(module, place),
        _ => None,
    }
}

/// Knows which expressions hold all the exports of a module.
struct Holders<'a> {
    module: &'a hir::Module,
    variables: FxHashMap<hir::BindingId, &'a str>,
}

impl<'a> Holders<'a> {
    fn module_of(&self, expr: &Expr) -> Option<&'a str> {
        let module = self.module;
        let requested = |request: &'a hir::Request| builtin_name(&request.parts[0]);
        let request_at = |specifier: &Expr| module.requests.iter().find(|it| it.span == specifier.span).map(requested);
        match &expr.kind {
            ExprKind::Optional(inner) | ExprKind::Await(inner) => self.module_of(inner),
            ExprKind::Import(specifier, _) => request_at(specifier),
            ExprKind::Call(_, arguments) => match &arguments[..] {
                [Argument::Value(specifier)] => request_at(specifier),
                _ => None,
            },
            &ExprKind::Variable(reference) => match module.references[reference].target {
                Target::Binding(binding) => match module.bindings[binding].kind {
                    BindingKind::Import(index) => {
                        let import = &module.imports[index as usize];
                        let is_whole = import.name.as_ref().is_none_or(|name| name == "default");
                        is_whole.then(|| requested(&module.requests[import.request as usize]))
                    }
                    _ => self.variables.get(&binding).copied(),
                },
                _ => ["process", "console"].into_iter().find(|&name| module.references[reference].name == name),
            },
            _ => None,
        }
    }
}
