//! JSX, as calls of a factory or of the automatic runtime.

use swc_common::Spanned;
use swc_ecma_ast as ast;

use super::Lowerer;
use crate::*;

impl Lowerer<'_> {
    /// How this file wants its JSX compiled. A pragma in a comment overrides the project's choice.
    pub(super) fn jsx_style(&self) -> Option<Jsx> {
        let configured = self.options.jsx.as_ref()?;
        let pragma = |name: &str| {
            let after = self.source.split_once(&format!("@{name} "))?.1;
            Some(after.split_whitespace().next()?.trim_end_matches("*/").to_string())
        };
        let (factory, fragment) = match configured {
            Jsx::Classic { factory, fragment } => (Some(factory.clone()), fragment.as_str()),
            Jsx::Automatic { .. } => (
                pragma("jsxRuntime").filter(|it| it == "classic").map(|_| "React.createElement".into()),
                "React.Fragment",
            ),
        };
        Some(match (pragma("jsxImportSource"), pragma("jsx").or(factory)) {
            (Some(source), _) => Jsx::Automatic { source },
            (None, Some(factory)) => {
                Jsx::Classic { factory, fragment: pragma("jsxFrag").unwrap_or_else(|| fragment.into()) }
            }
            (None, None) => configured.clone(),
        })
    }

    pub(super) fn jsx_element(&mut self, element: &ast::JSXElement) -> Expr {
        let span = Span::from(element.span);
        let tag = match &element.opening.name {
            ast::JSXElementName::Ident(name)
                if name.sym.starts_with(|it: char| it.is_ascii_lowercase()) || name.sym.contains('-') =>
            {
                Expr::string(name.sym.clone(), span)
            }
            ast::JSXElementName::Ident(name) => self.dotted(&name.sym, span),
            ast::JSXElementName::JSXMemberExpr(member) => self.dotted(&member_path(member), span),
            ast::JSXElementName::JSXNamespacedName(name) => {
                Expr::string(format!("{}:{}", name.ns.sym, name.name.sym), span)
            }
        };
        let properties = element.opening.attrs.iter().map(|attribute| self.jsx_attribute(attribute)).collect();
        self.jsx_call(tag, properties, &element.children)
    }

    pub(super) fn jsx_fragment(&mut self, fragment: &ast::JSXFragment) -> Expr {
        let span = Span::from(fragment.span);
        let tag = match self.jsx.clone() {
            Some(Jsx::Classic { fragment, .. }) => self.dotted(&fragment, span),
            _ => self.jsx_runtime("/jsx-runtime", "Fragment", span),
        };
        self.jsx_call(tag, Vec::new(), &fragment.children)
    }

    fn dotted(&mut self, path: &str, span: Span) -> Expr {
        let mut names = path.split('.');
        let first = match names.next().unwrap_or_default() {
            "this" => self.this(span),
            name => self.variable(&name.into(), span, Usage::Read),
        };
        names.fold(first, Expr::member)
    }

    /// An export of the package that supplies the automatic runtime.
    fn jsx_runtime(&mut self, subpath: &str, name: &str, span: Span) -> Expr {
        let Some(Jsx::Automatic { source }) = &self.jsx else { unreachable!("the runtime is automatic") };
        let specifier = format!("{source}{subpath}");
        let kind = if self.module.kind == SourceKind::Module { RequestKind::Static } else { RequestKind::Require };
        let hidden = Name::from(format!("%{name}"));
        let top = self.module.top().scope;
        if !self.module.scopes[top].names.contains_key(&hidden) {
            self.module.requests.push(Request { parts: vec![specifier.clone()], kind, content_type: None, span });
            let import = self.add_import(self.module.requests.len() as u32 - 1, Some(name.into()), span);
            self.module.add_named(top, &hidden, BindingKind::Import(import), span);
        }
        if kind == RequestKind::Static {
            return self.variable(&hidden, span, Usage::Read);
        }
        Expr::intrinsic("$moduleRequire", [], span).call([Expr::string(specifier, span)]).member(name)
    }

    fn jsx_attribute(&mut self, attribute: &ast::JSXAttrOrSpread) -> Property {
        let attribute = match attribute {
            ast::JSXAttrOrSpread::SpreadElement(spread) => return Property::Spread(self.expr(&spread.expr)),
            ast::JSXAttrOrSpread::JSXAttr(attribute) => attribute,
        };
        let key = Key::Named(match &attribute.name {
            ast::JSXAttrName::Ident(name) => name.sym.clone().into(),
            ast::JSXAttrName::JSXNamespacedName(name) => format!("{}:{}", name.ns.sym, name.name.sym).into(),
        });
        let value = match &attribute.value {
            Some(ast::JSXAttrValue::Str(text)) => Expr::string(text.value.clone(), text.span),
            Some(ast::JSXAttrValue::JSXExprContainer(ast::JSXExprContainer {
                expr: ast::JSXExpr::Expr(value),
                ..
            })) => self.keyed(value, &key),
            Some(ast::JSXAttrValue::JSXElement(element)) => self.jsx_element(element),
            Some(ast::JSXAttrValue::JSXFragment(fragment)) => self.jsx_fragment(fragment),
            _ => Expr::new(ExprKind::Bool(true), attribute.span),
        };
        Property::Value(key, value)
    }

    fn jsx_child(&mut self, child: &ast::JSXElementChild) -> Option<Argument> {
        Some(Argument::Value(match child {
            ast::JSXElementChild::JSXText(text) => Expr::string(collapse(&text.value.to_string_lossy())?, text.span),
            ast::JSXElementChild::JSXExprContainer(container) => match &container.expr {
                ast::JSXExpr::Expr(value) => self.expr(value),
                ast::JSXExpr::JSXEmptyExpr(_) => return None,
            },
            ast::JSXElementChild::JSXSpreadChild(spread) => return Some(Argument::Spread(self.expr(&spread.expr))),
            ast::JSXElementChild::JSXElement(it) => self.nested(|| it.span().into(), |this| this.jsx_element(it))?,
            ast::JSXElementChild::JSXFragment(it) => self.nested(|| it.span.into(), |this| this.jsx_fragment(it))?,
        }))
    }

    fn jsx_call(&mut self, tag: Expr, mut properties: Vec<Property>, children: &[ast::JSXElementChild]) -> Expr {
        let span = tag.span;
        let mut children: Vec<_> = children.iter().filter_map(|child| self.jsx_child(child)).collect();
        let key = properties.iter().position(|it| matches!(it, Property::Value(Key::Named(name), _) if name == "key"));
        // A spread before `key` might hold one too, which only the classic form gets right.
        let follows_spread =
            key.is_some_and(|key| properties[..key].iter().any(|it| matches!(it, Property::Spread(_))));
        let factory = match self.jsx.clone() {
            Some(Jsx::Classic { factory, .. }) => Some(self.dotted(&factory, span)),
            _ => follows_spread.then(|| self.jsx_runtime("", "createElement", span)),
        };
        if let Some(factory) = factory {
            let attributes =
                if properties.is_empty() { Expr::new(ExprKind::Null, span) } else { Expr::object(properties, span) };
            let arguments = [tag, attributes].map(Argument::Value).into_iter().chain(children).collect();
            return Expr::new(ExprKind::Call(Box::new(factory), arguments), span);
        }
        let key =
            key.and_then(|key| if let Property::Value(_, key) = properties.remove(key) { Some(key) } else { None });
        let is_list = !matches!(children[..], [] | [Argument::Value(_)]);
        let children = match children.pop_if(|_| !is_list) {
            Some(Argument::Value(only)) => Some(only),
            _ => is_list.then(|| Expr::new(ExprKind::Array(children), span)),
        };
        properties.extend(children.map(|children| Property::Value(Key::Named("children".into()), children)));
        let factory = self.jsx_runtime("/jsx-runtime", if is_list { "jsxs" } else { "jsx" }, span);
        factory.call([tag, Expr::object(properties, span)].into_iter().chain(key))
    }
}

fn member_path(member: &ast::JSXMemberExpr) -> String {
    match &member.obj {
        ast::JSXObject::Ident(object) => format!("{}.{}", object.sym, member.prop.sym),
        ast::JSXObject::JSXMemberExpr(object) => format!("{}.{}", member_path(object), member.prop.sym),
    }
}

/// Drops the blanks around each line break, and joins what is left with spaces.
fn collapse(text: &str) -> Option<String> {
    const BLANKS: [char; 2] = [' ', '\t'];
    let lines: Vec<_> = text.split(['\n', '\r']).collect();
    let trimmed = lines.iter().enumerate().map(|(index, &line)| {
        let line = if index > 0 { line.trim_start_matches(BLANKS) } else { line };
        if index + 1 < lines.len() { line.trim_end_matches(BLANKS) } else { line }
    });
    Some(trimmed.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
}
