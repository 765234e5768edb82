//! Faults in modules: which of them stop the build, and how they are shown.

use std::fmt;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use oxc_resolver::ResolveError;
use perry_hir::{Diagnostic, Span};
use perry_ssa::{Content, Unit};

use super::Node;

/// More errors than this are rarely news.
const SHOWN: usize = 10;

/// What is wrong with a program's source, ready to print.
#[derive(Debug)]
pub struct Diagnostics(String);

impl Diagnostics {
    pub(super) fn about_entry(problem: String) -> Diagnostics {
        Diagnostics(format!("error: {problem}\n"))
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Diagnostics {}

pub(super) struct Fault {
    diagnostic: Diagnostic,
    is_syntax: bool,
}

impl Fault {
    pub fn syntax(diagnostic: Diagnostic) -> Fault {
        Fault { diagnostic, is_syntax: true }
    }

    pub fn missing(message: String, span: Span) -> Fault {
        Fault { diagnostic: Diagnostic::new(message, span), is_syntax: false }
    }

    pub fn unresolved(specifier: &str, error: &ResolveError, span: Span) -> Fault {
        let diagnostic = Diagnostic::new(format!("Cannot find module '{specifier}'"), span);
        let diagnostic = match error {
            ResolveError::NotFound(_) if specifier.starts_with(['.', '/']) => {
                diagnostic.with_help("check the path; a relative one starts from the folder of this file")
            }
            ResolveError::NotFound(_) => diagnostic.with_help("if it is a package, install it with `npm install`"),
            _ => diagnostic.with_note(super::resolve::describe(error)),
        };
        Fault { diagnostic, is_syntax: false }
    }
}

/// Reports the faults that the entry is sure to meet, and turns each other faulty module into one that throws.
pub(super) fn settle_faults(nodes: &mut [Node]) -> Result<(), Diagnostics> {
    let mut certain = vec![false; nodes.len()];
    let mut pending = vec![0];
    while let Some(unit) = pending.pop() {
        if !std::mem::replace(&mut certain[unit], true) {
            pending.extend(&nodes[unit].unit.dependencies);
        }
    }
    let fatal = nodes.iter().zip(certain).filter(|(_, certain)| *certain);
    let fatal = fatal.flat_map(|(node, _)| node.faults.iter().map(|fault| render(&node.unit, fault)));
    let report: String = fatal.take(SHOWN).collect();
    if !report.is_empty() {
        return Err(Diagnostics(report));
    }
    let mut importers = vec![Vec::new(); nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        node.unit.dependencies.iter().for_each(|&dependency| importers[dependency].push(index));
    }
    let first_fault = |(unit, node): (usize, &Node)| {
        node.faults.first().map(|it| (unit, it.diagnostic.message.clone(), it.is_syntax))
    };
    let mut broken: Vec<_> = nodes.iter().enumerate().filter_map(first_fault).collect();
    // A module that imports a broken one fails to link, before any of it runs.
    while let Some((unit, message, is_syntax)) = broken.pop() {
        broken.extend(importers[unit].drain(..).map(|importer| (importer, message.clone(), is_syntax)));
        let unit = &mut nodes[unit].unit;
        let content = if is_syntax { Content::Invalid(message) } else { Content::Unresolved(message) };
        *unit = Unit::new(std::mem::take(&mut unit.path), String::new(), content);
    }
    Ok(())
}

fn render(unit: &Unit, fault: &Fault) -> String {
    let Diagnostic { message, span, notes, help } = &fault.diagnostic;
    let here = std::env::current_dir().unwrap_or_default();
    let path = Path::new(&unit.path).strip_prefix(here).map_or(unit.path.as_str().into(), Path::to_string_lossy);
    let [start, end] = [span.start, span.end.max(span.start)].map(|at| unit.text.floor_char_boundary(at as usize));
    let snippet = Snippet::source(&unit.text).path(path).annotation(AnnotationKind::Primary.span(start..end));
    let title = if fault.is_syntax { format!("SyntaxError: {message}") } else { message.clone() };
    let notes = notes.iter().map(|note| Level::NOTE.message(note));
    let group = Level::ERROR.primary_title(title).element(snippet).elements(notes);
    Renderer::plain().render(&[group.elements(help.iter().map(|help| Level::HELP.message(help)))]) + "\n\n"
}
