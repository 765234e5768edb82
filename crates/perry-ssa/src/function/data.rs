//! A large literal of constants becomes JSON text, which costs no code and is as quick to build at run time.

use std::fmt::Write;

use perry_hir::{Argument, Expr, ExprKind, Key, Property, Text};

/// Smaller literals stay code, where the optimiser can see their shapes.
const MIN_VALUES: usize = 1000;
const MAX_DEPTH: usize = 32;

pub fn as_json(literal: &Expr) -> Option<String> {
    if count(literal, 0)? < MIN_VALUES {
        return None;
    }
    let mut json = String::new();
    write_value(literal, &mut json);
    Some(json)
}

/// The number of values in `expr`, if JSON can spell it.
fn count(expr: &Expr, depth: usize) -> Option<usize> {
    let element =
        |element: &Argument| if let Argument::Value(value) = element { count(value, depth + 1) } else { None };
    let property =
        |it: &Property| if let Property::Value(Key::Named(_), value) = it { count(value, depth + 1) } else { None };
    let inner: Option<usize> = match &expr.kind {
        ExprKind::Null | ExprKind::Bool(_) | ExprKind::String(_) => Some(0),
        ExprKind::Number(number) if number.is_finite() => Some(0),
        ExprKind::Array(elements) if depth < MAX_DEPTH => elements.iter().map(element).sum(),
        ExprKind::Object(object) if depth < MAX_DEPTH => object.properties.iter().map(property).sum(),
        _ => None,
    };
    Some(inner? + 1)
}

fn write_value(expr: &Expr, json: &mut String) {
    let close = |json: &mut String, bracket: char| {
        json.truncate(json.trim_end_matches(',').len());
        json.push(bracket);
    };
    match &expr.kind {
        ExprKind::Bool(value) => _ = write!(json, "{value}"),
        ExprKind::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => _ = write!(json, "{number}"),
        ExprKind::Number(number) => _ = write!(json, "{number:?}"),
        ExprKind::String(text) => write_string(text, json),
        ExprKind::Array(elements) => {
            json.push('[');
            for element in elements {
                let Argument::Value(value) = element else { continue };
                write_value(value, json);
                json.push(',');
            }
            close(json, ']');
        }
        ExprKind::Object(object) => {
            json.push('{');
            for property in &object.properties {
                let Property::Value(Key::Named(key), value) = property else { continue };
                write_string(key, json);
                json.push(':');
                write_value(value, json);
                json.push(',');
            }
            close(json, '}');
        }
        _ => json.push_str("null"),
    }
}

fn write_string(text: &Text, json: &mut String) {
    json.push('"');
    for point in text.code_points() {
        match point.to_char().filter(|&it| it >= ' ' && it != '"' && it != '\\') {
            Some(plain) => json.push(plain),
            None => _ = write!(json, "\\u{:04x}", point.to_u32()),
        }
    }
    json.push('"');
}
