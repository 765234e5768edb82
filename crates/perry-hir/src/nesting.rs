//! Refuses text that is nested deeply enough to overflow the parser's stack, which the parser does not check.
//!
//! This is a rough scan, which takes no notice of regular expressions or of what templates hold. It only needs to tell
//! absurd text from real code; lowering enforces the exact limit.

use crate::{Diagnostic, MAX_NESTING, Span};

/// A bracket takes the parser through many more frames than an operator or a keyword does.
const BRACKET: u32 = 8;
const BUDGET: u32 = (BRACKET + 2) * MAX_NESTING;

pub fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::new(format!("the code is nested more than {MAX_NESTING} levels deep"), span)
}

pub fn check(source: &str) -> Result<(), Diagnostic> {
    let (text, mut at) = (source.as_bytes(), 0);
    // What is open now, and what was open just before each enclosing bracket.
    let (mut open, mut outer) = (0, Vec::new());
    let mut ended = false;
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
    while text.len() > (BUDGET / BRACKET) as usize && at < text.len() {
        let rest = &text[at..];
        let length = match rest {
            [b'/', b'/', ..] => source[at..].find('\n').unwrap_or(rest.len()),
            [b'/', b'*', ..] => source[at + 2..].find("*/").map_or(rest.len(), |end| end + 4),
            [b'"' | b'\'' | b'`', ..] => quoted_length(rest),
            _ => rest.iter().take_while(|byte| is_word(byte)).count().max(1),
        };
        if !rest[0].is_ascii_whitespace() && !matches!(rest, [b'/', b'/' | b'*', ..]) {
            if ended && &rest[..length] != b"else" {
                open = outer.last().map_or(0, |before| before + BRACKET);
            }
            match rest[0] {
                b'(' | b'[' | b'{' => {
                    outer.push(open);
                    open += BRACKET;
                }
                b')' | b']' | b'}' => open = outer.pop().unwrap_or(0),
                _ => open += 1,
            }
            ended = matches!(rest[0], b';' | b',' | b'}');
        }
        // A line that ends with a value may end a statement.
        ended |= rest[0] == b'\n'
            && text[..at].trim_ascii_end().last().is_some_and(|last| is_word(last) || b")]'\"`".contains(last));
        if open > BUDGET {
            return Err(too_deep(Span { start: at as u32, end: at as u32 }));
        }
        at += length;
        at +=
            if rest[0] == b'\n' { text[at..].iter().take_while(|byte| byte.is_ascii_whitespace()).count() } else { 0 };
    }
    Ok(())
}

/// The length of the string or template that `text` starts with.
fn quoted_length(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != text[0] && (text[at] != b'\n' || text[0] == b'`') {
        at += 1 + usize::from(text[at] == b'\\');
    }
    text.len().min(at + 1)
}
