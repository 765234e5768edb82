//! Native addons, which no executable can load. One that the program is sure to ask for stops the build. Any other
//! gets a warning, since its package may well do without it.

use std::path::Path;

use perry_hir::{self as hir, BinaryOp, ExprKind, Node as Tree, RequestKind, Stmt};

use super::{Diagnostics, Node, Report, Severity};
use crate::carry::package_of;

/// Packages whose job is to find and load an addon.
const LOADERS: [&str; 5] =
    ["bindings", "node-gyp-build", "node-gyp-build-optional-packages", "node-pre-gyp", "@mapbox/node-pre-gyp"];

pub(crate) fn is_addon(path: &str) -> bool {
    path.ends_with(".node")
}

/// What is wrong with the file at `path`, which is an addon or loads one.
pub(crate) fn complaint(path: &str) -> String {
    let (path, name) = (Path::new(path), Path::new(path).file_name().unwrap_or_default().display());
    let store = path.ancestors().find(|folder| folder.ends_with("node_modules"));
    match package_of(path).zip(store).and_then(|(package, store)| package.strip_prefix(store).ok()) {
        Some(package) => {
            format!("the package \"{}\" uses a native addon ({name}), which Perry cannot load", package.display())
        }
        None => format!("the program uses a native addon ({name}), which Perry cannot load"),
    }
}

/// Gives the warnings.
pub(crate) fn check(nodes: &[Node]) -> Result<Vec<Report>, Diagnostics> {
    let loads = |node: &&Node| node.unit.requests.iter().any(|request| LOADERS.contains(&&*request.specifier));
    let users = nodes.iter().filter(|node| is_addon(&node.unit.path) || loads(node));
    let warn =
        |node: &Node| Report::new(Severity::Warning, format!("{}; loading it throws", complaint(&node.unit.path)));
    let mut warnings: Vec<_> = users.map(warn).collect();
    warnings.dedup();
    let (mut is_certain, mut pending) = (vec![false; nodes.len()], Vec::from_iter((!warnings.is_empty()).then_some(0)));
    while let Some(index) = pending.pop() {
        let unit = &nodes[index].unit;
        if is_addon(&unit.path) {
            let help = "use a package that is written in JavaScript, or load this one inside `try`";
            return Err(Report::error(complaint(&unit.path)).with_help(help).into());
        }
        if !std::mem::replace(&mut is_certain[index], true) {
            let required = unit.code().map(unconditional_requires).unwrap_or_default();
            pending.extend(unit.requests.iter().filter(|it| required.contains(&&*it.specifier)).map(|it| it.unit));
            pending.extend(&unit.dependencies);
        }
    }
    Ok(warnings)
}

/// The specifiers that a module requires at its top level, outside any test or `try`.
fn unconditional_requires(module: &hir::Module) -> Vec<&str> {
    let (mut pending, mut starts) = (module.top().children(), Vec::new());
    while let Some(node) = pending.pop() {
        match node {
            Tree::Expr(expr) | Tree::Stmt(Stmt::Expr(expr)) | Tree::Argument(hir::Argument::Value(expr)) => {
                match expr.kind {
                    ExprKind::Conditional(..)
                    | ExprKind::Binary(BinaryOp::LogicalAnd | BinaryOp::LogicalOr | BinaryOp::NullishCoalescing, ..) => {
                        continue;
                    }
                    _ => starts.push(expr.span.start),
                }
            }
            Tree::Stmt(Stmt::Block(..)) => {}
            Tree::Stmt(_) => continue,
            _ => {}
        }
        pending.extend(node.parts().1);
    }
    let made = module.requests.iter().filter(|it| it.kind == RequestKind::Require && starts.contains(&it.span.start));
    made.filter_map(|request| request.parts.first().filter(|_| request.parts.len() == 1).map(String::as_str)).collect()
}
