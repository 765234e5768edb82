//! The early errors about names and literals that swc does not report.

use swc_common::Spanned;
use swc_ecma_ast as ast;

use super::Lowerer;
use crate::*;

const KEYWORDS: [&str; 36] = [
    "break",
    "case",
    "catch",
    "class",
    "const",
    "continue",
    "debugger",
    "default",
    "delete",
    "do",
    "else",
    "enum",
    "export",
    "extends",
    "false",
    "finally",
    "for",
    "function",
    "if",
    "import",
    "in",
    "instanceof",
    "new",
    "null",
    "return",
    "super",
    "switch",
    "this",
    "throw",
    "true",
    "try",
    "typeof",
    "var",
    "void",
    "while",
    "with",
];
const STRICT_KEYWORDS: [&str; 9] =
    ["implements", "interface", "let", "package", "private", "protected", "public", "static", "yield"];

impl Lowerer<'_> {
    /// Checks a name that is used as a variable or a label.
    pub(super) fn check_name(&mut self, name: &Name, span: Span) {
        if self.context.strict && STRICT_KEYWORDS.contains(&&**name) {
            return self.error("Unexpected strict mode reserved word", span);
        }
        if !self.source[span.range()].contains('\\') {
            return;
        }
        self.check_code_points(span);
        let awaits = self.module.kind == SourceKind::Module || self.function_mut().is_async;
        if KEYWORDS.contains(&&**name) || (awaits && name == "await") {
            self.error("Keyword must not contain escaped characters", span);
        }
    }

    pub(super) fn check_binding_name(&mut self, name: &Name, span: Span) {
        self.check_assignable_name(name, span);
        self.check_name(name, span);
    }

    pub(super) fn check_assignable_name(&mut self, name: &Name, span: Span) {
        if self.context.strict && (name == "eval" || name == "arguments") {
            self.error("Unexpected eval or arguments in strict mode", span);
        }
    }

    /// Checks text that must be spelt without escapes, such as `new.target`.
    pub(super) fn check_unescaped(&mut self, span: Span) {
        if self.source[span.range()].contains("\\u") {
            self.error("Keyword must not contain escaped characters", span);
        }
    }

    /// Rejects a separator in `\u{...}`.
    fn check_code_points(&mut self, span: Span) {
        let text = self.source[span.range()].replace("\\\\", "");
        if text.split("\\u{").skip(1).any(|rest| rest.split('}').next().is_some_and(|digits| digits.contains('_'))) {
            self.error("Invalid Unicode escape sequence", span);
        }
    }

    /// Joiners may continue the name of a class element, but not start it.
    pub(super) fn check_element_name(&mut self, name: &str, span: Span) {
        if name.starts_with(['\u{200c}', '\u{200d}']) {
            self.error("Invalid or unexpected token", span);
        }
    }

    /// Rejects `\1`, `\00` and `\8` in a template or a strict string.
    pub(super) fn check_escapes(&mut self, span: Span) {
        self.check_code_points(span);
        if has_octal_escape(&self.source[span.range()]) {
            self.error("Octal escape sequences are not allowed in strict mode or in templates", span);
        }
    }

    pub(super) fn check_literal(&mut self, literal: &ast::Lit, span: Span) {
        match literal {
            ast::Lit::Str(_) if self.context.strict => self.check_escapes(span),
            ast::Lit::Str(_) => self.check_code_points(span),
            ast::Lit::Num(_)
                if self.context.strict && matches!(self.source[span.range()].as_bytes(), [b'0', b'0'..=b'9', ..]) =>
            {
                self.error("Octal literals are not allowed in strict mode.", span);
            }
            ast::Lit::Regex(ast::Regex { exp, flags, .. }) => {
                let Some(parsed) = perry_regex::Flags::parse(flags.encode_utf16()) else {
                    return self.error("Invalid regular expression flags", span);
                };
                let problem = match perry_regex::Regex::new(&exp.encode_utf16().collect::<Vec<_>>(), parsed) {
                    Err(error) => error.0,
                    Ok(_) if exp.contains(['\u{2028}', '\u{2029}']) => "missing /",
                    Ok(_) => return,
                };
                self.error(format!("Invalid regular expression: /{exp}/{flags}: {problem}"), span);
            }
            _ => {}
        }
    }

    pub(super) fn check_constructor_expression(&mut self, mut callee: &ast::Expr) {
        while let ast::Expr::Member(member) = callee {
            callee = &member.obj;
        }
        if let ast::Expr::Call(ast::CallExpr { callee: ast::Callee::Import(_), span, .. }) = callee {
            self.error("Cannot use new with import", *span);
        }
    }

    /// No semicolon is inserted in the head of a `for`.
    pub(super) fn check_for_head(&mut self, statement: &ast::ForStmt) {
        let Some(test) = statement.test.as_ref().map(|test| Span::from(test.span())) else { return };
        if !super::class::skip_trivia(&self.source[test.end as usize..]).starts_with(';') {
            self.error("Expected ';'", test);
        }
    }

    pub(super) fn check_expression_statement(&mut self, span: Span) {
        if self.source[span.range()].strip_prefix("let").is_some_and(|rest| rest.trim_start().starts_with('[')) {
            self.error("Lexical declaration cannot appear in a single-statement context", span);
        }
    }
}

pub(super) fn has_octal_escape(mut text: &str) -> bool {
    while let Some((_, after)) = text.split_once('\\') {
        if let [b'1'..=b'9', ..] | [b'0', b'0'..=b'9', ..] = after.as_bytes() {
            return true;
        }
        text = after.strip_prefix('\\').unwrap_or(after);
    }
    false
}
