//! Keeps the text of each call that may be `assert(value)`, for its message. An executable has no source to read it from.

use perry_hir::{Argument, ExprKind, Node, Stmt};
use perry_ssa::{Content, Unit};
use serde_json::{Map, Value, json};

use crate::define::walk;

const TABLE: &str = "node:internal/assert/calls";
/// A longer text is minified, and no help.
const LONGEST: usize = 400;

pub(crate) fn record(units: &mut [Unit]) {
    let Some(table) = units.iter().position(|unit| unit.path == TABLE) else { return };
    let mut calls = Map::new();
    for (unit, module) in
        units.iter().filter(|unit| unit.path.starts_with('/')).filter_map(|unit| Some((unit, unit.code()?)))
    {
        if !module.requests.iter().any(|request| request.parts[0].trim_start_matches("node:").starts_with("assert")) {
            continue;
        }
        let line_starts: Vec<_> = [0].into_iter().chain(unit.text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        walk(module, |node| {
            if let Node::Expr(expr) | Node::Stmt(Stmt::Expr(expr)) | Node::Argument(Argument::Value(expr)) = node
                && let ExprKind::Call(_, arguments) = &expr.kind
                && let Some(text) = unit.text.get(expr.span.range()).and_then(|text| text.lines().next())
                && arguments.len() == 1
                && text.len() <= LONGEST
                && is_assertion(text)
            {
                let start = expr.span.start as usize;
                let line = line_starts.partition_point(|&it| it <= start);
                let call = json!([unit.text[line_starts[line - 1]..start].encode_utf16().count() + 1, text]);
                calls
                    .entry(format!("{}:{line}", unit.path))
                    .or_insert(json!([]))
                    .as_array_mut()
                    .into_iter()
                    .for_each(|it| it.push(call.clone()));
            }
            true
        });
    }
    (units[table].text, units[table].content) = (Value::Object(calls).to_string(), Content::Json);
}

fn is_assertion(call: &str) -> bool {
    let last = call.split_once('(').unwrap_or_default().0.rsplit('.').next().unwrap_or_default();
    matches!(last, "ok" | "strict") || last.to_ascii_lowercase().contains("assert")
}
