//! Faults in modules: which of them stop the build, and how they are shown.

use std::fmt;
use std::path::Path;

use oxc_resolver::ResolveError;
use perry_hir::{Diagnostic, Span};
use perry_ssa::{Content, Unit};

use super::{Node, Report, Severity};

/// More errors than this are rarely news.
const SHOWN: usize = 10;

/// What is wrong with a program's source.
#[derive(Debug)]
pub struct Diagnostics(pub Vec<Report>);

impl Diagnostics {
    pub(super) fn about_entry(problem: String) -> Diagnostics {
        Report::error(problem).into()
    }
}

impl From<Report> for Diagnostics {
    fn from(report: Report) -> Self {
        Self(vec![report])
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|report| writeln!(out, "{}\n", report.render(false)))
    }
}

impl std::error::Error for Diagnostics {}

pub(super) struct Fault {
    diagnostic: Diagnostic,
    is_syntax: bool,
    /// What to show instead, if the cause is in a file of settings.
    elsewhere: Option<Report>,
}

impl Fault {
    pub fn syntax(diagnostic: Diagnostic) -> Fault {
        Fault { diagnostic, is_syntax: true, elsewhere: None }
    }

    pub fn missing(message: String, span: Span) -> Fault {
        Fault { diagnostic: Diagnostic::new(message, span), is_syntax: false, elsewhere: None }
    }

    pub fn unresolved(specifier: &str, error: &ResolveError, span: Span) -> Fault {
        let diagnostic = Diagnostic::new(format!("Cannot find module '{specifier}'"), span);
        let diagnostic = match error {
            ResolveError::NotFound(_) if specifier.starts_with(['.', '/']) => {
                diagnostic.with_help("check the path; a relative one starts from the folder of this file")
            }
            ResolveError::NotFound(_) => diagnostic.with_help("if it is a package, install it with `npm install`"),
            _ => diagnostic.with_note(error.to_string()),
        };
        Fault { diagnostic, is_syntax: false, elsewhere: super::resolve::broken_settings(error) }
    }

    pub fn in_settings(report: Report) -> Fault {
        let fault = Fault::missing(report.message.clone(), Span::default());
        Fault { elsewhere: Some(report), ..fault }
    }

    fn report(&self, unit: &Unit) -> Report {
        if let Some(report) = &self.elsewhere {
            return report.clone();
        }
        let Diagnostic { message, span, notes, help } = self.diagnostic.clone();
        let message = if self.is_syntax { format!("SyntaxError: {message}") } else { message };
        Report { notes, help, ..Report::error(message) }.at(Path::new(&unit.path), &unit.text, span.range())
    }
}

/// Reports the faults that the entry is sure to meet, and turns each other faulty module into one that throws.
/// Gives the first fault of each of those.
pub(super) fn settle_faults(nodes: &mut [Node]) -> Result<Vec<Report>, Diagnostics> {
    let mut certain = vec![false; nodes.len()];
    let mut pending = vec![0];
    while let Some(unit) = pending.pop() {
        if !std::mem::replace(&mut certain[unit], true) {
            pending.extend(&nodes[unit].unit.dependencies);
        }
    }
    let fatal = nodes.iter().zip(certain).filter(|(_, certain)| *certain);
    let fatal = fatal.flat_map(|(node, _)| node.faults.iter().map(|fault| fault.report(&node.unit)));
    let mut reports: Vec<_> = fatal.take(SHOWN).collect();
    reports.dedup();
    if !reports.is_empty() {
        return Err(Diagnostics(reports));
    }
    let others = nodes.iter().filter(|node| !super::addons::is_addon(&node.unit.path));
    for mut report in others.filter_map(|node| Some(node.faults.first()?.report(&node.unit))) {
        report.notes.push("this is thrown if the module is ever loaded".into());
        reports.push(Report { severity: Severity::Warning, ..report });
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
    Ok(reports)
}
