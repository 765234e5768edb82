//! `--define`: replaces global names, and properties of them, with constants.
//!
//! The text is edited where the binder says that a name is the global one, and then lowered again. What a constant
//! test rules out is never loaded, so a `require` there is forgotten.

use perry_hir::{self as hir, BinaryOp, Expr, ExprKind, Key, Node, Pattern, Property, Span, Stmt, Target, UnaryOp};

/// A dotted name, and the literal that takes its place.
#[derive(Clone, Debug)]
pub struct Define {
    path: String,
    literal: String,
}

impl std::str::FromStr for Define {
    type Err = String;

    fn from_str(text: &str) -> Result<Define, String> {
        let (path, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
        let is_name = |name: &str| {
            name.starts_with(|first: char| !first.is_ascii_digit())
                && name.chars().all(|it| it.is_alphanumeric() || "_$".contains(it))
        };
        if !path.split('.').all(is_name) {
            return Err(format!("\"{path}\" is not a name, or names joined by dots"));
        }
        // A shell takes quotes away, so what is not JSON is a string.
        let unquoted = value.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).unwrap_or(value);
        let literal = match serde_json::from_str::<serde_json::Value>(value) {
            _ if value == "undefined" => "void 0".into(),
            Ok(json) if json.is_object() || json.is_array() => value.replace(['\n', '\r'], " "),
            Ok(json) => json.to_string(),
            Err(_) => serde_json::Value::from(unquoted).to_string(),
        };
        Ok(Define { path: path.into(), literal })
    }
}

/// Calls `visit` with each node of each function, and with the children of those for which it gives true.
pub(crate) fn walk<'a>(module: &'a hir::Module, mut visit: impl FnMut(Node<'a>) -> bool) {
    let mut pending: Vec<_> = module.functions.values().flat_map(hir::Function::children).collect();
    while let Some(node) = pending.pop() {
        if visit(node) {
            pending.extend(node.parts().1);
        }
    }
}

fn spells(module: &hir::Module, expr: &Expr, path: &str) -> bool {
    match (&expr.kind, path.rsplit_once('.')) {
        (ExprKind::Variable(reference), None) => {
            let reference = &module.references[*reference];
            reference.name == path && matches!(reference.target, Target::Global)
        }
        (ExprKind::ImportMeta, _) => path == "import.meta",
        (ExprKind::Optional(inner), _) => spells(module, inner, path),
        (ExprKind::Member(object, Key::Named(name)), Some((rest, last))) => {
            name == last && spells(module, object, rest)
        }
        _ => false,
    }
}

/// The text with its constants in place, if it has any.
pub(crate) fn substitute(module: &hir::Module, text: &str, defines: &[Define]) -> Option<String> {
    let wanted: Vec<_> = defines.iter().rev().filter(|it| it.path.split('.').all(|name| text.contains(name))).collect();
    if wanted.is_empty() {
        return None;
    }
    let source = |span: Span| text.get(span.start as usize..span.end as usize).unwrap_or_default();
    let (mut edits, mut written, mut shorthand) = (Vec::new(), Vec::new(), Vec::new());
    walk(module, |node| {
        let expr = match node {
            Node::Expr(expr) | Node::Stmt(Stmt::Expr(expr)) => expr,
            Node::Argument(hir::Argument::Value(expr)) => expr,
            Node::Pattern(Pattern::Place(place)) => {
                written.push(place.span.start..place.span.end);
                return true;
            }
            Node::Property(Property::Value(_, value)) => {
                shorthand.extend(
                    text[..value.span.start as usize].trim_end().ends_with(['{', ',']).then_some(value.span.start),
                );
                return true;
            }
            _ => return true,
        };
        if let ExprKind::Compound(_, place, _)
        | ExprKind::Update { place, .. }
        | ExprKind::Unary(UnaryOp::Delete, place) = &expr.kind
        {
            written.push(place.span.start..place.span.end);
        }
        let Some(define) = wanted.iter().find(|it| spells(module, expr, &it.path)) else { return true };
        if !written.contains(&(expr.span.start..expr.span.end)) {
            let old = source(expr.span);
            let key = if shorthand.contains(&expr.span.start) { format!("{old}: ") } else { String::new() };
            // A string is safe bare. A bracket at the start of a line would continue the statement before it.
            let is_bare = define.literal.starts_with('"') || define.literal.chars().all(char::is_alphabetic);
            let starts_line = text[..expr.span.start as usize].trim_end_matches([' ', '\t']).ends_with('\n');
            let literal = match &define.literal {
                literal if is_bare => literal.clone(),
                literal if starts_line => format!("Array.of({literal})[0]"),
                literal => format!("({literal})"),
            };
            edits.push((expr.span, format!("{key}{literal}{}", "\n".repeat(old.matches('\n').count()))));
        }
        false
    });
    edits.sort_by_key(|(span, _)| span.start);
    edits.dedup_by_key(|(span, _)| span.start);
    let (mut edited, mut done) = (String::new(), 0);
    for (span, replacement) in &edits {
        edited.extend([&text[done..span.start as usize], replacement]);
        done = span.end as usize;
    }
    (!edits.is_empty()).then(|| edited + &text[done..])
}

/// Whether a test made of constants holds.
fn truth(test: &Expr) -> Option<bool> {
    match &test.kind {
        ExprKind::Bool(value) => Some(*value),
        ExprKind::Unary(UnaryOp::Bang, operand) => truth(operand).map(|it| !it),
        ExprKind::Binary(op, left, right) => match (op, &left.kind, &right.kind) {
            (BinaryOp::EqEqEq | BinaryOp::EqEq, ExprKind::String(left), ExprKind::String(right)) => Some(left == right),
            (BinaryOp::NotEqEq | BinaryOp::NotEq, ExprKind::String(left), ExprKind::String(right)) => {
                Some(left != right)
            }
            _ => None,
        },
        _ => None,
    }
}

/// Where the expressions start that a constant test rules out.
pub(crate) fn dead_expressions(module: &hir::Module) -> Vec<u32> {
    let (mut dead, mut starts) = (Vec::new(), Vec::new());
    walk(module, |node| {
        match node {
            Node::Stmt(Stmt::If(test, then, otherwise)) => {
                dead.extend(
                    truth(test).into_iter().flat_map(|holds| if holds { otherwise } else { then }).map(Node::Stmt),
                );
            }
            Node::Expr(Expr { kind: ExprKind::Conditional(test, then, otherwise), .. }) => {
                dead.extend(truth(test).map(|holds| Node::Expr(if holds { otherwise } else { then })));
            }
            _ => {}
        }
        true
    });
    while let Some(node) = dead.pop() {
        if let Node::Expr(expr) | Node::Stmt(Stmt::Expr(expr)) | Node::Argument(hir::Argument::Value(expr)) = node {
            starts.push(expr.span.start);
        }
        dead.extend(node.parts().1);
    }
    starts
}
