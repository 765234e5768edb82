//! Finds what `require` and `import()` may ask for. It goes by names, not scopes: a request that is never made costs
//! only size.

use rustc_hash::{FxHashMap, FxHashSet};
use swc_common::Spanned;
use swc_ecma_ast as ast;

use super::Lowerer;
use super::expr::unwrap;
use crate::*;

/// The most text that is followed through variables.
const LONGEST: usize = 256;

/// What a module has shown so far of how it loads others.
#[derive(Default)]
pub(super) struct Clues {
    /// Variables that were given `require`.
    aliases: FxHashSet<Name>,
    /// The constant parts of the text that each variable was last given.
    texts: FxHashMap<Name, Vec<String>>,
    /// The strings that look like a relative path.
    specifiers: Vec<(String, Span)>,
    /// The kinds of the requests of which nothing is known for sure.
    opaque: Vec<RequestKind>,
}

impl Clues {
    /// Whatever has `require` in its name counts, so that wrappers and the factories of UMD modules work.
    fn is_require(&self, expr: &ast::Expr) -> bool {
        match unwrap(expr) {
            ast::Expr::Ident(ident) => {
                let name = ident.sym.trim_matches('_');
                name.starts_with("require")
                    || name.ends_with("Require")
                    || name.ends_with("_require")
                    || self.aliases.contains(&ident.sym)
            }
            ast::Expr::Member(member) => {
                member.prop.is_ident_with("require") || member.prop.is_ident_with("getBuiltinModule")
            }
            ast::Expr::Cond(choice) => self.is_require(&choice.cons) || self.is_require(&choice.alt),
            ast::Expr::Bin(either) if either.op.may_short_circuit() => {
                self.is_require(&either.right) || either.left.is_ident() && self.is_require(&either.left)
            }
            ast::Expr::Seq(sequence) => sequence.exprs.last().is_some_and(|last| self.is_require(last)),
            // A minifier renames `createRequire`, but not its argument.
            ast::Expr::Call(call) => {
                let is_own_url = |it: &ast::Expr| {
                    it.as_member().is_some_and(|it| it.obj.is_meta_prop() && it.prop.is_ident_with("url"))
                };
                let name = callee_name(call).unwrap_or_default();
                name.ends_with("createRequire")
                    || (name.len() < 3 && call.args.first().is_some_and(|it| is_own_url(&it.expr)))
            }
            _ => false,
        }
    }

    /// Appends the text of `expr` to the last part, starting a new part wherever the text is not known. The module's
    /// own folder is `.`.
    fn add_parts(&self, expr: &ast::Expr, parts: &mut Vec<String>, depth: u32) {
        let append =
            |parts: &mut Vec<String>, text: &str| parts.last_mut().into_iter().for_each(|last| last.push_str(text));
        let is_start = parts.len() == 1 && parts[0].is_empty();
        let inner = |expr: &ast::Expr, parts: &mut Vec<String>| self.add_parts(expr, parts, depth + 1);
        match unwrap(expr) {
            _ if depth > 16 => parts.push(String::new()),
            ast::Expr::Lit(ast::Lit::Str(text)) if text.value.len() <= LONGEST => {
                append(parts, &text.value.to_string_lossy())
            }
            ast::Expr::Ident(ident) if is_start && ident.sym == "__dirname" => append(parts, "."),
            ast::Expr::Member(member)
                if is_start && member.obj.is_meta_prop() && member.prop.is_ident_with("dirname") =>
            {
                append(parts, ".")
            }
            // Further on, a variable is taken to vary.
            ast::Expr::Ident(ident) if is_start && self.texts.contains_key(&ident.sym) => {
                parts.clone_from(&self.texts[&ident.sym])
            }
            ast::Expr::Bin(sum) if sum.op == BinaryOp::Add => {
                [&sum.left, &sum.right].into_iter().for_each(|it| inner(it, parts))
            }
            ast::Expr::Tpl(template) => {
                for (index, quasi) in template.quasis.iter().enumerate() {
                    quasi.cooked.iter().for_each(|text| append(parts, &text.to_string_lossy()));
                    template.exprs.get(index).into_iter().for_each(|value| inner(value, parts));
                }
            }
            ast::Expr::Member(member) if is_start && member.prop.is_ident_with("href") => inner(&member.obj, parts),
            ast::Expr::Call(call)
                if is_start && matches!(callee_name(call), Some("join" | "resolve" | "pathToFileURL")) =>
            {
                for (index, argument) in call.args.iter().enumerate() {
                    append(parts, if index > 0 { "/" } else { "" });
                    inner(&argument.expr, parts);
                }
                if !parts[0].starts_with("./") {
                    *parts = vec![String::new(); 2];
                }
            }
            _ => parts.push(String::new()),
        }
    }

    fn parts(&self, expr: &ast::Expr) -> Vec<String> {
        let mut parts = vec![String::new()];
        self.add_parts(expr, &mut parts, 0);
        parts
    }

    pub(super) fn note_variable(&mut self, name: &Name, value: &ast::Expr) {
        if self.is_require(value) {
            self.aliases.insert(name.clone());
        } else if matches!(
            unwrap(value),
            ast::Expr::Lit(ast::Lit::Str(_)) | ast::Expr::Bin(_) | ast::Expr::Tpl(_) | ast::Expr::Call(_)
        ) {
            let parts = self.parts(value);
            if !parts[0].is_empty() && parts.len() + parts.iter().map(String::len).sum::<usize>() <= LONGEST {
                self.texts.insert(name.clone(), parts);
            }
        }
    }
}

fn callee_name(call: &ast::CallExpr) -> Option<&str> {
    let callee = unwrap(call.callee.as_expr()?);
    match callee.as_seq().and_then(|sequence| sequence.exprs.last()).map_or(callee, |last| last) {
        ast::Expr::Ident(ident) => Some(&ident.sym),
        ast::Expr::Member(member) => Some(&member.prop.as_ident()?.sym),
        _ => None,
    }
}

impl Lowerer<'_> {
    /// Where nothing is known of a specifier, any that the module spells may be it.
    pub(super) fn guess_requests(&mut self) {
        for &kind in &self.clues.opaque {
            let request = |(path, span): &(String, Span)| Request {
                parts: vec![path.clone()],
                kind,
                content_type: None,
                span: *span,
            };
            self.module.requests.extend(self.clues.specifiers.iter().map(request));
        }
    }

    pub(super) fn note_string(&mut self, text: &Text, span: Span) {
        let is_module = |path: &&str| {
            path.rsplit('/').next().and_then(|name| name.rsplit_once('.')).is_none_or(|(_, extension)| {
                matches!(extension, "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" | "json")
            })
        };
        let path =
            text.as_str().filter(|path| (path.starts_with("./") || path.starts_with("../")) && !path.ends_with('/'));
        self.clues.specifiers.extend(path.filter(is_module).map(|path| (path.into(), span)));
    }

    /// Records the file that a call may load.
    pub(super) fn note_require(&mut self, callee: &ast::Expr, arguments: &[ast::ExprOrSpread]) {
        let kind = match callee {
            ast::Expr::Member(member) if member.prop.is_ident_with("resolve") && member.obj.is_meta_prop() => {
                RequestKind::Dynamic
            }
            ast::Expr::Member(member) if member.prop.is_ident_with("resolve") && self.clues.is_require(&member.obj) => {
                RequestKind::Require
            }
            _ if self.clues.is_require(callee) => RequestKind::Require,
            _ => return,
        };
        if let [argument] = arguments {
            self.note_computed_request(&argument.expr, kind);
        }
    }

    pub(super) fn note_computed_request(&mut self, specifier: &ast::Expr, kind: RequestKind) {
        if let ast::Expr::Cond(choice) = unwrap(specifier) {
            self.note_computed_request(&choice.cons, kind);
            return self.note_computed_request(&choice.alt, kind);
        }
        let parts = self.clues.parts(specifier);
        if (parts[0].is_empty() || unwrap(specifier).is_ident()) && !self.clues.opaque.contains(&kind) {
            self.clues.opaque.push(kind);
        }
        self.module.requires_unknown |= kind == RequestKind::Require && parts[0].is_empty();
        if !parts[0].is_empty() {
            self.module.requests.push(Request { parts, kind, content_type: None, span: specifier.span().into() });
        }
    }
}
